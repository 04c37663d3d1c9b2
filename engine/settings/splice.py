"""Changes one key in a YAML document and leaves every other byte as it is.

Each edit offers candidate texts, most readable first. One is taken only if it parses to the old
data plus the intended change, so an unusual layout can be refused but never damaged.
"""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from dsh_guard.engine.phrases import GuardError, Phrase, phrase
from dsh_guard.engine.settings.document import MAX_BYTES, Document, Node, parse
from dsh_guard.engine.settings.kinds import Value

_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_PLAIN = re.compile(r"(?!(?i:true|false|null|yes|no|on|off|y|n)\Z)[A-Za-z][A-Za-z0-9_./-]*")
_BREAK = re.compile(r"\r\n?|\n|\Z")
Path = tuple[str, ...]
"""A section, a key in it, and so on down."""


def set_key(document: Document, path: Path, value: Value) -> Document:
    def merged(data: Any, rest: Path) -> Any:
        fields = data if isinstance(data, dict) else {}
        return fields | {rest[0]: merged(fields.get(rest[0]), rest[1:])} if rest else value

    return first_verified(document, _with_key(document, path, value), [merged(document.data, path)])


def unset_key(document: Document, path: Path) -> Document:
    def left(data: Any, rest: Path, emptied: Any) -> Any:
        if rest[1:]:
            return data | {rest[0]: left(data[rest[0]], rest[1:], emptied)}
        return {key: value for key, value in data.items() if key != rest[0]} or emptied

    fields = data_at(document, path[:-1])
    if not isinstance(fields, dict) or path[-1] not in fields:
        return document
    entries = _entries_along(document, path)
    candidates: Iterable[str] = []
    if len(entries) == len(path):
        key, value = entries[-1]
        candidates = without(document, entries[-2][1], key.start, value)
    return first_verified(
        document, candidates, [left(document.data, path, {}), left(document.data, path, None)]
    )


def data_at(document: Document, path: Path) -> Any:
    data = document.data
    for name in path:
        data = data.get(name) if isinstance(data, dict) else None
    return data


def first_verified(document: Document, candidates: Iterable[str], wanted: list[Any]) -> Document:
    for text in candidates:
        if len((document.bom + text).encode()) > MAX_BYTES:
            raise GuardError(
                phrase("{file} would grow past the limit of 1 MB.", file=str(document.path))
            )
        try:
            edited = parse(document.path, document.bom + text)
        except GuardError:
            continue
        if edited.data in wanted:
            return edited
    raise GuardError(cannot_change(document))


def cannot_change(document: Document) -> Phrase:
    return phrase(
        "{file} cannot be changed here without changing something else in it, "
        "for example through a YAML anchor. Edit it by hand.",
        file=str(document.path),
    )


def inline(value: Value) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{inline(k)}: {inline(v)}" for k, v in value.items()) + "}"
    if isinstance(value, str) and _PLAIN.fullmatch(value):
        return value
    quoted = json.dumps(value, ensure_ascii=False)
    return _UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", quoted)


def line_start(text: str, at: int) -> int:
    return max(text.rfind("\n", 0, at), text.rfind("\r", 0, at)) + 1


def line_end(text: str, at: int) -> tuple[int, int]:
    """Where the line holding `at` ends, and where the next begins."""
    return next(_BREAK.finditer(text, at)).span()


def with_lines(document: Document, at: int, lines: list[str]) -> str:
    """The text with `lines` added at `at`, which is the start of a line or the end of the text."""
    before, newline = document.text[:at], document.newline
    if before and before[-1] not in "\r\n":
        before += newline
    return before + "".join(line + newline for line in lines) + document.text[at:]


def with_flow_item(text: str, collection: Node, item: str) -> str:
    at = collection.children[-1].end if collection.children else collection.end - 1
    return text[:at] + (", " if collection.children else "") + item + text[at:]


def without(document: Document, collection: Node, start: int, last: Node) -> Iterator[str]:
    """Candidates that lack the entry from `start` to the end of `last`. Its comment stays."""
    text = document.text
    if collection.flow:
        before, after = text[:start], text[last.end :]
        yield (before.rstrip()[:-1] if before.rstrip().endswith(",") else before) + after
        yield before + re.sub(r"\A\s*,\s*", "", after)
        return
    end, following = line_end(text, last.end)
    if comment := _comment(text, last).strip():
        yield text[:start] + comment + text[end:]
    yield text[: line_start(text, start)] + text[following:]


def _entries_along(document: Document, path: Path) -> list[tuple[Node, Node]]:
    """As far down `path` as the document has them."""
    entries, node = [], document.root
    for name in path:
        if not (entry := node and node.entry(name)):
            break
        entries.append(entry)
        node = entry[1]
    return entries


def _with_key(document: Document, path: Path, value: Value) -> Iterator[str]:
    text, found = document.text, _entries_along(document, path[:-1])
    name, *below = path[max(1, len(found)) :]
    for inner in reversed(below):
        value = {inner: value}
    if not found:
        yield from _with_section(document, path[0], name, value)
        return
    key, fields = found[-1]
    item = f"{inline(name)}: {inline(value)}"
    step = _indent_step(document)
    if entry := fields.entry(name):
        yield from _with_value(document, fields, entry, value)
    elif fields.kind == "map" and fields.flow:
        yield with_flow_item(text, fields, item)
    elif fields.kind == "map":
        for lines in _entries(name, value, _column(text, fields.children[0]), step):
            yield with_lines(document, line_end(text, fields.end)[1], lines)
            yield with_lines(document, line_start(text, fields.children[0].start), lines)
    elif fields.kind == "alias":
        alias = text[fields.start : fields.end]
        yield f"{text[: fields.start]}{{<<: {alias} , {item}}}{text[fields.end :]}"
    elif fields.data is None:
        before, after = text[: fields.start].rstrip(" "), text[fields.end :]
        bare = Document(document.path, before + after, document.bom, None)
        for lines in _entries(name, value, _column(text, key) + step, step):
            yield with_lines(bare, line_end(bare.text, len(before))[1], lines)
        yield f"{before} {{{item}}}{after}"


def _with_section(document: Document, section: str, name: str, value: Value) -> Iterator[str]:
    text, root = document.text, document.root
    flow = f"{section}: {{{name}: {inline(value)}}}"
    if root and root.flow:
        yield with_flow_item(text, root, flow)
        return
    places, column, step = [len(text)], 0, _indent_step(document)
    if root and root.kind == "map":
        column = _column(text, root.children[0])
        places += [line_end(text, root.end)[1], line_start(text, root.children[0].start)]
    elif root:
        places.append(line_start(text, root.start))
    for lines in _entries(name, value, column + step, step):
        for at in places:
            yield with_lines(document, at, [f"{' ' * column}{section}:", *lines])
    if root and root.data is None:
        yield f"{text[: root.start]}{{{flow}}}{text[root.end :]}"


def _with_value(
    document: Document, fields: Node, entry: tuple[Node, Node], value: Value
) -> Iterator[str]:
    text, (key, old) = document.text, entry
    before = text[: old.start] + (" " if old.start == old.end else "")
    if fields.flow:
        yield before + inline(value) + text[old.end :]
        return
    after = text[line_end(text, old.end)[0] :]
    for head, *body in _spellings(value, _column(text, key), _indent_step(document)):
        spelled = document.newline.join([head + _comment(text, old), *body])
        yield before + spelled + (after or (document.newline if body else ""))


def _entries(name: str, value: Value, column: int, step: int) -> Iterator[list[str]]:
    for head, *body in _spellings(value, column, step):
        yield [f"{' ' * column}{inline(name)}: {head}".rstrip(), *body]


def _spellings(value: Value, column: int, step: int) -> Iterator[list[str]]:
    """The lines of `value` under a key at `column`: as block text if it can be, then inline."""
    if isinstance(value, str) and "\n" in value and not _UNPRINTABLE.search(value):
        chomp = "+" if value.endswith("\n\n") else "" if value.endswith("\n") else "-"
        stated = str(step) if value.lstrip("\n")[:1] in (" ", "\t") else ""
        lines = value.removesuffix("\n").split("\n")
        yield [f"|{stated}{chomp}", *(line and " " * (column + step) + line for line in lines)]
    if isinstance(value, dict) and any(isinstance(row, dict) for row in value.values()):
        yield ["", *(f"{' ' * (column + step)}{inline(k)}: {inline(v)}" for k, v in value.items())]
    yield [inline(value)]


def _comment(text: str, value: Node) -> str:
    """What trails the value on its line: for block text, on the line of its `|` or `>`."""
    if value.block_text:
        found = re.search(r"[ \t]+#.*", text[value.start : line_end(text, value.start)[0]])
        return found[0] if found else ""
    return text[value.end : line_end(text, value.end)[0]]


def _column(text: str, node: Node) -> int:
    return node.start - line_start(text, node.start)


def _indent_step(document: Document) -> int:
    for key, value in document.root.entries if document.root else []:
        if value.kind == "map" and not value.flow:
            step = _column(document.text, value.children[0]) - _column(document.text, key)
            return min(max(step, 1), 8)
    return 2
