"""The calls of one run: which of them are needed, and when to give up on the rest."""

import hashlib
import json
from collections import defaultdict, deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from dsh_guard.engine.guards.judge import CUT_OFF, JudgeCall, Route, SteerCall, Verdict
from dsh_guard.engine.guards.routes import FAILURES_IN_A_ROW, name_of
from dsh_guard.engine.phrases import Phrase, phrase
from dsh_guard.engine.protocol.commands import Judge, TrySteer
from dsh_guard.engine.settings.schema import LoopContinue

Verdicts = Mapping[str, Verdict]


@dataclass(frozen=True)
class Trial:
    """One call. Equal calls have one `key`, and are paid for once."""

    command: Judge | TrySteer
    key: str
    route: Route
    prompt: str

    @classmethod
    def of_judge(cls, call: JudgeCall, timeout: float) -> "Trial":
        """Earlier releases' keys hold. Only the default cap can be either fixed or growing."""
        asked = dict(call)
        if call.get("mayGrow") or call["maxTokens"] != LoopContinue.judge_max_tokens:
            asked.pop("mayGrow", None)
        return cls(Judge(call, timeout), _key(asked), call, call["system"])

    @classmethod
    def of_steer(cls, call: SteerCall, route: Route) -> "Trial":
        return cls(TrySteer(call, route), _key(call), route, call["text"])

    def is_scored_by(self, verdict: Verdict) -> bool:
        """A judge with no verdict has let the turn close, but a steer trial has shown nothing."""
        return isinstance(self.command, Judge) or verdict["value"] is not None

    def is_settled_by(self, verdict: Verdict | None) -> bool:
        """Worth another try: an error, an undecided trial, and what may now get more room."""
        if verdict is None or verdict["failed"] or not self.is_scored_by(verdict):
            return False
        return not (verdict["cause"] == CUT_OFF and self.command.call.get("mayGrow"))


def _key(asked: Mapping[str, object]) -> str:
    return hashlib.sha256(json.dumps(asked, sort_keys=True).encode()).hexdigest()


def needed(trials: Iterable[Trial], verdicts: Verdicts) -> list[Trial]:
    unique = {trial.key: trial for trial in trials}
    return [trial for key, trial in unique.items() if not trial.is_settled_by(verdicts.get(key))]


class Run:
    """A prompt whose calls keep failing alike on a route loses its remaining calls there."""

    def __init__(self, trials: list[Trial]) -> None:
        self.waiting = deque(trials)
        self.done, self.total = 0, len(trials)
        self.trouble: Phrase | None = None
        self._failures: dict[tuple[str, str], list[str]] = defaultdict(list)

    def hear(self, trial: Trial, verdict: Verdict) -> None:
        self.done += 1
        cause, failures = verdict["cause"], self._failures[_side(trial)]
        if cause is None or failures[-1:] != [cause["template"]]:
            failures.clear()
        if cause is None:
            return
        failures.append(cause["template"])
        if len(failures) == FAILURES_IN_A_ROW:
            rest = deque(one for one in self.waiting if _side(one) != _side(trial))
            self.total -= len(self.waiting) - len(rest)
            self.waiting = rest
            self.trouble = phrase(
                "Stopped, because {count} calls in a row failed alike on {route}. {cause}",
                count=FAILURES_IN_A_ROW,
                route=name_of(trial.route),
                cause=cause,
            )


def _side(trial: Trial) -> tuple[str, str]:
    return name_of(trial.route), trial.prompt
