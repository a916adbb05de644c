"""Both ways to install."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from scenes import noise, psk

pytest.importorskip("gnuradio.gr")
ROOT = Path(__file__).parents[1]
BLOCK = "amrclassify_classifier.block.yml"
WHERE_FROM = """
import amrclassify as core, amrtrain.recipe
from gnuradio import amrclassify
amrclassify.classifier()
print(core.__file__, amrclassify.__file__, amrtrain.recipe.shipped_recipes()["conv-field"], sep="\\n")
"""


def run(*command, folder=None, **environment):
    finished = subprocess.run(
        command, cwd=folder, env=os.environ | environment, capture_output=True, text=True, timeout=240
    )
    assert finished.returncode == 0, finished.stdout + finished.stderr
    return finished.stdout


def check_installed(prefix, tmp_path):
    (packages,) = (path.parent for path in prefix.rglob("amrtrain") if path.is_dir())
    origins = run(sys.executable, "-c", WHERE_FROM, folder=tmp_path, PYTHONPATH=str(packages)).splitlines()
    assert [Path(origin).is_relative_to(prefix) for origin in origins] == [True] * 3
    assert len(list(prefix.rglob(f"share/gnuradio/grc/blocks/{BLOCK}"))) == 1
    (psk(20_000) + noise(20_000)).tofile(tmp_path / "a.cf32")
    (command,) = prefix.rglob("bin/amrclassify")
    report = run(command, "classify", "a.cf32", "--json", folder=tmp_path, PYTHONPATH=str(packages))
    assert json.loads(report)["label"] == "QPSK"


def test_pip(tmp_path):
    # Without --ignore-installed, pip would remove the editable install that runs these tests.
    options = ["--no-deps", "--no-build-isolation", "--no-index", "--ignore-installed"]
    run(sys.executable, "-m", "pip", "install", *options, "--prefix", tmp_path / "prefix", ROOT)
    check_installed(tmp_path / "prefix", tmp_path)


@pytest.mark.skipif(not shutil.which("cmake"), reason="needs CMake")
def test_cmake_installs_and_uninstalls(tmp_path):
    prefix, build = tmp_path / "a prefix", tmp_path / "build"
    run("cmake", "-S", ROOT, "-B", build, f"-DCMAKE_INSTALL_PREFIX={prefix}", f"-DPYTHON_EXECUTABLE={sys.executable}")
    run("make", "install", folder=build)
    check_installed(prefix, tmp_path)
    run("make", "uninstall", folder=build)
    assert [path for path in prefix.rglob("*") if path.is_file() or "amr" in path.name] == []
