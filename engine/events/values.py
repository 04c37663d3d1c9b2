"""What can happen in a session, as far as the guards care.

`time` is in seconds since 1970 on dsh's clock, or 0 where the log does not say.
"""

from typing import Literal, NamedTuple

from dsh_guard.engine.events.usage import Report

NEWEST_LOG_FORMAT = 4
LONG_STREAM_CHARS = 5000
"""The guards find nothing in reasoning or text that is shorter."""
CONTINUE, WRAP_UP, RESUME = "Asked to continue", "Asked to wrap up", "Resumed"
"""The senders of our messages that open a turn. Each is logged as its message's summary."""
TurnKey = tuple[str, int]
"""A session's id, and the number of a turn in it."""


class Header(NamedTuple):
    """`parent` is empty except for a subagent: a user's fork is a root session."""

    id: str
    cwd: str = ""
    format: int = NEWEST_LOG_FORMAT
    parent: str = ""
    created: float = 0


class TurnStarted(NamedTuple):
    time: float
    number: int


class TurnEnded(NamedTuple):
    time: float
    kind: str
    detail: str = ""
    code: str = ""
    """What kind of error it was, by dsh's name for it."""


class StepStarted(NamedTuple):
    """`senders` are those of the messages that it opens with, once `openings` has found them."""

    time: float
    turn: int | None
    senders: tuple[str, ...] = ()


class RetryStarted(NamedTuple):
    time: float


class Streamed(NamedTuple):
    """More of a response that is still running. `kind` tells reasoning from text."""

    time: float
    kind: str
    text: str


class Responded(NamedTuple):
    """News of the model's response: a piece of it in formats 0 and 1, and all of it in later ones.

    `is_over` closes the attempt. `text` is None unless the attempt gave a message.
    """

    time: float
    reports: tuple[Report, ...]
    has_output: bool
    cut_off: bool
    is_over: bool
    text: str | None


class Called(NamedTuple):
    """A root or a nested tool call. dsh logs it before it asks whether the call may run.

    `arguments` are an object, or text that is not JSON, or None from an older bridge.
    """

    time: float
    id: str
    name: str
    arguments: object = None
    parent: str = ""


class Returned(NamedTuple):
    """`ran` is false for a call that we denied, or that a cancel kept from starting."""

    time: float
    id: str
    ran: bool
    text: str = ""
    is_error: bool = False


class Approval(NamedTuple):
    """dsh asks the user whether the call may run, or, with an `outcome`, has been answered."""

    time: float
    id: str
    call_id: str
    outcome: str


class Said(NamedTuple):
    """A message to the model. `sender` is its kind, or the plugin that signed `source`."""

    time: float
    sender: str
    text: str
    is_notice: bool
    source: object


class Compacted(NamedTuple):
    time: float
    report: Report | None
    provider: str
    model: str


class Pruned(NamedTuple):
    """dsh has cut the middle out of an earlier result, to make room."""

    time: float


class RouteChosen(NamedTuple):
    time: float
    provider: str
    model: str


class Titled(NamedTuple):
    """A `label` is what a parent called its subagent."""

    time: float
    text: str
    is_label: bool


class PlanModeSet(NamedTuple):
    time: float
    active: bool


class GoalSet(NamedTuple):
    """A goal was made, or resumed."""

    time: float


GoalEnd = Literal["reached", "paused", "cleared", "blocked", "spent", "broken", "lost"]
"""`spent` is out of rounds. dsh logs neither `broken`, when it drops a goal at a turn that broke
off, nor `lost`, when the engine saw it go between two rounds."""


class GoalEnded(NamedTuple):
    """A goal opens no more rounds. This may come after its last turn has ended."""

    time: float
    how: GoalEnd
    reason: str = ""


class Todo(NamedTuple):
    text: str
    is_begun: bool


class TodosSet(NamedTuple):
    """Those that are still open."""

    time: float
    todos: tuple[Todo, ...]


class Inherited(NamedTuple):
    """All turns so far belong to the session that this one forked."""

    time: float


TurnEvent = (
    TurnEnded
    | TodosSet
    | StepStarted
    | RetryStarted
    | Streamed
    | Responded
    | Called
    | Returned
    | Approval
    | Said
)
Event = (
    TurnEvent
    | TurnStarted
    | Compacted
    | Pruned
    | RouteChosen
    | Titled
    | PlanModeSet
    | GoalSet
    | GoalEnded
    | Inherited
)
