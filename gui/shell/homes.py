"""The homes on this computer: a dialog to switch between them, and a notice of an unguarded one."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QFileDialog, QFrame, QWidget

from dsh_guard.engine.dsh import homes
from dsh_guard.engine.dsh.homes import Found
from dsh_guard.engine.home import Home
from dsh_guard.gui.models.background import in_background
from dsh_guard.gui.widgets.basics import (
    Banner,
    Line,
    button,
    column,
    confirm,
    frame,
    label,
    row,
    scrolling,
)
from dsh_guard.gui.widgets.words import joined, moment, say, tr

Switch = Callable[[Home], object]


class HomesDialog(QDialog):
    def __init__(self, current: Home, switch: Switch, parent: QWidget) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(tr("dsh homes"))
        self.resize(620, 400)
        self._current = current
        self._switch = switch
        self._list = column(spacing=8)
        about = tr(
            "Each home has its own settings and history, and is connected on its own. A connected "
            "home stays guarded while you look at another."
        )
        buttons = row(
            button(tr("Another folder…"), self._browse), None, button(tr("Close"), self.accept)
        )
        self.setLayout(
            column(
                label(tr("dsh homes"), scale=1.3, bold=True),
                label(about, "muted", wrap=True),
                scrolling(column(self._list, None)),
                buttons,
                spacing=12,
                margins=(24, 20, 24, 20),
            )
        )
        in_background(self, partial(homes.find, current), self._show)

    def _show(self, found: list[Found]) -> None:
        for one in found:
            self._list.addWidget(self._card(one, used_last=one is found[0] and len(found) > 1))

    def _card(self, found: Found, *, used_last: bool) -> QFrame:
        name, where, facts = Line(bold=True), Line("muted", scale=0.9), Line(scale=0.9)
        name.set_text(homes.name_of(found.home))
        where.set_text(str(found.home.path))
        if found.used is None:
            used = tr("dsh has no sessions here")
        elif used_last:
            used = tr("dsh used this one last: {time}", time=moment(found.used))
        else:
            used = tr("Used: {time}", time=moment(found.used))
        if found.connected:
            facts.set_text(joined("● " + tr("Connected"), used), "good")
        else:
            facts.set_text(
                joined("○ " + tr("Not connected"), used), "warning" if found.used else "muted"
            )
        action: QWidget = label(tr("Current"), "muted")
        if found.home != self._current:
            action = button(tr("Switch"), partial(self._choose, found.home))
            action.setAccessibleName(tr("Switch to {name}", name=name.text()))
        words = column(name, where, facts, spacing=1)
        return frame(row(words, action, margins=(14, 10, 14, 10)), "card")

    def _browse(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, tr("Choose a dsh home")):
            home = Home.at(folder)
            if home.profiles.is_dir() or home.sessions.is_dir():
                self._choose(home)
            else:
                question = tr("dsh has never run in {folder}. Use it as a home?", folder=folder)
                confirm(self, question, tr("Switch"), lambda: self._choose(home))

    def _choose(self, home: Home, checked: bool = False) -> None:
        self.accept()
        self._switch(home)


class UnguardedHome(Banner):
    """Appears once it has found that dsh is in use in another home that is not connected."""

    def __init__(self, current: Home, switch: Switch) -> None:
        super().__init__(
            "warning",
            button(tr("Switch to it"), lambda: switch(self._home)),
            button(tr("Dismiss"), lambda: self.set_text("")),
        )
        self._home = current
        in_background(self, partial(homes.unguarded, current), self._show)

    def _show(self, found: list[Found]) -> None:
        if found:
            self._home = found[0].home
            self.set_text(say(homes.warning(found[0])))
