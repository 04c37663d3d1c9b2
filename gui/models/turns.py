"""The turns and evaluations that the engine has reported, across changes of engine."""

from collections import deque

from PySide6.QtCore import QObject, QTimer, Signal

from dsh_guard.engine.events.values import TurnKey
from dsh_guard.engine.guards.judge import Evaluation
from dsh_guard.engine.protocol.commands import (
    CaughtUp,
    DayChanged,
    Evaluated,
    MeterChanged,
    Notice,
    Recorded,
)
from dsh_guard.engine.views.meters import most_pressing
from dsh_guard.engine.views.shapes import INTERRUPTED, DayView, MeterView
from dsh_guard.engine.views.tasks import Ended, LiveTask, is_under_way, key_of, task_of
from dsh_guard.gui.models.link import Lost

KEPT_EVALUATIONS = 200
RECONNECT_MS = 12_000
"""A turn under way that a new engine has not reported by then belongs to a dsh that has gone."""


class Turns(QObject):
    updated = Signal(object, object)
    """A meter, and the one that it replaces, or None."""
    task_changed = Signal(str)
    """It may be gone from `tasks`."""
    evaluated = Signal(object)
    day_changed = Signal()
    recorded = Signal()
    """History has more turns."""

    def __init__(self) -> None:
        super().__init__()
        self.meters: dict[TurnKey, MeterView] = {}
        self.tasks: dict[str, LiveTask] = {}
        self.evaluations: deque[Evaluation] = deque(maxlen=KEPT_EVALUATIONS)
        self.day: DayView | None = None
        self.caught_up = False
        """False while a new engine retells what happened before the window came."""
        self._ended = Ended()
        self._is_told_of_records = False
        """An older engine does not say when it has recorded a turn."""
        self._unconfirmed: set[TurnKey] = set()
        self._give_up = QTimer(self, singleShot=True)
        self._give_up.timeout.connect(self._close_unconfirmed)

    def running(self) -> list[MeterView]:
        return [meter for meter in self.meters.values() if not meter["end"]]

    def most_pressing(self) -> MeterView | None:
        return most_pressing(
            one for one in self.meters.values() if not one["end"] or one.get("awaits_round")
        )

    def last_ended(self) -> MeterView | None:
        ended = (meter for meter in self.meters.values() if meter["end"])
        return max(ended, key=lambda meter: meter["ended"] or 0, default=None)

    def take(self, message: Notice | Lost) -> None:
        match message:
            case MeterChanged(meter):
                self._update(meter)
            case Evaluated(evaluation) if evaluation not in self.evaluations:
                self.evaluations.append(evaluation)
                self.evaluated.emit(evaluation)
            case Recorded():
                self._is_told_of_records = True
                self.recorded.emit()
            case DayChanged(day):
                self.day = day
                self.day_changed.emit()
            case Lost():
                self.caught_up = False
                self._give_up.stop()
                self._unconfirmed = {key for key, one in self.meters.items() if is_under_way(one)}
            case CaughtUp():
                self.caught_up = True
                if self._unconfirmed:
                    self._give_up.start(RECONNECT_MS)

    def _update(self, meter: MeterView) -> None:
        key = key_of(meter)
        old = self.meters.get(key)
        self.meters[key] = meter
        self._unconfirmed.discard(key)
        changed = [meter, *filter(None, [old])]
        if meter["end"]:
            changed += map(self.meters.pop, self._ended.add(meter))
        else:
            self._ended.discard(key)
        names = dict.fromkeys(map(task_of, changed))
        for name in names:
            self._regroup(name, meter)
        self.updated.emit(meter, old)
        if meter["end"] and not self._is_told_of_records:
            self.recorded.emit()
        for name in names:
            self.task_changed.emit(name)

    def _regroup(self, name: str, newest: MeterView) -> None:
        """A turn moves to another task if the user writes into it."""
        task = self.tasks.get(name)
        keys = dict.fromkeys(map(key_of, [*(task.turns if task else ()), newest]))
        meters = [one for key in keys if (one := self.meters.get(key)) and task_of(one) == name]
        if meters:
            latest = task.latest if task and task_of(newest) != name else newest
            self.tasks[name] = LiveTask(name, meters, latest)
        else:
            self.tasks.pop(name, None)

    def _close_unconfirmed(self) -> None:
        for key in list(self._unconfirmed):
            if meter := self.meters.get(key):
                meter = meter | {
                    "hold": None,
                    "awaits_round": False,
                    "goes_on": False,
                    "resumes_at": None,
                }
                if not meter["end"]:
                    meter |= {"end": "interrupted", "outcome": INTERRUPTED}
                self._update(meter)
