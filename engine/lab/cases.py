"""Turn endings with the user's labels."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from dsh_guard.engine.events.reading import KEPT_TODOS
from dsh_guard.engine.events.text import KEPT_TEXT_CHARS, clean
from dsh_guard.engine.guards import judge
from dsh_guard.engine.guards.judge import KEPT_REQUEST_CHARS, KEPT_STEPS, MAX_TOOLS_CHARS, Ending
from dsh_guard.engine.phrases import GuardError, phrase

MAX_CASES = 2000
Label = Literal["continue", "finished"]
Origin = Literal["example", "live", "history", "pasted", "imported"]


@dataclass
class Case:
    ending: Ending
    label: Label | None
    origin: Origin
    model_labelled: bool = False

    @cached_property
    def id(self) -> str:
        return judge.id_of(self.ending)

    @cached_property
    def asks_user(self) -> bool:
        return judge.asks_user(self.ending["text"])

    @property
    def is_example(self) -> bool:
        return self.origin == "example"


def ending_from(
    request: str,
    tools: Sequence[str],
    text: str,
    steps: int = 0,
    failed: Sequence[str] = (),
    todos: Sequence[str] = (),
) -> Ending:
    """An ending within the bounds of a live one. Its last step is the text, with no tool call."""
    count = len(tools) + (not tools or bool(tools[-1]))

    def by_step(lines: Sequence[str]) -> list[str]:
        padded = [*lines, *[""] * count][:count]
        return [clean(line)[:MAX_TOOLS_CHARS] for line in padded[-KEPT_STEPS:]]

    ending: Ending = {
        "request": clean(request.strip(), KEPT_REQUEST_CHARS),
        "steps": max(steps, count),
        "tools": by_step(tools),
        "text": clean(text, KEPT_TEXT_CHARS),
    }
    return judge.with_evidence(ending, by_step(failed), list(map(clean, todos[:KEPT_TODOS])))


def names_in(text: str) -> list[str]:
    """Of tools, as people type them."""
    return [name.strip() for name in re.split("[,，、;；|\n]", text) if name.strip()]


def too_many() -> GuardError:
    return GuardError(phrase("The lab holds up to {most:,} cases.", most=MAX_CASES))
