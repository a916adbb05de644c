"""The user's rate and frequency, against what a radio reports through filters."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from amrclassify.pipeline.tuner import Tuner

LATER = 10**8  # samples


def behind_a_filter():
    """A radio at 100 MHz and 2 MS/s, shifted by 300 kHz and decimated by 8."""
    tuner = Tuner(250e3, 100.3e6)
    tuner.report(2e6, 100e6, 0.0)
    tuner.advance(LATER)
    return tuner


@given(
    st.lists(st.tuples(st.sampled_from(["tag", "setter first", "tag first", "command", "shift"]), st.integers(1, 99)))
)
def test_each_retune_counts_once_however_it_is_told(changes):
    tuner, radio, shift = behind_a_filter(), 100e6, 300e3
    for how, number in changes:
        radio, shift = (radio, number * 1e3) if how == "shift" else (50e6 + number * 1e6, shift)
        if how in ("setter first", "shift"):
            tuner.set_center_frequency(radio + shift)
        if how == "command":
            tuner.command_frequency(radio)
        tuner.advance(1000)
        tuner.report(2e6, radio, 0.0)
        if how == "tag first":
            tuner.set_center_frequency(radio + shift)
        tuner.advance(LATER)
        assert (tuner.sample_rate, tuner.center_frequency) == (250e3, radio + shift)


def test_a_slider_that_runs_ahead_of_the_tags():
    tuner = behind_a_filter()
    for frequency in (101e6, 103e6, 99e6):
        tuner.set_center_frequency(frequency + 300e3)
    for frequency in (101e6, 103e6, 99e6):
        tuner.report(freq=frequency)
    assert tuner.center_frequency == 99.3e6


@pytest.mark.parametrize("delay", [None, 0, LATER])
def test_a_new_rate_scales_the_users_once(delay):
    tuner = behind_a_filter()
    if delay is not None:
        tuner.set_sample_rate(125e3)
        tuner.advance(delay)
    tuner.report(rate=1e6)
    assert tuner.sample_rate == 125e3


def test_a_first_tag_that_comes_with_an_overflow_is_no_change():
    tuner = Tuner(250e3, 100.3e6)
    tuner.advance(LATER)
    tuner.report(2e6, 100e6, 50.0)
    assert (tuner.sample_rate, tuner.center_frequency) == (250e3, 100.3e6)


@pytest.mark.parametrize(
    ("sample_rate", "report", "frequency"),
    [
        (0, {"rate": 2e6}, 100e6),
        (2.02e6, {"rate": 2e6}, 100e6),
        (250e3, {"rate": 2e6}, None),
        (2e6, {"rate": 2e6, "shift": 1e5}, None),
        (0, {}, None),
    ],
)
def test_the_radios_frequency_is_given_only_for_the_radios_own_band(sample_rate, report, frequency):
    tuner = Tuner(sample_rate)
    tuner.report(freq=100e6, **report)
    assert tuner.center_frequency == frequency
