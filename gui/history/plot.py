"""Bars between two axes: cost by day, and how many turns used how much."""

import math
from collections.abc import Callable, Sequence

from PySide6.QtCore import QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QSizePolicy, QWidget

from dsh_guard.engine.amounts import CENT
from dsh_guard.engine.history.analysis import Spread
from dsh_guard.gui.widgets import theme
from dsh_guard.gui.widgets.lettering import write
from dsh_guard.gui.widgets.readout import Readout
from dsh_guard.gui.widgets.words import compact, tr

Figure = Callable[[int], str]


class _Bars(QWidget):
    POWER = 1
    """Heights go by this root of the value."""
    FINEST = 1
    """The least value that a figure on the axis can show."""

    def __init__(self) -> None:
        super().__init__()
        self._values: Sequence[int] = [0]
        self._y_figure: Figure = compact
        self.setFont(theme.font(0.9))
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def minimumSizeHint(self) -> QSize:
        return QSize(200, 150)

    def caption(self) -> str:
        raise NotImplementedError

    def area(self) -> QRectF:
        metrics = self.fontMetrics()
        left = max(metrics.horizontalAdvance(self._y_figure(y)) for y in self._y_ticks()) + 8
        top = 2 * metrics.height()
        return QRectF(
            left, top, self.width() - left - 4, self.height() - top - metrics.height() - 6
        )

    def paintEvent(self, event: QPaintEvent) -> None:
        area, metrics, ticks = self.area(), self.fontMetrics(), self._y_ticks()
        line, slot = metrics.height(), area.width() / len(self._values)

        def y_of(value: int) -> float:
            return area.bottom() - area.height() * math.pow(value / ticks[-1], 1 / self.POWER)

        with QPainter(self) as painter:
            write(painter, QRectF(0, 0, self.width(), line), self.caption(), "muted")
            for value in ticks:
                rule = QRectF(area.left(), y_of(value), area.width(), 1)
                painter.fillRect(rule, theme.color("border" if value else "edge"))
                beside = QRectF(0, rule.top() - line / 2, area.left() - 6, line)
                write(painter, beside, self._y_figure(value), "muted", "right")
            for index, value in enumerate(self._values):
                height, width = value and max(2, area.bottom() - y_of(value)), min(slot * 0.8, 48)
                left = area.left() + (index + 0.5) * slot - width / 2
                bar = QRectF(left, area.bottom() - height, max(width, 1), height)
                painter.fillRect(bar, theme.color(self._tone(index)))
            for share, words in self._x_ticks():
                x, width = area.left() + share * area.width(), metrics.horizontalAdvance(words)
                painter.fillRect(QRectF(x, area.bottom(), 1, 4), theme.color("edge"))
                left = max(0, min(x - width / 2, self.width() - width))
                write(painter, QRectF(left, area.bottom() + 5, self.width(), line), words, "muted")

    def _y_ticks(self) -> list[int]:
        """Zero, half of the height, and the top, which is a round number."""
        part = max(self.FINEST, -(-max(self._values) // 2**self.POWER))
        unit = 10 ** (len(str(part)) - 1)
        part = -(-part // unit) * unit
        return [0, part, part * 2**self.POWER]

    def _x_ticks(self) -> list[tuple[float, str]]:
        raise NotImplementedError

    def _tone(self, index: int) -> str:
        raise NotImplementedError


class DayPlot(Readout, _Bars):
    """The line above the bars reads out the day under the pointer or the arrow keys."""

    FINEST = CENT // 100

    def __init__(self) -> None:
        super().__init__()
        self._days: Sequence[str] = [""]
        self._costs: Sequence[str] = [""]
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAccessibleName(tr("Cost by day"))

    def show_days(self, days: Sequence[tuple[str, int, str]], figure: Figure) -> None:
        """Each is a date, its amount, and that cost in words."""
        chosen = None if self._chosen is None else self._days[self._chosen]
        self._days, self._values, self._costs = zip(*days, strict=True)
        self._y_figure = figure
        self._choose(self._days.index(chosen) if chosen in self._days else None)

    def caption(self) -> str:
        if (index := self._chosen) is None:
            return tr("Cost by day")
        return f"{self._days[index]}   {self._costs[index]}"

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        area = self.area()
        self._choose(int((event.position().x() - area.left()) / area.width() * len(self._days)))

    def _choose(self, index: int | None) -> None:
        self._chosen = None if index is None else min(max(index, 0), len(self._days) - 1)
        self.setAccessibleDescription(self.caption())
        self.update()

    def _x_ticks(self) -> list[tuple[float, str]]:
        count = len(self._days)
        every = math.ceil(count / max(1, self.area().width() // 70))
        return [((n + 0.5) / count, self._days[n][5:]) for n in range(count - 1, -1, -every)]

    def _tone(self, index: int) -> str:
        return "accent" if self._chosen in (None, index) else "accent_faint"


class SpreadPlot(_Bars):
    """With a limit that can be dragged. The square root lets the rare long turns still show."""

    POWER = 2
    dragged = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._spread: Spread = {"width": 1, "bins": [0], "most": 0}
        self._figure: Figure = compact
        self._limit: int | None = None
        self.setCursor(Qt.CursorShape.SplitHCursor)

    def show_spread(self, words: str, spread: Spread, figure: Figure, limit: int | None) -> None:
        self._spread, self._values, self._figure, self._limit = (
            spread,
            spread["bins"],
            figure,
            limit,
        )
        self.setAccessibleName(words)
        self.update()

    def caption(self) -> str:
        return self.accessibleName()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        area = self.area()
        share = min(max((event.position().x() - area.left()) / area.width(), 0), 1)
        value = max(1, round(share * self._span()))
        self.dragged.emit(round(value, min(0, 2 - len(str(value)))) if value > 999 else value)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if (limit := self._limit) is None:
            return
        area, metrics = self.area(), self.fontMetrics()
        x = area.left() + area.width() * min(limit / self._span(), 1)
        words = tr("limit {value}", value=self._figure(limit)) + " →" * (limit > self._span())
        room, line = metrics.horizontalAdvance(words) + 6, metrics.height()
        with QPainter(self) as painter:
            painter.setPen(QPen(theme.color("text"), 1.5, Qt.PenStyle.DashLine))
            painter.drawLine(QPointF(x, line + 2), QPointF(x, area.bottom()))
            left = x + 6 if x + room < self.width() else x - room
            write(painter, QRectF(left, line - 1, self.width(), line), words, "text")

    def _x_ticks(self) -> list[tuple[float, str]]:
        beyond = "+" * (self._spread["most"] > self._span())
        return [
            (n / 4, self._figure(self._span() * n // 4) + beyond * (n == 4))
            for n in range(0, 5, 1 if self.width() > 340 else 2)
        ]

    def _tone(self, index: int) -> str:
        is_past = self._limit is not None and index * self._spread["width"] >= self._limit
        return "danger" if is_past else "accent"

    def _span(self) -> int:
        return self._spread["width"] * len(self._spread["bins"])
