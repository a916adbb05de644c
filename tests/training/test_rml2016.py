import runpy

import numpy as np
import pytest

from amrclassify import load
from amrtrain import corpora
from amrtrain.corpora import rml2016, rml2016_channel
from amrtrain.evaluation import judge
from paths import SHARED

PEERS = SHARED / "peers/peers.py"


@pytest.fixture(scope="module")
def examples():
    return corpora.generate("rml2016a", 100, seed=7)


def windows_of(examples, label, snr):
    return examples.windows[(examples.label == label) & (examples.snr == snr)]


def test_the_layout_is_deepsigs(examples):
    assert examples.windows.shape == (22_000, 128)
    assert examples.windows.dtype == np.complex64
    assert {len(windows_of(examples, label, snr)) for label in rml2016.LABELS_A for snr in range(-20, 20, 2)} == {100}
    np.testing.assert_allclose(np.abs(examples.windows).sum(1), 1, rtol=1e-5)
    assert set(examples.label) - set(corpora.generate("rml2016b", 1, 0).label) == {"AM-SSB"}
    sizes = [20 * len(corpus.labels) * corpus.per_key for corpus in map(corpora.corpus_named, ["rml2016a", "rml2016b"])]
    assert sizes == [220_000, 1_200_000]


def test_a_seed_repeats_and_no_noise_is_used_twice():
    sets = [corpora.generate(*key) for key in [("rml2016a", 2, 0), ("rml2016a", 2, 1), ("rml2016a", 3, 0)]]
    assert np.array_equal(sets[0].windows, corpora.generate("rml2016a", 2, 0).windows)
    sets.append(corpora.generate("rml2016b", 2, 0))
    noise = np.concatenate([examples.windows[examples.snr <= -14] for examples in sets])
    noise /= np.linalg.norm(noise, axis=1, keepdims=True)
    assert np.abs(np.triu(noise @ noise.conj().T, 1)).max() < 0.5


def test_the_channel_follows_the_originals_one_trajectory():
    start, later = rml2016_channel.taps(np.array([0, 30_000])).sum(1)
    assert (abs(start), np.angle(start), abs(later)) == pytest.approx((1.45, -1.45, 2.0), abs=0.02)


@pytest.mark.parametrize("snr", [-2, 2])
@pytest.mark.parametrize(("label", "signal_db"), [("QPSK", 5), ("GFSK", 5), ("PAM4", 12), ("QAM16", 15), ("QAM64", 21)])
def test_the_true_snr_is_twice_the_label_plus_the_signals_power(examples, label, signal_db, snr):
    spectra = np.abs(np.fft.fft(windows_of(examples, label, snr) * np.hanning(128))) ** 2
    over_noise = np.median(spectra.mean(1) / spectra[:, 32:96].mean(1))
    assert 10 * np.log10(over_noise - 1) == pytest.approx(2 * snr + signal_db, abs=2)


def test_am_ssb_is_white_noise_at_every_label(examples):
    spectrum = np.mean(np.abs(np.fft.fft(windows_of(examples, "AM-SSB", 18))) ** 2, 0)
    assert spectrum.max() < 1.5 * spectrum.mean()


def test_over_half_of_wbfm_is_a_bare_carrier(examples):
    windows = windows_of(examples, "WBFM", 18)
    assert 0.45 < np.mean(np.unwrap(np.angle(windows)).std(1) < 0.01) < 0.7


@pytest.mark.skipif(not PEERS.exists(), reason="needs the shared folder's peers")
def test_a_peer_trained_on_the_genuine_set_scores_as_it_does_there(examples):
    right = runpy.run_path(str(PEERS))["Peer"]("awn")(examples.windows) == examples.label
    assert 0.61 <= right.mean() <= 0.64
    for label in ("BPSK", "CPFSK", "GFSK"):
        assert right[(examples.label == label) & (examples.snr >= 0)].mean() >= 0.97


@pytest.mark.parametrize("name", ["conv-rml", "kgnn-rml", "ahfn-rml"])
def test_shipped_weights_classify(examples, name):
    model = load(name, "cpu")
    strong, drowned = (judge(model, examples.rows(examples.snr == snr)) for snr in (10, -20))
    assert np.mean(strong.named == strong.truth) > 0.89
    assert np.mean(drowned.named == drowned.truth) < 0.13  # more would mean that something leaks the label
