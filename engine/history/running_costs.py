"""What a task or a day had cost at each check of its past turns, for What if's money limits."""

import sqlite3
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import accumulate, compress, count
from operator import and_, ge, itemgetter, lt

from dsh_guard.engine.events.usage import Usage
from dsh_guard.engine.guards.replay import ended_asking_for_a_step
from dsh_guard.engine.history.costs import Paid, charges_of
from dsh_guard.engine.history.past import Past, Summary
from dsh_guard.engine.limits import Limit, Scope, Spend
from dsh_guard.engine.money.bands import SLOT_SECONDS, Band, Charge, slot_of
from dsh_guard.engine.spending.days import date_of, day_at

KEPT_TURNS = 500
Moment = tuple[int, float, int]
"""Before a request: the turn's tokens, the time, and what it had still to spend in that slot."""


class RunningCosts:
    """Requests that overlap are taken in the order in which they began.

    Reading single requests is slow. So the most that a turn's checks saw is kept as two bounds,
    which are narrowed only until they decide a cap. `checked` has the turns' tokens at that check.
    """

    def __init__(self, past: Past, limit: Limit, checked: Sequence[Spend]) -> None:
        self._past, self._limit, self._checked = past, limit, checked
        day_of = cache(lambda slot: date_of(slot * SLOT_SECONDS))
        self._spent = _by_day(past) if limit.scope is Scope.DAY else _by_task(past)
        self._group: Callable[[Summary, int], str] = (
            (lambda turn, slot: day_of(slot)) if limit.scope is Scope.DAY else lambda t, _: t.task
        )
        self.totals = {name: sum(map(itemgetter(4), one)) for name, one in self._spent.items()}
        """By the task's name, or the day's date."""
        self._least = [0] * len(past.turns)
        self._most = [max(self.totals.values(), default=0)] * len(past.turns)
        self._unsettled = list(range(len(past.turns)))
        self._sums = cache(self._summed)
        self._charges: dict[int, list[Charge]] = {}

    def figures(self, db: sqlite3.Connection, caps: Sequence[float]) -> list[int]:
        """One for each turn, which reaches its cap exactly if one of its checks did."""
        if not self._unsettled:
            return self._least
        undecided = map(and_, map(lt, self._least, caps), map(ge, self._most, caps))
        for number in list(compress(count(), undecided)):
            self._bound(number, caps[number])
            if self._least[number] < caps[number] <= self._most[number]:
                self._settle(db, number)
        return self._least

    def prepare(self, db: sqlite3.Connection, turns: int) -> bool:
        """Works some figures out in advance. Whether all are."""
        for _ in range(min(turns, len(self._unsettled))):
            if self._least[number := self._unsettled.pop()] < self._most[number]:
                self._settle(db, number)
        return not self._unsettled

    def filled_in(
        self, db: sqlite3.Connection, turn: Summary, trace: list[Spend], cap: int
    ) -> list[Spend]:
        """The trace with its costs, as far as `cap`."""
        moments = list(self._moments(db, turn))
        seen, filled = 0, []
        for spend in trace:
            if seen < cap:
                while len(moments) > 1 and moments[-2][0] <= spend.fresh + spend.cached:
                    moments.pop()
                seen = self._seen(db, turn, moments[-1])
            filled.append(spend._replace(**{self._limit.name: seen}))
        return filled

    def _bound(self, number: int, cap: float) -> None:
        turn = self._past.turns[number]
        first, last = slot_of(turn.started), slot_of(turn.ended)
        if (group := self._group(turn, first)) != self._group(turn, last):
            return
        if (total := self.totals.get(group, 0)) < cap:
            self._most[number] = total
        elif turn.steps:
            slots, sums = self._sums(group)
            self._least[number] = sums[bisect_left(slots, first)]
            self._most[number] = sums[bisect_left(slots, last + 1)]

    def _settle(self, db: sqlite3.Connection, number: int) -> None:
        turn, checked = self._past.turns[number], self._checked[number]
        lasts: dict[str, int] = {}  # one for each day that the turn ran on
        if turn.steps or ended_asking_for_a_step(turn.end, 0):
            first = self._group(turn, slot_of(turn.started))
            for moment in self._moments(db, turn):
                if moment[0] <= checked.fresh + checked.cached:
                    if (group := self._group(turn, slot_of(moment[1]))) not in lasts:
                        lasts[group] = self._seen(db, turn, moment)
                    if group == first:
                        break
        self._least[number] = self._most[number] = max(lasts.values(), default=0)

    def _moments(self, db: sqlite3.Connection, turn: Summary) -> Iterator[Moment]:
        """Newest first, from the turn's end."""
        charges = self._charges_of(db, turn)
        tokens = sum(sum(one.usage) for one in charges if one.purpose == "step")
        yield tokens, turn.ended, 0
        later: dict[int, int] = defaultdict(int)
        for charge in reversed(charges):
            later[slot := slot_of(charge.time)] += self._price(charge)
            if charge.purpose == "step":
                tokens -= sum(charge.usage)
                yield tokens, charge.time, later[slot]

    def _seen(self, db: sqlite3.Connection, turn: Summary, moment: Moment) -> int:
        _, time, own_later = moment
        slots, sums = self._sums(group := self._group(turn, slot := slot_of(time)))
        start, stop = bisect_left(slots, slot), bisect_left(slots, slot + 1)
        total, own, overlapping = sums[start], 0, set()
        for paid in self._spent[group][start:stop]:
            if (other := self._past.by_row[paid[0]]) is turn:
                own += paid[4]
            elif other.ended < time:
                total += paid[4]
            elif other.started < time:
                overlapping.add(other.row)
        for row in overlapping:
            charges = self._charges_of(db, self._past.by_row[row])
            total += sum(self._price(c) for c in charges if slot * SLOT_SECONDS <= c.time < time)
        return total + max(0, own - own_later)

    def _summed(self, group: str) -> tuple[list[int], list[int]]:
        (spent := self._spent[group]).sort(key=itemgetter(2))
        return [paid[2] for paid in spent], [0, *accumulate(paid[4] for paid in spent)]

    def _price(self, charge: Charge) -> int:
        return self._past.tariff.cost(Band.of(charge), charge.usage).amount

    def _charges_of(self, db: sqlite3.Connection, turn: Summary) -> list[Charge]:
        """Oldest first. A turn of the first release, or one pruned since, is one request."""
        if turn.row not in self._charges:
            if len(self._charges) > KEPT_TURNS:
                self._charges.clear()
            found = db.execute("SELECT charges FROM details WHERE id = ?", (turn.row,)).fetchone()
            if (charges := charges_of(found and found[0])) is None:
                usage = Usage(turn.fresh, turn.cached)
                charges = [Charge(turn.started, "step", "", turn.model, usage)]
            self._charges[turn.row] = sorted(charges, key=itemgetter(0))
        return self._charges[turn.row]


def _by_task(past: Past) -> dict[str, list[Paid]]:
    spent: dict[str, list[Paid]] = defaultdict(list)
    by_row = past.by_row
    for paid in past.paid:
        spent[by_row[paid[0]].task].append(paid)
    return spent


def _by_day(past: Past) -> dict[str, list[Paid]]:
    spent: dict[str, list[Paid]] = defaultdict(list)
    paid, start = sorted(past.paid, key=itemgetter(2)), 0
    while start < len(paid):
        moment = paid[start][2] * SLOT_SECONDS
        tomorrow = day_at(moment).notes.end / SLOT_SECONDS
        stop = bisect_left(paid, tomorrow, start + 1, key=itemgetter(2))
        spent[date_of(moment)] += paid[start:stop]
        start = stop
    return spent
