"""The ways that cases come into the lab, and leave it."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QDialog, QFileDialog, QLineEdit, QMenu, QWidget

from dsh_guard.engine.guards.judge import Ending
from dsh_guard.engine.lab import cases
from dsh_guard.engine.lab.cases import Case, Origin
from dsh_guard.engine.lab.store import examples
from dsh_guard.gui.models.history import HistoryWorker
from dsh_guard.gui.models.workspace import Workspace
from dsh_guard.gui.widgets.basics import button, column, label, row
from dsh_guard.gui.widgets.inputs import Picker, TextBox
from dsh_guard.gui.widgets.words import tr

FROM_HISTORY = 30


class Sources(QObject):
    done = Signal(str)
    """The cases may have changed; the text says what happened."""

    def __init__(
        self, workspace: Workspace, history: HistoryWorker, menu: QMenu, parent: QWidget
    ) -> None:
        super().__init__(parent)
        self._workspace = workspace
        self._history = history
        self._parent = parent
        menu.addAction(tr("Paste an ending…"), self._paste)
        menu.addAction(tr("Add the endings judged in Live"), self._add_live)
        menu.addAction(
            tr("Add the newest {count} endings from History", count=FROM_HISTORY), self._ask_history
        )
        menu.addAction(tr("Add the built-in examples"), lambda: self._add(examples))
        menu.addSeparator()
        menu.addAction(tr("Import JSON Lines…"), self._import)
        menu.addAction(tr("Export JSON Lines…"), self._export)

    def _add(self, found: Callable[[], list[Case]]) -> None:
        def add() -> None:
            self.done.emit(tr("New cases: {count}", count=self._workspace.lab.add(found())))

        self._workspace.attempt(add)

    def _add_endings(self, endings: list[Ending], origin: Origin) -> None:
        self._add(lambda: [Case(ending, None, origin) for ending in endings])

    def _paste(self) -> None:
        dialog = PasteDialog(self._parent)
        dialog.accepted.connect(lambda: self._add(lambda: [dialog.case()]))
        dialog.open()

    def _add_live(self) -> None:
        evaluations = reversed(self._workspace.turns.evaluations)
        self._add_endings([e["ending"] for e in evaluations if e["ending"]], "live")

    def _ask_history(self) -> None:
        self._history.ask("import", lambda _: None)
        self._history.ask(
            "recent_endings",
            lambda endings: self._add_endings(endings, "history"),
            most=FROM_HISTORY,
        )

    def _import(self) -> None:
        name, _ = QFileDialog.getOpenFileName(
            self._parent, tr("Import cases"), "", "JSON Lines (*.jsonl);;* (*)"
        )
        if name:
            self._add(lambda: cases.read_lines(Path(name)))

    def _export(self) -> None:
        name, _ = QFileDialog.getSaveFileName(
            self._parent, tr("Export cases"), "cases.jsonl", "JSON Lines (*.jsonl)"
        )
        if name and self._workspace.attempt(
            lambda: cases.write_lines(Path(name), self._workspace.lab.cases())
        ):
            self.done.emit(tr("Exported to {file}", file=name))


class PasteDialog(QDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(tr("Paste an ending"))
        self.resize(560, 440)
        self.text, self.request, self.tools = TextBox(), QLineEdit(), QLineEdit()
        self.tools.setText("read")  # the judge is asked only about a turn that used a tool
        self.verdict = Picker(
            {"continue": tr("Should continue"), "finished": tr("Finished"), None: tr("No label")}
        )
        form = column(spacing=12, margins=(24, 20, 24, 20))
        for title, widget in (
            (tr("The model's last message"), self.text),
            (tr("What the user asked (optional)"), self.request),
            (tr("The tool of each earlier step, with commas between"), self.tools),
            (tr("Label"), self.verdict),
        ):
            widget.setAccessibleName(title)
            form.addLayout(column(label(title, bold=True), widget, spacing=4))
        self._add = button(tr("Add case"), self.accept, "primary")
        form.addLayout(row(None, button(tr("Cancel"), self.reject), self._add))
        self.setLayout(form)
        self._add.setDefault(True)
        self.text.textChanged.connect(self._check)
        self._check()

    def case(self) -> Case:
        tools = [
            name.strip() for name in self.tools.text().replace("，", ",").split(",") if name.strip()
        ]
        ending = cases.ending_from(self.request.text(), tools, self.text.text())
        return Case(ending, self.verdict.currentData(), "pasted")

    def _check(self) -> None:
        self._add.setEnabled(bool(self.text.text().strip()))
