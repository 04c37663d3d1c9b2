"""What past turns say about limits: their spread, a suggestion, and what a limit would stop."""

import math
import sqlite3
from collections import Counter
from collections.abc import Callable, Container, Mapping
from itertools import compress, count, repeat
from operator import ge
from typing import TypedDict, TypeVar

from dsh_guard.engine.amounts import CENT
from dsh_guard.engine.guards import shortcut
from dsh_guard.engine.guards.budget import Budget
from dsh_guard.engine.guards.replay import Outcome
from dsh_guard.engine.history import traces
from dsh_guard.engine.history.past import Past, Summary
from dsh_guard.engine.history.running_costs import RunningCosts
from dsh_guard.engine.history.tasks import tokens_of
from dsh_guard.engine.limits import IN_MONEY, LIMITS, PER_TURN, Limit, Scope, Spend
from dsh_guard.engine.phrases import Phrase
from dsh_guard.engine.settings.layers import Resolved
from dsh_guard.engine.settings.schema import Settings, TurnBudget, Values
from dsh_guard.engine.views.tasks import Ending, session_of

FEWEST_FOR_SUGGESTION = 20
PERCENTILE = 99
HEADROOM_PERCENT = 25
BINS = 40
LISTED = 50
TURNS_AT_A_TIME = 20
T = TypeVar("T")
Profiles = Mapping[str, Values]
"""The settings of each profile that has its own, and under "" those of the rest."""


class Spread(TypedDict):
    """`bins` are `width` wide from zero; the last also holds everything above it.

    A bin includes its upper edge, since a turn may use a limit in full.
    """

    width: int
    bins: list[int]
    most: int


class Overview(TypedDict):
    """`spreads` and `suggestion` are by the name of the limit. Only per-turn ones are suggested.

    For a limit in tokens they leave out the turns whose tokens are partly unknown.
    """

    turns: int
    completed: int
    spreads: dict[str, Spread]
    suggestion: dict[str, int] | None


class Stopped(TypedDict):
    turn: Summary
    ending: Ending
    """That of its task."""
    reason: Phrase
    step: int


class WhatIf(TypedDict):
    turns: int
    stopped: int
    stopped_completed: int
    by_limit: dict[str, int]
    """The turns that each limit would have stopped by itself."""
    newest: list[Stopped]
    """For each of the newest tasks, its first turn that would have been stopped."""
    unreported: int
    """Turns with a step whose tokens are unknown."""
    unpriced: int
    """Turns that used a model with no price, if a money limit is on."""


class Tokens(TypedDict):
    past: int
    total: int


class Analysis:
    """Turns are known by their place in `past`. What a limit does to them is worked out once."""

    def __init__(self, past: Past) -> None:
        self.past, self._turns = past, past.turns
        self._rows: list[int] = []
        self._rules: dict[tuple[str, str], int] = {}
        self._rule_of: list[int] = []
        self._completed: set[int] = set()
        """Those that completed, in a task that did too."""
        self._tasks = {task.task: task for task in past.tasks}
        self._unreported = self._unpriced = 0
        for number, turn in enumerate(self._turns):
            self._rows.append(turn.row)
            rule = turn.profile, turn.project
            self._rule_of.append(self._rules.setdefault(rule, len(self._rules)))
            if turn.end == "completed" and self._tasks[turn.task].ending == "completed":
                self._completed.add(number)
            self._unreported += turn.unreported > 0
            self._unpriced += turn.unpriced > 0
        self._costs: dict[Limit, RunningCosts] = {}
        self._peaks: dict[str, list[Spend]] = {}
        self._figures: dict[object, list[int]] = {}
        self._refused: dict[Limit, tuple[object, set[int]]] = {}
        self._budgets: list[Budget] = []
        self._uncounted: list[int] = []
        self._tokens_past = 0

    def overview(self, db: sqlite3.Connection, profiles: Profiles) -> Overview:
        budgets = self._budgets_of(profiles)

        def figures(limit: Limit, only: Container[int] | None = None) -> list[int]:
            """One for each turn, or for each task or day if that is what the limit spans."""
            if limit.in_money:
                return sorted(filter(None, self._costs_of(db, limit).totals.values()))
            most: dict[object, int] = {}
            peaks = self._measured(db, limit, budgets, lambda settings: "peak")
            for number, (turn, used) in enumerate(zip(self._turns, peaks, strict=True)):
                if (only is None or number in only) and not (limit.in_tokens and turn.unreported):
                    key = turn.task if limit.spans_turns else number
                    if limit.scope is Scope.SESSION:
                        key = session_of(turn.task)
                    if used >= most.get(key, 0):
                        most[key] = used
            return sorted(most.values())

        suggestion = {
            limit.name: _suggest(found)
            for limit in PER_TURN
            if len(found := figures(limit, self._completed)) >= FEWEST_FOR_SUGGESTION and found[-1]
        }
        return {
            "turns": len(self._turns),
            "completed": len(self._completed),
            "spreads": {
                limit.name: _spread(figures(limit), CENT // 10 if limit.in_money else 1)
                for limit in LIMITS.values()
                if not limit.is_switch
            },
            "suggestion": suggestion or None,
        }

    def what_if(self, db: sqlite3.Connection, profiles: Profiles) -> WhatIf:
        self._budgets = self._budgets_of(profiles)
        refused = {name: self._refused_by(db, limit) for name, limit in LIMITS.items()}
        stopped = set().union(*refused.values())
        self._uncounted, self._tokens_past = sorted(stopped), 0
        outcomes = [(n, self._outcome(db, n)) for n in self._listed(self._uncounted)]
        return {
            "turns": len(self._turns),
            "stopped": len(stopped),
            "stopped_completed": len(stopped & self._completed),
            "by_limit": {name: len(turns) for name, turns in refused.items()},
            "newest": [
                {
                    "turn": self._turns[number],
                    "ending": self._tasks[self._turns[number].task].ending,
                    "reason": one.breach.words(),
                    "step": one.step,
                }
                for number, one in outcomes
                if one.breach
            ],
            "unreported": self._unreported,
            "unpriced": self._unpriced * any(one.settings.limits_money for one in self._budgets),
        }

    def tokens(self, db: sqlite3.Connection) -> Tokens | None:
        """For the last `what_if`. It takes every stopped turn's trace, so it works in short spells,
        between which a limit can be moved, and is None until it is done."""
        for _ in range(min(TURNS_AT_A_TIME, len(self._uncounted))):
            self._tokens_past += self._outcome(db, self._uncounted.pop()).tokens_past
        if self._uncounted:
            return None
        cache_reads = [budget.settings.count_cache_reads for budget in self._budgets]
        total = sum(map(tokens_of, self._turns, self._by_turn(cache_reads)))
        return {"past": self._tokens_past, "total": total}

    def prepare(self, db: sqlite3.Connection) -> bool:
        """A short spell of what a moved money limit would wait for. Whether it is all done."""
        return all(self._costs_of(db, limit).prepare(db, TURNS_AT_A_TIME) for limit in IN_MONEY)

    def _listed(self, stopped: list[int]) -> list[int]:
        """For each of the newest tasks among these turns, the first of them."""
        first: dict[str, int] = {}
        oldest = math.inf
        for number in reversed(stopped):
            turn = self._turns[number]
            if turn.task in first or len(first) < LISTED:
                first[turn.task], oldest = number, min(oldest, self._tasks[turn.task].started)
            elif turn.started < oldest:
                break
        return sorted(first.values(), reverse=True)

    def _refused_by(self, db: sqlite3.Connection, limit: Limit) -> set[int]:
        caps = [_cap(budget, limit) for budget in self._budgets]
        asked = caps, [_counting(budget.settings) for budget in self._budgets]
        if self._refused.get(limit, [None])[0] != asked:
            found: set[int] = set()
            if any(cap < math.inf for cap in caps):
                each = self._by_turn(caps)
                if limit.in_money:
                    used = self._costs_of(db, limit).figures(db, each)
                else:
                    used = self._measured(db, limit, self._budgets, _checked)
                found = set(compress(count(), map(ge, used, each)))
            self._refused[limit] = asked, found
        return self._refused[limit][1]

    def _by_turn(self, by_rule: list[T]) -> list[T]:
        if len(set(by_rule)) == 1:
            return by_rule[:1] * len(self._turns)
        return list(map(by_rule.__getitem__, self._rule_of))

    def _outcome(self, db: sqlite3.Connection, number: int) -> Outcome:
        budget = self._budgets[self._rule_of[number]]
        return shortcut.outcome(self._trace(db, number), self._turns[number].end, budget)

    def _trace(self, db: sqlite3.Connection, number: int) -> list[Spend]:
        """It is empty if the turn has been replaced or pruned since `past` was read."""
        turn, budget = self._turns[number], self._budgets[self._rule_of[number]]
        found = db.execute("SELECT trace FROM details WHERE id = ?", (turn.row,)).fetchone()
        if found is None:
            return [Spend()]
        trace = traces.loaded(found[0])
        for limit in IN_MONEY:
            if number in self._refused[limit][1] and (cap := budget.cap(limit)):
                trace = self._costs_of(db, limit).filled_in(db, turn, trace, cap)
        return trace

    def _measured(
        self,
        db: sqlite3.Connection,
        limit: Limit,
        budgets: list[Budget],
        column_of: Callable[[TurnBudget], str],
    ) -> list[int]:
        """Each turn's figure, from the column of `peaks` that its settings call for."""
        figures = []
        for settings in (budget.settings for budget in budgets):
            column = column_of(settings)
            if (key := (limit, column, _counting(settings))) not in self._figures:
                peaks = self._peaks_of(db, column)
                self._figures[key] = list(map(limit.measure, peaks, repeat(settings)))
            figures.append(self._figures[key])
        if len(set(map(id, figures))) == 1:
            return figures[0]
        return [figures[rule][number] for number, rule in enumerate(self._rule_of)]

    def _peaks_of(self, db: sqlite3.Connection, column: str) -> list[Spend]:
        if column not in self._peaks:
            self._peaks[column] = traces.peaks(db, column, self._rows)
        return self._peaks[column]

    def _costs_of(self, db: sqlite3.Connection, limit: Limit) -> RunningCosts:
        if limit not in self._costs:
            # Both columns have the same tokens, so one that has been read will do.
            column = "checked_wrapping" if "checked_wrapping" in self._peaks else "checked"
            self._costs[limit] = RunningCosts(self.past, limit, self._peaks_of(db, column))
        return self._costs[limit]

    def _budgets_of(self, profiles: Profiles) -> list[Budget]:
        resolved = {name: Resolved(one, {}, Settings.of(one)) for name, one in profiles.items()}
        return [
            Budget(resolved.get(profile, resolved[""]).in_folder(folder).budget)
            for profile, folder in self._rules
        ]


def _cap(budget: Budget, limit: Limit) -> float:
    """Limits are tried as if enforced, except in a project that is itself set to `watch`."""
    is_watched = budget.settings.project_row.get("onLimit") == "watch"
    return math.inf if is_watched else budget.cap(limit) or math.inf


def _counting(settings: TurnBudget) -> object:
    return settings.count_cache_reads, settings.include_subagents, settings.wrap_up


def _checked(settings: TurnBudget) -> str:
    return "checked_wrapping" if settings.wrap_up else "checked"


def _percentile(ascending: list[int]) -> int:
    return ascending[math.ceil(len(ascending) * PERCENTILE / 100) - 1] if ascending else 0


def _round_up(number: int) -> int:
    """To two significant figures."""
    unit: int = 10 ** max(len(str(number)) - 2, 0)
    return -(-number // unit) * unit


def _suggest(ascending: list[int]) -> int:
    return max(1, _round_up(-(-_percentile(ascending) * (100 + HEADROOM_PERCENT) // 100)))


def _spread(ascending: list[int], finest: int) -> Spread:
    width = max(finest, _round_up(-(-_percentile(ascending) * 3 // (2 * BINS))))
    counts = Counter(min(max(figure - 1, 0) // width, BINS - 1) for figure in ascending)
    bins = [counts[index] for index in range(BINS)]
    return {"width": width, "bins": bins, "most": ascending[-1] if ascending else 0}
