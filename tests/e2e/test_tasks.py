"""The limit on a whole task, and what stopping a task ends."""

import pytest

from dsh_guard.engine.demo.model import Reply
from dsh_guard.engine.phrases import render
from tests.e2e.rig import DONE, WORK, Gate, bash, goal, goal_changes

WAITING = Reply("Still waiting.")
STOP = "Stopped: 20 of 20 task steps"


def stopped(onlooker):
    return onlooker.wait("meter", lambda m: m["end"] and render(m["outcome"]).startswith(STOP))


def cycle(*replies):
    return replies * 30


@pytest.mark.parametrize("runaway", ["idle goal", "blocked goal", "sleep", "delegating"])
def test_a_runaway_makes_exactly_the_requests_of_one_task(rig, runaway):
    rig.set(maxStepsPerTask=20, maxStepsPerTurn=3, loop_enabled=False)
    rig.patch([{"id": "tool-jobs", "config": {"maxConsecutiveWakes": 99}}])  # 3 on dsh 0.1.5
    onlooker, gates = rig.onlooker(), [Gate() for _ in range(4)]
    child = rig.task(*(reply for gate in gates for reply in (gate, WORK, WORK)))
    replies = {
        "idle goal": (goal(), WAITING),
        "blocked goal": (goal(), WORK),
        "sleep": cycle(bash("until rm go; do sleep 0.05; done", run_in_background=True), WAITING),
        "delegating": cycle(Reply(calls=[child.as_subagent()]), WAITING),
    }
    task = rig.task(*replies[runaway])
    rig.start(task)
    if runaway == "sleep":  # a job that ends during its own turn wakes nothing
        for turn in range(1, 11):
            onlooker.turn_ended(turn)
            (rig.project / "go").touch()
    elif runaway == "delegating":  # nor does such a subagent
        for turn, gate in enumerate(gates, 1):
            onlooker.turn_ended(turn), gate.open()
    stopped(onlooker)
    rig.let_time_pass()
    assert len(task.requests) + len(child.requests) == 20

    following = rig.task(WORK, DONE)
    rig.start(following)
    onlooker.wait(
        "meter",
        lambda m: m["end"] == "completed" and m["used"]["task_steps"] == 2 and m["turn"] > 1,
    )
    assert len(following.requests) == 2
    assert goal_changes(rig) == (["create", "pause"] if "goal" in runaway else [])
    if runaway != "delegating":
        found = [turn["wouldStop"] for turn in rig.replay() if turn["wouldStop"]]
        assert found[-1]["reason"] == "20 of 20 task steps"


def test_subagents_in_parallel_share_the_count_exactly_across_an_engine_kill(rig):
    rig.set(maxStepsPerTask=20, loop_enabled=False)
    gate = Gate()
    children = [rig.task(WORK, gate, WORK) for _ in range(4)]
    parent = rig.task(Reply(calls=[child.as_subagent() for child in children]), WAITING)
    rig.start(parent)
    gate.reached(), rig.kill_engine()
    onlooker = rig.onlooker()
    gate.open()
    stopped(onlooker)
    rig.let_time_pass()
    assert sum(len(task.requests) for task in (parent, *children)) == 20


def test_a_held_task_goes_on_by_what_is_allowed_and_a_resumed_goal_starts_afresh(rig):
    rig.set(maxStepsPerTask=3, onLimit="ask", loop_enabled=False)
    rig.with_remote()
    onlooker, task = rig.onlooker(), rig.task(goal(), WAITING)

    def held(turn):
        return onlooker.wait("meter", lambda m: m["hold"] and m["turn"] == turn)

    rig.start(task)
    assert render(held(3)["hold"]["words"]) == "3 of 3 task steps"
    rig.command("allow", session="main", turn=3, amounts={"task_steps": 2})
    held(5)
    rig.command("stop", session="main", turn=5)
    assert render(onlooker.turn_ended(5)["outcome"]) == "Stopped by you"
    rig.let_time_pass()
    assert len(task.requests) == 5
    rig.in_dsh("resume-goal", "main")
    assert (held(9)["used"]["task_steps"], len(task.requests)) == (3, 8)


def test_after_stop_now_a_shell_job_runs_on_is_named_and_wakes_nothing(rig):
    onlooker = rig.onlooker()
    job = "until [ -e go ]; do sleep 0.05; done"
    task = rig.task(bash(job, run_in_background=True), bash("touch began; sleep 60"))
    rig.start(task)
    rig.until_file("began")
    rig.command("stop", session="main", turn=1)
    assert render(onlooker.turn_ended(1)["outcome"]) == f"Stopped by you. These jobs run on: {job}"

    (rig.project / "go").touch()
    assert (onlooker.turn_ended(2)["steps"], onlooker.turn_ended(2)["stopped"]) == (0, False)
    following = rig.task(DONE)
    assert (rig.run(following).finish_reason, len(task.requests)) == ("completed", 2)
    assert "finished [status: completed" in "".join(following.requests[0].texts("user"))


@pytest.mark.only_on("0.2")
def test_stop_now_on_a_subagent_ends_a_background_workflow(rig):
    rig.set(loop_enabled=False)
    onlooker, gate = rig.onlooker(), Gate()
    child = rig.task(gate)
    script = f"for (let n = 0; n < 50; n++) await agent('{child.prompt}')"
    name, arguments = child.in_workflow()
    parent = rig.task(
        Reply(calls=[(name, arguments | {"script": script, "run_in_background": True})]), WAITING
    )
    rig.start(parent)
    gate.reached(), onlooker.turn_ended(1)
    subagent = onlooker.wait("meter", lambda m: m["parent"])
    rig.command("stop", session=subagent["session"], turn=1)
    onlooker.turn_ended(2)
    rig.let_time_pass()
    assert (len(parent.requests), len(child.requests)) == (2, 1)
    assert len({m["session"] for m in onlooker.all("meter") if m["parent"]}) == 1
