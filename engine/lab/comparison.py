"""Two judge prompts side by side over the same cases: the calls that takes, and the score."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from dsh_guard.engine.guards.judge import JudgeCall, Route, Verdict, call_for
from dsh_guard.engine.lab.cases import Case
from dsh_guard.engine.settings.schema import LoopContinue

CONCURRENT_CALLS = 4


@dataclass(frozen=True)
class Trial:
    """One judge call. Equal calls have one `key`, and are paid for once."""

    call: JudgeCall
    key: str

    @classmethod
    def of(cls, call: JudgeCall) -> "Trial":
        asked = {name: value for name, value in call.items() if name != "mayGrow"}
        return cls(call, hashlib.sha256(json.dumps(asked, sort_keys=True).encode()).hexdigest())


@dataclass(frozen=True)
class Pair:
    case: Case
    saved: Trial
    draft: Trial

    def flipped(self, verdicts: Mapping[str, Verdict]) -> bool:
        """Whether one prompt would steer and the other would not."""
        saved, draft = verdicts.get(self.saved.key), verdicts.get(self.draft.key)
        return bool(saved and draft and bool(saved["value"]) != bool(draft["value"]))


@dataclass(frozen=True)
class Score:
    """Over labelled cases that have run. No verdict does not steer, so it can be a miss."""

    finished: int = 0
    wrong_steers: int = 0
    unfinished: int = 0
    missed: int = 0
    no_verdict: int = 0


def pairs(cases: Iterable[Case], loop: LoopContinue, draft: str, route: Route) -> list[Pair]:
    drafted = replace(loop, judge_prompt=draft)
    return [
        Pair(case, *(Trial.of(call_for(case.ending, one, route)) for one in (loop, drafted)))
        for case in cases
    ]


def to_run(chosen: Iterable[Pair], verdicts: Mapping[str, Verdict]) -> list[Trial]:
    """An error or a timeout is worth another try; any answer from the model is not."""
    trials = {trial.key: trial for pair in chosen for trial in (pair.saved, pair.draft)}
    return [t for key, t in trials.items() if key not in verdicts or verdicts[key]["failed"]]


def score(results: Iterable[tuple[Case, Verdict | None]]) -> Score:
    ran = [(case.label, verdict["value"]) for case, verdict in results if case.label and verdict]
    return Score(
        finished=sum(label == "finished" for label, _ in ran),
        wrong_steers=sum(label == "finished" and value is True for label, value in ran),
        unfinished=sum(label == "continue" for label, _ in ran),
        missed=sum(label == "continue" and value is not True for label, value in ran),
        no_verdict=sum(value is None for _, value in ran),
    )
