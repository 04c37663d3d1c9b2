"""Makes a judge call through a bridge, for a live turn or for the lab."""

import asyncio

from dsh_guard.engine.guards import judge
from dsh_guard.engine.guards.judge import JudgeCall, Verdict
from dsh_guard.engine.host.clock import Clock
from dsh_guard.engine.host.peer import Peer
from dsh_guard.engine.phrases import phrase
from dsh_guard.engine.protocol.bridge import CallJudge


async def ask_judge(bridge: Peer, call: JudgeCall, until: float, clock: Clock) -> Verdict:
    started = clock.now().steady
    with bridge.question(lambda number: CallJudge(number, call)) as answer:
        while not answer.done() and (left := clock.seconds_until(until)):
            await asyncio.wait([answer], timeout=left)
        seconds = clock.now().steady - started
        if not answer.done():
            cause = phrase(
                "The judge did not answer within {seconds} s.", seconds=round(until - started)
            )
            return judge.no_verdict(cause, seconds)
    if (fields := answer.result()) is None:
        return judge.no_verdict(phrase("dsh went away before the judge answered."), seconds)
    return judge.verdict_of(judge.Reply(*map(fields.get, judge.Reply._fields)), seconds)
