"""Turns gathered into tasks: which turn speaks for a task, and how the task is doing."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import itemgetter
from typing import Literal, TypeVar

from dsh_guard.engine.events.values import TurnKey
from dsh_guard.engine.guards.notes import NOT_WOKEN
from dsh_guard.engine.views.shapes import (
    COMPLETED,
    GOAL_NOT_REACHED,
    GOAL_OPEN,
    GOAL_UNMET,
    WRAPPED_UP,
    WRAPPED_UP_LATER,
    Lack,
    MeterView,
    TurnView,
)

STUCK_STEPS = 2
"""One repeated step is ordinary."""
LIVE_TASKS = 50
LIVE_TURNS = 150
Ending = Literal[
    "completed", "open", "wrapped", "unreached", "stopped", "failed", "interrupted", "cancelled"
]
State = Literal["held", "asks", "stuck", "slow", "running", "resuming"] | Ending
T = TypeVar("T")
_TOLD: dict[str, Ending] = {
    COMPLETED["template"]: "completed",
    WRAPPED_UP["template"]: "wrapped",
    WRAPPED_UP_LATER["template"]: "wrapped",
    GOAL_OPEN["template"]: "open",
    **{words["template"]: "unreached" for words in (*GOAL_UNMET.values(), GOAL_NOT_REACHED)},
}


def key_of(view: TurnView) -> TurnKey:
    return view["session"], view["turn"]


def task_of(view: TurnView) -> str:
    """The first release knew no tasks, so each of its turns is one."""
    return view.get("task") or f"{view['session']}:{view['turn']}:0"


def session_of(task: str) -> str:
    return task.rsplit(":", 2)[0]


def opening_turn(task: str) -> int:
    return max(1, int(task.rsplit(":", 2)[1]))


def is_first(task: str) -> bool:
    """Of its session."""
    return task.rsplit(":", 2)[1:] in (["1", "1"], ["1", "0"])


def ending_of(view: TurnView) -> Ending:
    if view["outcome"] and (told := _TOLD.get(view["outcome"]["template"])):
        return told
    if view["stopped"] or view["end"] == "blocked":
        return "stopped"
    if view["end"] == "completed":
        return "completed"
    if view["end"] == "interrupted":
        return "interrupted"
    return "failed" if view["end"] in ("error", "max-tokens") else "cancelled"


def telling(turns: Sequence[T], facts: Callable[[T], tuple[object, int, bool, float, bool]]) -> T:
    """Of a task's ended turns, oldest first, the one that tells how it ended.

    `facts` are a turn's parent, its steps, whether it was stopped, when it ended, and whether it
    is unwoken: a stopped task logs an empty turn each time that something tries to wake it.
    """
    turns = [turn for turn in turns if not facts(turn)[4]] or turns
    last = next((turn for turn in reversed(turns) if not facts(turn)[0]), turns[-1])
    _, steps, is_stopped, ended, _ = facts(last)
    stopped = [turn for turn in turns if facts(turn)[2] and (not steps or facts(turn)[3] > ended)]
    return stopped[-1] if stopped and not is_stopped else last


def _facts(view: TurnView) -> tuple[object, int, bool, float, bool]:
    is_unwoken = view["outcome"] == NOT_WOKEN
    return view["parent"], view["steps"], view["stopped"], view["ended"] or 0, is_unwoken


def is_stuck(meter: MeterView) -> bool:
    return meter["used"].get("stalled", 0) >= STUCK_STEPS


def is_under_way(meter: MeterView) -> bool:
    """It runs, or the next turn of its task is about to."""
    return bool(not meter["end"] or meter.get("awaits_round") or meter.get("resumes_at"))


def state_of(meter: MeterView) -> State:
    if meter["end"] and not meter.get("awaits_round"):
        return "resuming" if meter.get("resumes_at") else ending_of(meter)
    if meter["hold"]:
        return "held"
    if meter.get("asks"):
        return "asks"
    if is_stuck(meter):
        return "stuck"
    return "slow" if meter.get("slow_tool") else "running"


def with_total(meter: MeterView, name: str, used: int, lacks: Lack | None) -> MeterView:
    return meter | {
        "used": meter["used"] | {name: used},
        "lacks": meter.get("lacks", {}) | {name: lacks},
    }


def _with_task_cost(latest: MeterView, meter: MeterView) -> MeterView:
    """A subagent may spend on after the turn that speaks for its task has ended."""
    if meter is latest or "lacks" not in latest or latest["currency"] != meter.get("currency"):
        return meter
    return with_total(meter, "task_cost", latest["used"]["task_cost"], latest["lacks"]["task_cost"])


class LiveTask:
    """One task's meters. `latest` is the one that came last, and so has the task's totals."""

    def __init__(self, name: str, meters: Iterable[MeterView], latest: MeterView) -> None:
        self.name, self.latest = name, latest
        self.turns = sorted(meters, key=itemgetter("started", "turn"))
        self.open = [turn for turn in self.turns if not turn["end"]]
        own = [turn for turn in self.turns if not turn["parent"]]
        self.root = (own or self.open or self.turns)[-1]
        """The newest turn of the session that the user wrote to, unless a later task took it."""
        self.lead = _with_task_cost(latest, self._lead())
        self.state = state_of(self.lead)
        self.has_ended = not (self.open or is_under_way(self.root))
        self.is_active = not self.has_ended or self.root.get("goes_on", False)
        """Also if it has ended, but has left a job running."""

    @property
    def rounds(self) -> int:
        """The turns of its root session, also those that have been let go of."""
        return 1 if self.root["parent"] else self.root["turn"] - opening_turn(self.name) + 1

    @property
    def actor(self) -> MeterView:
        """The turn that the task's buttons act on."""
        return self.lead if self.lead["hold"] or not self.root.get("is_newest", True) else self.root

    @property
    def rank(self) -> tuple[int, float]:
        """Those that wait, then those that go on from the oldest, then the rest from the newest."""
        if self.is_active:
            return {"held": 0, "asks": 1}.get(self.state, 2), self.turns[0]["started"]
        return 3, -(self.root["ended"] or self.root["started"])

    @property
    def earlier(self) -> Iterator[TurnView]:
        """The root session's turns that led up to the `lead`, the newest first."""
        for turn in reversed(self.turns):
            if not turn["parent"] and (self.lead["parent"] or turn["turn"] < self.lead["turn"]):
                yield turn

    def _lead(self) -> MeterView:
        if not self.open:
            if self.root.get("awaits_round"):
                return self.root
            return telling(self.turns, _facts)
        worst_first = ("held", "asks", "stuck", "slow", "running")
        return min(self.open, key=lambda t: (worst_first.index(state_of(t)), bool(t["parent"])))


class Ended:
    """Which ended turns to keep, so that one long goal does not push every other task out."""

    def __init__(self) -> None:
        self._tasks: dict[str, dict[TurnKey, bool]] = {}
        """The latest last, and for each turn whether it is a subagent's."""
        self._task_of: dict[TurnKey, str] = {}

    def add(self, view: TurnView) -> list[TurnKey]:
        """Returns the turns to let go of."""
        key, name = key_of(view), task_of(view)
        if self._task_of.get(key) == name:
            return []
        self.discard(key)
        self._task_of[key] = name
        self._tasks[name] = self._tasks.pop(name, {}) | {key: bool(view["parent"])}
        dropped = []
        if len(self._tasks) > LIVE_TASKS:
            dropped = list(next(iter(self._tasks.values())))
        elif len(self._task_of) > LIVE_TURNS:
            turns = max(self._tasks.values(), key=len)
            root = max((one for one in turns if not turns[one]), default=None)
            dropped = [next(one for one in turns if one != root)]
        for one in dropped:
            self.discard(one)
        return dropped

    def discard(self, key: TurnKey) -> None:
        if (name := self._task_of.pop(key, None)) is not None:
            del self._tasks[name][key]
            if not self._tasks[name]:
                del self._tasks[name]
