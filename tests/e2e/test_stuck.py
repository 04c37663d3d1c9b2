"""Stalled steps and repeating responses, and the work that they must leave alone."""

import itertools
import json

import pytest

from dsh_guard.engine.demo.model import Reply
from dsh_guard.engine.guards.progress import NOTICE_OPENING
from dsh_guard.engine.phrases import render
from tests.e2e.rig import DONE, READ, Gate, Streaming, bash, goal, goal_changes
from tests.engine.guards.test_repetition import COLLAPSES, LEFT_ALONE

FAILS = "echo 'FAILED test_a'; exit 1"


def numbered(make):
    """A reply that is made anew for each request, from that request's number."""
    numbers = itertools.count()
    return lambda: make(next(numbers))


def told(task):
    return ["".join(request.texts("user")).count(NOTICE_OPENING) for request in task.requests]


@pytest.mark.also_early
def test_an_agent_that_repeats_itself_is_told_and_then_blocked(rig):
    rig.set(maxStalledSteps=4)
    onlooker = rig.onlooker()
    timed = 'echo "$(date +%T.%N) FAILED, took 1.$RANDOM"s; exit 1'
    network = "echo 'curl: (6) Could not resolve host' >&2; exit 6"
    (rig.project / "other.txt").write_text("other")
    other = "read", {"file_path": "other.txt"}
    for session, (make, requests, named) in enumerate(
        [
            (lambda n: bash(FAILS, f"try {n}"), 5, f"“bash: {FAILS}”"),
            (lambda n: bash(timed, f"try {n}"), 5, f"“bash: {timed}”"),
            (
                lambda n: bash(f": {n}; {network}"),
                5,
                "bash failing with “curl: (6) Could not resolve host”",
            ),
            (
                lambda n: Reply(calls=[other if n % 2 else READ]),
                6,
                "“read: notes.txt”; “read: other.txt”",
            ),
        ]
    ):
        task = rig.task(numbered(make))
        assert rig.run(task, str(session)).finish_reason == "blocked"
        assert told(task) == [0] * (requests - 2) + [1, 1]
        stop = render(onlooker.ended(str(session))["outcome"])
        assert stop == f"Stopped: 4 of 4 stalled steps, repeating {named}"
    assert rig.replay("3")[0]["wouldStop"]["step"] == 7


def test_checks_that_pass_after_each_edit_are_never_stopped(rig):
    rig.set(maxStalledSteps=4)
    checks = [bash(f"echo check {number} passed") for number in range(5)]
    edits = [Reply(calls=[("write", {"file_path": "a", "content": str(n)})]) for n in range(3)]
    task = rig.task(*(step for edit in edits for step in (edit, *checks)), DONE)
    assert (rig.run(task).finish_reason, told(task)[-1]) == ("completed", 0)


def test_useful_work_that_looks_alike_is_never_stopped(rig):
    rig.set(maxStalledSteps=4, maxStepsPerTurn=50)
    long = "head -c 21000 /dev/zero | tr '\\0' x"
    for session, make in enumerate(
        [
            lambda n: (
                bash(FAILS)
                if n % 2
                else Reply(calls=[("write", {"file_path": "a", "content": f"{n}"})])
            ),
            lambda n: bash("echo x >> count; wc -l < count"),
            lambda n: Reply(calls=[("grep", {"pattern": f"word{n}"})]),
            lambda n: bash(f"grep word{n} notes.txt"),
            lambda n: bash(f"{long}; echo y >> rows; wc -l < rows; {long}"),
            lambda n: Reply(
                calls=[("write", {"file_path": "b", "content": f"{'x' * 30000}{n}{'x' * 30000}"})]
            ),
        ]
    ):
        task = rig.task(*map(make, range(20 if session == 2 else 10)), DONE)
        assert (rig.run(task, str(session)).finish_reason, told(task)[-1]) == ("completed", 0)


@pytest.mark.only_on("0.2")
def test_waiting_on_a_job_is_not_stalling(rig):
    """With a limit of 1, the one wait that repeats would be enough for a stop."""
    rig.set(maxStalledSteps=1)

    def wait(milliseconds):
        def reply():
            job = json.dumps(task.requests[-1].body).split("started background job ")[1][:21]
            arguments = {"job_id": job, "wait": True, "timeout_ms": milliseconds}
            return Reply(calls=[("job_output", arguments)])

        return reply

    job, look = bash("sleep 100", run_in_background=True), wait(1)
    task = rig.task(job, look, wait(20_100), look, look, DONE)
    assert (rig.run(task).finish_reason, len(task.requests)) == ("blocked", 5)


def test_wake_ups_that_are_answered_with_text_are_not_stalling(rig, line):
    rig.patch([{"id": "subagent", "config": {"maxActiveSubagents": 10}}] * (line == "0.2"))
    rig.set(maxStalledSteps=4, loop_enabled=False)
    onlooker, gates = rig.onlooker(), [Gate(Reply("Found it.")) for _ in range(10)]
    rig.start(rig.task(Reply(calls=[rig.task(gate).as_subagent() for gate in gates]), DONE))
    for turn, gate in enumerate(gates, 1):
        onlooker.turn_ended(turn), gate.open()
    assert [onlooker.turn_ended(turn)["end"] for turn in range(1, 12)] == ["completed"] * 11


def test_an_idle_goal_is_paused(rig):
    rig.set(maxStalledSteps=4, loop_enabled=False)
    onlooker = rig.onlooker()
    task = rig.task(goal(), Reply("Still waiting."))
    rig.start(task)
    stop = render(onlooker.turn_ended(6)["outcome"])
    assert stop == "Stopped: 4 of 4 stalled steps, repeating goal rounds with no tool call"
    rig.let_time_pass()
    assert told(task) == [0, 0, 0, 0, 1, 1]
    assert not rig.onlooker().turn_ended(6)["goes_on"]
    assert goal_changes(rig) == ["create", "pause"]


def test_a_stall_in_code_mode_is_found_across_an_engine_kill(rig, line):
    rig.set(maxStalledSteps=4)
    rig.in_code_mode(line)

    def program(n):
        code = f"return (await tools.bash({{command: 'exit 1', description: 'try {n}'}})).exitCode"
        return Reply(calls=[("run_code", {"description": "run", "code": code})])

    gate = Gate(program(3))
    task = rig.task(*map(program, range(3)), gate, numbered(lambda n: program(n + 4)))
    running = rig.start(task)
    gate.reached(), rig.kill_engine(), gate.open()
    assert (running.result().finish_reason, told(task)) == ("blocked", [0, 0, 0, 1, 1])


@pytest.mark.also_early
def test_a_response_that_repeats_itself_is_cancelled_but_not_a_table_or_data(rig):
    rig.set(cutRepeatingResponses=True)
    onlooker = rig.onlooker()
    for name, part in (("english", "reasoning"), ("chinese", "reasoning"), ("a token", "text")):
        reply = Streaming(**{part: COLLAPSES[name] * 3})
        assert rig.run(rig.task(reply), name).finish_reason == "aborted"
        stop = render(onlooker.ended(name)["outcome"])
        assert stop.startswith("Stopped: a response fell into a loop, repeating “")
        assert "Type /compact" in stop
    for name in ("a table", "json", "a fenced matrix"):
        reply = Streaming(LEFT_ALONE[name], pause=0)
        assert rig.run(rig.task(reply), name).finish_reason == "completed"


def test_stream_text_is_read_only_while_the_setting_is_on_but_replay_finds_it(rig):
    rig.set(onLimit="watch")
    onlooker = rig.onlooker()
    loop = Streaming("Done.", reasoning=COLLAPSES["english"][:9000])

    def marks(session):
        assert rig.run(rig.task(loop), session).finish_reason == "completed"
        meter = onlooker.ended(session)
        return [render(mark["words"]).split(",")[0] for mark in meter["marks"]]

    assert marks("off") == []
    rig.set(cutRepeatingResponses=True)
    assert marks("on") == ["Limit reached but not enforced: a response fell into a loop"]
    rig.set(onLimit="block")
    rig.run(rig.task(Streaming(reasoning=COLLAPSES["english"])), "cut")
    for session in ("off", "cut"):
        assert rig.replay(session)[0]["wouldStop"]["limit"] == "cutRepeatingResponses"
