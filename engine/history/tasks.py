"""Past tasks: filtered, sorted and totalled for the table, and exported."""

import json
import math
import sqlite3
import time
from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple, TypedDict

from dsh_guard.engine import amounts, files, sheets
from dsh_guard.engine.history import queries
from dsh_guard.engine.history.past import Past, Summary
from dsh_guard.engine.money.tariff import Cost, Tariff
from dsh_guard.engine.phrases import Phrase
from dsh_guard.engine.views.tasks import session_of

PAGE = 100
OFFERED = 200
AWAY_TURNS = 5000
AWAY_ROWS = 30


class Filter(NamedTuple):
    """`ending` may also be `steered`. A task is in a period if any of it ran then."""

    search: str = ""
    ending: str = ""
    project: str | None = None
    model: str | None = None
    since: float = 0
    until: float | None = None
    task: str = ""
    unfinished: Sequence[str] = ()
    """Tasks that go on, and so have no ending yet."""


class Totals(TypedDict):
    tasks: int
    turns: int
    tokens: int
    unreported: int
    cost: Cost


class Page(TypedDict):
    totals: Totals
    rows: list[Summary]
    projects: list[str]
    models: list[str]


class Missed(TypedDict):
    task: Summary
    outcome: Phrase | None
    last_words: str
    carry_on: tuple[str, int] | None


class Away(TypedDict):
    """`rows` has the newest tasks, those that did not complete first."""

    totals: Totals
    completed: int
    open: int
    """Their goals may have been reached in a later task."""
    rows: list[Missed]
    is_whole: bool
    lefts: list[float]
    """When each absence began that has any of the tasks."""
    currency: str


def tokens_of(record: Summary, cache_reads: bool) -> int:
    return record.fresh + record.cached * cache_reads


def matching(past: Past, wanted: Filter) -> list[Summary]:
    tasks, until = past.tasks, wanted.until or math.inf
    if wanted.task:
        tasks = [task for task in tasks if task.task == wanted.task]
    if wanted.since or wanted.until:
        tasks = [task for task in tasks if task.ended >= wanted.since and task.started < until]
    if wanted.project is not None:
        tasks = [task for task in tasks if task.project == wanted.project]
    if wanted.ending == "steered":
        tasks = [task for task in tasks if task.steers]
    elif wanted.ending:
        going_on = set(wanted.unfinished)
        tasks = [one for one in tasks if one.ending == wanted.ending and one.task not in going_on]
    if wanted.model is not None:
        rows = {paid[0] for paid in past.paid if paid[1] == wanted.model}
        tasks = _having(past, tasks, lambda turn: turn.row in rows)
    if text := wanted.search.casefold():
        words = attrgetter("title", "request", "project", "model")
        tasks = _having(past, tasks, lambda turn: text in " ".join(words(turn)).casefold())
    return tasks


def _having(past: Past, tasks: list[Summary], test: Callable[[Summary], bool]) -> list[Summary]:
    return [task for task in tasks if any(map(test, past.by_task[task.task]))]


def page(
    past: Past, wanted: Filter, sort: str, descending: bool, offset: int, cache_reads: bool
) -> Page:
    tasks = matching(past, wanted)
    key: Any = (lambda one: tokens_of(one, cache_reads)) if sort == "tokens" else attrgetter(sort)
    rows = sorted(tasks, key=key, reverse=descending)[offset : offset + PAGE]
    return {"totals": totals(tasks, cache_reads), "rows": rows, **choices(past)}  # type: ignore[typeddict-item]


def choices(past: Past) -> dict[str, list[str]]:
    """What the filters offer: the projects and models that were used last, in order of name."""
    projects = dict.fromkeys(map(attrgetter("project"), reversed(past.turns)))
    models = dict.fromkeys(paid[1] for paid in reversed(past.paid))
    return {
        name: sorted(list(filter(None, found))[:OFFERED])
        for name, found in (("projects", projects), ("models", models))
    }


def totals(tasks: list[Summary], cache_reads: bool) -> Totals:
    def total(name: str) -> int:
        return sum(map(attrgetter(name), tasks))

    return {
        "tasks": len(tasks),
        "turns": total("turns"),
        "tokens": total("fresh") + total("cached") * cache_reads,
        "unreported": total("unreported"),
        "cost": Cost(total("amount"), total("unpriced"), total("approximate") > 0),
    }


def away(
    db: sqlite3.Connection,
    tariff: Tariff,
    absences: Sequence[Sequence[float]],
    running: Iterable[str],
) -> Away:
    """The tasks that ended between the two times of any absence, each with all of its turns."""
    newest = (
        "FROM json_each(?1) CROSS JOIN turns"
        " ON ended > json_extract(value, '$[0]') AND ended <= json_extract(value, '$[1]')"
        f" ORDER BY ended DESC LIMIT {AWAY_TURNS}"
    )
    where = f"id IN (SELECT turns.id {newest}) OR task IN (SELECT nullif(task, '') {newest})"
    past, unfinished = Past(db, tariff, where, json.dumps(absences)), set(running)
    tasks = [
        task
        for task in past.tasks
        if task.task not in unfinished and any(left < task.ended <= back for left, back in absences)
    ]
    tasks.sort(key=lambda task: (task.ending == "completed", -task.ended))
    details = [(task, queries.detail(db, task.row)) for task in tasks[:AWAY_ROWS]]
    return {
        "totals": totals(tasks, cache_reads=True),
        "completed": sum(task.ending == "completed" for task in tasks),
        "open": sum(task.ending == "open" for task in tasks),
        "rows": [
            {
                "task": task,
                "outcome": found["view"]["outcome"],
                "last_words": found["view"].get("last_words", ""),
                "carry_on": found["carry_on"],
            }
            for task, found in details
            if found
        ],
        "is_whole": len(past.turns) < AWAY_TURNS,
        "lefts": [left for left, back in absences if any(left < t.ended <= back for t in tasks)],
        "currency": tariff.currency,
    }


def export(past: Past, wanted: Filter, path: Path) -> int:
    """Writes the tasks as a spreadsheet, and tells how many there are."""

    def moment(when: float) -> str:
        return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(when))

    def cost(task: Summary) -> float | None:
        return amounts.known_number(task.amount, is_partial=bool(task.unpriced or task.unreported))

    going_on = set(wanted.unfinished)
    columns: dict[str, Callable[[Summary], object]] = {
        "task": attrgetter("task"),
        "session": lambda task: session_of(task.task),
        "started": lambda task: moment(task.started),
        "ended": lambda task: moment(task.ended),
        **{name: attrgetter(name) for name in ("project", "title", "request", "model")},
        "ending": lambda task: "running" if task.task in going_on else task.ending,
        **{name: attrgetter(name) for name in ("turns", "steps", "steers")},
        "toolCalls": attrgetter("calls"),
        "tokens": lambda task: task.fresh + task.cached,
        "cacheReadTokens": attrgetter("cached"),
        "cost": cost,
        "currency": lambda task: past.tariff.currency,
        "unpricedTokens": attrgetter("unpriced"),
        "stepsWithoutUsage": attrgetter("unreported"),
    }
    tasks = matching(past, wanted)
    rows = ([cell(task) for cell in columns.values()] for task in tasks)
    files.replace_file(path, sheets.encoded(columns, rows))
    return len(tasks)
