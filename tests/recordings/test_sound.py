"""Sound files: their codecs, and whether two channels are I/Q or a receiver's audio."""

import numpy as np
import pytest
import scipy.signal
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from amrclassify import open_recording
from saved import read
from scenes import noise, psk

RATE, LENGTH = 48000, 150_000
RNG = np.random.default_rng(0)
SPEECH_BAND = scipy.signal.butter(4, [300, 3000], "band", fs=RATE, output="sos")
AUDIO = 0.3 * scipy.signal.sosfilt(SPEECH_BAND, RNG.standard_normal(LENGTH))
HISS = RNG.standard_normal((2, LENGTH)) / 32768
BPSK = np.repeat(RNG.choice([-0.3, 0.3], LENGTH // 20), 20)
CODECS = ["flac", "ogg", "mp3", "au", "aiff"]


@pytest.fixture(scope="module")
def coded(tmp_path_factory):
    paths = {codec: tmp_path_factory.mktemp("coded") / f"é.{codec}" for codec in CODECS}
    for path in paths.values():
        soundfile.write(path, AUDIO, RATE)
    return paths


@pytest.mark.parametrize("codec", CODECS)
def test_chunks_equal_one_read_of_the_whole_file(coded, codec):
    assert open_recording(coded[codec]).sample_rate == RATE
    np.testing.assert_allclose(read(coded[codec]), soundfile.read(coded[codec])[0], atol=1e-6)


@given(st.lists(st.tuples(st.integers(0, LENGTH + 9), st.integers(0, 50_000)), min_size=3, max_size=5))
@pytest.mark.parametrize("codec", ["flac", "mp3"])
def test_stretches_may_be_read_in_any_order(coded, codec, stretches):
    recording, whole = open_recording(coded[codec]), soundfile.read(coded[codec])[0]
    for first, count in stretches:
        np.testing.assert_allclose(recording.read(first, count), whole[first : first + count], atol=1e-6)


@pytest.mark.parametrize("codec", CODECS)
def test_a_file_that_is_cut_off_gives_what_is_left(coded, tmp_path, codec):
    content = coded[codec].read_bytes()
    (path := tmp_path / f"a.{codec}").write_bytes(content[: len(content) * 3 // 4])
    samples = read(path)
    assert 0.5 * LENGTH < len(samples) == open_recording(path).length
    np.testing.assert_allclose(samples, soundfile.read(coded[codec])[0][: len(samples)], atol=1e-6)


@pytest.mark.parametrize("extension", ["wav", "flac"])
@pytest.mark.parametrize(
    ("left", "right", "louder"),
    [
        pytest.param(AUDIO + HISS[0], AUDIO + HISS[1], 0, id="a bit apart"),
        pytest.param(0.5 * AUDIO, AUDIO, 1, id="two gains"),
        pytest.param(AUDIO, -0.9 * AUDIO, 0, id="one inverted"),
        pytest.param(3 * HISS[0] + 0.01, AUDIO + 0.01, 1, id="a dead side, and an offset"),
        pytest.param(AUDIO, 0 * AUDIO, 0, id="a silent side"),
        pytest.param(BPSK + HISS[0], BPSK + HISS[1], 0, id="a discriminator's output"),
        pytest.param(3 * HISS[0], BPSK, 1, id="a discriminator's output, and a dead side"),
    ],
)
def test_stereo_audio_is_its_louder_channel(tmp_path, extension, left, right, louder):
    soundfile.write(path := tmp_path / f"a.{extension}", np.c_[left, right], RATE, "PCM_16")
    np.testing.assert_array_equal(read(path), soundfile.read(path)[0][:, louder])


def test_brief_audio_in_a_long_squelched_file(tmp_path):
    frames = np.zeros((2**23, 2), np.float32)
    frames[20_000:30_000] = AUDIO[:10_000, None] * [1, 0.5]
    soundfile.write(tmp_path / "a.wav", frames, RATE, "PCM_16")
    assert open_recording(tmp_path / "a.wav").read(20_000, 10).dtype == np.float32


@pytest.mark.parametrize("extension", ["wav", "flac"])
@pytest.mark.parametrize(
    "samples",
    [
        pytest.param(0.2 * psk(LENGTH), id="QPSK"),
        pytest.param(noise(LENGTH) / 100 + 0.5, id="noise and an offset"),
        pytest.param(AUDIO * np.exp(0.5j * np.arange(LENGTH)), id="DSB off the centre"),
        pytest.param(BPSK * np.exp(0.4j) + noise(LENGTH) / 100, id="BPSK at 0 Hz"),
        pytest.param((0.4 + AUDIO) * np.exp(2j) + noise(LENGTH) / 100, id="AM at 0 Hz"),
        pytest.param((BPSK > 0) * 0.5 + noise(LENGTH) / 100, id="OOK at 0 Hz"),
    ],
)
def test_iq_stays_iq_even_on_a_line(tmp_path, extension, samples):
    soundfile.write(path := tmp_path / f"a.{extension}", np.c_[samples.real, samples.imag], RATE, "PCM_16")
    np.testing.assert_allclose(read(path), samples, atol=1e-4)
