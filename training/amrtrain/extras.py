"""Optional packages."""

import importlib.util

from amrclassify.errors import InputError
from amrclassify.installation.requirements import numpy_pin


def require(extra: str, *modules: str) -> None:
    """Raises, naming the `extra` of pyproject.toml that installs them, unless all `modules` are installed."""
    if missing := [module for module in modules if not importlib.util.find_spec(module)]:
        wanted = " ".join([f"'.[{extra}]'", *numpy_pin()])
        raise InputError(f"this needs {', '.join(missing)}: in the project's folder, run pip install {wanted}")
