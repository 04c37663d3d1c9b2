"""What the engine knows about a session that dsh's log cannot tell.

The bridge holds it as opaque text and hands it back, so it outlives any one engine.
"""

import json
from dataclasses import dataclass, field

from dsh_guard.engine.guards.usage import Tokens
from dsh_guard.engine.phrases import Phrase
from dsh_guard.engine.views import Mark, MarkKind

VERSION = 1
KEPT_MARKS = 200
KEPT_DELEGATING_TURNS = 100


@dataclass
class TurnNotes:
    number: int = -1
    denied: list[list[int]] = field(default_factory=list)
    """Runs of denied calls, as first and last call number."""
    denied_steps: list[int] = field(default_factory=list)
    """The two newest steps that had a call denied since a call last ran."""
    allowance: dict[str, int] = field(default_factory=dict)
    declined: bool = False
    """An `ask` went unanswered, so this turn is not held again."""
    passed: list[str] = field(default_factory=list)
    """Limits that were reached but not enforced."""
    stop: Phrase | None = None
    stopped_by_user: bool = False
    judge_tokens: int = 0
    marks: list[Mark] = field(default_factory=list)
    parent: tuple[str, int] | None = None
    root: tuple[str, int] | None = None
    credited: Tokens = field(default_factory=Tokens)
    """How much of this subagent turn is already in its root's `delegated`."""

    def denied_through(self, call: int) -> int:
        return sum(min(last, call) - first + 1 for first, last in self.denied if first <= call)

    def is_denied(self, call: int) -> bool:
        return any(first <= call <= last for first, last in self.denied)

    def deny(self, call: int, step: int) -> None:
        """Safe to repeat: a hook is asked again after a reconnect."""
        if self.denied and self.denied[-1][1] == call - 1:
            self.denied[-1][1] = call
        elif not self.is_denied(call):
            self.denied.append([call, call])
        if step not in self.denied_steps:
            self.denied_steps = [*self.denied_steps[-1:], step]

    def admit(self, call: int) -> None:
        runs = [
            run
            for first, last in self.denied
            for run in ([first, min(last, call - 1)], [max(first, call + 1), last])
        ]
        self.denied = [run for run in runs if run[0] <= run[1]]
        self.denied_steps = []

    def mark(self, step: int, kind: MarkKind, words: Phrase) -> None:
        mark: Mark = {"step": step, "kind": kind, "words": words}
        if mark not in self.marks[-3:]:
            self.marks = [*self.marks[1 - KEPT_MARKS :], mark]


@dataclass
class Checkpoint:
    turn: TurnNotes = field(default_factory=TurnNotes)
    paused: bool = False
    halted: bool = False
    """Stopped with its subagents, whose endings must not wake it again."""
    delegated: dict[int, Tokens] = field(default_factory=dict)
    """Subagents' tokens, by the turn that started them."""
    earlier: dict[int, tuple[Tokens, int]] = field(default_factory=dict)
    """Own tokens and token allowance of each ended turn whose subagents may still run."""

    def dump(self) -> str:
        return json.dumps({"version": VERSION, **vars(self), "turn": vars(self.turn)})

    @classmethod
    def load(cls, text: object) -> "Checkpoint":
        if not isinstance(text, str) or (stored := json.loads(text))["version"] != VERSION:
            return cls()
        notes = TurnNotes(**stored["turn"])
        notes.credited = Tokens(*notes.credited)
        notes.parent = notes.parent and (notes.parent[0], notes.parent[1])
        notes.root = notes.root and (notes.root[0], notes.root[1])
        return cls(
            notes,
            stored["paused"],
            stored["halted"],
            {int(turn): Tokens(*tokens) for turn, tokens in stored["delegated"].items()},
            {int(turn): (Tokens(*own), more) for turn, (own, more) in stored["earlier"].items()},
        )

    def begin_turn(self, number: int, previous_tokens: Tokens) -> None:
        previous = self.turn
        if previous.number in self.delegated:
            self.earlier[previous.number] = previous_tokens, previous.allowance.get("tokens", 0)
        for old in sorted(self.delegated)[:-KEPT_DELEGATING_TURNS]:
            del self.delegated[old]
            self.earlier.pop(old, None)
        self.turn = TurnNotes(number)
