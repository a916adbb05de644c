"""Files that release 0.2.0 wrote, or shipped as examples. They stand for what users have stored: never regenerate them.

`models/test_models.py` opens that release's three architectures, and `output/test_logs.py` its logs.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import sigmf

import amrclassify
from amrclassify.cli import main
from amrtrain.examples import load_examples
from amrtrain.trainer import Trainer
from paths import FROZEN, ROOT
from saved import rows
from scenes import fsk, noise, placed, psk
from toy_training import toy_recipe

STORED = FROZEN / "0.2.0"
SAMPLES = placed(psk(20_000), 5000, 60_000) + placed(fsk(20_000, frequency=-0.2), 35_000, 60_000) + noise(60_000)
FLOWGRAPHS = """
import runpy, sys
for command in ("annotate --path capture.cf32 -r 1M", "bursts", "demodulate", "features"):
    sys.argv = command.split()
    runpy.run_path(f"{sys.argv[0]}.py", run_name="__main__")
"""


@pytest.mark.parametrize("name", ["toy", "tuned"], ids=["trained", "fine-tuned"])
def test_a_model_predicts_what_it_did(name):
    windows = (psk(128 * 40, sps=3, frequency=0) + noise(128 * 40)).reshape(40, 128)[:4]
    found = amrclassify.load(STORED / f"{name}.safetensors", "cpu").predict(windows)
    np.testing.assert_allclose(found, json.loads((STORED / "predict.json").read_text())[name], atol=1e-3)


def test_a_fine_tuned_model_finds_its_own_labels():
    signals = amrclassify.classify(SAMPLES, model=STORED / "tuned.safetensors", labels=["link", "remote"]).signals
    assert [signal.label for signal in signals] == ["link", "remote"]


def test_a_data_set_is_the_same_in_both_formats():
    ours, deepsigs = (load_examples(STORED / name) for name in ("set.npz", "set.pkl"))
    assert ours.windows.shape == (11, 128) and len(set(ours.label)) == 11 and set(ours.snr) == set(deepsigs.snr) == {18}
    np.testing.assert_array_equal(ours.windows[ours.label.argsort()], deepsigs.windows[deepsigs.label.argsort()])


def test_a_checkpoint_resumes(tmp_path):
    trainer = Trainer(toy_recipe(steps=3), "cpu")
    trainer.resume(STORED / "toy.checkpoint")
    assert trainer.step == 2
    trainer.run(tmp_path / "toy.safetensors")
    assert amrclassify.load(tmp_path / "toy.safetensors").spec.training["steps"] == 3


@pytest.mark.parametrize("name", ["annotated", "logged"], ids=["by the command", "by the log"])
def test_annotations_are_read_and_then_replaced(tmp_path, name):
    meta = Path(shutil.copy(STORED / f"{name}.sigmf-meta", tmp_path))
    SAMPLES.astype(np.complex64).tofile(tmp_path / f"{name}.cf32")
    recording = amrclassify.open_recording(meta)
    assert (recording.sample_rate, recording.captures[0].center_frequency) == (1e6, pytest.approx(433.92e6))
    middles = {each.label: (each.lower_edge + each.upper_edge) / 2 for each in recording.annotations}
    assert middles == pytest.approx({"QPSK": 100e3, "FSK2": -200e3}, abs=1e3)

    assert main(["classify", str(meta), "--annotate", "--device", "cpu"]) == 0
    annotations = sigmf.sigmffile.fromfile(str(meta)).get_annotations()
    assert [each["amrclassify:family"] for each in annotations] == ["PSK", "FSK"]


def test_flowgraphs_compile_and_run(tmp_path):
    """With `first_release.grc`, which the blocks' tests compile, they hold each block that the release had."""
    pytest.importorskip("gnuradio.gr")
    grcc = shutil.which("grcc") or pytest.skip("needs Companion")
    SAMPLES.astype(np.complex64).tofile(tmp_path / "capture.cf32")
    environment = os.environ | {"GRC_BLOCKS_PATH": str(ROOT / "grc"), "HOME": str(tmp_path)}
    for arguments in ([grcc, "-o", tmp_path, *STORED.glob("*.grc")], ["-c", FLOWGRAPHS]):
        done = subprocess.run(
            [sys.executable, *arguments], cwd=tmp_path, env=environment, capture_output=True, timeout=300
        )
        assert done.returncode == 0, (done.stdout + done.stderr).decode()
    annotations = amrclassify.open_recording(tmp_path / "capture.sigmf-meta").annotations
    assert [each.label for each in annotations] == ["QPSK", "FSK2"]
    assert rows(tmp_path / "bursts.csv")
    assert all((tmp_path / name).stat().st_size > 100 for name in ("am.wav", "fm.wav", "fsk.bits", "cumulants.cf32"))
