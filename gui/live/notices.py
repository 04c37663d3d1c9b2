"""Says plainly when limits are not being enforced in full, and for how much longer."""

import time

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from dsh_guard.engine import standing
from dsh_guard.engine.protocol.commands import Pause, PauseSession
from dsh_guard.engine.settings.schema import ON_LIMIT
from dsh_guard.gui.models.workspace import Workspace
from dsh_guard.gui.widgets.basics import Banner, button, column
from dsh_guard.gui.widgets.words import duration, say, title_words, tr


class EnforcementNotices(QWidget):
    def __init__(self, workspace: Workspace, parent: QWidget) -> None:
        super().__init__(parent)
        self._workspace = workspace
        self._watching = Banner("warning", button(tr("Enforce limits"), self._enforce))
        self._paused = Banner("warning", button(tr("Resume limits"), self._resume))
        self._sessions = Banner("warning", button(tr("Resume limits"), self._resume_sessions))
        self._restart = Banner("warning")
        self.setLayout(column(self._watching, self._paused, self._sessions, self._restart))
        self._clock = QTimer(self, singleShot=True, interval=1000)
        self._clock.timeout.connect(self._refresh)
        workspace.settings.changed.connect(self._refresh)
        workspace.link.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        state = self._workspace.link.state
        watching = standing.watching(self._workspace.settings.snapshot)
        until = state and state["paused_until"]
        titles = (
            [title_words(title) for title in state["paused_sessions"].values()] if state else []
        )
        self._watching.set_text(say(watching) if watching else "")
        left = duration((until or 0) - time.time())
        self._paused.set_text(
            tr("All limits are paused. They come back in {left}.", left=left) if until else ""
        )
        self._sessions.set_text(
            tr("Limits are paused until these sessions close: {titles}", titles=", ".join(titles))
            if titles
            else ""
        )
        restart = state and standing.restart_advice(state["pid"], state)
        self._restart.set_text(say(restart) if restart else "")
        self.setVisible(bool(watching or until or titles or restart))
        if until:
            self._clock.start()

    def _enforce(self) -> None:
        self._workspace.save({ON_LIMIT: "block"})

    def _resume(self) -> None:
        self._workspace.link.request(self, Pause(0))

    def _resume_sessions(self) -> None:
        link = self._workspace.link
        for session in link.state["paused_sessions"] if link.state else ():
            link.request(self, PauseSession(session, False))
