"""dsh's writer lock: a sibling `.lock` file, created exclusively and never taken from another."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from dsh_guard.engine.files import write_failure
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
        ours = re.fullmatch(rb"dsh-guard (\d{1,9})\n", lock_path(path).read_bytes())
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
                lock.unlink(missing_ok=True)
    except TimeoutError as error:
        raise GuardError(held_message(path)) from error
    except OSError as error:
        raise write_failure(path, error) from error


def _acquire(path: Path) -> None:
    lock = lock_path(path)
    deadline = time.monotonic() + WAIT_SECONDS
    while True:
        try:
            handle = os.open(lock, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
            break
        except FileExistsError:
            if is_abandoned(path):
                lock.unlink(missing_ok=True)
            elif time.monotonic() > deadline:
                raise TimeoutError from None
            else:
                time.sleep(0.01)
    try:
        with open(handle, "wb") as file:
            file.write(f"dsh-guard {os.getpid()}\n".encode())
    except OSError:
        lock.unlink()
        raise
