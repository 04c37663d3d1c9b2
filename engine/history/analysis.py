"""What past turns say about limits: their spread, a suggestion, and what a limit would stop."""

import math
import sqlite3
from collections import Counter
from collections.abc import Mapping
from itertools import starmap
from typing import NamedTuple, TypedDict

from pydantic_core import from_json

from dsh_guard.engine.amounts import CENT
from dsh_guard.engine.guards import shortcut
from dsh_guard.engine.guards.budget import Budget
from dsh_guard.engine.history.crossings import Crossings, with_costs
from dsh_guard.engine.limits import IN_MONEY, PER_TURN, PLOTTED, Limit, Spend, own_tokens
from dsh_guard.engine.money.tariff import Tariff
from dsh_guard.engine.settings.layers import Resolved
from dsh_guard.engine.settings.schema import Settings, Values

FEWEST_FOR_SUGGESTION = 20
PERCENTILE = 99
HEADROOM_PERCENT = 25
BINS = 40
Profiles = Mapping[str, Values]
"""The settings of each profile that has its own, and under "" those of the rest."""


class Spread(TypedDict):
    """`bins` are `width` wide from zero; the last also holds everything above it."""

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


class WhatIf(TypedDict):
    turns: int
    stopped: int
    stopped_completed: int
    unreported: int
    """Turns with a step whose tokens are unknown."""
    unpriced: int
    """Turns that used a model with no price, if a money limit is on."""
    tokens_past: int
    tokens: int


class _Past(NamedTuple):
    row: int
    task: str
    rules: tuple[str, str]
    """The profile and the folder that it ran in."""
    started: float
    end: str
    unreported: int
    peak: Spend


class Analysis:
    """Holds each turn's peak in memory, and reads its trace only if that reaches a limit."""

    def __init__(self) -> None:
        self._turns: list[_Past] = []
        self._crossings: Crossings | None = None

    def update(self, db: sqlite3.Connection, tariff: Tariff) -> None:
        rows = db.execute(
            "SELECT id, task, profile, project, started, end, unreported, peak"
            " FROM turns JOIN peaks USING (id)"
        )
        self._turns = [
            _Past(row, task, (profile, folder), started, end, unreported, Spend(*from_json(peak)))
            for row, task, profile, folder, started, end, unreported, peak in rows
        ]
        self._crossings = Crossings(db, tariff)

    def overview(self, profiles: Profiles) -> Overview:
        budgets = self._budgets(profiles)

        def figures(limit: Limit, turns: list[_Past]) -> list[int]:
            """One for each turn, or for each task if that is what the limit spans."""
            if limit.in_money and self._crossings:
                return sorted(filter(None, self._crossings.totals[limit].values()))
            most: dict[str | int, int] = {}
            for turn in turns:
                if not (limit.in_tokens and turn.unreported):
                    key = (limit.spans_turns and turn.task) or turn.row
                    used = limit.measure(turn.peak, budgets[turn.rules].settings)
                    most[key] = max(used, most.get(key, 0))
            return sorted(most.values())

        completed = [turn for turn in self._turns if turn.end == "completed"]
        suggestion = {
            limit.name: _suggest(found)
            for limit in PER_TURN
            if len(found := figures(limit, completed)) >= FEWEST_FOR_SUGGESTION and found[-1]
        }
        return {
            "turns": len(self._turns),
            "completed": len(completed),
            "spreads": {
                limit.name: _spread(
                    figures(limit, self._turns), CENT // 10 if limit.in_money else 1
                )
                for limit in PLOTTED
            },
            "suggestion": suggestion or None,
        }

    def what_if(self, db: sqlite3.Connection, profiles: Profiles) -> WhatIf:
        budgets = self._budgets(profiles)
        stopped = stopped_completed = tokens_past = total = 0
        for turn in self._turns:
            budget = budgets[turn.rules]
            total += own_tokens(turn.peak, budget.settings)
            if (past := self._tokens_past(db, turn, budget)) is not None:
                stopped += 1
                stopped_completed += turn.end == "completed"
                tokens_past += past
        has_money = any(budget.settings.limits_money for budget in budgets.values())
        return {
            "turns": len(self._turns),
            "stopped": stopped,
            "stopped_completed": stopped_completed,
            "unreported": sum(turn.unreported > 0 for turn in self._turns),
            "unpriced": len(self._crossings.unpriced) if has_money and self._crossings else 0,
            "tokens_past": tokens_past,
            "tokens": total,
        }

    def _tokens_past(self, db: sqlite3.Connection, turn: _Past, budget: Budget) -> int | None:
        """None for a turn that would have been refused nothing."""
        reached = [
            (limit, cap, time)
            for limit in IN_MONEY
            if (cap := budget.cap(limit)) and self._crossings
            if (time := self._crossings.reached(db, limit, turn.row, cap)) is not None
        ]
        if reached and turn.peak.steps and any(time < turn.started for *_, time in reached):
            return own_tokens(turn.peak, budget.settings)
        if not (reached or budget.any_reached(turn.peak)):
            return None
        # There is no trace if the turn has been replaced or pruned since `update`.
        columns = "trace, charges" if reached else "trace, NULL"
        for stored, charges in db.execute(
            f"SELECT {columns} FROM details WHERE id = ?", (turn.row,)
        ):
            trace = list(starmap(Spend, from_json(stored)))
            for crossing in reached:
                trace = with_costs(trace, charges, *crossing)
            if (outcome := shortcut.outcome(trace, turn.end, budget)).breach:
                return outcome.tokens_past
        return None

    def _budgets(self, profiles: Profiles) -> dict[tuple[str, str], Budget]:
        resolved = {name: Resolved(one, {}, Settings.of(one)) for name, one in profiles.items()}
        return {
            (profile, folder): Budget(resolved.get(profile, resolved[""]).in_folder(folder).budget)
            for profile, folder in {turn.rules for turn in self._turns}
        }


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
    counts = Counter(min(figure // width, BINS - 1) for figure in ascending)
    bins = [counts[index] for index in range(BINS)]
    return {"width": width, "bins": bins, "most": ascending[-1] if ascending else 0}
