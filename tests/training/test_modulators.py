"""The training modulators against GNU Radio's, and against theory where it has none."""

import numpy as np
import pytest
import scipy.signal

from amrtrain.signals import audio, constellations, data, modulators, pulses

pytest.importorskip("gnuradio.gr")
from gnuradio import analog, blocks, digital, dtv, fft, filter
from transmitters import run_chain

BITS = np.random.default_rng(0).integers(2, size=400)


def likeness(ours, theirs):
    """The correlation of two waveforms at their best delay, whatever their gain and phase."""
    part = ours[len(ours) // 4 : len(ours) // 2]
    delay = np.abs(scipy.signal.correlate(theirs, part, "valid")).argmax()
    other = theirs[delay : delay + len(part)]
    return abs(np.vdot(part, other)) / np.linalg.norm(part) / np.linalg.norm(other)


@pytest.mark.parametrize(("sps", "rolloff"), [(4, 0.25), (8, 0.35), (8, 0.5), (5, 0.9)])
def test_root_raised_cosine_taps(sps, rolloff):
    ours = pulses.root_raised_cosine(sps, rolloff)
    np.testing.assert_allclose(ours, filter.firdes.root_raised_cosine(1, sps, 1, rolloff, len(ours)), atol=1e-6)


def test_raised_cosine_is_two_roots_and_has_no_interference():
    root, whole = pulses.root_raised_cosine(8, 0.4, 24), pulses.raised_cosine(8, 0.4, 48)
    np.testing.assert_allclose(np.convolve(root, root), whole, atol=1e-4)
    assert np.count_nonzero(np.abs(whole[::8]) > 1e-9) == 1


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (constellations.pam(2), digital.constellation_bpsk()),
        (constellations.qam(4), digital.constellation_qpsk()),
        (constellations.psk(8) * np.exp(1j * np.pi / 8), digital.constellation_8psk()),
        (constellations.qam(16), digital.constellation_16qam()),
        (constellations.qam(64), digital.qam_constellation(64)),
    ],
)
def test_linear_modes(ours, theirs):
    points = np.array(theirs.points())
    nearest = np.abs(points[:, None] / np.abs(points).max() - ours / np.abs(ours).max()).argmin(1)
    assert len(set(nearest)) == len(ours)
    bits = np.random.default_rng(1).integers(2, size=(400, theirs.bits_per_symbol()))
    symbols = ours[nearest[bits @ 2 ** np.arange(bits.shape[1])[::-1]]]
    modulator = digital.generic_mod(theirs, False, 4, pre_diff_code=False, excess_bw=0.35)
    expected = run_chain([blocks.vector_source_b(np.packbits(bits).tolist()), modulator], 1600)
    assert likeness(modulators.linear(symbols, pulses.root_raised_cosine(4, 0.35), 4), expected) > 0.999


def test_apsk_has_the_rings_of_dvb_s2():
    modulator = dtv.dvbs2_modulator_bc(dtv.FECFRAME_NORMAL, dtv.C3_4, dtv.MOD_32APSK, dtv.INTERPOLATION_OFF)
    theirs = np.unique(run_chain([blocks.vector_source_b(list(range(32)), True), modulator], 32))
    ours = constellations.apsk((4, 12, 16), (1, 2.84, 5.27))
    assert np.abs(theirs[:, None] / np.abs(theirs).max() - ours / 5.27).min(0).max() < 1e-3


@pytest.mark.parametrize(("index", "bt"), [(0.5, 0.3), (1.4, 0.5)])
def test_gfsk(index, bt):
    source = blocks.vector_source_b(np.packbits(BITS).tolist())
    expected = run_chain([source, digital.gfsk_mod(8, np.pi * index / 8, bt)], 3200)
    assert likeness(modulators.fsk(2.0 * BITS - 1, pulses.gaussian(8, bt), 8, index), expected) > 0.98
    assert likeness(modulators.fsk(2.0 * BITS - 1, pulses.gaussian(8, bt), 8, index * 1.2), expected) < 0.9


def test_four_level_cpfsk():
    levels = constellations.pam(4)[np.random.default_rng(0).integers(4, size=400)]
    source = blocks.vector_source_b((levels.astype(int) % 256).tolist())
    expected = run_chain([source, digital.cpmmod_bc(analog.cpm.LREC, 0.3, 8, 1)], 3200)
    assert likeness(modulators.fsk(levels, pulses.rectangle(8), 8, 0.3), expected) > 0.999


def test_fm():
    message = audio.speech(np.random.default_rng(0), 4000, 8000)
    expected = run_chain([blocks.vector_source_f(message.tolist()), analog.frequency_modulator_fc(0.2 * np.pi)], 4000)
    np.testing.assert_allclose(modulators.fm(message, 0.1), expected, atol=1e-2)


def test_ssb_and_am():
    message = audio.tones(np.random.default_rng(0), 4000, 8000, count=3)
    source, hilbert = blocks.vector_source_f(message.tolist()), filter.hilbert_fc(201)
    assert likeness(modulators.ssb(message), run_chain([source, hilbert], 4000)) > 0.999
    np.testing.assert_allclose(np.abs(modulators.am(0.5 * message)) - 1, 0.5 * message, atol=1e-6)


def test_ofdm():
    grid = np.random.default_rng(0).choice(constellations.qam(16), (20, 64))
    chain = [
        blocks.vector_source_c(grid.ravel(), vlen=64),
        fft.fft_vcc(64, False, [], False),
        digital.ofdm_cyclic_prefixer(64, 80),
    ]
    np.testing.assert_allclose(modulators.ofdm(grid, 16), run_chain(chain, 1600) / 8, atol=1e-4)


def test_oqpsk_of_half_sines_is_msk():
    symbols = np.random.default_rng(0).choice(constellations.qam(4), 200)
    envelope = np.abs(modulators.staggered(symbols, pulses.half_sine(16), 16))[32:-32]
    assert envelope.std() < 1e-6 * envelope.mean()


def test_pi4_dqpsk_alternates_between_two_grids():
    symbols = modulators.differential(np.random.default_rng(0).choice(constellations.qam(4) / 2**0.5, 100))
    np.testing.assert_allclose(symbols**4, np.resize([-1, 1], 100), atol=1e-9)


def test_a_dechirped_lora_symbol_is_a_tone_at_its_value():
    values = np.array([0, 5, 77, 127])
    sweeps = modulators.chirps(values / 128, 128, 1.0).reshape(4, 128)
    assert list(np.abs(np.fft.fft(sweeps * sweeps[0].conj())).argmax(1)) == list(values)


def test_morse_has_only_dots_and_dashes():
    keys = data.morse(np.random.default_rng(0), 200)
    edges = np.flatnonzero(np.diff(keys, prepend=0))
    assert set(edges[1::2] - edges[::2]) == {1, 3}
