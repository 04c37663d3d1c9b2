"""The last turn that was stopped, in a file of its own: dsh shows no reason, so we always can."""

from typing import Any, TypedDict

from dsh_guard.engine import records
from dsh_guard.engine.home import Home
from dsh_guard.engine.phrases import Phrase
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
    record: Any = records.LAST_STOP.read(home)
    return record if record.keys() >= LastStop.__required_keys__ else None


def write(home: Home, stop: LastStop) -> None:
    records.LAST_STOP.write(home, stop)
