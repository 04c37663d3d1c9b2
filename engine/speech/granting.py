"""Does what a user has asked for, and words the answer."""

from collections.abc import Callable
from dataclasses import dataclass

from dsh_guard.engine.guards.account import spend_of
from dsh_guard.engine.guards.budget import Budget
from dsh_guard.engine.guards.family import Family
from dsh_guard.engine.guards.hooks import Now, Rules
from dsh_guard.engine.guards.notes import NOT_WOKEN
from dsh_guard.engine.guards.session import Session
from dsh_guard.engine.guards.stops import NEXT_ROUND
from dsh_guard.engine.guards.turn import Turn
from dsh_guard.engine.limits import LIMITS, METERED, Limit
from dsh_guard.engine.phrases import GuardError, Phrase, listed, phrase, sentences
from dsh_guard.engine.speech.wishes import Action, Outcome, Wish, amount_of
from dsh_guard.engine.views import meters
from dsh_guard.engine.views.shapes import Lack, MeterView
from dsh_guard.engine.views.turns import meter_view


@dataclass(frozen=True)
class Granter:
    """Grants wishes for one family, as things stand. Raises GuardError for one that cannot be."""

    family: Family
    rules: Rules
    now: Now

    def grant(self, session: Session, wish: Wish) -> Outcome:
        if wish.action in ("pause", "unpause"):
            return _done(self._pause(session, wish.action == "pause"))
        if (turn := session.turn) is None:
            if wish.action == "show":
                return _done(
                    phrase("dsh-guard is on. This session has had no turn of its own yet.")
                )
            raise GuardError(
                phrase("This session has had no turn of its own yet. Send it a message to go on.")
            )
        if wish.turn is not None and wish.turn < session.last_worked and wish.action != "stop":
            raise GuardError(phrase("The session has gone on since that turn."))
        if wish.action in ("more", "wrap") and wish.turn in (None, turn.number):
            session, turn = self._held(session, turn)
        acts: dict[Action, Callable[[Session, Turn, Wish], Outcome]] = {
            "show": self._show,
            "more": self._carry_on if turn.end else self._more,
            "continue": self._carry_on,
            "wrap": self._wrap_up,
            "stop": self._stop,
        }
        return acts[wish.action](session, turn, wish)

    @property
    def _currency(self) -> str:
        return self.rules.tariff.currency

    def _amount(self, limit: Limit, wish: Wish) -> tuple[int, Phrase]:
        """What Allow more grants, and a sentence that says so."""
        amount = Budget(self.rules.settings.budget).offer(limit)
        if wish.amount:
            amount = amount_of(limit, wish.amount, self._currency)
        more = limit.more_words(amount, self._currency)
        return amount, phrase("Allowed more: +{amount}.", amount=more)

    def meter(self, session: Session, turn: Turn) -> MeterView:
        return meter_view(self.family, session, turn, self.rules, self.now)

    def _held(self, session: Session, turn: Turn) -> tuple[Session, Turn]:
        """A subagent that waits for an answer gets one that is given to its root."""
        for member in [session, *self.family.sessions.values()]:
            held = member.open_turn
            if held and held.hold and session.id in (member.id, held.task.session):
                return member, held
        return session, turn

    def _pause(self, session: Session, paused: bool) -> Phrase:
        if session.header.parent:
            raise GuardError(phrase("A subagent is paused through the session that started it."))
        self.family.pause(session, paused)
        if paused:
            return phrase("This session's limits are paused until it closes in dsh.")
        return phrase("This session's limits are no longer paused.")

    def _show(self, session: Session, turn: Turn, wish: Wish) -> Outcome:
        meter = self.meter(session, turn)
        used, caps, currency = meter["used"], meter["limits"], self._currency
        tokens = LIMITS["tokens"]
        lacks = {limit: meters.lack_of(meter, limit.name) for limit in METERED if caps[limit.name]}
        figures = [
            _at_least(limit.spent_words(used[limit.name], cap, currency), lacks[limit])
            for limit in METERED
            if (cap := caps[limit.name])
        ]
        if not caps["tokens"] and (used["tokens"] or not meter["unreported"]):
            lacks[tokens] = meters.lack_of(meter, "tokens")
            figures.append(_at_least(tokens.amount_words(used["tokens"], currency), lacks[tokens]))
        if not caps["task_cost"] and (used["task_cost"] or meters.lack_of(meter, "task_cost")):
            figures.append(phrase("task cost: {cost}", cost=meters.task_cost_words(meter)))
        said = [phrase("Turn {turn}: {spent}.", turn=turn.number, spent=listed(figures))]
        if "price" in lacks.values():
            said.append(phrase("“At least” leaves out a model with no price."))
        if "usage" in lacks.values() and not meter["unreported"]:
            said.append(phrase("“At least” leaves out steps with no reported usage."))
        if project := self.rules.settings.budget.project:
            said.append(phrase("The limits of project {folder} apply.", folder=project))
        if count := meter["unreported"]:
            said.append(phrase("Tokens are unknown for {count} of the steps.", count=count))
        if meter["stopped"] and meter["outcome"]:
            said.append(phrase("{clause}.", clause=meter["outcome"]))
        elif turn.notes.stop == NOT_WOKEN and (why := turn.task.notes.stop):
            said.append(phrase("{clause}.", clause=why))
        if meter["resumes_at"]:
            said.append(phrase("It is about to be resumed."))
        if self.family.rules_for(session, self.rules).paused:
            said.append(phrase("Limits are paused."))
        elif not meter["enforced"]:
            said.append(phrase("Limits are not enforced."))
        return _done(*said)

    def _more(self, session: Session, turn: Turn, wish: Wish) -> Outcome:
        meter = self.meter(session, turn)
        if (offer := meters.offer(meter)) is None:
            raise GuardError(phrase("Limits are not enforced."))
        limit = LIMITS[wish.limit or offer[0]]
        if not meter["limits"].get(limit.name):
            raise GuardError(phrase("{key} is off.", key=limit.key))
        amount, allowed = self._amount(limit, wish)
        self.family.allow(turn, {limit.name: amount}, self.rules)
        return _done(allowed, *filter(None, [meters.sooner(meter, limit.name, amount)]))

    def _carry_on(self, session: Session, turn: Turn, wish: Wish) -> Outcome:
        self._check_continuable(session, turn)
        budget = Budget(self.rules.settings.budget, self.rules.day.notes.allowance)
        said, more = [phrase("Going on in a new turn.")], None
        is_enforced = self.family.rules_for(session, self.rules).enforced
        if is_enforced and (breach := budget.before_task(spend_of(turn, self.rules))):
            limit = breach.limit
            if wish.action != "more":
                words = phrase("A new turn would stop at once: {spent}.", spent=breach.words())
                return {"words": words, "offer": (limit.name, budget.offer(limit))}
            if wish.limit not in ("", limit.name):
                raise GuardError(phrase("It is {key} that is in the way.", key=limit.key))
            amount, allowed = self._amount(limit, wish)
            said, more = [allowed, *said], (breach, amount)
        elif wish.amount and wish.turn is None:  # a dialog may have outlasted the limit in the way
            raise GuardError(
                phrase("That turn has ended. Leave the amount out to go on in a new one.")
            )
        self.family.carry_on(turn, self.rules, more)
        return _done(*said)

    def _wrap_up(self, session: Session, turn: Turn, wish: Wish) -> Outcome:
        if turn.end:
            self._check_continuable(session, turn)
        self.family.wrap_up(turn)
        return _done(phrase("It gets one more step, without tools, to say what is done and left."))

    def _stop(self, session: Session, turn: Turn, wish: Wish) -> Outcome:
        """A button names a turn, and means its task alone. A typed command means the session."""
        if wish.turn is None:
            tasks = self.family.tasks_under_way(turn)
        else:
            tasks = self.family.tasks_meant(session, wish.turn)
        if not tasks:
            if turn.task.notes.stop:
                raise GuardError(phrase("That task has already been stopped."))
            raise GuardError(phrase("Nothing is running in that session."))
        self.family.stop(tasks)
        return _done(phrase("Stopping the task."))

    def _check_continuable(self, session: Session, turn: Turn) -> None:
        if not self.rules.speaks:
            raise GuardError(phrase("Restart dsh first: it still has an older bridge."))
        if session.header.parent:
            raise GuardError(phrase("A subagent goes on only if its parent asks it to."))
        if turn.hold:
            raise GuardError(phrase("That turn is held. Allow more to let it go on."))
        if not turn.end:
            raise GuardError(phrase("A turn is still running in that session."))
        if turn.awaits_round and turn.end == "completed":
            raise GuardError(NEXT_ROUND)
        if not meters.can_continue(self.meter(session, turn)):
            raise GuardError(phrase("There is nothing to pick up: the last turn was completed."))


def _done(*said: Phrase) -> Outcome:
    return {"words": sentences(*said), "offer": None}


def _at_least(figure: Phrase, lacks: Lack | None) -> Phrase:
    return phrase("at least {figure}", figure=figure) if lacks else figure
