"""Streams dsh's session logs as events, each together with its subagents' logs."""

import json
import re
import sys
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import IO, Any, NamedTuple

from pydantic_core import from_json

from dsh_guard.engine.events.reading import READERS, event_of, header_of, streams_of
from dsh_guard.engine.events.values import NEWEST_LOG_FORMAT, Event, Inherited, Responded
from dsh_guard.engine.files import read_failure
from dsh_guard.engine.guards import replay
from dsh_guard.engine.guards.replay import Log, Past
from dsh_guard.engine.home import find_logs
from dsh_guard.engine.phrases import GuardError, Phrase, phrase

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

MAX_LINE_BYTES = 64_000_000
_KIND = re.compile(rb'\{"type":"([a-z/-]+)"')
_READ_KINDS = {kind.encode() for kind in ("session", *READERS)}
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


class BadLog(GuardError):
    def __init__(self, path: Path, said: Phrase) -> None:
        super().__init__(said)
        self.path = path


class Folded(NamedTuple):
    """The logs of a root session and its subagents, and what each of them holds."""

    logs: dict[Path, Log]
    pasts: dict[Path, Past]


def around(path: Path) -> list[Path]:
    """The other logs that may be of this one's family: those of its home, or else of its folder."""
    folders = path.absolute().parents
    in_home = len(folders) > 2 and folders[2].name == "sessions"
    found = find_logs(folders[2]) if in_home else sorted(folders[0].glob("session*.jsonl*"))
    return [other for other in found if other != path.absolute()]


def fold(
    wanted: Iterable[Path], others: Iterable[Path], on_bad: Callable[[BadLog], None]
) -> Iterator[Folded]:
    """Each family that has a `wanted` log. A bad log is reported, and left out."""
    wanted, logs, ids = dict.fromkeys(wanted), {}, set()
    for path in {**wanted, **dict.fromkeys(others)}:
        try:
            log = opened(path)
        except BadLog as bad:
            if path in wanted:
                on_bad(bad)
            continue
        if path in wanted or log.header.id not in ids:  # not a copy, or another generation
            logs[path] = log
            ids.add(log.header.id)
    waiting = _families(logs)
    while waiting:
        family = waiting.pop()
        if wanted.keys().isdisjoint(family):
            continue
        try:
            pasts = replay.fold(list(family.values()))
        except BadLog as bad:
            on_bad(bad)
            del family[bad.path]
            waiting += _families(family)
        else:
            yield Folded(family, dict(zip(family, pasts, strict=True)))


def _families(logs: dict[Path, Log]) -> list[dict[Path, Log]]:
    """Parents come before their subagents. A subagent whose parent has no log is a root."""
    children: dict[str, list[Path]] = {}
    for path, log in logs.items():
        children.setdefault(log.header.parent, []).append(path)
    ids, families, placed = {log.header.id for log in logs.values()}, [], set()
    for root in sorted(logs, key=lambda path: logs[path].header.parent in ids):
        members = [] if root in placed else [root]
        for member in members:
            placed.add(member)
            members += [c for c in children.pop(logs[member].header.id, []) if c not in placed]
        if members:
            families.append({member: logs[member] for member in members})
    return families


def opened(path: Path) -> Log:
    with closing(_rows(path)) as rows:
        first = next(rows, None)
    if not isinstance(first, dict) or first.get("type") != "session":
        raise _bad(path, phrase("it does not begin with a session header"))
    header = header_of(first)
    if header.format > NEWEST_LOG_FORMAT:
        raise _bad(
            path, phrase("format {number} is newer than this dsh-guard knows", number=header.format)
        )
    seed = first.get("seedLength")
    inherited = seed if isinstance(seed, int) else 0
    return Log(header._replace(id=header.id or str(path)), lambda: _events(path, inherited))


def _events(path: Path, inherited: int) -> Iterator[Event]:
    """An older fork marks its inheritance only by its length, in the header."""
    rows = _rows(path, every=inherited > 0)
    next(rows, None)
    if inherited > 0:
        for row in rows:
            yield from filter(None, [event_of(row)])
            if (inherited := inherited - _events_in(row)) <= 0:
                break
        yield Inherited(0)
    for row in rows:
        if event := event_of(row):
            if isinstance(event, Responded):
                yield from streams_of(row)
            yield event


def _rows(path: Path, *, every: bool = True) -> Generator[Any, None, None]:
    try:
        with path.open("rb") as file:
            if not file.peek(4).startswith(_ZSTD_MAGIC):
                yield from _lines(path, file, every)
                return
            with zstd.open(file) as unpacked:
                yield from _lines(path, unpacked, every)
    except (OSError, zstd.ZstdError) as error:
        raise BadLog(path, read_failure(path, error).phrase) from error


def _lines(path: Path, file: "IO[bytes] | zstd.ZstdFile", every: bool) -> Iterator[Any]:
    """A torn last line or frame is what a crash leaves: everything before it still counts.

    Unless `every` row is wanted, those that plainly tell the guards nothing are not parsed.
    """
    number = 0
    try:
        while line := file.readline(MAX_LINE_BYTES):
            number += 1
            kind = None if every or not line.endswith(b"}\n") else _KIND.match(line)
            if kind and kind[1] not in _READ_KINDS:
                continue
            try:
                yield _parsed(line)
            except (ValueError, RecursionError):
                if line.isspace():
                    continue
                if len(line) == MAX_LINE_BYTES:
                    raise _bad(path, phrase("line {line} is over 64 MB", line=number)) from None
                if line.endswith(b"\n"):
                    raise _bad(path, phrase("line {line} is not JSON", line=number)) from None
    except EOFError:
        return


def _parsed(line: bytes) -> Any:
    """`from_json` is twice as quick, but refuses the half characters that dsh's clipping leaves."""
    try:
        return from_json(line)
    except ValueError:
        return json.loads(line)


def _events_in(row: Any) -> int:
    """Formats 0 and 1 pack runs of chunks into one row, but count them singly."""
    if isinstance(row, dict) and str(row.get("type")).endswith("-chunks"):
        data = row.get("data")
        packed = isinstance(data, dict) and (data.get("texts") or data.get("args"))
        return len(packed) if isinstance(packed, list) else 1
    return 1


def _bad(path: Path, why: Phrase) -> BadLog:
    return BadLog(path, phrase("{file} is not a usable dsh log: {why}.", file=str(path), why=why))
