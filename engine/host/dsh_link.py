"""Serves one dsh process: feeds its events to the guards, and carries their decisions out."""

import asyncio
import json
import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import assert_never

from dsh_guard.engine.events.reading import event_of, header_of
from dsh_guard.engine.events.values import Event, Header
from dsh_guard.engine.guards.family import Changes, Family
from dsh_guard.engine.guards.hooks import (
    Answer,
    AskJudge,
    BeforeCall,
    BeforeStopping,
    Cancel,
    Decision,
    Fail,
    Hook,
    Judged,
    Order,
    Rules,
    Wait,
    WhileRunning,
)
from dsh_guard.engine.guards.judge import Evaluation, Route
from dsh_guard.engine.guards.notes import Checkpoint
from dsh_guard.engine.guards.session import Session
from dsh_guard.engine.guards.turn import Turn
from dsh_guard.engine.history.recorder import WAITING_TURNS, Recorder
from dsh_guard.engine.history.store import record_of
from dsh_guard.engine.home import Home
from dsh_guard.engine.host import language
from dsh_guard.engine.host.conditions import Conditions
from dsh_guard.engine.host.feed import Feed
from dsh_guard.engine.host.judging import Judging
from dsh_guard.engine.host.page import Page
from dsh_guard.engine.host.peer import Peer
from dsh_guard.engine.phrases import render
from dsh_guard.engine.protocol import bridge
from dsh_guard.engine.protocol.messages import Message, Withdraw
from dsh_guard.engine.protocol.wire import Fields
from dsh_guard.engine.speech.granting import Granter
from dsh_guard.engine.speech.wishes import Outcome, Wish
from dsh_guard.engine.views.shapes import Gap, MeterView
from dsh_guard.engine.views.turns import gap_of, gauged_view, meter_view


@dataclass(frozen=True)
class Services:
    home: Home
    conditions: Conditions
    feed: Feed
    recorder: Recorder
    judging: Judging
    log: logging.Logger
    announce: Callable[[], None]
    """Tells the windows that the engine's state has changed."""


class DshLink:
    def __init__(self, peer: Peer, profile: str, services: Services) -> None:
        self.peer = peer
        self.profile = profile
        self.route: Route | None = None
        """That of the conversation that most recently took a step."""
        self.families: dict[str, Family] = {}
        """By the id of each session in them."""
        self.gaps: dict[str, Gap] = {}
        """By session: for those that run, and the one that ran last."""
        self._services = services
        self._clock = services.conditions.clock
        self._opening: dict[str, tuple[Header, list[Event]]] = {}
        self._hooks: dict[int | str, tuple[Hook, asyncio.Task[None]]] = {}
        self._timers: dict[str, tuple[float, asyncio.TimerHandle]] = {}
        self._listens = False
        self._is_current = False
        """The settings files are looked at once for all the hooks that arrive together."""
        self._closed: dict[str, Session] = {}
        """Sessions that dsh has closed, until the bridge has heard that History has them."""
        self._faults: dict[str, Fail] = {}
        self._page = Page(partial(language.say, services.home))

    @property
    def speaks(self) -> bool:
        return "speech" in self.peer.capabilities

    def rules(self, family: Family) -> Rules:
        return self._services.conditions.rules(self.profile, family.folder, speaks=self.speaks)

    def sessions(self) -> Iterator[tuple[Family, Session]]:
        return ((family, family.sessions[name]) for name, family in self.families.items())

    def meter(self, family: Family, session: Session, turn: Turn) -> MeterView:
        return meter_view(family, session, turn, self.rules(family), self._clock.now())

    async def serve(self) -> None:
        self.review()
        await self.peer.listen(self._take)

    def close(self, *, dsh_left: bool) -> None:
        """When it is the engine that leaves, open turns go on under the next one."""
        for _, task in self._hooks.values():
            task.cancel()
        for _, timer in self._timers.values():
            timer.cancel()
        for name in list(self.families) if dsh_left else ():
            self._close_session(name)

    def review(self) -> None:
        """The rules have changed, or a window has come: look at every open turn again."""
        if (
            listens := self._services.conditions.rules(self.profile).reads_streams
        ) != self._listens:
            self._listens = listens
            self.peer.send(bridge.Listen(listens))
        for family, session in self.sessions():
            if session.open_turn:
                self.settle(family, session.id)
                self._show(family, session)
            if session.open_turn or session.id in self.gaps:
                self._note_route(session, self.rules(family))

    def settle(self, family: Family, name: str, rules: Rules | None = None) -> None:
        """Follows any change to a session: watches what runs, and passes on what has changed."""
        rules, cancels = rules or self.rules(family), []
        if family.is_running(name):
            match family.decide(WhileRunning(name), rules, self._clock.now()):
                case Wait(until):
                    self._look_again(family, name, until)
                case Cancel() as cancel:
                    cancels.append(Order(name, cancel))
        self._publish(family, rules, *cancels)

    def changed(self, family: Family, name: str) -> None:
        """The user has stepped in, so whatever waits is decided afresh."""
        self.settle(family, name)
        self.review()
        self._services.conditions.ledger.save_soon(0)
        self._services.conditions.wake()
        self._services.announce()

    def grant(self, name: str, wish: Wish) -> Outcome:
        family = self.families[name]
        outcome = self._granter(family).grant(family.sessions[name], wish)
        self.changed(family, name)
        return outcome

    def recorded(self, name: str, number: int) -> None:
        family = self.families.get(name)
        if session := family.sessions[name] if family else self._closed.get(name):
            session.recorded(number)
            self._keep([session])

    def _look_again(self, family: Family, name: str, until: float) -> None:
        """A timer that is due sooner stays: asking early does no harm, and most waits end first."""
        if name in self._timers:
            due, timer = self._timers[name]
            if due <= until:
                return
            timer.cancel()

        def look() -> None:
            del self._timers[name]
            self.settle(family, name)

        seconds = self._clock.seconds_until(until)
        self._timers[name] = until, asyncio.get_running_loop().call_later(seconds, look)

    def _take(self, arrived: Iterator[Fields]) -> None:
        self._is_current = False
        for fields in arrived:
            try:
                message = bridge.from_bridge(fields)
            except ValueError as error:
                self._services.log.warning("Passed over a message from dsh: %.500s", error)
                if fields.get("type") == "hook" and isinstance(number := fields.get("id"), int):
                    self._reply(number, Fail("the guard engine cannot read this dsh's hooks"))
                continue
            try:
                self._handle(message)
            except Exception as error:  # its count may now be wrong, so that session fails closed
                self._faults[str(fields.get("session"))] = self._failed(error)

    def _handle(self, message: bridge.FromBridge) -> None:
        match message:
            case bridge.Events():
                self._fold(message.session, filter(None, map(event_of, message.events)))
            case bridge.Asked():
                self._ask(message.id, message.question())
            case bridge.Typed() | bridge.Chose():
                if family := self.families.get(message.session):
                    answers = self._page.hear(self._granter(family), message)
                    self.changed(family, message.session)
                    self.peer.send(*answers)
            case Withdraw():
                self._withdraw(message.id)
            case bridge.Opened():
                header = header_of(message.header)
                self._opening[header.id] = header, []
            case bridge.Synced():
                self._join(message)
            case bridge.JobsLeft():
                if family := self.families.get(message.session):
                    family.note_jobs(message.session, message.task, message.labels())
                    self._publish(family, self.rules(family))
            case bridge.Closed():
                self._close_session(message.session)
            case _:
                assert_never(message)

    def _granter(self, family: Family) -> Granter:
        return Granter(family, self.rules(family), self._clock.now())

    def _fold(self, name: str, events: Iterable[Event]) -> None:
        if name in self._opening:
            self._opening[name][1].extend(events)
        elif family := self.families.get(name):
            now = self._clock.now().steady
            for event in events:
                family.fold(name, event, now)
            self.settle(family, name, rules := self.rules(family))
            self._note_route(family.sessions[name], rules)

    def _join(self, synced: bridge.Synced) -> None:
        if synced.session not in self._opening:
            return
        header, log = self._opening.pop(synced.session)
        checkpoint = Checkpoint()
        try:
            if synced.checkpoint is not None:
                checkpoint = Checkpoint.load(str(synced.checkpoint))
        except ValueError as error:
            self._services.log.warning("Going by the log of %s alone: %.500r", header.id, error)
        family = self.families.get(header.parent) or self.families.get(header.id)
        family = family or Family(hears_of_goals="tasks" in self.peer.capabilities)
        self.families[header.id] = family
        self._closed.pop(header.id, None)
        session = family.join(header, log, checkpoint, self._clock.now().steady)
        self.settle(family, header.id)
        self._note_route(session, self.rules(family))
        if checkpoint.paused:
            self._services.announce()

    def _close_session(self, name: str) -> None:
        self._faults.pop(name, None)
        if name in self._timers:
            self._timers.pop(name)[1].cancel()
        if family := self.families.pop(name, None):
            session = self._closed[name] = family.sessions[name]
            was_paused = session.paused
            family.leave(name, self._clock.now())
            self.settle(family, name)
            if len(self._closed) > WAITING_TURNS:
                del self._closed[next(iter(self._closed))]
            if was_paused:
                self._services.announce()

    def _withdraw(self, number: int | str) -> None:
        if number in self._hooks:
            hook, task = self._hooks.pop(number)
            task.cancel()
            if family := self.families.get(hook.session):
                family.withdraw(hook, self.rules(family))
                self.settle(family, hook.session)

    def _ask(self, number: int, hook: Hook) -> None:
        """Most hooks are answered at once. Only one that must wait for something gets a task."""
        decision = None
        self._is_current = self._is_current or not self._services.conditions.snapshot.is_stale()
        if self._is_current and not self._awaits_prices(hook):
            try:
                decision = self._decide(hook)
            except Exception as error:
                decision = self._failed(error)
        if isinstance(decision, Answer):
            self._reply(number, decision)
        else:
            task = asyncio.create_task(self._see_through(number, hook, decision))
            self._hooks[number] = hook, task

    async def _see_through(self, number: int, hook: Hook, decision: Decision | None) -> None:
        conditions = self._services.conditions
        if isinstance(decision, Wait):  # what it waits for may have come before this task began
            decision = None
        try:
            while not isinstance(decision, Answer):
                match decision:
                    case Wait(until):
                        await conditions.wait(until)
                    case AskJudge(call, until):
                        assert isinstance(hook, BeforeStopping)
                        verdict = await self._services.judging.ask(self.peer, call, until)
                        hook = Judged(hook.session, hook, verdict)
                await conditions.refresh()
                if self._awaits_prices(hook):
                    await conditions.ledger.ready()
                decision = self._decide(hook)
        except Exception as error:
            decision = self._failed(error)
        del self._hooks[number]
        self._reply(number, decision)

    def _awaits_prices(self, hook: Hook) -> bool:
        """A money limit cannot be checked while a price or the day's total is being looked up."""
        if self._services.conditions.ledger.is_ready or isinstance(hook, BeforeCall):
            return False
        family = self.families.get(hook.session)
        return bool(family and self.rules(family).settings.budget.limits_money)

    def _decide(self, hook: Hook) -> Decision:
        if hook.session in self._faults:
            return self._faults[hook.session]
        family = self.families[hook.session]
        rules = self.rules(family)
        decision = family.decide(hook, rules, self._clock.now())
        self.settle(family, hook.session, rules)  # so that the checkpoint reaches the bridge first
        session = family.sessions[hook.session]
        if session.model and not session.header.parent:
            self.route = {"provider": session.provider, "model": session.model}
        return decision

    def _failed(self, bug: Exception) -> Fail:
        self._services.log.error("The guards failed", exc_info=bug)
        return Fail(f"the guard engine failed ({bug!r}). See guard/engine.log")

    def _reply(self, number: int, answer: Answer) -> None:
        self.peer.send(bridge.Decided.of(number, answer))

    def _publish(self, family: Family, rules: Rules, *orders: Order) -> None:
        services, changes = self._services, family.take_changes()
        messages = [bridge.message_of(one, self._page.say) for one in (*changes.orders, *orders)]
        if self._page.is_asking or any(one.turn and one.turn.hold for one in changes.sessions):
            messages += self._page.follow(self._granter(family), changes.sessions)
        self._keep(changes.sessions, *messages)
        if changes.billed or changes.orders:
            self._account(rules, changes)
        for evaluation in changes.evaluations:
            if evaluation["debug"]:
                services.log.info("%s", _log_line(evaluation))
            services.feed.evaluated(evaluation)
        for session, turn, late in changes.ended:
            view = None if late else gauged_view(family, session, turn, rules)
            services.recorder.add(record_of(session, turn, self.profile, late=late, view=view))
        for session in changes.sessions:
            self._show(family, session)
        for session, turn in changes.followed:
            self._show(family, session, turn)

    def _show(self, family: Family, session: Session, earlier: Turn | None = None) -> None:
        if turn := earlier or session.turn:
            feed, meter = self._services.feed, partial(self.meter, family, session, turn)
            if turn.end:
                feed.ended(meter, is_only_logged=turn.is_only_logged)
            else:
                feed.running((session.id, turn.number), meter, is_held=bool(turn.hold))

    def _account(self, rules: Rules, changes: Changes) -> None:
        ledger = self._services.conditions.ledger
        if ledger.add(changes.billed) or changes.orders:  # one of which may warn of the day
            ledger.save_soon()
            self._services.feed.day_changed()
        ledger.want(rules.tariff, (one.charge[2:4] for one in changes.billed))

    def _note_route(self, session: Session, rules: Rules) -> None:
        """Has its price looked up, and notes whether money limits can hold it."""
        gaps = self.gaps
        self._services.conditions.ledger.want(rules.tariff, [(session.provider, session.model)])
        if gaps and session.open_turn and session.model:
            gaps = {name: gap for name, gap in gaps.items() if self._is_open(name)}
        if gap := session.turn and gap_of(session.turn, rules):
            gaps = gaps | {session.id: gap}
        elif session.id in gaps:
            gaps = {name: gap for name, gap in gaps.items() if name != session.id}
        if gaps != self.gaps:
            self.gaps = gaps
            self._services.announce()

    def _is_open(self, name: str) -> bool:
        return name in self.families and bool(self.families[name].sessions[name].open_turn)

    def _keep(self, sessions: Iterable[Session], *then: Message) -> None:
        """Hands the bridge each checkpoint that differs from the one that it has."""
        states = {}
        for session in sessions:
            if checkpoint := session.take_checkpoint():
                states[session.id] = bridge.Kept(
                    checkpoint=checkpoint.dump(), wanted=session.is_wanted
                )
            if session.id in self._closed and not session.is_wanted:
                del self._closed[session.id]
        if states:
            then = bridge.Checkpoints(states), *then
        if then:
            self.peer.send(*then)


def _log_line(evaluation: Evaluation) -> str:
    verdict = evaluation["verdict"]
    entry = {
        "session": evaluation["session"],
        "turn": evaluation["turn"],
        "step": evaluation["step"],
        "result": render(evaluation["words"]),
        **(evaluation["call"] or {}),
        **({"answer": verdict["answer"]} if verdict else {}),
    }
    return json.dumps(entry, ensure_ascii=False)
