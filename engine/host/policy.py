"""The settings in force right now, and any pause of the limits."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress

from dsh_guard.engine.home import Home
from dsh_guard.engine.host import pause
from dsh_guard.engine.host.session import Session
from dsh_guard.engine.settings.schema import Settings
from dsh_guard.engine.settings.store import SettingsStore, Snapshot
from dsh_guard.engine.settings.watcher import SettingsWatcher

RELOAD_SECONDS = 3
"""A decision waits this long at most for a reload, and then goes by the settings it has."""


class Policy:
    def __init__(self, home: Home, on_change: Callable[[], None]) -> None:
        self._loop = asyncio.get_running_loop()
        self._on_change = on_change
        self._home = home
        self._pause_timer: asyncio.TimerHandle | None = None
        self._changed = asyncio.Event()
        self._store = SettingsStore(home)
        self.snapshot = self._store.load()
        self._watcher = SettingsWatcher(self._store, self._loaded_elsewhere)
        self._follow_pause()

    def close(self) -> None:
        self._watcher.close()

    def settings(self, session: Session) -> Settings:
        return self.snapshot.resolved(session.profile).settings

    def on_limit(self, session: Session) -> str:
        paused = session.paused or self.paused_until is not None
        return "watch" if paused else self.settings(session).budget.on_limit

    def enforces(self, session: Session) -> bool:
        return self.on_limit(session) != "watch"

    @property
    def paused_until(self) -> float | None:
        return self._until if time.time() < self._until else None

    def pause(self, seconds: float) -> None:
        pause.start(self._home, seconds)
        self._follow_pause()
        self._announce()

    async def refresh(self) -> None:
        """Covers a change that watchdog missed, or has not delivered yet."""
        if self.snapshot.is_stale():
            self._watcher.reload()
            with suppress(TimeoutError):
                async with asyncio.timeout(RELOAD_SECONDS):
                    while self.snapshot.is_stale():
                        await self._changed.wait()

    async def wait(self, seconds: float) -> None:
        """Until anything happens that could release a held turn."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._changed.wait()

    def wake(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()

    def _follow_pause(self) -> None:
        until = self._until = pause.until(self._home) or 0
        if self._pause_timer:
            self._pause_timer.cancel()
        if self.paused_until:
            self._pause_timer = self._loop.call_later(until - time.time() + 0.05, self._announce)

    def _loaded_elsewhere(self, snapshot: Snapshot) -> None:
        self._loop.call_soon_threadsafe(self._loaded, snapshot)

    def _loaded(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self._announce()

    def _announce(self) -> None:
        self.wake()
        self._on_change()
