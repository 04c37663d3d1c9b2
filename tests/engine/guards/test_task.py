import json

import pytest

from dsh_guard.engine.events.values import Header
from dsh_guard.engine.guards import resumes
from dsh_guard.engine.guards.family import Family
from dsh_guard.engine.guards.hooks import (
    Admit,
    BeforeStep,
    BeforeStopping,
    BrokeOff,
    Cancel,
    Deny,
    Reject,
    Wait,
)
from dsh_guard.engine.guards.notes import Checkpoint
from dsh_guard.engine.phrases import render
from tests.engine.events import event, message, parsed
from tests.engine.guards.dsh import Dsh


def next_turn(dsh, *sources, name="s"):
    dsh.end(name=name), dsh.emit(event("turn/start", turn=dsh.turn(name).number + 1), to=name)
    return dsh.step(name, sources=sources)


def cancelled(dsh):
    return [o.session for o in dsh.family.take_changes().orders if isinstance(o.action, Cancel)]


@pytest.mark.parametrize("lose", [None, "", "s", "a", "sab"])
def test_a_task_counts_its_rounds_wake_ups_and_subagents(lose):
    dsh = Dsh(maxStepsPerTask=6)
    dsh.step(sources=("user",))
    dsh.open("a", parent="s"), dsh.open("b", parent="a")
    dsh.step("a", sources=("user",)), dsh.step("b", sources=("user",))
    next_turn(dsh, "goal"), next_turn(dsh, "tool-jobs")
    if lose is not None:
        dsh.restart_engine(lose)
    assert dsh.step("b") == Admit()
    assert render(dsh.step("a").why) == "Stopped: 6 of 6 task steps"


def test_the_steps_of_a_subagent_that_has_closed_outlive_the_engine():
    dsh = Dsh(maxStepsPerTask=3)
    dsh.step(), dsh.open("a", parent="s"), dsh.step("a"), dsh.step("a")
    dsh.family.leave("a", dsh.now), dsh.restart_engine()
    assert isinstance(dsh.step(), Reject)


def test_a_step_that_is_allowed_but_not_yet_logged_counts_once():
    dsh = Dsh(maxStepsPerTask=1)
    dsh.open("a", parent="s"), dsh.open("b", parent="s")
    assert [type(dsh.ask(BeforeStep(name))) for name in "aab"] == [Admit, Admit, Reject]


@pytest.mark.parametrize("restart", [False, True])
@pytest.mark.parametrize("opener", ["user", "schedule", "user-question-reply"])
def test_a_stopped_task_stays_stopped_until_a_new_one_begins(opener, restart):
    dsh = Dsh()
    dsh.step(sources=("user",)), dsh.stop()
    if restart:
        dsh.restart_engine()
    woken = [next_turn(dsh, sender) for sender in ("tool-jobs", "subagent-settled", "goal")]
    not_woken = "Not woken, since its task has been stopped"
    assert [render(stop.why) for stop in woken] == [not_woken, not_woken, "Stopped by you"]
    assert next_turn(dsh, "tool-jobs", opener) == next_turn(dsh, "goal") == Admit()


def test_a_goal_that_the_user_resumes_is_a_new_task_but_not_one_that_the_model_sets():
    dsh = Dsh(maxStepsPerTask=1)
    dsh.step(), dsh.emit(event("goal/change", operation="create"))
    assert isinstance(next_turn(dsh, "goal"), Reject)
    dsh.end("aborted"), dsh.emit(event("goal/change", operation="resume"))
    assert next_turn(dsh, "goal") == Admit()


def test_a_message_typed_into_a_running_turn_begins_a_task():
    dsh = Dsh(maxStepsPerTask=2)
    dsh.step(), dsh.step()
    assert dsh.step(sources=("user",)) == Admit()
    dsh.restart_engine()
    assert [type(dsh.step()), type(dsh.step())] == [Admit, Reject]


@pytest.mark.parametrize("restart", [False, True])
def test_a_subagent_stays_with_its_task_until_its_parent_gives_it_new_work(restart):
    dsh = Dsh(maxStepsPerTask=3)
    dsh.step(), dsh.open("a", parent="s"), dsh.step("a"), next_turn(dsh, "user")
    if restart:
        dsh.restart_engine()
    assert next_turn(dsh, "tool-jobs", name="a") == Admit()
    assert (type(dsh.step("a")), cancelled(dsh), dsh.step()) == (Reject, [], Admit())
    assert next_turn(dsh, "agent-message", name="a") == Admit()
    assert isinstance(dsh.step(), Reject)


def test_a_limit_lets_a_paid_response_finish_but_not_its_tools_and_cancels_the_rest():
    dsh = Dsh(maxStepsPerTask=2)
    dsh.step(), dsh.open("a", parent="s"), dsh.open("b", parent="s")
    dsh.ask(BeforeStep("a")), dsh.emit(event("step/start"), to="a")
    assert (type(dsh.step("b")), cancelled(dsh)) == (Reject, ["s"])
    dsh.emit(message(), to="a")
    assert isinstance(dsh.call("c", "a"), Deny)


def test_stop_now_on_a_subagent_cancels_the_whole_task():
    dsh = Dsh()
    dsh.open("a", parent="s"), dsh.open("b", parent="s"), dsh.emit(event("step/start"), to="b")
    dsh.stop("a")
    assert cancelled(dsh) == ["s", "a", "b"]


def test_a_subagent_that_was_starting_as_the_user_stopped_its_parent_takes_no_step():
    dsh = Dsh()
    dsh.step(), dsh.stop()
    dsh.logs["a"] = Header("a", parent="s"), parsed([event("turn/start", turn=1)])
    dsh.family.join(*dsh.logs["a"], Checkpoint(), dsh.seconds)
    assert render(dsh.step("a", sources=("user",)).why) == "Stopped by you"


def test_allow_more_serves_every_turn_of_the_task_and_no_other_task():
    dsh = Dsh(maxStepsPerTask=1, onLimit="ask")
    dsh.step(), dsh.open("a", parent="s")
    assert isinstance(dsh.step("a"), Wait)
    dsh.family.allow(dsh.turn("a"), {"task_steps": 2}, dsh.rules)
    dsh.restart_engine()
    answers = dsh.step("a"), next_turn(dsh, "goal"), dsh.step(), next_turn(dsh, "user"), dsh.step()
    assert list(map(type, answers)) == [Admit, Admit, Wait, Admit, Wait]


def test_only_the_step_that_was_told_it_is_the_tasks_last_has_its_tools_denied():
    dsh = Dsh(maxStepsPerTask=2, wrapUp=True)
    dsh.open("a", parent="s")
    assert [len(dsh.step(name).messages) for name in "sa"] == [0, 1]
    assert [type(dsh.call("c", name)) for name in "sa"] == [Admit, Deny]


def test_a_session_that_an_older_engine_had_halted_stays_stopped():
    dsh = Dsh()
    dsh.step(), dsh.end("aborted")
    older = {"version": 2, "turns": [{"number": 1}], "paused": False, "halted": True}
    dsh.family.join(*dsh.logs["s"], Checkpoint.load(json.dumps(older)), dsh.seconds)
    assert (type(next_turn(dsh, "subagent-settled")), next_turn(dsh, "user")) == (Reject, Admit())


def test_of_two_steps_admitted_together_only_the_later_is_the_tasks_last():
    dsh = Dsh(maxStepsPerTask=2, wrapUp=True)
    dsh.open("a", parent="s")
    dsh.ask(BeforeStep("s")), dsh.ask(BeforeStep("a"))
    dsh.start_step("s", ()), dsh.start_step("a", ())
    assert [type(dsh.call("c", name)) for name in "sa"] == [Admit, Deny]


def test_stop_now_reaches_the_subagents_from_before_a_typed_message():
    dsh = Dsh()
    dsh.step(), dsh.open("a", parent="s"), dsh.step("a"), dsh.step(sources=("user",))
    dsh.stop()
    assert cancelled(dsh) == ["s", "a"]


@pytest.mark.parametrize("steps", [0, 1])
def test_a_subagent_that_is_idle_through_a_restart_stays_with_its_stopped_task(steps):
    dsh = Dsh()
    dsh.step(), dsh.open("a", parent="s")
    for _ in range(steps):
        dsh.step("a")
    dsh.end(name="a"), dsh.stop(), next_turn(dsh, "user")
    dsh.emit(event("turn/start", turn=2), to="a"), dsh.restart_engine()
    assert isinstance(dsh.step("a", sources=("tool-jobs",)), Reject)


def test_a_task_whose_first_step_was_rejected_keeps_its_later_steps_through_a_restart():
    dsh = Dsh(maxProviderTokensPerSession=10)
    dsh.step()
    assert isinstance(next_turn(dsh, "user"), Reject)
    dsh.rules = Dsh().rules
    next_turn(dsh, "goal"), dsh.step(), dsh.restart_engine()
    assert dsh.turn().spend().task_steps == 2


def test_behind_an_older_bridge_a_goal_can_be_resumed_after_stop_now():
    dsh = Dsh()
    dsh.family = Family(hears_of_goals=False)
    dsh.open("s"), dsh.step(), dsh.stop()
    assert [type(next_turn(dsh, sender)) for sender in ("tool-jobs", "goal")] == [Reject, Admit]


def test_a_late_stop_reaches_its_tasks_subagent_and_spares_the_message_that_followed():
    dsh = Dsh()
    dsh.step(sources=("user",)), dsh.open("a", parent="s"), dsh.step("a"), next_turn(dsh, "user")
    dsh.stop(turn=1)
    assert cancelled(dsh) == ["a"]
    assert dsh.step() == Admit()


def test_a_late_allow_is_refused_once_its_task_has_been_stopped():
    dsh = Dsh(maxStepsPerTask=2)
    dsh.step(sources=("user",)), dsh.open("a", parent="s")
    dsh.ask(BeforeStep("a")), dsh.start_step("a", ()), dsh.step(), dsh.end("blocked")
    assert dsh.family.tasks_meant(dsh.session(), 1), "its subagent's response is still finishing"
    assert dsh.family.turn_meant(dsh.session(), 1, ["task_steps"]) is None


def test_a_late_allow_does_not_call_off_a_wrap_up():
    dsh = Dsh(maxStepsPerTurn=1, maxStepsPerTask=50)
    dsh.step(sources=("user",)), dsh.step(), dsh.end("blocked")
    dsh.next_turn(resumes.asked_for(dsh.session(), dsh.turn(), wrap_up=True).action.message)
    assert dsh.family.tasks_meant(dsh.session(), 1), "the step to wrap up in is of that task"
    assert dsh.family.turn_meant(dsh.session(), 1, ["task_steps"]) is None


def test_a_late_stop_on_a_task_that_is_over_spares_an_older_ones_subagent():
    dsh = Dsh()
    dsh.step(sources=("user",)), dsh.open("a", parent="s"), dsh.step("a")
    next_turn(dsh, "user"), next_turn(dsh, "user")
    assert dsh.family.tasks_meant(dsh.session(), 2) == []
    assert dsh.family.tasks_meant(dsh.session(), 1) == [dsh.turn("a").task]


def test_a_subagent_that_has_just_given_its_summary_is_not_cancelled_as_the_task_wraps_up():
    dsh = Dsh(maxStepsPerTask=2, onLimit="ask")
    dsh.step(sources=("user",)), dsh.open("a", parent="s"), dsh.step("a")
    dsh.step(), dsh.step("a"), dsh.family.wrap_up(dsh.turn())
    dsh.step(text="Half is done."), dsh.step("a", text="So is mine.")
    dsh.ask(BeforeStopping("s"))
    assert dsh.turn().task.notes.stop and cancelled(dsh) == []


def wrapping_up():
    dsh = Dsh(maxStepsPerTask=2, onLimit="ask")
    dsh.step(sources=("user",)), dsh.step(), dsh.step(), dsh.family.wrap_up(dsh.turn())
    dsh.step(), cancelled(dsh)
    return dsh


@pytest.mark.parametrize(("sender", "answer"), [("user", Admit), ("tool-jobs", Reject)])
@pytest.mark.parametrize("is_restarted", [False, True])
def test_a_wrap_up_whose_end_is_heard_late_spares_the_next_message(is_restarted, sender, answer):
    dsh = wrapping_up()
    if is_restarted:
        unheard = event("turn/end", reason={"kind": "aborted"}), event("turn/start", turn=2)
        dsh.logs["s"][1].extend(parsed(unheard)), dsh.restart_engine()
    assert type(dsh.ask(BeforeStep("s", (sender,), position=(2, 1)))) is answer
    assert cancelled(dsh) == []


def test_a_subagent_that_meets_the_tasks_limit_spares_a_message_that_is_just_opening_a_turn():
    dsh = Dsh(maxStepsPerTask=2)
    dsh.step(sources=("user",)), dsh.open("a", parent="s"), dsh.step("a")
    dsh.end(), dsh.emit(event("turn/start", turn=2))
    assert isinstance(dsh.step("a"), Reject) and cancelled(dsh) == []
    assert dsh.step(sources=("user",)) == Admit()


def test_a_task_whose_announced_last_step_fails_is_stopped_with_its_subagents():
    dsh = Dsh(maxStepsPerTask=3, wrapUp=True)
    dsh.step(sources=("user",)), dsh.open("a", parent="s"), dsh.step("a"), dsh.step()
    dsh.end("error"), dsh.ask(BrokeOff("s"))
    assert dsh.turn().task.notes.stop and cancelled(dsh) == ["a"]
