"""Step reminders: when one is due, what it says, and the invariant that a logged one must meet."""

import re
from typing import Any

from dsh_guard.engine.settings.schema import TurnBudget

PLUGIN = "turn-budget"
_LINE = (
    "[turn-budget] turn={turn} step={step} exceeds the {budget}-step budget. "
    "Wrap up the remaining work now: prefer one decisive action and finish the turn."
)
_PATTERN = re.compile(re.sub(r"\\\{\w+\\\}", r"(\\d{1,18})", re.escape(_LINE)))


def due(turn: int, step: int, budget: TurnBudget) -> str | None:
    past = step - budget.max_steps
    if budget.enabled and past > 0 and (past - 1) % budget.remind_every == 0:
        return _LINE.format(turn=turn, step=step, budget=budget.max_steps)
    return None


def is_reminder(text: str) -> bool:
    return _PATTERN.fullmatch(text) is not None


def plugin_source(plugin: str, log_format: int) -> dict[str, Any]:
    """How a plugin signs a message. The wrong shape fails the turn, or a later migration."""
    return {"kind": f"plugin:{plugin}"} if log_format >= 4 else {"kind": "plugin", "plugin": plugin}


def notice_source(plugin: str, summary: str, log_format: int) -> dict[str, Any]:
    return plugin_source(plugin, log_format) | {"form": "notice", "summary": summary}


def source(text: str, log_format: int) -> dict[str, Any]:
    sections = [{"name": PLUGIN, "text": text}]
    return plugin_source(PLUGIN, log_format) | {"form": "snapshot", "sections": sections}


def fault(logged: object, text: str, log_format: int, turn: int, step: int) -> str | None:
    """How a reminder logged in `step` of `turn` breaks the invariant, if it does."""
    found = _PATTERN.fullmatch(text)
    if not found:
        return "its text is not the reminder line"
    if logged != source(text, log_format):
        return f"its source is not the snapshot shape of log format {log_format}"
    named_turn, named_step, budget = map(int, found.groups())
    if (named_turn, named_step) != (turn, step):
        return f"it names turn {named_turn} step {named_step}, not the open step"
    if step <= budget:
        return f"it is within its {budget}-step budget"
    return None
