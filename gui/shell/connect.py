"""The Connect dialog: what will change, and which limits to start with."""

from contextlib import nullcontext

from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QDialog, QWidget

from dsh_guard.engine.dsh import connection, doctor
from dsh_guard.engine.home import Home
from dsh_guard.engine.phrases import Phrase
from dsh_guard.engine.settings import presets
from dsh_guard.engine.settings.store import SettingsStore
from dsh_guard.gui.models.workspace import Workspace
from dsh_guard.gui.settings.presets import OWN, PresetChanges, PresetChoices
from dsh_guard.gui.shell.homes import Switch, UnguardedHome
from dsh_guard.gui.widgets.basics import Banner, button, column, label, row
from dsh_guard.gui.widgets.words import say, tr


class ConnectDialog(QDialog):
    def __init__(self, workspace: Workspace, switch: Switch, parent: QWidget) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(tr("Connect to dsh"))
        self._workspace = workspace
        self._switch = switch
        home = workspace.home
        changes = tr(
            "This adds one row to {patch}, and keeps its own files in {folder}. A preset "
            "goes to settings.yaml. Disconnect takes the row out again.",
            patch=str(home.patch),
            folder=str(home.guard),
        )
        self.choices = PresetChoices(side_by_side=False)
        self.changes = PresetChanges()
        self.originals, self.failure = Banner("warning"), Banner("danger")
        accept = self._accept = button(tr("Connect"), self._connect, "primary")
        self.setLayout(
            column(
                label(tr("Connect to dsh"), scale=1.3, bold=True),
                label(changes, wrap=True),
                UnguardedHome(home, self._switch_to),
                self.originals,
                self.choices,
                self.changes,
                self.failure,
                None,
                row(None, button(tr("Cancel"), self.reject), accept),
                spacing=16,
                margins=(24, 20, 24, 20),
            )
        )
        accept.setDefault(True)
        self.choices.chosen.connect(self._show_changes)
        has_own = presets.has_own_limits(workspace.settings.snapshot)
        self.choices.start_at(OWN if has_own else "recommended")
        found = [
            tr("{first} {more}", first=f.what, more=f.fix) for f in doctor.originals(home) if f.fix
        ]
        self.originals.set_text("\n".join(found))
        self.resize(540, self.heightForWidth(540))

    def _show_changes(self) -> None:
        self.changes.show_choice(self.choices.choice, self._workspace.settings)

    def _connect(self) -> None:
        chosen = self.choices.choice

        def connect(store: SettingsStore) -> None:
            with nullcontext() if chosen == OWN else presets.ahead_of_connecting(chosen, store):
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
