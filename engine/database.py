"""Opens one of our versioned SQLite files. A damaged or newer one is reported, never replaced."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from dsh_guard.engine.home import Home
from dsh_guard.engine.phrases import GuardError, phrase

VERSION = 1


@contextmanager
def opened(path: Path, schema: str, wait: float = 2) -> Iterator[sqlite3.Connection]:
    """One transaction. `schema` runs only on a new file, and must be safe to run twice."""
    try:
        if not path.exists():
            path.parent.mkdir(mode=0o700, exist_ok=True)
            path.touch(mode=0o600)
        with closing(sqlite3.connect(path, timeout=wait)) as connection:
            version = connection.execute("PRAGMA user_version").fetchone()[0]
            if version > VERSION:
                raise GuardError(
                    phrase(
                        "{file} was written by a newer dsh-guard. Upgrade to use it.",
                        file=str(path),
                    )
                )
            if version == 0:
                # SQLite refuses at once, without waiting, if another opener is making this switch.
                with suppress(sqlite3.OperationalError):
                    connection.execute("PRAGMA journal_mode = WAL")
                connection.executescript(
                    f"BEGIN IMMEDIATE; {schema}; PRAGMA user_version = {VERSION}; COMMIT"
                )
            connection.execute("PRAGMA synchronous = NORMAL")
            connection.execute("PRAGMA foreign_keys = ON")
            with connection:
                yield connection
    except (sqlite3.Error, OSError) as error:
        raise GuardError(
            phrase("{file} cannot be used: {cause}.", file=str(path), cause=str(error))
        ) from error


def set_aside(home: Home, path: Path) -> Path:
    """Move a database to the backups, so that a new one can start."""
    home.backups.mkdir(mode=0o700, exist_ok=True)
    stem = f"{path.stem}-{time.strftime('%Y%m%d-%H%M%S')}"
    earlier = len(list(home.backups.glob(f"{stem}*{path.suffix}")))
    kept = home.backups / f"{stem}{f'-{earlier}' if earlier else ''}{path.suffix}"
    for suffix in ("", "-wal", "-shm"):
        if (part := Path(f"{path}{suffix}")).exists():
            part.rename(f"{kept}{suffix}")
    return kept
