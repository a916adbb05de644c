"""What only a flowgraph shows: keeping up with a radio, the wait for a Result, and the blocks' own cost."""

import time
from functools import partial

import numpy as np

from amrclassify import DetectorSettings
from amrclassify.frontend.settings import WINDOW
from gnuradio import amrclassify
from speeds import bands
from speeds.interfaces import behind_throttle, in_flowgraph, warm
from speeds.measure import Figures, Settings, cores, print_markdown
from speeds.predict import windows_per_second

_LIVE_SECONDS = 5.0
_HANG_TIME = 0.01  # seconds; near to what the detector would choose for these bursts
_LAST_SECONDS = 0.5  # in which a burst's Result may be left pending, as the stream ends
_FEATURE_BLOCKS = {  # each with the samples that it is given
    "`cumulant_features`": (amrclassify.cumulant_features, 2e7),
    "`graph_features`, `temporal`": (amrclassify.graph_features, 1e6),
    "`graph_features`, `knn`": (partial(amrclassify.graph_features, "knn"), 4e5),
    "`graph_features`, `knn`, `uniform=True`": (partial(amrclassify.graph_features, "knn", uniform=True), 1e6),
}


def time_live(settings: Settings) -> Figures:
    figures, rows = {}, []
    plays = [(name, "default") for name in bands.busy_names(settings) if name.endswith(("-10M", "-20M"))]
    for name, model in [*plays, ("synthetic-2.4M", "ahfn-rml")]:  # the last is far too slow, and must not hold it up
        run = behind_throttle(bands.busy(settings, name), _LIVE_SECONDS * settings.scale, model)
        rows.append([f"`{name}`", f"`{model}`", f"{run.skipped:.1%}", 1e3 * run.worst_delay])
        figures[f"{name} skipped by {model}"] = 100 * run.skipped
        figures[f"{name} delayed by {model}"] = 1e3 * run.worst_delay
    header = ["Band", "Model", "Skipped", "The stream's worst delay, ms"]
    print_markdown("In real time behind a Throttle, two cores", header, rows)
    return figures


def time_latency(settings: Settings) -> Figures:
    (band, ends), seconds = bands.bursts(settings), 2 * _LIVE_SECONDS * settings.scale
    run = behind_throttle(band, seconds + _LAST_SECONDS, detector=DetectorSettings(hang_time=_HANG_TIME))
    ends = (ends + np.arange(0, (seconds + 1) * band.sample_rate, band.length)[:, None]).ravel()
    waits = np.full(len(ends), np.inf)  # a burst that gets no Result waits for ever
    for arrived, end in run.arrivals:
        burst = np.abs(ends - end).argmin()
        waits[burst] = 1e3 * (arrived - ends[burst] / band.sample_rate - _HANG_TIME)
    waits = waits[ends < seconds * band.sample_rate]
    median, slowest = np.percentile(waits, [50, 99], method="higher")
    header = ["Bursts", "With a final Result", "Median, ms", "99th percentile, ms"]
    row = [len(waits), np.isfinite(waits).sum(), median, slowest]
    print_markdown("From a burst's end, plus its hang time, to its Result, at 2.4 MS/s", header, [row])
    return {"latency": slowest}


def time_overhead(settings: Settings) -> Figures:
    figures, rows, band = {}, [], bands.one_signal(settings, 61.44e6)  # the longest, so that it needs no Head block
    for name in [name for name in settings.models if name.endswith("-rml")]:
        model, rounds = warm(name), []
        block = amrclassify.classifier(model, bands.RTL_SDR)
        for _ in range(3):
            with cores(1):
                bare = windows_per_second(model.predict, 0.3 * settings.scale)
                count = int(0.7 * bare * settings.scale) * WINDOW
                on_one = in_flowgraph(band, count, block, time.process_time)
            rounds.append((bare, 1e6 * on_one / WINDOW, 1e6 * in_flowgraph(band, count, block) / WINDOW))
        bare, *in_block = np.median(rounds, 0)
        figures[f"{name}'s share"] = 100 * in_block[0] / bare
        rows.append([f"`{name}`", bare, *(f"{each / bare:.0%}" for each in in_block)])
    header = ["Model", "`predict`, windows/s", "A flowgraph's share of that, on one core", "On two cores"]
    print_markdown("The cost of a flowgraph, with its File Source and a receiver of Results", header, rows)
    return figures


def time_features(settings: Settings) -> Figures:
    band = bands.one_signal(settings)
    speeds = {
        name: in_flowgraph(band, int(count * settings.scale), make()) for name, (make, count) in _FEATURE_BLOCKS.items()
    }
    print_markdown("The feature blocks", ["Block", "MS/s"], speeds.items())
    return speeds
