"""Runs a family's logs through the same fold and the same decisions as live turns.

Each hook is decided on what had really been spent by then. So one turn's refusal does not change
what is said of another, and a call that the log shows as denied is asked about but never counted.
"""

import heapq
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from operator import itemgetter
from typing import NamedTuple

from dsh_guard.engine.events.openings import with_senders
from dsh_guard.engine.events.values import (
    Event,
    Header,
    Inherited,
    Responded,
    RetryStarted,
    StepStarted,
    Streamed,
    TurnEnded,
    TurnKey,
    TurnStarted,
)
from dsh_guard.engine.guards import reminders
from dsh_guard.engine.guards.family import Family
from dsh_guard.engine.guards.hooks import (
    Admit,
    BeforeCall,
    BeforeRetry,
    BeforeStep,
    Cancel,
    Deny,
    Hook,
    Now,
    Reject,
    Rules,
    WhileRunning,
)
from dsh_guard.engine.guards.notes import Checkpoint
from dsh_guard.engine.guards.session import Session
from dsh_guard.engine.guards.turn import Breach, Turn
from dsh_guard.engine.limits import Spend, own_tokens
from dsh_guard.engine.money.tally import Day
from dsh_guard.engine.money.tariff import Tariff
from dsh_guard.engine.settings.schema import Settings


class Log(NamedTuple):
    header: Header
    events: Callable[[], Iterable[Event]]
    """Reads the log from its start, each time that it is called."""


class Past(NamedTuple):
    """A session's own turns, oldest first. The last may still be open."""

    session: Session
    turns: list[Turn]


@dataclass
class Outcome:
    """The first refusal of a turn and its step, and the steps that would have had a reminder."""

    breach: Breach | None = None
    step: int = 0
    tokens_past: int = 0
    reminded: list[int] = field(default_factory=list)


def ended_asking_for_a_step(end: str, steps: int) -> bool:
    """A rejected step is never logged. If it was a goal round's first, the round is cancelled."""
    return end == "blocked" or (end == "aborted" and not steps)


def fold(logs: Sequence[Log]) -> list[Past]:
    """`logs` are a root session's, and then those of its subagents, each after its parent's."""
    family = Family(bills=False)
    return _play(family, logs, lambda session, event, time: None)


def outcomes(
    logs: Sequence[Log], settings: Settings, tariff: Tariff, day_at: Callable[[float], Day]
) -> dict[TurnKey, Outcome]:
    """What the guards would have done to each turn, were they to block at these settings.

    A day's total is only what these logs have spent in it.
    """
    blocking = replace(settings.budget, on_limit="block")
    dsh = _Dsh(Rules(Settings(blocking, settings.loop), tariff, day_at(0)), day_at)
    found = {}
    for session, turns in _play(dsh.family, logs, dsh.before):
        dsh.ask_about_calls(session, session.time)
        for turn in turns:
            outcome = found[session.id, turn.number] = dsh.outcomes.get(turn, Outcome())
            if stopped_at := dsh.stopped_at.get(turn):
                spent = own_tokens(turn.spend(), blocking)
                outcome.tokens_past = spent - own_tokens(stopped_at, blocking)
    return found


def _play(
    family: Family, logs: Sequence[Log], before: Callable[[Session, Event, float], None]
) -> list[Past]:
    pasts: list[Past] = []
    streams = []
    for log in logs:
        events, inherited = log.events(), []
        if pasts:  # what a subagent inherited must not be charged to the turn that forked it
            events = list(events)
            seed = max((n + 1 for n, e in enumerate(events) if isinstance(e, Inherited)), default=0)
            inherited, events = events[:seed], events[seed:]
        pasts.append(Past(family.join(log.header, inherited, Checkpoint(), 0), []))
        streams.append(_timed(pasts[-1], with_senders(events)))
    for time, (session, turns), event in heapq.merge(*streams, key=itemgetter(0)):
        before(session, event, time)
        previous = session.turn
        family.fold(session.id, event, time)
        if session.turn is None:
            turns.clear()
        elif session.turn is not previous:
            turns.append(session.turn)
    return pasts


def _timed(past: Past, events: Iterable[Event]) -> Iterator[tuple[float, Past, Event]]:
    time = past.session.header.created
    for event in events:
        time = event.time or time
        yield time, past, event


class _Dsh:
    """Asks the hooks that dsh would have asked before logging each event."""

    def __init__(self, rules: Rules, day_at: Callable[[float], Day]) -> None:
        self.family = Family(is_replay=True)
        self.outcomes: dict[Turn, Outcome] = {}
        self.stopped_at: dict[Turn, Spend] = {}
        self._rules = rules
        self._day_at = day_at

    def before(self, session: Session, event: Event, time: float) -> None:
        turn, billed = session.open_turn, self.family.take_changes().billed
        if isinstance(event, Inherited) or not self._rules.day.covers(time):
            self._rules = self._rules._replace(day=self._day_at(time))
        for one in () if isinstance(event, Inherited) else billed:
            self._rules.day.add(one)
        if turn is None:
            return
        if isinstance(event, Responded | RetryStarted | StepStarted | TurnEnded):
            self._ask(turn, WhileRunning(session.id), time)
        if isinstance(event, StepStarted | TurnEnded | TurnStarted):
            self.ask_about_calls(session, time)
        match event:
            case StepStarted():
                messages = self._ask(turn, BeforeStep(session.id, event.senders), time).messages
                if any(reminders.is_reminder(message.text) for message in messages):
                    self.outcomes[turn].reminded.append(len(turn.steps) + 1)
            case TurnEnded() if ended_asking_for_a_step(event.kind, len(turn.steps)):
                self._ask(turn, BeforeStep(session.id), time)
            case RetryStarted():
                self._ask(turn, BeforeRetry(session.id), time)
            case Streamed() | Responded() if turn.steps and turn.attempt is None:
                self._ask(turn, BeforeRetry(session.id), time)

    def ask_about_calls(self, session: Session, time: float) -> None:
        """At the end of their step, when the log has told which of them ran."""
        if turn := session.open_turn:
            for call_id in turn.call_numbers:
                self._ask(turn, BeforeCall(session.id, call_id), time)

    def _ask(self, turn: Turn, hook: Hook, time: float) -> Admit:
        if turn in self.stopped_at:
            return Admit()
        outcome = self.outcomes.setdefault(turn, Outcome())
        decision = self.family.decide(hook, self._rules, Now(time, time))
        if isinstance(decision, Reject | Cancel | Deny) and outcome.breach is None:
            outcome.breach = decision.breach
            outcome.step = len(turn.steps) + isinstance(decision, Reject)
        if isinstance(decision, Reject | Cancel):
            in_response = isinstance(hook, WhileRunning)
            self.stopped_at[turn] = turn.trace[-1] if in_response else turn.spend()
        return decision if isinstance(decision, Admit) else Admit()
