"""The history file: finished turns, their steers and endings, and every guard decision."""

import json
import sqlite3
import time
from collections.abc import Iterable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple

from dsh_guard.engine import database
from dsh_guard.engine.guards.judge import Ending, ending_of
from dsh_guard.engine.guards.ledger import Steer, Turn
from dsh_guard.engine.guards.replay import Trace, trace_of
from dsh_guard.engine.guards.usage import Tokens
from dsh_guard.engine.home import Home
from dsh_guard.engine.views import TurnView

KEPT_TURNS = 100_000
KEPT_ENDINGS = 10_000
KEPT_DECISIONS = 500_000

_SCHEMA = """
CREATE TABLE IF NOT EXISTS turns (
    id INTEGER PRIMARY KEY, session TEXT NOT NULL, turn INTEGER NOT NULL, started REAL NOT NULL,
    live INTEGER NOT NULL, subagent INTEGER NOT NULL, project TEXT NOT NULL, title TEXT NOT NULL,
    model TEXT NOT NULL, steps INTEGER NOT NULL, calls INTEGER NOT NULL, fresh REAL NOT NULL,
    cached REAL NOT NULL, steers INTEGER NOT NULL, end TEXT NOT NULL, stopped INTEGER NOT NULL,
    UNIQUE (session, turn));
CREATE INDEX IF NOT EXISTS turns_by_start ON turns (started);
CREATE TABLE IF NOT EXISTS details (
    id INTEGER PRIMARY KEY REFERENCES turns ON DELETE CASCADE, trace TEXT NOT NULL,
    view TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS endings (
    id INTEGER PRIMARY KEY REFERENCES turns ON DELETE CASCADE, ending TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS steers (
    id INTEGER NOT NULL REFERENCES turns ON DELETE CASCADE, text TEXT NOT NULL,
    followed INTEGER NOT NULL);
CREATE INDEX IF NOT EXISTS steers_by_turn ON steers (id);
CREATE TABLE IF NOT EXISTS decisions (
    time REAL NOT NULL, session TEXT NOT NULL, turn INTEGER NOT NULL, step INTEGER NOT NULL,
    hook TEXT NOT NULL, action TEXT NOT NULL, detail TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS logs (path TEXT PRIMARY KEY, identity TEXT NOT NULL, problem TEXT);
CREATE TABLE IF NOT EXISTS facts (name TEXT PRIMARY KEY, value)
"""


class Record(NamedTuple):
    view: TurnView
    trace: Trace
    session_before: Tokens
    steers: list[Steer]
    ending: Ending | None


class Decision(NamedTuple):
    time: float
    session: str
    turn: int
    step: int
    hook: str
    action: str
    detail: str


def record_of(turn: Turn, view: TurnView) -> Record:
    on_text = turn.steps and not turn.steps[-1].tools and turn.text.strip()
    ending = ending_of(turn) if on_text else None
    return Record(view, trace_of(turn), turn.session_tokens_before, turn.steers, ending)


def path(home: Home) -> Path:
    return home.guard / "history.sqlite"


def opened(home: Home, wait: float = 2) -> AbstractContextManager[sqlite3.Connection]:
    return database.opened(path(home), [database.statements(_SCHEMA)], wait)


def add_turns(db: sqlite3.Connection, records: Iterable[Record], *, live: bool) -> None:
    """A live record knows what the guards did, so a log's does not replace it, unless the engine
    lost sight of that turn. A log's turn from before the history was cleared stays out."""
    if not db.in_transaction:  # the recorder and the importer may be adding the same turn
        db.execute("BEGIN IMMEDIATE")
    cleared = db.execute("SELECT value FROM facts WHERE name = 'cleared'").fetchone()
    for view, trace, before, steers, ending in records:
        if not live and cleared and view["started"] <= cleared[0]:
            continue
        key = view["session"], view["turn"]
        old = db.execute("SELECT id, end FROM turns WHERE session = ? AND turn = ?", key).fetchone()
        if old and not live and (old[1] != "interrupted" or view["end"] == "interrupted"):
            continue
        if old:
            db.execute("DELETE FROM turns WHERE id = ?", old[:1])
        row = db.execute(
            "INSERT INTO turns VALUES (NULL, :session, :turn, :started, :live, :subagent, :project,"
            " :title, :model, :steps, :calls, :fresh, :cached, :steers, :end, :stopped)",
            {
                **view,
                "live": live,
                "subagent": view["parent"] is not None,
                "fresh": float(view["fresh"]),
                "cached": float(view["cached"]),
            },
        ).lastrowid
        db.execute(
            "INSERT INTO details VALUES (?, ?, ?)", (row, to_json([before, trace]), to_json(view))
        )
        if ending:
            db.execute("INSERT INTO endings VALUES (?, ?)", (row, to_json(ending)))
        db.executemany(
            "INSERT INTO steers VALUES (?, ?, ?)", [(row, s.text, s.followed) for s in steers]
        )


def add_decisions(db: sqlite3.Connection, decisions: Iterable[Decision]) -> None:
    db.executemany("INSERT INTO decisions VALUES (?, ?, ?, ?, ?, ?, ?)", decisions)


def prune(db: sqlite3.Connection) -> None:
    older = "SELECT id FROM turns ORDER BY started DESC LIMIT -1 OFFSET ?"
    db.execute(f"DELETE FROM turns WHERE id IN ({older})", (KEPT_TURNS,))
    db.execute(f"DELETE FROM endings WHERE id IN ({older})", (KEPT_ENDINGS,))
    db.execute(
        "DELETE FROM decisions WHERE rowid <= (SELECT max(rowid) FROM decisions) - ?",
        (KEPT_DECISIONS,),
    )


def clear(home: Home) -> None:
    with opened(home) as db:
        db.execute("DELETE FROM turns")
        db.execute("DELETE FROM decisions")
        db.execute("REPLACE INTO facts VALUES ('cleared', ?)", (time.time(),))
        db.commit()
        db.execute("VACUUM")
        db.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def to_json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)
