"""Kinds of failure that real receivers and crowded bands bring, each made synthetically."""

import numpy as np
import pytest
import scipy.signal
from hypothesis import given
from hypothesis import strategies as st

import open_set
from amrclassify import classify, make_pipeline
from amrclassify.pipeline import report_on
from field_scenes import RELATIVES, idle_receiver, unknown_signal
from scenes import fsk, noise, ofdm, ook, placed, psk, square_bpsk, tone

LENGTH = 300_000
FLOOR = noise(LENGTH, 1.0)
STEPS = np.where(np.arange(LENGTH) // 70_000 % 2, 3.0, 1.0)


def with_clicks(samples):
    clicked = samples.copy()
    clicked[np.random.default_rng(0).integers(len(samples), size=12)] += 300
    return scipy.signal.lfilter(scipy.signal.firwin(31, 0.85), 1, clicked)


def full_band_chirp():
    shifts = np.random.default_rng(0).integers(128, size=LENGTH // 128 + 1).repeat(128)[:LENGTH]
    return np.exp(2j * np.pi * np.cumsum((np.arange(LENGTH) + shifts) % 128 / 128 - 0.5))


SCENES = {
    "gain steps": (["QPSK"], lambda: (3 * psk(LENGTH, sps=16) + FLOOR) * STEPS),
    "gain steps and a fixed DC offset": ([], lambda: FLOOR * STEPS + 5),
    "gain steps that move the DC offset": ([], lambda: (FLOOR + 5) * STEPS),
    "gain steps in receiver audio": (
        [],
        lambda: np.convolve(FLOOR.real, scipy.signal.firwin(201, (0.02, 0.15), pass_zero=False), "same") * STEPS,
    ),
    "tilted noise": ([], lambda: scipy.signal.lfilter([1], [1, -0.6], FLOOR) + 3),
    "pink noise": ([], lambda: scipy.signal.lfilter([1], [1, -0.95], FLOOR) + 3),
    "clicks": ([], lambda: with_clicks(FLOOR)),
    "clicks over two signals": (
        ["FSK2", "QPSK"],
        lambda: with_clicks(psk(LENGTH, sps=30) + fsk(LENGTH, 40, 1.3, -0.2) + FLOOR),
    ),
    "an I/Q image": (["QPSK"], lambda: 20 * psk(LENGTH, sps=16) + psk(LENGTH, sps=16).conj() + FLOOR),
    "a weak signal where the image would be": (
        ["QPSK", "QPSK"],
        lambda: 20 * psk(LENGTH, sps=16) + 2 * psk(LENGTH, sps=16, frequency=-0.1, seed=1) + FLOOR,
    ),
    "square pulses' sidelobes": (["BPSK"], lambda: 5 * square_bpsk(LENGTH, 30) + FLOOR),
    "a neighbour among the sidelobes": (
        ["OOK", "QPSK"],
        lambda: 8 * ook(LENGTH) + 4 * psk(LENGTH, 4, 30, 0.19) + FLOOR,
    ),
    "skirts that touch": (["FSK2", "QPSK"], lambda: 12 * fsk(LENGTH, 30, 0.7) + 6 * psk(LENGTH, 4, 14, 0.185) + FLOOR),
    "on a large DC offset": (["QPSK"], lambda: 3 * psk(LENGTH, frequency=0) + FLOOR + 10),
    "a weak spur": (["carrier"], lambda: 0.2 * tone(LENGTH, 0.123) + FLOOR),
    "two samples per symbol": (["FSK2"], lambda: 10 * fsk(LENGTH, 2, 0.5, 0) + FLOOR),
    "2,000 samples per symbol": (["FSK2"], lambda: fsk(900_000, 2000, 1.0) + noise(900_000, 3)),
    "a sweep from edge to edge": (["CHIRP"], lambda: 10 * full_band_chirp() + FLOOR),
    "OFDM with long symbols": (["OFDM"], lambda: 10 * ofdm(LENGTH, 2048, 1200, 144) + FLOOR),
    "noise of the same shape": ([], lambda: scipy.signal.resample(noise(LENGTH * 3 // 5, 8, seed=3), LENGTH) + FLOOR),
}


@pytest.mark.parametrize("scene", SCENES)
def test_each_signal_is_found_once_and_nothing_else(model, scene):
    labels, make = SCENES[scene]
    assert sorted(signal.label for signal in classify(make(), model=model).signals) == labels


@pytest.mark.parametrize("seed", range(4))
def test_an_idle_receiver_holds_nothing(model, seed):
    report = report_on(make_pipeline(model), idle_receiver(np.random.default_rng(seed), 1_500_000))
    assert (report.label, report.signals) == ("noise", [])


@pytest.mark.parametrize("family", RELATIVES)
def test_hops_many_tones_and_coded_pulses_are_mostly_unknown_or_a_relative(model, family):
    rng = np.random.default_rng(0)
    heard = [classify(unknown_signal(rng, family), model=model).label for _ in range(30)]
    assert (
        np.isin(heard, [*RELATIVES[family], "unknown"]).mean()
        >= {"8FSK": 0.93, "hopped tones": 0.93, "polyphase pulses": 0.8}[family]
    )


@given(st.sampled_from([psk, fsk, ook]), st.integers(6, 120))
def test_the_symbol_rate_is_measured(model, modulate, sps):
    length = 1500 * sps
    (signal,) = classify(modulate(length, sps=sps) + noise(length, 0.1 * sps**0.5), 1e6, model).signals
    assert signal.symbol_rate == pytest.approx(1e6 / sps, rel=0.005)


def test_what_has_no_clock_has_no_symbol_rate(model):
    samples = tone(LENGTH, -0.2) + placed(psk(160), 100_000, LENGTH) + noise(LENGTH)
    assert [signal.symbol_rate for signal in classify(samples, model=model).signals] == [None, None]


@pytest.mark.parametrize("family", open_set.FAMILIES)
def test_a_family_that_the_corpus_lacks_is_seldom_sure_and_wrong(family):
    assert open_set.score("default", family, 20, seed=1)["sure and wrong"] <= 2


def test_five_signals_at_once():
    pytest.importorskip("gnuradio.gr")
    from field import score_crowds

    score = score_crowds("default", 30)
    assert score["found and named"] >= 0.97 and score["extra"] <= 0.02
