"""The window's line to the engine: it attaches to the one that runs, or else hosts it."""

import itertools
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import replace
from typing import Any

import shiboken6
from PySide6.QtCore import QObject, Qt, Signal

from dsh_guard.engine.home import Home
from dsh_guard.engine.phrases import GuardError, Phrase, explain, phrase
from dsh_guard.engine.protocol import election
from dsh_guard.engine.protocol.client import Client, NoEngine
from dsh_guard.engine.protocol.commands import Command, Notice, Reply, StateChanged
from dsh_guard.engine.protocol.messages import Message, Withdraw
from dsh_guard.engine.readonly import readonly
from dsh_guard.engine.views.shapes import EngineState

RETRY_SECONDS = 0.05
TROUBLE_RETRY_SECONDS = 1.0
UNREACHABLE_AFTER = 100
NO_ENGINE = phrase("The engine is not available.")
OnResult = Callable[[Any], object]
OnError = Callable[[Phrase], object]


@readonly
class Lost:
    """The engine has gone. With no `trouble`, another is expected at once."""

    trouble: Phrase | None


class EngineLink(QObject):
    changed = Signal()
    """`state` or `trouble` has changed."""
    received = Signal(object)
    answered = Signal(str, object)
    """What was asked for, and why it failed, or None. Not for a request with an `on_error`."""
    _arrived = Signal(object)

    def __init__(self, home: Home) -> None:
        super().__init__()
        self.state: EngineState | None = None
        self.trouble: Phrase | None = None
        self._home = home
        self._client: Client | None = None
        self._ids = itertools.count(1)
        self._pending: dict[int, tuple[QObject, OnResult | None, OnError | None, str, str]] = {}
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, name="link", daemon=True)
        self._arrived.connect(self._handle, Qt.ConnectionType.QueuedConnection)

    def start(self) -> None:
        self._thread.start()

    def close(self) -> None:
        self._closing.set()
        if self._client:
            self._client.hang_up()
        if self._thread.is_alive():
            self._thread.join()

    def request(
        self,
        owner: QObject,
        command: Command,
        on_result: OnResult | None = None,
        on_error: OnError | None = None,
        *,
        about: str = "",
    ) -> int:
        """One of the callbacks runs later, if `owner` still exists.

        Without `on_error`, an error goes to `answered`, whatever has become of the owner, and
        names the task that it is `about`.
        """
        number = next(self._ids)
        what = f"{type(command).__name__} {getattr(command, 'session', '')}"
        self._pending[number] = owner, on_result, on_error, what, about
        if not self._send(replace(command, id=number)):
            self._arrived.emit(Reply(number, error=self.trouble or NO_ENGINE))
        return number

    def withdraw(self, number: int) -> None:
        if self._pending.pop(number, None):
            self._send(Withdraw(number))

    def _send(self, message: Message) -> bool:
        with suppress(NoEngine):
            if client := self._client:
                client.send(message)
                return True
        return False

    def _handle(self, message: Notice | Lost) -> None:
        if self._closing.is_set():  # it was on its way to a window that has gone
            return
        match message:
            case StateChanged(state):
                self.state, self.trouble = state, None
                self.changed.emit()
            case Lost(trouble):
                self.state, self.trouble = None, trouble
                for number in list(self._pending):
                    self._handle(Reply(number, error=NO_ENGINE))
                self.changed.emit()
                self.received.emit(message)
            case Reply(number, result, error):
                if number not in self._pending:
                    return
                owner, on_result, on_error, what, about = self._pending.pop(number)
                if not on_error:
                    if error and about:
                        error = phrase("“{task}”: {cause}", task=about, cause=error)
                    self.answered.emit(what, error)
                if not shiboken6.isValid(owner):
                    return
                if error and on_error:
                    on_error(error)
                elif on_result and not error:
                    on_result(result)
            case _:
                self.received.emit(message)

    def _run(self) -> None:
        misses = 0
        while not self._closing.is_set():
            trouble = None
            try:
                with ExitStack() as hosting:
                    if lock := election.claim(self._home):
                        from dsh_guard.engine.host.hosting import EmbeddedEngine

                        hosting.callback(EmbeddedEngine(self._home, lock).close)
                    with Client(self._home, "window") as self._client:
                        misses = 0
                        while not self._closing.is_set():
                            self._arrived.emit(self._client.receive())
            except NoEngine:  # it has left, or holds the lock but is not listening yet
                if (misses := misses + 1) > UNREACHABLE_AFTER:
                    trouble = election.UNREACHABLE
            except (GuardError, OSError) as error:
                trouble = explain(error)
            self._client = None
            if (trouble or misses == 1) and not self._closing.is_set():
                self._arrived.emit(Lost(trouble))
            if trouble or misses > 1:
                self._closing.wait(TROUBLE_RETRY_SECONDS if trouble else RETRY_SECONDS)
