import errno
import os
import signal
import subprocess
import sys
import tempfile
import time

import pytest

from dsh_guard.engine.phrases import GuardError
from dsh_guard.engine.settings import document, lock
from dsh_guard.engine.settings.schema import OPTIONS, STEPS
from tests.waiting import PATIENCE

OLD = "turn-budget:\n  maxStepsPerTurn: 5\n"
OUR_WRITER = """
import os, sys
from dsh_guard.engine.home import Home
from dsh_guard.engine.settings.store import SettingsStore
store = SettingsStore(Home.from_environment())
"""
DSH_WRITER = """
import os, sys, time
from dsh_guard.engine.files import patiently
path = os.path.join(os.environ["DSH_HOME"], "settings.yaml")
print(flush=True), input()
for number in range(20):
    while True:
        try:
            os.close(os.open(path + ".lock", os.O_CREAT | os.O_EXCL))
            break
        except (FileExistsError, PermissionError):
            time.sleep(0.002)
    with open(path) as old, open(path + ".new", "w") as new:
        new.write(f"plugin{number}: {number}\\n" + old.read())
    patiently(lambda: os.replace(path + ".new", path))
    patiently(lambda: os.unlink(path + ".lock"))
    time.sleep(0.005)
"""
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and resource limits")


@pytest.fixture(autouse=True)
def old_file(home):
    home.settings.write_text(OLD)


def run_writer(script):
    command = [sys.executable, "-c", OUR_WRITER + script]
    return subprocess.run(command, capture_output=True, text=True)


def test_many_writers_at_once_lose_no_key(home):
    keys = [key for key, option in OPTIONS.items() if type(option.default) is int]
    script = (
        f"{OUR_WRITER}from dsh_guard.engine.settings import lock\nlock.WAIT_SECONDS = {PATIENCE}\n"
        "print(flush=True), input()\nfor k in sys.argv[1:]: store.save({k: 100})"
    )
    commands = [[DSH_WRITER], *([script, *keys[n::3]] for n in range(3))]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    writers = [subprocess.Popen([sys.executable, "-c", *command], **pipes) for command in commands]
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:
        os.write(writer.stdin.fileno(), b"\n")
    for writer in writers:
        writer.communicate()
    assert [writer.returncode for writer in writers] == [0] * 4
    data = document.read(home.settings).data
    assert [data[OPTIONS[key].section][OPTIONS[key].name] for key in keys] == [100] * len(keys)
    assert [data[f"plugin{n}"] for n in range(20)] == list(range(20))


@posix
def test_a_killed_writer_leaves_the_old_file_and_its_lock_is_reclaimed(home, store):
    die = "store.load()\nos.replace = lambda *_: os.kill(os.getpid(), 9)\n"
    assert run_writer(f"{die}store.save({{'{STEPS}': 6}})").returncode == -signal.SIGKILL
    assert home.settings.read_text() == OLD
    assert lock.is_abandoned(home.settings)
    assert store.save({STEPS: 7}).base.values[STEPS] == 7
    assert not lock.lock_path(home.settings).exists()


@posix
@pytest.mark.parametrize("room", [0, 2000])
def test_a_full_disk_leaves_the_old_file_and_nothing_else(home, room):
    full = f"import resource\nresource.setrlimit(resource.RLIMIT_FSIZE, ({room}, {room}))\n"
    failed = run_writer(full + "store.save({'loop-continue.steerText': 'x' * 5000})")
    assert f"GuardError: Could not write {home.settings}: File too large." in failed.stderr
    assert home.settings.read_text() == OLD
    assert sorted(path.name for path in home.path.iterdir()) == ["guard", "settings.yaml"]


@pytest.mark.parametrize(("module", "name"), [(os, "open"), (tempfile, "mkstemp")])
def test_a_read_only_folder_can_be_read_and_refuses_a_save(home, store, monkeypatch, module, name):
    def refuse(*arguments, **keywords):
        raise OSError(errno.EROFS, "Read-only file system")

    with monkeypatch.context() as patched:
        patched.setattr(module, name, refuse)
        assert store.load().base.values[STEPS] == 5
        with pytest.raises(GuardError, match=r"Could not write .*settings\.yaml: Read-only"):
            store.save({STEPS: 6})
    assert home.settings.read_text() == OLD


@pytest.mark.parametrize("holder", ["", "999999999\n", "dsh-guard {pid}\n"])
def test_a_lock_that_is_not_ours_and_dead_is_never_taken(home, store, monkeypatch, holder):
    monkeypatch.setattr(lock, "WAIT_SECONDS", 0.05)
    held = lock.lock_path(home.settings)
    held.write_text(holder.format(pid=os.getpid()))
    with pytest.raises(GuardError, match=r"Another program holds .*settings\.yaml\.lock"):
        store.save({STEPS: 6})
    assert (home.settings.read_text(), held.exists()) == (OLD, True)


@posix
def test_a_symlink_stays_a_symlink_and_its_target_keeps_its_mode(home, store, tmp_path):
    target = home.settings.replace(tmp_path / "dotfiles.yaml")
    target.chmod(0o640)
    home.settings.symlink_to(target)
    store.save({STEPS: 6})
    assert home.settings.is_symlink()
    assert (target.read_text(), target.stat().st_mode & 0o777) == (OLD.replace("5", "6"), 0o640)


def test_a_save_outlasts_a_program_that_has_the_file_open(home, store, monkeypatch):
    """As a virus scanner does. Only on Windows does that hold a rename up."""
    with home.settings.open() as scanned:
        monkeypatch.setattr(time, "sleep", lambda _: scanned.close())
        assert store.save({STEPS: 6}).base.values[STEPS] == 6
