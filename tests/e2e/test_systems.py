"""The part of the end-to-end tests that runs on every system: it needs no shell and no signals."""

import shutil
import site
import subprocess
import sys
from pathlib import Path

import pytest

from dsh_guard.engine import records, reports
from dsh_guard.engine.demo.model import Reply
from dsh_guard.engine.dsh import connection, launch
from dsh_guard.engine.phrases import render
from dsh_guard.engine.protocol import election
from dsh_guard.engine.protocol.handshake import Endpoint
from dsh_guard.engine.settings.schema import STEPS
from tests.e2e.rig import DONE, PROMISE, WORK, error_of, said_by
from tests.systems import ON_WINDOWS
from tests.waiting import until_files

pytestmark = pytest.mark.only_on("0.2")


def is_guarded(rig, session="main"):
    task = rig.task(WORK)
    result = rig.run(task, session)
    assert result.finish_reason != "error", error_of(result)
    return (result.finish_reason, len(task.requests)) == ("blocked", 3)


@pytest.fixture(autouse=True)
def three_steps(rig):
    rig.set(maxStepsPerTurn=3)


def test_dsh_starts_an_engine_with_no_console_that_steers_and_stops_a_turn(rig):
    rig.judge.replies = [Reply("true")]
    rig.set(maxStepsPerTurn=4)
    task = rig.task(WORK, PROMISE, WORK)
    result = rig.run(task)

    assert (result.finish_reason, len(task.requests)) == ("blocked", 4)
    assert len(said_by(result, "loop-continue")) == 1
    assert reports.status(rig.home)["lastStop"]["reason"] == "Stopped: 4 of 4 steps"
    assert rig.replay()[0]["wouldStop"]["step"] == 5
    started = Path(launch.read(rig.home).command[0]).name
    assert started == ("pythonw.exe" if ON_WINDOWS else Path(sys.executable).name)


def test_a_killed_engine_is_started_again(rig):
    rig.dsh.start(), rig.kill_engine()
    assert is_guarded(rig)


@pytest.mark.parametrize("engine", ["runs", "is killed"])
def test_a_deleted_guard_folder_is_made_again_with_one_engine_in_it(rig, cli, engine):
    home = rig.home
    assert is_guarded(rig)
    first = rig.engine()
    first.suspend()
    shutil.rmtree(home.guard, ignore_errors=True)  # Windows keeps whatever is open
    first.resume() if engine == "runs" else first.kill()

    until_files(home.path, lambda: connection.is_connected(home) and Endpoint.find(home))
    assert is_guarded(rig) and cli("serve").returncode == 3
    assert (rig.engine() == first) == (engine == "runs")
    rig.quit_dsh()
    assert is_guarded(rig, "after a restart")


@pytest.mark.skipif(ON_WINDOWS, reason="Windows lets no one delete the lock of a running engine")
def test_an_engine_whose_lock_was_deleted_and_taken_by_another_leaves(rig):
    rig.dsh.start()
    first = rig.engine()
    first.suspend()
    election.path(rig.home).unlink()
    second = election.claim(rig.home)
    first.resume()
    first.wait(20)
    second.release()
    assert is_guarded(rig)


def test_with_no_launch_record_turns_fail_and_say_what_to_do(rig):
    records.LAUNCH.path(rig.home).unlink()
    for _ in range(2):
        assert "launch.json is missing or damaged. Run `dsh-guard connect`" in error_of(
            rig.run(rig.task(DONE))
        )
    connection.connect(rig.home)
    assert is_guarded(rig)


def test_a_home_that_was_connected_on_another_system_says_so(rig, cli):
    python = str(rig.project / "elsewhere" / "python")
    theirs = {"command": [python], "needs": [python], "system": ["win32", "DESKTOP-7"]}
    records.LAUNCH.write(rig.home, theirs)

    error = error_of(rig.run(rig.task(DONE)))
    assert "connected on another system (win32, DESKTOP-7)" in error and "removed" not in error
    assert rig.run(rig.task(DONE)).finish_reason == "completed"
    assert "connected from another system (win32, DESKTOP-7)" in cli("doctor").stdout


def test_a_file_with_a_mistake_and_its_warning_are_still_there_after_dsh_boots(rig, store):
    broken = "turn-budget:\n\tmaxStepsPerTurn: 99\n"
    rig.home.settings.write_text(broken)
    assert is_guarded(rig)
    until_files(rig.home.path, lambda: rig.home.imported.exists() and rig.home.settings.exists())

    snapshot = store.load()
    assert (rig.home.settings.read_text(), snapshot.base.values[STEPS]) == (broken, 3)
    assert "line 2" in render(snapshot.problems[0]["message"])


def test_an_install_in_a_user_base_starts_its_engine_and_doctor_probes_as_dsh_does(
    rig, tmp_path, monkeypatch
):
    python = sys._base_executable  # a virtual environment has no user site
    monkeypatch.setenv("PYTHONUSERBASE", str(tmp_path / "base"))
    ask = [python, "-c", "import site; print(site.getusersitepackages())"]
    (user_site := Path(subprocess.check_output(ask, text=True).strip())).mkdir(parents=True)
    ours = site.getsitepackages()[-1]
    (user_site / "installed.pth").write_text(f"import site; site.addsitedir({ours!r})\n")

    def installed(command):
        return subprocess.run(
            [python, "-m", "dsh_guard.gui", command], capture_output=True, text=True
        )

    assert installed("connect").returncode == installed("doctor").returncode == 0
    sound = records.LAUNCH.read(rig.home)
    assert sound["env"]["PYTHONUSERBASE"] == str(tmp_path / "base")
    if sys.prefix != sys.base_prefix:  # or that Python finds us without its user site too
        records.LAUNCH.write(rig.home, sound | {"env": {}})
        assert "cannot start the engine (ModuleNotFoundError" in installed("doctor").stdout
        records.LAUNCH.write(rig.home, sound)
    assert is_guarded(rig)
