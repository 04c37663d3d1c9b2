"""Keeping amounts at their worth: the currency that they are written in, and converting them."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from dsh_guard.engine import amounts
from dsh_guard.engine.limits import IN_MONEY
from dsh_guard.engine.phrases import GuardError, phrase
from dsh_guard.engine.settings.kinds import Kind, MoneyLimit, Price, Value
from dsh_guard.engine.settings.layers import Layer, Resolved, resolve
from dsh_guard.engine.settings.schema import (
    CURRENCY,
    OPTIONS,
    YUAN_PER_DOLLAR,
    Place,
    Values,
    key_of,
    place_of,
    within,
)


def require_plain_worth(
    below: list[Layer],
    good: Values,
    old: Layer,
    new: Layer,
    written: Mapping[Place, Value],
    meant: str,
) -> None:
    """Refuses an edit from `old` to `new` whose amounts would not be worth what was `meant`.

    While their section has an error, the user goes by its last `good` values, but writes into a
    file that may have another currency and other amounts.
    """
    section = OPTIONS[CURRENCY].section
    if section not in old.invalid or not within(section, good):
        return
    shown, was = resolve([*below, Layer(old.path, good)]), resolve([*below, old])
    currency = resolve([*below, new]).values[CURRENCY]
    if currency == was.values[CURRENCY]:
        is_amount = (_has_amount(place.kind(meant), value) for place, value in written.items())
        is_wrong = currency != meant and any(is_amount)
    else:
        mends = section not in new.invalid and currency == shown.values[CURRENCY]
        is_unseen = (amount != shown.values[key] for key, amount in amounts_in(was).items())
        is_wrong = not mends and any(is_unseen)
    if is_wrong:
        faults = (one for one in old.problems if one["blocking"] and one["key"].startswith(section))
        raise GuardError(
            phrase(
                "The file has another currency or other amounts than those in force, so correct "
                "its error first. {error}",
                error=next(faults)["message"],
            )
        )


def warn_of_overruled(patch: Layer, resolved: Resolved) -> None:
    """A patch can name the currency of its amounts, but a file above it has the last word."""
    named, currency = patch.values.get(CURRENCY), resolved.values[CURRENCY]
    if named not in (None, currency) and patch.path in map(
        resolved.sources.get, amounts_in(resolved)
    ):
        said = phrase(
            "{file} gives its amounts in {named}, but they count in {currency}, as {other} says.",
            file=str(patch.path),
            named=str(named),
            currency=str(currency),
            other=str(resolved.sources[CURRENCY]),
        )
        patch.problems.append({"message": said, "key": CURRENCY, "blocking": False})


def beyond_reach(base: Resolved, profiles: Mapping[str, Resolved]) -> list[str]:
    """The profiles with amounts of their own, which no edit of `settings.yaml` converts."""
    return [name for name, own in profiles.items() if amounts_in(own).keys() - base.sources.keys()]


def amounts_in(base: Resolved) -> Values:
    return amounts_among(base.values)


def amounts_among(values: Values) -> Values:
    return {key: one for key, one in values.items() if _has_amount(OPTIONS[key].kind, one)}


def writes_amounts(changes: Values, currency: str) -> bool:
    return any(_has_amount(place_of(key).kind(currency), one) for key, one in changes.items())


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
