"""A root session with its subagents: the one object that holds their state and decides for them.

Feed it with `join` and `fold`, ask it with `decide`, and then collect `take_changes`. Times are
given to it, and waiting is a decision that names a time, so a log replays just as it ran.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, assert_never

from dsh_guard.engine.events.usage import Usage
from dsh_guard.engine.events.values import Event, Header, TurnEnded
from dsh_guard.engine.guards import continuation, enforcement
from dsh_guard.engine.guards.continuation import Evaluation
from dsh_guard.engine.guards.hooks import (
    Admit,
    AskJudge,
    BeforeCall,
    BeforeRetry,
    BeforeStep,
    BeforeStopping,
    Cancel,
    Close,
    Decision,
    Fail,
    Hook,
    Judged,
    Now,
    Rules,
    WhileResponding,
)
from dsh_guard.engine.guards.notes import Checkpoint, TurnKey
from dsh_guard.engine.guards.session import Session
from dsh_guard.engine.guards.turn import Turn


class Ended(NamedTuple):
    """`late` means that it ended under an earlier engine, which did not get to record it."""

    session: Session
    turn: Turn
    late: bool = False


@dataclass
class Changes:
    sessions: dict[Session, None] = field(default_factory=dict)
    """Those whose meter or checkpoint may have changed."""
    ended: list[Ended] = field(default_factory=list)
    evaluations: list[Evaluation] = field(default_factory=list)


class Family:
    def __init__(self) -> None:
        self.sessions: dict[str, Session] = {}
        self._judging: dict[str, Evaluation] = {}
        self._changes = Changes()

    def join(
        self, header: Header, log: Iterable[Event], checkpoint: Checkpoint, now: float
    ) -> Session:
        """Takes up a session where its log and checkpoint stand. Parents join first."""
        session = self.sessions[header.id] = Session(header)
        session.catch_up(log, checkpoint, now)
        for turn in session.turns():
            if turn is session.turn or turn.notes.root:
                self._adopt(session, turn)
                self._rejoin(turn)
            if turn.end and not turn.notes.recorded:
                self._changes.ended.append(Ended(session, turn, late=True))
        return self._touch(session)

    def fold(self, session_id: str, event: Event, now: float) -> None:
        session = self.sessions[session_id]
        was_open = session.open_turn
        session.fold(event, now)
        self._moved_on(session, was_open)

    def leave(self, session_id: str, now: Now) -> None:
        """dsh has closed the session, or has gone."""
        self.fold(session_id, TurnEnded(now.wall, "interrupted"), now.steady)
        self._judging.pop(session_id, None)
        self._touch(self.sessions.pop(session_id)).paused = False

    def decide(self, hook: Hook, rules: Rules, now: Now) -> Decision:
        session = self._touch(self.sessions[hook.session])
        if isinstance(hook, BeforeStep) and hook.position:
            self._follow(session, *hook.position)
        turn, rules = session.open_turn, self.rules_for(session, rules)
        if turn is None:
            self._conclude(session, rules)
            return _outside_a_turn(hook)
        match hook:
            case BeforeStep():
                return enforcement.before_step(session, turn, hook, rules, now)
            case BeforeCall():
                return enforcement.before_call(turn, hook, rules, now)
            case BeforeRetry():
                return enforcement.before_retry(turn, hook, rules, now)
            case WhileResponding():
                return enforcement.while_responding(turn, rules, now)
            case BeforeStopping():
                found = self._judging[session.id] = continuation.new_evaluation(session, turn, now)
                decision = continuation.before_stopping(session, turn, hook, rules, now, found)
            case Judged():
                decision = continuation.judged(
                    session, turn, hook, rules, self._judging[session.id]
                )
            case _:
                assert_never(hook)
        if not isinstance(decision, AskJudge):
            self._conclude(session, rules)
        return decision

    def withdraw(self, hook: Hook, rules: Rules) -> None:
        """dsh no longer waits for a hook that was told to wait, or that went to the judge."""
        session = self._touch(self.sessions[hook.session])
        if isinstance(hook, BeforeStopping | Judged):
            self._conclude(session, rules)
        elif session.turn:
            enforcement.release(session.turn, hook)

    def allow(self, session: Session, turn: Turn, amounts: Mapping[str, int], rules: Rules) -> None:
        enforcement.allow(turn, amounts, rules)
        self._touch(session)

    def stop(self, session: Session, turn: Turn) -> dict[str, Cancel]:
        """Stop now. Returns the sessions to cancel: this one, and the turn's subagents."""
        children: dict[TurnKey | None, list[tuple[Session, Turn]]] = {}
        for member in self.sessions.values():
            if member.turn:
                children.setdefault(member.turn.notes.parent, []).append((member, member.turn))
        found = [(session, turn)]
        for member, newest in found:
            found += children.pop((member.id, newest.number), [])
        cancels = {}
        for member, newest in found:
            if newest.end is None:
                newest.notes.stopped_by_user = True
                cancels[self._touch(member).id] = enforcement.cancel(newest, None)
        session.halted = len(cancels) > 1 and not session.header.parent
        return cancels

    def pause(self, session: Session, paused: bool) -> None:
        self._touch(session).paused = paused

    def rules_for(self, session: Session, rules: Rules) -> Rules:
        """A session's pause covers its subagents too."""
        key = session.turn and session.turn.notes.root
        root = self.sessions.get(key[0]) if key else None
        return rules._replace(paused=True) if session.paused or (root and root.paused) else rules

    def is_responding(self, session_id: str) -> bool:
        session = self.sessions.get(session_id)
        return bool(session and session.turn and session.turn.responding_since is not None)

    def is_judging(self, session: Session) -> bool:
        return session.id in self._judging

    def take_changes(self) -> Changes:
        changes, self._changes = self._changes, Changes()
        return changes

    def _follow(self, session: Session, number: int, step: int) -> None:
        """dsh's own turn and step hold even where its events were lost on us."""
        was_open = session.open_turn
        turn = session.follow(number)
        self._moved_on(session, was_open)
        while len(turn.steps) < step - 1:
            turn.start_step(session.time)

    def _moved_on(self, session: Session, was_open: Turn | None) -> None:
        turn = session.open_turn
        if was_open and was_open.end:
            self._changes.ended.append(Ended(session, was_open))
        if turn and turn is not was_open:
            self._adopt(session, turn)
        if turn and turn.root:
            self._credit(turn)
        if turn or was_open:
            self._touch(session)

    def _adopt(self, session: Session, turn: Turn) -> None:
        """Ties a subagent's turn to the turn that its parent was in when it began."""
        notes, parent = turn.notes, self.sessions.get(session.header.parent)
        if notes.root is None and parent and parent.turn and parent is not session:
            notes.parent = parent.id, parent.turn.number
            notes.root = parent.turn.notes.root or notes.parent
        if notes.root and (root := self.sessions.get(notes.root[0])):
            turn.root = root.numbered(notes.root[1])
            if turn.root and turn.root.notes.delegated is None:
                turn.root.notes.delegated = Usage()
                self._touch(root)

    def _rejoin(self, turn: Turn) -> None:
        """Squares a subagent's turn with its root's, when only one may have kept its notes."""
        root, notes = turn.root, turn.notes
        if root is None or notes.root is None:
            return
        if not root.restored:
            notes.credited = Usage()
        elif not turn.restored:
            notes.credited = turn.usage
        self._credit(turn)
        if root.notes.stopped_by_user and not turn.restored:  # it was starting as the user stopped
            notes.stopped_by_user = self.sessions[notes.root[0]].halted = True

    def _credit(self, turn: Turn) -> None:
        notes = turn.notes
        if turn.root and notes.root and turn.usage != notes.credited:
            so_far = turn.root.notes.delegated or Usage()
            turn.root.notes.delegated = so_far.plus(turn.usage.minus(notes.credited))
            notes.credited = turn.usage
            if root := self.sessions.get(notes.root[0]):
                self._touch(root)

    def _conclude(self, session: Session, rules: Rules) -> None:
        if (found := self._judging.pop(session.id, None)) is None:
            return
        if found["ending"] and (turn := session.numbered(found["turn"])):
            turn.notes.mark(found["step"], "verdict", found["words"])
        found["debug"] = rules.settings.loop.debug
        if not found["debug"]:
            found["call"] = None
        if found["debug"] or found["ending"]:
            self._changes.evaluations.append(found)

    def _touch(self, session: Session) -> Session:
        self._changes.sessions[session] = None
        return session


def _outside_a_turn(hook: Hook) -> Decision:
    """A plugin may run a tool between turns, but a request in no turn would escape every limit."""
    if isinstance(hook, BeforeStep | BeforeRetry):
        return Fail("the guard engine cannot follow this turn. Run `dsh-guard doctor`")
    return Close() if isinstance(hook, BeforeStopping | Judged) else Admit()
