"""A click acts on what the user saw under the pointer, or on nothing."""

from types import SimpleNamespace

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QWidget

from dsh_guard.engine.settings.schema import STEPS
from dsh_guard.gui.widgets import basics
from tests.engine.events import event, request
from tests.gui.test_tasks import begin, emit, end, point_at


@pytest.fixture
def look(monkeypatch):
    """Lets some seconds pass in front of a window as it is now."""
    clock = SimpleNamespace(now=100, monotonic=lambda: clock.now)
    monkeypatch.setattr(basics, "time", clock)

    def look_at(widget, seconds):
        widget.window().grab()
        clock.now += seconds

    return look_at


def takes(button, click=QTest.mouseClick):
    """How often the button is pressed. Nothing comes of it."""
    presses, window = [], button.window()
    button.clicked.disconnect()
    button.clicked.connect(lambda: presses.append(1))
    at = button.mapTo(window, button.rect().center())
    click(window.windowHandle(), Qt.MouseButton.LeftButton, pos=at)
    return len(presses)


@pytest.fixture
def button(qtbot):
    qtbot.addWidget(window := QWidget())
    window.resize(300, 100)
    made = basics.action_button("Continue", lambda: None)
    made.setParent(QWidget(window))
    window.show()
    yield made


@pytest.mark.parametrize(
    ("seconds", "click", "presses"),
    [(1, QTest.mouseClick, 1), (1, QTest.mouseDClick, 1), (0.1, QTest.mouseClick, 0)],
    ids=["a click", "a double click", "a click as it comes up"],
)
def test_a_button_takes_only_a_click_that_was_aimed_at_it(button, look, seconds, click, presses):
    look(button, seconds)
    assert takes(button, click) == presses
    assert presses or button.window().focusWidget() is not button


def test_a_button_that_was_shifted_with_its_row_takes_a_click_only_after_a_moment(button, look):
    look(button, 1)
    button.parent().move(12, 0)
    assert not takes(button)
    look(button, 1)
    assert takes(button)


def test_a_button_that_was_scrolled_a_while_ago_takes_a_click(qtbot, look):
    button = basics.action_button("Continue", lambda: None)
    qtbot.addWidget(area := basics.scrolling(basics.column(button, margins=(0, 100, 0, 900))))
    area.resize(300, 300)
    with qtbot.waitExposed(area):
        area.show()
    QApplication.processEvents()
    area.verticalScrollBar().setValue(40)
    QApplication.processEvents()
    basics.time.now += 1  # `look` would paint it, which scrolling alone need not
    assert takes(button)


def test_a_click_as_a_turn_ends_does_not_pause_the_sessions_limits(user, store, bridge, look):
    store.save({STEPS: 1})
    bridge.step()
    user.sees("Other amount…")
    look(user.window, 1)
    bridge.step(), bridge.end("blocked")
    pause = user.button("Pause this session's limits")
    look(user.window, 0.1)
    assert not takes(pause)
    look(user.window, 1)
    assert takes(pause)


def test_the_mini_meter_keeps_to_the_turn_under_the_pointer_past_its_end(
    user, bridge, look, monkeypatch
):
    begin(bridge, "first", *request(input=1))
    user.until(lambda: (user.workspace.turns.most_pressing() or {}).get("session") == "first")
    user.choose(user.window.sidebar.options, "Shrink")
    mini = user.desktop.mini
    user.until(lambda: mini.title.text() == "first")
    point_at(mini)
    begin(bridge, "fuller", *request(input=1) * 5)
    user.until(lambda: user.workspace.turns.most_pressing()["session"] == "fuller")
    emit(bridge, "first", *request(input=1))
    user.until(lambda: mini.gauge.reading.figure() == "2 / 24")
    look(mini, 1)
    assert mini.title.text() == "first" and takes(user.button("Stop now", mini))
    monkeypatch.setattr("dsh_guard.gui.shell.mini.LINGER_SECONDS", 1e6)
    end(bridge, "first")
    user.sees("✓ Completed", mini)
    assert mini.title.text() == "first" and "Stop now" not in user.words(mini)
    monkeypatch.setattr("dsh_guard.gui.shell.mini.LINGER_SECONDS", 0)
    user.until(lambda: mini.title.text() == "fuller")
    assert not takes(user.button("Stop now", mini))


def test_the_details_buttons_take_no_click_as_they_go_over_to_another_task(user, bridge, look):
    begin(bridge, "other", *request(input=1))
    board = user.go("live").board
    first, other = user.until(lambda: len(board.list.rows) == 2 and list(board.list.rows))
    board.choose(first)
    stop = user.button("Stop now", board.detail)
    look(user.window, 1)
    assert takes(stop)
    board.choose(other)
    assert not takes(stop)
    look(user.window, 1)
    assert takes(stop)


def test_the_mini_meter_keeps_to_the_goal_under_the_pointer_through_its_rounds(user, bridge):
    begin(bridge, "goal", *request(input=1) * 9), begin(bridge, "other", *request(input=1) * 5)
    bridge.ask("step", session="goal", sources=[], goal=True)
    user.until(lambda: (user.workspace.turns.most_pressing() or {}).get("session") == "goal")
    user.choose(user.window.sidebar.options, "Shrink")
    mini = user.desktop.mini
    user.until(lambda: mini.title.text() == "goal")
    assert mini.width() < 450
    point_at(mini)
    end(bridge, "goal"), emit(bridge, "goal", event("turn/start", turn=2))
    bridge.ask("step", session="goal", sources=[{"kind": "goal"}], goal=True)
    emit(bridge, "goal", *request(input=1))
    user.until(lambda: mini.gauge.reading.figure() == "1 / 24")
    assert mini.title.text() == "goal"


def test_a_goals_buttons_stay_in_place_between_its_rounds(user, bridge):
    bridge.step(), bridge.ask("step", sources=["goal"], goal=True)
    allow = user.button("Allow more: +12 steps", detail := user.detail())
    bridge.end("completed")
    user.sees("Starting the goal's next round", detail)
    assert allow.isVisible() and not allow.isEnabled()
    user.press("Pause limits", detail), user.sees("Resume limits", detail)
    user.press("Stop now", detail)
    user.until(lambda: not allow.isVisible())


@pytest.mark.parametrize(
    ("limit", "words"), [(4, "Allow more: +2 task steps"), (100, "Other amount…")]
)
def test_a_limit_of_the_task_can_be_raised_between_a_goals_rounds(
    user, store, bridge, limit, words
):
    store.save({"turn-budget.maxStepsPerTask": limit})
    bridge.step(), bridge.ask("step", sources=["goal"], goal=True), bridge.end("completed")
    user.sees("Starting the goal's next round", detail := user.detail())
    user.press(words, detail)
    if words == "Other amount…":
        user.press("Allow", user.dialog())
    user.until(lambda: user.gauges()["task_steps"].limit == limit * 3 // 2)
