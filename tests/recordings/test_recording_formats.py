import gzip
import io
import tarfile

import numpy as np
import pytest
import scipy.io.wavfile
from hypothesis import given
from hypothesis import strategies as st

from amrclassify import InputError, classify, open_recording
from amrclassify.quantities import parse_quantity
from amrclassify.recordings import RAW_FORMATS
from amrclassify.recordings.metadata import Capture
from amrclassify.recordings.playback import piped_chunks
from saved import NOON, read, sdriq_bytes, write_sigmf
from scenes import noise, psk

SAMPLES = 0.25 * (psk(300_000) + noise(300_000))  # more than one chunk
PARTS = SAMPLES.view(np.float32)


@pytest.mark.parametrize(
    ("extensions", "stored", "step"),
    [
        ("cf32 fc32 cfile complex 32fc", PARTS, 0),
        ("cf64 fc64", PARTS.astype("<f8"), 0),
        ("cs32", np.rint(PARTS * 2.0**31).astype("<i4"), 1e-7),
        ("CS16 sc16 complex32s", np.rint(PARTS * 32768).astype("<i2"), 2**-15),
        ("cu16 complex32u", np.rint(PARTS * 32768 + 32768).astype("<u2"), 2**-15),
        ("cs8 sc8 Complex16s", np.rint(PARTS * 128).astype("i1"), 2**-7),
        ("cu8 complex16u", np.rint(PARTS * 128 + 127.5).astype("u1"), 0.71 * 2**-7),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_raw_files_even_when_cut_in_mid_sample(tmp_path, extensions, stored, step):
    for extension in extensions.split():
        path = tmp_path / f"é 1.{extension}"
        path.write_bytes(stored.tobytes() + b"\0")
        np.testing.assert_allclose(read(path), SAMPLES, atol=step, rtol=0)
        assert open_recording(path).sample_rate is None


def test_urhs_compressed_file(tmp_path):
    SAMPLES[:5000].tofile(tmp_path / "inner")
    with tarfile.open(tmp_path / "a.coco", "w:bz2") as archive:
        archive.add(tmp_path / "inner")
    np.testing.assert_array_equal(read(tmp_path / "a.coco"), SAMPLES[:5000])


@pytest.mark.parametrize(
    ("name", "rate", "frequency", "time"),
    [
        ("g001_433.92M_250k.cu8", 250e3, 433.92e6, None),
        ("G001_868M_1024K.CS16", 1024e3, 868e6, None),
        ("door 2.4Msps 433920kHz.cu8", 2.4e6, 433.92e6, None),
        ("gqrx_20240131_120000_433920000_1800000_fc.raw", 1.8e6, 433.92e6, NOON),
        ("GQRX_20240131_120000_433920000_1800000_FC (copy).RAW", 1.8e6, 433.92e6, NOON),
        ("HackRF-20240131_120000-433_92MHz-2MSps-2MHz.complex16s", 2e6, 433.92e6, None),
        ("RTL-SDR-2,4GHz-2_4MSps-250KHz.complex", 2.4e6, 2.4e9, None),
        ("SDRSharp_20240131_120000Z_433920000Hz_IQ.wav", 8000, 433.92e6, NOON),
        ("SDRSharp_20240131_120000Z_433920000Hz_AF.wav", 8000, None, NOON),
        ("HackRF_20240131_120000Z_433920kHz_IQ.wav", 8000, 433.92e6, None),
        ("baseband_433920000Hz_12-00-00_31-01-2024.wav", 8000, 433.92e6, None),
        ("audio_433920000Hz_12-00-00_31-01-2024.wav", 8000, None, None),
        ("model_1050kHz.wav", 8000, None, None),
        ("voice_2m.cu8", None, None, None),
        ("from_250k_to_48k.cf32", None, None, None),
        ("bw125k_sf7.cs8", None, None, None),
        ("AirSpy_20240131_120000Z_433920kHz_IQ.wav", 8000, 433.92e6, None),
        ("HDSDR_20240131_120000Z_7100kHz_RF.wav", 8000, 7.1e6, NOON),
        ("31-Jan-2024 120000.012 162.550MHz.wav", 8000, 162.55e6, None),
        ("20240131T120000Z_77500_DF0KL_iq.wav", 8000, 77500, NOON),
        ("20240131T120000Z_14070000_usb.wav", 8000, None, NOON),
        ("2024-01-31_12-00-00_250000SPS_433920000Hz.s16", 250e3, 433.92e6, NOON),
        ("2024-01-31_12-00-00-250_250000SPS_433920000Hz.wav", 8000, 433.92e6, NOON + 0.25),
        ("capture_2_4Msps.cf32", None, None, None),
        ("fs2-4Msps_1090MHz.cf32", None, 1090e6, None),
        ("2_400_000sps.cf32", None, None, None),
        ("cap_433_92MHz_250k.cf32", 250e3, None, None),
        ("cap_145_800M_62_5k.cf32", None, None, None),
        ("cap_14_074kHz_48ksps.cf32", 48e3, None, None),
        ("remote1_315M_250k.cu8", 250e3, 315e6, None),
        ("g120_868M_1000k.cu8", 1e6, 868e6, None),
        ("take_01_2Msps.cs8", 2e6, None, None),
        ("2024-01-31_433MHz_2Msps.cs8", 2e6, 433e6, None),
        ("20240131_2Msps_7_433920000Hz.cs8", 2e6, 433.92e6, None),
    ],
)
def test_what_a_name_says(tmp_path, name, rate, frequency, time):
    if name.endswith(".wav"):
        scipy.io.wavfile.write(tmp_path / name, 8000, PARTS[:1000].reshape(-1, 2))
    else:
        PARTS[:1000].tofile(tmp_path / name)
    recording = open_recording(tmp_path / name)
    (capture,) = recording.captures
    assert (recording.sample_rate, capture.center_frequency, capture.time) == (rate, frequency, time)


@pytest.mark.parametrize(
    "text", ["2400000", "2.4e6", "2.4M", "2.4m", "2400k", "2.4 MHz", "2.4MS/s", "2.4Msps", ".0024G"]
)
def test_rates_as_people_type_them(text):
    assert parse_quantity(text) == 2_400_000


@given(st.integers(1, 50), st.sampled_from(["cu8", "cs16", "cf32"]))
def test_a_pipe_may_break_off_anywhere_in_a_sample(tmp_path_factory, step, format):
    class Dripping(io.BytesIO):
        def read1(self, size):
            return self.read(step)

    path = tmp_path_factory.mktemp("pipe") / "a"
    path.write_bytes(PARTS.tobytes()[:403])
    chunks = piped_chunks(Dripping(path.read_bytes()), RAW_FORMATS[format])
    np.testing.assert_array_equal(np.concatenate(list(chunks)), read(path, format))


def test_the_format_overrides_the_extension(tmp_path):
    SAMPLES.tofile(tmp_path / "a.cu8")
    np.testing.assert_array_equal(read(tmp_path / "a.cu8", "cf32"), SAMPLES)


def test_a_header_overrides_the_extension(tmp_path):
    scipy.io.wavfile.write(tmp_path / "a.cu8", 8000, PARTS.reshape(-1, 2))
    np.testing.assert_array_equal(read(tmp_path / "a.cu8"), SAMPLES)


@pytest.mark.parametrize(
    ("extension", "dtype", "scale"), [("s8", "i1", 128), ("s16", "<i2", 32768), ("f32", "<f4", 1)], ids=str
)
def test_satdumps_extensions(tmp_path, extension, dtype, scale):
    path = tmp_path / f"2024-01-31_12-00-00_250000SPS_433920000Hz.{extension}"
    (PARTS * scale).astype(dtype).tofile(path)
    np.testing.assert_allclose(read(path), SAMPLES, atol=0.012)


def test_bladerfs_full_scale_is_2048(tmp_path):
    np.array([2047, -2048, 0, 1024], "<i2").tofile(tmp_path / "a.sc16q11")
    assert read(tmp_path / "a.sc16q11").tolist() == [2047 / 2048 - 1j, 0.5j]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(("extension", "dtype", "scale"), [("C16", "<i2", 32768), ("C8", "i1", 128)], ids=str)
def test_a_portapacks_file_and_its_note(tmp_path, extension, dtype, scale, encoding):
    (PARTS * scale).astype(dtype).tofile(path := tmp_path / f"BBD_0001.{extension}")
    assert open_recording(path).sample_rate is None
    path.with_suffix(".TXT").write_text("center_frequency=5800000000\r\nsample_rate=500000\r\n", encoding)
    recording = open_recording(path)
    assert (recording.sample_rate, recording.captures) == (500e3, (Capture(0, 5.8e9),))
    np.testing.assert_allclose(read(path), SAMPLES, atol=0.012)
    path.with_suffix(".TXT").write_text("sample_rate=500,000", encoding)
    with pytest.raises(InputError, match=r"BBD_0001\.TXT has sample_rate='500,000'"):
        open_recording(path)


@pytest.mark.parametrize(("bits", "dtype", "time"), [(16, "<i2", NOON), (24, "<i4", 1000 * NOON)])
def test_sdrangels_header(tmp_path, bits, dtype, time):
    (tmp_path / "a.sdriq").write_bytes(sdriq_bytes((PARTS * 2 ** (bits - 1)).astype(dtype).tobytes(), bits, time))
    recording = open_recording(tmp_path / "a.sdriq")
    assert (recording.sample_rate, recording.captures) == (250e3, (Capture(0, 10e9, NOON),))
    np.testing.assert_allclose(read(tmp_path / "a.sdriq"), SAMPLES, atol=2.0 ** (2 - bits))


@pytest.mark.parametrize(
    ("name", "head", "named"),
    [
        ("a.mat", b"MATLAB 7.3 MAT-file", "MATLAB 7.3"),
        ("a.mat", b"# Created by Octave 8", "Octave"),
        ("a.bin", b"\x89HDF\r\n\x1a\n", "HDF5"),
        ("a.tmp", b"BLUEEEEIEEEI", "BLUE"),
        ("a.ziq", b"ZIQ_", "ZIQ"),
        ("a.cu8", gzip.compress(bytes(99)), "compressed"),
        ("a.iq.tar", b"", "Rohde"),
        ("a.npz", b"PK\3\4", "NumPy archive"),
        ("a.m4a", b"", "ffmpeg"),
        ("a.csv", b"I,Q", "text"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_known_format_that_is_not_read_is_named(tmp_path, name, head, named):
    (tmp_path / name).write_bytes(head + bytes(999))
    with pytest.raises(InputError, match=named) as refusal:
        open_recording(tmp_path / name)
    assert "--format" not in str(refusal.value)


@pytest.mark.parametrize("good", [0, 20_000])
def test_nans_are_not_taken_for_an_empty_band(model, good):
    with pytest.raises(InputError, match="NaN"):
        classify(np.r_[noise(good + 1)[:good], np.full(50_000, np.nan)], model=model)


def test_a_signal_before_the_nans_is_still_named(model):
    assert classify(np.r_[SAMPLES[:40_000], np.full(50_000, np.nan)], model=model).label == "QPSK"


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
        *[(f"a{suffix}", SAMPLES.tofile, "--format") for suffix in (".bin", ".raw", ".IQ", ".dat", ".data", "")],
        ("a.sigmf", SAMPLES.tofile, "not a whole archive"),
        ("a.sigmf-collection", lambda path: path.write_text("{}"), "only lists recordings"),
        ("a.sigmf-meta", lambda path: write_sigmf(path, "float", SAMPLES), "core:datatype is 'float'"),
        ("a.sigmf-meta", lambda path: write_sigmf(path, "cu8", SAMPLES, {"core:sample_rate": "fast"}), "sample_rate"),
        ("a.wav", SAMPLES.tofile, "no readable WAV header"),
        ("a.wav", lambda path: scipy.io.wavfile.write(path, 8000, np.zeros((9, 3))), "3 channels"),
        ("a.npy", SAMPLES.tofile, "not a whole .npy"),
        ("a.npy", lambda path: np.save(path, np.array([{}])), "not a whole .npy"),
        ("a.npy", lambda path: np.save(path, SAMPLES.reshape(-1, 100)), r"shape \(3000, 100\)"),
        ("a.npy", lambda path: np.save(path, ["text"]), "complex vector"),
        ("a.s16", SAMPLES.tofile, "cs16 for I/Q, or rs16 for audio"),
        ("a.sdriq", SAMPLES.tofile, "SDRangel header is damaged"),
        ("a.mat", SAMPLES.tofile, "not a readable MAT file"),
        ("a.flac", SAMPLES.tofile, "cannot be decoded"),
        ("a.sigmf-meta", lambda path: path.write_text("{"), "not readable SigMF"),
        ("a.sigmf-data", SAMPLES.tofile, "not readable SigMF"),
        ("a.sigmf-meta", without_data, "sigmf-data"),
        ("a.sigmf-meta", lambda path: write_sigmf(path, "cf32_le", SAMPLES, {"core:num_channels": 2}), "--channel"),
    ],
)
def test_bad_files_get_one_line_that_names_the_cause(tmp_path, name, make, cause):
    make(tmp_path / name)
    with pytest.raises(InputError, match=cause) as refusal:
        read(tmp_path / name)
    assert name in str(refusal.value) and "\n" not in str(refusal.value)
