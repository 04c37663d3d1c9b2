"""Runs judge calls through the engine, a few at a time, and remembers the verdicts."""

from collections import deque
from collections.abc import Iterable
from functools import partial

from PySide6.QtCore import QObject, Signal

from dsh_guard.engine.guards.judge import Verdict
from dsh_guard.engine.lab.comparison import CONCURRENT_CALLS, Trial
from dsh_guard.engine.phrases import Phrase
from dsh_guard.engine.protocol.commands import Judge
from dsh_guard.gui.models.workspace import Workspace


class Runner(QObject):
    progressed = Signal()

    def __init__(self, workspace: Workspace, parent: QObject) -> None:
        super().__init__(parent)
        self.verdicts: dict[str, Verdict] = {}
        self.done = self.total = 0
        self._workspace = workspace
        self._queue: deque[Trial] = deque()
        self._asked: dict[str, int] = {}

    @property
    def is_running(self) -> bool:
        return bool(self._asked)

    def recall(self, keys: Iterable[str]) -> None:
        """Load the verdicts that earlier runs have paid for."""
        self.verdicts = (
            self._workspace.lab.verdicts(k for k in keys if k not in self.verdicts) | self.verdicts
        )

    def start(self, trials: list[Trial]) -> None:
        self._queue, self.done, self.total = deque(trials), 0, len(trials)
        self._fill()

    def cancel(self) -> None:
        self._queue.clear()
        while self._asked:
            self._workspace.link.withdraw(self._asked.popitem()[1])
        self.progressed.emit()

    def _fill(self) -> None:
        timeout = self._workspace.settings.snapshot.settings.loop.judge_timeout_seconds
        while self._queue and len(self._asked) < CONCURRENT_CALLS:
            trial = self._queue.popleft()
            self._asked[trial.key] = self._workspace.link.request(
                self,
                Judge(trial.call, timeout),
                partial(self._answered, trial),
                self._failed,
            )
        self.progressed.emit()

    def _answered(self, trial: Trial, verdict: Verdict) -> None:
        del self._asked[trial.key]
        self.verdicts[trial.key] = verdict
        self.done += 1
        if not verdict["failed"]:
            self._workspace.attempt(lambda: self._workspace.lab.keep_verdict(trial.key, verdict))
        self._fill()

    def _failed(self, cause: Phrase) -> None:
        self.cancel()
        self._workspace.failed.emit(cause)
