"""Send GNU Radio's own modulators, alone and then as a busy band, or a recording, through the classifier block."""

import argparse
import sys
from collections.abc import Iterator

import numpy as np
import pmt

from amrclassify import AmrError, Report, Result, open_recording
from amrclassify.recordings import FORMATS, Recording
from amrclassify.tables import print_reports, print_table
from busy_band import received, town
from gnuradio import amrclassify, blocks, gr
from transmitters import TRANSMITTERS, on_air

SAMPLE_RATE = 240e3
SNR_DB = 20
BAND_RATE, BAND_SECONDS = 2.4e6, 1.5


class recording_source(gr.sync_block):
    """Plays any file that the command line reads. For a cf32 file, GNU Radio's File Source does as well."""

    def __init__(self, recording: Recording) -> None:
        super().__init__("recording_source", None, [np.complex64])
        self._chunks: Iterator[np.ndarray] = recording.chunks()
        self._chunk = np.empty(0, np.complex64)
        self.error: AmrError | None = None

    def work(self, input_items: list[np.ndarray], output_items: list[np.ndarray]) -> int:
        try:
            if not len(self._chunk):
                self._chunk = next(self._chunks, self._chunk)
        except AmrError as error:  # if `work` raised, the flowgraph would hang
            self.error = error
        count = min(len(self._chunk), len(output_items[0]))
        output_items[0][:count], self._chunk = self._chunk[:count], self._chunk[count:]
        return count or -1


def listen(chain: list[gr.basic_block], sample_rate: float, model: object = "default") -> list[Result]:
    """Every Result that the block gives behind a chain of blocks."""
    flowgraph = gr.top_block()
    classifier = amrclassify.classifier(model, sample_rate)
    messages = blocks.message_debug()
    flowgraph.connect(*chain, classifier)
    flowgraph.msg_connect(classifier, "result", messages, "store")
    flowgraph.run()
    published = [Result(**pmt.to_python(messages.get_message(i))) for i in range(messages.num_messages())]
    return published + classifier.last_results()


def summary(results: list[Result]) -> Report:
    signals = sorted((result for result in results if result.final), key=lambda result: result.start_offset)
    strongest = max(signals, key=lambda result: result.energy, default=None)
    return Report(strongest.label, strongest.confidence, signals) if strongest else Report("noise", 1.0, [])


def modulators() -> int:
    rng, model = np.random.default_rng(0), amrclassify.load()
    rows, right = [], 0
    for name, (label, _) in TRANSMITTERS.items():
        offset = rng.uniform(-0.2, 0.2)
        chain = on_air(name, rng, 150_000, int(rng.integers(5, 13)), SNR_DB, offset)
        heard = summary(listen(chain, SAMPLE_RATE, model))
        right += heard.label == label
        mark = "right" if heard.label == label else "WRONG"
        rows.append([name, f"{offset * SAMPLE_RATE / 1e3:+.1f} kHz", heard.label, f"{heard.confidence:.2f}", mark])
    print_table(["sent", "at", "heard", "confidence", ""], rows)
    print(f"{right} of {len(rows)} right, at {SNR_DB} dB in band")
    return int(right < len(rows))


def busy_band() -> int:
    rng = np.random.default_rng(0)
    stations = sorted(town(rng, BAND_SECONDS), key=lambda station: station.frequency)
    source = blocks.vector_source_c(received(rng, stations, BAND_RATE, BAND_SECONDS))
    signals = summary(listen([source], BAND_RATE)).signals
    rows, right = [], 0
    for station in stations:
        heard = next(filter(station.sent, signals), None)
        right += bool(heard and heard.label == station.label)
        sent = [station.transmitter, f"{station.frequency / 1e3:+.0f} kHz", f"{station.start:.2f}-{station.end:.2f} s"]
        mark = "right" if heard and heard.label == station.label else "WRONG"
        rows.append([*sent, *([heard.label, f"{heard.confidence:.2f}"] if heard else ["nothing", ""]), mark])
    print_table(["sent", "at", "time", "heard", "confidence", ""], rows)
    print(f"{right} of {len(rows)} right, in {len(signals)} reports, all at once at {BAND_RATE / 1e6:g} MS/s")
    return int(right < len(rows))


def main() -> int:
    parser = argparse.ArgumentParser(prog="demo", description=__doc__)
    parser.add_argument("file", nargs="?", help="a recording")
    parser.add_argument("--format", choices=FORMATS, help="default: from the extension")
    parser.add_argument("--rate", type=float, help="samples per second, in place of the file's own")
    arguments = parser.parse_args()
    if arguments.file is None:
        return modulators() | busy_band()
    try:
        recording = open_recording(arguments.file, arguments.format)
        source = recording_source(recording)
        results = listen([source], arguments.rate or recording.sample_rate or 0)
        if source.error:
            raise source.error
    except AmrError as error:
        print(f"demo: {error}", file=sys.stderr)
        return 2
    print_reports([(arguments.file, summary(results))])
    return 0


if __name__ == "__main__":
    sys.exit(main())
