"""The direction of imports."""

import ast
import subprocess
import sys

import pytest

from paths import ROOT


def imported(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize(
    ("folder", "forbidden"),
    [
        ("python/amrclassify", ["gnuradio", "pmt", "amrtrain"]),
        ("python/amrclassify/frontend", ["torch", "amrclassify.models", "amrclassify.pipeline"]),
        ("python/amrclassify/models", ["amrclassify.pipeline", "amrclassify.io", "amrclassify.cli"]),
        ("python/gnuradio", ["amrtrain", "amrclassify.cli"]),
        ("training/amrtrain", ["gnuradio", "pmt", "amrclassify.cli"]),
    ],
)
def test_direction(folder, forbidden):
    paths = list((ROOT / folder).rglob("*.py"))
    assert paths
    prefixes = tuple(f"{name}." for name in forbidden)
    assert [(path.name, name) for path in paths for name in imported(path) if f"{name}.".startswith(prefixes)] == []


@pytest.mark.parametrize(
    ("module", "spared"), [("amrclassify.cli", {"torch", "numba"}), ("amrtrain.trainer", {"sigmf", "soundfile"})]
)
def test_what_is_not_needed_is_not_imported(module, spared):
    code = f"import sys, {module}; print(*sys.modules)"
    assert not spared & set(subprocess.check_output([sys.executable, "-c", code], text=True).split())


def test_gnu_radios_own_package_is_not_shadowed():
    assert not (ROOT / "python" / "gnuradio" / "__init__.py").exists()
