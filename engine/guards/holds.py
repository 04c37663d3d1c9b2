"""What becomes of a limit that is reached: `onLimit`, and the user's answers to a held turn."""

from collections.abc import Mapping

from dsh_guard.engine.guards.account import budget_of, spend_of
from dsh_guard.engine.guards.hooks import Hook, Now, Rules, Wait
from dsh_guard.engine.guards.notes import TaskNotes, TurnNotes
from dsh_guard.engine.guards.task import Task
from dsh_guard.engine.guards.turn import Breach, Hold, Turn
from dsh_guard.engine.limits import LIMITS, METERED, Scope
from dsh_guard.engine.money.tally import DayNotes
from dsh_guard.engine.phrases import phrase


def standing(
    breach: Breach | None,
    turn: Turn,
    hook: Hook,
    rules: Rules,
    now: Now,
    *,
    wraps_up: bool = False,
    logged_calls: int = 0,
) -> Breach | Wait | None:
    """The breach stands, is let pass, or waits for the user's answer."""
    if turn.is_stopped:  # nothing is left to ask about
        release(turn, hook)
        return breach
    budget, breach = rules.settings.budget, breach and named(breach, turn)
    if breach and not rules.enforced:
        note_passed(turn, breach)
        breach = None
    if breach and budget.on_limit == "ask" and not _notes(turn, breach, rules).declined:
        hold = Hold(
            breach,
            _owner(turn, breach, rules),
            now.steady + budget.ask_seconds,
            wraps_up,
            rules.speaks,
        )
        if (old := turn.hold) and (old.breach.limit, old.breach.cap) == (breach.limit, breach.cap):
            hold = old._replace(breach=breach, wraps_up=wraps_up)
        if (rules.can_ask or hold.in_page) and now.steady < hold.until:
            turn.hold, turn.held[hook] = hold, logged_calls
            return Wait(hold.until)
        if rules.can_ask or hold.in_page or wraps_up:
            _notes(turn, breach, rules).declined = True
    release(turn, hook)
    return breach


def release(turn: Turn, hook: Hook) -> None:
    turn.held.pop(hook, None)
    if not turn.held:
        turn.hold = None


def allow(turn: Turn, amounts: Mapping[str, int], rules: Rules) -> None:
    spend, budget = spend_of(turn, rules), budget_of(turn, rules)
    for limit in METERED:
        if limit.name in amounts and (cap := budget.cap(limit)):
            overshoot = Breach(limit, limit.measure(spend, budget.settings), cap).overshoot
            owner = (limit.shared(budget.settings) and turn.root) or turn
            notes: TurnNotes | TaskNotes | DayNotes = owner.notes
            if limit.spans_turns:
                notes = rules.day.notes if limit.scope is Scope.DAY else turn.task.notes
            key = turn.allowance_key(limit, budget.settings.currency)
            more = notes.allowance.get(key, 0) + overshoot + amounts[limit.name]
            notes.allowance = {**notes.allowance, key: more}
    turn.notes.declined = (turn.root or turn).notes.declined = turn.task.notes.declined = False
    turn.notes.last_step, turn.task.notes.wraps_up = 0, False
    turn.notes.mark(len(turn.steps), "allowed", phrase("You allowed more"))


def wrap_up(turn: Turn, at: Breach | None) -> None:
    """The next step is the turn's last, whatever its limits say."""
    notes = turn.notes
    if not notes.last_step:
        notes.last_step, notes.declined = max(len(turn.steps), turn.admitted_steps) + 1, True
        so_far = LIMITS["steps"].amount_words(len(turn.steps), "")
        notes.wrapped_at = at.words() if at else so_far
        notes.mark(len(turn.steps), "notice", phrase("You asked it to wrap up"))


def leave_to_window(turn: Turn) -> None:
    if turn.hold:
        turn.hold = turn.hold._replace(in_page=False)


def named(breach: Breach, turn: Turn) -> Breach:
    """With what was repeated, for the limits that are about that."""
    if breach.limit.scope is Scope.STREAK:
        return breach._replace(repeated=turn.progress.repeated())
    if breach.limit is LIMITS["repeating"] and turn.repeating:
        return breach._replace(repeated=phrase("“{text}”", text=turn.repeating))
    return breach


def note_passed(turn: Turn, breach: Breach) -> None:
    if breach.limit.name not in turn.notes.passed:
        turn.notes.passed += (breach.limit.name,)
        words = phrase("Limit reached but not enforced: {spent}", spent=breach.words())
        turn.notes.mark(len(turn.steps), "limit", words)


def _totalled_by(turn: Turn, breach: Breach, rules: Rules) -> Turn | Task:
    if breach.limit.stops_task:
        return turn.task
    return turn.root if turn.root and breach.limit.shared(rules.settings.budget) else turn


def _notes(turn: Turn, breach: Breach, rules: Rules) -> TurnNotes | TaskNotes:
    return _totalled_by(turn, breach, rules).notes


def _owner(turn: Turn, breach: Breach, rules: Rules) -> str:
    owner = _totalled_by(turn, breach, rules)
    return owner.id if isinstance(owner, Task) else f"{owner.session}:{owner.number}"
