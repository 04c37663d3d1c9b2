"""What a window or a command can ask of the engine, and what the engine tells a window."""

from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from dsh_guard.engine.amounts import CENT
from dsh_guard.engine.checking import Checked
from dsh_guard.engine.guards.judge import Evaluation, JudgeCall, Route
from dsh_guard.engine.guards.trials import SteerCall
from dsh_guard.engine.phrases import Phrase
from dsh_guard.engine.protocol import wire
from dsh_guard.engine.protocol.messages import Decoder, Message, Withdraw
from dsh_guard.engine.settings.kinds import MAX_SAFE_INTEGER
from dsh_guard.engine.speech.wishes import Wish
from dsh_guard.engine.views.shapes import DayView, EngineState, MeterView

_AS_IS = Checked("any")
"""Views pass unchecked, so that a field or a sign from a newer release does not spoil one."""


@dataclass(frozen=True)
class Request(Message):
    id: int | str = field(default=0, kw_only=True)


@dataclass(frozen=True)
class Status(Request):
    type: Literal["status"] = "status"


@dataclass(frozen=True)
class Allow(Request):
    """`amounts` are by the name of the limit."""

    session: str
    turn: int
    amounts: dict[str, Annotated[int, Checked("int", ge=1, le=MAX_SAFE_INTEGER * CENT)]]
    type: Literal["allow"] = "allow"


@dataclass(frozen=True)
class Stop(Request):
    session: str
    turn: int
    type: Literal["stop"] = "stop"


@dataclass(frozen=True)
class PauseSession(Request):
    session: str
    paused: bool
    type: Literal["pause-session"] = "pause-session"


@dataclass(frozen=True)
class Grant(Request):
    """`session` may be the start of an id. The result is an `Outcome`."""

    session: str
    wish: Wish
    type: Literal["grant"] = "grant"


@dataclass(frozen=True)
class Pause(Request):
    """Pauses all limits. Zero seconds ends a pause."""

    seconds: Annotated[float, Checked("float", ge=0, le=10**9)]
    type: Literal["pause"] = "pause"


@dataclass(frozen=True)
class FindRoute(Request):
    """That of the latest conversation; before any, the `earlier` one or dsh's default."""

    earlier: Annotated[Route | None, _AS_IS] = None
    type: Literal["route"] = "route"


@dataclass(frozen=True)
class ListRoutes(Request):
    """Every model of every provider that dsh has."""

    type: Literal["routes"] = "routes"


@dataclass(frozen=True)
class Judge(Request):
    """With `afresh`, what the route needs is found out again."""

    call: Annotated[JudgeCall, _AS_IS]
    timeout: float
    afresh: bool = False
    type: Literal["judge"] = "judge"


@dataclass(frozen=True)
class TrySteer(Request):
    """The result is a `Verdict`. The day is billed for it on `route`."""

    call: Annotated[SteerCall, _AS_IS]
    route: Annotated[Route, _AS_IS]
    type: Literal["try-steer"] = "try-steer"


@dataclass(frozen=True)
class Raise(Request):
    """Asks the window to come forward. The engine passes it on."""

    type: Literal["raise"] = "raise"


@dataclass(frozen=True)
class Leave(Request):
    """Only an engine without a window agrees to."""

    type: Literal["leave"] = "leave"


Command = (
    Status
    | Allow
    | Stop
    | PauseSession
    | Grant
    | Pause
    | FindRoute
    | ListRoutes
    | Judge
    | TrySteer
    | Raise
    | Leave
)
from_client = Decoder[Command | Withdraw](Command | Withdraw)


@dataclass(frozen=True)
class Reply(Message):
    id: Any
    result: Any = None
    error: Annotated[Phrase | None, _AS_IS] = None
    type: Literal["reply"] = "reply"

    def encode(self) -> bytes:
        """It has either field, and a result may be None."""
        outcome = {"error": self.error} if self.error else {"result": self.result}
        return wire.encode({"type": self.type, "id": self.id, **outcome})


@dataclass(frozen=True)
class StateChanged(Message):
    state: Annotated[EngineState, _AS_IS]
    type: Literal["state"] = "state"


@dataclass(frozen=True)
class MeterChanged(Message):
    meter: Annotated[MeterView, _AS_IS]
    type: Literal["meter"] = "meter"


@dataclass(frozen=True)
class DayChanged(Message):
    day: Annotated[DayView, _AS_IS]
    type: Literal["day"] = "day"


@dataclass(frozen=True)
class Evaluated(Message):
    evaluation: Annotated[Evaluation, _AS_IS]
    type: Literal["evaluation"] = "evaluation"


@dataclass(frozen=True)
class CaughtUp(Message):
    """What came before this was a retelling of what happened before the window attached."""

    type: Literal["caught-up"] = "caught-up"


@dataclass(frozen=True)
class Recorded(Message):
    """History has more turns."""

    type: Literal["recorded"] = "recorded"


Notice = Recorded | Reply | StateChanged | MeterChanged | DayChanged | Evaluated | CaughtUp | Raise
from_engine = Decoder[Notice](Notice)
