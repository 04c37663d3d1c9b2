"""Writes history on a thread of its own, so that no state of that file can affect a decision."""

import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress

from dsh_guard.engine.history import last_stop, store
from dsh_guard.engine.history.last_stop import LastStop
from dsh_guard.engine.history.store import Decision, Record
from dsh_guard.engine.home import Home
from dsh_guard.engine.phrases import GuardError, Phrase

GATHER_SECONDS = 0.5
RETRY_SECONDS = 2
PRUNE_EVERY = 1000
WAITING_TURNS = 2000
WAITING_DECISIONS = 50_000
"""While the file cannot be written, up to this many wait in memory."""


class Recorder:
    def __init__(self, home: Home, on_problem: Callable[[], object]) -> None:
        self.problem: Phrase | None = None
        self.last_stop: LastStop | None = None
        self._home = home
        self._on_problem = on_problem
        self._turns: deque[Record] = deque(maxlen=WAITING_TURNS)
        self._decisions: deque[Decision] = deque(maxlen=WAITING_DECISIONS)
        self._since_prune = PRUNE_EVERY
        self._work = threading.Event()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, name="history", daemon=True)
        self._thread.start()

    def turn(self, record: Record) -> None:
        self.last_stop = last_stop.of(record.view) or self.last_stop
        self._turns.append(record)
        self._work.set()

    def decision(self, decision: Decision) -> None:
        self._decisions.append(decision)
        self._work.set()

    def close(self) -> None:
        self._closing.set()
        self._work.set()
        self._thread.join()

    def _run(self) -> None:
        written = None
        closing = False
        while not closing:
            self._work.wait()
            closing = self._closing.wait(RETRY_SECONDS if self.problem else GATHER_SECONDS)
            self._work.clear()
            if (stop := self.last_stop) and stop is not written:
                with suppress(GuardError):
                    last_stop.write(self._home, stop)
                    written = stop
            problem = self._write()
            if problem or self._closing.is_set():
                self._work.set()
            if problem != self.problem:
                self.problem = problem
                self._on_problem()

    def _write(self) -> Phrase | None:
        turns = [self._turns.popleft() for _ in range(len(self._turns))]
        decisions = [self._decisions.popleft() for _ in range(len(self._decisions))]
        if not turns and not decisions:
            return None
        try:
            with store.opened(self._home, wait=0.5) as db:
                store.add_turns(db, turns, live=True)
                store.add_decisions(db, decisions)
                self._since_prune += len(turns)
                if self._since_prune >= PRUNE_EVERY:
                    store.prune(db)
                    self._since_prune = 0
        except GuardError as error:
            self._turns.extendleft(reversed(turns))
            self._decisions.extendleft(reversed(decisions))
            return error.phrase
        return None
