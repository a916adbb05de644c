"""The blocks as Companion sees them, and the example flowgraphs."""

import csv
import inspect
import json
import os
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
import scipy.signal
import sigmf
import soundfile
import yaml

import land_mobile
from amrclassify.models.catalogue import shipped_models
from paths import FROZEN, ROOT, SUPPORT
from scenes import fsk, noise, placed, psk
from waiting import PATIENCE

pytest.importorskip("gnuradio.gr")
from gnuradio import amrclassify

BLOCKS = {path.name.split(".")[0]: yaml.safe_load(path.read_text()) for path in (ROOT / "grc").glob("*.block.yml")}
AWKWARD = "it's \"x\"'); 1/0 #\\"


def run(folder, *arguments):
    environment = {"GRC_BLOCKS_PATH": str(ROOT / "grc"), "HOME": str(folder), "QT_QPA_PLATFORM": "offscreen"}
    finished = subprocess.run(
        [sys.executable, *arguments], cwd=folder, env=os.environ | environment, capture_output=True, timeout=240
    )
    assert finished.returncode == 0, (finished.stdout + finished.stderr).decode()
    return finished.stdout.decode()


def variant(folder, example, name, states=(), **parameters):
    """A copy of an example, with some blocks' states and parameters changed."""
    flowgraph = yaml.safe_load((ROOT / "examples" / f"{example}.grc").read_text())
    flowgraph["options"]["parameters"]["id"] = name
    for block in flowgraph["blocks"]:
        block["parameters"].update(parameters.get(block["name"], {}))
        block["states"]["state"] = dict(states).get(block["name"], block["states"]["state"])
    (path := folder / f"{name}.grc").write_text(yaml.safe_dump(flowgraph))
    return path


@pytest.fixture(scope="module")
def grcc():
    return shutil.which("grcc") or pytest.skip("needs Companion")


@pytest.fixture(scope="module")
def compiled(grcc, tmp_path_factory):
    """A folder with every example as Python, and a recording."""
    folder = tmp_path_factory.mktemp("examples")
    from_file = {"radio": "disabled", "recording": "enabled", "throttle": "enabled", "log": "enabled"}
    flowgraphs = [
        *(ROOT / "examples").glob("*.grc"),
        FROZEN / "first_release.grc",
        variant(folder, "receiver", "file_receiver", from_file, display={"title": AWKWARD}, log={"path": AWKWARD}),
    ]
    run(folder, grcc, "-o", folder, *flowgraphs)
    assert {path.stem for path in folder.glob("*.py")} == {path.stem for path in flowgraphs}
    signals = placed(psk(150_000), 5000, 400_000) + placed(fsk(150_000, frequency=-0.2), 200_000, 400_000) / 2
    (signals + placed(psk(10_000, 2, frequency=0.3), 390_000, 400_000) + noise(400_000)).tofile(folder / "capture.cf32")
    subprocess.run([sys.executable, land_mobile.__file__], cwd=folder, check=True, timeout=PATIENCE)
    return folder


@pytest.fixture(scope="module")
def printed(compiled):
    return run(compiled, SUPPORT / "run_examples.py")


@pytest.fixture(scope="module")
def shown(printed):
    return json.loads(printed.splitlines()[-1])


@pytest.mark.parametrize("block", ["amrclassify_classifier", "amrclassify_pdu_classifier"])
def test_companion_offers_every_shipped_model(block):
    (offered,) = (parameter for parameter in BLOCKS[block]["parameters"] if parameter["id"] == "model")
    assert set(offered["options"]) == {"default", "file", *shipped_models()}
    assert len(offered["option_labels"]) == len(offered["options"])


def test_companion_lists_every_block_with_help_asserts_and_real_callbacks():
    classes = {name: kind for name, kind in vars(amrclassify).items() if inspect.isclass(kind)}
    del classes["DetectorSettings"]  # an argument of the classifier
    assert {f"amrclassify_{name}" for name in classes} == set(BLOCKS)
    for name, kind in classes.items():
        block = BLOCKS[f"amrclassify_{name}"]
        assert block["category"] == "[AMR Classify]" and block["asserts"] and "Input:" in block["documentation"]
        assert all(hasattr(kind, call.split("(")[0]) for call in block["templates"].get("callbacks", []))


def test_companion_refuses_bad_values(grcc, tmp_path):
    bad = {"classifier": {"threshold": "2"}, "router": {"look_back": "-1"}}
    command = [sys.executable, grcc, "-o", tmp_path, variant(tmp_path, "demodulate", "bad", **bad)]
    environment = os.environ | {"GRC_BLOCKS_PATH": str(ROOT / "grc"), "HOME": str(tmp_path)}
    said = subprocess.run(command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=120)
    assert said.stdout.count(b"Assertion") >= 2 and not (tmp_path / "bad.py").exists()


def test_the_example_that_names_a_recording(printed):
    assert "(label . QPSK)" in printed


def test_the_example_that_annotates_a_recording(compiled, printed):
    recording = sigmf.sigmffile.fromfile(str(compiled / "capture.sigmf-meta"))
    recording.validate()
    found = recording.get_annotations()
    assert [entry["core:label"] for entry in found] == ["QPSK", "FSK2", "BPSK"]
    extents = [(entry["core:sample_start"], entry["core:sample_count"]) for entry in found]
    np.testing.assert_allclose(extents, [(5000, 150_000), (200_000, 150_000), (390_000, 10_000)], atol=1200)
    assert found[1]["core:freq_lower_edge"] < -400e3 < found[1]["core:freq_upper_edge"]


def test_the_example_that_picks_demodulators(compiled, printed):
    for name, (lowest, highest) in {"am": (150, 1350), "fm": (1350, 2850)}.items():
        audio, rate = soundfile.read(compiled / f"{name}.wav")
        frequencies, power = scipy.signal.welch(audio, rate)
        assert len(audio) / rate == pytest.approx(2, abs=0.05)
        assert power[(lowest < frequencies) & (frequencies < highest)].sum() > 0.9 * power.sum()
    sentence = np.unpackbits(np.frombuffer(b"The quick brown fox jumps over the lazy dog. ", np.uint8))
    assert (compiled / "fsk.bits").read_bytes().count(sentence.tobytes()) >= 51  # of 53


def test_the_scanner_writes_each_call_to_its_own_file(compiled, printed):
    calls = [sent for name, sent in land_mobile.scene(np.random.default_rng(0)).items() if name.startswith("call")]
    files = [soundfile.read(path) for path in (compiled / "calls").iterdir()]
    assert len(files) == len(calls) == 4
    for call in calls:
        heard = min((audio for audio, _ in files), key=lambda audio: abs(len(audio) - len(call.hertz)))
        assert len(heard) == pytest.approx(len(call.hertz), abs=2400)
        assert scipy.signal.correlate(heard, call.hertz).max() > 0.9 * np.linalg.norm(heard) * np.linalg.norm(
            call.hertz
        )
    assert soundfile.info(compiled / "monitor.wav").duration == pytest.approx(8, abs=0.01)


@pytest.mark.skipif(not shutil.which("multimon-ng"), reason="needs multimon-ng")
def test_multimon_ng_decodes_every_page_from_the_scanner(compiled, printed):
    command = ["multimon-ng", "-q", "-t", "raw", "-a", "POCSAG1200", compiled / "pager.raw"]
    decoded = subprocess.check_output(command, timeout=PATIENCE)
    pages = re.findall(r"Address: *(\d+).*Alpha: *([^<\n]*)", decoded.decode())
    assert [(int(address), text) for address, text in pages] == list(land_mobile.PAGES.items())


def test_the_example_of_bursts(compiled, printed):
    rows = csv.DictReader((compiled / "bursts.csv").read_text().splitlines())
    assert [row["label"] for row in rows] == ["QPSK", "FSK2", "OOK"] * 2


def test_the_example_of_the_feature_blocks(compiled, printed):
    assert "edge_index" in printed
    vectors = np.fromfile(compiled / "cumulants.cf32", np.complex64).reshape(4, 28)
    np.testing.assert_allclose(vectors[:, 6], -2, atol=0.05)


def test_the_playground_follows_its_controls(shown):
    first, second = shown["playground"]
    assert (first["label"], second["label"]) == ("QPSK", "FSK2")
    assert [first["relative_frequency"], second["relative_frequency"]] == pytest.approx([30e3, -60e3], abs=2e3)
    assert [first["snr_db"], second["snr_db"]] == pytest.approx([20, 14], abs=3)


def test_the_receiver_with_a_file_for_a_radio_and_text_that_stays_text(compiled, shown):
    assert {"QPSK", "FSK2"} <= set(shown["receiver"]["labels"])
    assert shown["receiver"]["title"] == AWKWARD and '"QPSK"' in (compiled / AWKWARD).read_text()


def test_the_papers_models_name_bpsk_and_stand_where_their_hints_say(shown):
    assert shown["papers"] == [["ahfn-rml", 0], ["kgnn-rml", 1], ["cumulant", 2]]


def test_a_new_log_is_compact_and_a_saved_flowgraph_logs_as_it_did(grcc, tmp_path):
    forms = {"new": {"rotate": "size"}, "saved": {"format": "auto"}}
    run(tmp_path, grcc, "-o", tmp_path, *(variant(tmp_path, "bursts", name, log=forms[name]) for name in forms))
    new, saved = ("".join((tmp_path / f"{name}.py").read_text().split()) for name in forms)
    assert "final_only=True,probabilities=False,rotate=1e6*(100)," in new and "final_only" not in saved
