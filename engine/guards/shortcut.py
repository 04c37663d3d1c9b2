"""What `replay` would say of a turn, read from its trace alone, so that What if answers quickly.

A property test holds the two to the same result.
"""

from collections.abc import Sequence
from itertools import pairwise

from dsh_guard.engine.guards.budget import Budget
from dsh_guard.engine.guards.replay import Outcome, ended_asking_for_a_step
from dsh_guard.engine.guards.turn import Breach
from dsh_guard.engine.limits import Spend, own_tokens


def peak(trace: Sequence[Spend]) -> Spend:
    """A turn whose peak reaches no limit has no refusal."""
    return Spend(*map(max, zip(*trace, strict=True)))


def outcome(trace: Sequence[Spend], end: str, budget: Budget) -> Outcome:
    """Leaves out reminders."""
    found, denied_steps, place_in_task = Outcome(), 0, 0

    def refuse(breach: Breach, step: int, stopped_at: Spend | None) -> Outcome:
        if found.breach is None:
            found.breach, found.step = breach, step
        if stopped_at:
            counting = budget.settings
            found.tokens_past = own_tokens(trace[-1], counting) - own_tokens(stopped_at, counting)
        return found

    first = next((n for n, spend in enumerate(trace) if budget.any_reached(spend)), len(trace))
    for before, after in pairwise(trace[max(0, first - 1) :]):
        if after.steps > before.steps:
            breach, place_in_task = budget.before_step(before, denied_steps), before.task_steps + 1
        else:
            breach = budget.before_retry(before)
        if breach := breach or budget.during_response(after):
            return refuse(breach, after.steps, before)
        # If any of a step's calls is denied, the last is. The log's own denials come last too.
        last_ran = after.denied == before.denied
        asked = after.calls > before.calls or not last_ran
        last_call = after._replace(calls=after.calls - last_ran, task_steps=place_in_task)
        if asked and (breach := budget.before_call(last_call)):
            denied_steps += 1
            refuse(breach, after.steps, None)
    asked_again = ended_asking_for_a_step(end, trace[-1].steps)
    if asked_again and (breach := budget.before_step(trace[-1], denied_steps)):
        refuse(breach, trace[-1].steps + 1, None)
    return found
