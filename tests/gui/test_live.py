from contextlib import closing

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QSystemTrayIcon

from dsh_guard.engine import reports
from dsh_guard.engine.dsh import connection
from dsh_guard.engine.guards import enforcement
from dsh_guard.engine.protocol.commands import PauseSession
from dsh_guard.engine.settings.schema import CALLS, DEBUG, ON_LIMIT, STEPS, TOKENS
from dsh_guard.gui.shell.alerts import Alerts
from dsh_guard.gui.shell.tray import Tray
from dsh_guard.gui.widgets.words import compact
from tests.engine.events import call, event, message, request, returned
from tests.engine.fake_bridge import FakeBridge
from tests.gui.test_tasks import begin, emit, hold, point_at


def notifications(user):
    alerts, bodies = Alerts(user.workspace.turns, user.window), []
    alerts.raised.connect(lambda title, body: bodies.append(body))
    return bodies


def figures(user):
    return {name: reading.figure() for name, reading in user.gauges().items()}


def test_a_meter_fills_and_stays_to_say_why_the_turn_ended(user, store, bridge):
    store.save({STEPS: 2})
    bridge.step(), bridge.call("a")
    user.sees("Step 1 · read, ")
    assert figures(user) == {
        "steps": "1 / 2",
        "calls": "1 / 40",
        "task_cost": "no price",
        "steers": "0 / 10",
    }

    assert [bridge.step(), bridge.step()] == ["admit", "reject"]
    bridge.end("blocked")
    user.sees("Stopped: 2 of 2 steps")
    assert "Stop now" not in user.words()


def test_watching_only_is_made_plain_and_overshoot_shows_its_number(user, store, bridge):
    store.save({STEPS: 2, ON_LIMIT: "watch"})
    for _ in range(3):
        bridge.step()
    user.until(lambda: figures(user)["steps"] == "3 / 2")
    user.sees("Watching only: no limit is enforced.")
    user.sees("No limit is enforced.", user.window.status)

    user.press("Enforce limits")
    assert bridge.step() == "reject"


def test_missing_usage_shows_as_unknown(user, store, bridge):
    store.save({TOKENS: 5000})
    bridge.emit(event("step/start"), message("Hello"))
    user.until(
        lambda: (
            "tokens" in figures(user)
            and user.gauges()["tokens"].note == "unknown for 1 of the steps"
        )
    )
    assert figures(user)["tokens"] == "unknown / 5,000"
    bridge.step()
    user.until(lambda: figures(user)["tokens"] == "≥ 10 / 5,000")


def test_a_meter_follows_an_edit_while_its_turn_is_between_steps(user, store, bridge):
    bridge.step()
    user.until(lambda: figures(user)["steps"] == "1 / 24")
    store.save({STEPS: 7})
    user.until(lambda: figures(user)["steps"] == "1 / 7")


def test_a_window_that_attaches_sees_a_turn_that_is_between_steps(home, engine, open_window):
    with closing(FakeBridge(home)) as bridge:
        bridge.step()
        assert bridge.ask("tool", callId="b", name="read") == "admit"  # the engine has read it all
        user = open_window()
        user.until(lambda: figures(user)["steps"] == "1 / 24")


def test_the_timeline_can_be_read_by_keyboard(user, store, bridge):
    store.save({CALLS: 1})
    bridge.step(), bridge.call("a"), bridge.call("b"), bridge.step()
    timeline = user.detail().timeline
    user.until(lambda: figures(user)["steps"] == "2 / 24")
    timeline.setFocus()
    user.qtbot.keyClick(timeline, Qt.Key.Key_Left)
    assert (
        timeline.caption()
        == "Step 1 · Tool call denied: 1 of 1 tool calls · read x2 · 10 fresh · 0 cached"
    )


def test_allow_more_raises_the_fullest_limit_by_the_stated_amount(user, store, bridge):
    store.save({STEPS: 4})
    bridge.step()
    user.press("Allow more: +2 steps")
    user.until(lambda: figures(user)["steps"] == "1 / 6")


def test_pauses_are_shown_until_they_end(user, store, bridge):
    store.save({STEPS: 1})
    bridge.step()
    user.press("Pause limits")
    user.sees("Limits are paused until these sessions close")
    assert bridge.step() == "admit"
    user.press("Resume limits")
    user.press("Pause limits for an hour")
    user.sees("They come back in 59 min")
    assert bridge.step() == "admit"
    user.press("Resume limits")
    user.sees("Guarding 1 dsh process")
    assert bridge.step() == "reject"


def test_debug_shows_earlier_evaluations_and_a_verdict_is_labelled_in_one_click(
    user, store, bridge
):
    bridge.step(), bridge.call("a"), bridge.step("Now <b>I</b> edit.")
    bridge.ask("stopping", running=[])
    user.sees("Judge: should continue")
    user.press("Debug")
    assert store.load().base.values[DEBUG] is True
    log = user.go("live").debug_log.view
    user.until(lambda: "Raw answer: true" in log.toPlainText())
    assert "Now <b>I</b> edit." in log.toPlainText()
    assert "turn 1, step 2 · Judge: should continue" in log.toPlainText().rstrip().splitlines()[-1]

    user.press("Finished")
    case = user.workspace.lab.cases()[0]
    assert (case.ending["text"], case.label, case.origin) == (
        "Now <b>I</b> edit.",
        "finished",
        "live",
    )


def test_debug_opens_at_its_newest_evaluation(user, bridge):
    for number in range(2, 12):
        bridge.step(), bridge.call("a"), bridge.step("Done."), bridge.ask("stopping", running=[])
        bridge.end("completed"), bridge.emit(event("turn/start", turn=number))
    user.until(lambda: len(user.workspace.turns.evaluations) == 10)
    user.press("Debug")
    bar = user.until(lambda: user.go("live").debug_log).view.verticalScrollBar()
    user.until(lambda: 0 < bar.value() == bar.maximum())


def test_outside_text_is_never_markup(user, bridge):
    bridge.emit(event("session/title", title="<img src=x>"))
    bridge.emit(event("turn/end", reason={"kind": "error", "error": {"message": "<h1>{boom}"}}))
    user.sees("Failed: <h1>{boom}")
    assert user.detail().title.text() == "<img src=x>"
    for page in ("settings", "lab", "history"):
        user.go(page)
    assert {label.textFormat() for label in user.window.findChildren(QLabel)} == {
        Qt.TextFormat.PlainText
    }


@pytest.mark.parametrize(
    ("title", "shown"), [("a\u202eb\u2067", "ab"), ("שלום", "\u2068שלום\u2069")]
)
def test_a_title_cannot_reorder_the_words_around_it(user, store, bridge, title, shown):
    bridge.emit(event("session/title", title=title))
    user.press("Pause limits")
    user.sees(f"until these sessions close: {shown}\n")
    user.until(lambda: user.detail().title.text() == shown)


def test_the_user_is_alerted_once_when_a_turn_nears_its_limit_and_when_it_stops(
    user, store, bridge
):
    alerts = []
    user.desktop.alerts.raised.connect(lambda title, body: alerts.append(body))
    store.save({STEPS: 5})
    for step in range(1, 6):
        bridge.step()
        user.until(lambda s=step: figures(user)["steps"] == f"{s} / 5")
    bridge.step(), bridge.end("blocked")
    user.sees("Stopped")
    assert alerts == ["Near its limit. Steps: 4 / 5", "Stopped: 5 of 5 steps"]


def test_the_mini_meter_stays_on_top_and_leads_back_to_the_window(user, bridge):
    bridge.step()
    user.choose(user.window.sidebar.options, "Shrink")
    mini = user.desktop.mini
    user.until(lambda: mini.gauge.reading.figure() == "1 / 24")
    assert mini.windowFlags() & Qt.WindowType.WindowStaysOnTopHint and not user.window.isVisible()
    user.press("Open", mini)
    assert user.window.isVisible() and not mini.isVisible()


@pytest.mark.parametrize(
    ("number", "text"),
    [(9999, "9,999"), (12_340, "12.3k"), (999_499, "999k"), (999_600, "1M"), (5_700_000, "5.7M")],
)
def test_large_numbers_are_shortened(number, text):
    assert compact(number) == text


def test_a_stopped_turn_offers_to_pause_its_session_for_the_next_one(user, store, bridge):
    store.save({STEPS: 1})
    bridge.step(), bridge.step(), bridge.end("blocked")
    user.press("Pause this session's limits")
    user.sees("Limits are paused")
    bridge.emit(event("turn/start", turn=2))
    assert [bridge.step(), bridge.step()] == ["admit", "admit"]


def test_status_and_doctor_tell_of_a_pause(user, bridge, cli):
    user.press("Pause limits for an hour")
    user.sees("They come back")
    assert all("All limits are paused until" in cli(name).stdout for name in ("status", "doctor"))


@pytest.mark.qt_log_ignore(".*systemTrayWindowChanged.*", extend=True)  # offscreen has no tray
def test_with_a_tray_the_window_closes_to_it_and_a_stop_is_notified(
    open_window, home, store, monkeypatch
):
    notified = []
    monkeypatch.setattr(QSystemTrayIcon, "isSystemTrayAvailable", lambda: True)
    monkeypatch.setattr(Tray, "showMessage", lambda tray, title, body, icon: notified.append(body))
    store.save({STEPS: 1})
    user = open_window()
    user.choose(user.window.sidebar.options, "Close to the tray")
    user.window.close()
    assert not user.window.isVisible() and not user.wants_to_quit

    with closing(FakeBridge(home)) as bridge:
        bridge.step()
        user.until(lambda: user.desktop.tray.toolTip() == "Fullest turn. Steps: 1 / 1")
        bridge.step(), bridge.end("blocked")
        user.until(lambda: "Stopped: 1 of 1 steps" in notified)
        begin(bridge, "calm")
        user.until(lambda: len(user.workspace.turns.tasks) == 2)
        user.desktop.tray.messageClicked.emit()
        user.sees("Stopped: 1 of 1 steps", user.detail())


def test_a_stop_of_the_users_own_is_not_notified(user, bridge):
    bodies = notifications(user)
    bridge.step()
    user.press("Stop now")
    user.until(lambda: bridge.step() != "admit")
    bridge.end("aborted")
    user.sees("Stopped by you")
    assert bodies == []


def test_the_mini_meter_shows_the_hold_that_ends_first_counts_the_rest_and_opens_on_it(
    user, store, bridge
):
    bridge.step(), user.detail()
    user.choose(user.window.sidebar.options, "Shrink")
    mini = user.desktop.mini
    for name, seconds in (("later", 900), ("sooner", 300), ("last", 1000)):
        store.save({STEPS: 1, ON_LIMIT: "ask", "turn-budget.askSeconds": seconds})
        hold(bridge, name)
        user.until(lambda name=name: user.workspace.turns.meters.get((name, 1), {}).get("hold"))
    point_at(mini, False)
    user.until(lambda: mini.title.text() == "sooner")
    assert "2 more waiting" in user.words(mini)
    user.press("Open", mini)
    user.until(lambda: user.detail().title.text() == "sooner")


def test_after_its_turn_has_ended_the_mini_meter_says_whether_dsh_is_guarded(user, bridge, home):
    bridge.step(), bridge.end("completed")
    user.choose(user.window.sidebar.options, "Shrink")
    user.sees("✓ Completed", mini := user.desktop.mini), user.sees("Guarding 1 dsh", mini)
    connection.disconnect(home)
    user.sees("Disconnected", mini)


def test_a_stall_fills_its_gauge_and_its_stop_is_notified_as_plain_text(user, store, bridge):
    store.save({"turn-budget.maxStalledSteps": 2, "turn-budget.maxStepsPerTask": 9})
    bodies = notifications(user)
    while bridge.step() == "admit":
        bridge.emit(call("a", "bash", {"command": "cat <b>"}), returned("a", "same"))
    bridge.end("blocked")
    user.sees("Stopped: 2 of 2 stalled steps, repeating “bash: cat <b>”")
    assert [figures(user)[name] for name in ("task_steps", "stalled")] == ["3 / 9", "2 / 2"]
    assert bodies[-1].endswith("cat ‹b›”")


def test_a_slow_tool_is_shown_and_notified_once(user, bridge, monkeypatch, home):
    monkeypatch.setattr(enforcement, "SLOW_TOOL_SECONDS", 0.3)
    bodies = notifications(user)
    bridge.step(), bridge.emit(call("a", "bash", {"command": "npm test"}))
    user.sees("Still running: bash: npm test")
    assert reports.status(home)["turns"][0]["slowTool"] == "bash: npm test"
    bridge.emit(returned("a", "ok"))
    user.sees("waiting for the model")
    assert bodies == ["Running for over five minutes: bash: npm test"]


def test_a_long_wait_for_an_approval_is_notified_beside_a_slow_tool(
    user, bridge, monkeypatch, home
):
    monkeypatch.setattr(enforcement, "SLOW_TOOL_SECONDS", 0.3)
    bodies = notifications(user)
    bridge.step(), bridge.emit(call("a", "bash", {"command": "make"}))
    user.until(lambda: bodies)
    bridge.emit(call("b", "bash", {"command": "push"}), event("approval/asked", id="x", callId="b"))
    user.until(lambda: bodies[1:] == ["Waiting for your answer in dsh: bash: push"])
    (turn,) = reports.status(home)["turns"]
    assert (turn["slowTool"], turn["asksInDsh"]) == ("bash: make", "bash: push")


def test_a_turn_that_leaps_past_a_limit_is_notified_before_any_stop(user, store, bridge):
    store.save({TOKENS: 10_000})
    bodies = notifications(user)
    bridge.step()
    begin(bridge, "leaps", *request(input=5000))
    user.until(lambda: ("leaps", 1) in user.workspace.turns.meters)
    emit(bridge, "leaps", *request(input=6000))
    user.until(lambda: bodies == ["Near its limit. Tokens: 11k / 10k"])


def test_a_command_that_works_for_one_session_leaves_anothers_error(user, bridge):
    bridge.step(), user.detail()
    done = []
    for session in ("gone", "s"):
        user.workspace.link.request(user.window, PauseSession(session, True), done.append)
    user.until(lambda: done)
    assert "That session has closed" in user.words()
