"""Tables for a terminal."""

import shutil
import sys
from collections.abc import Iterable, Sequence

from amrclassify.errors import printable
from amrclassify.result import Report, Result

_SIGNALS_SHOWN = 8  # of each report
_UNLIMITED_WIDTH = 10_000
_COLUMNS = ("file", "label", "conf.", "time", "frequency", "offset", "width", "symbols", "SNR")
_WHEN_KNOWN = ("frequency", "symbols")


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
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


def print_reports(reports: Iterable[tuple[str, Report]]) -> None:
    """Each report's verdict, above its signals with the most energy."""
    rows: list[dict[str, str]] = []
    for name, report in reports:
        ranked = sorted(report.signals, key=lambda signal: -signal.energy)
        lines = [_cells(signal) for signal in ranked[:_SIGNALS_SHOWN]]
        verdict = {"label": report.label, "conf.": f"{report.confidence:.2f}"}
        if not lines or not verdict.items() <= lines[0].items():
            lines.insert(0, verdict)
        if len(ranked) > _SIGNALS_SHOWN:
            lines.append({"label": f"{len(ranked) - _SIGNALS_SHOWN} more"})
        rows += [lines[0] | {"file": name}, *lines[1:]]
    header = [name for name in _COLUMNS if name not in _WHEN_KNOWN or any(name in row for row in rows)]
    widths = {name: max(len(row.get(name, "")) for row in [{name: name}, *rows]) + 2 for name in header}
    if sys.stdout.isatty() and sum(widths.values()) - 2 > shutil.get_terminal_size().columns:
        _print_narrow(rows, widths)
    else:
        print_table(header, ([row.get(name, "") for name in header] for row in rows))


def _print_narrow(rows: list[dict[str, str]], widths: dict[str, int]) -> None:
    """Each file's name has a line to itself, and an offset stands in the frequency's column when that is unknown."""
    del widths["file"]
    if "frequency" in widths:
        del widths["offset"]
    for row in [{name: name for name in widths}, *rows]:
        cells = {"frequency": row.get("offset", "")} | row
        if "file" in row:
            print(printable(row["file"]))
        print(printable("  " + "".join(cells.get(name, "").ljust(width) for name, width in widths.items())).rstrip())


def one_line(signal: Result) -> str:
    """A Result on its own, for output that cannot wait for the rest of a table."""
    cells = _cells(signal)
    lead = f"{cells.pop('time'):>19}  #{signal.signal_id:<4} {cells.pop('label'):<9} {cells.pop('conf.')}"
    return printable("  ".join([lead, *(f"{name} {cell}" for name, cell in cells.items()), *["ended"] * signal.final]))


def from_name_line(file: str, from_name: dict[str, float]) -> str:
    """Says which figures rest on nothing but the file's name, and which options correct them."""
    units = {"sample_rate": ("--rate", "S/s"), "center_frequency": ("--frequency", "Hz")}
    figures = " and ".join(_prefixed(value, units[key][1], digits=10) for key, value in from_name.items())
    return (
        f"took {figures} from the name {file} (to change that, give {' or '.join(units[key][0] for key in from_name)})"
    )


def _cells(signal: Result) -> dict[str, str]:
    """What is known, by column."""
    rate = signal.sample_rate
    cells = {"label": signal.label, "conf.": f"{signal.confidence:.2f}"}
    cells["time"] = f"{signal.start_offset}-{signal.end_offset}"
    if rate != 1:
        cells["time"] = f"{signal.start_offset / rate:.3f}-{signal.end_offset / rate:.3f} s"
    if signal.center_frequency is not None:
        cells["frequency"] = f"{signal.center_frequency / 1e6:.4f} MHz"
    in_hertz = {"offset": signal.relative_frequency, "width": signal.bandwidth, "symbols": signal.symbol_rate}
    for name, value in in_hertz.items():
        if value is not None:
            cells[name] = _prefixed(value, "Bd" if name == "symbols" else "Hz") if rate != 1 else f"{value:.4f}"
    if signal.snr_db is not None:
        cells["SNR"] = f"{signal.snr_db:.0f} dB"
    return cells


def _prefixed(value: float, unit: str, digits: int = 4) -> str:
    scale, prefix = (1e6, "M") if abs(value) >= 1e6 else (1e3, "k") if abs(value) >= 1e3 else (1, "")
    return f"{round(value, 1) / scale + 0:.{digits}g} {prefix}{unit}"
