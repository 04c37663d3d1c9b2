"""What past turns say about limits: their spread, a suggestion, and what a limit would stop."""

import json
import math
import sqlite3
from array import array
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, TypedDict

from dsh_guard.engine.guards.budget import Limits, Spend, before_call, before_step
from dsh_guard.engine.guards.replay import first_stop

FEWEST_FOR_SUGGESTION = 20
PERCENTILE = 99
HEADROOM_PERCENT = 25
BINS = 40
MEASURES = ("steps", "calls", "tokens")


class Spread(TypedDict):
    """`bins` are `width` wide from zero; the last also holds everything above it."""

    width: int
    bins: list[int]
    most: int


class Overview(TypedDict):
    turns: int
    completed: int
    spreads: dict[str, Spread]
    suggestion: dict[str, int] | None


class WhatIf(TypedDict):
    turns: int
    stopped: int
    stopped_completed: int
    tokens_past: int
    tokens: int


class _Past(NamedTuple):
    steps: int
    calls: int
    fresh: int
    cached: int
    completed: bool
    before: list[int]
    trace: "array[float]"

    def tokens(self, cache_reads: bool) -> int:
        return self.fresh + self.cached * cache_reads


class Analysis:
    """Holds every stored turn's trace in memory, and reads only the new ones on `update`."""

    def __init__(self) -> None:
        self._turns: dict[tuple[object, ...], _Past] = {}

    def update(self, db: sqlite3.Connection) -> None:
        known, self._turns = self._turns, {}
        # A turn that replaces another can get its id, so every figure is part of the key.
        rows = db.execute("SELECT id, steps, fresh, cached, end, calls, started FROM turns")
        for key in rows.fetchall():
            row, steps, fresh, cached, end = key[:5]
            past = known.get(key)
            if past is None:
                stored = db.execute("SELECT trace FROM details WHERE id = ?", (row,)).fetchone()
                if stored is None:  # replaced since the first query
                    continue
                before, trace = json.loads(stored[0])
                flat = array("d", [figure for step in trace for figure in step])
                calls = int(sum(flat[::3]))
                past = _Past(
                    steps, calls, int(fresh), int(cached), end == "completed", before, flat
                )
            self._turns[key] = past

    def overview(self, cache_reads: bool) -> Overview:
        def figures(turns: Sequence[_Past]) -> dict[str, list[int]]:
            return {
                "steps": sorted(turn.steps for turn in turns),
                "calls": sorted(turn.calls for turn in turns),
                "tokens": sorted(turn.tokens(cache_reads) for turn in turns),
            }

        turns = list(self._turns.values())
        completed = [turn for turn in turns if turn.completed]
        enough = len(completed) >= FEWEST_FOR_SUGGESTION
        return {
            "turns": len(turns),
            "completed": len(completed),
            "spreads": {name: _spread(found) for name, found in figures(turns).items()},
            "suggestion": {
                name: _suggest(found) for name, found in figures(completed).items() if found[-1]
            }
            if enough
            else None,
        }

    def what_if(self, limits: Limits, cache_reads: bool) -> WhatIf:
        stopped = stopped_completed = tokens_past = total = 0
        for turn in self._turns.values():
            tokens = turn.tokens(cache_reads)
            before = turn.before[0] + turn.before[1] * cache_reads
            total += tokens
            # Spending only grows, so a turn that the guards pass at its peak needs no walk.
            peak = Spend(turn.steps, turn.calls, tokens, before + tokens)
            if not (before_step(peak, limits) or before_call(peak, limits)):
                continue
            figures = map(int, turn.trace)
            trace = list(zip(figures, figures, figures, strict=True))
            if stop := first_stop(trace, limits, cache_reads, before):
                stopped += 1
                stopped_completed += turn.completed
                tokens_past += stop.tokens_past
        return {
            "turns": len(self._turns),
            "stopped": stopped,
            "stopped_completed": stopped_completed,
            "tokens_past": tokens_past,
            "tokens": total,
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
