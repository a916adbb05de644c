"""Tables for a terminal."""

import shutil
import sys
import textwrap
from collections.abc import Iterable, Sequence
from datetime import datetime, timezone
from typing import TYPE_CHECKING

from amrclassify.errors import printable
from amrclassify.measurement.wording import measurements_in_words
from amrclassify.quantities import prefixed
from amrclassify.recordings.metadata import is_calendar
from amrclassify.result import Report, Result
from amrclassify.selection import caption

if TYPE_CHECKING:
    from amrclassify.surveying import Emitter

Row = dict[str, str]  # what is known, by column

_EMITTERS_SHOWN = 20  # of each report
_UNLIMITED_WIDTH = 10_000
_SIGNAL = ("frequency", "offset", "width", "symbols", "level")
_REPORT_COLUMNS = ("file", "label", "conf.", "count", "time", "duration", *_SIGNAL, "SNR", "details")
_SURVEY_COLUMNS = ("change", "label", *_SIGNAL, "count", "airtime", "duty", "every", "first", "last", "details")
_FIRST_TO_GIVE_WAY = ("details", "last", "first", "SNR", "symbols", "every", "conf.", "time", "airtime", "width")


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Print rows of text under the columns' names, as in `print_table(["label", "SNR"], [["FM", "20 dB"]])`."""
    from rich.console import Console  # here, because JSON output has no need of it
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, pad_edge=False)
    for name in header:
        table.add_column(name, overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))  # as Text, brackets are not taken for markup
    console = Console()
    if not console.is_terminal:
        console.width = _UNLIMITED_WIDTH
    console.print(table)


def print_reports(reports: Iterable[tuple[str, Report]], every_signal: bool = False) -> None:
    """Print the table of `amrclassify classify`.

    Args:
        reports: each Report, after the name of its file.
        every_signal: give a row for each signal in order of start, in place of the emitters with the most energy.

    Example:
        `print_reports([("capture.cu8", classify(open_recording("capture.cu8")))])`
    """
    from amrclassify.surveying.recordings import emitters_among

    rows: list[Row] = []
    for name, report in reports:
        if every_signal:
            lines = list(map(_signal_cells, report.signals))
        else:
            emitters = emitters_among(report.signals)
            is_measured = any(signal.bandwidth for signal in report.signals)
            lines = [_emitter_cells(each, is_measured) for each in emitters[:_EMITTERS_SHOWN]]
            if len(emitters) > _EMITTERS_SHOWN:
                lines.append(
                    {"label": f"{len(emitters) - _EMITTERS_SHOWN} more", "details": "--all lists every signal"}
                )
        if not lines or not (every_signal or lines[0]["label"].partition(" (")[0] == report.label):
            lines.insert(0, {"label": report.label, "conf.": f"{report.confidence:.2f}"})
        rows += [lines[0] | {"file": name}, *lines[1:]]
    _print_rows(_REPORT_COLUMNS, rows)


def print_emitters(emitters: Iterable["Emitter"]) -> None:
    """Print the table of `amrclassify survey`, as in `print_emitters(survey("archive/").emitters)`."""
    rows = []
    for emitter in emitters:
        rate, cells = emitter.sample_rate, _emitter_cells(emitter)
        cells |= {"count": str(emitter.transmissions), "airtime": _duration(emitter.airtime, rate)}
        cells["duty"] = f"{float(f'{100 * emitter.duty:.3g}'):g}%"
        if emitter.center_frequency is not None:
            del cells["offset"]  # which differs from one tuning to the next
        if emitter.repeat_interval:
            cells["every"] = _duration(emitter.repeat_interval, rate)
        if emitter.first_time is not None and emitter.last_time is not None:
            cells |= {"first": _moment(emitter.first_time, rate), "last": _moment(emitter.last_time, rate)}
        cells |= {
            "change": emitter.change or "",
            "details": "; ".join(filter(None, [emitter.reason, cells["details"]])),
        }
        rows.append(cells)
    _print_rows(_SURVEY_COLUMNS, rows)


def _print_rows(columns: Sequence[str], rows: list[Row]) -> None:
    header = [name for name in columns if name == "label" or any(row.get(name) for row in rows)]
    widths = {name: max(len(row.get(name, "")) for row in [{name: name}, *rows]) + 2 for name in header}
    if sys.stdout.isatty() and sum(widths.values()) - 2 > (room := shutil.get_terminal_size().columns):
        _print_narrow(rows, widths, room)
    else:
        print_table(header, ([row.get(name, "") for name in header] for row in rows))


def _print_narrow(rows: list[Row], widths: dict[str, int], room: int) -> None:
    """Each file's name has a line to itself, and what the columns have no room for goes on a line below its row."""
    widths.pop("file", None)
    if "frequency" in widths:
        widths.pop("offset", None)  # which stands in the frequency's column where that is unknown
    below: list[str] = []
    for name in _FIRST_TO_GIVE_WAY:
        if sum(widths.values()) > room and widths.pop(name, 0):
            below.insert(0, name)
    for row in [{name: name for name in widths}, *rows]:
        cells = {"frequency": row.get("offset", "")} | row
        if "file" in row:
            print(printable(row["file"]))
        print(printable("  " + "".join(cells.get(name, "").ljust(width) for name, width in widths.items())).rstrip())
        rest = ", ".join(_titled(name, row[name]) for name in below if row.get(name))
        for line in textwrap.wrap(printable(rest), max(room - 6, 20)):
            print("      " + line)


def one_line(signal: Result) -> str:
    """A Result on its own, for output that cannot wait for the rest of a table."""
    cells = _signal_cells(signal)
    del cells["duration"]
    lead = f"{cells.pop('time'):>19}  #{signal.signal_id:<4} {cells.pop('label'):<9} {cells.pop('conf.')}"
    return printable(
        "  ".join([lead, *(_titled(*item) for item in cells.items() if item[1]), *["ended"] * signal.final])
    )


def _signal_cells(signal: Result) -> Row:
    rate = signal.sample_rate
    start, end = signal.start_offset / rate, signal.end_offset / rate
    return _shared_cells(signal, start, end, end - start) | {"details": _details(signal)}


def _emitter_cells(emitter: "Emitter", is_measured: bool = True) -> Row:
    cells = _shared_cells(emitter, emitter.first_time or 0, emitter.last_time or 0, emitter.duration or 0)
    hopping = ""
    if emitter.hop_span:
        hopping = f"hops on {emitter.hop_channels} channels over {_hertz(emitter.hop_span, emitter.sample_rate)}"
    cells["details"] = ", ".join(filter(None, [hopping, _details(emitter.as_result())]))
    cells["count"] = str(emitter.transmissions) if emitter.transmissions > 1 else ""
    return {name: cell for name, cell in cells.items() if is_measured or name not in ("offset", "width")}


def _shared_cells(signal: "Result | Emitter", start: float, end: float, duration: float) -> Row:
    rate = signal.sample_rate
    cells = {"label": caption(signal), "conf.": f"{signal.confidence:.2f}", "duration": _duration(duration, rate)}
    cells["time"] = f"{start:.0f}-{end:.0f}" if rate == 1 else f"{start:.3f}-{end:.3f} s"
    if signal.center_frequency is not None:
        cells["frequency"] = f"{signal.center_frequency / 1e6:.4f} MHz"
    in_hertz = {"offset": signal.relative_frequency, "width": signal.bandwidth, "symbols": signal.symbol_rate}
    for name, value in in_hertz.items():
        if value is not None:
            cells[name] = _hertz(value, rate, "Bd" if name == "symbols" else "Hz")
    if signal.power_dbfs is not None:
        cells["level"] = f"{round(signal.power_dbfs)} dBFS"
    if signal.snr_db is not None:
        cells["SNR"] = f"{signal.snr_db:.0f} dB"
    return cells


def _details(signal: Result) -> str:
    words = [f"{name} {figure}" for name, figure in measurements_in_words(signal).items() if name != "power"]
    if signal.candidates and not signal.system:
        words.append(f"may be {' or '.join(signal.candidates[:3])}")
    return ", ".join(words)


def _titled(column: str, cell: str) -> str:
    return cell if column == "details" else f"{column} {cell}"


def _hertz(value: float, sample_rate: float | None, unit: str = "Hz") -> str:
    return f"{value:.4f}" if sample_rate == 1 else prefixed(round(value, 1), unit)


def _duration(length: float, sample_rate: float | None) -> str:
    if sample_rate == 1:
        return f"{length:.0f}"
    return (
        prefixed(length, "s", 3)
        if length < 1000
        else f"{length / 3600:.1f} h"
        if length >= 6000
        else f"{length / 60:.0f} min"
    )


def _moment(time: float, sample_rate: float | None) -> str:
    if sample_rate == 1:
        return f"{time:.0f}"
    return f"{datetime.fromtimestamp(time, timezone.utc):%Y-%m-%d %H:%M:%SZ}" if is_calendar(time) else f"{time:.3f} s"
