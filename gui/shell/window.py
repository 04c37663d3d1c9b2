"""The main window: a sidebar, one page at a time, and the status line."""

from PySide6.QtCore import QByteArray, QEvent, Signal
from PySide6.QtGui import QCloseEvent, QGuiApplication, QKeySequence, QShortcut
from PySide6.QtWidgets import QButtonGroup, QMenu, QPushButton, QStackedWidget, QWidget

from dsh_guard.engine.phrases import Phrase
from dsh_guard.gui.live.page import LivePage
from dsh_guard.gui.models.workspace import Workspace
from dsh_guard.gui.shell.status import StatusLine
from dsh_guard.gui.widgets import theme
from dsh_guard.gui.widgets.basics import Banner, button, column, frame, label, row
from dsh_guard.gui.widgets.page import Page
from dsh_guard.gui.widgets.words import say, tr


class MainWindow(QWidget):
    close_requested = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.pages: dict[str, Page] = {}
        self.setWindowTitle(tr("dsh-guard demo") if workspace.is_demo else "dsh-guard")
        self.setMinimumSize(860, 560)
        self._stack = QStackedWidget()
        self._navigation: dict[str, QPushButton] = {}
        self.options = QMenu(self)
        self.status = StatusLine(workspace, self.open_connect)
        self.failure = Banner("danger", button(tr("Dismiss"), self._dismiss))
        demo = Banner("")
        for strip in (demo, self.failure):
            strip.setProperty("strip", True)
        content = column(demo, self.failure, self._stack, spacing=0)
        content.setStretch(2, 1)
        self.setLayout(column(row(self._sidebar(), content, spacing=0), self.status, spacing=0))
        if workspace.is_demo:
            demo.set_text(
                tr(
                    "Demo: the real dsh with a scripted model and judge, in a throwaway home. "
                    "Your own settings are untouched."
                )
            )
        workspace.failed.connect(self._show_failure)
        preferences = workspace.preferences
        if not self.restoreGeometry(QByteArray.fromBase64(preferences.geometry.encode())):
            self.resize(1080, 760)
        self.show_page(preferences.page if preferences.page in self._navigation else "live")

    def show_page(self, name: str) -> Page:
        if name not in self.pages:
            self.pages[name] = self._new_page(name)
            self._stack.addWidget(self.pages[name])
        self._stack.setCurrentWidget(self.pages[name])
        self._navigation[name].setChecked(True)
        if not self._navigation[name].hasFocus():
            self.pages[name].setFocus()
        self._workspace.preferences.page = name
        return self.pages[name]

    def open_connect(self) -> None:
        from dsh_guard.gui.shell.connect import ConnectDialog

        ConnectDialog(self._workspace, self).open()

    def save_edits(self) -> bool:
        """If something cannot be saved, its page is brought forward."""
        QGuiApplication.inputMethod().commit()
        self._workspace.preferences.geometry = bytes(self.saveGeometry().toBase64().data()).decode()
        unsaved = [name for name, page in self.pages.items() if not page.save_edits()]
        if unsaved:
            self.show_page(unsaved[0])
        return not unsaved

    def shut_down(self) -> None:
        for page in self.pages.values():
            page.shut_down()

    def closeEvent(self, event: QCloseEvent) -> None:
        event.ignore()
        self.close_requested.emit()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.ActivationChange and self.isActiveWindow():
            self._workspace.settings.refresh()

    def _new_page(self, name: str) -> Page:
        """Pages are imported when first shown, which keeps the launch quick."""
        if name == "settings":
            from dsh_guard.gui.settings.page import SettingsPage

            return SettingsPage(self._workspace)
        if name == "lab":
            from dsh_guard.gui.lab.page import LabPage

            return LabPage(self._workspace)
        if name == "history":
            from dsh_guard.gui.history.page import HistoryPage

            return HistoryPage(self._workspace)
        return LivePage(self._workspace, self.open_connect)

    def _sidebar(self) -> QWidget:
        titles = {
            "live": tr("Live"),
            "settings": tr("Settings"),
            "lab": tr("Judge lab"),
            "history": tr("History"),
        }
        group = QButtonGroup(self)
        for number, (name, title) in enumerate(titles.items()):
            entry = self._navigation[name] = button(f" {title}", tone="nav")
            entry.setIcon(theme.icon(name))
            entry.setCheckable(True)
            entry.setToolTip(
                QKeySequence(f"Ctrl+{number + 1}").toString(QKeySequence.SequenceFormat.NativeText)
            )
            QShortcut(QKeySequence(f"Ctrl+{number + 1}"), self).activated.connect(entry.click)
            group.addButton(entry, number)
        group.idClicked.connect(self._navigate)
        logo = label()
        logo.setPixmap(theme.icon("app").pixmap(26, 26))
        brand = row(logo, label("dsh-guard", scale=1.2, bold=True), None, margins=(8, 6, 0, 14))
        check = button(" " + tr("Check set-up"), self._open_doctor, "nav")
        check.setIcon(theme.icon("doctor"))
        options = self._options_button = button(" " + tr("Options"), self._open_options, "nav")
        options.setIcon(theme.icon("options"))
        entries = column(
            brand,
            *self._navigation.values(),
            None,
            check,
            options,
            spacing=2,
            margins=(10, 14, 10, 10),
        )
        sidebar = frame(entries, "sidebar")
        sidebar.setFixedWidth(max(168, entries.sizeHint().width()))
        return sidebar

    def _navigate(self, number: int) -> None:
        self.show_page(list(self._navigation)[number])

    def _open_options(self) -> None:
        beside = self._options_button
        self.options.popup(beside.mapToGlobal(beside.rect().topRight()))

    def _open_doctor(self) -> None:
        from dsh_guard.gui.shell.doctor import DoctorDialog

        DoctorDialog(self._workspace.home, self).open()

    def _show_failure(self, cause: Phrase) -> None:
        self.failure.set_text(say(cause))

    def _dismiss(self) -> None:
        self.failure.set_text("")
