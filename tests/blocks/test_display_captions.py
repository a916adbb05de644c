"""Where the display puts the signals' names."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

pytest.importorskip("gnuradio.gr")

from gnuradio.amrclassify.display.captions import beside_boxes, in_a_row


@given(st.integers(0, 2**32), st.integers(0, 200))
def test_no_caption_covers_a_caption_or_another_box(seed, count):
    rng = np.random.default_rng(seed)
    corners = rng.uniform(0, (900, 400), (count, 2))
    boxes, widths = np.hstack([corners, corners + rng.exponential(12, (count, 2))]), rng.uniform(20, 90, count)
    places = beside_boxes(boxes, widths, 15, (900, 400))
    assert len(places) >= min(count, 10) * 0.7
    for index, (left, top, right, bottom) in places.items():
        assert left >= 0 and top >= 0 and right <= 900 and bottom <= 400
        others = [*np.delete(boxes, index, 0), *(place for other, place in places.items() if other != index)]
        assert all(min(right, x1) <= max(left, x0) or min(bottom, y1) <= max(top, y0) for x0, y0, x1, y1 in others)


@given(st.lists(st.floats(0, 900), max_size=150))
def test_names_in_a_row_are_apart_in_order_and_near_their_signals(middles):
    row = in_a_row(middles, 13, 900)
    assert set(range(min(len(middles), 3))) <= set(row)
    assert (np.diff(list(row.values())) >= 13).all() and (np.diff([middles[index] for index in row]) >= 0).all()
    assert all(0 <= left <= 887 and abs(left + 6.5 - middles[index]) < 5 * 13 for index, left in row.items())
