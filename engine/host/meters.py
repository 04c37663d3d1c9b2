"""Describes a guarded turn to the engine's clients."""

from dsh_guard.engine.guards.budget import Limits
from dsh_guard.engine.guards.ledger import Turn
from dsh_guard.engine.guards.usage import Tokens
from dsh_guard.engine.host.policy import Policy
from dsh_guard.engine.host.session import Session
from dsh_guard.engine.views import MeterView, TurnView, turn_view

LIVE_STEPS = 120
_LIMITS = ("steps", "calls", "tokens", "session_tokens")


def guarded_view(session: Session, turn: Turn, newest_steps: int | None = None) -> TurnView:
    """The log's account of the turn, with what the guards did to it."""
    notes = session.notes
    view = turn_view(session.ledger, turn, newest_steps)
    view["parent"] = notes.parent or view["parent"]
    view["denied"] = notes.denied_through(turn.calls)
    view["calls"] -= view["denied"] + len(session.held_calls)
    view["marks"] = sorted(view["marks"] + notes.marks, key=lambda mark: mark["step"])
    if notes.stop and turn.end in ("blocked", "aborted"):
        view["outcome"], view["stopped"] = notes.stop, True
    return view


def meter_view(session: Session, turn: Turn, policy: Policy) -> MeterView:
    settings = policy.settings(session)
    budget, loop = settings.budget, settings.loop
    spend, limits = session.spend(turn, budget), session.limits(turn, budget)
    delegated = session.state.delegated.get(turn.number, Tokens())
    return {
        **guarded_view(session, turn, LIVE_STEPS),
        "used": {name: getattr(spend, name) for name in _LIMITS},
        "limits": {name: getattr(limits, name) for name in _LIMITS},
        "offer": _offer(Limits.of(budget)),
        "delegated": delegated.counted(budget.count_cache_reads),
        "judge_tokens": session.notes.judge_tokens,
        "max_steers": loop.max_continuations if loop.enabled else None,
        "remind_after": budget.max_steps if budget.enabled else None,
        "tool": next(reversed(turn.running.values()), ""),
        "step_started": turn.steps[-1].started if turn.steps else turn.started,
        "judging": session.judging,
        "hold": session.hold,
        "enforced": policy.enforces(session),
        "paused": session.state.paused,
    }


def _offer(limits: Limits) -> dict[str, int]:
    """What one Allow more grants: half of a per-turn limit, or a tenth of the session's."""
    parts = dict.fromkeys(_LIMITS, 2) | {"session_tokens": 10}
    return {name: -(-(getattr(limits, name) or 0) // part) for name, part in parts.items()}
