"""Turn endings with the user's labels, and their exchange format, JSON Lines."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from dsh_guard.engine import files
from dsh_guard.engine.events.text import KEPT_TEXT_CHARS, clean
from dsh_guard.engine.formats import Format, Newer, newer_file
from dsh_guard.engine.guards.judge import KEPT_REQUEST_CHARS, KEPT_STEPS, MAX_TOOLS_CHARS, Ending
from dsh_guard.engine.phrases import GuardError, phrase
from dsh_guard.engine.settings.document import located

FORMAT = Format()
MAX_FILE_BYTES = 200_000_000
MAX_CASES = 2000
Label = Literal["continue", "finished"]
Origin = Literal["example", "live", "history", "pasted", "imported"]


@dataclass(frozen=True)
class Case:
    ending: Ending
    label: Label | None
    origin: Origin
    model_labelled: bool = False

    @property
    def id(self) -> str:
        """The same ending is the same case, wherever it came from."""
        return hashlib.sha256(json.dumps(self.ending, sort_keys=True).encode()).hexdigest()[:20]


_OBJECT = TypeAdapter(dict[str, object], config=ConfigDict(defer_build=True))


class _Line(BaseModel):
    model_config = ConfigDict(defer_build=True)

    request: str = ""
    tools: list[str] = []
    steps: int = Field(0, ge=0, le=10**9)
    text: str
    label: Label | None = None
    origin: Origin = "imported"
    model_labelled: bool = Field(False, alias="modelLabelled")


def ending_from(request: str, tools: list[str], text: str, steps: int = 0) -> Ending:
    """An ending within the bounds of a live one. Its last step is the text, with no tool call."""
    lines = [clean(line)[:MAX_TOOLS_CHARS] for line in tools]
    if not lines or lines[-1]:
        lines.append("")
    return {
        "request": clean(request.strip(), KEPT_REQUEST_CHARS),
        "steps": max(steps, len(lines)),
        "tools": lines[-KEPT_STEPS:],
        "text": clean(text, KEPT_TEXT_CHARS),
    }


def read_lines(path: Path) -> list[Case]:
    """All of the file's cases, or an error that names the first bad line."""
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise GuardError(phrase("{file} is over the limit of 200 MB.", file=str(path)))
        content = path.read_bytes()
    except OSError as error:
        raise files.read_failure(path, error) from error
    cases = []
    for number, line in enumerate(content.removeprefix(b"\xef\xbb\xbf").splitlines(), 1):
        if not line.strip():
            continue
        found = _case(path, number, line)
        ending = ending_from(found.request, found.tools, found.text, found.steps)
        cases.append(Case(ending, found.label, found.origin, found.model_labelled))
        if len(cases) > MAX_CASES:
            raise too_many()
    return cases


def _case(path: Path, number: int, line: bytes) -> _Line:
    try:
        stored = _OBJECT.validate_json(line)
        return _Line.model_validate(FORMAT.content({"version": 1} | stored))
    except Newer:
        raise GuardError(newer_file(path)) from None
    except ValidationError as error:
        first = error.errors()[0]
        detail = ": ".join([*map(str, first["loc"]), first["msg"]])
    except ValueError as error:
        detail = str(error)
    raise GuardError(located(path, number, phrase("This is not a case ({detail}).", detail=detail)))


def write_lines(path: Path, cases: list[Case]) -> None:
    lines = (
        FORMAT.stamped(
            {**c.ending, "label": c.label, "origin": c.origin, "modelLabelled": c.model_labelled}
        )
        for c in cases
    )
    text = "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines)
    files.replace_file(path, text.encode())


def too_many() -> GuardError:
    return GuardError(phrase("The lab holds up to {most:,} cases.", most=MAX_CASES))
