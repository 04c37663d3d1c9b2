"""What past turns say about limits: their spread, a suggestion, and what a limit would stop."""

import math
import sqlite3
from collections import Counter
from collections.abc import Mapping
from itertools import starmap
from typing import NamedTuple, TypedDict

from pydantic_core import from_json

from dsh_guard.engine.guards import shortcut
from dsh_guard.engine.guards.budget import Budget
from dsh_guard.engine.limits import PER_TURN, Spend, own_tokens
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
    """`spreads` and `suggestion` are by the name of each per-turn limit.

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
    tokens_past: int
    tokens: int


class _Past(NamedTuple):
    row: int
    profile: str
    end: str
    unreported: int
    peak: Spend


class Analysis:
    """Holds each turn's peak in memory, and reads its trace only if that reaches a limit."""

    def __init__(self) -> None:
        self._turns: list[_Past] = []

    def update(self, db: sqlite3.Connection) -> None:
        rows = db.execute(
            "SELECT id, profile, end, unreported, peak FROM turns JOIN peaks USING (id)"
        )
        self._turns = [
            _Past(row, profile, end, unreported, Spend(*from_json(peak)))
            for row, profile, end, unreported, peak in rows
        ]

    def overview(self, profiles: Profiles) -> Overview:
        budgets = self._budgets(profiles)

        def figures(turns: list[_Past]) -> dict[str, list[int]]:
            return {
                limit.name: sorted(
                    limit.measure(turn.peak, budgets[turn.profile].settings)
                    for turn in turns
                    if not (limit.in_tokens and turn.unreported)
                )
                for limit in PER_TURN
            }

        completed = [turn for turn in self._turns if turn.end == "completed"]
        suggestion = {
            name: _suggest(found)
            for name, found in figures(completed).items()
            if len(found) >= FEWEST_FOR_SUGGESTION and found[-1]
        }
        return {
            "turns": len(self._turns),
            "completed": len(completed),
            "spreads": {name: _spread(found) for name, found in figures(self._turns).items()},
            "suggestion": suggestion or None,
        }

    def what_if(self, db: sqlite3.Connection, profiles: Profiles) -> WhatIf:
        budgets = self._budgets(profiles)
        stopped = stopped_completed = tokens_past = total = 0
        for row, profile, end, _, peak in self._turns:
            budget = budgets[profile]
            total += own_tokens(peak, budget.settings)
            if not budget.any_reached(peak):
                continue
            # There is no trace if the turn has been replaced or pruned since `update`.
            for (stored,) in db.execute("SELECT trace FROM details WHERE id = ?", (row,)):
                trace = list(starmap(Spend, from_json(stored)))
                outcome = shortcut.outcome(trace, end, budget)
                if outcome.breach:
                    stopped += 1
                    stopped_completed += end == "completed"
                    tokens_past += outcome.tokens_past
        return {
            "turns": len(self._turns),
            "stopped": stopped,
            "stopped_completed": stopped_completed,
            "unreported": sum(turn.unreported > 0 for turn in self._turns),
            "tokens_past": tokens_past,
            "tokens": total,
        }

    def _budgets(self, profiles: Profiles) -> dict[str, Budget]:
        return {
            name: Budget(Settings.of(profiles.get(name, profiles[""])).budget)
            for name in {turn.profile for turn in self._turns}
        }


def _percentile(ascending: list[int]) -> int:
    return ascending[math.ceil(len(ascending) * PERCENTILE / 100) - 1] if ascending else 0


def _round_up(number: int) -> int:
    """To two significant figures."""
    unit: int = 10 ** max(len(str(number)) - 2, 0)
    return -(-number // unit) * unit


def _suggest(ascending: list[int]) -> int:
    return max(1, _round_up(-(-_percentile(ascending) * (100 + HEADROOM_PERCENT) // 100)))


def _spread(ascending: list[int]) -> Spread:
    width = max(1, _round_up(-(-_percentile(ascending) * 3 // (2 * BINS))))
    counts = Counter(min(figure // width, BINS - 1) for figure in ascending)
    bins = [counts[index] for index in range(BINS)]
    return {"width": width, "bins": bins, "most": ascending[-1] if ascending else 0}
