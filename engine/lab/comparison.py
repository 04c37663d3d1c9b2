"""The saved settings and a draft side by side over the same cases, and how each scores."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import median
from typing import NamedTuple

from dsh_guard.engine.events.usage import Usage
from dsh_guard.engine.guards.judge import Route, Verdict, call_for
from dsh_guard.engine.guards.trials import Scene
from dsh_guard.engine.lab.cases import Case
from dsh_guard.engine.lab.runs import Trial, Verdicts
from dsh_guard.engine.money.bands import Band, Charge
from dsh_guard.engine.money.tariff import Cost, Tariff
from dsh_guard.engine.settings.schema import LoopContinue

Result = tuple[Case, Verdict]


@dataclass(frozen=True)
class Pair:
    case: Case
    saved: Trial
    draft: Trial

    @property
    def trials(self) -> tuple[Trial, Trial]:
        return self.saved, self.draft

    def disagrees(self, verdicts: Verdicts) -> bool:
        """Whether both have answered, and only one of them would go on."""
        found = [verdicts.get(trial.key) for trial in self.trials]
        return len({bool(one["value"]) for one in found if one and not one["failed"]}) == 2


@dataclass(frozen=True)
class Score:
    """Over labelled cases that have run. No verdict does not steer, so it can be a miss."""

    finished: int = 0
    wrong_steers: int = 0
    unfinished: int = 0
    missed: int = 0
    no_verdict: int = 0


class Expense(NamedTuple):
    seconds: float
    """The median of a call."""
    thousand: Cost | None
    """What 1,000 such calls cost. None if none reported its usage."""


def trial_for(case: Case, loop: LoopContinue, route: Route) -> Trial:
    return Trial.of_judge(call_for(case.ending, loop, route), loop.judge_timeout_seconds)


def pairs(
    cases: Iterable[Case], saved: LoopContinue, draft: LoopContinue, route: Route
) -> list[Pair]:
    return [Pair(one, trial_for(one, saved, route), trial_for(one, draft, route)) for one in cases]


def trials_of(chosen: Iterable[Pair]) -> list[Trial]:
    return [trial for pair in chosen for trial in pair.trials]


def sides(chosen: Sequence[Pair], verdicts: Verdicts) -> list[list[Result]]:
    """What has run of the saved one, and of the draft."""
    return [
        [(pair.case, found) for pair in chosen if (found := verdicts.get(pair.trials[side].key))]
        for side in range(2)
    ]


def is_right(case: Case, verdict: Verdict) -> bool:
    return verdict["value"] == (case.label == "continue")


def _is_wrong_steer(case: Case, verdict: Verdict) -> bool:
    return case.label == "finished" and verdict["value"] is True


def _is_missed(case: Case, verdict: Verdict) -> bool:
    return case.label == "continue" and verdict["value"] is not True


def score(results: Iterable[Result]) -> Score:
    ran = [(case, verdict) for case, verdict in results if case.label]
    return Score(
        finished=sum(case.label == "finished" for case, _ in ran),
        wrong_steers=sum(_is_wrong_steer(*one) for one in ran),
        unfinished=sum(case.label == "continue" for case, _ in ran),
        missed=sum(_is_missed(*one) for one in ran),
        no_verdict=sum(verdict["value"] is None for _, verdict in ran),
    )


def cost_of(usage: Usage, route: Route, tariff: Tariff, now: float) -> Cost:
    charge = Charge(now, "judge", route["provider"], route["model"], usage)
    return tariff.cost(Band.of(charge), usage)


def expense(results: Sequence[Result], route: Route, tariff: Tariff, now: float) -> Expense | None:
    answered = [verdict for _, verdict in results if not verdict["failed"]]
    if not answered:
        return None
    costs = [
        cost_of(Usage(*one["usage"]), route, tariff, now) for one in answered if "usage" in one
    ]
    amount, unpriced = sum(one.amount for one in costs), sum(one.unpriced for one in costs)
    thousand = Cost(amount * 1000 // len(costs), unpriced) if costs else None
    return Expense(median(one["seconds"] for one in answered), thousand)


def _on_a_side(test: Callable[[Case, Verdict], bool]) -> Callable[[Pair, Verdicts], bool]:
    return lambda pair, verdicts: any(
        test(pair.case, verdicts[trial.key])
        for trial in pair.trials
        if trial.key in verdicts and trial.is_scored_by(verdicts[trial.key])
    )


FILTERS: dict[str, Callable[[Pair, Verdicts], bool]] = {
    "": lambda pair, verdicts: True,
    "unlabelled": lambda pair, verdicts: pair.case.label is None,
    "wrong": _on_a_side(_is_wrong_steer),
    "missed": _on_a_side(_is_missed),
    "disagree": Pair.disagrees,
}


def in_order(chosen: Iterable[Pair], verdicts: Verdicts, scenes: Mapping[str, Scene]) -> list[Pair]:
    """Those without a label come first, and of them, those whose label would tell the most."""

    def worth(pair: Pair) -> tuple[bool, ...]:
        if pair.case.label:
            return ()
        scene = scenes.get(pair.case.id)
        nudged, steered = (scene["nudged"], scene["steered"]) if scene else (False, False)
        return nudged, pair.disagrees(verdicts), steered

    return sorted(chosen, key=worth, reverse=True)
