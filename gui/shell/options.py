"""The Options menu, filled afresh each time that it opens."""

import sys
from collections.abc import Callable
from functools import partial
from typing import Protocol

from PySide6.QtWidgets import QMenu

from dsh_guard.engine.dsh import connection
from dsh_guard.gui.models.workspace import Workspace
from dsh_guard.gui.shell import launcher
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
        _toggle(
            menu,
            tr("Close to the tray"),
            preferences.close_to_tray,
            partial(setattr, preferences, "close_to_tray"),
        )
        _toggle(
            menu,
            tr("Desktop notifications"),
            preferences.notify,
            partial(setattr, preferences, "notify"),
        )
    menu.addSeparator()
    system = {"system": tr("Follow the system")}
    looks = system | {"light": tr("Light"), "dark": tr("Dark")}
    _choice(menu.addMenu(tr("Appearance")), looks, preferences.appearance, desktop.set_appearance)
    _choice(
        menu.addMenu(tr("Language")), system | LANGUAGES, preferences.language, desktop.set_language
    )
    if sys.platform == "linux" and not workspace.is_demo:
        _toggle(
            menu,
            tr("Show in the application menu"),
            launcher.entry_path().exists(),
            lambda listed: workspace.attempt(lambda: launcher.set_listed(listed)),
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


def _choice(
    menu: QMenu, titles: dict[str, str], current: str, choose: Callable[[str], None]
) -> None:
    def pick(name: str, _: bool) -> None:
        choose(name)

    for name, title in titles.items():
        _toggle(menu, title, name == current, partial(pick, name))


def _disconnect(desktop: Desktop) -> None:
    workspace = desktop.workspace

    def disconnect() -> None:
        workspace.attempt(lambda: connection.disconnect(workspace.home))
        workspace.settings.refresh()

    question = tr(
        "Take dsh-guard's row out of {file}? Turns are then no longer guarded. Your settings and "
        "history stay.",
        file=str(workspace.home.patch),
    )
    confirm(desktop.window, question, tr("Disconnect"), disconnect)
