"""Whole-file writes that never leave half a file."""

import json
import os
import stat
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from dsh_guard.engine.phrases import GuardError, phrase

Identity = tuple[int, int, int]


def replace_file(path: Path, content: bytes) -> None:
    """Write through any symlink. A new file is owner-only; an old one keeps its mode."""
    target = Path(os.path.realpath(path))
    temporary = None
    try:
        handle, temporary = tempfile.mkstemp(".tmp", f".{target.name}.", target.parent)
        with open(handle, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            os.chmod(temporary, stat.S_IMODE(target.stat().st_mode))
        os.replace(temporary, target)
    except OSError as error:
        if temporary:
            Path(temporary).unlink(missing_ok=True)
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
        found = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return found if isinstance(found, dict) else {}


def write_json(path: Path, content: Mapping[str, Any]) -> None:
    replace_file(path, json.dumps(content, indent=1).encode())
