"""What the two prompts' tabs share: a draft beside the saved one, a run, and the cases."""

from collections.abc import Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QLabel, QProgressBar, QPushButton, QSplitter, QWidget

from dsh_guard.engine.lab import comparison
from dsh_guard.engine.lab.comparison import Pair, Result
from dsh_guard.engine.lab.runs import needed
from dsh_guard.engine.phrases import phrase
from dsh_guard.gui.lab import results
from dsh_guard.gui.lab.case_list import CaseList
from dsh_guard.gui.lab.draft import DraftEditor
from dsh_guard.gui.lab.models import Models
from dsh_guard.gui.lab.runner import Runner
from dsh_guard.gui.lab.shelf import Shelf
from dsh_guard.gui.models.workspace import Workspace
from dsh_guard.gui.widgets.basics import Banner, Line, button, column, frame, text_view
from dsh_guard.gui.widgets.words import say, tr

_CUT_SHORT = phrase("The last run was cut short, as dsh or the engine went away.")


class _Scores(QLabel):
    """It claims the height of its wrapped lines, which a splitter would not give it."""

    def __init__(self) -> None:
        super().__init__(wordWrap=True, textFormat=Qt.TextFormat.PlainText)
        self.setAlignment(Qt.AlignmentFlag.AlignTop)

    def show_lines(self, lines: list[str]) -> None:
        self.setText("\n".join(lines))
        self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()

    def _fit(self) -> None:
        self.setMinimumHeight(0)
        self.setMinimumHeight(max(0, self.heightForWidth(self.width())))


class Comparing(QWidget):
    paired = Signal()

    def __init__(
        self,
        workspace: Workspace,
        shelf: Shelf,
        models: Models,
        key: str,
        at_once: int,
        outcomes: tuple[str, str],
    ) -> None:
        super().__init__()
        self._workspace, self._shelf, self._models = workspace, shelf, models
        self.pairs: list[Pair] = []
        self.runner = Runner(workspace, at_once, self)
        self.editor = DraftEditor(workspace, key)
        self._scores = [_Scores(), _Scores()]
        for side, scored in zip(self.editor.sides, self._scores, strict=True):
            side.addWidget(scored)
        self._trouble = Banner("warning")
        self.run_all = button("", lambda: self._run(self._usual()), "primary")
        self.run_selected = button("", lambda: self._run(self.cases.table.selected()))
        self._cancel = button(tr("Cancel"), self.runner.cancel)
        self._bar = QProgressBar(textVisible=False)
        self._bar.setMaximumWidth(140)
        self._note = Line("muted")
        self.case = text_view(tr("Selected case"))
        lead = (self.run_all, self.run_selected, self._cancel, self._bar, self._note)
        verdicts = self.runner.verdicts
        self.cases = CaseList(
            shelf, verdicts, results.columns(verdicts, *outcomes), lead, self.case
        )
        self._below = column(self._trouble, self.cases)
        split = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=10)
        split.addWidget(self.editor)
        split.addWidget(frame(self._below))
        split.setSizes([430, 510])
        self.setLayout(column(split, margins=(0, 12, 0, 0)))
        self.editor.changed.connect(self.rebuild)
        self.cases.chosen.connect(self._show_selection)
        self.runner.ended.connect(self._sort_again)
        for signal in (self.runner.progressed, shelf.labelled, models.changed):
            signal.connect(self._show_results)

    def rebuild(self) -> None:
        self.pairs = self._pair()
        self.runner.recall(comparison.trials_of(self.pairs))
        self.cases.show_pairs(self.pairs)
        self._show_results()
        self.paired.emit()

    def _pair(self) -> list[Pair]:
        raise NotImplementedError

    def _usual(self) -> list[Pair]:
        """What the first button runs."""
        raise NotImplementedError

    def _run_names(self, calls: str, selected_calls: str) -> tuple[str, str]:
        raise NotImplementedError

    def _score(self, side: int, ran: Sequence[Result]) -> list[str]:
        raise NotImplementedError

    def _remark(self) -> str:
        raise NotImplementedError

    def _sections(self, pair: Pair) -> list[results.Section]:
        raise NotImplementedError

    def _run(self, pairs: list[Pair]) -> None:
        self.runner.start(comparison.trials_of(pairs))

    def _sort_again(self) -> None:
        if not self.cases.table.hasFocus():
            self.cases.fill()

    def _show_results(self) -> None:
        run, is_running = self.runner.run, self.runner.is_running
        if self._models.lack and run.trouble:  # the lack says why, for as long as it is true
            run.trouble = _CUT_SHORT if run.done < run.total else None
        for side, ran in enumerate(comparison.sides(self.pairs, self.runner.verdicts)):
            self._scores[side].show_lines(self._score(side, ran))
        self._trouble.set_text(self._models.lack or (say(run.trouble) if run.trouble else ""))
        for widget in (self._cancel, self._bar):
            widget.setVisible(is_running)
        self._bar.setRange(0, run.total)
        self._bar.setValue(run.done)
        progress = tr("{done} of {total} calls", done=run.done, total=run.total)
        self._note.set_text(progress if is_running else self._remark())
        self.cases.table.viewport().update()
        self._show_selection()

    def _show_selection(self) -> None:
        selected = self.cases.table.selected()
        results.show_sections(self.case, self._sections(selected[0]) if selected else [])
        offers = {self.run_all: self._usual(), self.run_selected: selected}
        names = self._run_names(*(self._offer(*one) for one in offers.items()))
        for run, name in zip(offers, names, strict=True):
            run.setText(name)

    def _offer(self, run: QPushButton, pairs: list[Pair]) -> str:
        """How many calls it would make."""
        count = len(needed(comparison.trials_of(pairs), self.runner.verdicts))
        run.setEnabled(self._models.has_dsh and count > 0 and bool(self.editor.text().strip()))
        run.setVisible(not self.runner.is_running and (run is self.run_all or count > 0))
        return tr("1 call") if count == 1 else tr("{count} calls", count=count)
