"""What a user can ask for, by `/guard`, a command or a button."""

import unicodedata
from typing import Literal, NamedTuple

from typing_extensions import TypedDict

from dsh_guard.engine.limits import Limit
from dsh_guard.engine.phrases import GuardError, Phrase, filled, phrase
from dsh_guard.engine.settings.kinds import Amount

Action = Literal["show", "more", "continue", "wrap", "stop", "pause", "unpause"]
_TYPED: dict[str, Action] = {
    "": "show",
    "continue": "continue",
    "wrap": "wrap",
    "wrap up": "wrap",
    "stop": "stop",
    "pause": "pause",
    "pause off": "unpause",
}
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
    words = unicodedata.normalize("NFKC", text).lower().split()
    if words[:1] == ["more"]:
        return Wish("more", " ".join(words[1:]))
    if " ".join(words) not in _TYPED:
        raise GuardError(_USAGE)
    return Wish(_TYPED[" ".join(words)])


def amount_of(limit: Limit, text: str) -> int:
    return Amount(in_tokens=limit.in_tokens).parse(text)


def more_of(limit: Limit, amount: int) -> Phrase:
    return filled(limit.amount, amount=f"{amount:,}")
