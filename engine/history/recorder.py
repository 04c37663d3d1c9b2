"""Writes history on a thread of its own, so that no state of that file can affect a decision."""

import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress

from dsh_guard.engine.events.values import TurnKey
from dsh_guard.engine.history import last_stop, store
from dsh_guard.engine.history.store import Record
from dsh_guard.engine.home import Home
from dsh_guard.engine.phrases import GuardError, Phrase

GATHER_SECONDS = 0.5
"""Turns are written in batches, but a stop at once: no log could give its reason back."""
BATCH_TURNS = 100
RETRY_SECONDS = 2
PRUNE_EVERY = 1000
WAITING_TURNS = 2000
"""While the file cannot be written, up to this many wait in memory."""


class Recorder:
    """Both callbacks run on its thread."""

    def __init__(
        self,
        home: Home,
        on_written: Callable[[list[TurnKey]], object],
        on_problem: Callable[[], object],
    ) -> None:
        self.problem: Phrase | None = None
        self.last_stop = self._written_stop = last_stop.read(home)
        self._home = home
        self._on_written = on_written
        self._on_problem = on_problem
        self._turns: deque[Record] = deque(maxlen=WAITING_TURNS)
        self._since_prune = PRUNE_EVERY
        self._work = threading.Event()
        self._hurry = threading.Event()
        self._closing = False
        self._thread = threading.Thread(target=self._run, name="history", daemon=True)
        self._thread.start()

    def add(self, record: Record) -> None:
        self._turns.append(record)
        if stop := last_stop.of(record.view):
            if not (record.late and self.last_stop and self.last_stop["time"] > stop["time"]):
                self.last_stop = stop
            self._hurry.set()
        if len(self._turns) >= BATCH_TURNS and not self.problem:
            self._hurry.set()
        self._work.set()

    def close(self) -> None:
        self._closing = True
        self._hurry.set()
        self._work.set()
        self._thread.join()

    def _run(self) -> None:
        closing = False
        while not closing:
            self._work.wait()
            self._hurry.wait(RETRY_SECONDS if self.problem else GATHER_SECONDS)
            self._work.clear()
            self._hurry.clear()
            closing = self._closing
            if (stop := self.last_stop) and stop is not self._written_stop:
                with suppress(GuardError):
                    last_stop.write(self._home, stop)
                    self._written_stop = stop
            problem = self._write()
            if problem or self._turns:
                self._work.set()
            if problem != self.problem:
                self.problem = problem
                self._on_problem()

    def _write(self) -> Phrase | None:
        turns = [self._turns.popleft() for _ in range(len(self._turns))]
        if not turns:
            return None
        try:
            with store.opened(self._home, wait=0.5) as db:
                store.add_turns(db, turns)
                self._since_prune += len(turns)
                if self._since_prune >= PRUNE_EVERY:
                    store.prune(db)
                    self._since_prune = 0
        except GuardError as error:
            self._turns.extendleft(reversed(turns))
            return error.phrase
        self._on_written([(turn.view["session"], turn.view["turn"]) for turn in turns])
        return None
