"""The ways that cases come into the lab, and leave it."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QDialog, QFileDialog, QLineEdit, QMenu, QWidget

from dsh_guard.engine import region
from dsh_guard.engine.history.endings import Offer
from dsh_guard.engine.lab import case_files, cases
from dsh_guard.engine.lab.cases import Case
from dsh_guard.engine.lab.store import examples
from dsh_guard.engine.phrases import GuardError, explain
from dsh_guard.gui.lab.results import label_names
from dsh_guard.gui.lab.shelf import Shelf
from dsh_guard.gui.models.background import in_background
from dsh_guard.gui.models.history import HistoryWorker
from dsh_guard.gui.models.workspace import Workspace
from dsh_guard.gui.widgets.basics import Banner, button, column, label, row
from dsh_guard.gui.widgets.inputs import Picker, TextBox
from dsh_guard.gui.widgets.saving import path_to_save
from dsh_guard.gui.widgets.words import joined, say, tr

FROM_HISTORY = 200


class Sources(QObject):
    added = Signal()
    said = Signal(str, str)
    """What happened, and its tone."""

    def __init__(
        self, workspace: Workspace, shelf: Shelf, history: HistoryWorker, menu: QMenu, page: QWidget
    ) -> None:
        super().__init__(page)
        self._workspace = workspace
        self._shelf = shelf
        self._history = history
        self._page = page
        menu.addAction(tr("Add from History"), self.add_from_history)
        menu.addAction(tr("Add the endings judged in Live"), self._add_live)
        menu.addAction(tr("Paste an ending…"), self._paste)
        menu.addAction(tr("Add the built-in examples"), lambda: self._add(examples()))
        menu.addSeparator()
        menu.addAction(tr("Import JSON or CSV…"), self._import)
        menu.addAction(tr("Export JSON Lines…"), self._export)

    def add_from_history(self) -> None:
        self.said.emit(tr("Reading dsh's logs…"), "muted")
        self._history.ask("import", lambda _: None)
        self._history.ask(
            "offer",
            self._take_offer,
            known=[case.id for case in self._shelf.cases],
            most=max(1, min(FROM_HISTORY, cases.MAX_CASES - len(self._shelf.cases))),
            without_tools=self._workspace.settings.snapshot.settings.loop.judge_first_step,
        )

    def _take_offer(self, offer: Offer) -> None:
        more = tr("History has {count} more", count=offer["left"]) if offer["left"] else ""
        self._add([Case(ending, None, "history") for ending in offer["endings"]], more)

    def _add(self, found: list[Case], remark: str = "") -> None:
        self._workspace.attempt(lambda: self._store(found, remark), "add cases")

    def _store(self, found: list[Case], remark: str = "", tone: str = "good") -> None:
        before = {case.id: case.label for case in self._shelf.cases}
        count = self._shelf.add(found)
        changed = sum(before.get(c.id, c.label) != c.label for c in self._shelf.cases)
        known = tr("already here: {count}", count=len(found) - count) * (count < len(found))
        relabelled = tr("labels changed: {count}", count=changed) if changed else ""
        new = tr("New cases: {count}", count=count)
        self.said.emit(joined(new, remark, known, relabelled), tone)
        if count:
            self.added.emit()

    def _paste(self) -> None:
        PasteDialog(self._page, lambda case: self._store([case])).open()

    def _add_live(self) -> None:
        evaluations = reversed(self._workspace.turns.evaluations)
        self._add([Case(one["ending"], None, "live") for one in evaluations if one["ending"]])

    def _import(self) -> None:
        name, _ = QFileDialog.getOpenFileName(
            self._page,
            tr("Import cases"),
            "",
            "JSON, CSV (*.jsonl *.json *.csv *.tsv *.txt);;* (*)",
        )

        def read() -> case_files.Read | GuardError:
            try:
                return case_files.read(
                    Path(name), in_chinese=region.is_chinese(self._workspace.home)
                )
            except GuardError as error:
                return error

        if name:
            in_background(self, read, self._take_file)

    def _take_file(self, read: case_files.Read | GuardError) -> None:
        if isinstance(read, GuardError):
            self._workspace.tell("import", read.phrase)
            return
        names, lines = ", ".join(read.ignored[:10]), ", ".join(map(str, read.overruled[:10]))
        remark = joined(
            names and tr("not understood, and left out: {names}", names=names),
            lines and tr("lines that contradict an earlier label: {lines}", lines=lines),
        )
        tone = "warning" if remark else "good"
        self._workspace.attempt(lambda: self._store(read.cases, remark, tone), "import")

    def _export(self) -> None:
        name = path_to_save(self._page, tr("Export cases"), "cases.jsonl", "JSON Lines")
        if name and self._workspace.attempt(
            lambda: case_files.write(Path(name), self._workspace.lab.cases()), "export"
        ):
            self.said.emit(tr("Exported to {file}", file=name), "good")


class PasteDialog(QDialog):
    """It stays open, with its text, if `keep` raises."""

    def __init__(self, parent: QWidget, keep: Callable[[Case], None]) -> None:
        super().__init__(parent)
        self._keep, self._failure = keep, Banner("danger")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(tr("Paste an ending"))
        self.resize(560, 440)
        self.text, self.request, self.tools = TextBox(), QLineEdit(), QLineEdit()
        self.tools.setText("read")  # the judge is asked only about a turn that used a tool
        self.verdict = Picker(label_names())
        form = column(spacing=12, margins=(24, 20, 24, 20))
        for title, widget in (
            (tr("The model's last message"), self.text),
            (tr("What the user asked (optional)"), self.request),
            (tr("The tool of each earlier step, with commas between"), self.tools),
            (tr("Label"), self.verdict),
        ):
            widget.setAccessibleName(title)
            form.addLayout(column(label(title, bold=True), widget, spacing=4))
        self._add = button(tr("Add case"), self._submit, "primary")
        form.addWidget(self._failure)
        form.addLayout(row(None, button(tr("Cancel"), self.reject), self._add))
        self.setLayout(form)
        self._add.setDefault(True)
        self.text.textChanged.connect(self._check)
        self._check()

    def _submit(self) -> None:
        tools = cases.names_in(self.tools.text())
        ending = cases.ending_from(self.request.text(), tools, self.text.text())
        try:
            self._keep(Case(ending, self.verdict.currentData(), "pasted"))
        except (GuardError, OSError) as error:
            self._failure.set_text(say(explain(error)))
        else:
            self.accept()

    def _check(self) -> None:
        self._add.setEnabled(bool(self.text.text().strip()))
