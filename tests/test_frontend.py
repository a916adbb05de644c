"""Finding and measuring signals, with no model."""

import itertools

import numpy as np
import pytest
import scipy.signal
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st

from amrclassify.frontend.settings import FrontEndSettings
from amrclassify.frontend.spectrogram import band_of, overlap_add, power_of, short_time_spectra
from amrclassify.frontend.spectrum import noise_quantile, runs, standing_out
from amrclassify.frontend.stream import segments_of
from scenes import fsk, noise, ook, placed, psk, tone


def segments(samples):
    return segments_of(samples, FrontEndSettings())


def strongest(samples):
    return max(segments(samples), key=lambda segment: segment.energy)


def test_the_spectrogram_is_scipys():
    samples = noise(4096)
    expected = scipy.signal.stft(samples, nperseg=256, boundary=None, return_onesided=False)[2]
    np.testing.assert_allclose(short_time_spectra(samples, 256), np.fft.fftshift(expected.T, 1) / 2, atol=1e-6)


def test_a_band_of_the_spectrogram_is_the_signal_mixed_down_and_decimated():
    frequency = 100 / 1024
    channel = overlap_add(band_of(short_time_spectra(tone(8192, frequency + 0.003), 1024), 612 - 32, 64, (0, 1024)))
    np.testing.assert_allclose(channel, tone(8192, 0.003)[512:-512:16], atol=1e-3)


@pytest.mark.parametrize(("frames", "bins"), [(8, 3), (4, 17), (32, 1)])
def test_noise_thresholds_are_passed_as_often_as_they_say(frames, bins):
    power = power_of(short_time_spectra(noise(512 * 2049), 1024))
    cells = power[:, : 1024 // bins * bins].reshape(-1, frames, 1024 // bins, bins).mean((1, 3)) / power.mean()
    assert np.mean(cells > noise_quantile(frames, bins, 2.0)) == pytest.approx(scipy.stats.norm.sf(2), rel=0.4)


@given(st.sampled_from([1, 3, 7, 17]), st.integers(1, 60))
def test_rows_stand_out_together_as_each_does_alone(width, bins):
    ratio = np.random.default_rng(bins).exponential(1, (9, bins))
    alone = [standing_out(row, 8, 0.5, 1.0, (width,)) for row in ratio]  # by SciPy's filter
    np.testing.assert_array_equal(standing_out(ratio, 8, 0.5, 1.0, (width,)), alone)


@given(st.lists(st.booleans(), max_size=40), st.integers(0, 3))
def test_runs_cover_every_true_value_and_bridge_only_short_gaps(values, gap):
    found = runs(np.array(values, bool), gap)
    assert sum(sum(values[start:end]) for start, end in found) == sum(values)
    assert all(values[start] and values[end - 1] for start, end in found)
    assert all(later[0] - earlier[1] > gap for earlier, later in itertools.pairwise(found))


@given(st.integers(3, 100), st.floats(-0.25, 0.25), st.floats(8, 30), st.integers(0, 40_000))
def test_a_burst_is_measured(sps, frequency, snr_db, start):
    length, amplitude = 600 * sps + 8000, (10 ** (-snr_db / 10) * sps) ** 0.5
    samples = placed(psk(length, sps=sps, frequency=frequency), start, 120_000) + noise(120_000, amplitude)
    best = strongest(samples)
    own = [s for s in segments(samples) if s.track == best.track and s.conditioned.bandwidth < 2 / sps]
    assert best.conditioned.frequency == pytest.approx(frequency, abs=0.08 / sps)
    assert best.conditioned.bandwidth == pytest.approx(1 / sps, rel=0.25)
    assert 10 * np.log10(best.conditioned.snr) == pytest.approx(snr_db, abs=1.5)
    assert own[0].start == pytest.approx(start, abs=1500 + 30 * sps)
    assert own[-1].end == pytest.approx(start + length, abs=1500 + 30 * sps)
    assert sum(segment.energy for segment in own) == pytest.approx(length, rel=0.2)


def test_separate_signals_get_separate_tracks():
    samples = psk(60_000, frequency=0.25) + 0.3 * psk(60_000, 2, 30, -0.05) + 0.2 * psk(60_000, 8, 12, -0.3)
    found = {s.track: round(s.conditioned.frequency, 2) for s in segments(samples + noise(60_000, 0.05))}
    assert sorted(found.values()) == [-0.3, -0.05, 0.25]


def test_tones_far_apart_are_one_signal():
    found = segments(fsk(60_000, sps=300, index=30) + noise(60_000, 1.0))
    assert len({segment.track for segment in found}) == 1
    assert found[-1].conditioned.bandwidth == pytest.approx(0.1, rel=0.15)


def test_a_carrier_does_not_hide_its_sidebands():
    samples = (1 + 0.3 * tone(60_000, 0.02).real) * tone(60_000, 0.1) + noise(60_000)
    assert strongest(samples).conditioned.bandwidth == pytest.approx(0.04, rel=0.1)


def test_a_burst_in_a_narrow_passband_is_measured_against_the_passbands_noise():
    samples = placed(psk(60_000, 2, 40, 0.02), 70_000, 150_000) + noise(150_000, 1.5)
    filtered = scipy.signal.lfilter(scipy.signal.firwin(301, 0.12), 1, samples) + noise(150_000, 0.003, seed=1)
    best = strongest(filtered).conditioned
    assert best.bandwidth == pytest.approx(1 / 40, rel=0.25)
    assert 10 * np.log10(best.snr) == pytest.approx(12.5, abs=2)


def test_a_dc_offset_is_taken_out_from_under_a_burst():
    samples = placed(psk(20_000, frequency=0.01), 30_000, 60_000) + noise(60_000) + 3
    bags = strongest(samples).conditioned.bags
    assert np.mean(np.abs(bags) ** 2) == pytest.approx(1, rel=0.1)


def test_a_carrier_that_is_keyed_at_dc_is_kept():
    envelope = np.abs(strongest(ook(60_000, frequency=0) + noise(60_000, 0.02)).conditioned.bags)
    assert np.mean(envelope < 0.25) == pytest.approx(0.5, abs=0.15)


@pytest.mark.parametrize("phase", [0, 1.1])
def test_receiver_audio_has_no_mirror_image(phase):
    audio = (psk(60_000, 2, 20, 0.2).real + noise(60_000).real) * np.exp(1j * phase)
    assert {round(segment.conditioned.frequency, 2) for segment in segments(audio.astype(np.complex64))} == {0.2}


def test_audio_that_reaches_almost_to_dc_is_not_taken_for_baseband():
    passband = scipy.signal.butter(8, (0.003, 0.1), "bandpass", output="sos")
    audio = scipy.signal.sosfilt(passband, noise(200_000).real)
    assert min(segment.conditioned.frequency for segment in segments(audio.astype(np.complex64))) > 0.02


@pytest.mark.parametrize("samples", [np.zeros(70_000), np.full(70_000, 2 - 1j), np.zeros(0), noise(300_000)])
def test_silence_or_white_noise_holds_nothing(samples):
    assert segments(samples) == []
