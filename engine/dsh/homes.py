"""The dsh homes on this computer. A desktop build has one of its own, often beside `~/.dsh`."""

import os
import time
from contextlib import suppress
from typing import NamedTuple

from dsh_guard.engine import records
from dsh_guard.engine.dsh import connection
from dsh_guard.engine.home import Home, app_data, find_logs
from dsh_guard.engine.phrases import Phrase, phrase

ACTIVE_SECONDS = 7 * 86_400


class Found(NamedTuple):
    """`used` is when dsh last wrote to a session's log there."""

    home: Home
    used: float | None
    connected: bool


def desktop() -> Home:
    return Home.at(app_data() / "dsh-desktop" / "harness")


def name_of(home: Home) -> str:
    if home == desktop():
        return "DSH Desktop"
    return "~/.dsh" if home == Home.usual() else home.path.name or str(home.path)


def find(current: Home) -> list[Found]:
    """The one that dsh used last comes first."""
    others = [Home.from_environment(), Home.usual(), desktop(), *records.opened_homes(current)]
    homes = dict.fromkeys([current, *(home for home in others if os.path.isdir(home.path))])
    found = [Found(home, _last_used(home), connection.is_connected(home)) for home in homes]
    return sorted(found, key=lambda one: -(one.used or 0))


def unguarded(current: Home) -> list[Found]:
    """The other homes that dsh has used lately, and that are not connected."""
    since = time.time() - ACTIVE_SECONDS
    return [
        found
        for found in find(current)
        if found.home != current and not found.connected and (found.used or 0) > since
    ]


def warning(found: Found) -> Phrase:
    return phrase(
        "dsh was used on {date} in another home, which is not guarded: {folder}",
        date=time.strftime("%Y-%m-%d", time.localtime(found.used)),
        folder=str(found.home.path),
    )


def _last_used(home: Home) -> float | None:
    times = []
    for log in find_logs(home.sessions):
        with suppress(OSError):
            times.append(log.stat().st_mtime)
    return max(times, default=None)
