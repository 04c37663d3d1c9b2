"""What `usage` prints: past turns, tokens and cost by day, project, model or session.

The JSON and the CSV here are a promise to users' programs.
"""

import sqlite3
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from functools import cache
from typing import Any

from dsh_guard.engine import amounts, sheets
from dsh_guard.engine.events.usage import BUCKETS
from dsh_guard.engine.history import costs, importer, queries, store
from dsh_guard.engine.history.past import TASK
from dsh_guard.engine.home import Home
from dsh_guard.engine.money.bands import SLOT_SECONDS, slot_of
from dsh_guard.engine.money.tariff import Tariff
from dsh_guard.engine.phrases import Phrase, render
from dsh_guard.engine.settings.schema import TurnBudget
from dsh_guard.engine.spending.days import date_of, start_of
from dsh_guard.engine.views.meters import cost_words
from dsh_guard.engine.views.tasks import session_of

Report = dict[str, Any]
TITLE_CHARS = 40
_KEYS = {"project": "project", "session": TASK}
_COLUMNS = ("turns", "tokens", *BUCKETS, "cost", "unpricedTokens", "turnsWithoutUsage")


class _Total:
    __slots__ = ("amount", "approximate", "newest", "turns", "unpriced", "unreported", "usage")

    def __init__(self) -> None:
        self.turns = self.amount = self.unpriced = self.unreported = self.newest = 0
        self.usage = [0, 0, 0, 0]
        self.approximate = False

    def row(self) -> Report:
        return {
            "turns": self.turns,
            "tokens": sum(self.usage),
            **dict(zip(BUCKETS, self.usage, strict=True)),
            "cost": amounts.known_number(
                self.amount, is_partial=bool(self.unpriced or self.unreported)
            ),
            "unpricedTokens": self.unpriced,
            "turnsWithoutUsage": self.unreported,
            "approximate": self.approximate,
        }


def report(
    home: Home, budget: TurnBudget, by: str, since: date | None
) -> tuple[Report, list[Phrase]]:
    """With the logs that could not be read."""
    for _ in importer.import_logs(home):
        pass
    with store.opened(home, store.WAIT_SECONDS) as db:
        db.execute("BEGIN")  # an engine may be adding turns
        first = slot_of(start_of(since)) if since else 0
        totals = _totals(db, costs.tariff_of(home, db, budget), by, first)
        titles = dict(db.execute(_TITLES)) if by == "session" else {}
        counted = "SELECT count(DISTINCT id) FROM bands WHERE slot >= ?"
        (turns,) = db.execute(counted, (first,)).fetchone()
        bad_logs = queries.bad_logs(db)
    order = sorted(totals) if by == "day" else sorted(totals, key=lambda key: -totals[key].amount)
    rows = [
        {"key": key, **({"title": titles.get(key, "")} if titles else {}), **totals[key].row()}
        for key in order
    ]
    return {"currency": budget.currency, "by": by, "turns": turns, "rows": rows}, bad_logs


_TITLES = "SELECT session, title FROM turns ORDER BY id"


def _totals(db: sqlite3.Connection, tariff: Tariff, by: str, first_slot: int) -> dict[str, _Total]:
    totals: dict[str, _Total] = defaultdict(_Total)
    day_of = cache(lambda slot: date_of(slot * SLOT_SECONDS))
    unreported = {row for (row,) in db.execute("SELECT id FROM turns WHERE unreported")}
    keys = dict(db.execute(f"SELECT id, {_KEYS[by]} FROM turns")) if by in _KEYS else {}
    if by == "session":  # a subagent counts for the session whose task it works on
        keys = dict(zip(keys, map(cache(session_of), keys.values()), strict=True))
    paid = costs.priced(db, tariff, "slot >= ?", first_slot)
    for row, model, slot, (a, b, c, d), amount, unpriced, approximate in paid:
        total = totals[keys[row] if keys else day_of(slot) if by == "day" else model]
        if total.newest != row:
            total.newest = row
            total.turns += 1
            total.unreported += row in unreported
        usage = total.usage
        total.usage = [usage[0] + a, usage[1] + b, usage[2] + c, usage[3] + d]
        total.amount += amount
        total.unpriced += unpriced
        total.approximate |= approximate
    return totals


def lines(report: Report) -> list[str]:
    rows, by = report["rows"], report["by"]
    if not rows:
        return ["No turns."]
    everything = {
        "key": "Total",
        "cost": sum(amounts.amount(row["cost"] or 0) for row in rows) / amounts.UNIT or None,
        **{
            name: sum(row[name] for row in rows)
            for name in (*_COLUMNS, "approximate")
            if name != "cost"
        },
        "turns": report["turns"],
    }
    table: list[tuple[str, ...]] = [(by.title(), "Turns", "Tokens", "Cache reads", "Cost")]
    table += [tuple(_cells(row, report["currency"])) for row in (*rows, everything)]
    names, *figures = zip(*table, strict=True)
    widths = list(map(_width, names))
    widest, rest = max(widths), "".join(f"  {{:>{max(map(len, one))}}}" for one in figures)
    shown = [
        cells[0] + " " * (widest - width) + rest.format(*cells[1:])
        for cells, width in zip(table, widths, strict=True)
    ]
    notes = ["", "Costs are estimates, at list prices or your own."]
    if everything["unpricedTokens"]:
        notes.append("≥ leaves out models with no price. Add one under turn-budget.prices.")
    if everything["turnsWithoutUsage"]:
        notes.append("≥ leaves out steps for which the provider reported no usage.")
    if everything["approximate"]:
        notes.append(
            "≈ has requests from before today's prices, or from dsh-guard's first release."
        )
    return shown + notes


def _cells(row: Report, currency: str) -> Iterator[str]:
    title = row.get("title", "")[:TITLE_CHARS]
    yield f"{row['key']}  {title}".strip() or "(none)"
    yield f"{row['turns']:,}"
    yield f"{row['tokens']:,}"
    yield f"{row['cacheReadTokens'] / row['tokens']:.0%}" if row["tokens"] else ""
    partly = row["unpricedTokens"], row["turnsWithoutUsage"], row["approximate"]
    yield render(cost_words(currency, amounts.amount(row["cost"] or 0), *partly))


def _width(text: str) -> int:
    wide = 0 if text.isascii() else sum(unicodedata.east_asian_width(c) in "WF" for c in text)
    return len(text) + wide


def spreadsheet(report: Report) -> bytes:
    names = ["key", *["title"] * (report["by"] == "session"), *_COLUMNS, "approximate"]
    rows = ([*(row[name] for name in names), report["currency"]] for row in report["rows"])
    return sheets.encoded([*names, "currency"], rows)
