"""Ties a subagent's turns to the root turn and the task that they work for, and credits those."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

from dsh_guard.engine.events.usage import Usage
from dsh_guard.engine.guards.session import Session
from dsh_guard.engine.guards.task import Task
from dsh_guard.engine.guards.turn import Turn


@dataclass(frozen=True)
class Lineage:
    sessions: Mapping[str, Session]
    touch: Callable[[Session], object]
    """Is given each other session whose notes have changed."""

    def join(self, session: Session) -> None:
        """Squares a session that has caught up with those above it. Any may have lost its notes."""
        for turn in session.turns():
            if turn is session.turn or turn.notes.root:
                self.adopt(session, turn)
                self._rejoin(turn)
        if (parent := session.header.parent) and parent != session.id:
            session.parents_task = partial(self._task_of, parent)
            self._rejoin_task(session)

    def adopt(self, session: Session, turn: Turn) -> None:
        """Ties a subagent's turn to the turn that its parent was in when it began."""
        notes, parent = turn.notes, self.sessions.get(session.header.parent)
        if notes.root is None and parent and parent.turn and parent is not session:
            notes.parent = parent.id, parent.turn.number
            notes.root = parent.turn.notes.root or notes.parent
        if notes.root and (root := self.sessions.get(notes.root[0])):
            turn.root = root.numbered(notes.root[1])
            if turn.root and turn.root.notes.delegated is None:
                turn.root.notes.delegated = Usage()
                self.touch(root)

    def credit(self, turn: Turn) -> None:
        """Adds what a subagent's turn has used since the last call to its root turn's total."""
        notes, root = turn.notes, turn.root
        if root and turn.blanks and not root.notes.delegated_unreported:
            root.notes.delegated_unreported = True
            self._touch(root.session)
        if root and turn.usage != notes.credited:
            so_far = root.notes.delegated or Usage()
            root.notes.delegated = so_far.plus(turn.usage.minus(notes.credited))
            notes.credited = turn.usage
            self._touch(root.session)

    def _rejoin(self, turn: Turn) -> None:
        if turn.root is None:
            return
        if not turn.root.restored:
            turn.notes.credited = Usage()
        elif not turn.restored:
            turn.notes.credited = turn.usage
        self.credit(turn)

    def _rejoin_task(self, session: Session) -> None:
        turn, task = session.turn, session.parents_task()
        if turn is None or task is None:
            return
        noted = [one.notes.task for one in session.turns() if one.notes.task]
        if noted and (owner := self.sessions.get(task.session)):
            task = owner.tasks.get(noted[-1], task)
        credited = turn.notes.credited_steps if turn.restored else len(turn.steps)
        session.task = turn.task = task
        turn.credit_steps(len(turn.steps) - (credited if task.restored else 0))
        self._touch(task.session)

    def _task_of(self, name: str) -> Task | None:
        return self.sessions[name].task if name in self.sessions else None

    def _touch(self, name: str) -> None:
        if session := self.sessions.get(name):
            self.touch(session)
