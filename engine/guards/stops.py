"""What follows from a stop: what else ends with it, and who is told why."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

from dsh_guard.engine.events.values import WRAP_UP
from dsh_guard.engine.guards import enforcement
from dsh_guard.engine.guards.account import budget_of, spend_of
from dsh_guard.engine.guards.hooks import EndWorkflows, Order, PauseGoal, Reject, Rules, Stop, Tell
from dsh_guard.engine.guards.notes import STOPPED_BY_USER
from dsh_guard.engine.guards.session import Session
from dsh_guard.engine.guards.task import Task
from dsh_guard.engine.guards.turn import Turn
from dsh_guard.engine.limits import LIMITS, Scope
from dsh_guard.engine.phrases import Phrase, phrase, render, sentences

GO_ON = phrase("Type /guard continue to go on.")
MORE = phrase("Type /guard more to allow more and go on.")
NEXT_ROUND = phrase("The goal goes on with its next round.")


def follow_up(
    sessions: Iterable[Session], session: Session, turn: Turn, stop: Stop
) -> Iterator[Order]:
    """Some limits reach further than the turn that met them."""
    breach, task = stop.breach, turn.task
    is_own_stop = turn.opener == WRAP_UP and turn.notes.stop != task.notes.stop
    if task.notes.stop and not is_own_stop:  # it has been told of already
        return
    if _ends_wrapped_task(turn) and not (breach and breach.limit.stops_task):
        return  # `on_ending` tells of it
    if breach is None:
        words = phrase("dsh-guard stopped this turn after its step to wrap up in.")
        yield _row(session, words, GO_ON)
        return
    # The page shortens a row, so what was repeated comes after the advice.
    limit, spent = breach.limit, breach._replace(repeated=None).words()
    if limit.stops_task:
        words = phrase("dsh-guard stopped this task at {spent}.", spent=spent)
        advice = MORE if limit.scope > Scope.TASK else GO_ON
        yield from _stop_task(
            sessions, turn.task, stop.why, words, advice, wakes=stop.queue_goes_on
        )
        return
    words = phrase("dsh-guard stopped this turn at {spent}.", spent=spent)
    if limit.scope is Scope.RESPONSE:
        words = phrase("dsh-guard stopped this turn: {spent}.", spent=spent)
    advice = GO_ON
    if limit.scope is Scope.STREAK:
        yield Order(session.id, PauseGoal())
    elif limit.scope > Scope.TASK:
        advice = MORE
    elif turn.pursues_goal and isinstance(stop, Reject) and not stop.ends_goal:
        advice = NEXT_ROUND
    elif limit is LIMITS["repeating"]:
        advice = phrase("Type /compact, then /guard continue, or the loop will probably return.")
    repeated = [phrase("It was repeating {what}.", what=breach.repeated)] if breach.repeated else []
    yield _row(session, words, advice, *repeated)


def by_user(sessions: Collection[Session], task: Task) -> Iterator[Order]:
    for member in sessions:
        turn = member.turn
        if turn and turn.task is task and turn.awaits_round and turn.end == "completed":
            turn.notes.stop = STOPPED_BY_USER
    words = phrase("dsh-guard stopped this task, as you asked.")
    return _stop_task(sessions, task, STOPPED_BY_USER, words)


def on_closing(
    sessions: Iterable[Session], session: Session, turn: Turn, rules: Rules
) -> Iterator[Order]:
    """A turn that was made to wrap up looks finished in dsh, and may have been its task's last."""
    spent, task = turn.notes.wrapped_at, turn.task
    if spent is None or task.notes.stop:
        return
    breach = budget_of(turn, rules).before_step(spend_of(turn, rules), 0)
    is_last = task.notes.wraps_up or (breach and breach.limit.stops_task and rules.enforced)
    if is_last and session.id == task.session:
        yield from _close_task(sessions, turn, spent)
    else:
        words = phrase("dsh-guard had this turn wrap up at {spent}.", spent=spent)
        goal_goes_on = turn.pursues_goal and not (turn.notes.last_step or turn.end)
        yield _row(session, words, NEXT_ROUND if goal_goes_on else GO_ON)


def on_ending(sessions: Iterable[Session], turn: Turn) -> Iterator[Order]:
    """The user's Wrap up ends the task even if dsh cancels that step, which asks no hook."""
    if (spent := turn.notes.wrapped_at) and _ends_wrapped_task(turn):
        yield from _close_task(sessions, turn, spent)


def _ends_wrapped_task(turn: Turn) -> bool:
    task = turn.task
    is_roots_step = bool(turn.notes.wrapped_at) and turn.session == task.session
    return is_roots_step and task.notes.wraps_up and not task.notes.stop


def for_wrap_up(turn: Turn) -> Iterator[Order]:
    """Not before a round's first step, which dsh refuses once its goal is being paused."""
    if turn.notes.last_step and turn.steps:
        yield Order(turn.session, PauseGoal())


def for_parent(session: Session, turn: Turn) -> str | None:
    """dsh tells a parent that its stopped subagent "declined the task"."""
    notes = turn.notes
    if turn.end in ("blocked", "aborted") and notes.stop:
        why = render(notes.stop)
    elif turn.end == "completed" and notes.wrapped_at:
        why = f"It had to wrap up at {render(notes.wrapped_at)}"
    else:
        return None
    return (
        f"[turn-budget] dsh-guard ended subagent {session.id}, so its work may be unfinished. "
        f"{why}."
    )


def _close_task(sessions: Iterable[Session], turn: Turn, spent: Phrase) -> Iterator[Order]:
    words = phrase("dsh-guard had this task wrap up at {spent}.", spent=spent)
    why = phrase("Stopped: {spent}", spent=spent)
    return _stop_task(sessions, turn.task, why, words, closing=turn)


def _stop_task(
    sessions: Iterable[Session],
    task: Task,
    why: Phrase,
    words: Phrase,
    advice: Phrase = GO_ON,
    closing: Turn | None = None,
    *,
    wakes: bool = True,
) -> Iterator[Order]:
    """A limit lets the responses that it has allowed finish, since they are paid for."""
    was_stopped, task.notes.stop = task.notes.stop, why
    for member in sessions:
        if member.id != task.session and member.task is not task:
            continue
        yield Order(member.id, EndWorkflows(task.id, task.started, task.followed))
        if member.task is not task:
            continue
        yield Order(member.id, PauseGoal())
        turn = member.open_turn
        if turn or (member.id == task.session and not was_stopped):
            yield _row(member, words, advice, names_jobs=True)
        if turn and turn is not closing and (why == STOPPED_BY_USER or not _is_spared(turn)):
            turn.notes.stop = why
            cancel = enforcement.cancel(turn, None)
            yield Order(member.id, cancel if wakes else replace(cancel, queue_goes_on=False))


def _is_spared(turn: Turn) -> bool:
    """By a limit that stops its task.

    A turn that has yet to ask for its first step may be the user's next message. If it is not,
    that step is refused.
    """
    is_ending = turn.notes.stop or turn.attempt or turn in turn.task.admitted or turn.has_wrapped_up
    is_opening = not turn.steps and turn.session == turn.task.session
    return bool(is_ending or is_opening) and not turn.held


def _row(
    session: Session, words: Phrase, advice: Phrase, *more: Phrase, names_jobs: bool = False
) -> Order:
    """Nothing can be typed to a subagent, so its row has no advice."""
    name = session.row_name
    if session.header.parent:
        return Order(session.id, Tell(name, sentences(words, *more)))
    return Order(session.id, Tell(name, sentences(words, advice, *more), names_jobs))
