"""The spectrum trace over the waterfall, which the mouse zooms, drags and clicks."""

import math

import numpy as np
import pyqtgraph as pg
from PyQt5.QtCore import QEvent, QPointF, QRectF, Qt, pyqtSignal

from amrclassify.frontend.boxes import Box
from gnuradio.amrclassify.display.marks import BoxLayer, NameStrip
from gnuradio.amrclassify.display.signals import Key, Signal
from gnuradio.amrclassify.display.spectrogram import Image
from gnuradio.amrclassify.display.style import BACKGROUND, UnitAxis, bare_plot, metrics
from gnuradio.amrclassify.display.waterfall import Waterfall, as_levels, colour_range

_NARROWEST = 2**-13  # of the band
_BRIEFEST = 1024  # samples
_TRACE_ROWS = 8
_STEADY_DB = 2  # the colours and the trace's axis stay put until the floor or the peak has moved this far


class _ViewBox(pg.ViewBox):
    def wheelEvent(self, event: QEvent, axis: int | None = None) -> None:
        """pyqtgraph would zoom both axes at once."""
        is_time = bool(event.modifiers() & Qt.KeyboardModifier.ControlModifier)  # type: ignore[attr-defined]
        super().wheelEvent(event, int(is_time) if axis is None else axis)


class BandPane(pg.GraphicsLayoutWidget):
    clicked = pyqtSignal(object)  # the Signal, or None
    double_clicked = pyqtSignal(object)

    def __init__(self, waterfall: Waterfall) -> None:
        super().__init__()
        self.setBackground(BACKGROUND)
        self.unnamed = 0  # signals in view whose names found no room

        self._spectrum = bare_plot(_ViewBox(enableMenu=False), left=UnitAxis("left", "dB", 18))
        self._spectrum.setMouseEnabled(y=False)
        self.peaks, self.trace = pg.PlotCurveItem(pen="#566078"), pg.PlotCurveItem(pen="#dfe6f5")
        self._band = pg.LinearRegionItem(movable=False, brush=(255, 255, 255, 40), pen=pg.mkPen(None))
        for item in (self._band, self.peaks, self.trace):
            self._spectrum.addItem(item, ignoreBounds=True)

        self._plot = bare_plot(_ViewBox(enableMenu=False), left=UnitAxis("left", "s", 35), bottom=UnitAxis("bottom"))
        self.view_box = self._plot.getViewBox()
        self.view_box.invertY()
        self._image = pg.ImageItem(axisOrder="row-major", lut=pg.colormap.get("inferno").getLookupTable(nPts=256))
        self._plot.addItem(self._image, ignoreBounds=True)
        self.boxes, self.strip = BoxLayer(), NameStrip()
        self.boxes.setParentItem(self.view_box)
        self._spectrum.setXLink(self._plot)

        margin, strip_row = 4 * metrics().height(), pg.GraphicsLayout()
        strip_row.addItem(self.strip)
        strip_row.setContentsMargins(margin + 1, 4, 1, 0)
        self.ci.setContentsMargins(0, 4, 8, 0)
        self.ci.setSpacing(0)
        for row, item in enumerate((self._spectrum, strip_row, self._plot)):
            self.addItem(item, row, 0)
        for plot in (self._spectrum, self._plot):
            plot.getAxis("left").setWidth(margin)
        self.sigDeviceRangeChanged.connect(lambda: self._spectrum.setFixedHeight(self.height() // 5))

        self._selected: Key | None = None
        self._colours = (math.inf, math.inf)
        self._decibel_range = (math.inf, math.inf)
        self._waterfall = waterfall
        self._rescale()
        self.view_box.sigRangeChanged.connect(self._place_marks)
        self.view_box.sigResized.connect(self._place_marks)
        self.scene().sigMouseClicked.connect(self._click)

    @property
    def view(self) -> Box:
        """The part of the stream that is in view."""
        scale, now = self._waterfall.scale, self._waterfall.now
        (low, high), ages = self.view_box.viewRange()
        end, start = (now - round(age * scale.rate) for age in ages)
        return Box(start, end, round(scale.cycles(low), 9), round(scale.cycles(high), 9))

    def show_waterfall(self, waterfall: Waterfall, selected: Key | None) -> None:
        is_rescaled = waterfall.scale != self._waterfall.scale
        self._waterfall, self._selected = waterfall, selected
        if is_rescaled:
            self._rescale()
        image = waterfall.image(self.view)
        self._draw_image(image)
        self._draw_traces(image)
        self._place_marks()

    def zoom_out(self) -> None:
        scale = self._waterfall.scale
        self.view_box.setRange(xRange=self._edges(-0.5, 0.5), yRange=(0, scale.span / scale.rate), padding=0)

    def bring_into_view(self, signal: Signal) -> None:
        box, view = self._waterfall.extent(signal), self.view
        if not view.low <= box.centre <= view.high:
            self.view_box.translateBy(x=(box.centre - view.centre) * self._waterfall.scale.rate)
        if box.end < view.start or box.start > view.end:
            self.view_box.translateBy(y=(view.end - box.end - view.duration / 4) / self._waterfall.scale.rate)

    def _rescale(self) -> None:
        scale = self._waterfall.scale
        low, high = self._edges(-0.5, 0.5)
        for plot in (self._spectrum, self._plot):
            plot.setLimits(xMin=low, xMax=high, minXRange=_NARROWEST * scale.rate)
        self._plot.setLimits(yMin=0, yMax=scale.span / scale.rate, minYRange=_BRIEFEST / scale.rate)
        self._plot.getAxis("bottom").set_unit("Hz" if scale.sample_rate else "cycles/sample")
        self._plot.getAxis("left").set_unit("s" if scale.sample_rate else "")
        self.zoom_out()

    def _edges(self, low: float, high: float) -> tuple[float, float]:
        return self._waterfall.scale.hertz(low), self._waterfall.scale.hertz(high)

    def _draw_image(self, image: Image) -> None:
        self._colours = _steadied(self._colours, colour_range(image.decibels))
        levels, box, rate = as_levels(image.decibels, *self._colours), image.box, self._waterfall.scale.rate
        for axis, pixels in enumerate((self.view_box.height(), self.view_box.width())):
            levels = _shrunk(levels, axis, max(int(pixels * self.devicePixelRatioF()), 1))
        self._image.setImage(levels, autoLevels=False)
        left, age = self._waterfall.scale.hertz(box.low), (self._waterfall.now - box.end) / rate
        self._image.setRect(QRectF(left, age, box.width * rate, box.duration / rate))

    def _draw_traces(self, image: Image) -> None:
        """The mean of the top rows in view, and behind it the peak of all of them, in dBFS per hertz."""
        per_hertz = 10 * math.log10(self._waterfall.scale.rate)
        top = image.decibels[:_TRACE_ROWS]
        if not len(top := top[np.isfinite(top[:, 0])].astype(float)):
            self.trace.clear()
            self.peaks.clear()
            return
        edges = np.linspace(*self._edges(image.box.low, image.box.high), top.shape[1] + 1)
        frequencies, peaks = (edges[1:] + edges[:-1]) / 2, np.fmax.reduce(image.decibels) - per_hertz
        self.trace.setData(frequencies, 10 * np.log10(np.mean(10 ** (top / 10), 0)) - per_hertz)
        self.peaks.setData(frequencies, peaks)
        floor = self._colours[0] - per_hertz - 3
        wanted = _steadied(self._decibel_range, (floor, max(float(peaks.max()) + 4, floor + 30)))
        if wanted != self._decibel_range:
            self._decibel_range = wanted
            self._spectrum.setYRange(*wanted, padding=0)

    def _place_marks(self) -> None:
        self.boxes.setGeometry(self.view_box.rect())
        crowded = self.boxes.show_signals(self._waterfall, self.view, self._selected)
        self.unnamed = self.strip.show_names(crowded, self.height() / 4)
        selected = self._waterfall.signals.get(self._selected) if self._selected else None
        self._band.setVisible(selected is not None)
        if selected and selected.box:
            self._band.setRegion(self._edges(selected.box.low, selected.box.high))

    def _click(self, event: "pg.GraphicsScene.mouseEvents.MouseClickEvent") -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            (self.double_clicked if event.double() else self.clicked).emit(self._signal_at(event.scenePos()))

    def _signal_at(self, point: QPointF) -> Signal | None:
        if self._spectrum.getViewBox().sceneBoundingRect().contains(point):
            point = QPointF(point.x(), self.boxes.scenePos().y() + 1)  # the trace is that of the waterfall's top
        return self.strip.signal_at(point) or self.boxes.signal_at(point)


def _steadied(held: tuple[float, float], wanted: tuple[float, float]) -> tuple[float, float]:
    return held if max(abs(held[0] - wanted[0]), abs(held[1] - wanted[1])) < _STEADY_DB else wanted


def _shrunk(levels: np.ndarray, axis: int, most: int) -> np.ndarray:
    """By the greatest of each group, or a carrier or a pulse could fall between two pixels."""
    if (count := levels.shape[axis]) <= most:
        return levels
    edges = np.arange(most + 1) * count // most
    shrunk = levels.take(edges[:-1], axis)
    for step in range(1, -(-count // most)):
        np.maximum(shrunk, levels.take(np.minimum(edges[:-1] + step, edges[1:] - 1), axis), out=shrunk)
    return shrunk
