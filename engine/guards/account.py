"""A turn's limits and its spend as they stand under the rules in force, money included."""

from collections.abc import Iterator

from dsh_guard.engine.guards.budget import Budget
from dsh_guard.engine.guards.hooks import Order, Rules, Tell
from dsh_guard.engine.guards.session import Session
from dsh_guard.engine.guards.turn import Turn
from dsh_guard.engine.limits import LIMITS, NEAR, Spend
from dsh_guard.engine.phrases import phrase


def budget_of(turn: Turn, rules: Rules) -> Budget:
    allowance = turn.allowance(rules.settings.budget)
    if days := rules.day.notes.allowance:
        allowance = {**allowance, **days}
    return Budget(rules.settings.budget, allowance)


def spend_of(turn: Turn, rules: Rules) -> Spend:
    task, day = turn.task.tally.cost(rules.tariff), rules.day.tally.cost(rules.tariff)
    return turn.spend()._replace(task_cost=task.amount, day_cost=day.amount)


def warn_of_day(owner: Session, turn: Turn, rules: Rules) -> Iterator[Order]:
    """Once a day for each setting. `owner` is the task's session."""
    limit, day = LIMITS["day_cost"], rules.day
    setting = rules.settings.budget.caps[limit.name]
    if not setting or setting in day.notes.warned or owner.turn is None:
        return
    used, cap = day.tally.cost(rules.tariff).amount, budget_of(turn, rules).cap(limit)
    if cap and used >= NEAR * cap:
        day.notes.warned += (setting,)
        spent = limit.spent_words(used, cap, rules.tariff.currency)
        words = turn.notes.day_warning = phrase("dsh-guard has counted {spent}.", spent=spent)
        turn.notes.mark(len(turn.steps), "notice", words)
        yield Order(owner.id, Tell(f"day-{owner.row_name}", words))
