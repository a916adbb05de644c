"""One figure from several segments' readings, or none if they disagree."""

from collections.abc import Sequence
from typing import Any, NamedTuple

_MAJORITY = 0.6  # of the time that gave a reading
_TOLERANCE = 0.06


class Vote(NamedTuple):
    value: Any
    weight: float  # how long a stretch it was measured on


def consensus(votes: Sequence[Vote]) -> Any:
    """The median of the readings that agree, if they are most of them."""
    party = max(([vote for vote in votes if _agrees(vote.value, leader.value)] for leader in votes), key=_weight)
    if _weight(party) < _MAJORITY * _weight(votes):
        return None
    if isinstance(party[0].value, tuple):  # the longest stretch has seen the most widths
        return max(party, key=lambda vote: vote.weight).value
    party.sort()
    return next(vote.value for index, vote in enumerate(party) if 2 * _weight(party[: index + 1]) >= _weight(party))


def highest(votes: Sequence[Vote]) -> float:
    """A peak: the mean of the readings that come close to the highest."""
    top = max(vote.value for vote in votes)
    party = [vote for vote in votes if _agrees(vote.value, top)]
    return float(sum(value * weight for value, weight in party) / _weight(party))


def _weight(votes: Sequence[Vote]) -> float:
    return sum(vote.weight for vote in votes)


def _agrees(one: Any, other: Any) -> bool:
    if isinstance(one, tuple):
        return _agrees(one[0], other[0])
    return abs(one - other) <= _TOLERANCE * abs(other) if isinstance(one, float) else one == other
