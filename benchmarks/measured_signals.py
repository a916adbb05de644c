"""Signals with known parameters for `measurements.py`, from GNU Radio's blocks, minimodem and espeak-ng."""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import scipy.signal
import soundfile

from gnuradio import analog, blocks, digital, dtv, fft, filter, gr

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "examples"))
from transmitters import TRANSMITTERS, run_chain

VOICE_RATE = 48_000
SUBTONES = (67.0, 71.9, 88.5, 100.0, 103.5, 123.0, 131.8, 151.4, 162.2, 179.9, 203.5, 250.3)
WORDS = (  # noqa: SIM905
    "station calling please say again your position is north of the harbour wind five knots weather clear we will "
    "arrive about seven thirty thank you for the report nothing further over"
).split()


class Sent(NamedTuple):
    samples: np.ndarray  # without noise; real if they are audio
    rate: float
    bandwidth: float  # in which the SNR is set
    label: str
    truth: dict[str, Any]  # by the Result's fields


Source = Callable[[np.random.Generator], Sent]


def _between(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def _floats(values: np.ndarray) -> gr.basic_block:
    return blocks.vector_source_f(values.tolist())


def _linear(names: tuple[str, ...], rng: np.random.Generator) -> Sent:
    label, transmitter = TRANSMITTERS[rng.choice(names)]
    sps, rate = int(rng.integers(5, 30)), _between(rng, 1e5, 1e7)
    length = int(sps * _between(rng, 1000, 6000))
    chain, bandwidth = transmitter(rng, length, sps)
    return Sent(run_chain(chain, length), rate, bandwidth * rate, label, {"symbol_rate": rate / sps})


def _keyed(rng: np.random.Generator, tones: int, index: float, gaussian: bool, modulator: Callable) -> Sent:
    """`modulator` takes the symbols, from 0, and the samples per symbol."""
    width = (tones - 1) * index + 0.6
    sps, rate = int(width * rng.uniform(5, 16)), _between(rng, 5e4, 4e6)
    symbols = rng.integers(tones, size=8 * int(_between(rng, 25, min(400, 30_000 / sps + 25))))
    truth = {"symbol_rate": rate / sps, "tones": tones, "modulation_index": index, "gaussian": gaussian}
    truth["deviation"] = (tones - 1) * index / 2 * rate / sps
    samples = run_chain(modulator(symbols, sps), len(symbols) * sps)
    return Sent(samples, rate, width * rate / sps, {2: "FSK2", 4: "FSK4"}.get(tones, "MFSK"), truth)


def _gfsk(rng: np.random.Generator) -> Sent:
    index, bt = rng.choice([0.5, _between(rng, 0.3, 2)]), rng.choice([0.3, 0.35, 0.4, 0.5])

    def modulator(bits: np.ndarray, sps: int) -> list[gr.basic_block]:
        return [blocks.vector_source_b(np.packbits(bits).tolist()), digital.gfsk_mod(sps, np.pi * index / sps, bt)]

    return _keyed(rng, 2, index, True, modulator)


def _cpfsk(rng: np.random.Generator) -> Sent:
    index = rng.choice([0.5, 1.0, _between(rng, 0.5, 12), _between(rng, 0.5, 12)])
    return _keyed(
        rng, 2, index, False, lambda bits, sps: [blocks.vector_source_b(bits.tolist()), analog.cpfsk_bc(index, 1, sps)]
    )


def _cpm(counts: tuple[int, ...], indices: tuple[float, float], rng: np.random.Generator) -> Sent:
    tones, index = int(rng.choice(counts)), _between(rng, *indices)
    gaussian = bool(tones == 4 and rng.random() < 0.5)

    def modulator(symbols: np.ndarray, sps: int) -> list[gr.basic_block]:
        shape, reach = (analog.cpm.GAUSSIAN, 4) if gaussian else (analog.cpm.LREC, 1)
        levels = _floats(2.0 * symbols - tones + 1)
        return [levels, blocks.float_to_char(), digital.cpmmod_bc(shape, index, sps, reach, 0.5)]

    return _keyed(rng, tones, index, gaussian, modulator)


def _shaped_fsk4(rng: np.random.Generator) -> Sent:
    """As in DMR and NXDN."""
    index = rng.uniform(0.24, 0.34)

    def modulator(symbols: np.ndarray, sps: int) -> list[gr.basic_block]:
        shaper = filter.interp_fir_filter_fff(sps, filter.firdes.root_raised_cosine(sps, sps, 1, 0.2, 15 * sps))
        return [_floats(2.0 * symbols - 3), shaper, analog.frequency_modulator_fc(np.pi * index / sps)]

    return _keyed(rng, 4, index, False, modulator)


def _minimodem(rng: np.random.Generator) -> Sent:
    """A teleprinter, with one and a half stop bits, or an asynchronous modem. It is a receiver's audio."""
    baud, shift, *framing = [
        (45.45, 170, "--baudot", "--stopbits", "1.5"),
        (50, 450, "--baudot", "--stopbits", "1.5"),
        (75, 850, "--baudot", "--stopbits", "1.5"),
        (300, 200),
    ][rng.integers(4)]
    space = int(rng.integers(900, 1500))
    with tempfile.NamedTemporaryFile(suffix=".wav") as file:
        command = [
            "minimodem",
            "--tx",
            "-R",
            "12000",
            "-M",
            space + shift,
            "-S",
            space,
            *framing,
            "-f",
            file.name,
            baud,
        ]
        subprocess.run(list(map(str, command)), input=" ".join(rng.choice(WORDS, 12)).upper().encode(), check=True)
        samples, rate = soundfile.read(file.name)
    truth = {"symbol_rate": baud, "tones": 2, "deviation": shift / 2, "modulation_index": shift / baud}
    return Sent(samples, rate, shift + baud, "FSK2", truth | {"gaussian": False})


def _ook(rng: np.random.Generator) -> Sent:
    """Pulse-width, pulse-position and Manchester codes, in words that a remote control would repeat."""
    codes, widths = [
        (([1, 0, 0], [1, 1, 0]), (1, 2)),
        (([1, 0, 0, 0], [1, 1, 1, 0]), (1, 3)),
        (([1, 0, 0], [1, 0, 0, 0, 0]), (1,)),
        (([1, 0], [0, 1]), (1, 2)),
    ][rng.integers(4)]
    word = [chip for bit in rng.permutation(np.arange(rng.integers(24, 64)) % 2) for chip in codes[bit]]
    chips = np.tile(word + [0] * rng.integers(10, 30), rng.integers(2, 6)).astype(float)
    sps, rate = int(rng.integers(20, 200)), _between(rng, 2e5, 2e6)
    chain = [_floats(chips), blocks.repeat(gr.sizeof_float, sps), blocks.float_to_complex()]
    truth = {"symbol_rate": rate / sps, "pulse_widths": tuple(width * sps / rate for width in widths)}
    return Sent(run_chain(chain, len(chips) * sps), rate, 2 * rate / sps, "OOK", truth)


def _pulses(rng: np.random.Generator) -> Sent:
    width, rate = int(rng.integers(16, 80)), _between(rng, 1e6, 1e7)
    interval = int(width * _between(rng, 8, 50))
    pulse = blocks.vector_source_c([1] * width + [0] * (interval - width), repeat=True)
    truth = {"pulse_widths": (width / rate,), "pulse_interval": interval / rate}
    return Sent(run_chain([pulse], 60 * interval), rate, 2 * rate / width, "PULSE", truth)


@cache
def _spoken(text: str, voice: str) -> np.ndarray:
    with tempfile.NamedTemporaryFile(suffix=".wav") as file:
        subprocess.run(["espeak-ng", "-v", voice, "-w", file.name, text], check=True)
        audio, rate = soundfile.read(file.name)
    voice_band = scipy.signal.butter(6, (300, 3000), "bandpass", fs=VOICE_RATE, output="sos")
    return scipy.signal.sosfilt(voice_band, scipy.signal.resample_poly(audio, VOICE_RATE, rate))


def speech(rng: np.random.Generator) -> np.ndarray:
    """A few seconds, with a peak of 1, through a transmitter's limiter and the filter that follows it."""
    audio = _spoken(" ".join(rng.choice(WORDS, 8)), rng.choice(["en", "en+f3", "en-us+m3", "en-us+f1"]))
    voice_band = scipy.signal.butter(4, (300, 3000), "bandpass", fs=VOICE_RATE, output="sos")
    audio = scipy.signal.sosfiltfilt(voice_band, np.tanh(rng.uniform(1, 4) * audio / np.abs(audio).max()))
    return audio / np.abs(audio).max()


def steady_tone(rng: np.random.Generator) -> np.ndarray:
    return np.cos(2 * np.pi * rng.uniform(400, 2500) / VOICE_RATE * np.arange(2 * VOICE_RATE))


def _fm(message: Callable, rng: np.random.Generator) -> Sent:
    audio, peak = message(rng), rng.uniform(2000, 5000)
    subtone = float(rng.choice(SUBTONES)) if rng.random() < 0.7 else None
    if subtone:
        audio = audio + rng.uniform(0.12, 0.25) * np.cos(2 * np.pi * subtone / VOICE_RATE * np.arange(len(audio)))
    chain = [_floats(audio / np.abs(audio).max()), analog.frequency_modulator_fc(2 * np.pi * peak / VOICE_RATE)]
    truth = {"deviation": peak, "subtone": subtone}
    return Sent(run_chain(chain, len(audio)), VOICE_RATE, 2 * (peak + 3000), "FM", truth)


def _am(message: Callable, rng: np.random.Generator) -> Sent:
    audio, depth, has_carrier = message(rng), rng.uniform(0.4, 1), rng.random() < 0.75 or message is steady_tone
    chain = [
        _floats(audio),
        blocks.multiply_const_ff(depth),
        blocks.add_const_ff(has_carrier),
        blocks.float_to_complex(),
    ]
    truth = {"suppressed_carrier": not has_carrier, "modulation_depth": depth if has_carrier else None}
    return Sent(run_chain(chain, len(audio)), VOICE_RATE, 6000, "AM-DSB", truth)


def _ssb(rng: np.random.Generator) -> Sent:
    audio, sideband = speech(rng), rng.choice(["upper", "lower"])
    chain = [_floats(audio), filter.hilbert_fc(601), *[blocks.conjugate_cc()] * int(sideband == "lower")]
    return Sent(run_chain(chain, len(audio)), VOICE_RATE, 2700, "AM-SSB", {"sideband": str(sideband)})


def _multicarrier(chain: list, size: int, prefix: int, used: int, symbols: int, rng: np.random.Generator) -> Sent:
    """`chain` gives the symbols' samples, without prefixes."""
    rate = _between(rng, 1e6, 2e7)
    chain += [
        digital.ofdm_cyclic_prefixer(size, size + prefix),
        filter.rational_resampler_ccc(2, 1, fractional_bw=0.47),
    ]
    truth = {"subcarrier_spacing": rate / 2 / size, "cyclic_prefix": 2 * prefix / rate}
    return Sent(run_chain(chain, 2 * symbols * (size + prefix)), rate, rate / 2 * used / size, "OFDM", truth)


def _ofdm(rng: np.random.Generator) -> Sent:
    size = 2 ** int(rng.integers(6, 12))
    prefix, used = max(size >> int(rng.integers(2, 6)), 8), 2 * int(size * rng.uniform(0.28, 0.42))
    symbols = max(int(_between(rng, 2e4, 1e5)) // size, 30)
    grid = np.zeros((symbols, size), complex)
    grid[:, (size - used) // 2 : (size + used) // 2] = rng.choice([-3, -1, 1, 3], (symbols, used, 2)) @ [1, 1j]
    chain = [blocks.vector_source_c(grid.ravel().tolist(), vlen=size), fft.fft_vcc(size, False, [], True)]
    return _multicarrier(chain, size, prefix, used, symbols, rng)


def _dvbt(rng: np.random.Generator) -> Sent:
    """Its pilots correlate at many lags."""
    share, guard = [(4, dtv.GI_1_4), (8, dtv.GI_1_8), (16, dtv.GI_1_16), (32, dtv.GI_1_32)][rng.integers(4)]
    cells = rng.choice([-(0.5**0.5), 0.5**0.5], (48 * 1512, 2)) @ [1, 1j]
    mode = dtv.MOD_QPSK, dtv.NH, dtv.C1_2, dtv.C1_2, guard, dtv.T2k
    pilots = dtv.dvbt_reference_signals(gr.sizeof_gr_complex, 1512, 2048, *mode, 1, 0)
    return _multicarrier(
        [blocks.vector_source_c(cells.tolist(), vlen=1512), pilots], 2048, 2048 // share, 1705, 48, rng
    )


def _ofdm_packets(rng: np.random.Generator) -> Sent:
    sps, rate = 2 * int(rng.integers(2, 6)), _between(rng, 1e6, 2e7)
    chain, bandwidth = TRANSMITTERS["OFDM"][1](rng, 10_000 * sps, sps)
    truth = {"subcarrier_spacing": rate / (32 * sps), "cyclic_prefix": 8 * sps / rate}
    return Sent(run_chain(chain, 10_000 * sps), rate, bandwidth * rate, "OFDM", truth)


def _sweep(rng: np.random.Generator) -> Sent:
    width, rate, shape = _between(rng, 0.03, 0.3), _between(rng, 2e5, 1e7), rng.integers(3)
    period = _between(rng, 60, 2000) / width
    wave, slope = [(analog.GR_SAW_WAVE, 1), (analog.GR_SAW_WAVE, -1), (analog.GR_TRI_WAVE, 2)][shape]
    chain = [
        analog.sig_source_f(period, wave, 1, 1, -0.5),
        analog.frequency_modulator_fc(2 * np.pi * width * np.sign(slope)),
    ]
    truth = {"chirp_rate": slope * width / period * rate**2}
    return Sent(run_chain(chain, int(max(6 * period, 40_000))), rate, width * rate, "CHIRP", truth)


def _lora(rng: np.random.Generator) -> Sent:
    chips, sps, width = 2 ** int(rng.integers(7, 12)), int(rng.integers(4, 9)), rng.choice([125e3, 250e3, 500e3])
    ramp = np.arange(chips * sps) / (chips * sps)
    up = [(ramp + shift / chips) % 1 - 0.5 for shift in [0] * 8 + [8, 16, *rng.integers(chips, size=14)]]
    frequency = np.concatenate([*up[:10], -up[0], -up[0], -up[0][: len(ramp) // 4], *up[10:]])
    samples = run_chain([_floats(frequency), analog.frequency_modulator_fc(2 * np.pi / sps)], len(frequency))
    return Sent(samples, width * sps, width, "CHIRP", {"chirp_rate": width**2 / chips})


def _carrier(rng: np.random.Generator) -> Sent:
    return Sent(run_chain([analog.sig_source_c(1, analog.GR_COS_WAVE, 0, 1)], 50_000), 1e6, 5e3, "carrier", {})


SOURCES: dict[str, Source] = {
    "PSK": partial(_linear, ("BPSK", "QPSK", "pi/4-DQPSK", "8PSK")),
    "QAM": partial(_linear, ("4-PAM", "16-APSK", "16-QAM", "64-QAM")),
    "OQPSK": partial(_linear, ("offset QPSK",)),
    "GFSK": _gfsk,
    "CPFSK": _cpfsk,
    "4-FSK": partial(_cpm, (4,), (0.33, 2.5)),
    "shaped 4-FSK": _shaped_fsk4,
    "MFSK": partial(_cpm, (8, 16, 32), (1, 2)),
    "teleprinter": _minimodem,
    "OOK": _ook,
    "pulses": _pulses,
    "FM tone": partial(_fm, steady_tone),
    "FM speech": partial(_fm, speech),
    "AM tone": partial(_am, steady_tone),
    "AM speech": partial(_am, speech),
    "SSB speech": _ssb,
    "OFDM": _ofdm,
    "DVB-T": _dvbt,
    "OFDM packets": _ofdm_packets,
    "sweep": _sweep,
    "LoRa": _lora,
    "carrier": _carrier,
}
