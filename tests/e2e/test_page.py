"""What a user of dsh's web page sees of dsh-guard, in a real browser."""

import pytest
from playwright.sync_api import sync_playwright

from dsh_guard.engine import reports
from dsh_guard.engine.demo.model import Reply
from dsh_guard.engine.phrases import render
from tests.e2e import page as web
from tests.e2e.rig import DONE, WORK, bash

pytestmark = pytest.mark.skipif(not web.BROWSER, reason="there is no chromium on the PATH")


@pytest.fixture
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=web.BROWSER)


@pytest.fixture
def dsh(rig, line):
    return web.serve(rig, line)


@pytest.fixture
def page(rig, dsh, browser):
    return web.Page(browser, dsh[1], rig.project)


def asked_again(rig):
    """By the next engine."""
    onlooker = rig.onlooker(starting_dsh=False)
    onlooker.wait("meter", lambda meter: meter["hold"])
    onlooker.close()


def test_a_stop_says_why_and_guard_continue_carries_on(rig, page, line):
    rig.set(maxStepsPerTurn=3)
    task = rig.task(WORK, WORK, WORK, WORK, Reply("The parser is fixed, and its tests pass."))
    task.prompt = "Fix the date parser."
    page.send(task.prompt)
    row = "dsh-guard stopped this turn at 3 of 3 steps. Type /guard continue to go on."
    page.sees(row)
    page.send("/guard")
    page.sees("Turn 1: 3 of 3 steps; 3 of 40 tool calls; 330 tokens; task cost: ")
    page.send("/guard continue")
    page.sees("The parser is fixed")
    page.photograph(f"continue-{line}")

    assert (page.count(row), len(task.requests)) == (1, 5)
    assert "dsh-guard stopped" not in str(task.requests[-1].body)
    page.send("/guard sideways")
    page.sees("Type /guard alone, or with")
    page.tab.reload()
    page.sees(row)


def test_a_long_row_can_be_opened_to_read_it_whole(rig, page, line):
    rig.set(maxStalledSteps=1)
    page.send(rig.task(bash("echo 'a long command that prints the same words each time'")).prompt)
    page.tab.get_by_text("dsh-guard stopped this turn at 1 of 1 stalled steps.").click()

    page.tab.locator("pre", has_text="prints the same words each time").wait_for()
    page.photograph(f"opened-{line}")


def test_a_question_is_answered_in_the_page_with_no_window_and_across_an_engine_kill(
    rig, page, line
):
    rig.set(maxStepsPerTurn=2, onLimit="ask")
    task = rig.task(*[WORK] * 7, Reply("Half of it is done."))
    task.prompt = "Fix the date parser."
    page.send(task.prompt)
    page.sees("This turn is held at 2 of 2 steps. With no answer in 90 s, it stops.")
    page.photograph(f"question-{line}")
    page.answer("Allow more")
    page.sees("held at 3 of 3 steps")
    rig.kill_engine()
    asked_again(rig)
    page.sees("held at 3 of 3 steps")
    page.type_answer("lots")
    page.sees("“lots” is not an amount.")
    page.type_answer("４")
    page.sees("held at 7 of 7 steps")
    page.answer("Wrap up")

    page.sees("dsh-guard had this turn wrap up at 7 of 7 steps.")
    page.sees("Half of it is done.")
    assert len(task.requests) == 8


def test_an_answer_in_the_window_withdraws_the_question_and_closing_it_keeps_the_hold(
    rig, open_window, request
):
    rig.set(maxStepsPerTurn=2, onLimit="ask")
    user = open_window()
    page = request.getfixturevalue("page")
    task = rig.task(WORK)
    page.send(task.prompt)
    page.sees("held at 2 of 2 steps")
    user.press("Allow more: +1 step")
    page.sees("held at 3 of 3 steps")
    assert page.count("held at") == 1

    user.quit()
    asked_again(rig)
    page.answer("Stop")
    page.sees("dsh-guard stopped this task, as you asked.")
    assert len(task.requests) == 3


def test_a_subagents_question_stands_in_its_roots_conversation_as_plain_text(rig, page):
    rig.set(maxStalledSteps=2, onLimit="ask")
    child = rig.task(bash("echo '**bold** <b>tag</b> [link](x)'; false"))
    parent = rig.task(Reply(calls=[child.as_subagent()]), DONE)
    page.send(parent.prompt)
    page.sees("Subagent “helper” is held at 2 of 2 stalled steps")
    page.sees("**bold** <b>tag</b> [link](x)")
    page.answer("Stop")

    page.sees("dsh-guard stopped this task, as you asked.")
    assert (len(parent.requests), len(child.requests)) == (2, 3)


def test_continue_loads_a_session_after_dsh_has_been_restarted(rig, dsh, page, line, cli):
    rig.set(maxStepsPerTurn=1)
    task = rig.task(WORK, DONE)
    page.send(task.prompt)
    page.sees("dsh-guard stopped this turn")
    session = reports.status(rig.home)["lastStop"]["session"]
    web.end(dsh[0])
    web.serve(rig, line)
    onlooker = rig.onlooker(starting_dsh=False)
    onlooker.wait("state", lambda state: state["dsh"])

    assert cli("continue", session.removeprefix("session-")[:6]).stderr == ""
    assert onlooker.turn_ended(2, session)["end"] == "completed"
    assert len(task.requests) == 2


def test_a_stop_keeps_its_reason_on_live_when_a_restarted_dsh_goes_on(rig, dsh, page, line, cli):
    rig.set(maxStepsPerTurn=1)
    watching = rig.onlooker(starting_dsh=False)  # which keeps the engine alive
    page.send(rig.task(WORK, DONE).prompt)
    page.sees("dsh-guard stopped this turn")
    session = reports.status(rig.home)["lastStop"]["session"]
    web.end(dsh[0])
    watching.wait("state", lambda state: not state["dsh"])
    web.serve(rig, line)
    (later := rig.onlooker(starting_dsh=False)).wait("state", lambda state: state["dsh"])

    assert cli("continue", session).stderr == ""
    first = later.wait("meter", lambda meter: meter["turn"] == 1 and not meter["is_newest"])
    assert render(first["outcome"]) == "Stopped: 1 of 1 steps"


@pytest.mark.only_on("0.2")
def test_continue_says_that_a_session_is_archived(rig, page, cli):
    rig.set(maxStepsPerTurn=1)
    page.send(rig.task(WORK, DONE).prompt)
    page.sees("dsh-guard stopped this turn")
    session = reports.status(rig.home)["lastStop"]["session"]
    page.archive()

    refused = cli("continue", session)
    assert refused.returncode == 1 and "is archived" in refused.stderr


@pytest.mark.only_on("0.2")
def test_an_approval_shows_as_waiting_and_its_refusal_is_not_steered_past(
    rig, open_window, request
):
    rig.environment["DSH_PERMISSION_MODE"] = "workspace-write"
    user, page = open_window(), request.getfixturevalue("page")
    push = bash("echo push", sandbox_permissions="danger-full-access", justification="To push")
    page.send(rig.task(push, Reply("Now I will push another way.")).prompt)
    user.sees("Waiting for your answer in dsh: bash: echo push")
    (turn,) = reports.status(rig.home)["turns"]
    assert (turn["asksInDsh"], turn["slowTool"]) == ("bash: echo push", None)
    page.press("Reject")

    user.sees("✓ Completed")
    assert rig.judge.requests == []


@pytest.mark.only_on("0.2")
def test_a_prompt_that_falls_due_during_a_hold_runs_next_as_its_tasks_request(rig, page):
    rig.set(maxStepsPerTurn=2, onLimit="ask", askSeconds=4)
    onlooker, due = rig.onlooker(starting_dsh=False), rig.task(WORK, DONE)
    plan = "schedule_create", {"title": "CI", "prompt": due.prompt, "after_seconds": 2}
    page.send(rig.task(Reply(calls=[plan]), WORK).prompt)
    assert onlooker.wait("meter", lambda m: m["turn"] == 2 and m["end"])["request"] == due.prompt
