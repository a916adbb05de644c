"""`extract`, from Python and from the command line."""

import io
import json
import re
import resource
import shutil
import subprocess
import sys
import tracemalloc
from contextlib import closing
from datetime import datetime

import numpy as np
import pytest
import scipy.signal
import sigmf
import soundfile

import amrclassify
import land_mobile
from amrclassify.cli import main
from amrclassify.extraction import OUTPUT_FORMATS
from amrclassify.extraction.excerpt import Excerpt
from amrclassify.extraction.extractor import from_stream
from amrclassify.extraction.folder import Folder
from amrclassify.extraction.formats import FORMATS, format_named, plain_stem
from amrclassify.recordings import Recording
from amrclassify.recordings.metadata import Capture
from amrclassify.selection import Selection
from made_up import result
from scenes import fsk, noise, placed, psk, tone

RATE, LENGTH, TUNED_TO, NOON = 250e3, 100_000, 433.92e6, 1_700_000_000.0
BURST = psk(30_000, sps=20, frequency=0)
AIR = (
    placed(BURST * tone(30_000, 0.2), 20_000, LENGTH)
    + placed(fsk(40_000, 40, frequency=-0.3), 50_000, LENGTH)
    + noise(LENGTH, 0.03)
)
RECORDING = Recording(LENGTH, RATE, lambda first, count: AIR[first : first + count], (Capture(0, TUNED_TO, NOON),))


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


def likeness(heard, sent):
    return np.abs(scipy.signal.correlate(heard, sent)).max() / np.linalg.norm(heard) / np.linalg.norm(sent)


def written(folder, format, samples, rate, signal, output_rate=None, stem="a"):
    """The file of a signal that has been cut out already."""
    with closing(Folder(folder, format_named(format, output_rate))) as target:
        target.append(spooled := target.new_samples(), samples)
        return target.write(stem, Excerpt(signal, 0, 0.0, rate), spooled)


@pytest.fixture
def capture(tmp_path):
    AIR.tofile(path := tmp_path / "g001_433.92M_250k.cf32")
    return path


def test_a_signals_recording_has_its_samples_its_frequency_and_its_time(model, tmp_path):
    (path, found), _ = amrclassify.extract(RECORDING, tmp_path, model=model)
    recording = sigmf.sigmffile.fromfile(str(path))
    recording.validate()
    (tuning,), (annotation,) = recording.get_captures(), recording.get_annotations()
    samples, rate = recording.read_samples(), recording.get_global_field("core:sample_rate")
    assert annotation["core:label"] == found.label == "QPSK" and rate < RATE / 4
    assert annotation["core:freq_lower_edge"] < TUNED_TO + 50e3 < annotation["core:freq_upper_edge"]
    assert 0 < annotation["core:sample_start"] < 0.03 * rate
    assert annotation["core:sample_count"] / rate == pytest.approx(0.12, abs=0.003)

    # By the metadata alone, the samples go back to where they came from.
    began = datetime.fromisoformat(tuning["core:datetime"].replace("Z", "+00:00")).timestamp() - NOON
    again = scipy.signal.resample_poly(samples, int(RATE), int(rate), window=("kaiser", 10))
    again = placed(again * tone(len(again), (tuning["core:frequency"] - TUNED_TO) / RATE), round(began * RATE), LENGTH)
    sent = placed(BURST * tone(30_000, 0.2), 20_000, LENGTH)
    assert abs(np.vdot(again, sent)) / np.vdot(sent, sent).real == pytest.approx(1, abs=0.01)
    assert np.linalg.norm(again) == pytest.approx(np.linalg.norm(sent), rel=0.01)


@pytest.mark.parametrize("sample_rate", [RATE, None])
def test_each_file_gets_its_own_label_again(model, tmp_path, sample_rate):
    files = amrclassify.extract(AIR, tmp_path, sample_rate, model=model)
    again = [amrclassify.classify(amrclassify.open_recording(path), model=model) for path, _ in files]
    # A short file whose signal fills much of it may be read as two: the signal, and its own peak.
    assert again[0].label == "QPSK" and "FSK2" in [signal.label for signal in again[1].signals]
    (annotation,) = json.loads(files[0].path.read_text())["annotations"]
    assert annotation["amrclassify:bandwidth"] == pytest.approx(
        max(again[0].signals, key=lambda each: each.energy).bandwidth, rel=0.1
    )


def test_the_command_keeps_only_what_is_asked_for_and_replaces_nothing_unasked(capture, tmp_path, capsys):
    command = ["extract", str(capture), "-o", str(folder := tmp_path / "a" / "b"), "--output-rate", "48k"]
    assert main([*command, "--only", "fsk", "--json"]) == 0
    said = json.loads(capsys.readouterr().out)
    assert said["label"] == "FSK2" and amrclassify.open_recording(said["file"]).sample_rate == 48e3
    data, _ = names = names_in(folder)
    assert re.fullmatch(r"g001_0001_FSK2_433\.84\d\dMHz\.sigmf-data", data)

    (folder / data).write_bytes(b"mine")
    assert main(command) == 2 and "--force" in capsys.readouterr().err
    assert names_in(folder) == names and (folder / data).read_bytes() == b"mine"  # nor was the earlier signal written
    assert main([*command, "--force"]) == 0
    assert len(names_in(folder)) == 4 and (folder / data).stat().st_size > 8 * 7000


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--only", "FSK3"], "no label, family or system"),
        (["--model", "conv-rml"], "field model"),
        (["--output-rate", "-5"], "positive"),
        (["--output-rate", "1G"], "at this sample rate"),
        (["-o", __file__], "not a folder"),
    ],
)
def test_bad_options_are_refused_before_anything_is_made(capture, tmp_path, capsys, options, cause):
    assert main(["extract", str(capture), "-o", str(tmp_path / "out"), *options]) == 2
    assert cause in capsys.readouterr().err and not (tmp_path / "out").exists()


def test_what_needs_a_sample_rate_says_so(model, tmp_path):
    for options in ({"output_format": "wav"}, {"output_rate": 48e3}):
        with pytest.raises(amrclassify.InputError, match="sample rate is unknown"):
            amrclassify.extract(AIR, tmp_path, model=model, **options)


def test_a_pipe_gives_the_same_files(model, capture, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(capture.open("rb")))
    assert main(["extract", "-", "--format", "cf32", "--rate", "250k", "-o", str(tmp_path / "pipe")]) == 0
    amrclassify.extract(capture, tmp_path / "file", model=model)
    piped, read = (
        [path.read_bytes() for path in sorted((tmp_path / each).glob("*-data"))] for each in ("pipe", "file")
    )
    assert piped == read and len(read) == 2


def test_a_stream_takes_no_more_memory_as_it_goes_on_and_leaves_no_spool(model, tmp_path):
    rate, seconds, held = 8e3, 9, []

    def chunks():
        for second in range(seconds):
            held.append(tracemalloc.get_traced_memory()[0])
            yield tone(8000, 0.25) + noise(8000, seed=second)

    tracemalloc.start()
    try:
        with closing(Folder(tmp_path, format_named("sigmf", 50 * rate))) as folder:
            ((path, _),) = from_stream(chunks(), amrclassify.make_pipeline(model, rate), folder, "a", Selection())
    finally:
        tracemalloc.stop()
    assert held[-1] - held[5] < 2e6  # in which time 10 MB were cut
    assert amrclassify.open_recording(path).length == 50 * rate * seconds and len(names_in(tmp_path)) == 2


@pytest.mark.parametrize("most_bytes", [300, 20_000, 70_000])
def test_a_full_disk_leaves_no_half_file(tmp_path, most_bytes):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, limits[1]))
    try:
        with pytest.raises(OSError, match=re.escape(str(tmp_path))):
            written(tmp_path, "sigmf", noise(10_000), RATE, result())
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert names_in(tmp_path) == []


@pytest.mark.parametrize(
    "source",
    ["g001_868.3M_1024k.cu8", "gqrx_20240131_120000_433920000_1800000_fc.raw", "HackRF-433_92MHz-2MSps.complex"],
)
@pytest.mark.parametrize("format", ["rtl_433", "urh"])
def test_a_name_states_the_signals_tuning_and_not_its_sources(tmp_path, source, format):
    signal = result("QAM16", relative_frequency=0.0, center_frequency=315_012_345.0)
    recording = amrclassify.open_recording(
        written(tmp_path, format, BURST / 1e3, 62.5e3, signal, stem=plain_stem(source))
    )
    assert (recording.sample_rate, recording.captures[0].center_frequency) == (62.5e3, 315_012_345)
    np.testing.assert_allclose(recording.read(0, len(BURST)), 0.9 * BURST / np.abs(BURST).max(), atol=0.01)


def test_inspectrums_pattern_finds_the_rate_and_a_label_stays_in_the_name(tmp_path):
    signal = result("../x/-s5-", relative_frequency=0.0, center_frequency=145e6, rx_time=NOON)
    path = written(tmp_path, "inspectrum", BURST, 24e3, signal)
    assert re.fullmatch(r"(.*)-f(.*)-s(.*)-.*\.cfile", path.name).groups()[1:] == ("145000000", "24000")
    assert path.parent == tmp_path and path.read_bytes() == BURST.tobytes() and tuple(FORMATS) == OUTPUT_FORMATS


@pytest.mark.skipif(not shutil.which("rtl_433"), reason="needs rtl_433")
def test_rtl_433_decodes_two_weak_remotes_that_send_at_once(model, tmp_path):
    def remote(code):
        bits = [(3, 1) if bit == "1" else (1, 3) for bit in f"{code:024b}"]
        word = np.concatenate([[1] * on + [0] * off for on, off in [*bits, (1, 31)]])
        return np.tile(word, 4).repeat(120)

    air = placed(remote(0xA5C3F0) * tone(61_440, 0.2), 5000, LENGTH)
    air += placed(remote(0x5D1771) * tone(61_440, -0.25), 31_111, LENGTH)
    files = amrclassify.extract(
        1e-3 * (0.4 * air + noise(LENGTH)), tmp_path / "fm", RATE, model=model, only="OOK", output_format="rtl_433"
    )
    command = ["rtl_433", "-R", "0", "-X", "n=remote,m=OOK_PWM,s=480,l=1440,r=5000", "-F", "json", "-r"]
    outputs = (subprocess.check_output([*command, path], stderr=subprocess.DEVNULL) for path, _ in files)
    codes = [[json.loads(line)["rows"][0]["data"][:6] for line in output.splitlines()] for output in outputs]
    assert sorted(codes) == [["5a3c0f"] * 4, ["a2e88e"] * 4]  # a short pulse is a one


@pytest.mark.parametrize(
    ("label", "modulate", "fields"),
    [
        ("AM-DSB", lambda sound: 1 + 0.8 * sound, {}),
        ("AM-DSB", lambda sound: sound * np.exp(2j + 2e-4j * np.arange(len(sound))), {"suppressed_carrier": True}),
        ("FM", lambda sound: np.exp(0.5j * np.cumsum(sound + 0.1)), {}),
        ("FM", lambda sound: np.append(noise(2000), np.exp(0.1j * np.cumsum(sound[2000:]))), {}),  # which starts late
        ("AM-SSB", lambda sound: scipy.signal.hilbert(sound), {"relative_frequency": 1400.0}),
        (
            "AM-SSB",
            lambda sound: scipy.signal.hilbert(sound).conj(),
            {"relative_frequency": -1400.0, "sideband": "lower"},
        ),
        ("FSK2", lambda sound: sound, {"relative_frequency": 1100.0}),  # as found in a discriminator's audio
    ],
)
def test_wav_holds_the_sound_that_was_sent(tmp_path, label, modulate, fields):
    sound = land_mobile.speech(np.random.default_rng(1), 0.8)
    signal = result(label, 0, len(sound), sample_rate=48e3, bandwidth=2200.0, **{"relative_frequency": 0.0} | fields)
    heard, rate = soundfile.read(written(tmp_path, "wav", modulate(sound), 48e3, signal, output_rate=16e3))
    assert rate == 16e3 and len(heard) == len(sound) // 3 and np.abs(heard).max() == pytest.approx(0.9, abs=0.01)
    # Filters turn the phase, which the ear does not mind.
    ours, theirs = (np.abs(scipy.signal.stft(each, nperseg=512)[2]).ravel() for each in (heard, sound[::3]))
    assert np.corrcoef(ours, theirs)[0, 1] > 0.97


def test_a_signal_without_sound_is_kept_as_sigmf(model, tmp_path):
    files = amrclassify.extract(RECORDING, tmp_path, model=model, output_format="wav")
    assert [path.suffix for path, _ in files] == [".sigmf-meta", ".wav"]
    heard, rate = soundfile.read(files[1].path)
    sent = np.angle((clean := fsk(40_000, 40, frequency=0))[1:] * clean[:-1].conj())
    assert likeness(scipy.signal.resample_poly(heard, int(RATE), rate), sent) > 0.85
