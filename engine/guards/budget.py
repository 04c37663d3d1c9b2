"""The hard limits: whether the next step or tool call fits what a turn has already spent."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from dsh_guard.engine.phrases import Phrase, phrase
from dsh_guard.engine.settings.schema import TurnBudget

LimitName = Literal["steps", "calls", "tokens", "session_tokens", "seconds"]
LAST_STEP_NOTICE = (
    "[turn-budget] This is the last step of this turn, and tool calls in it will be denied. "
    "Answer now: say what is done, what is left, and how to pick it up."
)


class Spend(NamedTuple):
    """`denied_steps` counts the steps that had a call denied since a call last ran."""

    steps: int
    calls: int
    tokens: int
    session_tokens: int = 0
    denied_steps: int = 0


class Limits(NamedTuple):
    steps: int | None
    calls: int | None
    tokens: int | None
    session_tokens: int | None = None
    wrap_up: bool = False

    @classmethod
    def of(cls, budget: TurnBudget, allowance: Mapping[str, int] | None = None) -> "Limits":
        def raised(name: str, limit: int | None) -> int | None:
            return limit + allowance.get(name, 0) if limit and allowance else limit

        return cls(
            raised("steps", budget.max_steps_per_turn),
            raised("calls", budget.max_tool_calls_per_turn),
            raised("tokens", budget.max_provider_tokens_per_turn),
            raised("session_tokens", budget.max_provider_tokens_per_session),
            budget.wrap_up,
        )


class Breach(NamedTuple):
    name: LimitName
    used: int
    limit: int

    def words(self) -> Phrase:
        used, limit = self.used, self.limit
        match self.name:
            case "steps":
                return phrase("{used:,} of {limit:,} steps", used=used, limit=limit)
            case "calls":
                return phrase("{used:,} of {limit:,} tool calls", used=used, limit=limit)
            case "tokens":
                return phrase("{used:,} of {limit:,} tokens", used=used, limit=limit)
            case "session_tokens":
                return phrase("{used:,} of {limit:,} session tokens", used=used, limit=limit)
            case "seconds":
                return phrase("one response ran past {limit:,} s", limit=limit)

    def denial(self) -> str:
        """What the model reads in place of a denied call's result."""
        key = "maxToolCallsPerTurn" if self.name == "calls" else "maxStepsPerTurn"
        return (
            f"[turn-budget] Not run: this turn has reached its limit ({key}: {self.limit}). "
            "Call no more tools. Answer now with what is done and what is left."
        )


def before_step(spend: Spend, limits: Limits) -> Breach | None:
    if limits.session_tokens is not None and spend.session_tokens >= limits.session_tokens:
        return Breach("session_tokens", spend.session_tokens, limits.session_tokens)
    if limits.steps is not None and spend.steps >= limits.steps:
        return Breach("steps", spend.steps, limits.steps)
    if limits.tokens is not None and spend.tokens >= limits.tokens:
        return Breach("tokens", spend.tokens, limits.tokens)
    # One step may follow a denial, so that the model can answer. It called a tool instead.
    return _out_of_calls(spend, limits) if spend.denied_steps > 1 else None


def before_call(spend: Spend, limits: Limits) -> Breach | None:
    """`spend.steps` includes the open step; `spend.calls` leaves out this call."""
    if limits.wrap_up and limits.steps is not None and spend.steps >= limits.steps:
        return Breach("steps", spend.steps, limits.steps)
    return _out_of_calls(spend, limits)


def before_next_call(spend: Spend, limits: Limits) -> Breach | None:
    """Whether another step, or a tool call in it, would be refused."""
    return before_step(spend, limits) or before_call(spend._replace(steps=spend.steps + 1), limits)


def next_step_is_last(spend: Spend, limits: Limits) -> bool:
    after_denial = spend.denied_steps > 0 and _out_of_calls(spend, limits) is not None
    return after_denial or spend.steps + 1 == limits.steps


def _out_of_calls(spend: Spend, limits: Limits) -> Breach | None:
    if limits.calls is not None and spend.calls >= limits.calls:
        return Breach("calls", spend.calls, limits.calls)
    return None
