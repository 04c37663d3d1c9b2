"""How many turns used how much, with a limit that can be dragged across them."""

from collections.abc import Callable

from PySide6.QtCore import QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QSizePolicy, QWidget

from dsh_guard.engine.history.analysis import Spread
from dsh_guard.gui.widgets import theme
from dsh_guard.gui.widgets.words import tr


class SpreadPlot(QWidget):
    """Bar heights go by the square root of the count, so that the rare long turns still show."""

    dragged = Signal(object)

    def __init__(self, name: str, figure: Callable[[int], str]) -> None:
        super().__init__()
        self._figure = figure
        self._spread: Spread = {"width": 1, "bins": [0], "most": 0}
        self._limit: int | None = None
        self.setAccessibleName(name)
        self.setMaximumHeight(260)
        self.setFont(theme.font(0.9))
        self.setCursor(Qt.CursorShape.SplitHCursor)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def show_spread(self, spread: Spread) -> None:
        self._spread = spread
        self.update()

    def show_limit(self, limit: int | None) -> None:
        self._limit = limit
        self.update()

    def minimumSizeHint(self) -> QSize:
        return QSize(150, 120)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        share = min(max(event.position().x() / self.width(), 0), 1)
        value = max(1, round(share * self._span()))
        self.dragged.emit(round(value, min(0, 2 - len(str(value)))) if value > 999 else value)

    def paintEvent(self, event: QPaintEvent) -> None:
        bins, line = self._spread["bins"], self.fontMetrics().height()
        floor, top, slot = self.height() - line - 4, line + 6, self.width() / len(bins)
        with QPainter(self) as painter:
            for index, count in enumerate(bins):
                height = count and max(2, (floor - top) * (count / max(bins)) ** 0.5)
                past = self._limit is not None and index * self._spread["width"] > self._limit
                bar = QRectF(index * slot, floor - height, slot - 1, height)
                painter.fillRect(bar, theme.color("danger" if past else "accent"))
            painter.fillRect(QRectF(0, floor, self.width(), 1), theme.color("edge"))
            painter.setPen(theme.color("muted"))
            axis = QRectF(0, floor + 4, self.width(), line)
            beyond = "+" if self._spread["most"] > self._span() else ""
            painter.drawText(axis, Qt.AlignmentFlag.AlignLeft, "0")
            painter.drawText(axis, Qt.AlignmentFlag.AlignHCenter, self._figure(self._span() // 2))
            painter.drawText(axis, Qt.AlignmentFlag.AlignRight, self._figure(self._span()) + beyond)
            if self._limit is not None:
                self._paint_limit(painter, self._limit, floor)

    def _paint_limit(self, painter: QPainter, limit: int, floor: int) -> None:
        x = min(self.width() * limit / self._span(), self.width() - 1)
        words = tr("limit {value}", value=self._figure(limit)) + (
            " →" if limit > self._span() else ""
        )
        room = self.fontMetrics().horizontalAdvance(words) + 6
        painter.setPen(QPen(theme.color("text"), 1.5, Qt.PenStyle.DashLine))
        painter.drawLine(QPointF(x, 0), QPointF(x, floor))
        painter.drawText(
            QPointF(x + 6 if x + room < self.width() else x - room, self.fontMetrics().ascent()),
            words,
        )

    def _span(self) -> int:
        return self._spread["width"] * len(self._spread["bins"])
