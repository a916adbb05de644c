"""The display's Qt widget, which joins the panes and holds the selection and the pause."""

from collections import deque
from typing import Protocol

from PyQt5.QtCore import QSize, Qt, QTimer
from PyQt5.QtGui import QResizeEvent
from PyQt5.QtWidgets import QHBoxLayout, QPushButton, QSizePolicy, QSplitter, QVBoxLayout, QWidget

from gnuradio.amrclassify.display.band_pane import BandPane
from gnuradio.amrclassify.display.signal_panes import DetailsPane, PicturePane
from gnuradio.amrclassify.display.signals import Signal
from gnuradio.amrclassify.display.style import FAINT, WARNING, metrics, plain_label, style_sheet
from gnuradio.amrclassify.display.table_pane import TablePane
from gnuradio.amrclassify.display.waterfall import Waterfall
from gnuradio.amrclassify.messages import LogOnce

_INTERVAL_MS = 125
_TICKS_PER_TABLE = 4
_TICKS_OF_WARNING = 24
_MOVED = 0.05  # of the bandwidth, by which a selected signal drifts before its frequency is published again
_LOW = 26  # lines of text; a widget that is less high has its details at the side, and no table or picture


class Source(Protocol):
    """What the widget needs of its block."""

    title: str

    def refresh(self) -> Waterfall: ...
    def skipped(self) -> tuple[int, int]: ...
    def publish_offset(self, frequency: float) -> None: ...
    def publish_tuning(self, frequency: float) -> None: ...


class DisplayWidget(QWidget):
    def __init__(self, source: Source, log: LogOnce) -> None:
        super().__init__()
        self.selected: Signal | None = None
        self._source, self._log = source, log
        self._live = self._shown = source.refresh()
        self._published = 0.0
        self._ticks = 0
        self._skips: deque[tuple[int, int]] = deque(maxlen=_TICKS_OF_WARNING)

        self.band, self.table = BandPane(self._shown), TablePane(self._shown)
        self.details, self.picture = DetailsPane(), PicturePane()
        self.pause_button, self.zoom_out_button = QPushButton("Pause"), QPushButton("Whole band")
        self.status, self.warning = plain_label("", FAINT), plain_label("", WARNING)
        self.pause_button.setCheckable(True)
        self._lay_out()

        self.pause_button.toggled.connect(self._pause)
        self.zoom_out_button.clicked.connect(self.band.zoom_out)
        self.band.clicked.connect(self._select)
        self.table.chosen.connect(self._select)
        self.table.chosen.connect(self.band.bring_into_view)
        for pane in (self.band, self.table):
            pane.double_clicked.connect(self._double_click)
        self.timer = QTimer(self)
        self.timer.timeout.connect(self.tick)
        self.timer.start(_INTERVAL_MS)

    def sizeHint(self) -> QSize:
        return QSize(1000, 640)

    def minimumSizeHint(self) -> QSize:
        line = metrics().height()
        return QSize(26 * line, 12 * line)

    def resizeEvent(self, event: QResizeEvent) -> None:
        is_low = self.height() < _LOW * metrics().height()
        orientation = Qt.Orientation.Horizontal if is_low else Qt.Orientation.Vertical
        if orientation != self._splitter.orientation():
            self._splitter.setOrientation(orientation)
            self.table.setVisible(not is_low)
            self.picture.setVisible(not is_low)
            self._splitter.setSizes([6500, 3500] if is_low else [7000, 3000])

    def tick(self) -> None:
        """Take in what has arrived, and draw it. The widget's timer calls this."""
        before = self._shown.identity
        try:
            self._live = self._source.refresh()
            self._follow()
            self._skips.append(self._source.skipped())
        except Exception as error:  # PyQt aborts the program if a slot raises
            self._log.error("the display could not be updated", error)
        self._draw(all_panes=not self._ticks % _TICKS_PER_TABLE or self._shown.identity is not before)
        self._ticks += 1

    def _lay_out(self) -> None:
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self.setStyleSheet(style_sheet())
        policy = QSizePolicy(QSizePolicy.Expanding, QSizePolicy.Expanding)
        policy.setVerticalStretch(1)  # the controls beside it need no spare room
        self.setSizePolicy(policy)
        bar = QHBoxLayout()
        bar.setContentsMargins(6, 4, 8, 0)
        bar.setSpacing(8)
        for widget in (self.pause_button, self.zoom_out_button):
            bar.addWidget(widget)
        bar.addWidget(plain_label(self._source.title, is_elastic=True), 1)
        bar.addWidget(self.warning)
        bar.addWidget(self.status)
        panel = _splitter(Qt.Orientation.Horizontal, {self.table: 47, self.details: 32, self.picture: 21})
        self._splitter = _splitter(Qt.Orientation.Vertical, {self.band: 70, panel: 30})
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addLayout(bar)
        layout.addWidget(self._splitter, 1)

    def _follow(self) -> None:
        """A selected signal keeps its details after it has left the waterfall, until the radio is retuned."""
        if not self.pause_button.isChecked():
            if self._live.identity is not self._shown.identity:
                self.selected = None
            self._shown = self._live
        if self.selected and (latest := self._shown.signals.get(self.selected.key)):
            self.selected = latest
            if abs(self._frequency(latest) - self._published) > _MOVED * abs(latest.result.bandwidth or 0):
                self._publish(latest)

    def _draw(self, all_panes: bool = True) -> None:
        if not self.isVisible():
            return
        try:
            waterfall, key = self._shown, self.selected.key if self.selected else None
            self.band.show_waterfall(waterfall, key)
            if all_panes:
                signal = self.selected or waterfall.leader()
                self._live.watched = signal.key if signal else None
                self.details.show_signal(signal, waterfall, is_selected=key is not None)
                if self.table.isVisible():
                    self.table.show_signals(waterfall, key)
                    self.picture.show_signal(signal, waterfall)
                self.status.setText(self._status())
                self.warning.setText(self._warning())
        except Exception as error:
            self._log.error("the display could not be drawn", error)

    def _status(self) -> str:
        signals = self._shown.signals
        count = f"{len(self._shown.on_air)} on the air, {len(signals)} in all" if signals else ""
        return f"{count}; zoom in to name {self.band.unnamed} more" if self.band.unnamed else count

    def _warning(self) -> str:
        if not self._skips:
            return ""
        for unit, before, now in zip(("samples", "bursts"), self._skips[0], self._skips[-1], strict=True):
            if now:
                return (
                    f"⚠ The classifier is skipping {unit}: {now:,} so far"
                    if now > before
                    else f"{now:,} {unit} were skipped"
                )
        return ""

    def _pause(self, is_paused: bool) -> None:
        if is_paused:
            self._shown = self._shown.frozen()
        self._follow()
        self._draw()

    def _select(self, signal: Signal | None) -> None:
        self.selected = signal
        if signal:
            self._publish(signal)
        self._draw()

    def _double_click(self, signal: Signal | None) -> None:
        if signal:
            self._source.publish_tuning(self._frequency(signal))
        else:
            self.band.zoom_out()

    def _publish(self, signal: Signal) -> None:
        self._published = self._frequency(signal)
        self._source.publish_offset(self._published)

    def _frequency(self, signal: Signal) -> float:
        """On the axis. While the display is paused, the radio may have moved."""
        return self._shown.scale.center_frequency + (signal.result.relative_frequency or 0)


def _splitter(orientation: Qt.Orientation, shares: dict[QWidget, int]) -> QSplitter:
    splitter = QSplitter(orientation)
    splitter.setHandleWidth(2)
    for widget in shares:
        splitter.addWidget(widget)
    splitter.setSizes([100 * share for share in shares.values()])  # Qt scales them to fit
    return splitter
