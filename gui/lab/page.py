"""The Judge lab page."""

from PySide6.QtWidgets import QTabWidget

from dsh_guard.gui.lab.judge_tab import JudgeTab
from dsh_guard.gui.lab.steer_tab import SteerTab
from dsh_guard.gui.models.history import HistoryWorker
from dsh_guard.gui.models.workspace import Workspace
from dsh_guard.gui.widgets.basics import PAGE_MARGINS, Line, column, heading, row
from dsh_guard.gui.widgets.page import Page
from dsh_guard.gui.widgets.words import tr


class LabPage(Page):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._history = HistoryWorker(workspace.home, self)
        self._history.failed.connect(workspace.failed)
        self.judge = JudgeTab(workspace, self._history)
        self.steer = SteerTab(workspace, self._history)
        self.tabs = QTabWidget()
        self.tabs.addTab(self.judge, tr("Judge prompt"))
        self.tabs.addTab(self.steer, tr("Steer text"))
        self.tabs.tabBar().setAccessibleName(tr("Judge lab"))
        about = Line("muted")
        about.set_text(
            tr("Edit a draft, run it on labelled endings, and apply it if it does better.")
        )
        self.setLayout(
            column(
                row(heading(tr("Judge lab")), about, spacing=16), self.tabs, margins=PAGE_MARGINS
            )
        )

    def save_edits(self) -> bool:
        return self.judge.editor.settle() & self.steer.editor.settle()

    def shut_down(self) -> None:
        self.judge.runner.cancel()
        self._history.close()
