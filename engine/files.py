"""Whole-file writes. Those that replace a file never leave half of one."""

import json
import os
import stat
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from dsh_guard.engine.phrases import GuardError, phrase

WINDOWS_TRIES = 200
Identity = tuple[int, int, int]
T = TypeVar("T")


def patiently(action: Callable[[], T]) -> T:
    """Windows refuses to replace or delete a file that anyone has open, even a virus scanner."""
    for _ in range(WINDOWS_TRIES if sys.platform == "win32" else 0):
        try:
            return action()
        except PermissionError:
            time.sleep(0.01)
    return action()


def remove(path: Path) -> None:
    patiently(lambda: path.unlink(missing_ok=True))


def replace_file(path: Path, content: bytes) -> None:
    """Write through any symlink. A new file is owner-only; an old one keeps its mode."""
    with _written_beside(path, content) as (temporary, target):
        patiently(lambda: os.replace(temporary, target))


def export(path: Path, content: bytes) -> None:
    """Written in place, as a shell would: a script may name a pipe, or a file with other links."""
    try:
        path.write_bytes(content)
    except OSError as error:
        raise write_failure(path, error) from error


def replace_unless_changed(path: Path, content: bytes, was: Identity | None) -> bool:
    """Like `replace_file`, but returns False if someone has saved the file since it `was` so.

    Editors take no lock, so the check comes last, after the slow part of the write.
    """

    def put() -> bool:
        if identity(path) != was:
            return False
        os.replace(temporary, target)
        return True

    with _written_beside(path, content) as (temporary, target):
        if was is None:
            try:
                os.link(temporary, target)  # unlike a rename, it cannot displace a file
                return True
            except FileExistsError:
                return False
            except OSError:  # this file system has no links
                pass
        return patiently(put)


@contextmanager
def _written_beside(path: Path, content: bytes) -> Iterator[tuple[Path, Path]]:
    target = Path(os.path.realpath(path))
    try:
        handle, name = tempfile.mkstemp(".tmp", f".{target.name}.", target.parent)
        try:
            with open(handle, "wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            if sys.platform != "win32":  # there a mode is only a read-only flag
                with suppress(FileNotFoundError):
                    os.chmod(name, stat.S_IMODE(target.stat().st_mode))
            yield Path(name), target
        finally:
            remove(Path(name))
    except OSError as error:
        raise write_failure(path, error) from error


def read_failure(path: Path, error: Exception) -> GuardError:
    cause = getattr(error, "strerror", None) or str(error)
    return GuardError(phrase("Could not read {file}: {cause}.", file=str(path), cause=cause))


def write_failure(path: Path, error: OSError) -> GuardError:
    cause = error.strerror or str(error)
    return GuardError(phrase("Could not write {file}: {cause}.", file=str(path), cause=cause))


def identity(path: Path, *, follow: bool = True) -> Identity | None:
    """What tells one version of a file from the next. A rename keeps it."""
    try:
        status = os.stat(path, follow_symlinks=follow)
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns, status.st_size


def read_json(path: Path) -> dict[str, Any]:
    """Empty unless the file holds a JSON object."""
    try:
        found = json.loads(patiently(path.read_bytes))
    except (OSError, ValueError, RecursionError):
        return {}
    return found if isinstance(found, dict) else {}


def write_json(path: Path, content: Mapping[str, Any]) -> None:
    replace_file(path, json.dumps(content, indent=1).encode())
