import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from amrclassify import load
from amrclassify.models.spec import read_spec
from amrtrain import corpora
from amrtrain.cli import main
from paths import ROOT
from toy_training import TOY_AHFN, toy_recipe_file


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    toy_recipe_file(tmp_path)
    corpora.generate("rml2016a", 5, seed=1).save(tmp_path / "set.npz")


def amrtrain(line):
    try:
        return main(line.split())
    except SystemExit as stop:
        return stop.code


def test_generate_writes_the_documented_arrays():
    assert amrtrain("generate rml2016b --per-key 2 --seed 3 -o b.npz") == 0
    with np.load("b.npz") as stored:
        assert (stored["windows"].shape, stored["windows"].dtype) == ((400, 128), np.complex64)
        assert (len(set(stored["label"])), len(set(stored["snr"]))) == (10, 20)


def test_train_pauses_resumes_and_is_evaluated_on_its_test_part(capsys):
    train = "train toy.yaml --data set.npz --set epochs=2 --set steps=null --device cpu"
    assert amrtrain(f"{train} --pause-after 0.000001") == 0
    assert "paused at step 1 " in capsys.readouterr().out
    assert amrtrain(train) == 2
    assert "--resume" in capsys.readouterr().err
    assert amrtrain(f"{train} --resume") == 0
    assert "20 steps" in capsys.readouterr().out

    assert amrtrain("evaluate runs/toy.safetensors set.npz --test-part --json --plot toy.png") == 0
    assert json.loads(capsys.readouterr().out)["overall"]["count"] == 220
    assert Path("toy.png").read_bytes().startswith(b"\x89PNG")
    assert amrtrain("evaluate runs/toy.safetensors set.npz") == 0
    shown = capsys.readouterr()
    assert all(word in shown.out for word in ("overall", "1,100", "-20 dB", "QAM64", "Kappa"))
    assert "trained on this set" in shown.err

    amrtrain("generate rml2016a --per-key 5 --seed 2 -o other.npz")
    assert amrtrain("evaluate runs/toy.safetensors other.npz --test-part") == 2
    assert "another set" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("generate rml2016a --per-key 0 -o new.npz", "at least 1"),
        ("generate rml2016a --per-key 1 -o set.npz", "--force"),
        ("generate rml2017 -o new.npz", "rml2016a"),
        ("train nonesuch", "unknown recipe"),
        ("train set.npz", "not a recipe (it is a NumPy .npz archive)"),
        ("train toy.yaml -o set.npz", "--force"),
        ("train toy.yaml --resume", "no checkpoint"),
        ("train toy.yaml --data absent.npz", "does not exist"),
        ("train toy.yaml --set corpus=null", "needs data"),
        ("train toy.yaml --set hard_snrs=[0,-10]", "lowest and the highest"),
        ('train kgnn-rml --set settings={"neighbours":99}', "`neighbours` is 99"),
        ("train toy.yaml --device tpu", "unknown device"),
        ("train toy.yaml --steps 0", "above zero"),
        ("train toy.yaml --set steps=null", "needs a budget"),
        ("train toy.yaml --set seed", "KEY=VALUE"),
        ("train toy.yaml --set sede=1", "sede"),
        ("train toy.yaml --set learning_rate=fast", "give a number above zero"),
        ("train toy.yaml --set architecture=lstm", "no known network"),
        ("train toy.yaml --set shots=2", "`epochs`"),
        ("train toy.yaml --set focus_labels=[OFDM]", "OFDM"),
        ("train toy.yaml --set epochs=1 --set per_key=1", "too small"),
        ("evaluate conv-rml", "nothing to evaluate"),
        ("evaluate nonesuch set.npz", "unknown model"),
        ("evaluate set.npz conv-rml", "is a NumPy .npz archive, not an amrclassify model"),
        ("evaluate conv-rml toy.yaml", "is text, not a data set"),
        ("evaluate conv-rml set.npz --rate 1M", "folder of recordings"),
        ("evaluate conv-rml . --test-part", "no test part"),
        ("export conv-rml -o set.npz --force", ".onnx"),
        ("evaluate conv-rml absent.pkl", "absent.pkl"),
        ("evaluate conv-rml set.npz --test-part", "not trained in epochs"),
        ("evaluate conv-rml set.npz --plot set.npz", ".png"),
    ],
)
def test_bad_input_gets_one_line(capsys, line, cause):
    assert amrtrain(line) == 2
    (message,) = capsys.readouterr().err.strip().splitlines()
    assert cause in message


def test_training_imports_no_file_reader_and_no_gnu_radio():
    program = (
        "import sys; sys.modules.update(dict.fromkeys(['gnuradio', 'sigmf', 'soundfile', 'matplotlib']));"
        "from amrtrain.cli import main;"
        "sys.exit(main(['train', 'toy.yaml']) or main(['evaluate', 'runs/toy.safetensors', 'set.npz']))"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True).returncode == 0


def test_two_processes_under_torchrun_train_the_model_that_one_does(tmp_path):
    # Without batch norm, dropout or TopK, halving each batch changes nothing but rounding.
    settings = TOY_AHFN | {"graph_layers": 0, "tamsfn": False}
    recipe = toy_recipe_file(tmp_path, architecture="ahfn", settings=settings, epochs=1, steps=None, batch_windows=110)
    train = ["train", recipe, "--device", "cpu", "-o"]
    assert main([*train, "one.safetensors"]) == 0
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--local-addr=127.0.0.1"]
    torchrun += ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "-m", "amrtrain"]
    done = subprocess.run([*torchrun, *train, "two.safetensors"], capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("validation accuracy") == 1

    one, two = Path("one.safetensors"), Path("two.safetensors")
    assert read_spec(two).training["processes"] == 2
    windows = corpora.generate("rml2016a", 1, seed=2).windows
    np.testing.assert_allclose(load(two, "cpu").predict(windows), load(one, "cpu").predict(windows), atol=1e-5)


def test_the_gpu_script_trains_both_papers_models_in_slices():
    script = ROOT / "scripts/train-papers"
    toy = [f"--set={key}" for key in ("per_key=5", "steps=2", "architecture=conv", "batch_windows=32")]

    def last_line(minutes):
        environment = os.environ | {"PYTHON": sys.executable, "CUDA_VISIBLE_DEVICES": ""}
        done = subprocess.run([script, "out", minutes, *toy], capture_output=True, text=True, env=environment)
        assert done.returncode == 0, done.stderr
        return done.stdout.splitlines()[-1]

    assert last_line("0.000001") == "run again for: ahfn-paper kgnn-paper"
    assert last_line("1") == "finished: out"
    assert json.loads(Path("out/kgnn-paper.json").read_text())["overall"]["count"] == 200
    assert read_spec(Path("out/ahfn-paper.safetensors")).training["steps"] == 2


def test_the_gpu_script_gives_each_model_its_own_file_and_every_step_the_device():
    script, stand_in = ROOT / "scripts/train-papers", Path("python").resolve()
    stand_in.write_text('#!/bin/sh\necho "$AMRCLASSIFY_TEST_DEVICE $*" >> calls\n[ "$3" != train ] || touch "$6"\n')
    stand_in.chmod(0o755)
    options = ["--10a", "a file.pkl", "--10b=b.dat", "--wide", "--device", "cuda:1", "--set", "seed=1"]
    subprocess.run([script, ".", *options], env=os.environ | {"PYTHON": str(stand_in)}, check=True)
    tests, ahfn, ahfn_figures, kgnn, kgnn_figures = Path("calls").read_text().splitlines()
    assert tests.startswith("cuda:1 -m pytest")
    assert ahfn.endswith("--set seed=1 --data a file.pkl --set settings={hidden: 256, width: 256}")
    assert kgnn.endswith("--set seed=1 --data b.dat")
    assert all("--device cuda:1" in call for call in (ahfn, ahfn_figures, kgnn, kgnn_figures))
