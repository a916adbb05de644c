"""The sortable table of the signals on the waterfall."""

import math
from collections.abc import Callable
from typing import Any

from PyQt5.QtCore import QItemSelectionModel, QModelIndex, Qt, pyqtBoundSignal, pyqtSignal
from PyQt5.QtGui import QResizeEvent
from PyQt5.QtWidgets import QAbstractItemView, QHeaderView, QTableWidget, QTableWidgetItem

from gnuradio.amrclassify.display.signals import Key, Signal
from gnuradio.amrclassify.display.style import colour_of, metrics
from gnuradio.amrclassify.display.waterfall import Waterfall
from gnuradio.amrclassify.display.wording import figures_of

_LEAST = -math.inf
# Each column's heading, text as wide as it needs, and the value that it sorts by.
_COLUMNS: list[tuple[str, str, Callable[[Signal, Waterfall], Any]]] = [
    ("Signal", "", lambda signal, _: signal.name.casefold()),
    ("Frequency", "1090.0125 MHz", lambda signal, _: signal.result.relative_frequency),
    ("Width", "12.5 MHz", lambda signal, _: signal.result.bandwidth),
    ("SNR", "100 dB", lambda signal, _: _LEAST if signal.result.snr_db is None else signal.result.snr_db),
    ("Rate", "270.8 MBd", lambda signal, _: signal.result.symbol_rate or _LEAST),
    ("Heard", "10 s ago", lambda signal, waterfall: waterfall.now - waterfall.extent(signal).end),
]


class TablePane(QTableWidget):
    """Only the rows in sight are filled in, so a thousand signals cost little more than ten."""

    chosen = pyqtSignal(object)  # a Signal, by mouse or keyboard
    double_clicked = pyqtSignal(object)

    def __init__(self, waterfall: Waterfall) -> None:
        super().__init__(0, len(_COLUMNS))
        self.rows: list[Signal] = []
        self._waterfall, self._is_filling = waterfall, False
        self._selected: Key | None = None
        self.setHorizontalHeaderLabels([heading for heading, _, _ in _COLUMNS])
        self.setEditTriggers(QAbstractItemView.NoEditTriggers)
        self.setSelectionBehavior(QAbstractItemView.SelectRows)
        self.setSelectionMode(QAbstractItemView.SingleSelection)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setAutoScroll(False)
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(1)
        self.verticalHeader().setDefaultSectionSize(metrics().height() + 3)
        header = self.horizontalHeader()
        header.setHighlightSections(False)
        header.setMinimumSectionSize(metrics().horizontalAdvance("100 dB"))
        header.setSortIndicatorShown(True)
        header.setSortIndicator(1, Qt.SortOrder.AscendingOrder)
        header.setSectionResizeMode(0, QHeaderView.Stretch)
        for column, (_, widest, _) in enumerate(_COLUMNS):
            header.resizeSection(column, metrics().horizontalAdvance(widest) + 10)
        header.sortIndicatorChanged.connect(lambda: self.show_signals(self._waterfall, self._selected))
        self.verticalScrollBar().valueChanged.connect(self._fill)
        self.itemSelectionChanged.connect(lambda: self._emit_selected(self.chosen))
        # Not the row under the pointer, which may hold another signal by the second click.
        self.doubleClicked.connect(lambda: self._emit_selected(self.double_clicked))

    def show_signals(self, waterfall: Waterfall, selected: Key | None) -> None:
        is_newly_selected, header = selected != self._selected, self.horizontalHeader()
        self._waterfall, self._selected, value_of = waterfall, selected, _COLUMNS[header.sortIndicatorSection()][2]
        self.rows = sorted(
            waterfall.boxes(),
            key=lambda signal: (value_of(signal, waterfall), signal.result.relative_frequency),
            reverse=header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder,
        )
        row = next((row for row, signal in enumerate(self.rows) if signal.key == selected), None)
        self._is_filling = True
        self.setRowCount(len(self.rows))
        index = QModelIndex() if row is None else self.model().index(row, 0)
        self.selectionModel().setCurrentIndex(index, QItemSelectionModel.ClearAndSelect | QItemSelectionModel.Rows)  # type: ignore[attr-defined]
        self._is_filling = False
        if is_newly_selected:
            self.scrollTo(index)
        self._fill()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fill()

    def _emit_selected(self, event: pyqtBoundSignal) -> None:
        if not self._is_filling and (rows := self.selectionModel().selectedRows()):
            event.emit(self.rows[rows[0].row()])

    def _fill(self) -> None:
        first = self.verticalScrollBar().value()
        in_sight = self.viewport().height() // self.verticalHeader().defaultSectionSize() + 2
        for row, signal in enumerate(self.rows[first : first + in_sight], first):
            for column, text in enumerate(self._texts(signal)):
                if (item := self.item(row, column)) is None:
                    side = Qt.AlignmentFlag.AlignRight if column else Qt.AlignmentFlag.AlignLeft
                    item = QTableWidgetItem()
                    item.setTextAlignment(int(side) | int(Qt.AlignmentFlag.AlignVCenter))
                    self.setItem(row, column, item)
                item.setText(text)
                if not column:
                    item.setForeground(colour_of(signal))

    def _texts(self, signal: Signal) -> list[str]:
        waterfall = self._waterfall
        figures, ago = figures_of(signal, waterfall.scale), waterfall.now - signal.result.end_offset
        heard = f"{max(ago, 0) / waterfall.scale.rate:.0f} s ago" if waterfall.scale.sample_rate else "earlier"
        cells = (figures.get(name, "") for name in ("Frequency", "Bandwidth", "SNR", "Symbol rate"))
        return [signal.name, *cells, "now" if waterfall.is_on(signal) else heard]
