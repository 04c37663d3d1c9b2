"""Walks a finished turn past the same checks as a live one, under limits of our choosing."""

from collections.abc import Sequence
from typing import NamedTuple

from dsh_guard.engine.guards.budget import Breach, Limits, Spend, before_call, before_step
from dsh_guard.engine.guards.ledger import Turn
from dsh_guard.engine.guards.usage import Tokens

Trace = Sequence[Sequence[int]]
"""Per step: tool calls, fresh tokens, cached tokens."""


class Stop(NamedTuple):
    """The first refusal, the step it falls in, and the steps that would not have run."""

    breach: Breach
    step: int
    steps_past: int
    tokens_past: int


def trace_of(turn: Turn) -> list[tuple[int, int, int]]:
    return [(len(step.tools), *(step.tokens or Tokens())) for step in turn.steps]


def first_stop(
    trace: Trace, limits: Limits, cache_reads: bool = True, session_before: int = 0
) -> Stop | None:
    first: tuple[Breach, int] | None = None
    calls = tokens = denied_steps = 0
    for done, (step_calls, fresh, cached) in enumerate(trace):
        spend = Spend(done, calls, tokens, session_before + tokens, denied_steps)
        if breach := before_step(spend, limits):
            past = sum(step[1] + step[2] * cache_reads for step in trace[done:])
            return Stop(*(first or (breach, done + 1)), len(trace) - done, past)
        tokens += fresh + cached * cache_reads
        for _ in range(step_calls):
            if breach := before_call(Spend(done + 1, calls, tokens), limits):
                first = first or (breach, done + 1)
                denied_steps += 1
                break
            calls += 1
    return Stop(*first, 0, 0) if first else None
