"""What a radio's stream tags say."""

import math
from collections.abc import Iterator

import pmt

from gnuradio import gr  # type: ignore[attr-defined]
from gnuradio.amrclassify.messages import LogOnce, number_from

_KEYS = {name: pmt.intern(name) for name in ("rx_rate", "rx_freq", "rx_time")}


def radio_tags(block: "gr.sync_block", start: int, end: int, log: LogOnce) -> Iterator[tuple[int, dict[str, float]]]:
    """In order, each offset in the range that has such tags, with their values by key."""
    found: dict[int, dict[str, float]] = {}
    for name, key in _KEYS.items():
        for tag in block.get_tags_in_range(0, start, end, key):
            value = seconds_from(tag.value) if name == "rx_time" else number_from(tag.value)
            if value is None or (name == "rx_rate" and value <= 0):
                log.warn(f"a malformed {name} tag is ignored", pmt.write_string(tag.value)[:80])
            else:
                found.setdefault(tag.offset, {})[name] = value
    yield from sorted(found.items())


def seconds_from(value: "pmt.pmt_base") -> float | None:
    """A number, or a tuple of whole and fractional seconds."""
    if not pmt.is_tuple(value):
        return number_from(value)
    parts = [number_from(pmt.tuple_ref(value, index)) for index in range(pmt.length(value))]
    numbers = [part for part in parts if part is not None]
    return sum(numbers) if len(numbers) == len(parts) == 2 and math.isfinite(sum(numbers)) else None
