"""Two steer texts side by side: which endings to try them on, at what cost, and the score."""

from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from itertools import chain, zip_longest
from typing import Literal, NamedTuple

from dsh_guard.engine.events.usage import Usage
from dsh_guard.engine.guards.trials import MAX_TOKENS, Scene
from dsh_guard.engine.lab.cases import Case
from dsh_guard.engine.lab.comparison import Pair, Result, cost_of, is_right
from dsh_guard.engine.lab.runs import Trial, Verdicts, needed
from dsh_guard.engine.money.tariff import Cost, Tariff

SAMPLE = 6
Kind = Literal["continue", "finished", "question"]
KINDS: tuple[Kind, ...] = ("continue", "finished", "question")


class Estimate(NamedTuple):
    """As if nothing were cached, and every answer ran to its cap."""

    calls: int
    tokens: int
    cost: Cost
    unknown: int
    """Calls whose conversation is of unknown size."""


def kind_of(case: Case) -> Kind | None:
    return "question" if case.label == "finished" and case.asks_user else case.label


def pairs(cases: Iterable[Case], scenes: Mapping[str, Scene], saved: str, draft: str) -> list[Pair]:
    def trial(scene: Scene, text: str) -> Trial:
        return Trial.of_steer({**scene["place"], "text": text}, scene["route"])

    return [
        Pair(case, trial(scene, saved), trial(scene, draft))
        for case in cases
        if (scene := scenes.get(case.id)) and scene["has_log"]
    ]


def sample(chosen: Sequence[Pair]) -> list[Pair]:
    """Each kind takes its turn. It is the same for every draft, so that drafts compare."""
    by_kind = ([pair for pair in chosen if kind_of(pair.case) == kind] for kind in KINDS)
    labelled = filter(None, chain(*zip_longest(*by_kind)))
    return [*labelled, *(pair for pair in chosen if not pair.case.label)][:SAMPLE]


def estimate(
    chosen: Iterable[Pair],
    scenes: Mapping[str, Scene],
    verdicts: Verdicts,
    tariff: Tariff,
    now: float,
) -> Estimate:
    calls = [(t, scenes[p.case.id]["tokens"]) for p in chosen for t in needed(p.trials, verdicts)]
    sized = [(t.route, Usage(size, output=MAX_TOKENS)) for t, size in calls if size is not None]
    cost = reduce(Cost.plus, (cost_of(usage, route, tariff, now) for route, usage in sized), Cost())
    return Estimate(len(calls), sum(sum(one) for _, one in sized), cost, len(calls) - len(sized))


def score(results: Sequence[Result]) -> dict[Kind, tuple[int, int]]:
    """Of each kind, how many went right and how many were tried to the end."""
    chose = [(case, found) for case, found in results if found["value"] is not None]
    rights = {kind: [is_right(*one) for one in chose if kind_of(one[0]) == kind] for kind in KINDS}
    return {kind: (sum(found), len(found)) for kind, found in rights.items()}
