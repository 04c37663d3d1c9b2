"""What is waiting for a turn when we stop it."""

import json
import re
import threading

import pytest

from dsh_guard.engine.demo.model import Reply
from dsh_guard.engine.phrases import render
from tests.e2e.rig import DONE, WORK, Gate
from tests.waiting import PATIENCE

_WAIT = "until [ -e go ]; do sleep 0.05; done"
JOB = "bash", {"description": "wait", "command": _WAIT, "run_in_background": True}


@pytest.mark.parametrize("sender", ["subagent-settled", "tool-jobs"])
def test_news_that_arrives_in_a_rejected_step_reaches_the_next_turn(rig, sender):
    rig.set(maxStepsPerTurn=2)
    child, last = rig.task(Gate(Reply("The answer is 42."))), Gate()
    task = rig.task(Reply(calls=[child.as_subagent() if "subagent" in sender else JOB]), last)
    arrived = threading.Event()

    def listen(notification):
        event = notification.payload.get("event", {})
        if event.get("type") == "agent/inbox/spliced" and sender in json.dumps(event):
            arrived.set()

    running = rig.pool.submit(rig.dsh.run, task.prompt, session_id="main", on_notification=listen)
    last.reached()
    child.replies[0].open(), (rig.project / "go").touch()
    assert arrived.wait(PATIENCE)
    last.open()
    assert running.result().finish_reason == "blocked"

    following = rig.run(rig.task(DONE))
    said = [e["data"]["source"] for e in following.events if e["type"] == "user/message"]
    assert [source.get("plugin", source["kind"]) for source in said].count(sender) == 1


@pytest.mark.also_early
@pytest.mark.parametrize("limit", ["maxStepsPerTurn", "maxSecondsPerResponse"])
def test_messages_queued_behind_a_turn_that_we_stop_run_next_and_in_order(rig, limit):
    rig.set(**{limit: 1 if limit == "maxStepsPerTurn" else 3})
    rig.with_remote()
    onlooker, gate = rig.onlooker(), Gate()
    rig.start(rig.task(gate))
    gate.reached()
    queued = [rig.task(DONE), rig.task(DONE)]
    for task in queued:
        rig.in_dsh("queue", "main", task.prompt)
    if limit == "maxStepsPerTurn":
        gate.open()

    assert [onlooker.turn_ended(turn)["stopped"] for turn in (1, 2, 3)] == [True, False, False]
    said = "".join(queued[1].requests[0].texts("user"))
    assert said.count(queued[1].prompt) == 1
    assert said.index(queued[0].prompt) < said.index(queued[1].prompt)


@pytest.mark.only_on("0.2")
def test_stop_now_does_not_start_a_queued_message(rig):
    rig.with_remote()
    gate, queued = Gate(), rig.task(DONE)
    running = rig.start(rig.task(gate))
    gate.reached()
    rig.in_dsh("queue", "main", queued.prompt)
    rig.command("stop", session="main", turn=1)
    running.result()

    rig.run(rig.task(WORK, DONE), "elsewhere")  # time enough for it to start
    assert queued.requests == []


def test_a_workflow_whose_subagent_is_refused_its_first_step_does_not_hang(rig):
    rig.set(maxProviderTokensPerTurn=1000, includeSubagents=True)
    onlooker = rig.onlooker()
    child = rig.task(DONE)
    result = rig.start(rig.task(Reply(calls=[child.in_workflow()], input=990), DONE)).result(
        PATIENCE
    )

    refused = onlooker.wait("meter", lambda m: m["parent"] and m["end"])
    assert (result.finish_reason, child.requests) == ("blocked", [])
    assert render(refused["outcome"]) == "Stopped: 1,000 of 1,000 tokens"


@pytest.mark.only_on("0.2")
@pytest.mark.parametrize(
    "limits",
    [{"maxSecondsPerResponse": 3}, {"maxStepsPerTurn": 2, "onLimit": "ask", "askSeconds": 3}],
)
def test_a_workflow_goes_on_when_its_subagent_is_stopped_with_news_in_its_inbox(rig, limits):
    rig.set(**limits)
    onlooker, gate = rig.onlooker(), Gate()
    child = rig.task(Reply(calls=[JOB]), gate)
    running = rig.start(rig.task(Reply(calls=[child.in_workflow()]), DONE))
    gate.reached()
    if "onLimit" in limits:
        gate.open(), onlooker.wait("meter", lambda m: m["hold"])
    (rig.project / "go").touch()

    assert running.result(PATIENCE).finish_reason == "completed"
    assert onlooker.wait("meter", lambda m: m["parent"] and m["end"])["stopped"]


@pytest.mark.also_early
@pytest.mark.parametrize("what", ["a job's ending", "a typed message"])
def test_what_comes_during_a_hold_opens_a_turn_once_the_hold_has_run_out(rig, what):
    rig.set(maxStalledSteps=1, onLimit="ask", askSeconds=3)
    rig.with_remote()
    onlooker, typed = rig.onlooker(), rig.task(DONE)
    task = rig.task(Reply(calls=[JOB]), WORK, WORK, DONE)
    rig.start(task)
    onlooker.wait("meter", lambda m: m["hold"])
    if what == "a typed message":
        rig.in_dsh("type", "main", typed.prompt)
    else:
        (rig.project / "go").touch()

    assert [onlooker.turn_ended(turn)["end"] for turn in (1, 2)] == ["blocked", "completed"]
    assert len(task.requests) + len(typed.requests) == 4
    (rig.project / "go").touch()


@pytest.mark.also_early
def test_messages_typed_into_a_step_that_is_rejected_run_next_and_in_order(rig):
    rig.set(maxStepsPerTurn=1, onLimit="ask", askSeconds=3)
    rig.with_remote()
    onlooker, gate, last = rig.onlooker(), Gate(), rig.task(DONE)
    rig.start(rig.task(gate))
    gate.reached()
    rig.in_dsh("type", "main", "FIRST"), gate.open()
    onlooker.wait("meter", lambda m: m["hold"])
    rig.in_dsh("type", "main", "SECOND"), rig.in_dsh("type", "main", last.prompt)

    assert onlooker.turn_ended(2)["end"] == "completed"
    said = "".join(last.requests[0].texts("user"))
    assert re.findall(f"FIRST|SECOND|{last.prompt}", said) == ["FIRST", "SECOND", last.prompt]


def test_jobs_that_end_in_holds_do_not_wake_a_session_again_and_again(rig):
    rig.set(maxStepsPerTurn=1, onLimit="ask", askSeconds=2)
    onlooker = rig.onlooker()
    job = JOB[0], JOB[1] | {"command": f"{_WAIT}; rm go"}
    rig.start(task := rig.task(Reply(calls=[job])))
    for turn in (1, 2):
        onlooker.wait("meter", lambda m, turn=turn: m["hold"] and m["turn"] == turn)
        (rig.project / "go").touch()
        onlooker.turn_ended(turn)
    rig.run(rig.task(DONE), "elsewhere")  # time enough for a third to start
    assert len(task.requests) == 2 and not (rig.project / "go").exists()


@pytest.mark.parametrize("how", ["type", "queue"])
def test_a_message_waits_behind_a_limit_that_would_refuse_it_too(rig, how):
    rig.set(maxProviderTokensPerSession=50)
    rig.with_remote()
    onlooker, gate, waiting = rig.onlooker(), Gate(), rig.task(DONE)
    rig.start(rig.task(gate))
    gate.reached()
    rig.in_dsh(how, "main", waiting.prompt), gate.open()
    onlooker.turn_ended(1)
    rig.run(rig.task(DONE), "elsewhere")  # time enough for it to be tried

    rig.set(maxProviderTokensPerSession=None)
    rig.in_dsh("queue", "main", "Go on")
    assert onlooker.turn_ended(2)["end"] == "completed"
    assert waiting.prompt in "".join(waiting.requests[0].texts("user"))


@pytest.mark.also_early
@pytest.mark.parametrize("limit", ["maxStepsPerTurn", "maxSecondsPerResponse"])
def test_a_message_typed_into_a_turns_last_step_runs_as_the_next_turn(rig, limit):
    rig.set(**{limit: 1 if limit == "maxStepsPerTurn" else 3})
    rig.with_remote()
    onlooker, gate, typed = rig.onlooker(), Gate(), rig.task(DONE)
    rig.start(rig.task(gate))
    gate.reached()
    rig.in_dsh("type", "main", typed.prompt)
    if limit == "maxStepsPerTurn":
        gate.open()
    assert [onlooker.turn_ended(turn)["stopped"] for turn in (1, 2)] == [True, False]
    assert "".join(typed.requests[0].texts("user")).count(typed.prompt) == 1
