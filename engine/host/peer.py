"""The engine's end of one connection.

Messages are handled in the call that receives them: a hook waits for no further turn of the loop.
"""

import asyncio
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import cast

from dsh_guard.engine.events.text import clean
from dsh_guard.engine.protocol import handshake, wire
from dsh_guard.engine.protocol.messages import Hello, Message, Pong, Withdraw, lines_of
from dsh_guard.engine.protocol.wire import Fields

GREETING_SECONDS = 5
MAX_UNREAD_BYTES = 16_000_000
CHUNK_BYTES = 1 << 16


class Peer(asyncio.BufferedProtocol):
    def __init__(self, on_connected: Callable[["Peer"], None]) -> None:
        self.capabilities: list[str] = []
        self._on_connected = on_connected
        self._on_news: Callable[[], None] = lambda: None
        self._chunk = memoryview(bytearray(CHUNK_BYTES))
        self._received = bytearray()
        self._unsent: list[bytes] | None = None
        self._answers: dict[str, asyncio.Future[Fields | None]] = {}

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._on_connected(self)

    def get_buffer(self, sizehint: int) -> memoryview:
        return self._chunk

    def buffer_updated(self, nbytes: int) -> None:
        self._received += self._chunk[:nbytes]
        self._on_news()

    def eof_received(self) -> None:
        """A client that has left may never take what is still to be sent."""
        self._transport.close()
        self._on_news()

    def connection_lost(self, exc: Exception | None) -> None:
        self._on_news()

    async def greet(self, token: str) -> Hello | None:
        """None if the client did not prove itself, or speaks another version."""
        async with asyncio.timeout(GREETING_SECONDS):
            greeted = await self._next()
        nonce = greeted.get("nonce")
        if not handshake.proves(greeted, token, "client", nonce):
            return None
        self.write(wire.encode(handshake.greeting(token, "engine", nonce)))
        if greeted.get("protocol") != handshake.VERSION:
            return None
        self.capabilities = handshake.capabilities(greeted)
        hello = await self._next()
        return Hello(clean(hello.get("role")), clean(hello.get("profile")))

    async def listen(self, take: Callable[[Iterator[Fields]], None]) -> None:
        """Until the client leaves, gives `take` the messages that have arrived together.

        Their answers go in one write: at each, an embedded engine must win Python's lock anew.
        """

        def answer() -> None:
            self._unsent = unsent = list[bytes]()
            try:
                take(self._messages())
            finally:
                self._unsent = None
                self.write(b"".join(unsent))

        await self._until(answer)

    def send(self, *messages: Message) -> None:
        """In one write, so that an engine that is killed has sent all of them or none."""
        self.write(lines_of(messages))

    def write(self, line: bytes) -> None:
        """Never waits: a client that does not read is dropped, so that it slows no one."""
        if self._unsent is not None:
            self._unsent.append(line)
        elif self._transport.get_write_buffer_size() > MAX_UNREAD_BYTES:
            self._transport.abort()
        elif not self._transport.is_closing():
            self._transport.write(line)

    @contextmanager
    def question(
        self, with_id: Callable[[str], Message]
    ) -> Iterator[asyncio.Future[Fields | None]]:
        """The answer is None if the peer leaves. Leaving the block without one withdraws it."""
        number = secrets.token_hex(8)
        answer = self._answers[number] = asyncio.get_running_loop().create_future()
        if self._transport.is_closing():
            answer.set_result(None)
        self.send(with_id(number))
        try:
            yield answer
        finally:
            del self._answers[number]
            if not answer.done():
                self.send(Withdraw(number))

    def close(self) -> None:
        self._transport.close()
        self._on_news = lambda: None
        for answer in self._answers.values():
            if not answer.done():
                answer.set_result(None)

    async def _next(self) -> Fields:
        """Empty if the client leaves first."""
        return await self._until(lambda: wire.take(self._received)) or {}

    async def _until(self, read: Callable[[], Fields | None]) -> Fields | None:
        """Calls `read` now and as more arrives, until it gives fields or the client leaves."""
        outcome: asyncio.Future[Fields | None] = asyncio.get_running_loop().create_future()

        def attempt() -> None:
            if outcome.done():
                return
            try:
                if (fields := read()) is not None or self._transport.is_closing():
                    outcome.set_result(fields)
            except Exception as error:
                outcome.set_exception(error)

        self._on_news = attempt
        attempt()
        return await outcome

    def _messages(self) -> Iterator[Fields]:
        """Everything but pings and answers, which are dealt with here."""
        while (fields := wire.take(self._received)) is not None:
            if fields.get("type") == "ping":
                self.send(Pong())
            elif fields.get("type") == "answer":
                answer = self._answers.get(str(fields.get("id")))
                if answer and not answer.done():
                    answer.set_result(fields)
            else:
                yield fields
