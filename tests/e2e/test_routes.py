"""Loop continue, with default settings, on routes that refuse the plainest call."""

import pytest

from dsh_guard.engine import judge_routes, reports, standing
from dsh_guard.engine.demo.model import Reply
from dsh_guard.engine.dsh import doctor
from dsh_guard.engine.phrases import render
from dsh_guard.engine.settings.store import SettingsStore
from tests.e2e.rig import DONE, PROMISE, WORK, said_by
from tests.waiting import until_files

TRUE = Reply("true", input=100, output=1)
THINKER = {
    "id": "m",
    "contextWindow": 10**7,
    "maxTokens": 32_000,
    "reasoningEfforts": {"high": "high", "low": "low", "medium": "medium"},
}


def route_that(rig, answers):
    def answer(request):
        rig.judge.requests.append(request)
        return answers(request)

    rig.judge.answer = answer


def is_steered(rig, session="main"):
    return bool(said_by(rig.run(rig.task(WORK, PROMISE), session), "loop-continue"))


def cap(request):
    return request.body.get("max_tokens") or request.body["max_completion_tokens"]


def thinks(request):
    if cap(request) < 900:
        return Reply(reasoning="Let me see.", input=100, output=cap(request), cut_off=True)
    return Reply("true", reasoning="Let me see.", input=100, output=900)


def refuses_temperature(request):
    return Reply("Unsupported parameter", status=400) if "temperature" in request.body else None


def test_a_route_that_needs_a_session_id_gets_one_that_is_stable_and_no_real_one(rig):
    def session_of(request):
        return request.headers.get("x-deepseek-harness-session-id")

    route_that(rig, lambda r: TRUE if session_of(r) else Reply("Missing session id", status=400))
    assert is_steered(rig, "first")
    rig.kill_engine()
    assert is_steered(rig, "second")

    (made_up,) = set(map(session_of, rig.judge.requests))
    assert len(rig.judge.requests) == 2
    assert made_up not in [path.name for path in rig.home.sessions.glob("*/*")]
    assert "notes.txt" not in str(rig.judge.requests[0].body), "no log is attached"


@pytest.mark.parametrize("gateway", [False, True])
def test_a_route_that_refuses_a_temperature_is_asked_without_one_from_then_on(rig, gateway):
    if gateway:
        rig.through_gateway()
    route_that(rig, lambda request: refuses_temperature(request) or TRUE)
    assert is_steered(rig) and is_steered(rig)
    until_files(rig.home.guard, lambda: judge_routes.read(rig.home).needs)
    rig.kill_engine()
    assert is_steered(rig)
    assert ["temperature" in r.body for r in rig.judge.requests] == [True, False, False, False]


def test_a_model_that_must_think_gets_its_lowest_effort_and_room_and_both_calls_are_paid(rig):
    rig.through_gateway(models=[THINKER])
    onlooker = rig.onlooker()
    route_that(rig, thinks)
    assert is_steered(rig) and is_steered(rig)

    assert list(map(cap, rig.judge.requests)) == [64, 4096, 4096]
    assert {request.body["reasoning_effort"] for request in rig.judge.requests} == {"low"}
    onlooker.wait("evaluation", lambda one: one["verdict"] and one["turn"] == 2)
    verdicts = [one["verdict"] for one in onlooker.all("evaluation") if one["verdict"]]
    assert [verdict["tokens"] for verdict in verdicts] == [1164, 1000]

    rig.set(judgeMaxTokens=64)
    assert not is_steered(rig)
    assert list(map(cap, rig.judge.requests[3:])) == [64], "the user's own cap holds"


@pytest.mark.only_on("0.2")
def test_a_route_with_both_faults_is_steered_the_first_time(rig):
    rig.through_gateway(models=[THINKER])
    rig.set(projects={str(rig.project): {"maxStepsPerTurn": 9}})
    route_that(rig, lambda request: refuses_temperature(request) or thinks(request))
    assert is_steered(rig) and is_steered(rig)
    assert len(rig.judge.requests) == 4


@pytest.mark.only_on("0.2")
@pytest.mark.parametrize(
    ("refusal", "is_cured"),
    [
        (Reply("temperature is not supported", status=422), lambda r: "temperature" not in r.body),
        (Reply("max_tokens must exceed thinking.budget_tokens", status=400), lambda r: cap(r) > 64),
        (Reply(reasoning="Let me see.", output=64), lambda r: cap(r) > 64),
    ],
)
def test_a_route_may_put_its_fault_in_other_ways(rig, refusal, is_cured):
    route_that(rig, lambda request: TRUE if is_cured(request) else refusal)
    assert is_steered(rig) and is_steered(rig)
    assert len(rig.judge.requests) == 3


@pytest.mark.only_on("0.2")
def test_a_new_engine_still_knows_the_route_of_the_latest_conversation(rig):
    rig.run(rig.task(DONE))
    route = rig.command("route")
    rig.kill_engine()
    rig.onlooker().wait("state", lambda state: state["dsh"])
    assert rig.command("route", earlier={"provider": "p", "model": "m"}) == route


@pytest.mark.only_on("0.2")
def test_three_failures_in_a_row_are_told_until_the_judge_answers(rig):
    def told():
        state = rig.command("status")["state"]
        words, all_is_well = standing.guarding(state, SettingsStore(rig.home).load())
        return "" if all_is_well else render(words)

    def kept():
        return [failure.times for failure in judge_routes.read(rig.home).failures.values()]

    rig.judge.replies = [Reply("No such model", status=400)]
    for _ in range(2):
        rig.run(rig.task(WORK, DONE))
    assert told() == "" and reports.status(rig.home)["judgeFailures"] == []
    rig.run(rig.task(WORK, DONE))
    assert "The judge is failing on deepseek" in told() and "No such model" in told()
    (failure,) = (status := reports.status(rig.home))["judgeFailures"]
    assert failure in told() and failure in reports.status_lines(status)
    rig.quit_dsh()
    until_files(rig.home.guard, lambda: kept() == [3])
    rig.kill_engine()
    assert any("No such model" in render(found.what) for found in doctor.examine(rig.home))

    rig.judge.replies = [TRUE]
    assert is_steered(rig, "later") and told() == ""
    assert "temperature" in rig.judge.requests[-1].body, "leaving it out never helped"


def test_the_routes_are_dshs_own(rig):
    rig.through_gateway()
    rig.run(rig.task(DONE))
    listed = rig.command("routes")
    assert {"provider": "gw", "model": "m"} in listed
    assert "deepseek-v4-pro" in [route["model"] for route in listed]
