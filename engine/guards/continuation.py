"""Loop continue: whether a turn that is stopping may close, goes to the judge, or is steered."""

import re
from dataclasses import dataclass
from typing import Literal

from dsh_guard.engine.guards.budget import Breach
from dsh_guard.engine.guards.ledger import Turn
from dsh_guard.engine.phrases import Phrase, phrase
from dsh_guard.engine.settings.schema import LoopContinue

PLUGIN = "loop-continue"
_CODE = re.compile(r"(?ms)^[ \t]*(`{3,}|~{3,}).*?(?:^[ \t]*\1|\Z)|`[^`\n]+`")
_PRINTED_CALL = re.compile(
    r"<[｜|]{1,2}\s?DSML\s?[｜|]|<[｜|]tool▁calls?▁begin[｜|]>|<tool_calls?>\s*[{\[<]"
    r"|<function_calls>|<invoke\s+name=|<function=\w"
)


@dataclass(frozen=True)
class Circumstances:
    """What the turn's own ledger cannot tell. `breach` is one that would be enforced."""

    breach: Breach | None = None
    stopped: bool = False
    plan_mode: bool = False
    work_running: bool = False


@dataclass(frozen=True)
class Gate:
    action: Literal["skip", "judge", "steer"]
    reason: Phrase


def at_stop(turn: Turn, loop: LoopContinue, now: Circumstances) -> Gate:
    if reason := _reason_to_close(turn, loop, now):
        return Gate("skip", reason)
    if not turn.text.strip():
        empty = phrase("The last step had no text.")
        return Gate("steer" if loop.steer_broken_calls else "skip", empty)
    if loop.steer_broken_calls and _PRINTED_CALL.search(_CODE.sub("", turn.text)):
        return Gate("steer", phrase("A tool call was printed as text."))
    return Gate("judge", phrase("The turn ended on text alone."))


def _reason_to_close(turn: Turn, loop: LoopContinue, now: Circumstances) -> Phrase | None:
    if not loop.enabled:
        return phrase("Loop continue is off.")
    if now.stopped:
        return phrase("You stopped the turn.")
    if not turn.steps or turn.steps[-1].tools:
        return phrase("The last step called a tool.")
    if not turn.calls and not loop.judge_first_step:
        return phrase("No earlier step called a tool.")
    if turn.steers and not turn.steers[-1].followed:
        return phrase("The last steer was answered without a tool call.")
    if len(turn.steers) >= loop.max_continuations:
        return phrase("The turn has had all {most} of its steers.", most=loop.max_continuations)
    if now.breach:
        return phrase("The budget has no room: {spent}.", spent=now.breach.words())
    if now.plan_mode:
        return phrase("The session is in plan mode.")
    if now.work_running:
        return phrase("A subagent or background job that this turn started still runs.")
    return None
