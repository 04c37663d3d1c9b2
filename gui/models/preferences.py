"""How the user likes the window. None of it affects guarding."""

from contextlib import suppress
from dataclasses import asdict, dataclass, field, fields

from dsh_guard.engine import records
from dsh_guard.engine.home import Home
from dsh_guard.engine.phrases import GuardError


@dataclass
class Preferences:
    appearance: str = "system"
    language: str = "system"
    shown_in: str = ""
    """What `language` came to. The engine speaks it in dsh's page."""
    page: str = "live"
    geometry: str = ""
    notify: bool = True
    close_to_tray: bool = False
    seen: float = 0.0
    """When the window last had input."""
    absences: list[list[float]] = field(default_factory=list)
    """When the user left and came back, for as long as what they missed is not dismissed."""

    @classmethod
    def load(cls, home: Home) -> "Preferences":
        stored, loaded = records.WINDOW.read(home), cls()
        for name in (found.name for found in fields(cls)):
            if type(stored.get(name)) is type(getattr(loaded, name)):
                setattr(loaded, name, stored[name])
        loaded.absences = [
            one
            for one in loaded.absences
            if isinstance(one, list) and [*map(type, one)] == [float, float]
        ]
        return loaded

    def save(self, home: Home) -> None:
        records.WINDOW.write(home, asdict(self))

    def save_quietly(self, home: Home) -> None:
        """For what the user has not just chosen, and would not expect an error about."""
        with suppress(GuardError):
            self.save(home)

    def share_language(self, home: Home) -> None:
        """The engine reads it from the file."""
        stored = self.load(home)
        if (stored.language, stored.shown_in) != (self.language, self.shown_in):
            self.save_quietly(home)
