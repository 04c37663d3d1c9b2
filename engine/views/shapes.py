"""What the engine tells its clients. History stores the same shapes.

A window may be of another release than its engine, so these only gain fields, as `NotRequired`.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, NotRequired, TypedDict

from dsh_guard.engine.phrases import Phrase, phrase

if TYPE_CHECKING:  # the window's start needs none of the guards
    from dsh_guard.engine.events.values import Todo
    from dsh_guard.engine.guards.calls import Act
    from dsh_guard.engine.guards.notes import Mark

COMPLETED = phrase("Completed")
WRAPPED_UP = phrase("Wrapped up at {spent}")
WRAPPED_UP_LATER = phrase("Wrapped up at your request, unfinished")
GOAL_OPEN = phrase("Ended with its goal still open")
GOAL_UNMET = {
    "blocked": phrase("Given up: {reason}"),
    "spent": phrase("The goal ran out of rounds"),
    "paused": phrase("The goal was paused"),
    "cleared": phrase("The goal was cleared"),
    "broken": phrase("The goal broke off. {reason}"),
    "lost": phrase("dsh went away between two goal rounds"),
}
GOAL_NOT_REACHED = phrase("The goal was not reached. {reason}")
"""What History holds, and an older engine says, for a goal that was given up or out of rounds."""
INTERRUPTED = phrase("Interrupted: dsh went away")
StepView = tuple[int | None, int | None, str]
"""Fresh tokens and cached tokens (None if unreported), and the step's calls."""


class HoldView(TypedDict):
    """`until` is on the wall clock, for the countdown alone."""

    limit: str
    words: Phrase
    until: float
    wraps_up: NotRequired[bool]
    id: NotRequired[str]
    """Turns that are held at one total share it, and their answer."""
    in_page: NotRequired[bool]
    """dsh's page asks too, so the hold outlasts the window."""


class TurnView(TypedDict):
    session: str
    turn: int
    parent: tuple[str, int] | None
    project: str
    title: str
    model: str
    started: float
    ended: float | None
    steps: int
    calls: int
    denied: int
    fresh: int
    cached: int
    unreported: int
    compaction: int
    steers: int
    timeline: list[StepView]
    marks: list["Mark"]
    end: str | None
    outcome: Phrase | None
    stopped: bool
    task: NotRequired[str]
    cut_short: NotRequired[bool]
    """A guard left it less room than it may have needed."""
    request: NotRequired[str]
    is_goal_round: NotRequired[bool]
    activity: NotRequired[Sequence["Act"]]
    todos: NotRequired[Sequence["Todo"]]
    last_words: NotRequired[str]


Lack = Literal["price", "usage"]


class GaugedView(TurnView):
    """A turn against the limits that it runs or ended under. Both are by the limit's name."""

    used: dict[str, int]
    limits: dict[str, int | None]
    max_steers: int | None
    remind_after: int | None
    enforced: bool
    currency: NotRequired[str]
    unpriced: NotRequired[bool]
    """Its task has used a model with no price."""
    lacks: NotRequired[dict[str, Lack | None]]
    """What is missing from each total that reaches beyond the turn."""
    project_limits: NotRequired[tuple[str, list[str]]]
    """A row of `projects`, and the limits that it sets for this turn."""


class MeterView(GaugedView):
    """A turn that the engine guards."""

    offer: dict[str, int]
    delegated: int
    judge_tokens: int
    tool: str
    step_started: float
    judging: bool
    hold: HoldView | None
    paused: bool
    repeated: NotRequired[Phrase | None]
    """What its stalled steps repeat."""
    slow_tool: NotRequired[str]
    asks: NotRequired[str]
    """The call that waits for the user's approval or answer in dsh."""
    has_asked_long: NotRequired[bool]
    cost: NotRequired[tuple[int, int]]
    """The turn's own: the amount, and the tokens that have no price."""
    day_warning: NotRequired[Phrase | None]
    is_newest: NotRequired[bool]
    goes_on: NotRequired[bool]
    """It has ended, but its task has not."""
    awaits_round: NotRequired[bool]
    """It has ended, and its goal is about to open the next round."""
    resumes_at: NotRequired[float | None]
    """On the wall clock, for the countdown alone."""
    max_seconds: NotRequired[int | None]
    responding_since: NotRequired[float | None]


class BridgeView(TypedDict):
    profile: str
    capabilities: list[str]


class Gap(TypedDict):
    """A model that money limits cannot hold."""

    provider: str
    model: str
    lacks: Lack


class DayView(TypedDict):
    """`cap` includes any allowance. The total holds until the time `end`."""

    currency: str
    amount: int
    unpriced: bool
    cap: int | None
    end: float
    unreported: NotRequired[bool]


class EngineState(TypedDict):
    pid: int
    dsh: int
    settings: str
    paused_until: float | None
    paused_sessions: dict[str, str]
    history_problem: Phrase | None
    capabilities: NotRequired[list[str]]
    bridges: NotRequired[list[BridgeView]]
    gaps: NotRequired[list[Gap]]
    cost_problem: NotRequired[Phrase | None]
    judge_failures: NotRequired[list[Phrase]]
