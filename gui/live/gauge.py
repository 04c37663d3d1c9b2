"""A figure against its limit."""

import math
import time
from collections import defaultdict
from typing import NamedTuple

from PySide6.QtCore import QLineF, QRectF, QSize, Qt
from PySide6.QtGui import QPainter, QPainterPath, QPaintEvent, QPen, QResizeEvent
from PySide6.QtWidgets import QGridLayout, QSizePolicy, QWidget

from dsh_guard.engine import amounts
from dsh_guard.engine.limits import LIMITS, METERED, NEAR, PER_TURN
from dsh_guard.engine.views.meters import cost_words, currency_of
from dsh_guard.engine.views.shapes import MeterView
from dsh_guard.gui.widgets import theme
from dsh_guard.gui.widgets.words import (
    at_least,
    compact,
    folder_name,
    joined,
    say,
    tip,
    tr,
)

GAUGE_CHARS = 19


class Reading(NamedTuple):
    """`faint` is the part of `used` drawn lighter; `tick` marks a threshold on the bar."""

    name: str = ""
    used: int = 0
    limit: int | None = None
    note: str = ""
    faint: int = 0
    tick: int | None = None
    is_partial: bool = False
    """Some of what was used went unreported, or has no price."""
    currency: str = ""
    """Set if the figures are money."""
    is_unknown: bool = False

    def figure(self) -> str:
        if self.currency:
            spent = say(cost_words(self.used, self.is_partial or self.is_unknown, self.currency))
            spent = tr("unknown") if self.is_unknown and not self.used else spent
            return f"{spent} / {amounts.shown(self.limit, self.currency)}" if self.limit else spent
        used = at_least(self.used, self.is_partial)
        return used if self.limit is None else f"{used} / {compact(self.limit)}"


def tone_of(share: float) -> str:
    return "danger" if share >= 1 else "warning" if share >= NEAR else "accent"


def reading_of(meter: MeterView, name: str) -> Reading:
    """`name` is that of a limit, or `steers`."""
    reading, (folder, names) = _reading_of(meter, name), meter.get("project_limits", ("", []))
    if name not in names:
        return reading
    whose = tr("set for {folder}", folder=folder_name(folder))
    return reading._replace(note=joined(whose, reading.note))


def _reading_of(meter: MeterView, name: str) -> Reading:
    if name == "steers":
        return Reading(tr("Steers"), meter["steers"], meter["max_steers"])
    if name == "seconds":
        since = meter.get("responding_since")
        taken = max(0, int(time.time() - since)) if since else 0
        return Reading(tr("Response seconds"), taken, meter.get("max_seconds"))
    declared = LIMITS[name]
    # An older engine may not know this limit.
    used, limit = meter["used"].get(name, 0), meter["limits"].get(name)
    reading = Reading(say(declared.meter), used, limit)
    if declared.in_money:
        return _in_money(reading, meter)
    if declared.in_tokens:
        return _in_tokens(reading, meter) if declared in PER_TURN else reading
    if name == "steps" and (after := meter["remind_after"]):
        return reading._replace(note=tr("reminders after {step}", step=after), tick=after)
    if name == "calls" and meter["denied"]:
        return reading._replace(note=tr("{count:,} denied", count=meter["denied"]))
    return reading


def _in_tokens(reading: Reading, meter: MeterView) -> Reading:
    note = ""
    if meter["unreported"]:
        note = tr("unknown for {count} of the steps", count=meter["unreported"])
    return reading._replace(
        note=note,
        faint=meter["cached"] if reading.used >= meter["fresh"] + meter["cached"] else 0,
        is_partial=bool(meter["unreported"]),
    )


def _in_money(reading: Reading, meter: MeterView) -> Reading:
    reading = reading._replace(currency=currency_of(meter), is_partial=meter.get("unpriced", False))
    if reading.is_partial:
        return reading._replace(note=tr("a model has no price"))
    if count := meter["unreported"]:
        return reading._replace(
            note=tr("unknown for {count} of the steps", count=count), is_unknown=True
        )
    return reading


class Gauge(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.reading = Reading()
        self._bold = theme.font(bold=True)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)

    def show_reading(self, reading: Reading) -> None:
        if reading != self.reading:
            self.reading = reading
            limit = "" if reading.limit is None else f" / {reading.limit:,}"
            figure = reading.figure() if reading.currency else f"{reading.used:,}{limit}"
            words = f"{reading.name}: {figure}\n{reading.note}".strip()
            self.setAccessibleName(words)
            self.setToolTip(tip(words))
            self.update()

    def sizeHint(self) -> QSize:
        return QSize(80, self.fontMetrics().height() + 12)

    def paintEvent(self, event: QPaintEvent) -> None:
        reading, line, width = self.reading, self.fontMetrics().height(), self.width()
        share = reading.used / reading.limit if reading.limit else 0
        tone = tone_of(share)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setFont(self._bold)
            painter.setPen(theme.color("text" if tone == "accent" else tone))
            painter.drawText(
                QRectF(0, 0, width, line), Qt.AlignmentFlag.AlignRight, reading.figure()
            )
            left = width - painter.fontMetrics().horizontalAdvance(reading.figure()) - 6
            painter.setPen(theme.color("muted"))
            painter.setFont(self.font())
            words = joined(reading.name, reading.note)
            shown = self.fontMetrics().elidedText(words, Qt.TextElideMode.ElideRight, left)
            painter.drawText(QRectF(0, 0, width, line), shown)
            self._paint_bar(painter, QRectF(0, line + 3, width, 5), tone)

    def _paint_bar(self, painter: QPainter, bar: QRectF, tone: str) -> None:
        reading = self.reading

        def fill(amount: int, color: str, alpha: int = 255) -> None:
            brush, part = theme.color(color), QPainterPath()
            brush.setAlpha(alpha)
            part.addRoundedRect(
                QRectF(0, bar.top(), bar.width() * amount / scale, bar.height()), 3, 3
            )
            painter.fillPath(part, brush)

        scale = max(reading.limit or 0, reading.used, 1)
        if not reading.limit:  # an empty track would read as nothing used
            painter.setPen(QPen(theme.color("edge"), 1, Qt.PenStyle.DashLine))
            painter.drawLine(QLineF(0, bar.center().y(), bar.width(), bar.center().y()))
            return
        fill(scale, "track")
        fill(reading.used, tone, 110)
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
        self._columns = 0
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setHorizontalSpacing(20)
        self._grid.setVerticalSpacing(6)

    def show_meter(self, meter: MeterView) -> None:
        """A gauge for every limit that is on, and for the task's cost in any case."""
        caps = {limit.name: meter["limits"].get(limit.name) for limit in METERED}
        caps |= {"task_cost": "task_cost" in meter["used"], "seconds": meter.get("max_seconds")}
        names = [name for name, cap in (caps | {"steers": meter["max_steers"]}).items() if cap]
        for name in names:
            self.gauges[name].show_reading(reading_of(meter, name))
        if (gauges := [self.gauges[name] for name in names]) != self._shown:
            for gauge in self._shown:
                self._grid.removeWidget(gauge)
                gauge.hide()
            self._shown, self._columns = gauges, 0
            self._arrange()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def _arrange(self) -> None:
        count = max(1, len(self._shown))
        fit = max(3, self.width() // (GAUGE_CHARS * self.fontMetrics().horizontalAdvance("0")))
        columns = math.ceil(count / math.ceil(count / fit))
        if columns != self._columns:
            self._columns = columns
            for index, gauge in enumerate(self._shown):
                self._grid.addWidget(gauge, *divmod(index, columns))
                gauge.show()
