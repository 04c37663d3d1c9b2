"""Turns parsed files into layers of values, and stacks the layers into the settings in force."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypedDict

from dsh_guard.engine.phrases import GuardError, Phrase, phrase
from dsh_guard.engine.readonly import readonly
from dsh_guard.engine.settings import projects
from dsh_guard.engine.settings.document import Document, Node, located
from dsh_guard.engine.settings.kinds import Limit, MoneyLimit, TokenLimit
from dsh_guard.engine.settings.schema import (
    CURRENCY,
    OPTIONS,
    PER_TURN_LIMITS,
    PRICES,
    PROJECTS,
    REMINDER_NUMBERS,
    REMINDERS_ON,
    SECTIONS,
    Option,
    Settings,
    Values,
    near,
    within,
)
from dsh_guard.engine.settings.tables import Table, is_whole_price

REMINDER_PLUGIN = "@deepseek-ai/dsh-turn-budget"
_COMMON_NAMES = ("enabled", "debug", "dryRun", "maxSteps")
"""Other plugins have these keys too, so one of them in another section is no sign of a slip."""
SMALLEST_USEFUL_TOKENS = 2000
"""dsh's system prompt and tools alone make a larger request than this."""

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
    currency: str = str(OPTIONS[CURRENCY].default)
    """The one that its amounts are in."""
    invalid: set[str] = field(default_factory=set)
    held: Values = field(default_factory=dict)
    """The last good values of keys that stand in the wrong place."""
    strays: set[str] = field(default_factory=set)
    """Top-level keys that are not our sections, but hold something meant for them."""
    waiting: Values = field(default_factory=dict)
    """What the file says in sections whose last good values stand in."""

    def fall_back_on(self, last_good: Values) -> Values:
        """Give each invalid section its last good values, if any. Returns what is good now."""
        good = {k: v for k, v in self.values.items() if OPTIONS[k].section not in self.invalid}
        for section in self.invalid:
            if kept := within(section, last_good):
                self.waiting |= within(section, self.values)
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


@readonly
class Resolved:
    """One profile's settings. `sources` names the file behind each value that is not built in."""

    values: Values
    sources: Mapping[str, Path]
    settings: Settings
    _by_folder: dict[str, Settings] = field(default_factory=dict)

    def in_folder(self, folder: str) -> Settings:
        """With the limits of the project that a session's working folder is in."""
        if not (rows := self.settings.budget.projects):
            return self.settings
        if folder not in self._by_folder:
            name = projects.deepest(folder, filter(rows.get, rows))
            own = {f"turn-budget.{key}": value for key, value in rows.get(name or "", {}).items()}
            if lifts_every_limit([Layer(Path(), self.values | own)]):
                own = {key: value for key, value in own.items() if key not in PER_TURN_LIMITS}
            budget = Settings.of(self.values | own, name).budget if name else self.settings.budget
            self._by_folder[folder] = Settings(budget, self.settings.loop)
        return self._by_folder[folder]


def require_mapping(document: Document) -> Document:
    if document.root and document.root.kind != "map" and document.data is not None:
        problem = phrase("Expected sections such as turn-budget: at the top level.")
        raise GuardError(located(document.path, document.root.line, problem))
    return document


def settings_layer(document: Document, last_good: Values, below: list[Layer]) -> Layer:
    layer = Layer(document.path)
    for lower in below:
        layer.currency = str(lower.values.get(CURRENCY, layer.currency))
    data = require_mapping(document).data or {}
    for section in SECTIONS:
        found = document.root and document.root.entry(section)
        line, node = (found[0].line, found[1]) if found else (1, None)
        values = _section(layer, section, data.get(section), node, line, last_good)
        if lifts_every_limit([*below, Layer(layer.path, values)]):
            values = layer.refuse_limits(line, values)
        if values.get(PRICES) or values.get(PROJECTS):
            _check_rows(layer, values, node, below)
        layer.values |= values
    for key, node in document.root.entries if document.root else []:
        reported = len(layer.problems)
        if isinstance(key.data, str) and key.data not in SECTIONS:
            _stray_key(layer, key, last_good)
        _find_misplaced(layer, key, node, last_good, top=True)
        if len(layer.problems) > reported:
            layer.strays.add(str(key.data))
    # Where a whole section has lost its place, its keys that other plugins have too are held.
    for section in {OPTIONS[key].section for key in layer.held} - data.keys():
        layer.held |= within(section, last_good)
    for section in SECTIONS.keys() - data.keys():
        if within(section, last_good) and not within(section, layer.held | layer.values):
            _find_swallowed(layer, document, section, last_good)
    layer.values = layer.held | layer.values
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
            if "name" not in row and (meant := near(section, SECTIONS)):
                _misspelt(layer, node.line, section, meant[0], within(meant[0], last_good))
            continue
        if typo := next((k for k in map(str, row) if k != "config" and near(k, ["config"])), None):
            _misspelt(layer, node.line, typo, "config", within(section, last_good))
        for key, _ in node.entries:
            if (name := f"{section}.{key.data}") in OPTIONS:
                hint = phrase("Indent this under {section}.", section="config")
                layer.report(key.line, name, hint, blocking=False)
                kept = [name] if row.get("config") else within(section, last_good)
                layer.held |= {one: last_good[one] for one in kept if one in last_good}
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
    layer.values |= {k: v for k, v in layer.held.items() if layer.values.get(k) is None}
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
    if section == OPTIONS[CURRENCY].section and (named := (data or {}).get("currency")):
        with suppress(GuardError):
            layer.currency = str(OPTIONS[CURRENCY].kind.parse(named))
    names = {option.name: key for key, option in OPTIONS.items() if option.section == section}
    entries = (
        {key.data: (key, value) for key, value in (node.target or node).entries} if node else {}
    )
    for name, raw in (data or {}).items():
        key, value = entries.get(name, (None, None))
        at = key.line if key else line
        if name in names and value and node and node.flow and _is_split(node, value):
            layer.report(at, names[name], phrase("Between braces, write a number without commas."))
            layer.invalid.add(section)
        elif name in names:
            values |= _field(layer, OPTIONS[names[name]], raw, value, at, good)
        elif elsewhere := _named(name):
            _misplaced(layer, at, elsewhere[0], good)
        elif name in SECTIONS:
            pass  # `_find_misplaced` names its keys
        elif meant := near(str(name), names):
            hint = phrase(
                "{typo} is not a setting. Did you mean {key}?", typo=str(name), key=meant[0]
            )
            layer.report(at, names[meant[0]], hint, blocking=False)
            values = {names[m]: good[names[m]] for m in meant if names[m] in good} | values
        else:
            unknown = phrase("This is not a setting, and is ignored.")
            layer.report(at, f"{section}.{name}", unknown, blocking=False)
    return values


def _check_rows(layer: Layer, values: Values, section: Node | None, below: list[Layer]) -> None:
    """Warns of rows that are valid, but cannot take effect."""

    def warn(key: str, name: str, problem: Phrase) -> None:
        table = section and section.entry(OPTIONS[key].name)
        row = table and table[1].entry(name)
        said = phrase("{key}: {problem}", key=name, problem=problem)
        layer.report(row[0].line if row else 1, key, said, blocking=False)

    budget = Settings.of({key: values[key] for key in (PRICES, PROJECTS) if key in values}).budget
    for name, row in budget.prices.items():
        if not is_whole_price(row):
            warn(PRICES, name, phrase("This is not used until it has both input and output."))
    for name, row in budget.projects.items():
        own = {f"turn-budget.{key}": value for key, value in row.items()}
        if lifts_every_limit([*below, Layer(layer.path, values | own)]):
            warn(PROJECTS, name, NO_LIMIT_LEFT)


def _is_split(fields: Node, value: Node) -> bool:
    """To YAML, `{a: 250,000}` is `a: 250` and a key `000`."""
    return any(
        key.start == value.end + 1 and key.end == key.start + 3 and isinstance(key.data, int)
        for key, _ in fields.entries
    )


def _field(
    layer: Layer, option: Option, raw: object, node: Node | None, line: int, good: Values
) -> Values:
    key = option.key
    if (
        isinstance(option.kind, Limit | MoneyLimit)
        and raw is None
        and node
        and node.start == node.end
    ):
        hint = phrase("This has no value, so the limit stays as it was. To lift it, write off.")
        layer.report(line, key, hint, blocking=False)
        return {key: good[key]} if key in good else {}
    try:
        value = option.kind.within(layer.currency).parse(raw)
    except GuardError as error:
        layer.report(line, key, error.phrase)
        layer.invalid.add(option.section)
        return {}
    if (
        isinstance(option.kind, TokenLimit)
        and isinstance(value, int)
        and value < SMALLEST_USEFUL_TOKENS
    ):
        hint = phrase(
            "One request takes more than {count:,} tokens, so turns stop after their first step. "
            "For thousands write k, and for millions M.",
            count=value,
        )
        layer.report(line, key, hint, blocking=False)
    return {key: value}


def _find_misplaced(
    layer: Layer, key: Node, node: Node, good: Values, *, top: bool = False
) -> None:
    """Looks under `key` for our keys, as after a section's line is deleted or indented."""
    for inner, value in node.entries:
        is_field = top and key.data in list(SECTIONS)
        for option in [] if is_field else _named(inner.data):
            was_set = option.key in good and option.key not in layer.values
            is_ours = was_set and option.name not in _COMMON_NAMES and _takes(option, value.data)
            if key.data == option.section or is_ours:
                _misplaced(layer, inner.line, option, good)
        if not (is_field and any(isinstance(one.kind, Table) for one in _named(inner.data))):
            _find_misplaced(layer, inner, value, good)


def _find_swallowed(layer: Layer, document: Document, section: str, good: Values) -> None:
    """A section that is indented below block text becomes part of that text."""
    lines = document.text.splitlines()
    for number, line in enumerate(lines, 1):
        if line[:1] == " " and line.strip() == f"{section}:":
            hint = phrase(
                "This is indented, so it is read as text. Its settings stay as they were."
            )
            layer.report(number, section, hint, blocking=False)
            layer.held |= within(section, good)
            return


def _takes(option: Option, raw: object) -> bool:
    try:
        option.kind.parse(raw)
    except GuardError:
        return False
    return True


def _named(name: object) -> list[Option]:
    return [option for option in OPTIONS.values() if option.name == name]


def _misplaced(layer: Layer, line: int, option: Option, good: Values) -> None:
    hint = phrase(
        "This belongs under {section}:, which starts its line. Until then it stays as it was.",
        section=option.section,
    )
    layer.report(line, option.key, hint, blocking=False)
    if option.key in good:
        layer.held[option.key] = good[option.key]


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
    elif meant := near(key.data, SECTIONS):
        _misspelt(layer, key.line, key.data, meant[0], within(meant[0], last_good))


def _misspelt(layer: Layer, line: int, typo: str, meant: str, kept: Values) -> None:
    layer.report(line, typo, phrase("Did you mean {key}?", key=meant), blocking=False)
    layer.values = kept | layer.values
