"""One engine per home: whoever holds this lock hosts it. The OS frees the lock after a crash."""

from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from dsh_guard.engine.home import Home
from dsh_guard.engine.phrases import phrase

UNREACHABLE = phrase("A process holds the engine's lock, but cannot be reached.")


def path(home: Home, name: str = "engine") -> Path:
    return home.guard / f"{name}.lock"


def claim(home: Home, name: str = "engine", wait: float = 0) -> BaseFileLock | None:
    """The held lock, or None if another process has it."""
    home.make_guard_folder()
    lock = FileLock(path(home, name), thread_local=False, mode=0o600)
    try:
        lock.acquire(timeout=wait)
    except Timeout:
        return None
    return lock


def is_taken(home: Home) -> bool:
    lock = claim(home)
    if lock:
        lock.release()
    return lock is None
