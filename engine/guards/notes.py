"""What the guards know about a session that dsh's log cannot tell.

The bridge holds it as opaque text, the checkpoint, and hands it to whichever engine comes next.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from operator import attrgetter, itemgetter
from typing import Literal

from typing_extensions import TypedDict

from dsh_guard.engine.checking import adapter
from dsh_guard.engine.events.usage import Usage
from dsh_guard.engine.events.values import TurnKey
from dsh_guard.engine.formats import Format, Stored
from dsh_guard.engine.money.bands import Charge
from dsh_guard.engine.money.tally import Bands
from dsh_guard.engine.phrases import Phrase, phrase

KEPT_MARKS = 200
MarkKind = Literal["reminder", "steer", "verdict", "denied", "limit", "allowed", "notice"]
Opening = tuple[int, int]
"""The turn and the step with which a task began, which name it within its session."""
STOPPED_BY_USER = phrase("Stopped by you")
NOT_WOKEN = phrase("Not woken, since its task has been stopped")


class Mark(TypedDict):
    """A sign on a turn's timeline."""

    step: int
    kind: MarkKind
    words: Phrase


@dataclass(slots=True)
class TurnNotes:
    """Its values are replaced, never changed in place, so that a change is cheap to notice."""

    number: int
    denied: tuple[tuple[int, int], ...] = ()
    """Logged calls that did not run, as ascending ranges of call numbers with both ends in."""
    denied_steps: tuple[int, ...] = ()
    """The two newest steps that had a call denied since a call last ran."""
    unlogged_calls: int = 0
    """Calls that ran with no event in the log, as those of a plugin do."""
    unlogged_denials: int = 0
    last_unlogged: str = ""
    allowance: Mapping[str, int] = field(default_factory=dict)
    """What Allow more has added to each limit, by the limit's name."""
    declined: bool = False
    """An `ask` went unanswered, so this turn is not held again."""
    passed: tuple[str, ...] = ()
    """Limits that were reached but not enforced."""
    stop: Phrase | None = None
    wrapped_at: Phrase | None = None
    """What it had spent when it was left with nothing more than a step to answer in."""
    last_step: int = 0
    """The step in which the user has asked it to wrap up. No limit refuses that one."""
    left_work: bool = False
    """Subagents or jobs of its task were under way at its last hook."""
    told_parent: bool = False
    day_warning: Phrase | None = None
    judge_charges: tuple[Charge, ...] = ()
    marks: tuple[Mark, ...] = ()
    parent: TurnKey | None = None
    root: TurnKey | None = None
    credited: Usage = field(default_factory=Usage)
    """How much of this subagent turn is already in its root's `delegated`."""
    task: Opening | None = None
    credited_steps: int = 0
    """The same for its steps, and the `delegated_steps` of that task in the root session."""
    delegated: Usage | None = None
    """What this turn's subagents have used, or None if it has started none."""
    delegated_unreported: bool = False
    """That lacks a step for which the provider reported no usage."""
    recorded: bool = False
    """History has the ended turn, so no later engine needs to write it."""

    def lean(self) -> "TurnNotes":
        """Without what only History needed, once it has that: a checkpoint should stay small."""
        if self.recorded and (self.marks or self.judge_charges):
            return replace(self, marks=(), judge_charges=())
        return self

    def denied_through(self, call: int) -> int:
        return sum(min(last, call) - first + 1 for first, last in self.denied if first <= call)

    def deny(self, call: int) -> None:
        """Safe to repeat: both the hook and the log tell of a denial."""
        merged: list[tuple[int, int]] = []
        for first, last in sorted([*self.denied, (call, call)]):
            if merged and first <= merged[-1][1] + 1:
                merged[-1] = merged[-1][0], max(last, merged[-1][1])
            else:
                merged.append((first, last))
        self.denied = tuple(merged)

    def undeny(self, call: int) -> None:
        """The denial never reached dsh, which has asked again and been given another answer."""
        halves = [
            half
            for first, last in self.denied
            for half in ((first, min(last, call - 1)), (max(first, call + 1), last))
        ]
        self.denied = tuple((first, last) for first, last in halves if first <= last)

    def mark(self, step: int, kind: MarkKind, words: Phrase) -> None:
        """A hook that is asked again after a reconnect leaves no second mark."""
        mark: Mark = {"step": step, "kind": kind, "words": words}
        if mark not in self.marks[-3:]:
            self.marks = (*self.marks[1 - KEPT_MARKS :], mark)


@dataclass(slots=True)
class TaskNotes:
    """`opening` is None where an older engine meant the newest task."""

    opening: Opening | None
    delegated_steps: int | None = None
    """The steps of its subagents, or None if it has started none."""
    bands: Bands = ()
    """What its subagents and judge calls have used, which its own log does not tell."""
    heard: Mapping[str, int] = field(default_factory=dict)
    """The number of the newest charge in `bands`, by its source."""
    allowance: Mapping[str, int] = field(default_factory=dict)
    next_allowance: Mapping[str, int] = field(default_factory=dict)
    """For the task that Continue is about to begin."""
    declined: bool = False
    wraps_up: bool = False
    """The user has answered a limit on the whole task with Wrap up."""
    stop: Phrase | None = None
    jobs: tuple[str, ...] = ()
    """The shell jobs that ran on when it was stopped."""
    unreported: bool = False
    """Its cost lacks a step, perhaps a subagent's, for which the provider reported no usage."""


turn_values = attrgetter(*(found.name for found in fields(TurnNotes)))
task_values = attrgetter(*(found.name for found in fields(TaskNotes)))


def _to_version_2(old: Stored) -> Stored:
    """Version 1 had notes for one turn, and tokens as two sums: fresh and cached."""

    def usage(tokens: list[int]) -> list[int]:
        return [*tokens, 0, 0]

    newest = old["turn"] | {"credited": usage(old["turn"]["credited"])}
    if judged := newest.pop("judge_tokens"):
        newest["judge_charges"] = [[0, "judge", "", "", usage([judged, 0])]]
    turns = {str(newest["number"]): newest}
    for number, tokens in old["delegated"].items():
        more = old["earlier"].get(number, [None, 0])[1]
        earlier = {"number": int(number), "allowance": {"tokens": more}, "recorded": True}
        turns.setdefault(number, earlier)["delegated"] = usage(tokens)
    return {"turns": list(turns.values()), "paused": old["paused"], "halted": old["halted"]}


def _to_version_3(old: Stored) -> Stored:
    """Version 2 knew no tasks, and noted Stop now on the turn and the session."""
    newest = sorted(old["turns"], key=itemgetter("number"))[-1:]
    stopped = old["halted"] or any(turn.get("stopped_by_user") for turn in newest)
    return old | {"tasks": [{"opening": None, "stop": STOPPED_BY_USER}] if stopped else []}


FORMAT = Format((_to_version_2, _to_version_3))


@dataclass
class Checkpoint:
    turns: list[TurnNotes] = field(default_factory=list)
    tasks: list[TaskNotes] = field(default_factory=list)
    paused: bool = False
    untold: tuple[str, ...] = ()
    version: int = FORMAT.version

    def dump(self) -> str:
        return adapter(Checkpoint).dump_json(self).decode()

    @staticmethod
    def load(text: str) -> "Checkpoint":
        """Raises ValueError for one that is damaged, or from a newer release."""
        return adapter(Checkpoint).validate_python(FORMAT.content(json.loads(text)))
