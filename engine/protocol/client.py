"""A blocking connection to whichever process hosts the engine."""

import secrets
import socket
import threading
from contextlib import suppress
from typing import Any, Self

from dsh_guard.engine.home import Home
from dsh_guard.engine.phrases import GuardError, phrase
from dsh_guard.engine.protocol import election, handshake, wire
from dsh_guard.engine.protocol.commands import Command, Notice, Reply, from_engine
from dsh_guard.engine.protocol.handshake import Endpoint
from dsh_guard.engine.protocol.messages import Hello, Message, Ping

PATIENCE_SECONDS = 3.0


class NoEngine(Exception):
    """No engine runs for this home, or the one we spoke to has gone."""


class Client:
    """Raises NoEngine, or GuardError for an engine that is there but cannot be used."""

    def __init__(self, home: Home, role: str, profile: str = "") -> None:
        endpoint = Endpoint.find(home)
        if endpoint is None:
            raise NoEngine
        self.pid = endpoint.pid
        self._buffer = bytearray()
        self._sending = threading.Lock()
        try:
            self._socket = socket.create_connection(("127.0.0.1", endpoint.port), PATIENCE_SECONDS)
        except OSError as error:
            raise NoEngine from error
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        try:
            self.capabilities = self._greet(home, endpoint.token)
            self.send(Hello(role, profile))
        except BaseException:
            self._socket.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._socket.close()

    def hang_up(self) -> None:
        """From any thread: makes `receive` raise NoEngine."""
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def request(self, command: Command) -> Any:
        self.send(command)
        while not isinstance(reply := self.receive(), Reply):
            pass
        if reply.error:
            raise GuardError(reply.error)
        return reply.result

    def send(self, message: Message) -> None:
        self.write(message.encode())

    def receive(self) -> Notice:
        """The next message. Those that only a newer release knows are passed over."""
        while True:
            with suppress(ValueError):
                return from_engine(self.read())

    def write(self, line: bytes) -> None:
        try:
            with self._sending:
                self._socket.sendall(line)
        except OSError as error:
            raise NoEngine from error

    def read(self) -> wire.Fields:
        """The next line. A silent engine is pinged, and given up on if it stays silent."""
        while True:
            fields = self._line()
            if fields is None:
                self.send(Ping())
                fields = self._line()
            if fields is None:
                raise self._frozen()
            if fields.get("type") != "pong":
                return fields

    def _greet(self, home: Home, token: str) -> list[str]:
        nonce = secrets.token_hex(16)
        self.write(wire.encode(handshake.greeting(token, "client", nonce)))
        answer = self._line()
        if answer is None and election.is_taken(home):
            raise self._frozen()
        if answer is None or not handshake.proves(answer, token, "engine", nonce):
            raise NoEngine
        if answer.get("protocol") != handshake.VERSION:
            raise GuardError(
                phrase(
                    "The running engine (pid {pid}) is another version. End that process.",
                    pid=self.pid,
                )
            )
        return handshake.capabilities(answer)

    def _line(self) -> wire.Fields | None:
        """None if the engine stays silent."""
        try:
            while (fields := wire.take(self._buffer)) is None:
                if not (chunk := self._socket.recv(1 << 16)):
                    raise NoEngine
                self._buffer += chunk
            return fields
        except TimeoutError:
            return None
        except (OSError, ValueError) as error:
            raise NoEngine from error

    def _frozen(self) -> GuardError:
        return GuardError(
            phrase("The engine (pid {pid}) is not answering. End that process.", pid=self.pid)
        )
