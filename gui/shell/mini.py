"""A small always-on-top window with the most pressing turn."""

import time

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from dsh_guard.engine.events.values import TurnKey
from dsh_guard.engine.views.meters import can_stop, fullest_limit, question_of
from dsh_guard.engine.views.tasks import key_of, task_of
from dsh_guard.gui.live.actions import TurnActions
from dsh_guard.gui.live.gauge import Gauge
from dsh_guard.gui.live.readings import reading_of
from dsh_guard.gui.live.words import activity_of, countdown_and_cause, title_in_task
from dsh_guard.gui.models.workspace import Workspace
from dsh_guard.gui.shell.status import guarding_words
from dsh_guard.gui.widgets import seconds
from dsh_guard.gui.widgets.basics import Line, button, column, label, row, show_text
from dsh_guard.gui.widgets.words import tr

REDRAW_MS = 50
LINGER_SECONDS = 5
"""An ending stays this long under the pointer, or a second Stop now would hit the next task."""


class MiniMeter(QWidget):
    """With no turn running it shows the one that ended last, so that a stop can be read."""

    dismissed = Signal()
    opened = Signal(str)
    """With the task that it shows, if any."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(None, Qt.WindowType.WindowStaysOnTopHint)
        self.setWindowTitle("dsh-guard")
        self._workspace = workspace
        self._shown: TurnKey | None = None
        self._last_running = 0.0
        self.title, self.activity, self.gauge = Line(bold=True), Line(), Gauge()
        self._actions = TurnActions(workspace, is_small=True)
        self._task = ""
        self._others, self._guarding = label(tone="warning", bold=True), Line()
        to_window = button(tr("Open"), lambda: self.opened.emit(self._task), "link")
        top = row(self.title, self._others, to_window)
        self.setLayout(
            column(
                top,
                self.gauge,
                self.activity,
                None,
                row(self._guarding, self._actions),
                spacing=6,
                margins=(14, 10, 14, 12),
            )
        )
        self.resize(360, self.sizeHint().height())
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._redraw)
        for signal in (workspace.turns.updated, workspace.link.changed, workspace.settings.changed):
            signal.connect(self._schedule)

    def showEvent(self, event: QShowEvent) -> None:
        self._redraw()

    def closeEvent(self, event: QCloseEvent) -> None:
        self.dismissed.emit()

    def _schedule(self) -> None:
        if self.isVisible() and not 0 <= self._timer.remainingTime() <= REDRAW_MS:
            self._timer.start(REDRAW_MS)

    def _redraw(self) -> None:
        turns = self._workspace.turns
        meter = turns.meters.get(self._shown) if self._shown else None
        if meter and meter["end"]:  # its task may go on in another turn
            meter = turns.tasks[task_of(meter)].lead
        lingers = time.monotonic() < self._last_running + LINGER_SECONDS
        if not (meter and self.underMouse() and (can_stop(meter) or lingers)):
            meter = turns.most_pressing() or turns.last_ended()
        self._shown = key_of(meter) if meter else None
        self._task = task_of(meter) if meter else ""
        others = set(map(question_of, turns.running())) - {None, meter and question_of(meter)}
        show_text(self._others, tr("{count} more waiting", count=len(others)) if others else "")
        self.gauge.setVisible(meter is not None)
        self._actions.setVisible(is_running := meter is not None and can_stop(meter))
        if is_running:
            self._guarding.set_text("")
        else:
            self._guarding.set_text(*guarding_words(self._workspace))
        if meter is None:
            self.title.set_text(tr("No turn yet"))
            self.activity.set_text("")
            return
        self.title.set_text(title_in_task(turns, meter))
        self.gauge.show_reading(reading_of(meter, fullest_limit(meter)[1]))
        state = countdown_and_cause(meter, hold) if (hold := meter["hold"]) else activity_of(meter)
        self.activity.set_text(state.text, state.tone)
        self._actions.show_meter(meter)
        if is_running:
            self._last_running = time.monotonic()
        if self.isVisible() and (is_running or lingers):
            self._timer.start(seconds.ms_to_next())
