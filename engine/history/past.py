"""Past turns in memory, priced and gathered into tasks. The window's questions start from this."""

import sqlite3
from collections.abc import Sequence
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple

from dsh_guard.engine.guards.notes import NOT_WOKEN
from dsh_guard.engine.history import costs
from dsh_guard.engine.money.tariff import Cost, Tariff
from dsh_guard.engine.views.tasks import Ending, telling

TASK = "iif(task = '', session || ':' || turn || ':0', task)"
"""`views.tasks.task_of`, in SQL."""


class Summary(NamedTuple):
    """A turn, or a task. A task has the sums of its turns, and the rest from its telling one."""

    row: int
    task: str
    turn: int
    subagent: bool
    goal_round: bool
    project: str
    title: str
    request: str
    model: str
    profile: str
    end: str
    ending: Ending
    stopped: bool
    unwoken: bool
    started: float
    ended: float
    turns: int
    steps: int
    calls: int
    fresh: int
    cached: int
    unreported: int
    steers: int
    amount: int
    unpriced: int
    approximate: int


_SUMMED = Summary._fields.index("turns")
_UNWOKEN = (
    "iif(steps, 0, (SELECT json_extract(view, '$.outcome.template') FROM details"
    f" WHERE details.id = turns.id) IS '{NOT_WOKEN['template']}')"
)
_COLUMNS = (
    f"id, {TASK}, turn, subagent, goal_round, project, title, request, model, profile, end, ending,"
    f" stopped, {_UNWOKEN}, started, ended, 1, steps, calls, CAST(fresh AS INTEGER),"
    " CAST(cached AS INTEGER), unreported, steers"
)
_FACTS = attrgetter("subagent", "steps", "stopped", "ended", "unwoken")


class Past:
    """The turns for which `where` holds, oldest first. Read it within one transaction."""

    def __init__(
        self, db: sqlite3.Connection, tariff: Tariff, where: str = "", *values: object
    ) -> None:
        self.tariff = tariff
        chosen = f"id IN (SELECT id FROM turns WHERE {where})" if where else "1"
        self.paid = list(costs.priced(db, tariff, chosen, *values))
        spent: dict[int, tuple[int, ...]] = {}
        for paid in self.paid:
            row, cost = paid[0], paid[4:]
            spent[row] = Cost(*cost).plus(Cost(*spent[row])) if row in spent else cost  # type: ignore[arg-type]
        rows = db.execute(f"SELECT {_COLUMNS} FROM turns WHERE {chosen} ORDER BY started", values)
        self.turns = [Summary._make(row + spent[row[0]]) for row in rows]

    @cached_property
    def by_row(self) -> dict[int, Summary]:
        return {turn.row: turn for turn in self.turns}

    @cached_property
    def by_task(self) -> dict[str, list[Summary]]:
        tasks: dict[str, list[Summary]] = {}
        for turn in self.turns:
            tasks.setdefault(turn.task, []).append(turn)
        return tasks

    @cached_property
    def tasks(self) -> list[Summary]:
        return [_summed(turns) if len(turns) > 1 else turns[0] for turns in self.by_task.values()]


def _summed(turns: Sequence[Summary]) -> Summary:
    """It is named after its root session, even if a subagent tells how it ended."""
    told, columns = telling(turns, _FACTS), list(zip(*turns, strict=True))
    if told.subagent:
        root = next((turn for turn in reversed(turns) if not turn.subagent), told)
        told = root._replace(row=told.row, ending=told.ending)
    summed = Summary._make((*told[:_SUMMED], *map(sum, columns[_SUMMED:])))
    return summed._replace(started=turns[0].started, ended=max(turn.ended for turn in turns))
