"""The shipped catalogue, the user's own entries, and the command that lists them."""

import json
import re

import numpy as np
import pytest

import amrclassify
from amrclassify.cli import main
from amrclassify.errors import InputError
from amrclassify.systems.catalogue import OWN_FILE_VARIABLE, load_catalogue, system_names
from amrtrain.signals import modulators, pulses
from paths import ROOT
from system_signals import Sent, received

DOCS = ROOT / "docs" / "systems.md"
GATE = "- name: Gate\n  label: FSK2\n  symbol_rate: 2.4k\n"


@pytest.fixture
def own(tmp_path, monkeypatch):
    monkeypatch.setenv(OWN_FILE_VARIABLE, str(tmp_path / "own.yaml"))
    (tmp_path / "own.yaml").touch()
    return tmp_path / "own.yaml"


def words_of(name):
    entry = next(entry for entry in load_catalogue().entries if entry.system.name == name)
    return ["".join(map(str, word.symbols)) for pattern in entry.patterns for word in pattern.words]


def test_every_shipped_entry_is_described(own):
    systems = [entry.system for entry in load_catalogue().entries]
    assert len(systems) >= 100
    assert [
        each.name for each in systems if not (each.description.endswith(".") and each.decoder and each.source)
    ] == []
    assert all(mode.frequencies for _, mode in load_catalogue().modes)


def test_the_docs_list_every_system(own):
    assert [name for name in system_names() if name not in " ".join(DOCS.read_text(encoding="utf-8").split())] == []


def test_the_docs_example_names_a_signal(own, model):
    own.write_text(re.search(r"```yaml\n(.*?)```", DOCS.read_text(encoding="utf-8"), re.DOTALL)[1])
    rng = np.random.default_rng(0)
    bits = [int(bit) for bit in "10" * 16 + f"{0x1ACF93D6:032b}"] + rng.integers(2, size=400).tolist()
    sent = Sent(modulators.fsk(2.0 * np.array(bits) - 1, pulses.gaussian(40, 1), 40, 4), 96e3, 12e3)
    assert amrclassify.classify(received(sent, 20, rng), sent.rate, model).signals[0].system == "Barn door"


@pytest.mark.parametrize(
    ("sync", "sent"),
    [
        ("words: 0011 01*2", "00110101"),
        ("words: 0x1B 0x6C, levels: [1, 3, -1, -3]", "01231230"),
        ("words: 0xA, code: manchester", "10011001"),
        ("words: 0x7E, code: nrzi", "11111110"),
        ("words: 0xD5, code: changes", "0111111"),
        # ZigBee's symbol 0, as every MSK receiver for it knows it.
        ("words: 0xD9C3522E, code: staggered", "0011111100010000101000110010011"),
    ],
)
def test_words_and_line_codes(own, sync, sent):
    own.write_text(GATE + f"  sync: [{{{sync}}}]")
    assert words_of("Gate") == [sent]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_as_windows_saves_it(own, encoding):
    own.write_bytes(
        (GATE.replace("Gate", "Tür") + "  sync:\n    - words: 00101101\n").replace("\n", "\r\n").encode(encoding)
    )
    assert words_of("Tür") == ["00101101"]


def test_the_configuration_folder_is_the_default_and_an_entry_replaces_its_namesake(tmp_path, monkeypatch):
    monkeypatch.delenv(OWN_FILE_VARIABLE, raising=False)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    shipped = system_names()
    (tmp_path / "amrclassify").mkdir()
    (tmp_path / "amrclassify" / "systems.yaml").write_text(GATE + GATE.replace("Gate", "DMR"))
    assert system_names() == (*shipped, "Gate")
    assert words_of("DMR") == []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (GATE + "  deviation: wide", r"'Gate'.*'wide'.*`deviation`"),
        (GATE + "  burst: 5m", r"'Gate'.*milli or mega.*`burst`"),
        (GATE + "  bandwidth: 9k..3k", r"'Gate'.*`bandwidth`"),
        (GATE + "  baud: 3", r"'Gate'.*`baud`"),
        (GATE + "  sync: [{words: 0x2G}]", r"'Gate'.*`words`.*0x2G"),
        (GATE + "  sync: [{words: 0120120}]", r"'Gate'.*`words`.*symbol 2"),
        (GATE + "  sync: [{words: 01*9999}]", r"'Gate'.*`words` is over"),
        (GATE + "  sync: [{words: 0xFF}]", r"'Gate'.*not all alike"),
        (GATE + "  sync: [{words: 0x2D, in: colour}]", r"'Gate'.*`sync\[0\].in`"),
        (GATE.replace("FSK2", "MFSK") + "  sync: [{words: 0x2D, in: tones}]", r"'Gate'.*`tones`"),
        (GATE + "  modes: [{tones: [[2]]}]", r"'Gate'.*`modes\[0\].tones`"),
        (GATE + "  unique: [deviation]", r"'Gate'.*`unique`.*`deviation`"),
        (GATE.replace("FSK2", "FSK3"), r"'Gate'.*`label` 'FSK3'"),
        (GATE.replace("Gate", "a, b"), r"'a, b'.*`name`"),
        (GATE + GATE, r"'Gate'.*twice"),
        (GATE + "- label: FSK2", r"entry 2.*`name`"),
        (GATE + "  label: OOK", r"line 4 sets `label` a second time"),
        (GATE + "\tburst: 1", r"line 4"),
        ("- &a [x]\n- *a", "alias"),
        ("name: Gate", "no list"),
        pytest.param("[" * 5000, "nested", id="deep"),
        pytest.param("#" * 2**19, "KiB", id="long"),
    ],
)
def test_a_bad_entry_gets_its_name_and_field(own, text, message):
    own.write_text(text)
    with pytest.raises(InputError, match=rf"own.yaml: .*{message}"):
        load_catalogue()


def test_a_bad_or_missing_file_stops_a_pipeline_before_it_starts(own, model):
    own.write_text(GATE + "  baud: 3")
    with pytest.raises(InputError, match="baud"):
        amrclassify.classify(np.zeros(1000, np.complex64), 1e3, model)
    own.unlink()
    with pytest.raises(InputError, match="cannot read your systems"):
        load_catalogue()


def test_the_command(own, capsys):
    own.write_text(GATE + '  description: "[red]\\e[2J"')
    assert main(["systems"]) == 0
    assert re.search(r"^DMR +FSK4 +4.8 kBd +sync word +recording", capsys.readouterr().out, re.MULTILINE)
    assert main(["systems", "gate"]) == 0
    assert r"[red]\x1b[2J" in capsys.readouterr().out
    assert main(["systems", "--json", "ft"]) == 0
    assert [json.loads(line)["name"] for line in capsys.readouterr().out.splitlines()] == ["FT4", "FT8"]
    assert main(["systems", "nothing"]) == 2
