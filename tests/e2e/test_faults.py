import sys
import time

import psutil
import pytest

from dsh_guard.engine import files, records, reports
from dsh_guard.engine.demo.model import Reply
from dsh_guard.engine.dsh import connection, launch
from dsh_guard.engine.history import last_stop, store
from dsh_guard.engine.host import clock
from dsh_guard.engine.phrases import render
from dsh_guard.engine.protocol import election
from tests.e2e.rig import (
    DONE,
    PROMISE,
    READ,
    WORK,
    Gate,
    Task,
    error_of,
    guard_rows,
    said_by,
    write,
)
from tests.waiting import PATIENCE, until_files

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses POSIX signals")


def kill_engine(rig, then):
    def reply():
        rig.kill_engine()
        return then

    return reply


def point_launch_at(rig, **changes):
    records.LAUNCH.write(rig.home, launch.record() | changes)


@pytest.mark.also_early
def test_a_killed_engine_forgets_no_step_call_token_or_steer(rig):
    rig.set(maxStepsPerTurn=7, maxContinuations=1)
    rig.judge.replies = [Reply("true")]
    steps = rig.task(WORK, WORK, kill_engine(rig, WORK), WORK)
    assert (rig.run(steps).finish_reason, len(steps.requests)) == ("blocked", 7)

    steers = rig.task(WORK, PROMISE, kill_engine(rig, WORK), PROMISE)
    assert len(said_by(rig.run(steers), "loop-continue")) == 1

    rig.set(maxProviderTokensPerTurn=440)
    tokens = rig.task(WORK, kill_engine(rig, WORK), WORK)
    assert (rig.run(tokens).finish_reason, len(tokens.requests)) == ("blocked", 4)

    rig.set(maxToolCallsPerTurn=2)
    calls = rig.task(
        Reply(calls=[READ] * 3), kill_engine(rig, Reply(calls=[write("late.out")])), WORK
    )
    assert (rig.run(calls).finish_reason, len(calls.requests)) == ("blocked", 2)
    assert not (rig.project / "late.out").exists()


@pytest.mark.only_on("0.2")
def test_an_allowance_and_finished_subagents_survive_a_killed_engine(rig):
    rig.set(maxStepsPerTurn=2, maxProviderTokensPerTurn=5000, includeSubagents=True)
    onlooker = rig.onlooker()
    child = rig.task(Reply("Found it.", input=990))

    def allow_more():
        onlooker.wait("meter", lambda m: m["parent"] and m["end"])
        rig.command("allow", session="main", turn=1, amounts={"steps": 3})
        return WORK

    task = rig.task(Reply(calls=[child.as_subagent()]), allow_more, kill_engine(rig, WORK), WORK)
    rig.run(task)

    meter = rig.onlooker().wait(
        "meter", lambda m: (m["session"], m["turn"]) == ("main", 1) and m["end"]
    )
    assert render(meter["outcome"]) == "Stopped: 5 of 5 steps"
    assert meter["used"]["tokens"] == 5 * 110 + 1000


@pytest.mark.only_on("0.2")
def test_an_engine_killed_while_the_judge_thinks_steers_once(rig):
    rig.judge = Task([kill_engine(rig, Reply("true")), Reply("true")])
    assert len(said_by(rig.run(rig.task(WORK, PROMISE)), "loop-continue")) == 1


def test_a_frozen_engine_ends_the_turn_naming_its_pid_and_the_next_turn_works(rig):
    def freeze():
        rig.stack.callback(engine.kill)
        engine.suspend()
        return Reply(calls=[write("unguarded.out")])

    rig.dsh.start()
    engine = rig.engine()
    result = rig.run(rig.task(WORK, freeze))
    assert f"(pid {engine.pid}) is not answering" in error_of(result)
    assert not (rig.project / "unguarded.out").exists()

    engine.resume()
    following = rig.task(WORK)
    assert (rig.run(following).finish_reason, len(following.requests)) == ("blocked", 24)


@pytest.mark.only_on("0.2")
def test_an_engine_that_cannot_start_fails_the_turn_and_keeps_the_message(rig):
    point_launch_at(rig, command=[sys.executable, "-c", "raise SystemExit('No module named x')"])
    lost = rig.task(DONE)
    error = error_of(rig.run(lost))
    assert "could not start (No module named x)" in error and "dsh-guard doctor" in error
    assert lost.requests == []

    point_launch_at(rig)
    following = rig.task(DONE)
    assert rig.run(following).finish_reason == "completed"
    assert lost.prompt in "".join(following.requests[0].texts("user"))


@pytest.mark.only_on("0.2")
def test_with_no_engine_a_turn_passes_only_when_watching(rig):
    rig.set(onLimit="watch")
    point_launch_at(rig, command=[sys.executable, "-c", "raise SystemExit(1)"])
    assert rig.run(rig.task(WORK, WORK, DONE)).finish_reason == "completed"


def test_after_an_uninstall_dsh_says_so_once_and_then_works(rig):
    gone = str(rig.project / "gone" / "python")
    point_launch_at(rig, command=[gone], needs=[gone])
    assert "moved or removed" in error_of(rig.run(rig.task(DONE)))
    assert rig.run(rig.task(WORK, DONE)).finish_reason == "completed"
    rig.quit_dsh()
    assert rig.run(rig.task(WORK, DONE), "later").finish_reason == "completed"


@pytest.mark.only_on("0.2")
def test_a_stale_port_file_is_passed_over(rig):
    endpoint = {"port": rig.model.server_port, "token": "stale", "pid": 0}
    files.write_json(rig.home.guard / "engine.json", endpoint)
    rig.set(maxStepsPerTurn=2)
    assert rig.run(rig.task(WORK)).finish_reason == "blocked"


@pytest.mark.only_on("0.2")
def test_five_dsh_share_one_keyless_engine_that_leaves_after_them(rig):
    original = "ui-theme:\n  mode: dark\nturn-budget:\n  maxStepsPerTurn: 2 # tight\n"
    connection.disconnect(rig.home)
    rig.dsh.start()  # several dsh that boot at once on a new home race to create the profile
    rig.quit_dsh()
    connection.connect(rig.home)
    rig.home.settings.write_text(original)
    runs = [(rig.new_dsh(), rig.task(WORK)) for _ in range(5)]
    for future in [rig.pool.submit(dsh.run, task.prompt) for dsh, task in runs]:
        assert future.result().finish_reason == "blocked"

    assert [len(task.requests) for _, task in runs] == [2] * 5
    assert rig.onlooker().wait("state", lambda state: state["dsh"] == 6)
    engine = rig.engine()
    assert "scripted-key" not in engine.environ().values()
    others = [process for process in rig.engines() if process != engine]
    assert psutil.wait_procs(others, 10)[1] == []
    assert [path.read_text() for path in rig.home.backups.iterdir()] == [original]

    rig.stack.close()
    until_files(rig.home.guard, lambda: not (rig.home.guard / "engine.json").exists())
    assert rig.home.settings.read_text() == "turn-budget:\n  maxStepsPerTurn: 2 # tight\n"


@pytest.mark.only_on("0.2")
@pytest.mark.parametrize("starter", ["dsh", "another"])
def test_an_engine_that_is_slow_to_start_is_called_so(rig, starter):
    go = rig.project / "go"
    if starter == "dsh":
        slow = f"import os, time\nwhile not os.path.exists({str(go)!r}): time.sleep(0.05)\n"
        serve = "from dsh_guard.gui.cli import main; main(['serve'])"
        point_launch_at(rig, command=[sys.executable, "-c", slow + serve, "serve"])
        stale = {"port": rig.model.server_port, "token": "stale", "pid": 0}
        files.write_json(rig.home.guard / "engine.json", stale)
    else:
        lock = election.claim(rig.home)
    lost = rig.task(DONE)
    assert "is slow to start" in error_of(rig.run(lost))

    go.touch() if starter == "dsh" else lock.release()
    following = rig.task(DONE)
    assert rig.run(following).finish_reason == "completed"
    assert lost.prompt in "".join(following.requests[0].texts("user"))


def test_a_stop_that_a_killed_engine_had_not_written_is_there_after_the_restart(rig):
    rig.set(maxStepsPerTurn=2)
    rig.dsh.start()
    with store.opened(rig.home) as db:
        db.execute("BEGIN EXCLUSIVE")  # so that the kill comes first for certain
        assert rig.run(rig.task(WORK)).finish_reason == "blocked"
        assert rig.run(rig.task(DONE)).finish_reason == "completed"
        engine = rig.engine()
        engine.suspend()
        records.LAST_STOP.path(rig.home).unlink(missing_ok=True)
    engine.kill()

    def rows():
        with store.opened(rig.home) as db:
            return db.execute("SELECT turn, steps, stopped FROM turns ORDER BY turn").fetchall()

    until_files(rig.home.guard, lambda: len(rows()) > 1)
    assert rows() == [(1, 2, 1), (2, 1, 0)]
    assert render(last_stop.read(rig.home)["reason"]) == "Stopped: 2 of 2 steps"


def test_the_stop_of_a_subagent_that_dsh_has_closed_outlasts_a_killed_engine_too(rig):
    rig.set(maxStepsPerTurn=2)
    rig.dsh.start()
    with store.opened(rig.home) as db:
        db.execute("BEGIN EXCLUSIVE")
        rig.run(rig.task(Reply(calls=[rig.task(WORK).in_workflow()]), DONE))
        engine = rig.engine()
        engine.suspend()
    engine.kill()

    def rows():
        with store.opened(rig.home) as db:
            return db.execute("SELECT steps, stopped FROM turns WHERE subagent").fetchall()

    assert until_files(rig.home.guard, rows) == [(2, 1)]


def rewrite_bridge(rig, old, new):
    """Before dsh boots. The engine puts the file right, but dsh keeps what it has loaded."""
    path = connection.bridge_path(rig.home)
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("'step/start':", "'step/renamed':"),
        ("'turn/start': ({ turn }) => ({ turn })", "'turn/start': () => ({})"),
        ("'tool/call':", "'tool/renamed':"),
        ("{ checkpoint, wanted })\n", "{ checkpoint: checkpoint.slice(9), wanted })\n"),
    ],
    ids=["step's start", "turn's start", "call", "checkpoint"],
)
def test_limits_hold_across_a_restart_though_this_cannot_be_read(rig, old, new):
    rewrite_bridge(rig, old, new)
    rig.set(maxStepsPerTurn=4, maxToolCallsPerTurn=3)
    writes = [Reply(calls=[write(f"{n}.out")]) for n in range(4)]
    task = rig.task(*writes[:2], kill_engine(rig, writes[2]), writes[3])

    assert (rig.run(task).finish_reason, len(task.requests)) == ("blocked", 4)
    assert sorted(path.stem for path in rig.project.glob("*.out")) == ["0", "1", "2"]
    assert reports.status(rig.home)["lastStop"]["reason"] == "Stopped: 4 of 4 steps"


def test_a_plugins_call_that_is_in_no_log_still_counts_after_a_restart(rig):
    rig.set(maxToolCallsPerTurn=2)
    rig.with_remote()

    def plugin_calls():
        rig.in_dsh("tool", "main", "plugin.out")
        rig.kill_engine()
        return Reply(calls=[write("first.out"), write("second.out")])

    rig.run(rig.task(plugin_calls, DONE))
    assert sorted(path.stem for path in rig.project.glob("*.out")) == ["first", "plugin"]


@pytest.mark.only_on("0.2")
def test_a_computer_that_sleeps_runs_out_no_response_hold_or_judge(rig, monkeypatch):
    # The onlooker stays awake, and would give up on the silent engine.
    monkeypatch.setattr("dsh_guard.engine.protocol.client.PATIENCE_SECONDS", PATIENCE)
    seconds = clock.LONGEST_GAP_SECONDS + 7  # three turns must get under way within it
    rig.set(maxSecondsPerResponse=seconds, judgeTimeoutSeconds=seconds, askSeconds=seconds)
    rig.set(maxStepsPerTurn=1, onLimit="ask")
    onlooker = rig.onlooker()
    response, verdict = Gate(DONE), Gate(Reply("false"))
    rig.judge.replies = [verdict]
    rig.start(rig.task(DONE), "judged").result()
    rig.command("pause-session", session="judged", paused=True)
    running = [
        rig.start(rig.task(response), "responding"),
        rig.start(rig.task(WORK, DONE), "held"),
        rig.start(rig.task(WORK, PROMISE), "judged"),
    ]
    response.reached(), verdict.reached(), onlooker.wait("meter", lambda m: m["hold"])

    asleep = [rig.engine(), rig.dsh_process()]
    for process in asleep:
        process.suspend()
    time.sleep(seconds + 0.5)  # the sleep itself is what is tested
    for process in asleep:
        process.resume()
    rig.command("allow", session="held", turn=1, amounts={"steps": 1})
    response.open(), verdict.open()

    assert [future.result().finish_reason for future in running] == ["completed"] * 3
    assert (
        render(onlooker.wait("evaluation", lambda e: e["verdict"])["words"]) == "Judge: finished."
    )


def test_a_killed_dsh_closes_its_meters(rig):
    onlooker = rig.onlooker()
    gate = Gate()
    rig.start(rig.task(WORK, gate))
    gate.reached()
    rig.dsh_process().kill()

    assert render(onlooker.ended()["outcome"]) == "Interrupted: dsh went away"
    assert rig.command("status")["turns"] == []


def test_dsh_headless_is_guarded_and_exits_while_the_engine_lives_on(rig):
    rig.set(maxStepsPerTurn=3)
    task = rig.task(WORK)
    rig.patch([{"id": "session-title-llm", "disabled": True}])
    _, stderr = rig.run_dsh("headless", task.prompt).communicate(timeout=60)

    assert len(task.requests) == 3
    assert stderr.count("dsh-guard stopped this turn at 3 of 3 steps.") == 1
    assert len(guard_rows(rig, "*")) == 1
    assert reports.status(rig.home)["lastStop"]["reason"] == "Stopped: 3 of 3 steps"
