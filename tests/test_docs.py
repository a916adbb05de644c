"""The manual's links lead somewhere, and the files, options and commands that it names exist."""

import re
import shlex
from functools import cache
from importlib import import_module
from pathlib import Path

import pytest

from amrclassify.command import _Parser
from paths import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
FOLDERS = ("benchmarks", "cmake", "docs", "examples", "grc", "python", "scripts", "tests", "training")
FENCED = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
# What the reader makes, as opposed to what the project holds.
READERS_OWN = {"calls/", "cut/", "unseen/", "gru_encoder.py"}

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def prose(page: Path) -> str:
    return FENCED.sub("", page.read_text(encoding="utf-8"))


def shell_lines(page: Path) -> list[str]:
    blocks = FENCED.findall(page.read_text(encoding="utf-8"))
    return [line for language, text in blocks if language == "sh" for line in text.splitlines()]


def code(page: Path) -> list[str]:
    return [*re.findall(r"`([^`]+)`", prose(page)), *shell_lines(page)]


def anchors(page: Path) -> set[str]:
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page: Path) -> list[tuple[Path, str]]:
    targets = (target.partition("#") for target in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)))
    return [((page.parent / path).resolve() if path else page, anchor) for path, _, anchor in targets]


@cache
def project_paths() -> list[str]:
    paths = (path for folder in FOLDERS for path in (ROOT / folder, *(ROOT / folder).rglob("*")))
    return [f"/{path.relative_to(ROOT).as_posix()}{'/' * path.is_dir()}" for path in paths]


@cache
def parser_of(program: str, subcommand: str) -> _Parser:
    parser = _Parser(prog=f"{program} {subcommand}", allow_abbrev=False)
    import_module(f"{program}.cli.{subcommand.replace('-', '_')}").configure(parser)
    return parser


def options_in(source: str) -> set[str]:
    return set(re.findall(r"(?<![\w-])--\w[\w-]*", source))


@each_page
def test_links_resolve(page):
    broken = [
        (path, anchor) for path, anchor in links(page) if not path.exists() or (anchor and anchor not in anchors(path))
    ]
    assert broken == []


def test_the_readme_lists_every_page_and_every_picture_is_shown():
    assert set(PAGES[1:]) <= {path for path, _ in links(PAGES[0])}
    assert set((ROOT / "docs/images").iterdir()) <= {path for page in PAGES for path, _ in links(page)}


@each_page
def test_the_files_that_it_names_exist(page):
    """A path may be given from any folder on, as `frontend/cfar.py` or `cfar.py`."""
    in_a_folder = rf"(?<![\w./-])(?:{'|'.join(FOLDERS)})/[\w./-]*"
    named = {path for text in code(page) for path in re.findall(in_a_folder, text)}
    named |= {text for text in code(page) if re.fullmatch(r"[\w/]+\.py|\w+/", text)} - READERS_OWN
    assert [path for path in named if not any(each.endswith(f"/{path}") for each in project_paths())] == []


@each_page
def test_its_commands_parse(page):
    for line in shell_lines(page):
        if command := re.search(r"(?:^|\| |-m )(amrclassify|amrtrain) (\S+)([^>]*)", line):
            parser_of(command[1], command[2]).parse_args(shlex.split(command[3], comments=True))


@each_page
def test_the_options_that_it_names_exist(page):
    """An option after a script is that script's own. One that stands alone is some command's or script's."""
    files = [*ROOT.glob("*/amr*/cli/*.py"), ROOT / "python/amrclassify/command.py"]
    files += [*ROOT.glob("benchmarks/*.py"), *ROOT.glob("examples/*.py"), ROOT / "scripts/train-papers"]
    options = {file: options_in(file.read_text(encoding="utf-8")) for file in files}
    missing = set()
    for text in code(page):
        if script := re.search(r"(?:benchmarks|examples)/\w+\.py", text):
            missing |= options_in(text) - options[ROOT / script[0]]
        elif text.startswith(("--", "amrclassify ", "amrtrain ", "scripts/")):
            missing |= options_in(text).difference(*options.values())
    assert missing == set()
