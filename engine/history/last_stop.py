"""The last turn that was stopped, in a file of its own, so that it can be shown with no engine."""

from typing_extensions import TypedDict

from dsh_guard.engine import records
from dsh_guard.engine.checking import adapter
from dsh_guard.engine.home import Home
from dsh_guard.engine.phrases import Phrase, render
from dsh_guard.engine.views.shapes import TurnView


class LastStop(TypedDict):
    session: str
    turn: int
    title: str
    time: float
    reason: Phrase


def of(view: TurnView) -> LastStop | None:
    if not (view["stopped"] and view["outcome"]):
        return None
    return {
        "session": view["session"],
        "turn": view["turn"],
        "title": view["title"],
        "time": view["ended"] or view["started"],
        "reason": view["outcome"],
    }


def read(home: Home) -> LastStop | None:
    try:
        stop = adapter(LastStop).validate_python(records.LAST_STOP.read(home))
        render(stop["reason"])
    except (ValueError, LookupError, AttributeError):
        return None
    return stop if records.is_time(stop["time"]) else None


def write(home: Home, stop: LastStop) -> None:
    records.LAST_STOP.write(home, stop)
