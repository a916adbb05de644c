"""Running Python in another process, where a crash is an answer, and wording the commands that a user should run."""

import os
import shlex
import shutil
import signal
import subprocess
import sys
import sysconfig
from dataclasses import dataclass
from pathlib import Path

from amrclassify.installation.requirements import numpy_pin

_PATIENCE = 300  # seconds; a fault in a block hangs its flowgraph


@dataclass(frozen=True)
class Probe:
    works: bool
    answer: str  # the last line printed, or the cause of the failure
    log: str = ""


def probe(code: str, python: str = sys.executable) -> Probe:
    # The working folder is left off the path: a folder there may bear a package's name.
    command = [python, "-c", f"import sys; sys.path = [entry for entry in sys.path if entry]\n{code}"]
    try:
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=_PATIENCE)
    except (OSError, subprocess.TimeoutExpired) as error:
        return Probe(False, f"{python} gave no answer ({type(error).__name__})")
    if done.returncode < 0:
        return Probe(False, f"Python crashed: {signal.strsignal(-done.returncode)}", done.stderr)
    lines = (done.stderr if done.returncode else done.stdout).strip().splitlines()
    return Probe(not done.returncode, lines[-1] if lines else "", done.stderr)


def companion_python() -> str | None:
    """The interpreter that the `gnuradio-companion` command starts, which then runs every flowgraph."""
    if not (companion := shutil.which("gnuradio-companion")):
        return None
    with Path(companion).open("rb") as script:
        words = os.fsdecode(script.readline(4096)).removeprefix("#!").split()
    return next((shutil.which(word) for word in words if Path(word).name.startswith("python")), None)


def pip_install(*arguments: str) -> str:
    is_managed = sys.prefix == sys.base_prefix and Path(sysconfig.get_path("stdlib"), "EXTERNALLY-MANAGED").exists()
    permission = ["--break-system-packages"] if is_managed else []
    return shlex.join([sys.executable, "-m", "pip", "install", *permission, *arguments])


def pip_install_beside_numpy(*arguments: str) -> str:
    return pip_install(*arguments, *numpy_pin())
