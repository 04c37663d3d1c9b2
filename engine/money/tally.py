"""Running totals: a task's, and the day's."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from dsh_guard.engine.events.usage import Usage
from dsh_guard.engine.money.bands import Band, Charge
from dsh_guard.engine.money.tariff import Cost, Tariff

KEPT_SOURCES = 2000
Bands = tuple[tuple[Band, Usage], ...]


class Billed(NamedTuple):
    """A charge that may be heard of twice. Those of one `source` come in order of `number`."""

    source: str
    number: int
    charge: Charge
    is_retold: bool = False
    """It comes from a log or a checkpoint, not as it happens."""


class Tally:
    """Tokens by band. Its cost is kept up as it grows, and worked out anew for another tariff."""

    def __init__(self, bands: Iterable[tuple[Band, Usage]] = ()) -> None:
        self.bands = dict(bands)
        self._tariff: Tariff | None = None
        self._cost = Cost()

    @staticmethod
    def of(charges: Iterable[Charge]) -> "Tally":
        tally = Tally()
        for charge in charges:
            tally.add(charge)
        return tally

    def add(self, charge: Charge) -> None:
        band, usage = Band.of(charge), charge.usage
        self.bands[band] = self.bands[band].plus(usage) if band in self.bands else usage
        if self._tariff:
            self._cost = self._cost.plus(self._tariff.cost(band, usage))

    def cost(self, tariff: Tariff) -> Cost:
        if tariff is not self._tariff:
            self._tariff, self._cost = tariff, Cost()
            for band, usage in self.bands.items():
                self._cost = self._cost.plus(tariff.cost(band, usage))
        return self._cost


@dataclass
class DayNotes:
    """`heard` has the number and the time of each source's newest charge, the latest last."""

    start: float
    end: float
    bands: Bands = ()
    heard: dict[str, tuple[int, float]] = field(default_factory=dict)
    forgotten: float = 0
    """Sources that have dropped out of `heard` had nothing newer than this."""
    allowance: Mapping[str, int] = field(default_factory=dict)
    warned: tuple[int, ...] = ()
    """Each setting of the limit that the user has been told is near."""
    unreported: bool = False


class Day:
    """All that a home has spent between two local midnights, each charge counted once."""

    def __init__(self, notes: DayNotes) -> None:
        self.notes = notes
        self.tally = Tally(notes.bands)

    def covers(self, time: float) -> bool:
        return self.notes.start <= time < self.notes.end

    def add(self, billed: Billed) -> bool:
        """Whether it was news."""
        notes, (source, number, charge, is_retold) = self.notes, billed
        if source in notes.heard:
            is_known = number <= notes.heard[source][0]
        else:
            is_known = is_retold and charge.time <= notes.forgotten
        if is_known or not self.covers(charge.time):
            return False
        self.tally.add(charge)
        notes.unreported |= charge.is_blank
        notes.heard.pop(source, None)
        notes.heard[source] = number, charge.time
        if len(notes.heard) > KEPT_SOURCES:
            _, time = notes.heard.pop(next(iter(notes.heard)))
            notes.forgotten = max(notes.forgotten, time)
        return True
