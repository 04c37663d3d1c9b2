import pytest

from dsh_guard.engine.guards import judge
from dsh_guard.engine.phrases import render
from dsh_guard.engine.settings.schema import LoopContinue
from tests.engine.events import event, open_turn, result, said, step, usage


def test_the_summary_is_pinned():
    found = open_turn(
        step("grep", after=[said("Fix it")]),
        step("read", "read", "edit"),
        step(text="Next: tests."),
    )
    assert judge.summary(found.ending(), LoopContinue(max_steps=2)) == (
        "User request:\nFix it\n\n"
        "Tool calls per step:\n(steps before 2 are not shown)\n"
        "step 2: read x2, edit\nstep 3: no tool call\n\n"
        "Last message:\nNext: tests."
    )


def test_the_summary_of_a_huge_turn_is_bounded_and_keeps_both_ends_of_the_text():
    busy = step(*(f"tool{n}" for n in range(60)), after=[said("请" * 50_000)])
    found = open_turn(*[busy] * 120, step(text="a" * 90_000 + "z" * 90_000))
    summary = judge.summary(found.ending(), LoopContinue(max_tail_chars=100))
    assert summary.endswith("Last message:\n" + "a" * 50 + "\n[…]\n" + "z" * 50)
    assert "(steps before 112 are not shown)" in summary
    assert len(summary) < 2000 + 10 * 215 + 250


def test_provider_and_model_each_follow_the_conversation_unless_set():
    ending, route = open_turn(step()).ending(), {"provider": "p", "model": "big"}
    call = judge.call_for(ending, LoopContinue(judge_model="small", judge_prompt="Well?"), route)
    assert (call["provider"], call["model"], call["system"]) == ("p", "small", "Well?")


@pytest.mark.parametrize(
    ("text", "value"),
    [
        *((text, True) for text in ("true", " TRUE.\n", '"True"', "**true**!", "`true`", "true。")),
        ("<think>false?\nNo.</think>\ntrue", True),
        ("<think>true</think>False.", False),
        *((text, None) for text in ("Not true", "!true", "untrue", "true or false", "", None)),
        ("<think>true", None),
    ],
)
def test_only_the_word_itself_is_a_verdict(text, value):
    verdict = judge.verdict_of(judge.Reply(text, "stop", usage=usage(30, 1)), 0.5)
    assert (verdict["value"], verdict["failed"], verdict["tokens"]) == (value, False, 31)
    assert (verdict["cause"] is None) == (value is not None)


@pytest.mark.parametrize(
    ("reply", "cause", "failed"),
    [
        ({"finish": "error", "error": "429"}, "failed: 429", True),
        ({"finish": "error"}, "failed", True),
        ({"finish": "aborted"}, "failed", True),
        ({"finish": "max-tokens"}, "Raise judgeMaxTokens", False),
    ],
)
def test_a_call_that_did_not_finish_gives_no_verdict_and_says_why(reply, cause, failed):
    verdict = judge.verdict_of(judge.Reply("true", **reply), 0.5)
    assert (verdict["value"], verdict["failed"]) == (None, failed)
    assert cause in render(verdict["cause"])


def planned(*todos):
    listed = [{"content": todo, "status": "pending"} for todo in todos]
    return [event("todo/write", todos=[{"content": "Done one", "status": "completed"}, *listed])]


def test_the_summary_names_failed_calls_but_not_their_text_and_lists_open_todos():
    found = open_turn(
        step("read", "bash", "bash"),
        [result("c0"), result("c1", "secret"), result("c2")],
        step("edit"),
        [result("c0", "secret")],
        planned("Test it", "写文档"),
        step(text="Edited."),
    )
    assert judge.summary(found.ending(), LoopContinue()).endswith(
        "step 1: read, bash x2 (failed: bash)\nstep 2: edit (failed)\nstep 3: no tool call\n\n"
        "Open todos:\n- Test it\n- 写文档\n\nLast message:\nEdited."
    )


def test_the_evidence_is_bounded():
    failing = step(*(f"tool{n}" for n in range(60))) + [result(f"c{n}", "x") for n in range(60)]
    found = open_turn(*[failing] * 20, planned(*["长" * 9000] * 500), step(text="Edited."))
    assert len(judge.summary(found.ending(), LoopContinue())) < 10 * 425 + 20 * 123 + 200


@pytest.mark.parametrize(
    ("text", "is_question"),
    [
        ("Which one?\n\n1. unit\n2. browser", True),
        ("Let me know which database to use.", True),
        ("需要我继续吗", True),
        ("请确认后我再删除。", True),
        ("I fetched https://example.com/a?b=1 and parsed it.", False),
        ("It is now `a ? b : c`.\n```\nready?\n```", False),
        ("第一步已完成。", False),
    ],
)
def test_open_todos_are_kept_from_the_judge_when_the_user_was_asked(text, is_question):
    ending = open_turn(step("read"), planned("Test it"), step(text=text)).ending()
    assert ("Open todos" not in judge.summary(ending, LoopContinue())) == is_question
