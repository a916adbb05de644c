"""Keeping the old band's signals from being reported at the new frequency after a retune."""

from dataclasses import replace

from amrclassify.pipeline.intake import Step
from amrclassify.result import Result

_AT_THE_RETUNE = 0.1  # of the stale samples: a signal that starts or ends this near a retune touches it


class StaleFilter:
    """A radio's buffers still hold the old band when it reports a retune, and nothing marks where that ends.

    So a signal has no `center_frequency` until it has outlasted `Tuning.stale_until`. Until then, one that carries on
    where the retune cut another off is not reported at all.
    """

    def __init__(self) -> None:
        self._cut_off: list[Result] = []
        self._retuned_at = 0
        self._reported: set[int] = set()  # ids whose later Results must follow, so that each signal ends

    def filter(self, results: list[Result], step: Step) -> list[Result]:
        """Take the Results of each step in turn."""
        stale_until, kept = step.tuning.stale_until, []
        for result in results:
            if result.end_offset > stale_until:
                kept.append(result)
            elif result.signal_id in self._reported or not self._carries_on(result, stale_until):
                kept.append(replace(result, center_frequency=None))
                self._reported.add(result.signal_id)
        if step.last:
            self._reported.clear()
        if step.last and (end := step.offset + len(step.samples)) > self._retuned_at:
            self._cut_off, self._retuned_at = results, end
        return kept

    def _carries_on(self, result: Result, stale_until: int) -> bool:
        slack = _AT_THE_RETUNE * (stale_until - self._retuned_at)
        return result.start_offset < self._retuned_at + slack and any(
            before.end_offset > self._retuned_at - slack and _overlap(before, result) for before in self._cut_off
        )


def _overlap(first: Result, second: Result) -> bool:
    if first.relative_frequency is None or second.relative_frequency is None:
        return False
    apart = abs(first.relative_frequency - second.relative_frequency)
    return 2 * apart < (first.bandwidth or 0) + (second.bandwidth or 0)
