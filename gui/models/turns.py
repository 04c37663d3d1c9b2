"""The turns and evaluations that the engine has reported, across changes of engine."""

from collections import deque

from PySide6.QtCore import QObject, QTimer, Signal

from dsh_guard.engine.guards.judge import Evaluation
from dsh_guard.engine.protocol.commands import CaughtUp, DayChanged, Evaluated, MeterChanged, Notice
from dsh_guard.engine.views.meters import most_pressing
from dsh_guard.engine.views.shapes import INTERRUPTED, DayView, MeterView
from dsh_guard.gui.models.link import Lost

Key = tuple[str, int]
KEPT_ENDED = 50
KEPT_EVALUATIONS = 200
RECONNECT_MS = 12_000
"""An open turn that a new engine has not reported by then belongs to a dsh that has gone."""


def key_of(view: MeterView | Evaluation) -> Key:
    return view["session"], view["turn"]


def _state(meter: MeterView) -> object:
    return meter["end"], not meter["hold"], not meter.get("resumes_at")


class Turns(QObject):
    updated = Signal(object, object)
    """A meter, and the one that it replaces, or None."""
    rearranged = Signal()
    evaluated = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.meters: dict[Key, MeterView] = {}
        self.evaluations: deque[Evaluation] = deque(maxlen=KEPT_EVALUATIONS)
        self.day: DayView | None = None
        self.caught_up = False
        """False while a new engine retells what happened before the window came."""
        self._ended: dict[Key, None] = {}
        self._unconfirmed: set[Key] = set()
        self._give_up = QTimer(self, singleShot=True, interval=RECONNECT_MS)
        self._give_up.timeout.connect(self._close_unconfirmed)

    def running(self) -> list[MeterView]:
        return [meter for meter in self.meters.values() if not meter["end"]]

    def fullest(self) -> MeterView | None:
        return most_pressing(self.running())

    def last_ended(self) -> MeterView | None:
        return self.meters[next(reversed(self._ended))] if self._ended else None

    def arranged(self) -> list[tuple[Key, int]]:
        """Keys with their depth, subagents under their parent.

        Held families come first, then running ones from the oldest, so that a new turn moves no
        button; then ended ones from the newest.
        """
        children: dict[Key | None, list[Key]] = {}
        for key, meter in self.meters.items():
            parent = meter["parent"] and (meter["parent"][0], meter["parent"][1])
            children.setdefault(parent if parent in self.meters else None, []).append(key)

        def family(key: Key, depth: int) -> tuple[tuple[int, float], list[tuple[Key, int]]]:
            meter = self.meters[key]
            below = sorted(family(child, depth + 1) for child in children.get(key, []))
            state = 2 if meter["end"] else 0 if meter["hold"] else 1
            state = min([state, *(rank[0] for rank, _ in below)])
            rank = state, -(meter["ended"] or meter["started"]) if state == 2 else meter["started"]
            return rank, [(key, depth), *(member for _, members in below for member in members)]

        families = sorted(family(key, 0) for key in children.get(None, []))
        return [member for _, members in families for member in members]

    def take(self, message: Notice | Lost) -> None:
        match message:
            case MeterChanged(meter):
                self._update(meter)
            case Evaluated(evaluation) if evaluation not in self.evaluations:
                self.evaluations.append(evaluation)
                self.evaluated.emit(evaluation)
            case DayChanged(day):
                self.day = day
            case Lost():
                self.caught_up = False
                self._give_up.stop()
            case CaughtUp():
                self.caught_up = True
                self._unconfirmed = {key_of(meter) for meter in self.running()}
                if self._unconfirmed:
                    self._give_up.start()

    def _update(self, meter: MeterView) -> None:
        key = key_of(meter)
        old = self.meters.get(key)
        self.meters[key] = meter
        self._unconfirmed.discard(key)
        if meter["end"]:
            self._ended[key] = None
        else:
            self._ended.pop(key, None)
        if len(self._ended) > KEPT_ENDED:
            oldest = next(iter(self._ended))
            del self._ended[oldest], self.meters[oldest]
        self.updated.emit(meter, old)
        if old is None or _state(old) != _state(meter):
            self.rearranged.emit()

    def _close_unconfirmed(self) -> None:
        for key in list(self._unconfirmed):
            self._update(
                {**self.meters[key], "end": "interrupted", "outcome": INTERRUPTED, "hold": None}
            )
