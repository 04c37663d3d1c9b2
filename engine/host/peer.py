"""The engine's end of one connection."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import contextmanager

from dsh_guard.engine.events.text import clean
from dsh_guard.engine.protocol import handshake, wire
from dsh_guard.engine.protocol.messages import Hello, Message, Pong, Withdraw
from dsh_guard.engine.protocol.wire import Fields

GREETING_SECONDS = 5
MAX_UNREAD_BYTES = 16_000_000


class Peer:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.capabilities: list[str] = []
        self._reader = reader
        self._writer = writer
        self._answers: dict[str, asyncio.Future[Fields | None]] = {}

    async def greet(self, token: str) -> Hello | None:
        """None if the client did not prove itself, or speaks another version."""
        async with asyncio.timeout(GREETING_SECONDS):
            greeted = wire.decode(await self._line())
        nonce = greeted.get("nonce")
        if not handshake.proves(greeted, token, "client", nonce):
            return None
        self.write(wire.encode(handshake.greeting(token, "engine", nonce)))
        if greeted.get("protocol") != handshake.VERSION:
            return None
        self.capabilities = handshake.capabilities(greeted)
        hello = wire.decode(await self._line())
        return Hello(clean(hello.get("role")), clean(hello.get("profile")))

    async def lines(self) -> AsyncIterator[Fields]:
        """Everything but pings and answers, which are dealt with here."""
        while line := await self._line():
            fields = wire.decode(line)
            if fields.get("type") == "ping":
                self.send(Pong())
            elif fields.get("type") == "answer":
                answer = self._answers.get(str(fields.get("id")))
                if answer and not answer.done():
                    answer.set_result(fields)
            else:
                yield fields

    def send(self, *messages: Message) -> None:
        """In one write, so that an engine that is killed has sent all of them or none."""
        self.write(b"".join([message.encode() for message in messages]))

    def write(self, line: bytes) -> None:
        """Never waits: a client that does not read is dropped, so that it slows no one."""
        transport = self._writer.transport
        if transport.get_write_buffer_size() > MAX_UNREAD_BYTES:
            transport.abort()
        elif not transport.is_closing():
            transport.write(line)

    @contextmanager
    def question(
        self, with_id: Callable[[str], Message]
    ) -> Iterator[asyncio.Future[Fields | None]]:
        """The answer is None if the peer leaves. Leaving the block without one withdraws it."""
        number = secrets.token_hex(8)
        answer = self._answers[number] = asyncio.get_running_loop().create_future()
        if self._writer.is_closing():
            answer.set_result(None)
        self.send(with_id(number))
        try:
            yield answer
        finally:
            del self._answers[number]
            if not answer.done():
                self.send(Withdraw(number))

    async def _line(self) -> bytes:
        try:
            return await self._reader.readline()
        except ValueError as error:
            raise wire.BadLine from error

    def close(self) -> None:
        self._writer.close()
        for answer in self._answers.values():
            if not answer.done():
                answer.set_result(None)
