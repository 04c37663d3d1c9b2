"""History's endings for the lab: which to offer next, and where each of its cases happened."""

import json
import sqlite3
from collections.abc import Iterator
from typing import NamedTuple, TypedDict

from dsh_guard.engine.guards.judge import Ending, id_of
from dsh_guard.engine.guards.trials import Scene
from dsh_guard.engine.history import costs
from dsh_guard.engine.home import Home, find_logs, session_of_log

_ALL = """
SELECT id, session, turn, calls, kept.ending, steered, NOT steered AND EXISTS (
    SELECT 1 FROM turns AS next
    WHERE next.session = turns.session AND next.turn = turns.turn + 1 AND next.nudged) AS asked
FROM (SELECT id, ending, 0 AS steered FROM endings UNION ALL SELECT id, ending, 1 FROM steered)
    AS kept JOIN turns USING (id)
ORDER BY asked DESC, steered DESC, started DESC
"""


class Offer(TypedDict):
    endings: list[Ending]
    left: int


class _Found(NamedTuple):
    row: int
    session: str
    turn: int
    calls: int
    ending: Ending
    steered: bool
    nudged: bool

    def ids(self) -> set[str]:
        has_evidence = "failed" in self.ending or "todos" in self.ending
        return {id_of(self.ending, bare=bare) for bare in {False, has_evidence}}


def offer(db: sqlite3.Connection, known: list[str], most: int, without_tools: bool) -> Offer:
    """Those that are not `known`, the most telling first."""
    seen, new = set(known), []
    for found in _all(db):
        is_judged = found.calls or without_tools or found.nudged or found.steered
        if is_judged and seen.isdisjoint(found.ids()):
            seen.add(id_of(found.ending))
            new.append(found.ending)
    return {"endings": new[:most], "left": len(new[most:])}


def scenes(db: sqlite3.Connection, home: Home, ids: list[str]) -> dict[str, Scene]:
    """Of an ending that happened more than once, the most telling time that has a log.

    Of equals it is the first, so that what was tried there still stands when it happens again.
    """
    logged = set(map(session_of_log, find_logs(home.sessions)))
    wanted, placed = set(ids), {}

    def worth(one: _Found) -> tuple[int, ...]:
        return one.session not in logged, not one.nudged, not one.steered, one.row

    for found in sorted(_all(db), key=worth):
        for case in found.ids() & wanted:
            wanted.remove(case)
            placed[case] = _scene(db, found, found.session in logged)
    return placed


def _scene(db: sqlite3.Connection, found: _Found, has_log: bool) -> Scene:
    step = found.ending["steps"]
    model, size, charges = db.execute(
        "SELECT model, json_extract(view, ?), charges FROM turns JOIN details USING (id)"
        " WHERE id = ?",
        (f"$.timeline[{step - 1}]", found.row),
    ).fetchone()
    fresh, cached, *_ = json.loads(size or "[null, null]")
    providers = (one.provider for one in costs.charges_of(charges) or () if one.model == model)
    return {
        "place": {"session": found.session, "turn": found.turn, "step": step},
        "route": {"provider": next(providers, ""), "model": model},
        "tokens": None if fresh is None else fresh + cached,
        "has_log": has_log,
        "steered": found.steered,
        "nudged": found.nudged,
    }


def _all(db: sqlite3.Connection) -> Iterator[_Found]:
    for row, session, turn, calls, ending, steered, nudged in db.execute(_ALL):
        yield _Found(row, session, turn, calls, json.loads(ending), bool(steered), bool(nudged))
