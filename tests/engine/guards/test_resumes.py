import pytest

from dsh_guard.engine.guards.hooks import BrokeOff, Close, Resume, Wait
from dsh_guard.engine.phrases import render
from tests.engine.events import event
from tests.engine.guards.dsh import Dsh

BROKE = BrokeOff("s")


def fail(dsh, code="SERVER"):
    dsh.end("error", error={"code": code, "message": "busy"})
    return dsh.ask(BROKE)


def cut(dsh):
    finish = {"chunk": {"type": "finish", "reason": {"kind": "max-tokens"}}}
    dsh.emit(event("assistant/message", stream=[finish]))


def last_words(dsh):
    return render(dsh.family.take_changes().evaluations[-1]["words"])


def test_each_wait_is_twice_the_last_up_to_five_minutes_and_counts_outlive_an_engine():
    dsh, waits = Dsh(maxResumes=10), []
    dsh.step(sources=("user",))
    while isinstance(decision := fail(dsh), Wait):
        waits.append(decision.until - dsh.seconds)
        dsh.seconds = decision.until - 0.1
        assert dsh.ask(BROKE) == decision
        dsh.seconds = decision.until
        dsh.next_turn(dsh.ask(BROKE).message)
        dsh.restart_engine(lose=["s"])

    assert waits == [2, 4, 8, 16, 32, 64, 128, 256, 300, 300]
    assert dsh.rows() == [
        "dsh-guard gave up at 10 of 10 resumes: the provider failed again (SERVER). "
        "Type /guard continue to go on."
    ]


def test_the_users_next_message_has_resumes_of_its_own():
    dsh = Dsh(maxResumes=1)
    dsh.step(sources=("user",))
    cut(dsh), dsh.end("max-tokens")
    dsh.next_turn(dsh.ask(BROKE).message)
    cut(dsh), dsh.end("max-tokens")
    assert dsh.ask(BROKE) == Close()
    dsh.emit(event("turn/start", turn=3))
    dsh.step(sources=("user",))
    cut(dsh), dsh.end("max-tokens")
    assert isinstance(dsh.ask(BROKE), Resume)


@pytest.mark.parametrize(
    ("values", "why"),
    [
        ({}, "Resumes are off."),
        ({"maxResumes": 3, "loop_enabled": False}, "Loop continue is off."),
        ({"maxResumes": 3, "dryRun": True}, "Resume 1 of 3. Dry run, so not resumed."),
    ],
)
def test_settings_and_guards_that_rule_a_resume_out_say_so_and_leave_no_row(values, why):
    dsh = Dsh(debug=True, **values)
    dsh.step(sources=("user",))
    assert fail(dsh) == Close()
    changes = dsh.family.take_changes()
    assert render(changes.evaluations[-1]["words"]).endswith(why) and changes.orders == []


def test_a_turn_whose_later_answer_was_whole_is_left_alone():
    dsh = Dsh(maxResumes=3, debug=True)
    dsh.step(sources=("user",))
    cut(dsh)
    dsh.step(text="Done.", sources=("subagent-settled",))
    dsh.end("max-tokens")
    assert dsh.ask(BROKE) == Close() and last_words(dsh).endswith("was whole.")


def test_a_response_that_looped_up_to_the_cap_is_not_resumed():
    dsh = Dsh(maxResumes=3, debug=True, cutRepeatingResponses=True, onLimit="watch")
    dsh.start_step("s", ["user"])
    looping = {"kind": "text-delta", "text": "Let me check. " * 1000}
    dsh.emit({"type": "assistant/stream", "data": looping})
    cut(dsh), dsh.end("max-tokens")
    assert dsh.ask(BROKE) == Close() and last_words(dsh).endswith("into a loop.")


@pytest.mark.parametrize(
    ("values", "row"),
    [
        ({"wrapUp": True, "maxStepsPerTurn": 1}, "had this turn wrap up at 1 of 1 steps."),
        ({"maxProviderTokensPerTurn": 5}, "did not resume this turn: it is at 10 of 5 tokens."),
    ],
)
def test_a_resume_is_no_way_round_a_per_turn_limit(values, row):
    dsh = Dsh(maxResumes=3, **values)
    dsh.step(sources=("user",))
    assert fail(dsh) == Close()
    assert dsh.rows() == [f"dsh-guard {row} Type /guard continue to go on."]


@pytest.mark.parametrize(
    ("first", "waker", "phases"),
    [("goal", "subagent-settled", ("active",)), ("goal", "user", ()), ("user", "tool-jobs", ())],
)
def test_a_tasks_goal_goes_on_also_if_news_comes_before_the_resume(first, waker, phases):
    dsh = Dsh(maxResumes=3)
    dsh.step(sources=(first,))
    assert isinstance(fail(dsh), Wait)
    dsh.family.withdraw(BROKE, dsh.rules)
    dsh.emit(event("turn/start", turn=2))
    assert dsh.step(sources=(waker,)).goal_phases == phases
    assert dsh.step().goal_phases == ()
