"""The history file's tables, as the ladder of migrations that leads to them."""

import json
import sqlite3

from dsh_guard.engine import database
from dsh_guard.engine.history import costs, traces
from dsh_guard.engine.views.tasks import ending_of

_VERSION_1 = """
CREATE TABLE turns (
    id INTEGER PRIMARY KEY, session TEXT NOT NULL, turn INTEGER NOT NULL, started REAL NOT NULL,
    live INTEGER NOT NULL, subagent INTEGER NOT NULL, project TEXT NOT NULL, title TEXT NOT NULL,
    model TEXT NOT NULL, steps INTEGER NOT NULL, calls INTEGER NOT NULL, fresh REAL NOT NULL,
    cached REAL NOT NULL, steers INTEGER NOT NULL, end TEXT NOT NULL, stopped INTEGER NOT NULL,
    UNIQUE (session, turn));
CREATE INDEX turns_by_start ON turns (started);
CREATE TABLE details (
    id INTEGER PRIMARY KEY REFERENCES turns ON DELETE CASCADE, trace TEXT NOT NULL,
    view TEXT NOT NULL);
CREATE TABLE endings (
    id INTEGER PRIMARY KEY REFERENCES turns ON DELETE CASCADE, ending TEXT NOT NULL);
CREATE TABLE steers (
    id INTEGER NOT NULL REFERENCES turns ON DELETE CASCADE, text TEXT NOT NULL,
    followed INTEGER NOT NULL);
CREATE INDEX steers_by_turn ON steers (id);
CREATE TABLE decisions (
    time REAL NOT NULL, session TEXT NOT NULL, turn INTEGER NOT NULL, step INTEGER NOT NULL,
    hook TEXT NOT NULL, action TEXT NOT NULL, detail TEXT NOT NULL);
CREATE TABLE logs (path TEXT PRIMARY KEY, identity TEXT NOT NULL, problem TEXT);
CREATE TABLE facts (name TEXT PRIMARY KEY, value)
"""

# `charges` is NULL for a turn of version 1. Emptying `logs` has every log read again, which fills
# that in, and the trace's subagents and response times with it.
_VERSION_2 = """
ALTER TABLE turns ADD COLUMN profile TEXT NOT NULL DEFAULT '';
ALTER TABLE turns ADD COLUMN unreported INTEGER NOT NULL DEFAULT 0;
ALTER TABLE details ADD COLUMN charges TEXT;
CREATE TABLE peaks (id INTEGER PRIMARY KEY REFERENCES turns ON DELETE CASCADE, peak TEXT NOT NULL);
UPDATE details SET trace = version_2_trace(trace, json_extract(view, '$.calls'));
INSERT INTO peaks SELECT id, json_extract(trace, '$[#-1]') FROM details;
UPDATE turns SET unreported = (
    SELECT json_extract(view, '$.unreported') FROM details WHERE details.id = turns.id);
DELETE FROM logs
"""


def _to_version_2(db: sqlite3.Connection) -> None:
    db.create_function("version_2_trace", 2, _version_2_trace)
    database.statements(_VERSION_2)(db)


def _version_2_trace(old: str, calls_that_ran: int) -> str:
    """From each step's calls and tokens to running totals, in the order of `Spend`."""
    (session_fresh, session_cached), steps = json.loads(old)
    calls = fresh = cached = 0
    trace = []
    for number, step in enumerate([[0, 0, 0], *steps]):
        calls, fresh, cached = calls + step[0], fresh + step[1], cached + step[2]
        ran, own = min(calls, calls_that_ran), [fresh, cached]
        session = [session_fresh + fresh, session_cached + cached]
        trace.append([number, ran, calls - ran, *own, *own, *session])
    return json.dumps(trace, separators=(",", ":"))


# `task` is empty for a turn of an earlier version, until its log has been read again.
_VERSION_3 = """
ALTER TABLE turns ADD COLUMN task TEXT NOT NULL DEFAULT '';
DELETE FROM logs
"""

# Reading the logs again adds the compactions that ran between turns.
_VERSION_4 = """
CREATE TABLE bands (
    id INTEGER NOT NULL REFERENCES turns ON DELETE CASCADE, provider TEXT NOT NULL,
    model TEXT NOT NULL, slot INTEGER NOT NULL, size INTEGER NOT NULL, input INTEGER NOT NULL,
    cache_read INTEGER NOT NULL, cache_write INTEGER NOT NULL, output INTEGER NOT NULL,
    guessed INTEGER NOT NULL, PRIMARY KEY (id, provider, model, slot, size)) WITHOUT ROWID;
CREATE TABLE routes (provider TEXT NOT NULL, model TEXT NOT NULL, PRIMARY KEY (provider, model));
DELETE FROM logs
"""


def _to_version_4(db: sqlite3.Connection) -> None:
    database.statements(_VERSION_4)(db)
    for row, charges in db.execute("SELECT id, charges FROM details"):
        costs.store_bands(db, row, costs.charges_of(charges))


_VERSION_5 = """
ALTER TABLE turns ADD COLUMN ended REAL NOT NULL DEFAULT 0;
ALTER TABLE turns ADD COLUMN request TEXT NOT NULL DEFAULT '';
ALTER TABLE turns ADD COLUMN ending TEXT NOT NULL DEFAULT '';
ALTER TABLE turns ADD COLUMN goal_round INTEGER NOT NULL DEFAULT 0;
ALTER TABLE peaks ADD COLUMN checked TEXT;
ALTER TABLE peaks ADD COLUMN checked_wrapping TEXT;
CREATE INDEX turns_by_end ON turns (ended);
CREATE INDEX turns_by_task ON turns (task);
DELETE FROM logs
"""


def _to_version_5(db: sqlite3.Connection) -> None:
    """Reading the logs again adds each turn's activity."""
    database.statements(_VERSION_5)(db)
    for row, trace, stored in db.execute("SELECT id, trace, view FROM details"):
        view = json.loads(stored)
        db.execute(
            "UPDATE turns SET ended = ?, ending = ? WHERE id = ?",
            (view["ended"] or view["started"], ending_of(view), row),
        )
        traces.store_peaks(db, row, traces.loaded(trace), view["end"])


# Reading the logs again fills these in, and gives each ending its todos and failed calls.
_VERSION_6 = """
ALTER TABLE turns ADD COLUMN nudged INTEGER NOT NULL DEFAULT 0;
CREATE TABLE steered (
    id INTEGER NOT NULL REFERENCES turns ON DELETE CASCADE, step INTEGER NOT NULL,
    ending TEXT NOT NULL, PRIMARY KEY (id, step));
DELETE FROM logs
"""

# A turn's `ending` may be `open`, which an earlier window cannot show. Reading the logs again
# finds the unmet goals that were stored as completed.
_VERSION_7 = "DELETE FROM logs"

LADDER = [
    database.statements(_VERSION_1),
    _to_version_2,
    database.statements(_VERSION_3),
    _to_version_4,
    _to_version_5,
    database.statements(_VERSION_6),
    database.statements(_VERSION_7),
]
