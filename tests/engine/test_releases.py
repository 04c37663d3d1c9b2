"""`tests/releases` has what each release stored, as that release wrote it."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from dsh_guard.engine import records, reports
from dsh_guard.engine.guards.notes import Checkpoint
from dsh_guard.engine.history import importer, queries, schema, store
from dsh_guard.engine.history.past import Past
from dsh_guard.engine.lab import case_files
from dsh_guard.engine.lab.store import LabStore
from dsh_guard.engine.limits import STORED
from dsh_guard.engine.phrases import render
from dsh_guard.engine.settings import prompts
from dsh_guard.engine.settings.schema import CALLS, JUDGE_PROMPT, STEER_TEXT, STEPS, TOKENS
from dsh_guard.engine.settings.store import SettingsStore
from dsh_guard.engine.views.activity import acts
from dsh_guard.gui.models import away
from dsh_guard.gui.models.preferences import Preferences
from tests.engine.events import request, route, step, turn, write_log
from tests.engine.guards.dsh import settings, tariff
from tests.engine.history import asking

FIRST = Path(__file__).parents[1] / "releases" / "0.1.0"


@pytest.fixture(autouse=True)
def first_home(home):
    shutil.copytree(FIRST / "home", home.path, dirs_exist_ok=True)


def what_if(home, values):
    found = asking.what_if(home, {"": values})
    return found["stopped"], found["tokens_past"]


def test_every_value_of_the_history_is_still_there_but_the_reshaped_trace(home):
    tables = dict.fromkeys(("turns", "endings", "steers", "decisions", "facts"), "*")
    with closing(sqlite3.connect(store.path(home))) as old:
        for table, columns in (tables | {"details": "id, view"}).items():
            rows = old.execute(f"SELECT {columns} FROM {table}")
            tables[table] = ", ".join(column[0] for column in rows.description), rows.fetchall()

    with store.opened(home) as db:
        for table, (columns, rows) in tables.items():
            assert db.execute(f"SELECT {columns} FROM {table}").fetchall() == rows
        tasks = Past(db, tariff()).tasks
        assert [task.ending for task in tasks] == ["completed", "stopped", "completed"]
        assert [(r.title, r.calls, r.fresh + r.cached, r.unreported) for r in tasks] == [
            ("修复登录", 2, 40, 0),
            ("修复登录", 2, 20, 0),
            ("Audit", 3, 3010, 1),
        ]
        assert render(queries.detail(db, 2)["view"]["outcome"]) == "Stopped: 2 of 2 tool calls"
        assert queries.steer_records(db) == [{"text": "Make the call.", "steers": 1, "followed": 1}]


def test_what_if_works_on_its_turns(home):
    session = "turn-budget.maxProviderTokensPerSession"
    assert what_if(home, {}) == (0, 0)
    assert what_if(home, {STEPS: 3}) == (2, 20)
    assert what_if(home, {CALLS: 2}) == (2, 0)
    assert what_if(home, {TOKENS: 1000}) == (1, 2010)
    assert what_if(home, {session: 50}) == (2, 2020)


def test_a_log_adds_the_buckets_to_its_turn_and_leaves_what_the_guards_did(home):
    write_log(home, "s", turn(2, step("read", tokens=7, cached=3), end="blocked"))
    list(importer.import_logs(home))
    with store.opened(home) as db:
        assert queries.detail(db, 1)["usage"] is None
        detail = queries.detail(db, 2)
    assert (detail["usage"], detail["view"]["stopped"]) == ([7, 3, 0, 0], True)
    assert [act.label for act in acts(detail["view"])] == ["read"]


def test_its_turns_cost_is_approximate_until_their_log_has_been_read(home, cli):
    with closing(sqlite3.connect(store.path(home))) as db, db:
        db.execute("UPDATE turns SET model = 'm'")
    cli("config", "set", "turn-budget.prices.m", "{input: 1000000, output: 3000000}")

    def costs():
        rows = json.loads(cli("usage", "--by", "session", "--json").stdout)["rows"]
        return next((row["cost"], row["approximate"]) for row in rows if row["key"] == "s")

    assert costs() == (60, True)
    paid = [route("m"), *request(input=4, output=6)]
    write_log(home, "s", turn(1, *[paid] * 4) + turn(2, paid, paid, end="blocked"))
    assert costs() == (132, False)


def test_the_lab_has_its_cases_draft_route_and_verdict(home):
    lab = LabStore(home)
    mine, *examples = lab.cases()
    assert (mine.ending["text"], mine.label, len(examples)) == ("现在我来修改。", "continue", 30)
    assert (lab.draft(JUDGE_PROMPT), lab.last_route()["model"]) == ("A draft", "m")
    assert lab.verdicts(["paid"])["paid"]["value"] is True
    assert case_files.read(FIRST / "cases.jsonl").cases == [mine, examples[0]]


def test_the_records_are_read(home):
    home.settings.write_text("\tbroken: [")
    values = SettingsStore(home).load().base.values
    assert [values[key] for key in (STEPS, TOKENS, STEER_TEXT)] == [4, 2_000_000, "Make the call."]
    assert [version["text"] for version in prompts.versions(home, JUDGE_PROMPT)] == [
        "第二种措辞。true 或 false",
        "First wording. true or false",
    ]
    assert reports.status(home)["lastStop"]["reason"] == "Stopped: 2 of 2 tool calls"
    assert (Preferences.load(home).language, records.PAUSE.read(home)) == ("zh", {"until": 0})


def test_a_checkpoint_keeps_its_denials_allowances_and_subagents():
    stored = json.loads((FIRST / "checkpoint.json").read_text())
    stored["turn"]["judge_tokens"] = 31
    stored |= {"delegated": {"1": [70, 900], "2": [5, 0]}, "earlier": {"1": [[40, 0], 500]}}
    newest, earlier = Checkpoint.load(json.dumps(stored)).turns

    assert (newest.denied, newest.allowance, len(newest.marks)) == (((3, 4),), {"steps": 2}, 3)
    assert (newest.delegated.counted(), newest.judge_charges[0].usage.counted()) == (5, 31)
    assert (earlier.number, earlier.allowance) == (1, {"tokens": 500})
    assert (earlier.delegated.fresh, earlier.delegated.cache_read) == (70, 900)


def test_commands_that_only_read_leave_the_history_to_an_older_engine(home, cli):
    assert cli("replay", write_log(home, "s", turn(1, step()))).returncode == 0
    assert "history.sqlite" not in cli("doctor").stdout
    with closing(sqlite3.connect(store.path(home))) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (1,)


def test_a_new_field_of_spend_comes_with_a_new_version_of_the_history():
    assert (STORED, len(schema.LADDER)) == (13, 7)


def test_opening_the_window_leaves_the_history_to_an_engine_that_may_be_older(home):
    assert away._read(home, settings().budget, [[0, 2e9]], []) is None
    with closing(sqlite3.connect(store.path(home))) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (1,)
