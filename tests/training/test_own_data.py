"""Training on a set of one's own."""

import json
import tracemalloc

import numpy as np
import pytest

import amrclassify
from amrclassify.errors import InputError
from amrclassify.models.spec import read_spec
from amrtrain import corpora
from amrtrain.batches import Signals
from amrtrain.cli import main
from amrtrain.examples import load_examples
from amrtrain.recipe import read_recipe
from amrtrain.splits import hold_out
from amrtrain.training_data import teacher_for, training_data
from own_sets import own_arrays, own_example
from toy_training import toy_recipe, toy_recipe_file

MODEL = "own.safetensors"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def train(recipe, data, *options):
    assert main(["train", recipe, "--data", data, "-o", MODEL, "--device", "cpu", *options]) == 0


def figures(capsys, *arguments):
    capsys.readouterr()
    assert main(["evaluate", MODEL, *arguments, "--json"]) == 0
    return json.loads(capsys.readouterr().out)


@pytest.mark.parametrize("recipe", ["conv-rml", "conv-field"])
def test_two_labels_of_long_examples_are_learnt_and_named_in_a_stream(capsys, recipe):
    np.savez("own.npz", **own_arrays(200))
    np.savez("unseen.npz", **own_arrays(100, first=1000))
    train(recipe, "own.npz", "--steps=60", "--set=batch_windows=64", "--set=compile=false", "--set=bfloat16=false")
    assert figures(capsys, "unseen.npz")["overall"]["accuracy"] > 0.95
    assert figures(capsys, "--test-part")["overall"]["count"] == 40
    named = [amrclassify.classify(own_example(index, 8192), model=MODEL).label for index in (2000, 2001)]
    assert named == ["telemetry", "pager"]


def test_the_block_loads_it(time_limit):
    gr = pytest.importorskip("gnuradio.gr")
    from gnuradio import amrclassify as our_blocks
    from gnuradio import blocks

    np.savez("own.npz", **own_arrays(200, ["télémétrie", "pager"]))
    train("conv-rml", "own.npz", "--steps=60", "--set=batch_windows=64", "--set=bfloat16=false")
    samples = np.concatenate([own_example(index, 16384) for index in (2000, 2001)])
    flowgraph, sink = gr.top_block(), blocks.vector_sink_c()
    flowgraph.connect(blocks.vector_source_c(samples), our_blocks.classifier(MODEL, live=False), sink)
    flowgraph.run()
    tags = map(gr.tag_to_python, sink.tags())
    assert list(dict.fromkeys(tag.value for tag in tags if tag.key == "modulation")) == ["télémétrie", "pager"]


@pytest.mark.parametrize("labels", [["telemetry", "pager"], ["QPSK", "CPFSK"]], ids=["others", "a few of its own"])
def test_a_teacher_of_other_signals_is_left_out(capsys, labels):
    np.savez("own.npz", **own_arrays(20, labels))
    train("kgnn-rml", "own.npz", "--steps=1", "--set=batch_windows=8")
    assert "conv-rml has other labels than own.npz, so it is left out" in capsys.readouterr().err
    spec = read_spec(MODEL)
    assert (spec.labels, spec.training["taught"]) == (tuple(sorted(labels)), False)


@pytest.mark.parametrize(("corpus", "recipe"), [("rml2016a", "kgnn-paper"), ("rml2016b", "ahfn-rml")])
def test_deepsigs_files_give_their_own_labels_to_either_recipe(tmp_path, corpus, recipe):
    corpora.generate(corpus, 1, seed=0).save(tmp_path / "set.pkl")
    recipe = read_recipe(recipe, {"data_file": "set.pkl"})
    data = training_data(recipe)
    assert (data.labels, data.corpus) == (corpora.CORPORA[corpus].labels, corpus)
    assert bool(teacher_for(recipe, data, pytest.fail)) == bool(recipe.teacher)


def test_part_of_a_generated_set_keeps_its_front_end(tmp_path):
    examples = corpora.generate("cumulant", 1, seed=0)
    kept = examples.truth()[0][:2]
    examples.subset(np.isin(examples.truth()[0], kept)).save(tmp_path / "part.npz")
    data = training_data(toy_recipe(data_file="part.npz"))
    assert (set(data.labels), data.front_end, data.corpus) == (set(kept), corpora.CORPORA["cumulant"].front_end, None)


def test_no_window_of_a_held_out_example_is_trained_on(tmp_path):
    np.savez("own.npz", **own_arrays(50))
    training, validation = hold_out(load_examples(tmp_path / "own.npz"), toy_recipe(validation_per_key=100))
    assert (len(training.windows), len(validation.windows)) == (40 * 8, 10 * 8)
    assert not {row.tobytes() for row in training.windows} & {row.tobytes() for row in validation.windows}


@pytest.mark.parametrize(
    ("count", "labels", "cause"),
    [(20, ["a"], "under two labels"), (4, ["a", "b"], "too small"), (20, ["a", ""], "none of them empty")],
)
def test_a_set_that_cannot_make_a_model_is_refused_before_training(capsys, tmp_path, count, labels, cause):
    np.savez("own.npz", **own_arrays(count, labels))
    assert main(["train", toy_recipe_file(tmp_path, corpus=None, steps=10**9), "--data", "own.npz"]) == 2
    assert cause in capsys.readouterr().err


def write_rml2018(path, windows, columns, classes=24, **storage):
    h5py = pytest.importorskip("h5py")
    with h5py.File(path, "w") as file:
        file.create_dataset("X", data=np.stack([windows.real, windows.imag], 2), **storage)
        file["Y"], file["Z"] = np.eye(classes, dtype=np.int64)[columns], np.full((len(windows), 1), 6)


@pytest.mark.parametrize("storage", [{}, {"chunks": (1, 1024, 2), "compression": "gzip"}])
def test_rml2018s_layout_gives_the_bags_that_an_npz_gives(tmp_path, storage):
    arrays = own_arrays(6, ["QPSK", "GMSK"])
    np.savez("own.npz", **arrays, snr=[6] * 6)
    write_rml2018("own.hdf5", arrays["windows"], [4, 22] * 3, **storage)
    kept = np.array([0, 1, 1, 0, 1, 1], bool)
    npz, hdf5 = (Signals(load_examples(tmp_path / f).subset(kept), ["QPSK", "GMSK"]) for f in ("own.npz", "own.hdf5"))
    assert np.array_equal(npz.snr, hdf5.snr)
    for ours, theirs in zip(*(each.draw(np.random.default_rng(0), 20, 3) for each in (npz, hdf5)), strict=True):
        assert np.array_equal(ours, theirs)


def test_training_in_epochs_on_hdf5(capsys):
    write_rml2018("own.h5", own_arrays(200)["windows"], [0, 1] * 100, classes=2)
    train("kgnn-paper", "own.h5", "--set=architecture=conv", "--set=epochs=8", "--set=batch_windows=16")
    found = figures(capsys, "--test-part")
    assert (found["labels"], found["by_snr"]["6"]["count"]) == (["0", "1"], 40)
    assert found["overall"]["accuracy"] > 0.9


def test_hdf5_samples_stay_in_the_file(tmp_path):
    h5py = pytest.importorskip("h5py")
    with h5py.File("huge.h5", "w") as file:
        file.create_dataset("X", (2400, 2**20, 2), np.float32, chunks=(1, 1024, 2))  # 20 GB, none of it written
        file["Y"] = np.eye(24, dtype=np.int64).repeat(100, 0)
    tracemalloc.start()
    try:
        training, _ = hold_out(load_examples(tmp_path / "huge.h5"), toy_recipe())
        bags, *_ = Signals(training, np.unique(training.label).tolist()).draw(np.random.default_rng(0), 64, 8)
        assert bags.shape == (64, 8, 128) and tracemalloc.get_traced_memory()[1] < 1e7
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"Y": None}, "lacks Y"),
        ({"X": np.zeros((2, 2, 1024))}, "X is float64 of shape"),
        ({"Y": np.ones((2, 24))}, "not one-hot"),
        ({"Y": [[3], [5]]}, "not one-hot"),
        ({"Z": [1, 2, 3]}, "Z has shape"),
        ({"X": np.full((2, 128, 2), np.nan)}, "NaN or infinity in frame 0"),
    ],
)
def test_other_hdf5_files_are_refused(tmp_path, change, cause):
    with pytest.importorskip("h5py").File("own.h5", "w") as file:
        arrays = {"X": np.zeros((2, 128, 2)), "Y": np.eye(2)} | change
        file.update({name: array for name, array in arrays.items() if array is not None})
    with pytest.raises(InputError, match=cause):
        load_examples(tmp_path / "own.h5").samples(np.array([0]), 128)
