"""The display's colours, and the plots and labels that all its panes are made of."""

import math
import warnings
import zlib
from functools import lru_cache

import pyqtgraph as pg
from PyQt5.QtCore import Qt
from PyQt5.QtGui import QColor, QFont, QFontInfo, QFontMetrics
from PyQt5.QtWidgets import QApplication, QLabel, QSizePolicy

from amrclassify.labels import facts_of
from amrclassify.result import UNKNOWN
from gnuradio.amrclassify.display.signals import Signal

# At exit pyqtgraph looks at every object in the program, and one of PyTorch's complains of that.
warnings.filterwarnings("ignore", ".*torch.distributed.reduce_op", module="pyqtgraph")

BACKGROUND, PANEL, TEXT, FAINT, SELECTED, WARNING = "#14171f", "#272c3a", "#eef0f4", "#9aa3b5", "#ffffff", "#ffb454"
ACCENT = "#5ee6a8"
_STYLE_SHEET = f"""
QWidget {{ background: {BACKGROUND}; color: {TEXT}; }}
QPushButton {{ background: {PANEL}; border: none; border-radius: 3px; padding: 3px 10px; }}
QPushButton:checked {{ background: {WARNING}; color: {BACKGROUND}; }}
QPushButton:disabled {{ color: #5d6578; }}
QHeaderView::section {{ background: {PANEL}; color: {FAINT}; border: none; padding: 2px 4px; }}
QTableView {{ border: none; selection-background-color: #3d4a68; selection-color: {SELECTED}; }}
QScrollArea {{ border: none; }}
QScrollBar:vertical {{ width: 8px; }}
QScrollBar:horizontal {{ height: 8px; }}
QScrollBar::handle {{ background: #4a5268; border-radius: 4px; min-height: 16px; }}
QScrollBar::add-line, QScrollBar::sub-line {{ width: 0; height: 0; }}
QScrollBar::add-page, QScrollBar::sub-page {{ background: {BACKGROUND}; }}
QProgressBar {{ background: {PANEL}; border: none; }}
QProgressBar::chunk {{ background: {ACCENT}; }}
QSplitter::handle {{ background: {PANEL}; }}
"""
# Cool and pale, to stand out from the waterfall.
_FAMILY_COLOURS = {
    "PSK": ACCENT,
    "QAM": "#c3f06a",
    "FSK": "#62c8ff",
    "ASK": "#ffb3dc",
    "FM": "#8ff5f0",
    "AM": "#c4b0ff",
}
_OTHER_COLOURS = "#f5e9a8", "#a8c0ff", "#ffcbb0"


def display_font() -> QFont:
    """A little smaller than a large desktop font, since there is much to show."""
    font = QApplication.font()
    points = QFontInfo(font).pointSize()
    font.setPointSize(max(min(points, 9), int(0.8 * points)))
    return font


def metrics() -> QFontMetrics:
    return QFontMetrics(display_font())


def style_sheet() -> str:
    points = display_font().pointSize()
    headline = f"#headline {{ font-size: {round(1.35 * points)}pt; font-weight: bold; }}"
    return f"{_STYLE_SHEET}QWidget {{ font-size: {points}pt; }}\n{headline}"


def colour_of(signal: Signal) -> QColor:
    return _family_colour(signal.result.family or facts_of(signal.result.label).family)


@lru_cache(256)
def _family_colour(family: str) -> QColor:
    other = _OTHER_COLOURS[zlib.crc32(family.encode()) % len(_OTHER_COLOURS)]
    return QColor("#b8becc" if family == UNKNOWN else _FAMILY_COLOURS.get(family, other))


def plain_label(text: str = "", colour: str = TEXT, is_elastic: bool = False) -> QLabel:
    """Labels, systems and titles are users' text, which Qt would take for HTML if it looked like it.

    An elastic label takes the width that there is, so that long text cannot widen the window.
    """
    label = QLabel()
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setText(text)
    label.setStyleSheet(f"color: {colour}")
    if is_elastic:
        label.setSizePolicy(QSizePolicy.Ignored, QSizePolicy.Preferred)
    return label


class UnitAxis(pg.AxisItem):
    """Every tick has its unit, and as many digits as tell it from the next, even at a gigahertz."""

    def __init__(self, orientation: str, unit: str = "", spacing: float = 110) -> None:
        super().__init__(orientation, pen="#4a5268", textPen=FAINT, maxTickLength=4)
        self.setStyle(tickFont=display_font())
        self.style["hideOverlappingLabels"] = unit != "s"  # `setStyle` refuses this before pyqtgraph 0.13
        self._unit, self._spacing = unit, spacing

    def set_unit(self, unit: str) -> None:
        self._unit, self.picture = unit, None
        self.update()

    def tickSpacing(self, low: float, high: float, pixels: float) -> list[tuple[float, float]]:
        least = abs(high - low) / max(pixels / self._spacing, 2)
        if not 0 < least < math.inf:
            return []
        decade = 10.0 ** math.floor(math.log10(least))
        return [(next(step * decade for step in (1, 2, 5, 10, 20) if step * decade >= least), 0)]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        largest = max(map(abs, self.range))
        factor, prefix = pg.siScale(largest) if self._unit in ("Hz", "s") else (1, "")
        if self._unit == "s" and factor < 1:
            factor, prefix = 1, ""
        decimals = max(-math.floor(math.log10(spacing * factor) + 1e-9), 0)
        return [f"{round(value * factor, decimals) + 0:.{decimals}f} {prefix}{self._unit}".strip() for value in values]


def bare_plot(view_box: pg.ViewBox | None = None, **axes: pg.AxisItem) -> pg.PlotItem:
    """Without pyqtgraph's menus and buttons, and with only these axes."""
    plot = pg.PlotItem(viewBox=view_box, axisItems=axes, enableMenu=False)
    plot.hideButtons()
    plot.disableAutoRange()
    for side in {"left", "bottom"} - set(axes):
        plot.hideAxis(side)
    return plot
