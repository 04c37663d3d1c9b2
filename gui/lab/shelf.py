"""The lab's cases as its tabs share them, with what History knows of each."""

from dataclasses import replace

from PySide6.QtCore import QObject, Signal

from dsh_guard.engine.guards.trials import Scene
from dsh_guard.engine.lab.cases import Case, Label
from dsh_guard.gui.models.history import HistoryWorker
from dsh_guard.gui.models.workspace import Workspace


class Shelf(QObject):
    changed = Signal()
    """There are other cases, or other scenes."""
    labelled = Signal()

    def __init__(self, workspace: Workspace, history: HistoryWorker, parent: QObject) -> None:
        super().__init__(parent)
        self.cases: list[Case] = []
        self.scenes: dict[str, Scene] = {}
        self._workspace = workspace
        self._history = history
        self._before: list[list[Case]] = []

    @property
    def can_undo(self) -> bool:
        return bool(self._before)

    def load(self) -> None:
        self._workspace.attempt(self._read, "read cases")
        if ids := [case.id for case in self.cases if not case.is_example]:
            self._history.ask("scenes", self._take_scenes, ids=ids)

    def add(self, cases: list[Case]) -> int:
        """How many were new."""
        count = self._workspace.lab.add(cases)
        self.load()
        return count

    def remove(self, cases: list[Case]) -> None:
        self._workspace.attempt(
            lambda: self._workspace.lab.remove(case.id for case in cases), "remove cases"
        )
        self._before.clear()
        self.load()

    def label(self, cases: list[Case], label: Label | None) -> bool:
        before = list(map(replace, cases))
        if kept := self._keep([replace(c, label=label, model_labelled=False) for c in cases]):
            self._before.append(before)
            self.labelled.emit()
        return kept

    def undo(self) -> list[Case]:
        """The cases that have their earlier labels back."""
        if not (self._before and self._keep(self._before[-1])):
            return []
        restored = self._before.pop()
        self.labelled.emit()
        return restored

    def _keep(self, changed: list[Case]) -> bool:
        if not self._workspace.attempt(lambda: self._workspace.lab.relabel(changed), "label"):
            return False
        by_id = {case.id: case for case in changed}
        for case in self.cases:
            if new := by_id.get(case.id):
                case.label, case.model_labelled = new.label, new.model_labelled
        return True

    def _read(self) -> None:
        if (cases := self._workspace.lab.cases()) != self.cases:
            self.cases = cases
            self.changed.emit()

    def _take_scenes(self, scenes: dict[str, Scene]) -> None:
        if scenes != self.scenes:
            self.scenes = scenes
            self.changed.emit()
