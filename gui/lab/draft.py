"""A draft of one prompt beside the saved one. Nothing here reaches live turns before Apply."""

import difflib
import json
import re
from contextlib import suppress
from functools import partial
from itertools import accumulate

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QColor, QShowEvent, QTextCursor
from PySide6.QtWidgets import QGridLayout, QPlainTextEdit, QTextEdit, QWidget

from dsh_guard.engine.phrases import GuardError
from dsh_guard.engine.settings import prompts
from dsh_guard.engine.settings.schema import OPTIONS, Values
from dsh_guard.engine.settings.store import SettingsStore
from dsh_guard.gui.models.workspace import Workspace
from dsh_guard.gui.widgets.basics import button, column, label, menu_button, row, text_view
from dsh_guard.gui.widgets.inputs import TextBox
from dsh_guard.gui.widgets.words import moment, tr

PAUSE_MS = 250
MOST_WORDS = 4000
"""Longer texts are compared by line: comparing by word would take too long."""
_WORD = re.compile(r"[A-Za-z0-9']+|.", re.DOTALL)
Span = tuple[int, int]


def differences(old: str, new: str) -> tuple[list[Span], list[Span]]:
    """What only `old` has and what only `new` has, in the UTF-16 positions that Qt counts."""
    sides = [_WORD.findall(text) for text in (old, new)]
    if max(map(len, sides)) > MOST_WORDS:
        sides = [text.splitlines(keepends=True) for text in (old, new)]
    left, right = (
        [0, *accumulate(len(part.encode("utf-16-le", "replace")) // 2 for part in side)]
        for side in sides
    )
    changes: list[list[int]] = []
    for tag, a, b, c, d in difflib.SequenceMatcher(None, sides[0], sides[1]).get_opcodes():
        if tag == "equal":
            continue
        if changes and sides[0][changes[-1][1] : a] == [" "]:
            a, _, c, _ = changes.pop()
        changes.append([a, b, c, d])
    return [(left[a], left[b]) for a, b, _, _ in changes], [
        (right[c], right[d]) for *_, c, d in changes
    ]


class DraftEditor(QWidget):
    changed = Signal()

    def __init__(self, workspace: Workspace, key: str) -> None:
        super().__init__()
        self._workspace = workspace
        self._key = key
        self._saved_text = self._kept = str(workspace.settings.value(key))
        self.along: Values = {}
        """Other settings that the draft changes."""
        self.saved = text_view(tr("Saved prompt"))
        self.draft = TextBox()
        self.draft.setAccessibleName(tr("Draft prompt"))
        self._state = label(tone="muted")
        self._apply = button(tr("Apply"), self._save, "primary")
        self._discard = button(tr("Discard"), self._drop)
        versions, self._versions = menu_button(tr("Earlier versions"))
        self._versions.aboutToShow.connect(self._list_versions)
        self._head = row(label(tr("Saved"), bold=True), None, versions)
        self.sides = column(spacing=2), column(spacing=2)
        """The room under each prompt."""
        heads = (
            self._head,
            row(label(tr("Draft"), bold=True), self._state, None, self._discard, self._apply),
        )
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setHorizontalSpacing(12)
        grid.setVerticalSpacing(6)
        grid.setRowStretch(1, 1)
        for side, text in enumerate((self.saved, self.draft)):
            text.setMinimumHeight(3 * self.fontMetrics().height())
            grid.addLayout(heads[side], 0, side)
            grid.addWidget(text, 1, side)
            grid.addLayout(self.sides[side], 2, side)
            grid.setColumnStretch(side, 1)
        self._pause = QTimer(self, singleShot=True, interval=PAUSE_MS)
        self._pause.timeout.connect(self.settle)
        self.draft.textChanged.connect(self._pause.start)
        self.draft.finished.connect(self.settle)
        self._is_recalled = False
        workspace.attempt(self._recall)
        self.draft.set_text(self._kept)
        self.saved.setPlainText(self._saved_text)
        workspace.settings.changed.connect(self._follow_saved)
        self._compare()

    def showEvent(self, event: QShowEvent) -> None:
        """A stored draft that could not be read comes back, unless there is a newer one by now."""
        if not (self._is_recalled or self.along) and self.text() == self._saved_text:
            with suppress(GuardError, OSError):  # the page says what is wrong with the file
                self._recall()
                self.draft.set_text(self._kept)
                self._compare()
                self.changed.emit()

    def text(self) -> str:
        return self.draft.text()

    def offer(self, action: QWidget) -> None:
        """Puts it above the saved prompt."""
        self._head.insertWidget(2, action)

    def set_along(self, values: Values) -> None:
        """They change together, or not at all."""
        if all(self._workspace.settings.value(key) == value for key, value in values.items()):
            values = {}
        if values != self.along:
            self.along, stored = values, json.dumps(values) if values else None
            self._workspace.attempt(
                lambda: self._workspace.lab.keep_draft(f"{self._key}+", stored),
                f"draft {self._key}+",
            )
            self._compare()
            self.changed.emit()

    def settle(self) -> bool:
        """Take in what has been typed. False if the draft could not be kept on disk."""
        self._pause.stop()
        if self.draft.composing:
            return True
        text, kept = self.text(), True
        if text != self._kept:
            stored = None if text == self._saved_text else text
            if kept := self._workspace.attempt(
                lambda: self._workspace.lab.keep_draft(self._key, stored), f"draft {self._key}"
            ):
                self._kept = text
            self._compare()
            self.changed.emit()
        return kept

    def _recall(self) -> None:
        stored = self._workspace.lab.draft(self._key)
        self.along = json.loads(self._workspace.lab.draft(f"{self._key}+") or "{}")
        self._kept, self._is_recalled = self._saved_text if stored is None else stored, True

    def _follow_saved(self) -> None:
        self.set_along(self.along)
        saved = str(self._workspace.settings.value(self._key))
        if saved != self._saved_text:
            had_draft = self.draft.composing or self.text() != self._saved_text
            self._saved_text = saved
            self.saved.setPlainText(saved)
            if not had_draft:
                self.draft.set_text(saved)
            if had_draft or self._is_recalled:
                self._kept = ""  # it is stored anew, or dropped if it has been applied
                self.settle()
            else:  # the file may hold one that is yet to be read
                self._kept = saved
                self._compare()
                self.changed.emit()

    def _compare(self) -> None:
        differs = self.text() != self._saved_text or bool(self.along)
        self._state.setText(tr("not applied") if differs else tr("same as saved"))
        self._apply.setEnabled(differs)
        self._discard.setEnabled(differs)
        removed, added = differences(self.saved.toPlainText(), self.draft.toPlainText())
        _highlight(self.saved, removed, added=False)
        _highlight(self.draft, added, added=True)

    def _save(self) -> None:
        changes = {self._key: self.text(), **self.along}

        def save(store: SettingsStore) -> None:
            """What is built in is not written out, unless a patch would then win."""
            usual = [key for key, value in changes.items() if value == OPTIONS[key].default]
            values = (store.save({}, usual) if usual else store.load()).base.values
            if rest := {key: value for key, value in changes.items() if value != values[key]}:
                store.save(rest)

        self._workspace.change(save, self._key)

    def _drop(self) -> None:
        self.set_along({})
        self.replace(self._saved_text)

    def replace(self, text: str) -> None:
        self.draft.selectAll()
        self.draft.insertPlainText(text)  # as an edit, so that Undo brings the draft back
        self.draft.set_text(text)
        self.settle()
        for view in (self.saved, self.draft):
            _show_first_difference(view)

    def _list_versions(self) -> None:
        self._versions.clear()
        for version in prompts.versions(self._workspace.home, self._key):
            words = " ".join(version["text"].split())
            brief = (words if len(words) < 70 else f"{words[:30]} … {words[-35:]}").replace(
                "&", "&&"
            )
            self._versions.addAction(
                f"{moment(version['since'])}   {brief}", partial(self.replace, version["text"])
            )
        self._versions.addAction(
            tr("Built-in wording"), partial(self.replace, str(OPTIONS[self._key].default))
        )


def _show_first_difference(view: QPlainTextEdit) -> None:
    cursor = view.textCursor()
    cursor.setPosition(next((one.cursor.selectionStart() for one in view.extraSelections()), 0))
    view.setTextCursor(cursor)
    view.centerCursor()


def _highlight(view: QPlainTextEdit, spans: list[Span], *, added: bool) -> None:
    selections = []
    for start, end in spans:
        selection = QTextEdit.ExtraSelection()
        selection.cursor = QTextCursor(view.document())
        selection.cursor.setPosition(start)
        selection.cursor.setPosition(end, QTextCursor.MoveMode.KeepAnchor)
        selection.format.setBackground(QColor(*((60, 180, 110) if added else (230, 70, 80)), 70))
        selection.format.setFontUnderline(added)
        selection.format.setFontStrikeOut(not added)
        selections.append(selection)
    view.setExtraSelections(selections)
