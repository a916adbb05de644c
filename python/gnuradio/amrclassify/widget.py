"""The display's Qt widget. All text is painted, so none of it can be taken for markup."""

import math
from collections.abc import Callable, Iterator

import numpy as np
from PyQt5.QtCore import QPointF, QRectF, QSize, Qt, QTimer
from PyQt5.QtGui import QColor, QImage, QPainter, QPaintEvent, QPen, qRgb
from PyQt5.QtWidgets import QApplication, QSizePolicy, QWidget

from amrclassify import InputError, Result
from amrclassify.result import UNKNOWN
from gnuradio.amrclassify.waterfall import Box, Scale, Waterfall

_INTERVAL_MS = 100
_BACKGROUND, _TRACK, _TEXT, _FAINT = QColor("#14171f"), QColor("#272c3a"), QColor("#eef0f4"), QColor("#9aa3b5")
_STRONGEST, _OTHER = QColor("#5ee6a8"), QColor("#ffffff")
_STOPS = [(0, 0, 12), (40, 20, 100), (140, 40, 120), (230, 95, 60), (252, 200, 70), (255, 255, 220)]
_CHANNELS = [np.interp(range(256), np.linspace(0, 255, len(_STOPS)), stops) for stops in zip(*_STOPS, strict=True)]
_COLOURS = [qRgb(*map(int, colour)) for colour in zip(*_CHANNELS, strict=True)]
_ALIGN = Qt.AlignmentFlag
_LEFT, _RIGHT, _MIDDLE = (
    int(side) | int(_ALIGN.AlignVCenter) for side in (_ALIGN.AlignLeft, _ALIGN.AlignRight, _ALIGN.AlignHCenter)
)
_MOST_BARS = 8


class DisplayWidget(QWidget):
    def __init__(self, title: str, refresh: Callable[[], Waterfall]) -> None:
        if QApplication.instance() is None:  # Qt would abort the program
            raise InputError("the display has no QApplication: make one first, or set Generate Options to QT GUI")
        super().__init__()
        self._title, self._refresh, self._waterfall = title, refresh, refresh()
        policy = QSizePolicy(QSizePolicy.Expanding, QSizePolicy.Expanding)
        policy.setVerticalStretch(1)  # the controls beside it need no spare room
        self.setSizePolicy(policy)
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._tick)
        self._timer.start(_INTERVAL_MS)

    def sizeHint(self) -> QSize:
        return QSize(900, 480)

    def minimumSizeHint(self) -> QSize:
        return QSize(26 * self._line, 12 * self._line)

    def paintEvent(self, event: QPaintEvent) -> None:
        line, strongest = self._line, self._waterfall.strongest()
        side = min(14 * line, 0.4 * self.width())
        top = line * (1.8 if self._title else 0.8)
        plot = QRectF(2.6 * line, top, self.width() - side - 4.2 * line, self.height() - top - 2.8 * line)
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), _BACKGROUND)
            _write(painter, QRectF(plot.left(), 0, plot.width(), top), _MIDDLE, self._title, _TEXT)
            self._draw_waterfall(painter, plot)
            self._draw_axes(painter, plot, self._waterfall.scale)
            self._draw_boxes(painter, plot, strongest)
            self._draw_verdict(painter, QRectF(self.width() - side - 0.6 * line, top, side, plot.height()), strongest)

    @property
    def _line(self) -> int:
        return self.fontMetrics().height()

    def _tick(self) -> None:
        self._waterfall = self._refresh()
        self.update()

    def _draw_waterfall(self, painter: QPainter, plot: QRectF) -> None:
        levels = self._waterfall.levels()
        pixels = levels.tobytes()
        image = QImage(pixels, levels.shape[1], levels.shape[0], levels.shape[1], QImage.Format_Indexed8)
        image.setColorTable(_COLOURS)
        # Smoothly, or a carrier could fall between two pixels.
        smoothly = Qt.TransformationMode.SmoothTransformation
        painter.drawImage(plot, image.scaled(plot.size().toSize(), transformMode=smoothly))

    def _draw_axes(self, painter: QPainter, plot: QRectF, scale: Scale) -> None:
        line, rate = self._line, scale.sample_rate or 1
        lowest = (scale.center_frequency if scale.sample_rate else 0) - rate / 2
        unit, name = _unit(max(abs(lowest), abs(lowest + rate))) if scale.sample_rate else (1, "cycles per sample")
        for tick in _ticks(lowest, lowest + rate, plot.width() / (4.5 * line)):
            x = plot.left() + (tick - lowest) / rate * plot.width()
            _write(painter, QRectF(x - 3 * line, plot.bottom() + 4, 6 * line, line), _MIDDLE, f"{tick / unit:.9g}")
            painter.drawLine(QPointF(x, plot.bottom()), QPointF(x, plot.bottom() + 4))
        caption = QRectF(plot.left(), plot.bottom() + 1.3 * line, plot.width(), 1.2 * line)
        _write(painter, caption, _MIDDLE, f"Frequency ({name})")
        if scale.sample_rate:
            seconds = scale.rows * scale.row_samples / rate
            for tick in _ticks(0, seconds, plot.height() / (3 * line)):
                y = plot.top() + tick / seconds * plot.height()
                label = f"{tick:g} s" if tick else "now"
                _write(painter, QRectF(0, y - line / 2, plot.left() - 6, line), _RIGHT, label)
                painter.drawLine(QPointF(plot.left() - 4, y), QPointF(plot.left(), y))

    def _draw_boxes(self, painter: QPainter, plot: QRectF, strongest: Result | None) -> None:
        """Where captions would collide, the strongest signal's comes first, and then those of the longest."""
        taken: list[QRectF] = []
        boxes = sorted(self._waterfall.boxes(), key=lambda box: (box.result is not strongest, box.top - box.bottom))
        for box in reversed(boxes):
            painter.setPen(QPen(_STRONGEST if box.result is strongest else _OTHER, 2))
            painter.drawRect(_outline(box, plot))
        for box in boxes:
            text = _headline(box.result)
            caption = QRectF(0, 0, self.fontMetrics().horizontalAdvance(text) + 10, self._line + 2)
            outline = _outline(box, plot)
            left = outline.right() + 2
            if left + caption.width() > plot.right():
                left = max(outline.left() - 2 - caption.width(), plot.left())
            for share in (0.5, 0.25, 0.75, 0, 1):  # of the way down the box
                top = outline.top() + share * (outline.height() - caption.height())
                caption.moveTo(left, min(max(top, plot.top()), plot.bottom() - caption.height()))
                if not any(caption.intersects(other) for other in taken):
                    taken.append(caption)
                    painter.fillRect(caption, _STRONGEST if box.result is strongest else _OTHER)
                    _write(painter, caption, _MIDDLE, text, _BACKGROUND)
                    break

    def _draw_verdict(self, painter: QPainter, panel: QRectF, result: Result | None) -> None:
        line, plain, large = self._line, self.font(), self.font()
        large.setBold(True)
        large.setPixelSize(int(1.2 * line))
        painter.setFont(large)
        row = QRectF(panel.left(), panel.top(), panel.width(), 1.7 * line)
        _write(painter, row, _LEFT, _headline(result) if result else "No signal", _STRONGEST if result else _FAINT)
        painter.setFont(plain)
        if result is None:
            return
        row = QRectF(panel.left(), row.bottom(), panel.width(), 1.2 * line)
        for fact in _facts(result, self._waterfall.scale.center_frequency):
            _write(painter, row, _LEFT, fact)
            row.translate(0, row.height())
        row.translate(0, 0.5 * line)
        for label, share in sorted(result.probabilities.items(), key=lambda item: -item[1])[:_MOST_BARS]:
            if row.bottom() > self.height():
                break
            track = row.adjusted(0.4 * row.width(), 3, -2.4 * line, -3)
            painter.fillRect(track, _TRACK)
            track.setWidth(track.width() * min(max(share, 0), 1))
            painter.fillRect(track, _STRONGEST if label == result.label else _FAINT)
            _write(painter, row.adjusted(0, 0, -0.6 * row.width(), 0), _LEFT, label, _TEXT)
            _write(painter, row, _RIGHT, f"{share:.0%}")
            row.translate(0, 1.4 * line)


def _write(painter: QPainter, place: QRectF, alignment: int, text: str, colour: QColor = _FAINT) -> None:
    painter.setPen(colour)
    painter.drawText(place, alignment, text)


def _outline(box: Box, plot: QRectF) -> QRectF:
    """With a margin, so that the box hides nothing of a narrow signal."""
    corner = QPointF(plot.left() + box.left * plot.width(), plot.top() + box.top * plot.height())
    opposite = QPointF(plot.left() + box.right * plot.width(), plot.top() + box.bottom * plot.height())
    return QRectF(corner, opposite).adjusted(-5, -1, 5, 1).intersected(plot)


def _headline(result: Result) -> str:
    return UNKNOWN if result.label == UNKNOWN else f"{result.label}  {result.confidence:.0%}"


def _facts(result: Result, tuned_to: float) -> Iterator[str]:
    def frequency(value: float, digits: str) -> str:
        unit, name = _unit(abs(value)) if result.sample_rate != 1 else (1, "")
        return f"{value / unit:{digits}} {name}".strip()

    if result.center_frequency is not None or tuned_to:
        middle = result.center_frequency or tuned_to + (result.relative_frequency or 0)
        yield f"Frequency {frequency(middle, '.7g')}"
    elif result.relative_frequency is not None:
        yield f"Offset {frequency(result.relative_frequency, '+.4g')}"
    if result.bandwidth is not None:
        yield f"Bandwidth {frequency(result.bandwidth, '.3g')}"
    if result.snr_db is not None:
        yield f"SNR {result.snr_db:.0f} dB"
    if result.symbol_rate is not None:
        yield f"Symbol rate {frequency(result.symbol_rate, '.4g').replace('Hz', 'Bd')}"


def _unit(hertz: float) -> tuple[float, str]:
    return next(((unit, name) for unit, name in ((1e9, "GHz"), (1e6, "MHz"), (1e3, "kHz")) if hertz >= unit), (1, "Hz"))


def _ticks(lowest: float, highest: float, most: float) -> list[float]:
    """Round numbers."""
    least_step = (highest - lowest) / max(most, 2)
    if not least_step > 0:
        return []
    decade = 10 ** math.floor(math.log10(least_step))
    step = next(factor * decade for factor in (1, 2, 5, 10) if factor * decade >= least_step)
    return [index * step for index in range(math.ceil(lowest / step), math.floor(highest / step) + 1)]
