"""The files in which cases come and go."""

import json
import re
import unicodedata
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from dsh_guard.engine import files
from dsh_guard.engine.events.text import one_line
from dsh_guard.engine.formats import Format, Newer, newer_file
from dsh_guard.engine.lab import cases, splitting
from dsh_guard.engine.lab.cases import Case, Label, Origin
from dsh_guard.engine.phrases import GuardError, Phrase, phrase
from dsh_guard.engine.settings.document import located

FORMAT = Format()
MAX_FILE_BYTES = 200_000_000
_TEXT = phrase("text, in quotes")
_TEXTS = phrase("a list of texts")
_WHOLE = phrase("a whole number")
_FROM_HISTORY = phrase(
    "This is History's list of tasks, which lacks the model's last messages. "
    "Use “Add from History” instead."
)
_TAKES = {
    "version": _WHOLE,
    "text": _TEXT,
    "request": _TEXT,
    "tools": _TEXTS,
    "failed": phrase("a list with a text for each step in “tools”"),
    "todos": _TEXTS,
    "steps": _WHOLE,
    "label": phrase("“continue”, “finished” or nothing"),
    "origin": phrase("“example”, “live”, “history”, “pasted” or “imported”"),
    "modelLabelled": phrase("true or false"),
}
_FIELDS = {name.lower(): name for name in _TAKES} | {
    **dict.fromkeys(("ending", "lastmessage", "文本", "结尾"), "text"),
    "请求": "request",
    "工具": "tools",
    "标签": "label",
}
_LABELS = {
    **dict.fromkeys(("shouldcontinue", "继续", "应继续"), "continue"),
    **dict.fromkeys(("完成", "已完成"), "finished"),
}


class Read(NamedTuple):
    cases: list[Case]
    ignored: list[str]
    """Keys and columns that mean nothing here."""
    overruled: list[int]
    """Lines whose ending has another label earlier in the file, which is the one that counts."""


class _Record(BaseModel):
    model_config = ConfigDict(defer_build=True)

    text: str
    request: str = ""
    tools: list[str] = []
    failed: list[str] = []
    todos: list[str] = []
    steps: int = Field(0, ge=0, le=10**9)
    label: Label | None = None
    origin: Origin = "imported"
    model_labelled: bool = Field(False, alias="modelLabelled")


def read(path: Path, *, in_chinese: bool = False) -> Read:
    """All of the file's cases, or an error that names the first bad line.

    `in_chinese` is whether the user works in Chinese, and so has spreadsheets that save GBK.
    """
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise GuardError(phrase("{file} is over the limit of 200 MB.", file=str(path)))
        content = path.read_bytes()
    except OSError as error:
        raise files.read_failure(path, error) from error
    is_json = "json" in path.suffix.lower() or splitting.looks_like_json(content)
    found: list[Case] = []
    ignored: dict[str, None] = {}
    labels: dict[str, Label] = {}
    overruled = []
    try:
        records = (
            splitting.from_json(content)
            if is_json
            else splitting.from_csv(content, _fit, in_chinese=in_chinese)
        )
        for line, record in records:
            found.append(case := _case(line, _fields(line, record, ignored)))
            if case.label and labels.setdefault(case.id, case.label) != case.label:
                overruled.append(line)
            if len(found) > cases.MAX_CASES:
                raise cases.too_many()
    except splitting.BadLine as bad:
        raise GuardError(located(path, bad.line, bad.cause)) from None
    except Newer:
        raise GuardError(newer_file(path)) from None
    return Read(found, list(filter(None, ignored)), overruled)


def write(path: Path, written: list[Case]) -> None:
    lines = (
        FORMAT.stamped(
            {**c.ending, "label": c.label, "origin": c.origin, "modelLabelled": c.model_labelled}
        )
        for c in written
    )
    text = "".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines)
    files.replace_file(path, text.encode())


def _plain(word: str) -> str:
    return re.sub(r"[\s_\-.。\ufeff]", "", unicodedata.normalize("NFKC", word)).lower()


def _fit(header: list[str]) -> int:
    named = {_FIELDS.get(_plain(cell)) for cell in header} - {None}
    return len(named) * ("text" in named)


def _fields(line: int, record: object, ignored: dict[str, None]) -> dict[str, Any]:
    """Of two keys for one field, the one that is spelled as we write it counts."""
    if not isinstance(record, dict):
        raise splitting.BadLine(line, phrase("Each case must be a JSON object, in braces."))
    if "stepsWithoutUsage" in record and "text" not in record:  # its `ending` is an outcome
        raise splitting.BadLine(line, _FROM_HISTORY)
    fields: dict[str, Any] = {}
    for key, value in sorted(record.items(), key=lambda item: item[0] not in _TAKES):
        if (name := _FIELDS.get(_plain(key))) is None or name in fields:
            ignored[one_line(key, 40)] = None
        elif value is not None and (value != "" or name == "text"):
            fields[name] = _as_meant(name, value) if isinstance(value, str) else value
    return fields


def _as_meant(name: str, typed: str) -> object:
    """A cell can only hold text."""
    if name in ("text", "request"):
        return typed
    if name not in ("tools", "failed", "todos"):
        word = _plain(typed) if name in ("label", "origin") else typed.strip()
        return int(word) if name == "version" and word.isdecimal() else _LABELS.get(word, word)
    with suppress(ValueError, RecursionError):
        return json.loads(typed)
    if name == "failed":
        return typed
    return cases.names_in(typed) if name == "tools" else typed.strip().splitlines()


def _case(line: int, fields: dict[str, Any]) -> Case:
    def wrong(name: str) -> Phrase:
        if name not in fields:
            return phrase("This case has no “text”, which is the model's last message.")
        given = fields[name]
        return phrase(
            "“{name}” must be {kind}, not “{value}”.",
            name=name,
            kind=_TAKES[name],
            value=one_line(given if isinstance(given, str) else json.dumps(given), 60),
        )

    try:
        one = _Record.model_validate(FORMAT.content({"version": 1} | fields))
    except Newer:
        raise
    except ValidationError as error:
        raise splitting.BadLine(line, wrong(str(error.errors()[0]["loc"][0]))) from None
    except ValueError:
        raise splitting.BadLine(line, wrong("version")) from None
    if any(one.failed[len(one.tools) :]):
        raise splitting.BadLine(line, wrong("failed"))
    ending = cases.ending_from(one.request, one.tools, one.text, one.steps, one.failed, one.todos)
    return Case(ending, one.label, one.origin, one.model_labelled)
