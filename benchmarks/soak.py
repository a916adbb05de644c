"""A long run of the classifier block behind bursts and retunes. Exits with 1 if a sample is lost or memory grows."""

import argparse
import resource
import sys
import time
from pathlib import Path

import numpy as np
import pmt

from gnuradio import amrclassify, blocks, gr
from gnuradio.amrclassify.messages import result_from
from speeds.bands import BURST_PERIOD, NARROW, RATE, band, bursts

WARM_UP = 0.1  # of the run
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


def resident_bytes() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()


def main() -> int:
    parser = argparse.ArgumentParser(prog="soak", description=__doc__)
    parser.add_argument("--samples", type=float, default=1e10, help="default: 1e10")
    parser.add_argument("--model", default="default")
    arguments = parser.parse_args()
    count = int(arguments.samples)

    # An odd length, so that each pass meets the pipeline's steps differently.
    loop = np.concatenate([bursts(), band(NARROW), bursts()])[:-12_345]
    retunes = {0: 433.92e6, 40 * BURST_PERIOD + 1: 868e6}
    tags = [{"offset": at, "key": pmt.intern("rx_freq"), "value": pmt.from_double(to)} for at, to in retunes.items()]
    source = blocks.vector_source_c(loop, True, tags=list(map(gr.python_to_tag, tags)))
    flowgraph, block, sink = gr.top_block(), amrclassify.classifier(arguments.model, RATE), checker(loop)
    flowgraph.connect(source, blocks.head(gr.sizeof_gr_complex, count), block, sink)
    flowgraph.msg_connect(block, "result", sink, "result")

    started = moved = time.perf_counter()
    warm = peak = seen = 0
    flowgraph.start()
    while seen < count and time.perf_counter() - moved < 60:
        time.sleep(0.2)
        if sink.samples > seen:
            moved, before, seen = time.perf_counter(), seen, sink.samples
            peak = max(peak, resident_bytes())
            warm = peak if before < WARM_UP * count else warm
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
        f"memory grew by {(peak - warm) / 1e6:.1f} MB, {growth:.1%}, after the first {WARM_UP:.0%} of the run": growth
        < MOST_GROWTH,
    }
    for text, passed in checks.items():
        print(f"{'ok    ' if passed else 'FAILED'} {text}")
    print(f"{count / (moved - started) / 1e6:.1f} MS/s")
    return int(not all(checks.values()))


if __name__ == "__main__":
    sys.exit(main())
