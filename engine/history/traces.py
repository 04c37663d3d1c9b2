"""How a turn's trace is stored, with the summaries of it that spare What if from reading it."""

import json
import sqlite3
from collections.abc import Sequence
from itertools import repeat, starmap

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
    """Parsed a thousand at a time, which is quicker than one by one or all at once."""
    found: dict[int, Spend] = {}
    stored = db.execute(f"SELECT id, {column} FROM peaks")
    while some := stored.fetchmany(1000):
        ids, texts = zip(*some, strict=True)
        found.update(zip(ids, loaded(f"[{','.join(texts)}]"), strict=True))
    return list(map(found.get, rows, repeat(Spend())))
