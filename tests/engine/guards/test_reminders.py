import pytest

from dsh_guard.engine.guards import reminders
from tests.engine.events import open_turn, said, step
from tests.engine.guards.dsh import settings


@pytest.mark.parametrize(
    ("fields", "steps"),
    [
        ({}, []),
        ({"enabled": True}, [13, 17, 21]),
        ({"enabled": True, "maxSteps": 19, "remindEvery": 1}, [20, 21, 22]),
    ],
)
def test_reminders_start_past_the_budget_and_keep_their_cadence(fields, steps):
    assert [n for n in range(1, 23) if reminders.due(1, n, settings(**fields).budget)] == steps


def test_the_line_and_its_source_are_pinned():
    text = reminders.due(2, 13, settings(enabled=True).budget)
    assert text == (
        "[turn-budget] turn=2 step=13 exceeds the 12-step budget. "
        "Wrap up the remaining work now: prefer one decisive action and finish the turn."
    )
    snapshot = {"form": "snapshot", "sections": [{"name": "turn-budget", "text": text}]}
    assert reminders.source(text, 3) == {"kind": "plugin", "plugin": "turn-budget", **snapshot}
    assert reminders.source(text, 4) == {"kind": "plugin:turn-budget", **snapshot}


@pytest.mark.parametrize(
    ("old", "new", "source_format", "fault"),
    [
        ("", "", 4, None),
        ("", "", 3, "its source is not the snapshot shape of log format 4"),
        ("Wrap", "Hurry", 4, "its text is not the reminder line"),
        ("step=2", "step=3", 4, "it names turn 1 step 3, not the open step"),
        ("1-step", "2-step", 4, "it is within its 2-step budget"),
    ],
)
def test_a_logged_reminder_is_held_to_the_invariant(old, new, source_format, fault):
    text = reminders.due(1, 2, settings(enabled=True, maxSteps=1).budget).replace(old, new)
    found = open_turn(step(), step(after=[said(text, reminders.source(text, source_format))]))
    assert found.broken_reminders == ([(2, fault)] if fault else [])
