"""Where our block definitions are, and where GNU Radio Companion looks for them."""

import json
import shlex
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from amrclassify.errors import InputError
from amrclassify.installation.interpreters import companion_python, probe

_DEFINITIONS = "amrclassify*.yml"
PACKAGES = Path(__file__).parents[2]  # the folder that holds `amrclassify` and `gnuradio/amrclassify`
PYTHON_PATH = f"PYTHONPATH={shlex.quote(str(PACKAGES))}${{PYTHONPATH:+:$PYTHONPATH}}"
# The user's folder and Config's arguments both changed during 3.10, so Companion's own code is asked.
_ASK_COMPANION = """
import inspect, json
from gnuradio import gr
from gnuradio.grc.core.Config import Config
known = {"version": gr.version(), "install_prefix": gr.prefix(), "prefs": gr.prefs()}
config = Config(**{name: known[name] for name in inspect.signature(Config).parameters if name in known})
print(json.dumps([config.hier_block_lib_dir, config.block_paths]))
"""


@dataclass(frozen=True)
class Companion:
    user_folder: Path
    block_paths: list[Path]  # of two definitions of one block, the later wins

    @property
    def copies(self) -> Path:
        """The folder that `install-grc` fills."""
        return self.user_folder / "amrclassify"

    def loaded(self) -> dict[str, Path]:
        """The file that Companion takes for each of our definitions."""
        return {path.name: path for folder in self.block_paths for path in sorted(folder.rglob(_DEFINITIONS))}

    def lacks(self, definitions: list[Path]) -> list[Path]:
        """The definitions that Companion does not see, or sees in another version."""
        seen = {name: path.read_bytes() for name, path in self.loaded().items() if path.is_file()}
        return [path for path in definitions if seen.get(path.name) != path.read_bytes()]

    def register(self, definitions: list[Path]) -> None:
        self.unregister()
        self.copies.mkdir(parents=True, exist_ok=True)
        for path in definitions:
            shutil.copyfile(path, self.copies / path.name)

    def unregister(self) -> int:
        """Removes our copies, and nothing that the user has put beside them."""
        copied = list(self.copies.glob(_DEFINITIONS))
        for path in copied:
            path.unlink()
        if copied and not any(self.copies.iterdir()):
            self.copies.rmdir()
        return len(copied)


def find_companion() -> Companion:
    asked = probe(_ASK_COMPANION)
    if not asked.works:
        raise InputError(f"{sys.executable} cannot import Companion ({asked.answer}): run `amrclassify doctor`")
    user_folder, block_paths = json.loads(asked.answer)
    return Companion(Path(user_folder), [Path(path) for path in block_paths])


def block_definitions() -> list[Path]:
    """Those that were installed with this package: in the checkout, or under the nearest prefix."""
    shared = [prefix / "share/gnuradio/grc/blocks" for prefix in (PACKAGES, *PACKAGES.parents)]
    for folder in (PACKAGES.parent / "grc", *shared):
        if found := sorted(folder.glob(_DEFINITIONS)):
            return found
    raise InputError(f"no block definitions were installed with {PACKAGES / 'amrclassify'}: install it again")


def special_start() -> str | None:
    """The command that starts Companion so that it imports this installation, if the plain one does not."""
    if not (python := companion_python()) or _imports_this_installation(python):
        return None
    command = shlex.join([sys.executable, str(shutil.which("gnuradio-companion"))])
    return command if _imports_this_installation(sys.executable) else f"{PYTHON_PATH} {command}"


def _imports_this_installation(python: str) -> bool:
    found = probe("import amrclassify; print(amrclassify.__path__[0])", python)
    return found.works and Path(found.answer).resolve().parent == PACKAGES.resolve()
