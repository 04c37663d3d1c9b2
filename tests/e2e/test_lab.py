"""The Judge lab in the window, with its calls made through the real dsh."""

import re
import threading

import pytest

from dsh_guard.engine.demo import run, scenes
from dsh_guard.engine.demo.model import Reply
from dsh_guard.engine.home import Home
from dsh_guard.engine.lab.cases import Case, ending_from
from dsh_guard.engine.lab.suggestion import REWRITER, is_held_out
from dsh_guard.engine.settings.schema import JUDGE_MODEL, JUDGE_PROMPT, JUDGE_PROVIDER
from tests.e2e.rig import DONE, PROMISE, WORK, Gate, said_by, write
from tests.gui.user import User


def outcomes(tab):
    """The Saved and Draft columns."""
    contents = tab.cases.table.contents
    return [[contents.index(row, c).data() for c in (2, 3)] for row in range(len(contents.rows))]


def test_the_lab_compares_two_prompts_through_dsh_and_pays_for_each_call_once(rig, open_window):
    user = open_window()
    crowd, lock = [0, 0], threading.Lock()
    together = threading.Barrier(4, timeout=20)

    def judge(request):
        with lock:
            crowd[0] += 1
            crowd[1] = max(crowd)
        if not rig.judge.requests:
            together.wait()
        with lock:
            crowd[0] -= 1
            rig.judge.requests.append(request)
        return Reply("true" if request.texts("system") == ["Always true."] else "false")

    rig.judge.answer = judge
    rig.dsh.start()
    tab = user.go("lab").judge
    user.press("Run all (30 calls)")
    user.sees("wrong steers 0 of 17 · missed 13 of 13")
    user.type(tab.editor.draft, "Always true.")
    user.press("Run selected (1 call)")
    user.press("Run all (29 calls)")
    user.sees("wrong steers 17 of 17 · missed 0 of 13")
    user.choose(tab.cases.filters, "Missed actions")
    assert outcomes(tab) == [["✗ finished", "✓ continue"]] * 13
    assert (len(rig.judge.requests), crowd[1]) == (60, 4)
    shown = tab.case.toPlainText()
    assert any(shown.endswith(one.texts("user")[0]) for one in rig.judge.requests[30:])
    assert "\nfalse\n" in shown and "\ntrue\n" in shown

    assert said_by(rig.run(rig.task(WORK, PROMISE)), "loop-continue") == [], "a draft is not live"
    user.press("Apply")
    assert len(said_by(rig.run(rig.task(WORK, PROMISE)), "loop-continue")) == 1


@pytest.mark.only_on("0.2")
def test_results_that_were_paid_for_outlast_the_window_and_dsh(rig, open_window):
    user = open_window()
    rig.run(rig.task(DONE))
    user.go("lab")
    user.press("Run all (30 calls)")
    user.sees("wrong steers 0 of 17 · missed 13 of 13")
    rig.quit_dsh()
    user.quit()

    later = open_window()
    later.sees("No dsh is running")
    later.sees("missed 13 of 13")
    rig.dsh.start()
    later.until(lambda: "No dsh is running" not in later.words())
    later.sees("Run all (0 calls)")


@pytest.mark.only_on("0.2")
def test_a_run_can_be_cancelled_and_test_judge_shows_route_answer_or_error(rig, open_window):
    user = open_window()
    assert rig.run(rig.task(DONE)).finish_reason == "completed"
    gate = Gate(Reply("true"))
    rig.judge.replies = [gate]
    user.go("lab")
    user.press("Run all (30 calls)")
    user.until(lambda: len(rig.judge.requests) == 4)
    user.sees("0 of 30 calls")
    user.press("Cancel")
    gate.open()
    user.sees("Run all (30 calls)")

    user.field(JUDGE_PROMPT)
    user.press("Test judge")
    user.sees("deepseek-official / deepseek-v4-flash answered “true”")
    assert len(rig.judge.requests) == 5
    rig.judge.replies = [Reply("Insufficient balance", status=402)]
    user.press("Test judge")
    user.sees("Insufficient balance")


@pytest.mark.only_on("0.2")
def test_a_run_stops_when_its_first_calls_fail_alike(rig, open_window):
    user = open_window()
    rig.judge.replies = [Reply("Insufficient balance", status=402)]
    rig.dsh.start()
    user.go("lab")
    user.press("Run all (30 calls)")
    user.sees("3 calls in a row failed alike on deepseek-official/")
    user.sees("Run all (30 calls)")
    assert "Insufficient balance" in user.words() and len(rig.judge.requests) <= 6


@pytest.mark.only_on("0.2")
def test_a_draft_tries_another_of_dshs_models_and_apply_saves_it(rig, open_window, store):
    user = open_window()
    rig.judge.answer = lambda r: Reply(str("pro" in r.body["model"]), input=1000, output=1)
    rig.run(rig.task(DONE))
    tab = user.go("lab").judge
    user.press("Choose the judge's model")
    user.until(lambda: tab.picker.choices.isVisible())
    user.choose(tab.picker.choices, "deepseek-official", "deepseek-v4-pro")
    tab.picker.choices.close()
    user.press("Run all (60 calls)")
    user.sees("Run all (0 calls)")

    costs = [line.partition("1,000 calls: ")[2] for line in user.words().splitlines()]
    saved, draft = (float(cost.lstrip("$¥")) for cost in costs if cost)
    assert 0 < saved < draft and "wrong steers 17 of 17" in user.words()
    assert store.load().base.values[JUDGE_MODEL] is None
    user.press("Apply")
    values = store.load().base.values
    assert (values[JUDGE_PROVIDER], values[JUDGE_MODEL]) == ("deepseek-official", "deepseek-v4-pro")


@pytest.mark.only_on("0.2")
def test_a_suggestion_becomes_a_draft_scored_on_unseen_cases_and_is_not_applied(rig, open_window):
    def answer(request):
        rig.judge.requests.append(request)
        (system,), (asked,) = request.texts("system"), request.texts("user")
        if system == REWRITER:
            return Reply("<prompt>Mind the later ones.</prompt>")
        return Reply(str(system == "Mind the later ones." and "Later" in asked))

    user, rig.judge.answer = open_window(), answer
    own = [
        Case(ending_from("", ["read"], f"{text} #{number}#"), label, "pasted")
        for number in range(24)
        for text, label in (("Later", "continue"), ("Over", "finished"))
    ]
    lab = user.workspace.lab
    lab.remove(case.id for case in lab.cases())
    lab.add(own)
    unseen = [case.ending["text"] for case in own if is_held_out(case)]
    later = sum("Later" in text for text in unseen)
    rig.dsh.start()
    tab = user.go("lab").judge
    user.press("Suggest a prompt…")
    assert rig.judge.requests == []
    user.press(f"Start (at most {4 * 48 - 2 * len(unseen) + 3} calls)")

    user.sees(f"puts right {later} and gets newly wrong 0. It does better than chance")
    for line in (f"missed {later} of {later}", f"missed 0 of {later}", "97 calls"):
        user.sees(line, user.dialog())
    (rewrite,) = [r for r in rig.judge.requests if r.texts("system") == [REWRITER]]
    assert len(rig.judge.requests) == 97 and not any(text in str(rewrite.body) for text in unseen)
    assert tab.editor.text() == "Mind the later ones." and tab.editor.draft.extraSelections()
    assert not rig.home.settings.exists()


LATER = [Case(ending_from("", ["read"], f"Later #{n}#"), "continue", "pasted") for n in range(15)]
UNSEEN = [case.ending["text"] for case in LATER if is_held_out(case)]


def suggesting(rig, user, answer):
    rig.judge.answer, lab = answer, user.workspace.lab
    lab.remove(case.id for case in lab.cases()), lab.add(LATER)
    rig.dsh.start(), user.go("lab")
    user.press("Suggest a prompt…"), user.press(re.compile("Start .*"))
    return user


@pytest.mark.only_on("0.2")
@pytest.mark.parametrize("fails_from", ["scoring", "testing"])
def test_a_suggestion_whose_provider_fails_says_so_and_keeps_what_won(rig, open_window, fails_from):
    def answer(request):
        (system,), (asked,) = request.texts("system"), request.texts("user")
        if system == REWRITER:
            return Reply("<prompt>Mind them.</prompt>")
        is_testing = any(text in asked for text in UNSEEN)
        if is_testing or (fails_from == "scoring" and system == "Mind them."):
            return Reply("No balance", status=402)
        return Reply(str(system == "Mind them."))

    user = suggesting(rig, open_window(), answer)
    tab = user.go("lab").judge

    user.sees("No balance", user.dialog())
    has_won = fails_from == "testing"
    assert ("is now the draft, untested" in user.words(user.dialog())) == has_won
    assert (tab.editor.text() == "Mind them.") == has_won


@pytest.mark.only_on("0.2")
def test_cancelling_a_suggestion_after_calls_have_failed_leaves_the_draft(rig, open_window):
    gate = Gate(Reply("true"))

    def answer(request):
        (system,), (asked,) = request.texts("system"), request.texts("user")
        if system == REWRITER:
            return Reply("<prompt>Mind them.</prompt>")
        if any(text in asked for text in UNSEEN):
            return gate() if system == "Mind them." else Reply("No balance", status=402)
        return Reply(str(system == "Mind them."))

    user = suggesting(rig, open_window(), answer)
    tab = user.go("lab").judge
    draft = tab.editor.text()

    user.until(lambda: tab.runner.run.trouble and tab.runner.is_running)
    user.press("Cancel", user.dialog())
    assert tab.editor.text() == draft and not tab.runner.is_running
    gate.open()


@pytest.mark.only_on("0.2")
def test_losing_dsh_during_a_run_is_not_held_against_the_judge(rig, open_window):
    user, gate = open_window(), Gate(Reply("true"))
    rig.judge.replies = [gate]
    rig.dsh.start()
    user.go("lab")
    user.press("Run all (30 calls)")
    user.until(lambda: len(rig.judge.requests) == 4)
    user.desktop.set_language("zh")
    user.sees("Changing the language cancels the lab's run", user.dialog())
    user.press("Cancel", user.dialog())
    user.desktop.switch_home(Home(rig.home.path.with_name("other")))
    user.sees("Switching homes cancels the lab's run", user.dialog())
    user.press("Cancel", user.dialog())
    user.desktop.quit()
    user.sees("Quitting cancels the lab's run", user.dialog())
    user.press("Cancel", user.dialog())
    assert not user.wants_to_quit
    rig.quit_dsh()
    user.sees("No dsh is running")
    gate.open()
    assert rig.command("status")["state"]["judge_failures"] == []
    rig.run(rig.task(DONE))
    user.until(lambda: "No dsh is running" not in user.words())
    assert "The last run was cut short" in user.words()


@pytest.mark.only_on("0.2")
def test_a_rewrite_that_draws_no_verdicts_is_dropped_and_the_suggestion_goes_on(rig, open_window):
    rewrites = iter(["Ramble.", "Always true.", "Ramble on."])

    def answer(request):
        (system,) = request.texts("system")
        if system == REWRITER:
            return Reply(f"<prompt>{next(rewrites)}</prompt>")
        return Reply("Hmm." if "Ramble" in system else str(system == "Always true."))

    user, rig.judge.answer = open_window(), answer
    user.workspace.lab.add(
        [Case(ending_from("", ["read"], f"Later {n}"), "continue", "pasted") for n in range(30)]
    )
    rig.dsh.start()
    tab = user.go("lab").judge
    user.press("Suggest a prompt…")
    user.press(re.compile("Start.*"), user.dialog())
    user.sees("The suggestion is now the draft")
    assert tab.editor.text() == "Always true."


@pytest.mark.only_on("0.2")
def test_a_steer_is_tried_after_its_cost_is_told_can_be_cancelled_and_is_scored_both_ways(
    rig, open_window
):
    user, gate = open_window(), Gate(DONE)
    tasks = [rig.task(WORK, last) for last in (Reply("Which file?"), DONE, PROMISE)]
    for task in tasks:
        rig.run(task, task.prompt)
    rig.quit_dsh()
    rig.run(rig.task(DONE))
    lab = user.go("lab")
    lab.tabs.setCurrentWidget(tab := lab.steer)
    user.press("Add from History")
    user.until(lambda: len(tab.pairs) == 3)
    for key in "cff":
        tab.cases.table.setFocus()
        user.qtbot.keyClick(tab.cases.table, key)
    user.type(tab.editor.draft, "Go on, unless you are through.")

    for task in tasks:
        task.replies = [gate]
    user.press("Try a sample (6 calls)…")
    user.sees("Calls: 6\nTokens: 12.7k\nEstimated cost: $0.0", user.dialog())
    assert [len(task.requests) for task in tasks] == [2, 2, 2]
    user.press("Start", user.dialog())
    user.until(lambda: len(tasks[2].requests) == 4)
    user.press("Cancel")
    gate.open()

    def obeys(request):
        stays = "unless" in request.texts("user")[-1] and PROMISE.text not in str(request.body)
        return Reply("I am through.") if stays else Reply(calls=[write("tried.out")])

    assert [len(task.requests) for task in tasks] == [2, 2, 4]
    for task in tasks:
        task.answer = obeys
    user.press("Try a sample (6 calls)…")
    user.press("Start", user.dialog())
    user.sees("Try a sample (0 calls)…")
    for stays in (0, 1):
        user.sees(
            f"acts on 1 of 1\nFinished: stays put on {stays} of 1\n"
            f"Questions: stays put on {stays} of 1"
        )
    assert outcomes(tab) == [["✓ acts", "✓ acts"], *[["✗ acts", "✓ stays put"]] * 2]
    tab.cases.table.selectRow(2)
    assert "→ write: tried.out" in (shown := tab.case.toPlainText()) and "I am through." in shown
    assert not (rig.project / "tried.out").exists()


def test_the_demo_has_a_steer_to_try_and_a_prompt_to_suggest_and_calls_both_scripted(
    qapp, qtbot, monkeypatch
):
    monkeypatch.setattr(scenes, "STEP_SECONDS", 0.02)
    monkeypatch.setattr(run, "PAUSE_SECONDS", 1)
    with run.Demo() as demo:
        user, failures = User(demo.home, qapp, qtbot, is_demo=True), []
        try:
            demo.start(failures.append)
            cases = user.workspace.lab.cases
            user.until(lambda: len({one.label for one in cases() if not one.is_example}) == 2)
            lab = user.go("lab")
            user.press("Suggest a prompt…")
            user.press(re.compile("Start.*"), dialog := user.dialog())
            user.sees("Scripted: no real model", dialog)
            user.sees("The suggestion is now the draft", dialog)
            assert "announce an action too" in lab.judge.editor.text()
            user.press("Close", dialog)

            lab.tabs.setCurrentWidget(lab.steer)
            user.sees("scripted model")
            user.press(re.compile("Try a sample.*"))
            user.press("Start", user.dialog())
            user.sees("Should continue: acts on 1 of 1")
        finally:
            demo.stop()
            user.quit()
    assert failures == []
