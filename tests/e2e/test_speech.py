"""Rows, notices to a parent, Continue and Wrap up, as dsh's log and the model show them."""

import json

import pytest

from dsh_guard.engine import records
from dsh_guard.engine.demo.model import Reply
from dsh_guard.engine.phrases import render
from dsh_guard.engine.views.tasks import ending_of
from tests.e2e.rig import DONE, GO_ON, WORK, Gate, bash, goal, guard_rows, rows, told, write


def held(onlooker, steps):
    return onlooker.wait("meter", lambda m: m["hold"] and m["steps"] == steps)


@pytest.mark.also_early
def test_each_stop_leaves_one_row_that_the_model_never_sees(rig):
    rig.set(maxStepsPerTurn=2)
    rig.run(rig.task(WORK))
    finished = rig.task(WORK, DONE)
    assert rig.run(finished).finish_reason == "completed"

    assert "dsh-guard" not in told(finished.requests[-1])
    assert guard_rows(rig) == ["dsh-guard stopped this turn at 2 of 2 steps." + GO_ON]


@pytest.mark.only_on("0.2")
def test_a_session_with_a_row_resumes_and_forks_without_dsh_guard(rig, cli):
    rig.set(maxStepsPerTurn=1)
    rig.run(rig.task(WORK))
    rig.quit_dsh()
    cli("disconnect")
    rig.dsh.resume_session("main")
    fork = rig.task(gate := Gate(DONE))
    task = rig.task(Reply(calls=[fork.as_subagent("subagent_fork")]), WORK, DONE)

    assert rig.run(task).finish_reason == "completed"
    gate.reached()
    assert "dsh-guard" not in told(fork.requests[0])
    assert len(guard_rows(rig)) == 1


def test_a_stop_leaves_one_row_across_an_engine_kill_and_speaks_the_windows_language(rig):
    rig.set(maxStepsPerTurn=1, onLimit="ask")
    records.WINDOW.write(rig.home, {"language": "system", "shown_in": "zh"})
    onlooker = rig.onlooker()
    running = rig.start(rig.task(WORK))
    held(onlooker, 1)
    rig.kill_engine()
    assert running.result().finish_reason == "blocked"
    rig.kill_engine()
    rig.run(rig.task(DONE))

    (row,) = guard_rows(rig)
    assert row.startswith("dsh-guard 已停止本回合") and "/guard continue" in row


def test_a_task_stop_leaves_one_row_that_names_its_jobs_however_often_it_is_woken(rig):
    rig.set(maxStepsPerTask=2)
    onlooker = rig.onlooker()
    job = "until [ -e go ]; do sleep 0.1; done"
    rig.run(rig.task(bash(job, run_in_background=True), WORK))
    (rig.project / "go").touch()
    onlooker.turn_ended(2)

    assert guard_rows(rig) == [
        f"dsh-guard stopped this task at 2 of 2 task steps.{GO_ON} These jobs run on: {job}"
    ]


def test_a_parent_learns_why_its_subagent_was_stopped_once(rig):
    rig.set(maxStepsPerTurn=3)
    onlooker = rig.onlooker()
    gate = Gate()
    child = rig.task(gate, WORK)
    parent = rig.task(Reply(calls=[child.as_subagent()]), DONE)
    rig.run(parent)
    gate.open()
    onlooker.turn_ended(2)
    later = rig.task(DONE)
    rig.run(later)

    assert "Stopped: 3 of 3 steps" in told(parent.requests[2])
    assert told(later.requests[0]).count("Stopped: 3 of 3 steps") == 1
    subagent = onlooker.wait("meter", lambda m: m["parent"])["session"]
    assert guard_rows(rig, subagent) == ["dsh-guard stopped this turn at 3 of 3 steps."]
    assert guard_rows(rig) == []


def test_continue_begins_a_task_also_for_an_engine_that_never_saw_the_stop(rig, cli):
    rig.set(maxStepsPerTask=2)
    task = rig.task(WORK, WORK, WORK, DONE)
    rig.run(task)
    rig.let_time_pass()
    rig.kill_engine()
    onlooker = rig.onlooker()
    onlooker.wait("state", lambda state: state["dsh"])

    assert cli("continue", "ma").stdout == "Going on in a new turn.\n"
    assert onlooker.turn_ended(2)["end"] == "completed"
    assert "grants no new permission" in told(task.requests[2])
    assert "nothing to pick up" in cli("continue", "main").stderr
    assert [turn["task"] for turn in rig.replay()] == ["main:1:1", "main:2:1"]


def test_continue_takes_up_the_goal_that_a_stop_paused(rig, cli):
    rig.set(maxStepsPerTask=4)
    onlooker = rig.onlooker()
    task = rig.task(goal(), DONE)
    rig.run(task)
    stop = onlooker.wait("meter", lambda m: m["stopped"] and m["end"])
    rig.let_time_pass()
    cli("continue", "main", "--wrap-up")
    onlooker.turn_ended(stop["turn"] + 1)
    rig.let_time_pass()
    assert len(task.requests) == 5
    cli("continue", "main")
    onlooker.wait("meter", lambda m: m["stopped"] and m["end"] and m["task"] != "main:1:1")

    assert len(task.requests) == 9
    assert len(guard_rows(rig)) == 2


def test_continue_says_when_the_sessions_limit_is_in_the_way_and_allow_lifts_it(rig, cli):
    rig.set(maxProviderTokensPerSession=200)
    onlooker = rig.onlooker()
    task = rig.task(WORK)
    rig.run(task)
    refused = cli("continue", "main")
    assert refused.returncode == 1
    assert "220 of 200 session tokens. Run `dsh-guard allow main`" in refused.stderr

    assert cli("allow", "main", "300").stdout.startswith("Allowed more: +300 session tokens.")
    assert render(onlooker.turn_ended(2)["outcome"]) == "Stopped: 550 of 520 session tokens"
    assert guard_rows(rig)[0].endswith("Type /guard more to allow more and go on.")


def test_wrap_up_gives_a_stopped_task_one_step_with_no_tools_and_it_stays_stopped(rig, cli):
    rig.set(maxStepsPerTask=1)
    onlooker = rig.onlooker()
    task = rig.task(WORK, Reply(calls=[write("a.out")]), Reply("Half is done."))
    rig.run(task)
    cli("continue", "main", "--wrap-up")
    assert onlooker.turn_ended(2)["steps"] == 1
    assert not (rig.project / "a.out").exists()
    cli("continue", "main", "--wrap-up")

    assert ending_of(onlooker.turn_ended(3)) == "wrapped"
    assert (len(task.requests), rig.judge.requests) == (3, [])
    assert "already been stopped" in cli("stop", "main").stderr


def test_with_wrap_up_the_question_comes_before_the_last_step_and_no_answer_wraps_up(rig, cli):
    rig.set(maxStepsPerTurn=3, onLimit="ask", wrapUp=True)
    onlooker = rig.onlooker()
    task = rig.task(WORK, WORK, WORK, Reply("Half is done."))
    running = rig.start(task)
    assert render(held(onlooker, 2)["hold"]["words"]) == "2 of 3 steps"
    rig.set(askSeconds=1)
    assert cli("allow", "main", "1").stdout == "Allowed more: +1 step.\n"

    assert running.result().finish_reason == "completed"
    assert ["last step" in told(request) for request in task.requests] == [False] * 3 + [True]
    assert guard_rows(rig) == ["dsh-guard had this turn wrap up at 4 of 4 steps." + GO_ON]


def test_stop_reaches_a_task_between_its_turns(rig, cli):
    onlooker = rig.onlooker()
    task = rig.task(bash("until [ -e go ]; do sleep 0.1; done", run_in_background=True), DONE)
    rig.run(task)
    assert onlooker.turn_ended(1)["goes_on"]
    assert cli("stop", "main").returncode == 0
    (rig.project / "go").touch()

    assert (onlooker.turn_ended(2)["steps"], len(task.requests)) == (0, 2)
    (row,) = guard_rows(rig)
    assert row.startswith("dsh-guard stopped this task, as you asked.")


def test_closing_the_window_during_a_hold_keeps_the_reason(rig, open_window, cli):
    rig.set(maxStepsPerTurn=1, onLimit="ask")
    user = open_window()
    running = rig.start(rig.task(WORK))
    user.sees("Held at 1 of 1 steps")
    user.until(lambda: not user.workspace.turns.running()[0]["hold"]["in_page"])
    user.desktop.quit(), user.sees("will be stopped", user.dialog())
    user.quit()
    assert running.result().finish_reason == "blocked"
    rig.onlooker().turn_ended(1)

    assert json.loads(cli("status", "--json").stdout)["lastStop"]["reason"].endswith("1 of 1 steps")
    assert len(rows(rig.log(), "command/done")) == 1


@pytest.mark.only_on("0.2")
def test_the_window_allows_a_chosen_amount_wraps_up_and_continues(rig, open_window):
    rig.set(maxStepsPerTurn=2, maxToolCallsPerTurn=6, onLimit="ask")
    user = open_window()
    task = rig.task(*[WORK] * 5, Reply("Half is done."), DONE)
    rig.start(task)
    user.sees("Held at 2 of 2 steps")
    user.press("Other amount…")
    dialog = user.dialog()
    user.type(dialog.amount, "many")
    user.sees("Use a whole number", dialog)
    user.type(dialog.amount, "30")
    user.sees("will probably stop it sooner: it is at 2 of 6 tool calls", dialog)
    user.type(dialog.amount, "3")
    assert "sooner" not in user.words(dialog)
    user.press("Allow", dialog)
    user.sees("Held at 5 of 5 steps")
    user.press("Wrap up")
    user.sees("Wrapped up at 5 of 5 steps")
    user.press("Continue")

    user.sees("✓ Completed")
    assert len(task.requests) == 7
    assert "Continue" not in user.words()


@pytest.mark.only_on("0.2")
@pytest.mark.parametrize("limit_by_then", [100, 5000])
def test_the_window_offers_more_when_continue_would_be_refused(rig, open_window, limit_by_then):
    rig.set(maxProviderTokensPerSession=100)
    user = open_window()
    rig.run(rig.task(WORK, DONE))
    user.press("Continue")
    user.sees("A new turn would stop at once: 110 of 100 session tokens.", user.dialog())
    rig.set(maxProviderTokensPerSession=limit_by_then)
    user.press("Allow and continue", user.dialog())

    user.sees("✓ Completed")


@pytest.mark.only_on("0.2")
@pytest.mark.parametrize("wish", ["Continue", "Wrap up"])
def test_history_says_that_a_task_is_picked_up_and_offers_it_no_second_time(rig, open_window, wish):
    rig.set(maxStepsPerTurn=1)
    user, gate = open_window(), Gate(DONE)
    rig.run(rig.task(WORK, gate))
    tab = user.go("history").tasks
    user.sees("Tasks: 1")
    tab.tree.setCurrentItem(tab.tree.items()[0])
    user.press(wish, tab)
    user.sees("Picked up again", tab)
    assert wish not in user.words(tab)

    gate.open()
    user.until(lambda: user.workspace.turns.meters["main", 2]["end"])
    tab.detail.title.set_text("")
    tab.open(tab.tree.items()[0].value)
    user.until(tab.detail.title.text)
    assert wish not in user.words(tab)
