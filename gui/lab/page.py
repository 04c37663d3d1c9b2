"""The Judge lab page."""

from PySide6.QtCore import QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QTabWidget

from dsh_guard.gui.lab.case_list import CaseList
from dsh_guard.gui.lab.judge_tab import JudgeTab
from dsh_guard.gui.lab.label_tab import LabelTab
from dsh_guard.gui.lab.models import Models
from dsh_guard.gui.lab.shelf import Shelf
from dsh_guard.gui.lab.sources import Sources
from dsh_guard.gui.lab.steer_tab import SteerTab
from dsh_guard.gui.models.history import HistoryWorker
from dsh_guard.gui.models.workspace import Workspace
from dsh_guard.gui.widgets.basics import (
    PAGE_MARGINS,
    Line,
    column,
    confirm,
    heading,
    menu_button,
    row,
)
from dsh_guard.gui.widgets.page import Page
from dsh_guard.gui.widgets.words import tr

NEWS_MS = 12_000


class LabPage(Page):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._history = HistoryWorker(workspace.home, self)
        self._history.failed.connect(workspace.failed)
        self._shelf = shelf = Shelf(workspace, self._history, self)
        self._models = models = Models(workspace, self)
        self.judge = JudgeTab(workspace, shelf, models)
        self.steer = SteerTab(workspace, shelf, models, self._history)
        self.labels = LabelTab(shelf, self.judge.runner.verdicts)
        self.tabs = QTabWidget()
        self.tabs.addTab(self.judge, tr("Judge prompt"))
        self.tabs.addTab(self.steer, tr("Steer text"))
        self.tabs.addTab(self.labels, tr("Label endings"))
        self.tabs.tabBar().setAccessibleName(tr("Judge lab"))
        self._about = Line("muted")
        self._news = QTimer(self, singleShot=True, interval=NEWS_MS)
        self._news.timeout.connect(self._introduce)
        self._introduce()
        more, menu = menu_button(tr("Cases"))
        top = row(heading(tr("Judge lab")), self._about, more, spacing=16)
        self.setLayout(column(top, self.tabs, margins=PAGE_MARGINS))
        sources = Sources(workspace, shelf, self._history, menu, self)
        sources.said.connect(self._tell)
        sources.added.connect(lambda: self._cases().show_newest())
        menu.addSeparator()
        removal = menu.addAction(tr("Remove the selected cases…"), self._offer_removal)
        menu.aboutToShow.connect(lambda: removal.setEnabled(bool(self._cases().table.selected())))
        for tab in (self.steer, self.labels):
            tab.wants_endings.connect(sources.add_from_history)
        self.judge.paired.connect(lambda: self.labels.cases.show_pairs(self.judge.pairs))
        self.tabs.currentChanged.connect(self._tab_changed)
        for signal in (shelf.changed, models.moved, workspace.settings.changed):
            signal.connect(self._rebuild)
        for signal in (workspace.link.changed, workspace.settings.changed):
            signal.connect(self._ask_route)

    def showEvent(self, event: QShowEvent) -> None:
        self._shelf.load()
        self._rebuild()
        self._ask_route()

    def save_edits(self) -> bool:
        return self.judge.editor.settle() & self.steer.editor.settle()

    def is_calling(self) -> bool:
        return self.judge.runner.is_running or self.steer.runner.is_running

    def shut_down(self) -> None:
        self.judge.runner.cancel()
        self.steer.runner.cancel()
        self._history.close()

    def _cases(self) -> CaseList:
        return (self.judge.cases, self.steer.cases, self.labels.cases)[self.tabs.currentIndex()]

    def _tab_changed(self) -> None:
        self._cases().fill()
        if self._cases() is self.labels.cases and self.tabs.tabBar().underMouse():
            self.labels.cases.table.setFocus()

    def _rebuild(self) -> None:
        if self.isVisible():
            self.judge.rebuild()
            self.steer.rebuild()

    def _ask_route(self) -> None:
        if self.isVisible():
            self._models.ask()

    def _introduce(self) -> None:
        words = tr("Edit a draft, run it on labelled endings, and apply it if it does better.")
        self._about.set_text(words, "muted")

    def _tell(self, words: str, tone: str) -> None:
        self._about.set_text(words, tone)
        self._news.start()

    def _offer_removal(self) -> None:
        cases = [pair.case for pair in self._cases().table.selected()]
        confirm(
            self,
            tr("Remove the selected cases ({count}), with their labels?", count=len(cases)),
            tr("Remove"),
            lambda: self._shelf.remove(cases),
        )
