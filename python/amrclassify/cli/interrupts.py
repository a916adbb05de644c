"""Ctrl-C, `kill` and a closed terminal, which all stop the work in the same orderly way."""

import signal
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

Item = TypeVar("Item")

_SIGNALS = [number for number in signal.Signals if number.name in ("SIGINT", "SIGTERM", "SIGHUP")]


class _Interrupts:
    def __init__(self) -> None:
        self.received: int | None = None  # the signal's number
        self._is_deferred = False

    @contextmanager
    def handled(self) -> Iterator[None]:
        """Each of the signals ends this block quietly, and sets `received`."""
        self.received, self._is_deferred = None, False
        # `nohup` and a shell's background jobs ignore some, and that stands.
        heeded = [number for number in _SIGNALS if signal.getsignal(number) not in (signal.SIG_IGN, None)]
        before = {number: signal.signal(number, self._receive) for number in heeded}
        try:
            yield
        except KeyboardInterrupt:
            self.received = self.received or signal.SIGINT
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)

    def defer(self) -> None:
        """Until `resume`, the first signal is only noted, so that no step is left half done. A second acts at once."""
        self._is_deferred = True

    def resume(self) -> None:
        self._is_deferred = False
        if self.received:
            raise KeyboardInterrupt

    def until_received(self, items: Iterable[Item]) -> Iterator[Item]:
        """The items, which end at a signal, even while the next is awaited. Outside that wait, signals are deferred."""
        with suppress(KeyboardInterrupt):
            self.resume()
            for item in items:
                self.defer()
                yield item
                self.resume()
        self.defer()

    def _receive(self, number: int, frame: object) -> None:
        is_first, self.received = self.received is None, number
        if not (is_first and self._is_deferred):
            raise KeyboardInterrupt


interrupts = _Interrupts()  # there is one, as a process has one handler for each signal
