"""The saved judge prompt against a draft, over the lab's cases."""

from PySide6.QtCore import QItemSelectionModel, Qt, QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QProgressBar, QPushButton, QSplitter, QWidget

from dsh_guard.engine.guards.judge import Route
from dsh_guard.engine.lab import comparison
from dsh_guard.engine.lab.cases import Label
from dsh_guard.engine.lab.comparison import Pair
from dsh_guard.engine.phrases import Phrase
from dsh_guard.engine.protocol.commands import FindRoute
from dsh_guard.engine.settings.schema import JUDGE_PROMPT
from dsh_guard.gui.lab import results
from dsh_guard.gui.lab.draft import DraftEditor
from dsh_guard.gui.lab.runner import Runner
from dsh_guard.gui.lab.sources import Sources
from dsh_guard.gui.models.history import HistoryWorker
from dsh_guard.gui.models.workspace import Workspace
from dsh_guard.gui.widgets.basics import (
    Banner,
    Line,
    button,
    column,
    confirm,
    frame,
    menu_button,
    row,
    text_view,
)
from dsh_guard.gui.widgets.inputs import Switch
from dsh_guard.gui.widgets.table import Table
from dsh_guard.gui.widgets.words import joined, say, tr

NEWS_MS = 5000


class JudgeTab(QWidget):
    def __init__(self, workspace: Workspace, history: HistoryWorker) -> None:
        super().__init__()
        self._workspace = workspace
        self._route: Route = {"provider": "", "model": ""}
        self._last_route: Route | None = None
        self._has_dsh = False
        self._pairs: list[Pair] = []
        self.runner = Runner(workspace, self)
        self.editor = DraftEditor(workspace, JUDGE_PROMPT)
        self.saved_score, self.draft_score = Line(), Line()
        self.no_dsh = Banner("warning")
        self.run_all = button("", self._run_all, "primary")
        self.run_selected = button("", self._run_selected)
        self._cancel = button(tr("Cancel"), self.runner.cancel)
        self._bar = QProgressBar(textVisible=False)
        self._bar.setMaximumWidth(140)
        self.note = Line("muted")
        self._news = QTimer(self, singleShot=True, interval=NEWS_MS)
        self._news.timeout.connect(self._show_results)
        self.only_flipped = Switch(tr("Flipped"), labelled=True)
        more, menu = menu_button(tr("Cases"))
        self.table = Table(tr("Cases"), results.columns(lambda: self.runner.verdicts))
        self.case = text_view(tr("Selected case"))
        self.case.setPlaceholderText(
            tr("Select a case to see what the judge receives, and what it answered.")
        )
        self._case_buttons = frame(
            row(
                button(tr("Should continue"), lambda: self._label("continue")),
                button(tr("Finished"), lambda: self._label("finished")),
                None,
                spacing=4,
            )
        )
        cases = row(self.table, column(self.case, self._case_buttons, spacing=6), spacing=12)
        cases.setStretch(0, 5)
        cases.setStretch(1, 3)
        bar = row(
            self.run_all,
            self.run_selected,
            self._cancel,
            self._bar,
            self.note,
            self.only_flipped,
            more,
        )
        split = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=10)
        split.addWidget(
            frame(
                column(self.editor, row(self.saved_score, self.draft_score, spacing=12), spacing=6)
            )
        )
        split.addWidget(frame(column(self.no_dsh, bar, cases)))
        split.setSizes([380, 560])
        self.setLayout(column(split, margins=(0, 12, 0, 0)))
        Sources(workspace, history, menu, self).done.connect(self._cases_changed)
        menu.addSeparator()
        menu.addAction(tr("Remove the selected cases…"), self._offer_removal)
        self.editor.changed.connect(self._rebuild)
        self.runner.progressed.connect(self._show_results)
        self.only_flipped.toggled.connect(self._fill_table)
        self.table.selectionModel().selectionChanged.connect(self._show_selection)
        workspace.settings.changed.connect(self._rebuild)
        workspace.link.changed.connect(self._ask_route)
        workspace.settings.changed.connect(self._ask_route)
        workspace.attempt(self._recall_route)

    def showEvent(self, event: QShowEvent) -> None:
        self._rebuild()
        self._ask_route()

    def _recall_route(self) -> None:
        self._last_route = self._workspace.lab.last_route()
        self._route = self._last_route or self._route

    def _ask_route(self) -> None:
        if self.isVisible():
            self._workspace.link.request(
                self, FindRoute(self._last_route), self._take_route, self._lack_route
            )

    def _take_route(self, route: Route) -> None:
        self._has_dsh = True
        self.no_dsh.set_text("")
        if route == self._route:
            self._show_results()
        else:
            self._route = route
            self._rebuild()

    def _lack_route(self, cause: Phrase) -> None:
        self._has_dsh = False
        connected = self._workspace.settings.connected
        self.no_dsh.set_text(
            say(cause)
            if connected
            else tr(
                "To run cases, press Connect and then start dsh: the judge is called through it."
            )
        )
        self._show_results()

    def _rebuild(self) -> None:
        if self.isVisible():
            self._workspace.attempt(self._pair_cases)
            self._fill_table()

    def _pair_cases(self) -> None:
        workspace = self._workspace
        loop = workspace.settings.snapshot.settings.loop
        self._pairs = comparison.pairs(workspace.lab.cases(), loop, self.editor.text(), self._route)
        self.runner.recall(trial.key for pair in self._pairs for trial in (pair.saved, pair.draft))

    def _cases_changed(self, words: str) -> None:
        self.table.clearSelection()  # so that the newest case is the one shown
        self._rebuild()
        self.note.set_text(words, "good")
        self._news.start()

    def _fill_table(self) -> None:
        selected = {pair.case.id for pair in self.table.selected()}
        position = self.table.verticalScrollBar().value()
        everything = not self.only_flipped.isChecked()
        self.table.contents.replace(
            [p for p in self._pairs if everything or p.flipped(self.runner.verdicts)]
        )
        flag = QItemSelectionModel.SelectionFlag
        for number, pair in enumerate(self.table.contents.rows if selected else []):
            if pair.case.id in selected:
                self.table.selectionModel().setCurrentIndex(
                    self.table.contents.index(number, 0), flag.Select | flag.Rows
                )
        if not self.table.selected():
            self.table.selectRow(0)
        self.table.verticalScrollBar().setValue(position)
        self._show_results()

    def _show_results(self) -> None:
        runner, verdicts = self.runner, self.runner.verdicts
        self.saved_score.set_text(
            results.score_words([(p.case, verdicts.get(p.saved.key)) for p in self._pairs])
        )
        self.draft_score.set_text(
            results.score_words([(p.case, verdicts.get(p.draft.key)) for p in self._pairs])
        )
        self.only_flipped.setText(
            tr("Flipped: {count}", count=sum(p.flipped(verdicts) for p in self._pairs))
        )
        self._offer(self.run_all, self._pairs)
        for widget in (self._cancel, self._bar):
            widget.setVisible(runner.is_running)
        self._bar.setRange(0, runner.total)
        self._bar.setValue(runner.done)
        if runner.is_running or not self._news.isActive():
            self.note.set_text(self._note_words(), "muted")
        self.table.viewport().update()
        self._show_selection()

    def _note_words(self) -> str:
        if self.runner.is_running:
            return tr("{done} of {total} calls", done=self.runner.done, total=self.runner.total)
        call = self._pairs[0].draft.call if self._pairs else self._route
        scripted = tr("scripted judge") if self._workspace.is_demo else ""
        return joined(scripted, call["model"], call["provider"])

    def _show_selection(self) -> None:
        selected = self.table.selected()
        words = results.case_words(selected[0], self.runner.verdicts) if selected else ""
        if words != self.case.toPlainText():
            self.case.setPlainText(words)
        self._case_buttons.setEnabled(bool(selected))
        self._offer(self.run_selected, selected)

    def _offer(self, run: QPushButton, pairs: list[Pair]) -> None:
        """A run button states how many calls it would make."""
        count = len(comparison.to_run(pairs, self.runner.verdicts))
        calls = tr("1 call") if count == 1 else tr("{count} calls", count=count)
        run.setText(
            tr("Run all ({calls})", calls=calls)
            if run is self.run_all
            else tr("Run selected ({calls})", calls=calls)
        )
        run.setEnabled(self._has_dsh and count > 0 and bool(self.editor.text().strip()))
        run.setVisible(not self.runner.is_running and (run is self.run_all or bool(pairs)))

    def _run_all(self) -> None:
        self._run(self._pairs)

    def _run_selected(self) -> None:
        self._run(self.table.selected())

    def _run(self, pairs: list[Pair]) -> None:
        self._last_route = self._route
        self._workspace.attempt(lambda: self._workspace.lab.keep_route(self._route))
        self.runner.start(comparison.to_run(pairs, self.runner.verdicts))

    def _label(self, label: Label) -> None:
        self._workspace.attempt(
            lambda: self._workspace.lab.relabel([p.case.id for p in self.table.selected()], label)
        )
        self._rebuild()

    def _offer_removal(self) -> None:
        ids = [pair.case.id for pair in self.table.selected()]

        def remove() -> None:
            self._workspace.attempt(lambda: self._workspace.lab.remove(ids))
            self._rebuild()

        confirm(
            self,
            tr("Remove the selected cases ({count}), with their labels?", count=len(ids)),
            tr("Remove"),
            remove,
        )
