"""Each input token of model `m` costs $1 here."""

import csv
import errno
import io
import json
from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dsh_guard.engine import logs
from dsh_guard.engine.history import importer
from dsh_guard.engine.history import store as history
from dsh_guard.engine.home import Home
from dsh_guard.engine.settings.schema import CURRENCY, PRICES
from dsh_guard.gui.cli import main
from tests.engine.events import at, event, request, route, said, turn, usage, write_log
from tests.engine.guards.dsh import replayed, tariff
from tests.engine.history import asking

OWN = {"m": {"input": 1_000_000, "output": 0}}
EVENING = datetime(2026, 12, 10, 23, 50).timestamp()
USER = said("Go")


def asked(number, *tokens, start=EVENING, apart=400, model="m", opener=USER):
    steps = [request(input=count) for count in tokens]
    steps[0][1:1] = [opener, route(model)]
    return turn(number, *(at(start + n * apart, one) for n, one in enumerate(steps)), at=start)


@pytest.fixture
def printed(capfdbinary):
    def run(*arguments):
        assert main(["usage", *arguments]) == 0
        return capfdbinary.readouterr().out

    return run


@pytest.fixture
def rows(printed):
    def run(*arguments):
        found = json.loads(printed("--json", *arguments))["rows"]
        return [(row["key"], row["turns"], row["tokens"], row["cost"]) for row in found]

    return run


@pytest.fixture
def past(home, store):
    store.save({PRICES: OWN})
    write_log(home, "a", [event("session/title", title="=修复(1)"), *asked(1, 1, 2, 4)])
    helper = {"origin": "subagent", "parentSession": "a"}
    write_log(home, "kid", asked(1, 8, start=EVENING + 10), **helper)
    write_log(home, "b", asked(1, 100, model="deepseek-flash", start=EVENING + 86_400), cwd="/lab")


def test_each_request_counts_on_its_own_day_and_a_subagent_for_its_session(past, rows):
    assert rows() == [("2026-12-10", 2, 11, 11), ("2026-12-11", 2, 104, pytest.approx(4, abs=1e-4))]
    assert rows("--since", "2026/12/11", "--by", "model")[0] == ("m", 1, 4, 4)
    assert [row[:3] for row in rows("--by", "session")] == [("a", 2, 15), ("b", 1, 100)]
    assert [row[0] for row in rows("--by", "project")] == ["/shop", "/lab"]


def test_a_new_price_or_currency_corrects_the_past_and_no_price_is_never_zero(
    past, rows, store, printed
):
    before = rows("--by", "model")[1][3]
    store.save({CURRENCY: "CNY"}, [PRICES])
    flash, unpriced = rows("--by", "model")
    assert flash[3] == pytest.approx(before / 0.15) and unpriced == ("m", 2, 15, None)
    table = printed("--by", "model").decode()
    assert "no price" in table and "≥ ¥0.000" in table


def test_the_csv_keeps_chinese_and_a_title_that_looks_like_a_formula(past, printed, tmp_path):
    data = printed("--csv", "--by", "session")
    assert data.startswith(b"\xef\xbb\xbf") and b"\r\r" not in data
    first = next(csv.DictReader(io.StringIO(data.decode("utf-8-sig"))))
    assert (first["title"], first["cost"], first["currency"]) == ("'=修复(1)", "15", "USD")
    printed("--csv", "--by", "session", "--output", str(tmp_path / "out.csv"))
    assert (tmp_path / "out.csv").read_bytes() == data


def test_an_export_that_fails_names_the_file(home, tmp_path, monkeypatch, capsys):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(type(path := tmp_path / "out.csv"), "write_bytes", full)
    assert main(["usage", "--csv", "--output", str(path)]) == 1
    assert f"Could not write {path}: No space" in capsys.readouterr().err


def test_a_compaction_after_a_turn_was_recorded_is_added_from_its_log(home, store, rows):
    store.save({PRICES: OWN})
    write_log(home, "a", asked(1, 1))
    assert rows()[0][3] == 1
    with history.opened(home) as db:
        db.execute("UPDATE turns SET live = 1")
    write_log(home, "a", [*asked(1, 1), event("compaction/summary", usage=usage(5))])
    assert rows()[0][3] == 6


def test_replay_gives_each_turns_cost_and_what_a_money_limit_would_stop(past, home, cli):
    cli("config", "set", "turn-budget.maxCostPerTask", "9")
    report = json.loads(cli("replay", next(home.sessions.glob("*/a/*")), "--json").stdout)
    (found,) = report["turns"]
    assert (report["currency"], found["cost"], found["subagentCost"]) == ("USD", 7, 8)
    assert (found["wouldStop"]["limit"], found["wouldStop"]["step"]) == ("maxCostPerTask", 2)


def what_if(home, **values):
    list(importer.import_logs(home))
    keys = {f"turn-budget.{name}": value for name, value in values.items()}
    found = asking.what_if(home, {"": keys}, tariff(prices=OWN))
    return found["stopped"], found["tokens_past"]


def test_what_if_counts_a_day_over_all_sessions_and_goes_by_each_turns_project(past, home):
    assert what_if(home, maxCostPerDay=12) == (0, 0)
    assert what_if(home, maxCostPerDay=9) == (1, 6)
    assert what_if(home, maxCostPerTask=1) == (2, 14)
    assert what_if(home, maxCostPerTask=1, projects={"/shop": {"maxCostPerTask": None}}) == (0, 0)


@settings(max_examples=60)
@given(
    st.lists(
        st.tuples(st.booleans(), st.lists(st.integers(1, 4), min_size=1, max_size=4)),
        min_size=1,
        max_size=5,
    ),
    st.sampled_from(["maxCostPerTask", "maxCostPerDay"]),
    st.lists(st.integers(1, 4), max_size=4),
    st.integers(1, 15),
)
def test_what_if_agrees_with_replay_about_money(tmp_path_factory, turns, key, helped, cap):
    home, events = Home(tmp_path_factory.mktemp("home")), []
    for number, (is_new_task, tokens) in enumerate(turns, 1):
        opener = USER if is_new_task else said("", {"kind": "goal"})
        events += asked(number, *tokens, start=EVENING - 4000 + number * 1700, opener=opener)
    paths = [write_log(home, "s", events)]
    if helped:
        events = asked(1, *helped, start=EVENING - 2299, apart=130)
        paths.append(write_log(home, "kid", events, origin="subagent", parentSession="s"))
    outcomes = replayed(list(map(logs.opened, paths)), prices=OWN, **{key: cap}).values()
    stopped = [one.tokens_past for one in outcomes if one.breach]
    assert what_if(home, **{key: cap}) == (len(stopped), sum(stopped))
