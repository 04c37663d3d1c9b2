"""A banner for each turn that waits for an answer, below whichever page is open.

They stand at the foot of the window and grow upwards, so their coming moves no row and no button.
"""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QTimer
from PySide6.QtWidgets import QFrame, QWidget

from dsh_guard.engine.events.values import TurnKey
from dsh_guard.engine.views.meters import deadline_of, question_of
from dsh_guard.engine.views.shapes import MeterView
from dsh_guard.engine.views.tasks import key_of, task_of
from dsh_guard.gui.live.actions import TurnActions
from dsh_guard.gui.live.words import activity_of, countdown_and_cause, title_and_project
from dsh_guard.gui.models.workspace import Workspace
from dsh_guard.gui.widgets import seconds
from dsh_guard.gui.widgets.basics import LOW_WINDOW, Line, button, column, label, row, show_text
from dsh_guard.gui.widgets.words import tr

MOST_BANNERS = 3


class HoldBanner(QFrame):
    def __init__(self, workspace: Workspace, on_show: Callable[[str], None]) -> None:
        super().__init__()
        self.setObjectName("banner")
        self.setProperty("tone", "warning")
        self.setProperty("strip", True)
        self._turns, self._task = workspace.turns, ""
        self.title, self.state = Line(bold=True), Line()
        self._others = label(tone="warning", bold=True)
        self._actions = TurnActions(workspace)
        self._actions.hide()
        show = button(tr("Show"), lambda: on_show(self._task), "link")
        words = column(self.title, self.state, spacing=0)
        # Show stands last, or Stop now would take its place when a turn that asked is held.
        self.setLayout(row(words, self._others, self._actions, show, margins=(4, 4, 4, 4)))

    def show_meter(self, meter: MeterView, others: int) -> None:
        self._task = task_of(meter)
        show_text(self._others, tr("{count} more waiting", count=others) if others else "")
        self.title.set_text(title_and_project(self._turns, meter))
        self.state.set_text(activity_of(meter).text)
        if hold := meter["hold"]:
            self.state.set_text(countdown_and_cause(meter, hold).text)
            self._actions.show_meter(meter)
            self._actions.show()
        elif not self.underMouse():  # a question of dsh's is answered there
            self._actions.hide()
        self._actions.setEnabled(bool(meter["hold"]))


class Holds(QWidget):
    """An answered banner stays while the pointer is on it, so no other takes a second click."""

    def __init__(self, workspace: Workspace, on_show: Callable[[str], None]) -> None:
        super().__init__()
        self.banners: dict[TurnKey, HoldBanner] = {}
        self._workspace, self._on_show = workspace, on_show
        self._column = column(spacing=1)
        self.setLayout(self._column)
        self._clock = QTimer(self, singleShot=True)
        self._clock.timeout.connect(self._refresh)
        workspace.turns.updated.connect(self._turn_changed)
        self._clock.start(0)

    def leaveEvent(self, event: QEvent) -> None:
        self._clock.start(0)

    def _turn_changed(self, meter: MeterView) -> None:
        if question_of(meter) or key_of(meter) in self.banners:
            self._clock.start(0)

    def _refresh(self) -> None:
        meters = self._workspace.turns.meters
        questions: dict[object, TurnKey] = {}
        for meter in sorted(filter(question_of, meters.values()), key=self._place):
            questions.setdefault(question_of(meter), key_of(meter))
        most = MOST_BANNERS - (self.window().height() < LOW_WINDOW)
        for key in self.banners.keys() - list(questions.values())[:most]:
            if not (self.underMouse() and key in meters and key not in questions.values()):
                (gone := self.banners.pop(key)).hide()
                gone.deleteLater()
        waiting = [key for key in questions.values() if key not in self.banners]
        while waiting and len(self.banners) < most:
            banner = self.banners[waiting.pop(0)] = HoldBanner(self._workspace, self._on_show)
            self._column.insertWidget(0, banner)
        for key, banner in self.banners.items():
            banner.show_meter(meters[key], len(waiting) * (key == next(reversed(self.banners))))
        if questions:
            self._clock.start(seconds.ms_to_next())

    def _place(self, meter: MeterView) -> tuple[bool, bool, float]:
        """A hold runs out, so a question of dsh's gives way to it. No other banner gives way."""
        return not meter["hold"], key_of(meter) not in self.banners, deadline_of(meter)
