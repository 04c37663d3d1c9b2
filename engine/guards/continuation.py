"""Loop continue: whether a turn that is stopping may close, goes to the judge, or is steered on."""

import re

from dsh_guard.engine.events.usage import Usage
from dsh_guard.engine.guards import judge, reminders
from dsh_guard.engine.guards.account import budget_of, spend_of
from dsh_guard.engine.guards.hooks import (
    AskJudge,
    BeforeStopping,
    Close,
    Judged,
    Message,
    Now,
    Rules,
    SteerOn,
)
from dsh_guard.engine.guards.judge import Evaluation
from dsh_guard.engine.guards.session import STEERING_PLUGIN, Session
from dsh_guard.engine.guards.turn import Turn
from dsh_guard.engine.money.bands import Charge
from dsh_guard.engine.phrases import Phrase, phrase

_PRINTED_CALL = re.compile(
    r"<[｜|]{1,2}\s?DSML\s?[｜|]|<[｜|]tool▁calls?▁begin[｜|]>|<tool_calls?>\s*[{\[<]"
    r"|<function_calls>|<invoke\s+name=|<function=\w"
)


def new_evaluation(session: Session, turn: Turn, now: Now) -> Evaluation:
    """Its words stand only if the hook is withdrawn before there is a decision."""
    return {
        "session": session.id,
        "turn": turn.number,
        "step": len(turn.steps),
        "title": session.label or session.title,
        "time": now.wall,
        "words": phrase("The turn was stopped while the judge was thinking."),
        "ending": None,
        "call": None,
        "verdict": None,
        "debug": False,
    }


def before_stopping(
    session: Session, turn: Turn, hook: BeforeStopping, rules: Rules, now: Now, found: Evaluation
) -> Close | SteerOn | AskJudge:
    loop = rules.settings.loop
    if reason := _reason_to_close(session, turn, hook, rules):
        found["words"] = phrase("Not judged. {reason}", reason=reason)
        return Close()
    ending = found["ending"] = turn.ending()
    if not turn.text.strip():
        return _steer(session, phrase("The last step had no text."), rules, found)
    if loop.steer_broken_calls and _PRINTED_CALL.search(judge.prose(turn.text)):
        return _steer(session, phrase("A tool call was printed as text."), rules, found)
    call = judge.call_for(ending, loop, {"provider": session.provider, "model": session.model})
    found["call"] = call
    return AskJudge(call, now.steady + loop.judge_timeout_seconds)


def judged(
    session: Session, turn: Turn, hook: Judged, rules: Rules, found: Evaluation
) -> Close | SteerOn:
    verdict = found["verdict"] = hook.verdict
    if (call := found["call"]) and (usage := verdict.get("usage")):
        charge = Charge(found["time"], "judge", call["provider"], call["model"], Usage(*usage))
        turn.charge(charge)
    should = phrase("Judge: should continue.")
    if verdict["cause"]:
        found["words"] = phrase("No verdict. {cause}", cause=verdict["cause"])
    elif not verdict["value"]:
        found["words"] = phrase("Judge: finished.")
    elif reason := _reason_to_close(session, turn, hook.stopping, rules):
        # The user has stepped in while the judge was thinking.
        found["words"] = phrase("{found} Not steered. {reason}", found=should, reason=reason)
    else:
        return _steer(session, should, rules, found)
    return Close()


def _steer(session: Session, why: Phrase, rules: Rules, found: Evaluation) -> Close | SteerOn:
    loop = rules.settings.loop
    if loop.dry_run:
        found["words"] = phrase("{found} Dry run, so not steered.", found=why)
        return Close()
    found["words"] = why
    source = reminders.plugin_source(STEERING_PLUGIN, session.header.format)
    return SteerOn(Message(loop.steer_text, source))


def _reason_to_close(
    session: Session, turn: Turn, hook: BeforeStopping, rules: Rules
) -> Phrase | None:
    loop, notes, spend = rules.settings.loop, turn.notes, spend_of(turn, rules)
    if not loop.enabled:
        return phrase("Loop continue is off.")
    if turn.was_ended_by_guard:
        return phrase("The turn has been stopped.")
    if turn.cut_off:
        return phrase("A response was cut off by the output cap, so dsh ends this turn regardless.")
    if not turn.steps or turn.steps[-1].tools:
        return phrase("The last step called a tool.")
    if not spend.calls + spend.denied and not loop.judge_first_step:
        return phrase("No earlier step called a tool.")
    if turn.steers and not turn.steers[-1].followed:
        return phrase("The last steer was answered without a tool call.")
    if len(turn.steers) >= loop.max_continuations:
        return phrase("The turn has had all {most} of its steers.", most=loop.max_continuations)
    breach = budget_of(turn, rules).before_step_and_call(spend, len(notes.denied_steps))
    if breach and rules.enforced:
        return phrase("The budget has no room: {spent}.", spent=breach.words())
    if turn.refused_step == len(turn.steps) - 1:
        return phrase("You have just refused one of its calls.")
    if session.plan_mode:
        return phrase("The session is in plan mode.")
    if any(since >= turn.started for since in hook.running):
        return phrase("A subagent or background job that this turn started still runs.")
    if not turn.text.strip() and not loop.steer_broken_calls:
        return phrase("The last step had no text.")
    return None
