"""Decides whether a step, a retry, a tool call or a response may go on, and notes the outcome."""

from collections.abc import Mapping

from dsh_guard.engine.guards import reminders
from dsh_guard.engine.guards.budget import LAST_STEP_NOTICE, TASK_STOPPED_DENIAL, Budget, denial
from dsh_guard.engine.guards.hooks import (
    Admit,
    BeforeCall,
    BeforeRetry,
    BeforeStep,
    Cancel,
    Deny,
    Hook,
    Message,
    Now,
    Reject,
    Rules,
    Wait,
)
from dsh_guard.engine.guards.notes import NOT_WOKEN, STOPPED_BY_USER
from dsh_guard.engine.guards.session import Session
from dsh_guard.engine.guards.turn import Breach, Hold, Turn
from dsh_guard.engine.limits import LIMITS, METERED, Scope
from dsh_guard.engine.phrases import Phrase, phrase

SLOW_TOOL_SECONDS = 300


def budget_of(turn: Turn, rules: Rules) -> Budget:
    return Budget(rules.settings.budget, turn.allowance(rules.settings.budget))


def before_step(
    session: Session, turn: Turn, hook: BeforeStep, rules: Rules, now: Now
) -> Admit | Reject | Wait:
    notes, step, budget = turn.notes, len(turn.steps) + 1, budget_of(turn, rules)
    turn.answered_calls = turn.logged_calls
    found = budget.before_step(turn.spend(), len(notes.denied_steps))
    breach = _standing(found, turn, hook, rules, now)
    if isinstance(breach, Wait):
        return breach
    if breach or turn.task.notes.stop:
        # A goal answers a rejected first step with another round at once, unless it is cancelled.
        ends_goal = step == 1 and "goal" in hook.sources
        return Reject(
            turn.number, _note_stop(turn, breach), breach, _queue_goes_on(turn), ends_goal
        )
    turn.admitted_steps = step
    turn.admit_step()
    if (allowed := turn.task.notes.allowance) and not turn.progress.streak:
        ended = turn.allowance_key(LIMITS["stalled"])
        turn.task.notes.allowance = {key: allowed[key] for key in allowed if key != ended}
    if turn.lacks_step_starts:
        turn.responding_since = now.steady
    messages, log_format = [], session.header.format
    if text := reminders.due(turn.number, step, budget.settings):
        messages.append(Message(text, reminders.source(text, log_format)))
    if rules.enforced and (text := turn.progress.notice(budget.cap(LIMITS["stalled"]))):
        messages.append(_notice(text, "No progress", log_format))
        what = turn.progress.repeated() or ""
        notes.mark(step, "notice", phrase("Told that it is repeating {what}", what=what))
    wraps_up = budget.settings.wrap_up and rules.enforced
    if wraps_up and budget.next_step_is_last(turn.spend(), len(notes.denied_steps)):
        messages.append(_notice(LAST_STEP_NOTICE, "Last step of this turn", log_format))
        notes.mark(step, "notice", phrase("Told that this step is its last"))
    return Admit(tuple(messages))


def before_retry(turn: Turn, hook: BeforeRetry, rules: Rules, now: Now) -> Admit | Cancel | Wait:
    turn.responding_since, was_held = None, hook in turn.held
    breach = _standing(budget_of(turn, rules).before_retry(turn.spend()), turn, hook, rules, now)
    if isinstance(breach, Wait):
        return breach
    if breach or turn.task.notes.stop:
        return cancel(turn, breach)
    turn.responding_since = now.steady
    if was_held and turn.attempt:
        turn.attempt.started = now.wall
    return Admit()


def before_call(turn: Turn, hook: BeforeCall, rules: Rules, now: Now) -> Admit | Deny | Wait:
    notes, number = turn.notes, turn.call_numbers.get(hook.call_id)
    if number is None and hook.call_id and hook.call_id == notes.last_unlogged:
        return Admit()  # asked again after a reconnect, and counted already
    spend = turn.spend(before_call=number)._replace(task_steps=turn.place_in_task)
    found = budget_of(turn, rules).before_call(spend)
    breach = _standing(found, turn, hook, rules, now, logged_calls=int(number is not None))
    if number is not None:
        answered = number - 1 if isinstance(breach, Wait) else number
        turn.answered_calls = max(turn.answered_calls or 0, answered)
    if isinstance(breach, Wait):
        return breach
    runs = not (breach or turn.task.notes.stop)
    if number is None:
        turn.add_tool(hook.name, hook.name)
        notes.last_unlogged = hook.call_id if runs else ""
        notes.unlogged_calls += runs
        notes.unlogged_denials += not runs
    if runs:
        notes.denied_steps = ()
        if number is not None and (call := turn.running.get(hook.call_id)):
            notes.undeny(number)
            call.since = now.steady
        return Admit()
    if number is not None:
        notes.deny(number)
    if breach is None:
        return Deny(None, TASK_STOPPED_DENIAL)
    if (step := len(turn.steps)) not in notes.denied_steps:
        notes.denied_steps = (*notes.denied_steps[-1:], step)
    notes.mark(step, "denied", phrase("Tool call denied: {spent}", spent=breach.words()))
    return Deny(breach, denial(breach))


def while_responding(turn: Turn, rules: Rules, now: Now) -> Admit | Cancel | Wait:
    since, budget = turn.responding_since, budget_of(turn, rules)
    if since is None or turn.notes.stop:
        return Admit()
    spend = turn.spend()._replace(response_ms=round((now.steady - since) * 1000))
    breach = budget.during_response(spend)
    if breach is None:
        seconds = budget.response_seconds()
        return Wait(since + seconds) if seconds else Admit()
    if rules.enforced:
        return cancel(turn, _named(breach, turn))
    _note_passed(turn, _named(breach, turn))
    return Admit()


def while_calling(turn: Turn, now: Now) -> Admit | Wait:
    """A tool that runs long is pointed out, and never ended."""
    for call in () if turn.held else turn.running.values():  # the oldest first
        if not call.is_slow:
            if now.steady < (until := call.since + SLOW_TOOL_SECONDS):
                return Wait(until)
            call.is_slow = True
            words = phrase("“{call}” has run for over five minutes", call=call.label)
            turn.notes.mark(len(turn.steps), "notice", words)
    return Admit()


def allow(turn: Turn, amounts: Mapping[str, int], rules: Rules) -> None:
    """If the turn has overshot a limit, the amount counts from what it spent, so all is usable."""
    spend, budget = turn.spend(), budget_of(turn, rules)
    for limit in METERED:
        if limit.name in amounts and (cap := budget.cap(limit)):
            overshoot = max(0, limit.measure(spend, budget.settings) - cap)
            notes = turn.task.notes if limit.spans_turns else turn.notes
            key = turn.allowance_key(limit)
            more = notes.allowance.get(key, 0) + overshoot + amounts[limit.name]
            notes.allowance = {**notes.allowance, key: more}
    turn.notes.declined = (turn.root or turn).notes.declined = False
    turn.notes.mark(len(turn.steps), "allowed", phrase("You allowed more"))


def release(turn: Turn, hook: Hook) -> None:
    turn.held.pop(hook, None)
    if not turn.held:
        turn.hold = None


def cancel(turn: Turn, breach: Breach | None) -> Cancel:
    return Cancel(turn.number, _note_stop(turn, breach), breach, _queue_goes_on(turn))


def _notice(text: str, summary: str, log_format: int) -> Message:
    source = reminders.plugin_source(reminders.PLUGIN, log_format)
    return Message(text, source | {"form": "notice", "summary": summary})


def _queue_goes_on(turn: Turn) -> bool:
    return turn.task.notes.stop != STOPPED_BY_USER


def _note_stop(turn: Turn, breach: Breach | None) -> Phrase:
    if why := turn.task.notes.stop:
        is_wake_up = not turn.steps and turn.session == turn.task.session
        why = turn.notes.stop or (NOT_WOKEN if is_wake_up else why)
    else:
        assert breach is not None
        why = phrase("Stopped: {spent}", spent=breach.words())
        if breach.limit.advice:
            why = phrase("{why}. {more}", why=why, more=breach.limit.advice)
    turn.notes.stop = why
    turn.notes.mark(len(turn.steps), "limit", why)
    return why


def _named(breach: Breach, turn: Turn) -> Breach:
    """With what was repeated, for the limits that are about that."""
    if breach.limit.scope is Scope.STREAK:
        return breach._replace(repeated=turn.progress.repeated())
    if breach.limit is LIMITS["repeating"] and turn.repeating:
        return breach._replace(repeated=phrase("“{text}”", text=turn.repeating))
    return breach


def _standing(
    breach: Breach | None, turn: Turn, hook: Hook, rules: Rules, now: Now, logged_calls: int = 0
) -> Breach | Wait | None:
    """Applies `onLimit`: the breach stands, is let pass, or waits for the user's answer."""
    if turn.task.notes.stop:  # nothing is left to ask about
        release(turn, hook)
        return breach
    budget, breach = rules.settings.budget, breach and _named(breach, turn)
    if breach and not rules.enforced:
        _note_passed(turn, breach)
        breach = None
    owner = turn.root if turn.root and breach and breach.limit.shared(budget) else turn
    if breach and budget.on_limit == "ask" and rules.can_ask and not owner.notes.declined:
        until = now.steady + budget.ask_seconds
        if turn.hold and (turn.hold.breach.limit, turn.hold.breach.cap) == (
            breach.limit,
            breach.cap,
        ):
            until = turn.hold.until
        if now.steady < until:
            turn.hold, turn.held[hook] = Hold(breach, until), logged_calls
            return Wait(until)
        owner.notes.declined = True
    release(turn, hook)
    return breach


def _note_passed(turn: Turn, breach: Breach) -> None:
    if breach.limit.name not in turn.notes.passed:
        turn.notes.passed += (breach.limit.name,)
        words = phrase("Limit reached but not enforced: {spent}", spent=breach.words())
        turn.notes.mark(len(turn.steps), "limit", words)
