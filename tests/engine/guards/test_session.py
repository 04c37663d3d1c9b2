import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dsh_guard.engine.events.reading import READERS
from dsh_guard.engine.views.turns import turn_view
from tests.engine.events import (
    DENIED,
    chunk,
    event,
    finish,
    folded,
    message,
    open_turn,
    parsed,
    result,
    said,
    steer,
    step,
    turn,
    usage,
)

START = event("step/start")


@pytest.mark.parametrize("version", range(5))
def test_steps_calls_and_tokens_count_once_in_every_format(version):
    nested = "tool/ptc-dispatch-start" if version >= 3 else "tool/code-dispatch-start"
    found = open_turn(
        step("run_code", tokens=100, cached=7, version=version),
        [event(nested, subCallId=f"c0:{n}", name="read") for n in range(2)],
        step(text="Done.", tokens=30, version=version),
        version=version,
    )
    assert [one.tools for one in found.steps] == [["run_code", "read", "read"], []]
    assert (found.logged_calls, found.usage, found.text) == (3, (130, 7, 0, 0), "Done.")


def test_tokens_are_input_cache_and_output_with_reasoning_inside_output():
    report = usage(100, 40, read=900, write=50, reasoningTokens=30, totalTokens=5000)
    tokens = open_turn([START, message(usage=report)]).usage
    assert tokens == (100, 900, 50, 40)
    assert (tokens.counted(), tokens.counted(cache_reads=False)) == (1090, 190)


@pytest.mark.parametrize(
    "events",
    [
        [
            event("assistant/chunk", **chunk(usage(100))),
            event("llm/retry-started"),
            event("assistant/chunk", **chunk(usage(150))),
            message(usage=usage(200)),
        ],
        [
            event("assistant/attempt", stream=[chunk(usage(100))]),
            event("llm/retry-started"),
            message(stream=[chunk(usage(150)), chunk(usage(200))], usage=usage(200)),
        ],
    ],
    ids=["formats 0 and 1", "later formats"],
)
def test_a_newer_report_replaces_an_older_one_and_retries_add_up(events):
    found = open_turn([START, *events])
    assert (len(found.steps), found.usage.counted()) == (1, 300)


@pytest.mark.parametrize(
    ("report", "total"),
    [
        (usage(-500, 1), 120),
        (usage(-1, 300), 400),
        (usage("9", None), 120),
        (usage(True, float("nan")), 120),
        (usage(float("inf"), 10**30), 120),
        ({"outputTokens": 5}, 120),
        ([], 120),
        (usage(130.2, 0), 131),
        (usage(90, 20), 110),
    ],
)
def test_only_a_sound_report_can_lower_a_total(report, total):
    found = open_turn([START, message(stream=[chunk(usage(100, 20))], usage=report)])
    assert found.usage.counted() == total


def test_missing_usage_is_unknown_and_compaction_is_counted_apart():
    found = open_turn(step(tokens=5), [event("compaction/summary", usage=usage(20, 4))])
    assert (found.usage.counted(), found.compaction_tokens) == (5, 24)
    found = open_turn([START, message("Hello")])
    assert (found.steps[0].usage, found.unreported_steps) == (None, 1)


OUTPUT = {"type": "text-chunks"}


@pytest.mark.parametrize(
    ("events", "tokens", "unreported"),
    [
        ([message("Hello", usage=usage(0, 0, read=0))], 0, 1),
        ([event("turn/end", reason={"kind": "aborted"})], 0, 1),
        ([event("assistant/attempt", stream=[OUTPUT]), message(usage=usage(5))], 5, 1),
        ([event("assistant/attempt", stream=[finish("error")]), message(usage=usage(5))], 5, 0),
        ([message(stream=[chunk(usage(5))], usage=usage(0))], 5, 0),
    ],
    ids=["zeros", "cancelled", "broke off, then retried", "refused, then retried", "zeros last"],
)
def test_a_step_that_may_have_cost_more_than_was_reported_is_unknown(events, tokens, unreported):
    found = open_turn([START, *events])
    assert (found.usage.counted(), found.unreported_steps) == (tokens, unreported)


def test_each_request_keeps_its_buckets_model_and_time():
    def route(model):
        return event("request/header", header={"config": {"provider": "p", "model": model}})

    found = open_turn(
        [START | {"time": 1000}, route("a"), event("assistant/attempt", usage=usage(1, 2, 3, 4))],
        [event("llm/retry-started") | {"time": 2000}, route("b"), message(usage=usage(5))],
        [event("compaction/summary", usage=usage(6), model="c") | {"time": 3000}],
    )
    assert found.charges == [
        (1, "step", "p", "a", (1, 3, 4, 2)),
        (2, "step", "p", "b", (5, 0, 0, 0)),
        (3, "compaction", "p", "c", (6, 0, 0, 0)),
    ]


@pytest.mark.parametrize("version", [3, 4])
def test_the_log_tells_a_call_that_never_ran_from_one_that_failed(version):
    errors = [None, "no such file", DENIED, "tool call aborted before dispatch"]
    results = [result(f"c{n}", error, version) for n, error in enumerate(errors)]
    spend = open_turn(step(*["read"] * 4), results, version=version).spend()
    assert (spend.calls, spend.denied) == (2, 2)


def test_each_turn_starts_afresh_and_the_session_adds_them_up():
    session = folded([*turn(1, step("read")), *turn(2, step(tokens=5)), *step("late")])
    assert (session.turn.number, session.turn.logged_calls, session.turn.usage.counted()) == (
        2,
        0,
        5,
    )
    assert session.turn.spend().session_fresh == 15


@pytest.mark.parametrize(
    ("later", "request_"),
    [
        (said("Please continue."), "Fix the build"),
        (said("继续吧"), "Fix the build"),
        (said("Working folder: /shop", {"kind": "context"}), "Fix the build"),
        (said("Continue with the docs"), "Continue with the docs"),
    ],
)
def test_the_request_is_the_humans_past_a_bare_continue(later, request_):
    events = turn(1, step(after=[said("Fix the build")])) + turn(2, step(after=[later]))
    assert folded(events).turn.request == request_


@pytest.mark.parametrize("version", [3, 4])
def test_a_steer_is_followed_once_a_tool_is_called(version):
    steered = [steer(version=version)]
    found = open_turn(step(), step("read", after=steered), step(after=steered), version=version)
    assert [(one.step, one.followed) for one in found.steers] == [(2, True), (3, False)]


FIELDS = "turn source kind plugin content type text usage stream chunk message callId subCallId"
FIELDS += " name reason error header config model provider title label active inputTokens isError"
atoms = st.sampled_from(
    [None, True, -1, 2, 10**400, 0.5, float("nan"), "", "user", "text", "usage", "\ud83d"]
)
junk = st.recursive(
    atoms,
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(FIELDS.split()), inner, max_size=4)
    ),
    max_leaves=6,
)
KINDS = list(READERS)
junk_events = junk | st.fixed_dictionaries(
    {"type": st.sampled_from(KINDS) | junk, "time": atoms, "data": junk}
)


@settings(max_examples=400)
@given(st.lists(junk_events, max_size=5))
def test_no_event_of_any_shape_stops_the_count(events):
    session = folded(turn(1, step("read"), events, end=None))
    shown = turn_view(session, session.turn), session.turn.ending()
    json.dumps(shown, ensure_ascii=False, allow_nan=False).encode()
    for one in parsed(turn(9, step("read"), step())):
        session.fold(one, 0)
    assert session.turn.spend()[:5] == (2, 1, 0, 20, 0)
