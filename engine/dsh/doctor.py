"""Checks a home's set-up, and says how to fix each finding."""

import os
import re
import sqlite3
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Literal

from dsh_guard.engine import database, files, judge_routes, logs, pause, records, standing
from dsh_guard.engine.dsh import connection, homes, launch, patch
from dsh_guard.engine.events.values import NEWEST_LOG_FORMAT
from dsh_guard.engine.history import store
from dsh_guard.engine.home import PATCH_NAME, Home, find_logs
from dsh_guard.engine.lab.store import LabStore
from dsh_guard.engine.phrases import GuardError, Phrase, explain, phrase
from dsh_guard.engine.protocol import election
from dsh_guard.engine.protocol.client import Client, NoEngine
from dsh_guard.engine.protocol.commands import Status
from dsh_guard.engine.settings import document, lock, projects
from dsh_guard.engine.settings.store import SettingsStore

_RECONNECT = phrase("Press Connect in the window, or run `dsh-guard connect`.")
_OWN_HOME = phrase(
    "A home can be guarded from one system only. Give dsh in WSL or a container a home of its "
    "own, and install and connect dsh-guard there."
)

PROBE_SECONDS = 30


@dataclass(frozen=True)
class Finding:
    level: Literal["ok", "warning", "problem"]
    what: Phrase
    fix: Phrase | None = None


def examine(home: Home) -> list[Finding]:
    checks = (
        _bridge,
        other_homes,
        _interpreter,
        _disk,
        _engine,
        _settings,
        _judge,
        _locks,
        _backups,
        _logs,
        _history,
        _lab,
        _records,
        originals,
    )
    findings: list[Finding] = []
    failures: list[Phrase] = []
    for check in checks:
        try:
            findings += check(home)
        except (GuardError, OSError) as error:
            failures.append(explain(error))
    for failure in failures:  # several checks read one file, and so meet the same fault
        if all(finding.what != failure for finding in findings):
            findings.append(Finding("problem", failure))
    return findings


def originals(home: Home) -> Iterator[Finding]:
    found = connection.original_plugins(home)
    for name, profile in found:
        what = phrase(
            "The original plugin {name} is still installed, and would act twice.", name=name
        )
        if profile:
            fix = phrase(
                "Run `dsh plugin --profile {profile} remove {name}`, or remove its patch row.",
                profile=profile,
                name=name,
            )
        else:
            fix = phrase("Remove its row from {file}.", file=str(home.patch))
        yield Finding("warning", what, fix)
    if not found:
        yield Finding("ok", phrase("None of the original plugins is installed."))


def _bridge(home: Home) -> Iterator[Finding]:
    found = document.read(home.patch)
    row = patch.our_row(found)
    if row is None:
        yield Finding("problem", phrase("Not connected: no turn is guarded."), _RECONNECT)
    elif row["name"] != connection.bridge_path(home).as_uri():
        if not ((theirs := launch.read(home)) and theirs.is_from_elsewhere):
            yield Finding("problem", phrase("The bridge row points at another home."), _RECONNECT)
    elif not connection.bridge_path(home).exists():
        what = phrase(
            "The bridge file is missing: dsh 0.2 runs unguarded, and 0.1.5 does not boot."
        )
        yield Finding("problem", what, _RECONNECT)
    elif connection.outdated_files(home):
        yield Finding("problem", phrase("The bridge is from another version."), _RECONNECT)
    else:
        yield Finding("ok", phrase("The bridge is mounted in {file}.", file=str(home.patch)))
    if patch.is_disabled(found):
        yield Finding("problem", patch.disabled_message(home.patch))
    others = [folder / PATCH_NAME for folder in home.profile_folders()] if row else []
    doubled = [path for path in others if patch.count(document.read(path))]
    for path in [home.patch] * (patch.count(found) > 1) + doubled:
        what = phrase(
            "{file} mounts dsh-guard a second time, and dsh 0.1.5 then does not boot.",
            file=str(path),
        )
        fix = (
            _RECONNECT
            if path == home.patch
            else phrase("Remove its row from {file}.", file=str(path))
        )
        yield Finding("problem", what, fix)


def other_homes(home: Home) -> Iterator[Finding]:
    for found in homes.unguarded(home):
        fix = phrase(
            'Switch to it in the window, or run `dsh-guard --home "{folder}" connect`.',
            folder=str(found.home.path),
        )
        yield Finding("warning", homes.warning(found), fix)


def _interpreter(home: Home) -> Iterator[Finding]:
    if not connection.bridge_path(home).exists():
        return
    found = launch.read(home)
    if found is None:
        yield Finding("problem", phrase("dsh does not know how to start the engine."), _RECONNECT)
        return
    python = found.command[0]
    if found.is_from_elsewhere:
        what = phrase(
            "This home was connected from another system ({system}), whose Python cannot run here.",
            system=", ".join(map(str, found.system)),
        )
        yield Finding("problem", what, _OWN_HOME)
    elif cause := _probe(home, found):
        what = phrase("{python} cannot start the engine ({cause}).", python=python, cause=cause)
        yield Finding("problem", what, _RECONNECT)
    elif found.command != launch.record()["command"]:
        what = phrase("dsh starts another installation of dsh-guard, with {python}.", python=python)
        yield Finding("warning", what, _RECONNECT)
    else:
        yield Finding("ok", phrase("{python} can start the engine.", python=python))


def _disk(home: Home) -> Iterator[Finding]:
    for folder in filter(Path.is_dir, (home.path, home.guard)):
        try:
            with tempfile.TemporaryFile(dir=folder, buffering=0) as file:
                file.writelines([bytes(4096)] * 64)
                os.fsync(file.fileno())
        except OSError as error:
            fix = phrase(
                "Make room on that disk, or make it writable. Until then no engine can start, "
                "and nothing is saved."
            )
            yield Finding("problem", files.write_failure(folder, error).phrase, fix)
            return


def _engine(home: Home) -> Iterator[Finding]:
    try:
        with Client(home, "command") as client:
            yield Finding("ok", phrase("The engine is running (pid {pid}).", pid=client.pid))
            state = client.request(Status()).get("state")
            if advice := standing.restart_advice(client.pid, state):
                what = phrase("A part from before the last upgrade still runs, and guards.")
                yield Finding("warning", what, advice)
            for gap in standing.gaps(state) if state else ():
                yield Finding("warning", gap)
    except NoEngine:
        if home.guard.exists() and election.is_taken(home):
            yield Finding(
                "problem",
                election.UNREACHABLE,
                phrase("Close the dsh-guard window, and end any `dsh-guard serve`."),
            )
        else:
            yield Finding("ok", phrase("No engine is running. dsh starts one when it needs it."))


def _settings(home: Home) -> Iterator[Finding]:
    snapshot = SettingsStore(home).load()
    for problem in snapshot.problems:
        if problem["blocking"]:
            fix = phrase("Until that is mended, the last good values are in force.")
            yield Finding("problem", problem["message"], fix)
        else:
            yield Finding("warning", problem["message"])
    if watching := standing.watching(snapshot):
        yield Finding(
            "warning",
            watching,
            phrase("To enforce them, set turn-budget.onLimit to block or ask."),
        )
    elif watching := standing.watched_projects(snapshot):
        yield Finding("warning", watching)
    for unused in projects.unused(snapshot.settings.budget.projects):
        yield Finding("warning", unused)
    if until := pause.until(home):
        yield Finding(
            "warning",
            pause.words(until),
            phrase("Resume them on the Live page."),
        )
    if not snapshot.problems:
        yield Finding("ok", phrase("The settings are valid."))


def _judge(home: Home) -> Iterator[Finding]:
    fix = phrase(
        "Until it works, no turn there is steered. On the Loop continue card, choose another "
        "judge model or mend the cause, and press Test judge."
    )
    snapshot = SettingsStore(home).load()
    for what in judge_routes.failures(judge_routes.read(home), snapshot, time.time()):
        yield Finding("warning", what, fix)


def _locks(home: Home) -> Iterator[Finding]:
    held = [path for path in (home.settings, home.patch) if lock.lock_path(path).exists()]
    for path in held:
        if lock.is_abandoned(path):
            yield Finding(
                "warning",
                phrase("A dsh-guard that was killed left {lock}.", lock=str(lock.lock_path(path))),
                phrase("The next save clears it, or you can delete it."),
            )
        else:
            yield Finding("problem", lock.held_message(path))
    if not held:
        yield Finding("ok", phrase("No lock is left over."))


def _backups(home: Home) -> Iterator[Finding]:
    if count := len(list(home.backups.glob("settings-*"))):
        what = phrase(
            "Settings files that dsh took are backed up in {folder} ({count}).",
            folder=str(home.backups),
            count=count,
        )
        yield Finding("ok", what)
    else:
        yield Finding("ok", phrase("No settings file has needed a backup."))


def _logs(home: Home) -> Iterator[Finding]:
    found = find_logs(home.sessions)
    if found and (project := _foreign_project(max(found, key=os.path.getmtime))):
        what = phrase(
            "The newest session ran on another system, in {folder}, where it cannot be guarded.",
            folder=project,
        )
        yield Finding("warning", what, _OWN_HOME)
    newest = max(found.values(), default=0)
    if newest > NEWEST_LOG_FORMAT:
        yield Finding(
            "warning",
            phrase(
                "dsh writes log format {number}, which this dsh-guard does not know.", number=newest
            ),
            phrase("Upgrade dsh-guard. Until then, counts may be wrong."),
        )
    else:
        yield Finding("ok", phrase("Every dsh log is in a known format."))


def _foreign_project(log: Path) -> str | None:
    """The session's folder, if it is a POSIX path on Windows or a Windows path elsewhere."""
    with suppress(GuardError):
        project = logs.opened(log).header.cwd
        if project.startswith("/") if os.name == "nt" else PureWindowsPath(project).drive:
            return project
    return None


def _history(home: Home) -> Iterator[Finding]:
    fix = phrase("Guarding is not affected. The History page can set the file aside.")
    return _database(store.path(home), store.looked_at(home), fix)


def _lab(home: Home) -> Iterator[Finding]:
    fix = phrase(
        "Guarding is not affected. To start the lab afresh, quit the window and move that file "
        "away. It has your labels and drafts."
    )
    lab = LabStore(home)
    return _database(lab.path, lab.looked_at(), fix)


def _database(
    path: Path, opening: AbstractContextManager[sqlite3.Connection], if_damaged: Phrase
) -> Iterator[Finding]:
    try:
        if path.exists() and path.stat().st_size:
            with opening as db:
                database.check(db)
    except GuardError as error:
        is_damaged = database.blames_file(error.phrase)
        yield Finding("warning", error.phrase, if_damaged if is_damaged else None)


def _records(home: Home) -> Iterator[Finding]:
    fix = phrase("It is left as it is, and nothing is saved to it. To start afresh, delete it.")
    for what in records.from_newer_release(home):
        yield Finding("warning", what, fix)


def _probe(home: Home, found: launch.Launch) -> str | None:
    """Why the engine could not be started as the bridge starts it, or None if it can."""
    inherited = {
        k: v for k, v in os.environ.items() if re.fullmatch(launch.INHERITED, k, re.IGNORECASE)
    }
    try:
        done = subprocess.run(
            [found.command[0], "-P", "-c", "import dsh_guard.engine.host.hosting"],
            cwd=home.guard,
            env=inherited | found.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=PROBE_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return getattr(error, "strerror", None) or str(error)
    if done.returncode == 0:
        return None
    lines = done.stderr.decode(errors="replace").strip().splitlines()
    return lines[-1] if lines else f"exit code {done.returncode}"
