"""Where `--plot` draws."""

import importlib.util
from pathlib import Path

from amrclassify.errors import InputError

PICTURES = (".png", ".svg", ".pdf", ".jpg")


def check_matplotlib() -> None:
    if not importlib.util.find_spec("matplotlib"):
        from amrclassify.installation.interpreters import pip_install_beside_numpy

        cure = pip_install_beside_numpy("matplotlib")
        raise InputError(f"--plot needs matplotlib: run `{cure}`, which keeps the NumPy that GNU Radio needs")


def pictures_of(names: list[str], wanted: str | None) -> dict[str, Path]:
    """Where each file's picture goes."""
    if wanted is None:
        return {}
    check_matplotlib()
    target = Path(wanted)
    if target.suffix.lower() in PICTURES:
        pictures = dict.fromkeys(names, target)
    elif target.is_dir() or not (target.suffix or target.exists()):
        pictures = {name: (target if wanted else Path(name).parent) / f"{Path(name).name}.png" for name in names}
    else:
        raise InputError(f"--plot takes a folder or a picture ({', '.join(PICTURES)}), not {wanted}: put --plot last")
    if len(set(pictures.values())) < len(pictures):
        raise InputError("two recordings would share one picture: give --plot without a path, to draw beside each")
    return pictures
