"""From a model's outputs to a label, a family and an open-set score."""

import json

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given
from hypothesis import strategies as st
from safetensors import safe_open

from amrclassify import ModelError, load
from amrclassify.labels import LABEL_TABLE
from amrclassify.models.catalogue import locate
from amrclassify.pipeline.verdicts import Judge

LABELS = ["noise", "QAM16", "QAM64", "APSK32", "FSK2", "FM"]


@pytest.mark.parametrize(
    ("outputs", "label", "family", "novelty"),
    [
        ([0, 0.05, 0, 0, 0.9, 0.05, 0], "FSK2", "FSK", 0),
        ([0, 0.3, 0.35, 0.3, 0.05, 0, 0], "unknown", "QAM", 0),
        ([0, 0.3, 0, 0, 0.35, 0.35, 0], "unknown", None, 0),
        ([0, 0, 0, 0, 0.45, 0, 0.55], "unknown", None, 0.55),
        ([0.5, 0, 0, 0, 0.5, 0, 0], "FSK2", "FSK", 1 / 21),
        ([0.98, 0, 0, 0, 0.02, 0, 0], "unknown", None, 0.049 / 0.069),
    ],
)
def test_the_family_is_given_only_when_it_is_sure(outputs, label, family, novelty):
    verdict = Judge(LABELS, 0.4).verdict_on_a_signal(np.array(outputs))
    assert (verdict.label, verdict.family, verdict.novelty) == (label, family, pytest.approx(novelty))


@given(st.integers(0, 1000))
def test_probabilities_add_up_and_a_threshold_of_zero_always_names(seed):
    verdict = Judge(LABELS, 0).verdict_on_a_signal(np.random.default_rng(seed).dirichlet(np.full(7, 0.3)))
    assert list(verdict.probabilities) == LABELS and sum(verdict.probabilities.values()) == pytest.approx(1)
    assert verdict.confidence == verdict.probabilities[verdict.label] == max(verdict.probabilities.values())


def test_the_model_file_holds_the_label_table(model):
    assert model.spec.label_table == {label: LABEL_TABLE[label] for label in model.labels}


@pytest.mark.parametrize("facts", [{"family": 3}, {"family": "FSK", "measurements": "guess"}, []])
def test_a_damaged_label_table_is_refused(facts, tmp_path):
    with safe_open(locate("default"), "numpy") as stored:
        fields = json.loads(stored.metadata()["amrclassify"]) | {"label_table": {"FSK2": facts}}
    path = tmp_path / "damaged.safetensors"
    safetensors.numpy.save_file(
        safetensors.numpy.load_file(locate("default")), path, {"amrclassify": json.dumps(fields)}
    )
    with pytest.raises(ModelError, match="not a readable"):
        load(path)
