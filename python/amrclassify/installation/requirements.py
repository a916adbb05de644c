"""The packages that we need. CMake installs no metadata, so pyproject.toml's list is repeated, and a test holds it."""

import re
from importlib import metadata

# Distribution: the module that it gives, and its oldest version.
REQUIRED = {
    "ducc0": ("ducc0", "0.36"),
    "filelock": ("filelock", "3.12"),
    "msgspec": ("msgspec", "0.18"),
    "numba": ("numba", "0.57"),
    "numpy": ("numpy", "1.21"),
    "psutil": ("psutil", "5.8"),
    "pyyaml": ("yaml", "5.4"),
    "rich": ("rich", "12"),
    "safetensors": ("safetensors", "0.4"),
    "scipy": ("scipy", "1.8"),
    "sigmf": ("sigmf", "1.2"),
    "soundfile": ("soundfile", "0.11"),
    "torch": ("torch", "2.6"),
}


def installed_version(name: str) -> str | None:
    return next((found.version for found in metadata.distributions(name=name)), None)


def unmet() -> list[str]:
    """The requirements that are missing or too old, as pip takes them."""
    return [
        f"{name}>={oldest}"
        for name, (_, oldest) in REQUIRED.items()
        if _release(installed_version(name) or "0") < _release(oldest)
    ]


def numpy_pin() -> list[str]:
    """For pip, which would otherwise replace the NumPy that GNU Radio runs on."""
    version = installed_version("numpy")
    return [f"numpy=={version}"] if version and not any(name.startswith("numpy") for name in unmet()) else []


def _release(version: str) -> list[int]:
    return [int(part) for part in re.findall(r"\d+", version)[:2]]
