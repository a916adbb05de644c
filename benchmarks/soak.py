"""A long run of the classifier block on a busy band, with retunes. Exits with 1 if a sample is lost or memory grows."""

import argparse
import itertools
import sys
import time

import numpy as np
import pmt

from gnuradio import amrclassify, blocks, gr
from gnuradio.amrclassify.messages import result_from
from speeds.bands import OWN_BUSY_BANDS, channels
from speeds.measure import memory

RATE, LOOP_SECONDS, SIGNALS = OWN_BUSY_BANDS["synthetic-10M"]
# A share of the run, and samples. Buffers fill for 16 s, and the first retune to end full ones comes at 42 s.
WARM_UP, LEAST_WARM_UP = 0.1, 48 * RATE
MOST_GROWTH = 0.05


class checker(gr.sync_block):
    """Counts the samples, those that differ from what was sent, and the final Results."""

    def __init__(self, loop: np.ndarray) -> None:
        super().__init__("checker", [np.complex64], None)
        self._loop = loop.view(np.uint64)
        self.samples = self.altered = self.finals = self.latest_end = 0
        self.message_port_register_in(pmt.intern("result"))
        self.set_msg_handler(pmt.intern("result"), self.count)

    def work(self, input_items: list[np.ndarray], output_items: list[np.ndarray]) -> int:
        expected = self._loop[self.samples % len(self._loop) :][: len(input_items[0])]
        self.altered += np.count_nonzero(input_items[0][: len(expected)].view(np.uint64) != expected)
        self.samples += len(expected)
        return len(expected)

    def count(self, message: "pmt.pmt_base") -> None:
        result = result_from(message)
        self.finals += result.final
        self.latest_end = max(self.latest_end, result.end_offset)


def main() -> int:
    parser = argparse.ArgumentParser(prog="soak", description=__doc__)
    parser.add_argument("--samples", type=float, default=180 * RATE, help="default: three minutes at 10 MS/s")
    parser.add_argument("--model", default="default")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    count = int(arguments.samples)
    warm_up = max(WARM_UP * count, LEAST_WARM_UP)

    # An odd length, so that each pass meets the pipeline's steps differently.
    loop = channels(np.random.default_rng(arguments.seed), RATE, LOOP_SECONDS, SIGNALS)[:-12_345]
    flowgraph, block, sink = gr.top_block(), amrclassify.classifier(arguments.model, RATE), checker(loop)
    size, frequencies = gr.sizeof_gr_complex, itertools.cycle([433.92e6, 868e6])
    flowgraph.connect(blocks.vector_source_c(loop, True), blocks.head(size, count), block, sink)
    flowgraph.msg_connect(block, "result", sink, "result")

    started = moved = time.perf_counter()
    warm = peak = seen = next_retune = 0
    flowgraph.start()
    while seen < count and time.perf_counter() - moved < 60:
        if seen >= next_retune:
            block.set_center_frequency(next(frequencies))
            next_retune = 2 * seen + len(loop)  # ever rarer, since a retune frees what a lasting signal leaks
        time.sleep(0.2)
        if sink.samples > seen:
            moved, before, seen = time.perf_counter(), seen, sink.samples
            peak = max(peak, memory("VmRSS") - 2 * loop.nbytes)  # less the source's and the checker's loops
            warm = peak if before < warm_up else warm
            if 10 * seen // count > 10 * before // count:
                print(f"{seen:>15,} samples, {sink.finals:,} signals, {peak / 1e6:.1f} MB", flush=True)
    flowgraph.stop()
    flowgraph.wait()

    growth = peak / max(warm, 1) - 1
    checks = {
        f"{sink.samples:,} of {count:,} samples came out": sink.samples == count,
        f"{sink.altered:,} were altered": not sink.altered,
        f"{block.skipped_samples():,} were skipped": not block.skipped_samples(),
        f"the last Result ends at {sink.latest_end:,}": sink.latest_end > max(count - len(loop), 0),
    }
    if count >= 2 * warm_up:
        grown = f"memory grew by {(peak - warm) / 1e6:.1f} MB, {growth:.1%}, after the first {warm_up:,.0f} samples"
        checks[grown] = growth < MOST_GROWTH
    else:
        print(f"Memory is not checked: that takes {2 * warm_up:,.0f} samples.")
    for text, passed in checks.items():
        print(f"{'ok    ' if passed else 'FAILED'} {text}")
    print(f"{count / (moved - started) / 1e6:.1f} MS/s")
    return int(not all(checks.values()))


if __name__ == "__main__":
    sys.exit(main())
