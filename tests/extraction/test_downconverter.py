"""Cutting a signal out, against sums of tones, whose values are known at any time."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from amrclassify.extraction.delay_line import DelayLine
from amrclassify.extraction.downconverter import Clock, Cut, Downconverter
from amrclassify.extraction.signals import Signal
from made_up import result
from scenes import noise

RATE, LENGTH = 250e3, 80_000


def signal_at(frequency, bandwidth, label="QPSK", start=0, end=LENGTH, **fields):
    return Signal(
        result(label, start, end, sample_rate=RATE, relative_frequency=frequency, bandwidth=bandwidth, **fields)
    )


def tones(frequencies, times):
    return np.exp(2j * np.pi * np.outer(times / RATE, frequencies)).sum(1)


def cut_out(samples, signal, output_rate, others=(), skipped=()):
    """The output's samples, and their positions in the input, less those near its ends."""
    (held := DelayLine()).append(samples.astype(np.complex64))
    downconverter, clock = Downconverter(held.read, RATE, output_rate), Clock(0, output_rate / RATE)
    parts, positions = [], []
    for number, start in enumerate(range(0, len(samples), downconverter.step_length)):
        end = min(start + downconverter.step_length, len(samples))
        downconverter.enter(start, end, [signal, *others])
        if number not in skipped:
            indices = range(clock.index_at(start), clock.index_at(end))
            parts.append(downconverter.cut(Cut(signal, clock, signal.centre), indices))
            positions += map(clock.position_of, indices)
    inner = np.abs(np.array(positions) - len(samples) / 2) < len(samples) / 2 - downconverter.reach
    return np.concatenate(parts)[inner], np.array(positions)[inner]


def gain_db(frequency, signal, output_rate=48e3, others=()):
    return 10 * np.log10(
        np.mean(np.abs(cut_out(tones([frequency], np.arange(LENGTH)), signal, output_rate, others)[0]) ** 2)
    )


@given(st.floats(-90e3, 90e3), st.floats(1e3, 30e3), st.floats(2.2, 30), st.sets(st.integers(0, 4), max_size=2))
def test_every_sample_is_the_centred_signal_at_its_own_time(centre, width, oversampling, skipped):
    offsets = np.array([-0.5, -0.13, 0, 0.31, 0.5]) * width
    samples = tones(centre + offsets, np.arange(LENGTH))
    output, times = cut_out(samples, signal_at(centre, width), width * oversampling, skipped=skipped)
    assert len(output) and np.abs(output - tones(offsets, times)).max() < 0.01


def test_a_rate_far_below_the_channelizers_bins_is_exact_too():
    samples = tones([10_000, 10_020], np.arange(400_000))
    output, times = cut_out(samples, signal_at(10_010, 30, end=400_000), 200)
    assert len(output) > 100 and np.abs(output - tones([-10, 10], times)).max() < 0.02


@pytest.mark.parametrize("offset", [12e3, -15e3, 24e3, 48e3, 49e3, -95e3])
def test_nothing_outside_the_filter_aliases_into_it(offset):
    assert gain_db(20e3 + offset, signal_at(20e3, 10e3)) < -80


@pytest.mark.parametrize(
    ("label", "bandwidth", "offset"), [("FM", 2e3, 8e3), ("carrier", 30, -8e3), ("FSK2", 9e3, 9e3)]
)
def test_the_skirts_of_fm_and_fsk_pass_however_little_power_they_have(label, bandwidth, offset):
    assert gain_db(20e3 + offset, signal_at(20e3, bandwidth, label)) > -0.5


def test_the_next_channel_is_shut_out_but_only_if_someone_is_on_it():
    call, neighbour = signal_at(20e3, 4e3, "FM"), signal_at(32.5e3, 9e3, "FSK4")
    assert gain_db(28e3, call) > -0.5 and gain_db(28e3, call, others=[neighbour]) < -60
    assert min(gain_db(frequency, call, others=[neighbour]) for frequency in (12.5e3, 24.8e3)) > -0.5
    splatter = signal_at(26e3, 1e3, energy=1e-4 * LENGTH)
    assert gain_db(27e3, call, others=[splatter]) > -0.5


def test_a_signal_that_is_wider_than_the_output_is_trimmed_and_not_folded():
    wide = signal_at(0.1, 100e3)
    assert gain_db(10e3, wide, 24e3) > -0.5 and gain_db(13e3, wide, 24e3) < -60


def test_the_filter_takes_in_wherever_a_signal_has_drifted():
    signal = signal_at(20e3, 2e3, end=10**6, final=False)
    for frequency in np.arange(21e3, 31e3, 1e3):
        signal.update(replace(signal.result, relative_frequency=frequency))
    assert min(gain_db(frequency, signal) for frequency in (19e3, 31e3)) > -0.5
    signal.update(replace(signal.result, relative_frequency=-50e3))  # which is no drift
    assert signal.centre == -50e3 / RATE and gain_db(-40e3, signal) < -60


def test_the_filter_narrows_once_an_unknown_signal_is_named():
    signal = signal_at(20e3, 100, "unknown", end=10**6, final=False)
    signal.update(replace(signal.result, label="OOK"))
    assert gain_db(20.2e3, signal) > -0.5 and gain_db(21e3, signal) < -60


def test_a_signal_that_has_drifted_out_of_the_output_gives_nothing_wrong():
    signal, held = signal_at(60e3, 2e3), DelayLine()
    held.append(tones([60e3], np.arange(LENGTH)).astype(np.complex64))
    (downconverter := Downconverter(held.read, RATE, 24e3)).enter(16_000, 32_000, [signal])
    assert np.abs(downconverter.cut(Cut(signal, Clock(16_000, 24e3 / RATE), 0.0), range(1500))).max() < 1e-3


def test_in_audio_the_mirror_image_is_left_out():
    output, times = cut_out(np.cos(2 * np.pi * 700 / RATE * np.arange(LENGTH)), signal_at(1200, 2e3, "AM-SSB"), 8e3)
    assert np.abs(output - tones([-500], times) / 2).max() < 0.01


@given(
    st.lists(st.integers(0, 100_000), min_size=1, max_size=5), st.integers(-70_000, 300_000), st.integers(0, 150_000)
)
def test_the_delay_line_reads_as_an_array_between_zeros(lengths, first, count):
    samples, held = noise(sum(lengths)), DelayLine()
    for chunk in np.split(samples, np.cumsum(lengths)):
        held.append(chunk)
        held.forget(first)
    np.testing.assert_array_equal(held.read(first, count), np.pad(samples, (70_000, 450_000))[70_000 + first :][:count])
