"""A bridge or an engine of the first release, still running after an upgrade."""

import io
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from dsh_guard.engine import reports
from dsh_guard.engine.demo.model import Reply
from dsh_guard.engine.dsh import connection, doctor
from dsh_guard.engine.phrases import render
from tests.e2e.rig import DONE, PROMISE, READ, WORK, Gate, said_by
from tests.gui.user import cells

FIRST_RELEASE = "52b7128"


@pytest.fixture
def release(tmp_path):
    """That release's source, from the repository's history, under its import name."""
    archive = subprocess.run(
        ["git", "archive", "--prefix=dsh_guard/", FIRST_RELEASE, "engine", "gui", "resources"],
        cwd=Path(__file__).parents[2],
        capture_output=True,
    )
    if archive.returncode:
        pytest.skip("this checkout lacks the first release's commit")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as tar:
        tar.extractall(tmp_path / "release", filter="data")
    return tmp_path / "release"


@pytest.fixture
def old_engine(rig, release):
    """It has put its own bridge in the home, as every engine does when it starts."""
    command = [sys.executable, "-m", "dsh_guard.gui", "serve"]
    with subprocess.Popen(command, cwd=release, stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout.readline().startswith(b"Guarding")
            old_bridge = release / "dsh_guard" / "resources" / "bridge.mjs"
            assert connection.bridge_path(rig.home).read_bytes() == old_bridge.read_bytes()
            yield process
        finally:
            process.kill()


def advice(home):
    return " ".join(render(finding.fix) for finding in doctor.examine(home) if finding.fix)


def assert_guards(rig):
    rig.set(maxStepsPerTurn=4, maxToolCallsPerTurn=9, maxContinuations=1)
    rig.judge.replies = [Reply("true")]
    task = rig.task(Reply(), WORK, PROMISE, WORK)  # dsh retries the empty response
    result = rig.run(task, "guarded")
    assert (result.finish_reason, len(task.requests)) == ("blocked", 5)
    assert len(said_by(result, "loop-continue")) == 1
    assert reports.status(rig.home)["lastStop"]["reason"] == "Stopped: 4 of 4 steps"


def test_a_turn_under_the_old_bridge_passes_to_the_new_engine_with_all_its_counts(
    rig, old_engine, open_window
):
    rig.set(maxStepsPerTurn=2, maxToolCallsPerTurn=2)
    gate = Gate(Reply(calls=[READ] * 2))
    task = rig.task(Reply(calls=[READ] * 3), gate, WORK)
    running = rig.start(task)
    gate.reached()
    rig.command("allow", session="main", turn=1, amounts={"steps": 1, "calls": 9})
    rig.command("status")
    connection.refresh(rig.home)
    old_engine.kill(), old_engine.wait()
    gate.open()

    assert (running.result().finish_reason, len(task.requests)) == ("blocked", 3)
    meter = rig.onlooker().ended()
    assert (meter["calls"], meter["denied"], meter["limits"]["calls"]) == (5, 1, 11)
    assert_guards(rig)
    assert "Restart dsh to add: token limits between retries" in advice(rig.home)
    open_window().sees("Guarding 1 dsh process. Restart dsh to add: token limits between retries")


def test_the_old_engine_guards_a_new_bridge_and_serves_a_new_window(rig, old_engine, open_window):
    connection.refresh(rig.home)
    user = open_window()
    assert_guards(rig)
    assert rig.run(rig.task(WORK, DONE)).finish_reason == "completed"

    ending = f"End the older engine (pid {old_engine.pid}) to add: token limits between retries"
    assert ending in advice(rig.home)
    user.sees(ending)
    assert "Applying" not in user.words()
    user.until(lambda: "Stopped: 4 of 4 steps" in cells(user.go("live").board.list.tree, -1))
    old_engine.kill()
    user.until(lambda: user.window.status.guarding.text() == "● Guarding 1 dsh process")
