"""The settings as the files have them now, and whether the home is connected."""

from collections.abc import Iterable, Mapping

from PySide6.QtCore import QObject, Signal

from dsh_guard.engine.dsh import connection
from dsh_guard.engine.home import Home
from dsh_guard.engine.settings.kinds import Value
from dsh_guard.engine.settings.store import SettingsStore, Snapshot
from dsh_guard.engine.settings.watcher import SettingsWatcher


class SettingsModel(QObject):
    changed = Signal()
    _loaded = Signal(object)

    def __init__(self, home: Home) -> None:
        super().__init__()
        self._home = home
        self._store = SettingsStore(home)
        self._watcher: SettingsWatcher | None = None
        self.snapshot = self._store.load()
        self.connected = connection.is_connected(home)
        self._loaded.connect(self._take_if_current)

    def start(self) -> None:
        self._watcher = SettingsWatcher(self._store, self._loaded.emit)

    def close(self) -> None:
        if self._watcher:
            self._watcher.close()

    def value(self, key: str) -> Value:
        return self.snapshot.base.values[key]

    def refresh(self) -> None:
        """Catch up now, without waiting for the watcher."""
        self._take(self._store.load() if self.snapshot.is_stale() else self.snapshot)

    def save(self, changes: Mapping[str, object], unset: Iterable[str] = ()) -> None:
        """Raises GuardError, with the file untouched."""
        self._take(self._store.save(changes, unset))

    def _take_if_current(self, snapshot: Snapshot) -> None:
        if not snapshot.is_stale():  # or a newer one is on its way
            self._take(snapshot)

    def _take(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.connected = connection.is_connected(self._home)
        self.changed.emit()
