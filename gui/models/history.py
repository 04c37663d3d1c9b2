"""Asks a history worker process, one question at a time."""

from collections.abc import Callable
from typing import Any, NamedTuple

from PySide6.QtCore import QObject, QProcess, QTimer, Signal

from dsh_guard.engine.dsh import launch
from dsh_guard.engine.home import Home
from dsh_guard.engine.phrases import Phrase, phrase
from dsh_guard.engine.protocol import wire

OnResult = Callable[[Any], object]
LAG_MS = 1000


class _Question(NamedTuple):
    name: str
    arguments: dict[str, Any]
    on_result: OnResult
    on_failure: OnResult | None = None


class HistoryWorker(QObject):
    """A waiting question is replaced by a newer one of its name, so dragging builds no queue."""

    progressed = Signal(int, int)
    failed = Signal(object)
    lagging = Signal(bool)
    """Whether the answer that is awaited is slow in coming."""

    def __init__(self, home: Home, parent: QObject) -> None:
        super().__init__(parent)
        self._waiting: dict[str, _Question] = {}
        self._spare: _Question | None = None
        self._asked: _Question | None = None
        self._lag = QTimer(self, singleShot=True, interval=LAG_MS)
        self._lag.timeout.connect(lambda: self.lagging.emit(True))
        self._process = QProcess(self)
        self._process.setProgram(launch.python(console=False))
        self._process.setArguments(["-P", "-m", "dsh_guard.engine.history.worker", str(home.path)])
        self._process.readyReadStandardOutput.connect(self._read)
        self._process.finished.connect(self._died)
        self._process.errorOccurred.connect(self._died)

    @property
    def is_busy(self) -> bool:
        return self._asked is not None

    def ask(
        self, name: str, on_result: OnResult, on_failure: OnResult | None = None, **arguments: Any
    ) -> None:
        """A failure goes to `on_failure`, or else to `failed`."""
        self._waiting[name] = _Question(name, arguments, on_result, on_failure)
        self._next()

    def ask_when_idle(self, name: str, on_result: OnResult) -> None:
        """It goes after every other question, and replaces the last that was asked this way."""
        self._spare = _Question(name, {}, on_result)
        self._next()

    def close(self) -> None:
        """Its work is in transactions, so it can be ended at any point."""
        self._forget()
        self._process.kill()
        self._process.waitForFinished()

    def _forget(self) -> None:
        self._waiting.clear()
        self._spare = None
        self._stop_waiting()

    def _stop_waiting(self) -> None:
        self._asked = None
        self._lag.stop()
        self.lagging.emit(False)

    def _next(self) -> None:
        if self._asked:
            return
        if self._waiting:
            self._asked = self._waiting.pop(next(iter(self._waiting)))
        elif self._spare:
            self._asked, self._spare = self._spare, None
        else:
            return
        self._lag.start()
        if self._process.state() == QProcess.ProcessState.NotRunning:
            self._process.start()
        if asked := self._asked:  # on Windows, a start that fails has been reported by now
            self._process.write(wire.encode({"name": asked.name, "arguments": asked.arguments}))

    def _read(self) -> None:
        while self._process.canReadLine():
            message = wire.decode(bytes(self._process.readLine().data()))
            if "progress" in message:
                self.progressed.emit(*message["progress"])
                continue
            asked = self._asked
            self._stop_waiting()
            if asked and "error" in message:
                self._fail([asked], message["error"])
            elif asked:
                asked.on_result(message["result"])
            self._next()

    def _died(self) -> None:
        if self._asked:
            lost = [self._asked, *self._waiting.values()]
            self._forget()
            lines = (
                bytes(self._process.readAllStandardError().data())
                .decode(errors="replace")
                .splitlines()
            )
            cause = lines[-1] if lines else self._process.errorString()
            self._fail(lost, phrase("Reading the history failed: {cause}", cause=cause))

    def _fail(self, questions: list[_Question], cause: Phrase) -> None:
        for handler in {one.on_failure for one in questions}:
            (handler or self.failed.emit)(cause)
