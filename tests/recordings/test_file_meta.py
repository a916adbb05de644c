"""Files that GNU Radio's own File Meta Sink wrote."""

import contextlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from amrclassify import InputError, classify, open_recording
from amrclassify.output.sidecar import annotate_recording
from amrclassify.recordings.metadata import Capture
from saved import NOON, read
from scenes import noise, psk

gr, blocks, pmt = map(pytest.importorskip, ["gnuradio.gr", "gnuradio.blocks", "pmt"])
pytestmark = pytest.mark.usefixtures("time_limit")
either_layout = pytest.mark.parametrize("detached", [False, True], ids=["inline", "detached"])

RATE = 250e3
SAMPLES = psk(60_000, frequency=0.2) + noise(60_000)


def record(path, detached=False, tags=(), samples=SAMPLES, segment=7000):
    """`tags` holds an offset, a key and a value each."""
    is_complex = samples.dtype.kind == "c"
    tags = [gr.python_to_tag({"offset": at, "key": pmt.intern(key), "value": value}) for at, key, value in tags]
    source = (blocks.vector_source_c if is_complex else blocks.vector_source_s)(samples.tolist(), tags=tags)
    kind = blocks.GR_FILE_FLOAT if is_complex else blocks.GR_FILE_SHORT
    extras = pmt.make_dict()
    sink = blocks.file_meta_sink(samples.itemsize, str(path), RATE, 1, kind, is_complex, segment, extras, detached)
    flowgraph = gr.top_block()
    flowgraph.connect(source, sink)
    flowgraph.run()
    sink.close()
    return path


def time_tag(offset, seconds, fraction):
    return offset, "rx_time", pmt.make_tuple(pmt.from_uint64(seconds), pmt.from_double(fraction))


@either_layout
@pytest.mark.parametrize(("name", "format"), [("a.cfile", None), ("a.dat", None), ("a.bin", "cf32")])
def test_the_samples_come_without_the_headers(tmp_path, detached, name, format):
    recording = open_recording(record(tmp_path / name, detached), format)
    assert (recording.sample_rate, recording.captures) == (RATE, (Capture(),))
    np.testing.assert_array_equal(read(tmp_path / name, format), SAMPLES)


def test_the_header_gives_the_type(tmp_path):
    words = np.arange(-500, 500, dtype=np.int16)
    np.testing.assert_array_equal(read(record(tmp_path / "a.cfile", samples=words)), words / 32768)


@either_layout
def test_other_tags_are_passed_over(tmp_path, detached):
    values = [
        pmt.make_c32vector(3, 1j),
        pmt.to_pmt({"a": 2**40, "b": "text"}),
        pmt.make_vector(2, pmt.from_complex(1j)),
    ]
    tags = [(5000 * (index + 1), f"key{index}", value) for index, value in enumerate(values)]
    path = record(tmp_path / "a.cfile", detached, [time_tag(0, NOON, 0.5), *tags])
    assert open_recording(path).captures == (Capture(0, None, NOON + 0.5),)
    np.testing.assert_array_equal(read(path), SAMPLES)


@either_layout
@pytest.mark.parametrize("epoch", [NOON, 3], ids=["a set clock", "a clock from 0"])
def test_a_radios_retunes_and_overflows(tmp_path, model, detached, epoch):
    tags = [time_tag(0, epoch, 0), (0, "rx_freq", pmt.from_double(1e8)), (0, "rx_rate", pmt.from_double(RATE))]
    tags += [(20_000, "rx_freq", pmt.from_double(2e8)), time_tag(40_000, epoch, 0.18)]
    recording = open_recording(record(tmp_path / "a.cfile", detached, tags))
    found = [(capture.start, capture.center_frequency, capture.dropped) for capture in recording.captures]
    assert found == [(0, 1e8, 0), (20_000, 2e8, 0), (40_000, 2e8, 5000)]
    signals = classify(recording, model=model).signals
    times = [signal.rx_time and signal.rx_time - NOON for signal in signals]
    assert times == (pytest.approx([0, 0.08, 0.18], abs=1e-3) if epoch == NOON else [None] * 3)

    described = open_recording(annotate_recording(recording, signals))
    assert classify(described, model=model).signals == signals


@either_layout
def test_a_sink_that_was_killed_never_stated_its_length(tmp_path, detached):
    path = record(tmp_path / "a.cfile", detached, segment=10**6)
    header = path.with_name("a.cfile.hdr") if detached else path
    stated, content = b"bytes\x0b" + SAMPLES.nbytes.to_bytes(8, "big"), header.read_bytes()
    assert stated in content
    header.write_bytes(content.replace(stated, b"bytes\x0b" + bytes(8)))
    np.testing.assert_array_equal(read(path), SAMPLES)


def test_a_change_of_rate_is_refused(tmp_path):
    with pytest.raises(InputError, match="rate changes"):
        open_recording(record(tmp_path / "a.cfile", tags=[(100, "rx_rate", pmt.from_double(1e6))]))


@pytest.fixture(scope="module")
def short(tmp_path_factory):
    path = record(tmp_path_factory.mktemp("meta") / "a.cfile", samples=SAMPLES[:30], segment=10)
    return path, path.read_bytes()


def test_a_file_may_be_cut_off_anywhere(short):
    path, content = short
    for size in range(158, len(content)):  # from the first whole sample on
        path.write_bytes(content[:size])
        segments, rest = divmod(size, 150 + 80)
        np.testing.assert_array_equal(read(path), SAMPLES[: 10 * segments + max(0, rest - 150) // 8])


@settings(max_examples=300)
@given(st.integers(0, 600), st.binary(min_size=1, max_size=4))
def test_a_damaged_header_is_sound_or_refused(short, position, patch):
    path, content = short
    path.write_bytes(content[:position] + patch + content[position + len(patch) :])
    with contextlib.suppress(InputError):
        assert len(read(path)) == open_recording(path).length
