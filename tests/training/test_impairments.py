import numpy as np
import pytest
import scipy.signal

from amrtrain.signals import audio, channel, receiver
from scenes import tone


def rng(seed=0):
    return np.random.default_rng(seed)


def level_at(samples, frequency):
    return abs(np.vdot(tone(len(samples), frequency), samples)) / len(samples)


@pytest.mark.parametrize(
    "effect",
    [
        lambda rng, x: channel.phase_noise(rng, x, 1e-3),
        lambda rng, x: channel.echoes(rng, x, 5, 0.5),
        lambda rng, x: channel.fading(rng, x, 100, 0.5),
        lambda rng, x: receiver.coloured(rng, x, 3),
        lambda rng, x: receiver.spur(rng, x, 0.2, 1),
        lambda rng, x: receiver.impulses(rng, x, 0.01, 5),
        lambda rng, x: receiver.gain_step(rng, x, 6),
    ],
)
def test_effects_are_pure_and_follow_their_generator(effect):
    signal = tone(1000, 0.05)
    first = effect(rng(1), signal)
    np.testing.assert_array_equal(signal, tone(1000, 0.05))
    np.testing.assert_array_equal(first, effect(rng(1), signal))
    assert not np.allclose(first, effect(rng(2), signal))


def test_noise_is_circular_with_unit_power():
    noise = channel.white_noise(rng(), 200_000)
    assert channel.power(noise) == pytest.approx(1, abs=0.01)
    assert abs(np.mean(noise**2)) < 0.01


def test_phase_noise_decays_as_a_lorentzian_line_does():
    noisy = channel.phase_noise(rng(), np.ones(400_000, np.complex64), 0.002)
    assert abs(np.mean(noisy[100:] * noisy[:-100].conj())) == pytest.approx(np.exp(-np.pi * 0.002 * 100), abs=0.03)


def test_drift_is_centred_on_the_frequency():
    moved = channel.shifted(np.ones(10_000), 0.1, drift=0.02)
    frequency = np.angle(moved[1:] * moved[:-1].conj()) / (2 * np.pi)
    np.testing.assert_allclose(frequency[[0, -1]], [0.09, 0.11], atol=1e-4)


@pytest.mark.parametrize("length", [300, 2500])
def test_resampling_matches_scipy(length):
    signal = tone(1000, 0.03) + tone(1000, -0.101)
    np.testing.assert_allclose(channel.resampled(signal, length), scipy.signal.resample(signal, length), atol=1e-4)


def test_passband_is_3_db_down_at_its_edge():
    levels = [level_at(receiver.passband(tone(1000, f), 0.1, 0.2, 8), f) for f in (0.1, 0.2, 0.3)]
    np.testing.assert_allclose(levels, [1, 0.5**0.5, 2**-8], rtol=1e-2)


def test_imbalance_makes_an_image():
    assert level_at(receiver.iq_imbalance(tone(1000, 0.1), 0.05j), -0.1) == pytest.approx(0.05, rel=1e-3)


def test_hard_clipping_makes_a_square_waves_third_harmonic():
    clipped = receiver.clipped(tone(10_000, 0.0013), np.float64(0.01))
    assert level_at(clipped, -0.0039) / level_at(clipped, 0.0013) == pytest.approx(1 / 3, rel=0.01)


def test_quantisation_noise_is_a_sixth_of_the_step_squared():
    noise = channel.white_noise(rng(), 100_000)
    assert channel.power(receiver.quantised(noise, np.float64(0.1)) - noise) == pytest.approx(0.01 / 6, rel=0.02)


def test_speech_comes_in_syllables_below_the_formants():
    speech = audio.speech(rng(), 40_000, 16_000)
    loudness = speech.reshape(-1, 400).std(1)
    frequencies, spectrum = scipy.signal.welch(speech, 16_000)
    assert np.quantile(loudness, 0.1) < 0.35 * np.quantile(loudness, 0.9)
    assert spectrum[frequencies < 3500].sum() > 0.95 * spectrum.sum()
