import os
import subprocess
import sys
from itertools import groupby

import psutil
import pytest

from dsh_guard.engine.demo import run, scenes
from dsh_guard.engine.demo.model import Reply
from dsh_guard.engine.dsh import connection
from dsh_guard.engine.history import store as history
from dsh_guard.engine.home import Home
from dsh_guard.engine.phrases import render
from dsh_guard.engine.settings.schema import STEPS
from dsh_guard.engine.settings.store import SettingsStore
from dsh_guard.engine.views.meters import can_stop, offers_continue
from dsh_guard.gui.cli import main
from dsh_guard.gui.models.preferences import Preferences
from tests.e2e.rig import DONE, PROMISE, WORK, Gate, bash, goal, said_by
from tests.gui.user import User, cells
from tests.waiting import PATIENCE, Onlooker, until_files


def test_connect_watch_the_meter_and_stop_the_running_turn_from_a_card(rig, open_window):
    connection.disconnect(rig.home)
    user = open_window()
    user.press("Connect…")
    user.press("Baseline", user.dialog())
    user.press("Connect", user.dialog())
    gate = Gate()
    task = rig.task(WORK, WORK, gate, WORK)
    rig.start(task)
    user.sees("Step 3 · waiting for the model")
    assert rig.engine().pid == os.getpid()

    user.enter(user.field(STEPS).editor.box, "5")
    gate.open()
    user.go("live")
    user.sees("Stopped: 5 of 5 steps")
    assert len(task.requests) == 5


def test_a_turn_keeps_its_counts_as_the_window_opens_takes_over_and_closes(rig, open_window):
    rig.set(maxStepsPerTurn=8, maxContinuations=1)
    rig.judge.replies = [Reply("true")]
    before, during = Gate(), Gate()
    task = rig.task(WORK, PROMISE, before, WORK, during, WORK)
    running = rig.start(task)
    before.reached()
    headless = rig.engine()
    user = open_window()
    user.sees("Step 3 · waiting for the model")
    assert user.workspace.link.state["pid"] == headless.pid

    headless.kill()
    before.open()
    user.sees("Step 5 · waiting for the model")
    user.quit()
    during.open()

    result = running.result()
    assert (result.finish_reason, len(task.requests)) == ("blocked", 8)
    meter = rig.onlooker().ended()
    assert (meter["calls"], meter["fresh"], meter["steers"]) == (7, 880, 1)
    assert len(said_by(result, "loop-continue")) == 1


@pytest.mark.only_on("0.2")
def test_a_held_turn_is_answered_from_its_meter(rig, open_window):
    rig.set(maxStepsPerTurn=2, onLimit="ask")
    user = open_window()
    alerts = []
    user.desktop.alerts.raised.connect(lambda title, body: alerts.append(body))
    task = rig.task(WORK)
    rig.start(task)
    user.sees("Held at 2 of 2 steps")
    user.press("Allow more: +1 step")
    user.sees("Held at 3 of 3 steps")
    user.press("Stop now")
    user.sees("Stopped by you")
    assert len(task.requests) == 3
    assert sum(alert.startswith("Held") for alert in alerts) == 2


@pytest.mark.parametrize("on_limit", ["ask", "block"])
def test_subagents_that_meet_their_tasks_limit_together_are_notified_once(
    rig, open_window, on_limit
):
    rig.set(maxStepsPerTask=12, onLimit=on_limit, loop_enabled=False)
    user, gate, bodies = open_window(), Gate(), []
    user.desktop.alerts.raised.connect(lambda title, body: bodies.append(body))
    children = [rig.task(gate, WORK) for _ in range(3)]
    rig.start(rig.task(Reply(calls=[child.as_subagent() for child in children]), DONE))
    user.until(lambda: all(child.requests for child in children))
    gate.open()

    meters = user.workspace.turns.meters.values()
    user.until(lambda: sum(bool(one["hold"] or one["stopped"]) for one in meters) >= 3)
    (told,) = [body for body in bodies if not body.startswith("Near")]
    assert "12 of 12 task steps" in told


def launch(*arguments, **environment):
    command = [sys.executable, "-m", "dsh_guard.gui", *arguments]
    return subprocess.Popen(
        command, env=os.environ | environment, stderr=subprocess.PIPE, text=True
    )


def test_a_second_launch_raises_the_first_window(home, cli):
    first = launch()
    try:
        onlooker = Onlooker(home)
        assert cli().stdout == "dsh-guard is already open.\n"
        onlooker.until(lambda: any(message["type"] == "raise" for message in onlooker.messages))
        onlooker.close()
    finally:
        first.terminate()
    assert "Traceback" not in first.communicate(timeout=30)[1] and first.returncode == 0


@pytest.mark.parametrize("arguments", [[], ["demo"]])
def test_ctrl_c_while_qt_loads_ends_the_window_cleanly(home, tmp_path, arguments):
    (scratch := tmp_path / "scratch").mkdir()
    program = (
        "import signal, sys; from dsh_guard.gui.cli import main;"
        "sys.addaudithook(lambda event, found: event == 'import'"
        " and found[0] == 'PySide6.QtWidgets' and signal.raise_signal(signal.SIGINT));"
        f"sys.exit(main({arguments}))"
    )
    environment = os.environ | {"TMPDIR": str(scratch)}
    ended = subprocess.run(
        [sys.executable, "-c", program], env=environment, capture_output=True, timeout=PATIENCE
    )
    assert (ended.returncode, b"Traceback" in ended.stderr) == (0, False)
    assert list(scratch.iterdir()) == []


@pytest.mark.skipif(sys.platform == "win32", reason="ends the demo with SIGTERM")
def test_the_demo_shows_varied_turns_obeys_its_settings_and_cleans_up(home, tmp_path):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    demo = launch("demo", TMPDIR=str(scratch))
    try:
        (endpoint,) = until_files(scratch, lambda: list(scratch.glob("*/home/guard/engine.json")))
        demo_home = Home(endpoint.parent.parent)
        SettingsStore(demo_home).save({STEPS: 16, "turn-budget.askSeconds": 1})
        onlooker = Onlooker(demo_home)
        normal, runaway, steered, _, reminded, stuck, _, _ = (
            onlooker.wait("meter", lambda m, t=title: m["title"] == t and m["end"])
            for title in scenes.SCENES
        )
        idle = onlooker.wait("meter", lambda m: m["turn"] > 1 and m["stopped"])
        onlooker.close()
        children = psutil.Process(demo.pid).children(recursive=True)
    finally:
        demo.terminate()
    errors = demo.communicate(timeout=30)[1]

    assert (normal["end"], normal["steers"], steered["steers"]) == ("completed", 0, 1)
    assert render(runaway["outcome"]) == "Stopped: 16 of 16 steps"
    assert [m["step"] for m in reminded["marks"] if m["kind"] == "reminder"] == [13]
    assert render(stuck["outcome"]).endswith("repeating “read: zones.csv”")
    assert render(idle["outcome"]).endswith("repeating goal rounds with no tool call")
    assert (demo.returncode, "Traceback" in errors) == (0, False)
    assert children and psutil.wait_procs(children, 5)[1] == []
    assert list(scratch.iterdir()) == list(home.path.iterdir()) == []


def test_the_demo_speaks_and_looks_as_the_users_own_window(home, monkeypatch):
    def opens(at, *_):
        opened.append((Preferences.load(at), SettingsStore(at).load().settings.budget.currency))

    opened = []
    monkeypatch.setattr("dsh_guard.gui.app.run", opens)
    home.make_guard_folder()
    Preferences(appearance="dark", language="zh", page="lab").save(home)
    main(["demo"])
    assert opened == [(Preferences(appearance="dark", language="zh"), "CNY")]


def test_the_demo_has_earlier_days_for_spending_to_show(qapp, qtbot, monkeypatch):
    monkeypatch.setattr(scenes, "STEP_SECONDS", 0.02)
    monkeypatch.setattr(run, "PAUSE_SECONDS", 1)
    with run.Demo() as demo:
        user, failures = User(demo.home, qapp, qtbot, is_demo=True), []

        def groups(by):
            with history.opened(demo.home) as db:
                return db.execute(f"SELECT count(DISTINCT {by}) FROM turns").fetchone()[0]

        try:
            demo.start(failures.append)
            user.until(lambda: groups("round(started / 86400)") > 4 and groups("model") > 1)
            user.until(lambda: groups("project") == 3)
            page = user.go("history")
            page.tabs.setCurrentIndex(1)
            user.until(lambda: len(page.spending.by_project.items()) == 3)
            assert len(page.spending.by_model.items()) > 1
        finally:
            demo.stop()
            user.quit()
    assert failures == []


def test_the_detail_has_each_calls_result_and_the_open_todos(rig, open_window):
    user, gate = open_window(), Gate()
    todos = [
        {"content": "Read it", "status": "completed"},
        {"content": "修复", "status": "pending"},
    ]
    fails = Reply(calls=[("bash", {"command": "echo no net; exit 3", "description": "Try"})])
    rig.start(
        rig.task(Reply("A plan.", calls=[("todo_write", {"todos": todos})]), fails, fails, gate)
    )
    user.sees("Step 4 · waiting for the model")
    assert [row[1:3] for row in cells(user.detail().activity)[1:]] == [
        ["bash: echo no net; exit 3", "× no net"],
        ["bash: echo no net; exit 3", "↻ repeat · × no net"],
    ]
    assert "Open todos\n○ 修复\n" in user.words() and "A plan." in user.words()
    gate.open()


def test_a_goal_that_runs_out_of_rounds_does_not_pass_for_completed(rig, open_window):
    user = open_window()
    goal = Reply(calls=[("create_goal", {"objective": "Wait", "max_goal_rounds": 2})])
    rig.start(rig.task(goal, Reply("Still waiting.")))
    user.sees("The goal ran out of rounds")
    tree = user.go("history").tasks.tree
    user.until(lambda: [row[4::4] for row in cells(tree)] == [["3", "▼ Goal unmet"]])


@pytest.mark.parametrize("rounds", ["complete", "are stopped"])
def test_a_goal_is_running_on_live_from_its_first_round_to_its_last(rig, open_window, rounds):
    rig.set(maxStepsPerTask=10, maxStepsPerTurn=2)
    user, seen = open_window(), []
    turns = user.workspace.turns

    def note(name):
        task = turns.tasks[name]
        seen.append(
            (task.state in ("running", "stuck"), can_stop(task.actor), offers_continue(task.actor))
        )

    turns.task_changed.connect(note)
    rig.start(rig.task(goal(), DONE if rounds == "complete" else bash("date +%N")))
    user.until(lambda: any("task steps" in str(one["outcome"]) for one in turns.meters.values()))

    assert len(turns.meters) > 3
    assert [one for one, _ in groupby(seen)] == [(True, True, False), (False, False, True)]
