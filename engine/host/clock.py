"""The engine's time: a steady clock that neither jumps nor runs while the computer sleeps.

`time.monotonic` runs through sleep on Windows. So the clock beats, and leaves out any long gap
between two beats, on every system alike.
"""

import asyncio
import time
from collections.abc import Callable

from dsh_guard.engine.guards.hooks import Now

BEAT_SECONDS = 1.0
LONGEST_GAP_SECONDS = 3.0


class Clock:
    """`on_jump` is called when the wall clock has moved against the steady one."""

    def __init__(self, on_jump: Callable[[], None]) -> None:
        self._on_jump = on_jump
        self._loop = asyncio.get_running_loop()
        self._seen = time.monotonic()
        self._slept = 0.0
        self._offset = time.time() - self._seen
        self._beat()

    def close(self) -> None:
        self._timer.cancel()

    def now(self) -> Now:
        seen, self._seen = self._seen, time.monotonic()
        if self._seen - seen > LONGEST_GAP_SECONDS:
            self._slept += self._seen - seen
        return Now(self._seen - self._slept, time.time())

    def seconds_until(self, steady: float) -> float:
        """A timer set for this long can come early, after a sleep. Whoever set it asks again."""
        return max(0, steady - self.now().steady)

    def _beat(self) -> None:
        self._timer = self._loop.call_later(BEAT_SECONDS, self._beat)
        now = self.now()
        offset, self._offset = self._offset, now.wall - now.steady
        if abs(self._offset - offset) > BEAT_SECONDS:
            self._on_jump()
