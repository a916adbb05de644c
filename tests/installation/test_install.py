"""Every way to install, and the commands that mend an installation."""

import os
import re
import shutil
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import pytest
from hatchling.metadata.core import ProjectMetadata
from hatchling.plugin.manager import PluginManager

import amrtrain.cli
from amrclassify import __version__
from amrclassify.cli import main
from amrclassify.installation import checks
from amrclassify.installation.requirements import REQUIRED, unmet
from amrclassify.installation.self_test import kernel_error
from paths import ROOT

pytest.importorskip("gnuradio.gr")

DEFINITIONS = {path.name for path in ROOT.glob("grc/*.yml")}
needs_cmake = pytest.mark.skipif(not shutil.which("cmake"), reason="needs CMake")


def run(*command, status=0, folder=None):
    finished = subprocess.run(
        command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=600
    )
    assert finished.returncode == status, finished.stdout
    return finished.stdout


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    for name in ("GRC_BLOCKS_PATH", "GRC_HIER_PATH", "XDG_STATE_HOME", "XDG_CONFIG_HOME"):
        monkeypatch.delenv(name, raising=False)
    (home := tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(home))
    return home


@pytest.fixture
def shadow(tmp_path, monkeypatch):
    """Puts a file ahead of every package, for child processes."""
    folder = tmp_path / "shadow"
    monkeypatch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)

    def write(name, text):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
        return folder / name

    return write


@pytest.fixture
def bare_python(tmp_path):
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare")
    return tmp_path / "bare/bin/python"


def install_by_cmake(python, folder):
    prefix, build = folder / "a prefix", folder / "build"
    said = run("cmake", "-S", ROOT, "-B", build, f"-DCMAKE_INSTALL_PREFIX={prefix}", f"-DPYTHON_EXECUTABLE={python}")
    run("make", "install", folder=build)
    return said, prefix, build


@needs_cmake
def test_every_route_ends_in_a_named_signal():
    assert run(ROOT / "scripts/check-install", sys.executable).count("name QPSK") == 3


@needs_cmake
def test_cmake_tests_the_blocks_and_uninstalls(tmp_path, monkeypatch):
    said, prefix, build = install_by_cmake(sys.executable, tmp_path)
    assert "missing" not in said
    monkeypatch.setenv("PYTEST_ADDOPTS", "-k test_samples_and_tags_pass_bit_for_bit")
    assert "1 passed" in run("ctest", "--verbose", "-R", "^test_block$", folder=build)
    run(prefix / "bin/amrclassify", "models")  # leaves caches behind
    run("make", "uninstall", folder=build)
    assert [path for path in prefix.rglob("*") if path.is_file() or "amr" in path.name] == []


@needs_cmake
def test_on_the_wrong_python_cmake_and_doctor_name_what_is_missing(tmp_path, bare_python, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.base_prefix, "bin")), prepend=os.pathsep)
    said, prefix, _ = install_by_cmake(bare_python, tmp_path)
    diagnosis = run(prefix / "bin/amrclassify", "doctor", status=2)
    for name in REQUIRED:
        assert f"'{name}>=" in said and f"'{name}>=" in diagnosis
    assert "-m venv --system-site-packages" in diagnosis
    refusal = run(prefix / "bin/amrclassify", "classify", "a.cf32", status=2)
    assert re.fullmatch(r"amrclassify: No module named .*`amrclassify doctor`\n", refusal)


def test_the_requirements_are_those_of_the_project():
    listed = (ROOT / "pyproject.toml").read_text().split("\ndependencies = [")[1].split("]")[0]
    assert dict(re.findall(r'"(.+)>=(.+)"', listed)) == {name: oldest for name, (_, oldest) in REQUIRED.items()}


def test_a_package_that_is_too_old_is_named(shadow, monkeypatch):
    assert unmet() == []
    monkeypatch.syspath_prepend(shadow("torch-1.13.1.dist-info/METADATA", "Name: torch\nVersion: 1.13.1").parents[1])
    assert unmet() == ["torch>=2.6"]


def test_install_grc_cures_what_doctor_finds(home, capsys):
    def companion_state():
        return next(checks._companion()).state

    assert companion_state() == "FAIL"
    assert main(["install-grc"]) == 0
    copies = list(home.rglob("amrclassify*.yml"))
    assert {path.name for path in copies} == DEFINITIONS
    assert main(["doctor"]) == 0, capsys.readouterr().out

    copies[0].write_text("id: from_an_older_release")
    assert companion_state() == "FAIL"
    assert main(["install-grc"]) == 0
    assert companion_state() == "ok"

    (own := copies[0].with_name("mine.block.yml")).touch()
    assert main(["install-grc", "--remove"]) == 0
    assert list(own.parent.iterdir()) == [own]


def test_install_grc_copies_nothing_that_companion_sees(home, monkeypatch):
    monkeypatch.setenv("GRC_BLOCKS_PATH", str(ROOT / "grc"))
    assert main(["install-grc"]) == 0
    assert list(home.rglob("*.yml")) == []


def test_install_grc_names_an_older_install_that_wins(shadow, monkeypatch, capsys):
    older = shadow(min(DEFINITIONS), "id: from_an_older_release").parent
    monkeypatch.setenv("GRC_BLOCKS_PATH", str(older))
    assert main(["install-grc"]) == 2
    assert str(older) in capsys.readouterr().err


def test_doctor_outlives_a_torch_that_crashes(shadow):
    shadow("torch.py", "import os; os.abort()")
    said = run(sys.executable, "-m", "amrclassify", "doctor", status=2)
    assert "torch does not import (Python crashed" in said
    assert f"--force-reinstall torch numpy=={metadata.version('numpy')}" in said


def test_doctor_knows_a_gnu_radio_built_for_numpy_1(shadow):
    # What Debian's build prints under NumPy 2.
    failure = "import sys; print('AttributeError: _ARRAY_API not found', file=sys.stderr); raise ImportError"
    shadow("gnuradio/__init__.py", failure)
    said = run(sys.executable, "-m", "amrclassify", "doctor", status=2)
    assert "'numpy<2'" in said and "numpy==" not in said


def test_doctor_finds_blocks_off_the_search_path(shadow):
    shadow("gnuradio/__init__.py", "")
    assert f"export PYTHONPATH={ROOT / 'python'}" in checks._blocks().cure


def test_doctor_knows_a_kernel_that_computes_wrongly(monkeypatch):
    assert checks._kernels(kernel_error(), is_cached=True).state == "ok"
    assert "NUMBA_CACHE_DIR" in checks._kernels(kernel_error(), is_cached=False).cure
    monkeypatch.setattr("amrclassify.models.fused.convolve", lambda *arguments: arguments[-1].fill(float("nan")))
    assert checks._kernels(kernel_error(), is_cached=True).state == "FAIL"


def test_the_build_and_both_commands_give_the_packages_version(capsys):
    assert ProjectMetadata(str(ROOT), PluginManager()).version == __version__
    for program, run_it in {"amrclassify": main, "amrtrain": amrtrain.cli.main}.items():
        with pytest.raises(SystemExit, match="0"):
            run_it(["--version"])
        assert capsys.readouterr().out == f"{program} {__version__}\n"
