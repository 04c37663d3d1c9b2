import pytest

from dsh_guard.engine.guards import budget
from dsh_guard.engine.guards.budget import Limits, Spend
from dsh_guard.engine.guards.replay import first_stop
from dsh_guard.engine.settings.schema import TurnBudget

LIMITS = Limits(steps=3, calls=4, tokens=100, session_tokens=500)
WRAPPING = LIMITS._replace(wrap_up=True)


@pytest.mark.parametrize(
    ("spend", "breach"),
    [
        (Spend(2, 4, 99, 499), None),
        (Spend(3, 0, 0), ("steps", 3, 3)),
        (Spend(1, 0, 100), ("tokens", 100, 100)),
        (Spend(0, 0, 0, 500), ("session_tokens", 500, 500)),
        (Spend(1, 4, 0, denied_steps=1), None),
        (Spend(2, 4, 0, denied_steps=2), ("calls", 4, 4)),
        (Spend(2, 3, 0, denied_steps=2), None),
    ],
)
def test_a_step_is_rejected_once_a_limit_is_reached(spend, breach):
    assert budget.before_step(spend, LIMITS) == breach
    assert budget.before_step(spend, Limits(None, None, None)) is None


@pytest.mark.parametrize(
    ("spend", "limits", "named"),
    [
        (Spend(3, 3, 999), LIMITS, None),
        (Spend(1, 4, 0), LIMITS, "maxToolCallsPerTurn: 4"),
        (Spend(2, 0, 0), WRAPPING, None),
        (Spend(3, 0, 0), WRAPPING, "maxStepsPerTurn: 3"),
    ],
)
def test_a_denied_call_names_its_limit(spend, limits, named):
    breach = budget.before_call(spend, limits)
    assert named in breach.denial() if named else breach is None


def test_the_last_step_is_the_one_at_the_limit_or_after_a_denial():
    spends = [Spend(1, 4, 0), Spend(2, 0, 0), Spend(1, 4, 0, denied_steps=1)]
    assert [budget.next_step_is_last(spend, LIMITS) for spend in spends] == [False, True, True]


def test_a_steer_needs_room_for_a_step_and_a_call_in_it():
    assert budget.before_next_call(Spend(2, 3, 0), LIMITS) is None
    assert budget.before_next_call(Spend(2, 3, 0), WRAPPING).name == "steps"
    assert budget.before_next_call(Spend(1, 4, 0), LIMITS).name == "calls"


def test_an_allowance_raises_only_limits_that_are_on():
    assert Limits.of(TurnBudget(), {"steps": 12, "tokens": 9}) == Limits(36, 40, None)


@pytest.mark.parametrize(
    ("limits", "options", "stop"),
    [
        (Limits(5, 10, 401), {}, None),
        (Limits(3, None, None), {}, (("steps", 3, 3), 4, 2, 200)),
        (Limits(None, None, 200), {}, (("tokens", 200, 200), 3, 3, 300)),
        (Limits(None, None, 20), {"cache_reads": False}, (("tokens", 20, 20), 3, 3, 30)),
        (Limits(None, 3, None), {}, (("calls", 3, 3), 2, 2, 200)),
        (Limits(None, 9, None), {}, (("calls", 9, 9), 5, 0, 0)),
        (
            Limits(9, None, None, 50),
            {"session_before": 50},
            (("session_tokens", 50, 50), 1, 5, 500),
        ),
    ],
)
def test_replay_finds_the_first_refusal_and_what_was_spent_past_it(limits, options, stop):
    assert first_stop([(2, 10, 90)] * 5, limits, **options) == stop
