"""Everything that the pages share, for one home. It outlives a window rebuilt in a new language."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cached_property, partial
from typing import TYPE_CHECKING

from filelock import BaseFileLock
from PySide6.QtCore import QObject, Signal

from dsh_guard.engine import checking, records
from dsh_guard.engine.dsh import connection
from dsh_guard.engine.guards.judge import Ending
from dsh_guard.engine.home import Home
from dsh_guard.engine.phrases import GuardError, Phrase, explain
from dsh_guard.engine.protocol import election
from dsh_guard.gui.models.away import Away
from dsh_guard.gui.models.link import EngineLink
from dsh_guard.gui.models.preferences import Preferences
from dsh_guard.gui.models.settings import Action, SettingsModel
from dsh_guard.gui.models.turns import Turns

if TYPE_CHECKING:
    from dsh_guard.engine.lab.cases import Label, Origin
    from dsh_guard.engine.lab.store import LabStore

DEMO_AWAY_SECONDS = 45


class Workspace(QObject):
    failed = Signal(object)
    """A phrase for the user, about something that they asked for."""
    mended = Signal(object)
    """A phrase of `failed` that no longer holds, as a later try has worked."""

    def __init__(
        self,
        home: Home,
        preferences: Preferences,
        only_window: BaseFileLock | None = None,
        *,
        is_demo: bool = False,
    ) -> None:
        """It releases `only_window`, the lock that keeps a second window off this home."""
        super().__init__()
        self._only_window = only_window
        self.home = home
        self.is_demo = is_demo
        self.preferences = preferences
        self._failures: dict[str, Phrase] = {}
        connection.refresh(home)
        self.settings = SettingsModel(home)
        self.link = EngineLink(home)
        self.turns = Turns()
        self.away = Away(home, preferences, self.settings, self.turns)
        if is_demo:
            self.away.idle_seconds = DEMO_AWAY_SECONDS
        self.link.received.connect(self.turns.take)
        self.link.answered.connect(self.tell)
        self.settings.changed.connect(self._hold_window_lock)

    @cached_property
    def lab(self) -> "LabStore":
        from dsh_guard.engine.lab.store import LabStore

        return LabStore(self.home)

    def start(self) -> None:
        checking.load()
        self.link.start()
        self.settings.start()
        self.away.start()
        for newer in records.from_newer_release(self.home):
            self.failed.emit(newer)

    def close(self) -> None:
        self.preferences.save_quietly(self.home)
        for timed in (self.away, self.turns):  # or Python might collect them on another thread
            timed.deleteLater()
        self.link.close()
        self.settings.close()
        if self._only_window:
            self._only_window.release()
            self._only_window = None

    def attempt(self, action: Callable[[], object], what: str = "") -> bool:
        """Whether `action` worked. If not, the user is told why."""
        try:
            action()
        except (GuardError, OSError) as error:
            self.tell(what, explain(error))
            return False
        self.tell(what, None)
        return True

    def tell(self, what: str, failure: Phrase | None) -> None:
        """`what` names a thing that the user may try again. Any other error is never taken back."""
        if what and (earlier := self._failures.pop(what, None)):
            self.mended.emit(earlier)
        if failure:
            self._failures[what] = failure
            self.failed.emit(failure)

    def keep_preferences(self) -> None:
        """At once, as a window that is left open for weeks may never be quit."""
        self.attempt(lambda: self.preferences.save(self.home), "preferences")

    def change(self, action: Action, what: str) -> None:
        """Runs `action` off this thread. If it fails, the user is told why."""
        self.settings.run(self, action, partial(self.tell, what))

    def save(self, changes: Mapping[str, object]) -> None:
        changes = dict(changes)
        self.change(lambda store: store.save(changes), f"save {sorted(changes)}")

    def _hold_window_lock(self) -> None:
        """Its file goes if the user deletes `guard/`, which the settings' watcher reports."""
        home = self.home
        if self._only_window and home.path.is_dir() and not election.path(home, "window").exists():
            self._only_window.release()
            with suppress(OSError):
                self._only_window = election.claim(home, "window")

    def label(self, ending: Ending, label: "Label", origin: "Origin") -> bool:
        from dsh_guard.engine.lab.cases import Case

        return self.attempt(lambda: self.lab.add([Case(ending, label, origin)]), "label")
