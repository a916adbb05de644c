"""Putting together the lobes that one transmitter made: FSK's tones, AM's sidebands, a comb, a voice's harmonics.

Two small networks weigh the features of each two neighbours. `amrtrain grouping` fits them on synthetic scenes.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import safetensors.numpy
from scipy.special import expit

from amrclassify.features.equaliser import kurtosis
from amrclassify.frontend.boxes import Box, Detection, combined, overlap
from amrclassify.frontend.channelizer import Channelizer
from amrclassify.frontend.pair_features import box_features, waveform_features

WEIGHTS = Path(__file__).with_name("grouping.safetensors")

# Gaps, over the wider one's width.
_FARTHEST, _FARTHEST_LINE = 200, 3000
_NEAR = 6
_ALIKE = 4  # times the narrower one's width
_SKIRTS = 3
_LINE, _LINE_BINS, _BRIEF = 5, 16, 128  # time-bandwidth products; a line's SNR is taken in the second
_FAINT = 10.0  # SNR
_SHARED_TIME = 0.3  # of the shorter one's
_PLAIN = 0.008  # a smaller chance needs no second look
_LEAST_ODDS = 8.0  # one to this many
_ODDS_ON_A_SKIRT = 30.0
_SURE = 0.95
_UNRELATED = 0.01
_STEADIED = 2048  # the time-bandwidth product over which an envelope is judged
_CONSTANT_ENVELOPE = 1.25  # kurtosis

Judge = Callable[
    [list[tuple[Detection, Detection]]], np.ndarray
]  # pairs, stronger first, to their chances of being one


class Link(NamedTuple):
    """A decision on two neighbours, kept so that the user can see it."""

    strong: Box
    weak: Box
    chance: float


@dataclass(eq=False)
class Group:
    lobes: list[Detection]
    track: int | None = None  # of the signal that it continues
    earlier: Sequence[Detection] = ()  # what that has already been seen to do

    @cached_property
    def whole(self) -> Detection:
        seen_to = self.earlier[-1].box.end if self.earlier else 0
        return combined([*self.earlier, *(lobe.after(seen_to) for lobe in self.lobes if lobe.box.end > seen_to)])

    @property
    def occupied(self) -> tuple[float, float]:
        """Its band, counting the lobes that were found too late to be part of the `whole`."""
        late = [
            lobe for lobe in self.lobes if not any(overlap(lobe.box[2:], each.box[2:]) > 0 for each in self.earlier)
        ]
        box = combined([self.whole, *late]).box if self.earlier else self.whole.box
        return min(box.low, self.whole.box.low), max(box.high, self.whole.box.high)


def grouped(groups: Sequence[Group], judge: Judge, is_settled: Callable[[Box], bool], links: list[Link]) -> list[Group]:
    """Join neighbours, likeliest first, until none is likelier joined than not. Each decision is added to `links`."""
    groups = list(groups)
    judged: set[tuple[Group, Group]] = set()
    while pairs := [pair for pair in _neighbours(groups, is_settled) if pair not in judged]:
        chances = judge([(strong.whole, weak.whole) for strong, weak in pairs])
        joined: dict[Group, list[Group]] = {}
        attached: set[Group] = set()
        for index in np.argsort(-chances, kind="stable"):
            pair, chance = pairs[index], float(chances[index])
            one, other = (joined.get(group, [group]) for group in pair)
            # A doubtful pair waits until it can be judged with what has just been joined to it.
            # A weak lobe goes to one stronger one at a time, so that it cannot be a bridge between two signals.
            if chance > 0.5 and ((len(one) + len(other) > 2 and chance < _SURE) or pair[1] in attached):
                continue
            judged.add(pair)
            links.append(Link(pair[0].whole.box, pair[1].whole.box, chance))
            if chance > 0.5 and one is not other and len({group.track for group in one + other} - {None}) < 2:
                attached.add(pair[1])
                joined.update(dict.fromkeys(both := one + other, both))
        unions = {id(members): members for members in joined.values()}.values()
        groups = [group for group in groups if group not in joined] + [_union(members) for members in unions]
    return groups


def _union(members: list[Group]) -> Group:
    continued = next((group for group in members if group.track is not None), members[0])
    return Group([lobe for group in members for lobe in group.lobes], continued.track, continued.earlier)


def _neighbours(groups: list[Group], is_settled: Callable[[Box], bool]) -> list[tuple[Group, Group]]:
    """Each new one, with the nearest on each side: of all that are on with it, the as strong, and the far stronger."""
    new = [index for index, group in enumerate(groups) if group.track is None and is_settled(group.whole.box)]
    if len(groups) < 2 or not new:
        return []
    start, end, low, high = np.array([group.whole.box for group in groups]).T
    power, width, centre = np.array([group.whole.power for group in groups]), high - low, (low + high) / 2
    is_line = width * (end - start) < _LINE
    pairs: dict[tuple[Group, Group], None] = {}
    for index in new:
        shared = np.minimum(end, end[index]) - np.maximum(start, start[index])
        gap = np.maximum(low, low[index]) - np.minimum(high, high[index])
        near = shared > _SHARED_TIME * np.minimum(end - start, end[index] - start[index])
        wider, narrower = np.maximum(width, width[index]), np.minimum(width, width[index])
        # Only lobes that are alike, as FSK's tones are, can be one signal's when far apart.
        farthest = np.where(is_line & is_line[index], _FARTHEST_LINE, _FARTHEST)
        near &= gap < wider * np.where(wider < _ALIKE * narrower, farthest, _NEAR)
        near[index] = False
        above = centre >= centre[index]
        as_strong = near & (power > power[index] / 3)
        sides = (near & above, near & ~above, as_strong & above, as_strong & ~above, near & (power > 30 * power[index]))
        for other in {int(np.where(side, gap, np.inf).argmin()) for side in sides if side.any()}:
            strong, weak = sorted([index, other], key=lambda each: (-power[each], each))
            pairs[groups[strong], groups[weak]] = None
    return list(pairs)


def chances_of(pairs: list[tuple[Detection, Detection]], stream: Channelizer) -> np.ndarray:
    """The probability that each pair is one transmitter. The samples are read only where the boxes leave doubt."""
    pairs = [(strong.facing(weak), weak.facing(strong)) for strong, weak in pairs]
    boxes = np.array([box_features(*pair, stream) for pair in pairs], np.float32)
    prior = np.log([_prior_odds(*pair) for pair in pairs])
    log_odds = _network("boxes", boxes)
    chances = expit(log_odds + prior)
    if len(doubtful := np.flatnonzero(expit(log_odds + prior.clip(0)) > _PLAIN)):
        waveforms = np.array(
            [waveform_features(pairs[index][0], pairs[index][1], stream) for index in doubtful], np.float32
        )
        chances[doubtful] = expit(_network("waveforms", np.hstack([boxes[doubtful], waveforms])) + prior[doubtful])
    for index, (strong, weak) in enumerate(pairs):
        if chances[index] > 0.5 and _are_two_carriers(strong, weak, stream):
            chances[index] *= _UNRELATED
    return chances


def _are_two_carriers(strong: Detection, weak: Detection, stream: Channelizer) -> bool:
    """Far apart, modulated, and each with a constant envelope all the time, which no two parts of one signal are."""
    one, other = strong.box, weak.box
    start, end = max(one.start, other.start, stream.start), min(one.end, other.end)
    is_far = -overlap(one[2:], other[2:]) > _SKIRTS * max(one.width, other.width)
    if not is_far or weak.power < 0.03 * strong.power or min(one.width, other.width) * (end - start) < _BRIEF:
        return False
    boxes = (
        Box(start, min(end, start + int(_STEADIED / box.width)), box.low - box.width, box.high + box.width)
        for box in (one, other)
    )
    return all(kurtosis(stream.cut(box).samples.astype(np.complex128)) < _CONSTANT_ENVELOPE for box in boxes)


def _prior_odds(strong: Detection, weak: Detection) -> float:
    """Over those in the training scenes, which are short and hold few signals."""
    one, other = strong.box, weak.box
    gap, product = -overlap(one[2:], other[2:]) / max(one.width, other.width), other.width * other.duration
    # A strong signal has hundreds of lines and clicks on its skirts, too faint or brief to prove whose they are.
    is_faint = weak.snr * min(product / _LINE_BINS, 1) < _FAINT and weak.power < 0.01 * strong.power
    is_brief = product < _BRIEF and weak.energy < 1e-3 * strong.energy and other.duration < one.duration / 10
    is_far_down = product < 2 * _LINE_BINS and weak.power < 2e-5 * strong.power
    if -overlap(strong.skirts, other[2:]) < _SKIRTS * max(one.width, other.width) and (
        is_faint or is_brief or is_far_down
    ):
        return _ODDS_ON_A_SKIRT * (10 if product < _LINE else 1)
    # A busy band has many distant neighbours.
    are_lines = max(product, one.width * one.duration) < _LINE
    return 1 / min(max(gap / _NEAR, 1), 2 if are_lines else _LEAST_ODDS)


def _network(name: str, features: np.ndarray) -> np.ndarray:
    """The log odds, from a perceptron with two hidden layers."""
    weights = _weights()
    for layer in range(3):
        features = np.einsum(
            "pi,oi->po", np.maximum(features, 0) if layer else features, weights[f"{name}.{layer}.weight"]
        )
        features += weights[f"{name}.{layer}.bias"]
    return features[:, 0]


@cache
def _weights() -> dict[str, np.ndarray]:
    return safetensors.numpy.load_file(WEIGHTS)
