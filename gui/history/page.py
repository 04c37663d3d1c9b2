"""The History page."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TypeVar

from PySide6.QtCore import QTimer
from PySide6.QtGui import QKeySequence, QShortcut, QShowEvent
from PySide6.QtWidgets import QProgressBar, QTabWidget, QWidget

from dsh_guard.engine.database import blames_file
from dsh_guard.engine.history.past import Summary
from dsh_guard.engine.history.store import KEPT_TURNS
from dsh_guard.engine.phrases import Phrase
from dsh_guard.gui.history.spending import SpendingTab
from dsh_guard.gui.history.tasks import TasksTab
from dsh_guard.gui.history.what_if import WhatIfTab
from dsh_guard.gui.models.history import HistoryWorker
from dsh_guard.gui.models.workspace import Workspace
from dsh_guard.gui.widgets.basics import (
    Banner,
    Line,
    button,
    column,
    confirm,
    frame,
    heading,
    inform,
    label,
    row,
    tab_after,
)
from dsh_guard.gui.widgets.chores import Chore, in_turn
from dsh_guard.gui.widgets.page import Page
from dsh_guard.gui.widgets.words import say, tr

STARTING_MS = 20
"""The page's parts and workers start in turn, so that the window never stalls for all of them.

The workers are last, as a process that starts slows the window.
"""
CATCH_UP_MS = 1500
Tab = TypeVar("Tab", bound=QWidget)


class HistoryPage(Page):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._worker = HistoryWorker(workspace.home, self)
        self._importer = HistoryWorker(workspace.home, self)
        self._bad_logs: list[Phrase] = []
        self._failure: Phrase | None = None
        self._unbuilt: Sequence[Chore] = (
            lambda: self.spending,
            lambda: self.tasks,
            lambda: self.tasks.detail,
            lambda: self.what_if,
            lambda: self.what_if.limits,
        )
        self._places = QWidget(), QWidget(), QWidget()
        self.tabs = QTabWidget()
        self.tabs.addTab(self._places[0], tr("Tasks"))
        self.tabs.addTab(self._places[1], tr("Spending"))
        self.tabs.addTab(self._places[2], tr("What if"))
        self.tabs.tabBar().setAccessibleName(tr("History"))
        self.tabs.currentChanged.connect(self._catch_up)
        self._bar = QProgressBar(textVisible=False)
        self._bar.setMaximumWidth(160)
        self._reading = label(tone="muted")
        self.progress = frame(row(self._reading, self._bar))
        slow = label(tr("Reading the history…"), "muted")
        self._aside = button(tr("Set aside…"), self._offer_set_aside)
        self.problem = Banner("danger", button(tr("Try again"), self._import), self._aside)
        self.skipped = button("", self._show_bad_logs, "link")
        retention = Line("muted", scale=0.9)
        retention.set_text(
            tr("The newest {count:,} turns are kept, on this computer only.", count=KEPT_TURNS)
        )
        footer = row(
            retention, self.skipped, button(tr("Clear history…"), self._offer_clear, "link")
        )
        top = row(heading(tr("History")), None, slow, self.progress)
        self.setLayout(
            column(top, self.problem, self.tabs, footer, spacing=4, margins=(24, 14, 24, 6))
        )
        for unused in (slow, self.progress, self.skipped):
            unused.hide()
        QShortcut(QKeySequence.StandardKey.Find, self).activated.connect(self._find)
        self._soon = QTimer(self, singleShot=True, interval=CATCH_UP_MS)
        self._soon.timeout.connect(self._catch_up)
        self._importer.progressed.connect(self._show_progress)
        self._importer.failed.connect(self._failed)
        self._worker.failed.connect(self._failed)
        self._worker.lagging.connect(slow.setVisible)
        for signal in (workspace.turns.recorded, workspace.settings.changed):
            signal.connect(self._catch_up_soon)
        workspace.link.changed.connect(self._show_problem)

    # These three are built after the page has opened, and shown when they are first filled.

    @cached_property
    def tasks(self) -> TasksTab:
        return self._built(0, TasksTab)

    @cached_property
    def spending(self) -> SpendingTab:
        (tab := self._built(1, SpendingTab)).opened.connect(self._open)
        return tab

    @cached_property
    def what_if(self) -> WhatIfTab:
        (tab := self._built(2, WhatIfTab)).opened.connect(self._open)
        return tab

    def _built(self, index: int, kind: Callable[[Workspace, HistoryWorker, QWidget], Tab]) -> Tab:
        (tab := kind(self._workspace, self._worker, self._places[index])).hide()
        self._places[index].setLayout(column(tab))
        tab_after(self.tabs.tabBar(), tab)
        return tab

    @property
    def is_busy(self) -> bool:
        """Whether logs are being read, or an answer is awaited."""
        return self._worker.is_busy or self._importer.is_busy

    def _open(self, record: Summary) -> None:
        self.tabs.setCurrentIndex(0)
        self.tasks.find_and_open(record)

    def _find(self) -> None:
        self.tabs.setCurrentIndex(0)
        self.tasks.search.setFocus()

    def shut_down(self) -> None:
        self._soon.stop()
        self._worker.close()
        self._importer.close()

    def showEvent(self, event: QShowEvent) -> None:
        unbuilt, self._unbuilt = self._unbuilt, ()
        in_turn(self, STARTING_MS if unbuilt else 0, *unbuilt, self._catch_up, self._import)

    def _import(self) -> None:
        self._failure = None
        self._show_problem()
        self._catch_up()
        if not self._importer.is_busy:
            self._importer.ask("import", self._imported)

    def _imported(self, _: None) -> None:
        self._importer.close()
        self.progress.hide()
        self._worker.ask("bad_logs", self._note_bad_logs)
        if self._workspace.away.report is None:  # the file may have been unusable until now
            self._workspace.away.look_again()
        self._catch_up()

    def _show_progress(self, done: int, total: int) -> None:
        self._reading.setText(
            tr("Reading dsh's logs: {done:,} of {total:,}", done=done, total=total)
        )
        self._bar.setRange(0, total)
        self._bar.setValue(done)
        self.progress.show()
        self._catch_up_soon()

    def _catch_up_soon(self) -> None:
        if self.isVisible() and not self._soon.isActive():
            self._soon.start()

    def _catch_up(self) -> None:
        if isinstance(tab := self._current(), TasksTab):
            tab.catch_up()
        else:
            tab.reload()
        tab.show()

    def _current(self) -> TasksTab | SpendingTab | WhatIfTab:
        index = self.tabs.currentIndex()
        return self.what_if if index == 2 else self.spending if index else self.tasks

    def _note_bad_logs(self, problems: list[Phrase]) -> None:
        self._bad_logs = problems
        self.skipped.setText(tr("Logs skipped: {count}", count=len(problems)))
        self.skipped.setVisible(bool(problems))

    def _show_bad_logs(self) -> None:
        lines = [say(problem) for problem in self._bad_logs]
        inform(self, "\n\n".join(lines[:5]), "\n".join(lines) if len(lines) > 5 else "")

    def _failed(self, cause: Phrase) -> None:
        self._failure = cause
        self.progress.hide()
        self._show_problem()

    def _show_problem(self) -> None:
        """Only a file that this page has found unusable may be set aside."""
        state = self._workspace.link.state
        if cause := self._failure or (state["history_problem"] if state else None):
            self._aside.setVisible(cause is self._failure and blames_file(cause))
        self.problem.set_text(tr("{cause} Guarding is not affected.", cause=cause) if cause else "")

    def _offer_clear(self) -> None:
        question = tr(
            "Clear all past turns? dsh's own logs and the judge lab's cases stay, "
            "but these turns are not read in again."
        )
        confirm(self, question, tr("Clear history"), self._clear)

    def _clear(self) -> None:
        self._worker.ask("clear", self._cleared)

    def _cleared(self, _: None) -> None:
        self.tasks.start_afresh()  # a list in use would wait for Refresh
        if (tab := self._current()) is not self.tasks:
            tab.reload()
        self._workspace.away.look_again()

    def _offer_set_aside(self) -> None:
        question = tr(
            "Move the history file to {folder}, and start a new one from dsh's logs? "
            "They do not tell why a turn was stopped, its limits, or what the judge cost.",
            folder=str(self._workspace.home.backups),
        )
        confirm(self, question, tr("Set aside"), self._set_aside)

    def _set_aside(self) -> None:
        self._importer.close()  # it may have the old file open
        self._worker.ask("set_aside", self._start_afresh)

    def _start_afresh(self, _: str) -> None:
        self.tasks.start_afresh()
        self._import()
        self.problem.set_text("")
