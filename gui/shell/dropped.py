"""Offers back the settings that another program has dropped from the file."""

from PySide6.QtCore import QTimer

from dsh_guard.gui.models.workspace import Workspace
from dsh_guard.gui.widgets.basics import Banner, button
from dsh_guard.gui.widgets.words import tr


class DroppedSettings(Banner):
    def __init__(self, workspace: Workspace) -> None:
        def settle(*, discard: bool) -> None:
            workspace.change(lambda store: store.restore(discard=discard), "restore")

        super().__init__(
            "warning",
            button(tr("Restore them"), lambda: settle(discard=False)),
            button(tr("Leave them out"), lambda: settle(discard=True)),
        )
        self._settings = workspace.settings
        self._settings.changed.connect(self._refresh)
        QTimer.singleShot(0, self, self._refresh)  # once it has a place in the window

    def _refresh(self) -> None:
        count = len(self._settings.snapshot.dropped)
        words = tr(
            "settings.yaml was written without your dsh-guard settings ({count}), so they no "
            "longer apply.",
            count=count,
        )
        self.set_text(words if count else "")
