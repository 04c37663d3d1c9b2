"""What the judge learns of each route: how it must be asked, and whether it keeps failing."""

import hashlib
import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import product
from operator import or_
from typing import NamedTuple

from dsh_guard.engine.events.usage import report_of
from dsh_guard.engine.guards.judge import (
    CUT_OFF,
    JudgeCall,
    Reply,
    Route,
    Verdict,
    setup_for,
    undecided,
)
from dsh_guard.engine.phrases import Phrase, phrase
from dsh_guard.engine.settings.schema import LoopContinue

ROOM_TO_THINK = 4096
FAILURES_IN_A_ROW = 3
FAILURE_SECONDS = 24 * 3600
"""After this long, the route may no longer be in use."""
KEPT = 50
_CAP = re.compile(r"max\w*[ _]?tokens")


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

        Gateways word a refusal in many ways, so one that is not about the cap is taken for one of
        the temperature. Some do not say that an answer was cut off.
        """
        error, report = str(reply.error or "").lower(), report_of(reply.usage)
        is_refused = reply.code == "INVALID_REQUEST" or "temperature" in error
        is_spent = not reply.text and report and report.usage.output >= call["maxTokens"]
        lacks_room = reply.finish == "max-tokens" or is_spent or (is_refused and _CAP.search(error))
        if lacks_room and call.get("mayGrow") and not self.room:
            return self._replace(room=True)
        return self._replace(no_temperature=True) if is_refused and "temperature" in call else self

    def reading(self, call: JudgeCall, verdict: Verdict) -> Verdict:
        """The verdict, with how the call was fitted."""
        fitted, found = self.fitted(call), verdict.copy()
        if "temperature" in call and "temperature" not in fitted:
            found["without_temperature"] = True
        if verdict["cause"] == CUT_OFF and call.get("mayGrow"):
            found["cause"] = undecided(fitted["maxTokens"])
        return found


class Failure(NamedTuple):
    provider: str
    model: str
    times: int
    cause: Phrase
    time: float

    @property
    def route(self) -> Route:
        return {"provider": self.provider, "model": self.model}


@dataclass
class Routes:
    """`failures` are by setup, so that a draft's are not held against the saved settings."""

    needs: dict[str, Needs] = field(default_factory=dict)
    failures: dict[str, Failure] = field(default_factory=dict)

    def needs_of(self, route: Route) -> Needs:
        return self.needs.get(name_of(route), Needs())

    def forget(self, route: Route) -> None:
        self.needs.pop(name_of(route), None)

    def hear_attempt(self, call: JudgeCall, reply: Reply) -> None:
        """A cap spent without a word shows thinking, whatever comes of the next attempt."""
        if not (reply.text or reply.error):
            self._learn(call, Needs(room=Needs().after(call, reply).room))

    def hear(self, call: JudgeCall, needs: Needs, verdict: Verdict, now: float) -> None:
        """`needs` count only if they have helped."""
        answered, chose = not verdict["failed"], verdict["value"] is not None
        self._learn(call, Needs(needs.no_temperature and answered, needs.room and chose))
        setup = setup_of(call)
        earlier = self.failures.pop(setup, None)
        if cause := verdict["cause"]:
            times = earlier.times + 1 if earlier else 1
            self.failures[setup] = Failure(call["provider"], call["model"], times, cause, now)
        for kept in (self.needs, self.failures):
            if len(kept) > KEPT:
                del kept[next(iter(kept))]

    def _learn(self, route: Route, needs: Needs) -> None:
        """Calls overlap, so one that did without a need does not take it away."""
        if any(needs):
            self.needs[name_of(route)] = Needs(*map(or_, needs, self.needs_of(route)))

    def failing(self, loops: Iterable[LoopContinue], now: float) -> list[Phrase]:
        """A sentence for each route on which one of these settings keeps giving no verdict."""
        found = {
            setup: failure
            for (setup, failure), loop in product(self.failures.items(), loops)
            if failure.times >= FAILURES_IN_A_ROW
            and now - failure.time < FAILURE_SECONDS
            and loop.enabled
            and setup == setup_of(setup_for(loop, failure.route))
        }
        return [
            phrase(
                "The judge is failing on {route}, {count} times in a row. {cause}",
                route=name_of(one.route),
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
