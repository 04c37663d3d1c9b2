"""Turns parsed files into layers of values, and stacks the layers into the settings in force."""

import difflib
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypedDict

from dsh_guard.engine.phrases import GuardError, Phrase, phrase
from dsh_guard.engine.settings.document import Document, Node, located
from dsh_guard.engine.settings.schema import (
    OPTIONS,
    PER_TURN_LIMITS,
    REMINDER_NUMBERS,
    REMINDERS_ON,
    SECTIONS,
    Settings,
    Values,
    within,
)

REMINDER_PLUGIN = "@deepseek-ai/dsh-turn-budget"
_SECTION_LIKENESS = 0.8
"""Stricter than for fields: another plugin's `token-budget` is no typo."""

NO_LIMIT_LEFT = phrase("Keep at least one of the step, tool call and token limits on.")


class Problem(TypedDict):
    """`blocking` means that what the file says is not in force."""

    message: Phrase
    key: str
    blocking: bool


@dataclass
class Layer:
    path: Path
    values: Values = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    mounts_reminders: bool = False
    asks_for_no_limit: bool = False
    invalid: set[str] = field(default_factory=set)

    def fall_back_on(self, last_good: Values) -> Values:
        """Give each invalid section its last good values, if any. Returns what is good now."""
        good = {k: v for k, v in self.values.items() if OPTIONS[k].section not in self.invalid}
        for section in self.invalid:
            if kept := within(section, last_good):
                others = {k: v for k, v in self.values.items() if OPTIONS[k].section != section}
                self.values = others | kept
                good |= kept
        return good

    def report(self, line: int, key: str, problem: Phrase, *, blocking: bool = True) -> None:
        said = located(self.path, line, phrase("{key}: {problem}", key=key, problem=problem))
        self.problems.append({"message": said, "key": key, "blocking": blocking})

    def refuse_limits(self, line: int, values: Values) -> Values:
        """Report that `values` turn every limit off, and return them without their limits."""
        self.asks_for_no_limit = True
        self.invalid.add("turn-budget")
        self.report(line, "turn-budget", NO_LIMIT_LEFT)
        return {key: value for key, value in values.items() if key not in PER_TURN_LIMITS}


@dataclass(frozen=True)
class Resolved:
    """One profile's settings. `sources` names the file behind each value that is not built in."""

    values: Values
    sources: Mapping[str, Path]
    settings: Settings


def require_mapping(document: Document) -> Document:
    if document.root and document.root.kind != "map" and document.data is not None:
        problem = phrase("Expected sections such as turn-budget: at the top level.")
        raise GuardError(located(document.path, document.root.line, problem))
    return document


def settings_layer(document: Document, last_good: Values, below: list[Layer]) -> Layer:
    layer = Layer(document.path)
    data = require_mapping(document).data or {}
    for section in SECTIONS:
        found = document.root and document.root.entry(section)
        line, node = (found[0].line, found[1]) if found else (1, None)
        values = _section(layer, section, data.get(section), node, line, last_good)
        if lifts_every_limit([*below, Layer(layer.path, values)]):
            values = layer.refuse_limits(line, values)
        layer.values |= values
    for key, _ in document.root.entries if document.root else []:
        if isinstance(key.data, str) and key.data not in SECTIONS:
            _stray_key(layer, key, last_good)
    return layer


def patch_layer(document: Document, last_good: Values) -> Layer:
    layer = Layer(document.path)
    for row, node in patch_rows(document):
        if row.get("disabled") is True:
            continue
        layer.mounts_reminders |= row.get("name") == REMINDER_PLUGIN
        section = row.get("id")
        if not isinstance(section, str):
            continue
        if section not in SECTIONS:
            # A row with a name mounts some plugin, under whatever id it likes.
            if "name" not in row and (meant := _near(section, SECTIONS, _SECTION_LIKENESS)):
                _misspelt(layer, node.line, section, meant[0], within(meant[0], last_good))
            continue
        if typo := next((k for k in map(str, row) if k != "config" and _near(k, ["config"])), None):
            _misspelt(layer, node.line, typo, "config", within(section, last_good))
        entry = node.entry("config")
        config = entry[1] if entry else None
        values = _section(layer, section, row.get("config"), config, node.line, last_good)
        if any(key in values for key in PER_TURN_LIMITS):
            if lifts_every_limit([Layer(layer.path, dict.fromkeys(PER_TURN_LIMITS) | values)]):
                values = layer.refuse_limits(node.line, values)
            else:
                # A limit that the row tried to name is not lifted by the mistake.
                doubted = {problem["key"] for problem in layer.problems}
                values = {k: None for k in PER_TURN_LIMITS if k not in doubted} | values
        layer.values |= values
    return layer


def patch_rows(document: Document) -> Iterator[tuple[dict[Any, Any], Node]]:
    """Each plugin row of a patch file, in any of the `id`, `update` and `insert` forms."""
    root = document.root
    if root is None or root.data is None:
        return
    if root.kind != "list":
        raise GuardError(located(document.path, root.line, phrase("Expected a list of rows.")))
    for top in root.children:
        found = top.entry("insert") or top.entry("update")
        inner = found[1] if found else top
        for node in inner.children if inner.kind == "list" else [inner]:
            if isinstance(node.data, dict):
                yield node.data, node


def lifts_every_limit(layers: Iterable[Layer]) -> bool:
    values = {key: OPTIONS[key].default for key in PER_TURN_LIMITS}
    for layer in layers:
        values |= layer.values
    return all(values[key] is None for key in PER_TURN_LIMITS)


def resolve(layers: list[Layer]) -> Resolved:
    """Stack `layers`, lowest first. One that would leave no limit on changes no limit."""
    values: Values = {}
    sources: dict[str, Path] = {}
    for layer in layers:
        unlimited = lifts_every_limit([Layer(layer.path, values), layer])
        for key, value in layer.values.items():
            if not (unlimited and key in PER_TURN_LIMITS):
                values[key], sources[key] = value, layer.path
    if REMINDERS_ON not in values:
        implied = any(key in values for key in REMINDER_NUMBERS)
        values[REMINDERS_ON] = implied or any(layer.mounts_reminders for layer in layers)
    defaults = {key: option.default for key, option in OPTIONS.items()}
    return Resolved(defaults | values, sources, Settings.of(values))


def _section(
    layer: Layer, section: str, data: Any, node: Node | None, line: int, good: Values
) -> Values:
    """A section's valid fields. Any other is reported, and marks the section invalid."""
    if data is not None and not isinstance(data, dict):
        layer.report(line, section, phrase("Expected key: value lines under this section."))
        layer.invalid.add(section)
        return {}
    values: Values = {}
    names = {option.name: key for key, option in OPTIONS.items() if option.section == section}
    lines = {str(key.data): key.line for key, _ in node.entries} if node else {}
    for name, raw in (data or {}).items():
        at = lines.get(name, line)
        if name in names:
            try:
                values[names[name]] = OPTIONS[names[name]].kind.parse(raw)
            except GuardError as error:
                layer.report(at, names[name], error.phrase)
                layer.invalid.add(section)
        elif meant := _near(str(name), names):
            hint = phrase(
                "{typo} is not a setting. Did you mean {key}?", typo=str(name), key=meant[0]
            )
            layer.report(at, names[meant[0]], hint, blocking=False)
            values = {names[m]: good[names[m]] for m in meant if names[m] in good} | values
        else:
            unknown = phrase("This is not a setting, and is ignored.")
            layer.report(at, f"{section}.{name}", unknown, blocking=False)
    return values


def _stray_key(layer: Layer, key: Node, last_good: Values) -> None:
    """A misspelt section, or a field that lost its indent, keeps its last good values too."""
    # Pasted no-break spaces look like an indent, and `config set` spells keys with a dot.
    section, _, name = key.data.strip().rpartition(".")
    fields = [o for o in OPTIONS.values() if o.name == name and section in ("", o.section)]
    if fields:
        hint = phrase("Indent this under {section}.", section=fields[0].section)
        kept = {option.key: last_good[option.key] for option in fields if option.key in last_good}
        layer.report(key.line, key.data, hint, blocking=False)
        layer.values = kept | layer.values
    elif meant := _near(key.data, SECTIONS, _SECTION_LIKENESS):
        _misspelt(layer, key.line, key.data, meant[0], within(meant[0], last_good))


def _misspelt(layer: Layer, line: int, typo: str, meant: str, kept: Values) -> None:
    layer.report(line, typo, phrase("Did you mean {key}?", key=meant), blocking=False)
    layer.values = kept | layer.values


def _near(typo: str, names: Iterable[str], cutoff: float = 0.75) -> list[str]:
    def bare(name: str) -> str:
        return re.sub(r"[-_ ]", "", name.lower())

    by_bare = {bare(name): name for name in names}
    # `key:value` with no space is one long key to YAML.
    close = difflib.get_close_matches(bare(typo.split(":")[0][:100]), by_bare, cutoff=cutoff)
    return [by_bare[name] for name in close]
