"""The direction of imports, and the paths that users import from."""

import ast
import subprocess
import sys
from collections import defaultdict
from graphlib import TopologicalSorter
from importlib import import_module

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
        ("python/amrclassify/models", ["amrclassify.pipeline", "amrclassify.recordings", "amrclassify.cli"]),
        ("python/amrclassify/recordings", ["amrclassify.output"]),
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


def import_graph():
    """What each of our modules imports of ours, also inside functions and for type checking."""
    paths = {
        ".".join(path.relative_to(ROOT / folder).with_suffix("").parts).removesuffix(".__init__"): path
        for folder in ("python", "training")
        for path in (ROOT / folder).rglob("*.py")
    }
    return {
        module: {name if name in paths else name.rpartition(".")[0] for name in imported(path)} & paths.keys()
        for module, path in paths.items()
    }


def test_no_modules_import_each_other():
    graph = import_graph()
    assert "amrclassify.models.file" in graph["amrclassify.api"]  # which it imports inside a function
    TopologicalSorter(graph).prepare()  # raises CycleError, with the cycle


def test_no_folders_import_each_other():
    def folder_of(module):
        return ".".join(module.split(".")[:2])

    folders = defaultdict(set)
    for module, imports in import_graph().items():
        if module.startswith("amrclassify."):
            folders[folder_of(module)] |= set(map(folder_of, imports)) - {folder_of(module)}
    assert "amrclassify.frontend" in folders["amrclassify.pipeline"]
    TopologicalSorter(folders).prepare()


@pytest.mark.parametrize(
    ("module", "names"),
    [
        ("io.sidecar", ["annotate_recording"]),
        ("io.recording", ["FORMATS", "Recording"]),
        ("tables", ["print_emitters", "print_reports", "print_table"]),
        ("models.ahfn", ["Ahfn"]),
        ("models.kgnn", ["Kgnn"]),
    ],
)
def test_the_paths_that_released_docs_and_examples_show_still_work(module, names):
    assert set(names) <= set(dir(import_module(f"amrclassify.{module}")))
