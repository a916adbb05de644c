import codecs
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import sigmf

from amrclassify import InputError, classify, open_recording
from amrclassify.recordings.metadata import Annotation, Capture
from paths import SHARED
from saved import NOON, read, write_sigmf
from scenes import noise, psk

SAMPLES = psk(60_000, frequency=0.2) + noise(60_000)
LOGO = SHARED / "sigmf" / "sigmf_logo"
NUMBERS = [
    "i8",
    "u8",
    *(f"{kind}_{order}" for kind in ["f64", "f32", "i32", "u32", "i16", "u16"] for order in ("le", "be")),
]


@pytest.mark.parametrize("number", NUMBERS)
@pytest.mark.parametrize("shape", "cr")
def test_every_datatype_reads_as_the_sigmf_package_reads_it(tmp_path, shape, number):
    dtype = np.dtype(f"{'>' if number.endswith('be') else '<'}{number[0]}{int(number[1:3]) // 8}")
    rng = np.random.default_rng(0)
    values = rng.normal(size=600) if dtype.kind == "f" else rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, 600)
    path = write_sigmf(tmp_path / "a", shape + number, values.astype(dtype))
    expected = sigmf.sigmffile.fromfile(str(path)).read_samples()
    half_a_step = (1 + 1j) / 256 if shape + number == "cu8" else 0  # an RTL-SDR's zero is 127.5
    np.testing.assert_allclose(read(path), expected + half_a_step, atol=2e-7)


@pytest.mark.parametrize("name", ["a.b.sigmf-meta", "a.b.sigmf-data", "a.b"])
def test_by_either_file_or_the_base_name_even_when_cut_off(tmp_path, name):
    write_sigmf(tmp_path / "a.b.x", "cf32_le", SAMPLES.tobytes() + b"123")
    np.testing.assert_array_equal(read(tmp_path / name), SAMPLES)
    assert open_recording(tmp_path / name).sample_rate == 250e3


def test_capitals_and_a_byte_order_mark(tmp_path):
    path = write_sigmf(tmp_path / "A", "cf32_le", SAMPLES)
    path.write_bytes(codecs.BOM_UTF8 + path.read_bytes())
    for file in list(tmp_path.iterdir()):
        file.rename(file.with_name(file.name.upper()))
    for name in ("A.SIGMF-META", "A.SIGMF-DATA", "A"):
        np.testing.assert_array_equal(read(tmp_path / name), SAMPLES)


@pytest.mark.parametrize(("suffix", "kind"), [("", "tar"), (".gz", "gztar"), (".xz", "xztar"), (".zip", "zip")])
def test_archives(tmp_path, suffix, kind):
    (tmp_path / "a").mkdir()
    write_sigmf(tmp_path / "a" / "a", "cf32_le", SAMPLES[:9000])
    path = Path(shutil.make_archive(tmp_path / "packed", kind, tmp_path, "a")).rename(tmp_path / f"a.sigmf{suffix}")
    np.testing.assert_array_equal(read(path), SAMPLES[:9000])
    np.testing.assert_array_equal(open_recording(tmp_path / "a").read(7000, 10), SAMPLES[7000:7010])
    path.write_bytes(path.read_bytes()[:30_000])
    with pytest.raises(InputError, match="not a whole archive"):
        read(path)


def test_an_archive_that_the_sigmf_package_wrote(tmp_path):
    sigmf.sigmffile.fromfile(str(write_sigmf(tmp_path / "a", "cf32_le", SAMPLES))).archive(str(tmp_path / "b.sigmf"))
    np.testing.assert_array_equal(read(tmp_path / "b.sigmf"), SAMPLES)


def test_one_channel_of_several(tmp_path):
    path = write_sigmf(tmp_path / "a", "cf32_le", np.c_[-SAMPLES, SAMPLES, 0 * SAMPLES], {"core:num_channels": 3})
    np.testing.assert_array_equal(read(path, channel=1), SAMPLES)


@pytest.mark.skipif(not LOGO.parent.is_dir(), reason="SigMF's logo is absent")
def test_the_logo():
    expected = sigmf.sigmffile.fromfile(str(LOGO)).read_samples()
    np.testing.assert_array_equal(np.c_[read(LOGO, channel=0), read(LOGO, channel=1)], expected)


def test_headers_between_the_captures_of_another_programs_file(tmp_path):
    captures = [{"core:sample_start": start, "core:header_bytes": 5} for start in (0, 1000)]
    path = write_sigmf(tmp_path / "a", "cf32_le", b"", {"core:dataset": "b.dat", "core:trailing_bytes": 9}, captures)
    (tmp_path / "b.dat").write_bytes(
        b"head:".join([b"", SAMPLES[:1000].tobytes(), SAMPLES[1000:].tobytes()]) + bytes(9)
    )
    np.testing.assert_array_equal(read(path), SAMPLES)


def test_a_dataset_outside_the_folder_is_not_read(tmp_path):
    (tmp_path / "inner").mkdir()
    SAMPLES.tofile(tmp_path / "private")
    (tmp_path / "inner/a.sigmf-meta").write_text(json.dumps({"global": {"core:dataset": "../private"}}))
    with pytest.raises(InputError, match="has no samples"):
        open_recording(tmp_path / "inner/a")


@pytest.mark.parametrize("offset", [0, 5000])
def test_captures_and_labelled_annotations(tmp_path, offset):
    def at(start, **fields):
        return {"core:sample_start": offset + start} | {f"core:{key}": value for key, value in fields.items()}

    captures = [at(0, frequency=1e8, datetime="2024-01-31T12:00:00.250000000Z"), at(30_000, frequency=2e8)]
    annotations = [
        at(10, sample_count=100, label="at RF", freq_lower_edge=1e8 - 5, freq_upper_edge=1e8 + 9),
        at(20, sample_count=100, comment="no label"),
        at(30, label="to the capture's end"),
        at(40_000, sample_count=10**6, label="baseband", freq_lower_edge=-5, freq_upper_edge=9),
    ]
    path = write_sigmf(tmp_path / "a", "cf32_le", SAMPLES, {"core:offset": offset}, captures, annotations)
    assert open_recording(path).captures == (Capture(0, 1e8, NOON + 0.25), Capture(30_000, 2e8))
    assert open_recording(path).annotations == (
        Annotation(10, 100, -5, 9, "at RF"),
        Annotation(30, 29_970, None, None, "to the capture's end"),
        Annotation(40_000, 20_000, -5, 9, "baseband"),
    )


@pytest.mark.parametrize(
    ("second", "expected"),
    [
        ({"core:frequency": 2e8}, [(1e8, 0), (2e8, 0.12)]),
        ({"core:frequency": 1e8, "core:datetime": "2024-01-31T12:01:00Z"}, [(1e8, 0), (1e8, 60)]),
        ({"core:frequency": 1e8, "core:datetime": "2024-01-31T12:00:00.12Z"}, [(1e8, 0)]),
        ({"core:global_index": 530_000}, [(1e8, 0), (1e8, 2.12)]),
        ({"core:global_index": 30_001}, [(1e8, 0), (1e8, 0.12)]),
        ({"core:global_index": 30_000}, [(1e8, 0)]),
    ],
    ids=["retuned", "after a gap", "running on", "samples lost", "one sample lost", "none lost"],
)
def test_each_capture_gives_its_frequency_and_time(tmp_path, model, second, expected):
    first = {"core:sample_start": 0, "core:frequency": 1e8, "core:datetime": "2024-01-31T12:00:00Z"}
    path = write_sigmf(tmp_path / "a", "cf32_le", SAMPLES, (), [first, {"core:sample_start": 30_000, **second}])
    signals = classify(open_recording(path), model=model).signals
    assert [signal.center_frequency for signal in signals] == pytest.approx([hz + 50e3 for hz, _ in expected], abs=3e3)
    assert [signal.rx_time - NOON for signal in signals] == pytest.approx([time for _, time in expected], abs=0.01)


def test_the_global_index_counts_from_the_capture_before(tmp_path, model):
    indices = {0: 7000, 10_000: None, 20_000: 27_500, 30_000: 37_500, 40_000: 0}
    captures = [{"core:sample_start": start, "core:global_index": index} for start, index in indices.items()]
    recording = open_recording(write_sigmf(tmp_path / "a", "cf32_le", SAMPLES, {"core:sample_rate": None}, captures))
    assert [capture.dropped for capture in recording.captures] == [0, 0, 500, 0, -47_500]
    assert [signal.start_offset for signal in classify(recording, model=model).signals] == [0, 20_000, 40_000]
