import json

import numpy as np
import pytest
import torch
from safetensors import safe_open

import amrclassify
from amrclassify import DeviceError, InputError, ModelError
from amrclassify.features.expert import expert_features
from amrclassify.features.lines import line_statistics
from amrclassify.labels import among_labels
from amrclassify.models.catalogue import locate, shipped_models
from amrclassify.models.file import read_network, save_network
from amrclassify.models.spec import read_spec
from amrtrain.recipe import read_recipe
from paths import FROZEN
from scenes import noise, psk

WINDOWS = (psk(128 * 40, sps=3, frequency=0) + noise(128 * 40)).reshape(40, 128)


def test_the_detectors_settings_leave_a_version_1_file_and_the_rest_stay(tmp_path):
    def stored(path):
        with safe_open(path, "numpy") as file:
            return json.loads(file.metadata()["amrclassify"])

    old = stored(FROZEN / "conv-pooled.safetensors")
    save_network(tmp_path / "new", *read_network(FROZEN / "conv-pooled.safetensors"))
    new = stored(tmp_path / "new")
    assert (old["format_version"], new["format_version"]) == (1, 3)
    assert old["front_end"].keys() - new["front_end"].keys() == {"fft_size", "block_frames", "longest_segment_frames"}
    assert all(new["front_end"][key] == old["front_end"][key] for key in old["front_end"].keys() & new["front_end"])
    np.testing.assert_array_equal(
        *(
            amrclassify.load(path, "cpu").predict(WINDOWS)
            for path in (FROZEN / "conv-pooled.safetensors", tmp_path / "new")
        )
    )


@pytest.mark.parametrize("name", shipped_models())
class TestShipped:
    def test_predict_takes_any_scale_and_each_window_alone(self, name):
        model = amrclassify.load(name, "cpu")
        probabilities = model.predict(WINDOWS)
        assert probabilities.shape == (40, len(model.labels))
        np.testing.assert_allclose(probabilities.sum(1), 1, atol=1e-5)
        gains = 2.0 ** np.linspace(-80, 80, 40).round()[:, None]
        np.testing.assert_allclose(model.predict(WINDOWS * gains), probabilities, atol=1e-4)
        np.testing.assert_allclose(model.predict(WINDOWS[7:8]), probabilities[7:8], atol=1e-2)
        assert np.isfinite(model.predict(np.zeros((1, 128), complex))).all()
        assert model.predict(WINDOWS[:0]).shape == (0, len(model.labels))

    def test_folding_the_batch_norms_changes_nothing(self, name):
        with torch.no_grad():
            spec, network = read_network(locate(name))
            expected = (network.eval()(torch.from_numpy(WINDOWS)[:, None]) / spec.temperature).softmax(1)
        errors = np.abs(
            amrclassify.load(name, "cpu").predict(WINDOWS) - among_labels(expected.numpy(), spec.labels)
        ).max(1)
        assert np.quantile(errors, 0.8) < (5e-3 if name == "conv-rml" else 1e-4)  # it may run in bfloat16

    def test_it_is_small_and_came_from_the_committed_recipe(self, name):
        assert locate(name).stat().st_size < 5e6
        training = read_spec(locate(name)).training
        while "earlier_run" in training:  # scripts/train-rml gives two of them more rounds
            training = training["earlier_run"]
        stored, committed = training["recipe"], read_recipe(name)
        assert stored == json.loads(json.dumps({key: getattr(committed, key) for key in stored}))


@pytest.mark.parametrize("path", sorted(FROZEN.glob("*.safetensors")), ids=lambda path: path.stem)
def test_stored_models_give_what_they_always_gave(path):
    """Never regenerate these files: they stand for the models that users have saved."""
    expected = json.loads(path.with_suffix(".json").read_text())
    model = amrclassify.load(path, "cpu")
    np.testing.assert_allclose(model.predict(WINDOWS[:4]), expected["predict"], atol=1e-3)
    signal = amrclassify.classify(psk(8000) + noise(8000), model=model).signals[0]
    np.testing.assert_allclose(list(signal.probabilities.values()), expected["classify"], atol=0.02)


def test_the_mean_of_statistics_sharpens_the_decision(model):
    bags = (psk(128 * 64, 8, sps=3, frequency=0) + noise(128 * 64, 0.3)).reshape(2, 32, 128)
    pooled = model.decide(model.embed(bags, np.tile(expert_features(bags.ravel()), (2, 1))).mean(0, keepdims=True))[
        0, model.labels.index("8PSK")
    ]
    assert pooled > 0.9 > model.predict(bags[0])[:, model.labels.index("8PSK")].mean()


@pytest.mark.parametrize("name", ["conv-field", "kgnn-field", "ahfn-field"])
@pytest.mark.parametrize("length", [3, 70])  # the second is more than a batch
def test_a_bags_row_is_the_same_alone_among_others_and_in_parts(name, length):
    model = amrclassify.load(name, "cpu")
    bags = (psk(128 * 210) + noise(128 * 210)).reshape(-1, length, 128)
    together = model.embed(bags)
    np.testing.assert_allclose(model.embed(bags[1:2]), together[1:2], rtol=1e-4, atol=1e-5)
    with torch.no_grad():
        np.testing.assert_allclose(model.network.embed(torch.from_numpy(bags)), together, rtol=1e-4, atol=1e-5)


def test_a_power_of_psk_has_its_line():
    def first_lines(order):
        return line_statistics(torch.from_numpy(psk(4096, order, 3, 0.01))[None])[0, [3, 6]]

    (bpsk_second, _), (qpsk_second, qpsk_fourth), (_, psk8_fourth) = map(first_lines, (2, 4, 8))
    assert bpsk_second > qpsk_second + 1.5
    assert qpsk_fourth > psk8_fourth + 1


def test_loading_leaves_the_callers_random_stream_alone():
    state = torch.get_rng_state()
    amrclassify.load(device="cpu")
    assert torch.equal(state, torch.get_rng_state())


@pytest.mark.parametrize(
    "windows", [np.zeros(128, complex), np.zeros((3, 127), complex), np.zeros((3, 2, 128)), np.zeros((3, 128))]
)
def test_windows_of_the_wrong_shape_or_type(model, windows):
    with pytest.raises(InputError, match=r"complex windows of shape \(n, 128\)"):
        model.predict(windows)


def test_windows_that_are_not_finite(model):
    with pytest.raises(InputError, match="NaN"):
        model.predict(np.full((1, 128), np.nan, complex))


def test_an_unknown_model_lists_the_known():
    with pytest.raises(ModelError, match=r"unknown model 'kgn'.*kgnn-field"):
        amrclassify.load("kgn")


@pytest.mark.parametrize(("device", "cause"), [("tpu", "unknown device"), ("cuda:99", "no GPU")])
def test_bad_devices(device, cause):
    with pytest.raises(DeviceError, match=cause):
        amrclassify.load(device=device)
