"""Pushes meters and evaluations to the open windows, without ever delaying a decision."""

import asyncio
from collections import deque
from collections.abc import Callable
from itertools import islice

from dsh_guard.engine.events.values import TurnKey
from dsh_guard.engine.guards.judge import Evaluation
from dsh_guard.engine.host.pace import Pace
from dsh_guard.engine.host.peer import Peer
from dsh_guard.engine.protocol import wire
from dsh_guard.engine.protocol.commands import CaughtUp, DayChanged, Evaluated, MeterChanged
from dsh_guard.engine.protocol.messages import Message, lines_of
from dsh_guard.engine.views.meters import with_amounts_of, with_present_of
from dsh_guard.engine.views.shapes import DayView, MeterView
from dsh_guard.engine.views.tasks import Ended, key_of

METERS_PER_PUSH = 3
"""With many turns running, each is redrawn less often instead of the engine falling behind."""

KEPT_EVALUATIONS = 100
PRICING_SECONDS = 0.01
"""Between two ended turns that are priced anew, so that decisions come in between."""
Meter = Callable[[], MeterView]
"""Makes a turn's meter as it stands."""


class Feed:
    def __init__(self, day: Callable[[], DayView]) -> None:
        self._day = day
        self._day_is_due = False
        self.windows: set[Peer] = set()
        self._due: dict[TurnKey, Meter] = {}
        self._held: set[TurnKey] = set()
        self._loop, self._pace = asyncio.get_running_loop(), Pace()
        self._is_scheduled = False
        self._backlog = 0
        """How many of the first meters that are due did not fit into their push."""
        self._ended: dict[TurnKey, tuple[bytes, Meter]] = {}
        """Each as it was sent, and what makes it anew."""
        self._kept = Ended()
        self._evaluations: deque[bytes] = deque(maxlen=KEPT_EVALUATIONS)

    def add(self, window: Peer) -> None:
        self.windows.add(window)
        for line in (*(line for line, _ in self._ended.values()), *self._evaluations):
            window.write(line)
        window.send(DayChanged(self._day()), CaughtUp())

    def broadcast(self, *messages: Message) -> bytes:
        """In one write, so that a window draws them together."""
        lines = lines_of(messages)
        for window in self.windows:
            window.write(lines)
        return lines

    def running(self, key: TurnKey, meter: Meter, *, is_held: bool) -> None:
        """An open turn has changed. Its meter is made only when it is about to be sent.

        That is at once when a hold begins or ends, since the user has a countdown to answer in.
        """
        self._ended.pop(key, None)
        self._kept.discard(key)
        if is_held != (key in self._held):
            self._held ^= {key}
            self._due.pop(key, None)
            if self.windows:
                self.broadcast(MeterChanged(meter()))
        elif self.windows:
            self._due[key] = meter
            self._changed()

    def ended(self, meter: Meter, *, is_only_logged: bool = False) -> None:
        """An ended turn goes out at once, and is kept for windows that attach later.

        The news that another turn has followed it goes out behind that turn's meter, so that a
        goal is never seen to end between its rounds.

        What was seen of a turn as it ran stands against its log, which lacks the guards' part.
        """
        key, priced = key_of(view := meter()), meter
        if is_only_logged and key in self._ended:
            line, priced = self._ended[key]
            view = with_present_of(view, wire.decode(line)["meter"])
            meter = view.copy
        news = MeterChanged(view)
        self._due.pop(key, None)
        self._held.discard(key)
        if self.windows and not view["is_newest"]:
            self._ended[key], self._due[key] = (news.encode(), priced), meter
            self._changed()
        else:
            self._ended[key] = self.broadcast(news), priced
        for old in self._kept.add(view):
            del self._ended[old]

    def price_anew(self) -> None:
        """An ended turn's amounts follow the prices. Its other figures stand as it ended."""
        for place, key in enumerate(reversed(self._ended)):
            self._loop.call_later(place * PRICING_SECONDS, self._price, key)

    def _price(self, key: TurnKey) -> None:
        if key in self._ended:
            line, meter = self._ended[key]
            sent = wire.decode(line)["meter"]
            if (news := MeterChanged(with_amounts_of(meter(), sent))).encode() != line:
                self._ended[key] = self.broadcast(news), meter

    def day_changed(self) -> None:
        if self.windows:
            self._day_is_due = True
            self._changed()

    def evaluated(self, evaluation: Evaluation) -> None:
        self._evaluations.append(self.broadcast(Evaluated(evaluation)))

    def _changed(self) -> None:
        self._pace.changed(self._loop.time())
        self._schedule()

    def _schedule(self) -> None:
        if not self._is_scheduled and (due := self._pace.due()) is not None:
            self._is_scheduled = True
            self._loop.call_at(due, self._wake, due)

    def _wake(self, due: float) -> None:
        self._is_scheduled = False
        if self._pace.due() == due:
            self._push(self._loop.time())
        self._schedule()

    def _push(self, now: float) -> None:
        news: list[Message] = []
        if self._day_is_due and not self._backlog:
            self._day_is_due = False
            news.append(DayChanged(self._day()))
        count = self._backlog or len(self._due)
        self._backlog = max(count - METERS_PER_PUSH, 0)
        for key in list(islice(self._due, count - self._backlog)):
            news.append(MeterChanged(self._due.pop(key)()))
        self.broadcast(*news)
        self._pace.pushed(now, has_backlog=bool(self._backlog))
