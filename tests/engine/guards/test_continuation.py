import pytest

from dsh_guard.engine.guards.budget import Breach
from dsh_guard.engine.guards.continuation import Circumstances, at_stop
from dsh_guard.engine.phrases import render
from dsh_guard.engine.settings.schema import LoopContinue
from tests.engine.events import open_turn, steer, step

READ, TEXT, STEERED = step("read"), step(text="Now I edit."), step("edit", after=[steer()])


def gate(steps, fields, **now):
    return at_stop(open_turn(*steps), LoopContinue(**fields), Circumstances(**now))


@pytest.mark.parametrize("broken", [False, True])
@pytest.mark.parametrize(
    ("steps", "fields", "now", "reason"),
    [
        ([READ, TEXT], {"enabled": False}, {}, "is off"),
        ([TEXT, READ], {}, {}, "The last step called a tool"),
        ([TEXT], {}, {}, "No earlier step"),
        ([READ, TEXT, step(text="No.", after=[steer()])], {}, {}, "answered without a tool"),
        ([READ, TEXT, STEERED, TEXT], {"maxContinuations": 1}, {}, "all 1 of its steers"),
        ([READ, TEXT], {"maxContinuations": 0}, {}, "all 0 of its steers"),
        ([READ, TEXT], {}, {"breach": Breach("steps", 2, 2)}, "no room: 2 of 2 steps"),
        ([READ, step()], {}, {"stopped": True}, "You stopped"),
        ([READ, step()], {}, {"plan_mode": True}, "plan mode"),
        ([READ, step()], {}, {"work_running": True}, "still runs"),
    ],
)
def test_each_gate_closes_the_turn_and_says_why(steps, fields, now, reason, broken):
    found = gate(steps, {**fields, "steerBrokenCalls": broken}, **now)
    assert found.action == "skip" and reason in render(found.reason)


@pytest.mark.parametrize(
    ("steps", "fields"),
    [
        ([READ, TEXT], {}),
        ([TEXT], {"judgeFirstStep": True}),
        ([READ, TEXT, STEERED, TEXT], {"maxContinuations": 2}),
    ],
)
def test_a_turn_that_ends_on_text_goes_to_the_judge(steps, fields):
    assert gate(steps, fields).action == "judge"


@pytest.mark.parametrize(
    ("text", "off", "on"),
    [
        (" \n", "skip", "steer"),
        ('<tool_call>{"name": "read"}</tool_call>', "judge", "steer"),
        ('Reading.\n<invoke name="read">', "judge", "steer"),
        ('It looks like:\n```xml\n<invoke name="read">\n```', "judge", "judge"),
        ("The parser now strips `<function_calls>`.", "judge", "judge"),
    ],
)
def test_broken_calls_are_steered_without_a_judge_only_when_asked(text, off, on):
    steps = [READ, step(text=text)]
    assert [gate(steps, {"steerBrokenCalls": b}).action for b in (False, True)] == [off, on]
