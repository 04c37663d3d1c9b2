"""Pushes meters and evaluations to the open windows, without ever delaying a decision."""

import asyncio
import time
from collections import deque
from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any

from dsh_guard.engine.host import wire
from dsh_guard.engine.host.meters import meter_view
from dsh_guard.engine.host.peer import Peer
from dsh_guard.engine.host.policy import Policy
from dsh_guard.engine.host.session import Session
from dsh_guard.engine.views import Evaluation

GATHER_SECONDS = 0.004
PUSH_SECONDS = 0.03
"""The least time between pushes: every redraw takes a little of the machine from dsh."""
METERS_PER_PUSH = 6
"""With many turns running, each is redrawn less often instead of the engine falling behind."""

KEPT_ENDED = 50
KEPT_EVALUATIONS = 100


class Feed:
    def __init__(self, policy: Policy) -> None:
        self.windows: set[Peer] = set()
        self._policy = policy
        self._due: dict[Session, None] = {}
        self._timer: asyncio.TimerHandle | None = None
        self._pushed = 0.0
        self._ended: dict[tuple[str, int], bytes] = {}
        self._evaluations: deque[bytes] = deque(maxlen=KEPT_EVALUATIONS)

    def add(self, window: Peer, running: Iterable[Session]) -> None:
        self.windows.add(window)
        for line in (*self._ended.values(), *self._evaluations):
            window.write(line)
        window.send({"type": "caught-up"})
        for session in running:
            self.touch(session)

    def broadcast(self, message: Mapping[str, Any]) -> None:
        self._write(wire.encode(message))

    def touch(self, session: Session) -> None:
        """The session's meter has changed. An ended turn goes out at once, and is kept."""
        turn = session.ledger.turn
        if turn and turn.end:
            self._due.pop(session, None)
            self._ended[session.ledger.id, turn.number] = self._push(session)
            if len(self._ended) > KEPT_ENDED:
                del self._ended[next(iter(self._ended))]
        elif turn and self.windows:
            self._ended.pop((session.ledger.id, turn.number), None)
            self._due[session] = None
            self._schedule()

    def evaluated(self, evaluation: Evaluation) -> None:
        self._evaluations.append(wire.encode({"type": "evaluation", "evaluation": evaluation}))
        self._write(self._evaluations[-1])

    def _schedule(self) -> None:
        if self._due and self._timer is None:
            wait = max(GATHER_SECONDS, self._pushed + PUSH_SECONDS - time.monotonic())
            self._timer = asyncio.get_running_loop().call_later(wait, self._flush)

    def _flush(self) -> None:
        self._timer, self._pushed = None, time.monotonic()
        for session in list(islice(self._due, METERS_PER_PUSH)):
            del self._due[session]
            self._push(session)
        self._schedule()

    def _push(self, session: Session) -> bytes:
        turn = session.ledger.turn
        if turn is None:
            return b""
        line = wire.encode({"type": "meter", "meter": meter_view(session, turn, self._policy)})
        self._write(line)
        return line

    def _write(self, line: bytes) -> None:
        for window in self.windows:
            window.write(line)
