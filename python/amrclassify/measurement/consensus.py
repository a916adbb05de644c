"""One figure from several segments' readings, or none if they disagree."""

from collections.abc import Sequence
from typing import Any, NamedTuple

_MAJORITY = 0.6  # of the time that gave a reading
_TOLERANCES = {"symbol_rate": 0.02, "subcarrier_spacing": 0.01, "subtone": 0.0}
_USUAL_TOLERANCE = 0.06


class Vote(NamedTuple):
    value: Any
    weight: float  # how long a stretch it was measured on


def consensus(votes: Sequence[Vote], name: str) -> Any:
    """The mean of the readings of the field `name` that agree, if they are most of them."""
    tolerance = _TOLERANCES.get(name, _USUAL_TOLERANCE)
    parties = ([vote for vote in votes if _agrees(vote.value, leader.value, tolerance)] for leader in votes)
    party = max(parties, key=_weight)
    if _weight(party) < _MAJORITY * _weight(votes):
        return None
    if isinstance(party[0].value, float) and tolerance:
        return float(sum(value * weight for value, weight in party) / _weight(party))
    return max(party, key=lambda vote: vote.weight).value


def highest(votes: Sequence[Vote]) -> float:
    """A peak: the mean of the readings that come close to the highest."""
    top = max(vote.value for vote in votes)
    party = [vote for vote in votes if _agrees(vote.value, top, _USUAL_TOLERANCE)]
    return float(sum(value * weight for value, weight in party) / _weight(party))


def _weight(votes: Sequence[Vote]) -> float:
    return sum(vote.weight for vote in votes)


def _agrees(one: Any, other: Any, tolerance: float) -> bool:
    if isinstance(one, tuple):  # a short stretch may lack the rarer widths
        return _agrees(one[0], other[0], 2 * tolerance)
    return abs(one - other) <= tolerance * abs(other) if isinstance(one, float) else one == other
