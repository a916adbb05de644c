"""Throughput of each block in a flowgraph, beside a Python block that only copies."""

import time
from collections.abc import Callable

import numpy as np

from amrclassify.tables import print_table
from amrtrain.signals import channel, constellations, modulators, pulses
from gnuradio import amrclassify, blocks, gr

LOOP = 2**20  # samples, played over and over
SECONDS = 2.0


class passthrough(gr.sync_block):
    def __init__(self) -> None:
        super().__init__("passthrough", [np.complex64], [np.complex64])

    def work(self, input_items: list[np.ndarray], output_items: list[np.ndarray]) -> int:
        output_items[0][:] = input_items[0]
        return len(output_items[0])


def band_with_qpsk(sps: int | None) -> np.ndarray:
    rng = np.random.default_rng(0)
    noise = channel.white_noise(rng, LOOP)
    if sps is None:
        return noise
    signal = modulators.linear(
        rng.choice(constellations.qam(4), LOOP // sps + 1), pulses.root_raised_cosine(sps, 0.35), sps
    )
    return noise + channel.shifted(channel.normalised(signal[:LOOP]), 0.125) * (100 / sps) ** 0.5


def samples_per_second(block: gr.basic_block, samples: np.ndarray) -> float:
    flowgraph, source = gr.top_block(), blocks.vector_source_c(samples, True)
    flowgraph.connect(source, block)
    if block.output_signature().max_streams():
        flowgraph.connect(block, blocks.null_sink(block.output_signature().sizeof_stream_item(0)))
    flowgraph.start()
    time.sleep(0.3)
    first, started = block.nitems_read(0), time.perf_counter()
    time.sleep(SECONDS)
    rate = (block.nitems_read(0) - first) / (time.perf_counter() - started)
    flowgraph.stop()
    flowgraph.wait()
    return rate


def main() -> None:
    empty, narrow, wide = band_with_qpsk(None), band_with_qpsk(100), band_with_qpsk(3)
    cases: list[tuple[str, Callable[[], gr.basic_block], np.ndarray]] = [("copy only", passthrough, wide)]
    for model in ("default", "kgnn-field", "cumulant"):
        for band, samples in (("empty band", empty), ("1% of the band", narrow), ("a third of the band", wide)):
            cases.append((f"{model}, {band}", lambda m=model: amrclassify.classifier(m, live=False), samples))
    cases += [
        ("cumulant_features, order 9", amrclassify.cumulant_features, wide),
        ("cumulant_features, order 9, every window", lambda: amrclassify.cumulant_features(9, 1), wide),
        ("graph_features, temporal", amrclassify.graph_features, wide),
        ("graph_features, knn", lambda: amrclassify.graph_features("knn"), wide),
    ]
    rates = [samples_per_second(make(), samples) for _, make, samples in cases]
    rows = [[case[0], f"{rate / 1e6:.3g}", f"{rate / rates[0]:.2g}"] for case, rate in zip(cases, rates, strict=True)]
    print_table(["", "MS/s", "of the copy's"], rows)


if __name__ == "__main__":
    main()
