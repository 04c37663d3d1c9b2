"""The engine's hold on its home: the lock, its endpoint and the bridge, all of them in `guard/`.

A user can delete that folder at any time, so the engine looks, and makes them again.
"""

from contextlib import suppress

from filelock import BaseFileLock

from dsh_guard.engine import files
from dsh_guard.engine.dsh import connection
from dsh_guard.engine.home import Home
from dsh_guard.engine.protocol import election
from dsh_guard.engine.protocol.handshake import Endpoint


class Tenure:
    """It takes over `lock`, and releases it on closing."""

    def __init__(self, home: Home, lock: BaseFileLock) -> None:
        self._home = home
        self._lock = lock
        self._lock_file = self._file_of_lock()
        self._patch_without_us: files.Identity | None = None
        self._endpoint: Endpoint | None = None

    def publish(self, endpoint: Endpoint) -> None:
        endpoint.publish(self._home)
        self._endpoint = endpoint

    def renew(self) -> bool:
        """False if a second engine has started in the gap, and so this one must leave."""
        home = self._home
        if not home.path.is_dir():  # the whole home was removed on purpose
            return True
        if self._file_of_lock() != self._lock_file:
            self._lock.release()
            if (lock := election.claim(home)) is None:
                return False
            self._lock, self._lock_file = lock, self._file_of_lock()
            if self._endpoint:
                self.publish(self._endpoint)
        elif self._endpoint and not Endpoint.path(home).exists():
            self.publish(self._endpoint)
        is_missing = not connection.bridge_path(home).exists()
        if is_missing and (patch := files.identity(home.patch)) != self._patch_without_us:
            if connection.is_mounted(home):
                connection.refresh(home)
            else:  # not read again until it changes
                self._patch_without_us = patch
        return True

    def withdraw(self) -> None:
        """Tells clients that no engine listens, unless another has taken over."""
        if Endpoint.find(self._home) == self._endpoint:
            with suppress(OSError):
                files.remove(Endpoint.path(self._home))

    def close(self) -> None:
        self._lock.release()

    def _file_of_lock(self) -> int | None:
        found = files.identity(election.path(self._home))
        return found and found[0]
