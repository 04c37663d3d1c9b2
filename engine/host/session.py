"""A dsh session that the engine guards: its ledger, its checkpoint, and what they add up to."""

import asyncio
from collections.abc import Mapping

from dsh_guard.engine.guards.budget import Limits, Spend
from dsh_guard.engine.guards.ledger import Data, Ledger, Turn
from dsh_guard.engine.guards.usage import Tokens
from dsh_guard.engine.host.checkpoint import Checkpoint, TurnNotes
from dsh_guard.engine.host.peer import Peer
from dsh_guard.engine.settings.schema import TurnBudget
from dsh_guard.engine.views import Hold


class Session:
    def __init__(
        self, header: Data, bridge: Peer, profile: str, siblings: Mapping[str, "Session"]
    ) -> None:
        self.ledger = Ledger(header)
        self.bridge = bridge
        self.profile = profile
        self.state = Checkpoint()
        self.synced = False
        self.hold: Hold | None = None
        self.held_calls: set[int] = set()
        self.calls_answered = 0
        self.judging = False
        self.response_timer: asyncio.TimerHandle | None = None
        self._siblings = siblings
        self._previous_tokens = Tokens()

    @property
    def notes(self) -> TurnNotes:
        return self.state.turn

    @property
    def open_turn(self) -> Turn | None:
        turn = self.ledger.turn
        return turn if self.synced and turn and turn.end is None else None

    @property
    def root(self) -> "Session | None":
        """For a subagent, the session whose turn started it."""
        return self._siblings.get(self.notes.root[0]) if self.notes.root else None

    @property
    def paused(self) -> bool:
        return self.state.paused or (self.root is not None and self.root.state.paused)

    def fold(self, event: object) -> None:
        previous = self.ledger.turn
        self.ledger.fold(event)
        if previous and previous is not self.ledger.turn:
            self._previous_tokens = previous.tokens

    def catch_up(self) -> None:
        """Bring the checkpoint level with the ledger: a new turn, or new subagent tokens."""
        turn = self.ledger.turn
        if turn is None:
            return
        if turn.number != self.notes.number:
            self.state.begin_turn(turn.number, self._previous_tokens)
            self.calls_answered = turn.calls
            if parent := self._siblings.get(self.ledger.parent):
                self.notes.parent = parent.ledger.id, parent.notes.number
                self.notes.root = parent.notes.root or self.notes.parent
            if self.root and self.notes.root:
                self.root.state.delegated.setdefault(self.notes.root[1], Tokens())
                self.save(self.root)
            else:
                self.save()
        root, notes = self.root, self.notes
        if root and notes.root and turn.tokens != notes.credited:
            so_far = root.state.delegated.get(notes.root[1], Tokens())
            root.state.delegated[notes.root[1]] = so_far.plus(turn.tokens.minus(notes.credited))
            notes.credited = turn.tokens
            self.save(root)

    def write_off_waiting_calls(self, turn: Turn) -> None:
        """dsh logs the calls that a cancel kept from running as if they had run."""
        for call in turn.call_numbers.values():
            if call > self.calls_answered:
                self.notes.deny(call, len(turn.steps))
        self.held_calls.clear()

    def save(self, *others: "Session") -> None:
        """Checkpoints in one message reach the bridge together or not at all."""
        states = {
            session.ledger.id: {"checkpoint": session.state.dump(), "wanted": session.state.paused}
            for session in (self, *others)
        }
        self.bridge.send({"type": "checkpoints", "states": states})

    def descendants(self) -> "list[Session]":
        """Subagents with an open turn that this session's newest turn started, at any depth."""
        children: dict[tuple[str, int] | None, list[Session]] = {}
        for session in self._siblings.values():
            children.setdefault(session.notes.parent, []).append(session)
        found = [self]
        for session in found:
            found += children.pop((session.ledger.id, session.notes.number), [])
        return [session for session in found[1:] if session.open_turn]

    def spend(self, turn: Turn, budget: TurnBudget, before_call: int | None = None) -> Spend:
        calls = turn.calls - len(self.held_calls) if before_call is None else before_call - 1
        tokens = self._family(turn)[0] if budget.include_subagents else turn.tokens
        return Spend(
            len(turn.steps),
            calls - self.notes.denied_through(calls),
            tokens.counted(budget.count_cache_reads),
            self.ledger.tokens.counted(budget.count_cache_reads),
            len(self.notes.denied_steps),
        )

    def limits(self, turn: Turn, budget: TurnBudget) -> Limits:
        allowance = self.notes.allowance
        if budget.include_subagents and self.root:
            allowance = allowance | {"tokens": allowance.get("tokens", 0) + self._family(turn)[1]}
        return Limits.of(budget, allowance)

    def allow(self, turn: Turn, budget: TurnBudget, amounts: Mapping[str, int]) -> None:
        """Each amount is real room: it starts from what was spent, if that overshot the limit."""
        spend, limits = self.spend(turn, budget), self.limits(turn, budget)
        for name, amount in amounts.items():
            if limit := getattr(limits, name):
                more = amount + max(0, getattr(spend, name) - limit)
                self.notes.allowance[name] = self.notes.allowance.get(name, 0) + more
        self.notes.declined = False

    def _family(self, turn: Turn) -> tuple[Tokens, int]:
        """The tokens of the root turn and all its subagents, and that turn's token allowance."""
        root = self.root or self
        number = self.notes.root[1] if self.root and self.notes.root else turn.number
        if root.ledger.turn and root.ledger.turn.number == number:
            own, allowance = root.ledger.turn.tokens, root.notes.allowance.get("tokens", 0)
        else:
            own, allowance = root.state.earlier.get(number, (Tokens(), 0))
        return own.plus(root.state.delegated.get(number, Tokens())), allowance
