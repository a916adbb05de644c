"""Signals of known systems from other programs: direwolf, minimodem, WSJT-X, codec2 and GNU Radio."""

import ctypes
import ctypes.util
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import scipy.signal
import soundfile

from amrtrain.signals import modulators, pulses
from gnuradio import analog, blocks, digital, dtv, gr
from system_signals import Sent

_MESSAGE = "K1ABC W9XYZ EN37"
_TEXT = "THE QUICK BROWN FOX JUMPS OVER THE LAZY DOG 0123456789 " * 2


class Transmitter(NamedTuple):
    system: str
    program: str
    send: Callable[[], Sent]

    @property
    def is_installed(self) -> bool:
        return self.program == "GNU Radio" or bool(shutil.which(self.program) or ctypes.util.find_library(self.program))


def _output(pattern: str, *command: object, text: str = "") -> bytes | tuple[np.ndarray, int]:
    with tempfile.TemporaryDirectory() as folder:
        done = subprocess.run([*map(str, command)], input=text.encode(), cwd=folder, capture_output=True, check=False)
        if not (files := list(Path(folder).glob(pattern))):
            raise RuntimeError(f"{command[0]} wrote no file: {done.stderr.decode()}")
        return soundfile.read(files[0]) if files[0].suffix == ".wav" else files[0].read_bytes()


def _audio(bandwidth: float, *command: object, text: str = "") -> Sent:
    return Sent(*_output("*.wav", *command, text=text), bandwidth)


def _on_fm(send: Callable[[], Sent], deviation: float) -> Sent:
    audio, rate, bandwidth = send()
    carrier = modulators.fm(scipy.signal.resample_poly(audio / np.abs(audio).max(), 2, 1), deviation / (2 * rate))
    return Sent(carrier, 2 * rate, 2 * deviation + bandwidth)


def _packets(bit_rate: int) -> Sent:
    return _audio(min(2 * bit_rate, 6000), "gen_packets", "-B", bit_rate, "-r", 48000, "-o", "packets.wav")


def _teleprinter(*options: object) -> Sent:
    return _audio(400, "minimodem", "--tx", "-R", 8000, "-f", "text.wav", *options, text=_TEXT)


def _alert() -> Sent:
    return _audio(
        1000, "minimodem", "--tx", "-R", 22050, "-f", "alert.wav", "same", text="ZCZC-WXR-RWT-020103+0030-" * 3
    )


def _wspr() -> Sent:
    samples = np.frombuffer(_output("*.c2", "wsprsim", "-s", 40, "-o", "000000_0000.c2", "K1ABC FN42 33")[26:], "<c8")
    return Sent(samples, 375, 6)


def _ft4() -> Sent:
    """WSJT-X has no simulator of one FT4 signal, so only the tones are its own."""
    printed = subprocess.run(["ft4code", _MESSAGE], capture_output=True, text=True, check=True).stdout
    tones = np.array([int(digit) for digit in printed.strip().splitlines()[-1].replace(" ", "")])
    return Sent(modulators.fm(1500 + tones.repeat(576) * 12000 / 576, 1 / 12000).real, 12000, 83)


def _freedv(mode: int, bandwidth: float) -> Sent:
    """Of a hum that changes its pitch, so that the codec's bits change as they do in speech."""
    codec2 = ctypes.CDLL(ctypes.util.find_library("codec2"))
    codec2.freedv_open.restype = ctypes.c_void_p
    modem = ctypes.c_void_p(codec2.freedv_open(mode))
    taken, rate = codec2.freedv_get_n_speech_samples(modem), codec2.freedv_get_modem_sample_rate(modem)
    rng = np.random.default_rng(mode)
    pitch, level = rng.uniform([[90], [500]], [[250], [9000]], (2, 200)).repeat(320, 1)
    speech = (level * scipy.signal.sawtooth(2 * np.pi * np.cumsum(pitch) / 8000) + rng.normal(0, 500, 64000)).astype(
        np.int16
    )
    frames = np.zeros((len(speech) // taken, codec2.freedv_get_n_nom_modem_samples(modem)), np.int16)
    for index, frame in enumerate(frames):
        codec2.freedv_tx(modem, frame.ctypes, speech[index * taken :].ctypes)
    codec2.freedv_close(modem)
    return Sent(frames[:, : taken * rate // 8000].ravel() / 32768, rate, bandwidth)


def _flowgraph(length: int, *chain: gr.basic_block) -> np.ndarray:
    graph, sink = gr.top_block(), blocks.vector_sink_c()
    graph.connect(*chain, blocks.head(gr.sizeof_gr_complex, length), sink)
    graph.run()
    return np.array(sink.data(), np.complex64)


def _dvbt(size: int, guard: int) -> Sent:
    cells, carriers = {2048: (1512, dtv.T2k), 8192: (6048, dtv.T8k)}[size]
    interval = {4: dtv.GI_1_4, 32: dtv.GI_1_32}[guard]
    packets = np.random.default_rng(size).integers(256, size=(400, 188))
    packets[:, 0] = 0x47
    form = dtv.MOD_16QAM, dtv.NH
    samples = _flowgraph(
        300_000,
        blocks.vector_source_b(packets.ravel().tolist(), True),
        dtv.dvbt_energy_dispersal(1),
        dtv.dvbt_reed_solomon_enc(2, 8, 0x11D, 255, 239, 8, 51, 8),
        dtv.dvbt_convolutional_interleaver(136, 12, 17),
        dtv.dvbt_inner_coder(1, cells, *form, dtv.C1_2),
        dtv.dvbt_bit_inner_interleaver(cells, *form, carriers),
        dtv.dvbt_symbol_inner_interleaver(cells, carriers, 1),
        dtv.dvbt_map(cells, *form, carriers, 1),
        dtv.dvbt_reference_signals(8, cells, size, *form, dtv.C1_2, dtv.C1_2, interval, carriers, 1, 0),
        digital.ofdm_cyclic_prefixer(size, size + size // guard, 0, ""),
    )
    return Sent(scipy.signal.resample_poly(samples, 2, 1), 128e6 / 7, 7.6e6)


def _dvbs2() -> Sent:
    """GNU Radio frames the symbols, and leaves a zero after each."""
    cells = np.exp(0.5j * np.pi * (np.random.default_rng(0).integers(4, size=8100) + 0.5))
    framer = dtv.dvbs2_physical_cc(dtv.FECFRAME_SHORT, dtv.C1_2, dtv.MOD_QPSK, dtv.PILOTS_OFF, 0)
    symbols = _flowgraph(200_000, blocks.vector_source_c(cells.tolist(), True), framer)[::2]
    return Sent(modulators.linear(symbols, pulses.root_raised_cosine(4, 0.35), 4), 4 * 125e3, 150e3)


def _stereo() -> Sent:
    """GNU Radio modulates the multiplex: two channels of noise, and the pilot."""
    rate, rng = 800_000, np.random.default_rng(0)
    both, apart = scipy.signal.resample_poly(rng.normal(0, [[0.2], [0.05]], (2, 9600)), 25, 1, axis=1)
    pilot = 2 * np.pi * 19e3 / rate * np.arange(len(both))
    multiplex = blocks.vector_source_f((both + 0.09 * np.sin(pilot) + apart * np.sin(2 * pilot)).tolist())
    return Sent(_flowgraph(len(both), multiplex, analog.frequency_modulator_fc(2 * np.pi * 75e3 / rate)), rate, 180e3)


def _simulator(system: str, bandwidth: float, *command: object) -> Transmitter:
    return Transmitter(system, str(command[0]), partial(_audio, bandwidth, *command))


TRANSMITTERS = {
    "AX.25 300 audio": Transmitter("AX.25", "gen_packets", partial(_packets, 300)),
    "AX.25 1200 audio": Transmitter("AX.25", "gen_packets", partial(_packets, 1200)),
    "AX.25 1200 on FM": Transmitter("AX.25", "gen_packets", partial(_on_fm, partial(_packets, 1200), 3000)),
    "AX.25 9600 audio": Transmitter("AX.25", "gen_packets", partial(_packets, 9600)),
    "AX.25 9600 on FM": Transmitter("AX.25", "gen_packets", partial(_on_fm, partial(_packets, 9600), 3000)),
    "RTTY 45.45": Transmitter("RTTY", "minimodem", partial(_teleprinter, "rtty")),
    "RTTY 50, 450 Hz": Transmitter(
        "RTTY", "minimodem", partial(_teleprinter, "-5", "--stopbits", 1.5, "-M", 1275, "-S", 1725, 50)
    ),
    "RTTY 75, one stop bit": Transmitter("RTTY", "minimodem", partial(_teleprinter, "-5", "-M", 1445, "-S", 1275, 75)),
    "SAME audio": Transmitter("SAME", "minimodem", _alert),
    "SAME on FM": Transmitter("SAME", "minimodem", partial(_on_fm, _alert, 4000)),
    "FT8": _simulator("FT8", 50, "ft8sim", _MESSAGE, 1500, 0, 0.1, 1, 1, 10),
    "FT4": Transmitter("FT4", "ft4code", _ft4),
    "FST4": _simulator("FST4", 30, "fst4sim", _MESSAGE, 30, 1500, 0, 0.1, 1, 1, 10, "F"),
    "JT9": _simulator("JT9", 16, "jt49sim", _MESSAGE, "9A", 1, 0, 0, 0, 1, 1),
    "JT4": _simulator("JT4", 70, "jt49sim", _MESSAGE, "4C", 1, 0, 0, 0, 1, 5),
    "JT65": _simulator("JT65", 180, "jt65sim", "-n", 1, "-s", 10),
    "Q65": _simulator("Q65", 220, "q65sim", _MESSAGE, "A", 1500, 0, 0, 0, 1, 30, 1, 10),
    "MSK144": _simulator("MSK144", 2000, "msk144sim", _MESSAGE, 15, 1500, 2.5, 20, 1),
    "WSPR": Transmitter("WSPR", "wsprsim", _wspr),
    "FreeDV 700D": Transmitter("FreeDV", "codec2", partial(_freedv, 7, 1000)),
    "FreeDV 700E": Transmitter("FreeDV", "codec2", partial(_freedv, 13, 1500)),
    "FreeDV 800XA": Transmitter("FreeDV", "codec2", partial(_freedv, 5, 1600)),
    "FreeDV 2400A": Transmitter("FreeDV", "codec2", partial(_freedv, 3, 5000)),
    "FreeDV 1600": Transmitter("FreeDV", "codec2", partial(_freedv, 0, 1125)),
    "FreeDV 700C": Transmitter("FreeDV", "codec2", partial(_freedv, 6, 1500)),
    "DVB-T 2k": Transmitter("DVB-T", "GNU Radio", partial(_dvbt, 2048, 32)),
    "DVB-T 8k": Transmitter("DVB-T", "GNU Radio", partial(_dvbt, 8192, 4)),
    "DVB-S2": Transmitter("DVB-S2", "GNU Radio", _dvbs2),
    "FM stereo": Transmitter("FM broadcast", "GNU Radio", _stereo),
}
