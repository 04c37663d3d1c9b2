"""Choosing a preset: what each is for, and what it would change."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QButtonGroup, QFrame, QRadioButton, QWidget

from dsh_guard.engine.phrases import phrase
from dsh_guard.engine.settings import presets
from dsh_guard.engine.settings.schema import CALLS, LOOP_ON, OPTIONS, STEPS
from dsh_guard.gui.models.settings import SettingsModel
from dsh_guard.gui.models.workspace import Workspace
from dsh_guard.gui.settings.editors import value_words
from dsh_guard.gui.settings.search import finds
from dsh_guard.gui.widgets import theme
from dsh_guard.gui.widgets.basics import button, column, frame, label, row, show_text
from dsh_guard.gui.widgets.words import say, tr

OWN = "keep"
_TITLE = phrase("Preset")
_DESCRIBED = {
    "recommended": (
        phrase("Recommended"),
        phrase("Lets long work run, stops what is stuck, and asks you at a limit."),
    ),
    "baseline": (
        phrase("Baseline"),
        phrase(
            "{steps} steps and {calls} tool calls a turn. Tight: long tasks will be stopped.",
            steps=str(presets.PRESETS["baseline"][STEPS]),
            calls=str(presets.PRESETS["baseline"][CALLS]),
        ),
    ),
    "watch": (phrase("Watch only"), phrase("Meters and history. Nothing is stopped or steered.")),
    OWN: (phrase("My own settings"), phrase("Changes nothing.")),
}


class PresetChanges(QWidget):
    """What a choice would change, a line for each setting, and whether the judge would be paid."""

    def __init__(self) -> None:
        super().__init__()
        self.names, self.values = label(tone="muted"), label()
        self._title = label(tr("This will change"), bold=True)
        self._judge = label(say(presets.PAID_JUDGE), wrap=True)
        lines = row(self.names, self.values, None, spacing=16)
        self.setLayout(column(self._title, lines, self._judge, spacing=6))

    def show_choice(self, name: str, settings: SettingsModel) -> bool:
        """Returns whether it would change anything."""
        old, currency = settings.snapshot.base.values, settings.currency
        written = {} if name == OWN else presets.changes(name, settings.snapshot, currency)
        changes = {key: value for key, value in written.items() if value != old[key]}
        steps = [
            " → ".join(value_words(OPTIONS[key], value, currency) for value in (old[key], new))
            for key, new in changes.items()
        ]
        show_text(self.names, "\n".join(say(OPTIONS[key].shown.label) for key in changes))
        show_text(self.values, "\n".join(steps))
        self._title.setVisible(bool(changes))
        self._judge.setVisible(bool((old | changes)[LOOP_ON]))
        return bool(changes)


class PresetChoices(QWidget):
    chosen = Signal()

    def __init__(self, *, side_by_side: bool) -> None:
        super().__init__()
        self.buttons: dict[str, QRadioButton] = {}
        self._parts: dict[str, QWidget] = {}
        self._group = QButtonGroup(self)
        for name, described in _DESCRIBED.items():
            title, about = map(say, described)
            choice = self.buttons[name] = QRadioButton(title)
            choice.setFont(theme.font(bold=True))
            choice.setAccessibleDescription(about)
            self._group.addButton(choice)
            words = row(label(about, "muted", wrap=True), margins=(22, 0, 0, 0))
            self._parts[name] = frame(column(choice, words, None, spacing=0))
        layout = (row if side_by_side else column)(spacing=10)
        for part in self._parts.values():
            layout.addWidget(part, int(side_by_side))
        self.setLayout(layout)
        self._group.buttonToggled.connect(self.chosen)

    @property
    def choice(self) -> str:
        return next((name for name, one in self.buttons.items() if one.isChecked()), OWN)

    def start_at(self, name: str) -> None:
        self._parts[OWN].setHidden(name != OWN)
        self.buttons[name].setChecked(True)
        for one in self.buttons.values():  # Tab lands on the choice, and arrows reach the rest
            policy = Qt.FocusPolicy.StrongFocus if one.isChecked() else Qt.FocusPolicy.ClickFocus
            one.setFocusPolicy(policy)


class PresetCard(QFrame):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.setObjectName("card")
        self._workspace = workspace
        self._in_force = ""
        self.choices = PresetChoices(side_by_side=True)
        self.changes = PresetChanges()
        buttons = row(
            button(tr("Cancel"), self._cancel), button(tr("Apply preset"), self._apply, "primary")
        )
        preview = row(self.changes, column(None, buttons), spacing=20, margins=(0, 10, 0, 0))
        preview.setStretch(0, 1)
        self._preview = frame(preview, "field")
        title = label(say(_TITLE), scale=1.15, bold=True)
        self.setLayout(column(title, self.choices, self._preview, margins=(18, 13, 18, 13)))
        self.choices.chosen.connect(self._show_changes)
        workspace.settings.changed.connect(self._refresh)
        self._refresh()

    def show_matches(self, text: str) -> bool:
        offered = (_DESCRIBED[name] for name in presets.PRESETS)
        self.setVisible(is_found := any(finds(text, _TITLE, *words) for words in offered))
        return is_found

    def _refresh(self) -> None:
        in_force = presets.in_force(self._workspace.settings.snapshot) or OWN
        if in_force != self._in_force:
            self._in_force = in_force
            self.choices.start_at(in_force)
        self._show_changes()

    def _show_changes(self) -> None:
        settings = self._workspace.settings
        self._preview.setVisible(self.changes.show_choice(self.choices.choice, settings))

    def _cancel(self) -> None:
        self.choices.start_at(self._in_force)

    def _apply(self) -> None:
        name = self.choices.choice
        self._workspace.change(lambda store: presets.apply(name, store), "preset")
