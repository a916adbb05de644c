"""Logs of Results, read back with other software."""

import csv
import json
import time

import pytest
import sigmf
from hypothesis import given
from hypothesis import strategies as st

from amrclassify import InputError
from amrclassify.io import annotation_log
from amrclassify.io.logs import open_log
from made_up import result
from scenes import noise

THEIRS = {"core:sample_start": 700, "core:sample_count": 5, "core:comment": "mine"}


def logged(path, *results, **options):
    log = open_log(path, **options)
    for each in results:
        log.write(each)
    log.settle()
    return log


def rows(path):
    with path.open(newline="", encoding="utf-8-sig") as lines:
        return list(csv.DictReader(lines) if path.suffix == ".csv" else map(json.loads, lines))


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


@pytest.mark.parametrize("format", ["jsonl", "csv", "sigmf"])
def test_some_other_file_is_left_alone(tmp_path, format):
    (path := tmp_path / "capture.cu8").write_bytes(bytes(range(256)))
    with pytest.raises(InputError, match="another name"):
        open_log(path, format)
    assert path.read_bytes() == bytes(range(256))


def test_a_log_that_is_moved_away_begins_again(tmp_path):
    log = logged(path := tmp_path / "a.csv", result("FM"))
    path.unlink()
    log.write(result("OOK"))
    assert [row["label"] for row in rows(path)] == ["OOK"]


@pytest.mark.parametrize("most_signals", [1, 2000])
def test_sigmf_has_each_signals_latest_result_across_restarts(meta, monkeypatch, most_signals):
    monkeypatch.setattr(annotation_log, "_MOST_SIGNALS", most_signals)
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


def test_sigmf_catches_up_while_it_runs(meta, monkeypatch):
    monkeypatch.setattr(annotation_log, "_SHORTEST_INTERVAL", 0.01)
    open_log(meta).write(result("FM"))
    deadline = time.monotonic() + 30
    while len(annotations(meta)) < 2 and time.monotonic() < deadline:
        time.sleep(0.02)
    assert annotations(meta)[0] == ("FM", 0, 1000)


def test_a_long_sigmf_log_is_rewritten_only_at_the_end(meta, monkeypatch):
    folded = []
    monkeypatch.setattr(annotation_log, "annotate", lambda path, results: folded.append(len(results)))
    monkeypatch.setattr(annotation_log, "_MOST_SIGNALS", 10)
    monkeypatch.setattr(annotation_log, "_SHORTEST_INTERVAL", 0.001)
    logged(meta, *(result("FM", start, start + 1, start) for start in range(1000)))
    assert [count for count in folded if count > 10] == [1000]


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
