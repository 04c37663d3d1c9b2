import json

import pytest

from dsh_guard.engine.demo.model import Reply
from dsh_guard.engine.phrases import render
from tests.e2e.rig import DONE, WORK, Gate, write


def held(onlooker, steps):
    return onlooker.wait("meter", lambda m: m["hold"] and m["steps"] == steps)


def test_a_held_turn_goes_on_by_the_amount_allowed_and_ends_when_stopped(rig, cli):
    rig.set(maxStepsPerTurn=2, onLimit="ask")
    onlooker = rig.onlooker()
    task = rig.task(WORK)
    running = rig.start(task)
    assert render(held(onlooker, 2)["hold"]["words"]) == "2 of 2 steps"
    rig.command("allow", session="main", turn=1, amounts={"steps": 3})
    held(onlooker, 5)
    (shown,) = json.loads(cli("status", "--json").stdout)["turns"]
    assert (shown["steps"], shown["limits"]["maxStepsPerTurn"], shown["held"]) == (5, 5, True)
    rig.command("stop", session="main", turn=1)

    assert (running.result().finish_reason, len(task.requests)) == ("aborted", 5)
    assert "Stopped by you" in cli("status").stdout
    rig.start(rig.task(WORK))
    assert onlooker.wait("meter", lambda m: m["hold"] and m["turn"] == 2)["steps"] == 2


def test_a_held_tool_call_runs_only_once_it_is_allowed(rig):
    rig.set(maxToolCallsPerTurn=1, onLimit="ask")
    onlooker = rig.onlooker()
    running = rig.start(rig.task(Reply(calls=[write("a.out"), write("b.out")]), DONE))
    assert held(onlooker, 1)["calls"] == 1
    assert not (rig.project / "b.out").exists()
    rig.command("allow", session="main", turn=1, amounts={"calls": 1})

    assert running.result().finish_reason == "completed"
    assert (rig.project / "b.out").exists()


def test_a_hold_ends_with_dshs_own_stop_with_the_wait_or_with_no_window(rig):
    rig.set(maxStepsPerTurn=1, onLimit="ask")
    rig.with_remote()
    assert rig.run(rig.task(WORK), "unseen").finish_reason == "blocked"

    onlooker = rig.onlooker()
    running = rig.start(rig.task(WORK))
    held(onlooker, 1)
    rig.in_dsh("stop", "main")
    assert running.result().finish_reason == "aborted"
    assert onlooker.ended("main")["hold"] is None

    rig.set(askSeconds=1)
    assert rig.run(rig.task(WORK), "unanswered").finish_reason == "blocked"
    assert onlooker.wait("meter", lambda m: m["session"] == "unanswered" and m["hold"])


def test_stop_now_ends_the_subagents_too_and_they_do_not_wake_the_parent(rig):
    onlooker = rig.onlooker()
    child_gate, parent_gate = Gate(), Gate()
    child = rig.task(child_gate)
    parent = rig.task(Reply(calls=[child.as_subagent()]), parent_gate)
    running = rig.start(parent)
    child_gate.reached()
    parent_gate.reached()
    rig.command("stop", session="main", turn=1)
    running.result()
    stopped = onlooker.wait("meter", lambda m: m["parent"] and m["end"])

    assert render(stopped["outcome"]) == "Stopped by you"
    rig.run(rig.task(WORK, DONE), "elsewhere")  # time enough for the parent to wake
    assert (len(parent.requests), len(child.requests)) == (2, 1)
    assert rig.run(rig.task(DONE)).finish_reason == "completed"


@pytest.mark.only_on("0.2")
def test_a_pause_covers_one_session_or_all_until_it_expires(rig):
    rig.set(maxStepsPerTurn=1)
    onlooker = rig.onlooker()

    def ends(session):
        return rig.run(rig.task(WORK, DONE), session).finish_reason

    assert ends("main") == "blocked"
    rig.command("pause-session", session="main", paused=True)
    assert (ends("main"), ends("other")) == ("completed", "blocked")
    rig.command("pause-session", session="main", paused=False)
    assert ends("main") == "blocked"

    rig.command("pause", seconds=3600)
    assert ends("other") == "completed"
    onlooker.wait("state", lambda state: state["paused_until"])
    rig.command("pause", seconds=0.2)
    onlooker.until(lambda: not onlooker.all("state")[-1]["paused_until"])
    assert ends("other") == "blocked"


def test_dshs_own_stop_in_the_middle_of_a_response_closes_the_meter(rig):
    rig.with_remote()
    onlooker = rig.onlooker()
    gate = Gate()
    rig.start(rig.task(gate))
    gate.reached()
    rig.in_dsh("stop", "main")

    assert render(onlooker.ended()["outcome"]) == "Cancelled in dsh"


def test_calls_that_were_only_waiting_when_the_turn_was_stopped_are_not_counted(rig):
    rig.set(maxToolCallsPerTurn=2, onLimit="ask")
    onlooker = rig.onlooker()
    rig.start(rig.task(Reply(calls=[write(f"{n}.out") for n in range(5)])))
    held(onlooker, 1)
    rig.command("stop", session="main", turn=1)

    meter = onlooker.ended()
    assert (meter["calls"], meter["used"]["calls"], meter["denied"]) == (2, 2, 3)
    assert len(list(rig.project.glob("*.out"))) == 2
