"""Joining the boxes that must be searched into regions of the band, each of which is searched as one."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from operator import attrgetter

from amrclassify.frontend.boxes import Box, Detection
from amrclassify.frontend.grouping import Group

_RESOLVED = 256  # the time-bandwidth product that a search is given, if the history allows
_LONGEST_LOOK_BACK = 32768  # time-bandwidth product
_MARGIN = 0.15  # of a box's width


@dataclass(eq=False, slots=True)
class Request:
    """A box that must be searched, sooner or later."""

    low: float
    high: float
    start: int
    end: int
    searched_to: int  # what ends before this has been found already
    look_back: float = math.inf  # an earlier start, which shows a narrow or faint signal better
    tracks: tuple[int, ...] = ()  # that account for it; none if it is new
    is_followed: bool = False  # it is the band of its one track
    deferred: Group | None = None  # what was found here before, too young to be judged
    ready_at: float = 0  # when it will be old enough
    is_over: bool = False  # it had ended when it was found, so another search would show no more


@dataclass(eq=False)
class Region:
    """Requests that touch in frequency, and so are searched as one."""

    low: float
    high: float
    requests: list[Request] = field(default_factory=list)
    tracks: set[int] = field(default_factory=set)
    new_until: int | None = None  # the end of what no track accounts for
    is_due: bool = False

    @property
    def followed(self) -> list[int]:
        return [each.tracks[0] for each in self.requests if each.is_followed]

    @property
    def known_lobes(self) -> list[Detection]:
        """Those of an earlier search, if nothing has happened here since."""
        if not all(each.is_over for each in self.requests):
            return []
        return [lobe for each in self.requests if each.deferred for lobe in each.deferred.lobes]

    def is_new(self, lobe: Box) -> bool:
        """Whether a lobe may hold something that no earlier search has dealt with."""
        return lobe.end > min(each.searched_to for each in self.requests) or any(
            each.deferred
            and max(each.low, lobe.low) < min(each.high, lobe.high)
            and max(each.start, lobe.start) < min(each.end, lobe.end)
            for each in self.requests
        )


def regions_of(requests: Iterable[Request]) -> list[Region]:
    """Lowest first."""
    regions: list[Region] = []
    for request in sorted(requests, key=attrgetter("low")):
        if not regions or request.low > regions[-1].high:
            regions.append(Region(request.low, request.high))
        region = regions[-1]
        region.high = max(region.high, request.high)
        region.requests.append(request)
        if request.tracks:
            region.tracks.update(request.tracks)
        else:
            region.new_until = max(region.new_until or 0, request.end)
    return regions


def spread_due(regions: list[Region], due_tracks: set[int]) -> set[int]:
    """Make all the regions of a track due if one is, and give the tracks that will be searched."""
    due_tracks = due_tracks.union(*(region.followed for region in regions if region.is_due))
    while more := [each for each in regions if not each.is_due and not due_tracks.isdisjoint(each.tracks)]:
        for region in more:
            region.is_due = True
            due_tracks.update(region.followed)
    return due_tracks


def search_boxes(regions: list[Region], within: Box, hop: int, until_now: bool) -> Iterator[tuple[Region, Box]]:
    """The box of each region that is due: with a margin, and long enough to resolve its width."""
    for index, region in enumerate(regions):
        if not region.is_due:
            continue
        width = region.high - region.low
        below = (regions[index - 1].high + region.low) / 2 if index else -0.5
        above = (regions[index + 1].low + region.high) / 2 if index + 1 < len(regions) else 0.5
        low = max(region.low - _MARGIN * width, below, within.low)
        high = min(region.high + _MARGIN * width, above, within.high)
        # What was deferred may have gone on.
        ends = [each.end + bool(each.deferred) * ((each.end - each.start) // 4 + hop) for each in region.requests]
        end = within.end if until_now else min(max(ends), within.end)
        look_back = max(min(each.look_back for each in region.requests), end - _LONGEST_LOOK_BACK / width)
        start = min(min(each.start for each in region.requests), end - _RESOLVED / width, look_back)
        box = Box(max(int(start), within.start), end, low, high)
        if box.width > 0 and box.duration > 0:
            yield region, box
