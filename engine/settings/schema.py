"""Every setting, declared once. Cards, commands and the manual's table derive from `OPTIONS`.

The limits bring their own settings, from `engine.limits`.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from typing import Annotated, Any, NamedTuple, get_args, get_origin

from dsh_guard import resources
from dsh_guard.engine import amounts, limits
from dsh_guard.engine.limits import LIMITS, WITHIN_TASK, Scope
from dsh_guard.engine.phrases import GuardError, Phrase, phrase
from dsh_guard.engine.readonly import readonly
from dsh_guard.engine.settings.kinds import (
    Choice,
    Count,
    Currency,
    Kind,
    Limit,
    MoneyLimit,
    Name,
    Number,
    Price,
    Prompt,
    Switch,
    TokenLimit,
    Value,
)
from dsh_guard.engine.settings.tables import Row, Table, folder_fault


@readonly
class Shown:
    """How a field is presented: on which card, under what label, with what help."""

    card: str
    label: Phrase
    help: Phrase
    advanced: bool = False


def _kind_of(limit: limits.Limit) -> Kind:
    if limit.is_switch:
        return Switch()
    if limit.in_money:
        return MoneyLimit(usual=limit.usual)
    return (TokenLimit if limit.in_tokens else Limit)(usual=limit.usual)


_ON_LIMIT = Choice(("block", "ask", "watch"))
_PRICE_ROW = Row(dict.fromkeys(["input", "cacheRead", "cacheWrite", "output"], Price()))
_PROJECT_ROW = Row({limit.key: _kind_of(limit) for limit in WITHIN_TASK} | {"onLimit": _ON_LIMIT})


@dataclass(frozen=True)
class TurnBudget:
    caps: Mapping[str, int | None]
    """The setting of each declared limit, by the limit's name."""
    project: str = ""
    """The row of `projects` that has been applied, if any."""
    on_limit: Annotated[
        str,
        _ON_LIMIT,
        Shown(
            "main",
            phrase("At a limit"),
            phrase("Stop the turn, hold it for your answer, or only record it."),
        ),
    ] = "block"
    ask_seconds: Annotated[
        int,
        Count(),
        Shown(
            "budget",
            phrase("Seconds to wait for an answer"),
            phrase("In the window or in dsh's page. Then a held turn stops."),
        ),
    ] = 90
    wrap_up: Annotated[
        bool,
        Switch(),
        Shown(
            "budget",
            phrase("Announce the last step"),
            phrase("Tell the model when a step is its last, and deny tools in it."),
        ),
    ] = False
    count_cache_reads: Annotated[
        bool,
        Switch(),
        Shown(
            "budget",
            phrase("Count cache reads"),
            phrase("Whether cached input counts against the token limits."),
        ),
    ] = True
    include_subagents: Annotated[
        bool,
        Switch(),
        Shown(
            "budget",
            phrase("Include subagents"),
            phrase("Their tokens also count against the turn that started them."),
        ),
    ] = False
    currency: Annotated[
        str,
        Currency(),
        Shown("money", phrase("Currency"), phrase("Of every amount in the settings, and shown.")),
    ] = "USD"
    prices: Annotated[
        dict[str, dict[str, Any]],
        Table(_PRICE_ROW),
        Shown(
            "money",
            phrase("Your own prices"),
            phrase("For a million tokens, at all hours. A cache price left out is that of input."),
        ),
    ] = field(default_factory=dict)
    yuan_per_dollar: Annotated[
        float,
        Number(1, 100),
        Shown(
            "money",
            phrase("Yuan per dollar"),
            phrase("Converts prices that are known only in dollars."),
            advanced=True,
        ),
    ] = 7.0
    projects: Annotated[
        dict[str, dict[str, Any]],
        Table(_PROJECT_ROW, folder_fault),
        Shown(
            "projects",
            phrase("Limits by folder"),
            phrase("For sessions in or under a folder. The deepest folder wins."),
        ),
    ] = field(default_factory=dict)
    enabled: Annotated[
        bool,
        Switch(),
        Shown(
            "reminders",
            phrase("Send reminders"),
            phrase("Tell the model to wrap up when a turn runs long. Never stops a turn."),
        ),
    ] = False
    max_steps: Annotated[
        int,
        Count(),
        Shown(
            "reminders",
            phrase("Remind after step"),
            phrase("The first reminder comes with the next step."),
        ),
    ] = 12
    remind_every: Annotated[
        int,
        Count(),
        Shown("reminders", phrase("Repeat every"), phrase("Steps between later reminders.")),
    ] = 4

    @property
    def enforces(self) -> bool:
        return self.on_limit != "watch"

    @property
    def pricing(self) -> object:
        """Equal for two budgets that give every request the same cost."""
        return self.currency, self.prices, self.yuan_per_dollar

    @property
    def project_row(self) -> Mapping[str, object]:
        return self.projects.get(self.project, {})

    @property
    def limits_money(self) -> bool:
        return any(self.caps[limit.name] for limit in limits.IN_MONEY)


@dataclass(frozen=True)
class LoopContinue:
    judge_cap_is_set: bool = False
    """Whether `judge_max_tokens` is the user's own, even if it equals the built-in one."""
    enabled: Annotated[
        bool,
        Switch(),
        Shown(
            "continue",
            phrase("Continue unfinished turns"),
            phrase("Ask a judge whether a turn announced an action and then stopped."),
        ),
    ] = True
    judge_prompt: Annotated[
        str,
        Prompt(),
        Shown(
            "continue",
            phrase("Judge prompt"),
            phrase("What counts as unfinished. The judge must answer true or false."),
        ),
    ] = resources.read("prompts/judge.txt").strip()
    steer_text: Annotated[
        str,
        Prompt(),
        Shown(
            "continue",
            phrase("Steer text"),
            phrase("What the model is told when its turn is steered on."),
        ),
    ] = resources.read("prompts/steer.txt").strip()
    max_continuations: Annotated[
        int,
        Count(0, 100),
        Shown("continue", phrase("Steers per turn"), phrase("After this many, the turn closes.")),
    ] = 10
    max_resumes: Annotated[
        int,
        Count(0, 100),
        Shown(
            "continue",
            phrase("Resumes per task"),
            phrase("New turns after a response was cut at the output cap, or a passing error."),
        ),
    ] = 0
    max_steps: Annotated[
        int,
        Count(1, 100),
        Shown(
            "continue",
            phrase("Steps shown to the judge"),
            phrase("The newest steps, each with the names of its tools."),
        ),
    ] = 10
    max_tail_chars: Annotated[
        int,
        Count(100, 20_000),
        Shown(
            "continue",
            phrase("Characters shown to the judge"),
            phrase("A longer last message keeps its beginning and its end."),
        ),
    ] = 2000
    dry_run: Annotated[
        bool,
        Switch(),
        Shown(
            "continue", phrase("Dry run"), phrase("Judge and record, but never steer or resume.")
        ),
    ] = False
    judge_first_step: Annotated[
        bool,
        Switch(),
        Shown(
            "continue",
            phrase("Judge turns without tools"),
            phrase("Also judge a turn that called no tool. Costs a call for every plain answer."),
        ),
    ] = False
    steer_broken_calls: Annotated[
        bool,
        Switch(),
        Shown(
            "continue",
            phrase("Steer broken calls"),
            phrase("Steer an empty ending, or a tool call printed as text, without a judge."),
        ),
    ] = False
    debug: Annotated[
        bool,
        Switch(),
        Shown(
            "continue",
            phrase("Debug"),
            phrase("Show every evaluation on the Live page, and log it to guard/engine.log."),
        ),
    ] = False
    judge_provider: Annotated[
        str | None,
        Name(),
        Shown(
            "continue",
            phrase("Judge provider"),
            phrase("Unset, the judge uses the conversation's provider."),
            advanced=True,
        ),
    ] = None
    judge_model: Annotated[
        str | None,
        Name(),
        Shown(
            "continue",
            phrase("Judge model"),
            phrase("Unset, the judge uses the conversation's model."),
            advanced=True,
        ),
    ] = None
    judge_max_tokens: Annotated[
        int,
        Count(),
        Shown(
            "continue",
            phrase("Judge output cap"),
            phrase("In tokens. Until you set it, a model that must think gets 4,096."),
            advanced=True,
        ),
    ] = 64
    judge_temperature: Annotated[
        float,
        Number(0, 2),
        Shown(
            "continue",
            phrase("Judge temperature"),
            phrase("0 gives the most repeatable verdicts."),
            advanced=True,
        ),
    ] = 0.0
    judge_timeout_seconds: Annotated[
        int,
        Count(),
        Shown(
            "continue",
            phrase("Seconds to wait for the judge"),
            phrase("Then there is no verdict, and the turn closes."),
            advanced=True,
        ),
    ] = 20


@dataclass(frozen=True)
class Settings:
    budget: TurnBudget
    loop: LoopContinue

    @classmethod
    def of(cls, values: "Values", project: str = "") -> "Settings":
        """The built-in settings, with `values` over them."""
        budget, loop = (
            {name: values[key] for key, name in _FIELDS[section].items() if key in values}
            for section in SECTIONS
        )
        caps = {
            name: cap_of(limit, values.get(key_of(limit), limit.default))
            for name, limit in LIMITS.items()
        }
        cap_is_set = "judge_max_tokens" in loop
        return cls(TurnBudget(caps, project, **budget), LoopContinue(cap_is_set, **loop))  # type: ignore[arg-type]


@readonly
class Option:
    section: str
    name: str
    default: Value
    kind: Kind
    shown: Shown

    @property
    def key(self) -> str:
        return f"{self.section}.{self.name}"


Values = dict[str, Value]
"""Validated values by key, such as `turn-budget.maxSteps`."""


def key_of(limit: limits.Limit) -> str:
    return f"turn-budget.{limit.key}"


def cap_of(limit: limits.Limit, value: Value) -> int | None:
    if not (value and isinstance(value, int | float)):
        return None
    return amounts.amount(value) if limit.in_money else int(value)


def _option_of(limit: limits.Limit) -> Option:
    is_main = limit.name == "steps" or limit.scope in (Scope.STREAK, Scope.TASK, Scope.DAY)
    shown = Shown("main" if is_main else "budget", limit.label, limit.help)
    default = False if limit.is_switch else limit.default
    return Option("turn-budget", limit.key, default, _kind_of(limit), shown)


def _declared(section: str) -> dict[str, Option]:
    """By the name of its field."""
    return {
        one.name: Option(
            section,
            re.sub("_(.)", lambda found: found[1].upper(), one.name),
            one.default_factory() if callable(one.default_factory) else one.default,  # type: ignore[arg-type]
            *get_args(one.type)[1:],
        )
        for one in fields(SECTIONS[section])
        if get_origin(one.type) is Annotated
    }


SECTIONS: dict[str, type] = {"turn-budget": TurnBudget, "loop-continue": LoopContinue}
_DECLARED = {section: _declared(section) for section in SECTIONS}
_FIELDS = {
    section: {option.key: name for name, option in options.items()}
    for section, options in _DECLARED.items()
}
OPTIONS = {key_of(limit): _option_of(limit) for limit in LIMITS.values()} | {
    option.key: option for options in _DECLARED.values() for option in options.values()
}
STEPS = "turn-budget.maxStepsPerTurn"
CALLS = "turn-budget.maxToolCallsPerTurn"
TOKENS = "turn-budget.maxProviderTokensPerTurn"
PER_TURN_LIMITS = (STEPS, CALLS, TOKENS)
"""The three that dsh's patch rows replace together, and of which one must stay on."""
ON_LIMIT = "turn-budget.onLimit"
REMINDERS_ON = "turn-budget.enabled"
REMINDER_NUMBERS = ("turn-budget.maxSteps", "turn-budget.remindEvery")
CURRENCY = "turn-budget.currency"
YUAN_PER_DOLLAR = "turn-budget.yuanPerDollar"
PRICES = "turn-budget.prices"
PROJECTS = "turn-budget.projects"
LOOP_ON = "loop-continue.enabled"
JUDGE_PROMPT = "loop-continue.judgePrompt"
STEER_TEXT = "loop-continue.steerText"
JUDGE_PROVIDER = "loop-continue.judgeProvider"
JUDGE_MODEL = "loop-continue.judgeModel"
DEBUG = "loop-continue.debug"


def within(section: str, values: Values) -> Values:
    return {key: value for key, value in values.items() if OPTIONS[key].section == section}


def option_for(key: str) -> Option:
    if key in OPTIONS:
        return OPTIONS[key]
    section, _, name = key.rpartition(".")
    names = near(name, [option.name for option in OPTIONS.values()])
    close = [option.key for option in OPTIONS.values() if [option.name] == names[:1]]
    if close := sorted(close, key=lambda found: not found.startswith(section)):
        raise GuardError(
            phrase("There is no setting {key}. Did you mean {close}?", key=key, close=close[0])
        )
    raise GuardError(phrase("There is no setting {key}. `config get` lists them all.", key=key))


class Place(NamedTuple):
    """A setting, or with `inside` a row or a cell of one."""

    option: Option
    inside: tuple[str, ...] = ()

    @property
    def path(self) -> tuple[str, ...]:
        return self.option.section, self.option.name, *self.inside

    def kind(self, currency: str) -> Kind:
        kind = self.option.kind.within(currency)
        for name in self.inside:
            kind = kind.part(name)
        return kind

    def value(self, values: Values) -> Value:
        """Raises KeyError if the table has no such row or cell."""
        found: Any = values[self.option.key]
        for name in self.inside:
            found = found[name]
        return found  # type: ignore[no-any-return]


def place_of(key: str) -> Place:
    """A row's name may have dots in it, so a cell is known by its own name."""
    for option in OPTIONS.values():
        if isinstance(option.kind, Table) and key.startswith(f"{option.key}."):
            rest = key.removeprefix(f"{option.key}.")
            row, _, cell = rest.rpartition(".")
            return Place(option, (row, cell) if row and cell in option.kind.row.cells else (rest,))
    return Place(option_for(key))


def near(typo: str, names: Iterable[str], cutoff: float = 0.8) -> list[str]:
    """The names that `typo` may be a slip for, likeliest first."""

    def bare(name: str) -> str:
        return re.sub(r"[-_ ]", "", name.lower())

    def words(name: str) -> set[str]:
        return {word.lower() for word in re.findall(r"[A-Z]?[a-z]+", name)}

    typo = typo.split(":")[0][:100]  # `key:value` with no space is one long key to YAML
    by_bare = {bare(name): name for name in names}
    if bare(typo) in by_bare:
        return [by_bare[bare(typo)]]
    shortened = [
        name for name in by_bare.values() if len(words(typo)) > 1 and words(typo) < words(name)
    ]
    import difflib  # only a typo needs it, and this module loads before the first page

    close = difflib.get_close_matches(bare(typo), by_bare, cutoff=cutoff)
    return shortened or [by_bare[name] for name in close]
