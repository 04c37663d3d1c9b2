"""The questions that held turns put in dsh's page, and what each answer does."""

from contextlib import suppress
from typing import Literal, NamedTuple

from dsh_guard.engine.guards.account import budget_of
from dsh_guard.engine.guards.family import Family
from dsh_guard.engine.guards.session import Session
from dsh_guard.engine.guards.turn import Turn
from dsh_guard.engine.phrases import GuardError, Phrase, phrase, sentences
from dsh_guard.engine.speech.granting import Granter
from dsh_guard.engine.speech.wishes import WRAP_UP_HELP, Action, amount_of, typed
from dsh_guard.engine.views import meters

Choice = Literal["more", "wrap", "stop"]
_CHOSEN_BY: dict[Action, Choice] = {
    "more": "more",
    "continue": "more",
    "wrap": "wrap",
    "stop": "stop",
}


class Question(NamedTuple):
    """`session` is the root session, in whose conversation it stands."""

    id: str
    session: str
    words: Phrase
    options: dict[Choice, tuple[Phrase, Phrase]]
    """The label and the description of each."""


class Questions:
    """One for each total that turns are held at."""

    def __init__(self) -> None:
        self._asked: dict[str, Family] = {}

    def __bool__(self) -> bool:
        return bool(self._asked)

    def ask(self, granter: Granter, session: Session) -> Question | None:
        """The session's question, if it has one that is not in the page yet."""
        turn = session.open_turn
        if not (turn and turn.hold and turn.hold.in_page) or turn.hold.id in self._asked:
            return None
        self._asked[turn.hold.id] = granter.family
        return _question(granter, session, turn)

    def withdrawn(self) -> list[str]:
        """Those that nothing waits for any longer."""
        over = [name for name, family in self._asked.items() if not _waiting(family, name)]
        for name in over:
            del self._asked[name]
        return over


def answer(granter: Granter, name: str, choice: Choice | None, text: str) -> Question | None:
    """Typed `text` is an amount, or else the question is put again.

    With neither a choice nor text, the page has no one to ask, or the user has dismissed it.
    """
    family = granter.family
    if not (waiting := _waiting(family, name)):
        return None
    turn, session = waiting[0], family.sessions[waiting[0].session]
    assert turn.hold
    with suppress(GuardError):  # the user may type what `/guard` takes
        if (wish := typed(text.strip().removeprefix("/guard"))).action in _CHOSEN_BY:
            choice, text = _CHOSEN_BY[wish.action], wish.amount
    if choice == "stop":
        family.stop(family.tasks_meant(session, turn.number))
    elif choice == "wrap":
        family.wrap_up(turn)
    elif choice or text:
        limit = turn.hold.breach.limit
        try:
            amount = (
                amount_of(limit, text, turn.hold.breach.currency) if text else _offer(granter, turn)
            )
        except GuardError as error:
            again = _question(granter, session, turn)
            problem = phrase("“{text}” is not an amount.", text=text)
            return again._replace(words=sentences(problem, error.phrase, again.words))
        family.allow(turn, {limit.name: amount}, granter.rules)
    else:
        for one in waiting:
            family.leave_to_window(one)
    return None


def _waiting(family: Family, name: str) -> list[Turn]:
    return [turn for turn in family.held_with(name) if turn.hold and turn.hold.in_page]


def _offer(granter: Granter, turn: Turn) -> int:
    assert turn.hold
    return budget_of(turn, granter.rules).offer(turn.hold.breach.limit)


def _question(granter: Granter, session: Session, turn: Turn) -> Question:
    assert turn.hold
    breach, meter = turn.hold.breach, granter.meter(session, turn)
    spent, seconds = breach.words(), max(1, round(turn.hold.until - granter.now.steady))
    if breach.limit.stops_task:
        held = phrase("This task is held at {spent}.", spent=spent)
    elif session.header.parent:
        held = phrase("Subagent “{title}” is held at {spent}.", title=meter["title"], spent=spent)
    else:
        held = phrase("This turn is held at {spent}.", spent=spent)
    if breach.used < breach.cap:
        held = sentences(held, phrase("One step is left."))
    if turn.hold.wraps_up:
        otherwise = phrase("With no answer in {seconds} s, it wraps up.", seconds=seconds)
    else:
        otherwise = phrase("With no answer in {seconds} s, it stops.", seconds=seconds)
    amount = _offer(granter, turn)
    more = [
        phrase(
            "+{amount}. Or type another amount below.",
            amount=breach.limit.more_words(amount, breach.currency),
        ),
        *filter(None, [meters.sooner(meter, breach.limit.name, amount)]),
    ]
    options: dict[Choice, tuple[Phrase, Phrase]] = {
        "more": (phrase("Allow more"), sentences(*more)),
        "wrap": (phrase("Wrap up"), WRAP_UP_HELP),
        "stop": (phrase("Stop"), phrase("Stop the whole task now.")),
    }
    return Question(turn.hold.id, turn.task.session, sentences(held, otherwise), options)
