"""The app's presence on the desktop: window, mini meter and tray, and moving between them."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QApplication, QMenu, QMessageBox, QSystemTrayIcon

from dsh_guard.engine import records, region
from dsh_guard.engine.home import Home
from dsh_guard.engine.phrases import explain, phrase
from dsh_guard.engine.protocol import election
from dsh_guard.engine.protocol.commands import Raise
from dsh_guard.gui.models.preferences import Preferences
from dsh_guard.gui.models.workspace import Workspace
from dsh_guard.gui.shell.alerts import Alerts
from dsh_guard.gui.shell.window import MainWindow, new_window
from dsh_guard.gui.widgets import theme
from dsh_guard.gui.widgets.basics import confirm
from dsh_guard.gui.widgets.words import tr

if TYPE_CHECKING:
    from dsh_guard.gui.shell.mini import MiniMeter
    from dsh_guard.gui.shell.tray import Tray


class Desktop(QObject):
    finished = Signal()

    def __init__(self, app: QApplication, workspace: Workspace, window: MainWindow) -> None:
        super().__init__()
        self.mini: MiniMeter | None = None
        self.tray: Tray | None = None
        self._app = app
        self._enter(workspace)
        self._adopt(window)
        app.styleHints().colorSchemeChanged.connect(self._apply_theme)

    def show(self) -> None:
        if self.mini:
            self.mini.hide()
        self.window.setWindowState(self.window.windowState() & ~Qt.WindowState.WindowMinimized)
        self.window.show()
        self.window.raise_()
        self.window.activateWindow()

    def _show_task(self, task: str) -> None:
        self.show()
        if task:
            self.window.show_task(task)

    def shrink(self) -> None:
        if self.mini is None:
            from dsh_guard.gui.shell.mini import MiniMeter

            self.mini = MiniMeter(self.workspace)
            self.mini.dismissed.connect(self.show)
            self.mini.opened.connect(self._show_task)
        self.window.save_edits()
        self.mini.show()
        self.window.hide()

    def quit(self) -> None:
        if self._app.isSavingSession():  # nobody may be there to answer
            return self._quit()
        lab = tr("Quitting cancels the lab's run. Its answers are kept.")
        return self._ask_first([self._if_calling(lab), self._if_held()], tr("Quit"), self._quit)

    def _quit(self) -> None:
        if self.window.save_edits():
            self.finished.emit()
        else:
            self.show()
            question = tr("The edit on this page could not be saved. Quit, and lose it?")
            confirm(self.window, question, tr("Quit"), self.finished.emit)

    def close(self) -> None:
        self.window.shut_down()
        for part in (self.window, self.mini, self.tray):
            if part is not None:
                part.hide()
                part.deleteLater()
        self.mini = self.tray = None

    def set_appearance(self, appearance: str) -> None:
        self.workspace.preferences.appearance = appearance
        self.workspace.keep_preferences()
        self._apply_theme()

    def set_language(self, language: str) -> None:
        lab = tr("Changing the language cancels the lab's run. Its answers are kept.")
        change = partial(self._change_language, language)
        if language != self.workspace.preferences.language:
            self._ask_first([self._if_calling(lab)], tr("Change the language"), change)

    def _if_calling(self, warning: str) -> str:
        return warning * any(page.is_calling() for page in self.window.pages.values())

    def _if_held(self) -> str:
        holds = (meter["hold"] for meter in self.workspace.turns.running())
        if self.workspace.is_demo or all(hold.get("in_page") for hold in holds if hold):
            return ""
        return tr("A turn is waiting for your answer here, and will be stopped.")

    def _ask_first(self, warnings: list[str], action: str, then: Callable[[], None]) -> None:
        if not (question := "\n\n".join(filter(None, warnings))):
            then()
            return
        self.show()
        if not any(box.isVisible() for box in self.window.findChildren(QMessageBox)):
            confirm(self.window, question, action, then)

    def _change_language(self, language: str) -> None:
        if self.window.save_edits():
            self.workspace.preferences.language = language
            QTimer.singleShot(0, self, self._rebuild)  # once the menu that asked has closed

    def switch_home(self, home: Home) -> None:
        lab = tr("Switching homes cancels the lab's run. Its answers are kept.")
        if home != self.workspace.home:
            warnings = [self._if_calling(lab), self._if_held()]
            self._ask_first(warnings, tr("Switch homes"), partial(self._switch_home, home))

    def _switch_home(self, home: Home) -> None:
        """The home that is left stays guarded: its dsh starts an engine of its own."""
        old = self.workspace
        if not self.window.save_edits():
            return
        try:
            lock = election.claim(home, "window")
        except OSError as error:
            old.failed.emit(explain(error))
            return
        if lock is None:
            old.failed.emit(phrase("Another dsh-guard window is open on that home."))
            return
        self.close()
        old.close()
        self.alerts.deleteLater()
        preferences = old.preferences
        if records.WINDOW.read(home):
            preferences = replace(Preferences.load(home), geometry=preferences.geometry)
        self._enter(Workspace(home, preferences, lock))
        self._adopt(new_window(self._app, preferences))
        self.show()
        self.workspace.start()
        self.workspace.attempt(lambda: records.note_opened(home, old.home))

    def _enter(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.alerts = Alerts(workspace.turns, self)
        self.alerts.raised.connect(self._alert)
        workspace.link.received.connect(self._raise_if_asked)

    def _rebuild(self) -> None:
        self.close()
        self._adopt(new_window(self._app, self.workspace.preferences))
        self.workspace.keep_preferences()
        self.show()

    def _adopt(self, window: MainWindow) -> None:
        self.window = window
        self.workspace.preferences.share_language(self.workspace.home)
        self.workspace.settings.local_currency = region.currency(self.workspace.home)
        window.attach(self.workspace)
        self.window.close_requested.connect(self._close_window)
        self.window.home_chosen.connect(self.switch_home, Qt.ConnectionType.QueuedConnection)
        self.window.sidebar.options.aboutToShow.connect(self._fill_options)
        QShortcut(QKeySequence("Ctrl+Q"), self.window).activated.connect(self.quit)
        if QSystemTrayIcon.isSystemTrayAvailable():
            from dsh_guard.gui.shell.tray import Tray

            menu = QMenu(self.window)
            menu.addAction(tr("Open"), self.show)
            menu.addAction(tr("Shrink to a mini meter"), self.shrink)
            menu.addAction(tr("Quit"), self.quit)
            self.tray = Tray(self.workspace, menu, self.show, self)
            self.tray.messageClicked.connect(lambda: self._show_task(self.alerts.task))
            self.tray.show()

    def _fill_options(self) -> None:
        from dsh_guard.gui.shell import options

        options.fill(self.window.sidebar.options, self)

    def _apply_theme(self) -> None:
        theme.apply(self._app, self.workspace.preferences.appearance)

    def _close_window(self) -> None:
        if (
            self.tray
            and self.workspace.preferences.close_to_tray
            and not self._app.isSavingSession()
        ):
            self.window.save_edits()
            self.window.hide()
        else:
            self.quit()

    def _alert(self, title: str, body: str) -> None:
        if self.window.isActiveWindow() and self.workspace.preferences.page == "live":
            return
        if self.tray and self.workspace.preferences.notify and not self.workspace.is_demo:
            self.tray.showMessage(title, body, theme.icon("app"))
        self._app.alert(self.mini if self.mini and self.mini.isVisible() else self.window)

    def _raise_if_asked(self, message: object) -> None:
        if isinstance(message, Raise):
            self.show()
