"""The engine: accepts clients on loopback, and ties the services together while it runs."""

import asyncio
import logging
import os
import secrets
from collections.abc import Callable
from contextlib import closing, suppress
from logging.handlers import RotatingFileHandler

from dsh_guard.engine import files
from dsh_guard.engine.guards.text import clean
from dsh_guard.engine.history.recorder import Recorder
from dsh_guard.engine.home import Home
from dsh_guard.engine.host import wire
from dsh_guard.engine.host.commands import Commands
from dsh_guard.engine.host.dsh_link import DshLink, Services
from dsh_guard.engine.host.enforcer import Enforcer
from dsh_guard.engine.host.feed import Feed
from dsh_guard.engine.host.peer import Peer
from dsh_guard.engine.host.policy import Policy
from dsh_guard.engine.host.steering import Steering
from dsh_guard.engine.views import EngineState

LOG_BYTES = 1_000_000


class Engine:
    """Make it inside a running event loop, while holding the home's engine lock."""

    def __init__(self, home: Home, *, in_window: bool, idle_seconds: float | None = None) -> None:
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
        policy = Policy(home, self._settings_changed)
        feed = Feed(policy)
        recorder = Recorder(home, lambda: self._loop.call_soon_threadsafe(self._announce))
        steering = Steering(policy, feed, self._log)
        self._services = Services(
            policy, feed, Enforcer(policy, feed), steering, recorder, self._log, self._announce
        )
        self._commands = Commands(self._services, self._links, self._leave_if_headless)

    def leave(self) -> None:
        """From any thread."""
        with suppress(RuntimeError):  # it has left already
            self._loop.call_soon_threadsafe(self._leaving.set)

    async def run(self, on_listening: Callable[[], None]) -> None:
        endpoint = wire.endpoint_path(self._home)
        log_file = RotatingFileHandler(
            self._home.guard / "engine.log", "a", LOG_BYTES, 1, "utf-8", delay=True
        )
        log_file.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
        self._log.addHandler(log_file)
        with closing(log_file), closing(self._services.recorder), closing(self._services.policy):
            server = await asyncio.start_server(
                self._accept, "127.0.0.1", 0, limit=wire.MAX_LINE_BYTES
            )
            try:
                port = server.sockets[0].getsockname()[1]
                files.write_json(
                    endpoint, {"version": 1, "port": port, "token": self._token, "pid": os.getpid()}
                )
                self._links_changed()
                on_listening()
                await self._leaving.wait()
            finally:
                self._leaving.set()
                server.close()
                with suppress(OSError):
                    endpoint.unlink()
                for client in self._clients:
                    client.cancel()
                await asyncio.gather(*self._clients, return_exceptions=True)

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        client = asyncio.create_task(self._serve(Peer(reader, writer)))
        self._clients.add(client)
        client.add_done_callback(self._clients.discard)

    async def _serve(self, peer: Peer) -> None:
        # ValueError is a line that is too long or not JSON: that client alone is dropped.
        with closing(peer), suppress(OSError, ValueError):
            hello = await peer.greet(self._token) or {}
            match hello.get("role"):
                case "bridge":
                    await self._serve_dsh(
                        DshLink(peer, clean(hello.get("profile")), self._services)
                    )
                case "window":
                    await self._serve_window(peer)
                case "command":
                    await self._commands.serve(peer)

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
        peer.send({"type": "state", "state": self._state()})
        feed.add(peer, (session for session, _ in self._commands.running()))
        try:
            await self._commands.serve(peer)
        finally:
            feed.windows.discard(peer)
            self._services.policy.wake()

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

    def _settings_changed(self) -> None:
        self._announce()
        for session, _ in self._commands.running():
            self._services.enforcer.time_response(session)
            self._services.feed.touch(session)

    def _announce(self) -> None:
        if not self._leaving.is_set():
            self._services.feed.broadcast({"type": "state", "state": self._state()})

    def _state(self) -> EngineState:
        policy = self._services.policy
        paused = [s for link in self._links for s in link.sessions.values() if s.state.paused]
        return {
            "pid": os.getpid(),
            "dsh": len(self._links),
            "settings": policy.snapshot.digest,
            "paused_until": policy.paused_until,
            "paused_sessions": {s.ledger.id: s.ledger.title for s in paused},
            "history_problem": self._services.recorder.problem,
        }
