import json

import numpy as np
import pytest
import scipy.io.wavfile

from amrclassify import InputError, open_recording
from scenes import noise, psk

SAMPLES = 0.25 * (psk(300_000) + noise(300_000))  # more than one chunk
PARTS = SAMPLES.view(np.float32)


def read(path, format=None):
    return np.concatenate(list(open_recording(path, format).chunks()))


def write_sigmf(base, datatype, data, **fields):
    meta = {"core:datatype": datatype, "core:version": "1.2.0", "core:sample_rate": 250e3, **fields}
    base.with_suffix(".sigmf-meta").write_text(json.dumps({"global": meta, "captures": [], "annotations": []}))
    data.tofile(base.with_suffix(".sigmf-data"))


@pytest.mark.parametrize(
    ("name", "stored", "step"),
    [
        ("a.cf32", PARTS, 0),
        ("a.CS16", np.rint(PARTS * 32768).astype("<i2"), 2**-15),
        ("a.cs8", np.rint(PARTS * 128).astype("i1"), 2**-7),
        ("é 1.cu8", np.rint(PARTS * 128 + 127.5).astype("u1"), 2**-7),
    ],
)
def test_raw_files_even_when_cut_in_mid_sample(tmp_path, name, stored, step):
    (tmp_path / name).write_bytes(stored.tobytes() + b"\0")
    np.testing.assert_allclose(read(tmp_path / name), SAMPLES, atol=step, rtol=0)
    assert open_recording(tmp_path / name).sample_rate is None


def test_the_format_overrides_the_extension(tmp_path):
    SAMPLES.tofile(tmp_path / "a.cu8")
    np.testing.assert_array_equal(read(tmp_path / "a.cu8", "cf32"), SAMPLES)


@pytest.mark.parametrize("stored", [SAMPLES, SAMPLES.astype(">c16"), SAMPLES[None]])
def test_npy(tmp_path, stored):
    np.save(tmp_path / "a.npy", stored)
    np.testing.assert_array_equal(read(tmp_path / "a.npy"), SAMPLES)


@pytest.mark.parametrize(
    ("frames", "expected"),
    [(PARTS.reshape(-1, 2), SAMPLES), (SAMPLES.real, SAMPLES.real), (np.c_[SAMPLES.real, SAMPLES.real], SAMPLES.real)],
    ids=["stereo", "mono", "mono in two channels"],
)
def test_wav(tmp_path, frames, expected):
    scipy.io.wavfile.write(tmp_path / "a.wav", 48000, np.rint(frames * 32768).astype(np.int16))
    np.testing.assert_allclose(read(tmp_path / "a.wav"), expected, atol=2**-15)
    assert open_recording(tmp_path / "a.wav").sample_rate == 48000


@pytest.mark.parametrize("suffix", [".sigmf-meta", ".sigmf-data"])
@pytest.mark.parametrize(
    ("datatype", "data"), [("cf32_le", SAMPLES), ("ci16_le", np.rint(PARTS * 32768).astype("<i2"))]
)
def test_sigmf(tmp_path, suffix, datatype, data):
    write_sigmf(tmp_path / "a", datatype, data)
    np.testing.assert_allclose(read(tmp_path / f"a{suffix}"), SAMPLES, atol=2**-15)
    assert open_recording(tmp_path / f"a{suffix}").sample_rate == 250e3


def without_data(path):
    write_sigmf(path, "cf32_le", SAMPLES)
    path.with_suffix(".sigmf-data").unlink()


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("a.cf32", lambda path: None, "does not exist"),
        ("a.cf32", lambda path: path.mkdir(), "is not a file"),
        ("a.cf32", lambda path: path.touch(), "is empty"),
        ("a.cf32", lambda path: path.write_bytes(b"abc"), "is empty"),
        ("a.wav", lambda path: path.touch(), "is empty"),
        ("a.bin", SAMPLES.tofile, "--format"),
        ("a.wav", SAMPLES.tofile, "no readable WAV header"),
        ("a.wav", lambda path: scipy.io.wavfile.write(path, 8000, np.zeros((9, 3))), "3 channels"),
        ("a.npy", SAMPLES.tofile, "not a whole .npy"),
        ("a.npy", lambda path: np.save(path, np.array([{}])), "not a whole .npy"),
        ("a.npy", lambda path: np.save(path, SAMPLES.reshape(-1, 100)), r"shape \(3000, 100\)"),
        ("a.npy", lambda path: np.save(path, PARTS), "1-D complex"),
        ("a.sigmf-meta", lambda path: path.write_text("{"), "not readable SigMF"),
        ("a.sigmf-data", SAMPLES.tofile, "not readable SigMF"),
        ("a.sigmf-meta", without_data, "sigmf-data"),
        ("a.sigmf-meta", lambda path: write_sigmf(path, "cf32_le", SAMPLES, **{"core:num_channels": 2}), "channels"),
    ],
)
def test_bad_files_get_one_line_that_names_the_cause(tmp_path, name, make, cause):
    make(tmp_path / name)
    with pytest.raises(InputError, match=cause) as refusal:
        read(tmp_path / name)
    assert name in str(refusal.value) and "\n" not in str(refusal.value)
