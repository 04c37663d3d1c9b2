from dataclasses import replace

from dsh_guard.engine import judge_routes
from dsh_guard.engine.guards import judge
from dsh_guard.engine.guards.routes import FAILURE_SECONDS, KEPT, Needs, Routes
from dsh_guard.engine.phrases import render
from tests.engine.lab.cases import LOOP, ROUTE, answer

CALL = judge.setup_for(LOOP, ROUTE)


def after(*verdicts):
    routes = Routes()
    for verdict in verdicts:
        routes.hear(CALL, Needs(no_temperature=True), verdict, 0)
    return routes


def test_a_need_is_remembered_only_once_it_has_helped_and_for_that_route():
    assert after(answer(error="400")).needs_of(ROUTE) == Needs()
    routes = after(answer("true"))
    assert "temperature" not in routes.needs_of(ROUTE).fitted(CALL)
    assert routes.needs_of(ROUTE | {"model": "other"}) == Needs()


def test_a_wordy_prompt_earns_no_room_but_thinking_does_and_keeps_it():
    routes, wordy = Routes(), judge.Reply("Well, it depends", "max-tokens")
    routes.hear_attempt(CALL, wordy)
    routes.hear(CALL, Needs(room=True), answer("Well, it depends."), 0)
    assert routes.needs_of(ROUTE) == Needs()
    routes.hear_attempt(CALL, judge.Reply("", "max-tokens"))
    routes.hear(CALL, Needs(room=True), answer(error="too slow"), 0)
    routes.hear(CALL, Needs(), answer("true"), 0)
    assert routes.needs_of(ROUTE) == Needs(room=True)


def test_a_verdict_says_how_its_call_was_fitted():
    found = Needs(True, True).reading(CALL, answer(finish="max-tokens"))
    assert found["without_temperature"] and "after 4,096 tokens" in render(found["cause"])


def test_a_cap_that_the_user_set_is_never_raised():
    own, cut = CALL | {"mayGrow": False}, judge.Reply(finish="max-tokens")
    assert Needs().after(own, cut) == Needs()
    assert [Needs(room=True).fitted(call)["maxTokens"] for call in (own, CALL)] == [64, 4096]


def test_the_judge_is_failing_only_after_three_in_a_row_under_todays_settings():
    bad = answer("maybe")
    assert after(bad, bad, answer("true"), bad, bad).failing([LOOP], 0) == []
    routes = after(bad, bad, bad)
    assert len(routes.failing([LOOP, LOOP], 0)) == 1
    assert routes.failing([LOOP], FAILURE_SECONDS) == []
    for changed in ({"enabled": False}, {"judge_prompt": "Well?"}, {"judge_model": "other"}):
        assert routes.failing([replace(LOOP, **changed)], 0) == []


def test_what_is_remembered_is_bounded_and_outlasts_the_engine(home):
    routes = Routes()
    for number in range(KEPT + 9):
        routes.hear(CALL | {"model": f"m{number}"}, Needs(no_temperature=True), answer("maybe"), 0)
    home.make_guard_folder()
    judge_routes.keep(home, routes)
    assert (len(routes.needs), len(routes.failures)) == (KEPT, KEPT)
    assert judge_routes.read(home) == routes
