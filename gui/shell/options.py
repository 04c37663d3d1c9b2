"""The Options menu, filled afresh each time that it opens."""

import sys
from collections.abc import Callable
from functools import partial
from typing import Protocol

from PySide6.QtWidgets import QMenu

from dsh_guard.engine.dsh import connection
from dsh_guard.gui.models.workspace import Workspace
from dsh_guard.gui.shell import launchers
from dsh_guard.gui.shell.tray import Tray
from dsh_guard.gui.shell.window import MainWindow
from dsh_guard.gui.widgets.basics import confirm
from dsh_guard.gui.widgets.words import LANGUAGES, tr


class Desktop(Protocol):
    """What the menu acts on."""

    workspace: Workspace
    window: MainWindow
    tray: Tray | None

    def shrink(self) -> None: ...
    def quit(self) -> None: ...
    def set_appearance(self, appearance: str) -> None: ...
    def set_language(self, language: str) -> None: ...


def fill(menu: QMenu, desktop: Desktop) -> None:
    workspace = desktop.workspace
    preferences = workspace.preferences
    menu.clear()
    for old in menu.findChildren(QMenu):
        old.deleteLater()
    menu.addAction(tr("Shrink to a mini meter"), desktop.shrink)
    if desktop.tray:
        _preference(menu, tr("Close to the tray"), workspace, "close_to_tray")
        _preference(menu, tr("Desktop notifications"), workspace, "notify")
    menu.addSeparator()
    system = {"system": tr("Follow the system")}
    looks = system | {"light": tr("Light"), "dark": tr("Dark")}
    _choice(menu, tr("Appearance"), looks, preferences.appearance, desktop.set_appearance)
    _choice(menu, tr("Language"), system | LANGUAGES, preferences.language, desktop.set_language)
    if not workspace.is_demo:
        places = {"win32": tr("Show in the Start menu"), "darwin": tr("Show in Applications")}
        _toggle(
            menu,
            places.get(sys.platform, tr("Show in the application menu")),
            launchers.path(workspace.home).exists(),
            lambda listed: workspace.attempt(
                lambda: launchers.set_listed(workspace.home, listed), "launcher"
            ),
        )
    menu.addSeparator()
    if workspace.settings.connected:
        menu.addAction(tr("Disconnect…"), lambda: _disconnect(desktop))
    else:
        menu.addAction(tr("Connect…"), desktop.window.open_connect)
    menu.addAction(tr("Quit"), desktop.quit)


def _toggle(menu: QMenu, text: str, on: bool, change: Callable[[bool], object]) -> None:
    action = menu.addAction(text, lambda: change(not on))
    action.setCheckable(True)
    action.setChecked(on)


def _preference(menu: QMenu, text: str, workspace: Workspace, name: str) -> None:
    def change(on: bool) -> None:
        setattr(workspace.preferences, name, on)
        workspace.keep_preferences()

    _toggle(menu, text, getattr(workspace.preferences, name), change)


def _choice(
    parent: QMenu, name: str, titles: dict[str, str], current: str, choose: Callable[[str], None]
) -> None:
    def pick(key: str, _: bool) -> None:
        choose(key)

    menu = QMenu(name, parent)
    parent.addMenu(menu)
    for key, title in titles.items():
        _toggle(menu, title, key == current, partial(pick, key))


def _disconnect(desktop: Desktop) -> None:
    workspace = desktop.workspace

    def disconnect() -> None:
        workspace.change(lambda store: connection.disconnect(store.home), "disconnect")

    question = tr(
        "Take dsh-guard's row out of {file}? Turns are then no longer guarded. Your settings and "
        "history stay.",
        file=str(workspace.home.patch),
    )
    confirm(desktop.window, question, tr("Disconnect"), disconnect)
