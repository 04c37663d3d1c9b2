"""Writes the history file: finished turns, with their traces, charges, steers and endings."""

import json
import sqlite3
import time
from collections.abc import Iterable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple

from dsh_guard.engine import database
from dsh_guard.engine.guards.judge import Ending
from dsh_guard.engine.guards.session import Session
from dsh_guard.engine.guards.turn import Steer, Turn
from dsh_guard.engine.history import costs, schema, traces
from dsh_guard.engine.home import Home
from dsh_guard.engine.limits import Spend
from dsh_guard.engine.money.bands import Charge
from dsh_guard.engine.views import tasks
from dsh_guard.engine.views.shapes import GaugedView, TurnView
from dsh_guard.engine.views.turns import turn_view

KEPT_TURNS = 100_000
KEPT_ENDINGS = 10_000
WAIT_SECONDS = 120
"""Long enough for another process to migrate a full file."""


class Record(NamedTuple):
    """`profile` is None for a turn that was read from a log, which does not name it."""

    view: TurnView
    profile: str | None
    late: bool
    trace: list[Spend]
    charges: list[Charge]
    steers: list[Steer]
    ending: Ending | None
    nudged: bool


def record_of(
    session: Session,
    turn: Turn,
    profile: str | None = None,
    *,
    late: bool = False,
    view: GaugedView | None = None,
) -> Record:
    """`view` has its limits, which are known only if the engine saw it end."""
    on_text = turn.steps and not turn.steps[-1].tools and turn.text.strip()
    return Record(
        view or turn_view(session, turn),
        profile,
        late,
        turn.trace,
        [*turn.charges, *turn.notes.judge_charges],
        turn.steers,
        turn.ending() if on_text else None,
        turn.nudged,
    )


def path(home: Home) -> Path:
    return home.guard / "history.sqlite"


def opened(home: Home, wait: float = 2) -> AbstractContextManager[sqlite3.Connection]:
    return database.opened(path(home), schema.LADDER, wait)


def looked_at(home: Home) -> AbstractContextManager[sqlite3.Connection]:
    return database.looked_at(path(home), schema.LADDER)


def add_turns(db: sqlite3.Connection, records: Iterable[Record]) -> None:
    """Of two records of one turn, the one that was written as it ran knows most, and stays.

    The exception is a turn that the engine lost sight of, and so took for interrupted.
    """
    if not db.in_transaction:  # the recorder and the importer may be adding the same turn
        db.execute("BEGIN IMMEDIATE")
    cleared = db.execute("SELECT value FROM facts WHERE name = 'cleared'").fetchone()
    is_news = False
    for record in records:
        view, from_log = record.view, record.profile is None
        if from_log and cleared and view["started"] <= cleared[0]:
            continue
        row, was_live, end, profile = db.execute(
            "SELECT id, live, end, profile FROM turns WHERE session = ? AND turn = ?",
            (view["session"], view["turn"]),
        ).fetchone() or (None, False, None, "")
        lost_sight = end == "interrupted" and view["end"] != "interrupted"
        before = None if is_news else _stored(db, row)
        if was_live and (from_log or record.late) and not lost_sight:
            _complete(db, row, record)
        else:
            db.execute("DELETE FROM turns WHERE id = ?", (row,))
            _insert(db, row, record, record.profile or profile)
        is_news = is_news or row is None or _stored(db, row) != before
    if is_news:
        _note_change(db)


def _stored(db: sqlite3.Connection, row: int | None) -> object:
    return db.execute("SELECT * FROM turns JOIN details USING (id) WHERE id = ?", (row,)).fetchone()


def _insert(db: sqlite3.Connection, row: int | None, record: Record, profile: str) -> None:
    """A turn that is replaced keeps its `row`, by which an open window knows it."""
    view = record.view
    row = db.execute(
        "INSERT INTO turns VALUES (:row, :session, :turn, :started, :live, :subagent, :project,"
        " :title, :model, :steps, :calls, :fresh, :cached, :steers, :end, :stopped, :profile,"
        " :unreported, :task, :ended, :request, :ending, :is_goal_round, 0)",
        {
            **view,
            "live": record.profile is not None,
            "profile": profile,
            "row": row,
            "ended": view["ended"] or view["started"],
            "ending": tasks.ending_of(view),
            "subagent": view["parent"] is not None,
            "fresh": float(view["fresh"]),
            "cached": float(view["cached"]),
        },
    ).lastrowid
    db.execute(
        "INSERT INTO details VALUES (?, ?, ?, ?)",
        (row, traces.stored(record.trace), to_json(view), to_json(record.charges)),
    )
    traces.store_peaks(db, row, record.trace, view["end"] or "")
    costs.store_bands(db, row, record.charges)
    _store_endings(db, row, record)
    db.executemany(
        "INSERT INTO steers VALUES (?, ?, ?)", [(row, s.text, s.followed) for s in record.steers]
    )


def _store_endings(db: sqlite3.Connection, row: int | None, record: Record) -> None:
    """One that has its evidence stays: the lab knows it by its content."""
    if record.nudged:
        db.execute("UPDATE turns SET nudged = 1 WHERE id = ?", (row,))
    if record.ending:
        db.execute(
            "INSERT INTO endings VALUES (?, ?) ON CONFLICT DO UPDATE SET ending = excluded.ending"
            " WHERE ending = json_remove(excluded.ending, '$.failed', '$.todos')",
            (row, to_json(record.ending)),
        )
    db.executemany(
        "INSERT OR IGNORE INTO steered VALUES (?, ?, ?)",
        [(row, s.step, to_json(s.ending)) for s in record.steers if s.ending["text"].strip()],
    )


def _complete(db: sqlite3.Connection, row: int | None, record: Record) -> None:
    """Gives a turn what only its log can tell.

    That is what an earlier version of the file did not store, what became of its goal, its
    session's present title, any compaction after its end, and any response that repeated itself
    while the engine was not reading streams.
    """
    _store_endings(db, row, record)
    stored, kept_charges, view = db.execute(
        "SELECT trace, charges, view FROM details WHERE id = ?", (row,)
    ).fetchone()
    if "activity" not in (view := json.loads(view)):
        view = record.view | view
        db.execute("UPDATE details SET view = ? WHERE id = ?", (to_json(view), row))
        db.execute(
            "UPDATE turns SET request = :request, goal_round = :is_goal_round WHERE id = :id",
            view | {"id": row},
        )
    # A late record may be from the log's tail alone, and a refused first step logs no title.
    if not record.late and (title := record.view["title"]) not in ("", view["title"]):
        view |= {"title": title}
        db.execute("UPDATE details SET view = ? WHERE id = ?", (to_json(view), row))
        db.execute("UPDATE turns SET title = ? WHERE id = ?", (title, row))
    ending, told = tasks.ending_of(view), tasks.ending_of(record.view)
    if ending in ("completed", "open") and told in {"completed", "open", "unreached"} - {ending}:
        view |= {"outcome": record.view["outcome"]}
        db.execute("UPDATE details SET view = ? WHERE id = ?", (to_json(view), row))
        db.execute("UPDATE turns SET ending = ? WHERE id = ?", (told, row))
    charges = costs.charges_of(kept_charges)
    judged = [charge for charge in charges or () if charge.purpose == "judge"]
    every = [*(charge for charge in record.charges if charge.purpose != "judge"), *judged]
    if charges is None or len(every) > len(charges):
        db.execute("UPDATE details SET charges = ? WHERE id = ?", (to_json(every), row))
        costs.store_bands(db, row, every)
    lacked_task = db.execute(
        "UPDATE turns SET task = ? WHERE id = ? AND task = ''", (record.view["task"], row)
    ).rowcount
    if not (lacked_task or any(spend.repeating for spend in record.trace)):
        return
    trace, own = record.trace, json.loads(stored)
    if charges is not None:  # or else it is from version 1, whose traces knew less than a log
        if len(own) != len(trace):
            return
        trace = [
            Spend(*kept, *logged[len(kept) :])._replace(repeating=logged.repeating)
            for kept, logged in zip(own, trace, strict=True)
        ]
    db.execute("UPDATE details SET trace = ? WHERE id = ?", (traces.stored(trace), row))
    traces.store_peaks(db, row, trace, record.view["end"] or "")


def _note_change(db: sqlite3.Connection) -> None:
    db.execute("REPLACE INTO facts VALUES ('revision', random())")


def revision(db: sqlite3.Connection) -> object:
    """Differs whenever the turns do, but not when a log is read again and tells nothing new."""
    return db.execute("SELECT value FROM facts WHERE name = 'revision'").fetchone()


def prune(db: sqlite3.Connection) -> None:
    older = "SELECT id FROM turns ORDER BY started DESC LIMIT -1 OFFSET ?"
    if db.execute(f"DELETE FROM turns WHERE id IN ({older})", (KEPT_TURNS,)).rowcount:
        _note_change(db)
    for table in ("endings", "steered"):
        db.execute(f"DELETE FROM {table} WHERE id IN ({older})", (KEPT_ENDINGS,))


def clear(home: Home) -> None:
    with opened(home) as db:
        db.execute("DELETE FROM turns")
        db.execute("DELETE FROM routes")
        db.execute("DELETE FROM decisions")  # only version 1 wrote to it
        db.execute("REPLACE INTO facts VALUES ('cleared', ?)", (time.time(),))
        _note_change(db)
        db.commit()
        db.execute("VACUUM")
        db.execute("PRAGMA wal_checkpoint(TRUNCATE)")


to_json = json.JSONEncoder(separators=(",", ":"), ensure_ascii=False, check_circular=False).encode
