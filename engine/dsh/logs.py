"""Finds dsh's session logs, and streams one through the ledger."""

import json
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from dsh_guard.engine.files import read_failure
from dsh_guard.engine.guards.ledger import NEWEST_LOG_FORMAT, Ledger, Turn
from dsh_guard.engine.home import Home
from dsh_guard.engine.phrases import GuardError, Phrase, phrase

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

MAX_LINE_BYTES = 64_000_000
_NAME = re.compile(r"session(?:\.v(\d{1,6}))?\.jsonl(\.zstd)?")
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


@dataclass(frozen=True)
class Log:
    """A session's own turns, oldest first. The last may still be open."""

    ledger: Ledger
    turns: list[Turn]


def find(home: Home) -> dict[Path, int]:
    """Each session's log, with the format that its name states. The highest generation counts."""
    newest: dict[Path, tuple[int, Path]] = {}
    for path in home.sessions.glob("*/*/session*"):
        if named := _NAME.fullmatch(path.name):
            found = int(named[1] or 0), path
            newest[path.parent] = max(found, newest.get(path.parent, found))
    return {path: generation for generation, path in newest.values()}


def read(path: Path) -> Log:
    try:
        with path.open("rb") as file:
            if not file.peek(4).startswith(_ZSTD_MAGIC):
                return _fold(path, _rows(path, file))
            with zstd.open(file) as unpacked:
                return _fold(path, _rows(path, unpacked))
    except (OSError, zstd.ZstdError) as error:
        raise read_failure(path, error) from error


def _rows(path: Path, file: "IO[bytes] | zstd.ZstdFile") -> Iterator[Any]:
    """A torn last line or frame is what a crash leaves: everything before it still counts."""
    number = 0
    try:
        while line := file.readline(MAX_LINE_BYTES):
            number += 1
            try:
                yield json.loads(line)
            except (ValueError, RecursionError):
                if line.isspace():
                    continue
                if len(line) == MAX_LINE_BYTES:
                    raise _bad(path, phrase("line {line} is over 64 MB", line=number)) from None
                if line.endswith(b"\n"):
                    raise _bad(path, phrase("line {line} is not JSON", line=number)) from None
    except EOFError:
        return


def _fold(path: Path, rows: Iterator[Any]) -> Log:
    header = next(rows, None)
    if not isinstance(header, dict) or header.get("type") != "session":
        raise _bad(path, phrase("it does not begin with a session header"))
    ledger = Ledger(header)
    if ledger.format > NEWEST_LOG_FORMAT:
        raise _bad(
            path, phrase("format {number} is newer than this dsh-guard knows", number=ledger.format)
        )
    seed = header.get("seedLength")
    if isinstance(seed, int) and seed > 0:
        for row in rows:
            ledger.fold(row)
            if (seed := seed - _events_in(row)) <= 0:
                break
        ledger.disown_turns()
    turns: list[Turn] = []
    turn = None
    for row in rows:
        ledger.fold(row)
        if ledger.turn is not turn:
            if turn := ledger.turn:
                turns.append(turn)
            else:  # all so far was inherited
                turns.clear()
    return Log(ledger, turns)


def _events_in(row: Any) -> int:
    """Formats 0 and 1 pack runs of chunks into one row, but count them singly."""
    if isinstance(row, dict) and str(row.get("type")).endswith("-chunks"):
        data = row.get("data")
        packed = isinstance(data, dict) and (data.get("texts") or data.get("args"))
        return len(packed) if isinstance(packed, list) else 1
    return 1


def _bad(path: Path, why: Phrase) -> GuardError:
    return GuardError(phrase("{file} is not a usable dsh log: {why}.", file=str(path), why=why))
