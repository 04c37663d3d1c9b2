"""Where the money went. Each request counts on its own day and for its own model."""

import heapq
import math
from collections import defaultdict
from functools import cache
from operator import attrgetter, itemgetter
from typing import TypedDict

from dsh_guard.engine.history.past import Past, Summary
from dsh_guard.engine.history.tasks import Filter, choices
from dsh_guard.engine.money import deepseek
from dsh_guard.engine.money.bands import SLOT_SECONDS, slot_of
from dsh_guard.engine.money.tariff import Cost
from dsh_guard.engine.spending.days import date_of

DEAREST = 10
Share = tuple[str, int, int, int]
"""A name, its amount, its tokens that have no price, and its steps that reported no usage."""


class Spending(TypedDict):
    """`at_peak` is the part of the cost that fell in DeepSeek's peak hours, on any model."""

    cost: Cost
    tokens: int
    unreported: int
    cache_reads: int
    at_peak: int
    days: list[Share]
    by_project: list[Share]
    by_model: list[Share]
    dearest: list[Summary]
    projects: list[str]
    models: list[str]


def spending(past: Past, wanted: Filter) -> Spending:
    first, last = slot_of(wanted.since), slot_of(wanted.until) if wanted.until else math.inf
    turns = {turn.row: turn for turn in past.turns if wanted.project in (None, turn.project)}
    about = cache(lambda slot: (date_of(slot * SLOT_SECONDS), deepseek.is_peak(slot)))
    # By day, project, model and task.
    groups: list[dict[str, list[int]]] = [defaultdict(lambda: [0, 0, 0]) for _ in range(4)]
    tokens = cache_reads = at_peak = 0
    is_rough = False
    for row, model, slot, usage, amount, unpriced, approximate in past.paid:
        if first <= slot < last and wanted.model in (None, model) and row in turns and any(usage):
            turn, (day, is_peak) = turns[row], about(slot)
            for group, name in zip(groups, (day, turn.project, model, turn.task), strict=True):
                sums = group[name]
                sums[0] += amount
                sums[1] += unpriced
            tokens += sum(usage)
            cache_reads += usage[1]
            at_peak += amount * is_peak
            is_rough |= approximate
    for turn in filter(attrgetter("unreported"), turns.values()):
        is_in_period = slot_of(turn.ended) >= first and slot_of(turn.started) < last
        if is_in_period and wanted.model in (None, turn.model):
            for group, name in zip(groups[1:], (turn.project, turn.model, turn.task), strict=True):
                group[name][2] += turn.unreported
            ends = max(first, slot_of(turn.started)), min(last - 1, slot_of(turn.ended))
            for day in {about(slot)[0] for slot in ends}:  # History lacks the time of such a step
                groups[0][day][2] += turn.unreported
    days, projects, models, tasks = (
        [(name, a, b, c) for name, (a, b, c) in one.items()] for one in groups
    )
    dearest = {
        name: {"amount": amount, "unpriced": unpriced, "unreported": unreported}
        for name, amount, unpriced, unreported in heapq.nlargest(DEAREST, tasks, itemgetter(1))
        if amount
    }
    records = [
        task._replace(**dearest[task.task])  # type: ignore[arg-type]
        for task in past.tasks
        if task.task in dearest
    ]
    offered = choices(past)
    return {
        "cost": Cost(sum(day[1] for day in days), sum(day[2] for day in days), is_rough),
        "tokens": tokens,
        "unreported": sum(model[3] for model in models),
        "cache_reads": cache_reads,
        "at_peak": at_peak,
        "days": sorted(days),
        "by_project": sorted(projects, key=itemgetter(1, 2), reverse=True),
        "by_model": sorted(models, key=itemgetter(1, 2), reverse=True),
        "dearest": sorted(records, key=lambda task: -task.amount),
        "projects": offered["projects"],
        "models": offered["models"],
    }
