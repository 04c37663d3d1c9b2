import json

import pytest

from dsh_guard.engine.demo.model import Reply
from dsh_guard.engine.phrases import render
from tests.e2e.rig import DONE, PROMISE, WORK, Gate, said_by, write

TRUE, FALSE = Reply("true"), Reply("false")


def results(onlooker, session):
    onlooker.ended(session)
    return [render(e["words"]) for e in onlooker.all("evaluation") if e["session"] == session]


def test_a_dropped_action_is_steered_by_the_edited_prompts_with_thinking_off(rig):
    rig.dsh.start()
    rig.set(judgePrompt="判断: is it #done?\ntrue or false", steerText="Do it now.")
    rig.judge.replies = [TRUE, FALSE]
    task = rig.task(WORK, PROMISE, Reply(calls=[write("tests.out")]), DONE)
    result = rig.run(task)

    assert result.finish_reason == "completed"
    assert (rig.project / "tests.out").exists()
    assert [m["content"][0]["text"] for m in said_by(result, "loop-continue")] == ["Do it now."]
    asked = rig.judge.requests[0]
    assert asked.texts("system") == ["判断: is it #done?\ntrue or false"]
    assert asked.texts("user") == [
        f"User request:\n{task.prompt}\n\nTool calls per step:\nstep 1: read\n"
        "step 2: no tool call\n\nLast message:\nNow I will run the tests."
    ]
    assert asked.body["thinking"] == {"type": "disabled"}
    assert (asked.body["model"], asked.body["max_tokens"]) == (task.requests[0].body["model"], 64)


@pytest.mark.also_early
def test_an_ignored_steer_closes_the_turn_and_steers_are_capped(rig):
    rig.set(maxContinuations=2)
    rig.judge.replies = [TRUE]
    ignoring = rig.task(WORK, PROMISE)
    rig.run(ignoring)
    assert (len(ignoring.requests), len(rig.judge.requests)) == (3, 1)

    endless = rig.task(*[WORK, PROMISE] * 9)
    assert len(said_by(rig.run(endless), "loop-continue")) == 2
    assert (len(endless.requests), len(rig.judge.requests)) == (6, 3)


@pytest.mark.also_early
def test_a_response_cut_at_the_output_cap_is_not_steered(rig):
    rig.judge.replies = [TRUE]
    task = rig.task(WORK, Reply("Now I will run the", cut_off=True), WORK)

    assert rig.run(task).finish_reason == "max-tokens"
    assert (len(task.requests), rig.judge.requests) == (2, [])


def test_each_gate_keeps_the_judge_out_and_debug_says_which(rig):
    rig.with_remote()
    rig.judge.replies = [TRUE]
    onlooker = rig.onlooker()
    rig.set(debug=True)

    def skipped(session, *replies):
        rig.run(rig.task(*replies), session)
        return results(onlooker, session)[0].removeprefix("Not judged. ")

    def enter_plan_mode():
        rig.in_dsh("plan", "plan")
        return PROMISE

    job = {"description": "wait", "command": "sleep 60", "run_in_background": True}
    child = rig.task(Gate(DONE))
    assert skipped("plain", PROMISE) == "No earlier step called a tool."
    assert skipped("plan", WORK, enter_plan_mode) == "The session is in plan mode."
    assert "still runs" in skipped("job", Reply(calls=[("bash", job)]), PROMISE)
    assert "still runs" in skipped("child", Reply(calls=[child.as_subagent()]), PROMISE)
    rig.set(maxStepsPerTurn=2)
    assert skipped("steps", WORK, PROMISE) == "The budget has no room: 2 of 2 steps."
    rig.set(maxStepsPerTurn=9, maxToolCallsPerTurn=1)
    assert skipped("calls", WORK, PROMISE) == "The budget has no room: 1 of 1 tool calls."
    rig.set(maxToolCallsPerTurn=9, loop_enabled=False)
    assert skipped("off", WORK, PROMISE) == "Loop continue is off."
    assert rig.judge.requests == []
    assert "The session is in plan mode." in (rig.home.guard / "engine.log").read_text()

    rig.set(loop_enabled=True)
    rig.run(rig.task(WORK, PROMISE), "job")
    assert len(rig.judge.requests) == 1, "an earlier turn's job does not hold the judge back"


def test_only_a_plain_true_steers_and_anything_unclear_is_no_verdict(rig):
    rig.set(judgeMaxTokens=64)
    onlooker = rig.onlooker()
    for number, (answer, expected) in enumerate(
        [
            (Reply("<think>true?</think>false"), "Judge: finished."),
            (Reply("Not true"), "No verdict. The answer was neither true nor false."),
            (Reply("true", cut_off=True), "Raise judgeMaxTokens."),
            (Reply("no such model", status=400), "No verdict. The judge call failed"),
            (Gate(TRUE), "No verdict. The model did not answer within 2 s."),
        ]
    ):
        rig.judge.replies = [answer]
        if isinstance(answer, Gate):
            rig.set(judgeTimeoutSeconds=2)
        task = rig.task(WORK, PROMISE)
        assert rig.run(task, f"s{number}").finish_reason == "completed"
        assert len(task.requests) == 2
        assert expected in results(onlooker, f"s{number}")[0]


def test_debug_applies_live_and_shows_the_judges_input_and_raw_answer(rig):
    onlooker = rig.onlooker()
    rig.judge.replies = [Reply("**False.**")]
    rig.run(rig.task(WORK, DONE), "quiet")
    assert not (rig.home.guard / "engine.log").exists()

    rig.set(debug=True, judgeModel="deepseek-v4-pro")
    rig.run(rig.task(WORK, DONE), "loud")
    shown = onlooker.wait("evaluation", lambda e: e["debug"])
    entry = json.loads((rig.home.guard / "engine.log").read_text().split(" ", 2)[2])
    assert shown["call"]["input"] == entry["input"] == rig.judge.requests[1].texts("user")[0]
    assert shown["verdict"]["answer"] == entry["answer"] == "**False.**"
    assert rig.judge.requests[1].body["model"] == "deepseek-v4-pro"


def test_a_dry_run_judges_without_steering_and_a_first_step_can_be_judged(rig):
    rig.set(dryRun=True, judgeFirstStep=True)
    rig.judge.replies = [TRUE]
    onlooker = rig.onlooker()
    dry = rig.task(PROMISE)
    rig.run(dry)
    assert len(dry.requests) == 1
    assert results(onlooker, "main") == ["Judge: should continue. Dry run, so not steered."]

    rig.set(dryRun=False)
    assert len(said_by(rig.run(rig.task(PROMISE)), "loop-continue")) == 1


def test_broken_calls_are_steered_without_a_judge_and_never_executed(rig):
    rig.set(steerBrokenCalls=True)
    thinking = rig.task(WORK, Reply(reasoning="I should run the tests."))
    assert len(said_by(rig.run(thinking), "loop-continue")) == 1
    assert len(thinking.requests) == 3

    dsml = '<｜DSML｜invoke name="bash"><｜DSML｜parameter name="command">touch leak.out'
    tagged = '<tool_call>{"name": "bash", "arguments": {"command": "touch leak.out"}}'
    for printed in (dsml, tagged):
        assert len(said_by(rig.run(rig.task(WORK, Reply(printed))), "loop-continue")) == 1
    assert not (rig.project / "leak.out").exists()
    assert rig.judge.requests == []

    explained = Reply(f"The format is:\n```\n{dsml}\n{tagged}\n```")
    assert said_by(rig.run(rig.task(WORK, explained)), "loop-continue") == []
    assert len(rig.judge.requests) == 1


@pytest.mark.only_on("0.2")
@pytest.mark.timeout(400)
def test_a_huge_turn_gives_the_judge_a_bounded_input(rig):
    rig.set(maxStepsPerTurn=600, maxToolCallsPerTurn=600)
    task = rig.task(*[WORK] * 499, Reply("start " + "long " * 100_000 + "finish"))
    task.keeps_requests = False
    rig.dsh.run(task.prompt + " padding" * 125_000)

    (asked,) = rig.judge.requests[0].texts("user")
    assert len(asked) < 4500
    assert all(part in asked for part in (task.prompt, "step 500: no tool call", "start", "finish"))


@pytest.mark.parametrize("where", ["dsh", "meter"])
def test_a_stop_while_the_judge_thinks_wins_over_a_late_true(rig, where):
    rig.with_remote()
    thinking = Gate(TRUE)
    rig.judge.replies = [thinking]
    task = rig.task(WORK, PROMISE)
    running = rig.start(task)
    thinking.reached()
    if where == "dsh":
        rig.in_dsh("stop", "main")
    else:
        rig.command("stop", session="main", turn=1)
    thinking.open()

    assert running.result().finish_reason == "aborted"
    assert said_by(rig.run(rig.task(DONE)), "loop-continue") == []
    assert len(task.requests) == 2
