"""The Live page."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

from PySide6.QtCore import QProcess, Qt, QTimer
from PySide6.QtWidgets import QSplitter, QWidget

from dsh_guard.engine import pause
from dsh_guard.engine.dsh import launch
from dsh_guard.engine.protocol.commands import Pause
from dsh_guard.engine.settings.schema import DEBUG, OPTIONS
from dsh_guard.gui.live.notices import EnforcementNotices
from dsh_guard.gui.live.today import Today
from dsh_guard.gui.models.workspace import Workspace
from dsh_guard.gui.widgets import theme
from dsh_guard.gui.widgets.basics import (
    button,
    column,
    frame,
    heading,
    label,
    row,
    scrolling,
)
from dsh_guard.gui.widgets.page import Page
from dsh_guard.gui.widgets.switch import Switch
from dsh_guard.gui.widgets.words import say, tip, tr

if TYPE_CHECKING:
    from dsh_guard.gui.live.away import AwayCard
    from dsh_guard.gui.live.board import Board
    from dsh_guard.gui.live.debug import DebugLog

DEMO_START_MS = 5000


class LivePage(Page):
    def __init__(self, workspace: Workspace, on_connect: Callable[[], None]) -> None:
        super().__init__()
        self._workspace = workspace
        self.today = Today(workspace)
        self._debug = Switch(tr("Debug"), labelled=True)
        self._debug.setToolTip(tip(say(OPTIONS[DEBUG].shown.help)))
        self._debug.clicked.connect(self._set_debug)
        self._pause = button(tr("Pause limits for an hour"), self._pause_limits)
        self._connect = button(tr("Connect…"), on_connect, "primary")
        self._demo = button(tr("Try the demo"), self._open_demo)
        self._headline = label(scale=1.25, bold=True)
        self._advice = label(tone="muted", wrap=True)
        self._empty = self._empty_state()
        self._content = column(self._empty, margins=(24, 0, 24, 12))
        self._split = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        self._split.addWidget(scrolling(self._content))
        top = row(heading(tr("Live")), self.today, self._debug, self._pause, spacing=16)
        top.setStretch(1, 1)
        self._header = column(
            top, EnforcementNotices(workspace, self), spacing=8, margins=(24, 14, 24, 4)
        )
        layout = column(self._header, self._split, spacing=0)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        for signal in (workspace.settings.changed, workspace.link.changed, workspace.away.changed):
            signal.connect(self._refresh)
        workspace.turns.task_changed.connect(self._first_task)
        self._refresh()

    # These three are built when first wanted, so that the window opens sooner.

    @cached_property
    def board(self) -> "Board":
        from dsh_guard.gui.live.board import Board

        self._empty.hide()
        self._content.addWidget(board := Board(self._workspace))
        return board

    @cached_property
    def away(self) -> "AwayCard":
        from dsh_guard.gui.live.away import AwayCard

        self._header.addWidget(card := AwayCard(self._workspace, self))
        return card

    @cached_property
    def debug_log(self) -> "DebugLog":
        from dsh_guard.gui.live.debug import DebugLog

        self._split.addWidget(log := DebugLog(self._workspace.turns))
        self._split.setSizes([600, 300])
        return log

    def _first_task(self) -> None:
        if not self._empty.isHidden():
            self.board.show()

    def _empty_state(self) -> QWidget:
        logo = label()
        logo.setPixmap(theme.icon("app").pixmap(56, 56))
        for centred in (logo, self._headline, self._advice):
            centred.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._advice.setFixedWidth(440)
        buttons = row(None, self._connect, self._demo, None)
        advice = row(None, self._advice, None)
        return frame(
            column(
                None, logo, self._headline, advice, buttons, None, spacing=14, margins=(0, 0, 0, 40)
            )
        )

    def _refresh(self) -> None:
        workspace = self._workspace
        debug, connected = bool(workspace.settings.value(DEBUG)), workspace.settings.connected
        state = workspace.link.state
        self._debug.setChecked(debug)
        if debug or self._split.count() > 1:
            self.debug_log.setVisible(debug)
        enforcing = workspace.settings.snapshot.enforces("")
        self._pause.setVisible(connected and enforcing and not (state and state["paused_until"]))
        if workspace.turns.tasks:
            self._first_task()
        if workspace.away.report:
            self.away.show()
        self._connect.setVisible(not connected)
        self._demo.setVisible(not workspace.is_demo)
        if workspace.is_demo:
            headline, advice = (
                tr("Starting dsh"),
                tr("The first scripted turn begins in a few seconds."),
            )
        elif connected:
            headline = tr("No task is running")
            advice = tr(
                "Send a message in dsh, and its task appears here. You can close this window: "
                "the guards stay on."
            )
        else:
            headline = tr("Guard your dsh")
            advice = tr(
                "Stop turns that run away, and steer on those that stop halfway. Connect once, "
                "and every dsh profile is guarded."
            )
        self._headline.setText(headline)
        self._advice.setText(advice)

    def _set_debug(self, on: bool) -> None:
        self._workspace.save({DEBUG: on})

    def _pause_limits(self) -> None:
        self._workspace.link.request(self, Pause(pause.USUAL_SECONDS))

    def _open_demo(self) -> None:
        from dsh_guard.engine.demo.run import NO_RUNTIME, has_runtime

        if has_runtime():
            home = str(self._workspace.home.path)
            # With a console, which Qt keeps hidden, so that the demo's dsh opens none of its own.
            program, *arguments = launch.command("demo", "--home", home, console=True)
            QProcess.startDetached(program, arguments)
            self._demo.setEnabled(False)  # its window takes a moment: a second click would open two
            QTimer.singleShot(DEMO_START_MS, self, lambda: self._demo.setEnabled(True))
        else:
            self._workspace.failed.emit(NO_RUNTIME)
