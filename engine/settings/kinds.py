"""The kinds of value that a setting can hold, and what each accepts from a file or a person."""

import math
import re
import unicodedata
from dataclasses import replace
from decimal import Decimal

from dsh_guard.engine import amounts
from dsh_guard.engine.phrases import GuardError, phrase
from dsh_guard.engine.readonly import readonly

Value = bool | int | float | str | dict[str, "Value"] | None
MAX_SAFE_INTEGER = 2**53 - 1
MAX_PROMPT_CHARS = 100_000
_AMOUNT = re.compile(
    r"(\d{1,3}(?:,\d{3}){1,6}|\d{1,20})(\.\d{1,20})?\s*([百千]万|[kmw千万萬亿億]?)"
)
_DOLLAR, _YUAN = ("$", "us$", "usd", "美元"), ("¥", "cn¥", "元", "块", "cny", "rmb")
_SIGN = "|".join(map(re.escape, (*_DOLLAR, *_YUAN)))
_MONEY = re.compile(
    rf"(?P<before>{_SIGN})?\s*"
    r"(?P<number>(?:\d{1,3}(?:,\d{3}){1,2}|\d{1,9}|(?=\.\d))(?:\.\d{1,6}0{0,20})?)"
    rf"\s*(?P<after>{_SIGN})?"
)
_SCALES = {"": 1, "k": 10**3, "千": 10**3, "m": 10**6, "亿": 10**8, "億": 10**8}
_SCALES |= dict.fromkeys("w万萬", 10**4) | {"百万": 10**6, "千万": 10**7}


def _word(raw: object) -> str:
    """A Chinese keyboard types full-width digits, letters and commas, and 。 for a point."""
    return unicodedata.normalize("NFKC", str(raw)).strip().lower().replace("。", ".")


def _is_off(raw: object) -> bool:
    return raw is None or (isinstance(raw, str) and _word(raw) in ("off", "null", "~"))


class Kind:
    """Annotates a settings field, and reads what is written for it."""

    def parse(self, raw: object) -> Value:
        raise NotImplementedError

    def within(self, currency: str) -> "Kind":
        """One that refuses amounts with the sign of any other currency."""
        return self

    def part(self, name: str) -> "Kind":
        """The kind of a table's row, or of a row's cell."""
        raise NotImplementedError


@readonly
class Count(Kind):
    low: int = 1
    high: int = MAX_SAFE_INTEGER

    def parse(self, raw: object) -> int | None:
        number = self._number(raw)
        if number is not None and self.low <= number <= self.high and number == int(number):
            return int(number)
        if number is not None and number > self.high == MAX_SAFE_INTEGER:
            raise GuardError(phrase("That number is too large."))
        raise self._refusal()

    def _number(self, raw: object) -> Decimal | float | None:
        if isinstance(raw, str):
            found = _AMOUNT.fullmatch(_word(raw))
            if not found or (found[3] and not isinstance(self, TokenLimit)):
                return None
            return Decimal(found[1].replace(",", "") + (found[2] or "")) * _SCALES[found[3]]
        return raw if isinstance(raw, int | float) and not isinstance(raw, bool) else None

    def _refusal(self) -> GuardError:
        if self.high == MAX_SAFE_INTEGER:
            return GuardError(phrase("Use a whole number, 1 or more."))
        return GuardError(
            phrase("Use a whole number from {low} to {high}.", low=self.low, high=self.high)
        )


@readonly
class Limit(Count):
    """A count that can be off. `usual` is where it starts when it is switched on."""

    usual: int = 1

    def parse(self, raw: object) -> int | None:
        return None if _is_off(raw) else super().parse(raw)

    def _refusal(self) -> GuardError:
        return GuardError(phrase("Use a whole number, 1 or more, or off."))


class TokenLimit(Limit):
    def _refusal(self) -> GuardError:
        return GuardError(phrase("Use a token count such as 250000, 250k or 2M, or off."))


@readonly
class Price(Kind):
    currency: str | None = None

    def within(self, currency: str) -> Kind:
        return replace(self, currency=currency)

    def parse(self, raw: object) -> int | float | None:
        text = f"{Decimal(str(raw)):f}" if isinstance(raw, float) else _word(raw)
        if not (found := _MONEY.fullmatch(text)):
            if re.fullmatch(r"\d+(\.\d+)?", text):
                raise GuardError(phrase("An amount has up to nine digits and six decimals."))
            raise self._refusal()
        for sign in filter(None, (found["before"], found["after"])):
            named = "USD" if sign in _DOLLAR else "CNY"
            if self.currency not in (None, named):
                raise GuardError(
                    phrase(
                        "This amount is in {named}, but the currency is {currency}. Set "
                        "turn-budget.currency to {named}, or give the amount in {currency}.",
                        named=named,
                        currency=str(self.currency),
                    )
                )
        return amounts.number(amounts.amount(found["number"].replace(",", "")))

    def _refusal(self) -> GuardError:
        return GuardError(phrase("Use an amount such as 4 or 0.15, with up to six decimals."))


@readonly
class MoneyLimit(Price):
    """An amount that can be off. `usual` is where it starts when it is switched on, in dollars."""

    usual: int = 1

    def parse(self, raw: object) -> int | float | None:
        if _is_off(raw):
            return None
        if not (number := super().parse(raw)):
            raise self._refusal()
        return number

    def _refusal(self) -> GuardError:
        return GuardError(phrase("Use an amount above 0, such as 35 or 4.50, or off."))


class Currency(Kind):
    names = tuple(amounts.SIGNS)

    def parse(self, raw: object) -> str:
        if (word := _word(raw)) not in (*_DOLLAR, *_YUAN):
            raise GuardError(phrase("Use one of: {names}.", names=", ".join(self.names)))
        return "USD" if word in _DOLLAR else "CNY"


@readonly
class Number(Kind):
    low: int
    high: int

    def parse(self, raw: object) -> float:
        try:
            number = float(_word(raw))
        except ValueError:
            number = math.nan
        if self.low <= number <= self.high:
            return number
        raise GuardError(phrase("Use a number from {low} to {high}.", low=self.low, high=self.high))


class Switch(Kind):
    def parse(self, raw: object) -> bool:
        word = _word(raw)
        if word not in ("true", "yes", "on", "false", "no", "off"):
            raise GuardError(phrase("Use true or false."))
        return word in ("true", "yes", "on")


@readonly
class Choice(Kind):
    names: tuple[str, ...]

    def parse(self, raw: object) -> str:
        word = _word(raw)
        if word not in self.names:
            raise GuardError(phrase("Use one of: {names}.", names=", ".join(self.names)))
        return word


class Prompt(Kind):
    def parse(self, raw: object) -> str:
        if not isinstance(raw, str) or not raw.strip():
            raise GuardError(phrase("Write some text, or reset this to the built-in wording."))
        if len(raw) > MAX_PROMPT_CHARS:
            raise GuardError(phrase("Keep it within {most:,} characters.", most=MAX_PROMPT_CHARS))
        if re.search("[\ud800-\udfff]", raw):
            raise GuardError(phrase("This is not valid Unicode text."))
        return raw


class Name(Kind):
    """A provider or model id. Nothing means: follow the conversation."""

    def parse(self, raw: object) -> str | None:
        if raw is None:
            return None
        if not isinstance(raw, str) or not raw.isprintable() or len(raw) > 200:
            raise GuardError(phrase("Use a name on one line, of up to 200 characters."))
        return None if raw.strip() in ("", "null", "off") else raw.strip()
