"""When past tasks and days reached a given cost, so that What if can try a money limit."""

import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import groupby
from operator import itemgetter

from dsh_guard.engine.events.usage import Usage
from dsh_guard.engine.history.costs import BAND, charges_of
from dsh_guard.engine.limits import IN_MONEY, Limit, Scope, Spend
from dsh_guard.engine.money.bands import SLOT_SECONDS, Band, slot_of
from dsh_guard.engine.money.tariff import Tariff
from dsh_guard.engine.spending.days import date_of

Group = str | int
"""A task's name or a day's date. A turn from before tasks were stored is its own row."""


class Crossings:
    """Requests that overlap are taken in the order in which they began."""

    def __init__(self, db: sqlite3.Connection, tariff: Tariff) -> None:
        self.tariff = tariff
        self.totals: dict[Limit, dict[Group, int]] = {one: defaultdict(int) for one in IN_MONEY}
        self.unpriced: set[int] = set()
        """The rows of turns that used a model with no price."""
        self._spent: dict[Group, list[tuple[int, int, int]]] = defaultdict(list)
        self._groups: dict[Limit, dict[int, list[Group]]] = {one: {} for one in IN_MONEY}
        self._last_slot: dict[int, int] = {}
        self._times: dict[tuple[Group, int], float] = {}
        day_of = cache(lambda slot: date_of(slot * SLOT_SECONDS))
        for row, task, *band in db.execute(
            f"SELECT id, task, {BAND} FROM bands JOIN turns USING (id)"
        ):
            slot, cost = band[2], tariff.cost(Band(*band[:4]), Usage(*band[4:8]))
            self._last_slot[row] = max(slot, self._last_slot.get(row, 0))
            if cost.unpriced:
                self.unpriced.add(row)
            for limit in IN_MONEY:
                group = day_of(slot) if limit.scope is Scope.DAY else task or row
                self.totals[limit][group] += cost.amount
                self._spent[group].append((slot, row, cost.amount))
                self._groups[limit].setdefault(row, []).append(group)

    def reached(self, db: sqlite3.Connection, limit: Limit, row: int, cap: int) -> float | None:
        """When the turn's task or day reached `cap`, unless the turn was plainly over by then."""
        totals = self.totals[limit]
        groups = [group for group in self._groups[limit].get(row, ()) if totals[group] >= cap]
        time = min((self._time(db, group, cap) for group in groups), default=None)
        return time if time is not None and slot_of(time) <= self._last_slot[row] else None

    def _time(self, db: sqlite3.Connection, group: Group, cap: int) -> float:
        if (group, cap) not in self._times:
            self._times[group, cap] = self._find(db, group, cap)
        return self._times[group, cap]

    def _find(self, db: sqlite3.Connection, group: Group, cap: int) -> float:
        """Only the requests of the slot in which it happened are read."""
        total = slot = 0
        for slot, entries in groupby(sorted(self._spent[group]), itemgetter(0)):
            amounts: dict[int, int] = defaultdict(int)
            for _, row, amount in entries:
                amounts[row] += amount
            if total + sum(amounts.values()) < cap:
                total += sum(amounts.values())
                continue
            requests = [one for pair in amounts.items() for one in self._requests(db, slot, *pair)]
            for time, amount in sorted(requests):
                if (total := total + amount) >= cap:
                    return time
        return (slot + 1) * SLOT_SECONDS  # the history has changed meanwhile

    def _requests(
        self, db: sqlite3.Connection, slot: int, row: int, amount: int
    ) -> list[tuple[float, int]]:
        found = db.execute(
            "SELECT started, charges FROM turns JOIN details USING (id) WHERE id = ?", (row,)
        ).fetchone()
        if found is None or (charges := charges_of(found[1])) is None:
            return [(found[0], amount)] if found else []
        return [
            (charge.time, self.tariff.cost(Band.of(charge), charge.usage).amount)
            for charge in charges
            if slot_of(charge.time) == slot
        ]


def with_costs(
    trace: Sequence[Spend], stored_charges: str | None, limit: Limit, cap: int, time: float
) -> list[Spend]:
    """The trace, with `limit` reached from the turn's first request after `time`."""
    charges = charges_of(stored_charges)
    spent = [one.usage for one in charges or () if one.purpose == "step" and one.time <= time]
    tokens = trace[-1].fresh + trace[-1].cached if charges is None else sum(map(sum, spent))
    return [
        spend._replace(**{limit.name: cap}) if spend.fresh + spend.cached >= tokens else spend
        for spend in trace
    ]
