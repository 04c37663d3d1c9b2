"""The engine: accepts clients on loopback, and ties the services together while it runs."""

import asyncio
import logging
import os
import secrets
from collections.abc import Callable
from contextlib import closing, suppress
from logging.handlers import RotatingFileHandler

from dsh_guard.engine import judge_routes
from dsh_guard.engine.events.values import TurnKey
from dsh_guard.engine.history.recorder import Recorder
from dsh_guard.engine.home import Home
from dsh_guard.engine.host.commands import Commands
from dsh_guard.engine.host.conditions import Conditions
from dsh_guard.engine.host.dsh_link import DshLink, Services
from dsh_guard.engine.host.feed import Feed
from dsh_guard.engine.host.judging import Judging
from dsh_guard.engine.host.peer import Peer
from dsh_guard.engine.host.tenure import Tenure
from dsh_guard.engine.phrases import GuardError
from dsh_guard.engine.protocol import wire
from dsh_guard.engine.protocol.commands import Recorded, StateChanged
from dsh_guard.engine.protocol.handshake import CAPABILITIES, Endpoint
from dsh_guard.engine.protocol.messages import Hello
from dsh_guard.engine.views.shapes import EngineState
from dsh_guard.engine.views.turns import day_view

LOG_BYTES = 1_000_000
RENEW_SECONDS = 1


class Engine:
    """Make it inside a running event loop."""

    def __init__(
        self, home: Home, tenure: Tenure, *, in_window: bool, idle_seconds: float | None = None
    ) -> None:
        self._tenure = tenure
        self._home = home
        self._in_window = in_window
        self._idle_seconds = idle_seconds
        self._idle_timer: asyncio.TimerHandle | None = None
        self._loop = asyncio.get_running_loop()
        self._token = secrets.token_hex(32)
        self._leaving = asyncio.Event()
        self._clients: set[asyncio.Task[None]] = set()
        self._links: list[DshLink] = []
        self._log = logging.Logger("dsh-guard")
        feed = Feed(lambda: day_view(conditions.rules()))
        conditions = Conditions(
            home, self._log, lambda: bool(feed.windows), self._conditions_changed
        )
        recorder = Recorder(
            home,
            lambda turns: self._loop.call_soon_threadsafe(self._recorded, turns),
            lambda: self._loop.call_soon_threadsafe(self._announce),
        )
        judging = Judging(home, conditions.clock, self._announce)
        self._services = Services(
            home, conditions, feed, recorder, judging, self._log, self._announce
        )
        self._pricing = conditions.pricing
        self._commands = Commands(self._services, self._links, self._state, self._leave_if_headless)

    def leave(self) -> None:
        """From any thread."""
        with suppress(RuntimeError):  # it has left already
            self._loop.call_soon_threadsafe(self._leaving.set)

    async def run(self, on_listening: Callable[[], None]) -> None:
        services = self._services
        log_file = RotatingFileHandler(
            self._home.guard / "engine.log", "a", LOG_BYTES, 1, "utf-8", delay=True
        )
        log_file.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
        self._log.addHandler(log_file)
        with (
            closing(log_file),
            closing(services.recorder),
            closing(services.judging),
            closing(services.conditions),
        ):
            server = await self._loop.create_server(lambda: Peer(self._accept), "127.0.0.1", 0)
            try:
                port = server.sockets[0].getsockname()[1]
                self._tenure.publish(Endpoint(port, self._token, os.getpid()))
                self._links_changed()
                on_listening()
                await self._stay()
            finally:
                self._leaving.set()
                server.close()
                self._tenure.withdraw()
                for client in self._clients:
                    client.cancel()
                await asyncio.gather(*self._clients, return_exceptions=True)

    async def _stay(self) -> None:
        while not self._leaving.is_set():
            with suppress(TimeoutError):
                await asyncio.wait_for(self._leaving.wait(), RENEW_SECONDS)
                return
            with suppress(GuardError, OSError):  # it is tried again, and `doctor` names the cause
                if not self._tenure.renew():
                    return

    def _accept(self, peer: Peer) -> None:
        client = asyncio.create_task(self._serve(peer))
        self._clients.add(client)
        client.add_done_callback(self._clients.discard)

    async def _serve(self, peer: Peer) -> None:
        try:
            match await peer.greet(self._token):
                case Hello("bridge", profile):
                    await self._serve_dsh(DshLink(peer, profile, self._services))
                case Hello("window"):
                    await self._serve_window(peer)
                case Hello("command"):
                    await self._commands.serve(peer)
        except (TimeoutError, wire.BadLine):
            pass
        except Exception:
            self._log.exception("Dropped a client after a fault of the engine's")
        finally:
            peer.close()

    async def _serve_dsh(self, link: DshLink) -> None:
        self._links.append(link)
        self._links_changed()
        try:
            await link.serve()
        finally:
            self._links.remove(link)
            link.close(dsh_left=not self._leaving.is_set())
            self._links_changed()

    async def _serve_window(self, peer: Peer) -> None:
        feed = self._services.feed
        peer.send(StateChanged(self._state()))
        feed.add(peer)
        for link in self._links:
            link.review()
        try:
            await self._commands.serve(peer)
        finally:
            feed.windows.discard(peer)
            self._services.conditions.wake()

    def _leave_if_headless(self) -> bool:
        if not self._in_window:
            self._loop.call_soon(self._leaving.set)
        return not self._in_window

    def _links_changed(self) -> None:
        if self._idle_timer:
            self._idle_timer.cancel()
        if self._idle_seconds is not None and not self._links:
            self._idle_timer = self._loop.call_later(self._idle_seconds, self._leaving.set)
        self._announce()

    def _conditions_changed(self) -> None:
        self._announce()
        for link in self._links:
            link.review()
        if (pricing := self._services.conditions.pricing) != self._pricing:
            self._pricing = pricing
            self._services.feed.price_anew()

    def _recorded(self, turns: list[TurnKey]) -> None:
        for link in self._links:
            for session, number in turns:
                link.recorded(session, number)
        self._services.feed.broadcast(Recorded())

    def _announce(self) -> None:
        if not self._leaving.is_set():
            self._services.feed.broadcast(StateChanged(self._state()))
            self._services.feed.day_changed()

    def _state(self) -> EngineState:
        conditions, links = self._services.conditions, self._links
        paused = [session for link in links for _, session in link.sessions() if session.paused]
        return {
            "pid": os.getpid(),
            "dsh": len(links),
            "settings": conditions.snapshot.digest,
            "paused_until": conditions.paused_until,
            "paused_sessions": {session.id: session.title for session in paused},
            "history_problem": self._services.recorder.problem,
            "cost_problem": conditions.ledger.problem,
            "judge_failures": judge_routes.failures(
                self._services.judging.routes, conditions.snapshot, conditions.clock.now().wall
            ),
            "capabilities": list(CAPABILITIES),
            "gaps": list({str(gap): gap for link in links for gap in link.gaps.values()}.values()),
            "bridges": [
                {"profile": link.profile, "capabilities": link.peer.capabilities} for link in links
            ],
        }
