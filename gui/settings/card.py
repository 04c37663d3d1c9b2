"""A collapsible card of fields, with a summary of their values in its header."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QWidget

from dsh_guard.engine.phrases import Phrase
from dsh_guard.engine.settings.schema import (
    CURRENCY,
    JUDGE_MODEL,
    JUDGE_PROVIDER,
    OPTIONS,
    Settings,
)
from dsh_guard.gui.models.workspace import Workspace
from dsh_guard.gui.settings.currency import CurrencyField
from dsh_guard.gui.settings.field import Field
from dsh_guard.gui.settings.routes import RouteField
from dsh_guard.gui.widgets import theme
from dsh_guard.gui.widgets.basics import Line, button, column, frame, label, row
from dsh_guard.gui.widgets.words import joined, say, tr

_FIELDS = {CURRENCY: CurrencyField, JUDGE_PROVIDER: RouteField, JUDGE_MODEL: RouteField}


class Card(QFrame):
    def __init__(
        self,
        workspace: Workspace,
        name: str,
        title: Phrase,
        summarise: Callable[[Settings], str],
        extra: QWidget | None = None,
    ) -> None:
        super().__init__()
        self.setObjectName("card")
        self._settings = workspace.settings
        self._title, self._summarise = title, summarise
        self.fields = [
            _FIELDS.get(key, Field)(workspace, option)
            for key, option in OPTIONS.items()
            if option.shown.card == name
        ]
        self.summary = Line("muted")
        self._chevron = label()
        self.header = button("", tone="header")
        self.header.setCheckable(True)
        self.header.setAccessibleName(say(title))
        words = column(label(say(title), scale=1.15, bold=True), self.summary, spacing=2)
        inside = row(words, self._chevron, margins=(18, 13, 18, 13))
        inside.setStretch(0, 1)
        self.header.setLayout(inside)
        self.header.setMinimumHeight(inside.sizeHint().height())
        for child in self.header.findChildren(QWidget):
            child.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self._openers, self._extras = [self.header], [extra] if extra else []
        self._was_open: list[bool] = []
        plain = [field for field in self.fields if not field.option.shown.advanced]
        body = column(*plain, *self._extras, spacing=0, margins=(18, 0, 18, 6))
        if advanced := [field for field in self.fields if field not in plain]:
            self._advanced = frame(column(*advanced, spacing=0))
            self._advanced_button = button(tr("Advanced"), tone="header")
            self._advanced_button.setCheckable(True)
            self._advanced_button.toggled.connect(self._show_advanced)
            self._openers.append(self._advanced_button)
            self._extras.append(frame(row(self._advanced_button, margins=(0, 4, 0, 4)), "field"))
            body.addWidget(self._extras[-1])
            body.addWidget(self._advanced)
            self._show_advanced(False)
        self._body = frame(body)
        self.setLayout(column(self.header, self._body, spacing=0))
        self.header.toggled.connect(self._show_body)
        for signal in (self._settings.changed, *(field.settled for field in self.fields)):
            signal.connect(self._refresh)
        self._show_body(False)

    def save_edits(self) -> None:
        for field in self.fields:
            if field.is_edited:
                field.save()

    def unsaved(self) -> list[Field]:
        return [field for field in self.fields if field.is_edited and not field.is_saving]

    def show_matches(self, text: str) -> bool:
        """Leaves only the fields that match, and opens on them. With no text, all is as it was."""
        found = [field for field in self.fields if field.matches(text, self._title)]
        for field in self.fields:
            field.setVisible(field in found)
        for extra in self._extras:
            extra.setVisible(not text)
        if text:
            self._was_open = self._was_open or [one.isChecked() for one in self._openers]
        for opener, was_open in zip(self._openers, self._was_open, strict=False):
            opener.setChecked(was_open or bool(text))
        if not text:
            self._was_open = []
        self.setVisible(bool(found))
        return bool(found)

    def reveal(self, field: Field) -> None:
        self.header.setChecked(True)
        if field.option.shown.advanced:
            self._advanced_button.setChecked(True)

    def _show_body(self, shown: bool) -> None:
        if not shown:
            self.save_edits()
        self._body.setVisible(shown)
        self._chevron.setPixmap(theme.icon("up" if shown else "down").pixmap(14, 14))
        self._refresh()

    def _show_advanced(self, shown: bool) -> None:
        self._advanced.setVisible(shown)
        self._advanced_button.setIcon(theme.icon("down" if shown else "right"))

    def _refresh(self) -> None:
        unsaved = self._body.isHidden() and bool(self.unsaved())
        summary = self._summarise(self._settings.snapshot.settings)
        self.summary.set_text(
            joined(tr("Has an unsaved edit") if unsaved else "", summary),
            "danger" if unsaved else "muted",
        )
        self.header.setAccessibleDescription(self.summary.text())
