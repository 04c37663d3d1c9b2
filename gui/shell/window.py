"""The main window: a sidebar, one page at a time, and the status line.

It can be painted before the engine's modules have loaded, so it imports them only when used.
"""

from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, QEvent, QSize, Signal
from PySide6.QtGui import QCloseEvent, QGuiApplication, QPaintEvent
from PySide6.QtWidgets import QApplication, QLineEdit, QScrollArea, QStackedWidget, QWidget

from dsh_guard.engine.phrases import Phrase
from dsh_guard.gui.models.preferences import Preferences
from dsh_guard.gui.shell.sidebar import Sidebar
from dsh_guard.gui.widgets import theme
from dsh_guard.gui.widgets.basics import Banner, button, column, row
from dsh_guard.gui.widgets.chores import in_turn
from dsh_guard.gui.widgets.frames import WholeFrames
from dsh_guard.gui.widgets.page import Page
from dsh_guard.gui.widgets.words import say, tr, use_language

if TYPE_CHECKING:
    from dsh_guard.engine.views.shapes import MeterView
    from dsh_guard.gui.models.workspace import Workspace
    from dsh_guard.gui.shell.holds import Holds

PREPARING_MS = 100


class MainWindow(QWidget):
    painted = Signal()
    activated = Signal()
    close_requested = Signal()
    home_chosen = Signal(object)

    def __init__(self, preferences: Preferences) -> None:
        super().__init__()
        self._preferences = preferences
        self.pages: dict[str, Page] = {}
        self.holds: Holds | None = None
        self.sidebar = Sidebar()
        self._stack = QStackedWidget()
        self._demo = Banner("")
        self._failure = Banner("danger", button(tr("Dismiss"), self._dismiss))
        for strip in (self._demo, self._failure):
            strip.setProperty("strip", True)
        self._strips = column(self._demo, spacing=1)
        # An error stands below the page, so that no other task's button comes under the pointer.
        content = column(self._strips, self._stack, self._failure, spacing=0)
        content.setStretch(1, 1)
        self._layout = column(row(self.sidebar, content, spacing=0), spacing=0)
        self._layout.setStretch(0, 1)
        self.setLayout(self._layout)
        self.setWindowTitle("dsh-guard")
        self.setMinimumSize(860, 560)
        if not self.restoreGeometry(QByteArray.fromBase64(preferences.geometry.encode())):
            self.resize(QSize(1080, 760).boundedTo(self.screen().availableSize() * 0.95))
        self._stack.setFocus()

    def attach(self, workspace: "Workspace") -> None:
        from dsh_guard.engine.dsh.homes import name_of
        from dsh_guard.gui.shell.dropped import DroppedSettings
        from dsh_guard.gui.shell.homes import UnguardedHome
        from dsh_guard.gui.shell.status import StatusLine

        self._workspace = workspace
        WholeFrames(self)
        self.status = StatusLine(workspace, self.open_connect, self._enter_price)
        self._layout.addWidget(self.status)
        workspace.turns.updated.connect(self._watch_for_holds)
        for meter in workspace.turns.running():
            self._watch_for_holds(meter)
        workspace.away.changed.connect(self._show_news)
        self._show_news()
        self.winId()  # makes its `QWindow`, through which all input passes
        self.windowHandle().installEventFilter(workspace.away)
        strips: list[Banner] = [DroppedSettings(workspace)]
        self.sidebar.show_home(name_of(workspace.home), str(workspace.home.path))
        self.sidebar.home.setVisible(not workspace.is_demo)
        self.sidebar.home.clicked.connect(self._open_homes)
        if not workspace.is_demo:
            strips.append(UnguardedHome(workspace.home, self.home_chosen.emit))
        for strip in strips:
            strip.setProperty("strip", True)
            self._strips.addWidget(strip)
        if workspace.is_demo:
            self.setWindowTitle(tr("dsh-guard demo"))
            self._demo.set_text(
                tr(
                    "Demo: the real dsh, a scripted model and made-up earlier days. "
                    "Your own settings are untouched."
                )
            )
        workspace.failed.connect(self._show_failure)
        workspace.mended.connect(self._take_back)
        self.activated.connect(workspace.settings.refresh)
        self.sidebar.chosen.connect(self.show_page)
        self.sidebar.check.clicked.connect(self._open_doctor)
        page = self._preferences.page
        self.show_page(page if page in self.sidebar.entries else "live")
        self._prepare_pages()

    def _prepare_pages(self) -> None:
        """Does in advance, bit by bit, what would slow a first visit.

        PySide sets up all its widget classes when it is first handed a plain widget that Qt made,
        and Qt searches the desktop's icons for its first clear button.
        """
        pages = (f"dsh_guard.gui.{name}.page" for name in self.sidebar.entries)
        in_turn(
            self,
            PREPARING_MS,
            *(partial(import_module, page) for page in pages),
            lambda: QScrollArea().viewport(),
            lambda: QLineEdit(clearButtonEnabled=True),
        )

    def show_page(self, name: str) -> Page:
        if name not in self.pages:
            self.pages[name] = self._new_page(name)
            self._stack.addWidget(self.pages[name])
        self._stack.setCurrentWidget(self.pages[name])
        entry = self.sidebar.entries[name]
        entry.setChecked(True)
        if not entry.hasFocus():
            self.pages[name].setFocus()
        self._preferences.page = name
        return self.pages[name]

    def open_connect(self) -> None:
        from dsh_guard.gui.shell.connect import ConnectDialog

        ConnectDialog(self._workspace, self.home_chosen.emit, self).open()

    def _watch_for_holds(self, meter: "MeterView") -> None:
        if (meter["hold"] or meter.get("asks")) and self.holds is None:
            from dsh_guard.gui.shell.holds import Holds

            self.holds = Holds(self._workspace, self.show_task)
            self._layout.insertWidget(1, self.holds)

    def _show_news(self) -> None:
        self.sidebar.show_news(self._workspace.away.report is not None)

    def show_task(self, task: str) -> None:
        from dsh_guard.gui.live.page import LivePage

        page = self.show_page("live")
        assert isinstance(page, LivePage)
        page.board.choose(task)

    def _enter_price(self, model: str) -> None:
        from dsh_guard.gui.settings.page import SettingsPage

        page = self.show_page("settings")
        assert isinstance(page, SettingsPage)
        page.enter_price(model)

    def save_edits(self) -> bool:
        """If something cannot be saved, its page is brought forward."""
        QGuiApplication.inputMethod().commit()
        self._preferences.geometry = bytes(self.saveGeometry().toBase64().data()).decode()
        unsaved = [name for name, page in self.pages.items() if not page.save_edits()]
        if self.pages:
            self._workspace.settings.wait()
        if unsaved:
            self.show_page(unsaved[0])
        return not unsaved

    def shut_down(self) -> None:
        for page in self.pages.values():
            page.shut_down()

    def paintEvent(self, event: QPaintEvent) -> None:
        self.painted.emit()

    def closeEvent(self, event: QCloseEvent) -> None:
        event.ignore()
        self.close_requested.emit()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.ActivationChange and self.isActiveWindow():
            self.activated.emit()

    def _new_page(self, name: str) -> Page:
        if name == "settings":
            from dsh_guard.gui.settings.page import SettingsPage

            return SettingsPage(self._workspace)
        if name == "lab":
            from dsh_guard.gui.lab.page import LabPage

            return LabPage(self._workspace)
        if name == "history":
            from dsh_guard.gui.history.page import HistoryPage

            return HistoryPage(self._workspace)
        from dsh_guard.gui.live.page import LivePage

        return LivePage(self._workspace, self.open_connect)

    def _open_homes(self) -> None:
        from dsh_guard.gui.shell.homes import HomesDialog

        HomesDialog(self._workspace.home, self.home_chosen.emit, self).open()

    def _open_doctor(self) -> None:
        from dsh_guard.gui.shell.doctor import DoctorDialog

        DoctorDialog(self._workspace.home, self).open()

    def _show_failure(self, cause: Phrase) -> None:
        self._failure.set_text(say(cause))

    def _take_back(self, cause: Phrase) -> None:
        if self._failure.text() == say(cause):
            self._dismiss()

    def _dismiss(self) -> None:
        self._failure.set_text("")


def new_window(app: QApplication, preferences: Preferences) -> MainWindow:
    """In the preferred language and look."""
    preferences.shown_in = use_language(app, preferences.language)
    theme.apply(app, preferences.appearance)
    return MainWindow(preferences)
