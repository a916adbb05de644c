"""The `graph_features` block."""

import numpy as np
import pmt

from amrclassify import InputError
from amrclassify.frontend.settings import WINDOW
from amrclassify.frontend.steps import StepCutter, StepSamples
from amrclassify.models.threads import use_one_core
from gnuradio import gr  # type: ignore[attr-defined]
from gnuradio.amrclassify.lifetime import keep_alive
from gnuradio.amrclassify.messages import LogOnce, from_integer

_GRAPH_PORT = pmt.intern("graph")


class graph_features(gr.sync_block):
    """The graph of every `every`-th 128-sample window.

    Input: complex samples, at any gain.
    Messages, on the port `graph`: a dict of `offset`, the window's first sample, and the nested lists `x` (128, 2),
    `edge_index` (2, edges) and `edge_attr` (edges, 1), which `torch.tensor` turns into torch-geometric's own.

    Args:
        kind: `temporal` joins samples that are within `k` of each other, as AHFN does. `knn` joins each to its `k`
            nearest in the I/Q plane, by KGNN's search.
        k: 7 for `temporal` and 8 for `knn`, unless given.
    """

    def __init__(self, kind: str = "temporal", k: int | None = None, every: int = 1) -> None:
        from amrclassify.models.graphs import GraphMaker  # torch is slow to import

        super().__init__("graph_features", [np.complex64], None)
        if every < 1 or every != int(every):
            raise InputError(f"cannot take one window in {every}: give a whole number from 1 up")
        self._every = int(every)
        self._graphs = GraphMaker(kind, k)
        # Compiles the kernel before samples flow. The temporal graph's edges never change, so they are made once.
        (first,) = self._graphs(np.ones((1, WINDOW), np.complex64))
        self._fixed = {name: _nested(first[name]) for name in ("edge_index", "edge_attr") if kind == "temporal"}
        self.message_port_register_out(_GRAPH_PORT)
        self._log = LogOnce(self)
        keep_alive(self)

    def start(self) -> bool:
        use_one_core()
        self._cutter = StepCutter(WINDOW, WINDOW)
        return True

    def work(self, input_items: list[np.ndarray], output_items: list[np.ndarray]) -> int:
        chosen = [block for block in self._cutter.push(input_items[0]) if block.offset // WINDOW % self._every == 0]
        try:
            if chosen:
                self._publish(chosen)
        except Exception as error:  # if `work` raised, the flowgraph would hang
            self._log.error("a graph failed, and its window is left out", error)
        return len(input_items[0])

    def _publish(self, windows: list[StepSamples]) -> None:
        for block, graph in zip(windows, self._graphs(np.stack([block.samples for block in windows])), strict=True):
            message = pmt.dict_add(pmt.make_dict(), pmt.intern("offset"), from_integer(block.offset))
            for name, array in graph.items():
                value = self._fixed[name] if name in self._fixed else _nested(array)
                message = pmt.dict_add(message, pmt.intern(name), value)
            self.message_port_pub(_GRAPH_PORT, message)


def _nested(array: np.ndarray) -> "pmt.pmt_base":
    """Vectors of plain numbers: a uniform vector would lose the shape, and `pmt.to_python` reads none of int64."""
    number = pmt.from_long if array.dtype.kind == "i" else pmt.from_double
    return _vector([_vector(list(map(number, row))) for row in array.tolist()])


def _vector(items: list["pmt.pmt_base"]) -> "pmt.pmt_base":
    vector = pmt.make_vector(len(items), pmt.PMT_NIL)
    for index, item in enumerate(items):
        pmt.vector_set(vector, index, item)
    return vector
