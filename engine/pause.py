"""A pause of all limits. It is kept in a file, so that it outlasts any one engine."""

import time

from dsh_guard.engine import records
from dsh_guard.engine.home import Home
from dsh_guard.engine.phrases import Phrase, phrase

USUAL_SECONDS = 3600


def until(home: Home) -> float | None:
    """When the current pause ends, if there is one."""
    end = records.PAUSE.read(home).get("until")
    return end if records.is_time(end) and end > time.time() else None


def words(end: float) -> Phrase:
    clock = time.strftime("%H:%M", time.localtime(end))
    return phrase("All limits are paused until {time}.", time=clock)


def start(home: Home, seconds: float) -> float:
    """Returns when it ends. Zero seconds ends a pause."""
    end = time.time() + seconds if seconds else 0
    records.PAUSE.write(home, {"until": end})
    return end
