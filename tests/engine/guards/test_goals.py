"""How a goal's task ends. An engine that starts later, and has only the log, must agree."""

import pytest

from dsh_guard.engine.events.values import CONTINUE
from dsh_guard.engine.guards import hooks, resumes
from dsh_guard.engine.guards.family import Family
from dsh_guard.engine.phrases import render
from dsh_guard.engine.views.shapes import WRAPPED_UP_LATER
from dsh_guard.engine.views.turns import turn_view
from tests.engine.events import event, message, usage
from tests.engine.guards.dsh import Dsh


def change(operation, **reason):
    return event("goal/change", operation=operation, goal={"blockedReason": reason})


def in_a_round(dsh):
    dsh.step(sources=("user",)), dsh.emit(change("create")), dsh.end()
    dsh.emit(event("turn/start", turn=2))
    dsh.step(sources=("goal",), pursues_goal=True)
    return dsh


def words(dsh):
    return render(turn_view(dsh.session(), dsh.turn())["outcome"])


def outcome(dsh):
    live = words(dsh)
    dsh.restart_engine()
    assert words(dsh) == live
    return live


def carry_on(dsh, *then):
    """dsh logs what the bridge does to the goal before the step's start. Returns the phases."""
    opener = resumes.asked_for(dsh.session(), dsh.turn(), wrap_up=False).action.message
    dsh.emit(event("turn/start", turn=dsh.turn().number + 1))
    phases = dsh.ask(hooks.BeforeStep("s", (CONTINUE,))).goal_phases
    dsh.emit(*then), dsh.start_step("s", (), [opener]), dsh.emit(message(usage=usage(1)))
    return phases


@pytest.mark.parametrize(
    ("operation", "said"), [("clear", "The goal was cleared"), ("complete", "Completed")]
)
def test_a_goal_that_continue_resumed_ends_with_that_task(operation, said):
    dsh = in_a_round(Dsh())
    dsh.emit(change("block")), dsh.end()
    carry_on(dsh, change("resume"))
    dsh.emit(change(operation)), dsh.end()
    assert outcome(dsh) == said


def test_continue_does_not_complete_a_goal_that_is_out_of_rounds():
    dsh = in_a_round(Dsh())
    dsh.end(), dsh.emit(change("block", code="round-limit"))
    carry_on(dsh), dsh.end()
    assert outcome(dsh) == "The goal ran out of rounds"


def test_continue_after_a_cleared_goal_can_complete():
    dsh = in_a_round(Dsh())
    dsh.emit(change("clear")), dsh.end()
    assert carry_on(dsh) == ()
    dsh.end()
    assert outcome(dsh) == "Completed"


def test_continue_takes_up_a_goal_that_was_given_up_in_a_later_messages_turn():
    dsh = in_a_round(Dsh())
    dsh.end(), dsh.emit(event("turn/start", turn=3))
    dsh.step(sources=("user",)), dsh.emit(change("block", message="No key")), dsh.end()
    assert outcome(dsh) == "Given up: No key"
    assert "blocked" in carry_on(dsh)


@pytest.mark.parametrize(
    ("then", "said"),
    [
        ((), "The goal broke off. Bad key"),
        (("resume",), "Ended with its goal still open"),
        (("resume", "complete"), "Completed"),
    ],
)
def test_a_wake_up_does_not_hide_the_error_that_ended_a_goal(then, said):
    dsh = in_a_round(Dsh())
    dsh.end("error", error={"message": "Bad key"}), dsh.emit(event("turn/start", turn=3))
    dsh.step(sources=("tool-jobs",)), dsh.emit(*map(change, then)), dsh.end()
    assert outcome(dsh) == said


def test_a_message_typed_into_a_round_takes_the_goal_along():
    dsh = in_a_round(Dsh())
    dsh.step(sources=("user",)), dsh.emit(change("clear")), dsh.end()
    assert outcome(dsh) == "The goal was cleared"


def test_a_goal_that_is_reached_just_before_the_step_to_wrap_up_in_is_completed():
    dsh = in_a_round(Dsh(maxStepsPerTurn=2, wrapUp=True))
    dsh.call("a"), dsh.emit(change("complete")), dsh.step(), dsh.end()
    assert dsh.turn().notes.wrapped_at and outcome(dsh) == "Completed"


def test_with_a_bridge_that_tells_of_no_goal_a_round_is_completed():
    dsh = Dsh()
    dsh.family = Family(hears_of_goals=False)
    dsh.open("s")
    dsh.step(sources=("goal",)), dsh.end()
    assert words(dsh) == "Completed"


def test_the_activity_says_what_the_model_did_to_its_goal():
    dsh = in_a_round(Dsh())
    dsh.work("update_goal", {"goal_id": "g", "revision": 1, "action": "complete"}, "{}")
    assert dsh.turn().activity[0].label == "update_goal: complete"


@pytest.mark.parametrize("next_round", ["has begun", "is cancelled by the pause", "has not begun"])
def test_a_goal_that_you_stop_between_two_rounds_was_stopped_by_you(next_round):
    dsh = in_a_round(Dsh())
    dsh.end()
    dsh.stop()
    if next_round == "has begun":
        dsh.emit(event("turn/start", turn=3))
        dsh.step(sources=("goal",), pursues_goal=True)
        dsh.end("aborted")
    if next_round == "is cancelled by the pause":
        dsh.emit(event("turn/start", turn=3), change("pause")), dsh.end("aborted")
    else:
        dsh.emit(change("pause"))
    assert outcome(dsh) == "Stopped by you"
    assert turn_view(dsh.session(), dsh.turn())["stopped"]


def test_a_goal_that_was_reached_stays_completed_when_you_stop_what_it_left_running():
    dsh = in_a_round(Dsh())
    dsh.step(running=(1000.0,)), dsh.emit(change("complete")), dsh.end()
    dsh.stop()
    assert dsh.turn().task.notes.stop
    assert outcome(dsh) == "Completed"


@pytest.mark.parametrize("ending", ["Failed: Bad key", "Wrapped up at 1 step"])
def test_a_paused_goal_keeps_its_ending_when_you_stop_what_it_left_running(ending):
    dsh = in_a_round(Dsh())
    if ending.startswith("Wrapped"):
        dsh.family.wrap_up(dsh.turn())
    dsh.emit(change("pause")), dsh.step(running=(1000.0,))
    dsh.end("error" if ending.startswith("Failed") else "completed", error={"message": "Bad key"})
    dsh.stop()
    assert dsh.turn().task.notes.stop and outcome(dsh) == ending


@pytest.mark.parametrize("operation", ["pause", "block"])
def test_to_clear_a_goal_afterwards_leaves_its_task_wrapped_up(operation):
    dsh = in_a_round(Dsh())
    dsh.emit(change(operation)), dsh.end()
    dsh.next_turn(resumes.asked_for(dsh.session(), dsh.turn(), wrap_up=True).action.message)
    dsh.emit(message(usage=usage(1))), dsh.end(), dsh.emit(change("clear"))
    assert outcome(dsh) == render(WRAPPED_UP_LATER)


def test_a_message_between_rounds_stops_waiting_for_the_next_once_the_goal_is_cleared():
    dsh = in_a_round(Dsh())
    dsh.end(), dsh.emit(event("turn/start", turn=3))
    dsh.step(sources=("user",), pursues_goal=True), dsh.end()
    assert dsh.turn().awaits_round
    dsh.emit(change("clear"))
    assert not dsh.turn().awaits_round


def test_a_round_that_a_plugin_blocked_reads_as_history_has_it_after_you_stop_the_goal():
    dsh = in_a_round(Dsh())
    dsh.end("blocked"), dsh.stop(), dsh.emit(change("pause"))
    assert dsh.turn().task.notes.stop and outcome(dsh) == "Blocked by a guard or plugin"


@pytest.mark.parametrize(("opener", "wakes"), [("goal", True), ("tool-jobs", False)])
def test_a_job_that_ends_in_a_hold_wakes_after_a_round_but_not_after_a_wake_up(opener, wakes):
    dsh = Dsh(maxStepsPerTurn=1)
    dsh.step(sources=("user",))
    assert dsh.step().job_wakes
    dsh.end(), dsh.emit(event("turn/start", turn=2)), dsh.step(sources=(opener,))
    assert dsh.step().job_wakes == wakes
