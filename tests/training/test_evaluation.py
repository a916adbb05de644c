import json
from dataclasses import replace

import numpy as np
import pytest
import torch

from amrclassify import load
from amrclassify.models.model import Model
from amrclassify.models.network import Network
from amrclassify.models.spec import ModelSpec
from amrtrain import corpora
from amrtrain.costs import costs
from amrtrain.evaluation import Verdicts, judge, metrics, report
from amrtrain.plots import plot_report

VERDICTS = Verdicts(
    ["a", "b", "absent"],
    truth=np.array([0, 0, 1, 1, 1]),
    named=np.array([0, 2, 1, 1, 0]),
    snr=np.array([0, -2, 0, 0, np.nan]),
)


def test_metrics_match_a_worked_example():
    assert metrics(np.array([[20, 5], [10, 15]])) == pytest.approx(
        {"count": 50, "accuracy": 0.7, "precision": 17 / 24, "recall": 0.7, "f1": (8 / 11 + 2 / 3) / 2, "kappa": 0.4}
    )


def test_the_report_covers_each_snr_and_each_class_that_is_present():
    figures = json.loads(json.dumps(report(VERDICTS), allow_nan=False))
    assert figures["confusion"] == [[1, 0, 1], [1, 2, 0], [0, 0, 0]]
    assert figures["overall"]["recall"] == pytest.approx((1 / 2 + 2 / 3) / 2)
    assert {snr: row["accuracy"] for snr, row in figures["by_snr"].items()} == {"-2": 0, "0": 1}
    assert {label: row["precision"] for label, row in figures["by_class"].items()} == {"a": 0.5, "b": 1}
    assert figures["by_class"]["b"]["kappa"] == pytest.approx((0.8 - 0.48) / 0.52)


def test_the_plot_draws_the_reports_figures():
    curves, overall, at_zero = plot_report(report(VERDICTS), "title").axes
    assert curves.lines[-1].get_xydata().tolist() == [[-2, 0], [0, 100]]
    assert overall.images[0].get_array()[0].tolist() == [50, 0, 50]
    assert at_zero.images[0].get_array()[0].tolist() == [100, 0, 0]


def test_verdicts_are_predicts_unless_absent_labels_are_ruled_out():
    model, examples = load("conv-rml", "cpu"), corpora.generate("rml2016b", 2, seed=0)
    named = judge(model, examples).named
    assert np.array_equal(named, model.predict(examples.windows).argmax(1))
    assert model.labels.index("AM-SSB") in set(named) - set(judge(model, examples, only_present=True).named)


def test_the_windows_of_one_signal_get_one_verdict():
    examples = corpora.generate("rml2016a", 4, seed=0)
    verdicts = judge(load("conv-rml", "cpu"), replace(examples, signal=examples.signal // 4))
    assert len(verdicts.named) == 220
    assert np.mean((verdicts.named == verdicts.truth)[verdicts.snr > 0]) > 0.9


def costs_of(architecture, **settings):
    spec = ModelSpec(architecture, corpora.CORPORA["rml2016a"].labels, settings=settings)
    return costs(Network(spec), Model("toy", spec, Network(spec), torch.device("cpu")))


def test_costs_match_a_count_on_paper():
    found = costs_of("conv", layers=[[8, 4, 2]])  # 64 steps of 8 channels from 4 taps of I and Q, then 11 labels
    assert found["parameters"] == (8 * 4 * 2 + 8) + 2 * 8 + (8 * 11 + 11)
    assert found["flops"] == 2 * (64 * 8 * 4 * 2 + 8 * 11)
    assert found["latency_ms"] > 0


def test_ahfn_at_256_is_as_large_as_its_table_5_says():
    assert costs_of("ahfn", hidden=256, width=256)["parameters"] == pytest.approx(3_118_535, rel=0.02)
