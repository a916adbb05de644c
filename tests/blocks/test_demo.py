import re
import subprocess
import sys

import pytest

from paths import ROOT
from scenes import fsk, noise

pytest.importorskip("gnuradio.gr")


def demo(*arguments):
    script = ROOT / "examples" / "demo.py"
    return subprocess.run([sys.executable, script, *arguments], capture_output=True, text=True, timeout=180)


def test_every_modulator_is_heard():
    finished = demo()
    assert finished.returncode == 0, finished.stdout + finished.stderr
    assert re.search(r"^(\d\d) of \1 right", finished.stdout, re.MULTILINE)


def test_a_file_goes_through_the_flowgraph(tmp_path):
    (fsk(100_000) + noise(100_000)).tofile(tmp_path / "a.cf32")
    assert "FSK2" in demo(tmp_path / "a.cf32").stdout


def test_a_missing_file_gets_one_line():
    finished = demo("absent.cf32")
    assert (finished.returncode, finished.stderr.count("\n")) == (2, 1)
