"""How a turn's trace is stored, with the summaries of it that spare What if from reading it."""

import json
import sqlite3
from collections.abc import Sequence
from itertools import starmap

from pydantic_core import from_json

from dsh_guard.engine.guards import shortcut
from dsh_guard.engine.limits import STORED, Spend

_compact = json.JSONEncoder(separators=(",", ":")).encode


def stored(trace: Sequence[Spend]) -> str:
    return _compact([spend[:STORED] for spend in trace])


def loaded(text: str) -> list[Spend]:
    return list(starmap(Spend, from_json(text)))


def store_peaks(db: sqlite3.Connection, row: int | None, trace: Sequence[Spend], end: str) -> None:
    peaks = shortcut.peak(trace), *shortcut.most_checked(trace, end)
    db.execute(
        "REPLACE INTO peaks VALUES (?, ?, ?, ?)", (row, *(_compact(one[:STORED]) for one in peaks))
    )


def peaks(db: sqlite3.Connection, column: str, rows: Sequence[int]) -> list[Spend]:
    """Parsed in one piece, which is several times quicker."""
    found = dict(db.execute(f"SELECT id, {column} FROM peaks"))
    return loaded(f"[{','.join([found.get(row, '[]') for row in rows])}]")
