"""Money limits on the real runtime. Each request costs ¥2."""

import json
import sys

import pytest

from dsh_guard.engine import records
from dsh_guard.engine.demo.model import Reply
from dsh_guard.engine.history import store
from dsh_guard.engine.phrases import render
from dsh_guard.engine.settings.schema import PRICES
from dsh_guard.engine.views.meters import task_cost_words
from tests.e2e.rig import DONE, WORK, Gate, guard_rows, rows
from tests.waiting import until_files

FLAT = {"input": 20_000, "output": 0}


@pytest.fixture(autouse=True)
def priced(rig):
    rig.set(currency="CNY", prices={"deepseek-v4-flash": FLAT}, loop_enabled=False)


def requests(rig, session="main", dsh=None):
    task = rig.task(WORK)
    (dsh or rig.dsh).run(task.prompt, session_id=session)
    return len(task.requests)


def today(cli):
    return json.loads(cli("status", "--json").stdout)["today"]["cost"]


def test_a_task_gets_three_requests_and_a_second_what_is_left_of_the_day(rig, cli):
    rig.set(maxCostPerTask=5, maxCostPerDay=7)
    assert [requests(rig), requests(rig), requests(rig, "other")] == [3, 1, 0]
    assert today(cli) == 8
    assert [row.split(". ")[0] for row in guard_rows(rig)] == [
        "dsh-guard stopped this task at ¥6.00 of ¥5.00 for the task",
        "dsh-guard has counted ¥6.00 of ¥7.00 today.",
        "dsh-guard stopped this task at ¥8.00 of ¥7.00 today",
    ]
    assert [turn["cost"] for turn in rig.replay()] == [6, 2]
    assert sum(row["cost"] for row in json.loads(cli("usage", "--json").stdout)["rows"]) == 8


def test_subagents_and_the_judge_count_for_the_task_across_an_engine_kill(rig, cli):
    rig.set(loop_enabled=True, maxCostPerTask=100)
    onlooker, gate = rig.onlooker(), Gate(DONE)
    child = rig.task(WORK, DONE)
    parent = rig.task(Reply(calls=[child.in_workflow()]), gate)
    running = rig.start(parent)
    gate.reached()
    onlooker.wait("meter", lambda m: m["parent"] and m["end"])
    rig.kill_engine()
    gate.open()
    running.result()

    paid = 2 * sum(len(task.requests) for task in (parent, child, rig.judge))
    assert (len(rig.judge.requests), paid) == (2, 12)
    assert rig.onlooker().turn_ended(1)["used"]["task_cost"] == paid * 10**12
    assert today(cli) == paid


@pytest.mark.parametrize("mishap", ["nothing", "history cleared", "history damaged", "total lost"])
def test_the_day_holds_over_two_dsh_a_kill_and_a_restart(rig, cli, mishap):
    rig.set(maxCostPerTask=3, maxCostPerDay=11)
    assert requests(rig) == 2
    second = rig.new_dsh()
    assert requests(rig, "second", second) == 2
    engine = rig.engine()
    engine.suspend()  # so that it saves nothing more
    second.close(), rig.quit_dsh()
    engine.kill(), engine.wait(10)
    if mishap == "history cleared":
        store.clear(rig.home)
    elif mishap == "history damaged":
        store.path(rig.home).write_bytes(b"rubbish" * 1000)
    elif mishap == "total lost":
        records.TODAY.path(rig.home).write_text("{")

    assert [requests(rig, "third"), requests(rig, "fourth")] == [2, 0]
    assert today(cli) == 12


def test_what_is_allowed_for_the_day_outlives_the_task_and_the_engine(rig, cli):
    rig.set(maxCostPerDay=3)
    onlooker = rig.onlooker()
    rig.run(rig.task(WORK, WORK, DONE))
    assert "¥4.00 of ¥3.00 today" in cli("continue", "main").stderr
    assert "but the currency is CNY" in cli("allow", "main", "$6").stderr
    assert cli("allow", "main", "6元").returncode == 0
    assert onlooker.turn_ended(2)["end"] == "completed"
    until_files(
        rig.home.guard, lambda: records.TODAY.read(rig.home).get("day", {}).get("allowance")
    )
    rig.kill_engine()

    assert requests(rig, "other") == 2


def test_a_listed_model_on_a_gateway_is_held_from_its_first_request(rig):
    rig.through_gateway(models=[{"id": "gpt-5", "contextWindow": 10**7, "maxTokens": 4096}])
    rig.choose_model("gpt-5")
    rig.set(maxCostPerTask=0.003)  # each request costs $0.000225, or ¥0.001575
    assert requests(rig) == 2


def test_a_projects_limits_apply_in_its_folder_alone(rig):
    rows = {
        str(rig.project.parent): {"maxStepsPerTurn": 3},
        f"{rig.project}2": {"maxStepsPerTurn": 1},
    }
    rig.set(projects=rows, maxStepsPerTurn=2)
    assert requests(rig) == 3
    assert rig.onlooker().ended()["project_limits"] == [str(rig.project.parent), ["steps"]]
    rig.set(projects={f"{rig.project}2": {"onLimit": "watch"}})
    assert requests(rig) == 2


@pytest.mark.only_on("0.2")
def test_the_status_line_names_a_model_with_no_price_and_a_click_leads_to_entering_one(
    rig, open_window
):
    rig.through_gateway()
    rig.set(maxCostPerTask=5)
    user, gate = open_window(), Gate()
    task = rig.task(WORK, gate, WORK)
    rig.start(task)
    user.sees("Money limits cannot hold m: it has no price.")
    user.sees("Today: no price")
    user.press("Enter a price…")
    focused = user.window.focusWidget()
    (_, row) = user.field(PRICES).editor.rows
    assert focused is row.cells["input"]
    user.enter(row.cells["input"], "¥20,000")
    user.enter(row.cells["output"], "0")
    user.until(lambda: "cannot hold" not in user.words())
    gate.open()

    user.go("live")
    user.sees("Stopped: ¥6.00 of ¥5.00 for the task")
    user.sees("Today: ¥6.00")


def test_doctor_says_when_a_model_reports_no_usage(rig, cli):
    rig.through_gateway()
    rig.set(maxCostPerDay=5, prices={"m": FLAT})
    rig.run(rig.task(Reply("Done.", input=0, output=0)))
    assert "cannot hold m: it reports no usage" in cli("doctor").stdout


@pytest.mark.only_on("0.2")
def test_a_day_with_unreported_usage_is_never_shown_as_whole(rig, cli, open_window):
    rig.through_gateway()
    rig.set(prices={"m": FLAT})
    user = open_window()
    rig.run(rig.task(Reply("Done.", input=0, output=0)))
    user.sees("Today: unknown")
    assert "Today: unknown" in cli("status").stdout
    rig.run(rig.task(DONE), "other")
    user.sees("Today: ≥ ¥2.00")


@pytest.mark.only_on("0.2")
@pytest.mark.parametrize("killed_during", ["the subagent", "the parent"])
def test_what_a_subagent_left_unreported_marks_its_task_alone_across_an_engine_kill(
    rig, killed_during
):
    rig.through_gateway()
    rig.set(prices={"m": FLAT})
    gates = {"the subagent": Gate(Reply("Done.", input=0, output=0)), "the parent": Gate(DONE)}
    onlooker, child = rig.onlooker(), rig.task(gates["the subagent"])
    running = rig.start(rig.task(Reply(calls=[child.in_workflow()]), gates["the parent"]))
    for name, gate in gates.items():
        gate.reached()
        if name == killed_during:
            onlooker.wait(
                "meter", lambda m: m["parent"] and (m["end"] or not gates["the parent"].is_reached)
            )
            rig.kill_engine()
        gate.open()
    running.result()

    onlooker = rig.onlooker()
    rig.run(rig.task(DONE))
    costs = [render(task_cost_words(onlooker.turn_ended(turn))) for turn in (1, 2)]
    assert costs == ["≥ ¥4.00", "¥2.00"]


def test_a_day_counted_afresh_from_the_logs_knows_of_unreported_usage(rig, cli):
    def is_partial():
        return json.loads(cli("status", "--json").stdout)["today"]["hasUnreported"]

    rig.through_gateway()
    rig.set(prices={"m": FLAT}, maxCostPerDay=100)
    rig.run(rig.task(DONE))
    assert not is_partial()
    rig.run(rig.task(Reply("Done.", input=0, output=0)))
    engine = rig.engine()
    engine.suspend()
    rig.quit_dsh()
    engine.kill(), engine.wait(10)
    records.TODAY.path(rig.home).unlink(missing_ok=True)

    rig.run(rig.task(DONE), "other")
    assert (today(cli), is_partial()) == (4, True)
    assert "Today: ≥ ¥4.00 of ¥100.00" in cli("status").stdout


def test_a_task_that_is_refused_its_first_step_is_named_after_its_own_request(rig):
    rig.set(maxCostPerDay=1)
    onlooker = rig.onlooker()
    rig.run(first := rig.task(DONE))
    rig.dsh.run("Translate the manual", session_id="main")
    rig.dsh.run("整理日志", session_id="other")

    assert onlooker.turn_ended(1)["request"] == first.prompt
    assert onlooker.turn_ended(2)["request"] == "Translate the manual"
    assert onlooker.turn_ended(1, "other")["title"] == "整理日志"


@pytest.mark.only_on("0.2")
@pytest.mark.skipif(sys.platform == "win32", reason="Windows takes its zone from the system")
def test_an_engine_that_dsh_starts_ends_the_day_in_the_users_time_zone(rig):
    rig.environment["TZ"] = "WEST+3:17"
    assert rig.onlooker().wait("day")["end"] % 86_400 == (3 * 60 + 17) * 60


def test_a_queued_message_waits_also_when_it_is_a_subagent_that_meets_the_days_limit(rig):
    rig.set(maxCostPerDay=3)
    rig.with_remote()
    onlooker, gate = rig.onlooker(), Gate()
    rig.start(rig.task(Reply(calls=[rig.task(gate).in_workflow()]), DONE))
    gate.reached()
    rig.in_dsh("queue", "main", rig.task(DONE).prompt), gate.open()
    assert onlooker.turn_ended(1)["stopped"]
    rig.set(maxCostPerDay=None)
    rig.let_time_pass()
    assert len(rows(rig.log(), "turn/start")) == 1
