"""The engine's end of one connection."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Mapping
from typing import Any

from dsh_guard.engine.host import wire
from dsh_guard.engine.host.wire import Message

GREETING_SECONDS = 5
MAX_UNREAD_BYTES = 16_000_000


class Peer:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader = reader
        self._writer = writer
        self._answers: dict[str, asyncio.Future[Message]] = {}

    async def greet(self, token: str) -> Message | None:
        """The client's `hello`, or None if it did not prove itself or speaks another version."""
        async with asyncio.timeout(GREETING_SECONDS):
            greeting = wire.decode(await self._reader.readline())
            nonce = greeting.get("nonce")
            if not wire.proves(greeting, token, "client", nonce):
                return None
            self.send({"protocol": wire.PROTOCOL, "proof": wire.proof(token, "engine", nonce)})
        if greeting.get("protocol") != wire.PROTOCOL:
            return None
        return wire.decode(await self._reader.readline())

    async def messages(self) -> AsyncIterator[Message]:
        """Everything but pings and answers, which are dealt with here."""
        while line := await self._reader.readline():
            message = wire.decode(line)
            if message.get("type") == "ping":
                self.send({"type": "pong"})
            elif message.get("type") == "answer":
                answer = self._answers.get(str(message.get("id")))
                if answer and not answer.done():
                    answer.set_result(message)
            else:
                yield message

    def send(self, message: Mapping[str, Any]) -> None:
        self.write(wire.encode(message))

    def write(self, line: bytes) -> None:
        """Never waits: a client that does not read is dropped, so that it slows no one."""
        transport = self._writer.transport
        if transport.get_write_buffer_size() > MAX_UNREAD_BYTES:
            transport.abort()
        elif not transport.is_closing():
            transport.write(line)

    async def ask(self, kind: str, **details: Any) -> Message:
        """Raises ConnectionError if the peer leaves. Cancelling withdraws the question."""
        if self._writer.is_closing():
            raise ConnectionError
        question = secrets.token_hex(8)
        self._answers[question] = asyncio.get_running_loop().create_future()
        self.send({"type": kind, "id": question, **details})
        try:
            return await self._answers[question]
        except asyncio.CancelledError:
            self.send({"type": "withdraw", "id": question})
            raise
        finally:
            del self._answers[question]

    def close(self) -> None:
        self._writer.close()
        for answer in self._answers.values():
            if not answer.done():
                answer.set_exception(ConnectionError())
