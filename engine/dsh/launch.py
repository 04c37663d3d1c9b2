"""How a process of this installation is started from outside: by dsh, or by a launcher."""

import os
import site
import socket
import sys
from pathlib import Path
from typing import NamedTuple

from dsh_guard.engine import records
from dsh_guard.engine.dsh import bundle
from dsh_guard.engine.formats import Stored
from dsh_guard.engine.home import Home

INHERITED = "PATH|HOME|USERPROFILE|SYSTEMROOT|TEMP|TMP|TMPDIR|LANG|LC_ALL|LC_CTYPE|TZ"
"""All that the bridge passes on of dsh's environment, which holds API keys."""
_PACKAGES = ("dsh_guard", "pydantic", "ruamel", "watchdog", "filelock", "psutil", "PySide6")


class Launch(NamedTuple):
    """What `launch.json` says. `system` is the platform and host name that wrote it."""

    command: list[str]
    env: dict[str, str]
    needs: list[str]
    system: list[str]

    @property
    def is_from_elsewhere(self) -> bool:
        return (
            bool(self.system)
            and self.system != _system()
            and not all(map(os.path.exists, self.needs))
        )


def python(*, console: bool) -> str:
    """On Windows, python.exe opens a console window if it is given none, and pythonw.exe never."""
    twin = Path(sys.executable).with_name("python.exe" if console else "pythonw.exe")
    return str(twin) if sys.platform == "win32" and twin.exists() else sys.executable


def command(*arguments: str, console: bool = False) -> list[str]:
    """`-P`, because the working folder may be a project with modules of the same names."""
    return [python(console=console), "-P", "-m", "dsh_guard.gui", *arguments]


def environment() -> dict[str, str]:
    """The variables that this Python needed to find us, as after `pip install --user`."""
    needed = {}
    if site.ENABLE_USER_SITE and site.getusersitepackages() in sys.path:
        needed["PYTHONUSERBASE"] = os.path.abspath(site.getuserbase())
    folders = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    ours = [one for one in folders if any(Path(one, name).is_dir() for name in _PACKAGES)]
    if ours:
        needed["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, ours))
    return needed


def with_environment(words: list[str], variables: dict[str, str]) -> list[str]:
    """A POSIX command line that sets the variables first."""
    return ["env", *(f"{name}={value}" for name, value in variables.items()), *words]


def record() -> Stored:
    """The absence of a path in `needs` tells the bridge that the app has gone."""
    return {
        "command": command("serve", "--exit-when-idle"),
        "env": environment(),
        "needs": [python(console=False), str(bundle.ENTRY)],
        "system": _system(),
    }


def read(home: Home) -> Launch | None:
    stored: Stored = {"env": {}, "needs": [], "system": []} | records.LAUNCH.read(home)
    match stored:
        case {
            "command": [str(), *_] as words,
            "env": dict(env),
            "needs": list(needs),
            "system": list(system),
        }:
            return Launch(list(map(str, words)), env, list(map(str, needs)), system)
    return None


def _system() -> list[str]:
    return [sys.platform, socket.gethostname()]
