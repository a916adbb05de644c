"""`amrtrain evaluate` on labelled recordings."""

import json

import numpy as np
import pytest

from amrtrain import corpora
from amrtrain.cli import main
from amrtrain.finetune.sources import Reading, find_sources, thinned
from saved import write_sigmf
from scenes import fsk, noise, placed, psk

LENGTH = 60_000
RATE = 250e3


def evaluate(capsys, *arguments):
    assert main(["evaluate", *map(str, arguments), "--json", "--device", "cpu"]) == 0
    shown = capsys.readouterr()
    return json.loads(shown.out), shown.err


def record(path, signal):
    path.parent.mkdir(exist_ok=True)
    (signal + noise(LENGTH)).astype(np.complex64).tofile(path)


def annotation(label, start, count, frequency=None):
    edges = {}
    if frequency is not None:
        edges = {"core:freq_lower_edge": (frequency - 0.1) * RATE, "core:freq_upper_edge": (frequency + 0.1) * RATE}
    return {"core:label": label, "core:sample_start": start, "core:sample_count": count, **edges}


def test_a_folder_per_label(tmp_path, capsys):
    signals = {
        "QPSK/right.cf32": psk(LENGTH),
        "QPSK/mislabelled.cf32": fsk(LENGTH),
        "QPSK/missed.cf32": 0,
        "fsk2/right.cf32": fsk(LENGTH),
        "noise/right.cf32": 0,
        "my remote/apart.cf32": fsk(LENGTH),
    }
    for name, signal in signals.items():
        record(tmp_path / name, signal)
    figures, notes = evaluate(capsys, "default", tmp_path, "--plot", tmp_path / "plot.png")
    assert {label: (row["count"], row["accuracy"]) for label, row in figures["by_class"].items()} == {
        "QPSK": (3, 1 / 3),
        "FSK2": (1, 1),
        "noise": (1, 1),
    }
    assert [each["named"] for each in figures["signals"] if each["label"] == "QPSK"] == ["FSK2", "noise", "QPSK"]
    assert figures["unknown"] == {"count": 1, "rejected": 0}
    assert "no label my remote" in notes


def test_each_annotation_gets_the_signal_in_its_own_time_and_band(tmp_path, capsys):
    later = placed(psk(20_000, 2, frequency=0.2), 38_000, LENGTH)
    samples = placed(psk(20_000, frequency=0.2), 2000, LENGTH) + later + 2 * fsk(LENGTH, frequency=-0.2) + noise(LENGTH)
    annotations = [
        annotation("FSK2", 0, LENGTH, -0.2),
        annotation("QPSK", 2000, 20_000, 0.2),
        annotation("OOK", 27_000, 6000, 0.2),  # nothing is there
        annotation("BPSK", 38_000, 20_000, 0.2),
    ]
    path = write_sigmf(tmp_path / "band", "cf32_le", samples.astype(np.complex64), annotations=annotations)
    figures, _ = evaluate(capsys, "default", path)
    named = {each["label"]: each["named"] for each in figures["signals"]}
    assert named == {"FSK2": "FSK2", "QPSK": "QPSK", "OOK": "noise", "BPSK": "BPSK"}
    assert figures["overall"]["accuracy"] == 0.75


def test_every_annotation_is_scored_and_only_fine_tuning_takes_a_few(tmp_path, capsys):
    samples = placed(psk(LENGTH // 2), 0, LENGTH) + noise(LENGTH)
    starts = [*range(2000, 27_000, 250), *range(40_000, 52_500, 250)]  # 100 on the signal, and 50 after its end
    annotations = [annotation("QPSK", start, 250) for start in starts]
    path = write_sigmf(tmp_path / "many", "cf32_le", samples.astype(np.complex64), annotations=annotations)
    overall = evaluate(capsys, "default", path)[0]["overall"]
    assert (overall["count"], overall["accuracy"]) == (150, pytest.approx(2 / 3))
    assert [source.start for source in thinned(find_sources([path], Reading(), print))] == starts[::3]


def test_a_model_without_a_front_end_is_shown_each_stretch(tmp_path, capsys):
    examples, labels = corpora.generate("rml2016a", 8, seed=0), ["GFSK", "PAM4"]
    samples = np.concatenate([examples.windows[(examples.label == label) & (examples.snr == 18)] for label in labels])
    annotations = [annotation(label, 1024 * index, 1024) for index, label in enumerate(labels)]
    path = write_sigmf(tmp_path / "two", "cf32_le", samples, annotations=annotations)
    assert [each["named"] for each in evaluate(capsys, "conv-rml", path)[0]["signals"]] == labels


@pytest.mark.parametrize(("name", "cause"), [("remote/a.cf32", "none of the labels remote"), ("a.cf32", "no labelled")])
def test_recordings_that_cannot_be_scored(tmp_path, capsys, name, cause):
    record(tmp_path / name, 0)
    assert main(["evaluate", "default", str(tmp_path)]) == 2
    assert cause in capsys.readouterr().err
