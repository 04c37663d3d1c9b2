"""The day's total on disk, apart from History, and what dsh's logs have to add to it."""

from dataclasses import dataclass, replace

from dsh_guard.engine import files, records
from dsh_guard.engine.checking import adapter
from dsh_guard.engine.home import Home, find_logs
from dsh_guard.engine.money.tally import Billed, Day, DayNotes
from dsh_guard.engine.spending import child
from dsh_guard.engine.spending.days import day_at

MARGIN_SECONDS = 5
"""A log that was written this shortly before a save may hold what the engine had yet to hear."""


@dataclass(frozen=True)
class Saved:
    """Every log that has not been written to since `complete` is counted in `day`."""

    day: DayNotes
    complete: float

    @staticmethod
    def of(day: Day, complete: float) -> "Saved":
        """A copy, which another thread may write."""
        bands, heard = tuple(day.tally.bands.items()), dict(day.notes.heard)
        return Saved(replace(day.notes, bands=bands, heard=heard), complete)


def read(home: Home, now: float) -> Saved:
    """If the file is missing or damaged, the whole day is left to the logs."""
    notes = day_at(now).notes
    try:
        saved = adapter(Saved).validate_python(records.TODAY.read(home))
    except ValueError:
        return Saved(notes, notes.start)
    return saved if saved.day.start == notes.start else Saved(notes, notes.start)


def write(home: Home, saved: Saved) -> None:
    records.TODAY.write(home, adapter(Saved).dump_python(saved))


def missed(home: Home, saved: Saved) -> list[Billed]:
    """What may have been spent with no engine to hear it. Some of it is counted already."""
    since = (saved.complete - MARGIN_SECONDS) * 1e9
    changed = [
        str(path)
        for path in find_logs(home.sessions)
        if (found := files.identity(path)) and found[1] >= since
    ]
    if not changed:
        return []
    return adapter(list[Billed]).validate_python(child.ask("scan", [changed, saved.day.start]))
