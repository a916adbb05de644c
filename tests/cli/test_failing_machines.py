"""A full disk, a killed process or a broken installation gets one line, and leaves nothing behind."""

import os
import shutil
import subprocess
import sys

import pytest

from amrclassify.atomic import replacing
from paths import ROOT
from scenes import noise

WRITER = """
import sys
from pathlib import Path
from amrclassify.atomic import replacing
with replacing(Path(sys.argv[1])) as stream:
    print(stream.write(b"new"), flush=True)
    sys.stdin.read()
"""
# A limit on the size of files makes writes fail as a full disk does.
CHECKPOINT = """
import resource, sys, torch
from pathlib import Path
from amrtrain.checkpoints import write_checkpoint
from amrtrain.cli import main, train
resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
train.run = lambda arguments: write_checkpoint(arguments.output, {"weights": torch.ones(10**6)})
sys.exit(main(["train", "conv-rml", "-o", sys.argv[1]]))
"""
KERNELS = """
import importlib, pkgutil, numpy, amrclassify
for module in pkgutil.walk_packages(amrclassify.__path__, "amrclassify."):
    if not module.name.endswith("__main__"):
        importlib.import_module(module.name)
print(round(amrclassify.extraction.interpolation.interpolated(numpy.ones(20, "complex64"), 7.5, 1, 1)[0].real, 3))
"""


def refusal(*arguments):
    finished = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, timeout=300)
    assert (finished.returncode, finished.stderr.count("\n")) == (2, 1), finished.stderr
    return finished.stderr


def test_the_next_write_removes_what_a_killed_one_left_but_not_what_a_live_one_has(tmp_path, time_limit):
    def start(name):
        writer = subprocess.Popen([sys.executable, "-c", WRITER, tmp_path / name], stdin=-1, stdout=-1)
        writer.stdout.readline()
        return writer

    (tmp_path / "mine.partial").touch()
    with start("live") as live:
        with start("killed") as killed:
            killed.kill()
        assert len(list(tmp_path.glob("killed.*.partial"))) == 1
        with replacing(tmp_path / ("é" * 127)):
            pass
    assert live.returncode == 0
    assert {path.name for path in tmp_path.iterdir()} == {"live", "mine.partial", "é" * 127}


def test_a_full_disk_under_torch(tmp_path):
    pytest.importorskip("resource")
    (path := tmp_path / "a.checkpoint").write_text("the last one")
    assert refusal("-c", CHECKPOINT, path).startswith(f"amrtrain: [Errno 27] File too large: '{path}'")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["the last one"]


@pytest.mark.parametrize("program", ["amrclassify", "amrtrain"])
def test_a_library_that_fails_as_it_is_imported(tmp_path, monkeypatch, program):
    (tmp_path / "scipy.py").write_text("raise ValueError('numpy.dtype size changed')")  # as it does under NumPy 2
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    noise(9999).tofile(path := tmp_path / "a.cf32")
    arguments = (
        ["classify", path] if program == "amrclassify" else ["train", "conv-rml", "-o", tmp_path / "a.safetensors"]
    )
    assert "amrclassify doctor" in refusal("-m", program, *arguments)


def test_kernels_run_where_numba_can_write_no_cache(tmp_path):
    """A file in each folder's place stops even root, whom permissions do not."""
    copy = shutil.copytree(
        ROOT / "python", tmp_path / "python", ignore=shutil.ignore_patterns("__pycache__", "weights")
    )
    for path in [tmp_path / "home", *(folder / "__pycache__" for folder in copy.glob("**/"))]:
        path.touch()
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("NUMBA_", "XDG_"))}
    environment |= {"HOME": str(tmp_path / "home"), "PYTHONPATH": str(copy)}
    finished = subprocess.run([sys.executable, "-c", KERNELS], env=environment, capture_output=True, timeout=300)
    assert finished.stdout.split() == [b"1.0"], finished.stderr.decode()
    assert finished.stderr.count(b"set NUMBA_CACHE_DIR") == 1
