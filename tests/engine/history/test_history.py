import json
import queue
import subprocess
import sys
import time

import pytest

from dsh_guard.engine import logs
from dsh_guard.engine.history import endings, importer, last_stop, queries, recorder, store, tasks
from dsh_guard.engine.history.analysis import Analysis
from dsh_guard.engine.history.past import Past
from dsh_guard.engine.phrases import phrase, render
from dsh_guard.engine.settings.schema import CALLS, ON_LIMIT, PROJECTS, STEPS, TOKENS
from dsh_guard.engine.views.shapes import GOAL_UNMET
from tests.engine.events import (
    DENIED,
    at,
    event,
    folded,
    lines,
    result,
    said,
    steer,
    step,
    turn,
    usage,
    write_log,
)
from tests.engine.guards.dsh import tariff
from tests.engine.history.asking import ask, what_if
from tests.waiting import PATIENCE

READ = step("read", cached=90)
DEFAULTS = {"": {}}
FRESH_ONLY = {"turn-budget.countCacheReads": False}


def imported(home):
    """How many logs were read."""
    return len(list(importer.import_logs(home)))


def column(home, name, search="", ending="", sort="started", descending=False):
    """Of turns: these tests give each its own task."""
    past = ask(home, Past, tariff())
    past.by_task = {str(one.row): [one._replace(task=str(one.row))] for one in past.turns}
    page = tasks.page(past, tasks.Filter(search, ending), sort, descending, 0, True)
    assert page["totals"]["tasks"] == len(page["rows"])
    return [
        tasks.tokens_of(row, True) if name == "tokens" else getattr(row, name)
        for row in page["rows"]
    ]


def record(events, profile="web", **view):
    session = folded(events)
    found = store.record_of(session, session.turn, profile)
    return found._replace(view=found.view | view)


def add_live(home, *records):
    with store.opened(home) as db:
        store.add_turns(db, records)


def overview_of(home):
    return ask(home, Analysis(ask(home, Past, tariff())).overview, DEFAULTS)


def test_a_new_home_has_an_empty_history(home):
    assert column(home, "row") == []
    overview = overview_of(home)
    assert (overview["turns"], overview["suggestion"]) == (0, None)


def test_only_changed_logs_are_read_and_no_turn_comes_twice(home):
    first = turn(1, READ, at=1)
    write_log(home, "a", first + turn(2, READ, at=2, end=None), 3)
    write_log(home, "b", turn(1, READ, READ, READ, at=3), packed=True)
    assert (imported(home), imported(home), column(home, "steps")) == (2, 0, [1, 3])
    write_log(home, "a", first + turn(2, READ, READ, at=2), 4)
    assert (imported(home), column(home, "tokens")) == (1, [100, 200, 300])


@pytest.mark.parametrize("was_live", [True, False])
def test_the_revision_moves_with_a_changed_turn_but_not_with_a_log_read_again(home, was_live):
    first = turn(1, READ, at=1)
    add_live(home, *[record(first)] * was_live)
    write_log(home, "s", first)
    imported(home)
    revision = ask(home, store.revision)
    write_log(home, "s", first + turn(2, READ, at=2, end=None))
    assert imported(home) == 1 and ask(home, store.revision) == revision
    write_log(home, "s", [*first, event("compaction/summary", usage=usage(500, 10))])
    assert imported(home) == 1 and ask(home, store.revision) != revision


def test_a_turn_that_a_crash_left_open_is_interrupted(home):
    write_log(home, "s", turn(1, READ, at=1, end=None) + turn(2, READ, at=2))
    imported(home)
    assert column(home, "end") == ["interrupted", "completed"]


@pytest.mark.parametrize("live_first", [True, False])
def test_a_live_record_wins_over_the_log(home, live_first):
    events = turn(1, READ, end="blocked")
    write_log(home, "s", events)
    if not live_first:
        imported(home)
    add_live(home, record(events, stopped=True))
    imported(home)
    assert column(home, "stopped") == [True]


def test_a_session_that_is_renamed_later_gets_its_new_title_from_the_log(home):
    add_live(home, record(events := turn(1, READ, end="blocked"), stopped=True))
    write_log(home, "s", [*events, event("session/title", title="新名字")])
    imported(home)
    assert (column(home, "title"), column(home, "stopped")) == (["新名字"], [True])
    write_log(home, "s", turn(1, end="blocked"))
    imported(home)
    assert column(home, "title") == ["新名字"], "a log with no title takes none away"


def test_the_log_completes_a_turn_that_the_engine_lost_sight_of(home):
    add_live(home, record(turn(1, READ, end="interrupted")))
    write_log(home, "s", turn(1, READ))
    imported(home)
    assert (column(home, "end"), overview_of(home)["completed"]) == (["completed"], 1)


def test_a_bad_log_is_named_skipped_and_read_once_an_upgrade_knows_it(home, monkeypatch):
    write_log(home, "good", turn(1, READ))
    newer = write_log(home, "newer", turn(1, READ), 5)
    imported(home)
    [problem] = ask(home, queries.bad_logs)
    assert str(newer) in render(problem) and column(home, "steps") == [1]
    monkeypatch.setattr(logs, "NEWEST_LOG_FORMAT", 5)
    imported(home)
    assert (ask(home, queries.bad_logs), column(home, "steps")) == ([], [1, 1])


def test_cleared_turns_stay_cleared_and_leave_no_text_behind(home):
    old = turn(1, step("read", after=[said("private words")]), step(text="Done"), at=1)
    write_log(home, "s", old)
    imported(home)
    store.clear(home)
    assert not any(b"private words" in path.read_bytes() for path in home.guard.iterdir())
    write_log(home, "s", old + turn(2, READ, at=time.time() + 60))
    imported(home)
    assert column(home, "steps") == [1]


def test_retention_keeps_the_newest(home, monkeypatch):
    for name, most in (("KEPT_TURNS", 3), ("KEPT_ENDINGS", 2)):
        monkeypatch.setattr(store, name, most)
    turns = [turn(n, READ, step(text=f"End {n}"), at=n) for n in range(1, 6)]
    write_log(home, "s", [one for events in turns for one in events])
    imported(home)
    assert column(home, "started") == [3, 4, 5]
    kept = ask(home, endings.offer, [], 9, False)["endings"]
    assert [ending["text"] for ending in kept] == ["End 5", "End 4"]


@pytest.mark.parametrize(
    ("search", "found"),
    [("%", [0]), ("_", []), ("' OR 1 --", []), ("BOB'S", [1]), ("修复", [2]), ("über", [3])],
)
def test_search_text_stays_text_in_any_case(home, search, found):
    titles = ["100% done", "Bob's shop", "修复登录", "Übersicht"]
    add_live(home, *(record(turn(n, READ), title=title) for n, title in enumerate(titles)))
    assert column(home, "title", search) == [titles[n] for n in found]


def test_turns_filter_sort_and_open_into_their_timeline(home):
    add_live(
        home,
        record(turn(1, READ, step("edit", after=[steer("Go.")]), step(text="Done"), at=1)),
        record(turn(2, READ, READ, end="aborted", at=2), stopped=True),
        record(turn(3, READ, end="error", at=3)),
    )
    outcomes = ("completed", "steered", "stopped", "failed")
    assert [column(home, "started", ending=name) for name in outcomes] == [[1], [1], [2], [3]]
    assert column(home, "tokens", sort="tokens", descending=True) == [200, 120, 100]
    detail = ask(home, queries.detail, column(home, "row")[0])
    assert detail["view"]["timeline"] == [[10, 90, "read"], [10, 0, "edit"], [10, 0, ""]]
    assert (detail["ending"]["text"], ask(home, queries.detail, 99)) == ("Done", None)
    assert ask(home, queries.steer_records) == [{"text": "Go.", "steers": 1, "followed": 1}]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ({STEPS: 6, CALLS: 6}, (0, 0, 0, 1200)),
        ({STEPS: 4}, (1, 0, 200, 1200)),
        ({TOKENS: 200}, (2, 1, 600, 1200)),
        ({TOKENS: 20} | FRESH_ONLY, (2, 1, 60, 120)),
        ({CALLS: 2}, (2, 1, 200, 1200)),
    ],
)
def test_what_if_counts_the_turns_stopped_and_the_tokens_past(home, values, expected):
    ends = {2: "completed", 4: "completed", 6: "error"}
    add_live(home, *(record(turn(n, *[READ] * n, end=end)) for n, end in ends.items()))
    found = what_if(home, {"": values})
    names = ("stopped", "stopped_completed", "tokens_past", "tokens")
    assert tuple(found[name] for name in names) == expected


def stopped(home, profiles):
    return what_if(home, profiles)["stopped"]


def test_what_if_goes_by_the_profile_that_each_turn_ran_in(home):
    add_live(home, record(turn(1, READ, READ), "web"), record(turn(2, READ, READ), "sdk"))
    assert stopped(home, {"": {}, "web": {STEPS: 1}}) == 1
    assert stopped(home, {"": {STEPS: 1}, "web": {}}) == 1


def test_what_if_counts_subagents_and_response_time_from_the_logs(home):
    slow = [*at(20, READ[:1]), *at(29, READ[1:])]
    write_log(home, "root", turn(1, at(1, READ), slow, at=1))
    child = turn(1, step(tokens=900), at=2)
    write_log(home, "child", child, origin="subagent", parentSession="root")
    imported(home)
    shared = {"turn-budget.includeSubagents": True}
    assert [stopped(home, {"": {TOKENS: 1000} | more}) for more in ({}, shared)] == [0, 1]
    seconds = "turn-budget.maxSecondsPerResponse"
    assert [stopped(home, {"": {seconds: most}}) for most in (10, 9)] == [0, 1]


def test_a_denied_call_in_a_log_is_no_call(home):
    write_log(home, "s", turn(1, step("read", "read", "read"), [result("c2", DENIED)]))
    imported(home)
    assert column(home, "calls") == [2]
    assert [stopped(home, {"": {CALLS: most}}) for most in (3, 2)] == [0, 1]


def test_a_record_that_comes_late_does_not_replace_the_one_that_was_written_in_time(home):
    events = turn(1, READ, end="blocked")
    add_live(home, record(events, stopped=True), record(events)._replace(late=True))
    assert column(home, "stopped") == [True]


def test_version_6_has_an_unmet_goal_as_completed_until_its_log_is_read_again(home):
    events = turn(1, step(after=[said("", {"kind": "goal"})]))
    write_log(home, "s", [*events, event("goal/change", operation="clear")])
    list(importer.import_logs(home))
    add_live(home, record(events, outcome=phrase("Completed")))
    with store.opened(home) as db:
        db.execute("PRAGMA user_version = 6")
    assert column(home, "ending") == ["completed"]

    list(importer.import_logs(home))
    assert (column(home, "ending"), column(home, "profile")) == (["unreached"], ["web"])
    assert render(ask(home, queries.detail, 1)["view"]["outcome"]) == "The goal was cleared"


def test_a_log_does_not_undo_what_only_the_engine_saw_of_a_goal(home):
    events = turn(1, step(after=[said("", {"kind": "goal"})]))
    add_live(home, record(events, outcome=GOAL_UNMET["lost"]))
    write_log(home, "s", events)
    list(importer.import_logs(home))
    assert column(home, "ending") == ["unreached"]


def test_what_if_spares_a_watched_project_but_not_a_home_that_only_watches(home):
    add_live(home, *(record(turn(n, READ, READ), project=f"/code/{n}") for n in (1, 2)))
    tried = {STEPS: 1, ON_LIMIT: "watch", PROJECTS: {"/code/2": {"onLimit": "watch"}}}
    assert [one["turn"].project for one in what_if(home, {"": tried})["newest"]] == ["/code/1"]


def test_a_suggestion_needs_twenty_completed_turns_and_adds_a_quarter(home):
    add_live(home, record(turn(99, *[READ] * 99, end="aborted")))
    add_live(home, *(record(turn(n, *[READ] * n)) for n in range(1, 20)))
    assert overview_of(home)["suggestion"] is None
    add_live(home, record(turn(21, *[READ] * 21)))
    overview = overview_of(home)
    assert overview["suggestion"] == {"steps": 27, "calls": 27, "tokens": 2700}
    spread = overview["spreads"]["steps"]
    assert (sum(spread["bins"]), spread["most"]) == (21, 99)
    assert (spread["width"], spread["bins"][:2]) == (4, [4, 4])  # 1 to 4 steps, and 5 to 8


def test_the_rounds_of_a_goal_that_was_not_reached_do_not_lower_the_suggestion(home):
    goal = [said("", {"kind": "goal"})]
    rounds = [one for n in range(1, 300) for one in turn(n, step(after=goal))]
    write_log(home, "idle", [*rounds, event("goal/change", operation="clear")])
    for number in range(20):
        write_log(home, f"s{number}", turn(1, *[READ] * (20 if number < 2 else 4)))
    list(importer.import_logs(home))
    overview = overview_of(home)
    assert (overview["completed"], overview["suggestion"]["steps"]) == (20, 25)


def test_turns_with_unknown_tokens_suggest_no_token_limit(home):
    add_live(home, *(record(turn(n, READ, step(tokens=0))) for n in range(20)))
    overview = overview_of(home)
    assert (list(overview["suggestion"]), overview["spreads"]["tokens"]["most"]) == (
        ["steps", "calls"],
        0,
    )
    assert what_if(home, DEFAULTS)["unreported"] == 20


def test_the_recorder_reports_a_damaged_file_and_keeps_the_turn_until_it_is_mended(
    home, monkeypatch
):
    for name in ("GATHER_SECONDS", "RETRY_SECONDS"):
        monkeypatch.setattr(recorder, name, 0.01)
    home.make_guard_folder()
    store.path(home).write_text("damage")
    problems, written = queue.Queue(), []
    writer = recorder.Recorder(home, written.extend, lambda: problems.put(writer.problem))
    writer.add(record(turn(1, READ, end="blocked"), stopped=True, outcome=phrase("Stopped")))
    assert "history.sqlite cannot be used" in render(problems.get(timeout=PATIENCE))
    assert written == []
    assert store.path(home).rename(home.path / "kept").read_text() == "damage"
    while problems.get(timeout=PATIENCE):
        pass
    writer.close()
    assert (column(home, "stopped"), written) == ([True], [("s", 1)])
    assert render(last_stop.read(home)["reason"]) == "Stopped"


def test_a_full_batch_of_turns_is_written_without_waiting_for_more(home, monkeypatch):
    monkeypatch.setattr(recorder, "GATHER_SECONDS", 3600)
    written = queue.Queue()
    writer = recorder.Recorder(home, written.put, print)
    for number in range(recorder.BATCH_TURNS):
        writer.add(record(turn(number + 1, READ)))
    assert len(written.get(timeout=PATIENCE)) == recorder.BATCH_TURNS
    writer.close()


def test_the_worker_reports_a_damaged_file_and_carries_on_once_it_is_set_aside(home):
    write_log(home, "s", turn(1, READ, READ))
    home.make_guard_folder()
    store.path(home).write_text("damage")
    requests = [
        *((name, {}) for name in ("import", "set_aside", "import")),
        ("overview", {"profiles": DEFAULTS}),
        ("what_if", {"profiles": {"": {STEPS: 1}}}),
        ("tokens", {}),
    ]
    done = subprocess.run(
        [sys.executable, "-m", "dsh_guard.engine.history.worker", home.path],
        input=lines({"name": name, "arguments": arguments} for name, arguments in requests),
        capture_output=True,
    )
    refused, _, progress, _, overview, _, tokens = map(json.loads, done.stdout.splitlines())
    assert "cannot be used" in render(refused["error"]) and progress == {"progress": [0, 1]}
    assert (overview["result"]["turns"], tokens["result"]["past"]) == (1, 100)
    assert [path.read_text() for path in home.backups.iterdir()] == ["damage"]


def test_a_turn_that_is_read_again_keeps_its_row(home):
    write_log(home, "s", first := turn(1, READ, at=1) + turn(2, READ, at=2))
    imported(home)
    before = column(home, "row")
    write_log(home, "s", first + turn(3, READ, at=3))
    imported(home)
    assert column(home, "row")[:2] == before
