"""Applies loop continue to a turn that is stopping, and makes judge calls through a bridge."""

import asyncio
import json
import logging
import time

from dsh_guard.engine.guards import continuation, judge, reminders
from dsh_guard.engine.guards.budget import before_next_call
from dsh_guard.engine.guards.continuation import Circumstances, Gate
from dsh_guard.engine.guards.judge import JudgeCall, Verdict
from dsh_guard.engine.guards.ledger import Turn
from dsh_guard.engine.host.feed import Feed
from dsh_guard.engine.host.peer import Peer
from dsh_guard.engine.host.policy import Policy
from dsh_guard.engine.host.session import Session
from dsh_guard.engine.host.wire import Message
from dsh_guard.engine.phrases import Phrase, phrase, render
from dsh_guard.engine.views import Evaluation


async def ask_judge(bridge: Peer, call: JudgeCall, seconds: float) -> Verdict:
    started = time.monotonic()
    try:
        async with asyncio.timeout(seconds):
            reply = await bridge.ask("judge", call=call)
    except TimeoutError:
        cause = phrase("The judge did not answer within {seconds} s.", seconds=int(seconds))
    except ConnectionError:
        cause = phrase("dsh went away before the judge answered.")
    else:
        return judge.verdict_of(reply, time.monotonic() - started)
    return judge.no_verdict(cause, time.monotonic() - started)


class Steering:
    def __init__(self, policy: Policy, feed: Feed, log: logging.Logger) -> None:
        self._policy = policy
        self._feed = feed
        self._log = log

    async def stopping(self, session: Session, turn: Turn, hook: Message) -> Message:
        ledger = session.ledger
        evaluation: Evaluation = {
            "session": ledger.id,
            "turn": turn.number,
            "step": len(turn.steps),
            "title": ledger.label or ledger.title,
            "time": time.time(),
            "words": phrase("The turn was stopped while the judge was thinking."),
            "ending": None,
            "call": None,
            "verdict": None,
            "debug": False,
        }
        try:
            steer, evaluation["words"] = await self._evaluate(session, turn, hook, evaluation)
        finally:
            self._report(session, evaluation)
        why = render(evaluation["words"])
        if not steer:
            return {"action": "close", "why": why}
        text = self._policy.settings(session).loop.steer_text
        source = reminders.plugin_source(continuation.PLUGIN, ledger.format)
        return {"action": "steer", "why": why, "messages": [{"text": text, "source": source}]}

    async def _evaluate(
        self, session: Session, turn: Turn, hook: Message, evaluation: Evaluation
    ) -> tuple[bool, Phrase]:
        gate = self._gate(session, turn, hook)
        if gate.action == "skip":
            return False, phrase("Not judged. {reason}", reason=gate.reason)
        ending = evaluation["ending"] = judge.ending_of(turn)
        found = gate.reason
        if gate.action == "judge":
            loop, ledger = self._policy.settings(session).loop, session.ledger
            call = judge.call_for(
                ending, loop, {"provider": ledger.provider, "model": ledger.model}
            )
            evaluation["call"], session.judging = call, True
            self._feed.touch(session)
            try:
                verdict = await ask_judge(session.bridge, call, loop.judge_timeout_seconds)
            finally:
                session.judging = False
            evaluation["verdict"] = verdict
            session.notes.judge_tokens += verdict["tokens"] or 0
            if verdict["cause"]:
                return False, phrase("No verdict. {cause}", cause=verdict["cause"])
            if not verdict["value"]:
                return False, phrase("Judge: finished.")
            found = phrase("Judge: should continue.")
            await self._policy.refresh()  # the user may have stepped in meanwhile
            if (gate := self._gate(session, turn, hook)).action == "skip":
                return False, phrase(
                    "{found} Not steered. {reason}", found=found, reason=gate.reason
                )
        if self._policy.settings(session).loop.dry_run:
            return False, phrase("{found} Dry run, so not steered.", found=found)
        return True, found

    def _gate(self, session: Session, turn: Turn, hook: Message) -> Gate:
        settings = self._policy.settings(session)
        spend, limits = session.spend(turn, settings.budget), session.limits(turn, settings.budget)
        enforced = self._policy.enforces(session)
        now = Circumstances(
            breach=before_next_call(spend, limits) if enforced else None,
            stopped=session.notes.stopped_by_user,
            plan_mode=session.ledger.plan_mode,
            work_running=any(since / 1000 >= turn.started for since in hook["running"]),
        )
        return continuation.at_stop(turn, settings.loop, now)

    def _report(self, session: Session, evaluation: Evaluation) -> None:
        debug = self._policy.settings(session).loop.debug
        if evaluation["ending"]:
            session.notes.mark(evaluation["step"], "verdict", evaluation["words"])
            session.save()
        if debug:
            call, verdict = evaluation["call"], evaluation["verdict"]
            entry = {
                "session": evaluation["session"],
                "turn": evaluation["turn"],
                "step": evaluation["step"],
                "result": render(evaluation["words"]),
                **(call or {}),
                **({"answer": verdict["answer"]} if verdict else {}),
            }
            self._log.info("%s", json.dumps(entry, ensure_ascii=False))
        else:
            evaluation["call"] = None
        if debug or evaluation["ending"]:
            evaluation["debug"] = debug
            self._feed.evaluated(evaluation)
