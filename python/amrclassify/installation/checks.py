"""The usual failures, each with its cure."""

import json
import shlex
import shutil
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from amrclassify.errors import NO_NUMBA_CACHE, NUMBA_CACHE_CURE, InputError
from amrclassify.installation.companion import PACKAGES, PYTHON_PATH, block_definitions, find_companion, special_start
from amrclassify.installation.interpreters import companion_python, pip_install, pip_install_beside_numpy, probe
from amrclassify.installation.requirements import REQUIRED, installed_version, unmet
from amrclassify.version import __version__

_GNU_RADIO = "from gnuradio import gr; print(gr.version())"
_MODEL = f"""
sys.path.insert(0, {str(PACKAGES)!r})
import json, {", ".join(module for module, _ in REQUIRED.values())}, amrclassify
amrclassify.load(device="cpu").predict(numpy.ones((1, 128), complex))
from amrclassify.installation.self_test import kernel_error
gpu = torch.cuda.get_device_name() if torch.cuda.is_available() else None
print(json.dumps([kernel_error(), torch.version.cuda, gpu]))
"""
_KERNEL_TOLERANCE = 1e-4  # rounding alone gives under 1e-6


@dataclass(frozen=True)
class Finding:
    state: Literal["ok", "note", "FAIL"]
    subject: str
    text: str
    cure: str = ""


def examine() -> Iterator[Finding]:
    """A check that depends on a failed one is left out, so that each failure shown is a cause."""
    yield Finding("ok", "version", f"gr-amrclassify {__version__} in {PACKAGES}")
    yield Finding("ok", "Python", f"{sys.version.split()[0]} at {sys.executable}")
    yield (gnu_radio := _gnu_radio())
    if gnu_radio.subject == "NumPy":  # the other cures would hold it where it is
        return
    yield from (packages := _packages())
    if gnu_radio.state == "ok":
        if packages[0].state == "ok":
            yield _blocks()
        yield from _companion()


def _gnu_radio() -> Finding:
    imported = probe(_GNU_RADIO)
    if imported.works and imported.answer.lstrip("v").startswith("3.10"):
        return Finding("ok", "GNU Radio", imported.answer)
    if imported.works:
        return Finding("FAIL", "GNU Radio", f"the blocks are for 3.10, not {imported.answer}", "install GNU Radio 3.10")
    if "_ARRAY_API not found" in imported.log:
        text = f"this GNU Radio was built for NumPy 1, and cannot run on NumPy {installed_version('numpy')}"
        return Finding("FAIL", "NumPy", text, pip_install("numpy<2", "scipy<1.14"))
    text = f"this Python cannot import it ({imported.answer}), so only the blocks will not run"
    if (python := companion_python()) and probe(_GNU_RADIO, python).works:
        venv = shlex.join([python, "-m", "venv", "--system-site-packages", "NEW"])
        return Finding("FAIL", "GNU Radio", text, f"it belongs to another Python: run `{venv}`, and install into NEW")
    return Finding("FAIL", "GNU Radio", text, "install GNU Radio 3.10 from your distribution or conda-forge")


def _packages() -> list[Finding]:
    if wanted := unmet():
        return [
            Finding("FAIL", "packages", f"missing or too old: {' '.join(wanted)}", pip_install_beside_numpy(*wanted))
        ]
    loaded = probe(_MODEL)
    if loaded.works:
        versions = ", ".join(f"{name} {installed_version(name)}" for name in ("numpy", "torch"))
        error, *cuda = json.loads(loaded.answer)
        kernels = _kernels(error, is_cached=NO_NUMBA_CACHE not in loaded.log)
        return [Finding("ok", "packages", f"{versions}; the default model runs"), kernels, _gpu(*cuda)]
    for name, (module, _) in REQUIRED.items():
        if not (imported := probe(f"import {module}")).works:
            cure = pip_install_beside_numpy("--force-reinstall", name)
            return [Finding("FAIL", "packages", f"{name} does not import ({imported.answer})", cure)]
    return [Finding("FAIL", "packages", f"the default model fails ({loaded.answer})", "install gr-amrclassify again")]


def _kernels(error: float, is_cached: bool) -> Finding:
    numba = f"Numba {installed_version('numba')}"
    if not error <= _KERNEL_TOLERANCE:
        text = f"under {numba}, the default model's kernel differs from plain torch by {error:.2%}, so labels are wrong"
        return Finding("FAIL", "kernels", text, pip_install_beside_numpy("--upgrade", "--force-reinstall", "numba"))
    if not is_cached:
        return Finding("note", "kernels", f"they agree with plain torch, but {NO_NUMBA_CACHE}", NUMBA_CACHE_CURE)
    return Finding("ok", "kernels", f"{numba}; the default model's agrees with plain torch")


def _gpu(built_for_cuda: str | None, name: str | None) -> Finding:
    if name:
        return Finding("ok", "GPU", name)
    if not shutil.which("nvidia-smi"):
        return Finding("note", "GPU", "none, or no NVIDIA driver (nvidia-smi is missing), so models run on the CPU")
    if not built_for_cuda:
        cure = "install a CUDA build of torch, as pytorch.org describes"
        return Finding("note", "GPU", "this torch is a CPU build, so models run on the CPU", cure)
    cure = f"see that nvidia-smi lists a GPU and CUDA {built_for_cuda} or later, and unset CUDA_VISIBLE_DEVICES"
    return Finding("note", "GPU", "torch sees none, so models run on the CPU", cure)


def _blocks() -> Finding:
    imported = probe("from gnuradio import amrclassify; print(amrclassify.__path__[0])")
    if imported.works:
        return Finding("ok", "blocks", imported.answer)
    if "cannot import name 'amrclassify' from 'gnuradio'" in imported.answer:
        return Finding("FAIL", "blocks", "they are off Python's search path", f"export {PYTHON_PATH}")
    return Finding("FAIL", "blocks", f"they do not import ({imported.answer})", "install gr-amrclassify again")


def _companion() -> Iterator[Finding]:
    try:
        companion = find_companion()
    except InputError:
        yield Finding("note", "Companion", "it is not installed", "on conda-forge, it is the package gnuradio-grc")
        return
    definitions = block_definitions()
    if lacking := companion.lacks(definitions):
        text = f"{len(lacking)} of {len(definitions)} block definitions are off its search path, or out of date"
        yield Finding("FAIL", "Companion", text, "amrclassify install-grc")
    else:
        yield Finding("ok", "Companion", f"finds the blocks in {companion.loaded()[definitions[0].name].parent}")
    if command := special_start():
        yield Finding("note", "Companion", "its own Python does not see this installation", f"start it as: {command}")
