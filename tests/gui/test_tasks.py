"""Live with several tasks: the list, the detail, the banners, and coming back."""

import threading
import time
from contextlib import closing
from types import SimpleNamespace

import pytest
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt
from PySide6.QtGui import QEnterEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMessageBox, QPushButton

from dsh_guard.engine import amounts
from dsh_guard.engine.dsh import connection
from dsh_guard.engine.history import store as history
from dsh_guard.engine.home import Home
from dsh_guard.engine.phrases import GuardError, render
from dsh_guard.engine.protocol.commands import CaughtUp, Grant, Stop
from dsh_guard.engine.settings.schema import CURRENCY, ON_LIMIT, PRICES, STEPS
from dsh_guard.engine.speech.wishes import Wish
from dsh_guard.engine.spending import listed
from dsh_guard.engine.views.tasks import LIVE_TASKS
from dsh_guard.gui.live.actions import TurnActions
from dsh_guard.gui.live.board import Board
from dsh_guard.gui.models import away
from dsh_guard.gui.models.link import Lost
from dsh_guard.gui.models.preferences import Preferences
from dsh_guard.gui.widgets import seconds
from tests.engine.events import call, event, header, message, request, returned, route, said, usage
from tests.engine.fake_bridge import FakeBridge
from tests.gui.user import cells
from tests.waiting import PATIENCE, Onlooker, client_of

DAY = "turn-budget.maxCostPerDay"
TITLE, STATE, METER, COST, NOW = 0, 2, 3, 4, 5


def emit(bridge, name, *events):
    timed = [one | {"time": time.time() * 1000} for one in events]
    bridge.send({"type": "events", "session": name, "events": timed})


def begin(bridge, name, *events, parent=None):
    more = {"origin": "subagent", "parentSession": parent} if parent else {}
    bridge.send({"type": "session", "header": header(name, **more)})
    emit(bridge, name, event("session/title", title=name), event("turn/start", turn=1), *events)
    bridge.send({"type": "synced", "session": name})


def end(bridge, name):
    emit(bridge, name, event("turn/end", reason={"kind": "completed"}))


def hold(bridge, name):
    begin(bridge, name, *request(input=1))
    bridge.send(
        {"type": "hook", "id": hash(name) % 999, "hook": "step", "session": name, "sources": []}
    )


def point_at(widget, inside=True):
    widget.setAttribute(Qt.WidgetAttribute.WA_UnderMouse, inside)
    if not inside:
        QApplication.sendEvent(widget, QEvent(QEvent.Type.Leave))


def touch(user, idle_seconds):
    user.workspace.away.idle_seconds = idle_seconds
    QTest.keyClick(user.window.windowHandle(), Qt.Key.Key_Shift)


def leave(user):
    touch(user, 0)
    user.until(lambda: user.workspace.away.is_away)


@pytest.fixture
def board(user, bridge):
    bridge.emit(event("session/title", title="s"))
    user.until(lambda: user.detail().title.text() == "s")
    return user.go("live").board


def guard_says(user, session):
    with client_of(user.workspace.home, "command") as client:
        return render(client.request(Grant(session, Wish("show")))["words"])


def shows(user, tree, titles):
    user.until(lambda: cells(tree, TITLE) == titles)


def test_a_task_is_one_row_with_its_subagents_and_goal_rounds_folded_under_it(user, bridge, board):
    tree = board.list.tree
    begin(bridge, "goal", route(), *request(input=1_000_000))
    begin(bridge, "helper", *request(input=1), parent="goal")
    for number in (2, 3):
        end(bridge, "goal")
        emit(bridge, "goal", event("turn/start", turn=number))
        bridge.ask("step", session="goal", sources=[{"kind": "goal"}])
        emit(bridge, "goal", *request(input=1))
    emit(bridge, "goal", call("c", "bash", {"command": "npm test"}))
    shows(user, tree, ["s", "goal · 3 turns"])
    user.until(lambda: cells(tree, NOW)[1].startswith("subagents: 1 · bash: npm test, "))
    row = cells(tree)[1]
    assert row[1:4] == ["shop", "● Running", "Steps 1 / 24"] and row[COST] in ("≥ $0.15", "≥ $0.30")

    tree.items()[1].setExpanded(True)
    rounds = [f"Turn {number}, a goal round" for number in (2, 3)]
    shows(user, tree.items()[1], ["Turn 1", "Subagent: helper", *rounds])
    assert cells(tree.items()[1], COST)[0] in ("$0.15", "$0.30")
    tree.setCurrentItem(tree.items()[1].items()[1])
    assert board.detail.title.text() == "goal · Subagent: helper"


def test_a_goals_activity_runs_through_its_rounds_on_live_and_in_history(user, bridge, board):
    begin(bridge, "goal", *request(input=1), call("a", "bash", {"command": "ls"}))
    for number in (2, 3):
        end(bridge, "goal")
        emit(bridge, "goal", event("turn/start", turn=number))
        bridge.ask("step", session="goal", sources=[{"kind": "goal"}])
        emit(bridge, "goal", event("step/start"), message("Waiting.", usage=usage(1)))
    emit(bridge, "goal", event("goal/change", operation="complete")), end(bridge, "goal")
    rounds = [f"Turn {number}, a goal round · “Waiting.”" for number in (2, 3)]
    user.until(lambda: cells(board.list.tree, STATE)[1:] == ["✓ Completed"])
    goal = board.list.tree.items()[1]
    board.list.tree.setCurrentItem(goal)
    user.until(lambda: cells(board.detail.activity, 0) == ["Turn 1", "1", *rounds])
    goal.setExpanded(True)
    board.list.tree.setCurrentItem(goal.items()[0])
    assert cells(board.detail.activity, 1) == ["bash: ls"]

    past = user.go("history").tasks
    user.sees("Turns: 3")
    past.tree.setCurrentItem(past.tree.items()[0])
    user.until(lambda: cells(past.detail.activity, 0) == ["Turn 1", "1", *rounds])


def test_a_goal_keeps_its_rounds_and_the_users_place_when_a_round_or_a_subagent_takes_over(
    user, bridge, board
):
    calls = [
        one for n in range(40) for one in (call(f"c{n}", "read", {}), returned(f"c{n}", str(n)))
    ]
    bridge.step(), bridge.emit(*calls)
    activity, bar = board.detail.activity, board.detail.activity.verticalScrollBar()
    user.until(lambda: len(activity.items()) == 40 and bar.value())
    bar.triggerAction(bar.SliderAction.SliderToMinimum)
    bridge.end("completed"), bridge.emit(event("turn/start", turn=2))
    assert bridge.ask("step", sources=[{"kind": "goal"}]) == "admit"
    user.until(lambda: cells(activity, 0)[-1] == "Turn 2, a goal round")
    begin(bridge, "helper", *request(input=1), call("h", "grep", {}), parent="s")
    bridge.end("completed")
    user.until(lambda: cells(activity, 0)[-3:] == ["Turn 2, a goal round", "Subagent: helper", "1"])
    assert (len(activity.items()), bar.value()) == (44, 0)


def test_history_shows_the_meters_as_they_stood_whatever_the_limits_are_now(user, bridge, store):
    bridge.step(), bridge.step(), bridge.end("completed")
    user.until(lambda: user.workspace.turns.last_ended())
    store.save({STEPS: 5})
    past = user.go("history").tasks
    user.until(past.tree.items)
    past.tree.setCurrentItem(past.tree.items()[0])
    steps = past.detail.gauges.gauges["steps"]
    user.until(lambda: steps.isVisible() and steps.reading.figure() == "2 / 24")
    assert "task_cost" not in past.detail.gauges.gauges  # History prices it afresh, in the facts


def test_twelve_tasks_fit_in_the_default_window(user, bridge, board):
    user.window.resize(1080, 760)
    for number in range(11):
        begin(bridge, f"t{number}")
    tree = board.list.tree
    user.until(lambda: len(tree.items()) == 12)
    user.until(lambda: tree.viewport().rect().contains(tree.visualItemRect(tree.items()[-1])))
    assert tree.verticalScrollBar().value() == 0 and board.detail.activity.height() > 100


@pytest.mark.parametrize("how", ["scrolling", "others ending"])
def test_a_row_that_comes_into_view_is_up_to_date(user, bridge, board, how):
    tree, names = board.list.tree, [f"t{number}" for number in range(40)]
    for name in names:
        begin(bridge, name)
    user.until(lambda: len(tree.items()) == 41 and tree.verticalScrollBar().maximum())
    last = tree.items()[-1]
    name = user.workspace.turns.tasks[last.value].root["session"]
    emit(bridge, name, *request(input=1), *request(input=1))
    user.until(lambda: user.workspace.turns.meters[name, 1]["used"]["steps"] == 2)
    if how == "scrolling":
        tree.scrollToBottom()
        assert last.cells[METER].text == "Steps 2 / 24"
    else:
        for other in set(names) - {name}:
            end(bridge, other)
        user.until(lambda: tree.items()[1] is last)
        assert last.cells[METER].text == "Steps 2 / 24"


def test_a_task_that_is_let_go_of_under_the_pointer_still_shows_how_it_ended(user, bridge, board):
    tree, names = board.list.tree, [f"t{number}" for number in range(LIVE_TASKS + 30)]
    for name in names:
        begin(bridge, name)
    user.until(lambda: len(tree.items()) == len(names) + 1)
    point_at(tree)
    for name in reversed(names):
        end(bridge, name)
    user.until(lambda: len(user.workspace.turns.running()) == 1)
    user.sees(f"Completed: {LIVE_TASKS} · older tasks are in History")
    tree.scrollToBottom()
    assert set(cells(tree, STATE)[1:]) == {"✓ Completed"}
    tree.setCurrentItem(tree.items()[-1])
    assert board.detail.title.text() == cells(tree, TITLE)[-1] != "s"


def test_a_turn_keeps_its_row_when_a_message_typed_into_it_begins_a_task(user, bridge, board):
    point_at(board.list.tree)
    (before,) = board.list.rows
    bridge.step()
    assert bridge.ask("step", sources=[{"kind": "user"}]) == "admit"
    user.until(lambda: before not in user.workspace.turns.tasks)
    assert list(board.list.rows) == list(user.workspace.turns.tasks) == [board.list.chosen_task()]


def test_an_ended_tasks_amounts_follow_the_prices_and_its_other_limits_stay(
    user, bridge, board, store
):
    store.save({DAY: 100})
    bridge.ask("step", sources=[]), emit(bridge, "s", route("own"), *request(input=1_000_000))
    bridge.end("completed"), bridge.send({"type": "closed", "session": "s"})
    user.until(lambda: user.workspace.turns.last_ended())
    assert cells(board.list.tree, COST) == ["no price"]
    store.save({PRICES: {"own": {"input": 2, "output": 0}}, STEPS: 5})
    user.until(lambda: cells(board.list.tree, COST) == ["$2.00"])
    store.save({CURRENCY: "CNY", PRICES: {"own": {"input": 14, "output": 0}}})
    user.until(lambda: cells(board.list.tree, COST) == ["¥14.00"])
    store.save({DAY: 150})
    user.until(lambda: user.workspace.turns.day["cap"] == amounts.amount(150))
    user.go("settings")
    figures = {name: one.figure() for name, one in user.gauges().items()}
    assert (figures["task_cost"], figures["steps"]) == ("¥14.00", "1 / 24")
    assert "day_cost" not in figures
    with closing(Onlooker(user.workspace.home)) as later:
        assert later.ended()["cost"] == [amounts.amount(14), 0]
    store.save({CURRENCY: "USD"})
    user.until(lambda: "day_cost" in user.gauges())
    user.until(lambda: user.gauges()["day_cost"].figure() == "$14.00 / $150.00")


def test_the_meters_of_totals_are_partial_for_what_an_earlier_round_left_unreported(
    user, bridge, board, store
):
    store.save({DAY: 100, PRICES: {"own": {"input": 2, "output": 0}}})
    store.save({"turn-budget.maxProviderTokensPerSession": 5_000_000})
    emit(bridge, "s", route("own"), event("step/start"), message("No usage.")), end(bridge, "s")
    emit(bridge, "s", event("turn/start", turn=2))
    bridge.ask("step", sources=["goal"]), emit(bridge, "s", *request(input=1_000_000))
    user.sees("Today: ≥ $2.00")
    user.until(lambda: user.gauges()["task_cost"].figure() == "≥ $2.00")
    user.until(lambda: user.gauges()["day_cost"].figure() == "≥ $2.00 / $100.00")
    assert user.gauges()["session_tokens"].figure() == "≥ 1M / 5M"


def test_a_partial_total_is_marked_wherever_it_is_shown(user, bridge, board, store):
    store.save({DAY: 100, PRICES: {"own": {"input": 2, "output": 0}}})
    store.save({"turn-budget.maxCostPerTask": 4})
    emit(bridge, "s", route("own"), event("step/start"), message("No usage.")), end(bridge, "s")
    emit(bridge, "s", event("turn/start", turn=2))
    bridge.ask("step", sources=["goal"]), emit(bridge, "s", *request(input=1_000_000))
    row = ["Task cost ≥ $2.00 / $4.00", "≥ $2.00"]
    user.until(lambda: cells(board.list.tree)[0][METER:NOW] == row)
    user.choose(user.window.sidebar.options, "Shrink")
    assert user.desktop.mini.gauge.reading.figure() == "≥ $2.00 / $4.00"
    user.press("Open", user.desktop.mini)

    assert guard_says(user, "s").endswith(
        "at least $2.00 of $4.00 for the task; at least $2.00 of $100.00 today; 1,000,000 tokens. "
        "“At least” leaves out steps with no reported usage."
    )
    store.save({"turn-budget.maxCostPerTask": None})
    user.until(lambda: "task cost: ≥ $2.00" in guard_says(user, "s"))

    end(bridge, "s")
    user.until(lambda: not user.workspace.turns.running())
    past = user.go("history").tasks
    user.until(lambda: any("≥ $2.00" in row for row in cells(past.tree)))
    past.tree.setCurrentItem(past.tree.items()[0])
    user.until(
        lambda: past.detail.gauges.gauges["day_cost"].reading.figure() == "≥ $2.00 / $100.00"
    )


def test_what_another_task_left_unpriced_marks_the_days_meter_and_not_the_tasks(
    user, bridge, board, store
):
    store.save({DAY: 3, PRICES: {"own": {"input": 2, "output": 0}}})
    emit(bridge, "s", route("nameless"), *request(input=10)), end(bridge, "s")
    begin(bridge, "next", route("own"), *request(input=1_000_000))
    user.until(lambda: sorted(cells(board.list.tree, COST)) == ["$2.00", "no price"])
    user.choose(user.window.sidebar.options, "Shrink")
    assert user.desktop.mini.title.text() == "next"
    gauge = user.desktop.mini.gauge
    user.until(lambda: gauge.reading.figure() == "≥ $2.00 / $3.00")
    assert gauge.reading.note == "a model has no price"
    assert guard_says(user, "next").endswith(
        "at least $2.00 of $3.00 today; 1,000,000 tokens; task cost: $2.00. "
        "“At least” leaves out a model with no price."
    )

    store.save({PRICES: {name: {"input": 2, "output": 0} for name in ("own", "nameless")}})
    user.until(lambda: gauge.reading.figure() == "$2.00 / $3.00")
    assert "leaves out" not in guard_says(user, "next")


def test_guard_never_calls_a_turn_without_usage_free(user, bridge, store):
    emit(bridge, "s", route("deepseek-flash"), event("step/start"), message("No usage."))
    user.until(lambda: "tool calls; task cost: unknown." in guard_says(user, "s"))
    store.save({"turn-budget.maxCostPerTask": 5, "turn-budget.maxProviderTokensPerTurn": 900})
    wanted = "at least 0 of 900 tokens; at least $0.00 of $5.00 for the task."
    user.until(lambda: wanted in guard_says(user, "s"))


def test_heading_and_meters_agree_on_when_usage_is_lost(user, bridge, board, store):
    def figures():
        shown = {name: one.figure() for name, one in user.gauges().items()}
        return [shown.get(name) for name in ("steps", "task_cost", "day_cost")]

    store.save({DAY: 100, PRICES: {"own": {"input": 2, "output": 0}}})
    failed = event("step/start"), event("assistant/attempt")
    emit(bridge, "s", route("own"), *request(input=1_000_000), *failed)
    user.until(lambda: user.workspace.turns.meters["s", 1]["unreported"])
    user.until(lambda: figures() == ["2 / 24", "$2.00", "$2.00 / $100.00"])
    user.sees("Today: $2.00")
    emit(bridge, "s", event("llm/retry-started"), message("No usage."))
    user.until(lambda: figures() == ["2 / 24", "≥ $2.00", "≥ $2.00 / $100.00"])
    user.sees("Today: ≥ $2.00")


def test_an_earlier_tasks_meter_follows_what_its_subagent_goes_on_to_spend(
    user, bridge, board, store
):
    store.save({PRICES: {"own": {"input": 2, "output": 0}}, "turn-budget.maxCostPerTask": 5})
    emit(bridge, "s", route("own"), *request(input=1_000_000))
    begin(bridge, "helper", route("own"), parent="s"), end(bridge, "s")
    emit(bridge, "s", event("turn/start", turn=2)), bridge.ask("step", sources=["user"])
    emit(bridge, "s", *request(input=500_000))
    user.until(lambda: sorted(cells(board.list.tree, COST)) == ["$1.00", "$2.00"])
    emit(bridge, "helper", *request(input=1_000_000), event("step/start"), message("No usage."))
    end(bridge, "helper")
    user.until(lambda: board.list.tasks["s:1:1"].has_ended)
    board.choose("s:1:1")
    user.until(lambda: user.gauges()["task_cost"].figure() == "≥ $4.00 / $5.00")
    user.until(lambda: "Task cost ≥ $4.00 / $5.00" in cells(board.list.tree, METER))


def test_every_total_that_lacks_a_subagents_step_says_why(user, bridge, board, store):
    limits = {"maxProviderTokensPerTurn": 5000, "includeSubagents": True, "maxCostPerTask": 5}
    store.save({f"turn-budget.{key}": value for key, value in limits.items()})
    store.save({PRICES: {"own": {"input": 2000, "output": 0}}})
    emit(bridge, "s", route("own"), *request(input=1000))
    begin(bridge, "helper", route("own"), event("step/start"), message("No usage."), parent="s")
    end(bridge, "helper")

    def shown():
        found = (user.gauges().get(name) for name in ("tokens", "task_cost"))
        return [(one.figure(), one.note) for one in found if one]

    why = "another turn has unknown steps"
    user.until(lambda: shown() == [("≥ 1,000 / 5,000", why), ("≥ $2.00 / $5.00", why)])


def test_an_ended_task_keeps_its_limits_when_its_session_closes(user, bridge, board, store):
    bridge.step(), bridge.step(), bridge.end("completed")
    user.until(lambda: user.workspace.turns.last_ended())
    store.save({STEPS: 1, "turn-budget.maxCostPerTask": 1})
    begin(bridge, "next", *request(input=1))
    bridge.ask("step", session="next", sources=[])
    bridge.send({"type": "closed", "session": "s"}), end(bridge, "next")
    user.until(lambda: user.workspace.turns.last_ended()["session"] == "next")
    assert sorted(cells(board.list.tree, METER)) == ["Steps 1 / 1", "Steps 2 / 24"]


def test_a_task_that_ends_before_its_listed_price_is_known_gains_its_cost(
    user, bridge, board, monkeypatch
):
    def late(*arguments):
        assert has_ended.wait(PATIENCE)
        return look_up(*arguments)

    has_ended, look_up = threading.Event(), listed.look_up
    monkeypatch.setattr(listed, "look_up", late)
    emit(bridge, "s", route("gpt-4.1", "openai"), *request(input=1_000_000))
    bridge.end("completed"), bridge.send({"type": "closed", "session": "s"})
    user.until(lambda: user.workspace.turns.last_ended())
    assert cells(board.list.tree, COST) == ["no price"]
    has_ended.set()
    user.until(lambda: cells(board.list.tree, COST) == ["$2.00"])


@pytest.mark.parametrize("by", ["pointer", "focus"])
def test_rows_stay_put_while_the_user_is_at_the_list(user, bridge, board, by):
    tree = board.list.tree
    begin(bridge, "b")
    shows(user, tree, ["s", "b"])
    point_at(tree) if by == "pointer" else tree.setFocus()
    bridge.end("completed"), begin(bridge, "c")
    user.sees("Update the order")
    user.sees("Running: 2 · Completed: 1")
    assert cells(tree, TITLE) == ["s", "b", "c"]
    point_at(tree, False) if by == "pointer" else user.leave_field()
    shows(user, tree, ["b", "c", "s"])


def test_the_detail_follows_the_running_task_but_never_under_the_pointer(user, bridge, board):
    begin(bridge, "other")
    point_at(board.detail)
    user.press("Stop now")
    bridge.end("aborted")
    shows(user, board.list.tree, ["other", "s"])
    assert board.detail.title.text() == "s" and "Stop now" not in user.words()
    point_at(board.detail, False)
    user.until(lambda: board.detail.title.text() == "other")


def test_a_click_on_a_button_leaves_no_focus_to_hold_the_detail_back(
    user, bridge, board, monkeypatch
):
    monkeypatch.setattr("dsh_guard.gui.widgets.basics.AIMING_SECONDS", 0)
    user.window.activateWindow(), user.until(user.window.isActiveWindow)
    at = (stop := user.button("Stop now")).mapTo(user.window, stop.rect().center())
    QTest.mouseClick(user.window.windowHandle(), Qt.MouseButton.LeftButton, pos=at)
    bridge.end("aborted"), begin(bridge, "next")
    QTest.mouseMove(user.window.windowHandle(), QPoint(5, 5))
    user.until(lambda: board.detail.title.text() == "next")


def test_the_detail_tells_a_loop_from_work(user, bridge, board):
    todos = [{"content": text, "status": text} for text in ("completed", "in_progress", "pending")]
    bridge.step("Installing."), bridge.emit(event("todo/write", todos=todos))
    bridge.emit(call("a", "read", {"file_path": ".env"}), returned("a", "KEY=1\nB=2"))
    bridge.emit(call("b", "bash", {"command": "ls"}), returned("b", "a\nlast"))
    for _ in range(3):
        bridge.step()
        bridge.emit(
            call("c", "bash", {"command": "npm ci"}), returned("c", "no net\n[exit code: 1]")
        )
    bridge.step(), bridge.emit(call("d", "bash", {"command": "sleep 9"}))
    user.sees("repeating “bash: npm ci”")
    user.until(lambda: len(cells(board.detail.activity)) == 6)
    assert [row[:3] for row in cells(board.detail.activity)] == [
        ["1", "read: .env", "lines: 2"],
        ["1", "bash: ls", "last"],
        ["2", "bash: npm ci", "× no net"],
        ["3", "bash: npm ci", "↻ repeat · × no net"],
        ["4", "bash: npm ci", "↻ repeat · × no net"],
        ["5", "bash: sleep 9", "● running"],
    ]
    assert cells(board.list.tree, STATE) == ["↻ Repeating"]
    user.sees("▸ in_progress\n○ pending"), user.sees("Installing.")


def test_a_long_turns_activity_keeps_to_its_newest_calls(user, bridge, board):
    activity = board.detail.activity
    for first, last in ((0, 148), (148, 155)):
        for n in range(first, last):
            bridge.emit(
                *request(input=1), call("c", "read", {"file_path": str(n)}), returned("c", "")
            )
        wanted = [f"read: {n}" for n in range(last)][-150:]
        user.until(lambda w=wanted: cells(activity, 1) == w)
    user.until(
        lambda: activity.verticalScrollBar().value() == activity.verticalScrollBar().maximum()
    )


def test_every_limit_that_is_on_has_a_meter(user, store, bridge, board):
    names = ("ProviderTokensPerSession", "SecondsPerResponse", "CostPerDay")
    store.save({f"turn-budget.max{name}": 9000 for name in names})
    bridge.step()
    wanted = {"steps", "calls", "task_cost", "session_tokens", "day_cost", "seconds", "steers"}
    user.until(lambda: user.gauges().keys() == wanted)


def test_a_held_turn_is_answered_from_any_page_and_no_other_slides_under_the_pointer(
    user, store, bridge
):
    store.save({STEPS: 1, ON_LIMIT: "ask"})
    user.window.resize(1080, 760), user.go("history")
    for name in "abc":
        hold(bridge, name)
        holds = user.until(lambda: user.window.holds)
        user.until(lambda name=name: (name, 1) in user.window.holds.banners)
    hold(bridge, "d")
    user.sees("1 more waiting"), user.sees("s. Held at 1 of 1 steps.")
    point_at(holds)
    first = holds.banners["a", 1]
    user.press("Allow more: +1 step", first)
    user.sees("waiting for the model", first)
    assert list(holds.banners) == [(name, 1) for name in "abc"]
    point_at(holds, False)
    user.until(lambda: list(holds.banners) == [(name, 1) for name in "bcd"])
    user.press("Show", holds.banners["d", 1])
    assert user.detail().title.text() == "d"


def ask_approval(bridge, name):
    asked = event("approval/asked", id="x", callId="a")
    begin(bridge, name, *request(input=1), call("a", "bash", {"command": "git push"}), asked)


def test_a_task_that_asks_in_dsh_leads_the_list_and_has_a_banner_until_it_is_answered(user, bridge):
    begin(bridge, "busy", *request(input=1), *request(input=1))
    ask_approval(bridge, "push")
    user.go("history")
    banner = user.until(lambda: user.window.holds and user.window.holds.banners.get(("push", 1)))
    user.sees("Waiting for your answer in dsh", banner), user.sees("bash: git push", banner)
    assert "Stop now" not in user.words(banner)
    user.choose(user.window.sidebar.options, "mini meter")
    user.sees("bash: git push", mini := user.desktop.mini), user.button("Stop now", mini)
    assert "Allow more" not in user.words(mini), "it would be taken for the approval"
    user.desktop.show()
    user.press("Show", banner)
    assert user.detail().title.text() == "push"
    assert min(user.workspace.turns.tasks.values(), key=lambda task: task.rank).state == "asks"
    emit(bridge, "push", event("approval/decided", id="x", outcome="allowed-once"))
    user.until(lambda: not user.window.holds.banners)


def test_show_keeps_its_place_when_a_turn_that_asked_is_held(user, store, bridge):
    store.save({STEPS: 1, ON_LIMIT: "ask"})
    ask_approval(bridge, "push")
    banner = user.until(lambda: user.window.holds and user.window.holds.banners.get(("push", 1)))
    show = user.button("Show", banner)
    user.until(lambda: show.geometry().right() > user.window.width() * 0.9)
    place = show.x()
    point_at(user.window.holds), emit(bridge, "push", returned("a", "ok"))
    bridge.send({"type": "hook", "id": 1, "hook": "step", "session": "push", "sources": []})
    stop = user.button("Stop now", banner)
    user.until(lambda: 0 < stop.mapTo(banner, stop.rect().topRight()).x() < show.x() == place)


def test_questions_in_dsh_leave_room_for_a_hold_that_runs_out(user, store, bridge):
    store.save({STEPS: 1, ON_LIMIT: "ask"})
    user.window.resize(1080, 760)
    for name in "abc":
        ask_approval(bridge, name)
    user.until(lambda: user.window.holds and len(user.window.holds.banners) == 3)
    point_at(user.window.holds), hold(bridge, "held")
    banner = user.until(lambda: user.window.holds.banners.get(("held", 1)))
    user.sees("1 more waiting")
    assert user.workspace.turns.most_pressing()["session"] == "held"

    emit(bridge, "held", call("a", "ask_user_question", {}))
    user.press("Allow more: +1 step", banner)
    user.sees("Waiting for your answer in dsh", banner)
    assert "Stop now" not in user.words(banner)


def test_a_window_opened_later_says_what_ended_meanwhile(home, store, engine, open_window):
    connection.connect(home)
    store.save({STEPS: 1})
    with closing(FakeBridge(home)) as bridge:
        begin(
            bridge, "done", route(), event("step/start"), message("All fixed.", usage=usage(10**6))
        )
        end(bridge, "done")
        begin(bridge, "busy", *request(input=1))
        emit(bridge, "s", route())
        bridge.step(), bridge.step(), bridge.end("blocked")
        user = open_window()
        user.sees("Completed: 1 · Unfinished: 1 · $0.")
        card = user.go("live").away
        words = user.words(card)
        assert "■ Stopped: 1 of 1 steps" in words and "✓ Completed · All fixed." in words
        assert words.count("Continue") == 1 and "busy" not in words
        user.press("Dismiss")
        assert card.isHidden()


def test_only_what_ends_after_the_last_input_counts_as_missed(user, bridge, monkeypatch):
    monkeypatch.setattr(away, "GATHER_MS", 10)
    begin(bridge, "seen", *request(input=1)), end(bridge, "seen")
    user.until(lambda: user.workspace.turns.last_ended())
    leave(user)
    begin(bridge, "missed", *request(input=1)), end(bridge, "missed")
    user.sees("While you were away")
    assert user.window.isActiveWindow(), "the card never showed as a window of its own"
    words = user.words(user.go("live").away)
    assert "missed" in words and "seen" not in words


def test_a_task_whose_server_runs_on_is_among_what_was_missed(user, bridge, monkeypatch):
    monkeypatch.setattr(away, "GATHER_MS", 10)
    leave(user)
    begin(bridge, "served", *request(input=1))
    bridge.ask("step", session="served", sources=[], running=[time.time() * 2000])
    end(bridge, "served")
    user.sees("Completed: 1 · Unfinished: 0")
    assert user.workspace.turns.last_ended()["goes_on"]


def test_a_task_offers_no_stop_for_the_subagent_of_an_earlier_one(user, bridge, board):
    bridge.step()
    begin(bridge, "helper", *request(input=1), parent="s")
    bridge.end("completed"), bridge.emit(event("turn/start", turn=2))
    bridge.ask("step", sources=[{"kind": "user"}])
    bridge.emit(event("step/start"), said("Next"), message("Done.")), bridge.end("completed")
    user.until(lambda: cells(board.list.tree, STATE) == ["● Running", "✓ Completed"])
    board.choose("s:2:1")
    assert "Stop now" not in user.words()
    with client_of(user.workspace.home, "command") as client, pytest.raises(GuardError):
        client.request(Grant("s", Wish("stop", turn=2)))
    board.choose("s:1:1")
    user.press("Stop now")
    user.until(lambda: bridge.ask("step", session="helper", sources=[]) == "reject")


def test_the_chosen_task_stays_however_many_others_end(user, bridge, board):
    point_at(board), point_at(board.detail)
    bridge.end("completed")
    for number in range(55):
        begin(bridge, f"t{number}"), end(bridge, f"t{number}")
    user.until(lambda: cells(board.list.tree, TITLE)[::50] == ["t54", "s"])
    assert board.detail.title.text() == "s"


def test_no_button_takes_the_place_of_stop_now(user, bridge, board):
    def shown():
        return {
            one.text(): one for one in board.detail.findChildren(QPushButton) if one.isVisible()
        }

    bridge.step()
    stop = user.until(lambda: shown().get("Stop now"))
    spot = stop.mapTo(board, stop.rect().center())
    stop.click(), bridge.end("aborted")
    user.until(lambda: "Continue" in shown())
    assert not isinstance(board.childAt(spot), QPushButton)


def test_history_does_not_give_an_ending_to_a_task_that_goes_on(user, bridge, board):
    bridge.step(), bridge.end("completed"), bridge.emit(event("turn/start", turn=2)), bridge.step()
    tab = user.go("history").tasks
    user.until(lambda: cells(tab.tree, -1) == ["● Running"])
    tab.ending.setCurrentIndex(tab.ending.findData("completed")), tab.reload()
    user.sees("No task matches.")


def test_a_touch_of_a_key_does_not_clear_what_was_missed(user, bridge, monkeypatch):
    monkeypatch.setattr(away, "GATHER_MS", 10)
    for count, name in enumerate(("first", "second"), 1):
        leave(user)
        begin(bridge, name, *request(input=1)), end(bridge, name)
        user.sees(f"Completed: {count} · Unfinished: 0")


@pytest.fixture
def missed(user, bridge, monkeypatch):
    """The user is back, and has missed a task of a million tokens on a model with no price."""
    monkeypatch.setattr(away, "GATHER_MS", 10)
    leave(user)
    begin(bridge, "missed", route("own"), *request(input=10**6)), end(bridge, "missed")
    user.sees("Completed: 1 · Unfinished: 0 · no price")
    touch(user, 600)


def test_what_ends_between_two_absences_is_not_among_what_was_missed(
    user, bridge, missed, monkeypatch
):
    monkeypatch.setattr("dsh_guard.engine.history.tasks.AWAY_TURNS", 2)
    begin(bridge, "watched", *request(input=1)), end(bridge, "watched")
    user.until(lambda: user.workspace.turns.last_ended()["session"] == "watched")
    leave(user)
    begin(bridge, "later", *request(input=1)), end(bridge, "later")
    user.sees("later", user.go("live").away)
    words = user.words(user.go("live").away)
    assert "Completed: 2" in words and "missed" in words and "watched" not in words


def test_what_was_missed_outlasts_a_restart_until_it_is_dismissed(user, missed, open_window, home):
    user.quit()
    hidden = history.path(home).rename(home.path / "hidden")
    history.path(home).write_text("damage")
    user = open_window()
    leave(user), user.quit()
    hidden.replace(history.path(home))
    user = open_window()
    user.sees("Completed: 1 · Unfinished: 0")
    user.press("Dismiss", user.go("live").away)
    user.quit()
    assert Preferences.load(home).absences == []


@pytest.fixture
def remembered_soon(monkeypatch):
    monkeypatch.setattr(away, "REMEMBER_MS", 10)


def test_presence_and_dismissing_are_remembered_even_if_the_power_goes(
    remembered_soon, user, missed, home
):
    user.until(lambda: Preferences.load(home).seen == user.workspace.preferences.seen)
    assert Preferences.load(home).absences and not user.workspace.away.is_away
    user.press("Dismiss", user.go("live").away)
    assert Preferences.load(home).absences == []


def test_what_was_missed_follows_the_prices_and_the_currency(user, missed):
    user.workspace.save({PRICES: {"own": {"input": 2, "output": 0}}})
    user.sees("Unfinished: 0 · $2.00")
    user.workspace.save({CURRENCY: "CNY", PRICES: {"own": {"input": 14, "output": 0}}})
    user.sees("Unfinished: 0 · ¥14.00")


def test_an_ended_task_gains_its_date_after_midnight(monkeypatch, home, open_window):
    monkeypatch.setattr("dsh_guard.gui.live.tasks.DATES_MS", 10)
    user = open_window()
    with closing(FakeBridge(home)) as bridge:
        begin(bridge, "done", *request(input=1))
        end(bridge, "done")
        user.detail()
        tree = user.go("live").board.list.tree
        user.until(lambda: "✓ Completed" in cells(tree, STATE))
        today, localtime = time.strftime("%m-%d"), time.localtime
        assert today not in str(cells(tree, NOW))
        monkeypatch.setattr(
            time, "localtime", lambda at=None: localtime(at or time.time() + 86_400)
        )
        user.until(lambda: today in str(cells(tree, NOW)))


def test_in_the_smallest_window_the_buttons_leave_the_title_its_room(user, bridge, board):
    title = board.detail.title
    (stop,) = (one for one in board.findChildren(QPushButton) if one.text() == "Stop now")
    user.window.resize(1080, 760)
    user.until(lambda: abs(stop.mapTo(board, QPoint()).y() - title.mapTo(board, QPoint()).y()) < 9)
    user.window.resize(900, 600)
    user.until(lambda: title.width() > 0.9 * board.detail.width())
    assert stop.mapTo(board, stop.rect().bottomLeft()).y() < title.mapTo(board, QPoint()).y()


def test_banners_do_not_move_the_details_buttons_from_under_the_pointer(user, store, bridge, board):
    store.save({STEPS: 1, ON_LIMIT: "ask"})
    user.window.resize(900, 600)
    for number in range(11):
        begin(bridge, f"t{number}")
    user.until(
        lambda: len(board.list.rows) == 12 and board.list.height() > board.list.height_for(3)
    )
    height, top = board.list.height(), board.detail.mapTo(user.window, QPoint()).y()
    point_at(board.detail)
    QApplication.sendEvent(board.detail, QEnterEvent(QPointF(), QPointF(), QPointF()))
    page = user.go("live").height()
    for name in "ab":
        hold(bridge, name)
    user.until(lambda: user.go("live").height() < page - 60)
    assert board.detail.mapTo(user.window, QPoint()).y() == top
    point_at(board.detail, False)
    user.until(lambda: board.list.height() < height)


def test_a_goal_whose_dsh_went_with_the_engine_between_rounds_is_not_left_running(
    user, bridge, monkeypatch
):
    monkeypatch.setattr("dsh_guard.gui.models.turns.RECONNECT_MS", 0)
    turns = user.workspace.turns
    bridge.ask("step", sources=[], goal=True), bridge.end("completed")
    user.until(turns.last_ended)
    (task,) = turns.tasks
    assert turns.tasks[task].state == "running"
    turns.take(Lost(None)), turns.take(CaughtUp())
    user.until(lambda: turns.tasks[task].state == "completed")
    assert not turns.tasks[task].is_active


def test_a_window_that_opens_between_rounds_does_not_give_the_goal_up(
    home, engine, open_window, monkeypatch
):
    monkeypatch.setattr("dsh_guard.gui.models.turns.RECONNECT_MS", 0)
    with closing(FakeBridge(home)) as bridge, closing(Onlooker(home)) as onlooker:
        bridge.ask("step", sources=[], goal=True), bridge.end("completed")
        onlooker.ended()
        user = open_window()
        user.detail(), QApplication.processEvents()
        assert [task.state for task in user.workspace.turns.tasks.values()] == ["running"]


def test_other_amount_counts_down_and_takes_no_answer_once_the_turn_has_ended(user, store, bridge):
    store.save({STEPS: 1, ON_LIMIT: "ask"})
    hold(bridge, "late")
    holds = user.until(lambda: user.window.holds)
    user.press("Other amount…", user.until(lambda: holds.banners.get(("late", 1))))
    allow = user.button("Allow", user.dialog())
    user.sees("Stops in", user.dialog())
    end(bridge, "late")
    user.sees("That turn has already ended.", user.dialog())
    assert not allow.isEnabled() and "Stops in" not in user.words(user.dialog())


def test_an_amount_that_is_allowed_too_late_is_refused_aloud_and_moves_no_row(
    user, store, bridge, board, monkeypatch
):
    monkeypatch.setattr("dsh_guard.gui.widgets.seconds.SLACK_MS", 10**6)
    store.save({STEPS: 1, ON_LIMIT: "ask"})
    hold(bridge, "late")
    holds = user.until(lambda: user.window.holds)
    user.press("Other amount…", user.until(lambda: holds.banners.get(("late", 1))))
    user.sees("late · shop", user.dialog())
    end(bridge, "late")
    user.until(lambda: not holds.findChildren(QPushButton))
    top = board.mapTo(user.window, QPoint())
    user.press("Allow", user.dialog())
    user.sees("“late”: That turn has already ended.")
    user.window.grab()
    assert board.mapTo(user.window, QPoint()) == top


def test_countdowns_change_only_just_before_every_one_of_them_is_redrawn(monkeypatch):
    def at(now):
        monkeypatch.setattr(seconds, "time", SimpleNamespace(time=lambda: now))
        return seconds.left_until(1120.4), round(now * 1000) + seconds.ms_to_next()

    redrawn = 1_001_000 + seconds.SLACK_MS
    assert at(1000.05) == at(1000.4) == at(1000.95) == (120, redrawn)
    assert at(redrawn / 1000) == (119, redrawn + 1000)


def test_a_held_subagent_is_named_after_its_task_wherever_it_can_be_stopped(
    user, store, bridge, board
):
    store.save({STEPS: 1, ON_LIMIT: "ask"})
    notified = []
    user.desktop.alerts.raised.connect(lambda title, body: notified.append(title))
    begin(bridge, "night")
    shows(user, board.list.tree, ["s", "night"])
    begin(bridge, "helper", *request(input=1), parent="night")
    bridge.send({"type": "hook", "id": 99, "hook": "step", "session": "helper", "sources": []})
    holds = user.until(lambda: user.window.holds)
    user.sees("night · Subagent: helper · shop", holds)
    assert set(notified) == {"night · Subagent: helper · shop"}
    user.choose(user.window.sidebar.options, "Shrink")
    user.sees("night · Subagent: helper", user.desktop.mini)
    assert user.desktop.mini.activity.text().startswith("▲ Stops in ")


def test_projects_of_one_name_are_told_apart_on_live_and_in_history(user, bridge, board):
    for name, cwd in (("a", "/home/me/code/app"), ("b", "C:\\me\\work\\app")):
        bridge.send({"type": "session", "header": header(name, cwd=cwd)})
        emit(bridge, name, event("turn/start", turn=1), *request(input=1))
        bridge.send({"type": "synced", "session": name}), end(bridge, name)
    user.until(lambda: sorted(cells(board.list.tree, 1)) == ["code/app", "shop", "work/app"])
    board.choose("b:1:1")
    assert board.detail.facts.text().startswith("work/app · ")
    past = user.go("history").tasks
    user.until(lambda: sorted(cells(past.tree, 2)) == ["code/app", "work/app"])
    past.tree.setCurrentItem(past.tree.items()[0])
    user.until(lambda: past.detail.facts.text().startswith(f"{cells(past.tree, 2)[0]} · "))


def test_a_taller_window_does_not_move_the_detail_from_under_the_pointer(user, bridge, board):
    user.window.resize(1080, 760)
    point_at(board.detail)
    QApplication.sendEvent(board.detail, QEnterEvent(QPointF(), QPointF(), QPointF()))
    top, height = board.detail.y(), board.height()
    for number in range(8):
        begin(bridge, f"t{number}")
    user.until(lambda: len(board.list.rows) == 9)
    user.window.resize(1080, 800)
    user.until(lambda: board.height() > height)
    assert board.detail.y() == top


def test_a_window_that_opens_under_the_pointer_has_room_for_its_tasks(
    home, engine, open_window, monkeypatch
):
    monkeypatch.setattr(Board, "underMouse", lambda self: True)
    with closing(FakeBridge(home)) as bridge:
        for number in range(6):
            begin(bridge, f"t{number}"), end(bridge, f"t{number}")
        bridge.step()
        user = open_window()
        user.detail()
        rows = user.go("live").board.list
        user.until(lambda: rows.height() >= rows.height_for(6))


def test_history_offers_no_continue_for_a_goal_that_runs(user, bridge, board):
    bridge.step(), bridge.ask("step", sources=["goal"], goal=True), bridge.end("completed")
    past = user.go("history").tasks
    past.tree.setCurrentItem(*user.until(past.tree.items))
    user.sees("Ended with its goal still open", past.detail)
    assert "Continue" not in user.words(past.detail).splitlines()


def test_a_goal_that_went_on_in_the_next_task_is_not_missed_as_unfinished(user, bridge, missed):
    leave(user)
    begin(bridge, "goal", event("goal/change", operation="create"), *request(input=1))
    end(bridge, "goal")
    user.sees("Completed: 1 · Unfinished: 0 · Goal open: 1")


def test_a_goal_whose_dsh_goes_between_rounds_is_unmet_on_live_and_in_history(user, bridge, board):
    bridge.step(), bridge.ask("step", sources=["goal"], goal=True), bridge.end("completed")
    user.until(user.workspace.turns.last_ended)
    bridge.send({"type": "closed", "session": "s"})
    user.until(lambda: cells(board.list.tree, STATE) == ["▼ Goal unmet"])
    tree = user.go("history").tasks.tree
    user.until(lambda: cells(tree, -1) == ["▼ Goal unmet"])


def test_only_the_task_that_the_days_limit_stopped_has_that_as_its_meter(
    user, store, bridge, board
):
    store.save({DAY: 1, PRICES: {"own": {"input": 2, "output": 0}}})
    begin(bridge, "dear", route("own"), *request(input=1_000_000))
    user.sees("$2.00")
    with client_of(user.workspace.home, "command") as client:
        client.request(Stop("dear", 1))
    emit(bridge, "dear", event("turn/end", reason={"kind": "aborted"}))
    bridge.emit(route("own")), bridge.step(), bridge.end("blocked")
    user.until(lambda: cells(board.list.tree, STATE) == ["■ Stopped"] * 2)
    wanted = {"dear": "Steps 1 / 24", "s": "Today $2.00 / $1.00"}
    user.until(lambda: {row[TITLE]: row[METER] for row in cells(board.list.tree)} == wanted)


def test_other_amount_raises_a_limit_of_the_task_also_after_the_round_has_ended(
    user, store, bridge, board
):
    store.save({"turn-budget.maxStepsPerTask": 100})
    bridge.step(), bridge.ask("step", sources=["goal"], goal=True)
    user.until(lambda: "task_steps" in user.gauges())
    user.press("Other amount…")
    dialog = user.dialog()
    bridge.end("completed"), bridge.emit(event("turn/start", turn=2))
    bridge.ask("step", sources=[{"kind": "goal"}], goal=True)
    user.sees("That turn has already ended.", dialog)
    dialog.limit.setCurrentIndex(dialog.limit.findData("task_steps"))
    user.press("Allow", dialog)
    user.until(lambda: user.gauges()["task_steps"].limit == 150)


def test_stop_now_on_a_subagent_that_has_just_gone_still_stops_its_task(user, bridge, board):
    bridge.step()
    begin(bridge, "helper", *request(input=1), parent="s")
    turns = user.workspace.turns
    actions = TurnActions(user.workspace)
    actions.show_meter(user.until(lambda: turns.meters.get(("helper", 1))))
    end(bridge, "helper"), bridge.send({"type": "closed", "session": "helper"})
    user.until(turns.last_ended)
    actions.show()
    user.press("Stop now", actions)
    user.until(lambda: bridge.ask("step", sources=[]) != "admit")
    actions.close()


def test_a_resting_pointer_does_not_make_the_away_card_push_the_detail_out_of_view(
    user, bridge, board, monkeypatch
):
    monkeypatch.setattr(away, "GATHER_MS", 10)
    for number in range(12):
        begin(bridge, f"t{number}")
    user.until(lambda: board.list.height() >= board.list.height_for(12))
    leave(user)
    QApplication.sendEvent(board.detail, QEnterEvent(QPointF(), QPointF(), QPointF()))
    for number in range(4):
        end(bridge, f"t{number}")
    user.sees("Completed: 4 · Unfinished: 0")
    page = user.go("live")
    user.until(lambda: board.list.height() < board.list.height_for(12))
    user.until(lambda: board.mapTo(page, board.rect().bottomLeft()).y() < page.height())


def test_a_row_that_goes_is_not_taken_for_a_choice_of_yours(user, bridge, board):
    point_at(board), point_at(board.detail)
    bridge.end("completed")
    for number in range(LIVE_TASKS + 1):
        begin(bridge, f"t{number}"), end(bridge, f"t{number}")
        user.until(lambda number=number: f"t{number}:1:1" in board.list.rows)
    user.until(lambda: "t0:1:1" not in board.list.rows)
    point_at(board.detail, inside=False)
    begin(bridge, "running")
    user.until(lambda: board.detail.title.text() == "running")


def test_stop_now_reaches_a_task_that_has_only_subagents_left_of_which_one_has_ended(
    user, bridge, board
):
    bridge.step()
    begin(bridge, "first", *request(input=1), parent="s")
    begin(bridge, "second", *request(input=1), parent="s"), end(bridge, "second")
    bridge.ask("step", sources=[{"kind": "user"}])
    bridge.emit(event("step/start"), said("Also this"), message("ok", usage=usage(1)))
    meters = user.workspace.turns.meters
    user.until(lambda: len(meters) == 3 and meters["s", 1]["task"] != "s:1:1")
    board.choose("s:1:1")
    user.press("Stop now", board.detail)
    user.until(lambda: meters["first", 1]["cut_short"])
    assert not meters["s", 1]["cut_short"]


def test_leaving_asks_first_if_only_the_window_can_answer_a_held_turn(user, bridge, store, home):
    store.save({STEPS: 1, ON_LIMIT: "ask"})
    hold(bridge, "held")
    while (order := bridge.client.read())["type"] != "ask":
        pass
    user.until(lambda: user.window.holds)
    user.desktop.quit()
    assert user.wants_to_quit, "dsh's page asks too"

    user.wants_to_quit = False
    bridge.send({"type": "chose", "id": order["id"], "session": order["session"]})
    user.until(lambda: not user.workspace.turns.meters["held", 1]["hold"]["in_page"])
    for leave_it in (user.window.close, lambda: user.desktop.switch_home(Home(home.path / "b"))):
        leave_it(), user.desktop.quit()
        assert len([box for box in user.window.findChildren(QMessageBox) if box.isVisible()]) == 1
        user.sees("A turn is waiting for your answer", user.dialog())
        user.press("Cancel", user.dialog())
    assert user.workspace.home == home and not user.wants_to_quit
    user.desktop.quit(), user.press("Quit", user.dialog())
    assert user.wants_to_quit
