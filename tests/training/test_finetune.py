"""Fine-tuning on a user's own recordings."""

import json
import shutil
import unicodedata
from pathlib import Path

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

import amrclassify
import finetune as benchmark
from amrtrain import corpora
from amrtrain.cli import main
from amrtrain.finetune import run
from amrtrain.finetune.segments import labelled_segments
from amrtrain.finetune.sources import Reading, find_sources
from amrtrain.finetune.training_set import LabelledSignal
from scenes import fsk, noise, placed, psk, tone

QUICK = ["--effort", "0.01"]
LENGTH = 40_000


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, samples):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    samples.astype(np.complex64).tofile(name)


def write_label(label, count=2, make=fsk):
    for seed in range(count):
        write(f"data/{label}/{seed}.cf32", make(LENGTH, seed=seed) + noise(LENGTH, seed=seed))


def write_sigmf(stem, samples, annotations):
    write(f"{stem}.sigmf-data", samples)
    keys = ["core:label", "core:sample_start", "core:sample_count", "core:freq_lower_edge", "core:freq_upper_edge"]
    metadata = {
        "global": {"core:datatype": "cf32_le", "core:sample_rate": 1e6, "core:version": "1.0.0"},
        "captures": [{"core:sample_start": 0, "core:frequency": 433e6}],
        "annotations": [dict(zip(keys, each, strict=False)) for each in annotations],
    }
    Path(f"{stem}.sigmf-meta").write_text(json.dumps(metadata))


def finetune(*options):
    return main(["finetune", "data", "-o", "mine.safetensors", *options])


def picked(model, reading=None):
    sources = find_sources([Path("data")], reading or Reading(), print)
    return {source.label: labelled_segments(source, model, model.spec.front_end) for source in sources}


def test_new_families_are_learned_and_the_old_labels_kept(model, capsys):
    rng, families = np.random.default_rng(1), ["8-QAM", "AFSK", "PPM"]
    benchmark.write_recordings(rng, Path("data"), families, 5)
    assert finetune("--effort", "0.12") == 0
    assert "true \\ named" in capsys.readouterr().out
    mine = amrclassify.load("mine.safetensors")
    assert mine.labels == [*model.labels, *sorted(families)]
    assert sum(benchmark.label_counts(rng, mine, family, 7)[family] for family in families) >= 19
    old = corpora.generate("field", 8, seed=404)
    before, after = (np.mean(list(benchmark.old_accuracies(each, old).values())) for each in (model, mine))
    assert after > before - 0.04  # an eighth of the effort, judged on few signals


def test_a_new_label_inherits_its_parents_measurements_and_keeps_to_its_own_rate():
    write_label("pager", 3)
    assert finetune("--rate", "1e5", "--effort", "0.08") == 0
    samples = fsk(LENGTH, seed=9) + noise(LENGTH, seed=9)
    (base,) = amrclassify.classify(samples, 1e5).signals
    (taught,), (faster,) = (amrclassify.classify(samples, rate, "mine.safetensors").signals for rate in (1e5, 4e5))
    assert (taught.label, taught.family, taught.symbol_rate) == ("pager", "FSK", pytest.approx(base.symbol_rate))
    assert (base.label, faster.label) == ("FSK2", "FSK2")


def test_only_keeps_the_users_labels_in_any_script(capsys):
    labels = ["mon capteur é", "传感器 [red]"]
    write_label(unicodedata.normalize("NFD", labels[0]))
    write_label(labels[1], make=psk)
    assert finetune("--only", "--effort", "0.05") == 0
    assert labels[1] in capsys.readouterr().out
    mine = amrclassify.load("mine.safetensors")
    assert mine.labels == ["noise", *labels]
    unseen = [make(LENGTH, frequency=-0.2, seed=9) + noise(LENGTH, seed=9) for make in (fsk, psk)]
    assert [amrclassify.classify(samples, model=mine).label for samples in unseen] == labels
    assert amrclassify.classify(tone(LENGTH, 0.2) + noise(LENGTH), model=mine).label in ("unknown", "noise")

    pytest.importorskip("gnuradio.gr")
    from gnuradio import amrclassify as module
    from gnuradio import blocks, gr

    graph, block = gr.top_block(), module.classifier(model="mine.safetensors")
    graph.connect(blocks.vector_source_c(unseen[1]), block)
    graph.run()
    assert block.last_results()[-1].label == labels[1]


def test_no_recording_is_judged_by_a_model_that_trained_on_it(monkeypatch):
    """Labels that say nothing about the signal can be learned by heart, but not passed on to another recording."""
    for seed, (label, make) in enumerate([("a", fsk), ("a", psk), ("b", psk), ("b", fsk)]):
        write(f"data/{label}/{seed}.cf32", make(LENGTH, seed=seed) + noise(LENGTH, seed=seed))
    training_sets, distilled_head = [], run.distilled_head
    monkeypatch.setattr(run, "distilled_head", lambda *given: training_sets.append(given[4]) or distilled_head(*given))
    tuned = run.finetune(find_sources([Path("data")], Reading(), print), "default", True, 0.05, lambda *_: None, print)
    for fold, own in zip([*run.assign_folds(list(tuned.verdicts)), []], training_sets, strict=True):
        for signal in tuned.verdicts:
            was_taught = (own[signal.label] == signal.segments[0].statistics).all(1).any()
            assert was_taught == (signal not in fold)
    assert all(named != signal.label for signal, named in tuned.verdicts.items())


@given(st.lists(st.sets(st.sampled_from("abc"), min_size=1), min_size=1, max_size=12))
def test_folds_hold_whole_files(files):
    signals = [
        LabelledSignal(Path(str(number)), label, []) for number, labels in enumerate(files) for label in sorted(labels)
    ]
    folds = run.assign_folds(signals)
    assert sorted(map(id, signals)) == sorted(id(signal) for fold in folds for signal in fold)
    assert sum(len({signal.path for signal in fold}) for fold in folds) == len(files)
    assert len(folds) > 1 or all(sum(label in labels for labels in files) < 2 for label in "abc")


def test_the_label_goes_to_the_bursts_and_not_to_a_spur_or_a_neighbour(model):
    length = 600_000
    bursts = sum(placed(fsk(12_000, seed=start), start, length) for start in (50_000, 400_000))
    others = 0.5 * tone(length, -0.3) + 0.15 * placed(psk(100_000, frequency=-0.1), 200_000, length)
    write("data/sensor/a.cf32", bursts + others + noise(length, 0.03))
    segments = picked(model)["sensor"]
    assert all(abs(segment.frequency - 0.1) < 0.03 for segment in segments)
    assert {segment.start // 300_000 for segment in segments} == {0, 1}
    in_band = picked(model, Reading(rate=1e6, band=(-100e3, 150e3)))["sensor"]
    assert in_band and all(abs(segment.frequency + 0.1) < 0.03 for segment in in_band)


def test_a_spur_in_a_long_capture_does_not_outweigh_its_bursts(model):
    length = 1_500_000
    write(
        "data/a/a.cf32",
        0.1 * placed(fsk(20_000, 100, 5), 700_000, length) + 0.02 * tone(length, -0.3) + noise(length, 0.03),
    )
    assert {round(segment.frequency, 1) for segment in picked(model)["a"]} == {0.1}


def test_annotations_pick_signals_by_time_and_frequency(model):
    first = fsk(LENGTH, frequency=0.25) + 0.5 * psk(LENGTH, frequency=-0.2)
    samples = np.concatenate([first, psk(LENGTH, 2, frequency=0.25)]) + noise(2 * LENGTH, 0.05)
    annotations = [("a", 0, LENGTH, 433.13e6, 433.37e6), ("b", 0, LENGTH, 432.72e6, 432.88e6), ("c", LENGTH, LENGTH)]
    write_sigmf("data/x", samples, [*annotations, ("unknown", 0, 100)])
    named = {label: {segment.base_label for segment in segments} for label, segments in picked(model).items()}
    assert named == {"a": {"FSK2"}, "b": {"QPSK"}, "c": {"BPSK"}}


def test_receiver_audio_and_stray_files(capsys):
    Path("data/beacon").mkdir(parents=True)
    for seed in range(2):
        audio = (fsk(LENGTH, 40, frequency=0.2, seed=seed) + noise(LENGTH, seed=seed)).real
        soundfile.write(f"data/beacon/{seed}.wav", audio / 2, 8000)
    for name in ("data/README.txt", "data/beacon/.DS_Store", "data/beacon/notes.md", "data/beacon/capture.bin"):
        Path(name).write_text("not samples")
    assert finetune(*QUICK) == 0
    shown = capsys.readouterr()
    (skipped,) = (line for line in shown.err.splitlines() if "skipped" in line)
    assert "capture.bin" in skipped and "--format" in skipped
    assert " Hz" in shown.out


@pytest.mark.parametrize(
    ("prepare", "cause"),
    [
        (lambda: None, "data does not exist"),
        (lambda: Path("data").mkdir(), "data is empty"),
        (lambda: (write_label("a"), Path("data/b").mkdir()), "data/b is empty"),
        (lambda: write("data/loose.cf32", fsk(LENGTH)), "loose.cf32 has no label"),
        (lambda: (write_label("a"), write_label("b", 1)), "'b' has a single recording"),
        (lambda: (write_label("dmr"), write_label("DMR")), "differ only in case"),
        (lambda: write_label("fm"), "the base model's 'FM' differ only in case"),
        (lambda: (write_label("a", 1), write("data/a/quiet.cf32", noise(LENGTH))), "quiet.cf32: no signal"),
        (lambda: (write_label("a", 1), shutil.copy("data/a/0.cf32", "data/a/1.cf32")), "1.cf32: its 'a' is a copy"),
    ],
)
def test_data_that_cannot_be_learned_from_is_named(prepare, cause, capsys):
    prepare()
    assert finetune(*QUICK) == 2
    assert cause in capsys.readouterr().err
    assert not list(Path().glob("*mine*"))


def test_a_recording_of_a_spur_alone_is_left_out(capsys):
    write_label("a")
    write("data/a/spur.cf32", 0.1 * tone(LENGTH, 0.3) + noise(LENGTH))
    Path("mine.safetensors").write_text("an older model")
    assert finetune(*QUICK, "--force") == 0
    assert "a" in amrclassify.load("mine.safetensors").labels
    shown = capsys.readouterr()
    assert "spur.cf32: no signal" in shown.err and "spur.cf32" not in shown.out


def test_the_base_must_be_a_field_model(capsys):
    write_label("a")
    assert finetune("--base", "conv-rml") == 2
    assert "not a field model" in capsys.readouterr().err


def test_an_existing_model_outlives_a_refusal_and_an_interruption(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    write_label("a")
    (output := Path("mine.safetensors")).write_text("precious")
    assert finetune(*QUICK) == 2
    with monkeypatch.context() as patch:
        patch.setattr("os.fsync", interrupt)
        assert finetune(*QUICK, "--force") == 130
    assert list(Path().glob("*mine*")) == [output] and output.read_text() == "precious"


def test_evaluate_prints_the_same_confusion_table(capsys):
    assert main(["generate", "field", "--per-key", "1", "-o", "set.npz"]) == 0
    assert main(["evaluate", "default", "set.npz", "--confusion"]) == 0
    figures, confusion = capsys.readouterr().out.split("true \\ named")
    assert "Of 2 signals that fit no label" in figures
    header, *rows = confusion.splitlines()
    counts = [[int(cell.replace(".", "0")) for cell in row.split()[1:]] for row in rows]
    assert np.shape(counts) == (len(rows), len(header.split())) and np.trace(counts) > len(rows) / 2
