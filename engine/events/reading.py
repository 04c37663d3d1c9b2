"""Reads dsh's JSON, from a log or from the bridge, which trims events but keeps their shape.

Every field is checked as it is read. An event of a known type counts for as much as can be read
of it, and nothing here raises.
"""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from dsh_guard.engine.events.text import KEPT_TEXT_CHARS, clean, one_line
from dsh_guard.engine.events.usage import report_of
from dsh_guard.engine.events.values import (
    CONTINUE,
    LONG_STREAM_CHARS,
    NEWEST_LOG_FORMAT,
    RESUME,
    WRAP_UP,
    Approval,
    Called,
    Compacted,
    Event,
    GoalEnd,
    GoalEnded,
    GoalSet,
    Header,
    Inherited,
    PlanModeSet,
    Pruned,
    Responded,
    RetryStarted,
    Returned,
    RouteChosen,
    Said,
    StepStarted,
    Streamed,
    Titled,
    Todo,
    TodosSet,
    TurnEnded,
    TurnStarted,
)

ID_CHARS = 1000
KEPT_TODOS = 20
TODO_CHARS = 120
DENIAL_OPENING = "[turn-budget] Not run:"
"""How the result of a call that we denied begins, which is the log's only sign of a denial."""
_NOT_RUN = (
    f"Error: {DENIAL_OPENING}",
    "Error: dsh-guard: ",
    "Error: tool call aborted before dispatch",
)
_OURS = ("turn-budget", "loop-continue")
_QUOTED_SENDERS = ("user", "schedule", *_OURS)
_SCHEDULED_PROMPT = re.compile(r'reminder_prompt(?:_json|"): ?("(?:[^"\\]|\\.)*+")')
_GOAL_ENDS: dict[str, GoalEnd] = {"complete": "reached", "pause": "paused", "clear": "cleared"}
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


def sender_of(source: Data) -> str:
    """A message's kind, the plugin that signed it, or which of our turn openers it is."""
    sender = clean(source.get("plugin") or source.get("kind")).removeprefix("plugin:")
    if sender in _OURS and (summary := source.get("summary")) in (CONTINUE, WRAP_UP, RESUME):
        return str(summary)
    return sender


def streams_of(raw: Data) -> Iterator[Streamed]:
    """What a logged response had streamed. A live one's text comes as `assistant/stream`."""
    data, time = _object(raw.get("data")), _seconds(raw.get("time"))
    content = _list(_object(data.get("message")).get("content"))
    texts: dict[str, list[Any]] = {}
    for part in map(_object, content or _list(data.get("stream"))):
        kind = clean(part.get("type")).removesuffix("-chunks")
        if kind in ("reasoning", "text"):
            texts.setdefault(kind, []).extend(_list(part.get("texts")) or [part.get("text")])
    for kind, pieces in texts.items():
        text = "".join(piece for piece in pieces if isinstance(piece, str))
        if len(text) >= LONG_STREAM_CHARS:
            yield Streamed(time, kind, text)


def _streamed(time: float, data: Data) -> Event | None:
    text = data.get("text")
    return Streamed(time, clean(data.get("kind")), text) if isinstance(text, str) else None


def _turn_started(time: float, data: Data) -> Event | None:
    number = _number(data.get("turn"))
    return None if number is None else TurnStarted(time, number)


def _turn_ended(time: float, data: Data) -> Event:
    reason = _object(data.get("reason"))
    cause = _object(reason.get("error") or reason.get("reason"))
    detail = clean(cause.get("message") or cause.get("reason"), 1000)
    return TurnEnded(time, clean(reason.get("kind")) or "unknown", detail, clean(cause.get("code")))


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
    arguments = data.get("arguments")
    if isinstance(arguments, str):
        with suppress(ValueError, RecursionError):
            arguments = json.loads(arguments)
    parent = clean(data.get("parentCallId"), ID_CHARS)
    return Called(time, call_id, clean(data.get("name")), arguments, parent)


def _returned(time: float, data: Data) -> Event:
    message = _object(data.get("message"))
    call_id = _object(message.get("source")).get("callId")
    first = _object(next(iter(_list(message.get("content"))), None))
    return _result(time, call_id, first if first.get("type") == "tool-result" else message)


def _nested_returned(time: float, data: Data) -> Event:
    return _result(time, data.get("subCallId"), data)


def _result(time: float, call_id: object, result: Data) -> Returned:
    """A block that is not text, such as an image, stands in the text as its reference."""
    blocks = map(_object, _list(result.get("content")))
    text = "\n".join([str(b.get("text") if b.get("type") == "text" else b) for b in blocks])
    is_error = result.get("isError") is True
    ran = not (is_error and text.startswith(_NOT_RUN))
    return Returned(time, clean(call_id, ID_CHARS), ran, text, is_error)


def _approval(time: float, data: Data) -> Event:
    return Approval(time, *(clean(data.get(key), ID_CHARS) for key in ("id", "callId", "outcome")))


def _said(time: float, data: Data) -> Event:
    source = _object(data.get("source"))
    sender = sender_of(source)
    text = _text(data.get("content")) if sender in _QUOTED_SENDERS else ""
    if sender == "schedule":  # dsh frames the prompts that are due, each as JSON
        with suppress(ValueError):
            prompts = map(json.loads, _SCHEDULED_PROMPT.findall(text))
            text = clean("\n".join(prompts), KEPT_TEXT_CHARS) or text
    return Said(time, sender, text, source.get("form") == "notice", source)


def _compacted(time: float, data: Data) -> Event:
    provider, model = clean(data.get("provider")), clean(data.get("model"))
    return Compacted(time, report_of(data.get("usage")), provider, model)


def _goal_changed(time: float, data: Data) -> Event | None:
    if (operation := clean(data.get("operation"))) == "block":
        reason = _object(_object(data.get("goal")).get("blockedReason"))
        how: GoalEnd = "spent" if reason.get("code") == "round-limit" else "blocked"
        return GoalEnded(time, how, clean(reason.get("message"), 300))
    if operation in _GOAL_ENDS:
        return GoalEnded(time, _GOAL_ENDS[operation])
    return GoalSet(time) if operation in ("create", "resume") else None


def _todos_set(time: float, data: Data) -> Event:
    todos = [
        Todo(one_line(clean(todo.get("content"), 1000), TODO_CHARS), status == "in_progress")
        for todo in map(_object, _list(data.get("todos")))
        if (status := todo.get("status")) != "completed"
    ]
    return TodosSet(time, tuple(todos[:KEPT_TODOS]))


def _route_chosen(time: float, data: Data) -> Event | None:
    config = _object(_object(data.get("header")).get("config"))
    model = clean(config.get("model"))
    return RouteChosen(time, clean(config.get("provider")), model) if model else None


READERS: dict[str, Callable[[float, Data], Event | None]] = {
    "turn/start": _turn_started,
    "turn/end": _turn_ended,
    "step/start": lambda time, data: StepStarted(time, _number(data.get("turn"))),
    "llm/retry-started": lambda time, data: RetryStarted(time),
    "assistant/stream": _streamed,
    "assistant/chunk": _chunk,
    "assistant/attempt": _attempt,
    "assistant/message": _message,
    "tool/call": _called,
    "tool/code-dispatch-start": _called,
    "tool/ptc-dispatch-start": _called,
    "tool/result": _returned,
    "tool/code-dispatch": _nested_returned,
    "tool/ptc-dispatch": _nested_returned,
    "approval/asked": _approval,
    "approval/decided": _approval,
    "user/message": _said,
    "compaction/summary": _compacted,
    "compaction/prune": lambda time, data: Pruned(time),
    "todo/write": _todos_set,
    "request/header": _route_chosen,
    "session/title": lambda time, data: Titled(time, clean(data.get("title")), False),
    "subagent/descriptor": lambda time, data: Titled(time, clean(data.get("label")), True),
    "goal/change": _goal_changed,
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
