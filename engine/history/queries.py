"""Reading the history for the window."""

import json
import sqlite3
from itertools import starmap
from typing import TypedDict

from dsh_guard.engine.events.values import TurnKey
from dsh_guard.engine.guards.judge import Ending
from dsh_guard.engine.history.past import TASK
from dsh_guard.engine.money.bands import Charge
from dsh_guard.engine.phrases import Phrase
from dsh_guard.engine.views.activity import lead_up
from dsh_guard.engine.views.meters import can_continue
from dsh_guard.engine.views.shapes import TurnView
from dsh_guard.engine.views.tasks import key_of, session_of, task_of

OFFERED = 20


class Detail(TypedDict):
    view: TurnView
    earlier: list[TurnView] | None
    """The turns that led up to it, if its whole task was asked for."""
    ending: Ending | None
    usage: list[int] | None
    """The four buckets over the turn's own steps. The first release did not keep them."""
    carry_on: TurnKey | None
    """The turn that Continue would pick up, if this one's task is its session's last."""


class SteerRecord(TypedDict):
    text: str
    steers: int
    followed: int


def detail(db: sqlite3.Connection, row: int, *, whole_task: bool = False) -> Detail | None:
    found = db.execute(
        "SELECT view, endings.ending, charges, task FROM turns JOIN details USING (id)"
        " LEFT JOIN endings USING (id) WHERE id = ?",
        (row,),
    ).fetchone()
    if found is None:
        return None
    view, ending, charges = (json.loads(stored or "null") for stored in found[:3])
    usages = [c.usage for c in starmap(Charge, charges or []) if c.purpose == "step"]
    usage = [sum(bucket) for bucket in zip(*usages, strict=True)] or None
    carry_on = _carry_on(db, task_of(view | {"task": found[3]}))
    earlier = _before(db, view, found[3]) if whole_task else None
    return {
        "view": view,
        "earlier": earlier,
        "ending": ending,
        "usage": usage,
        "carry_on": carry_on,
    }


def _before(db: sqlite3.Connection, view: TurnView, task: str) -> list[TurnView]:
    rows = db.execute(
        "SELECT view FROM turns JOIN details USING (id)"
        " WHERE task = nullif(?, '') AND NOT subagent AND (session != ? OR turn < ?)"
        " ORDER BY turn DESC",
        (task, *key_of(view)),
    )
    return lead_up(json.loads(stored) for (stored,) in rows)


def _carry_on(db: sqlite3.Connection, task: str) -> TurnKey | None:
    for last_task, stored in db.execute(
        f"SELECT {TASK}, view FROM turns JOIN details USING (id) WHERE session = ?"
        " ORDER BY turn DESC LIMIT 1",
        (session_of(task),),
    ):
        if last_task == task and can_continue(view := json.loads(stored)):
            return key_of(view)
    return None


def profile_of(db: sqlite3.Connection, session: str) -> str:
    """The profile that a session last ran in while it was guarded, if it ever was."""
    found = db.execute(
        "SELECT profile FROM turns WHERE session = ? AND profile != '' ORDER BY turn DESC",
        (session,),
    ).fetchone()
    return found[0] if found else ""


def seen(db: sqlite3.Connection) -> dict[str, list[str]]:
    """The models and the folders of the newest turns, the latest first."""
    newest = "SELECT model, project, started FROM turns ORDER BY started DESC LIMIT 20000"
    return {
        name: [
            found
            for (found,) in db.execute(
                f"SELECT {name} FROM ({newest}) WHERE {name} != ''"
                f" GROUP BY {name} ORDER BY max(started) DESC LIMIT {OFFERED}"
            )
        ]
        for name in ("model", "project")
    }


def steer_records(db: sqlite3.Connection) -> list[SteerRecord]:
    rows = db.execute(
        "SELECT text, count(*), sum(followed) FROM steers"
        " GROUP BY text ORDER BY max(id) DESC LIMIT 200"
    )
    return [
        {"text": text, "steers": steers, "followed": followed} for text, steers, followed in rows
    ]


def bad_logs(db: sqlite3.Connection) -> list[Phrase]:
    rows = db.execute("SELECT problem FROM logs WHERE problem IS NOT NULL ORDER BY path LIMIT 1000")
    return [json.loads(problem) for (problem,) in rows]
