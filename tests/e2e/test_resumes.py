"""Work that broke off is picked up again, and work that must stay ended is not."""

import pytest

from dsh_guard.engine.demo.model import Reply
from dsh_guard.engine.guards import resumes
from dsh_guard.engine.phrases import render
from tests.e2e.rig import DONE, WORK, Dropped, Gate, goal, goal_changes, guard_rows

CUT = Reply("The first half of", cut_off=True)
DROPPED = Dropped("The first half of")


@pytest.fixture(autouse=True)
def resuming(rig):
    rig.set(maxResumes=3, debug=True)


def one_quick_retry(rig):
    backoff = {"initialDelayMs": 1, "maxDelayMs": 1}
    rig.through_gateway(retryPolicy={"mode": "normal", "maxRetries": 1, "backoff": backoff})


def waiting(onlooker, turn=1):
    return onlooker.wait("meter", lambda m: m["turn"] == turn and m["resumes_at"])


def left(onlooker):
    words = [render(found["words"]) for found in onlooker.all("evaluation")]
    return [said for said in words if said.startswith("Not resumed")]


@pytest.mark.parametrize("broken", [CUT, DROPPED], ids=["cut", "dropped"])
def test_one_broken_response_is_resumed_and_the_task_finishes(rig, broken):
    onlooker = rig.onlooker()
    task = rig.task(WORK, broken, DONE)
    rig.run(task)
    resumed = onlooker.turn_ended(2)

    assert (resumed["end"], resumed["task"], len(task.requests)) == ("completed", "main:1:1", 3)
    told = task.requests[2].texts("user")[-1]
    assert "broke off" in told and "do not redo" in told
    assert render(resumed["marks"][0]["words"]).startswith("Resumed")
    onlooker.wait("evaluation", lambda found: render(found["words"]) == "Resume 1 of 3.")
    assert [turn["steers"] for turn in rig.replay()] == [0, 0]
    assert guard_rows(rig) == []


@pytest.mark.also_early
def test_a_provider_that_cuts_every_response_gets_four_requests_and_then_a_row(rig):
    onlooker = rig.onlooker()
    task = rig.task(CUT)
    rig.run(task)
    onlooker.until(lambda: left(onlooker))
    rig.let_time_pass()

    assert len(task.requests) == 4
    (row,) = guard_rows(rig)
    assert row.startswith("dsh-guard gave up at 3 of 3 resumes: the response was again cut off")


@pytest.mark.parametrize("status", [429, 503])
def test_a_passing_error_is_resumed_after_the_wait_also_across_an_engine_kill(rig, status):
    one_quick_retry(rig)
    onlooker, gate = rig.onlooker(), Gate(DONE)
    task = rig.task(*[Reply("busy", status=status)] * 2, gate)
    rig.run(task)
    meter = waiting(onlooker)
    assert meter["resumes_at"] - meter["ended"] >= 1.99
    rig.kill_engine()
    gate.open()

    resumed = rig.onlooker().turn_ended(2)
    assert (resumed["end"], len(task.requests)) == ("completed", 3)
    assert resumed["started"] - meter["ended"] >= 1.99


def test_a_gateways_dropped_stream_is_resumed(rig):
    rig.through_gateway(retryPolicy={"mode": "normal", "maxRetries": 0})
    onlooker = rig.onlooker()
    rig.run(rig.task(DROPPED, DONE))

    assert onlooker.turn_ended(2)["end"] == "completed"


def test_an_error_of_request_key_or_balance_is_not_resumed(rig):
    onlooker = rig.onlooker()
    tasks = [rig.task(Reply("no", status=status), DONE) for status in (400, 401, 402)]
    for number, task in enumerate(tasks):
        assert rig.run(task, f"s{number}").finish_reason == "error"
    onlooker.until(lambda: len(left(onlooker)) == 3)

    assert all("Waiting would not mend" in words for words in left(onlooker))
    assert [len(task.requests) for task in tasks] == [1, 1, 1]


@pytest.mark.parametrize("act", ["writes", "stops in dsh", "stops in the window"])
def test_the_user_ends_the_wait(rig, engine, monkeypatch, act):
    monkeypatch.setattr(resumes, "FIRST_WAIT_SECONDS", resumes.LONGEST_WAIT_SECONDS)
    rig.with_remote()
    onlooker = rig.onlooker()
    task, written = rig.task(CUT, DROPPED, DONE), rig.task(DONE)
    rig.run(task)
    waiting(onlooker, turn=2)
    assert rig.command("status")["resuming"][0]["session"] == "main"
    if act == "writes":
        assert rig.run(written).finish_reason == "completed"
    elif act == "stops in dsh":
        rig.in_dsh("stop", "main")
    else:
        rig.command("grant", session="main", wish=["stop"])
    onlooker.until(lambda: left(onlooker))
    rig.let_time_pass()

    assert (len(task.requests), len(written.requests)) == (2, int(act == "writes"))
    assert not onlooker.turn_ended(2)["resumes_at"]


def test_a_message_that_was_queued_behind_a_failing_turn_runs_in_place_of_the_resume(rig):
    rig.with_remote()
    onlooker, gate = rig.onlooker(), Gate(DROPPED)
    task, queued = rig.task(gate), rig.task(DONE)
    rig.start(task)
    gate.reached()
    rig.in_dsh("queue", "main", queued.prompt)
    gate.open()
    waiting(onlooker)

    assert onlooker.turn_ended(2)["end"] == "completed"
    rig.let_time_pass()
    assert (len(task.requests), len(queued.requests)) == (1, 1)


def test_a_goal_goes_on_after_a_resume(rig):
    rig.set(maxStepsPerTask=7)
    onlooker = rig.onlooker()
    task = rig.task(goal(), DONE, CUT, DONE)
    rig.run(task)

    assert onlooker.wait("meter", lambda m: m["stopped"])["task"] == "main:1:1"
    assert len(task.requests) == 7


def test_a_goal_stays_paused_after_a_resume_that_its_tasks_limit_refused(rig):
    rig.set(maxStepsPerTask=3)
    onlooker = rig.onlooker()
    rig.run(rig.task(goal(), DONE, CUT))
    onlooker.wait("meter", lambda m: m["stopped"])
    other = rig.task(DONE)
    rig.run(other)
    rig.let_time_pass()

    assert (len(other.requests), goal_changes(rig)) == (1, ["create", "pause"])


def test_a_headless_run_stays_for_its_resume(rig):
    rig.patch([{"id": "session-title-llm", "disabled": True}])
    task = rig.task(DROPPED, DONE)
    printed = rig.run_dsh("headless", task.prompt).communicate(timeout=60)[0]

    assert len(task.requests) == 2
    assert "All done." in printed
