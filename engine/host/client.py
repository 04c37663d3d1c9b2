"""A blocking connection to whichever process hosts the engine."""

import secrets
import socket
import threading
from contextlib import suppress
from typing import Any, Self

from dsh_guard.engine import files
from dsh_guard.engine.home import Home
from dsh_guard.engine.host import election, wire
from dsh_guard.engine.host.wire import Message
from dsh_guard.engine.phrases import GuardError, phrase

PATIENCE_SECONDS = 3.0


class NoEngine(Exception):
    """No engine runs for this home, or the one we spoke to has gone."""


class Client:
    """Raises NoEngine, or GuardError for an engine that is there but cannot be used."""

    def __init__(self, home: Home, role: str, **hello: Any) -> None:
        endpoint = files.read_json(wire.endpoint_path(home))
        self.pid: int = endpoint.get("pid", 0)
        self._buffer = bytearray()
        self._sending = threading.Lock()
        try:
            token, nonce = str(endpoint["token"]), secrets.token_hex(16)
            self._socket = socket.create_connection(
                ("127.0.0.1", endpoint["port"]), PATIENCE_SECONDS
            )
        except (KeyError, TypeError, OverflowError, OSError) as error:
            raise NoEngine from error
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        try:
            greeting = {"nonce": nonce, "proof": wire.proof(token, "client", nonce)}
            self.send({"protocol": wire.PROTOCOL, **greeting})
            answer = self._line()
            if answer is None and election.is_taken(home):
                raise self._frozen()
            if answer is None or not wire.proves(answer, token, "engine", nonce):
                raise NoEngine
            if answer.get("protocol") != wire.PROTOCOL:
                raise GuardError(
                    phrase(
                        "The running engine (pid {pid}) is another version. End that process.",
                        pid=self.pid,
                    )
                )
            self.send({"type": "hello", "role": role, **hello})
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

    def send(self, message: Message) -> None:
        try:
            with self._sending:
                self._socket.sendall(wire.encode(message))
        except OSError as error:
            raise NoEngine from error

    def receive(self) -> Message:
        """The next message. A silent engine is pinged, and given up on if it stays silent."""
        while True:
            message = self._line()
            if message is None:
                self.send({"type": "ping"})
                message = self._line()
            if message is None:
                raise self._frozen()
            if message.get("type") != "pong":
                return message

    def request(self, command: str, **arguments: Any) -> Any:
        self.send({"type": command, "id": 0, **arguments})
        while (reply := self.receive())["type"] != "reply":
            pass
        if "error" in reply:
            raise GuardError(reply["error"])
        return reply["result"]

    def _line(self) -> Message | None:
        """None if the engine stays silent."""
        try:
            while (end := self._buffer.find(b"\n")) < 0:
                chunk = self._socket.recv(1 << 16)
                if not chunk or len(self._buffer) > wire.MAX_LINE_BYTES:
                    raise NoEngine
                self._buffer += chunk
            line = bytes(self._buffer[:end])
            del self._buffer[: end + 1]
            return wire.decode(line)
        except TimeoutError:
            return None
        except (OSError, ValueError) as error:
            raise NoEngine from error

    def _frozen(self) -> GuardError:
        return GuardError(
            phrase("The engine (pid {pid}) is not answering. End that process.", pid=self.pid)
        )
