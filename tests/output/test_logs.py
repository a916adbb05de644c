"""Logs of Results, read back with other software."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import sigmf
from hypothesis import given
from hypothesis import strategies as st

from amrclassify import InputError
from amrclassify.output.logs import open_log
from amrclassify.recordings.metadata import Capture
from made_up import result
from paths import FROZEN
from saved import rows
from scenes import noise

STORED = FROZEN / "logs"  # by release 0.2.0
THEIRS = {"core:sample_start": 700, "core:sample_count": 5, "core:comment": "mine"}


def logged(path, *results, **options):
    log = open_log(path, **options)
    for each in results:
        log.write(each)
    log.settle()
    return log


def annotations(path):
    found = json.loads(path.read_text())["annotations"]
    return [(entry.get("core:label"), entry["core:sample_start"], entry["core:sample_count"]) for entry in found]


@pytest.fixture
def meta(tmp_path):
    fields = {"core:datatype": "ci16_le", "core:sample_rate": 1e6, "core:version": "1.0.0"}
    captures = [{"core:sample_start": 0, "core:frequency": 433e6}]
    (path := tmp_path / "a.sigmf-meta").write_text(
        json.dumps({"global": fields, "captures": captures, "annotations": [THEIRS]})
    )
    return path


def test_a_json_line_is_the_result_and_the_time(tmp_path):
    logged(tmp_path / "new folder" / "a.jsonl", result())
    (row,) = rows(tmp_path / "new folder" / "a.jsonl")
    assert row.pop("logged_at").endswith("+00:00") and row == result().to_dict()


@given(st.sampled_from("=+-@\t\r"), st.text(st.characters(codec="utf-8", exclude_characters="\0")))
def test_in_csv_text_stays_text_and_numbers_stay_numbers(tmp_path_factory, start, rest):
    logged(path := tmp_path_factory.mktemp("log") / "a.csv", result(start + rest, model=f"a{rest}"))
    (row,) = rows(path)
    assert (row["label"], row["model"], row["relative_frequency"]) == (f"'{start}{rest}", f"a{rest}", "-100000.0")
    assert row["phase_offset"] == "" and json.loads(row["probabilities"])[start + rest] == 0.9


@pytest.mark.parametrize("name", ["a.jsonl", "a.csv"])
def test_what_happens_to_an_existing_log(tmp_path, name):
    logged(path := tmp_path / name, result("FM"))
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().rstrip())  # as an editor may save it
    logged(path, result("OOK"))
    with pytest.raises(InputError, match="exists"):
        open_log(path, existing="refuse")
    assert [row["label"] for row in rows(path)] == ["FM", "OOK"]
    logged(path, result("BPSK"), existing="overwrite")
    assert [row["label"] for row in rows(path)] == ["BPSK"]


@pytest.mark.parametrize("existing", ["append", "overwrite"])
@pytest.mark.parametrize("format", ["jsonl", "csv", "sigmf"])
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("capture.cu8", bytes(range(256))),
        ("capture.cs16", b""),  # as a File Sink has just made it
        ("capture", bytes(4096)),
        ("notes.jsonl", b'{"mine": 1}\n'),
        ("sheet.csv", b"label,signal_id\nFM,1\n"),
    ],
)
def test_some_other_file_is_left_alone(tmp_path, name, content, format, existing):
    (path := tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match="another name"):
        open_log(path, format, existing)
    assert path.read_bytes() == content and list(tmp_path.iterdir()) == [path]


def test_a_file_in_the_journals_place_is_left_alone(meta):
    (path := meta.with_name("a.sigmf-meta.journal")).write_text("Dear diary\n")
    with pytest.raises(InputError, match="another name"):
        open_log(meta, existing="overwrite")
    assert path.read_text() == "Dear diary\n"


@pytest.mark.parametrize("name", ["a.jsonl", "a.csv"])
def test_a_log_of_the_first_release_is_appended_to(tmp_path, name):
    logged(path := Path(shutil.copy(STORED / name, tmp_path)), result("OOK"))
    assert [(row["label"], float(row["snr_db"])) for row in rows(path)] == [("FM", 12.5), ("OOK", 12.5)]


def test_a_journal_of_the_first_release_is_converted(tmp_path):
    shutil.copy(STORED / "a.sigmf-meta.journal", tmp_path)
    open_log(path := tmp_path / "a.sigmf-meta", existing="overwrite")
    assert annotations(path) == [("FM", 0, 1000)]


def test_a_csv_log_keeps_its_own_columns(tmp_path):
    (path := tmp_path / "a.csv").write_text("logged_at,signal_id,label\n")
    logged(path, result("OOK", signal_id=7))
    assert [list(row.values())[1:] for row in rows(path)] == [["7", "OOK"]]


def test_a_log_that_is_moved_away_begins_again(tmp_path):
    log = logged(path := tmp_path / "a.csv", result("FM"))
    path.unlink()
    log.write(result("OOK"))
    assert [row["label"] for row in rows(path)] == ["OOK"]


def test_sigmf_has_each_signals_latest_result_across_restarts(meta):
    log = logged(meta, result("OOK", 900, 950, 1), result("FM", 0, 100, final=False), result("FSK2", 0, 800))
    log.write(result("BPSK", 50, 60))
    log.settle()
    assert annotations(meta) == [("FSK2", 0, 800), ("BPSK", 50, 10), (None, 700, 5), ("OOK", 900, 50)]
    assert json.loads(meta.read_text())["annotations"][0]["core:freq_lower_edge"] == 433e6 - 110e3
    assert list(meta.parent.iterdir()) == [meta]


def test_an_earlier_runs_annotations_go_only_when_asked(meta):
    logged(meta, result("FM"))
    for existing in ("append", "refuse"):
        with pytest.raises(InputError, match="overwrite"):
            open_log(meta, existing=existing)
    logged(meta, result("OOK"), existing="overwrite")
    assert annotations(meta) == [("OOK", 0, 1000), (None, 700, 5)]


def test_two_logs_on_one_file_keep_all_of_both(meta):
    first, second = open_log(meta), open_log(meta.with_suffix(".sigmf-data"))
    first.write(result("FM", 0, 10))
    second.write(result("OOK", 0, 20, relative_frequency=2e5))  # with the same id and start
    first.settle()
    second.write(result("BPSK", 30, 40, 1))
    second.settle()
    assert annotations(meta) == [("FM", 0, 10), ("OOK", 0, 20), ("BPSK", 30, 10), (None, 700, 5)]


def test_a_second_program_is_refused(meta):
    log = open_log(meta)
    log.write(result("FM"))
    code = "import sys; from amrclassify.output.logs import open_log; open_log(sys.argv[1], existing='overwrite')"
    other = subprocess.run([sys.executable, "-c", code, meta], capture_output=True, text=True, timeout=60)
    log.settle()
    assert "another program is logging" in other.stderr and annotations(meta)[0] == ("FM", 0, 1000)


def test_a_journal_that_began_after_a_pause_has_what_came_before(meta, tmp_path_factory):
    log = logged(meta, result("FM", 0, 10))
    log.write(result("OOK", 20, 30, 1))
    after_a_kill = Path(shutil.copytree(meta.parent, tmp_path_factory.mktemp("killed") / "copy")) / meta.name
    open_log(after_a_kill, existing="overwrite")
    assert annotations(after_a_kill) == [("FM", 0, 10), ("OOK", 20, 10), (None, 700, 5)]


@pytest.mark.skipif(not Path("/proc/self/fd").exists(), reason="lists open files as Linux does")
def test_no_open_file_is_removed_or_replaced_as_windows_forbids(meta, monkeypatch):
    def unless_open(action):
        def checked(*paths, **options):
            assert not {link.resolve() for link in Path("/proc/self/fd").iterdir()} & set(paths)
            return action(*paths, **options)

        return checked

    for name in ("unlink", "replace"):
        monkeypatch.setattr(Path, name, unless_open(getattr(Path, name)))
    log = logged(meta, result("FM", 0, 10))
    log.write(result("OOK", 20, 30, 1))
    log.settle()
    assert len(annotations(meta)) == 3


def test_our_own_metadata_follows_the_latest_runs_tuning(tmp_path):
    for frequency, time in ((100e6, 1.7e9 + 0.25), (433e6, 12.0)):
        log = open_log(path := tmp_path / "a.sigmf-meta", existing="overwrite")
        log.write_capture(Capture(0, frequency, time), 1e6)
        log.write(result("FM", center_frequency=frequency - 1e5))
        log.write(result("OOK", 5, 9, 1))  # which may be from before a retune
        log.settle()
        (capture,), (placed, unplaced) = (json.loads(path.read_text())[key] for key in ("captures", "annotations"))
        assert (capture["core:frequency"], placed["core:freq_lower_edge"]) == (frequency, frequency - 110e3)
        assert capture.get("core:datetime") == {100e6: "2023-11-14T22:13:20.250000Z"}.get(frequency)
        assert "core:freq_lower_edge" not in unplaced


def test_a_cf32_recording_gets_metadata_that_sigmf_opens(tmp_path):
    noise(3000).tofile(path := tmp_path / "a.cf32")
    retuned = result("OOK", 2000, 3000, 1, center_frequency=500e6)
    logged(path, result(center_frequency=99.9e6), retuned, format="sigmf")
    recording = sigmf.sigmffile.fromfile(str(tmp_path / "a.sigmf-meta"))
    recording.validate()
    assert (recording.read_samples() == noise(3000)).all()
    assert recording.get_captures()[0]["core:frequency"] == 100e6
    assert [entry["core:freq_upper_edge"] for entry in recording.get_annotations()] == [99.91e6, 500.01e6]


def test_another_recordings_metadata_is_left_alone(meta):
    before = meta.read_bytes()
    logged(meta.with_name("a.cf32"), result(), format="sigmf")
    assert meta.read_bytes() == before and len(annotations(meta.with_name("a.cf32.sigmf-meta"))) == 1


@pytest.mark.parametrize("arguments", [{"format": "xml"}, {"existing": "ask"}, {"path": "."}, {"path": "/dev/null/a"}])
def test_bad_settings_are_refused(tmp_path, arguments):
    with pytest.raises(InputError):
        open_log(**{"path": tmp_path / "a.csv"} | arguments)
