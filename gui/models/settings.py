"""The settings as the files have them now, and whether the home is connected.

Whatever may wait for a lock runs on a thread of its own, one thing after another.
"""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import TYPE_CHECKING

import shiboken6
from PySide6.QtCore import QCoreApplication, QEventLoop, QObject, Qt, Signal

from dsh_guard.engine.dsh import connection
from dsh_guard.engine.home import Home
from dsh_guard.engine.phrases import GuardError, Phrase, explain, phrase
from dsh_guard.engine.settings.kinds import Value
from dsh_guard.engine.settings.store import SettingsStore, Snapshot
from dsh_guard.engine.settings.undo import Overtaken, Save

if TYPE_CHECKING:
    from dsh_guard.engine.settings.watcher import SettingsWatcher

KEPT_SAVES = 50
Action = Callable[[SettingsStore], object]
OnDone = Callable[[Phrase | None], object]
"""It is given the cause of a failure, or None."""
_Outcome = tuple[Snapshot, bool, Phrase | None]


class SettingsModel(QObject):
    changed = Signal()
    _loaded = Signal(object, bool)
    _done = Signal(object, object, object)

    def __init__(self, home: Home) -> None:
        super().__init__()
        self._home = home
        self._store = SettingsStore(home)
        self._watcher: SettingsWatcher | None = None
        self._worker = ThreadPoolExecutor(1, "saving")
        self._pending = 0
        self.snapshot = self._store.load(recover=False)
        self.saves: deque[Save] = deque(maxlen=KEPT_SAVES)
        self.local_currency = "USD"
        self.connected = connection.is_connected(home)
        self._loaded.connect(self._take_if_current)
        self._done.connect(self._finish, Qt.ConnectionType.QueuedConnection)

    def start(self) -> None:
        from dsh_guard.engine.settings.watcher import SettingsWatcher

        self._watcher = SettingsWatcher(
            self._store, lambda found: self._loaded.emit(found, connection.is_connected(self._home))
        )

    def close(self) -> None:
        self._worker.shutdown()
        if self._watcher:
            self._watcher.close()

    @property
    def currency(self) -> str:
        """That of any amount that is entered now."""
        return self.snapshot.currency_of_new_amounts(self.local_currency)

    def value(self, key: str) -> Value:
        return self.snapshot.base.values[key]

    def run(self, owner: QObject, action: Action, on_done: OnDone | None = None) -> None:
        """`changed` follows it, and then `on_done`, if `owner` still exists."""

        def noted(store: SettingsStore) -> None:
            if (save := Save.of(action, store)).keys:
                self.saves.append(save)

        self._submit(owner, noted, on_done)

    def _submit(self, owner: QObject, action: Action, on_done: OnDone | None) -> None:
        self._pending += 1
        self._worker.submit(self._work, action).add_done_callback(
            lambda future: self._done.emit(owner, on_done, future)
        )

    def undo(self, owner: QObject, on_done: OnDone) -> None:
        """Takes back the last of `saves`. One that another edit has overtaken is let go of."""

        def take_back(store: SettingsStore) -> None:
            if self.saves:
                try:
                    self.saves[-1].undo(store)
                except Overtaken:
                    self.saves.pop()
                    raise
                self.saves.pop()

        self._submit(owner, take_back, on_done)

    def refresh(self) -> None:
        """Catch up soon, even if the watcher has missed something."""
        if not self._pending:
            with suppress(RuntimeError):  # it has been closed
                self._submit(self, lambda store: None, None)

    def wait(self) -> None:
        """Until all is done. The window is painted meanwhile, but takes no input."""
        flags = QEventLoop.ProcessEventsFlag
        while self._pending:
            QCoreApplication.processEvents(flags.ExcludeUserInputEvents | flags.WaitForMoreEvents)

    def _work(self, action: Action) -> _Outcome:
        failure = None
        try:
            action(self._store)
        except (GuardError, OSError) as error:
            failure = explain(error)
        return self._store.load(), connection.is_connected(self._home), failure

    def _finish(self, owner: QObject, on_done: OnDone | None, future: Future[_Outcome]) -> None:
        self._pending -= 1
        failure: Phrase | None = phrase("Something went wrong. Try again.")
        try:
            snapshot, connected, failure = future.result()
            self._take(snapshot, connected)
        finally:  # a bug is raised, but must not leave its field saving for ever
            if on_done and shiboken6.isValid(owner):
                on_done(failure)

    def _take_if_current(self, snapshot: Snapshot, connected: bool) -> None:
        if not snapshot.is_stale():  # or a newer one is on its way
            self._take(snapshot, connected)

    def _take(self, snapshot: Snapshot, connected: bool) -> None:
        self.snapshot, self.connected = snapshot, connected
        self.changed.emit()
