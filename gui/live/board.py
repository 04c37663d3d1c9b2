"""The list of tasks above the detail of one, and which one that is."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QResizeEvent, QShowEvent
from PySide6.QtWidgets import QSplitter

from dsh_guard.engine.guards.judge import Evaluation
from dsh_guard.engine.views.activity import lead_up
from dsh_guard.engine.views.meters import with_day
from dsh_guard.engine.views.tasks import key_of, session_of, task_of
from dsh_guard.gui.live.detail import TaskDetail
from dsh_guard.gui.live.tasks import TaskList
from dsh_guard.gui.models.workspace import Workspace
from dsh_guard.gui.widgets import seconds
from dsh_guard.gui.widgets.attention import Attention
from dsh_guard.gui.widgets.tree import Item
from dsh_guard.gui.widgets.words import say

FEWEST_ROWS, MOST_ROWS = 3, 12
DETAIL_HEIGHT = 290
"""What the list leaves to the detail, in a window that is too low for both."""


class Board(QSplitter):
    """The detail goes over to a running task by itself, but never while the user is at it."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=10)
        self._turns = workspace.turns
        self.list, self.detail = TaskList(workspace.turns), TaskDetail(workspace, "live")
        self.addWidget(self.list)
        self.addWidget(self.detail)
        self.setStretchFactor(1, 1)
        self._rows = FEWEST_ROWS
        """What the list has room for. It never shrinks, so that the buttons below seldom move."""
        self._running: set[str] = set()
        self._known = set(workspace.turns.tasks)
        self._item: Item | None = None
        self._successor = ""
        """A task that has followed the chosen one in its session, as after Continue."""
        self._should_follow = self._is_users_choice = self._is_users_split = False
        self._is_pinned = self._is_filled = False
        self._attention, self._at_detail = Attention(self), Attention(self.detail)
        for attention in (self._attention, self._at_detail):
            attention.left.connect(self._settle, Qt.ConnectionType.QueuedConnection)
        self._clock = QTimer(self, singleShot=True)
        self._clock.timeout.connect(self._tick)
        self.list.settled.connect(self._settle)
        self.list.tree.itemSelectionChanged.connect(self._chosen)
        self._at_detail.pointed_at.connect(self._pin)
        self.splitterMoved.connect(self._dragged)
        self._turns.task_changed.connect(self._task_changed)
        self._turns.evaluated.connect(self._evaluated)
        self._turns.day_changed.connect(self._follow_day)
        workspace.away.changed.connect(self._unpin)

    def choose(self, task: str) -> None:
        if item := self.list.rows.get(task):
            self.list.tree.setCurrentItem(item)

    def showEvent(self, event: QShowEvent) -> None:
        self._show_detail()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit()

    def _chosen(self) -> None:
        """Qt also announces the selection when a row above it goes."""
        was, self._item = self._item, self.list.tree.chosen()
        if self._item is was:
            return
        self._should_follow, self._is_users_choice, self._successor = False, True, ""
        self._show_detail()

    def _dragged(self) -> None:
        self._is_users_split = True

    def _pin(self, is_pinned: bool) -> None:
        """A banner that comes or goes must not move the detail's buttons from under the pointer."""
        self._is_pinned = is_pinned
        self.list.setMinimumHeight(self.list.height() if is_pinned else 0)
        self.list.setMaximumHeight(self.list.height() if is_pinned else self.maximumHeight())

    def _unpin(self) -> None:
        """The away card moves the detail in any case, and must not push it out of the window."""
        self._pin(False)

    def _task_changed(self, name: str) -> None:
        if name == self.list.chosen_task():
            self._show_detail()

    def _evaluated(self, evaluation: Evaluation) -> None:
        meter = self._turns.meters.get((evaluation["session"], evaluation["turn"]))
        if meter and evaluation["ending"]:
            self._task_changed(task_of(meter))

    def _follow_day(self) -> None:
        if not self._clock.isActive():
            self._show_detail()

    def _tick(self) -> None:
        self.list.tick()
        self._show_detail()
        self._keep_time()

    def _keep_time(self) -> None:
        if self._running and self.isVisible() and not self._clock.isActive():
            self._clock.start(seconds.ms_to_next())

    def _settle(self) -> None:
        tasks, chosen = self._turns.tasks, self.list.chosen_task()
        running = {name for name, task in tasks.items() if task.is_active}
        self._should_follow |= bool(running - self._running) or chosen in self._running - running
        self._running = running
        self._keep_time()
        is_busy = self._attention.is_here if self._is_users_choice else self._at_detail.is_here
        follows = self._should_follow and running and chosen not in running and not is_busy
        for name in tasks.keys() - self._known:
            if chosen and chosen not in running and session_of(name) == session_of(chosen):
                self._successor = name
        self._known = set(tasks)
        if self._successor in tasks and not self.detail.underMouse():
            self.choose(self._successor)
        elif tasks and (chosen is None or follows):
            self.choose(min(tasks.values(), key=lambda task: task.rank).name)
            self._is_users_choice = False
        if not self._is_filled:  # a pointer that rests where the window opens is no user at it
            self._is_filled = self._turns.caught_up
            self._pin(False)
            self._fit()
            self._pin(self.detail.underMouse())
        elif not self._attention.is_here:
            self._fit()

    def _fit(self) -> None:
        if not (self._is_users_split or self._is_pinned):
            rows = self._rows = min(max(self.list.shown_rows(), self._rows), MOST_ROWS)
            room = max(self.height() - DETAIL_HEIGHT, self.list.height_for(FEWEST_ROWS))
            height = min(self.list.height_for(rows), room)
            if self.sizes()[0] != height:
                self.setSizes([height, self.height() - self.handleWidth() - height])

    def _show_detail(self) -> None:
        item, task = self.list.tree.chosen(), self.list.tasks.get(self.list.chosen_task() or "")
        if not (item and task and self.isVisible()):
            return
        meter = self._turns.meters.get(item.value)
        shown, actor = (meter, meter) if meter else (task.lead, task.actor)
        day = self._turns.day
        if day and day["currency"] == shown.get("currency"):
            shown = with_day(shown, day)
        endings = [
            (say(one["words"]), one["ending"])
            for one in self._turns.evaluations
            if one["ending"] and (one["session"], one["turn"]) == key_of(shown)
        ]
        self.detail.show_meter(shown, None if meter else lead_up(task.earlier), actor, endings)
