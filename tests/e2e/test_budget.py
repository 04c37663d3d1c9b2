import json

import pytest

from dsh_guard.engine import reports
from dsh_guard.engine.demo.model import Reply
from dsh_guard.engine.phrases import render
from tests.e2e.rig import DONE, READ, WORK, Gate, logged, said_by, write


@pytest.mark.also_early
def test_a_runaway_turn_gets_24_requests_and_each_turn_and_session_its_own(rig):
    onlooker = rig.onlooker()
    first, beside, second = rig.task(WORK), rig.task(WORK), rig.task(WORK)
    running = [rig.start(first), rig.start(beside, "other")]
    results = [future.result() for future in running] + [rig.run(second)]

    assert [result.finish_reason for result in results] == ["blocked"] * 3
    assert [len(task.requests) for task in (first, beside, second)] == [24] * 3
    assert render(onlooker.ended("other")["outcome"]) == "Stopped: 24 of 24 steps"


@pytest.mark.also_early
def test_calls_past_the_limit_in_a_batch_never_run_and_the_model_may_still_answer(rig):
    rig.set(maxToolCallsPerTurn=3)
    onlooker = rig.onlooker()
    task = rig.task(Reply(calls=[write(f"{n}.out") for n in range(5)]), DONE)

    assert rig.run(task).finish_reason == "completed"
    assert sorted(path.name for path in rig.project.glob("*.out")) == ["0.out", "1.out", "2.out"]
    assert json.dumps(task.requests[1].body["messages"]).count("maxToolCallsPerTurn: 3") == 2
    meter = onlooker.ended()
    assert (meter["calls"], meter["denied"]) == (3, 2)

    stubborn = rig.task(Reply(calls=[READ] * 5), Reply(calls=[write("late.out")]))
    result = rig.run(stubborn)
    assert (result.finish_reason, len(stubborn.requests)) == ("blocked", 2)
    assert json.dumps(logged(result, "tool/result")).count("maxToolCallsPerTurn: 3") == 3
    assert not (rig.project / "late.out").exists()
    assert [
        (t["toolCalls"], t["deniedToolCalls"], t["wouldStop"]["step"]) for t in rig.replay()
    ] == [
        (5, 2, 1),
        (6, 3, 1),
    ]


def test_nested_calls_in_code_mode_share_the_limit(rig, line):
    rig.set(maxToolCallsPerTurn=4)
    rig.in_code_mode(line)
    code = """await Promise.allSettled([0, 1, 2, 3, 4, 5].map(
        n => tools.write({file_path: n + '.out', content: 'x'})))"""
    task = rig.task(Reply(calls=[("run_code", {"description": "write", "code": code})]), DONE)

    assert rig.run(task).finish_reason == "completed"
    assert sorted(path.name for path in rig.project.glob("*.out")) == ["0.out", "1.out", "2.out"]
    assert [(turn["toolCalls"], turn["deniedToolCalls"]) for turn in rig.replay()] == [(7, 3)]


@pytest.mark.also_early
def test_the_token_ceiling_counts_every_bucket_once(rig):
    """The model reports usage twice a response, and dsh logs it twice again."""
    step = Reply(calls=[READ], input=100, cache_read=900, cache_write=50, output=40)
    rig.set(maxProviderTokensPerTurn=3270)
    onlooker = rig.onlooker()
    exact = rig.task(step)
    assert (rig.run(exact).finish_reason, len(exact.requests)) == ("blocked", 3)
    meter = onlooker.ended()
    assert (meter["fresh"], meter["cached"]) == (570, 2700)

    rig.set(maxProviderTokensPerTurn=3271)
    over = rig.task(step)
    rig.run(over, "over")
    assert render(onlooker.ended("over")["outcome"]) == "Stopped: 4,360 of 3,271 tokens"

    rig.set(maxProviderTokensPerTurn=1000, countCacheReads=False)
    rig.run(rig.task(step), "fresh")
    assert render(onlooker.ended("fresh")["outcome"]) == "Stopped: 1,140 of 1,000 tokens"


@pytest.mark.only_on("0.1.5")
def test_a_retried_attempt_adds_to_the_one_that_failed(rig):
    """0.2's own adapter reports no usage for an attempt that fails."""
    onlooker = rig.onlooker()
    empty, retry = Reply(input=100, output=0), Reply("Done.", input=150, output=50)
    result = rig.run(rig.task(empty, retry))

    assert len(logged(result, "llm/retry-started")) == 1
    assert onlooker.ended()["used"]["tokens"] == 300


def test_watching_only_records_the_limit_and_shows_the_real_number(rig):
    rig.set(maxStepsPerTurn=2, maxToolCallsPerTurn=2, onLimit="watch")
    onlooker = rig.onlooker()

    assert rig.run(rig.task(WORK, WORK, WORK, WORK, DONE)).finish_reason == "completed"
    meter = onlooker.ended()
    assert (meter["steps"], meter["calls"], meter["enforced"]) == (5, 4, False)
    assert [render(mark["words"]) for mark in meter["marks"] if mark["kind"] == "limit"] == [
        "Limit reached but not enforced: 2 of 2 steps",
        "Limit reached but not enforced: 2 of 2 tool calls",
    ]


def test_reminders_come_at_13_17_and_21_in_the_shape_of_the_log_format(rig, line, cli):
    rig.set(enabled=True)
    task = rig.task(WORK)
    reminders = said_by(rig.run(task), "turn-budget")

    lines = [
        f"[turn-budget] turn=1 step={step} exceeds the 12-step budget. Wrap up the remaining "
        "work now: prefer one decisive action and finish the turn."
        for step in (13, 17, 21)
    ]
    signed = (
        {"kind": "plugin:turn-budget"}
        if line == "0.2"
        else {"kind": "plugin", "plugin": "turn-budget"}
    )
    assert [reminder["source"] for reminder in reminders] == [
        signed | {"form": "snapshot", "sections": [{"name": "turn-budget", "text": text}]}
        for text in lines
    ]
    heard = [lines[0] in "".join(request.texts("user")) for request in task.requests]
    assert heard.index(True) == 12

    rig.quit_dsh()
    (log,) = rig.home.sessions.glob("*/main/session.v*")
    (turn,) = json.loads(cli("replay", log, "--json").stdout)["turns"]
    assert (turn["steps"], turn["end"], turn["brokenReminders"]) == (24, "blocked", [])
    if line == "0.2":  # the 0.1.5 runtime has no call to resume with
        assert (
            rig.dsh.resume_session("main").run(rig.task(DONE).prompt).finish_reason == "completed"
        )


def test_wrap_up_announces_the_last_step_and_denies_its_tools(rig):
    rig.set(maxStepsPerTurn=3, wrapUp=True)
    task = rig.task(WORK, WORK, Reply(calls=[write("last.out")]))

    assert rig.run(task).finish_reason == "blocked"
    told = ["last step of this turn" in "".join(request.texts("user")) for request in task.requests]
    assert told == [False, False, True]
    assert not (rig.project / "last.out").exists()


def test_a_subagent_that_reports_no_usage_marks_the_total_that_it_shares(rig):
    rig.set(maxProviderTokensPerTurn=1000, includeSubagents=True)
    onlooker, working = rig.onlooker(), Gate(DONE)
    child = rig.task(answer := Gate(Reply("Done.", input=0, output=0)))
    rig.start(rig.task(Reply(calls=[child.as_subagent()]), working, DONE))
    answer.reached(), working.reached()
    whole = onlooker.wait("meter", lambda m: m["session"] == "main" and m["steps"] == 2)
    assert whole["lacks"]["tokens"] is None

    answer.open()
    marked = onlooker.wait("meter", lambda m: m["session"] == "main" and m["lacks"]["tokens"])
    assert (marked["lacks"]["tokens"], marked["unreported"]) == ("usage", 0)
    working.open()


def test_subagents_tokens_count_against_the_turn_that_started_them(rig):
    rig.set(maxProviderTokensPerTurn=1000, includeSubagents=True)
    onlooker = rig.onlooker()
    nap = ("bash", {"description": "wait", "command": "until [ -e go ]; do sleep 0.05; done"})
    gates = [Gate(Reply(calls=[nap], input=390, output=10)) for _ in range(3)]
    children = [rig.task(gate) for gate in gates]
    parent = rig.task(
        Reply(calls=[*(child.as_subagent() for child in children), nap], input=90), DONE
    )
    running = rig.start(parent)
    for gate in gates:
        gate.reached()
    for gate in gates:
        gate.open()
    onlooker.wait("meter", lambda m: m["session"] == "main" and m["used"]["tokens"] == 1300)
    (rig.project / "go").touch()
    running.result()

    def subagents():
        return {m["session"] for m in onlooker.all("meter") if m["parent"] == ["main", 1]}

    onlooker.until(lambda: len(subagents()) == 3)
    for session in ("main", *subagents()):
        outcome = onlooker.turn_ended(1, session)["outcome"]
        assert render(outcome) == "Stopped: 1,300 of 1,000 tokens"
    assert [len(child.requests) for child in children] == [1, 1, 1]
    replayed = rig.replay()[0]
    assert (replayed["tokens"], replayed["subagentTokens"]) == (100, 1200)
    assert replayed["wouldStop"]["reason"] == "1,300 of 1,000 tokens"


def test_a_fork_does_not_pay_again_for_inherited_turns(rig):
    rig.set(maxProviderTokensPerSession=1000)
    onlooker = rig.onlooker()
    rig.run(rig.task(Reply("Noted.", input=790)))
    fork = rig.task(Reply(calls=[READ], input=290), DONE)
    rig.run(rig.task(Reply(calls=[fork.as_subagent("subagent_fork")], input=0), DONE))

    meter = onlooker.wait("meter", lambda m: m["parent"] and m["end"])
    assert (meter["end"], meter["used"]["session_tokens"]) == ("completed", 410)


@pytest.mark.only_on("0.2")
def test_the_session_limit_is_exact_after_a_resume(rig):
    rig.set(maxProviderTokensPerSession=550)
    rig.run(rig.task(WORK, WORK, DONE))
    rig.quit_dsh()
    task = rig.task(WORK)

    assert rig.dsh.resume_session("main").run(task.prompt).finish_reason == "blocked"
    assert len(task.requests) == 2
    assert reports.status(rig.home)["lastStop"]["reason"] == "Stopped: 550 of 550 session tokens"


def test_the_session_limit_ends_a_goal_that_keeps_opening_rounds(rig):
    rig.set(maxStepsPerTurn=2, maxProviderTokensPerSession=660)
    onlooker = rig.onlooker()
    task = rig.task(Reply(calls=[("create_goal", {"objective": "Never finish"})]), WORK)
    rig.start(task)
    last = onlooker.wait("meter", lambda m: m["end"] and m["steps"] == 0)
    assert render(last["outcome"]) == "Stopped: 660 of 660 session tokens"
    assert not last["goes_on"]

    rig.run(rig.task(WORK, DONE), "elsewhere")  # time enough for a goal to open more rounds
    assert len(task.requests) == 6
    assert max(m["turn"] for m in onlooker.all("meter") if m["session"] == "main") == 4
    assert rig.replay()[-1]["wouldStop"]["reason"] == "660 of 660 session tokens"


@pytest.mark.also_early
def test_a_response_that_runs_too_long_is_cancelled(rig):
    rig.set(maxSecondsPerResponse=2)
    onlooker = rig.onlooker()
    slow_tool = Reply(calls=[("bash", {"description": "wait", "command": "sleep 2.5"})])
    task = rig.task(slow_tool, Gate())

    assert (rig.run(task).finish_reason, len(task.requests)) == ("aborted", 2)
    assert render(onlooker.ended()["outcome"]) == "Stopped: one response ran past 2 s"
    assert onlooker.ended()["unreported"] == 1
    stop = rig.replay()[0]["wouldStop"]
    assert (stop["limit"], stop["step"]) == ("maxSecondsPerResponse", 2)


def test_a_gateway_that_bills_empty_responses_is_not_retried_past_the_token_limit(rig):
    rig.set(maxProviderTokensPerTurn="200k")
    rig.through_gateway(retryPolicy={"mode": "always", "backoff": {"initialDelayMs": 1}})
    onlooker = rig.onlooker()
    empty = Reply(input=50_000, output=0)
    runaway, recovering = rig.task(empty), rig.task(empty, empty, empty, DONE)

    assert (rig.run(runaway).finish_reason, len(runaway.requests)) == ("aborted", 4)
    assert render(onlooker.ended()["outcome"]) == "Stopped: 200,000 of 200,000 tokens"
    assert rig.run(recovering).finish_reason == "completed"
    assert [turn["wouldStop"] and turn["wouldStop"]["reason"] for turn in rig.replay()] == [
        "200,000 of 200,000 tokens",
        None,
    ]


def test_a_gateways_zeros_are_unknown_usage(rig, cli):
    rig.through_gateway()
    onlooker = rig.onlooker()
    gate = Gate(DONE)
    running = rig.start(rig.task(Reply(calls=[READ], input=0, output=0), gate))
    gate.reached()
    assert "0 tokens (unknown for 1 of the steps)" in cli("status").stdout
    gate.open(), running.result()

    meter = onlooker.ended()
    assert (meter["unreported"], [step[0] for step in meter["timeline"]]) == (1, [None, 110])
    assert rig.replay()[0]["stepsWithoutUsage"] == 1
