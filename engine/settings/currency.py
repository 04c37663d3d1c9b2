"""Which currency a first amount is written in, and converting amounts to the other."""

from decimal import Decimal
from typing import Any

from dsh_guard.engine import amounts
from dsh_guard.engine.limits import IN_MONEY
from dsh_guard.engine.settings.kinds import Kind, MoneyLimit, Price, Value
from dsh_guard.engine.settings.layers import Resolved
from dsh_guard.engine.settings.schema import (
    CURRENCY,
    OPTIONS,
    YUAN_PER_DOLLAR,
    Values,
    key_of,
    place_of,
)


def of_new_amounts(base: Resolved, local: str) -> str:
    """The `local` currency, until the settings name one or have an amount."""
    return str(base.values[CURRENCY]) if CURRENCY in base.sources or amounts_in(base) else local


def stated_with(changes: Values, base: Resolved, local: str) -> Values:
    """What is written along with `changes`, so that their amounts keep their meaning."""
    has_amount = any(
        _has_amount(place_of(key).kind(local), value) for key, value in changes.items()
    )
    return (
        {CURRENCY: of_new_amounts(base, local)}
        if has_amount and CURRENCY not in base.sources
        else {}
    )


def amounts_in(base: Resolved) -> Values:
    return amounts_among(base.values)


def amounts_among(values: Values) -> Values:
    return {key: one for key, one in values.items() if _has_amount(OPTIONS[key].kind, one)}


def converted(base: Resolved, currency: str) -> Values:
    """Every setting that has an amount, as it would be in `currency`."""
    return restated(amounts_in(base), str(base.values[CURRENCY]), currency, base)


def restated(values: Values, was: str, currency: str, base: Resolved) -> Values:
    """With their amounts turned from one currency into the other, at the rate in force."""
    if was == currency:
        return values
    rate = Decimal(str(base.values[YUAN_PER_DOLLAR]))
    factor = rate if currency == "CNY" else 1 / rate

    def convert(kind: Kind, value: Any) -> Value:
        if isinstance(value, dict):
            return {name: convert(kind.part(name), inner) for name, inner in value.items()}
        if not (value and isinstance(kind, Price)):
            return value  # type: ignore[no-any-return]
        step = Decimal("0.01" if isinstance(kind, MoneyLimit) else "0.000001")
        return amounts.number(
            amounts.amount(max(step, (Decimal(str(value)) * factor).quantize(step)))
        )

    return {key: convert(OPTIONS[key].kind, value) for key, value in values.items()}


def usual(currency: str) -> Values:
    """Where each money limit starts. A yuan amount is a round one, whatever the rate."""
    return {key_of(limit): limit.usual * (7 if currency == "CNY" else 1) for limit in IN_MONEY}


def _has_amount(kind: Kind, value: Value) -> bool:
    if isinstance(value, dict):
        return any(_has_amount(kind.part(name), inner) for name, inner in value.items())
    return isinstance(kind, Price) and value is not None
