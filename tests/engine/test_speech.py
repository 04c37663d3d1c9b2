import locale

import pytest

from dsh_guard.engine import records
from dsh_guard.engine.guards import hooks
from dsh_guard.engine.guards.hooks import Admit, BeforeStep, Deny, OpenTurn, Reject, Wait
from dsh_guard.engine.host import language
from dsh_guard.engine.limits import METERED
from dsh_guard.engine.phrases import GuardError, phrase, render
from dsh_guard.engine.speech.granting import Granter
from dsh_guard.engine.speech.questions import Questions, answer
from dsh_guard.engine.speech.wishes import Wish, amount_of, typed
from tests.engine.events import event
from tests.engine.guards.dsh import Dsh


def granter(dsh):
    return Granter(dsh.family, dsh.rules, dsh.now)


def guard(dsh, text, session="s"):
    """What `/guard` answers."""
    try:
        return render(granter(dsh).grant(dsh.session(session), typed(text))["words"])
    except GuardError as error:
        return str(error)


def held(steps=2, **values):
    dsh = Dsh(speaks=True, **{"maxStepsPerTurn": steps, "onLimit": "ask"} | values)
    dsh.step(sources=("user",))
    while isinstance(dsh.step(), Admit):
        pass
    return dsh


@pytest.mark.parametrize(
    ("text", "cap"),
    [("more", 3), (" MORE  10 ", 12), ("ｍｏｒｅ　１０", 12), ("more +1,000", 1002)],
)
def test_more_takes_an_amount_as_people_type_it(text, cap):
    dsh = held()
    guard(dsh, text)
    assert f"2 of {cap:,} steps" in guard(dsh, "")


@pytest.mark.parametrize("text", ["more 0", "more -3", "more 2k", "more off", "more 1.5", "go"])
def test_what_cannot_be_read_changes_nothing_and_says_what_would_do(text):
    dsh = held()
    assert guard(dsh, text).startswith(("Use a whole number", "Type /guard alone"))
    assert isinstance(dsh.step(), Wait)


def test_more_warns_only_of_a_limit_that_comes_sooner_at_the_rate_so_far():
    values = {"maxProviderTokensPerTurn": 100, "maxStalledSteps": 2}
    assert guard(held(**values), "more 8") == "Allowed more: +8 steps."
    assert guard(held(**values), "more 9").endswith("sooner: it is at 20 of 100 tokens.")


def test_more_typed_in_the_root_reaches_its_held_subagent():
    dsh = Dsh(speaks=True, maxStepsPerTurn=1, onLimit="ask")
    dsh.step(sources=("user",))
    dsh.open("child", parent="s")
    dsh.step("child"), dsh.end()
    assert isinstance(dsh.step("child"), Wait)
    guard(dsh, "more")
    assert isinstance(dsh.step("child"), Admit)


def test_wrap_up_gives_one_step_past_any_limit_denies_its_tools_and_outlives_an_engine():
    dsh = held(50, maxProviderTokensPerTurn=20)
    guard(dsh, "wrap")
    assert dsh.orders(hooks.PauseGoal)
    dsh.restart_engine()
    assert "last step" in dsh.step().messages[0].text
    assert isinstance(dsh.call("c"), Deny)
    assert isinstance(dsh.step(), Reject)
    assert dsh.rows()[0].startswith("dsh-guard stopped this turn after its step to wrap up in.")


def test_wrap_up_at_a_held_retry_allows_that_one_retry():
    dsh = Dsh(speaks=True, maxProviderTokensPerTurn=10, onLimit="ask")
    dsh.step(sources=("user",))
    retry = hooks.BeforeRetry("s")
    assert isinstance(dsh.ask(retry), Wait)
    guard(dsh, "wrap")
    assert dsh.ask(retry) == Admit()
    assert isinstance(dsh.ask(hooks.BeforeRetry("s")), hooks.Cancel)


def test_a_turn_that_is_allowed_more_after_a_denial_and_finishes_leaves_no_row():
    dsh = Dsh(speaks=True, maxToolCallsPerTurn=1, loop_enabled=False)
    dsh.step(sources=("user",)), dsh.call("a"), dsh.call("b")
    guard(dsh, "more 5")
    dsh.step(), dsh.call("c"), dsh.step(text="Done.")
    dsh.ask(hooks.BeforeStopping("s"))
    assert dsh.rows() == []


def test_a_turn_that_answers_after_a_denial_leaves_a_row_and_can_be_continued():
    dsh = Dsh(speaks=True, maxToolCallsPerTurn=1)
    dsh.step(sources=("user",)), dsh.call("a"), dsh.call("b"), dsh.step(text="Half is done.")
    dsh.ask(hooks.BeforeStopping("s"))
    assert dsh.rows()[0].startswith("dsh-guard had this turn wrap up at 1 of 1 tool calls.")
    dsh.end()
    assert guard(dsh, "continue") == "Going on in a new turn."


def test_continue_is_refused_where_there_is_nothing_for_it_to_do():
    dsh = Dsh(speaks=True, maxStepsPerTurn=1)
    dsh.step(sources=("user",))
    dsh.open("child", parent="s")
    assert guard(dsh, "continue") == "A turn is still running in that session."
    dsh.step(), dsh.end("blocked"), dsh.end("blocked", "child")
    assert "only if its parent" in guard(dsh, "continue", "child")
    guard(dsh, "continue")
    (opened,) = dsh.orders(OpenTurn)
    dsh.next_turn(opened.message), dsh.end()

    assert "nothing to pick up" in guard(dsh, "continue")
    assert guard(dsh, "stop") == "Nothing is running in that session."
    with pytest.raises(GuardError, match="gone on since"):
        granter(dsh).grant(dsh.session(), Wish("continue", turn=1))


def test_what_is_allowed_for_a_session_lasts_for_that_task_and_no_other():
    dsh = Dsh(speaks=True, maxProviderTokensPerSession=10)
    dsh.step(sources=("user",)), dsh.step(), dsh.end("blocked")
    guard(dsh, "more 100")
    (opened,) = dsh.orders(OpenTurn)
    dsh.restart_engine()
    assert isinstance(dsh.next_turn(opened.message), Admit)
    dsh.end(), dsh.emit(event("turn/start", turn=3))
    assert isinstance(dsh.step(sources=("goal",)), Admit)
    dsh.end(), dsh.emit(event("turn/start", turn=4))
    assert isinstance(dsh.step(sources=("user",)), Reject)


@pytest.mark.parametrize(
    "values", [{"maxStepsPerTask": 2}, {"maxProviderTokensPerTurn": 20, "includeSubagents": True}]
)
def test_turns_held_at_one_total_share_a_question_that_one_answer_settles(values):
    dsh, questions = Dsh(speaks=True, onLimit="ask", **values), Questions()
    dsh.step(sources=("user",))
    dsh.open("child", parent="s")
    dsh.step("child")
    waiting = [BeforeStep("child"), BeforeStep("s")]
    assert all(isinstance(dsh.ask(hook), Wait) for hook in waiting)
    first, second = (questions.ask(granter(dsh), dsh.session(one)) for one in ("child", "s"))
    assert (first.session, second, questions.withdrawn()) == ("s", None, [])
    answer(granter(dsh), first.id, None, "2")

    assert all(isinstance(dsh.ask(hook), Admit) for hook in waiting)
    assert questions.withdrawn() == [first.id]
    answer(granter(dsh), first.id, "stop", "")  # too late
    assert dsh.turn().task.notes.stop is None


@pytest.mark.parametrize(("window", "then"), [(True, Wait), (False, Reject)])
def test_a_question_that_the_page_cannot_ask_is_left_to_the_window(window, then):
    dsh, questions = held(), Questions()
    dsh.rules = dsh.rules._replace(can_ask=window)
    assert isinstance(dsh.step(), Wait)
    answer(granter(dsh), questions.ask(granter(dsh), dsh.session()).id, None, "")
    assert isinstance(dsh.step(), then)


def test_a_notice_for_a_parent_outlives_an_engine_and_is_given_once():
    dsh = Dsh(maxStepsPerTurn=3)
    dsh.step(sources=("user",))
    dsh.open("child", parent="s")
    while isinstance(dsh.step("child"), Admit):
        pass
    dsh.end("blocked", "child")
    dsh.restart_engine()

    assert "subagent child" in dsh.step().messages[0].text
    dsh.restart_engine()
    assert dsh.step().messages == ()


@pytest.mark.parametrize(
    ("window", "system", "said"),
    [
        ({"language": "zh", "shown_in": "en"}, "C", "收尾"),
        ({"language": "system", "shown_in": "en"}, "zh_CN.UTF-8", "Wrap up"),
        ({"language": ["zh"]}, "en_GB.UTF-8", "Wrap up"),
        ({}, "zh_CN.UTF-8", "收尾"),
        ({}, "Chinese (Simplified)_China.936", "收尾"),
    ],
)
def test_the_page_gets_the_windows_language_or_else_the_systems(
    home, monkeypatch, window, system, said
):
    home.guard.mkdir()
    records.WINDOW.write(home, window)
    monkeypatch.delenv("LANG", raising=False)
    monkeypatch.setattr(locale, "setlocale", lambda category: system)
    assert language.say(home, phrase("Wrap up")) == said


def test_stop_reaches_a_subagent_from_before_continue():
    dsh = Dsh(speaks=True, maxStepsPerTurn=1)
    dsh.step(sources=("user",))
    dsh.open("child", parent="s")
    dsh.step(), dsh.end("blocked")
    guard(dsh, "continue")
    dsh.next_turn(dsh.orders(OpenTurn)[0].message), dsh.end()

    assert guard(dsh, "stop") == "Stopping the task."
    assert isinstance(dsh.step("child"), Reject)


def test_wrap_up_at_a_tasks_limit_gives_each_session_a_step_and_then_stops_the_task():
    dsh = Dsh(speaks=True, maxStepsPerTask=1, onLimit="ask")
    dsh.step(sources=("user",))
    dsh.open("one", parent="s"), dsh.open("two", parent="s"), dsh.end()
    assert [type(dsh.step(name)) for name in ("one", "two")] == [Wait, Wait]
    guard(dsh, "wrap")
    assert [type(dsh.step(name)) for name in ("one", "two")] == [Admit, Admit]
    dsh.end(name="one"), dsh.end(name="two"), dsh.emit(event("turn/start", turn=2))
    assert "last step" in dsh.step(sources=("subagent-settled",)).messages[-1].text
    dsh.ask(hooks.BeforeStopping("s"))

    assert dsh.rows()[0].startswith("dsh-guard had this task wrap up")
    dsh.end(), dsh.emit(event("turn/start", turn=3))
    assert isinstance(dsh.step(sources=("goal",)), Reject) and dsh.rows() == []


def test_a_goal_round_that_takes_its_tasks_last_step_leaves_one_row():
    dsh = Dsh(maxStepsPerTask=1, wrapUp=True)
    dsh.step(sources=("goal",))
    dsh.ask(hooks.BeforeStopping("s"))
    dsh.end(), dsh.emit(event("turn/start", turn=2)), dsh.step(sources=("goal",))
    assert dsh.rows() == [
        "dsh-guard had this task wrap up at 1 of 1 task steps. Type /guard continue to go on."
    ]


@pytest.mark.parametrize("then", ["types", "allows more"])
def test_a_user_who_goes_on_after_asking_to_wrap_up_is_not_refused(then):
    dsh = Dsh(speaks=True)
    dsh.step(sources=("user",))
    guard(dsh, "wrap")
    dsh.step()
    if then == "allows more":
        guard(dsh, "more")
    assert isinstance(dsh.step(sources=("user",) * (then == "types")), Admit)
    assert dsh.call("c") == Admit()


@pytest.mark.parametrize(("pursues", "advice"), [(True, "next round."), (False, "to go on.")])
def test_a_row_says_whether_a_goal_goes_on_by_itself(pursues, advice):
    dsh = Dsh(maxStepsPerTurn=1)
    dsh.step(sources=("user",)), dsh.step(pursues_goal=pursues)
    assert dsh.rows()[0].endswith(advice)


@pytest.mark.parametrize(
    ("text", "then"),
    [
        *((text, Reject) for text in ("Stop", "停止", "/guard stop")),
        *((text, Admit) for text in ("wrap up", "Allow more", "追加额度", "继续", "/guard more 2")),
        *((text, Admit) for text in ("2步", "2个步骤", "+2 步", "2 steps")),
        *(
            (text, Wait)
            for text in ("huh", "2 tokens", "2 tool calls", "2 task steps", "/guard", "moreover")
        ),
    ],
)
def test_a_question_takes_its_options_as_typed_words(text, then):
    dsh = held()
    answer(granter(dsh), dsh.turn().hold.id, None, text)
    assert isinstance(dsh.step(), then)


def test_a_goal_left_between_rounds_can_be_continued_once_no_round_is_due():
    dsh = Dsh(speaks=True)
    dsh.step(sources=("goal",), pursues_goal=True), dsh.end()
    assert guard(dsh, "continue") == "The goal goes on with its next round."
    dsh.restart_engine()
    assert guard(dsh, "continue") == "Going on in a new turn."


def test_guard_tells_an_ended_turns_figures_against_the_limits_that_it_ran_under():
    dsh = Dsh()
    dsh.step(), dsh.step(), dsh.end()
    dsh.set(maxStepsPerTurn=1)
    assert guard(dsh, "").startswith("Turn 1: 2 of 24 steps")


@pytest.mark.parametrize("then", [hooks.BeforeStopping, hooks.BeforeStep])
def test_a_round_that_opens_to_wrap_up_has_its_goal_paused_after_that_step(then):
    dsh = Dsh(speaks=True, maxStepsPerTask=1, onLimit="ask")
    dsh.step(sources=("user",)), dsh.end(), dsh.emit(event("turn/start", turn=2))
    assert isinstance(dsh.step(sources=("goal",), pursues_goal=True), Wait)
    guard(dsh, "wrap"), dsh.step()
    assert not dsh.orders(hooks.PauseGoal)
    typed = {"sources": ("user",)} if then is hooks.BeforeStep else {}
    dsh.restart_engine(), dsh.ask(then("s", pursues_goal=True, **typed))
    assert dsh.orders(hooks.PauseGoal)


@pytest.mark.parametrize(("sender", "warns"), [("user", True), ("goal", False)])
def test_more_for_a_goal_warns_of_no_limit_that_each_round_starts_afresh(sender, warns):
    dsh = Dsh(speaks=True, maxStepsPerTask=1, onLimit="ask")
    dsh.step(sources=(sender,)), dsh.step()
    assert ("sooner: it is at 1 of 24 steps" in guard(dsh, "more 50")) == warns


@pytest.mark.parametrize("text", ["20,000 token", "2万token", "2万个 token", "+20k tokens"])
def test_tokens_may_be_typed_with_the_unit_that_the_offer_shows(text):
    dsh = held(50, maxProviderTokensPerTurn=20)
    assert guard(dsh, f"more {text}").startswith("Allowed more: +20,000 tokens.")


def test_a_step_to_wrap_up_a_task_in_that_calls_a_tool_leaves_one_row():
    dsh = held(50, maxStepsPerTask=1)
    guard(dsh, "wrap")
    dsh.step(), dsh.call("c"), dsh.step(), dsh.end("blocked")
    (row,) = dsh.rows()
    assert row.startswith("dsh-guard had this task wrap up at 1 of 1 task steps.")


def test_a_stopped_tasks_step_to_wrap_up_in_that_calls_a_tool_leaves_a_row():
    dsh = held()
    dsh.stop(), dsh.end("aborted"), guard(dsh, "wrap")
    (opened,) = dsh.orders(OpenTurn)
    dsh.next_turn(opened.message), dsh.call("c"), dsh.step()
    (row,) = dsh.rows()
    assert row.startswith("dsh-guard stopped this turn after its step to wrap up in.")


def test_guard_says_why_a_task_was_stopped_though_news_has_opened_an_empty_turn_since():
    dsh = Dsh(speaks=True, maxStepsPerTask=1)
    dsh.step(sources=("user",)), dsh.step(), dsh.end("blocked")
    (
        dsh.emit(event("turn/start", turn=2)),
        dsh.step(sources=("subagent-settled",)),
        dsh.end("blocked"),
    )
    assert guard(dsh, "").endswith("Stopped: 1 of 1 task steps.")


@pytest.mark.parametrize("shown_in", ["en", "zh"])
@pytest.mark.parametrize("limit", [one for one in METERED if not one.in_money])
def test_an_offer_may_be_typed_just_as_it_is_shown(home, limit, shown_in):
    home.make_guard_folder()
    records.WINDOW.write(home, {"shown_in": shown_in})
    for amount in (1, 2500):
        shown = language.say(home, limit.more_words(amount, "USD"))
        assert amount_of(limit, f"+{shown}", "USD") == amount
