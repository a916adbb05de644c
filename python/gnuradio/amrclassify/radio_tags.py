"""What a radio's stream tags and commands say."""

import math
from collections.abc import Iterable

import pmt

from gnuradio import gr  # type: ignore[attr-defined]
from gnuradio.amrclassify.messages import LogOnce, number_from

COMMAND_PORT = pmt.intern("command")
_FREQ = pmt.intern("freq")
_LARGEST = 1e15  # no radio reports more, and sums and ratios of such values stay finite
_MEANINGS = {"rx_rate": "rate", "rx_freq": "freq", "rx_time": "time"}  # gr-uhd and gr-soapy
_SDRPLAY_MEANINGS = {"rate": "rate", "freq": "freq"}


def radio_reports(tags: Iterable[tuple[int, "gr.tag_t"]], log: LogOnce) -> list[tuple[int, dict[str, float]]]:
    """In order, each offset that has a radio's tags, with their values as `Tuner.report` takes them."""
    found: dict[int, dict[str, float]] = {}
    for offset, tag in tags:
        if meaning := _meaning(tag):
            value = seconds_from(tag.value) if meaning == "time" else number_from(tag.value)
            if value is None or abs(value) > _LARGEST or (meaning == "rate" and value < 1 / _LARGEST):
                log.warn(f"a malformed {tag.key} tag is ignored", pmt.write_string(tag.value)[:80])
            else:
                found.setdefault(offset, {})[meaning] = value
    return sorted(found.items())


def commanded_frequency(command: "pmt.pmt_base", log: LogOnce) -> float | None:
    """That of a `("freq" . hertz)` pair, or of a dict with that key. Other commands, such as a gain, have none."""
    while pmt.is_pair(command):
        entry = pmt.car(command) if pmt.is_pair(pmt.car(command)) else command
        if pmt.eq(pmt.car(entry), _FREQ):
            if (frequency := number_from(pmt.cdr(entry))) is not None and abs(frequency) <= _LARGEST:
                return frequency
            log.warn("a malformed freq command is ignored", pmt.write_string(entry)[:80])
        command = pmt.cdr(command)
    return None


def is_radio_tag(tag: "gr.tag_t") -> bool:
    return _meaning(tag) is not None


def radio_tags_for(
    sample_rate: float, frequency: float | None, time: float | None
) -> list[tuple["pmt.pmt_base", "pmt.pmt_base"]]:
    """The keys and values by which gr-uhd would say as much of these as is known."""
    values = {"rx_rate": pmt.from_double(sample_rate)}
    if frequency is not None:
        values["rx_freq"] = pmt.from_double(frequency)
    if time is not None and 0 <= time <= _LARGEST:
        values["rx_time"] = pmt.make_tuple(pmt.from_uint64(int(time)), pmt.from_double(time % 1))
    return [(pmt.intern(key), value) for key, value in values.items()]


def _meaning(tag: "gr.tag_t") -> str | None:
    key, sender = str(tag.key), str(tag.srcid) if tag.srcid is not None and pmt.is_symbol(tag.srcid) else ""
    if key == "freq" and sender.startswith("freq_xlating"):
        return "shift"
    # Other blocks use gr-sdrplay3's plain keys too, but they sign their tags.
    return _MEANINGS.get(key) or (None if sender else _SDRPLAY_MEANINGS.get(key))


def seconds_from(value: "pmt.pmt_base") -> float | None:
    """A number, or a tuple of whole and fractional seconds."""
    if not pmt.is_tuple(value):
        return number_from(value)
    parts = [number_from(pmt.tuple_ref(value, index)) for index in range(pmt.length(value))]
    numbers = [part for part in parts if part is not None]
    return sum(numbers) if len(numbers) == len(parts) == 2 and math.isfinite(sum(numbers)) else None
