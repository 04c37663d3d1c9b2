"""What ended while the user was away. It is gathered meanwhile, so nothing moves on return."""

import sys
import time
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QObject, QTimer, Signal

from dsh_guard.engine.home import Home
from dsh_guard.engine.phrases import GuardError
from dsh_guard.engine.settings.schema import TurnBudget
from dsh_guard.gui.models.background import in_background
from dsh_guard.gui.models.preferences import Preferences
from dsh_guard.gui.models.settings import SettingsModel
from dsh_guard.gui.models.turns import Turns

if TYPE_CHECKING:
    from dsh_guard.engine.history.tasks import Away as Report

AWAY_SECONDS = 600
FIRST_VISIT_SECONDS = 86_400
START_MS = 300
GATHER_MS = 2000
LATE_SECONDS = 2
REMEMBER_MS = 60_000
"""Presence is stored this soon, or after a power cut what was watched would count as missed."""
_INPUT = frozenset(
    [
        QEvent.Type.MouseMove,
        QEvent.Type.MouseButtonPress,
        QEvent.Type.KeyPress,
        QEvent.Type.Wheel,
        QEvent.Type.FocusIn,
    ]
)


class Away(QObject):
    """The user is away while the window is closed, or once it has had no input for a time.

    It learns of input as the event filter of a `QWindow`.
    """

    changed = Signal()

    def __init__(
        self, home: Home, preferences: Preferences, settings: SettingsModel, turns: Turns
    ) -> None:
        super().__init__()
        self.report: Report | None = None
        self._home, self._preferences = home, preferences
        self._settings, self._turns = settings, turns
        preferences.seen = preferences.seen or time.time() - FIRST_VISIT_SECONDS
        self.is_away, self._started, self._gathering = True, 0.0, 0
        self._pricing: object = None
        self.idle_seconds: float = AWAY_SECONDS
        self._idle = QTimer(self, singleShot=True)
        self._idle.timeout.connect(self._leave)
        self._soon = QTimer(self, singleShot=True)
        self._soon.timeout.connect(self._gather)
        self._unsaved = QTimer(self, singleShot=True)
        self._unsaved.timeout.connect(self._remember)
        turns.recorded.connect(self._recorded)
        settings.changed.connect(self._price_anew)

    def start(self) -> None:
        self._started = time.monotonic()
        self._soon.start(START_MS)
        self._note_presence()

    def dismiss(self) -> None:
        self._soon.stop()
        self._preferences.absences.clear()
        self._gathering += 1
        self._show(None)
        self._remember()

    def look_again(self) -> None:
        self._soon.start(0)

    def eventFilter(self, target: QObject, event: QEvent) -> bool:
        if event.type() in _INPUT:
            self._note_presence()
        return False

    def _note_presence(self) -> None:
        preferences, now = self._preferences, time.time()
        if self.is_away:
            preferences.absences.append([preferences.seen, now])
        preferences.seen, self.is_away = now, False
        self._idle.start(round(self.idle_seconds * 1000))
        if not self._unsaved.isActive():
            self._unsaved.start(REMEMBER_MS)

    def _remember(self) -> None:
        self._preferences.save_quietly(self._home)

    def _leave(self) -> None:
        self.is_away = True
        self._gather()

    def _price_anew(self) -> None:
        if self.report and self._pricing != self._settings.snapshot.settings.budget.pricing:
            self.look_again()

    def _recorded(self) -> None:
        """Just after the start too: the engine may still have held the last turns."""
        is_wanted = self.is_away or time.monotonic() < self._started + LATE_SECONDS
        if is_wanted and not self._soon.isActive():
            self._soon.start(GATHER_MS)

    def _gather(self) -> None:
        if not self._turns.caught_up and time.monotonic() < self._started + LATE_SECONDS:
            self._soon.start(START_MS)  # the engine has yet to say which tasks run
            return
        # A job that outlives its task, such as a server, must not keep the task off the list.
        tasks = self._turns.tasks.values()
        running = [task.name for task in tasks if not task.has_ended]
        budget = self._settings.snapshot.settings.budget
        absences = (
            self._preferences.absences
            + [[self._preferences.seen, sys.float_info.max]] * self.is_away
        )
        self._gathering, self._pricing = self._gathering + 1, budget.pricing
        work = partial(_read, self._home, budget, absences, running)
        in_background(self, work, partial(self._gathered, self._gathering, time.time()))

    def _gathered(self, gathering: int, begun: float, report: "Report | None") -> None:
        """An absence is forgotten only once History has been read, and had nothing for it."""
        if report and gathering == self._gathering:
            self._preferences.absences = [
                [left, back]
                for left, back in self._preferences.absences
                if left in report["lefts"] or back > begun - LATE_SECONDS
            ]
            self._show(report if report["rows"] else None)

    def _show(self, report: "Report | None") -> None:
        if report != self.report:
            self.report = report
            self.changed.emit()


def _read(
    home: Home, budget: TurnBudget, absences: list[list[float]], running: list[str]
) -> "Report | None":
    from dsh_guard.engine.history import costs, store, tasks

    with suppress(GuardError):  # the History page says what is wrong
        if absences and store.path(home).exists():
            with store.looked_at(home) as db:  # an older file is not migrated, and fails
                db.execute("BEGIN")
                return tasks.away(db, costs.tariff_of(home, db, budget), absences, running)
    return None
