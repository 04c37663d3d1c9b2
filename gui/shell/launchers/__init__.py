"""A launcher for one home: in the application menu, the Start menu or ~/Applications."""

import hashlib
import shutil
import sys
from pathlib import Path

from dsh_guard.engine import files
from dsh_guard.engine.dsh import homes, launch
from dsh_guard.engine.home import Home
from dsh_guard.gui.shell.launchers import linux, macos, windows

SYSTEM = windows if sys.platform == "win32" else macos if sys.platform == "darwin" else linux


def path(home: Home) -> Path:
    found: Path = SYSTEM.path(_title(home))
    return found


def set_listed(home: Home, listed: bool) -> None:
    where = path(home)
    if listed:
        where.parent.mkdir(parents=True, exist_ok=True)
        command = launch.command("--home", str(home.path))
        SYSTEM.write(where, _title(home), command, launch.environment())
    elif where.is_dir():
        shutil.rmtree(where)
    else:
        files.remove(where)


def _title(home: Home) -> str:
    """Two homes may have one name, so any but the usual two gets a mark of its path."""
    if home == Home.usual():
        return "dsh-guard"
    name = "".join(char for char in homes.name_of(home) if char.isalnum() or char in " -_")
    if home != homes.desktop():
        name += " " + hashlib.sha256(bytes(home.path)).hexdigest()[:4]
    return f"dsh-guard ({name.strip()})"
