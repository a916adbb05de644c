"""One signal's system, from its segments and its measurements."""

from amrclassify.frontend.findings import Segment
from amrclassify.result import Result


class Identifier:
    def add(self, segment: Segment, so_far: Result) -> None:
        """`so_far` describes the signal with this segment, under its likeliest built-in label."""

    def identify(self, result: Result) -> tuple[str | None, tuple[str, ...] | None]:
        """The Result's `system` and `candidates`."""
        return None, None
