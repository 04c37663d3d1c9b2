"""Amounts of money. They are whole numbers of `UNIT`ths, so that every sum is exact."""

from decimal import ROUND_HALF_UP, Decimal

UNIT = 10**12
"""A price for a million tokens, with six decimals, is then a whole number for one token."""
CENT = UNIT // 100
SIGNS = {"USD": "$", "CNY": "¥"}


def amount(number: float | str | Decimal) -> int:
    """Of the number as it is written, so 0.1 is a tenth."""
    return round(Decimal(str(number)) * UNIT)


def number(amount: int) -> int | float:
    """For a settings file, or JSON."""
    return amount / UNIT if amount % UNIT else amount // UNIT


def known_number(amount: int, *, is_partial: bool) -> int | float | None:
    """What has no price, or went unreported, is never said to be free."""
    return None if is_partial and not amount else number(amount)


def shown(amount: int, currency: str) -> str:
    """To the cent, but a small amount keeps enough digits not to pass for nothing."""
    places = 2 if amount >= 10 * CENT else 4
    rounded = (Decimal(amount) / UNIT).quantize(Decimal(10) ** -places, ROUND_HALF_UP)
    if amount and not rounded:
        return f"<{SIGNS[currency]}0.0001"
    whole, decimals = f"{rounded:,}".split(".")
    return f"{SIGNS[currency]}{whole}.{decimals.rstrip('0'):0<2}"
