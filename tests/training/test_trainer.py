import itertools
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from amrclassify import load
from amrclassify.errors import InputError
from amrclassify.models.spec import read_spec
from amrtrain import corpora
from amrtrain.checkpoints import checkpoint_path
from amrtrain.corpora.rml2016 import LABELS_A
from amrtrain.feeds import EpochFeed, RandomFeed
from amrtrain.optimisers import orthogonalised
from amrtrain.plateau import Plateau
from amrtrain.recipe import read_recipe, shipped_recipes
from amrtrain.splits import split
from amrtrain.trainer import Trainer
from amrtrain.training_data import training_data
from toy_training import TOY_AHFN, same_weights, toy_recipe


@pytest.fixture
def output(tmp_path):
    return tmp_path / "toy.safetensors"


@pytest.mark.parametrize("optimiser", ["adamw", "muon"])
def test_training_learns_and_the_file_records_its_budget(output, optimiser):
    recipe = toy_recipe(steps=300, per_key=50, fresh_every=150, learning_rate=0.02, optimiser=optimiser)
    accuracy = Trainer(recipe, "cpu").run(output)
    assert accuracy > 0.3  # chance is 0.09
    training = read_spec(output).training
    assert (training["steps"], training["windows"], training["validation_accuracy"]) == (300, 300 * 64, accuracy)
    unseen = corpora.generate("rml2016a", 5, seed=9)
    assert np.mean(np.array(LABELS_A)[load(output, "cpu").predict(unseen.windows).argmax(1)] == unseen.label) > 0.3


def test_a_second_round_starts_from_the_first_rounds_weights_and_keeps_its_record(tmp_path, output):
    first = Trainer(toy_recipe(steps=3), "cpu")
    first.run(output)
    second = Trainer(toy_recipe(steps=2, seed=5, start_from=str(output)), "cpu")
    for name, weight in first.network.state_dict().items():
        assert torch.equal(weight, second.network.state_dict()[name])
    second.run(tmp_path / "second.safetensors")
    assert read_spec(tmp_path / "second.safetensors").training["earlier_run"] == read_spec(output).training


def test_a_second_round_refuses_another_network():
    with pytest.raises(InputError, match="another network"):
        Trainer(toy_recipe(steps=2, start_from="kgnn-rml"), "cpu")


def test_a_time_budget_ends_the_run(output, monkeypatch):
    ticks = itertools.count(step=0.05)
    monkeypatch.setattr("amrtrain.trainer.time", SimpleNamespace(perf_counter=lambda: next(ticks)))
    trainer = Trainer(toy_recipe(steps=10**9, minutes=0.005), "cpu")
    clock = []
    trainer.run(output, lambda loss: clock.append(trainer.seconds))
    assert [seconds >= 0.3 for seconds in clock] == [False] * (len(clock) - 1) + [True]


@pytest.mark.parametrize(
    "changes",
    [
        {"augment": True, "focus_labels": ["QAM16"], "optimiser": "muon"},
        {"steps": None, "epochs": 4, "batch_windows": 200, "plateau_patience": 1},
        {"architecture": "ahfn", "settings": TOY_AHFN, "batch_windows": 16},  # with dropout
    ],
    ids=["fresh", "epochs", "ahfn"],
)
def test_a_resumed_run_equals_an_unbroken_one(tmp_path, output, changes):
    recipe = toy_recipe(**changes)
    Trainer(recipe, "cpu").run(tmp_path / "unbroken.safetensors")
    first = Trainer(recipe, "cpu")
    for _ in range(7):
        first.train_step()
    assert first.run(output, pause_after=0) is None
    assert not output.exists()

    second = Trainer(recipe, "cpu")
    second.resume(checkpoint_path(output))
    assert second.step == 7
    second.run(output)
    assert same_weights(output, tmp_path / "unbroken.safetensors")
    assert not checkpoint_path(output).exists()


def test_resume_refuses_another_recipe_but_takes_another_budget(tmp_path):
    path = tmp_path / "toy.checkpoint"
    Trainer(toy_recipe(), "cpu").save_checkpoint(path)
    Trainer(toy_recipe(steps=20), "cpu").resume(path)
    with pytest.raises(InputError, match="another seed"):
        Trainer(toy_recipe(seed=1), "cpu").resume(path)


@pytest.mark.parametrize("content", [b"", b"not a checkpoint", Path("an object")])
def test_resume_refuses_a_file_that_is_no_checkpoint(tmp_path, content):
    path = tmp_path / "toy.checkpoint"
    if isinstance(content, bytes):
        path.write_bytes(content)
    else:
        torch.save({"recipe": content}, path)
    with pytest.raises(InputError, match="not a readable checkpoint"):
        Trainer(toy_recipe(), "cpu").resume(path)


def test_a_diverged_run_stops_and_writes_no_model(output):
    with pytest.raises(InputError, match="lower `learning_rate`"):
        Trainer(toy_recipe(learning_rate=1e30), "cpu").run(output)
    assert not output.exists()


@pytest.mark.parametrize("shape", [(16, 48), (48, 16)])
def test_muons_step_keeps_the_singular_vectors_and_evens_out_the_values(shape):
    gradient = torch.randn(shape, generator=torch.Generator().manual_seed(0))
    left, _, right = torch.linalg.svd(gradient, full_matrices=False)
    values = left.T @ orthogonalised(gradient) @ right.T
    torch.testing.assert_close(values, values.diag().diag(), atol=1e-4, rtol=0)
    assert 0.65 < values.diag().min() < values.diag().max() < 1.25


def feed_of(kind, recipe):
    return kind(recipe, training_data(recipe))


def drawn(feed, step, progress=0.0):
    bags, targets, _ = feed.batch(np.random.default_rng(0), step, progress)
    return [bag.tobytes() for bag in bags], targets


def test_fresh_sets_replace_each_other_and_validation_shares_no_window():
    feed = feed_of(RandomFeed, toy_recipe(batch_windows=4000, per_key=1))
    first, same, second = (set(drawn(feed, step)[0]) for step in (0, 3, 4))
    assert first == same
    assert not first & second
    assert not (first | second) & {window.tobytes() for window in feed.validation().examples.windows}


@pytest.mark.parametrize("name", ["set.npz", "set.pkl"])
def test_stored_data_is_all_that_training_draws(tmp_path, name):
    stored = corpora.generate("rml2016a", 1, seed=4)
    stored.save(tmp_path / name)
    feed = feed_of(RandomFeed, toy_recipe(data_file=str(tmp_path / name)))
    truth = {window.tobytes(): label for window, label in zip(stored.windows, stored.label, strict=True)}
    bags, targets = drawn(feed, 1000)
    assert [truth[bag] for bag in bags] == [LABELS_A[target] for target in targets]


def test_the_focus_fades_before_the_end():
    feed = feed_of(RandomFeed, toy_recipe(batch_windows=4000, focus_labels=["QAM16"], focus_share=0.5))
    first, last = (np.mean(drawn(feed, 0, progress)[1] == LABELS_A.index("QAM16")) for progress in (0, 0.8))
    assert (first, last) == pytest.approx((0.5 + 0.5 / 11, 1 / 11), abs=0.03)


def test_hard_snrs_take_their_share_to_the_end(tmp_path):
    stored = corpora.generate("rml2016a", 1, seed=4)
    stored.save(tmp_path / "set.npz")
    snr = {window.tobytes(): level for window, level in zip(stored.windows, stored.snr, strict=True)}
    feed = feed_of(RandomFeed, toy_recipe(data_file=str(tmp_path / "set.npz"), batch_windows=4000, hard_snrs=[-10, 0]))
    assert np.mean([-10 <= snr[bag] <= 0 for bag in drawn(feed, 0, 0.99)[0]]) == pytest.approx(
        0.6 + 0.4 * 0.3, abs=0.03
    )


def test_a_kgnn_checkpoint_that_states_no_settings_resumes_without_the_aggregator(tmp_path, output):
    path, plain = tmp_path / "toy.checkpoint", {"blocks": 1, "aggregator": False, "ffn_width": 48}
    Trainer(toy_recipe(architecture="kgnn", settings=plain, steps=2), "cpu").save_checkpoint(path)
    state = torch.load(path)
    del state["settings"], state["labels"]
    state["recipe"]["settings"] = {"blocks": 1}
    torch.save(state, path)
    trainer = Trainer(toy_recipe(architecture="kgnn", settings={"blocks": 1}, steps=2), "cpu")
    trainer.resume(path)
    trainer.run(output)
    assert read_spec(output).settings.items() >= plain.items()


def test_a_student_follows_its_teacher_instead_of_the_labels(tmp_path, output):
    teacher = tmp_path / "teacher.safetensors"
    biased = Trainer(toy_recipe(steps=1), "cpu")
    biased.network.head.classifier.bias.data[3] = 20
    biased.run(teacher)
    Trainer(toy_recipe(teacher=str(teacher), teacher_share=1, steps=40, learning_rate=0.05), "cpu").run(output)
    assert (load(output, "cpu").predict(corpora.generate("rml2016a", 1, 0).windows).argmax(1) == 3).all()
    # 10b lacks the label before it, so the teacher's fourth label is the student's third.
    recipe = toy_recipe(teacher=str(teacher), teacher_share=1, steps=40, learning_rate=0.05, corpus="rml2016b")
    Trainer(recipe, "cpu").run(output)
    assert (load(output, "cpu").predict(corpora.generate("rml2016a", 1, 0).windows).argmax(1) == 2).all()
    with pytest.raises(InputError, match="other labels"):
        Trainer(toy_recipe(teacher=str(teacher), corpus="cumulant-paper"), "cpu")


def test_the_split_is_disjoint_and_even_and_shots_leave_the_test_part_alone():
    examples = corpora.generate("rml2016a", 20, seed=0)
    parts = split(examples, toy_recipe(epochs=1))
    assert sorted(np.concatenate([part.signal for part in parts])) == list(examples.signal)
    few = split(examples, toy_recipe(epochs=1, shots=3))
    for part, per_key in zip([*parts, *few], [12, 4, 4, 3, 3, 4], strict=True):
        assert set(np.unique(np.char.add(part.label, part.snr.astype(str)), return_counts=True)[1]) == {per_key}
    assert np.array_equal(few.test.signal, parts.test.signal)
    with pytest.raises(InputError, match="fewer `shots`"):
        split(examples, toy_recipe(epochs=1, shots=13))


def test_an_epoch_takes_each_training_window_once_in_a_new_order():
    feed = feed_of(EpochFeed, toy_recipe(epochs=2, batch_windows=220))
    assert feed.steps_per_epoch == 3
    first, second = ([bag for step in steps for bag in drawn(feed, step)[0]] for steps in (range(3), range(3, 6)))
    assert len(set(first)) == 660
    assert set(first) == set(second)
    assert first != second


def test_the_rate_halves_on_each_plateau_down_to_its_floor():
    recipe = toy_recipe(epochs=9, plateau_patience=2, lowest_learning_rate=0.2)
    plateau, rates = Plateau(1.0), []
    for accuracy in (0.1, 0.1, 0.1, 0.2, 0.1, 0.1, 0.1, 0.1):
        plateau.end_epoch(recipe, accuracy, torch.nn.Identity())
        rates.append(plateau.learning_rate)
    assert rates == [1, 1, 0.5, 0.5, 0.5, 0.25, 0.25, 0.2]


def test_early_stopping_keeps_the_best_epoch(output, monkeypatch):
    trainer = Trainer(toy_recipe(steps=None, epochs=50, stop_patience=2, batch_windows=330), "cpu")
    scripted, biases = iter([0.1, 0.3, 0.2, 0.2, 0.2]), []

    def validate():
        biases.append(trainer.network.head.classifier.bias.detach().clone())
        return next(scripted)

    monkeypatch.setattr(trainer, "validate", validate)
    assert trainer.run(output) == 0.3
    assert trainer.step == 4 * 2
    assert torch.equal(load(output, "cpu").network.head.classifier.bias, biases[1])


@pytest.mark.parametrize("name", shipped_recipes())
def test_each_shipped_recipe_reads(name):
    assert read_recipe(name).corpus in corpora.CORPORA
