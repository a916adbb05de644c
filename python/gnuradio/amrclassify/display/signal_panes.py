"""One signal's details, and its picture."""

import numpy as np
import pyqtgraph as pg
from PyQt5.QtCore import Qt
from PyQt5.QtWidgets import QGridLayout, QHBoxLayout, QProgressBar, QScrollArea, QVBoxLayout, QWidget

from amrclassify.result import UNKNOWN
from gnuradio.amrclassify.display.pictures import Picture, picture_of, stretch_of
from gnuradio.amrclassify.display.signals import Signal
from gnuradio.amrclassify.display.style import ACCENT, BACKGROUND, FAINT, UnitAxis, bare_plot, metrics, plain_label
from gnuradio.amrclassify.display.waterfall import Waterfall
from gnuradio.amrclassify.display.wording import details_of

_BARS = 5
_PICTURE_SECONDS = 0.7  # of the stream, from one picture of a signal to the next
_UNITS = {"frequency": ("s", "Hz"), "envelope": ("s", ""), "spectrum": ("Hz", "")}


class DetailsPane(QScrollArea):
    """The name, the measurements, the likeliest labels, and the systems that the signal may be."""

    def __init__(self) -> None:
        super().__init__()
        self.headline, self.note = plain_label(colour=ACCENT, is_elastic=True), plain_label("", FAINT, True)
        self.names, self.values = plain_label(colour=FAINT), plain_label()
        self.systems = plain_label(is_elastic=True)
        self.systems.setWordWrap(True)
        self.headline.setObjectName("headline")
        self.bars = [(plain_label(is_elastic=True), QProgressBar(), plain_label(colour=FAINT)) for _ in range(_BARS)]

        likeliest, line = QGridLayout(), metrics().height()
        likeliest.setVerticalSpacing(0)
        for row, (name, bar, share) in enumerate(self.bars):
            bar.setTextVisible(False)
            bar.setFixedSize(2 * line, line // 2)
            share.setAlignment(Qt.AlignmentFlag.AlignRight)
            share.setFixedWidth(metrics().horizontalAdvance("100% "))
            for column, widget in enumerate((name, bar, share)):
                likeliest.addWidget(widget, row, column)
        likeliest.setColumnStretch(0, 1)
        likeliest.setColumnMinimumWidth(0, 3 * line)
        likeliest.setRowStretch(_BARS, 1)
        columns = QHBoxLayout()
        columns.setSpacing(line // 2)
        columns.addWidget(self.names, alignment=Qt.AlignmentFlag.AlignTop)
        columns.addWidget(self.values, alignment=Qt.AlignmentFlag.AlignTop)
        columns.addLayout(likeliest, 1)
        self.setWidget(QWidget())
        layout = QVBoxLayout(self.widget())
        layout.setContentsMargins(8, 4, 8, 4)
        layout.setSpacing(4)
        for label in (self.headline, self.note, self.systems):
            layout.addWidget(label)
        layout.addLayout(columns)
        layout.addStretch(1)
        self.setWidgetResizable(True)

    def show_signal(self, signal: Signal | None, waterfall: Waterfall, is_selected: bool) -> None:
        details = details_of(signal, waterfall.scale) if signal else {}
        self.names.setText("\n".join(details))
        self.values.setText("\n".join(details.values()))
        shares = sorted(signal.result.probabilities.items(), key=lambda item: -item[1]) if signal else []
        for row, (name, bar, percentage) in enumerate(self.bars):
            label, share = shares[row] if row < len(shares) else ("", 0)
            name.setText(label)
            bar.setValue(round(100 * min(max(share, 0), 1)))
            bar.setVisible(bool(label))
            percentage.setText(f"{share:.0%}" if label else "")
        if signal is None:
            self.headline.setText("No signal")
            self.note.hide()
            self.systems.hide()
            return
        result = signal.result
        self.headline.setText(signal.name + ("" if result.label == UNKNOWN else f"  {result.confidence:.0%}"))
        state = "on the air" if waterfall.is_on(signal) else "ended"
        self.note.setText(
            f"Selected, {state}" if is_selected else f"{'Strongest' if waterfall.is_on(signal) else 'Latest'}, {state}"
        )
        self.note.setVisible(signal.box is not None)
        others = [system for system in result.candidates or () if system != result.system]
        self.systems.setText(f"{'Also fits' if result.system else 'May be'} {', '.join(others)}" if others else "")
        self.systems.setVisible(bool(others))


class PicturePane(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.picture = Picture("none", "")
        self._signal: Signal | None = None
        self._caption = plain_label("", FAINT, is_elastic=True)
        self._caption.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._plot = bare_plot(left=UnitAxis("left", spacing=30), bottom=UnitAxis("bottom", spacing=60))
        self._plot.setMouseEnabled(False, False)
        self._curve = pg.PlotCurveItem(pen=ACCENT, connect="finite")
        self._points = pg.ScatterPlotItem(size=2, pen=None, brush=pg.mkBrush(ACCENT + "a0"))
        self._plot.addItem(self._curve)
        self._plot.addItem(self._points)
        view = pg.GraphicsView(background=BACKGROUND)
        view.setCentralItem(self._plot)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 4, 4, 0)
        layout.setSpacing(0)
        layout.addWidget(self._caption)
        layout.addWidget(view, 1)
        self._draw(self.picture)

    def show_signal(self, signal: Signal | None, waterfall: Waterfall) -> None:
        if signal is None or signal.box is None:
            self._signal = None
            self._draw(Picture("none", ""))
        elif self._is_due(signal, waterfall):
            self._signal = signal
            self._draw(picture_of(signal.result, signal.box, waterfall.samples))

    def _is_due(self, signal: Signal, waterfall: Waterfall) -> bool:
        """No sample is cut out twice, which bounds the cost for a narrow signal."""
        shown = self._signal
        if shown is None or _identity(shown) != _identity(signal):
            return True
        assert signal.box and shown.box
        if self.picture.kind == "none":  # a Result can arrive ahead of its samples
            return True
        stretch = min(stretch_of(signal.result), shown.box.duration)
        return abs(signal.box.end - shown.box.end) >= max(_PICTURE_SECONDS * waterfall.scale.second, stretch)

    def _draw(self, picture: Picture) -> None:
        self.picture, is_points = picture, picture.kind == "constellation"
        self._caption.setText(picture.caption)
        self._points.setData(*((picture.x, picture.y) if is_points else ()))
        self._curve.setData(*(([], []) if is_points else (picture.x, picture.y)))
        self._plot.setAspectLocked(is_points)
        has_rate = self._signal and self._signal.result.sample_rate != 1
        for side, unit in zip(("bottom", "left"), _UNITS.get(picture.kind, ("", "")), strict=True):
            self._plot.showAxis(side, picture.kind in _UNITS)
            self._plot.getAxis(side).set_unit(unit if has_rate else "")
        if is_points:
            reach = max(1.5, 1.15 * np.percentile(np.abs([picture.x, picture.y]), 99))
            self._plot.setRange(xRange=(-reach, reach), yRange=(-reach, reach), padding=0)
        elif np.isfinite(picture.y).any():
            reach = np.nanpercentile(np.abs(picture.y), 99)
            heights = {"frequency": (-1.3 * reach, 1.3 * reach), "envelope": (0, 1.05), "spectrum": (-reach - 3, 3)}
            self._plot.setRange(xRange=(picture.x[0], picture.x[-1]), yRange=heights[picture.kind], padding=0)


def _identity(signal: Signal) -> tuple:
    return signal.key, signal.name, signal.result.final
