"""What `stop`, `allow`, `continue` and `pause` ask of the engine."""

from dsh_guard.engine import pause
from dsh_guard.engine.home import Home
from dsh_guard.engine.limits import METERED
from dsh_guard.engine.phrases import GuardError, Phrase, phrase, sentences
from dsh_guard.engine.protocol.client import Client, NoEngine
from dsh_guard.engine.protocol.commands import Grant, Pause
from dsh_guard.engine.speech.wishes import Action, Outcome, Wish
from dsh_guard.engine.standing import restart_advice


def grant(home: Home, session: str, action: Action, amount: str, key: str | None) -> Phrase:
    """`key` is that of a limit's setting."""
    names = {limit.key: limit.name for limit in METERED}
    name = "" if key is None else names.get(key.removeprefix("turn-budget."))
    if name is None:
        raise GuardError(phrase("Use one of: {names}.", names=", ".join(names)))
    try:
        with Client(home, "command") as client:
            if "speech" not in client.capabilities and (advice := restart_advice(client.pid, None)):
                raise GuardError(advice)
            outcome: Outcome = client.request(Grant(session, Wish(action, amount, name)))
    except NoEngine:
        raise GuardError(phrase("No dsh is running in {home}.", home=str(home.path))) from None
    if outcome["offer"]:
        advice = phrase("Run `dsh-guard allow {session}` to allow more and go on.", session=session)
        raise GuardError(sentences(outcome["words"], advice))
    return outcome["words"]


def pause_all(home: Home, *, on: bool) -> Phrase:
    seconds = pause.USUAL_SECONDS if on else 0
    try:
        with Client(home, "command") as client:
            client.request(Pause(seconds))
    except NoEngine:
        if not home.guard.is_dir():
            raise GuardError(phrase("Not connected. Run `dsh-guard connect`.")) from None
        pause.start(home, seconds)
    until = pause.until(home)
    return pause.words(until) if until else phrase("Limits are not paused.")
