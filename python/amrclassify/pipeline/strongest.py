"""Following the strongest signal through a stream of Results."""

from collections.abc import Iterator

from amrclassify.result import NOISE, Result

_TAKES_OVER = 1.6  # 2 dB, so that two signals of nearly equal power do not take turns
_MOVED = 0.05  # of the bandwidth


class Strongest:
    """Only a field model's Results are `tracked`; the other models number every pool, and never fall silent."""

    def __init__(self, tracked: bool) -> None:
        self._tracked = tracked
        self._present: dict[int, Result] = {}
        self._leader: Result | None = None
        self._latest: Result | None = None  # the leader, even once it has ended
        self._frequency: float | None = None

    def changes(self, results: list[Result], known_at: int) -> Iterator[Result]:
        """Take one step's Results, and yield one for each change of the strongest signal or of its label.

        When the last signal ends, that is a Result of `noise`, which belongs to no signal.
        """
        if not self._tracked:
            yield from self._follow(results[-1]) if results else ()
            return
        self._present.update((result.signal_id, result) for result in results)
        # A burst may begin and end within one step, and is still named.
        yield from self._follow(self._choose())
        self._present = {number: result for number, result in self._present.items() if not result.final}
        if self._leader and self._leader.final:
            if self._present:
                yield from self._follow(self._choose())
            else:
                yield _silence_after(self._leader, known_at)
                self._leader = None

    def forget(self) -> None:
        """A step was lost, and with it perhaps the end of a signal. Those that last will be reported again."""
        self._present.clear()

    def new_frequency(self) -> float | None:
        """That of the latest strongest signal, if a demodulator tuned to the last one given should move."""
        result = self._latest
        if result is None or result.relative_frequency is None or result.bandwidth is None:
            return None
        if self._frequency is not None and abs(result.relative_frequency - self._frequency) < _MOVED * result.bandwidth:
            return None
        self._frequency = result.relative_frequency
        return self._frequency

    def _choose(self) -> Result | None:
        held = self._leader and self._leader.signal_id
        return max(
            self._present.values(),
            key=lambda result: result.power * (_TAKES_OVER if result.signal_id == held else 1),
            default=None,
        )

    def _follow(self, result: Result | None) -> Iterator[Result]:
        if result:
            before, self._leader, self._latest = self._leader, result, result
            if not before or before.label != result.label or (self._tracked and before.signal_id != result.signal_id):
                yield result


def _silence_after(ended: Result, known_at: int) -> Result:
    return Result(
        label=NOISE,
        confidence=1.0,
        probabilities={NOISE: 1.0},
        start_offset=ended.end_offset,
        end_offset=max(ended.end_offset, known_at) + 1,
        sample_rate=ended.sample_rate,
        energy=0.0,
        signal_id=-1,
        final=True,
        model=ended.model,
    )
