"""What past turns cost, worked out from their stored tokens at the prices now in force."""

import json
import sqlite3
from collections.abc import Iterable, Iterator

from dsh_guard.engine.events.usage import Usage
from dsh_guard.engine.home import Home
from dsh_guard.engine.money.bands import Band, Charge, slot_of
from dsh_guard.engine.money.tally import Tally
from dsh_guard.engine.money.tariff import Cost, Tariff
from dsh_guard.engine.settings.schema import TurnBudget
from dsh_guard.engine.spending.listed import tariff_for

BAND = "provider, bands.model, slot, size, input, cache_read, cache_write, output, guessed"
_MOST = 2**63 - 1


def store_bands(db: sqlite3.Connection, row: int | None, charges: Iterable[Charge] | None) -> None:
    """Every turn has at least one. The first release kept no charges, so its bands are guessed."""
    started, model, fresh, cached = db.execute(
        "SELECT started, model, fresh, cached FROM turns WHERE id = ?", (row,)
    ).fetchone()
    usage = Usage(int(fresh), int(cached)) if charges is None else Usage()
    bands = Tally.of(charges or ()).bands or {Band("", model, slot_of(started), 0): usage}
    db.executemany("INSERT OR IGNORE INTO routes VALUES (?, ?)", [band[:2] for band in bands])
    db.execute("DELETE FROM bands WHERE id = ?", (row,))
    db.executemany(
        "INSERT INTO bands VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        [
            (row, *band, *(min(count, _MOST) for count in usage), charges is None)
            for band, usage in bands.items()
        ],
    )


def charges_of(stored: str | None) -> list[Charge] | None:
    if stored is None:
        return None
    return [Charge._make([*head, Usage(*usage)]) for *head, usage in json.loads(stored)]


def tariff_of(home: Home, db: sqlite3.Connection, budget: TurnBudget) -> Tariff:
    return tariff_for(home, budget, db.execute("SELECT provider, model FROM routes"))


def of_turn(db: sqlite3.Connection, tariff: Tariff, row: int) -> Cost:
    cost = Cost()
    for part in _costs(tariff, db.execute(f"SELECT {BAND} FROM bands WHERE id = ?", (row,))):
        cost = cost.plus(part)
    return cost


def _costs(tariff: Tariff, rows: sqlite3.Cursor) -> Iterator[Cost]:
    for found in rows:
        cost = tariff.cost(Band(*found[:4]), Usage(*found[4:8]))
        yield cost._replace(approximate=True) if found[8] else cost
