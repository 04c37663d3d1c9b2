"""Builds dsh events and logs in the shape of each log format."""

import json

from dsh_guard.engine.events.reading import event_of, header_of
from dsh_guard.engine.guards import reminders
from dsh_guard.engine.guards.session import Session
from dsh_guard.engine.logs import zstd

DENIED = "[turn-budget] Not run: this turn has reached its limit."


def event(kind, **data):
    return {"type": kind, "data": data}


def header(name="s", version=4, **more):
    return {"type": "session", "version": version, "id": name, "cwd": "/shop", **more}


def usage(input=0, output=0, read=None, write=None, **more):
    cache = {"cacheReadTokens": read, "cacheWriteTokens": write}
    given = {name: count for name, count in cache.items() if count is not None}
    return {"inputTokens": input, "outputTokens": output, **given, **more}


def chunk(report):
    return {"chunk": {"type": "usage", "usage": report}}


def said(text, source=None):
    content = [{"type": "text", "text": text}]
    return event("user/message", source=source or {"kind": "user"}, content=content)


def steer(text="Go on.", version=4):
    return said(text, reminders.plugin_source("loop-continue", version))


def message(text="", **data):
    return event("assistant/message", message={"content": [{"type": "text", "text": text}]}, **data)


def step(*tools, text="", tokens=10, cached=0, after=(), version=4):
    """`after` holds the user messages that the step opens with."""
    report = usage(tokens, read=cached)
    if version < 2:
        answer = [event("assistant/chunk", **chunk(report)), message(text, usage=report)]
    else:
        answer = [message(text, usage=report, stream=[chunk(report)])]
    calls = [event("tool/call", callId=f"c{n}", name=name) for n, name in enumerate(tools)]
    return [event("step/start"), *after, *answer, *calls]


def route(model="deepseek-flash", provider="p"):
    return event("request/header", header={"config": {"provider": provider, "model": model}})


def request(**tokens):
    """A step that calls no tool."""
    return [event("step/start"), message(usage=usage(**tokens))]


def result(call_id, error=None, version=4):
    outcome = {"content": [{"type": "text", "text": f"Error: {error}"}], "isError": bool(error)}
    if version < 4:
        outcome = {"content": [{"type": "tool-result", **outcome}]}
    return event("tool/result", message={"source": {"callId": call_id}, **outcome})


def call(call_id, name, arguments):
    return event("tool/call", callId=call_id, name=name, arguments=json.dumps(arguments))


def returned(call_id, text, **more):
    content = [{"type": "text", "text": text}]
    return event("tool/result", message={"source": {"callId": call_id}, "content": content} | more)


def finish(kind):
    return {"chunk": {"type": "finish", "reason": {"kind": kind}}}


def at(seconds, events):
    return [one | {"time": seconds * 1000} for one in events]


def turn(number, *steps, end="completed", at=None):
    start = event("turn/start", turn=number) | ({"time": at * 1000} if at else {})
    ending = [event("turn/end", reason={"kind": end})] if end else []
    return [start, *(one for events in steps for one in events), *ending]


def parsed(events):
    return list(filter(None, map(event_of, events)))


def folded(events, version=4):
    session = Session(header_of(header(version=version)))
    for one in parsed(events):
        session.fold(one, 0)
    return session


def open_turn(*steps, version=4):
    return folded(turn(1, *steps, end=None), version).turn


def lines(rows):
    return b"".join(json.dumps(row).encode() + b"\n" for row in rows)


def frames(rows):
    return b"".join(zstd.compress(lines([row])) for row in rows)


def write_log(home, name, events, version=4, packed=False, **more):
    generation = f".v{version}" if version else ""
    path = home.sessions / "shop" / name / f"session{generation}.jsonl{'.zstd' * packed}"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes((frames if packed else lines)([header(name, version, **more), *events]))
    return path
