"""When past tasks and days reached a given cost, so that What if can try a money limit."""

import sqlite3
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import groupby
from operator import itemgetter

from dsh_guard.engine.history.costs import Paid, charges_of
from dsh_guard.engine.history.past import Past
from dsh_guard.engine.limits import Limit, Scope, Spend
from dsh_guard.engine.money.bands import SLOT_SECONDS, Band, slot_of
from dsh_guard.engine.spending.days import date_of


class Crossings:
    """Requests that overlap are taken in the order in which they began."""

    def __init__(self, past: Past, limit: Limit) -> None:
        self._tariff = past.tariff
        tasks = {turn.row: turn.task for turn in past.turns}
        day_of = cache(lambda slot: date_of(slot * SLOT_SECONDS))
        self._spent: dict[str, list[Paid]] = defaultdict(list)
        for paid in past.paid:
            self._spent[day_of(paid[2]) if limit.scope is Scope.DAY else tasks[paid[0]]].append(
                paid
            )
        self.totals = {name: sum(map(itemgetter(4), one)) for name, one in self._spent.items()}
        """By the task's name, or the day's date."""
        self._times: dict[tuple[str, int], float] = {}

    def reached(self, db: sqlite3.Connection, caps: Mapping[int, int]) -> dict[int, float]:
        """When each turn's task or day reached its cap, unless it was plainly over by then."""
        lowest = min(caps.values(), default=0)
        times: dict[int, float] = {}
        for group in (name for name, total in self.totals.items() if total >= lowest):
            for row, _, slot, *_ in self._spent[group]:
                if (cap := caps.get(row)) and self.totals[group] >= cap:
                    time = self._time(db, group, cap)
                    if slot_of(time) <= slot:
                        times[row] = min(time, times.get(row, time))
        return times

    def _time(self, db: sqlite3.Connection, group: str, cap: int) -> float:
        if (group, cap) not in self._times:
            self._times[group, cap] = self._find(db, group, cap)
        return self._times[group, cap]

    def _find(self, db: sqlite3.Connection, group: str, cap: int) -> float:
        """Only the requests of the slot in which it happened are read."""
        total = slot = 0
        for slot, entries in groupby(sorted(self._spent[group], key=itemgetter(2)), itemgetter(2)):
            amounts: dict[int, int] = defaultdict(int)
            for paid in entries:
                amounts[paid[0]] += paid[4]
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
            (charge.time, self._tariff.cost(Band.of(charge), charge.usage).amount)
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
