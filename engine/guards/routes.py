"""What the judge learns of each route: how it must be asked, and whether it keeps failing."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple

from dsh_guard.engine.guards.judge import JudgeCall, Reply, Route, Verdict, setup_for
from dsh_guard.engine.phrases import Phrase, phrase
from dsh_guard.engine.settings.schema import LoopContinue

ROOM_TO_THINK = 4096
FAILURES_IN_A_ROW = 3
FAILURE_SECONDS = 24 * 3600
"""After this long, the route may no longer be in use."""
KEPT = 50


class Needs(NamedTuple):
    no_temperature: bool = False
    room: bool = False

    def fitted(self, call: JudgeCall) -> JudgeCall:
        fitted = call.copy()
        if self.no_temperature:
            fitted.pop("temperature", None)
        if self.room and call.get("mayGrow"):
            fitted["maxTokens"] = max(call["maxTokens"], ROOM_TO_THINK)
        return fitted

    def after(self, call: JudgeCall, reply: Reply) -> "Needs":
        """If they differ from these, the call is worth making again.

        Gateways word a refusal in many ways, so any is taken for one of the temperature.
        """
        return Needs(
            self.no_temperature or reply.code == "INVALID_REQUEST",
            self.room or (reply.finish == "max-tokens" and call.get("mayGrow", False)),
        )


class Failure(NamedTuple):
    provider: str
    model: str
    times: int
    cause: Phrase
    time: float


@dataclass
class Routes:
    """`failures` are by setup, so that a draft's are not held against the saved settings."""

    needs: dict[str, Needs] = field(default_factory=dict)
    failures: dict[str, Failure] = field(default_factory=dict)

    def needs_of(self, route: Route) -> Needs:
        return self.needs.get(name_of(route), Needs())

    def hear(self, call: JudgeCall, needs: Needs, verdict: Verdict, now: float) -> bool:
        """Whether it was news. `needs` are proven only once the model has answered."""
        before, setup = (dict(self.needs), dict(self.failures)), setup_of(call)
        if not verdict["failed"] and needs != self.needs_of(call):
            self.needs[name_of(call)] = needs
        earlier = self.failures.pop(setup, None)
        if cause := verdict["cause"]:
            times = earlier.times + 1 if earlier else 1
            self.failures[setup] = Failure(call["provider"], call["model"], times, cause, now)
        for kept in (self.needs, self.failures):
            if len(kept) > KEPT:
                del kept[next(iter(kept))]
        return before != (self.needs, self.failures)

    def failing(self, loops: Iterable[LoopContinue], now: float) -> list[Phrase]:
        """A sentence for each route on which one of these settings keeps giving no verdict."""
        found = {
            setup: failure
            for (setup, failure), loop in product(self.failures.items(), loops)
            if failure.times >= FAILURES_IN_A_ROW
            and now - failure.time < FAILURE_SECONDS
            and loop.enabled
            and setup == setup_of(setup_for(loop, {"provider": failure[0], "model": failure[1]}))
        }
        return [
            phrase(
                "The judge is failing on {route}, {count} times in a row. {cause}",
                route=f"{one.provider}/{one.model}",
                count=one.times,
                cause=one.cause,
            )
            for one in reversed(found.values())
        ]


def name_of(route: Route) -> str:
    return f"{route['provider']}/{route['model']}"


def setup_of(call: JudgeCall) -> str:
    """The same for all calls that differ only in the ending."""
    return hashlib.sha256(json.dumps({**call, "input": ""}, sort_keys=True).encode()).hexdigest()
