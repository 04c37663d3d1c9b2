"""The price of any request: the user's own, or else DeepSeek's, or else a listed one."""

from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from typing import NamedTuple

from dsh_guard.engine import amounts
from dsh_guard.engine.events.usage import Usage
from dsh_guard.engine.money import deepseek
from dsh_guard.engine.money.bands import SLOT_SECONDS, Band
from dsh_guard.engine.settings.schema import TurnBudget
from dsh_guard.engine.settings.tables import is_whole_price

Route = tuple[str, str]
"""A provider and a model."""
Rates = tuple[int, ...]
"""The amount for one token of each bucket, in the order of `Usage`."""


class Listing(NamedTuple):
    """Dollars for a million tokens of each bucket. Of the listings that apply, the last counts.

    It applies from the time `since`, to input above `size`, between two seconds of the UTC day.
    """

    since: float
    size: int
    opens: int
    closes: int
    dollars: Sequence[str]

    def applies(self, slot: int, size: int) -> bool:
        time = slot * SLOT_SECONDS
        is_open = (time - self.opens) % 86_400 < ((self.closes - self.opens) % 86_400 or 86_400)
        return is_open and time >= self.since and size >= self.size


class Cost(NamedTuple):
    """`amount` leaves out the `unpriced` tokens."""

    amount: int = 0
    unpriced: int = 0
    approximate: bool = False

    def plus(self, other: "Cost") -> "Cost":
        amount, unpriced = self.amount + other.amount, self.unpriced + other.unpriced
        return Cost(amount, unpriced, self.approximate or other.approximate)


class Card(NamedTuple):
    """One route's prices. Those before the slot `checked_since` are approximate."""

    rates: Callable[[int, int], Rates]
    """By slot and size."""
    checked_since: int = 0


class Tariff:
    def __init__(self, budget: TurnBudget, listed: Mapping[Route, Sequence[Listing]]) -> None:
        self.currency = budget.currency
        self._own = {
            name.lower(): row for name, row in budget.prices.items() if is_whole_price(row)
        }
        self._per_dollar = Decimal(str(budget.yuan_per_dollar if self.currency == "CNY" else 1))
        self._listed = listed
        self._cards: dict[Route, Card | None] = {}

    def cost(self, band: Band, usage: Usage) -> Cost:
        if (card := self.card(band[:2])) is None:
            return Cost(0, sum(usage))
        amount = sum(map(int.__mul__, usage, card.rates(band.slot, band.size)))
        return Cost(amount, 0, band.slot < card.checked_since)

    def card(self, route: Route) -> Card | None:
        if route not in self._cards:
            self._cards[route] = self._card(*route)
        return self._cards[route]

    def lacks_listing(self, route: Route) -> bool:
        """Whether the route has no price yet, but may turn out to have a listed one."""
        return bool(route[1]) and self.card(route) is None and route not in self._listed

    def _card(self, provider: str, model: str) -> Card | None:
        if own := self._own.get(f"{provider}/{model}".lower()) or self._own.get(model.lower()):
            cached = (own.get(name, own["input"]) for name in ("cacheRead", "cacheWrite"))
            flat = _rates([own["input"], *cached, own["output"]])
            return Card(lambda slot, size: flat)
        if prices := deepseek.PRICES.get(deepseek.name_of(model)):
            fresh, cache_read, output = prices[self.currency]
            usual = _rates([fresh, cache_read, fresh, output])
            peak = _rates([fresh, cache_read, fresh, output], Decimal(deepseek.PEAK_FACTOR))
            return Card(
                lambda slot, size: peak if deepseek.is_peak(slot) else usual, deepseek.CHECKED_SINCE
            )
        listings = self._listed.get((provider, model), ())
        newest_first = [(one, _rates(one.dollars, self._per_dollar)) for one in reversed(listings)]

        def rates(slot: int, size: int) -> Rates:
            applying = (found for one, found in newest_first if one.applies(slot, size))
            return next(applying, newest_first[-1][1])

        return Card(rates) if listings else None


def _rates(for_a_million: Sequence[object], factor: Decimal = Decimal(1)) -> Rates:
    return tuple(amounts.amount(Decimal(str(one)) * factor / 10**6) for one in for_a_million)
