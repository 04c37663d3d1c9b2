"""What the guards go by right now: the settings and prices in force, any pause, and the time."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress

from dsh_guard.engine import pause
from dsh_guard.engine.guards.hooks import Rules
from dsh_guard.engine.home import Home
from dsh_guard.engine.host.clock import Clock
from dsh_guard.engine.host.ledger import Ledger
from dsh_guard.engine.phrases import GuardError
from dsh_guard.engine.settings.store import SettingsStore, Snapshot
from dsh_guard.engine.settings.watcher import SettingsWatcher

RELOAD_SECONDS = 3
"""A decision waits this long at most for a reload, and then goes by the settings it has."""


class Conditions:
    def __init__(
        self,
        home: Home,
        log: logging.Logger,
        can_ask: Callable[[], bool],
        on_change: Callable[[], None],
    ) -> None:
        self._loop = asyncio.get_running_loop()
        self._home = home
        self._can_ask = can_ask
        self._on_change = on_change
        self._changed = asyncio.Event()
        self._pause_timer: asyncio.TimerHandle | None = None
        store = SettingsStore(home)
        self.snapshot = store.load()
        self.clock = Clock(self._clock_jumped)
        self.ledger = Ledger(home, log, self._announce)
        self._pause_until(pause.until(home))
        self._watcher = SettingsWatcher(store, self._loaded_elsewhere)

    def close(self) -> None:
        self._watcher.close()
        self.clock.close()
        self.ledger.close()

    def rules(self, profile: str = "", folder: str = "", *, speaks: bool = False) -> Rules:
        resolved, ledger = self.snapshot.resolved(profile), self.ledger
        settings, tariff = resolved.in_folder(folder), ledger.tariff(resolved)
        return Rules(
            settings, tariff, ledger.day, self.paused_until is not None, self._can_ask(), speaks
        )

    @property
    def pricing(self) -> object:
        """Differs whenever the cost of a past request may."""
        every = self.snapshot.base, *self.snapshot.profiles.values()
        return [one.settings.budget.pricing for one in every], self.ledger.looked_up

    def pause(self, seconds: float) -> None:
        self._pause_until(pause.start(self._home, seconds))
        self._announce()

    async def refresh(self) -> None:
        """Covers a change that watchdog missed, or has not delivered yet."""
        if self.snapshot.is_stale():
            self._watcher.reload()
            with suppress(TimeoutError):
                async with asyncio.timeout(RELOAD_SECONDS):
                    while self.snapshot.is_stale():
                        await self._changed.wait()

    async def wait(self, until: float) -> None:
        """Returns by then, or as soon as anything happens that could change a decision."""
        with suppress(TimeoutError):
            async with asyncio.timeout(self.clock.seconds_until(until)):
                await self._changed.wait()

    def wake(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()

    def _pause_until(self, until: float | None) -> None:
        if self._pause_timer:
            self._pause_timer.cancel()
        now = self.clock.now()
        self.paused_until = until if until and until > now.wall else None
        if self.paused_until:
            self._pause_ends = now.steady + self.paused_until - now.wall
            self._pause_timer = self._loop.call_later(self.paused_until - now.wall, self._unpause)

    def _unpause(self) -> None:
        self._pause_until(None)
        self._announce()

    def _clock_jumped(self) -> None:
        """A pause ends at the time that it names, but a clock set back does not make it longer."""
        if self.paused_until:
            left = self.clock.seconds_until(self._pause_ends)
            until = min(self.paused_until, self.clock.now().wall + left)
            if until < self.paused_until:
                with suppress(GuardError):
                    pause.start(self._home, left)
            self._pause_until(until)
        self._announce()

    def _loaded_elsewhere(self, snapshot: Snapshot) -> None:
        self._loop.call_soon_threadsafe(self._loaded, snapshot)

    def _loaded(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self._announce()

    def _announce(self) -> None:
        self.wake()
        self._on_change()
