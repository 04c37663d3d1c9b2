"""The small JSON files in `guard/`, each with its format."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from dsh_guard.engine import files
from dsh_guard.engine.formats import Format, Newer, Stored, newer_file
from dsh_guard.engine.home import Home
from dsh_guard.engine.phrases import GuardError, Phrase


@dataclass(frozen=True)
class Record:
    name: str
    format: Format = field(default_factory=Format)

    def path(self, home: Home) -> Path:
        return home.guard / self.name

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
IMPORTED = Record("imported.json")
LAST_GOOD = Record("last-good.json")
LAST_STOP = Record("last-stop.json")
LAUNCH = Record("launch.json")
PAUSE = Record("pause.json")
PROMPTS = Record("prompts.json")
WINDOW = Record("window.json")
ALL = (CONNECTION, IMPORTED, LAST_GOOD, LAST_STOP, LAUNCH, PAUSE, PROMPTS, WINDOW)


def from_newer_release(home: Home) -> list[Phrase]:
    """A sentence for each record that this release has to leave alone."""
    return [newer_file(record.path(home)) for record in ALL if record.is_newer(home)]
