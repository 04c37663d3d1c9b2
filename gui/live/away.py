"""While you were away: what finished, what was stopped and why, and what it cost."""

from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QWidget

from dsh_guard.engine.views.shapes import MeterView
from dsh_guard.gui.live import words
from dsh_guard.gui.live.actions import CarryOn
from dsh_guard.gui.models.workspace import Workspace
from dsh_guard.gui.widgets.attention import Attention
from dsh_guard.gui.widgets.basics import (
    LOW_WINDOW,
    Line,
    button,
    column,
    frame,
    keep_room,
    label,
    row,
    scrolling,
)
from dsh_guard.gui.widgets.words import joined, moment, tr

if TYPE_CHECKING:
    from dsh_guard.engine.history.tasks import Missed

SHOWN_ROWS = 3.5


class AwayCard(QFrame):
    def __init__(self, workspace: Workspace, parent: QWidget) -> None:
        super().__init__(parent)
        self.setObjectName("card")
        self._workspace = workspace
        self._buttons: dict[str, tuple[CarryOn, Line]] = {}
        self.summary = Line("muted")
        self._area = scrolling(column())
        title = label(tr("While you were away"), scale=1.1, bold=True)
        head = row(
            title, self.summary, button(tr("Dismiss"), workspace.away.dismiss, "link"), spacing=12
        )
        self.setLayout(column(head, self._area, spacing=4, margins=(14, 8, 10, 8)))
        self._is_outdated, self._heights = True, (0, 0)
        self._attention = Attention(self._area)
        self._attention.left.connect(self._catch_up, Qt.ConnectionType.QueuedConnection)
        workspace.away.changed.connect(self._changed)
        workspace.turns.updated.connect(self._turn_changed)
        self._refresh()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def _fit(self) -> None:
        height, rows = self._heights
        most = SHOWN_ROWS - (self.window().height() < LOW_WINDOW)
        self._area.setFixedHeight(round(height * min(rows, most)))

    def _changed(self) -> None:
        self._is_outdated = True
        self._catch_up()

    def _catch_up(self) -> None:
        """A pointer that was left resting here is no user at the rows."""
        away = self._workspace.away
        if self._is_outdated and (away.is_away or not (away.report and self._attention.is_here)):
            self._refresh()

    def _refresh(self) -> None:
        away, self._is_outdated = self._workspace.away, False
        self._buttons.clear()
        self.setHidden((report := away.report) is None)
        if report is None:
            return
        totals, currency, still = report["totals"], report["currency"], report["open"]
        amount, unpriced, approximate = totals["cost"]
        self.summary.set_text(
            joined(
                tr("Completed: {count:,}", count=report["completed"]),
                tr("Unfinished: {count:,}", count=totals["tasks"] - report["completed"] - still),
                tr("Goal open: {count:,}", count=still) * bool(still),
                words.cost_of(currency, amount, unpriced, totals["unreported"], approximate),
                tr("since {time}", time=moment(min(report["lefts"]))),
            )
        )
        rows = [self._row(missed, currency) for missed in report["rows"]]
        height = rows[0].sizeHint().height()
        if totals["tasks"] > len(rows) or not report["is_whole"]:
            rows.append(label(tr("History has the rest."), "muted"))
        self._area.setWidget(frame(column(*rows, None, spacing=0, margins=(0, 0, 4, 0))))
        self._heights = height, len(rows)
        self._fit()
        for meter in self._workspace.turns.meters.values():
            self._turn_changed(meter)

    def _row(self, missed: "Missed", currency: str) -> QWidget:
        task, title, outcome = missed["task"], Line(), Line()
        title.set_text(words.task_title(task.task, task.title, task.request))
        said = missed["last_words"] * (task.ending == "completed")
        outcome.set_text(
            *words.signed(task.ending, joined(words.outcome_words(missed["outcome"]), said))[:2]
        )
        cost = label(words.cost_of(currency, task.amount, task.unpriced, task.unreported))
        cost.setMinimumWidth(cost.fontMetrics().horizontalAdvance("≥ $0.0000"))
        carry_on = CarryOn(self._workspace)
        keep_room(carry_on)
        line = row(title, outcome, cost, carry_on, spacing=12, margins=(0, 2, 0, 2))
        line.setStretch(0, 2)
        line.setStretch(1, 3)
        made = frame(line)
        carry_on.setHidden(missed["carry_on"] is None)
        if key := missed["carry_on"]:
            carry_on.offer_for(*key, task.title)
            self._buttons[key[0]] = carry_on, outcome
        return made

    def _turn_changed(self, meter: MeterView) -> None:
        if (found := self._buttons.get(meter["session"])) and found[0].give_way_to(meter):
            found[1].set_text(words.picked_up(), "accent")
