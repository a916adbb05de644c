"""The display's picture of one signal: its constellation, tones, keying or spectrum."""

import numpy as np
import pytest
import scipy.signal
from hypothesis import given
from hypothesis import strategies as st

from made_up import result
from scenes import fsk, noise, ook, tone

pytest.importorskip("gnuradio.gr")

from gnuradio import blocks, digital, gr
from gnuradio.amrclassify.display.pictures import picture_of
from gnuradio.amrclassify.display.signals import Signal
from recorded import recorded

pytestmark = pytest.mark.usefixtures("time_limit")


def pictured(samples, label, frequency, width, **fields):
    made = result(label, 0, len(samples), sample_rate=1e6, relative_frequency=frequency, bandwidth=width, **fields)
    return picture_of(made, Signal.of(made).box, recorded(samples.astype(np.complex64)))


def modulated(constellation, sps, count=2400):
    """By GNU Radio's own modulator."""
    data = np.random.default_rng(0).integers(256, size=count * constellation.bits_per_symbol() // 8)
    flowgraph, sink = gr.top_block(), blocks.vector_sink_c()
    flowgraph.connect(blocks.vector_source_b(data.tolist()), digital.generic_mod(constellation, False, sps), sink)
    flowgraph.run()
    return np.array(sink.data())


def error_vector(picture, points):
    """The RMS error at unit power, after the best turn: no blind receiver knows which point is which."""
    symbols, points = picture.x + 1j * picture.y, np.divide(points, np.sqrt(np.mean(np.abs(points) ** 2)))
    turned = symbols[:, None, None] * np.exp(2j * np.pi * np.arange(16) / 16)[:, None]
    return np.sqrt(np.mean(np.abs(turned - points).min(2) ** 2, 0).min())


@pytest.mark.parametrize(
    ("label", "make"),
    [("BPSK", "bpsk"), ("QPSK", "qpsk"), ("8PSK", "8psk"), ("QAM16", "16qam")],
)
@pytest.mark.parametrize("sps", [3, 50])
def test_the_constellation_has_its_timing_and_carrier_recovered(label, make, sps):
    constellation = getattr(digital, f"constellation_{make}")().base()
    signal = modulated(constellation, sps)
    times = np.linspace(0, 1, len(signal))
    wander = np.exp(1j + 0.3j * np.sin(2 * np.pi * times))
    neighbour = 10 * tone(len(signal), 0.1 - 1.2 / sps)
    air = signal / signal.std() * tone(len(signal), 0.1) * wander + neighbour + noise(len(signal), 0.03 * sps**0.5)
    picture = pictured(air, label, 1e6 * (0.1 + 0.01 / sps), 1.07e6 / sps)
    assert picture.caption == "Constellation" and len(picture.x) > 1500
    assert error_vector(picture, constellation.points()) < 0.07  # the noise alone gives 0.03


def test_oqpsk_has_its_stagger_undone():
    signal = modulated(digital.constellation_qpsk().base(), 10)
    staggered = (signal.real + 1j * np.roll(signal.imag, 5)) * tone(len(signal), -0.2) * np.exp(0.4j)
    picture = pictured(staggered / staggered.std() + noise(len(signal)), "OQPSK", -2.01e5, 1.07e5)
    assert error_vector(picture, [1, 1j, -1, -1j]) < 0.07


def test_a_constellation_comes_from_one_burst_and_an_unknown_label_takes_its_familys_picture():
    signal = modulated(digital.constellation_qpsk().base(), 8)
    bursts = np.concatenate([signal[:5000], np.zeros(3003), np.exp(0.7j) * signal[5000:12_000]]) / signal.std()
    picture = pictured(bursts + noise(len(bursts)), "unknown", 0, 1.35e5, family="PSK")
    assert error_vector(picture, [1, 1j, -1, -1j]) < 0.08


def test_fsk_shows_its_tones_and_ook_its_keying():
    picture = pictured(fsk(10**5, 100, 2, -0.3) + noise(10**5), "FSK2", -3e5, 3e4, symbol_rate=1e4)
    assert picture.kind == "frequency" and picture.x[-1] == pytest.approx(40 / 1e4, rel=0.02)
    assert np.percentile(picture.y, [20, 80]) == pytest.approx([-1e4, 1e4], rel=0.1)
    picture = pictured(ook(10**5, 200) + noise(10**5), "OOK", 1e5, 2e4, symbol_rate=5e3)
    assert picture.kind == "envelope" and np.mean((picture.y < 0.15) | (picture.y > 0.7)) > 0.85
    assert 0.15 < np.mean(picture.y < 0.15) < 0.5


def test_a_carrier_that_has_drifted_is_found():
    signal = modulated(digital.constellation_qpsk().base(), 10)
    drift = np.exp(2j * np.pi * np.cumsum(np.linspace(0.005, 0.0055, len(signal))))
    picture = pictured(signal / signal.std() * drift + noise(len(signal)), "QPSK", 0, 1.07e5)
    assert picture.caption == "Constellation" and error_vector(picture, [1, 1j, -1, -1j]) < 0.1


def test_a_chirp_shows_a_few_sweeps_and_a_radar_a_few_pulses():
    sweeps = np.tile(np.exp(2j * np.pi * np.cumsum(np.linspace(-0.05, 0.05, 20_000))), 10)
    picture = pictured(sweeps + noise(len(sweeps)), "CHIRP", 0, 1e5, chirp_rate=5e6)
    assert picture.x[-1] == pytest.approx(0.06, rel=0.01) and len(picture.x) <= 600
    assert np.nanmedian(np.diff(picture.y) / np.diff(picture.x)) == pytest.approx(5e6, rel=0.05)
    picture = pictured((np.arange(200_000) % 10_000 < 20) + noise(200_000), "PULSE", 0, 1e5, pulse_interval=0.01)
    assert np.diff(picture.x[scipy.signal.find_peaks(picture.y, 0.5)[0]]) == pytest.approx(0.01, rel=0.02)


def test_a_label_without_measurements_shows_its_spectrum():
    picture = pictured(tone(10**5, 0.103) + noise(10**5), "mine", 1e5, 2e4)
    assert (picture.kind, picture.x[picture.y.argmax()]) == ("spectrum", pytest.approx(3e3, abs=100))


@given(
    st.sampled_from(["QPSK", "OQPSK", "FSK4", "PULSE", "OFDM"]),
    st.sampled_from([1, 17, 70, 1000, 30_000]),
    st.sampled_from([0, 1, 3e3, 2e5, 1e6, 1e9]),
    st.floats(-6e5, 6e5),
    st.sampled_from([0, 1e-12, 1, 1e12, np.nan]),
)
def test_any_box_gives_a_picture_or_says_why_not(label, length, width, frequency, gain):
    picture = pictured(noise(length) * gain, label, frequency, width)
    assert picture.caption and len(picture.x) == len(picture.y) and (picture.kind == "none") == (not len(picture.x))
