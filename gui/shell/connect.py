"""The Connect dialog: what will change, and which limits to start with."""

from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QDialog, QRadioButton, QWidget

from dsh_guard.engine.dsh import connection, doctor
from dsh_guard.engine.home import Home
from dsh_guard.engine.phrases import Phrase
from dsh_guard.engine.settings import presets
from dsh_guard.engine.settings.schema import CALLS, STEPS, TOKENS
from dsh_guard.engine.settings.store import SettingsStore
from dsh_guard.gui.models.workspace import Workspace
from dsh_guard.gui.shell.homes import Switch, UnguardedHome
from dsh_guard.gui.widgets import theme
from dsh_guard.gui.widgets.basics import Banner, button, column, label, row
from dsh_guard.gui.widgets.words import compact, say, tr


class ConnectDialog(QDialog):
    def __init__(self, workspace: Workspace, switch: Switch, parent: QWidget) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(tr("Connect to dsh"))
        self._workspace = workspace
        self._switch = switch
        home = workspace.home
        changes = tr(
            "This adds one row to {patch}, and keeps its own files in {folder}. Limits other "
            "than the baseline go to settings.yaml. Disconnect takes the row out again.",
            patch=str(home.patch),
            folder=str(home.guard),
        )
        self.choices: dict[str, QRadioButton] = {}
        options = column(spacing=10)
        for name, title, about in self._presets():
            choice = self.choices[name] = QRadioButton(title)
            choice.setFont(theme.font(bold=True))
            choice.setAccessibleDescription(about)
            options.addLayout(
                column(
                    choice, row(label(about, "muted", wrap=True), margins=(22, 0, 0, 0)), spacing=0
                )
            )
        next(iter(self.choices.values())).setChecked(True)
        self.originals, self.failure = Banner("warning"), Banner("danger")
        accept = self._accept = button(tr("Connect"), self._connect, "primary")
        self.setLayout(
            column(
                label(tr("Connect to dsh"), scale=1.3, bold=True),
                label(changes, wrap=True),
                UnguardedHome(home, self._switch_to),
                self.originals,
                options,
                self.failure,
                None,
                row(None, button(tr("Cancel"), self.reject), accept),
                spacing=16,
                margins=(24, 20, 24, 20),
            )
        )
        accept.setDefault(True)
        found = [f"{say(f.what)} {say(f.fix)}" for f in doctor.originals(home) if f.fix]
        self.originals.set_text("\n".join(found))
        self.resize(540, self.heightForWidth(540))

    def _presets(self) -> list[tuple[str, str, str]]:
        baseline, roomy = presets.PRESETS["baseline"], presets.PRESETS["roomy"]
        choices = [
            (
                "baseline",
                tr("Baseline limits"),
                tr(
                    "{steps} steps and {calls} tool calls a turn. Tight: long tasks will be "
                    "stopped.",
                    steps=str(baseline[STEPS]),
                    calls=str(baseline[CALLS]),
                ),
            ),
            (
                "roomy",
                tr("Roomier, with a token ceiling"),
                tr(
                    "{steps} steps, {calls} tool calls and {tokens} tokens a turn.",
                    steps=str(roomy[STEPS]),
                    calls=str(roomy[CALLS]),
                    tokens=compact(int(roomy[TOKENS] or 0)),
                ),
            ),
            (
                "watch",
                tr("Watch only"),
                tr("Meters and history, with no limit enforced. Loop continue still steers."),
            ),
        ]
        if presets.has_own_limits(self._workspace.settings.snapshot):
            choices.insert(0, ("keep", tr("Keep my limits"), tr("The ones on the Settings page.")))
        return choices

    def _connect(self) -> None:
        chosen = next(name for name, choice in self.choices.items() if choice.isChecked())

        def connect(store: SettingsStore) -> None:
            if chosen != "keep" and (changes := presets.changes(chosen, store.load())):
                store.save(changes)
            connection.connect(store.home)

        self._accept.setEnabled(False)
        self._workspace.settings.run(self, connect, self._connected)

    def _connected(self, failure: Phrase | None) -> None:
        if failure:
            self._accept.setEnabled(True)
            self.failure.set_text(say(failure))
        else:
            self.accept()

    def _switch_to(self, home: Home) -> None:
        self.reject()
        self._switch(home)

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.LayoutRequest:  # a banner has come or gone
            self.resize(self.width(), self.heightForWidth(self.width()))
        return super().event(event)
