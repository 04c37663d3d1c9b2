import pytest

from dsh_guard.engine.guards import judge
from dsh_guard.engine.guards.hooks import AskJudge, BeforeStopping, Close, Judged, SteerOn
from dsh_guard.engine.phrases import render
from tests.engine.events import call, event, finish, message, said, steer, step, usage
from tests.engine.guards.dsh import Dsh

READ, TEXT, STEERED = step("read"), step(text="Now I edit."), step("edit", after=[steer()])
CUT_OFF = [event("step/start"), message("Now I", stream=[finish("max-tokens")])]
STOPPING = BeforeStopping("s")
TRUE = judge.verdict_of(judge.Reply("true", usage=usage(30, 1)), 0.5)


def after(steps, **values):
    dsh = Dsh(debug=True, **values)
    dsh.emit(*(one for events in steps for one in events))
    return dsh


def words(dsh):
    (evaluation,) = dsh.family.take_changes().evaluations
    return render(evaluation["words"])


@pytest.mark.parametrize("broken", [False, True])
@pytest.mark.parametrize(
    ("steps", "values", "reason"),
    [
        ([READ, TEXT], {"loop_enabled": False}, "is off"),
        ([TEXT, READ], {}, "The last step called a tool"),
        ([TEXT], {}, "No earlier step"),
        ([READ, TEXT, step(text="No.", after=[steer()])], {}, "answered without a tool"),
        ([READ, TEXT, STEERED, TEXT], {"maxContinuations": 1}, "all 1 of its steers"),
        ([READ, TEXT], {"maxContinuations": 0}, "all 0 of its steers"),
        ([READ, TEXT], {"maxStepsPerTurn": 2}, "no room: 2 of 2 steps"),
        ([READ, step(), [event("plan/mode", active=True)]], {}, "plan mode"),
        ([READ, CUT_OFF], {}, "cut off by the output cap"),
        ([READ, CUT_OFF, TEXT], {}, "cut off by the output cap"),
    ],
)
def test_each_gate_closes_the_turn_and_says_why(steps, values, reason, broken):
    dsh = after(steps, **values, steerBrokenCalls=broken)
    assert dsh.ask(STOPPING) == Close() and reason in words(dsh)


def test_only_work_that_this_turn_started_keeps_the_judge_out():
    dsh = after([READ, TEXT])
    assert dsh.ask(BeforeStopping("s", (dsh.seconds,))) == Close() and "still runs" in words(dsh)
    assert isinstance(dsh.ask(BeforeStopping("s", (dsh.seconds - 1,))), AskJudge)


@pytest.mark.parametrize(
    ("steps", "values"),
    [
        ([READ, TEXT], {}),
        ([TEXT], {"judgeFirstStep": True}),
        ([READ, TEXT, STEERED, TEXT], {"maxContinuations": 2}),
        ([READ, TEXT], {"maxStepsPerTurn": 2, "onLimit": "watch"}),
    ],
)
def test_a_turn_that_ends_on_text_goes_to_the_judge_whose_true_steers_it(steps, values):
    dsh = after(steps, **values)
    assert dsh.ask(STOPPING).until == dsh.seconds + 20
    assert isinstance(dsh.ask(Judged("s", STOPPING, TRUE)), SteerOn)
    assert [charge.usage for charge in dsh.turn().notes.judge_charges] == [(30, 0, 0, 1)]


def test_a_stop_while_the_judge_thinks_wins():
    dsh = after([READ, TEXT])
    dsh.ask(STOPPING)
    dsh.stop()
    assert dsh.ask(Judged("s", STOPPING, TRUE)) == Close()
    assert words(dsh) == "Judge: should continue. Not steered. The turn has been stopped."


@pytest.mark.parametrize(
    ("text", "off", "on"),
    [
        (" \n", Close, SteerOn),
        ('<tool_call>{"name": "read"}</tool_call>', AskJudge, SteerOn),
        ('Reading.\n<invoke name="read">', AskJudge, SteerOn),
        ('It looks like:\n```xml\n<invoke name="read">\n```', AskJudge, AskJudge),
        ("The parser now strips `<function_calls>`.", AskJudge, AskJudge),
    ],
)
def test_broken_calls_are_steered_without_a_judge_only_when_asked(text, off, on):
    steps = [READ, step(text=text)]
    decisions = [after(steps, steerBrokenCalls=b).ask(STOPPING) for b in (False, True)]
    assert list(map(type, decisions)) == [off, on]


@pytest.mark.parametrize(
    ("seconds", "then", "decision"),
    [(3, [], Close), (3, READ, AskJudge), (0, [], AskJudge)],
    ids=["by the user", "and it has worked on", "by dsh's policy"],
)
def test_only_a_call_that_the_user_has_just_refused_keeps_the_judge_away(seconds, then, decision):
    dsh = after([[event("step/start"), call("c", "bash", {})]])
    dsh.emit(event("approval/asked", id="a", callId="c"))
    dsh.seconds += seconds
    dsh.emit(event("approval/decided", id="a", outcome="rejected"), *then, *TEXT)
    assert isinstance(dsh.ask(STOPPING), decision)


@pytest.mark.parametrize(
    ("framed", "asked"),
    [
        ('[SCHEDULE REMINDER]\nreminder_prompt_json: "Is \\"CI\\" green?"', 'Is "CI" green?'),
        ('reminders_json: [{"reminder_prompt":"查 CI"},{"reminder_prompt":"b"}]', "查 CI\nb"),
        ("Some later framing", "Some later framing"),
        ("", "Delete it"),
    ],
)
def test_a_scheduled_turn_is_judged_against_its_own_prompt(framed, asked):
    due = event(
        "user/message", source={"kind": "schedule"}, content=[{"type": "text", "text": framed}]
    )
    dsh = after([step(after=[said("Delete it")]), step("read", after=[due]), TEXT])
    assert dsh.turn().ending()["request"] == asked
