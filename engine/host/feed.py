"""Pushes meters and evaluations to the open windows, without ever delaying a decision."""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from itertools import islice

from dsh_guard.engine.events.values import TurnKey
from dsh_guard.engine.guards.judge import Evaluation
from dsh_guard.engine.host.peer import Peer
from dsh_guard.engine.protocol.commands import CaughtUp, DayChanged, Evaluated, MeterChanged
from dsh_guard.engine.protocol.messages import Message, lines_of
from dsh_guard.engine.views.shapes import DayView, MeterView
from dsh_guard.engine.views.tasks import Ended

GATHER_SECONDS = 0.004
PUSH_SECONDS = 0.2
"""The least time between pushes: every redraw takes a little of the machine from dsh."""
BACKLOG_SECONDS = 0.025
METERS_PER_PUSH = 3
"""With many turns running, each is redrawn less often instead of the engine falling behind."""

KEPT_EVALUATIONS = 100


class Feed:
    def __init__(self, day: Callable[[], DayView]) -> None:
        self._day = day
        self._day_is_due = False
        self.windows: set[Peer] = set()
        self._due: dict[TurnKey, Callable[[], MeterView]] = {}
        self._timer: asyncio.TimerHandle | None = None
        self._pushed = self._day_pushed = 0.0
        self._ended: dict[TurnKey, bytes] = {}
        self._kept = Ended()
        self._evaluations: deque[bytes] = deque(maxlen=KEPT_EVALUATIONS)

    def add(self, window: Peer) -> None:
        self.windows.add(window)
        for line in (*self._ended.values(), *self._evaluations):
            window.write(line)
        window.send(DayChanged(self._day()), CaughtUp())

    def broadcast(self, *messages: Message) -> bytes:
        """In one write, so that a window draws them together."""
        lines = lines_of(messages)
        for window in self.windows:
            window.write(lines)
        return lines

    def running(self, key: TurnKey, meter: Callable[[], MeterView]) -> None:
        """An open turn has changed. Its meter is made only when it is about to be sent."""
        self._ended.pop(key, None)
        self._kept.discard(key)
        if self.windows:
            self._due[key] = meter
            self._schedule()

    def ended(self, meter: MeterView) -> None:
        """An ended turn goes out at once, and is kept for windows that attach later."""
        key = meter["session"], meter["turn"]
        self._due.pop(key, None)
        self._ended[key] = self.broadcast(MeterChanged(meter))
        for old in self._kept.add(meter):
            del self._ended[old]

    def day_changed(self) -> None:
        self._day_is_due = bool(self.windows)
        self._schedule()

    def evaluated(self, evaluation: Evaluation) -> None:
        self._evaluations.append(self.broadcast(Evaluated(evaluation)))

    def _schedule(self, gap: float = PUSH_SECONDS) -> None:
        if (self._due or self._day_is_due) and self._timer is None:
            wait = max(GATHER_SECONDS, self._pushed + gap - time.monotonic())
            self._timer = asyncio.get_running_loop().call_later(wait, self._flush)

    def _flush(self) -> None:
        self._timer, self._pushed = None, time.monotonic()
        is_backlog = len(self._due) > METERS_PER_PUSH
        news: list[Message] = []
        if self._day_is_due and not (is_backlog and self._pushed < self._day_pushed + PUSH_SECONDS):
            self._day_is_due, self._day_pushed = False, self._pushed
            news.append(DayChanged(self._day()))
        for key in list(islice(self._due, METERS_PER_PUSH)):
            news.append(MeterChanged(self._due.pop(key)()))
        self.broadcast(*news)
        self._schedule(BACKLOG_SECONDS)
