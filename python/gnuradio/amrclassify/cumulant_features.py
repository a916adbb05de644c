"""The `cumulant_features` block."""

import numpy as np

from amrclassify import InputError
from amrclassify.frontend.settings import WINDOW
from gnuradio import gr  # type: ignore[attr-defined]
from gnuradio.amrclassify.lifetime import keep_alive
from gnuradio.amrclassify.messages import LogOnce

_MOST_WINDOWS = 8192  # the scheduler's buffer holds two groups


class cumulant_features(gr.decim_block):
    """The cumulants of each group of `windows` 128-sample windows, at zero mean and unit power.

    Input: complex samples, at any gain.
    Output: one complex vector per group. `layout` lists its `(order, conjugates)` pairs: (2, 0), (2, 1), (3, 0),
    (3, 1), (4, 0) and so on. A group that is constant, or holds NaN or infinity, gives zeros.

    Args:
        order: the highest order, from 2 to 16.
        windows: how many make a group, up to 8,192.

    Example:
        block = cumulant_features(order=4)
        flowgraph.connect(source, block, blocks.vector_sink_c(len(block.layout)))
    """

    def __init__(self, order: int = 9, windows: int = 32) -> None:
        from amrclassify.features.moments import batched_cumulants, pairs  # Numba is slow to import

        if windows not in range(1, _MOST_WINDOWS + 1):
            raise InputError(f"cannot group {windows} windows: give a whole number from 1 to {_MOST_WINDOWS}")
        layout, group = pairs(order), int(windows) * WINDOW
        super().__init__("cumulant_features", [np.complex64], [(np.complex64, len(layout))], group)
        self.layout = layout
        self._cumulants = lambda samples: batched_cumulants(samples.reshape(-1, group), order)
        self._cumulants(np.zeros(group, np.complex64))  # compiles the kernels before samples flow
        self._log = LogOnce(self)
        keep_alive(self)

    def work(self, input_items: list[np.ndarray], output_items: list[np.ndarray]) -> int:
        try:
            output_items[0][:] = self._cumulants(input_items[0])
        except Exception as error:  # if `work` raised, the flowgraph would hang
            output_items[0][:] = 0
            self._log.error("the cumulants failed, and are given as zeros", error)
        return len(output_items[0])
