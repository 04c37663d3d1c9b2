"""What a window or a command can ask of the engine."""

import asyncio
from collections.abc import Callable, Iterator
from typing import Any

from dsh_guard.engine.guards.judge import Route
from dsh_guard.engine.guards.ledger import Turn
from dsh_guard.engine.host.dsh_link import DshLink, Services
from dsh_guard.engine.host.meters import meter_view
from dsh_guard.engine.host.peer import Peer
from dsh_guard.engine.host.session import Session
from dsh_guard.engine.host.steering import ask_judge
from dsh_guard.engine.host.wire import Message
from dsh_guard.engine.phrases import GuardError, explain, phrase
from dsh_guard.engine.settings.kinds import Count

NO_DSH = phrase(
    "No dsh is running. The judge is called through dsh's own model service, so start one, "
    "for example with `dsh web`."
)


class Commands:
    def __init__(self, services: Services, links: list[DshLink], leave: Callable[[], bool]) -> None:
        self._services = services
        self._links = links
        self._leave = leave

    def running(self) -> Iterator[tuple[Session, Turn]]:
        for link in self._links:
            for session in link.sessions.values():
                if turn := session.open_turn:
                    yield session, turn

    async def serve(self, peer: Peer) -> None:
        pending: dict[object, asyncio.Task[None]] = {}

        async def reply(request: Message) -> None:
            try:
                outcome = {"result": await self._run(request)}
            except (GuardError, KeyError, TypeError, AttributeError, OSError) as error:
                outcome = {"error": explain(error)}
            pending.pop(str(request.get("id")), None)
            peer.send({"type": "reply", "id": request.get("id"), **outcome})

        try:
            async for request in peer.messages():
                if request.get("type") != "withdraw":
                    pending[str(request.get("id"))] = asyncio.create_task(reply(request))
                elif task := pending.pop(str(request.get("id")), None):
                    task.cancel()
        finally:
            for task in pending.values():
                task.cancel()

    async def _run(self, request: Message) -> Any:
        services = self._services
        match request["type"]:
            case "status":
                meters = [meter_view(*found, services.policy) for found in self.running()]
                brief = [meter | {"timeline": [], "marks": []} for meter in meters[:2000]]
                return {"turns": brief, "last_stop": services.recorder.last_stop}
            case "allow":
                self._allow(request)
            case "stop":
                services.enforcer.stop_now(self._find(request)[0])
            case "pause-session":
                self._pause_session(request)
            case "pause":
                services.policy.pause(float(request["seconds"]))
            case "route":
                return await self._route(request.get("earlier"))
            case "judge":
                return await ask_judge(self._link().peer, request["call"], request["timeout"])
            case "raise":
                services.feed.broadcast({"type": "raise"})
                return bool(services.feed.windows)
            case "leave":
                return self._leave()
            case unknown:
                raise GuardError(phrase("The engine has no command {name}.", name=str(unknown)))
        return None

    def _allow(self, request: Message) -> None:
        session, turn = self._find(request)
        policy = self._services.policy
        amounts = {name: Count().parse(n) or 0 for name, n in request["amounts"].items()}
        session.allow(turn, policy.settings(session).budget, amounts)
        session.notes.mark(len(turn.steps), "allowed", phrase("You allowed more"))
        self._changed(session)

    def _pause_session(self, request: Message) -> None:
        for link in self._links:
            if session := link.sessions.get(request["session"]):
                session.state.paused = bool(request["paused"])
                self._services.announce()
                return self._changed(session)
        raise GuardError(phrase("That session has closed."))

    def _changed(self, session: Session) -> None:
        session.save()
        self._services.policy.wake()
        for changed in (session, *session.descendants()):
            self._services.enforcer.time_response(changed)
            self._services.feed.touch(changed)

    def _find(self, request: Message) -> tuple[Session, Turn]:
        for session, turn in self.running():
            if (session.ledger.id, turn.number) == (request["session"], request["turn"]):
                return session, turn
        raise GuardError(phrase("That turn has already ended."))

    def _link(self) -> DshLink:
        """The newest dsh that has held a conversation, or else the newest."""
        if not self._links:
            raise GuardError(NO_DSH)
        return next((link for link in reversed(self._links) if link.route), self._links[-1])

    async def _route(self, earlier: Route | None) -> Route:
        """That of the latest conversation; before any, the `earlier` one or dsh's default."""
        link = self._link()
        if route := link.route or earlier:
            return route
        async with asyncio.timeout(5):
            answer = await link.peer.ask("route")
        return {"provider": answer.get("provider", ""), "model": answer.get("model", "")}
