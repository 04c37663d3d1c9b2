"""Applies the budget and the reminders to live steps, tool calls and responses."""

import asyncio
import time
from collections.abc import Callable

from dsh_guard.engine.guards import budget as rules
from dsh_guard.engine.guards import reminders
from dsh_guard.engine.guards.budget import Breach
from dsh_guard.engine.guards.ledger import Turn
from dsh_guard.engine.guards.text import clean
from dsh_guard.engine.host.feed import Feed
from dsh_guard.engine.host.policy import Policy
from dsh_guard.engine.host.session import Session
from dsh_guard.engine.host.wire import Message
from dsh_guard.engine.phrases import Phrase, phrase, render

STOPPED_BY_USER = phrase("Stopped by you")


class Enforcer:
    def __init__(self, policy: Policy, feed: Feed) -> None:
        self._policy = policy
        self._feed = feed

    async def step(self, session: Session, turn: Turn, hook: Message) -> Message:
        notes, step = session.notes, len(turn.steps) + 1
        if session.state.halted and step == 1:
            session.state.halted = notes.stopped_by_user = not {"user", "goal"} & {*hook["sources"]}
            session.save()

        def check() -> Breach | None:
            budget = self._policy.settings(session).budget
            return rules.before_step(session.spend(turn, budget), session.limits(turn, budget))

        breach = await self._enforced(session, turn, check)
        if breach or notes.stopped_by_user:
            self._note_stop(session, turn, _stopped(breach) if breach else STOPPED_BY_USER)
            said = render(notes.stop or STOPPED_BY_USER)
            # A goal answers a rejected first step with another round at once; a cancel pauses it.
            ends_goal = step == 1 and "goal" in hook["sources"]
            return {"action": "reject", "why": said} | ({"cancel": said} if ends_goal else {})
        return {"action": "admit", "messages": self._messages(session, turn, step)}

    async def tool(self, session: Session, turn: Turn, hook: Message) -> Message:
        notes, call_id = session.notes, clean(hook.get("callId"), 1000)
        if not turn.steps:
            return {"action": "admit"}
        if call_id not in turn.call_numbers:  # run by a plugin, outside the log
            session.ledger.add_call(turn, call_id, clean(hook.get("name")))
        number = turn.call_numbers[call_id]

        def check() -> Breach | None:
            budget = self._policy.settings(session).budget
            return rules.before_call(
                session.spend(turn, budget, number), session.limits(turn, budget)
            )

        session.held_calls.add(number)
        try:
            breach = await self._enforced(session, turn, check)
        finally:
            session.held_calls.discard(number)
        session.calls_answered = max(session.calls_answered, number)
        if breach is None:
            if notes.denied_steps or notes.is_denied(number):
                notes.admit(number)
                session.save()
            return {"action": "admit"}
        notes.deny(number, len(turn.steps))
        notes.mark(
            len(turn.steps), "denied", phrase("Tool call denied: {spent}", spent=breach.words())
        )
        session.save()
        return {"action": "deny", "reason": breach.denial(), "why": render(breach.words())}

    def stop_now(self, session: Session) -> None:
        subagents = session.descendants()
        session.state.halted = bool(subagents) and not session.ledger.parent
        for stopped in (session, *subagents):
            if turn := stopped.open_turn:
                stopped.notes.stopped_by_user = True
                self._cancel(stopped, turn, STOPPED_BY_USER)

    def time_response(self, session: Session) -> None:
        """Set, move or clear the timer for `maxSecondsPerResponse`."""
        if session.response_timer:
            session.response_timer.cancel()
            session.response_timer = None
        limit = self._policy.settings(session).budget.max_seconds_per_response
        turn = session.open_turn
        if not limit or not turn or turn.responding_since is None or session.notes.stop:
            return
        left = turn.responding_since + limit - time.time()
        breach = Breach("seconds", limit, limit)
        if left > 0:
            loop = asyncio.get_running_loop()
            session.response_timer = loop.call_later(left, self.time_response, session)
        elif not self._policy.enforces(session):
            self._note_passed(session, turn, breach)
        else:
            self._cancel(session, turn, _stopped(breach))

    async def _enforced(
        self, session: Session, turn: Turn, check: Callable[[], Breach | None]
    ) -> Breach | None:
        """The breach that stands once the user has had their say, if they are to be asked."""
        notes, held, until = session.notes, None, 0.0
        try:
            while breach := check():
                mode = self._policy.on_limit(session)
                if mode == "watch":
                    self._note_passed(session, turn, breach)
                    return None
                if mode == "block" or notes.declined or not self._feed.windows:
                    return breach
                if held is None or (held.name, held.limit) != (breach.name, breach.limit):
                    until = time.time() + self._policy.settings(session).budget.ask_seconds
                held = breach
                if session.hold is None:
                    session.hold = {"limit": breach.name, "words": breach.words(), "until": until}
                    self._feed.touch(session)
                if (left := until - time.time()) > 0:
                    await self._policy.wait(left)
                    session.hold = None
                else:
                    notes.declined = True
            return None
        finally:
            session.hold = None

    def _messages(self, session: Session, turn: Turn, step: int) -> list[Message]:
        budget, log_format = self._policy.settings(session).budget, session.ledger.format
        messages = []
        if text := reminders.due(turn.number, step, budget):
            messages.append({"text": text, "source": reminders.source(text, log_format)})
        if (
            budget.wrap_up
            and self._policy.enforces(session)
            and rules.next_step_is_last(session.spend(turn, budget), session.limits(turn, budget))
        ):
            notice = {"form": "notice", "summary": "Last step of this turn"}
            source = reminders.plugin_source(reminders.PLUGIN, log_format) | notice
            messages.append({"text": rules.LAST_STEP_NOTICE, "source": source})
            session.notes.mark(step, "notice", phrase("Told that this step is its last"))
            session.save()
        return messages

    def _cancel(self, session: Session, turn: Turn, why: Phrase) -> None:
        self._note_stop(session, turn, why)
        reason = f"dsh-guard: {render(why)}"
        session.bridge.send({"type": "cancel", "session": session.ledger.id, "reason": reason})

    def _note_stop(self, session: Session, turn: Turn, why: Phrase) -> None:
        session.notes.stop = why
        session.notes.mark(len(turn.steps), "limit", why)
        session.save()

    def _note_passed(self, session: Session, turn: Turn, breach: Breach) -> None:
        if breach.name not in session.notes.passed:
            session.notes.passed.append(breach.name)
            words = phrase("Limit reached but not enforced: {spent}", spent=breach.words())
            session.notes.mark(len(turn.steps), "limit", words)
            session.save()
            self._feed.touch(session)


def _stopped(breach: Breach) -> Phrase:
    return phrase("Stopped: {spent}", spent=breach.words())
