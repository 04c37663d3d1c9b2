"""A task step by step: its calls, and between them what the guards did."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple

from dsh_guard.engine.guards.calls import Act
from dsh_guard.engine.guards.notes import Mark
from dsh_guard.engine.phrases import phrase
from dsh_guard.engine.views.shapes import TurnView
from dsh_guard.engine.views.tasks import opening_turn, task_of

SHOWN_LINES = 500
EARLIER_TURNS = 30
_CUT = phrase("Earlier turns are left out here. History has them under the task's row.")


class Unrecorded(NamedTuple):
    """A step's calls, of which an earlier release kept no more than this."""

    step: int
    label: str


class Opening(NamedTuple):
    """Heads a turn among others. `words` are all that one without a call has to show."""

    is_goal_round: bool
    subagent: str | None
    """Its title, if it is a subagent's."""
    words: str


Entry = Act | Unrecorded | Mark


class Line(NamedTuple):
    turn: int
    entry: Entry | Opening
    has_ended: bool


def lead_up(earlier: Iterable[TurnView]) -> list[TurnView]:
    """Of the other turns of a task's root session, given newest first, those that can be shown."""
    taken, calls = [], 0
    for view in islice(earlier, EARLIER_TURNS):
        taken.append(view)
        if (calls := calls + len(view.get("activity", ()))) >= SHOWN_LINES:
            break
    return taken[::-1]


def lines(views: Sequence[TurnView]) -> list[Line]:
    """The newest of those of some turns, each of which keeps its heading."""
    found: list[Line] = []
    for view in reversed(views):
        if (room := SHOWN_LINES - len(found)) <= 0:
            break
        own: list[Entry | Opening] = [*entries(view)[-room:]]
        if len(views) > 1:
            words = view.get("last_words", "") if view["end"] and not view["calls"] else ""
            subagent = view["title"] if view["parent"] else None
            own.insert(0, Opening(view.get("is_goal_round", False), subagent, words))
        found[:0] = [Line(view["turn"], entry, bool(view["end"])) for entry in own]
    if len(views) > 1 and found[0].turn > opening_turn(task_of(views[-1])):
        found.insert(0, Line(0, {"step": 0, "kind": "verdict", "words": _CUT}, True))
    return found


def entries(view: TurnView) -> list[Entry]:
    """A reminder or a steer opens its step, and any other mark follows the step's calls."""
    calls: list[Act | Unrecorded] = [*acts(view)]
    if "activity" not in view:
        steps = enumerate(view["timeline"], view["steps"] - len(view["timeline"]) + 1)
        calls = [Unrecorded(number, tools) for number, (_, _, tools) in steps if tools]

    def place(entry: Entry) -> tuple[int, int]:
        if isinstance(entry, dict):
            return entry["step"], 0 if entry["kind"] in ("reminder", "steer") else 2
        return entry.step, 1

    first = calls[0].step if calls and len(calls) < view["calls"] else 0
    every: list[Entry] = [*calls, *(mark for mark in view["marks"] if mark["step"] >= first)]
    return sorted(every, key=place)


def acts(view: TurnView, newest: int = 0) -> list[Act]:
    """JSON has made lists of them, to which a newer release may have added."""
    return [Act._make(one[: len(Act._fields)]) for one in view.get("activity", ())[-newest:]]
