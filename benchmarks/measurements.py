"""How many of each measurement are right, on signals from other programs: python measurements.py [SOURCE...]

A figure is right within 5%, and power within 1 dB. One that is left out counts against it, as does one whose signal was
given a label of another kind. The speech needs espeak-ng, and the teleprinter minimodem.
"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from amrclassify import classify, load
from amrclassify.frontend.detector_settings import DetectorSettings, Watch
from amrclassify.frontend.settings import FrontEndSettings
from amrclassify.frontend.steps import StepCutter
from amrclassify.frontend.stream import FrontEnd
from amrclassify.frontend.time_scale import TimeScale
from amrclassify.labels import facts_of
from amrclassify.measurement.meter import Meter
from amrclassify.tables import print_table
from field_scenes import turned, white
from gnuradio import gr
from measured_signals import SOURCES, Sent

TOLERANCE = 0.05
POWER_TOLERANCE_DB = 1.0
PEAKS = ("deviation", "modulation_depth")  # of analog signals, which depend on the message


def received(sent: Sent, snr_db: float, rng: np.random.Generator) -> tuple[np.ndarray, float]:
    """Between two stretches of noise, at any gain and offset; and its power in dBFS, from its start to its end."""
    on = np.flatnonzero(np.abs(sent.samples) > 0.01 * np.abs(sent.samples).max())
    power = np.abs(sent.samples[on[0] : on[-1]]) ** 2
    level = float(power.max() if sent.label == "PULSE" else power.mean())  # pulses are on only while they last
    power_dbfs = rng.uniform(-60, -10)
    samples = np.pad(sent.samples, len(sent.samples) // 8) * (10 ** (power_dbfs / 10) / level) ** 0.5
    noise = white(rng, len(samples)) * (10 ** ((power_dbfs - snr_db) / 10) * sent.rate / sent.bandwidth) ** 0.5
    if not np.iscomplexobj(samples):
        return (samples + noise.real).astype(np.float32), power_dbfs
    offset = rng.choice([-1, 1]) * rng.uniform(0.02, max(0.4 - sent.bandwidth / sent.rate, 0.03))
    return (samples * turned(offset, len(samples)) + noise).astype(np.complex64), power_dbfs


def read_as(label: str, samples: np.ndarray, rate: float) -> dict[str, Any]:
    """The readings of the signal with the most energy, if it is taken for `label`. No model has a say."""
    meters: dict[tuple, Meter] = defaultdict(lambda: Meter(rate))
    energy: dict[tuple, float] = defaultdict(float)
    scale = TimeScale.at(rate)
    cutter, front_end = StepCutter(scale.step, scale.first_step), FrontEnd(FrontEndSettings(), scale)
    steps = [*cutter.push(samples.astype(np.complex64)), cutter.restart()]
    watch = Watch(DetectorSettings(receiver="ssb"))
    for step in steps:
        for segment in front_end.process(*step, step is steps[-1], watch, np.isrealobj(samples)).segments:
            meters[segment.track, segment.revision].add(segment, label, facts_of(label))
            energy[segment.track, segment.revision] += segment.energy
    return meters[max(energy, key=energy.__getitem__)].readings() if meters else {}


def verdict(name: str, given: Any, true: Any) -> str:
    if given is None or true is None:
        return "right" if given is true else "left out" if given is None else "wrong"
    if name == "power_dbfs":
        is_right = abs(given - true) <= POWER_TOLERANCE_DB
    elif name in ("tones", "subtone") or isinstance(true, str | bool):
        is_right = given == true
    else:
        is_right = np.shape(given) == np.shape(true) and np.allclose(given, true, TOLERANCE, 0)
    return "right" if is_right else "wrong"


def trials(source: str, count: int, snr_db: float, seed: int) -> Iterator[tuple[Sent, np.ndarray]]:
    for trial in range(count):
        rng = np.random.default_rng([seed, trial, *source.encode()])
        sent = SOURCES[source](rng)
        samples, power_dbfs = received(sent, snr_db, rng)
        yield sent._replace(truth=sent.truth | {"power_dbfs": power_dbfs}), samples


def main() -> None:
    gr.logging().set_default_level(gr.log_levels.err)  # DVB-T's vectors draw a warning about their size
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sources", nargs="*", metavar="SOURCE", help=", ".join(SOURCES))
    parser.add_argument("--trials", type=int, default=20, help="of each source")
    parser.add_argument("--snr", type=float, default=20, help="in the signal's band, in dB")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--model", default="default")
    parser.add_argument("--true-labels", action="store_true", help="leave the model out")
    parser.add_argument("--verbose", action="store_true", help="list what was not right")
    arguments = parser.parse_args()
    model, counts = load(arguments.model), defaultdict(Counter)
    for source in arguments.sources or SOURCES:
        for trial, (sent, samples) in enumerate(trials(source, arguments.trials, arguments.snr, arguments.seed)):
            if arguments.true_labels:
                fields = read_as(sent.label, samples, sent.rate)
            else:
                signals = classify(samples, sent.rate, model).signals
                fields = max(signals, key=lambda signal: signal.energy).to_dict() if signals else {}
            for name, true in sent.truth.items():
                outcome = verdict(name, fields.get(name), true)
                if true is not None or outcome != "right":  # rightly saying nothing earns nothing
                    counts[f"{name} ({source})" if name in PEAKS and source[:2] in ("AM", "FM") else name][outcome] += 1
                if arguments.verbose and outcome != "right":
                    print(f"{source} {trial} as {fields.get('label')}: {name} {true} was {fields.get(name)}")
    outcomes = ("right", "left out", "wrong")
    rows = (
        [name, str(count.total()), *(f"{count[each] / count.total():.1%}" for each in outcomes)]
        for name, count in counts.items()
    )
    print_table(["measurement", "signals", *outcomes], rows)


if __name__ == "__main__":
    main()
