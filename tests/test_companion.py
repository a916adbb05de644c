"""The blocks as Companion sees them, and the example flowgraphs."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import yaml

from amrclassify.models.catalogue import shipped_models
from scenes import noise, psk

pytest.importorskip("gnuradio.gr")
ROOT = Path(__file__).parents[1]
BLOCK = "amrclassify_classifier.block.yml"


def run(*command, folder=None, **environment):
    finished = subprocess.run(
        command, cwd=folder, env=os.environ | environment, capture_output=True, text=True, timeout=240
    )
    assert finished.returncode == 0, finished.stdout + finished.stderr
    return finished.stdout


def test_companion_offers_every_shipped_model():
    parameters = yaml.safe_load((ROOT / "grc" / BLOCK).read_text())["parameters"]
    (offered,) = (parameter["options"] for parameter in parameters if parameter["id"] == "model")
    assert set(offered) == {"default", "file", *shipped_models()}


def run_example(name, folder, *arguments):
    if not (grcc := shutil.which("grcc")):
        pytest.skip("needs Companion")
    example = ROOT / "examples" / f"{name}.grc"
    run(sys.executable, grcc, "-o", folder, example, GRC_BLOCKS_PATH=str(ROOT / "grc"), HOME=str(folder))
    return run(sys.executable, f"{name}.py", *arguments, folder=folder)


def test_the_example_that_names_a_recording(tmp_path):
    (psk(200_000) + noise(200_000)).tofile(tmp_path / "a.cf32")
    assert "(label . QPSK)" in run_example("classify_recording", tmp_path, "--path", "a.cf32")


def test_the_example_of_the_feature_blocks(tmp_path):
    assert "edge_index" in run_example("features", tmp_path)
    vectors = np.fromfile(tmp_path / "cumulants.cf32", np.complex64).reshape(4, 28)
    np.testing.assert_allclose(vectors[:, 6], -2, atol=0.05)
