"""Keeps the day's total and the prices current, with all slow work on other threads."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

from dsh_guard.engine.home import Home
from dsh_guard.engine.money.tally import Billed, Day
from dsh_guard.engine.money.tariff import Route, Tariff
from dsh_guard.engine.phrases import GuardError, Phrase, explain
from dsh_guard.engine.settings.layers import Resolved
from dsh_guard.engine.spending import listed, today
from dsh_guard.engine.spending.days import day_at

SAVE_SECONDS = 1
RETRY_SECONDS = 60
KEPT_TARIFFS = 20


class Ledger:
    """`on_change` follows when prices or totals have changed for a reason of its own."""

    def __init__(self, home: Home, log: logging.Logger, on_change: Callable[[], None]) -> None:
        self._home = home
        self._log = log
        self._on_change = on_change
        self._loop = asyncio.get_running_loop()
        self._listed: listed.Listed = {}
        self._asked: set[Route] = set()
        self._tariffs: dict[Resolved, Tariff] = {}
        self._pending: set[asyncio.Future[None]] = set()
        self._tasks: set[asyncio.Task[None]] = set()
        self._problems: dict[object, Phrase] = {}
        self._saver = ThreadPoolExecutor(1, "today")
        self._save_timer: asyncio.TimerHandle | None = None
        saved = today.read(home, time.time())
        self._day = self._left = Day(saved.day)
        """The day that was left last is kept, for a clock that is set wrong and then right."""
        self._complete: float | None = saved.complete
        """None once the logs have been caught up with."""
        self._start(partial(self._catch_up, saved))

    def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        if self._save_timer or self._day.tally.bands:
            self._save()
        self._saver.shutdown()

    @property
    def day(self) -> Day:
        if not self._day.covers(now := time.time()):
            self._day, self._left = self._left if self._left.covers(now) else day_at(now), self._day
        return self._day

    @property
    def problem(self) -> Phrase | None:
        return next(iter(self._problems.values()), None)

    @property
    def looked_up(self) -> int:
        return len(self._listed)

    @property
    def is_ready(self) -> bool:
        return not self._pending

    async def ready(self) -> None:
        while self._pending:
            await asyncio.wait(self._pending)

    def tariff(self, resolved: Resolved) -> Tariff:
        if resolved not in self._tariffs:
            if len(self._tariffs) > KEPT_TARIFFS:
                self._tariffs.clear()
            tariff = self._tariffs[resolved] = Tariff(resolved.settings.budget, self._listed)
            self.want(tariff, (band[:2] for band in self._day.tally.bands))
        return self._tariffs[resolved]

    def want(self, tariff: Tariff, routes: Iterable[Route]) -> None:
        """Has the listed prices of these looked up, where they are needed."""
        if new := set(filter(tariff.lacks_listing, routes)) - self._asked:
            self._asked |= new
            self._start(partial(self._look_up, new))

    def add(self, billed: Iterable[Billed]) -> bool:
        """Whether the day's total has changed."""
        day = self.day
        return sum(map(day.add, billed)) > 0

    def save_soon(self, seconds: float = SAVE_SECONDS) -> None:
        if self._save_timer is None or not seconds:
            self._save_timer = self._loop.call_later(seconds, self._save)

    def _save(self) -> None:
        def write() -> None:
            with suppress(GuardError):  # the logs have all but the judge's calls
                today.write(self._home, saved)

        if self._save_timer:
            self._save_timer.cancel()
        self._save_timer = None
        saved = today.Saved.of(self._day, self._complete or time.time())
        self._saver.submit(write)

    def _start(self, work: Callable[[], Awaitable[None]]) -> None:
        self._pending.add(first_try := self._loop.create_future())
        task = asyncio.create_task(self._persist(work, first_try))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _persist(
        self, work: Callable[[], Awaitable[None]], first_try: asyncio.Future[None]
    ) -> None:
        """Decisions wait for the first try alone."""
        while True:
            try:
                await work()
                self._problems.pop(work, None)
            except Exception as error:
                self._log.error("Costs are incomplete: %s", error)
                self._problems[work] = explain(error)
            if not first_try.done():
                self._pending.discard(first_try)
                first_try.set_result(None)
            self._tariffs.clear()
            self._on_change()
            if work not in self._problems:
                return
            await asyncio.sleep(RETRY_SECONDS)

    async def _catch_up(self, saved: today.Saved) -> None:
        if self.add(await asyncio.to_thread(today.missed, self._home, saved)):
            self.save_soon()
        self._complete = None

    async def _look_up(self, routes: set[Route]) -> None:
        self._listed |= await asyncio.to_thread(listed.look_up, self._home, routes)
