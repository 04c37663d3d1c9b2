"""Decides whether a step, a retry, a tool call or a response may go on, and notes the outcome."""

from collections.abc import Iterator

from dsh_guard.engine.events.values import CONTINUE, RESUME, WRAP_UP
from dsh_guard.engine.guards import holds, reminders
from dsh_guard.engine.guards.account import budget_of, spend_of
from dsh_guard.engine.guards.budget import (
    LAST_STEP_NOTICE,
    TASK_STOPPED_DENIAL,
    WRAP_UP_DENIAL,
    Budget,
    denial,
)
from dsh_guard.engine.guards.hooks import (
    Admit,
    BeforeCall,
    BeforeRetry,
    BeforeStep,
    Cancel,
    Deny,
    Message,
    Now,
    Reject,
    Rules,
    Wait,
)
from dsh_guard.engine.guards.notes import NOT_WOKEN, STOPPED_BY_USER
from dsh_guard.engine.guards.session import Session
from dsh_guard.engine.guards.turn import Breach, Turn
from dsh_guard.engine.limits import LIMITS, Scope
from dsh_guard.engine.phrases import Phrase, phrase

SLOW_TOOL_SECONDS = 300


def before_step(
    session: Session, turn: Turn, hook: BeforeStep, rules: Rules, now: Now
) -> Admit | Reject | Wait:
    notes, step, budget = turn.notes, len(turn.steps) + 1, budget_of(turn, rules)
    turn.answered_calls = turn.logged_calls
    if WRAP_UP in hook.sources:
        notes.last_step = step
    elif turn.task.notes.wraps_up and not turn.task.notes.stop:
        holds.wrap_up(turn, budget.before_step(spend_of(turn, rules), 0))
    breach, last = _before_step(turn, budget, rules)
    if last:  # the question comes while there is still a step to wrap up in
        so_far = last._replace(used=last.limit.measure(turn.spend(), budget.settings))
        answer = holds.standing(so_far, turn, hook, rules, now, wraps_up=True)
    else:
        answer = holds.standing(breach, turn, hook, rules, now)
    if isinstance(answer, Wait):
        return answer
    breach = None if last else answer
    if breach or turn.is_stopped or 0 < notes.last_step < step:
        # A goal answers a rejected first step with another round at once, unless it is cancelled.
        ends_goal = step == 1 and "goal" in hook.sources
        why, goes_on = _note_stop(turn, breach), _queue_goes_on(turn, breach)
        return Reject(turn.number, why, breach, goes_on, ends_goal, _job_wakes(turn))
    turn.admitted_steps = step
    turn.admit_step()
    if (allowed := turn.task.notes.allowance) and not turn.progress.streak:
        ended = turn.allowance_key(LIMITS["stalled"])
        turn.task.notes.allowance = {key: allowed[key] for key in allowed if key != ended}
    if turn.lacks_step_starts:
        turn.responding_since = now.steady
    if last:
        notes.wrapped_at = last.words()
    is_last = bool(last or notes.last_step) and WRAP_UP not in hook.sources
    messages = tuple(_messages(session, turn, budget, rules, is_last=is_last))
    return Admit(messages, _goal_phases(turn, hook))


def _before_step(turn: Turn, budget: Budget, rules: Rules) -> tuple[Breach | None, Breach | None]:
    """The limit that refuses the next step, or else the one that is announced with it."""
    if turn.notes.last_step:
        return None, None
    spend, denied_steps = spend_of(turn, rules), len(turn.notes.denied_steps)
    breach = budget.before_step(spend, denied_steps)
    if breach or not (budget.settings.wrap_up and rules.enforced):
        return breach, None
    return None, budget.after_next_step(spend, denied_steps)


def _goal_phases(turn: Turn, hook: BeforeStep) -> tuple[str, ...]:
    """dsh drops a goal when a turn breaks off. Only Continue resumes a paused or blocked one."""
    is_resumed, turn.task.awaits_resume = turn.task.awaits_resume or RESUME in hook.sources, False
    if turn.task.goal is None or turn.notes.last_step:
        return ()
    if CONTINUE in hook.sources:
        return "active", "paused", "blocked"
    return ("active",) if is_resumed else ()


def _messages(
    session: Session, turn: Turn, budget: Budget, rules: Rules, *, is_last: bool
) -> Iterator[Message]:
    """What the next step opens with."""
    step, log_format = len(turn.steps) + 1, session.header.format

    def notice(text: str, summary: str) -> Message:
        return Message(text, reminders.notice_source(reminders.PLUGIN, summary, log_format))

    for news in session.untold:
        yield notice(news, "Why a subagent stopped")
    if text := reminders.due(turn.number, step, budget.settings):
        yield Message(text, reminders.source(text, log_format))
    if rules.enforced and (text := turn.progress.notice(budget.cap(LIMITS["stalled"]))):
        what = turn.progress.repeated() or ""
        turn.notes.mark(step, "notice", phrase("Told that it is repeating {what}", what=what))
        yield notice(text, "No progress")
    if is_last:
        turn.notes.mark(step, "notice", phrase("Told that this step is its last"))
        yield notice(LAST_STEP_NOTICE, "Last step of this turn")


def before_retry(turn: Turn, hook: BeforeRetry, rules: Rules, now: Now) -> Admit | Cancel | Wait:
    turn.responding_since, was_held = None, hook in turn.held
    is_excused = was_held and turn.notes.last_step  # the answer was Wrap up, which needs this retry
    found = None if is_excused else budget_of(turn, rules).before_retry(spend_of(turn, rules))
    breach = holds.standing(found, turn, hook, rules, now)
    if isinstance(breach, Wait):
        return breach
    if breach or turn.is_stopped:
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
    found = None if notes.last_step else budget_of(turn, rules).before_call(spend)
    logged = int(number is not None)
    breach = holds.standing(found, turn, hook, rules, now, wraps_up=True, logged_calls=logged)
    if number is not None:
        answered = number - 1 if isinstance(breach, Wait) else number
        turn.answered_calls = max(turn.answered_calls or 0, answered)
    if isinstance(breach, Wait):
        return breach
    runs = not (breach or turn.is_stopped or notes.last_step)
    if number is None:
        turn.add_tool(hook.name, hook.name)
        notes.last_unlogged = hook.call_id if runs else ""
        notes.unlogged_calls += runs
        notes.unlogged_denials += not runs
    if runs:
        notes.denied_steps, notes.wrapped_at = (), None
        if number is not None and (call := turn.running.get(hook.call_id)):
            notes.undeny(number)
            call.since = now.steady
        return Admit()
    if number is not None:
        notes.deny(number)
    if breach is None:
        return Deny(None, TASK_STOPPED_DENIAL if turn.is_stopped else WRAP_UP_DENIAL)
    if (step := len(turn.steps)) not in notes.denied_steps:
        notes.denied_steps = (*notes.denied_steps[-1:], step)
    notes.wrapped_at = breach.words()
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
        return cancel(turn, holds.named(breach, turn))
    holds.note_passed(turn, holds.named(breach, turn))
    return Admit()


def while_calling(turn: Turn, now: Now) -> Admit | Wait:
    """A tool that runs long is pointed out, and never ended."""
    for call in () if turn.held else turn.running.values():  # the oldest first
        if not call.is_slow:
            if now.steady < (until := call.since + SLOW_TOOL_SECONDS):
                return Wait(until)
            call.is_slow = True
            words = phrase("“{call}” has run for over five minutes", call=call.label)
            if call.asks_user:
                words = phrase("“{call}” has waited five minutes for you in dsh", call=call.label)
            turn.notes.mark(len(turn.steps), "notice", words)
    return Admit()


def cancel(turn: Turn, breach: Breach | None) -> Cancel:
    return Cancel(turn.number, _note_stop(turn, breach), breach, _queue_goes_on(turn, breach))


def _queue_goes_on(turn: Turn, breach: Breach | None) -> bool:
    """A limit that outlasts the task would only refuse the next message too."""
    outlasts_task = breach is not None and breach.limit.scope > Scope.TASK
    return turn.task.notes.stop != STOPPED_BY_USER and not outlasts_task


def _job_wakes(turn: Turn) -> bool:
    """dsh's `maxConsecutiveWakes` does not count our wake-ups, so none of ours leads to another."""
    opening = turn.task.notes.opening
    return turn.is_goal_round or (opening is not None and opening[0] == turn.number)


def _note_stop(turn: Turn, breach: Breach | None) -> Phrase:
    if (why := turn.task.notes.stop) and turn.is_stopped:
        is_wake_up = not turn.steps and turn.session == turn.task.session
        is_its_round = turn.is_goal_round and why == STOPPED_BY_USER  # it began as the stop came
        why = turn.notes.stop or (NOT_WOKEN if is_wake_up and not is_its_round else why)
    elif breach is None:
        why = phrase("Stopped after its step to wrap up in")
    else:
        why = phrase("Stopped: {spent}", spent=breach.words())
        if breach.limit.advice:
            why = phrase("{why}. {more}", why=why, more=breach.limit.advice)
    turn.notes.stop = why
    turn.notes.mark(len(turn.steps), "limit", why)
    return why
