"""dsh's writer lock: a sibling `.lock` file, created exclusively and never taken from another."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from filelock import FileLock

from dsh_guard.engine import files
from dsh_guard.engine.home import Home
from dsh_guard.engine.phrases import GuardError, Phrase, phrase

WAIT_SECONDS = 2.0


def lock_path(path: Path) -> Path:
    return path.with_name(path.name + ".lock")


def held_message(path: Path) -> Phrase:
    return phrase(
        "Another program holds {lock}. If none is saving, delete that file.",
        lock=str(lock_path(path)),
    )


def is_abandoned(path: Path) -> bool:
    """Whether the lock on `path` is one of ours whose process has died."""
    try:
        ours = re.fullmatch(rb"dsh-guard (\d{1,9})\r?\n", lock_path(path).read_bytes())
    except OSError:
        return False
    if not ours:
        return False
    import psutil  # slow to import, and needed only after a crash

    try:
        return psutil.Process(int(ours[1])).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@contextmanager
def locked(home: Home, path: Path) -> Iterator[None]:
    lock = lock_path(path)
    try:
        # Our own writers queue on an OS lock first, so that two never reclaim the same dead lock.
        with FileLock(home.make_guard_folder() / "writer.lock", timeout=5 * WAIT_SECONDS):
            _acquire(path)
            try:
                yield
            finally:
                files.remove(lock)
    except TimeoutError as error:
        raise GuardError(held_message(path)) from error
    except OSError as error:
        raise files.write_failure(path, error) from error


def _acquire(path: Path) -> None:
    lock = lock_path(path)
    deadline, has_looked = time.monotonic() + WAIT_SECONDS, False
    while True:
        try:
            flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
            handle = files.patiently(partial(os.open, lock, flags, 0o600))
            break
        except FileExistsError:
            is_overdue = time.monotonic() > deadline
            # Look only once, and at the end: on Windows a holder cannot delete a lock that is open.
            if (is_overdue or not has_looked) and is_abandoned(path):
                files.remove(lock)
            elif is_overdue:
                raise TimeoutError from None
            else:
                time.sleep(0.01)
            has_looked = True
    try:
        with open(handle, "wb") as file:
            file.write(f"dsh-guard {os.getpid()}\n".encode())
    except OSError:
        files.remove(lock)
        raise
