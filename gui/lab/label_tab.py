"""One ending at a time, in full, to label with a key."""

from itertools import zip_longest

from PySide6.QtCore import Signal
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QWidget

from dsh_guard.engine.guards.judge import Ending
from dsh_guard.engine.lab.runs import Verdicts
from dsh_guard.gui.lab import results
from dsh_guard.gui.lab.case_list import CaseList
from dsh_guard.gui.lab.shelf import Shelf
from dsh_guard.gui.widgets.basics import Line, button, column, frame, label, text_view
from dsh_guard.gui.widgets.words import tr

SHOWN_STEPS = 6


def _steps(ending: Ending) -> list[str]:
    return [
        tr("{tools} (failed: {failed})", tools=tools, failed=failed) if failed else tools
        for tools, failed in zip_longest(ending["tools"], ending.get("failed", []))
        if tools
    ]


class LabelTab(QWidget):
    """It shows no verdict, which would sway the label."""

    wants_endings = Signal()

    def __init__(self, shelf: Shelf, verdicts: Verdicts) -> None:
        super().__init__()
        self._shelf = shelf
        self._shown = ""
        self.request = text_view(tr("What was asked and done"))
        self.ending = text_view(tr("The model's last message"))
        self._about, self._count = label(tone="muted", wrap=True), Line("muted")
        reader = column(
            self._about,
            self.request,
            label(self.ending.accessibleName(), bold=True),
            self.ending,
            spacing=6,
        )
        reader.setStretch(1, 2)
        reader.setStretch(3, 3)
        lead = (button(tr("Add from History"), self.wants_endings.emit), self._count)
        columns = results.case_columns(verdicts)
        self.cases = CaseList(shelf, verdicts, columns, lead, frame(reader), is_for_labels=True)
        self.setLayout(column(self.cases, margins=(0, 12, 0, 0)))
        self.cases.chosen.connect(self._show_case)

    def _show_case(self) -> None:
        own = [case for case in self._shelf.cases if not case.is_example]
        done = sum(case.label is not None for case in own)
        self._count.set_text(
            tr("{count} of your {total} endings are labelled", count=done, total=len(own))
            if own
            else tr("The lab has none of your own endings yet")
        )
        case = next((pair.case for pair in self.cases.table.selected()), None)
        self.ending.setPlaceholderText(
            tr("That was the last. Select an ending to change its label.")
            if self.cases.table.contents.rows
            else tr("No case matches the filter.")
        )
        self._about.setText(results.about(case, self._shelf.scenes) if case else "")
        if self._shown == (shown := case.id if case else ""):
            return
        self._shown, sections = shown, []
        if case:
            ending = case.ending
            sections = [
                (tr("Request"), ending["request"]),
                (tr("Open todos"), "\n".join(f"○ {todo}" for todo in ending.get("todos", []))),
                (tr("Last steps"), " → ".join(_steps(ending)[-SHOWN_STEPS:])),
            ]
        results.show_sections(self.request, [one for one in sections if one[1]])
        self.ending.setPlainText(case.ending["text"] if case else "")
        self.ending.moveCursor(QTextCursor.MoveOperation.End)  # how it ends is what counts
