"""Wrap up on the real runtime: the step is taken, by the right task, and the ending lasts."""

import pytest

from dsh_guard.engine.demo.model import Reply
from dsh_guard.engine.history import costs, store
from dsh_guard.engine.history.past import Past
from dsh_guard.engine.phrases import render
from dsh_guard.engine.settings.store import SettingsStore
from dsh_guard.engine.views.tasks import ending_of
from tests.e2e.rig import DONE, GO_ON, JOB, WORK, Gate, goal, goal_changes, guard_rows, told


def endings(rig, onlooker, turns):
    """Of each task, oldest first, once History has that many turns."""
    budget = SettingsStore(rig.home).load().settings.budget

    def read():
        with store.opened(rig.home) as db:
            past = Past(db, costs.tariff_of(rig.home, db, budget))
            return len(past.turns) >= turns and [task.ending for task in past.tasks]

    return onlooker.until(read)


def test_a_goal_that_is_held_as_a_round_opens_gets_its_step_to_wrap_up_in(rig, cli):
    rig.set(maxStepsPerTask=3, onLimit="ask")
    onlooker = rig.onlooker()
    task = rig.task(goal(), DONE)
    rig.start(task)
    held = onlooker.wait("meter", lambda m: m["hold"])
    assert held["steps"] == 0
    assert cli("continue", "main", "--wrap-up").returncode == 0

    assert ending_of(onlooker.turn_ended(held["turn"])) == "wrapped"
    rig.let_time_pass()
    assert len(task.requests) == 4 and "last step" in told(task.requests[-1])
    assert goal_changes(rig) == ["create", "pause"]
    assert guard_rows(rig) == ["dsh-guard had this task wrap up at 3 of 3 task steps." + GO_ON]


def test_a_goal_that_wraps_up_at_a_limit_of_the_turn_opens_no_further_round(rig, cli):
    rig.set(maxStepsPerTurn=2, onLimit="ask")
    onlooker = rig.onlooker()
    task = rig.task(goal(), WORK, DONE)
    rig.start(task)
    onlooker.wait("meter", lambda m: m["hold"])
    assert cli("continue", "main", "--wrap-up").returncode == 0

    assert ending_of(onlooker.turn_ended(1)) == "wrapped"
    rig.let_time_pass()
    assert (len(task.requests), goal_changes(rig)) == (3, ["create", "pause"])


@pytest.mark.parametrize(("flags", "ending"), [([], "completed"), (["--wrap-up"], "wrapped")])
def test_a_stopped_task_is_picked_up_before_the_message_that_is_still_queued(
    rig, cli, flags, ending
):
    rig.with_remote()
    onlooker, gate = rig.onlooker(), Gate()
    task, queued = rig.task(gate, DONE), rig.task(DONE)
    rig.start(task)
    gate.reached()
    rig.in_dsh("queue", "main", queued.prompt)
    rig.command("stop", session="main", turn=1)
    onlooker.turn_ended(1)
    rig.let_time_pass()
    assert cli("continue", "main", *flags).returncode == 0

    assert [ending_of(onlooker.turn_ended(turn)) for turn in (2, 3)] == [ending, "completed"]
    assert "has asked you to" in told(task.requests[-1])
    assert queued.prompt not in told(task.requests[-1])
    assert (len(task.requests), len(queued.requests)) == (2, 1)


def test_a_task_stays_wrapped_up_when_its_job_ends_and_wakes_nothing(rig, cli):
    rig.set(maxStepsPerTask=2, onLimit="ask")
    onlooker = rig.onlooker()
    rig.start(rig.task(JOB, WORK, DONE))
    onlooker.wait("meter", lambda m: m["hold"])
    assert cli("continue", "main", "--wrap-up").returncode == 0
    onlooker.turn_ended(1)
    (rig.project / "go").touch()

    assert render(onlooker.turn_ended(2)["outcome"]).startswith("Not woken")
    assert endings(rig, onlooker, 2) == ["wrapped"]


def test_a_result_that_arrives_during_the_step_to_wrap_up_in_leaves_the_task_wrapped_up(rig, cli):
    rig.set(maxStepsPerTask=4, onLimit="ask")
    onlooker, last_step = rig.onlooker(), Gate(DONE)
    helper_works, parent_works = Gate(DONE), Gate()
    helper = rig.task(helper_works)
    task = rig.task(Reply(calls=[helper.as_subagent()]), WORK, parent_works, last_step)
    rig.start(task)
    helper_works.reached(), parent_works.reached(), parent_works.open()
    onlooker.wait("meter", lambda m: m["hold"])
    assert cli("continue", "main", "--wrap-up").returncode == 0
    last_step.reached(), helper_works.open()
    onlooker.wait("meter", lambda m: m["parent"] and m["end"])
    rig.let_time_pass()
    last_step.open()

    ended = onlooker.turn_ended(1)
    assert render(ended["outcome"]) == "Wrapped up at 4 of 4 task steps"
    assert (ending_of(ended), ended["stopped"], len(task.requests)) == ("wrapped", False, 4)
    assert guard_rows(rig) == ["dsh-guard had this task wrap up at 4 of 4 task steps." + GO_ON]


def test_a_parent_that_is_woken_to_wrap_up_names_the_tasks_limit(rig, cli):
    rig.set(maxStepsPerTask=4, onLimit="ask")
    onlooker, helper_works = rig.onlooker(), Gate()
    helper = rig.task(helper_works, WORK, DONE)
    rig.start(rig.task(Reply(calls=[helper.as_subagent()]), DONE))
    onlooker.turn_ended(1)
    helper_works.open()
    onlooker.wait("meter", lambda m: m["hold"])
    assert cli("continue", "main", "--wrap-up").returncode == 0

    assert render(onlooker.turn_ended(2)["outcome"]) == "Wrapped up at 5 of 4 task steps"


def test_a_message_typed_into_the_step_to_wrap_up_in_does_not_set_the_goal_going_again(rig, cli):
    rig.with_remote(), rig.set(maxStepsPerTask=3, onLimit="ask")
    onlooker, last_step = rig.onlooker(), Gate(DONE)
    task, typed = rig.task(goal(), DONE, DONE, last_step), rig.task(DONE)
    rig.start(task)
    held = onlooker.wait("meter", lambda m: m["hold"])
    assert cli("continue", "main", "--wrap-up").returncode == 0
    last_step.reached()
    rig.in_dsh("type", "main", typed.prompt)
    last_step.open()

    onlooker.turn_ended(held["turn"])
    rig.let_time_pass()
    assert (len(typed.requests), goal_changes(rig)) == (1, ["create", "pause"])


@pytest.mark.parametrize(
    ("answer", "ending"),
    [
        (Reply("No balance", status=402), "failed"),
        (Reply("Half is", cut_off=True), "failed"),
        (None, "cancelled"),
    ],
)
def test_a_task_is_over_however_its_step_to_wrap_up_in_ends(rig, cli, answer, ending):
    rig.with_remote(), rig.set(maxStepsPerTask=2, onLimit="ask")
    onlooker, last_step = rig.onlooker(), Gate(answer or DONE)
    task = rig.task(JOB, WORK, last_step, DONE)
    rig.start(task)
    onlooker.wait("meter", lambda m: m["hold"])
    assert cli("continue", "main", "--wrap-up").returncode == 0
    last_step.reached()
    last_step.open() if answer else rig.in_dsh("stop", "main")
    onlooker.turn_ended(1)
    (rig.project / "go").touch()

    assert render(onlooker.turn_ended(2)["outcome"]).startswith("Not woken")
    assert (len(task.requests), endings(rig, onlooker, 2)) == (3, [ending])
    assert guard_rows(rig)[0].startswith("dsh-guard had this task wrap up at 2 of 2 task steps.")


def test_a_message_that_follows_a_wrap_up_which_no_engine_saw_end_runs(rig, cli):
    rig.with_remote(), rig.set(maxStepsPerTask=2, onLimit="ask")
    onlooker, last_step, answer = rig.onlooker(), Gate(DONE), Gate(DONE)
    first = rig.start(rig.task(WORK, WORK, last_step))
    onlooker.wait("meter", lambda m: m["hold"])
    assert cli("continue", "main", "--wrap-up").returncode == 0
    last_step.reached(), rig.kill_engine()
    rig.in_dsh("stop", "main"), first.result()
    rig.in_dsh("queue", "main", rig.task(answer).prompt)

    answer.reached()
    onlooker = rig.onlooker()
    answer.open()
    assert ending_of(onlooker.turn_ended(2)) == "completed"
