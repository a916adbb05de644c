"""A survey's answer, and its form in JSON."""

import json
import os
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from amrclassify.errors import InputError, brief
from amrclassify.selection import Selection
from amrclassify.surveying.emitters import Emitter

if TYPE_CHECKING:
    from amrclassify.surveying.occupancy import Occupancy


@dataclass(frozen=True)
class WatchedBand:
    scale: str  # `rf`, `offset` or `per_sample`: what the edges are counted in
    low: float
    high: float
    seconds: float


@dataclass(frozen=True)
class Survey:
    """The emitters in a band, and what was watched for how long. `survey` makes one.

    Example:
        `found = survey("monday/"); found.plot("monday.png"); changes = survey("tuesday/", baseline=found)`
    """

    emitters: list[Emitter]  # in order of frequency
    watched: list[WatchedBand] = field(default_factory=list)
    only: list[str] = field(default_factory=list)  # the labels, families and systems that were asked for
    errors: list[str] = field(default_factory=list)  # a line for each file that could not be read
    notes: list[str] = field(default_factory=list)

    # For `plot`; JSON does not hold it.
    occupancy: "list[Occupancy]" = field(default_factory=list, init=False, repr=False, compare=False)

    @cached_property
    def selection(self) -> Selection:
        return Selection(self.only, labels=self.only)

    def has_watched(self, emitter: Emitter) -> bool:
        scale, frequency = emitter.scale.name.lower(), emitter.frequency
        return any(band.scale == scale and band.low <= frequency <= band.high for band in self.watched)

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints, and `baseline` takes."""
        remarks = {name: lines for name in ("only", "errors", "notes") if (lines := getattr(self, name))}
        return {
            "emitters": [each.to_dict() for each in self.emitters],
            "watched": list(map(vars, self.watched)),
            **remarks,
        }

    def plot(self, path: str | os.PathLike[str]) -> None:
        """Draw the occupancy over frequency and time. The suffix chooses the format. It needs matplotlib."""
        from amrclassify.surveying.plot import write_occupancy  # matplotlib is optional, and slow to import

        write_occupancy(Path(path), self.occupancy, self.emitters)


class _Stored(msgspec.Struct):
    emitters: list[Emitter]
    watched: list[WatchedBand] = []
    only: list[str] = []


def read_survey(source: "Survey | dict[str, Any] | str | os.PathLike[str]") -> Survey:
    if isinstance(source, Survey):
        return source
    name = "the baseline" if isinstance(source, dict) else source
    cure = "give what `amrclassify survey --json` printed"
    try:
        if not isinstance(source, dict):
            with Path(source).open("rb") as stream:
                head = stream.read(64)  # so that a recording in its place is not read whole
                if not head.translate(None, b"\0\xef\xbb\xbf\xff\xfe").lstrip().startswith(b"{"):
                    raise ValueError("it is no JSON object")
                source = json.loads(head + stream.read())
        stored = msgspec.convert(source, _Stored)
    except OSError as error:
        raise InputError(f"{name} cannot be read ({error.strerror}): {cure}") from error
    except (ValueError, msgspec.ValidationError, RecursionError) as error:
        raise InputError(f"{name} is not a survey ({brief(error)}): {cure}") from error
    return Survey(stored.emitters, stored.watched, stored.only)
