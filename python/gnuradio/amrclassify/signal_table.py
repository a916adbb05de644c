"""The signals that a router knows of, and has not yet sent in full."""

from collections.abc import Hashable
from dataclasses import replace

from amrclassify import Result
from amrclassify.extraction.signals import Signal
from amrclassify.result import NOISE


class SignalTable:
    """Positions count the router's input samples, and a `shift` turns a Result's offsets into positions.

    A classifier that tracks signals tells of each. From any other source of tags, only the strongest signal is known,
    and it lasts until the next tag.
    """

    def __init__(self) -> None:
        self.is_tracked = False
        self._tracked: dict[Hashable, Signal] = {}
        self._replaced: list[Signal] = []  # whose ids others have taken
        self._strongest: list[Signal] = []
        self._latest: Result | None = None

    def note(self, source: str, result: Result, shift: int, sent: int) -> None:
        """Take any Result of any signal. One that has jumped begins again at the first sample not yet `sent`."""
        key = source, result.signal_id
        signal = self._tracked.get(key)
        if signal and signal.has_jumped(result):
            signal.end = signal.stream_end = min(signal.end, sent)
        elif signal and result.start_offset + shift < signal.end:
            signal.update(result)
            return
        self._replaced += [signal] if signal else []
        self._tracked[key] = Signal(result, shift)

    def note_strongest(self, result: Result, shift: int, earliest: int, named_at: int) -> None:
        """It has the outputs from its start, or from the `earliest` sample that is still held."""
        before, self._latest, start = self._latest, result, min(result.start_offset + shift, named_at)
        # One that was there all along, under a stronger one, must not take that one's last samples.
        was_hidden = (
            before is not None
            and result.label != NOISE
            and before.signal_id != result.signal_id
            and before.power > result.power
            and (result.start_offset <= before.start_offset or start < earliest)
        )
        self._hand_over(result, shift, named_at if was_hidden else max(start, earliest))

    def note_label(self, label: str, sample_rate: float, position: int) -> None:
        """Take a label that has no Result. Its stand-in has no `model`."""
        result = Result(
            label=label,
            confidence=1.0,
            probabilities={},
            start_offset=position,
            end_offset=position + 1,
            sample_rate=sample_rate,
            energy=0.0,
            signal_id=-1,
            final=False,
            model="",
        )
        self._hand_over(result, 0, position)

    def end_all(self, position: int) -> None:
        self._latest = None
        for signal in self._all():
            signal.end, signal.stream_end = min(signal.end, position), min(signal.stream_end, position)

    def signals_until(self, end: int) -> list[Signal]:
        """Those that begin before a position, in order of start."""
        begun = (signal for signal in self._all() if signal.first < end and signal.start < signal.end)
        return sorted(begun, key=lambda signal: (signal.start, -signal.result.power))

    def forget(self, before: int) -> None:
        self._tracked = {key: signal for key, signal in self._tracked.items() if signal.last > before}
        for signals in (self._replaced, self._strongest):
            signals[:] = [signal for signal in signals if signal.last > before]

    def _all(self) -> list[Signal]:
        return [*self._tracked.values(), *self._replaced, *self._strongest]

    def _hand_over(self, result: Result, shift: int, start: int) -> None:
        for signal in reversed(self._strongest):
            if signal.end <= start and signal.start < signal.end:
                break  # and so have all before it
            signal.end = min(signal.end, start)
        if result.label == NOISE or not self.is_tracked:  # the silence between signals is in no other tag
            signal = Signal(replace(result, final=False), shift)
            signal.result, signal.start = result, start
            self._strongest.append(signal)
