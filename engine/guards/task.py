"""A task: all that follows from one message of the user's, in its session and its subagents."""

import math
from dataclasses import dataclass, field

from dsh_guard.engine.events.values import CONTINUE
from dsh_guard.engine.guards.goals import Goal
from dsh_guard.engine.guards.notes import TaskNotes
from dsh_guard.engine.money.tally import Billed, Tally

OPENERS = frozenset({"user", "user-question-reply", "schedule", CONTINUE})
"""The senders whose message starts a task."""
NEWS = frozenset({"subagent-settled", "subagent-report", "agent-message", "tool-jobs"})
"""The senders whose message gives a stalled model something new to go on."""


@dataclass(slots=True, eq=False)
class Task:
    """`session` is the one that the user wrote to. Times are on dsh's clock."""

    session: str
    started: float
    notes: TaskNotes
    restored: bool = False
    """Its notes came from a checkpoint."""
    followed: float | None = None
    """When the session's next task began."""
    followed_in: float = math.inf
    """The number of the turn in which it did."""
    own_steps: int = 0
    goal: Goal = None
    """How the goal stands that it has set, run a round of or continued. A wake-up leaves it."""
    awaits_resume: bool = False
    resumes: int = 0
    errors: int = 0
    """Turns of its root session that ended in an error."""
    admitted: set[object] = field(default_factory=set)
    """Turns whose next step is allowed but not yet logged. Others must count it already."""
    tally: Tally = field(init=False)

    def __post_init__(self) -> None:
        self.tally = Tally(self.notes.bands)

    def bill(self, billed: Billed, *, is_logged: bool) -> None:
        """A charge that `is_logged` in the task's own session is counted again from there."""
        notes, (source, number, charge, is_retold) = self.notes, billed
        if not is_logged:
            if number <= notes.heard.get(source, -1) or (is_retold and charge.time < self.started):
                return
            noted = Tally(notes.bands)
            noted.add(charge)
            notes.bands, notes.heard = tuple(noted.bands.items()), {**notes.heard, source: number}
        self.tally.add(charge)
        notes.unreported |= charge.is_blank

    @property
    def id(self) -> str:
        turn, step = self.notes.opening or (0, 0)
        return f"{self.session}:{turn}:{step}"

    def steps(self, asking: object) -> int:
        others = len(self.admitted) - (asking in self.admitted)
        return self.own_steps + (self.notes.delegated_steps or 0) + others
