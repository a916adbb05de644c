"""Scan a range by retuning, log it, and survey the log.

The radio is a stand-in. A Soapy source takes the same messages on its `cmd` port, and sends the same tags.
"""

import argparse
from itertools import cycle

import numpy as np
import pmt

from amrclassify import survey
from amrclassify.tables import print_emitters
from busy_band import Station, received
from gnuradio import amrclassify, blocks, gr

SAMPLE_RATE = 250e3
TUNINGS = (433.2e6, 433.4e6, 433.6e6, 433.8e6)
LOOP = 1.3  # seconds after which the stand-in's air repeats
AIR = {
    433.2e6: [Station("narrowband FM", -50e3, 11e3, 28, 0, LOOP), Station("GFSK", 40e3, 15e3, 22, 0.2, 0.4)],
    433.4e6: [],
    433.6e6: [Station("QPSK", 25e3, 20e3, 20, 0, LOOP)],
    433.8e6: [Station("4-level CPM", -60e3, 10e3, 25, 0.3, 1.0)],
}
FREQUENCY, COMMAND = pmt.intern("freq"), pmt.intern("cmd")


class scanner(gr.sync_block):
    """Asks for the next tuning each time that a dwell's samples have passed."""

    def __init__(self, tunings: tuple[float, ...], dwell_samples: int) -> None:
        super().__init__("scanner", [np.complex64], None)
        self._tunings, self._dwell, self._left = cycle((*tunings[1:], tunings[0])), dwell_samples, dwell_samples
        self.message_port_register_out(COMMAND)

    def work(self, input_items: list[np.ndarray], output_items: list[np.ndarray]) -> int:
        count = min(len(input_items[0]), self._left)
        self._left = self._left - count or self._dwell
        if self._left == self._dwell:
            self.message_port_pub(
                COMMAND, pmt.dict_add(pmt.make_dict(), FREQUENCY, pmt.from_double(next(self._tunings)))
            )
        return count


class stand_in_radio(gr.sync_block):
    def __init__(self, frequency: float) -> None:
        super().__init__("stand_in_radio", None, [np.complex64])
        rng = np.random.default_rng(0)
        self._air = {tuning: 0.01 * received(rng, stations, SAMPLE_RATE, LOOP) for tuning, stations in AIR.items()}
        self._wanted, self._tuned = frequency, 0.0
        self.message_port_register_in(COMMAND)
        self.set_msg_handler(COMMAND, self.handle_command)

    def handle_command(self, command: "pmt.pmt_base") -> None:
        self._wanted = pmt.to_python(command)["freq"]

    def work(self, input_items: list[np.ndarray], output_items: list[np.ndarray]) -> int:
        output, now = output_items[0], self.nitems_written(0)
        if self._tuned != self._wanted:
            self._tuned = self._wanted
            self.add_item_tag(0, now, pmt.intern("rx_freq"), pmt.from_double(self._tuned))
        output[:] = self._air[self._tuned].take(np.arange(now, now + len(output)), mode="wrap")
        return len(output)


def scan(log: str, rounds: int, dwell: float) -> None:
    flowgraph, radio = gr.top_block(), stand_in_radio(TUNINGS[0])
    head = blocks.head(gr.sizeof_gr_complex, round(rounds * len(TUNINGS) * dwell * SAMPLE_RATE))
    tuner = scanner(TUNINGS, round(dwell * SAMPLE_RATE))
    # The stand-in is no live source, and its tags are exact. Behind a real radio, leave these two settings out.
    classifier = amrclassify.classifier(sample_rate=SAMPLE_RATE, live=False, stale_samples=0)
    sink = amrclassify.result_sink(log, final_only=True, probabilities=False, rotate="day")
    flowgraph.connect(radio, head, classifier)
    flowgraph.connect(head, tuner)
    flowgraph.msg_connect(tuner, "cmd", radio, "cmd")
    flowgraph.msg_connect(classifier, "result", sink, "result")
    flowgraph.run()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--log", default="scan.jsonl", help="which is appended to; default: %(default)s")
    parser.add_argument("--rounds", type=int, default=12, help="visits to each tuning; default: %(default)s")
    parser.add_argument("--dwell", type=float, default=1.0, help="seconds for each visit; default: %(default)s")
    arguments = parser.parse_args()
    scan(arguments.log, arguments.rounds, arguments.dwell)
    print_emitters(survey(arguments.log).emitters)


if __name__ == "__main__":
    main()
