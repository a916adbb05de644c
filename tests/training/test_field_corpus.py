import numpy as np
import pytest

from amrtrain import corpora
from amrtrain.batches import NO_LABEL, target_probabilities
from amrtrain.corpora import conditioned, field
from amrtrain.corpora.field_scene import TRANSMITTERS
from amrtrain.examples import load_examples

LABELS = (
    "noise carrier OOK PAM4 BPSK QPSK OQPSK PI4-DQPSK 8PSK QAM8 16PSK PAM8 "
    "APSK16 APSK32 QAM16 QAM32 QAM64 QAM128 QAM256 FSK2 FSK4 MFSK AM-DSB AM-SSB FM OFDM CHIRP PULSE"
)


@pytest.fixture(scope="module")
def examples():
    return corpora.generate("field", 6, seed=3)


def test_every_label_has_its_signals(examples):
    assert " ".join(corpora.CORPORA["field"].labels) == LABELS
    keys = [*LABELS.split(), "unknown"]
    assert examples.windows.dtype == np.complex64 and np.isfinite(examples.windows).all()
    assert {label: len(set(examples.signal[examples.label == label])) for label in keys} == {
        label: 6 * field.KEYS.count(label) for label in keys
    }


def test_a_stored_set_opens_whole_though_noise_has_no_snr(examples, tmp_path):
    examples.save(tmp_path / "field.npz")
    loaded = load_examples(tmp_path / "field.npz")
    assert np.isnan(examples.snr).any()
    np.testing.assert_array_equal(loaded.snr, examples.snr)
    np.testing.assert_array_equal(loaded.expert, examples.expert)


def test_expert_features_stay_with_their_signals(examples):
    kept = np.arange(len(examples.expert)) % 3 == 1
    np.testing.assert_array_equal(examples.subset(kept).expert_features(), examples.expert[kept])


def test_shards_on_several_cores_give_the_same_set(examples, monkeypatch):
    monkeypatch.setattr(conditioned, "_SHARD", 6)
    monkeypatch.setattr(conditioned, "_FEWEST_SHARED", 1)
    monkeypatch.setattr(conditioned.psutil, "cpu_count", lambda: 2)
    shared = corpora.generate("field", 1, seed=3)
    np.testing.assert_array_equal(shared.windows, examples.windows[: len(shared.windows)])


def test_a_signal_with_no_label_is_taught_to_the_open_set_output_or_as_anything_but_noise():
    targets, labels = np.array([1, NO_LABEL]), ["noise", "FM", "OOK"]
    np.testing.assert_array_equal(target_probabilities(targets, labels, [*labels, "unknown"]), np.eye(4)[[1, 3]])
    np.testing.assert_array_equal(target_probabilities(targets, labels, labels), [[0, 1, 0], [0, 0.5, 0.5]])


def test_the_seed_decides_the_data(examples):
    again, other = corpora.generate("field", 1, seed=3), corpora.generate("field", 1, seed=4)
    np.testing.assert_array_equal(again.windows, examples.windows[: len(again.windows)])
    assert not np.isin(other.windows[:, 0], again.windows[:, 0]).any()


def test_the_windows_are_centred_and_fill_a_third_of_the_band(examples):
    windows = examples.windows[np.isin(examples.label, ["QPSK", "QAM16", "8PSK"])]
    spectra = np.abs(np.fft.fftshift(np.fft.fft(windows * np.hanning(128)), 1)) ** 2
    share = np.cumsum((spectra / spectra.sum(1, keepdims=True)).mean(0))
    np.testing.assert_allclose(np.searchsorted(share, [0.02, 0.98]) / 128 - 0.5, [-1 / 6, 1 / 6], atol=0.04)


@pytest.mark.parametrize("label", TRANSMITTERS)
@pytest.mark.parametrize("bandwidth", [0.01, 0.6])
def test_transmitters_give_enough_finite_samples(label, bandwidth):
    for seed in range(10):
        signal = TRANSMITTERS[label](np.random.default_rng(seed), 4000, bandwidth)
        assert len(signal) >= 4000 and np.isfinite(signal).all()
