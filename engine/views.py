"""What the engine tells its clients about turns. History stores the same shapes."""

from typing import Literal, TypedDict

from dsh_guard.engine.guards.judge import Ending, JudgeCall, Verdict, tool_line
from dsh_guard.engine.guards.ledger import Ledger, Step, Turn
from dsh_guard.engine.phrases import Phrase, phrase

INTERRUPTED = phrase("Interrupted: dsh went away")
MarkKind = Literal["reminder", "steer", "verdict", "denied", "limit", "allowed", "notice"]
StepView = tuple[int | None, int | None, str]
"""Fresh tokens and cached tokens (None if unreported), and the step's tools."""


class Mark(TypedDict):
    step: int
    kind: MarkKind
    words: Phrase


class Hold(TypedDict):
    limit: str
    words: Phrase
    until: float


class TurnView(TypedDict):
    session: str
    turn: int
    parent: tuple[str, int] | None
    project: str
    title: str
    model: str
    started: float
    ended: float | None
    steps: int
    calls: int
    denied: int
    fresh: int
    cached: int
    unreported: int
    compaction: int
    steers: int
    timeline: list[StepView]
    marks: list[Mark]
    end: str | None
    outcome: Phrase | None
    stopped: bool


class MeterView(TurnView):
    """A turn that the engine guards. `used` and `limits` are by the name of the limit."""

    used: dict[str, int]
    limits: dict[str, int | None]
    offer: dict[str, int]
    delegated: int
    judge_tokens: int
    max_steers: int | None
    remind_after: int | None
    tool: str
    step_started: float
    judging: bool
    hold: Hold | None
    enforced: bool
    paused: bool


class Evaluation(TypedDict):
    """One pass of loop continue. `call` is present while `debug` is on."""

    session: str
    turn: int
    step: int
    title: str
    time: float
    words: Phrase
    ending: Ending | None
    call: JudgeCall | None
    verdict: Verdict | None
    debug: bool


class EngineState(TypedDict):
    pid: int
    dsh: int
    settings: str
    paused_until: float | None
    paused_sessions: dict[str, str]
    history_problem: Phrase | None


def turn_view(ledger: Ledger, turn: Turn, newest_steps: int | None = None) -> TurnView:
    """What the log alone tells. The timeline and marks cover the `newest_steps`, or all."""
    shown = turn.steps[-newest_steps:] if newest_steps else turn.steps
    first = len(turn.steps) - len(shown) + 1
    marks: list[Mark] = [
        {"step": number, "kind": "reminder", "words": phrase("Reminded to wrap up")}
        for number, step in enumerate(shown, first)
        if step.reminded
    ]
    marks += [
        {"step": steer.step, "kind": "steer", "words": phrase("Steered on")}
        for steer in turn.steers
    ]
    return {
        "session": ledger.id,
        "turn": turn.number,
        "parent": (ledger.parent, 0) if ledger.parent else None,
        "project": ledger.cwd,
        "title": ledger.label or ledger.title or turn.request[:80],
        "model": turn.model,
        "started": turn.started,
        "ended": turn.ended,
        "steps": len(turn.steps),
        "calls": turn.calls,
        "denied": 0,
        "fresh": turn.tokens.fresh,
        "cached": turn.tokens.cached,
        "unreported": turn.unreported_steps,
        "compaction": turn.compaction_tokens,
        "steers": len(turn.steers),
        "timeline": [_step_view(step) for step in shown],
        "marks": marks,
        "end": turn.end,
        "outcome": outcome(turn),
        "stopped": False,
    }


def _step_view(step: Step) -> StepView:
    fresh, cached = step.tokens or (None, None)
    return fresh, cached, tool_line(step.tools)


def outcome(turn: Turn) -> Phrase | None:
    match turn.end:
        case None:
            return None
        case "completed":
            return phrase("Completed")
        case "blocked":
            return phrase("Blocked by a guard or plugin")
        case "aborted" if turn.end_detail:
            return phrase("Cancelled: {detail}", detail=turn.end_detail)
        case "aborted":
            return phrase("Cancelled in dsh")
        case "error":
            return phrase("Failed: {detail}", detail=turn.end_detail)
        case "max-tokens":
            return phrase("Cut off by the model's output cap")
        case "interrupted":
            return INTERRUPTED
    return phrase("Ended: {detail}", detail=turn.end or "")
