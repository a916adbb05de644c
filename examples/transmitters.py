"""Signals from GNU Radio's own modulators and channel model. No shipped model has been trained on them."""

from collections.abc import Callable
from functools import partial

import numpy as np
import scipy.signal

from gnuradio import analog, blocks, channels, digital, filter, gr

AUDIO_RATE = 8000

# A transmitter takes a generator, a length and samples per symbol. It gives a chain of blocks, and a rough bandwidth.
Chain = tuple[list[gr.basic_block], float]
Transmitter = Callable[[np.random.Generator, int, int], Chain]


def _random_bytes(rng: np.random.Generator, count: int, below: int = 256) -> gr.basic_block:
    return blocks.vector_source_b(rng.integers(below, size=count).tolist())


def _programme(rng: np.random.Generator, count: int, rate: float) -> gr.basic_block:
    """Noise in the voice band that swells and fades as syllables do."""
    voice_band = scipy.signal.butter(4, (300, 2700), "bandpass", fs=rate, output="sos")
    audio = scipy.signal.sosfilt(voice_band, rng.standard_normal(count))
    audio = scipy.signal.lfilter([1], [1, -np.exp(-2 * np.pi * 700 / rate)], audio)
    audio *= 0.6 + 0.4 * np.sin(2 * np.pi * 5 * np.arange(count) / rate)
    return blocks.vector_source_f(np.clip(audio / audio.std() / 2.5, -1, 1).tolist())


def _linear(constellation: Callable[[], object], rng: np.random.Generator, length: int, sps: int) -> Chain:
    rolloff = rng.uniform(0.2, 0.5)
    modulator = digital.generic_mod(constellation(), differential=False, samples_per_symbol=sps, excess_bw=rolloff)
    return [_random_bytes(rng, length // sps + 64), modulator], 1 / sps


def _gmsk(rng: np.random.Generator, length: int, sps: int) -> Chain:
    return [_random_bytes(rng, length // sps), digital.gmsk_mod(sps, bt=rng.uniform(0.3, 0.5))], 1 / sps


def _gfsk(rng: np.random.Generator, length: int, sps: int) -> Chain:
    index = rng.uniform(0.5, 2)
    return [_random_bytes(rng, length // sps), digital.gfsk_mod(sps, np.pi * index / sps, bt=0.5)], (index + 0.5) / sps


def _fsk4(rng: np.random.Generator, length: int, sps: int) -> Chain:
    levels = digital.chunks_to_symbols_bf([-3, -1, 1, 3])
    modulator = digital.cpmmod_bc(analog.cpm.LREC, 0.5, sps, 1)
    return [_random_bytes(rng, length // sps + 8, 4), levels, blocks.float_to_char(), modulator], 2 / sps


def _ook(rng: np.random.Generator, length: int, sps: int) -> Chain:
    keys = digital.chunks_to_symbols_bc([0, 1])
    return [_random_bytes(rng, length // sps, 2), keys, blocks.repeat(gr.sizeof_gr_complex, 4 * sps)], 0.5 / sps


def _fm(rng: np.random.Generator, length: int, sps: int) -> Chain:
    rate = AUDIO_RATE * 2
    # The modulator's own filter design crashes at a large interpolation.
    chain = [analog.nbfm_tx(rate, 4 * rate), filter.rational_resampler_ccc(sps, 4, fractional_bw=0.4)]
    return [_programme(rng, length // sps + 256, rate), *chain], 12e3 / (rate * sps)


def _am(rng: np.random.Generator, length: int, sps: int) -> Chain:
    rate = AUDIO_RATE * sps
    depth = blocks.multiply_const_ff(0.9)
    return [_programme(rng, length, rate), depth, blocks.add_const_ff(1), blocks.float_to_complex()], 5.4e3 / rate


def _ssb(rng: np.random.Generator, length: int, sps: int) -> Chain:
    rate = AUDIO_RATE * sps / 2
    return [_programme(rng, length, rate), filter.hilbert_fc(40 * sps + 241)], 2.4e3 / rate


def _ofdm(rng: np.random.Generator, length: int, sps: int) -> Chain:
    packets = blocks.stream_to_tagged_stream(gr.sizeof_char, 1, 300, "length")
    modulator = digital.ofdm_tx(packet_length_tag_key="length", bps_payload=2, scramble_bits=True)
    interpolation = max(sps // 2, 1)
    resampler = filter.rational_resampler_ccc(interpolation, 1, fractional_bw=0.45)
    return [_random_bytes(rng, length // 3 + 600), packets, modulator, resampler], 0.83 / interpolation


def _qam64() -> object:
    return digital.qam_constellation(64, differential=False)


def _rings(*rings: tuple[int, float]) -> object:
    points = [radius * np.exp(2j * np.pi * (step + 0.5) / count) for count, radius in rings for step in range(count)]
    return digital.constellation_calcdist(points, [], 4, 1)


def _pam4() -> object:
    return digital.constellation_calcdist([-3, -1, 1, 3], [], 2, 1)


def _shaper(rng: np.random.Generator, sps: int) -> gr.basic_block:
    return filter.interp_fir_filter_ccf(
        sps, filter.firdes.root_raised_cosine(sps, sps, 1, rng.uniform(0.2, 0.5), 11 * sps)
    )


def _pi4_dqpsk(rng: np.random.Generator, length: int, sps: int) -> Chain:
    points = digital.chunks_to_symbols_bc([1, 1j, -1, -1j])
    chain = [_random_bytes(rng, length // sps + 8, 4), digital.diff_encoder_bb(4), points, blocks.rotator_cc(np.pi / 4)]
    return [*chain, _shaper(rng, sps)], 1 / sps


def _oqpsk(rng: np.random.Generator, length: int, sps: int) -> Chain:
    # Each bit is a pulse of its own, on I and Q in turn.
    points = digital.chunks_to_symbols_bc([1, -1])
    half = [_random_bytes(rng, 2 * length // sps + 8, 2), points, blocks.rotator_cc(np.pi / 2)]
    taps = filter.firdes.root_raised_cosine(sps, 2 * sps, 1, rng.uniform(0.2, 0.5), 22 * sps)
    return [*half, filter.interp_fir_filter_ccf(sps, taps), blocks.keep_one_in_n(gr.sizeof_gr_complex, 2)], 1 / sps


def _broadcast_fm(rng: np.random.Generator, length: int, sps: int) -> Chain:
    rate = 96e3 * sps
    modulator = analog.frequency_modulator_fc(2 * np.pi * 75e3 / rate)
    return [_programme(rng, length, rate), modulator], 130e3 / rate


def _chirp(rng: np.random.Generator, length: int, sps: int) -> Chain:
    sweep = analog.sig_source_f(sps * 2.0 ** rng.integers(6, 10), analog.GR_SAW_WAVE, 1, 1, -0.5)
    return [sweep, analog.frequency_modulator_fc(2 * np.pi / sps)], 1 / sps


def _carrier(rng: np.random.Generator, length: int, sps: int) -> Chain:
    return [analog.sig_source_c(1, analog.GR_COS_WAVE, 0, 1)], 0.05 / sps


# The name of each, and the label that it should get.
TRANSMITTERS: dict[str, tuple[str, Transmitter]] = {
    "BPSK": ("BPSK", partial(_linear, digital.constellation_bpsk)),
    "QPSK": ("QPSK", partial(_linear, digital.constellation_qpsk)),
    "offset QPSK": ("OQPSK", _oqpsk),
    "pi/4-DQPSK": ("PI4-DQPSK", _pi4_dqpsk),
    "8PSK": ("8PSK", partial(_linear, digital.constellation_8psk)),
    "4-PAM": ("PAM4", partial(_linear, _pam4)),
    "16-APSK": ("APSK16", partial(_linear, partial(_rings, (4, 1), (12, 2.85)))),
    "32-APSK": ("APSK32", partial(_linear, partial(_rings, (4, 1), (12, 2.72), (16, 4.87)))),
    "16-QAM": ("QAM16", partial(_linear, digital.constellation_16qam)),
    "64-QAM": ("QAM64", partial(_linear, _qam64)),
    "GMSK": ("FSK2", _gmsk),
    "GFSK": ("FSK2", _gfsk),
    "4-level CPM": ("FSK4", _fsk4),
    "on-off keying": ("OOK", _ook),
    "narrowband FM": ("FM", _fm),
    "broadcast FM": ("FM", _broadcast_fm),
    "AM": ("AM-DSB", _am),
    "upper sideband": ("AM-SSB", _ssb),
    "OFDM": ("OFDM", _ofdm),
    "linear sweep": ("CHIRP", _chirp),
    "steady tone": ("carrier", _carrier),
}


def run_chain(chain: list[gr.basic_block], length: int) -> np.ndarray:
    """The first `length` complex samples that a chain of blocks gives."""
    flowgraph, sink = gr.top_block(), blocks.vector_sink_c()
    flowgraph.connect(*chain, blocks.head(gr.sizeof_gr_complex, length), sink)
    flowgraph.run()
    return np.array(sink.data(), np.complex64)


def on_air(
    name: str, rng: np.random.Generator, length: int, sps: int, snr_db: float, offset: float
) -> list[gr.basic_block]:
    """A source and a channel model. `snr_db` is in the signal's band, and `offset` in cycles per sample."""
    chain, bandwidth = TRANSMITTERS[name][1](rng, length, sps)
    clean = run_chain(chain, length)
    channel = channels.channel_model(
        noise_voltage=(10 ** (-snr_db / 10) / bandwidth) ** 0.5,
        frequency_offset=offset,
        epsilon=1 + rng.uniform(-5e-5, 5e-5),
        taps=[np.exp(2j * np.pi * rng.random()), 0.05],
        noise_seed=int(rng.integers(1, 2**30)),
    )
    return [blocks.vector_source_c(clean / np.sqrt(np.mean(np.abs(clean) ** 2))), channel]
