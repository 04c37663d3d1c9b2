"""Reading the history for the window."""

import json
import sqlite3
from functools import partial
from itertools import starmap
from typing import Any, TypedDict

from dsh_guard.engine.events.usage import Usage
from dsh_guard.engine.guards.judge import Ending
from dsh_guard.engine.history import costs
from dsh_guard.engine.money.bands import Band, Charge
from dsh_guard.engine.money.tariff import Cost, Tariff
from dsh_guard.engine.phrases import Phrase
from dsh_guard.engine.views.shapes import WRAPPED_UP, TurnView

PAGE = 200
OFFERED = 20
COLUMNS = (
    "started",
    "project",
    "title",
    "model",
    "steps",
    "calls",
    "tokens",
    "cost",
    "steers",
    "end",
)
_WRAPPED_UP = "SELECT json_extract(view, '$.outcome.template') FROM details WHERE id = ?"
_OUTCOMES = {
    "all": "1",
    "completed": "end = 'completed'",
    "stopped": "stopped OR end = 'blocked'",
    "steered": "steers > 0",
    "other": "NOT stopped AND end NOT IN ('completed', 'blocked')",
}


class Row(TypedDict):
    id: int
    started: float
    project: str
    title: str
    model: str
    steps: int
    calls: int
    tokens: int
    cost: Cost
    unreported: int
    steers: int
    end: str
    stopped: bool
    subagent: bool
    wrapped_up: bool


class Page(TypedDict):
    total: int
    rows: list[Row]


class Detail(TypedDict):
    view: TurnView
    ending: Ending | None
    usage: list[int] | None
    """The four buckets over the turn's own steps. The first release did not keep them."""
    is_last: bool
    """Its session has taken no step since."""


class SteerRecord(TypedDict):
    text: str
    steers: int
    followed: int


def page(
    db: sqlite3.Connection,
    tariff: Tariff,
    search: str,
    outcome: str,
    sort: str,
    descending: bool,
    offset: int,
    cache_reads: bool,
) -> Page:
    # SQLite's own `lower` is faster, but knows only ASCII.
    db.create_function("casefold", 1, str.casefold)
    fold = "lower" if search.isascii() else "casefold"
    text = "title || ' ' || project || ' ' || model"
    where = f"({_OUTCOMES[outcome]}) AND instr({fold}({text}), {fold}(:search))"
    order = f"{COLUMNS[COLUMNS.index(sort)]} {'DESC' if descending else 'ASC'}"
    if sort == "cost":
        db.create_function("cost_of", 8, partial(_cost_of, tariff))
        of_band = f"cost_of({costs.BAND.removesuffix(', guessed')})"
        order = order.replace("cost", f"(SELECT sum({of_band}) FROM bands WHERE id = turns.id)")
    values = {"search": search, "offset": offset, "cache": cache_reads}
    cursor = db.execute(
        "SELECT id, started, project, title, model, steps, calls, steers, end, stopped, subagent,"
        " unreported, CAST(fresh + cached * :cache AS INTEGER) AS tokens"
        f" FROM turns WHERE {where}"
        f" ORDER BY {order}, id DESC LIMIT {PAGE} OFFSET :offset",
        values,
    )
    names = [column[0] for column in cursor.description]
    rows: list[Any] = [dict(zip(names, row, strict=True)) for row in cursor]
    for row in rows:
        row["wrapped_up"] = (
            db.execute(_WRAPPED_UP, (row["id"],)).fetchone()[0] == WRAPPED_UP["template"]
        )
        row["cost"] = costs.of_turn(db, tariff, row["id"])
    total = db.execute(f"SELECT count(*) FROM turns WHERE {where}", values).fetchone()[0]
    return {"total": total, "rows": rows}


def _cost_of(tariff: Tariff, *band: Any) -> float:
    return float(tariff.cost(Band(*band[:4]), Usage(*band[4:])).amount)


def detail(db: sqlite3.Connection, row: int) -> Detail | None:
    found = db.execute(
        "SELECT view, ending, charges FROM details LEFT JOIN endings USING (id) WHERE id = ?",
        (row,),
    ).fetchone()
    if found is None:
        return None
    view, ending, charges = (json.loads(stored or "null") for stored in found)
    usages = [c.usage for c in starmap(Charge, charges or []) if c.purpose == "step"]
    usage = [sum(bucket) for bucket in zip(*usages, strict=True)]
    later = "SELECT 1 FROM turns WHERE session = :session AND turn > :turn AND steps"
    is_last = db.execute(later, view).fetchone() is None
    return {"view": view, "ending": ending, "usage": usage or None, "is_last": is_last}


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


def recent_endings(db: sqlite3.Connection, most: int) -> list[Ending]:
    """Of turns that called a tool, which are the ones that the judge is asked about."""
    rows = db.execute(
        "SELECT ending FROM endings JOIN turns USING (id)"
        " WHERE calls ORDER BY started DESC LIMIT ?",
        (most,),
    )
    return [json.loads(ending) for (ending,) in rows]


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
