"""Draws a figure against its limit."""

import math
from collections import defaultdict
from collections.abc import Mapping

from PySide6.QtCore import QLineF, QRectF, QSize, Qt
from PySide6.QtGui import QFontMetrics, QPainter, QPainterPath, QPaintEvent, QPen, QResizeEvent
from PySide6.QtWidgets import QGridLayout, QSizePolicy, QWidget

from dsh_guard.gui.live.readings import Reading, tone_of
from dsh_guard.gui.widgets import theme
from dsh_guard.gui.widgets.lettering import write
from dsh_guard.gui.widgets.words import joined, tip

GAUGE_CHARS = 19
NOTE_CHARS = 8
"""With less room, a note is left to the tooltip: its ellipsis would eat into the name."""
FEWEST_COLUMNS = 3
GAP = 20


class Gauge(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.reading, self._figure = Reading(), ""
        self._bold, self.needed_width = theme.font(bold=True), 0
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)

    def show_reading(self, reading: Reading) -> None:
        if reading != self.reading:
            old, self.reading, self._figure = self._figure, reading, reading.figure()
            if len(old) != len(self._figure):
                self._ask_for_room()
            limit = "" if reading.limit is None else f" / {reading.limit:,}"
            figure = self._figure if reading.currency else f"{reading.used:,}{limit}"
            words = f"{reading.name}: {figure}\n{reading.note}".strip()
            self.setAccessibleName(words)
            self.setToolTip(tip(words))
            self.update()

    def _ask_for_room(self) -> None:
        """A long name or figure may need more than an equal share of the row."""
        name = self.fontMetrics().horizontalAdvance(self.reading.name)
        self.needed_width = name + QFontMetrics(self._bold).horizontalAdvance(self._figure) + 10
        self.updateGeometry()

    def sizeHint(self) -> QSize:
        return QSize(self.needed_width, self.fontMetrics().height() + 12)

    def paintEvent(self, event: QPaintEvent) -> None:
        reading, line, width = self.reading, self.fontMetrics().height(), self.width()
        share = reading.used / reading.limit if reading.limit else 0
        tone = tone_of(share)
        with QPainter(self) as painter:
            painter.setFont(self._bold)
            box = QRectF(0, 0, width, line)
            taken = write(painter, box, self._figure, "text" if tone == "accent" else tone, "right")
            painter.setFont(self.font())
            box.setWidth(width - taken - 6)
            has_room = (
                width > self.needed_width + NOTE_CHARS * self.fontMetrics().averageCharWidth()
            )
            write(painter, box, joined(reading.name, reading.note * has_room), "muted")
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self._paint_bar(painter, QRectF(0, line + 3, width, 5), tone)

    def _paint_bar(self, painter: QPainter, bar: QRectF, tone: str) -> None:
        reading = self.reading

        def fill(amount: int, color: str, opacity: float = 1) -> None:
            part = QPainterPath()
            part.addRoundedRect(bar.adjusted(0, 0, bar.width() * (amount / scale - 1), 0), 3, 3)
            painter.setOpacity(opacity)
            painter.fillPath(part, theme.color(color))

        scale = max(reading.limit or 0, reading.used, 1)
        if not reading.limit:  # an empty track would read as nothing used
            painter.setPen(QPen(theme.color("edge"), 1, Qt.PenStyle.DashLine))
            painter.drawLine(QLineF(0, bar.center().y(), bar.width(), bar.center().y()))
            return
        fill(scale, "track")
        if reading.faint:
            fill(reading.used, tone, 0.43)
        fill(reading.used - reading.faint, tone)
        for at in (reading.tick, reading.limit):  # the limit shows only once it is overshot
            if at and at < scale:
                mark = QRectF(bar.width() * at / scale - 1, bar.top() - 3, 2, bar.height() + 6)
                painter.fillRect(mark, theme.color("text"))


class Gauges(QWidget):
    """As many in a row as can be read, in rows of equal length."""

    def __init__(self) -> None:
        super().__init__()
        self.gauges: dict[str, Gauge] = defaultdict(Gauge)
        self._shown: list[Gauge] = []
        self._needs: list[int] = []
        self._columns = 0
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setHorizontalSpacing(GAP)
        self._grid.setVerticalSpacing(6)

    def show_readings(self, readings: Mapping[str, Reading]) -> None:
        for name, reading in readings.items():
            self.gauges[name].show_reading(reading)
        gauges = [self.gauges[name] for name in readings]
        needs = [gauge.needed_width + GAP for gauge in gauges]
        if (gauges, needs) == (self._shown, self._needs):
            return
        if gauges != self._shown:
            for gauge in self._shown:
                self._grid.removeWidget(gauge)
                gauge.hide()
            self._columns = 0
        self._shown, self._needs = gauges, needs
        self._arrange()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def _arrange(self) -> None:
        count = max(1, len(self._shown))
        usual = GAUGE_CHARS * self.fontMetrics().horizontalAdvance("0")
        most = max(FEWEST_COLUMNS, self.width() // usual)
        even = (math.ceil(count / rows) for rows in range(math.ceil(count / most), count + 1))
        columns = next(n for n in even if n <= FEWEST_COLUMNS or self._fits(n))
        if columns != self._columns:
            self._columns = columns
            for index, gauge in enumerate(self._shown):
                self._grid.addWidget(gauge, *divmod(index, columns))
                gauge.show()

    def _fits(self, columns: int) -> bool:
        return sum(max(self._needs[n::columns]) for n in range(columns)) - GAP <= self.width()
