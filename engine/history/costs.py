"""What past turns cost, worked out from their stored tokens at the prices now in force."""

import json
import sqlite3
from collections.abc import Iterable, Iterator

from dsh_guard.engine.events.usage import Usage
from dsh_guard.engine.home import Home
from dsh_guard.engine.money.bands import Band, Charge, slot_of
from dsh_guard.engine.money.tally import Tally
from dsh_guard.engine.money.tariff import Tariff
from dsh_guard.engine.settings.schema import TurnBudget
from dsh_guard.engine.spending.listed import tariff_for

Paid = tuple[int, str, int, tuple[int, int, int, int], int, int, bool]
"""A band's turn, model, slot and four buckets, and then the fields of its `Cost`."""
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


def priced(
    db: sqlite3.Connection, tariff: Tariff, where: str = "1", *values: object
) -> Iterator[Paid]:
    """In the order of the turns' rows. This sees every band, so it is written for speed."""
    for row, provider, model, slot, size, a, b, c, d, guessed in db.execute(
        f"SELECT * FROM bands WHERE {where} ORDER BY id", values
    ):
        if card := tariff.card((provider, model)):
            rates = card.rates(slot, size)
            amount = a * rates[0] + b * rates[1] + c * rates[2] + d * rates[3]
            is_rough = amount > 0 and (guessed > 0 or slot < card.checked_since)
            yield row, model, slot, (a, b, c, d), amount, 0, is_rough
        else:
            yield row, model, slot, (a, b, c, d), 0, a + b + c + d, False
