"""What is new, gone or changed since an earlier survey."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from amrclassify.quantities import prefixed
from amrclassify.surveying import likeness
from amrclassify.surveying.emitters import Emitter
from amrclassify.surveying.likeness import Traits, ratio, rows_of
from amrclassify.surveying.observations import Kind, Scale, Watched
from amrclassify.surveying.summary import Survey

NEW, GONE, CHANGED = "new", "gone", "changed"

_LEVEL = 10.0  # dB; fading does less
_BUSIER = 3.0  # times the duty cycle
_EXPECTED = 0.5  # transmissions that the survey would have received, had the emitter gone on as before


def compared(emitters: Sequence[Emitter], watched: Watched, baseline: Survey) -> list[Emitter]:
    """The emitters with their changes, and after them those that are gone."""
    old = [each for each in baseline.emitters if each.change != GONE]
    table = _traits([*emitters, *old])
    now, before = rows_of(table, np.s_[: len(emitters)]), rows_of(table, np.s_[len(emitters) :])
    forerunner = _matched(now, before)
    marked = []
    for index, emitter in enumerate(emitters):
        if index in forerunner:
            pair = rows_of(before, forerunner[index]), rows_of(now, index)
            if reasons := _differences(old[forerunner[index]], emitter, *pair):
                emitter = replace(emitter, change=CHANGED, reason="; ".join(reasons))
        elif emitter in baseline.selection:
            reason = None if baseline.has_watched(emitter) else "not watched before"
            emitter = replace(emitter, change=NEW, reason=reason)
        marked.append(emitter)
    for index in sorted(set(range(len(old))) - set(forerunner.values())):
        emitter, reach = old[index], (old[index].hop_span or 0) / 2
        seconds = watched.at(emitter.scale, emitter.frequency - reach, emitter.frequency + reach).total
        if seconds and _expected(emitter, seconds) >= _EXPECTED:
            silent = {"transmissions": 0, "airtime": 0.0, "duty": 0.0, "watched": seconds}
            marked.append(replace(emitter, **silent, change=GONE, reason=None))  # type: ignore[arg-type]
    return marked


def _expected(emitter: Emitter, seconds: float) -> float:
    return emitter.duty + emitter.transmissions * seconds / (emitter.watched or seconds)


def _traits(emitters: Sequence[Emitter]) -> Traits:
    def column(name: str) -> np.ndarray:
        return np.array([getattr(each, name) for each in emitters], float)

    scale = column("scale").astype(int)
    return likeness.traits(
        [Kind(each.label, each.family, each.system) for each in emitters],
        np.arange(len(emitters)),
        scale=scale,
        width=likeness.widths_of(column("bandwidth"), column("frequency"), scale),
        **{name: column(name) for name in ("frequency", "symbol_rate", "power_dbfs", "confidence", "hop_span")},
    )


def _matched(now: Traits, before: Traits) -> dict[int, int]:
    """From an emitter's place to that of its forerunner. The likest pairs are made first."""
    pairs = []
    for index in range(len(now["scale"])):
        own = rows_of(now, index)
        apart = np.abs(own["frequency"] - before["frequency"])
        if np.isnan(own["hop_span"]):
            near = np.flatnonzero(likeness.is_same_place(own, before) & np.isnan(before["hop_span"]))
        else:
            near = np.flatnonzero(
                (2 * apart < own["hop_span"] + before["hop_span"]) & (own["scale"] == before["scale"])
            )
        others = rows_of(before, near)
        is_other_width, is_other_kind = (
            ~likeness.is_same_width(own, others),
            likeness.is_surely_other("family", own, others),
        )
        costs = apart[near] / np.fmax(own["width"], own["hop_span"]) + np.log(ratio(own["width"], others["width"]))
        costs += 1.0 * (own["label"] != others["label"]) + likeness.has_other_symbol_rate(own, others)
        costs += likeness.has_other("system", own, others)
        # What shares nothing but a frequency is another emitter.
        is_match = ~(is_other_width & is_other_kind) & likeness.is_same_width(own, others, True)
        pairs += [(cost, index, other) for cost, other in zip(costs[is_match], near[is_match].tolist(), strict=True)]
    forerunner: dict[int, int] = {}
    taken = set()
    for _, index, other in sorted(pairs):
        if index not in forerunner and other not in taken:
            forerunner[index] = other
            taken.add(other)
    return forerunner


def _differences(old: Emitter, new: Emitter, before: Traits, now: Traits) -> list[str]:
    """Only those that measuring the same transmitter again would not give."""

    def figure(value: float | None, unit: str) -> str:
        return f"{value:.3g}" if old.scale == Scale.PER_SAMPLE else prefixed(value or 0, unit, 3)

    found = []
    if likeness.is_surely_other("label", before, now):
        found.append(f"label was {old.label}")
    if likeness.has_other("system", before, now):
        found.append(f"system was {old.system}")
    if not likeness.is_same_width(before, now):
        found.append(f"width was {figure(old.bandwidth, 'Hz')}")
    if likeness.has_other_symbol_rate(before, now):
        found.append(f"symbol rate was {figure(old.symbol_rate, 'Bd')}")
    if not likeness.is_within_db(_LEVEL, before, now):
        found.append(f"level was {old.power_dbfs:.0f} dBFS")
    # The count of transmissions that come at random scatters by its square root.
    scatter = math.exp(2 * math.sqrt(sum((1 - each.duty) / max(each.transmissions, 1) for each in (old, new))))
    if old.duty and new.duty and ratio(old.duty, new.duty) > max(_BUSIER, scatter**1.5):
        found.append(f"duty was {100 * old.duty:.2g}%")
    return found
