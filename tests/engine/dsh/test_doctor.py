import errno
import os
import subprocess
import tempfile

import pytest

from dsh_guard.engine import records
from dsh_guard.engine.dsh import connection, doctor
from dsh_guard.engine.history import store
from dsh_guard.engine.lab.store import LabStore
from dsh_guard.engine.phrases import render
from dsh_guard.engine.protocol import election
from tests.engine.events import write_log
from tests.systems import ON_WINDOWS


@pytest.fixture(autouse=True)
def connected(home):
    connection.connect(home)


@pytest.fixture
def any_python_works(monkeypatch):
    monkeypatch.setattr(subprocess, "run", lambda *a, **k: subprocess.CompletedProcess(a, 0))


def findings(home, *levels):
    found = doctor.examine(home)
    return [f"{f.level}: {render(f.what)}" for f in found if f.level in levels]


def troubles(home):
    return findings(home, "warning", "problem")


def test_a_sound_home_has_only_good_news(home, engine):
    home.imported.write_text("theme: dark\n")
    found = findings(home, "ok", "warning", "problem")
    assert all(line.startswith("ok: ") for line in found)
    assert f"ok: The engine is running (pid {os.getpid()})." in found
    assert f"ok: Settings files that dsh took are backed up in {home.backups} (1)." in found


@pytest.mark.parametrize(
    ("name", "text", "finding"),
    [
        ("cordis.patch.yml", "[]", "problem: Not connected"),
        ("cordis.patch.yml", "- {id: dsh-guard, name: x}", "problem: The bridge row points at"),
        ("cordis.patch.yml", "- [", "problem: {home}"),
        ("profiles/p/cordis.patch.yml", "- [", "problem: {home}"),
        ("guard/bridge.mjs", None, "problem: The bridge file is missing"),
        ("guard/bridge.mjs", "// older", "problem: The bridge is from another version"),
        ("guard/launch.json", None, "problem: dsh does not know how to start"),
        ("guard/launch.json", '{"version": 1, "command": ["x"]}', "warning: dsh starts another"),
        ("profiles/p/cordis.patch.yml", "- insert: [{id: dsh-guard, name: x}]", "problem: {home}"),
        ("profiles/p/cordis.patch.yml", "- {name: dsh-turn-budget}", "warning: The original"),
        ("settings.yaml", "turn-budget: {wrapUp: 3}", "problem: {home}"),
        ("settings.yaml", "turn-budget: {wrapup: true}", "warning: {home}"),
        ("settings.yaml", "turn-budget: {onLimit: watch}", "warning: Watching only"),
        ("settings.yaml.lock", "", "problem: Another program holds"),
        ("settings.yaml.lock", "dsh-guard 999999999\n", "warning: A dsh-guard that was killed"),
        ("sessions/p/s/session.v5.jsonl", "", "warning: dsh writes log format 5"),
        ("guard/history.sqlite", "not a database", "warning: {home}"),
    ],
)
def test_each_fault_is_one_finding(home, any_python_works, name, text, finding):
    path = home.path / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink() if text is None else path.write_bytes(text.encode())
    [found] = troubles(home)
    assert found.startswith(finding.format(home=path))


def test_damage_anywhere_in_the_history_is_found(home, any_python_works):
    with store.opened(home) as db:
        (size,) = db.execute("PRAGMA page_size").fetchone()
        (page,) = db.execute("SELECT rootpage FROM sqlite_master WHERE name = 'details'").fetchone()
    assert troubles(home) == []
    with store.path(home).open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(b"x" * size)
    [found] = troubles(home)
    assert found.startswith(f"warning: {store.path(home)} cannot be used: database disk image")


def test_a_damaged_lab_is_found(home, any_python_works):
    (lab := LabStore(home)).cases()
    assert troubles(home) == []
    lab.path.write_text("damage")
    [found] = troubles(home)
    assert found.startswith(f"warning: {lab.path} cannot be used")


def test_an_interpreter_that_has_gone_is_named(home, tmp_path):
    records.LAUNCH.write(home, {"command": [str(tmp_path / "python")]})
    (found,) = troubles(home)
    assert found.startswith(f"problem: {tmp_path / 'python'} cannot start the engine (")


def test_an_engine_that_holds_the_lock_but_does_not_listen_is_a_problem(home, any_python_works):
    lock = election.claim(home)
    assert troubles(home) == ["problem: A process holds the engine's lock, but cannot be reached."]
    lock.release()


OFF, ON = (f"- {{id: dsh-guard, disabled: {word}}}\n" for word in ("true", "false"))


@pytest.mark.parametrize(
    ("before", "after", "profile", "disabled"),
    [
        ("", OFF, "[]", True),
        (OFF, "", "[]", False),
        ("", OFF + ON, "[]", False),
        ("", "", OFF, False),
    ],
)
def test_our_row_is_disabled_only_by_a_later_row_that_has_the_last_word(
    home, any_python_works, before, after, profile, disabled
):
    home.patch.write_text(before + home.patch.read_text() + after)
    (home.profiles / "web").mkdir(parents=True)
    (home.profiles / "web" / "cordis.patch.yml").write_text(profile)
    assert ["disables dsh-guard" in found for found in troubles(home)] == [True] * disabled
    assert connection.is_connected(home) is not disabled


def test_a_doubled_row_is_a_problem_that_connect_mends(home, any_python_works):
    home.patch.write_text(home.patch.read_text() * 2)
    (found,) = troubles(home)
    assert "mounts dsh-guard a second time" in found
    connection.connect(home)
    assert troubles(home) == []


@pytest.mark.parametrize(
    ("module", "name", "code"),
    [(tempfile, "TemporaryFile", errno.EROFS), (os, "fsync", errno.ENOSPC)],
)
def test_a_disk_that_takes_no_write_is_a_problem(
    home, any_python_works, monkeypatch, module, name, code
):
    def refuse(*arguments, **keywords):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(module, name, refuse)
    assert troubles(home) == [f"problem: Could not write {home.path}: {os.strerror(code)}."]


def test_sessions_from_another_system_are_named(home, any_python_works):
    project = "/mnt/c/shop" if ON_WINDOWS else "C:\\shop"
    write_log(home, "s", [], cwd=project)
    (found,) = troubles(home)
    assert f"ran on another system, in {project}" in found
