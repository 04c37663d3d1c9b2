"""The sidebar: the four pages, the home, the set-up check and the Options menu."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QButtonGroup, QFrame, QMenu, QPushButton

from dsh_guard.gui.widgets import theme
from dsh_guard.gui.widgets.basics import button, column, label, row
from dsh_guard.gui.widgets.words import tip, tr

NARROWEST = 168


class Sidebar(QFrame):
    chosen = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("sidebar")
        titles = {
            "live": tr("Live"),
            "settings": tr("Settings"),
            "lab": tr("Judge lab"),
            "history": tr("History"),
        }
        self.entries = {name: _entry(title, name) for name, title in titles.items()}
        group = QButtonGroup(self)
        for number, (name, entry) in enumerate(self.entries.items(), 1):
            keys = QKeySequence(f"Ctrl+{number}")
            entry.setCheckable(True)
            entry.setToolTip(keys.toString(QKeySequence.SequenceFormat.NativeText))
            entry.clicked.connect(partial(self._choose, name))
            QShortcut(keys, self).activated.connect(entry.click)
            group.addButton(entry)
        self.home = _entry("", "home")
        self.check = _entry(tr("Check set-up"), "doctor")
        self.options = QMenu(self)
        self._opener = _entry(tr("Options"), "options")
        self._opener.clicked.connect(self._open_options)
        logo = label()
        logo.setPixmap(theme.icon("app").pixmap(26, 26))
        brand = row(logo, label("dsh-guard", scale=1.2, bold=True), None, margins=(8, 6, 0, 14))
        items = (brand, *self.entries.values(), None, self.home, self.check, self._opener)
        self.setLayout(column(*items, spacing=2, margins=(10, 14, 10, 10)))
        self.setFixedWidth(max(NARROWEST, self.sizeHint().width()))

    def show_home(self, name: str, path: str) -> None:
        shown = self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideMiddle, self.width() - 64)
        self.home.setText(" " + shown.replace("&", "&&"))
        self.home.setAccessibleName(tr("Switch home"))
        self.home.setToolTip(tip(tr("The dsh home: {folder}", folder=path)))

    def show_news(self, has_news: bool) -> None:
        self.entries["live"].setText(" " + tr("Live") + "  ●" * has_news)

    def _choose(self, name: str, checked: bool = True) -> None:
        self.chosen.emit(name)

    def _open_options(self) -> None:
        self.options.popup(self._opener.mapToGlobal(self._opener.rect().topRight()))


def _entry(title: str, icon: str) -> QPushButton:
    entry = button(f" {title}", tone="nav")
    entry.setIcon(theme.icon(icon))
    return entry
