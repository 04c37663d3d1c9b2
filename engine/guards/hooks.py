"""The questions that the guards are asked, what they go by, and the decisions that they give."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from dsh_guard.engine.guards.judge import JudgeCall, Verdict
from dsh_guard.engine.guards.turn import Breach
from dsh_guard.engine.money.tally import Day
from dsh_guard.engine.money.tariff import Tariff
from dsh_guard.engine.phrases import Phrase
from dsh_guard.engine.settings.schema import Settings


class Now(NamedTuple):
    """Deadlines are on the `steady` clock, which neither jumps nor runs during sleep."""

    steady: float
    wall: float


class Rules(NamedTuple):
    """`can_ask` is whether a window is open, and `speaks` whether the bridge can speak in dsh."""

    settings: Settings
    tariff: Tariff
    day: Day
    paused: bool = False
    can_ask: bool = False
    speaks: bool = False

    @property
    def enforced(self) -> bool:
        return not self.paused and self.settings.budget.enforces

    @property
    def reads_streams(self) -> bool:
        return bool(self.settings.budget.caps["repeating"])


@dataclass(frozen=True, eq=False)
class BeforeStep:
    """`sources` are the kinds of message that the step would open with.

    `position` is dsh's own turn and step, and `request` what the user has typed for this step. An
    older bridge sends neither.
    """

    session: str
    sources: tuple[str, ...] = ()
    position: tuple[int, int] | None = None
    running: tuple[float, ...] = ()
    pursues_goal: bool = False
    request: str = ""


@dataclass(frozen=True, eq=False)
class BeforeRetry:
    session: str


@dataclass(frozen=True, eq=False)
class BeforeCall:
    session: str
    call_id: str
    name: str = ""


@dataclass(frozen=True, eq=False)
class WhileRunning:
    """No hook of dsh's: the host asks this whenever a response or a tool may have run too far."""

    session: str


@dataclass(frozen=True, eq=False)
class BeforeStopping:
    """`running` has the start times of the session's subagents and jobs that still run."""

    session: str
    running: tuple[float, ...] = ()
    pursues_goal: bool = False


@dataclass(frozen=True, eq=False)
class Judged:
    """Follows `AskJudge`, once there is a verdict or it is too late for one."""

    session: str
    stopping: BeforeStopping
    verdict: Verdict


@dataclass(frozen=True, eq=False)
class BrokeOff:
    """A root session's turn has ended in an error or at the output cap, and dsh is idle."""

    session: str
    has_queue: bool = False


Hook = BeforeStep | BeforeRetry | BeforeCall | WhileRunning | BeforeStopping | Judged | BrokeOff


class Message(NamedTuple):
    """Something that we say to the model."""

    text: str
    source: dict[str, Any]


@dataclass(frozen=True)
class Admit:
    """A goal that opens no more rounds is taken up again if it is in one of the `goal_phases`."""

    messages: tuple[Message, ...] = ()
    goal_phases: tuple[str, ...] = ()


@dataclass(frozen=True)
class Stop:
    """`breach` is None if the turn is stopped only because its task is."""

    turn: int
    why: Phrase
    breach: Breach | None
    queue_goes_on: bool
    """Whether a message that the user had queued runs next."""


@dataclass(frozen=True)
class Reject(Stop):
    """The step does not run, which ends the turn."""

    ends_goal: bool
    job_wakes: bool
    """Whether a job that ended while the step was held opens a turn, if the queue goes on."""


@dataclass(frozen=True)
class Cancel(Stop):
    """The turn ends at once."""


@dataclass(frozen=True)
class Deny:
    breach: Breach | None
    reason: str


@dataclass(frozen=True)
class Close:
    pass


@dataclass(frozen=True)
class SteerOn:
    message: Message


@dataclass(frozen=True)
class Resume:
    """A new turn opens with this, or with none, with the message that the user had queued."""

    message: Message | None


@dataclass(frozen=True)
class Fail:
    """The guards cannot tell, so the turn ends with an error."""

    cause: str


@dataclass(frozen=True)
class Wait:
    """Ask again at `until`, or sooner if anything changes."""

    until: float


@dataclass(frozen=True)
class AskJudge:
    """Make this call, giving up at `until`, and then ask `Judged`."""

    call: JudgeCall
    until: float


@dataclass(frozen=True)
class PauseGoal:
    pass


@dataclass(frozen=True)
class EndWorkflows:
    """Those of the session that began between these times. dsh then names its shell jobs."""

    task: str
    since: float
    until: float | None


@dataclass(frozen=True)
class Tell:
    """A row for the user, left once the turn has ended. A log gets one row of each `name`.

    With `names_jobs`, it also lists the shell jobs that then still run.
    """

    name: str
    words: Phrase
    names_jobs: bool = False


@dataclass(frozen=True)
class OpenTurn:
    """Only if the session is still idle after turn `after`."""

    message: Message
    after: int


@dataclass(frozen=True)
class Order:
    """Something for dsh to do to a session, that answers no hook."""

    session: str
    action: Cancel | PauseGoal | EndWorkflows | Tell | OpenTurn


Answer = Admit | Reject | Cancel | Deny | Close | SteerOn | Resume | Fail
Decision = Answer | Wait | AskJudge
