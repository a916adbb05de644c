"""The estimators, on GNU Radio's signals with their true labels, so that no model has a say."""

import shutil

import numpy as np
import pytest

pytest.importorskip("gnuradio.gr")
from amrclassify import classify
from measured_signals import SOURCES, Sent
from measurements import read_as, received, trials, verdict

NEEDS = {"teleprinter": "minimodem", **dict.fromkeys(("FM speech", "AM speech", "SSB speech"), "espeak-ng")}


def outcomes(source, snr_db, label=None, count=2):
    """Of each field that is given or true, in each trial."""
    if source in NEEDS and not shutil.which(NEEDS[source]):
        pytest.skip(f"{NEEDS[source]} is not installed")
    for sent, samples in trials(source, count, snr_db, seed=5):
        fields = read_as(label or sent.label, samples, sent.rate)
        yield from ((name, verdict(name, fields.get(name), sent.truth.get(name))) for name in {*fields, *sent.truth})


def heard(samples, rate, bandwidth, label, snr_db=25):
    noisy, _ = received(Sent(samples, rate, bandwidth, label, {}), snr_db, np.random.default_rng(0))
    return read_as(label, noisy, rate)


def modulated(hertz, rate):
    return np.exp(2j * np.pi * np.cumsum(hertz) / rate)


@pytest.mark.parametrize("source", SOURCES)
def test_each_figure_is_right(source):
    snr_db = 35 if source in ("FM speech", "AM speech") else 20  # a peak that comes once has to stand out of the noise
    assert [each for each in outcomes(source, snr_db) if each[1] != "right"] == []


@pytest.mark.parametrize("source", ["PSK", "GFSK", "CPFSK", "MFSK", "OOK", "OFDM", "LoRa"])
def test_a_weak_signal_gets_no_wrong_rate(source):
    rates = {"symbol_rate", "tones", "subcarrier_spacing", "chirp_rate"}
    assert [name for name, outcome in outcomes(source, 5) if outcome == "wrong" and name in rates] == []


@pytest.mark.parametrize(("source", "label"), [("MFSK", "FSK4"), ("4-FSK", "FSK2"), ("CPFSK", "MFSK")])
def test_a_relatives_label_changes_nothing(source, label):
    assert {outcome for _, outcome in outcomes(source, 20, label)} == {"right"}


@pytest.mark.parametrize(
    ("source", "label"),
    [("OQPSK", "FSK2"), ("FM tone", "FSK2"), ("AM tone", "BPSK"), ("CPFSK", "QPSK"), ("4-FSK", "OFDM"), ("PSK", "OOK")],
)
def test_a_wrong_label_gives_no_wrong_figure(source, label):
    assert [name for name, outcome in outcomes(source, 20, label) if outcome == "wrong"] == []


@pytest.mark.parametrize("label", ["FSK2", "OQPSK"])
def test_half_sine_oqpsk_has_the_rate_of_its_chips(label):
    chips = np.random.default_rng(1).choice([-1.0, 1.0], (2, 1000))
    i, q = (np.kron(rail, np.sin(np.pi * np.arange(16) / 16)) for rail in chips)
    found = heard(i + 1j * np.roll(q, 8), 16e6, 2e6, label)
    assert (found["symbol_rate"], found["deviation"]) == pytest.approx((2e6, 5e5), rel=0.02)


def test_tones_need_no_continuous_phase():
    rng = np.random.default_rng(2)
    tones, phases = rng.choice([-1500.0, -500, 500, 1500], 400), rng.random(400)
    found = heard(modulated(tones.repeat(192), 48e3) * np.exp(2j * np.pi * phases).repeat(192), 48e3, 4e3, "FSK4")
    assert (found["symbol_rate"], found["tones"], found["deviation"]) == pytest.approx((250, 4, 1500), rel=0.02)


def test_a_bare_preamble_has_a_rate_and_a_deviation():
    found = heard(modulated(np.tile([2e4, -2e4], 200).repeat(100), 1e6), 1e6, 5e4, "FSK2")
    assert (found["symbol_rate"], found["deviation"]) == pytest.approx((1e4, 2e4), rel=0.03)


def test_pulses_that_fit_no_grid_have_the_rate_of_the_shortest():
    bits = np.random.default_rng(3).integers(2, size=120)
    lengths = np.stack([np.where(bits, 100, 245), np.where(bits, 245, 100)], 1).ravel()
    found = heard(np.tile([1 + 0j, 0], 120).repeat(lengths), 1e6, 2e4, "OOK")
    assert (found["symbol_rate"], *found["pulse_widths"]) == pytest.approx((1e4, 100e-6, 245e-6), rel=0.04)


@pytest.mark.parametrize(("hertz", "subtone"), [(159.8, 159.8), (162.2, 162.2), (120.5, None), (310, None)])
def test_only_a_standard_tone_is_a_subtone(hertz, subtone):
    times = np.arange(72_000) / 48e3
    message = 500 * np.cos(2 * np.pi * hertz * times) + 2000 * np.cos(2 * np.pi * 1000 * times)
    assert heard(modulated(message, 48e3), 48e3, 8e3, "FM").get("subtone") == subtone


def test_the_pauses_between_bursts_do_not_lower_the_power():
    rng, rate = np.random.default_rng(4), 96e3
    slots = 0.1 * modulated(2400 * rng.choice([-1, 1], 4800).repeat(20) + 2e4, rate) * (np.arange(96_000) % 5760 < 2640)
    noise = 1e-3 * rng.standard_normal(2 * len(slots)).view(complex)
    assert read_as("FSK2", slots + noise, rate)["power_dbfs"] == pytest.approx(-20, abs=0.3)


def test_without_a_rate_the_units_are_samples():
    ((sent, samples),) = trials("OFDM packets", 1, 20, seed=5)
    found = read_as("OFDM", samples, 1)
    assert found["cyclic_prefix"] == pytest.approx(sent.truth["cyclic_prefix"] * sent.rate, rel=0.05)
    assert found["subcarrier_spacing"] == pytest.approx(sent.truth["subcarrier_spacing"] / sent.rate, rel=0.01)


@pytest.mark.parametrize("source", ["GFSK", "FM tone"])
def test_the_figures_reach_the_result(source):
    ((sent, samples),) = trials(source, 1, 25, seed=5)
    fields = max(classify(samples, sent.rate).signals, key=lambda signal: signal.energy).to_dict()
    assert {verdict(name, fields.get(name), true) for name, true in sent.truth.items()} == {"right"}
