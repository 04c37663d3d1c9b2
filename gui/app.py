"""Starts and ends the Qt application."""

import builtins
import gc
import os
import sys
from contextlib import ExitStack, suppress
from itertools import cycle
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QEventLoop, QSocketNotifier, QTimer
from PySide6.QtWidgets import QApplication

from dsh_guard.engine.home import Home
from dsh_guard.engine.phrases import GuardError, phrase
from dsh_guard.engine.protocol import election
from dsh_guard.gui.models.preferences import Preferences
from dsh_guard.gui.shell.window import MainWindow, new_window
from dsh_guard.gui.widgets import theme

if TYPE_CHECKING:
    from dsh_guard.engine.demo.run import Demo

FIRST_PAINT_MS = 300
GARBAGE_MS = 1000
YOUNG_OBJECTS = 50_000
"""Each collection walks every meter that has come since the last, so they should be rare."""
_GENERATIONS = cycle(([0] * 9 + [1]) * 9 + [0] * 9 + [2])
"""Each older one has its turn a tenth as often."""
SWITCH_SECONDS = 0.0005
"""How long the window's Python code may keep the embedded engine's thread waiting."""


def run(home: Home, signalled: int, demo: "Demo | None" = None) -> int:
    """It ends once the descriptor `signalled` is readable."""
    displays = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    if sys.platform == "linux" and not any(map(os.environ.get, displays)):
        raise GuardError(
            phrase(
                "There is no display for a window. `dsh-guard --help` lists what works without one."
            )
        )
    only_window = election.claim(home, "window")
    if only_window is None:
        _raise_first_window(home)
        return 0
    gc.disable()
    # PySide reads the source of every module that is imported, for a feature that we do not use.
    builtins.__import__ = getattr(builtins, "__orig_import__", builtins.__import__)
    app, preferences = new_application(), Preferences.load(home)
    window = new_window(app, preferences)
    _paint(window)
    from dsh_guard.gui.models.workspace import Workspace
    from dsh_guard.gui.shell.desktop import Desktop

    with ExitStack() as stack:
        workspace = Workspace(home, preferences, only_window, is_demo=demo is not None)
        desktop = Desktop(app, workspace, window)
        stack.callback(lambda: desktop.workspace.close())  # it may be another home's by then
        if demo:
            stack.callback(demo.stop)
            workspace.link.changed.connect(lambda: demo.start(workspace.failed.emit))
        stack.callback(app.sendPostedEvents, None, QEvent.Type.DeferredDelete)
        stack.callback(desktop.close)
        notifier = QSocketNotifier(signalled, QSocketNotifier.Type.Read)
        notifier.activated.connect(lambda: app.exit())
        stack.callback(notifier.setEnabled, False)
        desktop.finished.connect(app.exit)
        app.processEvents()  # the page is painted before the engine's thread competes for Python
        QTimer.singleShot(0, workspace.start)
        collect_garbage_here(app)
        code = app.exec()
        desktop.window.save_edits()
        return code


def new_application() -> QApplication:
    sys.setswitchinterval(SWITCH_SECONDS)
    app = QApplication(["dsh-guard"])
    app.setStyle("Fusion")
    app.setApplicationName("dsh-guard")
    app.setDesktopFileName("dsh-guard")
    app.setWindowIcon(theme.icon("app"))
    app.setQuitOnLastWindowClosed(False)
    if app.font().pointSizeF() < 10:
        app.setFont(theme.font(10 / app.font().pointSizeF()))
    return app


def collect_garbage_here(app: QApplication) -> None:
    """Python would collect on whichever thread allocates, which can freeze window and engine.

    A Qt object that dies there holds Qt's lock and waits for Python's, while this thread holds
    Python's and waits for Qt's.
    """
    gc.disable()
    gc.freeze()  # what has been loaded stays for good, and walking it would stall every thread
    clock = QTimer(app)
    clock.timeout.connect(collect_if_due)
    clock.start(GARBAGE_MS)


def collect_if_due() -> None:
    if gc.get_count()[0] >= YOUNG_OBJECTS:
        gc.collect(next(_GENERATIONS))


def _paint(window: MainWindow) -> None:
    """Put the window's frame on screen first: loading the engine takes as long again."""
    loop = QEventLoop()
    window.painted.connect(loop.quit)
    QTimer.singleShot(FIRST_PAINT_MS, loop, loop.quit)
    window.show()
    loop.exec()


def _raise_first_window(home: Home) -> None:
    from dsh_guard.engine.protocol.client import Client, NoEngine
    from dsh_guard.engine.protocol.commands import Raise

    with suppress(NoEngine), Client(home, "command") as client:
        client.request(Raise())
    print("dsh-guard is already open.")
