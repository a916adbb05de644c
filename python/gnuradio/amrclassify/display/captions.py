"""Where the signals' names go, so that none covers another name or another signal.

Rectangles are rows of left, top, right and bottom, in pixels.
"""

import numpy as np

_GAP = 2
_SHIFTS = 0, -1, 1, -2, 2, -3, 3  # further away, a name in the row is hard to follow to its signal
_MOST_TRIED = 120  # more names than this would not fit on any screen


def beside_boxes(boxes: np.ndarray, widths: np.ndarray, height: float, plot: tuple[float, float]) -> dict[int, list]:
    """From the index of each box that has room for its caption to that caption's rectangle. Earlier boxes go first.

    A caption touches its box's top: to the right, to the left, or inside. Failing that, it lies above or below the
    box. `plot` is the width and height of the area.
    """
    (left, top, right, bottom), widths = boxes[:_MOST_TRIED].T, widths[:_MOST_TRIED]
    upper = np.clip(top + _GAP, 0, plot[1] - height)
    middle = np.clip((left + right - widths) / 2, 0, plot[0] - widths)
    lefts = np.stack([right + _GAP, left - _GAP - widths, middle, middle, middle], 1)
    tops = np.stack([upper, upper, upper, top - _GAP - height, bottom + _GAP], 1)
    places = np.stack([lefts, tops, lefts + widths[:, None], tops + height], 2)

    is_free = (places[..., :2] >= 0).all(2) & (places[..., 2:] <= plot).all(2)
    is_free[:, 2] &= (right - left > widths + 2 * _GAP) & (bottom - top > 2 * height)
    # With a margin, a caption is plainly nearer to its own box than to any other.
    touches = _overlap(places.astype(np.float32), (boxes + np.array([-3, -1, 3, 1]) * _GAP).astype(np.float32))
    touches[np.arange(len(places)), :, np.arange(len(places))] = False
    is_free &= ~touches.any(2)

    placed: dict[int, list] = {}
    for index, choice in zip(*(each.tolist() for each in np.nonzero(is_free)), strict=True):
        if index not in placed:
            x0, y0, x1, y1 = place = places[index, choice].tolist()
            if not any(x0 < u1 and u0 < x1 and y0 < v1 and v0 < y1 for u0, v0, u1, v1 in placed.values()):
                placed[index] = place
    return placed


def in_a_row(middles: list[float], pitch: int, width: float) -> dict[int, int]:
    """From the index of each name that has room near its middle to its left edge. Earlier names go first.

    Names are `pitch` wide, and come from left to right in the order of their middles.
    """
    free, chosen = set(range(int(width // pitch))), []
    for index, middle in enumerate(middles):
        slot = next((slot for shift in _SHIFTS if (slot := int(middle // pitch) + shift) in free), None)
        if slot is not None:
            free.remove(slot)
            chosen.append(index)
    chosen.sort(key=middles.__getitem__)
    # The slots only showed that there is room. This keeps the order, and moves the worst placed name the least.
    steps = pitch * np.arange(len(chosen))
    slack = np.array([middles[index] for index in chosen]) - pitch / 2 - steps
    ordered = (np.maximum.accumulate(slack) + np.minimum.accumulate(slack[::-1])[::-1]) / 2
    lefts = np.clip(ordered, 0, width - pitch * len(chosen)).astype(int) + steps
    return dict(zip(chosen, lefts.tolist(), strict=True))


def _overlap(places: np.ndarray, others: np.ndarray) -> np.ndarray:
    left, top, right, bottom = (places[..., side, None] for side in range(4))
    return (left < others[:, 2]) & (others[:, 0] < right) & (top < others[:, 3]) & (others[:, 1] < bottom)
