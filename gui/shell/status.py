"""The status line: whether dsh is guarded, and whether the saved settings are in force."""

from collections.abc import Callable

from PySide6.QtWidgets import QFrame

from dsh_guard.engine import standing
from dsh_guard.gui.models.workspace import Workspace
from dsh_guard.gui.widgets.basics import Line, button, label, row, show_text
from dsh_guard.gui.widgets.words import say, tr


def guarding_words(workspace: Workspace) -> tuple[str, str]:
    link = workspace.link
    count = link.state["dsh"] if link.state else 0
    if link.trouble:
        return "■ " + say(link.trouble), "danger"
    if not workspace.settings.connected:
        if count:
            return "○ " + tr(
                "Disconnected. An open dsh is guarded only until it or the engine exits."
            ), "warning"
        return "○ " + tr("Not connected: no turn is guarded."), "warning"
    if link.state is None:
        return "○ " + tr("Starting the engine…"), "muted"
    if not count:
        return "○ " + tr("Connected, but no dsh has checked in. Restart any that is open."), "muted"
    words, all_is_well = standing.guarding(link.state, workspace.settings.snapshot)
    return ("● " + say(words), "good") if all_is_well else ("▲ " + say(words), "warning")


class StatusLine(QFrame):
    def __init__(
        self, workspace: Workspace, on_connect: Callable[[], None], on_price: Callable[[str], None]
    ) -> None:
        super().__init__()
        self.setObjectName("status")
        self._workspace = workspace
        self.guarding = Line()
        self.settings = label()
        self._connect = button(tr("Connect…"), on_connect, "link")
        self._price = button(tr("Enter a price…"), lambda: on_price(self._unpriced()), "link")
        self.setLayout(
            row(
                self.guarding,
                self._price,
                self._connect,
                self.settings,
                spacing=12,
                margins=(16, 3, 16, 3),
            )
        )
        self.setMinimumHeight(self.fontMetrics().height() + 16)
        workspace.link.changed.connect(self._refresh)
        workspace.settings.changed.connect(self._refresh)
        self._refresh()

    def _unpriced(self) -> str:
        state = self._workspace.link.state
        gaps = state.get("gaps", []) if state else []
        return next((gap["model"] for gap in gaps if gap["lacks"] == "price"), "")

    def _refresh(self) -> None:
        settings, state = self._workspace.settings, self._workspace.link.state
        self.guarding.set_text(*guarding_words(self._workspace))
        self._price.setVisible(bool(self._unpriced()))
        self._connect.setVisible(not settings.connected)
        if settings.snapshot.has_error:
            show_text(
                self.settings,
                "■ " + tr("Settings have an error: last good values in force"),
                "danger",
            )
        elif state is None or not settings.connected:
            show_text(self.settings, "")
        elif state["settings"] != settings.snapshot.digest:
            applying = "" if standing.is_older(state) else tr("Applying the saved settings…")
            show_text(self.settings, applying, "muted")
        elif settings.snapshot.problems:
            show_text(self.settings, "▲ " + tr("Settings are in force, with a warning"), "warning")
        else:
            show_text(self.settings, "✓ " + tr("Saved settings are in force"), "muted")
