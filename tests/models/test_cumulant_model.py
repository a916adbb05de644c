from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import amrclassify
from amrclassify.models.cumulant_mlp import StandardScaler
from amrtrain import corpora
from amrtrain.corpora import cumulant_paper
from amrtrain.corpora.cumulant_blind import received
from amrtrain.corpora.cumulant_signals import LABELS, SYMBOLS, waveform
from amrtrain.recipe import read_recipe
from amrtrain.signals import channel
from amrtrain.trainer import Trainer
from scenes import noise, placed, psk, streamed, tone


@pytest.fixture(scope="module")
def blind():
    return amrclassify.load("cumulant", "cpu")


@pytest.mark.parametrize("label", LABELS)
def test_each_label_at_5_db_with_nothing_known(blind, label):
    rng = np.random.default_rng(0)
    samples = received(rng, waveform(rng, label, SYMBOLS), 5, 1700 / 200e3, 1.0)
    (signal,) = amrclassify.classify(samples, 200e3, blind).signals
    assert signal.label == label
    assert signal.frequency_offset == pytest.approx(1700, abs=2)
    assert ("phase_offset" in signal.to_dict()) == (label not in ("GMSK", "FSK2"))


@given(
    order=st.sampled_from([2, 8]),
    sps=st.integers(3, 40),
    frequency=st.floats(-0.25, 0.25),
    phase=st.floats(-3, 3),
    start=st.integers(0, 50_000),
)
def test_offsets_are_those_of_the_carrier_at_the_signals_start(blind, order, sps, frequency, phase, start):
    length = start + 3000 * sps
    burst = placed(psk(3000 * sps, order, sps, 0), start, length)
    samples = burst * tone(length, frequency) * np.exp(1j * phase) + noise(length, 0.1 * sps**0.5)
    signal = max(amrclassify.classify(samples, model=blind).signals, key=lambda signal: signal.energy)
    assert signal.label == {2: "BPSK", 8: "8PSK"}[order]
    assert signal.frequency_offset == pytest.approx(frequency, abs=1e-4 / sps)
    error = signal.phase_offset - phase - 2 * np.pi * frequency * signal.start_offset
    assert abs(np.angle(np.exp(1j * order * error))) / order < 0.1


def test_turning_qpsk_is_not_taken_for_8psk_however_long_it_is_pooled(blind):
    results = streamed(amrclassify.make_pipeline(blind), [psk(600_000, frequency=0.0123) + noise(600_000)])
    assert {result.label for result in results} == {"QPSK"}


def test_noise_in_a_passband_has_no_symbols(blind):
    filtered = np.convolve(noise(200_000), np.sinc(np.arange(-60, 61) / 5) * np.hanning(121))
    assert amrclassify.classify(filtered, model=blind).label == "unknown"


def test_the_papers_shortcut_equals_filtering_the_waveform():
    rng = np.random.default_rng(0)
    samples = waveform(rng, "QAM16", 40_000)
    long_way = amrclassify.cumulants(
        cumulant_paper.matched(samples + channel.white_noise(rng, len(samples)) / 10**0.25)
    )
    examples = corpora.generate("cumulant-paper", 10, 0)
    short_way = amrclassify.cumulants(examples.windows[examples.label == "QAM16"].ravel())
    assert [long_way[4, 0], long_way[4, 2]] == pytest.approx([short_way[4, 0], short_way[4, 2]], abs=0.025)
    assert short_way[4, 2].real == pytest.approx(-0.68 / (1 + 1 / 8 / 10**0.5) ** 2, abs=0.015)


def test_the_scaler_is_fitted_once_and_then_kept():
    scaler, features = StandardScaler(3), torch.randn(7200, 3, generator=torch.Generator().manual_seed(0)) * 5 + 2
    for batch in features.split(100):
        scaler(batch)
    scaler(features * 100)
    expected = (features - features.mean(0)) / features.std(0, correction=0)
    torch.testing.assert_close(scaler(features), expected, atol=1e-3, rtol=1e-3)


def test_the_papers_recipe_learns(tmp_path):
    recipe = replace(read_recipe("cumulant-paper"), per_key=100, batch_windows=512, epochs=6)
    assert Trainer(recipe, "cpu").run(tmp_path / "paper.safetensors") > 0.9
    assert amrclassify.load(tmp_path / "paper.safetensors").labels == list(LABELS)
