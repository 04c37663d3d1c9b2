"""Reads dsh's JSON, from a log or from the bridge, which trims events but keeps their shape.

Every field is checked as it is read. An event of a known type counts for as much as can be read
of it, and nothing here raises.
"""

from collections.abc import Callable
from typing import Any

from dsh_guard.engine.events.text import KEPT_TEXT_CHARS, clean
from dsh_guard.engine.events.usage import report_of
from dsh_guard.engine.events.values import (
    NEWEST_LOG_FORMAT,
    Called,
    Compacted,
    Event,
    Header,
    Inherited,
    PlanModeSet,
    Responded,
    RetryStarted,
    Returned,
    RouteChosen,
    Said,
    StepStarted,
    Titled,
    TurnEnded,
    TurnStarted,
)

ID_CHARS = 1000
DENIAL_OPENING = "[turn-budget] Not run:"
"""How the result of a call that we denied begins, which is the log's only sign of a denial."""
_NOT_RUN = (
    f"Error: {DENIAL_OPENING}",
    "Error: dsh-guard: ",
    "Error: tool call aborted before dispatch",
)
_SENDERS = ("user", "turn-budget", "loop-continue")
Data = dict[str, Any]


def header_of(raw: object) -> Header:
    header = _object(raw)
    version, is_subagent = _number(header.get("version")), header.get("origin") == "subagent"
    return Header(
        id=clean(header.get("id"), ID_CHARS),
        cwd=clean(header.get("cwd"), 1000),
        format=NEWEST_LOG_FORMAT if version is None else version,
        parent=clean(header.get("parentSession"), ID_CHARS) if is_subagent else "",
        created=_seconds(header.get("createdAt")),
    )


def event_of(raw: object) -> Event | None:
    """None for anything that tells the guards nothing."""
    if isinstance(raw, dict) and isinstance(kind := raw.get("type"), str) and kind in READERS:
        return READERS[kind](_seconds(raw.get("time")), _object(raw.get("data")))
    return None


def _turn_started(time: float, data: Data) -> Event | None:
    number = _number(data.get("turn"))
    return None if number is None else TurnStarted(time, number)


def _turn_ended(time: float, data: Data) -> Event:
    reason = _object(data.get("reason"))
    cause = _object(reason.get("error") or reason.get("reason"))
    detail = clean(cause.get("message") or cause.get("reason"), 1000)
    return TurnEnded(time, clean(reason.get("kind")) or "unknown", detail)


def _chunk(time: float, data: Data) -> Event | None:
    if _object(data.get("chunk")).get("type") not in ("usage", "finish", "block-start"):
        return None
    return _responded(time, [data], is_over=False)


def _attempt(time: float, data: Data) -> Event:
    return _responded(time, _list(data.get("stream")), data.get("usage"))


def _message(time: float, data: Data) -> Event:
    text = _text(_object(data.get("message")).get("content"))
    return _responded(time, _list(data.get("stream")), data.get("usage"), text)


def _responded(
    time: float,
    stream: list[Any],
    total: object = None,
    text: str | None = None,
    *,
    is_over: bool = True,
) -> Responded:
    usages, finish, has_output = [], None, text is not None
    for entry in stream:
        chunk = _object(_object(entry).get("chunk"))
        kind = chunk.get("type")
        if kind == "usage":
            usages.append(chunk.get("usage"))
        elif kind == "finish":
            finish = _object(chunk.get("reason")).get("kind")
        else:
            has_output = True
    if total not in usages[-1:]:
        usages.append(total)
    reports = tuple(filter(None, map(report_of, usages)))
    is_over = is_over or finish in ("error", "aborted")
    return Responded(time, reports, has_output, finish == "max-tokens", is_over, text)


def _called(time: float, data: Data) -> Event:
    call_id = clean(data.get("subCallId") or data.get("callId"), ID_CHARS)
    return Called(time, call_id, clean(data.get("name")))


def _returned(time: float, data: Data) -> Event:
    message = _object(data.get("message"))
    call_id = clean(_object(message.get("source")).get("callId"), ID_CHARS)
    first = _object(next(iter(_list(message.get("content"))), None))
    return Returned(time, call_id, _ran(first if first.get("type") == "tool-result" else message))


def _nested_returned(time: float, data: Data) -> Event:
    return Returned(time, clean(data.get("subCallId"), ID_CHARS), _ran(data))


def _ran(result: Data) -> bool:
    return not (result.get("isError") is True and _text(result.get("content")).startswith(_NOT_RUN))


def _said(time: float, data: Data) -> Event | None:
    source = _object(data.get("source"))
    sender = clean(source.get("plugin") or source.get("kind")).removeprefix("plugin:")
    if sender not in _SENDERS:
        return None
    return Said(time, sender, _text(data.get("content")), source.get("form") == "notice", source)


def _compacted(time: float, data: Data) -> Event:
    provider, model = clean(data.get("provider")), clean(data.get("model"))
    return Compacted(time, report_of(data.get("usage")), provider, model)


def _route_chosen(time: float, data: Data) -> Event | None:
    config = _object(_object(data.get("header")).get("config"))
    model = clean(config.get("model"))
    return RouteChosen(time, clean(config.get("provider")), model) if model else None


READERS: dict[str, Callable[[float, Data], Event | None]] = {
    "turn/start": _turn_started,
    "turn/end": _turn_ended,
    "step/start": lambda time, data: StepStarted(time, _number(data.get("turn"))),
    "llm/retry-started": lambda time, data: RetryStarted(time),
    "assistant/chunk": _chunk,
    "assistant/attempt": _attempt,
    "assistant/message": _message,
    "tool/call": _called,
    "tool/code-dispatch-start": _called,
    "tool/ptc-dispatch-start": _called,
    "tool/result": _returned,
    "tool/code-dispatch": _nested_returned,
    "tool/ptc-dispatch": _nested_returned,
    "user/message": _said,
    "compaction/summary": _compacted,
    "request/header": _route_chosen,
    "session/title": lambda time, data: Titled(time, clean(data.get("title")), False),
    "subagent/descriptor": lambda time, data: Titled(time, clean(data.get("label")), True),
    "plan/mode": lambda time, data: PlanModeSet(time, data.get("active") is True),
    "session/end-seed": lambda time, data: (
        Inherited(time) if data.get("inherited") is True else None
    ),
}


def _object(value: object) -> Data:
    return value if isinstance(value, dict) else {}


def _list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def _number(value: object) -> int | None:
    return value if type(value) is int and 0 <= value < 2**53 else None


def _seconds(milliseconds: object) -> float:
    """A time past the year 2255 is taken for none."""
    if isinstance(milliseconds, int | float) and 0 < milliseconds < 9e12:
        return milliseconds / 1000
    return 0


def _text(content: object) -> str:
    """The text blocks of a message's content."""
    texts = [
        block.get("text") for block in map(_object, _list(content)) if block.get("type") == "text"
    ]
    return clean("\n".join(text for text in texts if isinstance(text, str)), KEPT_TEXT_CHARS)
