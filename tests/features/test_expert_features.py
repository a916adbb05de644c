import numpy as np
import pytest
import scipy.signal
from hypothesis import given
from hypothesis import strategies as st

from amrclassify.features.equaliser import equalised, kurtosis
from amrclassify.features.expert import EXPERT_FEATURES, carrier_swings, expert_features
from amrclassify.features.spectral_lines import clearest_lines
from amrtrain.signals import constellations
from scenes import noise, tone


@given(st.floats(-0.45, 0.45), st.floats(-3, 3))
def test_a_line_is_found_between_bins_with_its_phase(frequency, phase):
    (line,) = clearest_lines((np.exp(1j * (phase + 2 * np.pi * frequency * np.arange(2048))) + noise(2048, 0.3))[None])
    assert line.clarity > 100 and line.frequency == pytest.approx(frequency, abs=2e-5)
    assert abs(np.angle(np.exp(1j * (line.phase - phase)))) < 0.1


def test_kurtosis_is_that_of_theory():
    found = [kurtosis(each) for each in (tone(50_000, 0.1), constellations.qam(16), noise(50_000), noise(50_000).real)]
    assert found == pytest.approx([1, 1.32, 2, 3], abs=0.06)


@pytest.mark.parametrize("seed", range(3))
def test_the_equaliser_undoes_an_echo(seed):
    rng = np.random.default_rng(seed)
    sent = rng.choice(constellations.qam(16), 3000) / 10**0.5
    echoed = scipy.signal.lfilter([1, 0, 0, 0.5 * np.exp(6j * rng.random())], 1, scipy.signal.resample_poly(sent, 2, 1))
    symbols = equalised(echoed.astype(np.complex64), 17)
    agreement = [abs(np.vdot(sent[4:-4], each)) / len(each) for each in (symbols, echoed[8:-8:2] / echoed[::2].std())]
    assert agreement[0] > 0.985 > agreement[1] + 0.02


@given(st.floats(-0.4, 0.4), st.floats(0.02, 0.3), st.sampled_from([0, 0.3, 0.8]))
def test_only_am_shakes_the_magnitude_more_than_the_phase(frequency, amplitude, depth):
    samples = (1 + depth * tone(4096, 0.07).real) * tone(4096, frequency) + noise(4096, amplitude)
    _, radial, angular = carrier_swings(samples / np.sqrt(np.mean(np.abs(samples) ** 2)))
    assert (radial > 1.3 * angular) == bool(depth)


@given(st.integers(1, 64), st.sampled_from([1e-12, 1, 1e12]), st.sampled_from(["noise", "tone", "click"]))
def test_the_features_are_finite_at_any_length_and_gain(windows, gain, kind):
    length = 128 * windows
    samples = {"noise": noise(length), "tone": tone(length, 0.01), "click": np.eye(1, length, 70)[0]}[kind]
    features = expert_features((gain * samples).astype(np.complex64))
    assert features.shape == (EXPERT_FEATURES,) and np.isfinite(features).all()


@pytest.mark.parametrize(("order", "power"), [(32, 20), (128, 82), (512, 330)])
def test_cross_constellations_have_the_textbook_power(order, power):
    points = constellations.cross_qam(order)
    assert (len(points), np.mean(np.abs(points) ** 2)) == pytest.approx((order, power))
