"""Opens one of our versioned SQLite files. A damaged or newer one is reported, never replaced."""

import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from dsh_guard.engine.formats import NEWER_FILE, newer_file
from dsh_guard.engine.home import Home
from dsh_guard.engine.phrases import GuardError, Phrase, filled, mentions, phrase

Migration = Callable[[sqlite3.Connection], object]
DAMAGED_ROW = (ValueError, LookupError, TypeError, OverflowError)
"""What reading a row raises if it does not hold what we stored."""
_NOT_THE_FILE = tuple(
    f"SQLITE_{kind}" for kind in ("FULL", "IOERR", "NOMEM", "CANTOPEN", "READONLY", "PERM")
)
_UNUSABLE = phrase("{file} cannot be used: {cause}.")


def damaged_row(path: Path, error: Exception) -> GuardError:
    return GuardError(filled(_UNUSABLE, file=str(path), cause=f"a row is damaged ({error})"))


def blames_file(cause: Phrase) -> bool:
    """Whether starting a new file could help."""
    return mentions(cause, _UNUSABLE) or mentions(cause, NEWER_FILE)


def statements(script: str) -> Migration:
    """A migration that runs SQL. `executescript` would commit in the middle of the ladder."""
    return lambda db: [db.execute(statement) for statement in script.split(";")]


@contextmanager
def opened(
    path: Path, ladder: Sequence[Migration], wait: float = 2
) -> Iterator[sqlite3.Connection]:
    """One transaction. The first step of `ladder` makes version 1, the next version 2."""
    with _reporting(path):
        if not path.exists():
            path.parent.mkdir(mode=0o700, exist_ok=True)
            path.touch(mode=0o600)
        with closing(sqlite3.connect(path, timeout=wait)) as db:
            if _version(db, path, ladder) < len(ladder):
                _migrate(db, path, ladder)
            db.execute("PRAGMA synchronous = NORMAL")
            db.execute("PRAGMA foreign_keys = ON")
            with db:
                yield db


@contextmanager
def looked_at(path: Path, ladder: Sequence[Migration]) -> Iterator[sqlite3.Connection]:
    """For reading a file in whichever version it is, since an older engine may still write it."""
    with _reporting(path), closing(sqlite3.connect(path)) as db:
        _version(db, path, ladder)
        yield db


def check(db: sqlite3.Connection) -> None:
    """Reads every page, as a query need not come by the damaged ones."""
    if db.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
        raise sqlite3.DatabaseError("database disk image is malformed")


@contextmanager
def _reporting(path: Path) -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, OSError) as error:
        kind, said = getattr(error, "sqlite_errorname", ""), _UNUSABLE
        if kind.startswith("SQLITE_BUSY"):
            said = phrase("{file} is in use by another process, which may be upgrading it.")
        elif isinstance(error, OSError) or kind.startswith(_NOT_THE_FILE):
            said = phrase("{file} cannot be used just now: {cause}.")
        raise GuardError(filled(said, file=str(path), cause=str(error))) from error


def _version(db: sqlite3.Connection, path: Path, ladder: Sequence[Migration]) -> int:
    version: int = db.execute("PRAGMA user_version").fetchone()[0]
    if version > len(ladder):
        raise GuardError(newer_file(path))
    return version


def _migrate(db: sqlite3.Connection, path: Path, ladder: Sequence[Migration]) -> None:
    """All steps or none. The version is read again under the lock: another may have been first."""
    # SQLite refuses at once, without waiting, if another opener is making this switch.
    with suppress(sqlite3.OperationalError):
        db.execute("PRAGMA journal_mode = WAL")
    with db:
        db.execute("BEGIN IMMEDIATE")
        try:
            for step in ladder[_version(db, path, ladder) :]:
                step(db)
        except DAMAGED_ROW as error:
            raise damaged_row(path, error) from error
        db.execute(f"PRAGMA user_version = {len(ladder)}")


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
