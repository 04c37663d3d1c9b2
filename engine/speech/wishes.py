"""What a user can ask for, by `/guard`, a command or a button."""

import re
import unicodedata
from contextlib import suppress
from typing import Literal, NamedTuple

from typing_extensions import TypedDict

from dsh_guard.engine.limits import Limit
from dsh_guard.engine.phrases import GuardError, Phrase, phrase
from dsh_guard.engine.settings.kinds import Price, Value
from dsh_guard.engine.settings.schema import OPTIONS, cap_of, key_of

Action = Literal["show", "more", "continue", "wrap", "stop", "pause", "unpause"]
_TYPED: dict[str, Action] = {
    "": "show",
    "continue": "continue",
    "wrap": "wrap",
    "wrap up": "wrap",
    "stop": "stop",
    "pause": "pause",
    "pause off": "unpause",
    "继续": "continue",
    "收尾": "wrap",
    "停止": "stop",
    "暂停": "pause",
    "暂停 off": "unpause",
}
_MORE = re.compile(r"(?:(?:allow )?more\b|追加(?:额度)?):? ?(.*)")
WRAP_UP_HELP = phrase("One more step, without tools, to say what is done and what is left.")
_USAGE = phrase("Type /guard alone, or with: more [AMOUNT], continue, wrap, stop, pause [off].")


class Wish(NamedTuple):
    """`amount` is as the user typed it, and `limit` is a name. With `turn`, no other will do."""

    action: Action
    amount: str = ""
    limit: str = ""
    turn: int | None = None

    @property
    def opens_turn(self) -> bool:
        """If the session is idle."""
        return self.action in ("more", "continue", "wrap")


class Outcome(TypedDict):
    """With an `offer` nothing was done: that limit is in the way, and `more` would raise it."""

    words: Phrase
    offer: tuple[str, int] | None


def typed(text: str) -> Wish:
    """What follows `/guard`."""
    words = _plain(text)
    if more := _MORE.fullmatch(words):
        return Wish("more", more[1])
    if words not in _TYPED:
        raise GuardError(_USAGE)
    return Wish(_TYPED[words])


def amount_of(limit: Limit, text: str, currency: str) -> int:
    """How much more to allow."""
    kind, text = OPTIONS[key_of(limit)].kind.within(currency), _plain(text).lstrip("+")
    text = re.sub(f"个? ?({limit.unit})$", "", text)
    try:
        if amount := cap_of(limit, kind.parse(text)):
            return amount
    except GuardError:
        if limit.in_money and cap_of(limit, _any_amount(text)):
            raise  # it is in the other currency, and says so
    if limit.in_money:
        raise GuardError(phrase("Use an amount above 0, such as 35 or 4.50."))
    if limit.in_tokens:
        raise GuardError(phrase("Use a token count such as 250000, 250k or 2M."))
    raise GuardError(phrase("Use a whole number, 1 or more."))


def _any_amount(text: str) -> Value:
    with suppress(GuardError):
        return Price().parse(text)
    return None


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).lower().split())
