import numpy as np
import pytest
import scipy.io.wavfile
import soundfile

from amrclassify import InputError, open_recording
from amrclassify.recordings.metadata import Capture
from saved import NOON, auxi, chunk, kiwi_bytes, read, wav_bytes
from scenes import noise, psk

SAMPLES = 0.25 * (psk(5000) + noise(5000))
FRAMES = SAMPLES.view(np.float32).reshape(-1, 2)
DATA = np.rint(FRAMES * 32768).astype("<i2").tobytes()


@pytest.mark.parametrize("container", ["WAV", "WAVEX", "RF64", "W64"])
@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE", "ULAW"])
def test_every_kind_reads_as_libsndfile_reads_it(tmp_path, container, subtype):
    soundfile.write(tmp_path / "a.WAV", FRAMES, 48000, subtype, format=container)
    expected = soundfile.read(tmp_path / "a.WAV", dtype="float32")[0].view(np.complex64)[:, 0]
    np.testing.assert_array_equal(read(tmp_path / "a.WAV"), expected)
    assert open_recording(tmp_path / "a.WAV").sample_rate == 48000


@pytest.mark.parametrize("frames", [SAMPLES.real, np.c_[SAMPLES.real, SAMPLES.real]], ids=["mono", "mono twice"])
def test_receiver_audio_is_real(tmp_path, frames):
    scipy.io.wavfile.write(tmp_path / "a.wav", 48000, frames)
    np.testing.assert_array_equal(read(tmp_path / "a.wav"), SAMPLES.real)


def test_one_channel_of_several(tmp_path):
    scipy.io.wavfile.write(tmp_path / "a.wav", 48000, np.c_[FRAMES, -FRAMES[:, 0]])
    np.testing.assert_array_equal(read(tmp_path / "a.wav", channel=1), SAMPLES.imag)
    with pytest.raises(InputError, match="no channel 3"):
        open_recording(tmp_path / "a.wav", channel=3)


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(wav_bytes(DATA, before=chunk(b"JUNK", b"odd"), after=chunk(b"LIST", bytes(9000))), id="chunks"),
        pytest.param(wav_bytes(DATA, before=chunk(b"JUNK", b"odd")[:-1]), id="no padding"),
        pytest.param(wav_bytes(DATA) + b"TAG" + bytes(125), id="ID3 tag"),
        pytest.param(kiwi_bytes(DATA), id="KiwiSDR"),
        pytest.param(kiwi_bytes(DATA + bytes(400))[:-399], id="KiwiSDR, cut off"),
        pytest.param(wav_bytes(DATA, length=0), id="length 0"),
        pytest.param(wav_bytes(DATA, length=2**32 - 1), id="length -1"),
        pytest.param(wav_bytes(DATA, length=4000), id="length stale or wrapped"),
        pytest.param(wav_bytes(DATA + bytes(400))[:-397], id="cut in mid-sample"),
    ],
)
def test_headers_as_recorders_leave_them(tmp_path, content):
    (tmp_path / "a.wav").write_bytes(content)
    np.testing.assert_allclose(read(tmp_path / "a.wav"), SAMPLES, atol=2**-15)


@pytest.mark.parametrize("place", ["before", "after"])
def test_the_auxi_chunk_wins_over_the_name(tmp_path, place):
    path = tmp_path / "baseband_100000000Hz.wav"
    path.write_bytes(wav_bytes(DATA, **{place: auxi(2_400_000_000)}))
    assert open_recording(path).captures == (Capture(0, 2.4e9, NOON + 0.25),)


def test_an_auxi_chunk_of_xml_says_nothing(tmp_path):
    (tmp_path / "a.wav").write_bytes(wav_bytes(DATA, chunk(b"auxi", '<?xml version="1.0"?>'.encode("utf-16-le"))))
    assert open_recording(tmp_path / "a.wav").captures == (Capture(),)


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-8"])
def test_sdr_consoles_xml(tmp_path, encoding):
    definition = f'<Definition TimeZoneInfo="{"A" * 300}" RadioCenterFreq="10489750000" UTCSeconds="{NOON}"/>'
    text = f'<?xml version="1.0"?>\r\n<SDR-XML-Root>{definition}</SDR-XML-Root>\0'
    (tmp_path / "a.wav").write_bytes(wav_bytes(DATA, chunk(b"auxi", text.encode(encoding))))
    assert open_recording(tmp_path / "a.wav").captures == (Capture(0, 10_489_750_000, NOON),)


@pytest.mark.parametrize("cut", [0, 2048 + 4, 2048 + 20])
def test_a_kiwisdr_file_of_thousands_of_chunks(tmp_path, cut):
    data = np.random.default_rng(0).bytes(2048 * 1500)
    (tmp_path / "a.wav").write_bytes(kiwi_bytes(data)[: -cut or None])
    expected = (np.frombuffer(data, "<i2") / 32768).view(complex)
    np.testing.assert_array_equal(read(tmp_path / "a.wav"), expected[: -512 if cut else None])
