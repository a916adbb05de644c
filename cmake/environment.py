"""Answers CMake's questions about the interpreter that runs it."""

import site
import sys
import sysconfig
from pathlib import Path

from amrclassify.installation.interpreters import pip_install_beside_numpy
from amrclassify.installation.requirements import unmet


def prefix() -> str:
    """/usr belongs to the distribution; an environment takes its own packages."""
    return "/usr/local" if sys.prefix == "/usr" else sys.prefix


def packages(install_prefix: str) -> str:
    """The package folder under the prefix: one that the interpreter searches, if there is any."""
    root = Path(install_prefix)
    searched = [Path(folder) for folder in site.getsitepackages() if Path(folder).is_relative_to(root / "lib")]
    usual = Path(sysconfig.get_path("purelib", "posix_prefix", {"base": install_prefix}))
    return str(next(iter(searched), usual).relative_to(root))


def missing() -> str:
    """The command that installs the packages which are missing or too old, if any are."""
    return pip_install_beside_numpy(*wanted) if (wanted := unmet()) else ""


if __name__ == "__main__":
    print({"prefix": prefix, "packages": packages, "missing": missing}[sys.argv[1]](*sys.argv[2:]))
