import csv
import html
import re
import shutil
import sqlite3
import time
from contextlib import closing
from functools import partial

import pytest
from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtGui import QHelpEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QPushButton, QScrollArea, QToolTip

from dsh_guard.engine import amounts, files
from dsh_guard.engine.dsh import launch
from dsh_guard.engine.history import store as history
from dsh_guard.engine.history.tasks import PAGE
from dsh_guard.engine.lab import case_files
from dsh_guard.engine.phrases import GuardError
from dsh_guard.engine.settings.schema import CALLS, CURRENCY, PRICES, STEPS, TOKENS
from dsh_guard.gui.history import plot
from dsh_guard.gui.history.tasks import SORTS
from dsh_guard.gui.models.history import HistoryWorker
from tests.engine.events import (
    at,
    call,
    event,
    message,
    returned,
    route,
    said,
    step,
    turn,
    write_log,
)
from tests.gui.user import cells


@pytest.fixture
def past(home):
    """Turn n of 30 has n steps of 100 tokens, each but the last with a tool call."""
    for n in range(1, 31):
        steps = [step("read", tokens=100)] * (n - 1) + [step(text=f"Ending {n}", tokens=100)]
        title = event("session/title", title=f"Task {n}")
        write_log(home, f"s{n}", [title, *turn(1, *steps, at=1_700_000_000 + n)], packed=True)


def titles(page):
    return cells(page.tasks.tree, 0)


def pick(picker, words):
    picker.setCurrentIndex(picker.findText(words, Qt.MatchFlag.MatchExactly))
    picker.activated.emit(picker.currentIndex())


@pytest.fixture
def night(home, store):
    """A token costs $1, in two projects, on two models and two days."""
    store.save({PRICES: {name: {"input": 1_000_000, "output": 0} for name in "ab"}})
    now = time.time()
    goal = [said("", {"kind": "goal"})]
    rounds = [one for n in (2, 3) for one in turn(n, step("read", tokens=2, after=goal))]
    first = [event("session/title", title="=夜间"), route("a"), *turn(1, step(tokens=1, cached=3))]
    write_log(home, "goal", at(now, [*first, *rounds, *turn(4, end="blocked")]))
    helper = at(now + 1, [route("b"), *turn(1, step(tokens=5))])
    write_log(home, "helper", helper, origin="subagent", parentSession="goal")
    old = [event("session/title", title="Old"), route("a"), *turn(1, step(tokens=20))]
    write_log(home, "old", at(now - 10 * 86_400, old), cwd="/blog")


def test_existing_logs_fill_a_table_that_sorts_filters_and_opens(past, user):
    page = user.go("history")
    user.until(lambda: titles(page)[:1] == ["Task 30"])
    page.tasks.tree.header().setSortIndicator(5, Qt.SortOrder.AscendingOrder)
    user.type(page.tasks.search, "task 3")
    user.until(lambda: titles(page) == ["Task 3", "Task 30"])

    page.tasks.tree.setCurrentItem(page.tasks.tree.items()[0])
    user.sees("Ending 3")
    assert cells(page.tasks.detail.activity, 1) == ["read", "read"]
    gauges = page.tasks.detail.gauges.gauges.values()  # a log does not tell its limits
    assert [gauge.reading.figure() for gauge in gauges] == ["3", "2", "300"]
    page.tasks.detail.timeline.setFocus()
    assert page.tasks.detail.timeline.caption() == "Step 3 · no tool call · 100 fresh · 0 cached"
    user.press("Should continue")
    assert user.workspace.lab.cases()[0].ending["text"] == "Ending 3"


def test_a_goal_is_one_row_with_totals_that_filters_find_and_export_writes(night, user, tmp_path):
    page = user.go("history")
    tab = page.tasks
    user.sees("Tasks: 2 · Turns: 6 · Tokens: 33 · $33.00")
    assert cells(tab.tree)[0][4:] == ["5", "4", "13", "$13.00", "■ Stopped"]
    for picker, words, title in (
        (tab.filters.period, "7 days", "=夜间"),
        (tab.filters.project, "blog", "Old"),
        (tab.filters.model, "b", "=夜间"),
        (tab.ending, "Completed", "Old"),
    ):
        pick(picker, words)
        user.until(lambda t=title: titles(page) == [t])
        picker.setCurrentIndex(0)
    pick(tab.filters.period, "From … to …")
    user.until(lambda: titles(page) == ["=夜间"])

    tab.tree.items()[0].setExpanded(True)
    user.until(lambda: len(cells(tab.tree.items()[0])) == 5)
    assert "Turn 2, a goal round" in cells(tab.tree.items()[0], 0)
    tab.export(str(path := tmp_path / "tasks.csv"))
    user.sees("tasks.csv · Tasks: 1"), user.sees("Tasks: 1 · Turns: 5")
    (row,) = csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines())
    assert [row[name] for name in ("title", "turns", "cost", "ending")] == [
        "'=夜间",
        "5",
        "13",
        "stopped",
    ]


def test_the_lab_does_not_take_exported_outcomes_for_the_models_last_words(past, user, tmp_path):
    tab = user.go("history").tasks
    user.sees("Tasks: 30")
    tab.export(str(path := tmp_path / "tasks.csv")), user.sees("Exported to")
    with pytest.raises(GuardError, match="Use “Add from History” instead"):
        case_files.read(path)


def test_export_is_offered_only_while_there_is_a_task_to_write(past, user):
    tab = user.go("history").tasks
    user.sees("Tasks: 30")
    export = user.button("Export…")
    tab.search.setText("nothing like it")
    user.sees("No task matches.")
    assert not export.isEnabled()
    tab.search.clear()
    user.until(export.isEnabled)


def test_spending_marks_each_project_and_model_whose_usage_went_unreported(night, home, user):
    silent = [route("deepseek-v4-pro"), *turn(1, step(tokens=0))]
    write_log(home, "silent", at(time.time(), silent), cwd="/blog")
    page = user.go("history")
    user.sees("Tasks: 3")
    page.tabs.setCurrentIndex(1)
    tab = page.spending
    user.until(lambda: tab.figures[0].text() == "≥ $33.00")
    assert cells(tab.by_project, 1) == ["≥ $20.00", "$13.00"]
    assert cells(tab.by_model, 1) == ["$28.00", "$5.00", "unknown"]
    tab.days.setFocus()
    assert tab.days.caption().endswith("  ≥ $13.00")
    for _ in range(10):
        user.qtbot.keyClick(tab.days, Qt.Key.Key_Left)
    assert tab.days.caption().endswith("  $20.00")
    pick(tab.filters.model, "a")
    user.until(lambda: tab.figures[0].text() == "$28.00")
    pick(tab.filters.model, "All models")
    user.until(lambda: tab.figures[0].text() == "≥ $33.00")
    for _ in range(10):
        user.qtbot.keyClick(tab.days, Qt.Key.Key_Right)
    user.qtbot.keyClick(tab.days, Qt.Key.Key_Left)
    yesterday = tab.days.caption()
    pick(tab.filters.period, "7 days")
    user.until(lambda: tab.figures[0].text() == "≥ $13.00")
    assert tab.days.caption() == yesterday
    pick(tab.filters.model, "a")
    user.until(lambda: tab.figures[0].text() == "$8.00")


def test_spending_splits_the_cost_and_leads_to_the_dearest_task(night, user):
    page = user.go("history")
    user.sees("Tasks: 2")
    page.tabs.setCurrentIndex(1)
    tab = page.spending
    user.until(lambda: [one.text() for one in tab.figures][:3] == ["$33.00", "33", "9%"])
    assert cells(tab.by_project) == [["blog", "$20.00", "61%"], ["shop", "$13.00", "39%"]]
    assert cells(tab.by_model, 1) == ["$28.00", "$5.00"]
    tab.days.setFocus()
    for _ in range(11):
        user.qtbot.keyClick(tab.days, Qt.Key.Key_Left)
    assert tab.days.caption().endswith("$20.00")
    pick(tab.filters.model, "b")
    user.until(lambda: cells(tab.dearest, 3) == ["$5.00"])
    tab.dearest.itemActivated.emit(tab.dearest.items()[0], 0)
    user.until(lambda: page.tasks.detail.isVisible() and page.tasks.detail.title.text() == "=夜间")
    user.until(lambda: (row := page.tasks.tree.chosen()) and row.cells[0].text == "=夜间")


def test_a_search_closes_the_open_task_and_opens_no_other(past, user):
    page = user.go("history")
    tab = page.tasks
    user.until(lambda: len(tab.tree.items()) == 30)
    row = tab.tree.visualItemRect(tab.tree.items()[2]).center()
    user.qtbot.mouseClick(tab.tree.viewport(), Qt.MouseButton.LeftButton, pos=row)
    user.until(tab.detail.isVisible)
    tab.search.setText("nothing like it")
    user.sees("No task matches.")
    user.until(lambda: not page.is_busy)
    assert tab.detail.isHidden()


def test_a_turn_opened_from_what_if_is_chosen_under_its_task(home, store, user):
    store.save({STEPS: 3})
    long = [step("read", after=[said("", {"kind": "goal"})]), *[step("read")] * 5]
    turns = [*turn(1, step(after=[said("Go")])), *turn(2, *long), *turn(3, long[0])]
    write_log(home, "goal", at(time.time(), turns))
    page = user.go("history")
    page.tabs.setCurrentIndex(2)
    user.until(lambda: page.what_if.stopped.items())
    page.what_if.stopped.itemActivated.emit(page.what_if.stopped.items()[0], 0)
    user.until(lambda: (row := page.tasks.tree.chosen()) and row.parent())
    assert page.tasks.tree.chosen().cells[0].text == "Turn 2, a goal round"
    user.until(lambda: "turn 2" in page.tasks.detail.facts.text())


def test_an_opened_task_is_listed_alone_however_many_newer_ones_have_its_title(home, store, user):
    store.save({STEPS: 3})
    asked = step("read", after=[said("Go")])
    later = [one for n in range(2, 251) for one in turn(n, asked, at=n)]
    write_log(home, "daily", [*turn(1, asked, *[step("read")] * 5, at=1), *later])
    page = user.go("history")
    user.sees("Tasks: 250")
    page.tabs.setCurrentIndex(2)
    (stopped,) = user.until(page.what_if.stopped.items)
    page.what_if.stopped.itemActivated.emit(stopped, 0)
    assert not page.tasks.tree.items(), "no old row is there to be chosen meanwhile"
    row = user.until(page.tasks.tree.chosen)
    assert row.value.turn == 1 and page.tasks.tree.items() == [row]
    assert page.tasks.search.text() == "Go" and user.window.focusWidget() is page.tasks.tree
    page.tasks.search.clear()
    user.sees("Tasks: 250")


@pytest.mark.parametrize(("index", "name"), [(0, "tasks"), (1, "spending")])
def test_a_range_of_dates_fits_the_smallest_window(night, user, index, name):
    user.window.resize(900, 600)
    page = user.go("history")
    page.tabs.setCurrentIndex(index)
    filters = getattr(page, name).filters
    pick(filters.period, "From … to …")
    user.until(lambda: all(box.isVisible() for box in filters.dates))
    user.window.grab()
    for box in (filters.period, filters.project, filters.model, *filters.dates):
        assert box.width() >= box.sizeHint().width()
    assert filters.width() <= page.tabs.width()


def test_an_open_list_shows_its_last_choice_whole(night, user):
    picker = user.go("history").tasks.filters.period
    user.until(picker.isVisible)
    picker.setFocus()
    picker.showPopup()
    QApplication.processEvents()
    view = picker.view()
    last = view.visualRect(view.model().index(picker.count() - 1, 0))
    assert last.bottom() < view.viewport().height()
    picker.hidePopup()


def test_the_axis_of_a_tiny_cost_has_three_different_figures(qtbot, monkeypatch):
    written = []
    monkeypatch.setattr(plot, "write", lambda painter, box, text, *_: written.append(text))
    qtbot.addWidget(days := plot.DayPlot())
    days.show_days(
        [("2026-01-01", amounts.amount("0.00001"), "")], partial(amounts.shown, currency="USD")
    )
    days.grab()
    assert [text for text in written if "$" in text] == ["$0.00", "$0.0001", "$0.0002"]


def test_spending_calls_usage_that_was_not_reported_unknown(home, user):
    write_log(home, "silent", at(time.time(), turn(1, step(tokens=None))))
    page = user.go("history")
    page.tabs.setCurrentIndex(1)
    user.sees("No cost is known for this period.")
    assert [one.text() for one in page.spending.figures[:2]] == ["unknown", "unknown"]


def test_an_empty_history_shows_no_axes(user, bridge):
    page = user.go("history")
    page.tabs.setCurrentIndex(1)
    user.sees("Nothing was spent in this period.")
    assert page.spending.days.isHidden()
    page.tabs.setCurrentIndex(2)
    user.sees("A suggestion needs 20 completed turns, and you have 0.")
    assert page.what_if.plot.isHidden() and "Drag in the plot" not in user.words()
    bridge.step(), bridge.end("completed")
    user.sees("Drag in the plot")
    assert page.what_if.plot.isVisible()


def test_what_if_shows_no_plot_before_it_has_figures_and_its_headline_whole(past, user):
    user.window.resize(900, 600)
    page = user.go("history")
    user.sees("Tasks: 30")
    page.tabs.setCurrentIndex(2)
    tab = page.what_if
    assert tab.plot.isHidden()
    user.until(tab.plot.isVisible)
    tab.plot.dragged.emit(5)
    user.sees("Back to saved")
    user.until(lambda: tab.headline.width() == tab.width())


def test_more_rows_arrive_as_the_table_scrolls(user, home):
    asked = step(after=[said("Go")])
    write_log(home, "long", [one for n in range(1, 151) for one in turn(n, asked, at=n)])
    page = user.go("history")
    user.until(lambda: len(titles(page)) == 100)
    page.tasks.tree.scrollToBottom()
    user.until(lambda: len(titles(page)) == 150)


def test_the_row_that_is_opened_stays_in_view_above_its_detail(past, user):
    tab = user.go("history").tasks
    user.until(lambda: len(tab.tree.items()) == 30)
    tab.tree.setCurrentItem(low := list(tab.tree.in_view())[-4])
    user.sees("The model's last words")
    user.until(lambda: tab.tree.viewport().rect().contains(tab.tree.visualItemRect(low).center()))


@pytest.mark.parametrize(("width", "has_model"), [(900, False), (1080, False), (1280, True)])
def test_titles_get_over_a_quarter_of_the_list_before_the_model_is_shown(
    past, user, width, has_model
):
    user.window.resize(width, 700)
    tree = user.go("history").tasks.tree
    user.sees("Tasks: 30")
    user.window.grab()
    assert tree.columnWidth(0) > tree.width() / 4
    assert tree.isColumnHidden(SORTS.index("model")) != has_model


def test_a_long_title_can_be_read_in_full_as_plain_text(user, home):
    title = "<b>Long</b> " + "word " * 40 + "end"
    write_log(home, "s", [event("session/title", title=title), *turn(1, step())])
    tree = user.go("history").tasks.tree
    (item,) = user.until(tree.items)
    spot = tree.visualItemRect(item).topLeft() + QPoint(40, 5)
    QApplication.sendEvent(tree.viewport(), QHelpEvent(QEvent.Type.ToolTip, spot, spot))
    assert html.escape(item.cells[0].text) in QToolTip.text() and "<b>" in item.cells[0].text
    QToolTip.hideText()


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
    page.tabs.setCurrentIndex(2)
    user.sees("would have stopped 6 of 30 turns")
    user.sees("2,100 of 46.5k tokens were spent past them")

    user.sees("Of those, 6 had completed")
    assert cells(page.what_if.stopped)[0][2:5] == ["24 of 24 steps", "25", "30"]
    user.sees("The most so far: 30")
    area = page.what_if.plot.area()
    spot = QPoint(round(area.left() + area.width() / 4), 50)
    user.qtbot.mouseClick(page.what_if.plot, Qt.MouseButton.LeftButton, pos=spot)
    user.sees("would have stopped 10 of 30 turns")
    user.enter(page.what_if.limits.editors[STEPS].box, "28")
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
    user.sees("No tasks yet")
    bridge.step(), bridge.end("completed")
    user.sees("Turns: 1")
    user.press("Clear history…")
    user.press("Clear history", user.dialog())
    user.sees("Turns: 0")


def test_continue_on_a_task_whose_log_is_gone_says_so_though_another_id_begins_alike(user, home):
    gone = write_log(home, "job-1", turn(1, step(), end="blocked"))
    tab = user.go("history").tasks
    (row,) = user.until(tab.tree.items)
    tab.tree.setCurrentItem(row)
    gone.unlink()
    write_log(home, "job-10", turn(1, step(), end="blocked"))
    user.press("Continue")
    user.sees("dsh has no log of job-1,")


def test_the_status_line_warns_for_as_long_as_history_cannot_be_written(user, bridge, home, cli):
    history.path(home).write_text("damage")
    bridge.step(), bridge.end("completed")
    user.sees("Guarding 1 dsh process · History is not being written.", user.window.status)
    assert "History is not being written" in cli("doctor").stdout
    files.remove(history.path(home))
    user.until(lambda: user.window.status.guarding.text() == "● Guarding 1 dsh process")


def test_a_damaged_history_is_kept_until_the_user_sets_it_aside(past, user, home):
    history.path(home).write_text("damage")
    user.go("history")
    user.sees("Guarding is not affected")
    buttons = user.window.findChildren(QPushButton)
    assert [one.isEnabled() for one in buttons if one.text() == "Export…"] == [False]
    user.press("Set aside…")
    user.press("Set aside", user.dialog())
    user.sees("Turns: 30")
    assert [path.read_text() for path in home.backups.iterdir()] == ["damage"]


def test_a_list_in_use_gives_way_when_a_history_with_a_damaged_row_is_set_aside(past, user, home):
    page = user.go("history")
    user.sees("Tasks: 30")
    user.until(lambda: not page.is_busy)
    with history.opened(home) as db:
        db.execute("UPDATE details SET view = 'damage'")
    shutil.rmtree(next(home.sessions.glob("*/s30")))
    page.tasks.tree.setCurrentItem(page.tasks.tree.items()[0])
    user.sees("a row is damaged")

    user.press("Set aside…"), user.press("Set aside", user.dialog())
    user.sees("Tasks: 29")
    page.tasks.tree.setCurrentItem(page.tasks.tree.items()[0])
    user.sees("Ending 29")


def test_an_export_that_fails_says_so_and_casts_no_doubt_on_the_history(past, user, tmp_path):
    tab = user.go("history").tasks
    user.sees("Tasks: 30")
    tab.export(str(good := tmp_path / "tasks.csv")), user.sees("Exported to")
    tab.export(str(good / "inside a file.csv")), user.sees("Not exported. Could not write")
    assert not re.search("Exported to|Set aside|Try again", user.words())
    tab.export(str(good)), user.sees("Exported to")
    assert "Could not write" not in user.words()


def test_a_worker_that_dies_is_no_reason_to_set_the_history_aside(past, user, monkeypatch):
    monkeypatch.setattr(launch, "python", lambda console: "no such python")
    user.go("history")
    user.sees("Reading the history failed"), user.sees("Try again")
    assert "Set aside…" not in user.words()
    user.go("history").tasks.export("tasks.csv"), user.sees("Not exported.")


@pytest.mark.parametrize(
    ("typed", "written"), [("out", "out.csv"), ("out 1.2", "out 1.2.csv"), ("a.txt", "a.txt")]
)
def test_an_export_is_named_so_that_it_opens(past, user, tmp_path, monkeypatch, typed, written):
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / typed), ""))
    user.go("history"), user.press("Export…"), user.sees("Exported to")
    assert (tmp_path / written).exists()


def test_ctrl_f_leads_to_the_search_from_any_tab(past, user):
    page = user.go("history")
    page.tabs.setCurrentIndex(1), page.tabs.setFocus()
    user.qtbot.keyClick(page.tabs, Qt.Key.Key_F, Qt.KeyboardModifier.ControlModifier)
    user.until(page.tasks.search.hasFocus)


def test_what_was_missed_comes_back_with_a_new_history_and_goes_with_a_cleared_one(
    home, open_window
):
    write_log(home, "s", at(time.time() - 60, turn(1, step())))
    home.guard.mkdir(exist_ok=True)
    history.path(home).write_text("damage")
    user = open_window()
    away = user.workspace.away
    user.go("history")
    user.press("Set aside…"), user.press("Set aside", user.dialog())
    user.until(lambda: away.report and away.report["completed"] == 1)
    user.press("Clear history…"), user.press("Clear history", user.dialog())
    user.until(lambda: away.report is None)


def test_a_history_that_another_process_is_upgrading_is_waited_for(past, user, bridge, home):
    with closing(sqlite3.connect(history.path(home))) as other:
        other.execute("BEGIN EXCLUSIVE")
        user.go("history")
        bridge.step(), bridge.end("completed")
        user.sees("Reading the history…")
        user.sees("history.sqlite is in use by another process")
        assert "Set aside…" not in user.words()
    user.sees("Tasks: 31")
    user.until(lambda: "in use" not in user.words() and "Reading the history" not in user.words())


def test_what_if_tries_the_limits_on_tasks_stalls_and_loops(user, home):
    same = [call("a", "read", {}), returned("a", "same")]
    loop = message("Wait. " * 2000)
    rounds = [one for n in (1, 2, 3) for one in turn(n, [*step(), *same], at=n)]
    write_log(home, "goal", rounds)
    write_log(home, "loop", turn(1, [event("step/start"), loop], at=9))
    page = user.go("history")
    user.until(lambda: len(titles(page)) == 2)
    page.tabs.setCurrentIndex(2)
    page.what_if.show_plot("turn-budget.maxStepsPerTask")
    user.sees("The most so far: 3")
    for key, typed, stopped in (("maxStepsPerTask", "1", 2), ("maxStalledSteps", "1", 1)):
        editor = page.what_if.limits.editors[f"turn-budget.{key}"]
        editor.switch.click(), user.enter(editor.box, typed)
        user.sees(f"would have stopped {stopped} of 4 turns")
        user.press("Back to saved")
    user.sees("would have stopped 0 of 4 turns")
    page.what_if.limits.editors["turn-budget.cutRepeatingResponses"].switch.click()
    user.sees("would have stopped 1 of 4 turns")


def test_work_done_in_advance_gives_way_to_questions_and_to_newer_such_work(qapp, qtbot, home):
    worker, answered = HistoryWorker(home, qapp), []
    try:
        worker.ask("bad_logs", lambda _: answered.append("under way"))
        worker.ask_when_idle("prepare", lambda _: answered.append("outdated"))
        worker.ask_when_idle("tokens", lambda _: answered.append("in advance"))
        worker.ask("steer_records", lambda _: answered.append("question"))
        qtbot.waitUntil(lambda: not worker.is_busy, timeout=30_000)
    finally:
        worker.close()
    assert answered == ["under way", "question", "in advance"]


def test_what_if_shows_a_session_limit_that_it_applies(past, store, user):
    store.save({(key := "turn-budget.maxProviderTokensPerSession"): 2000})
    user.until(lambda: user.workspace.settings.value(key))
    page = user.go("history")
    user.sees("Tasks: 30")
    page.tabs.setCurrentIndex(2)
    user.sees("would have stopped 10 of 30 turns")
    counts = [page.what_if.limits.counts[one].text() for one in (STEPS, key, TOKENS)]
    assert (counts, page.what_if.limits.editors[key].box.text()) == (["6", "10", ""], "2000")


def test_tab_goes_through_what_if_from_top_to_bottom(past, user):
    page = user.go("history")
    page.tabs.setCurrentIndex(2)
    user.sees("would have stopped")
    reached = []
    page.tabs.tabBar().setFocus()
    while (focus := user.window.focusWidget()) not in reached:
        reached.append(focus)
        user.qtbot.keyClick(focus, Qt.Key.Key_Tab)
    names = [one.accessibleName() or one.text() for one in reached]
    wanted = ["Limit on: Steps per turn", "Newest tasks that would be stopped", "Clear history…"]
    assert [name for name in names if name in wanted] == wanted


def test_a_limits_name_brings_up_its_plot(past, user):
    page = user.go("history")
    page.tabs.setCurrentIndex(2)
    user.sees("The most so far: 30.")
    user.press("Tool calls per turn")
    user.sees("The most so far: 29.")


@pytest.mark.parametrize("leaves", [True, False])
def test_tasks_that_come_while_the_list_is_in_use_wait_behind_a_link(past, user, home, leaves):
    page = user.go("history")
    user.sees("Tasks: 30")
    page.tasks.tree.setFocus()
    user.go("live")
    write_log(home, "late", turn(1, step(text="Done")))
    page.tasks.tree.setAttribute(Qt.WidgetAttribute.WA_UnderMouse)
    user.go("history")
    user.sees("Refresh")
    with history.opened(home) as db:
        user.until(lambda: db.execute("SELECT count(*) FROM turns").fetchone()[0] == 31)
    assert "Tasks: 30" in user.words()
    if leaves:
        page.tasks.tree.setAttribute(Qt.WidgetAttribute.WA_UnderMouse, False)
        QApplication.sendEvent(page.tasks.tree, QEvent(QEvent.Type.Leave))
    else:
        user.press("Refresh")
    user.sees("Tasks: 31")


def test_refresh_is_offered_while_a_price_differs_from_that_of_the_list(night, store, user):
    tab = user.go("history").tasks
    user.sees("Tasks: 2 · Turns: 6")
    tab.tree.setCurrentItem(tab.tree.items()[0])
    user.until(tab.detail.isVisible)
    saved = user.workspace.settings.value(PRICES)
    user.workspace.save({PRICES: {"a": {"input": 1, "output": 1}}}), user.saved()
    user.sees("Refresh")
    user.workspace.save({PRICES: saved, STEPS: 99}), user.saved()
    user.until(lambda: "Refresh" not in user.words())
    assert tab.detail.isVisible()


def test_another_currency_replaces_the_amounts_even_of_a_list_in_use(home, user):
    write_log(home, "s", at(time.time(), [route("deepseek-flash"), *turn(1, step(tokens=10**6))]))
    page = user.go("history")
    page.tasks.tree.setCurrentItem(*user.until(page.tasks.tree.items))
    user.until(lambda: page.tasks.detail.isVisible() and not page.is_busy)
    user.workspace.save({CURRENCY: "CNY"}), user.saved()
    user.until(lambda: "¥" in "".join(cells(page.tasks.tree, 7)))
    assert page.tasks.detail.isHidden()


def test_a_list_that_waits_for_refresh_scrolls_and_exports_as_it_stood(home, user, tmp_path):
    def write(number):
        title = event("session/title", title=f"Task {number}")
        write_log(home, f"s{number}", at(time.time() - 999 + number, [title, *turn(1, step())]))

    listed = PAGE + 5
    for number in range(listed):
        write(number)
    page = user.go("history")
    tab = page.tasks
    user.sees(f"Tasks: {listed}")
    user.until(lambda: not page.is_busy)
    tab.tree.setCurrentItem(tab.tree.items()[0])
    page.tabs.setCurrentIndex(1)
    write(listed)
    user.go("live"), user.go("history")
    user.until(lambda: page.spending.figures[1].text() == "1,060")
    page.tabs.setCurrentIndex(0)
    user.sees("Refresh")

    tab.tree.scrollToBottom()
    user.until(lambda: len(titles(page)) > PAGE)
    assert titles(page) == [f"Task {number}" for number in reversed(range(listed))]
    tab.export(str(tmp_path / "tasks.csv"))
    user.sees(f"tasks.csv · Tasks: {listed}")


def test_clearing_from_another_tab_empties_a_list_in_use(night, user):
    page = user.go("history")
    user.sees("Tasks: 2 · Turns: 6")
    page.tasks.tree.setCurrentItem(page.tasks.tree.items()[0])
    page.tabs.setCurrentIndex(1)
    user.press("Clear history…"), user.press("Clear history", user.dialog())
    user.sees("Nothing was spent")
    page.tabs.setCurrentIndex(0)
    user.sees("No tasks yet")


def test_refresh_is_offered_when_a_listed_turn_changes(user, home):
    write_log(home, "s", [event("session/title", title="Old"), *turn(1, step())])
    page = user.go("history")
    page.tasks.tree.setCurrentItem(*user.until(page.tasks.tree.items))
    user.until(lambda: page.tasks.detail.isVisible() and not page.is_busy)
    write_log(home, "s", [event("session/title", title="Newer"), *turn(1, step())])
    user.go("live"), user.go("history")
    user.press("Refresh")
    user.until(lambda: titles(page) == ["Newer"])


def test_the_keyboard_starts_at_the_newest_call_and_meets_the_labels_before_the_footer(past, user):
    page = user.go("history")
    user.until(lambda: titles(page)[:1] == ["Task 30"])
    page.tasks.tree.setCurrentItem(page.tasks.tree.items()[0])
    user.sees("Should continue")
    page.tasks.detail.timeline.setFocus()
    reached = []
    for _ in range(3):
        user.qtbot.keyClick(user.window.focusWidget(), Qt.Key.Key_Tab)
        reached.append((one := user.window.focusWidget()).accessibleName() or one.text())
    assert reached == ["Should continue", "Finished", "Activity"]
    user.qtbot.keyClick(one, Qt.Key.Key_Up)
    assert one.chosen().cells[0].text == "28"


@pytest.fixture
def tall_spending(night, home, user):
    """History on its Spending tab, with more rows than a small window holds."""
    for number in range(10):
        write_log(home, f"s{number}", at(time.time(), [route("a"), *turn(1, step(tokens=1))]))
    user.window.resize(900, 600)
    page = user.go("history")
    page.tabs.setCurrentIndex(1)
    return page


def test_spending_scrolls_to_the_task_that_the_keyboard_is_on(tall_spending, user):
    page = tall_spending
    tree = page.spending.dearest
    user.until(lambda: len(tree.items()) == 10 and not page.is_busy)
    user.until(lambda: tree.parent().rect().contains(tree.geometry()))
    row = tree.visualItemRect(tree.items()[-1]).center()
    assert not tree.viewport().visibleRegion().contains(row)
    tree.setFocus(Qt.FocusReason.TabFocusReason)
    user.qtbot.keyClick(tree, Qt.Key.Key_End)
    user.until(lambda: tree.viewport().visibleRegion().contains(row))


def test_what_if_lists_a_long_goal_once_at_the_round_in_which_it_would_have_stopped(user, home):
    goal = [said("", {"kind": "goal"})]
    rounds = [one for n in range(2, 80) for one in turn(n, step("read", after=goal), at=100 + n)]
    rounds.append(event("goal/change", operation="block"))
    write_log(
        home, "goal", [event("session/title", title="Goal"), *turn(1, step(), at=100), *rounds]
    )
    write_log(
        home, "other", [event("session/title", title="Other"), *turn(1, *[step("read")] * 9, at=9)]
    )
    page = user.go("history")
    user.sees("Tasks: 2")
    page.tabs.setCurrentIndex(2)
    user.sees("would have stopped 0 of 80 turns")
    user.workspace.save({"turn-budget.maxStepsPerTask": 5})
    user.sees("would have stopped 75 of 80 turns")
    user.sees("Of those, 1 had completed.")
    assert [(row[0], row[2], row[5]) for row in cells(page.what_if.stopped)] == [
        ("Turn 6, a goal round · Goal", "5 of 5 task steps", "▼ Goal unmet"),
        ("Other", "5 of 5 task steps", "✓ Completed"),
    ]


@pytest.mark.parametrize(("index", "name"), [(1, "dearest"), (2, "stopped")])
def test_a_chosen_task_stays_chosen_when_another_ends(night, home, store, user, index, name):
    store.save({"turn-budget.maxCostPerTask": 1})
    page = user.go("history")
    page.tabs.setCurrentIndex(index)
    tree = getattr(page.spending if index == 1 else page.what_if, name)
    user.until(lambda: tree.items() and not page.is_busy)
    tree.setCurrentItem(tree.items()[-1])
    chosen, count = tree.chosen().value.task, len(tree.items())

    write_log(home, "dear", at(time.time(), [route("a"), *turn(1, *[step("read", tokens=50)] * 2)]))
    user.go("live"), user.go("history")
    user.until(lambda: len(tree.items()) > count)
    assert tree.chosen() is tree.currentItem() and tree.chosen().value.task == chosen


def test_the_wheel_scrolls_spending_over_a_list_that_has_nothing_to_scroll(tall_spending, user):
    tab = tall_spending.spending
    bar = tab.findChild(QScrollArea).verticalScrollBar()
    user.until(lambda: len(tab.dearest.items()) == 10 and bar.maximum() > 100)
    over = tab.by_project.viewport().mapTo(user.window, QPoint(20, 5))
    QTest.wheelEvent(user.window.windowHandle(), over, QPoint(0, -120))
    user.until(bar.value)


def test_a_tried_amount_outlasts_the_suggestion_but_not_its_currency(past, user, store):
    cost = "turn-budget.maxCostPerTask"
    page = user.go("history")
    page.tabs.setCurrentIndex(2)
    user.sees("would have stopped 6 of 30 turns")
    editor = page.what_if.limits.editors[cost]
    editor.switch.click(), user.enter(box := editor.box, "7")
    user.press("Try the suggestion")
    assert "7" in box.text()

    user.go("settings"), user.workspace.save({CURRENCY: "CNY"}), user.saved()
    user.go("history"), user.until(lambda: "7" not in box.text())
    user.press("Apply these limits")
    assert [store.load().base.values[key] for key in (STEPS, cost)] == [38, None]
    editor.switch.click()
    assert "35" in box.text(), "the usual limit in yuan, and not the $7 that it had"


def test_choosing_the_language_that_is_in_force_leaves_the_page_as_it_is(past, user):
    page = user.go("history")
    user.choose(user.window.sidebar.options, "Language", "English")
    user.sees("Tasks: 30")
    assert user.go("history") is page
