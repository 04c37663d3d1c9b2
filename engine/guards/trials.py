"""A steer trial: what the model would do if it were steered at a past ending."""

from typing import TypedDict

from dsh_guard.engine.events.reading import event_of
from dsh_guard.engine.events.text import clean
from dsh_guard.engine.events.values import Called
from dsh_guard.engine.guards.calls import Call
from dsh_guard.engine.guards.judge import (
    Place,
    Reply,
    Route,
    Verdict,
    error_of,
    undecided,
    verdict_of,
)
from dsh_guard.engine.phrases import phrase

MAX_TOKENS = 2000
SECONDS = 180
SHOWN_CHARS = 2000
_ASKS_USER = "ask_user_question"


class Scene(TypedDict):
    """What History knows of an ending."""

    place: Place
    route: Route
    tokens: int | None
    """The size of the conversation by then, if its provider said."""
    has_log: bool
    steered: bool
    nudged: bool
    """The user's next message only asked to continue."""


def reaction_of(reply: Reply, seconds: float) -> Verdict:
    """Its `value` is whether the model acts, and its `answer` the calls and then the words.

    Asking the user is staying put, also when it is done with a tool.
    """
    listed = reply.calls if isinstance(reply.calls, list) else []
    events = (event_of({"type": "tool/call", "data": data}) for data in listed)
    calls = [Call.of(event, 0, 0) for event in events if isinstance(event, Called)]
    verdict, words = verdict_of(reply, seconds), clean(reply.text, SHOWN_CHARS).strip()
    verdict["answer"] = "\n".join([*(f"→ {call.label}" for call in calls), words]).strip()
    if (error := error_of(reply)) is not None:
        verdict["cause"] = phrase("The trial failed: {error}", error=error)
    elif reply.finish == "max-tokens" and not calls:
        verdict["cause"] = undecided(MAX_TOKENS)
    else:
        verdict["value"] = any(call.name != _ASKS_USER for call in calls)
        verdict["cause"] = None
    return verdict
