"""A shortcut in the Start menu. Qt's own shortcuts take no arguments, so this asks the shell."""

import ctypes
import subprocess
import uuid
from pathlib import Path
from typing import Any

from dsh_guard.engine.home import app_data
from dsh_guard.gui.widgets import theme

_com: Any = ctypes  # its COM names exist only on Windows
_SHELL_LINK = "00021401-0000-0000-C000-000000000046"
_I_SHELL_LINK_W = "000214F9-0000-0000-C000-000000000046"
_I_PERSIST_FILE = "0000010B-0000-0000-C000-000000000046"
_IN_THIS_PROCESS = 1
# The places of the methods that we call in their interfaces' tables.
_QUERY_INTERFACE, _RELEASE, _SAVE, _SET_ARGUMENTS, _SET_ICON, _SET_PATH = 0, 2, 6, 11, 17, 20


def path(title: str) -> Path:
    return app_data() / "Microsoft" / "Windows" / "Start Menu" / "Programs" / f"{title}.lnk"


def write(where: Path, title: str, command: list[str], environment: dict[str, str]) -> None:
    """A shortcut cannot set variables, but it gets all those that the user has set for good."""
    icon = app_data() / "dsh-guard" / "app.ico"
    icon.parent.mkdir(exist_ok=True)
    theme.icon("app").pixmap(256, 256).save(str(icon))
    ole, link, file = _com.oledll.ole32, ctypes.c_void_p(), ctypes.c_void_p()
    ole.CoInitialize(None)
    try:
        ole.CoCreateInstance(
            _guid(_SHELL_LINK), None, _IN_THIS_PROCESS, _guid(_I_SHELL_LINK_W), ctypes.byref(link)
        )
        _call(link, _SET_PATH, command[0])
        _call(link, _SET_ARGUMENTS, subprocess.list2cmdline(command[1:]))
        _call(link, _SET_ICON, str(icon), 0)
        _call(link, _QUERY_INTERFACE, _guid(_I_PERSIST_FILE), ctypes.byref(file))
        _call(file, _SAVE, str(where), 1)
    finally:
        for interface in filter(None, (file, link)):
            _call(interface, _RELEASE)
        _com.windll.ole32.CoUninitialize()


def _guid(text: str) -> bytes:
    return uuid.UUID(text).bytes_le


def _call(interface: ctypes.c_void_p, method: int, *arguments: object) -> None:
    """Raises OSError if it fails."""
    kinds = [ctypes.c_void_p] * len(arguments)
    _com.WINFUNCTYPE(_com.HRESULT, *kinds)(method, "method")(interface, *arguments)
