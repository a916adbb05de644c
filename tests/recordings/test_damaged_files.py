"""Whatever a file holds, a reader gives sound values or one line of refusal, and runs nothing."""

import contextlib
import io
import json
import pickle
import tarfile
import tracemalloc
import zipfile
from dataclasses import asdict, fields
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import soundfile
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import amrclassify
from amrclassify import AmrError, InputError, ModelError, open_recording
from amrclassify.frontend.settings import FrontEndSettings
from amrclassify.models.catalogue import shipped_models
from amrclassify.models.file import read_network
from amrclassify.models.spec import read_spec
from amrclassify.output.sidecar import annotate_recording
from amrtrain.checkpoints import read_checkpoint, write_checkpoint
from amrtrain.examples import Examples, load_examples
from amrtrain.recipe import read_recipe, shipped_recipes
from paths import FROZEN
from saved import auxi, wav_bytes, write_sigmf
from scenes import noise, psk

SAMPLES = psk(4096) + noise(4096)
EXAMPLES = Examples(SAMPLES[:256].reshape(2, 128), np.array(["a", "b"]), np.zeros(2), np.arange(2))
RECIPE = read_recipe("conv-rml")
BUDGET = "architecture: conv\ncorpus: field\nsteps: 1\n"

odd_values = st.recursive(
    st.sampled_from(
        [None, True, "", "x", "\0", "\ud800", 0, 1, -1, 0.5, 64, 8192, 10**9, 10**400, 1e308, float("nan")]
    ),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.just("key"), inner),
    max_leaves=3,
)
damage = st.tuples(
    st.lists(st.tuples(st.integers(0, 700), st.binary(min_size=1, max_size=4)), max_size=3),
    st.none() | st.integers(0, 3000),
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("damaged")


@contextlib.contextmanager
def sound_or_refused():
    try:
        yield
    except AmrError as refusal:
        assert "\n" not in str(refusal) and len(str(refusal)) < 600


def damaged(path, content, changes, kept):
    content = bytearray(content)
    for position, patch in changes:
        position %= len(content)
        content[position : position + len(patch)] = patch
    path.write_bytes(content[:kept])
    return path


def changed_model(path, source="conv-pooled", weights=(), **changes):
    """Dictionaries are merged into the stored ones."""
    source = FROZEN / f"{source}.safetensors"
    stored = json.loads(read_spec(source).to_metadata()["amrclassify"])
    for key, value in changes.items():
        stored[key] = stored[key] | value if isinstance(value, dict) and isinstance(stored.get(key), dict) else value
    tensors = safetensors.torch.load_file(source) | dict(weights)
    safetensors.torch.save_file(tensors, path, {"amrclassify": json.dumps(stored)})
    return path


class Bomb:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


@settings(max_examples=60)
@given(damage=damage)
@pytest.mark.parametrize(
    "name", ["a.wav", "a.npy", "a.flac", "a.au", "a.sigmf-meta", "a.sigmf", "a.sigmf.gz", "a.sigmf.zip"]
)
def test_recordings(folder, name, damage):
    meta = write_sigmf(folder / "a", "cf32_le", SAMPLES[:99], captures=[{"core:sample_start": 0}])
    stream, pair = io.BytesIO(), [meta, meta.with_suffix(".sigmf-data")]
    if name == "a.npy":
        np.save(stream, SAMPLES[:99])
    elif name in ("a.flac", "a.au"):
        soundfile.write(stream, SAMPLES[:999].view(np.float32).reshape(-1, 2) / 4, 8000, format=name[2:])
    elif name in ("a.sigmf", "a.sigmf.gz"):
        with tarfile.open(fileobj=stream, mode="w:gz" if "gz" in name else "w") as archive:
            for file in pair:
                archive.add(file, file.name)
    elif name == "a.sigmf.zip":
        with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
            for file in pair:
                archive.write(file, file.name)
    else:
        stream.write(wav_bytes(bytes(range(256)), auxi(1)) if name == "a.wav" else meta.read_bytes())
    with sound_or_refused():
        recording = open_recording(damaged(folder / name, stream.getvalue(), *damage))
        assert sum(map(len, recording.chunks())) == recording.length > 0


@settings(max_examples=15)
@given(value=odd_values)
@pytest.mark.parametrize(
    "key",
    [
        "datatype",
        "sample_rate",
        "num_channels",
        "offset",
        "dataset",
        "trailing_bytes",
        "extensions",
        "sample_start",
        "header_bytes",
        "global_index",
        "frequency",
        "datetime",
        "sample_count",
        "label",
        "freq_lower_edge",
    ],
)
def test_any_value_in_sigmf_metadata(folder, key, value):
    entry = {"core:sample_start": 0, "core:label": "a", "core:freq_upper_edge": 1, f"core:{key}": value}
    path = write_sigmf(folder / "b", "cf32_le", SAMPLES, {f"core:{key}": value}, [entry], [entry])
    with sound_or_refused():
        recording = open_recording(path)
        assert sum(map(len, recording.chunks())) == recording.length
        assert all(0 <= found.start < found.start + found.length <= recording.length for found in recording.annotations)
        if key in ("extensions", "label"):
            annotate_recording(recording, [])


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"format_version": 99, "surplus": 1}, "newer than this release"),
        ({"architecture": "os:system"}, "no network that this release knows"),
        ({"labels": ["one"]}, "no network that this release knows"),
        ({"labels": "abc"}, "`labels` is 'abc': give a list"),
        ({"labels": ["a", "\ud800", "b"]}, "`labels`"),
        ({"labels": ["a", "a", "b"]}, "twice"),
        ({"labels": ["a", None, "b"]}, "4096 names"),
        *[({"temperature": value}, "temperature") for value in (0, -1, float("nan"), "1")],
        ({"front_end": {"surplus": 1}}, "not a readable amrclassify model"),
        ({"format_version": 2, "front_end": {"fft_size": 1024}}, "fft_size"),
        ({"front_end": {"bag_windows": 2**40}}, "bag_windows"),
        ({"front_end": {"occupancy": 1e-9}}, "occupancy"),
        ({"settings": {"layers": [[10**9, 4, 2]]}}, "`layers` is ..1000000000.*from 1 to 8192"),
        ({"settings": {"layers": [[8, 4, 2]] * 10**4}}, "up to 128 in a list"),
        ({"settings": {"layers": [[8192, 8192, 1]] * 100}}, "which it lacks"),  # 200 TB of weights
        ({"source": "kgnn-window", "settings": {"blocks": 10**6}}, "blocks"),
        ({"source": "kgnn-window", "settings": {"neighbours": -1}}, "neighbours"),
        ({"source": "ahfn-window", "settings": {"reach": 8000}}, "reach"),
        ({"weights": {"encoder.layers.0.bias": torch.full([8], torch.nan)}}, "NaN"),
        ({"weights": {"encoder.layers.1.running_var": -torch.ones(8)}}, "NaN"),
    ],
)
def test_a_model_that_asks_too_much_or_makes_no_sense(folder, changes, cause):
    with pytest.raises(ModelError, match=cause):
        amrclassify.load(changed_model(folder / "model", **changes), "cpu")


@pytest.mark.parametrize("name", shipped_models())
def test_shipped_models_pass_the_checks_that_loading_spares_them(tmp_path, name):
    (tmp_path / "copy").symlink_to(shipped_models()[name])
    assert read_network(tmp_path / "copy")[0] == read_network(shipped_models()[name])[0]


@settings(max_examples=60)
@given(damage=damage)
def test_damaged_models(folder, damage):
    path = damaged(folder / "model", (FROZEN / "conv-pooled.safetensors").read_bytes(), *damage)
    with sound_or_refused():
        assert np.isfinite(amrclassify.load(path, "cpu").predict(SAMPLES.reshape(-1, 128))).all()
        assert damage[1] is None


@settings(max_examples=150)
@given(
    st.sampled_from(
        [(key,) for key in asdict(read_spec(FROZEN / "conv-pooled.safetensors"))]
        + [("format_version",), ("settings", "layers")]
        + [("front_end", constant.name) for constant in fields(FrontEndSettings)]
    ),
    odd_values,
)
def test_any_value_in_a_models_metadata(folder, keys, value):
    path = changed_model(folder / "model", **{keys[0]: {keys[1]: value} if keys[1:] else value})
    with sound_or_refused():
        assert 0 <= amrclassify.classify(SAMPLES, model=path, device="cpu").confidence <= 1


@settings(max_examples=60)
@given(damage=damage)
@pytest.mark.parametrize("name", ["set.npz", "set.pkl"])
def test_damaged_data_sets(folder, name, damage):
    EXAMPLES.save(folder / name)
    with sound_or_refused():
        examples = load_examples(damaged(folder / name, (folder / name).read_bytes(), *damage))
        assert examples.windows.shape == (len(examples.label), 128) and np.isfinite(examples.windows).all()


@pytest.mark.parametrize(
    "content",
    [
        b"\x80\x02}r\xff\xff\xff\x07.",  # the 134-millionth entry of the memo
        b"\x80\x05\x96" + (2**30).to_bytes(8, "little"),  # a gigabyte that is not there
        pickle.dumps(dict.fromkeys([("a", snr) for snr in range(3000)], np.zeros((300, 2, 128), np.float32))),
    ],
    ids=["memo", "bytearray", "one array many times"],
)
def test_a_small_pickle_cannot_fill_the_memory(tmp_path, content):
    (tmp_path / "set.pkl").write_bytes(content)
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match="not an RML2016 pickle"):
            load_examples(tmp_path / "set.pkl")
        assert tracemalloc.get_traced_memory()[1] < 2e7
    finally:
        tracemalloc.stop()


@settings(max_examples=40)
@given(st.integers(0, 9999), st.integers(1, 255))
def test_a_changed_byte_never_reaches_a_resumed_run(folder, position, flip):
    path = folder / "run.checkpoint"
    write_checkpoint(path, {"recipe": asdict(RECIPE), "network": {"w": torch.arange(999.0)}, "optimisers": []})
    content = bytearray(path.read_bytes())
    content[position % len(content)] ^= flip
    path.write_bytes(content)
    with sound_or_refused():
        assert torch.equal(read_checkpoint(path, RECIPE)["network"]["w"], torch.arange(999.0))


@pytest.mark.parametrize(
    ("name", "write", "open_"),
    [
        ("a.safetensors", torch.save, amrclassify.load),
        ("a.checkpoint", torch.save, lambda path: read_checkpoint(path, RECIPE)),
        ("a.pkl", lambda bomb, path: path.write_bytes(pickle.dumps(bomb)), load_examples),
        ("a.npz", lambda bomb, path: np.savez(path, windows=[bomb], label=[bomb], snr=[bomb]), load_examples),
        ("a.npy", lambda bomb, path: np.save(path, [bomb]), open_recording),
        (
            "a.yaml",
            lambda bomb, path: path.write_text(f"steps: !!python/object/apply:os.mkdir ['{bomb.path}']"),
            lambda path: read_recipe(str(path)),
        ),
    ],
)
def test_no_file_runs_code(tmp_path, name, write, open_):
    write(Bomb(tmp_path / "ran"), tmp_path / name)
    with pytest.raises(AmrError):
        open_(tmp_path / name)
    assert not (tmp_path / "ran").exists()


@settings(max_examples=60)
@given(damage=damage)
def test_damaged_recipes(folder, damage):
    with sound_or_refused():
        recipe = read_recipe(str(damaged(folder / "a.yaml", shipped_recipes()["conv-rml"].read_bytes(), *damage)))
        assert recipe.learning_rate > 0


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_recipe_as_people_type_it(tmp_path, encoding):
    (tmp_path / "a.yaml").write_text(BUDGET + "learning_rate: 1e-3\nper_key: 2.5e3", encoding, newline="\r\n")
    recipe = read_recipe(str(tmp_path / "a.yaml"))
    assert (recipe.learning_rate, recipe.per_key) == (0.001, 2500)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no lines of"),
        ("corpus: field", "lacks `architecture`"),
        (BUDGET + "steps: 2", "line 4 sets `steps` a second time"),
        (BUDGET + "Learning-rate: 1", "perhaps `learning_rate`"),
        (BUDGET + "epochs: 1.5", "`epochs` is 1.5: give a whole number above zero"),
        (BUDGET + "minutes: .nan", "`minutes` is nan: give a number above zero"),
        (BUDGET + "teacher_share: 2", "`teacher_share` is 2: give a share"),
        (BUDGET + "optimiser: sgd", "`optimiser` is 'sgd': give adamw or muon"),
        (BUDGET + "augment: 1", "`augment` is 1: give true or false"),
        (BUDGET + "teacher: [a]", "`teacher` is .*: give text"),
        (BUDGET + "settings: 3", "`settings` is 3: give a table"),
        (BUDGET + "hard_snrs: [low, 0]", "`hard_snrs` is .*: give the lowest and the highest"),
        (BUDGET + "settings:\n\tblocks: 2", "line 5"),
        (BUDGET + "seed: &a [*a]", "over 10,000 values"),
        (BUDGET + "seed:\n" + "- " * 2000, "cannot build"),
    ],
    ids=lambda value: value[-20:],
)
def test_a_faulty_recipe_names_its_fault(tmp_path, text, cause):
    (tmp_path / "a.yaml").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_recipe(str(tmp_path / "a.yaml"))
