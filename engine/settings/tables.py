"""Settings that are tables: named rows of a few cells, of which any may be left out."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from dsh_guard.engine.phrases import GuardError, Phrase, phrase
from dsh_guard.engine.readonly import readonly
from dsh_guard.engine.settings import document
from dsh_guard.engine.settings.kinds import Kind, Value

MAX_ROWS = 200
MAX_NAME_CHARS = 1000


class Entries(list[tuple[str, object]]):
    """A table as it was typed, in which a name may stand twice."""


@readonly
class Row(Kind):
    cells: Mapping[str, Kind]

    def within(self, currency: str) -> Kind:
        return Row({name: kind.within(currency) for name, kind in self.cells.items()})

    def part(self, name: str) -> Kind:
        if name not in self.cells:
            raise self._refusal()
        return self.cells[name]

    def parse(self, raw: object) -> dict[str, Value]:
        return _parsed(self, raw, self._refusal())

    def _refusal(self) -> GuardError:
        return GuardError(phrase("Use these keys: {names}.", names=", ".join(self.cells)))


@readonly
class Table(Kind):
    """`fault` says what is wrong with a row's name, if anything."""

    row: Row
    fault: Callable[[str], Phrase | None] = lambda name: None

    def within(self, currency: str) -> Kind:
        row = self.row.within(currency)
        assert isinstance(row, Row)
        return replace(self, row=row)

    def part(self, name: str) -> Kind:
        if not name.strip() or not name.isprintable() or len(name) > MAX_NAME_CHARS:
            raise GuardError(phrase("Give each row a name, on one line."))
        if fault := self.fault(name):
            raise GuardError(fault)
        return self.row

    def parse(self, raw: object) -> dict[str, Value]:
        rows = _parsed(self, raw, GuardError(phrase("Expected rows such as name: {{key: value}}.")))
        if len(rows) > MAX_ROWS:
            raise GuardError(phrase("Keep it within {most} rows.", most=MAX_ROWS))
        return rows


def merged(before: Value, mine: Value, theirs: Value) -> Value:
    """Two edits of one table. Where both have changed a row, `mine` stands."""
    assert isinstance(before, dict) and isinstance(mine, dict) and isinstance(theirs, dict)
    rows = {
        name: (theirs if mine.get(name) == before.get(name) else mine).get(name)
        for name in mine | theirs
    }
    return {name: row for name, row in rows.items() if row is not None}


def is_whole_price(row: Mapping[str, object]) -> bool:
    return "input" in row and "output" in row


def folder_fault(name: str) -> Phrase | None:
    """A path from another system is let be, since a file may be shared with one."""
    if name.startswith(("~", "/", "\\\\")) or name[1:3] in (":\\", ":/") or os.path.isabs(name):
        return None
    return phrase("Give the folder's whole path, or begin it with ~.")


def _parsed(kind: Kind, raw: object, refusal: GuardError) -> dict[str, Value]:
    """Text is read as YAML, which JSON is too."""
    if isinstance(raw, str) and raw.lstrip().startswith("{"):
        raw = document.parse(Path("VALUE"), raw).data
    if not isinstance(raw, dict | Entries | None):
        raise refusal
    entries: Iterable[tuple[object, object]] = raw.items() if isinstance(raw, dict) else raw or ()
    parsed: dict[str, Value] = {}
    for name, value in entries:
        if not isinstance(name, str):
            raise GuardError(phrase("Put a name such as ~ or 4.5 in quotes."))
        try:
            if name in parsed:
                raise GuardError(phrase("This appears twice."))
            parsed[name] = kind.part(name).parse(value)
        except GuardError as error:
            problem = phrase("{key}: {problem}", key=name[:200], problem=error.phrase)
            raise GuardError(problem) if name else error from None
    return parsed
