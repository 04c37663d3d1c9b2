"""Every limit, declared once.

Its setting and card field, its enforcement, its meter and Allow more, `status`, `replay` and
What if all follow from its entry in `LIMITS`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, IntEnum, auto
from functools import partial
from typing import NamedTuple, Protocol

from dsh_guard.engine import amounts
from dsh_guard.engine.phrases import Phrase, filled, phrase

Count = Callable[[int], str]
"""Writes a number that is not money."""


class Spend(NamedTuple):
    """All that a limit can measure, at one moment of a turn.

    History stores the first `STORED` by position. A new one goes last among those, and needs a step
    in its ladder.
    """

    steps: int = 0
    calls: int = 0
    """Tool calls that ran."""
    denied: int = 0
    fresh: int = 0
    cached: int = 0
    shared_fresh: int = 0
    """The tokens of the root turn together with all the subagents that it started."""
    shared_cached: int = 0
    session_fresh: int = 0
    session_cached: int = 0
    response_ms: int = 0
    """How long the newest response took, or has taken so far."""
    task_steps: int = 0
    stalled: int = 0
    """Stalled steps in a row."""
    repeating: int = 0
    """1 if the newest response has collapsed into repeating itself."""
    task_cost: int = 0
    """The costs are derived at each decision, from the prices then in force."""
    day_cost: int = 0


STORED = Spend._fields.index("task_cost")


class Counting(Protocol):
    """The settings that change what a measure counts."""

    @property
    def count_cache_reads(self) -> bool: ...
    @property
    def include_subagents(self) -> bool: ...


class Scope(IntEnum):
    """What a count starts afresh with. Of several limits reached at once, the widest is named."""

    RESPONSE = auto()
    TURN = auto()
    STREAK = auto()
    """Anything new. It spans turns, so reaching its limit pauses a goal."""
    TASK = auto()
    """Reaching its limit stops the whole task."""
    SESSION = auto()
    DAY = auto()
    """The local day, over the whole home. Reaching its limit stops the whole task."""


class Point(Enum):
    """A moment at which dsh can be held back."""

    STEP = auto()
    RETRY = auto()
    CALL = auto()
    RESPONSE = auto()


@dataclass(frozen=True, eq=False, kw_only=True)
class Limit:
    name: str
    """How meters, checkpoints and the protocol name it."""
    key: str
    scope: Scope
    measure: Callable[[Spend, Counting], int]
    checked: tuple[Point, ...]
    default: int | None = None
    usual: int = 1
    """Where its card field starts when it is switched on."""
    is_switch: bool = False
    """Whether it is on or off, and so allows none of what it measures."""
    in_tokens: bool = False
    in_money: bool = False
    in_seconds: bool = False
    """Whether it is a time for one response, and so can be reached while nothing happens."""
    one_per_step: bool = False
    """Whether each step adds exactly one, so that `wrapUp` can foresee the last step."""
    shared: Callable[[Counting], bool] = lambda counting: False
    """Whether subagents draw on their root turn's total, and so on its allowance too."""
    label: Phrase
    help: Phrase
    meter: Phrase
    spent: Phrase
    """Takes `used` and `limit`."""
    amount: Phrase
    """Takes `amount`."""
    one: Phrase | None = None
    """An amount of exactly one, where English words it otherwise."""
    unit: str = ""
    """A pattern for what may be typed after an amount, in either language."""
    more: Phrase | None = None
    """An amount that is allowed on top, where `amount` would read as a lasting raise."""
    advice: Phrase | None = None
    """What to do after it has stopped a turn."""

    @property
    def spans_turns(self) -> bool:
        """Whether it counts on through the turns of a task. So does what Allow more adds."""
        return self.scope > Scope.TURN

    @property
    def stops_task(self) -> bool:
        return self.scope in (Scope.TASK, Scope.DAY)

    def allowed_as(self, currency: str) -> str:
        """Names what Allow more has added. An amount keeps the currency that it was given in."""
        return f"{self.name}:{currency}" if self.in_money else self.name

    def spent_words(self, used: int, cap: int, currency: str) -> Phrase:
        if self.in_money:
            money = partial(amounts.shown, currency=currency)
            return filled(self.spent, used=money(used), limit=money(cap))
        return filled(self.spent, used=used, limit=cap)

    def figure(self, amount: int, currency: str, count: Count = "{:,}".format) -> str:
        return amounts.shown(amount, currency) if self.in_money else count(amount)

    def amount_words(self, amount: int, currency: str, count: Count = "{:,}".format) -> Phrase:
        if amount == 1 and self.one:
            return self.one
        return filled(self.amount, amount=self.figure(amount, currency, count))

    def more_words(self, amount: int, currency: str, count: Count = "{:,}".format) -> Phrase:
        if self.more:
            return filled(self.more, amount=self.figure(amount, currency, count))
        return self.amount_words(amount, currency, count)


def own_tokens(spend: Spend, counting: Counting) -> int:
    return spend.fresh + spend.cached * counting.count_cache_reads


def _turn_tokens(spend: Spend, counting: Counting) -> int:
    if counting.include_subagents:
        return spend.shared_fresh + spend.shared_cached * counting.count_cache_reads
    return own_tokens(spend, counting)


def _session_tokens(spend: Spend, counting: Counting) -> int:
    return spend.session_fresh + spend.session_cached * counting.count_cache_reads


_DECLARED = (
    Limit(
        name="steps",
        key="maxStepsPerTurn",
        scope=Scope.TURN,
        measure=lambda spend, _: spend.steps,
        checked=(Point.STEP,),
        default=24,
        usual=24,
        one_per_step=True,
        label=phrase("Steps per turn"),
        help=phrase("Model requests that one turn may make."),
        meter=phrase("Steps"),
        spent=phrase("{used:,} of {limit:,} steps"),
        amount=phrase("{amount} steps"),
        unit="steps?|步骤?",
        one=phrase("1 step"),
    ),
    Limit(
        name="calls",
        key="maxToolCallsPerTurn",
        scope=Scope.TURN,
        measure=lambda spend, _: spend.calls,
        checked=(Point.CALL,),
        default=40,
        usual=40,
        label=phrase("Tool calls per turn"),
        help=phrase("Further calls are denied, and the model gets one step to answer."),
        meter=phrase("Tool calls"),
        spent=phrase("{used:,} of {limit:,} tool calls"),
        amount=phrase("{amount} tool calls"),
        unit="(tool )?calls?|次(工具调用)?",
        one=phrase("1 tool call"),
    ),
    Limit(
        name="tokens",
        key="maxProviderTokensPerTurn",
        scope=Scope.TURN,
        measure=_turn_tokens,
        checked=(Point.STEP, Point.RETRY),
        usual=2_000_000,
        in_tokens=True,
        shared=lambda counting: counting.include_subagents,
        label=phrase("Tokens per turn"),
        help=phrase("Input, cache and output, as the provider reports them. Takes 250k or 2M."),
        meter=phrase("Tokens"),
        spent=phrase("{used:,} of {limit:,} tokens"),
        amount=phrase("{amount} tokens"),
        unit="tokens?",
    ),
    Limit(
        name="task_steps",
        key="maxStepsPerTask",
        scope=Scope.TASK,
        measure=lambda spend, _: spend.task_steps,
        checked=(Point.STEP,),
        usual=500,
        one_per_step=True,
        label=phrase("Steps per task"),
        help=phrase("All that one message of yours sets off: goal rounds, wake-ups and subagents."),
        meter=phrase("Task steps"),
        spent=phrase("{used:,} of {limit:,} task steps"),
        amount=phrase("{amount} task steps"),
        unit="(task )?steps?|(任务)?步骤?",
        one=phrase("1 task step"),
    ),
    Limit(
        name="task_cost",
        key="maxCostPerTask",
        scope=Scope.TASK,
        measure=lambda spend, _: spend.task_cost,
        checked=(Point.STEP, Point.RETRY),
        usual=5,
        in_money=True,
        label=phrase("Cost per task"),
        help=phrase("All that one message of yours sets off, with retries and judge calls."),
        meter=phrase("Task cost"),
        spent=phrase("{used} of {limit} for the task"),
        amount=phrase("{amount} a task"),
        more=phrase("{amount} for this task"),
    ),
    Limit(
        name="stalled",
        key="maxStalledSteps",
        scope=Scope.STREAK,
        measure=lambda spend, _: spend.stalled,
        checked=(Point.STEP,),
        usual=6,
        label=phrase("Stalled steps in a row"),
        help=phrase("Steps that only repeat earlier calls or errors. The model is told halfway."),
        meter=phrase("Stalled"),
        spent=phrase("{used:,} of {limit:,} stalled steps"),
        amount=phrase("{amount} stalled steps"),
        unit="(stalled )?steps?|(停滞)?步骤?",
        one=phrase("1 stalled step"),
    ),
    Limit(
        name="repeating",
        key="cutRepeatingResponses",
        scope=Scope.RESPONSE,
        measure=lambda spend, _: spend.repeating,
        checked=(Point.RESPONSE,),
        is_switch=True,
        label=phrase("Cut repeating responses"),
        help=phrase("Cancels reasoning or text that has collapsed into a loop."),
        meter=phrase("Repeating"),
        spent=phrase("a response fell into a loop"),
        amount=phrase("repeating responses cut"),
        advice=phrase("Type /compact before you go on, or the loop will probably return"),
    ),
    Limit(
        name="session_tokens",
        key="maxProviderTokensPerSession",
        scope=Scope.SESSION,
        measure=_session_tokens,
        checked=(Point.STEP, Point.RETRY),
        usual=20_000_000,
        in_tokens=True,
        label=phrase("Tokens per session"),
        help=phrase("Over all of a session's own turns, however many tasks it has had."),
        meter=phrase("Session tokens"),
        spent=phrase("{used:,} of {limit:,} session tokens"),
        amount=phrase("{amount} session tokens"),
        unit="(session |会话 ?)?tokens?",
    ),
    Limit(
        name="day_cost",
        key="maxCostPerDay",
        scope=Scope.DAY,
        measure=lambda spend, _: spend.day_cost,
        checked=(Point.STEP, Point.RETRY),
        usual=20,
        in_money=True,
        label=phrase("Cost per day"),
        help=phrase("All sessions of this home, from midnight on. You are warned at 80%."),
        meter=phrase("Today"),
        spent=phrase("{used} of {limit} today"),
        amount=phrase("{amount} a day"),
        more=phrase("{amount} for today"),
    ),
    Limit(
        name="seconds",
        key="maxSecondsPerResponse",
        scope=Scope.RESPONSE,
        measure=lambda spend, _: spend.response_ms // 1000,
        checked=(Point.RESPONSE,),
        usual=300,
        in_seconds=True,
        label=phrase("Seconds per response"),
        help=phrase("Cancels a turn when one model response runs this long."),
        meter=phrase("Seconds"),
        spent=phrase("one response ran past {limit:,} s"),
        amount=phrase("{amount} s a response"),
    ),
)
LIMITS = {limit.name: limit for limit in _DECLARED}
PER_TURN = [limit for limit in _DECLARED if limit.scope is Scope.TURN]
WITHIN_TASK = [limit for limit in _DECLARED if Scope.TURN <= limit.scope <= Scope.TASK]
"""A project can have its own of these."""
IN_MONEY = [limit for limit in _DECLARED if limit.in_money]
NEAR = 0.8
"""The share of a limit at which the user is warned."""
METERED = [limit for limit in _DECLARED if limit.scope is not Scope.RESPONSE]
"""A response cannot be held, so its limit has no meter and cannot be allowed more."""
