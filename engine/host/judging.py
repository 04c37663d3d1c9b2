"""Asks the model through a bridge: judge calls, as each route needs them, and steer trials."""

import asyncio
import copy
import uuid
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from dsh_guard.engine import judge_routes
from dsh_guard.engine.events.usage import Usage
from dsh_guard.engine.guards import judge, trials
from dsh_guard.engine.guards.judge import JudgeCall, Reply, SteerCall, Verdict
from dsh_guard.engine.home import Home
from dsh_guard.engine.host.clock import Clock
from dsh_guard.engine.host.peer import Peer
from dsh_guard.engine.phrases import GuardError, phrase
from dsh_guard.engine.protocol.bridge import CallJudge, CallSteered
from dsh_guard.engine.protocol.messages import Message

GONE = phrase("dsh went away before the model answered.")


class Judging:
    def __init__(self, home: Home, clock: Clock, on_change: Callable[[], None]) -> None:
        self.routes = judge_routes.read(home)
        self._saved = copy.deepcopy(self.routes)
        self._home = home
        self._clock = clock
        self._on_change = on_change
        # Some gateways require an id. With a real session's, dsh would attach that session's log.
        self._session = f"session-{uuid.uuid5(uuid.NAMESPACE_URL, str(home.guard))}"
        self._saver = ThreadPoolExecutor(1, "routes")

    def close(self) -> None:
        self._saver.shutdown()

    async def ask(
        self,
        bridge: Peer,
        call: JudgeCall,
        until: float,
        on_spent: Callable[[Usage], None] = lambda usage: None,
    ) -> Verdict:
        """The verdict's time and tokens are those of all the attempts that it took."""
        started, spent = self._clock.now().steady, Usage()
        needs = self.routes.needs_of(call)
        while True:
            order = partial(CallJudge, call=needs.fitted(call), sessionId=self._session)
            try:
                reply = await self._reply(bridge, order, started, until)
            except GuardError as error:
                verdict = judge.no_verdict(error.phrase, self._clock.now().steady - started)
                break
            verdict = judge.verdict_of(reply, self._clock.now().steady - started)
            if usage := verdict.get("usage"):
                spent = spent.plus(usage)
                on_spent(usage)
            self.routes.hear_attempt(call, reply)
            if needs == (needs := needs.after(call, reply)):
                break
        verdict = needs.reading(call, verdict)
        if any(spent):
            verdict["tokens"], verdict["usage"] = spent.counted(), spent
        if verdict["cause"] != GONE:  # which is no fault of the route's
            self.routes.hear(call, needs, verdict, self._clock.now().wall)
        if self.routes != self._saved:
            self._saved = copy.deepcopy(self.routes)
            self._saver.submit(judge_routes.keep, self._home, self._saved)
            self._on_change()
        return verdict

    async def try_steer(self, bridge: Peer, call: SteerCall) -> Verdict:
        started = self._clock.now().steady
        order = partial(
            CallSteered, call=call, maxTokens=trials.MAX_TOKENS, sessionId=self._session
        )
        try:
            reply = await self._reply(bridge, order, started, started + trials.SECONDS)
        except GuardError as error:
            return judge.no_verdict(error.phrase, self._clock.now().steady - started)
        return trials.reaction_of(reply, self._clock.now().steady - started)

    async def _reply(
        self, bridge: Peer, order: Callable[[str], Message], started: float, until: float
    ) -> Reply:
        with bridge.question(order) as answer:
            while not answer.done() and (left := self._clock.seconds_until(until)):
                await asyncio.wait([answer], timeout=left)
            if not answer.done():
                seconds = round(until - started)
                raise GuardError(
                    phrase("The model did not answer within {seconds} s.", seconds=seconds)
                )
        if (fields := answer.result()) is None:
            raise GuardError(GONE)
        return Reply(*map(fields.get, Reply._fields))
