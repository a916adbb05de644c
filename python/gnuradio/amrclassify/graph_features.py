"""The `graph_features` block."""

import numpy as np
import pmt

from amrclassify import InputError
from amrclassify.frontend.settings import WINDOW
from amrclassify.frontend.steps import StepCutter, StepSamples
from amrclassify.models.threads import use_one_core
from gnuradio import gr  # type: ignore[attr-defined]
from gnuradio.amrclassify.faults import logging_errors
from gnuradio.amrclassify.lifetime import keep_alive
from gnuradio.amrclassify.messages import LogOnce, from_integer, nested_vectors, uniform_vector

_GRAPH_PORT = pmt.intern("graph")
_OFFSET, _NODES, _EDGE_INDEX, _EDGE_ATTR = map(pmt.intern, ("offset", "x", "edge_index", "edge_attr"))


class graph_features(gr.sync_block):
    """The graph of every `every`-th 128-sample window.

    Input: complex samples, at any gain.
    Messages, on the port `graph`: a dict of `offset`, the window's first sample, and the nested lists `x` (128, 2),
    `edge_index` (2, edges) and `edge_attr` (edges, 1), which `torch.tensor` turns into torch-geometric's own.

    Args:
        kind: `temporal` joins samples that are within `k` of each other, as AHFN does. `knn` joins each to its `k`
            nearest in the I/Q plane, by KGNN's search.
        k: 7 for `temporal` and 8 for `knn`, unless given.
        every: 1 gives every window's graph, 10 every tenth window's, and so on.
        uniform: True gives uniform vectors, which are far quicker to make and to read: `x` holds I and Q in turn,
            `edge_index` is a list of the sources and the targets, and `edge_attr` has one number for each edge.

    Example:
        `flowgraph.msg_connect(graph_features("knn", every=10), "graph", blocks.message_debug(), "store")`
    """

    def __init__(self, kind: str = "temporal", k: int | None = None, every: int = 1, uniform: bool = False) -> None:
        from amrclassify.models.graphs import GraphMaker  # torch is slow to import

        super().__init__("graph_features", [np.complex64], None)
        if every < 1 or every != int(every):
            raise InputError(f"cannot take one window in {every}: give a whole number from 1 up")
        self._every, self._to_pmt = int(every), uniform_vector if uniform else nested_vectors
        self._graphs = GraphMaker(kind, k)
        next(self._graphs(np.ones((1, WINDOW), np.complex64)))  # compiles the kernel before samples flow
        self._latest: dict[str, tuple[bytes, pmt.pmt_base]] = {}
        self.message_port_register_out(_GRAPH_PORT)
        self._log = LogOnce(self)
        keep_alive(self)

    def start(self) -> bool:
        use_one_core()
        self._cutter = StepCutter(WINDOW, WINDOW)
        return True

    def work(self, input_items: list[np.ndarray], output_items: list[np.ndarray]) -> int:
        chosen = [each for each in self._cutter.push(input_items[0]) if each.offset // WINDOW % self._every == 0]
        with logging_errors(self._log, "a graph failed, and its window is left out"):
            if chosen:
                self._publish(chosen)
        return len(input_items[0])

    def _publish(self, windows: list[StepSamples]) -> None:
        for window, graph in zip(windows, self._graphs(np.stack([each.samples for each in windows])), strict=True):
            sources, targets = graph["edge_index"]
            edge_index = pmt.make_vector(2, self._vector("sources", sources))
            pmt.vector_set(edge_index, 1, self._vector("targets", targets))
            message = pmt.acons(_OFFSET, from_integer(window.offset), pmt.PMT_NIL)
            message = pmt.acons(_NODES, self._to_pmt(graph["x"]), message)
            message = pmt.acons(_EDGE_INDEX, edge_index, message)
            message = pmt.acons(_EDGE_ATTR, self._vector("lengths", graph["edge_attr"]), message)
            self.message_port_pub(_GRAPH_PORT, message)

    def _vector(self, name: str, array: np.ndarray) -> "pmt.pmt_base":
        """Messages share what has not changed: all of the temporal graph's edges, and mostly the targets of `knn`."""
        content = array.tobytes()
        if name not in self._latest or self._latest[name][0] != content:
            self._latest[name] = content, self._to_pmt(array)
        return self._latest[name][1]
