"""What a window or a command can ask of the engine, and what the engine tells a window."""

from dataclasses import field
from typing import Annotated, Any, Literal

from dsh_guard.engine.amounts import CENT
from dsh_guard.engine.checking import Checked
from dsh_guard.engine.guards.judge import Evaluation, JudgeCall, Route, SteerCall
from dsh_guard.engine.phrases import Phrase
from dsh_guard.engine.protocol import wire
from dsh_guard.engine.protocol.messages import Decoder, Message, Withdraw
from dsh_guard.engine.readonly import readonly
from dsh_guard.engine.settings.kinds import MAX_SAFE_INTEGER
from dsh_guard.engine.speech.wishes import Wish
from dsh_guard.engine.views.shapes import DayView, EngineState, MeterView

_AS_IS = Checked("any")
"""Views pass unchecked, so that a field or a sign from a newer release does not spoil one."""


@readonly
class Request(Message):
    id: int | str = field(default=0, kw_only=True)


@readonly
class Status(Request):
    type: Literal["status"] = "status"


@readonly
class Allow(Request):
    """`amounts` are by the name of the limit."""

    session: str
    turn: int
    amounts: dict[str, Annotated[int, Checked("int", ge=1, le=MAX_SAFE_INTEGER * CENT)]]
    type: Literal["allow"] = "allow"


@readonly
class Stop(Request):
    session: str
    turn: int
    type: Literal["stop"] = "stop"


@readonly
class PauseSession(Request):
    session: str
    paused: bool
    type: Literal["pause-session"] = "pause-session"


@readonly
class Grant(Request):
    """Unless the wish names a turn, `session` may be the start of an id. It gives an `Outcome`."""

    session: str
    wish: Wish
    type: Literal["grant"] = "grant"


@readonly
class Pause(Request):
    """Pauses all limits. Zero seconds ends a pause."""

    seconds: Annotated[float, Checked("float", ge=0, le=10**9)]
    type: Literal["pause"] = "pause"


@readonly
class FindRoute(Request):
    """That of the latest conversation; before any, the `earlier` one or dsh's default."""

    earlier: Annotated[Route | None, _AS_IS] = None
    type: Literal["route"] = "route"


@readonly
class ListRoutes(Request):
    """Every model of every provider that dsh has."""

    type: Literal["routes"] = "routes"


@readonly
class Judge(Request):
    """With `afresh`, what the route needs is found out again."""

    call: Annotated[JudgeCall, _AS_IS]
    timeout: float
    afresh: bool = False
    type: Literal["judge"] = "judge"


@readonly
class TrySteer(Request):
    """The result is a `Verdict`. The day is billed for it on `route`."""

    call: Annotated[SteerCall, _AS_IS]
    route: Annotated[Route, _AS_IS]
    type: Literal["try-steer"] = "try-steer"


@readonly
class Raise(Request):
    """Asks the window to come forward. The engine passes it on."""

    type: Literal["raise"] = "raise"


@readonly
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


@readonly
class Reply(Message):
    id: Any
    result: Any = None
    error: Annotated[Phrase | None, _AS_IS] = None
    type: Literal["reply"] = "reply"

    def encode(self) -> bytes:
        """It has either field, and a result may be None."""
        outcome = {"error": self.error} if self.error else {"result": self.result}
        return wire.encode({"type": self.type, "id": self.id, **outcome})


@readonly
class StateChanged(Message):
    state: Annotated[EngineState, _AS_IS]
    type: Literal["state"] = "state"


@readonly
class MeterChanged(Message):
    meter: Annotated[MeterView, _AS_IS]
    type: Literal["meter"] = "meter"


@readonly
class DayChanged(Message):
    day: Annotated[DayView, _AS_IS]
    type: Literal["day"] = "day"


@readonly
class Evaluated(Message):
    evaluation: Annotated[Evaluation, _AS_IS]
    type: Literal["evaluation"] = "evaluation"


@readonly
class CaughtUp(Message):
    """What came before this was a retelling of what happened before the window attached."""

    type: Literal["caught-up"] = "caught-up"


@readonly
class Recorded(Message):
    """History has more turns."""

    type: Literal["recorded"] = "recorded"


Notice = Recorded | Reply | StateChanged | MeterChanged | DayChanged | Evaluated | CaughtUp | Raise
from_engine = Decoder[Notice](Notice)
