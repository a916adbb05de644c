"""Answers CMake's questions about the interpreter that runs it."""

import re
import site
import sys
import sysconfig
from importlib import metadata
from pathlib import Path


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
    """Arguments for pip, which hold NumPy at the version that GNU Radio runs on."""
    project = (Path(__file__).parents[1] / "pyproject.toml").read_text(encoding="utf-8")
    required = re.findall(r'"([\w-]+)', project.split("\ndependencies = [")[1].split("]")[0])
    absent = [name for name in required if not list(metadata.distributions(name=name))]
    return " ".join([*absent, f"numpy=={metadata.version('numpy')}"]) if absent else ""


if __name__ == "__main__":
    print({"prefix": prefix, "packages": packages, "missing": missing}[sys.argv[1]](*sys.argv[2:]))
