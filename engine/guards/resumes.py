"""New turns that pick work up again: after a break by itself, or when the user asks."""

from dsh_guard.engine.events.values import CONTINUE, RESUME, WRAP_UP
from dsh_guard.engine.guards import reminders
from dsh_guard.engine.guards.account import budget_of
from dsh_guard.engine.guards.hooks import (
    Close,
    Message,
    Now,
    OpenTurn,
    Order,
    Resume,
    Rules,
    Tell,
    Wait,
)
from dsh_guard.engine.guards.judge import Evaluation
from dsh_guard.engine.guards.session import STEERING_PLUGIN, Session
from dsh_guard.engine.guards.stops import GO_ON
from dsh_guard.engine.guards.turn import Turn
from dsh_guard.engine.phrases import Phrase, phrase, sentences

FIRST_WAIT_SECONDS = 2
LONGEST_WAIT_SECONDS = 300
PASSING_ERRORS = frozenset(
    ["RATE_LIMIT", "SERVER", "TIMEOUT", "TRANSPORT", "EMPTY_RESPONSE", "STREAM_CLOSED"]
)
_NO_REDOING = "Go on from where the work stands, and do not redo what is finished."
_AFTER_ERROR = f"[loop-continue] Your last response broke off with a provider error. {_NO_REDOING}"
_AFTER_CAP = (
    "[loop-continue] Your last response broke off at the output cap, and any tool call in it did "
    f"not run. {_NO_REDOING} Keep each response shorter, and write a large file in parts."
)
_CONTINUE = (
    f"[turn-budget] The user has asked you to continue. {_NO_REDOING} "
    "This grants no new permission."
)
_WRAP_UP = (
    "[turn-budget] The user has asked you to wrap up. You have this one step, and tool calls in it "
    "will be denied. Say what is done, what is left, and how to pick it up."
)


def after_break(
    session: Session,
    turn: Turn,
    rules: Rules,
    now: Now,
    found: Evaluation,
    orders: list[Order],
    *,
    has_queue: bool,
) -> Close | Resume | Wait:
    loop, task = rules.settings.loop, turn.task
    until, turn.resumes_at = turn.resumes_at, None
    task.awaits_resume = False
    if reason := _reason_to_leave(turn, rules):
        found["words"] = phrase("Not resumed. {reason}", reason=reason)
        return Close()
    if words := _given_up(turn, rules):
        found["words"] = phrase("Not resumed. {reason}", reason=words)
        if not loop.dry_run:
            orders.append(Order(session.id, Tell(session.row_name, sentences(words, GO_ON))))
        return Close()
    resume = phrase("Resume {number} of {most}.", number=task.resumes + 1, most=loop.max_resumes)
    if loop.dry_run:
        found["words"] = phrase("{resume} Dry run, so not resumed.", resume=resume)
        turn.notes.mark(len(turn.steps), "verdict", found["words"])
        return Close()
    if turn.end == "error":
        seconds = min(FIRST_WAIT_SECONDS << (task.errors - 1), LONGEST_WAIT_SECONDS)
        if now.steady < (until := until or now.steady + seconds):
            found["words"] = phrase("Not resumed. Something else came first.")
            turn.resumes_at, task.awaits_resume = until, True
            return Wait(until)
    if has_queue:
        found["words"] = phrase("Not resumed. Your queued message runs instead.")
        return Resume(None)
    found["words"] = resume
    source = reminders.notice_source(STEERING_PLUGIN, RESUME, session.header.format)
    return Resume(Message(_AFTER_ERROR if turn.end == "error" else _AFTER_CAP, source))


def asked_for(session: Session, turn: Turn, *, wrap_up: bool) -> Order:
    text, sender = (_WRAP_UP, WRAP_UP) if wrap_up else (_CONTINUE, CONTINUE)
    source = reminders.notice_source(reminders.PLUGIN, sender, session.header.format)
    return Order(session.id, OpenTurn(Message(text, source), turn.number))


def _reason_to_leave(turn: Turn, rules: Rules) -> Phrase | None:
    loop = rules.settings.loop
    if not loop.enabled:
        return phrase("Loop continue is off.")
    if not loop.max_resumes:
        return phrase("Resumes are off.")
    if turn.was_ended_by_guard or turn.notes.wrapped_at:
        return phrase("The turn has been stopped.")
    if turn.repeating is not None:
        return phrase("Its response had fallen into a loop.")
    if turn.end == "error":
        if turn.end_code not in PASSING_ERRORS:
            return phrase("Waiting would not mend this error ({code}).", code=turn.end_code)
    elif turn.end != "max-tokens" or not (turn.newest_cut_off or turn.steps[-1].tools):
        return phrase("Its last response was whole.")
    return None


def _given_up(turn: Turn, rules: Rules) -> Phrase | None:
    """A resume must be no way round a limit that a new turn would start afresh."""
    breach = budget_of(turn, rules).before_step(turn.spend(), 0)
    if breach and rules.enforced and not breach.limit.spans_turns:
        return phrase("dsh-guard did not resume this turn: it is at {spent}.", spent=breach.words())
    used = turn.task.resumes
    if used < rules.settings.loop.max_resumes:
        return None
    cause = phrase("the response was again cut off at the output cap")
    if turn.end == "error":
        cause = phrase("the provider failed again ({code})", code=turn.end_code)
    return phrase("dsh-guard gave up at {used} of {used} resumes: {cause}.", used=used, cause=cause)
