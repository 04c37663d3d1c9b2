"""Describes the guards' turns as views."""

from dsh_guard.engine.events.text import clip, one_line
from dsh_guard.engine.events.usage import Usage
from dsh_guard.engine.events.values import CONTINUE, RESUME, WRAP_UP, GoalEnded, GoalSet
from dsh_guard.engine.guards.account import budget_of, spend_of
from dsh_guard.engine.guards.budget import Budget
from dsh_guard.engine.guards.family import Family
from dsh_guard.engine.guards.hooks import Now, Rules
from dsh_guard.engine.guards.judge import tool_line
from dsh_guard.engine.guards.notes import NOT_WOKEN, STOPPED_BY_USER, Mark
from dsh_guard.engine.guards.session import Session
from dsh_guard.engine.guards.turn import Step, Turn
from dsh_guard.engine.limits import LIMITS, METERED, Counting
from dsh_guard.engine.money.tally import Tally
from dsh_guard.engine.phrases import Phrase, filled, phrase
from dsh_guard.engine.views.meters import lack
from dsh_guard.engine.views.shapes import (
    COMPLETED,
    GOAL_OPEN,
    GOAL_UNMET,
    INTERRUPTED,
    WRAPPED_UP,
    WRAPPED_UP_LATER,
    DayView,
    Gap,
    GaugedView,
    HoldView,
    Lack,
    MeterView,
    StepView,
    TurnView,
)

LIVE_STEPS = 120
LIVE_CALLS = 150
SHOWN_CHARS = 300
_OPENED = {
    CONTINUE: phrase("You asked it to continue"),
    WRAP_UP: phrase("You asked it to wrap up"),
    RESUME: phrase("Resumed, since the last response broke off"),
}


def turn_view(session: Session, turn: Turn, newest_steps: int | None = None) -> TurnView:
    """The timeline and its reminders cover the `newest_steps`, or all."""
    notes, spend, header = turn.notes, turn.spend(), session.header
    shown = turn.steps[-newest_steps:] if newest_steps else turn.steps
    marks: list[Mark] = [
        {"step": number, "kind": "reminder", "words": phrase("Reminded to wrap up")}
        for number, step in enumerate(shown, len(turn.steps) - len(shown) + 1)
        if step.reminded
    ]
    marks += [
        {"step": steer.step, "kind": "steer", "words": phrase("Steered on")}
        for steer in turn.steers
    ]
    if turn.opener:
        marks.append({"step": 1, "kind": "steer", "words": _OPENED[turn.opener]})
    stop = _stop_of(turn)
    if stop and stop == turn.task.notes.stop and (jobs := turn.task.notes.jobs):
        running = phrase("These jobs run on: {jobs}", jobs=", ".join(jobs))
        stop = phrase("{why}. {more}", why=stop, more=running)
    return {
        "session": session.id,
        "turn": turn.number,
        "parent": notes.parent or ((header.parent, 0) if header.parent else None),
        "project": header.cwd,
        "title": session.label or session.title or turn.request[:80],
        "model": turn.model,
        "started": turn.started,
        "ended": turn.ended,
        "steps": spend.steps,
        "calls": spend.calls,
        "denied": spend.denied,
        "fresh": spend.fresh,
        "cached": spend.cached,
        "unreported": turn.unreported_steps,
        "compaction": turn.compaction_tokens,
        "steers": len(turn.steers),
        "timeline": [_step_view(step) for step in shown],
        "marks": sorted([*marks, *notes.marks], key=lambda mark: mark["step"]),
        "end": turn.end,
        "outcome": stop or _outcome(turn),
        "stopped": stop not in (None, NOT_WOKEN),
        "task": turn.task.id,
        "cut_short": turn.was_cut_short,
        "request": one_line(turn.request, SHOWN_CHARS),
        "is_goal_round": turn.is_goal_round,
        "activity": turn.activity[-LIVE_CALLS:] if newest_steps else turn.activity,
        "todos": turn.todos,
        "last_words": clip(turn.last_words, 2 * SHOWN_CHARS),
    }


def gauged_view(
    family: Family, session: Session, turn: Turn, rules: Rules, newest_steps: int | None = None
) -> GaugedView:
    enforced, rules = family.rules_for(session, rules).enforced, _as_it_ran(turn, rules)
    loop, budget, spend = rules.settings.loop, budget_of(turn, rules), spend_of(turn, rules)
    settings = budget.settings
    is_converted = settings.currency != rules.tariff.currency
    own = [limit.name for limit in METERED if limit.key in settings.project_row]
    task, day = turn.task, rules.day
    unpriced = bool(task.tally.cost(rules.tariff).unpriced)
    return {
        **turn_view(session, turn, newest_steps),
        "used": {limit.name: limit.measure(spend, settings) for limit in METERED},
        "limits": {
            limit.name: None if limit.in_money and is_converted else budget.cap(limit)
            for limit in METERED
        },
        "max_steers": loop.max_continuations if loop.enabled else None,
        "remind_after": settings.max_steps if settings.enabled else None,
        "enforced": enforced,
        "currency": rules.tariff.currency,
        "unpriced": unpriced,
        "lacks": {
            "tokens": lack(False, _lacks_tokens(turn, settings)),
            "task_cost": lack(unpriced, task.notes.unreported),
            "day_cost": lack(day.tally.cost(rules.tariff).unpriced, day.notes.unreported),
            "session_tokens": lack(False, session.unreported_before or turn.unreported_steps),
        },
        "project_limits": (settings.project, own),
    }


def meter_view(family: Family, session: Session, turn: Turn, rules: Rules, now: Now) -> MeterView:
    budget, calls = budget_of(turn, _as_it_ran(turn, rules)), list(reversed(turn.running.values()))
    asking = [call for call in calls if call.asks_user and not turn.held]
    is_current = turn is session.turn and session.id in family.sessions
    cost = turn.tally.cost(rules.tariff).plus(Tally.of(turn.notes.judge_charges).cost(rules.tariff))
    return {
        **gauged_view(family, session, turn, rules, LIVE_STEPS),
        "cost": (cost.amount, cost.unpriced),
        "offer": {limit.name: budget.offer(limit) for limit in METERED},
        "delegated": (turn.notes.delegated or Usage()).counted(budget.settings.count_cache_reads),
        "judge_tokens": sum(charge.usage.counted() for charge in turn.notes.judge_charges),
        "tool": calls[0].label if calls else "",
        "slow_tool": next(
            (call.label for call in calls if call.is_slow and not call.asks_user), ""
        ),
        "asks": next((call.label for call in asking), ""),
        "has_asked_long": any(call.is_slow for call in asking),
        "repeated": turn.progress.repeated(),
        "step_started": turn.steps[-1].started if turn.steps else turn.started,
        "judging": family.is_judging(session) and turn.end is None,
        "hold": _hold_view(turn, now),
        "paused": session.paused,
        "day_warning": turn.notes.day_warning,
        "is_newest": turn is session.turn,
        "goes_on": is_current and bool(turn.end) and turn.task in family.tasks_under_way(turn),
        "awaits_round": is_current and turn.awaits_round,
        "resumes_at": turn.resumes_at and now.wall + turn.resumes_at - now.steady,
        "max_seconds": budget.response_seconds(),
        "responding_since": turn.attempt.started if turn.attempt else None,
    }


def gap_of(turn: Turn, rules: Rules) -> Gap | None:
    route = turn.provider, turn.model
    if not (turn.model and rules.settings.budget.limits_money) or rules.tariff.lacks_listing(route):
        return None
    if rules.tariff.card(route) and not turn.lacks_usage:
        return None
    lacks: Lack = "usage" if turn.lacks_usage else "price"
    return {"provider": turn.provider, "model": turn.model, "lacks": lacks}


def day_view(rules: Rules) -> DayView:
    cost, notes = rules.day.tally.cost(rules.tariff), rules.day.notes
    return {
        "currency": rules.tariff.currency,
        "amount": cost.amount,
        "unpriced": bool(cost.unpriced),
        "cap": Budget(rules.settings.budget, notes.allowance).cap(LIMITS["day_cost"]),
        "end": notes.end,
        "unreported": notes.unreported,
    }


def _lacks_tokens(turn: Turn, counting: Counting) -> bool:
    root, is_shared = turn.root or turn, LIMITS["tokens"].shared(counting)
    others = is_shared and (root.unreported_steps or root.notes.delegated_unreported)
    return bool(turn.unreported_steps or others)


def _as_it_ran(turn: Turn, rules: Rules) -> Rules:
    """An ended turn keeps its limits, while its costs follow the prices."""
    return rules._replace(settings=turn.settings) if turn.end and turn.settings else rules


def _hold_view(turn: Turn, now: Now) -> HoldView | None:
    if turn.hold is None:
        return None
    breach, _, until, wraps_up, in_page = turn.hold
    return {
        "limit": breach.limit.name,
        "words": breach.words(),
        "until": now.wall + until - now.steady,
        "wraps_up": wraps_up,
        "id": turn.hold.id,
        "in_page": in_page,
    }


def _step_view(step: Step) -> StepView:
    if step.usage is None:
        return None, None, tool_line(step.labels)
    return step.usage.fresh, step.usage.cache_read, tool_line(step.labels)


def _stop_of(turn: Turn) -> Phrase | None:
    """Stop now finds no step to cancel between two rounds, and shows only as the goal's pause."""
    if turn.end == "blocked" and turn.has_wrapped_up:
        return None
    if turn.notes.stop and turn.end in ("blocked", "aborted"):
        return turn.notes.stop
    is_paused = turn.goal_is_off and isinstance(turn.goal, GoalEnded) and turn.goal.how == "paused"
    stop = turn.notes.stop if turn.steps else turn.task.notes.stop
    return stop if is_paused and stop == STOPPED_BY_USER else None


def _outcome(turn: Turn) -> Phrase | None:
    match turn.end:
        case None:
            return None
        case "completed":
            return _completion(turn)
        case "blocked" if turn.has_wrapped_up:
            return _completion(turn)
        case "blocked":
            return phrase("Blocked by a guard or plugin")
        case "aborted" if turn.end_detail:
            return phrase("Cancelled: {detail}", detail=turn.end_detail)
        case "aborted" if isinstance(turn.goal, GoalEnded) and turn.goal.how == "paused":
            return GOAL_UNMET["paused"]  # which makes dsh cancel the round
        case "aborted":
            return phrase("Cancelled in dsh")
        case "error":
            return phrase("Failed: {detail}", detail=turn.end_detail)
        case "max-tokens":
            return phrase("Cut off by the model's output cap")
        case "interrupted":
            return INTERRUPTED
    return phrase("Ended: {detail}", detail=turn.end or "")


def _completion(turn: Turn) -> Phrase:
    """dsh calls a turn completed whenever the model stops.

    A wrap-up pauses the goal, so it is reported before the pause.
    """
    match turn.goal:
        case GoalEnded(how="reached") if turn.goal_is_off:
            return COMPLETED
        case GoalEnded(how="blocked" | "spent" as how, reason=reason) if turn.goal_is_off:
            return filled(GOAL_UNMET[how], reason=reason)
        case _ if turn.notes.wrapped_at:
            return filled(WRAPPED_UP, spent=turn.notes.wrapped_at)
        case _ if turn.opener == WRAP_UP and len(turn.steps) == 1:  # or the user went on
            return WRAPPED_UP_LATER
        case GoalEnded(how=ended, reason=reason) if ended != "reached":
            return filled(GOAL_UNMET[ended], reason=reason)
        case GoalSet():
            return GOAL_OPEN
    return COMPLETED
