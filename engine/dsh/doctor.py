"""Checks a home's set-up, and says how to fix each finding."""

import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from dsh_guard.engine import logs, pause, records, standing
from dsh_guard.engine.dsh import connection, patch
from dsh_guard.engine.events.values import NEWEST_LOG_FORMAT
from dsh_guard.engine.history import store
from dsh_guard.engine.home import PATCH_NAME, Home
from dsh_guard.engine.phrases import GuardError, Phrase, explain, phrase
from dsh_guard.engine.protocol import election
from dsh_guard.engine.protocol.client import Client, NoEngine
from dsh_guard.engine.protocol.commands import Status
from dsh_guard.engine.settings import document, lock
from dsh_guard.engine.settings.store import SettingsStore

_RECONNECT = phrase("Press Connect in the window, or run `dsh-guard connect`.")


@dataclass(frozen=True)
class Finding:
    level: Literal["ok", "warning", "problem"]
    what: Phrase
    fix: Phrase | None = None


def examine(home: Home) -> list[Finding]:
    checks = (
        _bridge,
        _interpreter,
        _engine,
        _settings,
        _locks,
        _backups,
        _logs,
        _history,
        _records,
        originals,
    )
    findings: list[Finding] = []
    for check in checks:
        try:
            findings += check(home)
        except (GuardError, OSError) as error:
            findings.append(Finding("problem", explain(error)))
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
    for path in (home.patch, *(folder / PATCH_NAME for folder in home.profile_folders())):
        if patch.is_disabled(document.read(path)):
            yield Finding("problem", patch.disabled_message(path))


def _interpreter(home: Home) -> Iterator[Finding]:
    if not connection.bridge_path(home).exists():
        return
    launch = records.LAUNCH.read(home)
    python = str(launch.get("command", ["python"])[0])
    try:
        probe = [python, "-P", "-c", "import dsh_guard.engine.host.hosting"]
        works = (
            bool(launch) and not subprocess.run(probe, capture_output=True, timeout=30).returncode
        )
    except (OSError, subprocess.TimeoutExpired):
        works = False
    if not works:
        yield Finding(
            "problem", phrase("{python} cannot start the engine.", python=python), _RECONNECT
        )
    elif launch != connection.launch_record():
        what = phrase("dsh starts another installation of dsh-guard, with {python}.", python=python)
        yield Finding("warning", what, _RECONNECT)
    else:
        yield Finding("ok", phrase("{python} can start the engine.", python=python))


def _engine(home: Home) -> Iterator[Finding]:
    try:
        with Client(home, "command") as client:
            yield Finding("ok", phrase("The engine is running (pid {pid}).", pid=client.pid))
            state = client.request(Status()).get("state")
            if advice := standing.restart_advice(client.pid, state):
                what = phrase("A part from before the last upgrade still runs, and guards.")
                yield Finding("warning", what, advice)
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
            fix = phrase("Correct the file. Until then the last good values are in force.")
            yield Finding("problem", problem["message"], fix)
        else:
            yield Finding("warning", problem["message"])
    if watching := standing.watching(snapshot):
        yield Finding(
            "warning",
            watching,
            phrase("To enforce them, set turn-budget.onLimit to block or ask."),
        )
    if until := pause.until(home):
        yield Finding(
            "warning",
            pause.words(until),
            phrase("Resume them on the Live page."),
        )
    if not snapshot.problems:
        yield Finding("ok", phrase("The settings are valid."))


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
    newest = max(logs.find(home.sessions).values(), default=0)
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


def _history(home: Home) -> Iterator[Finding]:
    try:
        if store.path(home).exists() and store.path(home).stat().st_size:
            with store.looked_at(home) as db:
                db.execute("SELECT count(*) FROM turns")
    except GuardError as error:
        fix = phrase("Guarding is not affected. The History page can set the file aside.")
        yield Finding("warning", error.phrase, fix)


def _records(home: Home) -> Iterator[Finding]:
    fix = phrase("It is left as it is, and nothing is saved to it. To start afresh, delete it.")
    for what in records.from_newer_release(home):
        yield Finding("warning", what, fix)
