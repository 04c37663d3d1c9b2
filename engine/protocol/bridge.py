"""The messages between the bridge and the engine. The bridge's side is in its `types.d.ts`."""

from collections.abc import Callable
from typing import Any, Literal, assert_never

from typing_extensions import TypedDict

from dsh_guard.engine.events.reading import ID_CHARS, sender_of
from dsh_guard.engine.events.text import KEPT_TEXT_CHARS, clean, one_line
from dsh_guard.engine.guards import hooks
from dsh_guard.engine.guards.calls import LABEL_CHARS
from dsh_guard.engine.guards.judge import JudgeCall, SteerCall
from dsh_guard.engine.phrases import Phrase, phrase, render
from dsh_guard.engine.protocol.messages import Decoder, Message, Withdraw
from dsh_guard.engine.readonly import readonly
from dsh_guard.engine.speech.questions import Choice, Question

NAMED_JOBS = 10
Say = Callable[[Phrase], str]
"""Puts a sentence in the user's language."""


@readonly
class Opened(Message):
    """A session's log so far follows as `Events`, and then `Synced`."""

    header: Any
    type: Literal["session"] = "session"


@readonly
class Events(Message):
    session: str
    events: list[Any]
    type: Literal["events"] = "events"


@readonly
class Synced(Message):
    session: str
    checkpoint: Any = None
    type: Literal["synced"] = "synced"


@readonly
class Closed(Message):
    session: str
    type: Literal["closed"] = "closed"


@readonly
class Asked(Message):
    """One of dsh's hooks. Fields that hold a model's or a plugin's words are taken as they come."""

    id: int
    hook: Literal["step", "retry", "tool", "stopping", "broke"]
    session: str
    sources: tuple[Any, ...] = ()
    turn: int | None = None
    step: int | None = None
    callId: Any = None
    name: Any = None
    running: tuple[float | None, ...] = ()
    goal: bool = False
    queued: bool = False
    request: Any = None
    type: Literal["hook"] = "hook"

    def question(self) -> hooks.Hook:
        since = tuple(time / 1000 for time in self.running if time)
        match self.hook:
            case "step":
                position = (self.turn, self.step) if self.turn and self.step else None
                senders = (sender_of(s) if isinstance(s, dict) else clean(s) for s in self.sources)
                request = clean(self.request, KEPT_TEXT_CHARS)
                return hooks.BeforeStep(
                    self.session, tuple(senders), position, since, self.goal, request
                )
            case "retry":
                return hooks.BeforeRetry(self.session)
            case "tool":
                return hooks.BeforeCall(
                    self.session, clean(self.callId, ID_CHARS), clean(self.name)
                )
            case "stopping":
                return hooks.BeforeStopping(self.session, since, self.goal)
            case "broke":
                return hooks.BrokeOff(self.session, self.queued)


@readonly
class Typed(Message):
    """The user has typed `/guard` and this text. It is answered as a hook is."""

    id: int
    session: str
    text: Any
    type: Literal["typed"] = "typed"


@readonly
class Chose(Message):
    """Answers `Ask`. It has neither a choice nor text if the page could not ask."""

    id: str
    session: str
    choice: Choice | None = None
    text: Any = ""
    type: Literal["chose"] = "chose"


@readonly
class JobsLeft(Message):
    """Answers `EndWorkflows`. `jobs` are their labels."""

    session: str
    task: str
    jobs: tuple[Any, ...]
    type: Literal["jobs"] = "jobs"

    def labels(self) -> list[str]:
        return [one_line(clean(label, 1000), LABEL_CHARS) for label in self.jobs[:NAMED_JOBS]]


FromBridge = Opened | Events | Synced | Closed | Asked | Typed | Chose | JobsLeft | Withdraw
from_bridge = Decoder[FromBridge](FromBridge)


@readonly
class Decided(Message):
    """`cancel` is a reason to cancel the turn with. `wake`: a queued message may run afterwards."""

    id: int
    action: Literal["admit", "reject", "cancel", "deny", "close", "steer", "resume"] | None = None
    messages: list[dict[str, Any]] | None = None
    reason: str | None = None
    cancel: str | None = None
    wake: bool | None = None
    failure: str | None = None
    text: str | None = None
    goalPhases: tuple[str, ...] | None = None
    jobWakes: bool | None = None
    type: Literal["decision"] = "decision"

    @staticmethod
    def of(number: int, answer: hooks.Answer) -> "Decided":
        match answer:
            case hooks.Admit(messages, phases):
                said = [message._asdict() for message in messages]
                return Decided(number, "admit", said, goalPhases=phases or None)
            case hooks.Reject():
                cancel = _reason(answer) if answer.ends_goal else None
                wake, job_wakes = answer.queue_goes_on, answer.job_wakes
                return Decided(number, "reject", cancel=cancel, wake=wake, jobWakes=job_wakes)
            case hooks.Cancel():
                return Decided(number, "cancel", cancel=_reason(answer), wake=answer.queue_goes_on)
            case hooks.Deny():
                return Decided(number, "deny", reason=answer.reason)
            case hooks.Close():
                return Decided(number, "close")
            case hooks.SteerOn(message):
                return Decided(number, "steer", [message._asdict()])
            case hooks.Resume(message):
                return Decided(number, "resume", [message._asdict()] if message else None)
            case hooks.Fail(cause):
                return Decided(number, failure=cause)
            case _:
                assert_never(answer)


@readonly
class CancelTurn(Message):
    session: str
    turn: int
    reason: str
    wake: bool
    type: Literal["cancel"] = "cancel"


@readonly
class PauseGoal(Message):
    session: str
    type: Literal["pause-goal"] = "pause-goal"


@readonly
class EndWorkflows(Message):
    session: str
    task: str
    since: float
    until: float | None
    type: Literal["end-workflows"] = "end-workflows"


@readonly
class Listen(Message):
    """Whether the bridge is to forward the text of responses as they stream."""

    streams: bool
    type: Literal["listen"] = "listen"


@readonly
class Tell(Message):
    """`jobs` is a sentence to add if shell jobs run on, with `{jobs}` for their labels."""

    session: str
    name: str
    text: str
    jobs: str | None
    type: Literal["tell"] = "tell"


@readonly
class OpenTurn(Message):
    session: str
    message: dict[str, Any]
    after: int
    type: Literal["open-turn"] = "open-turn"


@readonly
class Ask(Message):
    """It stands in the page until it is answered or withdrawn."""

    id: str
    session: str
    text: str
    options: list[dict[str, str]]
    type: Literal["ask"] = "ask"

    @staticmethod
    def of(question: Question, say: Say) -> "Ask":
        options = [
            {"choice": choice, "label": say(label), "description": say(description)}
            for choice, (label, description) in question.options.items()
        ]
        return Ask(question.id, question.session, say(question.words), options)


@readonly
class TakeUp(Message):
    """The bridge sends this idle session if dsh has it or is to `load` it.

    Then it answers, with whether the session is `archived`.
    """

    id: str
    session: str
    load: bool
    type: Literal["take-up"] = "take-up"


def message_of(order: hooks.Order, say: Say) -> Message:
    """An older bridge passes over the orders that it does not know."""
    match action := order.action:
        case hooks.Cancel():
            return CancelTurn(order.session, action.turn, _reason(action), action.queue_goes_on)
        case hooks.PauseGoal():
            return PauseGoal(order.session)
        case hooks.EndWorkflows():
            return EndWorkflows(order.session, action.task, action.since, action.until)
        case hooks.Tell():
            jobs = phrase("These jobs run on: {jobs}", jobs="{jobs}")
            named = say(jobs) if action.names_jobs else None
            return Tell(order.session, action.name, say(action.words), named)
        case hooks.OpenTurn():
            return OpenTurn(order.session, action.message._asdict(), action.after)
        case _:
            assert_never(action)


def _reason(stop: hooks.Stop) -> str:
    return f"dsh-guard: {render(stop.why)}"


class Kept(TypedDict):
    """An idle session is sent to the next engine only while it is `wanted`."""

    checkpoint: str
    wanted: bool


@readonly
class Checkpoints(Message):
    """Those in one message reach the bridge together or not at all."""

    states: dict[str, Kept]
    type: Literal["checkpoints"] = "checkpoints"


@readonly
class CallJudge(Message):
    id: str
    call: JudgeCall
    sessionId: str
    type: Literal["judge"] = "judge"


@readonly
class CallSteered(Message):
    id: str
    call: SteerCall
    maxTokens: int
    sessionId: str
    type: Literal["try-steer"] = "try-steer"


@readonly
class TellRoute(Message):
    id: str
    type: Literal["route"] = "route"


@readonly
class TellRoutes(Message):
    id: str
    type: Literal["routes"] = "routes"
