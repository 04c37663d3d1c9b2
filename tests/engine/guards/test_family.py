import pytest

from dsh_guard.engine.guards.hooks import (
    Admit,
    BeforeCall,
    BeforeRetry,
    BeforeStep,
    Cancel,
    Deny,
    Fail,
    Reject,
    Wait,
    WhileRunning,
)
from dsh_guard.engine.phrases import render
from tests.engine.events import DENIED, event, message, result, usage
from tests.engine.guards.dsh import Dsh

SHARED = {"maxProviderTokensPerTurn": 1000, "includeSubagents": True}


def kinds(*decisions):
    return [type(decision) for decision in decisions]


def test_a_held_step_names_its_deadline_and_is_rejected_only_then():
    dsh, hook = Dsh(maxStepsPerTurn=1, onLimit="ask"), BeforeStep("s")
    dsh.step()
    deadline = dsh.seconds + 90
    assert dsh.ask(hook) == Wait(deadline)
    dsh.seconds = deadline - 0.1
    assert dsh.ask(hook) == Wait(deadline)
    dsh.seconds = deadline
    assert render(dsh.ask(hook).why) == "Stopped: 1 of 1 steps" and dsh.turn().hold is None


def test_calls_held_together_share_one_question_and_count_only_once_allowed():
    dsh = Dsh(maxToolCallsPerTurn=1, onLimit="ask")
    dsh.step(), dsh.call("a")
    dsh.emit(*(event("tool/call", callId=name) for name in "bc"))
    held = [BeforeCall("s", name) for name in "bc"]
    assert kinds(*map(dsh.ask, held)) == [Wait, Wait] and dsh.turn().spend().calls == 1

    dsh.family.allow(dsh.turn(), {"calls": 1}, dsh.rules)
    assert kinds(*map(dsh.ask, held)) == [Admit, Wait] and dsh.turn().spend().calls == 2
    dsh.family.withdraw(held[1], dsh.rules)
    dsh.end("aborted")
    assert (dsh.turn().hold, dsh.turn().spend()[1:3]) == (None, (2, 1))


def test_allow_more_counts_from_an_overshoot():
    dsh = Dsh(maxProviderTokensPerTurn=100)
    dsh.step(tokens=250)
    dsh.family.allow(dsh.turn(), {"tokens": 50}, dsh.rules)
    assert kinds(dsh.step(tokens=49), dsh.step(tokens=1), dsh.step()) == [Admit, Admit, Reject]


def test_a_retry_is_refused_by_tokens_but_is_no_step():
    dsh = Dsh(maxStepsPerTurn=1, maxProviderTokensPerTurn=200)
    dsh.emit(event("step/start"))
    decisions = []
    for _ in range(4):
        dsh.emit(event("assistant/attempt", usage=usage(50)), event("llm/retry-started"))
        decisions.append(dsh.ask(BeforeRetry("s")))
    assert kinds(*decisions) == [Admit, Admit, Admit, Cancel]


def test_a_response_is_timed_on_the_steady_clock_and_not_while_it_waits_to_be_retried():
    dsh = Dsh(maxSecondsPerResponse=30, maxProviderTokensPerTurn=50, onLimit="ask")
    responding = WhileRunning("s")
    dsh.emit(event("step/start") | {"time": 1})
    assert dsh.ask(responding) == Wait(dsh.seconds + 30)
    dsh.emit(event("assistant/attempt", usage=usage(50)), event("llm/retry-started"))
    assert kinds(dsh.ask(retry := BeforeRetry("s")), dsh.ask(responding)) == [Wait, Admit]

    dsh.seconds += 60
    dsh.family.allow(dsh.turn(), {"tokens": 50}, dsh.rules)
    assert (dsh.ask(retry), dsh.ask(responding)) == (Admit(), Wait(dsh.seconds + 30))
    dsh.seconds += 30
    assert render(dsh.ask(responding).why) == "Stopped: one response ran past 30 s"
    dsh.end("aborted")
    assert dsh.turn().trace[-1].response_ms == 30_000


@pytest.mark.parametrize("restart", [False, True])
def test_steps_count_by_the_hooks_own_position_when_no_start_is_logged(restart):
    dsh, decisions = Dsh(maxStepsPerTurn=3), []
    dsh.end()
    for step in range(1, 5):
        decisions.append(dsh.ask(BeforeStep("s", position=(2, step))))
        dsh.emit(message(usage=usage(10)))
        if restart:
            dsh.restart_engine()
    assert kinds(*decisions) == [Admit, Admit, Admit, Reject]


def test_a_request_in_no_turn_fails_but_a_tool_runs():
    dsh = Dsh()
    dsh.end()
    assert kinds(dsh.step(), dsh.ask(BeforeRetry("s")), dsh.call("a")) == [Fail, Fail, Admit]


def test_calls_outside_the_log_count_across_a_restart():
    dsh = Dsh(maxToolCallsPerTurn=3)
    dsh.step(), dsh.ask(BeforeCall("s", "plugin-1")), dsh.call("a")
    dsh.restart_engine()
    assert kinds(dsh.ask(BeforeCall("s", "plugin-2")), dsh.call("b")) == [Admit, Deny]


def test_without_a_checkpoint_the_log_still_tells_the_calls_that_ran():
    dsh = Dsh(maxToolCallsPerTurn=1)
    dsh.step(), dsh.call("a"), dsh.call("b")
    dsh.emit(result("b", DENIED))
    dsh.restart_engine(lose="s")
    assert dsh.turn().spend()[:3] == (1, 1, 1)


@pytest.mark.parametrize("lose", ["", "s", "a", "sab"])
def test_subagents_at_any_depth_share_the_total_of_the_turn_that_started_them(lose):
    dsh = Dsh(**SHARED)
    dsh.step(tokens=100)
    dsh.open("a", parent="s"), dsh.open("b", parent="a")
    dsh.step("a", tokens=400), dsh.step("b", tokens=499)
    dsh.restart_engine(lose)
    assert kinds(dsh.step("b", tokens=1), *map(dsh.step, "sab")) == [Admit, Reject, Reject, Reject]


def test_a_subagent_stays_with_its_turn_and_that_turns_allowance_when_the_parent_moves_on():
    dsh = Dsh(**SHARED)
    dsh.step(tokens=600), dsh.open("a", parent="s")
    dsh.family.allow(dsh.turn(), {"tokens": 500}, dsh.rules)
    dsh.end(), dsh.session().recorded(1), dsh.emit(event("turn/start", turn=2))
    dsh.restart_engine()
    assert kinds(dsh.step("a", tokens=899), dsh.step("a", tokens=1)) == [Admit, Admit]
    assert (render(dsh.step("a").why), dsh.step()) == ("Stopped: 1,500 of 1,500 tokens", Admit())


def test_a_tool_that_a_plugin_runs_before_the_step_starts_is_no_step():
    dsh = Dsh()
    for number in range(3):
        dsh.ask(BeforeStep("s")), dsh.ask(BeforeCall("s", f"plugin-{number}"))
        dsh.emit(event("step/start"), message(usage=usage(10)))
    assert (dsh.turn().spend()[:2], dsh.turn().unreported_steps) == ((3, 3), 0)


def test_a_call_that_is_asked_about_again_counts_by_its_last_answer():
    dsh = Dsh(maxToolCallsPerTurn=1)
    dsh.step()
    plugins = BeforeCall("s", "plugin")
    assert kinds(dsh.ask(plugins), dsh.ask(plugins), dsh.call("a")) == [Admit, Admit, Deny]
    dsh.family.allow(dsh.turn(), {"calls": 1}, dsh.rules)
    assert kinds(dsh.ask(BeforeCall("s", "a")), dsh.call("b")) == [Admit, Deny]


def test_a_response_with_no_start_event_is_timed_from_its_hook():
    dsh, responding = Dsh(maxSecondsPerResponse=30), WhileRunning("s")
    dsh.ask(BeforeStep("s")), dsh.emit(message(usage=usage(10))), dsh.ask(BeforeStep("s"))
    assert dsh.ask(responding) == Wait(dsh.seconds + 30)
    dsh.emit(event("assistant/chunk", chunk={"type": "block-start"}))
    assert dsh.ask(responding) == Wait(dsh.seconds + 30)


def test_a_question_about_a_shared_total_that_went_unanswered_is_not_put_again():
    dsh, hook = Dsh(**SHARED, onLimit="ask"), BeforeStep("a")
    dsh.step(tokens=1000), dsh.open("a", parent="s")
    dsh.seconds = dsh.ask(hook).until
    dsh.open("b", parent="s")
    assert kinds(dsh.ask(hook), dsh.step("b"), dsh.step()) == [Reject] * 3


def test_a_pause_of_the_root_covers_its_subagents():
    dsh = Dsh(maxStepsPerTurn=1)
    dsh.open("a", parent="s"), dsh.step("a")
    dsh.family.pause(dsh.session(), True)
    assert dsh.step("a") == Admit()


def test_an_ended_turn_is_reported_to_each_new_engine_until_it_is_recorded():
    def reported():
        dsh.restart_engine()
        return [(e.turn.number, e.turn.notes.stop) for e in dsh.family.take_changes().ended]

    dsh = Dsh(maxStepsPerTurn=1)
    dsh.step()
    why = dsh.step().why
    dsh.end("blocked"), dsh.emit(event("turn/start", turn=2)), dsh.end()
    assert reported() == reported() == [(1, why), (2, None)] and dsh.session().is_wanted
    dsh.session().recorded(1), dsh.session().recorded(2)
    assert reported() == [] and not dsh.session().is_wanted


def test_a_checkpoint_stays_small_however_many_turns_there_are():
    dsh, sizes = Dsh(), []
    for number in range(2, 200):
        dsh.end(), dsh.emit(event("turn/start", turn=number))
        sizes.append(len(dsh.session().checkpoint().dump()))
    assert sizes[-1] == sizes[130] < 10_000
