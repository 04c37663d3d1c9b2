"""Serves one dsh process: folds its events, and answers its hooks."""

import asyncio
import logging
import time
from collections.abc import Callable
from dataclasses import dataclass

from dsh_guard.engine.guards.judge import Route
from dsh_guard.engine.guards.ledger import Turn
from dsh_guard.engine.guards.text import clean
from dsh_guard.engine.history.recorder import Recorder
from dsh_guard.engine.history.store import Decision, record_of
from dsh_guard.engine.host.checkpoint import Checkpoint
from dsh_guard.engine.host.enforcer import Enforcer
from dsh_guard.engine.host.feed import Feed
from dsh_guard.engine.host.meters import guarded_view
from dsh_guard.engine.host.peer import Peer
from dsh_guard.engine.host.policy import Policy
from dsh_guard.engine.host.session import Session
from dsh_guard.engine.host.steering import Steering
from dsh_guard.engine.host.wire import Message


@dataclass(frozen=True)
class Services:
    policy: Policy
    feed: Feed
    enforcer: Enforcer
    steering: Steering
    recorder: Recorder
    log: logging.Logger
    announce: Callable[[], None]
    """Tells the windows that the engine's state has changed."""


class DshLink:
    def __init__(self, peer: Peer, profile: str, services: Services) -> None:
        self.peer = peer
        self.profile = profile
        self.sessions: dict[str, Session] = {}
        self.route: Route | None = None
        """That of the conversation that most recently took a step."""
        self._services = services
        self._hooks: dict[int, asyncio.Task[None]] = {}

    async def serve(self) -> None:
        async for message in self.peer.messages():
            try:
                self._handle(message)
            except (KeyError, TypeError, AttributeError, ValueError):
                self._services.log.exception("Passed over a message from dsh")

    def close(self, *, dsh_left: bool) -> None:
        """When it is the engine that leaves, open turns go on under the next one."""
        for task in self._hooks.values():
            task.cancel()
        if dsh_left:
            for session in list(self.sessions.values()):
                self._end(session)

    def _handle(self, message: Message) -> None:
        match message["type"]:
            case "events":
                session = self.sessions[message["session"]]
                for event in message["events"]:
                    self._fold(session, event)
            case "hook":
                self._hooks[message["id"]] = asyncio.create_task(self._answer(message))
            case "withdraw" if task := self._hooks.pop(message["id"], None):
                task.cancel()
            case "session":
                header = message["header"]
                self.sessions[header["id"]] = Session(
                    header, self.peer, self.profile, self.sessions
                )
            case "synced":
                session = self.sessions[message["session"]]
                session.state, session.synced = Checkpoint.load(message.get("checkpoint")), True
                turn = session.ledger.turn
                session.calls_answered = turn.calls if turn else 0
                self._changed(session, turn)
                if session.state.paused:
                    self._services.announce()
            case "closed" if closed := self.sessions.get(message["session"]):
                self._end(closed)
                del self.sessions[message["session"]]
                if closed.state.paused:
                    self._services.announce()

    def _fold(self, session: Session, event: object) -> None:
        was_open = session.open_turn
        session.fold(event)
        if was_open or session.open_turn:
            self._changed(session, was_open)

    def _changed(self, session: Session, was_open: Turn | None) -> None:
        services, credited = self._services, session.notes.credited
        session.catch_up()
        if was_open and was_open.end in ("aborted", "interrupted"):
            session.write_off_waiting_calls(was_open)
        services.enforcer.time_response(session)
        services.feed.touch(session)
        if session.root and session.notes.credited != credited:
            services.feed.touch(session.root)
        if was_open and was_open.end:
            view = guarded_view(session, was_open)
            services.recorder.turn(record_of(was_open, view))

    def _end(self, session: Session) -> None:
        end = {"reason": {"kind": "interrupted"}}
        session.hold, session.judging = None, False
        self._fold(session, {"type": "turn/end", "time": time.time() * 1000, "data": end})

    async def _answer(self, hook: Message) -> None:
        try:
            decision = await self._decide(hook)
        except Exception as error:  # fail closed: the bridge treats this like a missing engine
            self._services.log.exception("Could not decide a hook")
            decision = {"failure": f"the guard engine failed ({error!r}). See guard/engine.log"}
        self._hooks.pop(hook["id"], None)
        self.peer.send({"type": "decision", "id": hook["id"], **decision})

    async def _decide(self, hook: Message) -> Message:
        services, session = self._services, self.sessions[hook["session"]]
        await services.policy.refresh()
        turn, ledger = session.open_turn, session.ledger
        if turn is None and hook["hook"] == "step":
            return {"failure": "the guard engine cannot follow this turn. Run `dsh-guard doctor`"}
        if turn is None:  # a tool run outside any turn
            return {"action": "admit"}
        if ledger.model and not ledger.parent:
            self.route = {"provider": ledger.provider, "model": ledger.model}
        decide = {
            "step": services.enforcer.step,
            "tool": services.enforcer.tool,
            "stopping": services.steering.stopping,
        }[hook["hook"]]
        try:
            decision = await decide(session, turn, hook)
        finally:
            services.feed.touch(session)
        step = len(turn.steps) + (hook["hook"] == "step")
        detail = decision.pop("why", "") or clean(hook.get("name"))
        if decision["action"] == "admit":
            detail += "".join(message["text"] for message in decision.get("messages", ()))
        services.recorder.decision(
            Decision(
                time.time(), ledger.id, turn.number, step, hook["hook"], decision["action"], detail
            )
        )
        return decision
