"""Folds a dsh session's events into turn ledgers, at constant cost per event.

The one fold serves live turns, reconnects and logs of formats 0 to 4: the bridge trims events,
but keeps their shape.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar, TypeGuard

from dsh_guard.engine.guards import reminders
from dsh_guard.engine.guards.text import clean, clip, text_of
from dsh_guard.engine.guards.usage import Tokens, revised

NEWEST_LOG_FORMAT = 4
KEPT_REQUEST_CHARS = 2000
KEPT_TEXT_CHARS = 20_000
_BARE_CONTINUE = re.compile(
    r"(?:(?:please|pls|ok(?:ay)?|yes|continue|go on|go ahead|keep going|carry on|proceed|resume"
    r"|请|好的?|继续吧?|接着)\W*){1,3}",
    re.IGNORECASE,
)
Data = dict[str, Any]


@dataclass(slots=True)
class Step:
    started: float
    tools: list[str] = field(default_factory=list)
    tokens: Tokens | None = None
    reminded: bool = False


@dataclass(slots=True)
class Steer:
    """`step` is the step that the steer opened."""

    step: int
    text: str
    followed: bool = False


@dataclass(slots=True)
class Turn:
    number: int
    started: float
    request: str
    session_tokens_before: Tokens
    model: str
    steps: list[Step] = field(default_factory=list)
    calls: int = 0
    tokens: Tokens = field(default_factory=Tokens)
    unreported_steps: int = 0
    compaction_tokens: int = 0
    steers: list[Steer] = field(default_factory=list)
    broken_reminders: list[tuple[int, str]] = field(default_factory=list)
    # The open step:
    text: str = ""
    call_numbers: dict[str, int] = field(default_factory=dict)
    running: dict[str, str] = field(default_factory=dict)
    attempt: Tokens | None = None
    responding_since: float | None = None
    # How it ended:
    end: str | None = None
    end_detail: str = ""
    ended: float | None = None


class Ledger:
    """One session. `turn` is its newest own turn, whether open or ended."""

    def __init__(self, header: Data) -> None:
        self.id = clean(header.get("id"), 500)
        self.cwd = clean(header.get("cwd"), 1000)
        version = header.get("version")
        self.format = version if isinstance(version, int) else NEWEST_LOG_FORMAT
        is_subagent = header.get("origin") == "subagent"
        self.parent = clean(header.get("parentSession"), 500) if is_subagent else ""
        self.title = self.label = self.provider = self.model = ""
        self.plan_mode = False
        self.turn: Turn | None = None
        self._request = ""
        created = header.get("createdAt")
        self._time = created / 1000 if _is_time(created) else 0.0

    @property
    def tokens(self) -> Tokens:
        """Over all of the session's own turns."""
        return self.turn.session_tokens_before.plus(self.turn.tokens) if self.turn else Tokens()

    def fold(self, event: Any) -> None:
        """An event of an unknown type or shape is passed over."""
        try:
            kind = event["type"]
            on_session, on_turn = self._ON_SESSION.get(kind), self._ON_TURN.get(kind)
            if (on_session or on_turn) and _is_time(time := event.get("time")):
                self._time = time / 1000
            if on_session:
                on_session(self, event["data"])
            elif on_turn and self.turn and self.turn.end is None:
                on_turn(self, self.turn, event["data"])
        except (KeyError, TypeError, AttributeError, IndexError):
            pass

    def disown_turns(self) -> None:
        """Everything so far was inherited from the session that this one forked."""
        self.turn = None

    def add_call(self, turn: Turn, call_id: str, name: str) -> None:
        turn.steps[-1].tools.append(name)
        turn.calls += 1
        turn.call_numbers[call_id] = turn.calls
        turn.running[call_id] = name
        if turn.steers:
            turn.steers[-1].followed = True

    def _turn_start(self, data: Data) -> None:
        number = data["turn"]
        if isinstance(number, int) and 0 <= number < 2**53:
            self.turn = Turn(number, self._time, self._request, self.tokens, self.model)

    def _end_seed(self, data: Data) -> None:
        if data.get("inherited") is True:
            self.disown_turns()

    def _title(self, data: Data) -> None:
        self.title = clean(data["title"])

    def _descriptor(self, data: Data) -> None:
        self.label = clean(data["label"])

    def _request_header(self, data: Data) -> None:
        config = data["header"]["config"]
        self.provider, self.model = clean(config["provider"]), clean(config["model"])
        if self.turn and self.turn.end is None:
            self.turn.model = self.model

    def _plan_mode(self, data: Data) -> None:
        self.plan_mode = data["active"] is True

    def _turn_end(self, turn: Turn, data: Data) -> None:
        turn.end, turn.ended, turn.responding_since = "unknown", self._time, None
        turn.running.clear()
        reason = data["reason"]
        turn.end = clean(reason["kind"]) or "unknown"
        detail = reason.get("error") or reason.get("reason") or {}
        turn.end_detail = clean(detail.get("message") or detail.get("reason"), 1000)

    def _step_start(self, turn: Turn, data: Data) -> None:
        turn.steps.append(Step(self._time))
        turn.text, turn.attempt, turn.responding_since = "", None, self._time
        turn.call_numbers.clear()
        turn.running.clear()

    def _user_message(self, turn: Turn, data: Data) -> None:
        source = data["source"]
        sender = source.get("plugin") or source["kind"].removeprefix("plugin:")
        if source["kind"] == "user":
            request = clip(text_of(data["content"], KEPT_TEXT_CHARS).strip(), KEPT_REQUEST_CHARS)
            if request and not (self._request and _BARE_CONTINUE.fullmatch(request)):
                turn.request = self._request = request
        elif sender == "loop-continue":
            turn.steers.append(Steer(len(turn.steps), text_of(data["content"], KEPT_TEXT_CHARS)))
        elif sender == "turn-budget" and source.get("form") != "notice":
            text, step = text_of(data["content"], 1000), len(turn.steps)
            if fault := reminders.fault(source, text, self.format, turn.number, step):
                turn.broken_reminders.append((step, fault))
            turn.steps[-1].reminded = True

    def _usage(self, turn: Turn, report: object) -> None:
        tokens = revised(turn.attempt, report)
        if tokens is not None and tokens != turn.attempt:
            step, change = turn.steps[-1], tokens.minus(turn.attempt or Tokens())
            step.tokens = change.plus(step.tokens or Tokens())
            turn.tokens, turn.attempt = turn.tokens.plus(change), tokens

    def _chunk(self, turn: Turn, data: Data) -> None:
        chunk = data.get("chunk")
        if isinstance(chunk, dict) and chunk.get("type") == "usage":
            self._usage(turn, chunk.get("usage"))

    def _response(self, turn: Turn, data: Data) -> None:
        """A failed attempt or a whole message: either way, the attempt's usage is final."""
        turn.responding_since = None
        stream = data.get("stream")
        for entry in stream if isinstance(stream, list) else ():
            if isinstance(entry, dict):
                self._chunk(turn, entry)
        self._usage(turn, data.get("usage"))
        turn.attempt = None
        if "message" in data:
            turn.unreported_steps += turn.steps[-1].tokens is None
            turn.text = text_of(data["message"]["content"], KEPT_TEXT_CHARS)

    def _retry(self, turn: Turn, data: Data) -> None:
        turn.attempt, turn.responding_since = None, self._time

    def _call(self, turn: Turn, data: Data) -> None:
        call_id = data.get("subCallId") or data["callId"]
        self.add_call(turn, clean(call_id, 1000), clean(data.get("name")))

    def _result(self, turn: Turn, data: Data) -> None:
        turn.running.pop(data.get("subCallId") or data["message"]["source"]["callId"])

    def _compaction(self, turn: Turn, data: Data) -> None:
        turn.compaction_tokens += (revised(None, data["usage"]) or Tokens()).counted()

    _ON_SESSION: ClassVar[dict[str, Callable[["Ledger", Data], None]]] = {
        "turn/start": _turn_start,
        "session/end-seed": _end_seed,
        "session/title": _title,
        "subagent/descriptor": _descriptor,
        "request/header": _request_header,
        "plan/mode": _plan_mode,
    }
    _ON_TURN: ClassVar[dict[str, Callable[["Ledger", Turn, Data], None]]] = {
        "turn/end": _turn_end,
        "step/start": _step_start,
        "user/message": _user_message,
        "assistant/chunk": _chunk,
        "assistant/attempt": _response,
        "assistant/message": _response,
        "llm/retry-started": _retry,
        "tool/call": _call,
        "tool/code-dispatch-start": _call,
        "tool/ptc-dispatch-start": _call,
        "tool/result": _result,
        "tool/code-dispatch": _result,
        "tool/ptc-dispatch": _result,
        "compaction/summary": _compaction,
    }


def _is_time(value: object) -> TypeGuard[float]:
    """Milliseconds since 1970, up to the year 2255."""
    return isinstance(value, int | float) and 0 < value < 9e12
