"""Arrays that NumPy and MATLAB saved."""

import numpy as np
import pytest
import scipy.io

from amrclassify import InputError, open_recording
from amrclassify.recordings.metadata import Capture
from saved import read
from scenes import noise

WORDS = np.rint(noise(3000).view(np.float32) * 32768).astype(np.int16).reshape(-1, 2)
PAIRS = WORDS / 32768
SAMPLES = PAIRS[:, 0] + 1j * PAIRS[:, 1]
SHAPES = {
    "complex": SAMPLES.astype(np.complex64),
    "big-endian": SAMPLES.astype(">c16"),
    "one row": SAMPLES[None],
    "columns": PAIRS,
    "rows": PAIRS.T.copy(),
    "rows in Fortran order": PAIRS.T,
    "integers": WORDS,
    "NumPy's default integers": WORDS.astype(np.int64),
    "rows of big-endian integers": WORDS.T.astype(">i2", order="C"),
}


@pytest.fixture(params=["npy", "mat"])
def save(request, tmp_path):
    def write(array):
        path = tmp_path / f"a.{request.param}"
        np.save(path, array) if request.param == "npy" else scipy.io.savemat(path, {"x": array})
        return path

    return write


@pytest.mark.parametrize("shape", SHAPES)
def test_iq_in_any_shape(save, shape):
    np.testing.assert_array_equal(read(save(SHAPES[shape])), SAMPLES)


@pytest.mark.parametrize("dtype", [np.uint32, np.uint64])
def test_an_adcs_counts_in_wide_unsigned_integers(save, dtype):
    np.testing.assert_array_equal(read(save((WORDS.astype(int) + 32768).astype(dtype))), SAMPLES + (1 + 1j))


def test_a_real_vector_is_audio(save):
    np.testing.assert_array_equal(read(save(SAMPLES.real)), SAMPLES.real)


def test_two_complex_rows_are_channels(save):
    path = save(np.stack([-SAMPLES, SAMPLES]))
    np.testing.assert_array_equal(read(path, channel=1), SAMPLES)
    with pytest.raises(InputError, match="2 channels"):
        open_recording(path)


@pytest.mark.parametrize(
    "variables",
    [
        {"rx": SAMPLES, "t": np.arange(3000.0), "Fs": 2e6, "center_frequency": 1e8, "note": "text"},
        {"I": SAMPLES.real, "Q": SAMPLES.imag, "sample_rate": 2_000_000, "centerFreq": 1e8},
        {"Y": SAMPLES[:, None], "XDelta": 5e-7, "InputCenter": 1e8},
        {"capture": {"data": SAMPLES, "SampleRate": 2e6, "CenterFrequency": 1e8}},
    ],
    ids=["with a time axis", "I and Q apart", "an analyser's", "a struct"],
)
def test_a_mat_files_variables(tmp_path, variables):
    scipy.io.savemat(path := tmp_path / "a.mat", variables, do_compression=True)
    np.testing.assert_array_equal(read(path), SAMPLES)
    assert (open_recording(path).sample_rate, open_recording(path).captures) == (2e6, (Capture(0, 1e8),))


def test_two_signals_in_a_mat_file_need_a_choice(tmp_path):
    scipy.io.savemat(path := tmp_path / "a.mat", {"tx": -SAMPLES, "rx": SAMPLES})
    with pytest.raises(InputError, match=r"--channel \(0 for tx, 1 for rx\)"):
        open_recording(path)
    np.testing.assert_array_equal(read(path, channel=1), SAMPLES)


def test_a_byte_that_crashes_scipy_gets_a_refusal(tmp_path):
    scipy.io.savemat(path := tmp_path / "a.mat", {"x": SAMPLES})
    content = bytearray(path.read_bytes())
    assert content[176] == 9  # the code for doubles
    content[176] = 0
    path.write_bytes(content)
    with pytest.raises(InputError, match="not a readable MAT file"):
        open_recording(path)
