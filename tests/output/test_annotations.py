import json
import os
import re
import tarfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil
import pytest
import sigmf
import soundfile

from amrclassify import InputError, Result, open_recording
from amrclassify.atomic import replacing
from amrclassify.output.annotations import EXTENSION, EXTENSION_FIELDS, annotate, annotation_of
from amrclassify.output.sidecar import annotate_recording
from amrclassify.recordings.metadata import Annotation
from paths import ROOT
from saved import auxi, chunk, kiwi_bytes, read, sdriq_bytes, wav_bytes, write_sigmf
from scenes import noise

SAMPLES = noise(4000)
WORDS = np.rint(SAMPLES.view(np.float32) * 32768).astype("<i2").tobytes()
RESULT = Result(
    **{"label": "QPSK", "confidence": 0.9, "probabilities": {}, "start_offset": 100, "end_offset": 900},
    **{"sample_rate": 250e3, "relative_frequency": 50e3, "bandwidth": 20e3, "energy": 1.0},
    **{"signal_id": 0, "final": True, "model": "m"},
)
FOUND = (Annotation(100, 800, 40e3, 60e3, "QPSK"),)
THEIRS = [{"core:sample_start": 500, "core:comment": "naïve", "x:y": [1]}, {"core:sample_start": 5}]


def stored(path):
    return json.loads(path.read_bytes())


@pytest.fixture
def meta(tmp_path):
    captures = [{"core:sample_start": 0, "core:frequency": 1e8}]
    return write_sigmf(tmp_path / "a", "cf32_le", SAMPLES, {"x:gain": 7}, captures, THEIRS)


def test_edges_are_at_rf_or_baseband_or_absent():
    def edges(**changes):
        annotation = annotation_of(replace(RESULT, **changes))
        return annotation.get("core:freq_lower_edge"), annotation.get("core:freq_upper_edge")

    assert edges() == (40e3, 60e3)
    assert edges(center_frequency=100.05e6) == (100.04e6, 100.06e6)
    assert edges(sample_rate=1.0) == edges(bandwidth=None) == (None, None)


def test_what_was_there_stays_and_nothing_is_doubled(meta):
    before = stored(meta)
    annotate(meta, [RESULT])
    once = meta.read_bytes()
    annotate(meta, [RESULT])
    assert meta.read_bytes() == once
    after = stored(meta)
    assert after["global"] == before["global"] | {"core:extensions": [EXTENSION]}
    assert after["captures"] == before["captures"]
    first, ours, last = after["annotations"]
    assert [last, first] == THEIRS
    assert (ours["core:freq_lower_edge"], ours["amrclassify:confidence"]) == (100.04e6, 0.9)


@pytest.mark.parametrize("edit", [{"core:label": "BPSK"}, {"core:comment": "checked"}])
def test_an_annotation_that_someone_edited_stays(meta, edit):
    annotate(meta, [RESULT])
    edited = stored(meta)
    edited["annotations"][1] |= edit
    meta.write_text(json.dumps(edited))
    annotate(meta, [RESULT])
    assert stored(meta) == edited


def test_another_band_or_channel_stays(meta):
    annotate_recording(open_recording(meta), [RESULT])
    annotate_recording(open_recording(meta), [], band=(-50e3, 40e3))
    annotate_recording(open_recording(meta), [], channel=1)
    assert open_recording(meta).annotations == FOUND
    annotate_recording(open_recording(meta), [], band=(50e3, 40e3))
    assert open_recording(meta).annotations == ()


def test_boxes_follow_the_files_own_rate(meta):
    annotate(meta, [replace(RESULT, sample_rate=1.0, relative_frequency=0.2, bandwidth=0.08)])
    assert open_recording(meta).annotations == FOUND


def test_measurements_follow_the_files_own_rate(meta):
    measured = {"deviation": 0.01, "cyclic_prefix": 25.0, "chirp_rate": 1e-6, "pulse_widths": (250.0, 500.0)}
    annotate(meta, [replace(RESULT, sample_rate=1.0, tones=2, candidates=("AIS",), **measured)])
    ours = stored(meta)["annotations"][1]
    assert [ours[f"amrclassify:{name}"] for name in measured] == [
        2500,
        *map(pytest.approx, (1e-4, 62500, [1e-3, 2e-3])),
    ]
    assert (ours["amrclassify:tones"], ours["amrclassify:candidates"]) == (2, ["AIS"])


def test_the_extensions_first_version_is_replaced(tmp_path):
    declared = {"core:extensions": [EXTENSION | {"version": "1.0.0"}]}
    annotate(meta := write_sigmf(tmp_path / "a", "cf32_le", SAMPLES, declared), [RESULT])
    assert stored(meta)["global"]["core:extensions"] == [EXTENSION]


def test_invalid_metadata_is_left_as_it_was(tmp_path):
    meta = write_sigmf(tmp_path / "a", "cf32_le", SAMPLES, {"core:author": 7})
    before = meta.read_bytes()
    with pytest.raises(InputError, match="global/core:author"):
        annotate(meta, [RESULT])
    assert meta.read_bytes() == before


def test_older_metadata_is_brought_up_to_date(tmp_path):
    fields = {"core:version": "v0.0.2", "core:extensions": {"antenna": "optional", "scos": "v1.0.0"}, "core:hw": None}
    path = write_sigmf(tmp_path / "a", "cf32_le", SAMPLES, fields, [{"core:frequency": "1e8"}], THEIRS)
    annotate_recording(open_recording(path), [RESULT])
    sigmf.sigmffile.fromfile(str(path)).validate()
    assert open_recording(path).annotations == FOUND
    assert stored(path)["captures"] == [{"core:sample_start": 0, "core:frequency": 1e8}]
    assert stored(path)["annotations"][::-2] == THEIRS
    assert stored(path)["global"]["core:extensions"] == [
        {"name": "antenna", "version": "0.0.0", "optional": True},
        {"name": "scos", "version": "v1.0.0", "optional": False},
        EXTENSION,
    ]


def test_a_full_disk_loses_nothing(meta, monkeypatch):
    def fail(descriptor):
        raise OSError(28, "No space left on device")

    before = {path: path.read_bytes() for path in meta.parent.iterdir()}
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(OSError, match=r"No space.*a\.sigmf-meta"):
        annotate(meta, [RESULT])
    assert {path: path.read_bytes() for path in meta.parent.iterdir()} == before


def test_a_replaced_file_keeps_its_link_and_permissions(tmp_path):
    (tmp_path / "real").touch(0o600)
    (tmp_path / "link").symlink_to("real")
    with replacing(tmp_path / "link") as stream:
        stream.write(b"new")
    assert (tmp_path / "real").read_bytes() == b"new" and (tmp_path / "real").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("a.cs16", lambda path: path.write_bytes(WORDS + b"\0")),
        ("a.sdriq", lambda path: path.write_bytes(sdriq_bytes(WORDS))),
        ("a.npy", lambda path: np.save(path, SAMPLES)),
        ("a.wav", lambda path: path.write_bytes(wav_bytes(WORDS, auxi(10**8), chunk(b"LIST", b"text")))),
    ],
)
def test_the_sigmf_package_opens_the_metadata_beside_another_format(tmp_path, name, make):
    make(tmp_path / name)
    for _ in range(2):
        path = annotate_recording(open_recording(tmp_path / name).tuned(250e3), [RESULT])
    assert path == tmp_path / "a.sigmf-meta"
    theirs = sigmf.sigmffile.fromfile(str(path))
    theirs.validate()
    np.testing.assert_allclose(theirs.read_samples(0, 4000), SAMPLES, atol=2**-15)
    np.testing.assert_array_equal(read(path), read(tmp_path / name))
    assert open_recording(path).annotations == FOUND
    assert open_recording(path).captures == open_recording(tmp_path / name).captures


def test_metadata_describes_every_header_between_the_samples(tmp_path):
    (tmp_path / "a.wav").write_bytes(kiwi_bytes(WORDS))
    for _ in range(2):
        path = annotate_recording(open_recording(tmp_path / "a.wav"), [RESULT])
    assert [capture["core:header_bytes"] for capture in stored(path)["captures"]] == [62] + 7 * [26]
    np.testing.assert_array_equal(read(path), read(tmp_path / "a.wav"))


def test_another_recordings_metadata_is_left_alone(meta):
    before = meta.read_bytes()
    meta.with_suffix(".cs16").write_bytes(WORDS)
    assert annotate_recording(open_recording(meta.with_suffix(".cs16")), [RESULT]).name == "a.cs16.sigmf-meta"
    assert meta.read_bytes() == before


def test_a_rate_is_added_later_but_never_contradicted(tmp_path):
    SAMPLES.tofile(tmp_path / "a.cf32")
    recording = open_recording(tmp_path / "a.cf32")
    annotate_recording(recording, [])
    assert open_recording(annotate_recording(recording.tuned(250e3), [RESULT])).sample_rate == 250e3
    with pytest.raises(InputError, match="core:sample_rate 250000"):
        annotate_recording(recording.tuned(1e6), [RESULT])


def test_an_archive_keeps_all_its_files_and_is_closed_when_it_is_replaced(meta, tmp_path, monkeypatch):
    def replace_as_windows_does(source, target):
        assert not {str(source), str(target)} & {file.path for file in psutil.Process().open_files()}
        os.replace(source, target)  # noqa: PTH105

    monkeypatch.setattr(Path, "replace", replace_as_windows_does)
    (tmp_path / "notes.txt").write_text("mine")
    files = sorted(tmp_path.iterdir())
    with tarfile.open(tmp_path / "b.sigmf", "w") as archive:
        for file in files:
            archive.add(file, f"b/{file.name}")
    annotate_recording(open_recording(tmp_path / "b.sigmf"), [RESULT])
    annotate(meta, [RESULT])
    with tarfile.open(tmp_path / "b.sigmf") as archive:
        assert [archive.extractfile(member).read() for member in archive] == [file.read_bytes() for file in files]


def test_samples_that_sigmf_cannot_describe(tmp_path):
    soundfile.write(tmp_path / "a.wav", SAMPLES.real, 8000, "PCM_24")
    with pytest.raises(InputError, match="no datatype"):
        annotate_recording(open_recording(tmp_path / "a.wav"), [RESULT])


def test_the_extensions_description_has_every_key():
    text = (ROOT / "docs" / "amrclassify.sigmf-ext.md").read_text(encoding="utf-8")
    assert set(re.findall(r"^\| `(\w+)` \| (?:true|false)", text, re.MULTILINE)) == {*EXTENSION_FIELDS, "channel"}
    assert json.dumps(EXTENSION) in text
