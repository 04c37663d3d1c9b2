"""One setting in a card: keeps its editor and the file in step, without losing either's edit."""

from collections.abc import Callable

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QApplication, QFrame

from dsh_guard.engine.phrases import GuardError, Phrase, verbatim
from dsh_guard.engine.settings.kinds import Price, Prompt, Value
from dsh_guard.engine.settings.layers import Resolved
from dsh_guard.engine.settings.schema import Option, Values
from dsh_guard.engine.settings.store import SettingsStore
from dsh_guard.engine.settings.tables import Table, merged
from dsh_guard.gui.models.settings import Action, OnDone
from dsh_guard.gui.models.workspace import Workspace
from dsh_guard.gui.settings.editors import (
    ChoiceEditor,
    SwitchEditor,
    choice_words,
    editor_for,
    value_words,
)
from dsh_guard.gui.settings.search import finds
from dsh_guard.gui.settings.table import TableEditor
from dsh_guard.gui.widgets.basics import Banner, button, column, label, row, show_text
from dsh_guard.gui.widgets.words import say, tip, tr


class Field(QFrame):
    settled = Signal()
    """A save or a reset has come to an end, whichever way."""

    def __init__(self, workspace: Workspace, option: Option) -> None:
        super().__init__()
        self.setObjectName("field")
        self.option = option
        self._settings = workspace.settings
        self._settings_file = workspace.home.settings
        self._base = self._settings.value(option.key)
        """The value that the editor was last given. Any other that it holds is the user's."""
        self._failure = ""
        self._running = 0
        self._save_again = self._file_was_broken = False
        kind = option.kind
        self.editor = TableEditor(option, kind) if isinstance(kind, Table) else editor_for(option)
        self._takes_amounts = isinstance(kind, Price | Table)
        self.editor.currency = self._settings.currency
        self.editor.show_value(self._base)
        self.editor.finished.connect(self.save)
        self.mark = label(tone="accent", scale=0.9)
        self.note = label(tone="muted", scale=0.9, wrap=True)
        self.error = label(tone="danger", wrap=True)
        self._reset = button(tr("Reset"), self._unset, "link")
        self._reset.setAccessibleName(tr("Reset {name}", name=self.editor.name))
        self.conflict = Banner(
            "warning",
            button(tr("Keep mine"), self._keep_mine),
            button(tr("Use the file's"), self._discard),
        )
        key = label(option.name, "muted", scale=0.85)
        key.setToolTip(tip(option.key))
        title = row(label(self.editor.name, bold=True), key, self.mark, None)
        words = column(title, label(say(option.shown.help), "muted", wrap=True), spacing=2)
        if isinstance(option.kind, Prompt | Table):
            body = column(row(words, self._reset), self.editor)
        else:
            line = row(words, self._reset, self.editor, spacing=10)
            line.setStretch(0, 1)
            body = column(line)
        self.setLayout(
            column(body, self.note, self.error, self.conflict, spacing=5, margins=(0, 8, 0, 8))
        )
        self._settings.changed.connect(self._settings_changed)
        self._follow_file()

    @property
    def is_saving(self) -> bool:
        return self._running > 0

    @property
    def is_edited(self) -> bool:
        return self.editor.is_composing or not self._holds(self._base)

    def matches(self, text: str, card: Phrase) -> bool:
        shown = self.option.shown
        return finds(text, card, shown.label, shown.help, verbatim(self.option.key))

    def save(self) -> None:
        if self.editor.is_composing:
            return
        self._save_again = self.is_saving
        if self.is_saving:
            return
        self._failure = ""
        if self.is_edited and not self.conflict.text():
            try:
                self._commit(self.editor.parsed())
            except GuardError as error:
                self._refuse(error.phrase)
        self._follow_file()

    def _commit(self, value: Value) -> None:
        """A kind of field may have something to ask first."""
        self._write(value)

    def _write(self, value: Value, along: Callable[[Resolved], Values] = lambda base: {}) -> None:
        """What goes `along` is worked out from the file as it is at the moment of writing."""
        key, base, entered = self.option.key, self._base, self.editor.entered()
        local = self.editor.currency
        written: list[bool] = []

        def write(store: SettingsStore) -> None:
            snapshot = store.load()
            # An edit a moment ago, to this value or its currency, is a conflict too.
            if self._takes_amounts and snapshot.currency_of_new_amounts(local) != local:
                return
            if snapshot.base.values[key] in (base, value):
                stated = snapshot.stated_with({key: value}, local)
                store.save(stated | along(snapshot.base) | {key: value} | snapshot.pinned_by(key))
                written.append(True)

        def done(failure: Phrase | None) -> None:
            if failure:
                self._refuse(failure)
            elif written and (self.editor.is_composing or self.editor.entered() != entered):
                self._base = self._settings.value(key)  # the user has typed on meanwhile
            elif written:
                self._take_files_value()

        self._run(write, done)

    def _refuse(self, cause: Phrase) -> None:
        if self.editor.entered() is None or isinstance(self.editor, SwitchEditor | ChoiceEditor):
            self._take_files_value()  # typed text is kept, but a switch must not lie
        self._failure = tr("Not saved. {cause}", cause=cause)
        self._file_was_broken = self._settings.snapshot.has_error

    def _unset(self) -> None:
        key = self.option.key

        def done(failure: Phrase | None) -> None:
            if failure:
                self._failure = tr("Not reset. {cause}", cause=failure)
            else:
                self._take_files_value()

        self._save_again = False
        self._run(lambda store: store.save(store.load().pinned_by(key), [key]), done)

    def _run(self, action: Action, done: OnDone) -> None:
        def finish(failure: Phrase | None) -> None:
            self._running -= 1
            done(failure)
            self._follow_file()
            if self._save_again and not self.is_saving:
                self.save()
            self.settled.emit()

        self._running += 1
        self._settings.run(self, action, finish)

    def _keep_mine(self) -> None:
        theirs = self._settings.value(self.option.key)
        try:
            mine = self.editor.parsed()
        except GuardError as error:  # the choice stays open until that is mended
            self._refuse(error.phrase)
            self._follow_file()
            return
        self.editor.currency = self._settings.currency
        if self._takes_amounts:
            is_table = isinstance(self.option.kind, Table)
            self.editor.show_value(merged(self._base, mine, theirs) if is_table else mine)
        self._base = theirs
        self.conflict.set_text("")
        self.save()

    def _discard(self) -> None:
        self._take_files_value()
        self._follow_file()

    def _take_files_value(self) -> None:
        self._base = self._settings.value(self.option.key)
        self._failure = ""
        self.editor.currency = self._settings.currency
        self.editor.show_value(self._base)

    def _holds(self, value: Value) -> bool:
        try:
            return self.editor.parsed() == value
        except GuardError:
            return False

    def _settings_changed(self) -> None:
        if self._file_was_broken and not self._settings.snapshot.has_error and not self.is_saving:
            self._file_was_broken, self._failure = False, ""
            if not self.editor.isAncestorOf(QApplication.focusWidget() or self):
                self.save()  # the user had finished with it, and now it can be written
        self._follow_file()

    def _follow_file(self) -> None:
        if self.is_saving:
            return
        value = self._settings.value(self.option.key)
        if self.editor.currency != self._settings.currency:
            if not self.is_edited:
                self._take_files_value()
            elif not self._takes_amounts:
                self.editor.currency = self._settings.currency
        if (
            value != self._base
            and (not self.is_edited or self._holds(value))
            and not self.editor.is_composing
        ):
            self._take_files_value()
        self.conflict.set_text(self._conflict_with(value))
        self._describe(value)

    def _conflict_with(self, value: Value) -> str:
        if self.editor.currency != (now := self._settings.currency):
            return tr(
                "While you were editing, the currency changed to: {name}", name=choice_words(now)
            )
        if value != self._base:
            theirs = value_words(self.option, value)[:300]
            return tr("While you were editing, the file changed this to: {value}", value=theirs)
        return ""

    def _describe(self, value: Value) -> None:
        snapshot, option = self._settings.snapshot, self.option
        source = snapshot.base.sources.get(option.key)
        ours = source == self._settings_file
        problems = [say(p["message"]) for p in snapshot.problems if p["key"] == option.key]
        notes = [tr("Set in {file}.", file=str(source))] if source and not ours else []
        notes += [
            tr(
                "Profile {name} uses {value}, from its own patch.",
                name=name,
                value=value_words(option, found)[:80],
            )
            for name, profile in snapshot.profiles.items()
            if (found := profile.values[option.key]) != value
        ]
        show_text(self.mark, "● " + tr("changed") if value != option.default else "")
        show_text(self.note, " ".join(notes))
        if not problems and (waiting := snapshot.waiting.get(option.key, value)) != value:
            said = tr(
                "Saved as {value}, which applies once the file's error is corrected.",
                value=value_words(option, waiting)[:80],
            )
            problems = [said]
        words = self._failure or "\n".join(problems)
        show_text(self.error, words, "danger" if self._failure or snapshot.has_error else "warning")
        self._reset.setVisible(ours or bool(problems))
