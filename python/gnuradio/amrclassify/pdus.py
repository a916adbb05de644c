"""Fragments of a signal as PDUs."""

import numpy as np
import pmt

from amrclassify import InputError
from amrclassify.extraction.excerpt import Excerpt
from gnuradio.amrclassify.allocator import Fragment
from gnuradio.amrclassify.messages import from_integer, number_from, result_from, to_pmt
from gnuradio.amrclassify.publisher import RESULT_TAG

PDU_PORT = pmt.intern("pdus")
_FRAGMENT, _LAST_FRAGMENT = pmt.intern("piece"), pmt.intern("last_piece")  # the keys that users read
_PLACE = ("first_offset", "relative_frequency", "sample_rate")  # an Excerpt's fields


def pdu_of(fragment: Fragment) -> "pmt.pmt_base":
    """The Result's fields, but with the PDU's own rate, frequency and time, and the Result whole beside them."""
    excerpt = fragment.excerpt
    metadata = pmt.acons(RESULT_TAG, fields := to_pmt(excerpt.result), fields)
    own = {name: getattr(excerpt, name) for name in (*_PLACE, "center_frequency")} | {"rx_time": excerpt.time}
    for name, value in own.items():
        if value is not None:
            metadata = pmt.dict_add(metadata, pmt.intern(name), pmt.from_double(value))
    metadata = pmt.acons(_FRAGMENT, from_integer(fragment.number), metadata)
    metadata = pmt.acons(_LAST_FRAGMENT, pmt.from_bool(fragment.is_last), metadata)
    return pmt.cons(metadata, pmt.init_c32vector(len(fragment.samples), fragment.samples.tolist()))


def fragment_from(pdu: "pmt.pmt_base") -> Fragment:
    if pmt.is_pdu(pdu) and pmt.is_c32vector(pmt.cdr(pdu)):
        result, number, is_last, *place = (
            pmt.dict_ref(pmt.car(pdu), key, pmt.PMT_NIL)
            for key in (RESULT_TAG, _FRAGMENT, _LAST_FRAGMENT, *map(pmt.intern, _PLACE))
        )
        first, frequency, rate = map(number_from, place)
        if pmt.is_integer(number) and first is not None and frequency is not None and rate is not None and rate > 0:
            samples = np.array(pmt.c32vector_elements(pmt.cdr(pdu)), np.complex64)
            excerpt = Excerpt(result_from(result), first, frequency, rate)
            return Fragment(excerpt, samples, pmt.to_long(number), pmt.is_true(is_last))
    raise InputError("it is not a fragment of a signal: connect a router's port `pdus`")
