"""How a goal's task ends on the real runtime, live and as its log tells it."""

import pytest

from dsh_guard.engine.demo.model import Reply
from dsh_guard.engine.history import costs, importer, store
from dsh_guard.engine.history.past import Past
from dsh_guard.engine.phrases import GuardError, render
from dsh_guard.engine.settings.store import SettingsStore
from dsh_guard.engine.views.meters import can_stop, offers_continue
from dsh_guard.engine.views.tasks import state_of
from tests.e2e.rig import DONE, JOB, WORK, Gate, goal, goal_changes, guard_rows


def endings_in_the_log(rig):
    """Of each task, oldest first, in a history that has nothing else to go by."""
    rig.quit_dsh(), rig.kill_engine()
    for part in rig.home.guard.glob("history.sqlite*"):
        part.unlink()
    list(importer.import_logs(rig.home))
    budget = SettingsStore(rig.home).load().settings.budget
    with store.opened(rig.home) as db:
        return [task.ending for task in Past(db, costs.tariff_of(rig.home, db, budget)).tasks]


@pytest.mark.parametrize(
    ("action", "ending", "words"),
    [
        ("complete", "completed", "Completed"),
        ("clear", "unreached", "The goal was cleared"),
        ("pause", "unreached", "The goal was paused"),
        ("block", "unreached", "Given up: No password"),
    ],
)
def test_a_goals_ending_outlasts_a_job_that_wakes_the_session_and_is_in_the_log(
    rig, action, ending, words
):
    rig.with_remote()
    onlooker, gate = rig.onlooker(), Gate(DONE)
    rig.start(rig.task(goal(), JOB, DONE, gate, DONE))
    gate.reached()
    rig.in_dsh(f"{action}-goal", "main", "No password")
    gate.open()
    assert render(onlooker.turn_ended(2)["outcome"]) == words
    (rig.project / "go").touch()

    assert render(onlooker.turn_ended(3)["outcome"]) == words
    assert endings_in_the_log(rig) == [ending]


def test_a_task_whose_goal_a_later_message_takes_over_is_not_completed(rig):
    rig.with_remote()
    onlooker, gate = rig.onlooker(), Gate(DONE)
    brief = Reply(calls=[("create_goal", {"objective": "Never finish", "max_goal_rounds": 2})])
    rig.start(rig.task(brief, DONE, gate, DONE))
    gate.reached()
    rig.in_dsh("queue", "main", "How is it going?")
    gate.open()

    onlooker.wait("meter", lambda meter: state_of(meter) == "unreached")
    onlooker.wait("meter", lambda meter: meter["turn"] == 2 and state_of(meter) == "open")
    rig.let_time_pass()
    assert endings_in_the_log(rig)[:2] == ["open", "unreached"]


def test_clearing_an_old_goal_leaves_a_later_task_completed(rig):
    rig.with_remote()
    onlooker, gate = rig.onlooker(), Gate(DONE)
    rig.start(rig.task(goal(), gate))
    gate.reached()
    rig.in_dsh("stop", "main")
    onlooker.turn_ended(1)
    rig.run(rig.task(DONE))
    rig.in_dsh("clear-goal", "main")
    rig.let_time_pass()

    assert state_of(rig.onlooker().turn_ended(2)) == "completed"
    assert endings_in_the_log(rig)[1] == "completed"


@pytest.mark.parametrize("action", ["pause", "block"])
def test_continue_takes_up_an_unmet_goal(rig, cli, action):
    rig.with_remote()
    onlooker, gate, later = rig.onlooker(), Gate(DONE), Gate(DONE)
    rig.start(rig.task(goal(), DONE, gate, DONE, later))
    gate.reached()
    rig.in_dsh(f"{action}-goal", "main", "No password")
    gate.open()
    onlooker.wait("meter", offers_continue)
    assert cli("continue", "main").returncode == 0

    assert onlooker.wait("meter", lambda meter: meter["turn"] == 4 and meter["is_goal_round"])
    later.reached()
    assert goal_changes(rig)[:3] == ["create", action, "resume"]


def test_a_goal_that_is_cleared_while_its_round_is_held_is_not_left_running(rig):
    rig.set(maxStepsPerTurn=2, onLimit="ask")
    rig.with_remote()
    onlooker = rig.onlooker()
    rig.start(rig.task(goal(), WORK))
    onlooker.wait("meter", lambda meter: meter["hold"])
    rig.in_dsh("clear-goal", "main")
    rig.let_time_pass()
    rig.set(onLimit="block")

    ended = onlooker.turn_ended(1)
    assert (state_of(ended), can_stop(ended), offers_continue(ended)) == ("stopped", False, True)
    assert "next round" not in guard_rows(rig)[0]


def test_a_goal_that_is_cleared_while_the_judge_is_asked_is_unmet(rig):
    rig.with_remote()
    rig.judge.replies = [judging := Gate(Reply("false"))]
    onlooker = rig.onlooker()
    rig.start(rig.task(goal(), DONE))
    judging.reached()
    rig.in_dsh("clear-goal", "main")
    judging.open()

    assert state_of(onlooker.turn_ended(1)) == "unreached"


def test_a_goal_that_ran_out_of_rounds_stays_unmet_after_its_job_wakes_the_session(rig):
    onlooker = rig.onlooker()
    brief = Reply(calls=[("create_goal", {"objective": "Never finish", "max_goal_rounds": 1})])
    rig.start(rig.task(brief, JOB, DONE))
    unmet = onlooker.wait("meter", lambda meter: state_of(meter) == "unreached")
    (rig.project / "go").touch()

    assert state_of(onlooker.turn_ended(unmet["turn"] + 1)) == "unreached"


def test_a_click_on_a_round_that_has_just_ended_reaches_its_task_and_no_later_one(rig):
    rig.set(maxStepsPerTask=50, loop_enabled=False)
    onlooker, second_round, next_task = rig.onlooker(), Gate(DONE), Gate(DONE)
    task = rig.task(goal(), DONE, second_round)
    rig.start(task)
    second_round.reached()
    with pytest.raises(GuardError, match="already ended"):
        rig.command("allow", session="main", turn=1, amounts={"steps": 5})
    rig.command("allow", session="main", turn=1, amounts={"task_steps": 5})
    onlooker.wait("meter", lambda m: (m["turn"], m["limits"]["task_steps"]) == (2, 55))
    rig.command("stop", session="main", turn=1)
    assert render(onlooker.turn_ended(2)["outcome"]) == "Stopped by you"

    running = rig.start(rig.task(next_task))
    next_task.reached()
    with pytest.raises(GuardError, match="already ended"):
        rig.command("stop", session="main", turn=2)
    next_task.open()
    running.result()
    assert (onlooker.turn_ended(3)["end"], len(task.requests)) == ("completed", 3)


def test_a_goal_that_was_given_up_ends_as_wrapped_up_once_you_ask_for_that(rig, cli):
    rig.with_remote()
    onlooker, gate = rig.onlooker(), Gate(DONE)
    rig.start(rig.task(goal(), DONE, gate, DONE))
    gate.reached()
    rig.in_dsh("block-goal", "main", "No password")
    gate.open()
    onlooker.wait("meter", offers_continue)
    assert cli("continue", "main", "--wrap-up").returncode == 0

    assert state_of(onlooker.turn_ended(3)) == "wrapped"
    assert endings_in_the_log(rig) == ["wrapped"]
