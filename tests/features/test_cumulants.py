import math

import numpy as np
import pytest
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st

from amrclassify import InputError, cumulants
from amrclassify.features.moments import batched_cumulants, cumulants_of_moments, moments, pairs
from amrtrain.signals.constellations import pam, psk, qam
from scenes import noise

SKEWED = (np.random.default_rng(0).gamma(4, size=(512, 2)) @ [1, 0.3 + 0.6j]).astype(np.complex128)
KEYS = [(4, 0), (4, 2), (6, 1), (6, 3), (8, 0), (8, 2), (8, 4)]


@pytest.mark.parametrize(
    ("alphabet", "expected"),
    [
        (pam(2), [-2, -2, 16, 16, -272, -272, -272]),
        (psk(4), [1, -1, -4, 4, -34, 34, -34]),
        (psk(8), [0, -1, 0, 4, 1, 0, -33]),
        (qam(16), [-0.68, -0.68, 2.08, 2.08, -13.9808, -13.9808, -13.9808]),
        (qam(64), [-0.619, -0.619, 1.7972, 1.7972, -11.5022, -11.5022, -11.5022]),
    ],
    ids=["BPSK", "QPSK", "8PSK", "QAM16", "QAM64"],
)
def test_constellations_match_theory(alphabet, expected):
    found = cumulants(alphabet)
    np.testing.assert_allclose([found[key] for key in KEYS], expected, atol=1e-4)
    assert max(abs(value) for (order, _), value in found.items() if order % 2) < 1e-9


def test_gaussian_noise_has_none_above_order_two():
    length = 2_000_000
    found = cumulants(noise(length))
    assert found.pop((2, 1)) == pytest.approx(1)
    for (p, q), value in found.items():
        # Four standard deviations of the estimate.
        assert abs(value) < 4 * (math.factorial(p - q) * math.factorial(q) / length) ** 0.5, (p, q)


def partitions(items):
    if not items:
        yield []
        return
    for rest in partitions(items[1:]):
        yield [[items[0]], *rest]
        for index, block in enumerate(rest):
            yield [*rest[:index], [items[0], *block], *rest[index + 1 :]]


@pytest.mark.parametrize("conjugates", range(5))
def test_order_nine_is_the_sum_over_all_partitions(conjugates):
    x = (SKEWED - SKEWED.mean()) / SKEWED.std()
    moment = {(p, q): np.mean(x ** (p - q) * x.conj() ** q) for p in range(10) for q in range(p + 1)}
    terms = [
        (-1) ** (len(blocks) - 1) * math.factorial(len(blocks) - 1) * math.prod(moment[len(b), sum(b)] for b in blocks)
        for blocks in partitions([1] * conjugates + [0] * (9 - conjugates))
    ]
    assert len(terms) == 21147  # the ninth Bell number
    assert cumulants(SKEWED)[9, conjugates] == pytest.approx(sum(terms), rel=1e-9)


def test_real_signals_match_scipy():
    found = cumulants(SKEWED.real, 4)
    assert list(found) == [(2, 0), (2, 1), (3, 0), (3, 1), (4, 0), (4, 1), (4, 2)]
    assert found[3, 0] == pytest.approx(scipy.stats.skew(SKEWED.real))
    assert found[4, 2] == pytest.approx(scipy.stats.kurtosis(SKEWED.real))


@given(st.floats(-200, 200), st.floats(-1000, 1000), st.floats(0, 7))
def test_gain_and_offset_change_nothing_and_phase_turns_each_by_its_own_multiple(decades, offset, phase):
    expected = [value * np.exp(1j * (p - 2 * q) * phase) for (p, q), value in cumulants(SKEWED).items()]
    found = cumulants((SKEWED * np.exp(1j * phase) + offset) * 10.0**decades)
    np.testing.assert_allclose(list(found.values()), expected, rtol=1e-6, atol=1e-6)


def test_pooled_windows_give_the_whole_signals_cumulants():
    pooled = moments(SKEWED.reshape(4, 128), 9).mean(0, keepdims=True)
    np.testing.assert_allclose(cumulants_of_moments(pooled, 9)[0], list(cumulants(SKEWED).values()), rtol=1e-6)


def test_a_bad_row_gives_zeros_and_spoils_no_other():
    rows = np.stack([np.full(512, 3 + 1j), np.r_[np.nan, SKEWED[1:]], np.r_[np.inf, SKEWED[1:]], SKEWED])
    found = batched_cumulants(rows.astype(np.complex64), 9)
    assert found.shape == (4, len(pairs(9))) and not found[:3].any()
    np.testing.assert_allclose(found[3], list(cumulants(SKEWED).values()), rtol=1e-3)


@pytest.mark.parametrize(
    ("samples", "order", "cause"),
    [
        (np.ones(9), 9, "constant"),
        ([1, np.nan], 9, "NaN"),
        (np.eye(3), 9, "1-D"),
        (SKEWED, 1, "order"),
        (SKEWED, 4.5, "order"),
    ],
)
def test_bad_input(samples, order, cause):
    with pytest.raises(InputError, match=cause):
        cumulants(samples, order)
