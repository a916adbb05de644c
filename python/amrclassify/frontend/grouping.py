"""Putting together the lobes that one transmitter made: FSK's tones, AM's sidebands, a comb, a voice's harmonics.

Two small networks weigh the features of each two neighbours. `amrtrain grouping` fits them on synthetic scenes.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import safetensors.numpy
from scipy.special import expit

from amrclassify.features.equaliser import kurtosis
from amrclassify.frontend.boxes import Box, Detection, agreement, combined, overlap
from amrclassify.frontend.channelizer import Channelizer
from amrclassify.frontend.pair_features import box_features, waveform_features
from amrclassify.jit import njit

WEIGHTS = Path(__file__).with_name("grouping.safetensors")

# Gaps, over the wider one's width.
_FARTHEST, _FARTHEST_LINE = 200, 3000
_NEAR = 6
_ALIKE = 4  # times the narrower one's width
_SKIRTS = 3
_LINE, _LINE_BINS, _BRIEF = 5, 16, 128  # time-bandwidth products; a line's SNR is taken in the second
_FAINT = 10.0  # SNR
_SHARED_TIME = 0.3  # of the shorter one's
# Chances that the boxes give, beyond which the samples need no look.
_PLAINLY_APART, _PLAINLY_ONE = 0.015, 0.99
_COINCIDING = 0.7  # the time that two share, over the time that either is on
_LEAST_ODDS = 8.0  # one to this many
_ODDS_ON_A_SKIRT = 30.0
_SURE = 0.95
_UNRELATED = 0.01
_CORE = 0.8  # of a group's energy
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
    _whole: Detection | None = None

    @property
    def whole(self) -> Detection:
        if self._whole is None:
            seen_to = self.earlier[-1].box.end if self.earlier else 0
            new = [lobe.after(seen_to) for lobe in self.lobes if lobe.box.end > seen_to]
            self._whole = combined([*self.earlier, *new])
        return self._whole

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
    unrelated: set[tuple[Group, Group]] = set()  # whatever weaker lobes each of the two takes in
    cores = {group: group for group in groups}
    while pairs := [
        (strong, weak)
        for strong, weak in _neighbours(groups, is_settled)
        if (strong, weak) not in judged and (cores[strong], cores[weak]) not in unrelated
    ]:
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
            if chance < _UNRELATED:
                unrelated.add((cores[pair[0]], cores[pair[1]]))
            links.append(Link(pair[0].whole.box, pair[1].whole.box, chance))
            if chance > 0.5 and one is not other and len({group.track for group in one + other} - {None}) < 2:
                attached.add(pair[1])
                joined.update(dict.fromkeys(both := one + other, both))
        groups = [group for group in groups if group not in joined]
        for members in {id(members): members for members in joined.values()}.values():
            groups.append(union := _union(members))
            strongest = max(members, key=lambda group: group.whole.energy)
            cores[union] = cores[strongest] if strongest.whole.energy > _CORE * union.whole.energy else union
    return groups


def _union(members: list[Group]) -> Group:
    continued = next((group for group in members if group.track is not None), members[0])
    return Group([lobe for group in members for lobe in group.lobes], continued.track, continued.earlier)


def _neighbours(groups: list[Group], is_settled: Callable[[Box], bool]) -> list[tuple[Group, Group]]:
    """Each new one, with the nearest on each side: of all that are on with it, the as strong, and the far stronger."""
    new = [index for index, group in enumerate(groups) if group.track is None and is_settled(group.whole.box)]
    if len(groups) < 2 or not new:
        return []
    rows = np.array([(*group.whole.box, group.whole.power) for group in groups], np.float64)
    return list(dict.fromkeys((groups[strong], groups[weak]) for strong, weak in _nearest(rows, np.array(new))))


@njit()
def _nearest(rows: np.ndarray, chosen: np.ndarray) -> list[tuple[int, int]]:
    """`rows` are each a box and a power. The stronger of each pair comes first."""
    pairs, nearest, gaps = [], np.empty(5, np.int64), np.empty(5)
    for index in chosen:
        start, end, low, high, power = rows[index]
        nearest[:], gaps[:] = -1, np.inf
        for other in range(len(rows)):
            duration, width = rows[other, 1] - rows[other, 0], rows[other, 3] - rows[other, 2]
            shared = min(end, rows[other, 1]) - max(start, rows[other, 0])
            if other == index or shared <= _SHARED_TIME * min(duration, end - start):
                continue
            gap = max(low, rows[other, 2]) - min(high, rows[other, 3])
            wider, narrower = max(width, high - low), min(width, high - low)
            # Only lobes that are alike, as FSK's tones are, can be one signal's when far apart.
            farthest = _FARTHEST_LINE if max(width * duration, (high - low) * (end - start)) < _LINE else _FARTHEST
            if gap >= wider * (farthest if wider < _ALIKE * narrower else _NEAR):
                continue
            side, ratio = int(rows[other, 2] + rows[other, 3] >= low + high), rows[other, 4] / power
            for kind, counts in ((side, True), (2 + side, ratio > 1 / 3), (4, ratio > 30)):
                if counts and gap < gaps[kind]:
                    nearest[kind], gaps[kind] = other, gap
        for other in nearest:
            if other >= 0:
                is_stronger = rows[other, 4] > power or (rows[other, 4] == power and other < index)
                pairs.append((other, index) if is_stronger else (index, other))
    return pairs


def chances_of(pairs: list[tuple[Detection, Detection]], stream: Channelizer) -> np.ndarray:
    """The probability that each pair is one transmitter. The samples are read only where the boxes leave doubt."""
    pairs = [(strong.facing(weak), weak.facing(strong)) for strong, weak in pairs]
    boxes = np.array([box_features(*pair, stream) for pair in pairs], np.float32)
    prior = np.log([_prior_odds(*pair) for pair in pairs])
    log_odds = _network("boxes", boxes)
    chances = expit(log_odds + prior)
    may_be_one = (chances > _PLAINLY_APART) | [_may_be_tones(*pair) for pair in pairs]
    if len(doubtful := np.flatnonzero(may_be_one & (chances < _PLAINLY_ONE))):
        waveforms = np.array(
            [waveform_features(pairs[index][0], pairs[index][1], stream) for index in doubtful], np.float32
        )
        chances[doubtful] = expit(_network("waveforms", np.hstack([boxes[doubtful], waveforms])) + prior[doubtful])
    for index, (strong, weak) in enumerate(pairs):
        if chances[index] > 0.5 and _are_two_carriers(strong, weak, stream):
            chances[index] *= _UNRELATED
    return chances


def _may_be_tones(strong: Detection, weak: Detection) -> bool:
    """The boxes of wide FSK's tones are like those of any two signals that come and go together."""
    widths = sorted([strong.box.width, weak.box.width])
    is_alike = widths[1] < _ALIKE * widths[0] and strong.power < 10 * weak.power
    return is_alike and agreement(strong.box[:2], weak.box[:2]) > _COINCIDING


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
        features = _dense(features, weights[f"{name}.{layer}.weight"], weights[f"{name}.{layer}.bias"], layer < 2)
    return features[:, 0]


@njit(fastmath={"reassoc", "contract"})
def _dense(inputs: np.ndarray, weights: np.ndarray, biases: np.ndarray, rectify: bool) -> np.ndarray:
    """Unlike BLAS, it gives a row the same result in any batch and with any number of threads."""
    outputs = np.empty((len(inputs), len(weights)), np.float32)
    for row in range(len(inputs)):
        for unit in range(len(weights)):
            total = biases[unit]
            for index in range(min(inputs.shape[1], weights.shape[1])):
                total += inputs[row, index] * weights[unit, index]
            outputs[row, unit] = max(total, np.float32(0)) if rectify else total
    return outputs


@cache
def _weights() -> dict[str, np.ndarray]:
    return safetensors.numpy.load_file(WEIGHTS)
