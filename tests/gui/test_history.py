import pytest
from PySide6.QtCore import QPoint, Qt

from dsh_guard.engine.history import store as history
from dsh_guard.engine.settings.schema import CALLS, STEPS, TOKENS
from tests.engine.events import call, event, message, returned, step, turn, write_log


@pytest.fixture
def past(home):
    """Turn n of 30 has n steps of 100 tokens, each but the last with a tool call."""
    for n in range(1, 31):
        steps = [step("read", tokens=100)] * (n - 1) + [step(text=f"Ending {n}", tokens=100)]
        title = event("session/title", title=f"Task {n}")
        write_log(home, f"s{n}", [title, *turn(1, *steps, at=1_700_000_000 + n)], packed=True)


def titles(page):
    return [row["title"] for row in page.turns.table.contents.rows]


def test_existing_logs_fill_a_table_that_sorts_filters_and_opens(past, user):
    page = user.go("history")
    user.until(lambda: titles(page)[:1] == ["Task 30"])
    page.turns.table.horizontalHeader().setSortIndicator(4, Qt.SortOrder.AscendingOrder)
    user.type(page.turns.search, "task 3")
    user.until(lambda: titles(page) == ["Task 3", "Task 30"])

    page.turns.table.selectRow(0)
    user.sees("“Ending 3”")
    page.turns.detail.timeline.setFocus()
    assert page.turns.detail.timeline.caption() == "Step 3 · no tool call · 100 fresh · 0 cached"
    user.press("Should continue")
    assert user.workspace.lab.cases()[0].ending["text"] == "Ending 3"


def test_more_rows_arrive_as_the_table_scrolls(user, home):
    write_log(home, "long", [one for n in range(1, 251) for one in turn(n, step(), at=n)])
    page = user.go("history")
    user.until(lambda: len(titles(page)) == 200)
    page.turns.table.scrollToBottom()
    user.until(lambda: len(titles(page)) == 250)


def test_a_bad_log_is_named_and_skipped(past, user, home):
    bad = write_log(home, "bad", [])
    bad.write_text("not a log\n")
    user.go("history")
    user.sees("Turns: 30")
    user.press("Logs skipped: 1")
    user.sees(str(bad), user.dialog())


def test_moving_a_limit_shows_what_it_would_have_stopped_and_one_click_applies_it(
    past, user, store
):
    page = user.go("history")
    page.tabs.setCurrentIndex(1)
    user.sees("would have stopped 6 of 30 turns")
    user.sees("2,100 of 46.5k tokens were spent past them")

    plot = page.what_if.plots[STEPS]
    user.qtbot.mouseClick(plot, Qt.MouseButton.LeftButton, pos=QPoint(plot.width() // 4, 20))
    user.sees("would have stopped 10 of 30 turns")
    user.enter(page.what_if.editors[STEPS].box, "28")
    user.sees("would have stopped 2 of 30 turns")
    assert store.load().base.values[STEPS] == 24
    user.press("Apply these limits")
    assert store.load().base.values[STEPS] == 28

    user.sees("99% of your 30 completed turns stayed within, plus 25%")
    user.press("Try the suggestion")
    user.press("Apply these limits")
    assert [store.load().base.values[key] for key in (STEPS, CALLS, TOKENS)] == [38, 37, 3800]


def test_a_turn_that_ends_appears_and_clearing_empties_the_table(user, bridge):
    user.go("history")
    user.sees("No turns yet")
    bridge.step(), bridge.end("completed")
    user.sees("Turns: 1")
    user.press("Clear history…")
    user.press("Clear history", user.dialog())
    user.sees("Turns: 0")


def test_a_damaged_history_is_kept_until_the_user_sets_it_aside(past, user, home):
    history.path(home).write_text("damage")
    user.go("history")
    user.sees("Guarding is not affected")
    user.press("Set aside…")
    user.press("Set aside", user.dialog())
    user.sees("Turns: 30")
    assert [path.read_text() for path in home.backups.iterdir()] == ["damage"]


def test_what_if_tries_the_limits_on_tasks_stalls_and_loops(user, home):
    same = [call("a", "read", {}), returned("a", "same")]
    loop = message("Wait. " * 2000)
    rounds = [one for n in (1, 2, 3) for one in turn(n, [*step(), *same], at=n)]
    write_log(home, "goal", rounds)
    write_log(home, "loop", turn(1, [event("step/start"), loop], at=9))
    page = user.go("history")
    user.until(lambda: len(titles(page)) == 4)
    page.tabs.setCurrentIndex(1)
    user.sees("The most in one task: 3")
    for key, typed, stopped in (("maxStepsPerTask", "1", 2), ("maxStalledSteps", "1", 1)):
        editor = page.what_if.editors[f"turn-budget.{key}"]
        editor.switch.click(), user.enter(editor.box, typed)
        user.sees(f"would have stopped {stopped} of 4 turns")
        user.press("Back to saved")
    user.sees("would have stopped 0 of 4 turns")
    user.press("Cut repeating responses")
    user.sees("would have stopped 1 of 4 turns")
