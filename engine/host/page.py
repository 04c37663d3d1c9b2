"""The engine's side of one dsh's page: its questions and `/guard`, in the window's language."""

from collections.abc import Iterable, Iterator

from dsh_guard.engine.events.text import clean
from dsh_guard.engine.guards.session import Session
from dsh_guard.engine.guards.stops import MORE
from dsh_guard.engine.phrases import GuardError, sentences
from dsh_guard.engine.protocol import bridge
from dsh_guard.engine.protocol.messages import Message, Withdraw
from dsh_guard.engine.speech import questions
from dsh_guard.engine.speech.granting import Granter
from dsh_guard.engine.speech.wishes import typed


class Page:
    """Each call gives the messages to send."""

    def __init__(self, say: bridge.Say) -> None:
        self.say = say
        self._questions = questions.Questions()

    @property
    def is_asking(self) -> bool:
        return bool(self._questions)

    def follow(self, granter: Granter, changed: Iterable[Session]) -> Iterator[Message]:
        yield from map(Withdraw, self._questions.withdrawn())
        for session in changed:
            if question := self._questions.ask(granter, session):
                yield bridge.Ask.of(question, self.say)

    def hear(self, granter: Granter, said: bridge.Typed | bridge.Chose) -> list[Message]:
        if isinstance(said, bridge.Chose):
            again = questions.answer(granter, said.id, said.choice, clean(said.text))
            return [bridge.Ask.of(again, self.say)] if again else []
        try:
            outcome = granter.grant(granter.family.sessions[said.session], typed(clean(said.text)))
            if outcome["offer"]:
                raise GuardError(sentences(outcome["words"], MORE))
        except GuardError as error:
            return [bridge.Decided(said.id, failure=self.say(error.phrase))]
        return [bridge.Decided(said.id, text=self.say(outcome["words"]))]
