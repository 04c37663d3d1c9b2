"""Reads YAML into a tree that knows where each value stands in the text, within stated limits.

Tags such as `!!js` are inert data. Nothing here writes; `splice` does that with these positions.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from ruamel.yaml import YAML, events
from ruamel.yaml.error import YAMLError
from ruamel.yaml.scanner import Scanner

from dsh_guard.engine.files import patiently, read_failure
from dsh_guard.engine.phrases import GuardError, Phrase, phrase
from dsh_guard.engine.readonly import readonly

_NO_KEY = ("could not find expected ':'", "mapping values are not allowed here")
_COLON_SLIP = re.compile(r" *(- )?[\w-]+ *(：|=|:\S)")
_KEY_AND_VALUE = phrase("Write key: value, with a half-width colon and a space after it.")
MAX_BYTES = 1_000_000
MAX_DEPTH = 50
MAX_VALUES = 20_000
"""Counted with aliases expanded."""

EDITOR_SAVE_SECONDS = 0.2
"""A file that is empty or missing for less than this is being saved, not reset."""

BOM = "\ufeff"
_WORDS = {"": None, "~": None} | {
    spelling: value
    for word, value in (("null", None), ("true", True), ("false", False))
    for spelling in (word, word.title(), word.upper())
}
_WHOLE = re.compile(r"[-+]?[0-9]{1,30}")
_DECIMAL = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
_LINE_BREAK = re.compile(r"[\r\n]")
_COLON = re.compile(r"\s*:")
_BLANK_TO_LINE_END = re.compile(r"[ \t]*[#\r\n\0]")


@dataclass(frozen=True)
class Tagged:
    tag: str
    text: str


@dataclass(eq=False)
class Node:
    """`start:end` is the value's own text, without the comments and blank lines that follow."""

    kind: Literal["scalar", "alias", "map", "list"]
    start: int
    end: int
    line: int
    data: Any = None
    flow: bool = False
    block_text: bool = False
    size: int = 1
    target: "Node | None" = None
    """What an alias stands for."""
    children: "list[Node]" = field(default_factory=list)

    @property
    def entries(self) -> "list[tuple[Node, Node]]":
        if self.kind != "map":
            return []
        return list(zip(self.children[::2], self.children[1::2], strict=True))

    def entry(self, name: str) -> "tuple[Node, Node] | None":
        return next((entry for entry in self.entries if entry[0].data == name), None)


@readonly
class Document:
    path: Path
    text: str
    bom: str
    root: Node | None

    @property
    def data(self) -> Any:
        return self.root.data if self.root else None

    @property
    def newline(self) -> str:
        found = re.search(r"\r\n?|\n", self.text)
        return found[0] if found else "\n"

    def encode(self) -> bytes:
        return (self.bom + self.text).encode()


def located(path: Path, line: int, problem: Phrase) -> Phrase:
    return phrase("{file}, line {line}: {problem}", file=str(path), line=line, problem=problem)


def read(path: Path) -> Document:
    """A missing file reads as an empty one."""
    try:
        with patiently(lambda: path.open("rb")) as file:
            content = file.read(MAX_BYTES + 1)
    except FileNotFoundError:
        content = b""
    except OSError as error:
        raise read_failure(path, error) from error
    if len(content) > MAX_BYTES:
        raise GuardError(phrase("{file} is over the limit of 1 MB.", file=str(path)))
    try:
        return parse(path, content.decode())
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        problem = phrase("This is not UTF-8 text. Save the file as UTF-8.")
        raise GuardError(located(path, line, problem)) from error


def parse(path: Path, text: str) -> Document:
    bom = BOM if text.startswith(BOM) else ""
    text = text.removeprefix(BOM)
    composer = _Composer(path, text)
    try:
        return Document(path, text, bom, composer.document())
    except (ValueError, OverflowError, AssertionError) as error:
        # ruamel lets these out for an escape that names no character, or an unknown %YAML.
        problem = phrase("This is not valid YAML ({detail}).", detail=str(error))
        raise GuardError(located(path, composer.line, problem)) from error
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        at = mark.index if mark else getattr(error, "position", 0)
        line = mark.line if mark else text.count("\n", 0, at)
        detail = getattr(error, "problem", None) or str(error).splitlines()[0]
        if text[at : at + 1] == "\t":
            problem = phrase("YAML does not allow a tab here. Use spaces.")
        elif detail in _NO_KEY and (slip := _colon_slip(text[:at])) is not None:
            line, problem = slip, _KEY_AND_VALUE
        else:
            problem = phrase("This is not valid YAML ({detail}).", detail=detail)
        raise GuardError(located(path, line + 1, problem)) from error


def _colon_slip(read: str) -> int | None:
    """The line whose colon is mistyped. The parser notices only at the entry after it."""
    lines = read.split("\n")
    if ": " in lines[-1]:  # this entry is at fault, and the line above it may be a prompt's
        return None
    last = [one for one in enumerate(lines) if one[1].strip()[:1] not in ("", "#")][-2:]
    return next((number for number, line in reversed(last) if _COLON_SLIP.match(line)), None)


def plain_scalar(text: str) -> Any:
    """What an unquoted scalar means in YAML 1.2, the version that dsh reads."""
    if text in _WORDS:
        return _WORDS[text]
    if _WHOLE.fullmatch(text):
        return int(text)
    return float(text) if _DECIMAL.fullmatch(text) else text


class _Scanner(Scanner):
    """YAML and dsh forbid a tab only as indentation; ruamel forbids it between tokens too."""

    def scan_to_next_token(self) -> None:
        super().scan_to_next_token()
        reader = self.reader
        while reader.peek() == "\t":
            text, at = reader.buffer, reader.pointer
            indents = not text[at - reader.column : at].strip(" ")
            if indents and not _BLANK_TO_LINE_END.match(text, at):
                return
            while reader.peek() in " \t":
                reader.forward()
            super().scan_to_next_token()


class _Composer:
    """Works on parser events, because ruamel's own tree forgets where an alias stood."""

    def __init__(self, path: Path, text: str) -> None:
        self._path = path
        self._text = text
        yaml = YAML(typ="safe", pure=True)
        yaml.Scanner = _Scanner
        self.line = 1
        """That of the last value read."""
        self._events: Iterator[Any] = yaml.parse(text)
        self._anchors: dict[str, Node] = {}
        self._values = 0

    def document(self) -> Node | None:
        root = None
        for event in self._events:
            if isinstance(event, events.NodeEvent):
                node = self._node(event, 0)
                if root is None:
                    root = node
                else:
                    raise self._error(node, phrase("The file holds more than one YAML document."))
        return root

    def _node(self, event: Any, depth: int) -> Node:
        node = Node(
            "scalar", event.start_mark.index, event.end_mark.index, event.start_mark.line + 1
        )
        self.line = node.line
        if depth > MAX_DEPTH:
            raise self._error(node, phrase("Nested more than {most} levels deep.", most=MAX_DEPTH))
        if isinstance(event, events.AliasEvent):
            target = self._anchors.get(event.anchor)
            if target is None:
                raise self._error(node, phrase("No anchor is named {name}.", name=event.anchor))
            node.kind, node.data, node.size = "alias", target.data, target.size
            node.target = target
        self._values += node.size
        if self._values > MAX_VALUES:
            raise self._error(node, phrase("The file has over {most:,} values.", most=MAX_VALUES))
        if isinstance(event, events.ScalarEvent):
            self._scalar(node, event)
        elif isinstance(event, events.CollectionStartEvent):
            self._collection(node, event, depth)
        if event.anchor and node.kind != "alias":
            self._anchors[event.anchor] = node
        return node

    def _scalar(self, node: Node, event: Any) -> None:
        if event.tag and event.tag != "tag:yaml.org,2002:str":
            node.data = Tagged(event.tag, event.value)
        elif event.style == '"':
            # JSON writers escape an emoji as two surrogates, which dsh reads as one character.
            node.data = event.value.encode("utf-16", "surrogatepass").decode(
                "utf-16", "surrogatepass"
            )
        else:
            node.data = event.value if event.style or event.tag else plain_scalar(event.value)
        node.block_text = event.style in ("|", ">")
        if node.block_text:
            # The parser's span runs on over blank lines; those are the value's only after `|+`.
            span = self._text[node.start : node.end]
            kept = re.match(r"[^|>]*[|>]\d?\+", span)
            if kept:
                own = span.rstrip(" ").removesuffix("\n").removesuffix("\r")
                is_cut = len(own) < len(span.rstrip(" "))
                node.end = node.start + len(own if is_cut else span)
            elif found := _LINE_BREAK.search(span, len(span.rstrip(" \r\n"))):
                node.end = node.start + found.start()

    def _collection(self, node: Node, event: Any, depth: int) -> None:
        node.flow = bool(event.flow_style)
        while not isinstance(event_in := next(self._events), events.CollectionEndEvent):
            node.children.append(self._node(event_in, depth + 1))
        node.size += sum(child.size for child in node.children)
        if isinstance(event, events.SequenceStartEvent):
            node.kind, node.data = "list", [child.data for child in node.children]
        else:
            node.kind = "map"
            node.data = self._mapping(node)
        node.end = event_in.end_mark.index if node.flow else node.children[-1].end

    def _mapping(self, node: Node) -> dict[Any, Any]:
        merged: dict[Any, Any] = {}
        own: dict[Any, Any] = {}
        for key, value in node.entries:
            if value.start == value.end:  # the parser puts an empty value at the next token
                colon = _COLON.match(self._text, key.end)
                value.start = value.end = colon.end() if colon else key.end
            name = repr(key.data) if isinstance(key.data, dict | list) else key.data
            sources = value.data if isinstance(value.data, list) else [value.data]
            if name == "<<" and all(isinstance(source, dict) for source in sources):
                for source in sources:
                    merged = source | merged
            elif name in own:
                raise self._error(key, phrase("{key} appears twice.", key=str(name)))
            else:
                own[name] = value.data
        return merged | own

    def _error(self, node: Node, problem: Phrase) -> GuardError:
        return GuardError(located(self._path, node.line, problem))
