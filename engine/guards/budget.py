"""Whether a spend is within the declared limits. Live turns, `replay` and What if all ask here."""

from collections.abc import Iterable, Mapping
from fractions import Fraction

from dsh_guard.engine.amounts import CENT
from dsh_guard.engine.events.reading import DENIAL_OPENING
from dsh_guard.engine.guards.turn import Breach
from dsh_guard.engine.limits import LIMITS, Limit, Point, Scope, Spend
from dsh_guard.engine.settings.schema import TurnBudget

LAST_STEP_NOTICE = (
    "[turn-budget] This is the last step of this turn, and tool calls in it will be denied. "
    "Answer now: say what is done, what is left, and how to pick it up."
)
TASK_STOPPED_DENIAL = f"{DENIAL_OPENING} this task has been stopped. Call no more tools."
WRAP_UP_DENIAL = f"{DENIAL_OPENING} the user has asked you to wrap up. Call no more tools."
_WIDEST_FIRST = sorted(LIMITS.values(), key=lambda limit: -limit.scope)
_CHECKED = {point: [limit for limit in _WIDEST_FIRST if point in limit.checked] for point in Point}
_ONE_PER_STEP = [limit for limit in _WIDEST_FIRST if limit.one_per_step]


class Budget:
    """The limits of one turn: the settings, and what Allow more has added to them."""

    def __init__(self, settings: TurnBudget, allowance: Mapping[str, int] | None = None) -> None:
        self.settings = settings
        self._caps = {
            limit: cap + (_allowed(limit, allowance, settings) if allowance else 0)
            for limit in _WIDEST_FIRST
            if (cap := settings.caps[limit.name])
        }

    def cap(self, limit: Limit) -> int | None:
        return self._caps.get(limit)

    def before_step(self, spend: Spend, denied_steps: int) -> Breach | None:
        """After a denial the model gets one step to answer, but not another."""
        breach = self._reached(_CHECKED[Point.STEP], spend)
        return breach or (self._reached(_CHECKED[Point.CALL], spend) if denied_steps > 1 else None)

    def before_retry(self, spend: Spend) -> Breach | None:
        return self._reached(_CHECKED[Point.RETRY], spend)

    def before_call(self, spend: Spend) -> Breach | None:
        """`spend` includes the open step, and leaves out this call.

        Its `task_steps` are as that step began: what subagents do later does not make it the last.
        """
        in_last_step = self._reached(_ONE_PER_STEP, spend) if self.settings.wrap_up else None
        return in_last_step or self._reached(_CHECKED[Point.CALL], spend)

    def during_response(self, spend: Spend) -> Breach | None:
        return self._reached(_CHECKED[Point.RESPONSE], spend)

    def response_seconds(self) -> int | None:
        """How long a response may run."""
        return min((cap for limit, cap in self._caps.items() if limit.in_seconds), default=None)

    def before_step_and_call(self, spend: Spend, denied_steps: int) -> Breach | None:
        """Whether another step, or a tool call in it, would be refused."""
        return self.before_step(spend, denied_steps) or self.before_call(_a_step_on(spend))

    def after_next_step(self, spend: Spend, denied_steps: int) -> Breach | None:
        """The limit that makes the next step the last, if that can be foreseen."""
        out_of_calls = self._reached(_CHECKED[Point.CALL], spend) if denied_steps else None
        return out_of_calls or self._reached(_ONE_PER_STEP, _a_step_on(spend))

    def before_task(self, spend: Spend) -> Breach | None:
        """What would refuse a new task its first step."""
        return self._reached((one for one in _WIDEST_FIRST if one.scope > Scope.TASK), spend)

    def any_reached(self, spend: Spend) -> bool:
        """No check refuses a spend for which this is false."""
        return self._reached(self._caps, spend) is not None

    def offer(self, limit: Limit) -> int:
        """What one Allow more grants: half of the limit, or a tenth of a session's or a day's."""
        parts, unit = 2 if limit.scope <= Scope.TASK else 10, CENT if limit.in_money else 1
        return -(-(self.settings.caps[limit.name] or 0) // (parts * unit)) * unit

    def _reached(self, limits: Iterable[Limit], spend: Spend) -> Breach | None:
        for limit in limits:
            cap = self._caps.get(limit)
            if cap and (used := limit.measure(spend, self.settings)) >= cap:
                return Breach(limit, used, cap, self.settings.currency)
        return None


def denial(breach: Breach) -> str:
    """What the model reads in place of a denied call's result."""
    return (
        f"{DENIAL_OPENING} this turn has reached its limit ({breach.limit.key}: {breach.cap}). "
        "Call no more tools. Answer now with what is done and what is left."
    )


def _allowed(limit: Limit, allowance: Mapping[str, int], settings: TurnBudget) -> int:
    if not limit.in_money:
        return allowance.get(limit.name, 0)
    dollars, yuan = (allowance.get(limit.allowed_as(name), 0) for name in ("USD", "CNY"))
    rate = Fraction(str(settings.yuan_per_dollar))
    return round(dollars + yuan / rate if settings.currency == "USD" else dollars * rate + yuan)


def _a_step_on(spend: Spend) -> Spend:
    return spend._replace(steps=spend.steps + 1, task_steps=spend.task_steps + 1)
