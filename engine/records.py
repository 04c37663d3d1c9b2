"""Our small JSON files, each with its format."""

from collections.abc import Mapping
from dataclasses import field
from pathlib import Path
from typing import Any, TypeGuard

from dsh_guard.engine import files
from dsh_guard.engine.formats import Format, Newer, Stored, newer_file
from dsh_guard.engine.home import Home, app_data
from dsh_guard.engine.phrases import GuardError, Phrase
from dsh_guard.engine.readonly import readonly

KEPT_HOMES = 20


@readonly
class Record:
    name: str
    format: Format = field(default_factory=Format)
    per_user: bool = False
    """It belongs to no one home."""

    def path(self, home: Home) -> Path:
        return (app_data() / "dsh-guard" if self.per_user else home.guard) / self.name

    def read(self, home: Home) -> Stored:
        """Empty if the file is missing, damaged or newer: each record has a safe starting state."""
        try:
            return self.format.content(files.read_json(self.path(home)))
        except ValueError:
            return {}

    def write(self, home: Home, content: Mapping[str, Any]) -> None:
        """Raises GuardError, also for a file from a newer release, which stays as it is."""
        if self.is_newer(home):
            raise GuardError(newer_file(self.path(home)))
        files.write_json(self.path(home), self.format.stamped(content))

    def is_newer(self, home: Home) -> bool:
        try:
            self.format.content(files.read_json(self.path(home)))
        except ValueError as error:
            return isinstance(error, Newer)
        return False


CONNECTION = Record("connection.json")
HOMES = Record("homes.json", per_user=True)
IMPORTED = Record("imported.json")
JUDGE_ROUTES = Record("judge-routes.json")
LAST_GOOD = Record("last-good.json")
LAST_STOP = Record("last-stop.json")
LAUNCH = Record("launch.json")
LISTED_PRICES = Record("listed-prices.json")
PAUSE = Record("pause.json")
PROMPTS = Record("prompts.json")
TODAY = Record("today.json")
WINDOW = Record("window.json")
ALL = (
    CONNECTION,
    HOMES,
    IMPORTED,
    JUDGE_ROUTES,
    LAST_GOOD,
    LAST_STOP,
    LAUNCH,
    LISTED_PRICES,
    PAUSE,
    PROMPTS,
    TODAY,
    WINDOW,
)


def from_newer_release(home: Home) -> list[Phrase]:
    """A sentence for each record that this release has to leave alone."""
    return [newer_file(record.path(home)) for record in ALL if record.is_newer(home)]


def opened_homes(home: Home) -> list[Home]:
    """Those that the user has switched the window to, the latest first."""
    paths = HOMES.read(home).get("opened")
    return (
        [Home(Path(path)) for path in paths if isinstance(path, str)]
        if isinstance(paths, list)
        else []
    )


def note_opened(home: Home, before: Home) -> None:
    paths = [str(one.path) for one in dict.fromkeys([home, before, *opened_homes(home)])]
    HOMES.path(home).parent.mkdir(parents=True, exist_ok=True)
    HOMES.write(home, {"opened": paths[:KEPT_HOMES]})


def is_time(stored: object) -> TypeGuard[float]:
    """Whether it is seconds since 1970 that every system can show as a date."""
    return isinstance(stored, int | float) and 0 <= stored < 32_000_000_000
