"""Connects a dsh home to this installation, keeps that current, and disconnects it."""

import json
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

from dsh_guard.engine import files, records
from dsh_guard.engine.dsh import bundle, launch, patch
from dsh_guard.engine.home import PATCH_NAME, Home
from dsh_guard.engine.phrases import GuardError, phrase
from dsh_guard.engine.protocol import election
from dsh_guard.engine.protocol.client import Client, NoEngine
from dsh_guard.engine.protocol.commands import Leave
from dsh_guard.engine.settings import document
from dsh_guard.engine.settings.document import Document
from dsh_guard.engine.settings.layers import REMINDER_PLUGIN, patch_rows
from dsh_guard.engine.settings.lock import locked

ORIGINAL_PLUGINS = ("dsh-turn-budget", REMINDER_PLUGIN, "dsh-loop-continue")
# Without a package.json beside the bridge, dsh 0.1.5 picks up a stray one higher up.
_PACKAGE = b'{"name": "dsh-guard-bridge", "version": "1.0.0", "private": true}\n'


def bridge_path(home: Home) -> Path:
    return home.guard / "bridge.mjs"


def is_mounted(home: Home) -> bool:
    """Whether the patch has our row, with this home's address. Raises GuardError."""
    row = patch.our_row(document.read(home.patch))
    return row is not None and bool(row["name"] == bridge_path(home).as_uri())


def is_connected(home: Home) -> bool:
    try:
        is_on = is_mounted(home) and not patch.is_disabled(document.read(home.patch))
        return is_on and bridge_path(home).exists()
    except (GuardError, OSError):
        return False


def connect(home: Home) -> None:
    """The bridge is written before its row: dsh 0.1.5 does not boot on a row without its file."""
    url = bridge_path(home).as_uri()
    with locked(home, home.patch):
        found = document.read(home.patch)
        row = patch.our_row(found)
        if patch.is_disabled(found):
            raise GuardError(patch.disabled_message(home.patch))
        _install(home)
        if row and row["name"] == url and patch.count(found) == 1:
            return
        original = _without_row(home, found) if home.patch.exists() else None
        added, undo = patch.add_row(original or document.parse(home.patch, ""), url)
        records.CONNECTION.write(home, {"undo": undo, "created": original is None})
        files.replace_file(home.patch, added.encode())


def refresh(home: Home) -> None:
    """After an upgrade or a move, point a connected home at this installation.

    A shared home that another system has connected is left alone.
    """
    with suppress(GuardError, OSError):  # `doctor` reports what is left out of date
        found = launch.read(home)
        if is_mounted(home) and not (found and found.is_from_elsewhere):
            _install(home)


def disconnect(home: Home) -> bool:
    """Whether there was a row to remove."""
    had_row = patch.our_row(document.read(home.patch)) is not None
    if had_row:
        with locked(home, home.patch):
            if original := _without_row(home, document.read(home.patch)):
                files.replace_file(home.patch, original.encode())
            else:
                files.remove(home.patch)
    for path in (*_installed(home), records.LAUNCH.path(home), records.CONNECTION.path(home)):
        files.remove(path)
    return had_row


def purge(home: Home) -> None:
    """Remove everything under `guard/` but the backups. A headless engine is asked to leave."""
    if not home.guard.exists():
        return
    with suppress(NoEngine), Client(home, "command") as client:
        if not client.request(Leave()):
            raise GuardError(phrase("Close the dsh-guard window, then purge again."))
    lock = election.claim(home, wait=5)
    if lock is None:
        raise GuardError(phrase("Close the dsh-guard window, then purge again."))
    lock.release()
    for path in home.guard.iterdir():
        if path != home.backups:
            shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else files.remove(path)
    if not home.backups.exists():
        files.patiently(home.guard.rmdir)


def outdated_files(home: Home) -> list[Path]:
    return [
        path
        for path, content in _installed(home).items()
        if not path.exists() or path.read_bytes() != content
    ]


def original_plugins(home: Home) -> list[tuple[str, str]]:
    """Each original plugin that is still mounted, with its profile (empty for all profiles)."""
    shared = _rows(home.patch)
    found = [(name, "") for name in _mounted(shared, [])]
    for folder in home.profile_folders():
        try:
            manifest = json.loads((folder / "package.json").read_bytes())
            bundles = list(manifest["dsh"]["profile"]["bundles"])
        except (OSError, ValueError, KeyError, TypeError):
            bundles = []
        names = _mounted([*_rows(folder / PATCH_NAME), *shared], bundles)
        found += [(name, folder.name) for name in names if (name, "") not in found]
    return found


def _without_row(home: Home, found: Document) -> Document | None:
    """None if we made the file, and nothing else has been put in it."""
    record = records.CONNECTION.read(home)
    match record.get("undo"):
        case [str(added), str(replaced)]:
            is_all_ours = record.get("created") and found.text == added
            return None if is_all_ours else patch.remove_row(found, (added, replaced))
    return patch.remove_row(found, None)


def _mounted(rows: list[dict[Any, Any]], bundles: list[Any]) -> list[str]:
    disabled = [row.get("id") for row in rows if row.get("disabled") is True]
    named = [row.get("name") for row in rows if row.get("id") not in disabled]
    return [
        name
        for name in ORIGINAL_PLUGINS
        if name in named or (name in bundles and name.rpartition("dsh-")[2] not in disabled)
    ]


def _rows(path: Path) -> list[dict[Any, Any]]:
    try:
        return [row for row, _ in patch_rows(document.read(path))]
    except GuardError:
        return []


def _installed(home: Home) -> dict[Path, bytes]:
    return {home.guard / "package.json": _PACKAGE, bridge_path(home): bundle.bridge().encode()}


def _install(home: Home) -> None:
    home.make_guard_folder()
    if records.LAUNCH.read(home) != launch.record():
        records.LAUNCH.write(home, launch.record())
    for path in outdated_files(home):
        files.replace_file(path, _installed(home)[path])
    (home.guard / "stood-down").unlink(missing_ok=True)
