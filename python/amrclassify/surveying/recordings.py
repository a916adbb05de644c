"""Taking a classified recording into a survey."""

from collections.abc import Iterable, Sequence

import numpy as np

from amrclassify.batch.options import InputOptions
from amrclassify.frontend.detector_settings import Watch, edges_of
from amrclassify.pipeline.dwells import Dwell
from amrclassify.pipeline.intake import UNKNOWN_RATE
from amrclassify.recordings import Recording
from amrclassify.recordings.metadata import is_calendar
from amrclassify.recordings.playback import tuned_captures
from amrclassify.result import Result
from amrclassify.surveying.emitters import Emitter, emitters_in
from amrclassify.surveying.observations import Collector


def collect_recording(
    collector: Collector, recording: Recording, signals: Iterable[Result], options: InputOptions
) -> None:
    """A recording without a date is timed by its samples alone, as the table of `classify` is."""
    rate = recording.sample_rate or UNKNOWN_RATE
    run = collector.new_run(rate)
    is_dated = bool(recording.sample_rate) and is_calendar(recording.captures[0].time)
    run.origin = 0.0 if is_dated else None
    for start, end, tuning, _ in tuned_captures(recording):
        band, *ignored = (
            edges_of(each, rate, tuning.center_frequency) for each in (options.band, *options.detector.ignore)
        )
        if dwell := Dwell.of(start, end, tuning, Watch(options.detector, band, tuple(ignored))):
            collector.add_dwell(run, dwell, dwell.rx_time if is_dated and dwell.rx_time else start / rate)
    for signal in signals:
        collector.add_signal(run, signal, signal.rx_time if is_dated and signal.rx_time else signal.start_offset / rate)


def emitters_among(signals: Sequence[Result]) -> list[Emitter]:
    """Of one stream, with the most energy first. Nothing says what was watched, so their duty cycles mean nothing."""
    collector = Collector()
    if signals:
        run = collector.new_run(rate := signals[0].sample_rate)
        collector.add_dwell(run, Dwell(0, 0, rate, ()), 0)  # of an unknown tuning, so that signals need none
        for signal in signals:
            collector.add_signal(run, signal, signal.start_offset / rate)
    observed = collector.finish()
    energy = np.nan_to_num(10 ** (observed.signals.mean_dbfs / 10) * (observed.signals.end - observed.signals.start))
    return [emitter for emitter, _ in sorted(emitters_in(observed), key=lambda found: -energy[found[1]].sum())]
