"""A turn step by step: its calls, and between them what the guards did."""

from typing import NamedTuple

from dsh_guard.engine.guards.calls import Act
from dsh_guard.engine.guards.notes import Mark
from dsh_guard.engine.views.shapes import TurnView


class Unrecorded(NamedTuple):
    """A step's calls, of which an earlier release kept no more than this."""

    step: int
    label: str


Entry = Act | Unrecorded | Mark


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
