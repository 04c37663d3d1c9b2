"""The lab's own file: cases, drafts, and verdicts already paid for. Cases never expire."""

import json
import sqlite3
from collections.abc import Iterable
from contextlib import AbstractContextManager

from dsh_guard import resources
from dsh_guard.engine import database
from dsh_guard.engine.guards.judge import Route, Verdict
from dsh_guard.engine.home import Home
from dsh_guard.engine.lab import case_files, cases
from dsh_guard.engine.lab.cases import Case

KEPT_VERDICTS = 50_000
_VERSION_1 = """
CREATE TABLE cases (
    id TEXT PRIMARY KEY, ending TEXT NOT NULL, label TEXT, origin TEXT NOT NULL,
    model_labelled INTEGER NOT NULL);
CREATE TABLE verdicts (call TEXT PRIMARY KEY, verdict TEXT NOT NULL);
CREATE TABLE drafts (key TEXT PRIMARY KEY, text TEXT NOT NULL)
"""
_LADDER = [database.statements(_VERSION_1)]


def examples() -> list[Case]:
    return case_files.read(resources.FOLDER / "examples.jsonl").cases


class LabStore:
    def __init__(self, home: Home) -> None:
        self._home = home
        self.path = home.guard / "lab.sqlite"

    def cases(self) -> list[Case]:
        """Newest first."""
        with self._opened() as db:
            rows = db.execute(
                "SELECT ending, label, origin, model_labelled FROM cases ORDER BY rowid DESC"
            )
            return [
                Case(json.loads(ending), label, origin, bool(by))
                for ending, label, origin, by in rows
            ]

    def add(self, added: Iterable[Case]) -> int:
        """How many were new. A known case takes a new label, unless that one is a model's."""
        with self._opened() as db:
            return self._add(db, added)

    def relabel(self, changed: Iterable[Case]) -> None:
        with self._opened() as db:
            db.executemany(
                "UPDATE cases SET label = ?, model_labelled = ? WHERE id = ?",
                [(case.label, case.model_labelled, case.id) for case in changed],
            )

    def remove(self, ids: Iterable[str]) -> None:
        with self._opened() as db:
            db.executemany("DELETE FROM cases WHERE id = ?", [(id,) for id in ids])

    def verdicts(self, keys: Iterable[str]) -> dict[str, Verdict]:
        with self._opened() as db:
            rows = db.execute(
                "SELECT call, verdict FROM verdicts WHERE call IN (SELECT value FROM json_each(?))",
                (json.dumps(list(keys)),),
            )
            return {key: json.loads(verdict) for key, verdict in rows}

    def keep_verdict(self, key: str, verdict: Verdict) -> None:
        with self._opened() as db:
            row = db.execute(
                "REPLACE INTO verdicts VALUES (?, ?)", (key, json.dumps(verdict))
            ).lastrowid
            db.execute("DELETE FROM verdicts WHERE rowid <= ? - ?", (row, KEPT_VERDICTS))

    def draft(self, key: str) -> str | None:
        with self._opened() as db:
            found = db.execute("SELECT text FROM drafts WHERE key = ?", (key,)).fetchone()
            return json.loads(found[0]) if found else None

    def keep_draft(self, key: str, text: str | None) -> None:
        with self._opened() as db:
            db.execute("DELETE FROM drafts WHERE key = ?", (key,))
            if text is not None:
                db.execute("INSERT INTO drafts VALUES (?, ?)", (key, json.dumps(text)))

    def last_route(self) -> Route | None:
        """The route that the verdicts on show came from."""
        route: Route | None = json.loads(self.draft("route") or "null")
        return route

    def keep_route(self, route: Route) -> None:
        self.keep_draft("route", json.dumps(route))

    def looked_at(self) -> AbstractContextManager[sqlite3.Connection]:
        return database.looked_at(self.path, _LADDER)

    def _opened(self) -> AbstractContextManager[sqlite3.Connection]:
        if not self.path.exists():
            self._home.make_guard_folder()
            with database.opened(self.path, _LADDER) as db:
                self._add(db, examples())
        return database.opened(self.path, _LADDER)

    def _add(self, db: sqlite3.Connection, added: Iterable[Case]) -> int:
        def count() -> int:
            return int(db.execute("SELECT count(*) FROM cases").fetchone()[0])

        before = count()
        db.executemany(
            "INSERT INTO cases VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE"
            " SET label = excluded.label, model_labelled = 0"
            " WHERE excluded.label IS NOT NULL AND NOT excluded.model_labelled",
            [
                (c.id, json.dumps(c.ending), c.label, c.origin, c.model_labelled)
                for c in reversed([*added])
            ],
        )
        if count() > cases.MAX_CASES:
            raise cases.too_many()
        return count() - before
