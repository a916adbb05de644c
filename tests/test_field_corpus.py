import numpy as np
import pytest

from amrtrain import corpora
from amrtrain.batches import NO_LABEL, target_probabilities
from amrtrain.corpora.field_scene import TRANSMITTERS
from amrtrain.examples import load_examples

LABELS = (
    "noise carrier OOK PAM4 BPSK QPSK OQPSK PI4-DQPSK 8PSK "
    "APSK16 APSK32 QAM16 QAM64 FSK2 FSK4 AM-DSB AM-SSB FM OFDM CHIRP"
)


@pytest.fixture(scope="module")
def examples():
    return corpora.generate("field", 12, seed=3)


def test_every_label_has_its_signals(examples):
    assert " ".join(corpora.CORPORA["field"].labels) == LABELS
    keys = [*LABELS.split(), "unknown"]
    assert examples.windows.dtype == np.complex64 and np.isfinite(examples.windows).all()
    assert {label: len(set(examples.signal[examples.label == label])) for label in keys} == dict.fromkeys(keys, 12)


def test_a_stored_set_opens_whole_though_noise_has_no_snr(examples, tmp_path):
    examples.save(tmp_path / "field.npz")
    loaded = load_examples(tmp_path / "field.npz")
    assert np.isnan(examples.snr).any()
    np.testing.assert_array_equal(loaded.snr, examples.snr)


def test_a_signal_with_no_label_is_taught_as_anything_but_noise():
    rows = target_probabilities(np.array([1, NO_LABEL]), ["noise", "FM", "OOK"])
    np.testing.assert_array_equal(rows, [[0, 1, 0], [0, 0.5, 0.5]])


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
