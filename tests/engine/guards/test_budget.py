import pytest

from dsh_guard.engine.guards.budget import Budget, denial
from dsh_guard.engine.limits import LIMITS, Point, Spend
from tests.engine.guards.dsh import settings

CAPS = {
    "maxStepsPerTurn": 3,
    "maxToolCallsPerTurn": 4,
    "maxProviderTokensPerTurn": 100,
    "maxProviderTokensPerSession": 500,
}
BUDGET = Budget(settings(**CAPS).budget)
WRAPPING = Budget(settings(**CAPS, wrapUp=True).budget)


def named(breach):
    return breach and (breach.limit.name, breach.used, breach.cap)


@pytest.mark.parametrize(
    ("spend", "denied_steps", "breach"),
    [
        (Spend(2, 4, fresh=99, session_fresh=499), 0, None),
        (Spend(3), 0, ("steps", 3, 3)),
        (Spend(1, fresh=40, cached=60), 0, ("tokens", 100, 100)),
        (Spend(3, session_fresh=500), 0, ("session_tokens", 500, 500)),
        (Spend(1, 4), 1, None),
        (Spend(2, 4), 2, ("calls", 4, 4)),
        (Spend(2, 3), 2, None),
    ],
)
def test_a_step_is_rejected_once_a_limit_is_reached(spend, denied_steps, breach):
    assert named(BUDGET.before_step(spend, denied_steps)) == breach


@pytest.mark.parametrize("limit", LIMITS.values(), ids=LIMITS)
def test_each_declared_limit_is_checked_where_it_says_and_nowhere_else(limit):
    off = {other.key: None for other in LIMITS.values()}
    budget = Budget(settings(**off | {limit.key: 7}).budget)
    checks = {
        Point.STEP: lambda spend: budget.before_step(spend, 0),
        Point.RETRY: budget.before_retry,
        Point.CALL: budget.before_call,
        Point.RESPONSE: budget.during_response,
    }
    everything = Spend(*[10**15] * len(Spend._fields))
    assert {point for point, check in checks.items() if check(everything)} == {*limit.checked}
    assert not budget.any_reached(Spend())


@pytest.mark.parametrize(
    ("spend", "budget", "key"),
    [
        (Spend(3, 3, fresh=999), BUDGET, None),
        (Spend(1, 4), BUDGET, "maxToolCallsPerTurn: 4"),
        (Spend(2), WRAPPING, None),
        (Spend(3), WRAPPING, "maxStepsPerTurn: 3"),
    ],
)
def test_a_denied_call_names_its_limit(spend, budget, key):
    breach = budget.before_call(spend)
    assert key in denial(breach) if key else breach is None


def test_the_last_step_is_the_one_at_the_limit_or_after_a_denial():
    cases = [(Spend(1, 4), 0), (Spend(2), 0), (Spend(1, 4), 1)]
    assert [bool(BUDGET.after_next_step(*case)) for case in cases] == [False, True, True]


def test_a_steer_needs_room_for_a_step_and_a_call_in_it():
    assert BUDGET.before_step_and_call(Spend(2, 3), 0) is None
    assert WRAPPING.before_step_and_call(Spend(2, 3), 0).limit.name == "steps"
    assert BUDGET.before_step_and_call(Spend(1, 4), 0).limit.name == "calls"


def test_an_allowance_raises_only_limits_that_are_on():
    budget = Budget(settings().budget, {"steps": 12, "tokens": 9})
    assert [budget.cap(LIMITS[name]) for name in ("steps", "calls", "tokens")] == [36, 40, None]
