"""Tables for a terminal."""

from collections.abc import Iterable, Sequence

from rich.console import Console
from rich.table import Table
from rich.text import Text

from amrclassify.result import Report, Result

_SIGNALS_SHOWN = 8  # of each report
_UNLIMITED_WIDTH = 10_000


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    table = Table(box=None, pad_edge=False)
    for name in header:
        table.add_column(name, overflow="fold")
    for row in rows:
        table.add_row(*map(Text, row))  # as Text, brackets in a file's name are not taken for markup
    console = Console()
    if not console.is_terminal:
        console.width = _UNLIMITED_WIDTH
    console.print(table)


def print_reports(reports: Iterable[tuple[str, Report]]) -> None:
    """Each report's verdict, above its signals with the most energy."""
    rows = []
    for name, report in reports:
        ranked = sorted(report.signals, key=lambda signal: -signal.energy)
        lines = [[signal.label, f"{signal.confidence:.2f}", *_place(signal)] for signal in ranked[:_SIGNALS_SHOWN]]
        verdict = [report.label, f"{report.confidence:.2f}"]
        if not lines or lines[0][:2] != verdict:
            lines.insert(0, verdict)
        if len(ranked) > _SIGNALS_SHOWN:
            lines.append([f"{len(ranked) - _SIGNALS_SHOWN} more"])
        rows += [[name if number == 0 else "", *line] for number, line in enumerate(lines)]
    print_table(["file", "label", "conf.", "time", "offset", "width", "SNR"], rows)


def _place(signal: Result) -> list[str]:
    rate = signal.sample_rate
    span = f"{signal.start_offset}-{signal.end_offset}"
    if rate != 1:
        span = f"{signal.start_offset / rate:.3f}-{signal.end_offset / rate:.3f} s"
    if signal.relative_frequency is None or signal.bandwidth is None:
        return [span]
    frequencies = [
        _hertz(value) if rate != 1 else f"{value:.4f}" for value in (signal.relative_frequency, signal.bandwidth)
    ]
    return [span, *frequencies, f"{signal.snr_db:.0f} dB"]


def _hertz(value: float) -> str:
    scale, prefix = (1e6, "M") if abs(value) >= 1e6 else (1e3, "k") if abs(value) >= 1e3 else (1, "")
    return f"{round(value) / scale:.4g} {prefix}Hz"
