"""Makes the lab's calls through the engine, a few at a time, and remembers the verdicts."""

from collections.abc import Iterable
from functools import partial

from PySide6.QtCore import QObject, Signal

from dsh_guard.engine.guards.judge import Verdict
from dsh_guard.engine.lab.runs import Run, Trial, needed
from dsh_guard.engine.phrases import Phrase
from dsh_guard.gui.models.workspace import Workspace


class Runner(QObject):
    progressed = Signal()
    ended = Signal(bool)
    """False if it was cancelled, or lost its dsh."""

    def __init__(self, workspace: Workspace, at_once: int, parent: QObject) -> None:
        super().__init__(parent)
        self.verdicts: dict[str, Verdict] = {}
        self.run = Run([])
        self._workspace = workspace
        self._at_once = at_once
        self._asked: dict[str, int] = {}

    @property
    def is_running(self) -> bool:
        return bool(self._asked)

    def recall(self, trials: Iterable[Trial]) -> None:
        """Loads the verdicts that earlier runs have paid for."""
        keys = (trial.key for trial in trials if trial.key not in self.verdicts)
        self._workspace.attempt(lambda: self.verdicts.update(self._workspace.lab.verdicts(keys)))

    def start(self, trials: list[Trial]) -> None:
        self.recall(trials)
        self.run = Run(needed(trials, self.verdicts))
        self._fill()

    def cancel(self) -> None:
        self.run.waiting.clear()
        while self._asked:
            self._workspace.link.withdraw(self._asked.popitem()[1])
        self.progressed.emit()
        self.ended.emit(False)

    def _fill(self) -> None:
        while self.run.waiting and len(self._asked) < self._at_once:
            trial = self.run.waiting.popleft()
            self._asked[trial.key] = self._workspace.link.request(
                self, trial.command, partial(self._answered, trial), self._failed
            )
        self.progressed.emit()
        if not self._asked:
            self.ended.emit(True)

    def _answered(self, trial: Trial, verdict: Verdict) -> None:
        del self._asked[trial.key]
        self.verdicts[trial.key] = verdict
        self.run.hear(trial, verdict)
        if not verdict["failed"]:
            self._workspace.attempt(lambda: self._workspace.lab.keep_verdict(trial.key, verdict))
        self._fill()

    def _failed(self, cause: Phrase) -> None:
        self.run.trouble = cause
        self.cancel()
