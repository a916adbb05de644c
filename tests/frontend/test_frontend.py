"""Finding and measuring signals, with no model."""

import itertools

import numpy as np
import pytest
import scipy.signal
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st

from amrclassify.frontend import cfar
from amrclassify.frontend.boxes import Box
from amrclassify.frontend.channelizer import Channelizer
from amrclassify.frontend.prefix import has_cyclic_prefix
from amrclassify.frontend.settings import FrontEndSettings
from amrclassify.frontend.spectrum import runs
from amrclassify.frontend.stft import short_time_density, short_time_spectra
from amrclassify.frontend.stream import segments_of
from scenes import fsk, noise, ofdm, ook, placed, psk, tone


def segments(samples):
    return segments_of(samples, FrontEndSettings())


def strongest(samples):
    return max(segments(samples), key=lambda segment: segment.energy)


def test_the_stft_is_scipys():
    samples, spectra = noise(40_960), np.empty((319, 256), np.complex64)
    expected = (
        np.fft.fftshift(scipy.signal.stft(samples, nperseg=256, boundary=None, return_onesided=False)[2].T, 1) / 2
    )
    short_time_spectra(samples, spectra, total := np.zeros(256, np.float32))
    np.testing.assert_allclose(spectra, expected, atol=1e-6)
    np.testing.assert_allclose(total, np.square(np.abs(expected)).sum(0), rtol=1e-4)


def test_the_density_is_welchs():
    samples = noise(100_000, 2) + tone(100_000, 0.2)
    expected = scipy.signal.welch(samples, nperseg=128, detrend=False, return_onesided=False)[1]
    np.testing.assert_allclose(short_time_density(samples, 128, 64).mean(0), np.fft.fftshift(expected), rtol=1e-3)


@given(st.floats(-0.3, 0.3), st.floats(-3, -0.6), st.integers(20_000, 30_000), st.integers(300, 20_000))
def test_a_cut_is_the_stream_mixed_down_and_decimated(frequency, log_width, start, duration):
    width, stream = 10**log_width, Channelizer(2048, 10**6)
    for step in np.split(tone(65_536, frequency + width / 3) + tone(65_536, frequency + 1.5 * width + 0.02), 2):
        stream.extend(step.astype(np.complex64), last=False)
    box = Box(start, start + duration, frequency - width / 2, frequency + width / 2)
    for samples, first, rate, centre in (stream.cut(box), stream.spectra.cut(box)):
        times = first + np.arange(len(samples)) / rate
        np.testing.assert_allclose(samples, np.exp(2j * np.pi * (frequency + width / 3 - centre) * times), atol=0.03)
        assert (times[0], times[-1]) == pytest.approx(box[:2], abs=2 / rate)


@pytest.mark.parametrize(("frames", "bins"), [(8, 3), (4, 17), (32, 1)])
def test_noise_thresholds_are_passed_as_often_as_they_say(frames, bins):
    density = short_time_density(noise(512 * 2049, 1), 1024, 512)
    cells = density[:, : 1024 // bins * bins].reshape(-1, frames, 1024 // bins, bins).mean((1, 3))
    threshold = cfar.noise_quantile(float(frames), float(bins), 2.0)
    assert np.mean(cells > threshold) == pytest.approx(scipy.stats.norm.sf(2), rel=0.4)


@pytest.mark.parametrize("false_alarm_rate", [1e-3, 1e-4])
def test_alarms_come_at_the_stated_rate_when_the_floor_is_as_wrong_as_it_may_be(false_alarm_rate):
    density = np.random.default_rng(0).exponential(cfar.FLOOR_ERROR, (4000, 256)).astype(np.float32)
    found = cfar.alarms(
        density, np.ones(256, np.float32), 1.0, scipy.stats.norm.isf(false_alarm_rate), 1, np.zeros(0, bool)
    )
    assert 0.5 < found.mean() / false_alarm_rate < 1.1  # for a single cell, the approximation errs on the safe side


def test_a_valley_parts_two_lobes_and_ragged_noise_has_none():
    rng, bins = np.random.default_rng(0), np.arange(400)
    shape = 1 + 50 * (np.abs(bins - 120) < 60) + 500 * (np.abs(bins - 260) < 60)
    spectrum, frames = shape * rng.gamma(32, 1 / 32, 400), np.full(400, 32.0)
    (valley,) = cfar.valleys(spectrum, frames, 32.0, 6.0)
    assert 180 <= valley <= 200
    assert not len(cfar.valleys(100 * rng.gamma(32, 1 / 32, 400), frames, 32.0, 6.0))


def test_an_echo_is_no_cyclic_prefix():
    hiss = noise(100_000)
    assert has_cyclic_prefix(np.fft.fft(ofdm(100_000, 256, 256, 32)))
    assert not has_cyclic_prefix(np.fft.fft(hiss + 0.12 * np.roll(hiss, 256)))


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
