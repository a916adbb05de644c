"""The shared kernels, against NumPy and SciPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from amrclassify.frontend.spectrum import local_floor, peaks_of, power_spectrum
from amrclassify.loops import invert, mixed, ranked, resultants, smoothed
from amrclassify.measurement.amplitude_keying import _moving_maximum
from amrclassify.measurement.tones import _mean_frequencies
from amrclassify.measurement.waveform import eroded, usual_power
from amrclassify.systems.demodulation import moving_means
from scenes import noise, tone

lengths, spans = st.integers(1, 300), st.integers(1, 700)


def values(length, is_complex=False):
    parts = np.random.default_rng(length).standard_normal(2 * length, np.float32)
    return parts.view(np.complex64) if is_complex else parts[:length]


@given(lengths, spans, st.booleans())
def test_moving_averages(length, span, is_complex):
    given = values(length, is_complex)
    mirrored = np.pad(given, (span // 2, (span - 1) // 2), "symmetric")
    np.testing.assert_allclose(smoothed(given, span), np.convolve(mirrored, np.ones(span) / span, "valid"), atol=1e-6)


@given(lengths, spans)
def test_moving_extremes(length, span):
    given = np.abs(values(length))
    assert np.array_equal(_moving_maximum(given, span), ndimage.maximum_filter1d(given, span, mode="constant"))
    mask, reach = given > 0.05, span % 9
    assert np.array_equal(eroded(mask, reach), ndimage.minimum_filter1d(mask, 2 * reach + 1, mode="constant"))


@given(st.lists(st.floats(-(2.0**100), 2.0**100, width=32), min_size=1, max_size=70), st.integers(0, 69))
def test_ranks(given, rank):
    assert ranked(np.array(given, np.float32), rank % len(given)) == sorted(given)[rank % len(given)]


@given(lengths)
def test_the_median_by_energy(length):
    ordered = np.sort(powers := values(length) ** 2)
    assert usual_power(powers) == ordered[np.searchsorted(ordered.cumsum(), ordered.sum() / 2)]


@given(st.floats(-3, 3), st.floats(-1e4, 1e4))
def test_oscillators(frequency, phase):
    given, times = values(200, True), np.arange(200)
    turns = np.exp(2j * np.pi * (phase + frequency * times))
    np.testing.assert_allclose(mixed(given, frequency, phase), given * turns, atol=1e-5)
    np.testing.assert_allclose(resultants(phase + frequency * times, np.ones(1)), turns.sum(), atol=2e-4)


@pytest.mark.parametrize("is_complex", [False, True])
def test_inverses(is_complex):
    rows = values(7 * 30, is_complex).reshape(7, 30).astype(complex if is_complex else float)
    invert(inverse := rows @ rows.conj().T, 0.5)
    np.testing.assert_allclose(inverse, np.linalg.inv(rows @ rows.conj().T + 0.5 * np.eye(7)), atol=1e-12)


@given(st.floats(1, 20), st.floats(0.2, 9), st.booleans())
def test_means_between_samples(length, step, is_complex):
    given = values(200, is_complex)
    found, integral = moving_means(given, length, step), np.append(0, given.cumsum())
    before, after = (np.interp(step * np.arange(len(found)) + end, np.arange(201), integral) for end in (0, length))
    assert len(found) >= 178 // step
    np.testing.assert_allclose(found, (after - before) / length, atol=1e-4)


def test_the_phase_between_samples_is_a_cubic_splines():
    frequency, edges = values(300), np.arange(0.2, 299, 2.7)
    phase = ndimage.map_coordinates(frequency.cumsum(dtype=float), [np.maximum(edges - 0.5, 0)], mode="nearest")
    np.testing.assert_allclose(
        _mean_frequencies(frequency, edges[:-1], edges[1:]), np.diff(phase) / 2.7, atol=0.1 / 2.7
    )
    np.testing.assert_allclose(
        _mean_frequencies(frequency, edges[9:-1], edges[10:]), np.diff(phase[9:]) / 2.7, atol=1e-5
    )


@given(st.floats(0.02, 0.48), st.booleans())
def test_a_line_is_found_at_either_sign_above_a_floor_that_is_the_noises(frequency, is_real):
    samples = tone(4096, frequency if is_real else -frequency) + noise(4096, 1)
    power = power_spectrum(samples.real if is_real else samples, 8192)
    strongest = peaks_of(power, 8192, range(-4095, 0), 96, 20, 3)[0]
    assert strongest.place / 8192 == pytest.approx(-frequency, abs=3e-5) and strongest.clarity > 300
    assert np.median(local_floor(power, 8192, -4095, 0, 96)) == pytest.approx(4096 / (1 + is_real), rel=0.15)
