"""What `replay` would say of a turn, read from its trace alone, so that What if answers quickly.

A property test holds the two to the same result.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise
from types import SimpleNamespace

from dsh_guard.engine.guards.budget import Budget
from dsh_guard.engine.guards.replay import Outcome, ended_asking_for_a_step
from dsh_guard.engine.limits import LIMITS, Point, Spend, own_tokens

Check = tuple[Point, Spend, int, Spend | None]
"""What a hook saw in which step, and the spend at which a refusal there would end the turn."""


def peak(trace: Sequence[Spend]) -> Spend:
    return Spend(*map(max, zip(*trace, strict=True)))


def checks(trace: Sequence[Spend], end: str) -> Iterator[Check]:
    place_in_task = 0
    for before, after in pairwise(trace):
        if is_step := after.steps > before.steps:
            place_in_task = before.task_steps + 1
        yield Point.STEP if is_step else Point.RETRY, before, after.steps, before
        yield Point.RESPONSE, after, after.steps, before
        # If any of a step's calls is denied, the last is. The log's own denials come last too.
        last_ran = after.denied == before.denied
        if after.calls > before.calls or not last_ran:
            last_call = after._replace(calls=after.calls - last_ran, task_steps=place_in_task)
            yield Point.CALL, last_call, after.steps, None
    if ended_asking_for_a_step(end, trace[-1].steps):
        yield Point.STEP, trace[-1], trace[-1].steps + 1, None


def outcome(trace: Sequence[Spend], end: str, budget: Budget) -> Outcome:
    """Leaves out reminders."""
    found, denied_steps = Outcome(), 0
    for point, spend, step, stops_at in checks(trace[_clear_until(trace, budget) :], end):
        match point:
            case Point.STEP:
                breach = budget.before_step(spend, denied_steps)
            case Point.RETRY:
                breach = budget.before_retry(spend)
            case Point.RESPONSE:
                breach = budget.during_response(spend)
            case Point.CALL:
                breach = budget.before_call(spend)
                denied_steps += breach is not None
        if breach and found.breach is None:
            found.breach, found.step = breach, step
        if breach and stops_at:
            counting = budget.settings
            found.tokens_past = own_tokens(trace[-1], counting) - own_tokens(stops_at, counting)
            break
    return found


def _clear_until(trace: Sequence[Spend], budget: Budget) -> int:
    """Nothing is refused before this place. A new task hides how far the last one had got."""
    if budget.any_reached(trace[0]):
        return 0
    for place, (before, after) in enumerate(pairwise(trace)):
        if after.task_steps <= before.task_steps or budget.any_reached(after):
            return place
    return len(trace) - 1


def most_checked(trace: Sequence[Spend], end: str) -> tuple[Spend, Spend]:
    """The most that each limit's own checks saw, without `wrapUp` and with it.

    A turn is refused something exactly if this reaches a limit.
    """
    seen: dict[Point, list[Spend]] = {point: [Spend()] for point in Point}
    for point, spend, _, _ in checks(trace, end):
        seen[point].append(spend)
    most = {point: peak(spends) for point, spends in seen.items()}
    plain, wrapping = (
        Spend._make(
            max((most[point][field] for point in points), default=0)
            for field, points in enumerate(_points_by_field(wrap_up))
        )
        for wrap_up in (False, True)
    )
    return plain, wrapping


@cache
def _points_by_field(wrap_up: bool) -> list[set[Point]]:
    """Where each field of `Spend` is looked at. No two limits measure the same one."""
    countings = [SimpleNamespace(count_cache_reads=True, include_subagents=on) for on in (0, 1)]
    return [
        {
            point
            for limit in LIMITS.values()
            if any(limit.measure(Spend(**{field: 10**6}), counting) for counting in countings)
            for point in (*limit.checked, *[Point.CALL] * (wrap_up and limit.one_per_step))
        }
        for field in Spend._fields
    ]
