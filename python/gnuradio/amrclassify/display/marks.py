"""The boxes and names that are drawn over the waterfall and above it. Both work in pixels."""

from itertools import chain
from typing import NamedTuple

import numpy as np
import pyqtgraph as pg
from PyQt5.QtCore import QLineF, QPointF, QRectF, Qt
from PyQt5.QtGui import QColor, QPainter, QPen

from amrclassify.frontend.boxes import Box
from gnuradio.amrclassify.display.captions import beside_boxes, in_a_row
from gnuradio.amrclassify.display.signals import Key, Signal
from gnuradio.amrclassify.display.style import BACKGROUND, SELECTED, colour_of, display_font, metrics
from gnuradio.amrclassify.display.waterfall import Waterfall

_MARGIN = 3  # pixels around a signal, so that its box hides nothing of it
_LONGEST_NAME = 12  # lines' heights
_CENTRED = int(Qt.AlignmentFlag.AlignCenter)


class Mark(NamedTuple):
    signal: Signal
    outline: QRectF
    is_on: bool
    is_selected: bool


class Caption(NamedTuple):
    mark: Mark
    text: str
    place: QRectF


class _Layer(pg.GraphicsWidget):
    def __init__(self) -> None:
        super().__init__()
        self.captions: list[Caption] = []
        self._font, self._metrics, self._line = display_font(), metrics(), metrics().height()
        self.setFlag(self.GraphicsItemFlag.ItemClipsToShape)
        self.setAcceptedMouseButtons(Qt.MouseButton.NoButton)

    def signal_at(self, point: QPointF) -> Signal | None:
        """`point` is in the scene."""
        point = self.mapFromScene(point)
        return next((caption.mark.signal for caption in self.captions if caption.place.contains(point)), None)

    def _shortened(self, name: str, width: float) -> str:
        return self._metrics.elidedText(name, Qt.TextElideMode.ElideMiddle, int(width))


class BoxLayer(_Layer):
    """Each signal's box, with its name beside it where that covers nothing."""

    def __init__(self) -> None:
        super().__init__()
        self.marks: list[Mark] = []
        self._texts: dict[str, tuple[str, int]] = {}

    def show_signals(self, waterfall: Waterfall, view: Box, selected: Key | None) -> list[Mark]:
        """Give the marks that found no room for their names, the most wanted first."""
        signals = sorted(
            waterfall.boxes(),
            key=lambda signal: (signal.key != selected, not waterfall.is_on(signal), -signal.result.signal_id),
        )
        start, end, low, high = np.fromiter(chain(*map(waterfall.extent, signals)), float).reshape(-1, 4).T
        width, height = self.width(), self.height()
        left, right = ((edge - view.low) / view.width * width for edge in (low, high))
        top, bottom = ((view.end - offset) / view.duration * height for offset in (end, start))
        margin = np.full(len(signals), _MARGIN)
        if len(signals) > 1:  # less in a crowd, where the boxes would run into one another
            margin = np.minimum(margin, width / len(signals) / 8)
        seen = np.flatnonzero((right > 0) & (left < width) & (bottom > 0) & (top < height))
        boxes = np.stack([left - margin, top - 1, right + margin, bottom + 1], 1)[seen]
        boxes = np.clip(boxes, -_MARGIN, np.array([width, height] * 2) + _MARGIN)
        self.marks = [
            Mark(signal, QRectF(x0, y0, x1 - x0, y1 - y0), waterfall.is_on(signal), signal.key == selected)
            for signal, (x0, y0, x1, y1) in zip(
                (signals[index] for index in seen.tolist()), boxes.tolist(), strict=True
            )
        ]

        self._texts = {name: self._texts.get(name) or self._measured(name) for name in {each.name for each in signals}}
        texts = [self._texts[mark.signal.name] for mark in self.marks]
        places = beside_boxes(boxes, np.array([length for _, length in texts]), self._line, (width, height))
        self.captions = [
            Caption(self.marks[index], texts[index][0], QRectF(x0, y0, x1 - x0, y1 - y0))
            for index, (x0, y0, x1, y1) in places.items()
        ]
        self.update()
        return [mark for index, mark in enumerate(self.marks) if index not in places]

    def signal_at(self, point: QPointF) -> Signal | None:
        """A click may just miss a thin box. Of boxes within boxes, it means the smallest."""
        local = self.mapFromScene(point)
        if not self.rect().contains(local):
            return None

        def remoteness(mark: Mark) -> tuple[float, float]:
            box, x, y = mark.outline, local.x(), local.y()
            return max(box.left() - x, x - box.right(), box.top() - y, y - box.bottom(), 0), box.width() * box.height()

        nearest = min(self.marks, key=remoteness, default=None)
        return super().signal_at(point) or (nearest.signal if nearest and remoteness(nearest)[0] <= _MARGIN else None)

    def paint(self, painter: QPainter, *_: object) -> None:
        for mark in reversed(self.marks):
            painter.setPen(QPen(QColor(SELECTED), 2) if mark.is_selected else QPen(colour_of(mark.signal), 0))
            painter.drawRect(mark.outline)
        painter.setPen(QColor(BACKGROUND))
        painter.setFont(self._font)
        for mark, text, place in self.captions:
            painter.fillRect(place, QColor(SELECTED) if mark.is_selected else colour_of(mark.signal))
            painter.drawText(place, _CENTRED, text)

    def _measured(self, name: str) -> tuple[str, int]:
        text = self._shortened(name, _LONGEST_NAME * self._line)
        return text, self._metrics.horizontalAdvance(text) + 8


class NameStrip(_Layer):
    """The other names, upright in a row above the waterfall, each with a line to its frequency."""

    def __init__(self) -> None:
        super().__init__()
        self._pitch = self._metrics.ascent() + 1
        self._drawn: tuple[list, list] = [], []
        self._idle = 0
        self.setCacheMode(self.CacheMode.DeviceCoordinateCache)  # turned text is slow to draw, and seldom changes
        self.setFixedHeight(0)

    def show_names(self, marks: list[Mark], tallest: float) -> int:
        """Take the most wanted first, and give the number that there is no room for."""
        width, wanted = self.width(), dict[tuple[str, int], Mark]()
        for mark in marks:  # the bursts of one channel share a name
            wanted.setdefault((mark.signal.name, round(mark.outline.center().x() / self._pitch * 2)), mark)
        marks = list(wanted.values())
        row = in_a_row([mark.outline.center().x() for mark in marks], self._pitch, width)
        named, places = [marks[index] for index in row], list(row.values())
        self._fit(named, tallest)
        length = self.maximumHeight() - self._line
        self.captions = [
            Caption(mark, mark.signal.name, QRectF(left, 0, self._pitch, length))
            for mark, left in zip(named, places, strict=True)
        ]
        layout = [(each.signal.name, round(each.outline.center().x()), each.is_on, each.is_selected) for each in named]
        if (layout, places) != self._drawn:
            self._drawn = layout, places
            self.update()
        return len(wanted) - len(named)

    def paint(self, painter: QPainter, *_: object) -> None:
        painter.setRenderHint(QPainter.Antialiasing)
        painter.setFont(self._font)
        for mark, name, place in self.captions:
            colour = QColor(SELECTED) if mark.is_selected else colour_of(mark.signal)
            painter.setPen(colour if mark.is_on or mark.is_selected else colour.darker(135))
            foot = place.center().x()
            painter.drawLine(QLineF(foot, place.bottom() + 2, mark.outline.center().x(), self.height()))
            if mark.is_selected:
                painter.fillRect(place, colour)
                painter.setPen(QColor(BACKGROUND))
            painter.save()
            painter.translate(foot + self._metrics.capHeight() / 2, place.bottom() - 1)
            painter.rotate(-90)
            painter.drawText(0, 0, self._shortened(name, place.height() - 1))
            painter.restore()

    def _fit(self, named: list[Mark], tallest: float) -> None:
        """It grows at once, and closes only after a while, so that the waterfall does not jump."""
        self._idle = 0 if named else self._idle + 1
        longest = max(map(self._metrics.horizontalAdvance, {mark.signal.name for mark in named}), default=0)
        needed = min(max(longest + self._line + 4 if named else 0, self.maximumHeight()), tallest)
        if (height := 0 if self._idle > 30 else round(needed)) != self.maximumHeight():
            self.setFixedHeight(height)
