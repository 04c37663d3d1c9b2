"""Drives the window as a person does: by what is on it."""

import re

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QInputMethodEvent
from PySide6.QtWidgets import QAbstractButton, QApplication, QDialog, QLabel, QMenu, QWidget

from dsh_guard.gui.models.preferences import Preferences
from dsh_guard.gui.models.workspace import Workspace
from dsh_guard.gui.shell.desktop import Desktop
from dsh_guard.gui.shell.window import new_window
from dsh_guard.gui.widgets.basics import Line
from tests.waiting import PATIENCE


def cells(rows, column=None):
    """The words of a tree's rows, or of those under one of them."""
    found = [[cell.text for cell in item.cells] for item in rows.items()]
    return found if column is None else [row[column] for row in found]


class User:
    def __init__(self, home, app, qtbot, is_demo=False):
        self.qtbot = qtbot
        preferences = Preferences.load(home)
        preferences.language = "en"  # whatever the system's is
        workspace = Workspace(home, preferences, is_demo=is_demo)
        self.desktop = Desktop(app, workspace, new_window(app, preferences))
        self.is_open = True
        self.wants_to_quit = False
        self.desktop.finished.connect(lambda: setattr(self, "wants_to_quit", True))
        self.desktop.show()
        self.workspace.start()
        self.until(lambda: self.workspace.turns.caught_up and self.window.isActiveWindow())

    @property
    def workspace(self):
        return self.desktop.workspace

    @property
    def window(self):
        return self.desktop.window

    def quit(self):
        if self.is_open:
            self.is_open = False
            self.window.save_edits()
            self.desktop.close()
            QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
            self.workspace.close()
            self.desktop.deleteLater()

    def until(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE * 1000)
        return condition()

    def go(self, page):
        return self.window.show_page(page)

    def words(self, within=None):
        shown = (within or self.window).findChildren(QWidget)
        kinds = (QLabel, Line, QAbstractButton)
        return "\n".join(w.text() for w in shown if isinstance(w, kinds) and w.isVisible())

    def detail(self):
        """Of the task that Live shows."""
        page = self.go("live")
        self.until(lambda: self.workspace.turns.tasks)
        self.until(page.board.detail.title.text)
        return page.board.detail

    def gauges(self):
        shown = self.detail().gauges.gauges.items()
        return {name: gauge.reading for name, gauge in shown if not gauge.isHidden()}

    def sees(self, text, within=None):
        try:
            self.until(lambda: text in self.words(within))
        except self.qtbot.TimeoutError:
            raise AssertionError(f"{text!r} is not among:\n{self.words(within)}") from None

    def button(self, name, within=None):
        is_pattern = isinstance(name, re.Pattern)

        def find():
            for button in (within or self.window).findChildren(QAbstractButton):
                names = button.text().strip(), button.accessibleName()
                named = any(map(name.fullmatch, names)) if is_pattern else name in names
                if named and button.isVisible() and button.isEnabled():
                    return button
            return None

        return self.until(find)

    def press(self, name, within=None):
        self.button(name, within).click()
        self.saved()

    def choose(self, menu, *path):
        for title in path:
            menu.aboutToShow.emit()
            (action,) = [action for action in menu.actions() if title in action.text()]
            menu = next((m for m in menu.findChildren(QMenu) if m.menuAction() is action), None)
        action.trigger()
        self.saved()

    def dialog(self):
        return self.until(lambda: [d for d in self.window.findChildren(QDialog) if d.isVisible()])[
            0
        ]

    def field(self, key):
        for card in self.go("settings").cards:
            for field in card.fields:
                if field.option.key == key:
                    card.header.setChecked(True)
                    if not field.isVisible():
                        self.press("Advanced", card)
                    return field
        raise KeyError(key)

    def type(self, box, text):
        """Replaces what `box` holds, and stays in it."""
        box.setFocus()
        box.selectAll()
        self.qtbot.keyClick(box, Qt.Key.Key_Delete)
        if text.isascii() and text.isprintable():
            self.qtbot.keyClicks(box, text)
        else:
            self.compose(box, "", text)

    def compose(self, box, pending, committed=""):
        event = QInputMethodEvent(pending, [])
        event.setCommitString(committed)
        QApplication.sendEvent(box, event)

    def enter(self, box, text):
        self.type(box, text)
        self.qtbot.keyClick(box, Qt.Key.Key_Return)
        self.saved()

    def leave_field(self):
        self.window.pages[self.workspace.preferences.page].setFocus()
        self.saved()

    def saved(self):
        """Waits for any save that is under way."""
        self.workspace.settings.wait()
