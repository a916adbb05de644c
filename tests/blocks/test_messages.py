"""Results as PMTs, against GNU Radio's own conversions."""

import struct

import pytest

from amrclassify import InputError, Result

pytest.importorskip("gnuradio.gr")
import pmt

from gnuradio.amrclassify import messages
from gnuradio.amrclassify.messages import result_from, to_pmt

RESULT = Result(
    label="FM",
    confidence=0.75,
    probabilities={"noise": 0.25, "FM": 0.75},
    start_offset=2**40,
    end_offset=2**40 + 5,
    sample_rate=1e6,
    relative_frequency=-1e3,
    family="FM",
    novelty=0.01,
    system="DMR",
    candidates=("DMR", "P25"),
    tones=4,
    gaussian=False,
    sideband="upper",
    pulse_widths=(1e-3, 2e-3),
    energy=2.0,
    signal_id=3,
    final=False,
    model="conv-field",
)


def test_a_result_is_the_dict_that_gnu_radio_would_make():
    assert pmt.equal(to_pmt(RESULT), pmt.to_pmt(RESULT.to_dict()))
    assert pmt.is_dict(to_pmt(RESULT))


def test_a_result_survives_a_socket():
    assert result_from(pmt.deserialize_str(pmt.serialize_str(to_pmt(RESULT)))) == RESULT


@pytest.mark.parametrize("candidates", [(), ("DMR",), ["DMR", "P25"]])
def test_candidates_may_be_a_tuple_or_a_vector(candidates):
    assert result_from(pmt.to_pmt(RESULT.to_dict() | {"candidates": candidates})).candidates == tuple(candidates)


def test_a_result_is_read_from_among_a_pdus_metadata():
    metadata = pmt.dict_add(to_pmt(RESULT), pmt.intern("burst"), pmt.from_long(7))
    assert pmt.to_python(metadata) == RESULT.to_dict() | {"burst": 7}
    assert result_from(pmt.cons(metadata, pmt.make_c32vector(4, 0))) == RESULT


@pytest.mark.parametrize(
    "change",
    [
        {"label": 3},
        {"confidence": float("nan")},
        {"end_offset": 0},
        {"signal_id": 1.5},
        {"probabilities": {"FM": "x"}},
        {"candidates": "DMR"},
        {"candidates": ["DMR", 3]},
        {"tones": 2.5},
        {"gaussian": 1},
        {"pulse_widths": ["x"]},
    ],
)
def test_a_wrong_field_is_refused(change):
    with pytest.raises(InputError, match="not a Result"):
        result_from(pmt.to_pmt(RESULT.to_dict() | change))


@pytest.mark.parametrize("message", [None, 3, "text", (1, 2), [1], {"label": "FM"}])
def test_other_messages_are_refused(message):
    with pytest.raises(InputError, match="not a Result"):
        result_from(pmt.to_pmt(message))


def test_a_large_offset_survives_where_a_long_has_32_bits(monkeypatch):
    from_long = pmt.from_long
    monkeypatch.setattr(messages, "_LARGEST_LONG", 2**31 - 1)
    monkeypatch.setattr(pmt, "from_long", lambda value: from_long(struct.unpack("i", struct.pack("i", value))[0]))
    assert result_from(to_pmt(RESULT)) == RESULT and pmt.to_python(to_pmt(RESULT)) == RESULT.to_dict()
