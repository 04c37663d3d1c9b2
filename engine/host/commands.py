"""Carries out what a window or a command asks of the engine."""

import asyncio
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import Any, assert_never

from dsh_guard.engine.events.text import clean
from dsh_guard.engine.events.usage import Usage
from dsh_guard.engine.guards.family import Family
from dsh_guard.engine.guards.judge import Route
from dsh_guard.engine.guards.session import Session
from dsh_guard.engine.home import find_logs, session_of_log
from dsh_guard.engine.host.dsh_link import DshLink, Services
from dsh_guard.engine.host.peer import Peer
from dsh_guard.engine.money.bands import Charge
from dsh_guard.engine.money.tally import Billed
from dsh_guard.engine.phrases import GuardError, explain, phrase
from dsh_guard.engine.protocol import commands
from dsh_guard.engine.protocol.bridge import TakeUp, TellRoute, TellRoutes
from dsh_guard.engine.protocol.commands import Command, Reply
from dsh_guard.engine.protocol.handshake import CAPABILITIES
from dsh_guard.engine.protocol.messages import Message, Withdraw
from dsh_guard.engine.protocol.wire import Fields
from dsh_guard.engine.speech.wishes import Wish
from dsh_guard.engine.views.shapes import EngineState
from dsh_guard.engine.views.turns import day_view

MOST_IN_STATUS = 2000
ROUTE_SECONDS = 10
LOAD_SECONDS = 30
NAMED_SESSIONS = 5
TURN_ENDED = phrase("That turn has already ended.")
NO_DSH = phrase(
    "No dsh is running. Models are called through dsh's own service, so start one, "
    "for example with `dsh web`."
)


class Commands:
    def __init__(
        self,
        services: Services,
        links: list[DshLink],
        state: Callable[[], EngineState],
        leave: Callable[[], bool],
    ) -> None:
        self._services = services
        self._links = links
        self._state = state
        self._leave = leave

    async def serve(self, peer: Peer) -> None:
        pending: dict[int | str, asyncio.Task[None]] = {}

        async def reply(command: Command) -> None:
            try:
                outcome = Reply(command.id, await self._run(command))
            except (GuardError, OSError) as error:
                outcome = Reply(command.id, error=explain(error))
            pending.pop(command.id, None)
            peer.send(outcome)

        def take(arrived: Iterator[Fields]) -> None:
            for fields in arrived:
                try:
                    message = commands.from_client(fields)
                except ValueError:
                    name = clean(fields.get("type"))
                    error = phrase("The engine cannot read the command {name}.", name=name)
                    peer.send(Reply(fields.get("id"), error=error))
                    continue
                if not isinstance(message, Withdraw):
                    pending[message.id] = asyncio.create_task(reply(message))
                elif task := pending.pop(message.id, None):
                    task.cancel()

        try:
            await peer.listen(take)
        finally:
            for task in pending.values():
                task.cancel()

    async def _run(self, command: Command) -> Any:
        services = self._services
        match command:
            case commands.Status():
                return self._status()
            case commands.Allow():
                link, family, session = self._session(command.session, command.turn)
                if not (turn := family.turn_meant(session, command.turn, command.amounts)):
                    raise GuardError(TURN_ENDED)
                family.allow(turn, command.amounts, link.rules(family))
                link.changed(family, session.id)
            case commands.Stop():
                link, family, session = self._session(command.session, command.turn)
                if not (tasks := family.tasks_meant(session, command.turn)):
                    raise GuardError(TURN_ENDED)
                family.stop(tasks)
                link.changed(family, session.id)
            case commands.PauseSession():
                self._pause(command.session, command.paused)
            case commands.Grant():
                link, name = await self._named(command.session, command.wish)
                await self._require_unarchived(link, name, command.wish)
                outcome = link.grant(name, command.wish)
                if command.wish.action in ("pause", "unpause"):
                    self._pause(name, command.wish.action == "pause")
                return outcome
            case commands.Pause():
                services.conditions.pause(command.seconds)
            case commands.FindRoute():
                return await self._route(command.earlier)
            case commands.ListRoutes():
                return await self._routes()
            case commands.Judge():
                until = services.conditions.clock.now().steady + command.timeout
                if command.afresh:
                    services.judging.routes.forget(command.call)
                can_fit = any("judging" in link.peer.capabilities for link in self._links)
                bridge = self._link("judging" if can_fit else "").peer
                bill = partial(self._bill, command.call)
                return await services.judging.ask(bridge, command.call, until, bill)
            case commands.TrySteer():
                verdict = await services.judging.try_steer(self._link("judging").peer, command.call)
                self._bill(command.route, verdict.get("usage"))
                return verdict
            case commands.Raise():
                services.feed.broadcast(commands.Raise())
                return bool(services.feed.windows)
            case commands.Leave():
                return self._leave()
            case _:
                assert_never(command)
        return None

    def _status(self) -> dict[str, Any]:
        meters = [
            link.meter(family, session, turn) | {"timeline": [], "marks": [], "activity": []}
            for link in self._links
            for family, session in link.sessions()
            if (turn := session.open_turn)
        ]
        last_stop = self._services.recorder.last_stop
        return {
            "turns": meters[:MOST_IN_STATUS],
            "last_stop": last_stop,
            "resuming": [
                {"session": session.id, "title": session.title, "turn": turn.number}
                for link in self._links
                for _, session in link.sessions()
                if (turn := session.turn) and turn.resumes_at
            ],
            "state": self._state(),
            "day": day_view(self._services.conditions.rules()),
        }

    def _bill(self, route: Route, usage: Usage | None) -> None:
        """A call of the lab's belongs to no task, but is part of the day."""
        conditions = self._services.conditions
        if usage:
            now = conditions.clock.now().wall
            charge = Charge(now, "judge", route["provider"], route["model"], usage)
            last, _ = conditions.ledger.day.notes.heard.get("lab", (0, 0))
            conditions.ledger.add([Billed("lab", last + 1, charge)])
            conditions.ledger.want(conditions.rules().tariff, [charge[2:4]])
            conditions.ledger.save_soon()
            self._services.feed.day_changed()

    async def _named(self, start: str, wish: Wish) -> tuple[DshLink, str]:
        """The one session whose id begins so, or is so if a turn is named.

        If it is idle, its dsh is asked to send it.
        """
        known = {name for link in self._links for name in link.families}
        if start not in known:
            found = await asyncio.to_thread(find_logs, self._services.home.sessions)
            known |= set(map(session_of_log, found))
        if wish.turn is not None and start not in known:
            raise GuardError(
                phrase("dsh has no log of {name}, so that session cannot go on.", name=start)
            )
        name = _only(start, known)
        if having := self._having(name, wish.turn):
            return having[0], name
        may_load = wish.opens_turn
        speaking = [link for link in self._links if link.speaks]
        for load, link in product(range(1 + may_load), speaking):  # first, any that has it open
            with link.peer.question(partial(TakeUp, session=name, load=bool(load))) as answer:
                await asyncio.wait([answer], timeout=LOAD_SECONDS)
            if name in link.families:
                return link, name
        if not may_load:
            raise GuardError(phrase("That session has closed."))
        raise GuardError(
            phrase("No running dsh has session {name}. Start `dsh web`, and try again.", name=name)
        )

    async def _require_unarchived(self, link: DshLink, name: str, wish: Wish) -> None:
        """dsh 0.2 would open the turn, and refuse its first step."""
        if not (link.speaks and wish.opens_turn) or link.families[name].sessions[name].open_turn:
            return
        if (await _answer(link, partial(TakeUp, session=name, load=False))).get("archived"):
            raise GuardError(phrase("That session is archived. Restore it in dsh first."))
        if name not in link.families:
            raise GuardError(phrase("That session has closed."))

    def _pause(self, name: str, paused: bool) -> None:
        if not (links := self._having(name)):
            raise GuardError(phrase("That session has closed."))
        for link in links:
            family = link.families[name]
            family.pause(family.sessions[name], paused)
            link.changed(family, name)

    def _session(self, name: str, number: int) -> tuple[DshLink, Family, Session]:
        if not (having := self._having(name, number)):
            raise GuardError(TURN_ENDED)
        family = having[0].families[name]
        return having[0], family, family.sessions[name]

    def _having(self, name: str, number: int | None = None) -> list[DshLink]:
        """Two dsh may have a session of one name. First is that in which the turn, or any, runs."""

        def fit(link: DshLink) -> tuple[bool, ...]:
            family = link.families[name]
            if (turn := family.sessions[name].turn) is None:
                return ()
            is_open = not turn.end
            return is_open and turn.number == number, is_open, bool(family.tasks_under_way(turn))

        return sorted((one for one in self._links if name in one.families), key=fit, reverse=True)

    def _link(self, needs: str = "") -> DshLink:
        """The newest dsh that has held a conversation, or else the newest."""
        if not self._links:
            raise GuardError(NO_DSH)
        able = [link for link in self._links if not needs or needs in link.peer.capabilities]
        if not able:
            raise GuardError(
                phrase("Restart dsh to add: {features}.", features=CAPABILITIES[needs])
            )
        return next((link for link in reversed(able) if link.route), able[-1])

    async def _route(self, earlier: Route | None) -> Route:
        link = self._link()
        if link.route:
            return link.route
        told = await _answer(link, TellRoute)
        return _route_of(told) if told.get("inUse") or not earlier else earlier

    async def _routes(self) -> list[Route]:
        listed = (await _answer(self._link("judging"), TellRoutes)).get("routes")
        return list(map(_route_of, listed)) if isinstance(listed, list) else []


async def _answer(link: DshLink, question: Callable[[str], Message]) -> Fields:
    with link.peer.question(question) as answer:
        await asyncio.wait([answer], timeout=ROUTE_SECONDS)
        if answer.done() and (fields := answer.result()):
            return fields
    raise GuardError(phrase("dsh did not answer."))


def _route_of(fields: Fields) -> Route:
    return {"provider": clean(fields.get("provider")), "model": clean(fields.get("model"))}


def _only(start: str, names: set[str]) -> str:
    """dsh's page puts `session-` before each id, which may be left out."""
    if start in names:
        return start
    found = sorted(name for name in names if name.startswith((start, f"session-{start}")))
    if not (start and found):
        raise GuardError(phrase("No session's id begins with “{start}”.", start=start))
    if len(found) > 1:
        some = ", ".join(found[:NAMED_SESSIONS])
        raise GuardError(
            phrase("That fits {count} sessions, such as {some}.", count=len(found), some=some)
        )
    return found[0]
