"""The questions that held turns put in dsh's page, and what each answer does."""

from typing import Literal, NamedTuple

from dsh_guard.engine.guards.session import Session
from dsh_guard.engine.guards.turn import Turn
from dsh_guard.engine.limits import Scope
from dsh_guard.engine.phrases import GuardError, Phrase, phrase, sentences
from dsh_guard.engine.speech.granting import Granter
from dsh_guard.engine.speech.wishes import WRAP_UP_HELP, Wish, more_of
from dsh_guard.engine.views import meters

Choice = Literal["more", "wrap", "stop"]


class Question(NamedTuple):
    """`session` is the root session, in whose conversation it stands."""

    id: str
    session: str
    words: Phrase
    options: dict[Choice, tuple[Phrase, Phrase]]
    """The label and the description of each."""


class Questions:
    """Turns that wait at one task's limit share a question."""

    def __init__(self) -> None:
        self._waiting: dict[str, dict[Turn, Session]] = {}

    def ask(self, granter: Granter, session: Session) -> Question | None:
        """The session's question, if it has one that is not in the page yet."""
        turn = session.open_turn
        if turn is None or (name := _id(turn)) is None:
            return None
        is_new = name not in self._waiting
        self._waiting.setdefault(name, {})[turn] = session
        return _question(name, granter, session, turn) if is_new else None

    def withdrawn(self) -> list[str]:
        """Those that nothing waits for any longer."""
        over = [name for name in self._waiting if not self._held(name)]
        for name in over:
            del self._waiting[name]
        return over

    def answer(
        self, granter: Granter, name: str, choice: Choice | None, text: str
    ) -> Question | None:
        """Typed `text` is an amount, or else the question is put again.

        With neither a choice nor text, the page has no one to ask, or the user has dismissed it.
        """
        for turn, session in self._held(name):
            assert turn.hold
            if choice == "wrap":
                granter.family.wrap_up(session, turn)
            elif choice or text:
                try:
                    granter.grant(
                        session, Wish(choice or "more", text, turn.hold.breach.limit.name)
                    )
                except GuardError as error:
                    again = _question(name, granter, session, turn)
                    problem = phrase("“{text}” is not an amount.", text=text)
                    return again._replace(words=sentences(problem, error.phrase, again.words))
                break
            else:
                turn.hold = turn.hold._replace(in_page=False)
        return None

    def _held(self, name: str) -> list[tuple[Turn, Session]]:
        return [pair for pair in self._waiting.get(name, {}).items() if _id(pair[0]) == name]


def _id(turn: Turn) -> str | None:
    if turn.hold is None or not turn.hold.in_page:
        return None
    limit, cap = turn.hold.breach.limit, turn.hold.breach.cap
    owner = turn.task.id if limit.scope is Scope.TASK else f"{turn.session}:{turn.number}"
    return f"{owner}:{limit.name}:{cap}"


def _question(name: str, granter: Granter, session: Session, turn: Turn) -> Question:
    assert turn.hold
    breach, meter = turn.hold.breach, granter.meter(session, turn)
    spent, seconds = breach.words(), max(1, round(turn.hold.until - granter.now.steady))
    if breach.limit.scope is Scope.TASK:
        held = phrase("This task is held at {spent}.", spent=spent)
    elif session.header.parent:
        held = phrase("Subagent “{title}” is held at {spent}.", title=meter["title"], spent=spent)
    else:
        held = phrase("This turn is held at {spent}.", spent=spent)
    if turn.hold.wraps_up:
        otherwise = phrase("With no answer in {seconds} s, it wraps up.", seconds=seconds)
    else:
        otherwise = phrase("With no answer in {seconds} s, it stops.", seconds=seconds)
    amount = meter["offer"][breach.limit.name]
    more = [
        phrase("Go on for {amount}, or type an amount.", amount=more_of(breach.limit, amount)),
        *filter(None, [meters.sooner(meter, breach.limit.name, amount)]),
    ]
    options: dict[Choice, tuple[Phrase, Phrase]] = {
        "more": (phrase("Allow more"), sentences(*more)),
        "wrap": (phrase("Wrap up"), WRAP_UP_HELP),
        "stop": (phrase("Stop"), phrase("Stop the whole task now.")),
    }
    return Question(name, turn.task.session, sentences(held, otherwise), options)
