"""A root session with its subagents: the one object that holds their state and decides for them.

Feed it with `join` and `fold`, ask it with `decide`, and then collect `take_changes`. Times are
given to it, and waiting is a decision that names a time, so a log replays just as it ran.
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, assert_never

from dsh_guard.engine.events.values import Event, GoalEnded, Header, TurnEnded
from dsh_guard.engine.guards import account, continuation, enforcement, holds, resumes, stops
from dsh_guard.engine.guards.hooks import (
    Admit,
    BeforeCall,
    BeforeRetry,
    BeforeStep,
    BeforeStopping,
    BrokeOff,
    Cancel,
    Close,
    Decision,
    Fail,
    Hook,
    Judged,
    Now,
    Order,
    PauseGoal,
    Reject,
    Rules,
    SteerOn,
    Wait,
    WhileRunning,
)
from dsh_guard.engine.guards.judge import Evaluation
from dsh_guard.engine.guards.lineage import Lineage
from dsh_guard.engine.guards.notes import STOPPED_BY_USER, Checkpoint
from dsh_guard.engine.guards.session import Session
from dsh_guard.engine.guards.task import Task
from dsh_guard.engine.guards.turn import Breach, Turn
from dsh_guard.engine.limits import METERED, Scope
from dsh_guard.engine.money.tally import Billed

KEPT_UNTOLD = 20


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
    followed: list[tuple[Session, Turn]] = field(default_factory=list)
    """Ended turns that have ceased to be their session's newest."""
    evaluations: list[Evaluation] = field(default_factory=list)
    orders: list[Order] = field(default_factory=list)
    billed: list[Billed] = field(default_factory=list)
    """For the day's total, which must have them before the next decision."""


class Family:
    """In a replay no refusal took place, so one turn's must not stop the rest of its task.

    An older bridge neither pauses a goal nor tells of one, so a round after Stop now is the user's.
    Without `bills`, as when logs are only read, no charge is added to a task or a day.
    """

    def __init__(
        self, *, is_replay: bool = False, hears_of_goals: bool = True, bills: bool = True
    ) -> None:
        self._bills = bills
        self._is_replay = is_replay
        self._hears_of_goals = hears_of_goals
        self.folder = ""
        """Where its root session works, which decides the project of them all."""
        self.sessions: dict[str, Session] = {}
        self._judging: dict[str, Evaluation] = {}
        self._changes = Changes()

    def join(
        self, header: Header, log: Iterable[Event], checkpoint: Checkpoint, now: float
    ) -> Session:
        """Takes up a session where its log and checkpoint stand. Parents join first."""
        session = self.sessions[header.id] = Session(header)
        self.folder = self.folder or header.cwd
        session.catch_up(log, checkpoint, now)
        self._lineage.join(session)
        for turn in session.turns():
            if turn.end and not turn.notes.recorded:
                self._ended(Ended(session, turn, late=True))
                if turn is not session.turn:
                    self._changes.followed.append((session, turn))
        self._bill(session, is_retold=True)
        judged = (charge for turn in session.turns() for charge in turn.notes.judge_charges)
        self._changes.billed += (session.billed(charge, is_retold=True) for charge in judged)
        return self._touch(session)

    def fold(self, session_id: str, event: Event, now: float) -> None:
        session = self.sessions[session_id]
        newest, was_open = session.turn, session.open_turn
        session.fold(event, now)
        self._moved_on(session, newest, was_open)
        if isinstance(event, GoalEnded):
            self._touch(session)
            if newest and newest.goal is event:
                self._changes.ended.append(Ended(session, newest))  # to be recorded anew

    def leave(self, session_id: str, now: Now) -> None:
        """dsh has closed the session, or has gone."""
        if (turn := self.sessions[session_id].turn) and turn.awaits_round:
            self.fold(session_id, GoalEnded(now.wall, "lost"), now.steady)
        self.fold(session_id, TurnEnded(now.wall, "interrupted"), now.steady)
        self._judging.pop(session_id, None)
        if turn:
            turn.resumes_at = None
        self._touch(self.sessions.pop(session_id)).paused = False

    def decide(self, hook: Hook, rules: Rules, now: Now) -> Decision:
        session = self._touch(self.sessions[hook.session])
        if isinstance(hook, BeforeStep) and hook.position:
            self._follow(session, *hook.position)
        turn, rules = session.open_turn, self.rules_for(session, rules)
        if isinstance(hook, BrokeOff):
            return self._after_break(session, hook, rules, now)
        if turn is None:
            self._conclude(session, rules)
            return _outside_a_turn(hook)
        turn.settings = rules.settings
        if isinstance(hook, BeforeStep | BeforeStopping):
            turn.notes.left_work = any(since >= turn.task.started for since in hook.running)
            turn.pursues_goal = hook.pursues_goal and not turn.goal_is_off
            if turn.pursues_goal:
                self._order(stops.for_wrap_up(turn))
        match hook:
            case BeforeStep():
                if not self._hears_of_goals and turn.task.notes.stop == STOPPED_BY_USER:
                    session.user_set_goal = True
                session.open_step_with(turn, hook.sources)
                if hook.request:  # the log has it only once the step is let in
                    turn.request = session.request_after(hook.request)
                decision: Decision = enforcement.before_step(session, turn, hook, rules, now)
            case BeforeCall():
                return enforcement.before_call(turn, hook, rules, now)
            case BeforeRetry():
                decision = enforcement.before_retry(turn, hook, rules, now)
            case WhileRunning() if turn.responding_since is None:
                return enforcement.while_calling(turn, now)
            case WhileRunning():
                decision = enforcement.while_responding(turn, rules, now)
            case BeforeStopping():
                found = self._judging[session.id] = continuation.new_evaluation(session, turn, now)
                decision = continuation.before_stopping(session, turn, hook, rules, now, found)
            case Judged():
                decision = continuation.judged(
                    session, turn, hook, rules, self._judging[session.id]
                )
            case _:
                assert_never(hook)
        self._bill(session)
        if isinstance(decision, Admit | Close) and isinstance(
            hook, BeforeStep | BeforeStopping | Judged
        ):
            self._order(
                account.warn_of_day(self.sessions.get(turn.task.session, session), turn, rules)
            )
        if isinstance(decision, Close) or (isinstance(decision, Reject) and turn.has_wrapped_up):
            self._order(stops.on_closing(self.sessions.values(), session, turn, rules))
        elif isinstance(decision, Reject | Cancel) and not self._is_replay:
            self._order(stops.follow_up(self.sessions.values(), session, turn, decision))
        if isinstance(decision, Close | SteerOn):
            self._conclude(session, rules)
        return decision

    def withdraw(self, hook: Hook, rules: Rules) -> None:
        """dsh no longer waits for a hook that was told to wait, or that went to the judge."""
        session = self._touch(self.sessions[hook.session])
        if isinstance(hook, BeforeStopping | Judged | BrokeOff):
            self._conclude(session, rules)
        if session.turn:
            holds.release(session.turn, hook)
            session.turn.resumes_at = None

    def allow(self, turn: Turn, amounts: Mapping[str, int], rules: Rules) -> None:
        holds.allow(turn, amounts, rules)
        self._touch_around(turn)

    def wrap_up(self, turn: Turn) -> None:
        """An open turn's next step is its last, and an ended one gets one step in a new turn.

        At a limit on the task, each of its sessions gets such a step, and then it is stopped.
        """
        if turn.end:
            self._order([resumes.asked_for(self.sessions[turn.session], turn, wrap_up=True)])
            return
        if turn.hold and turn.hold.breach.limit.stops_task:
            turn.task.notes.wraps_up = True
        for one in self.held_with(turn.hold.id) if turn.hold else [turn]:
            holds.wrap_up(one, one.hold and one.hold.breach)
            self._order(stops.for_wrap_up(one))
            self._touch_around(one)

    def leave_to_window(self, turn: Turn) -> None:
        """dsh's page cannot ask about this held turn, or the user has dismissed the question."""
        holds.leave_to_window(turn)

    def held_with(self, hold_id: str) -> list[Turn]:
        return [turn for turn in self._open_turns() if turn.hold and turn.hold.id == hold_id]

    def carry_on(self, turn: Turn, rules: Rules, more: tuple[Breach, int] | None) -> None:
        """Continue, with `more` allowed past a limit that would refuse the new task."""
        turn.task.notes.next_allowance = {}
        if more and more[0].limit.scope is Scope.DAY:
            holds.allow(turn, {more[0].limit.name: more[1]}, rules)
        elif more:
            key = turn.allowance_key(more[0].limit)
            turn.task.notes.next_allowance = {key: more[0].overshoot + more[1]}
        self._order([resumes.asked_for(self.sessions[turn.session], turn, wrap_up=False)])

    def stop(self, tasks: Iterable[Task]) -> None:
        for task in dict.fromkeys(tasks):
            self._order(stops.by_user(self.sessions.values(), task))

    def tasks_under_way(self, turn: Turn) -> list[Task]:
        """That of a session's newest turn, and any earlier ones whose subagents still run."""
        is_due = turn.resumes_at is not None or turn.awaits_round
        is_busy = not turn.end or is_due or turn.notes.left_work
        helped = [one.task for one in self._open_turns() if one.task.session == turn.session]
        return [turn.task] * (is_busy and not (turn.end and turn.task.notes.stop)) + helped

    def tasks_meant(self, session: Session, number: int) -> list[Task]:
        """What Stop now on the turn `number` stops. That may end while the click is on its way.

        A message typed into a turn has left its earlier subagents in other tasks.
        """
        if (turn := session.turn) is None or number > turn.number:
            return []
        if number == turn.number and not turn.end:
            return [turn.task, *(one.task for one in self._open_turns() if one.root is turn)]
        return [task for task in self.tasks_under_way(turn) if task is session.task_at(number)]

    def turn_meant(self, session: Session, number: int, limits: Collection[str]) -> Turn | None:
        """Which turn gets more of `limits`. What outlasts a turn goes to its task's newest."""
        if (turn := session.turn) is None or (number == turn.number and not turn.end):
            return turn
        outlasts = all(one.spans_turns for one in METERED if one.name in limits)
        is_ending = turn.task.notes.stop or turn.notes.last_step
        goes_on = turn.task in self.tasks_meant(session, number) and not is_ending
        return turn if outlasts and goes_on else None

    def note_jobs(self, session_id: str, task_id: str, jobs: Iterable[str]) -> None:
        """dsh 0.2 lists a command that runs in the foreground too, but that ends with its call."""
        session = self._touch(self.sessions[session_id])
        calls = session.turn.running.values() if session.turn else ()
        foreground = {call.label.removeprefix(f"{call.name}: ") for call in calls}
        for task in session.tasks.values():
            if task.id == task_id:
                task.notes.jobs = tuple(job for job in jobs if job not in foreground)

    def pause(self, session: Session, paused: bool) -> None:
        self._touch(session).paused = paused

    def rules_for(self, session: Session, rules: Rules) -> Rules:
        """A session's pause covers its subagents too."""
        key = session.turn and session.turn.notes.root
        root = self.sessions.get(key[0]) if key else None
        return rules._replace(paused=True) if session.paused or (root and root.paused) else rules

    def is_running(self, session_id: str) -> bool:
        """Whether a response or a tool runs, so that `WhileRunning` is to be asked."""
        turn = self.sessions[session_id].turn if session_id in self.sessions else None
        return bool(turn and (turn.running or turn.responding_since is not None))

    def is_judging(self, session: Session) -> bool:
        return session.id in self._judging

    def take_changes(self) -> Changes:
        changes, self._changes = self._changes, Changes()
        return changes

    @property
    def _lineage(self) -> Lineage:
        """Not kept, since that cycle would hold a closed session until a full collection."""
        return Lineage(self.sessions, self._touch)

    def _after_break(self, session: Session, hook: BrokeOff, rules: Rules, now: Now) -> Decision:
        if (turn := session.turn) is None or turn.end is None:
            return Close()
        self._order(stops.on_closing(self.sessions.values(), session, turn, rules))
        found = self._judging[session.id] = continuation.new_evaluation(session, turn, now)
        decision = resumes.after_break(
            session, turn, rules, now, found, self._changes.orders, has_queue=hook.has_queue
        )
        if not isinstance(decision, Wait):
            self._conclude(session, rules)
        return decision

    def _bill(self, session: Session, *, is_retold: bool = False) -> None:
        for charge, task in session.unbilled if self._bills else ():
            if is_retold and session.header.parent:  # its task was unknown while its log was read
                task = session.task
            billed = session.billed(charge, is_retold=is_retold)
            task.bill(billed, is_logged=task.session == session.id and charge.purpose != "judge")
            self._changes.billed.append(billed)
            self._touch(self.sessions.get(task.session, session))
        session.unbilled.clear()

    def _open_turns(self) -> list[Turn]:
        return [turn for session in self.sessions.values() if (turn := session.open_turn)]

    def _touch_around(self, turn: Turn) -> None:
        """Its notes, its root's and its task's are in up to three checkpoints."""
        for name in (turn.session, (turn.root or turn).session, turn.task.session):
            if session := self.sessions.get(name):
                self._touch(session)

    def _order(self, orders: Iterable[Order]) -> None:
        for order in orders:
            self._changes.orders.append(order)
            session = self._touch(self.sessions[order.session])
            if session.turn and isinstance(order.action, PauseGoal):
                session.turn.pursues_goal = False

    def _ended(self, ended: Ended) -> None:
        self._changes.ended.append(ended)
        session, turn, _ = ended
        self._order(stops.on_ending(self.sessions.values(), turn))
        if not self._hears_of_goals:
            turn.goal = None
        if parent := self.sessions.get(session.header.parent):
            if not turn.notes.told_parent and (text := stops.for_parent(session, turn)):
                parent.untold, turn.notes.told_parent = (*parent.untold, text)[-KEPT_UNTOLD:], True
            self._touch(parent)

    def _follow(self, session: Session, number: int, step: int) -> None:
        """dsh's own turn and step hold even where its events were lost on us."""
        newest, was_open = session.turn, session.open_turn
        turn = session.follow(number)
        self._moved_on(session, newest, was_open)
        while len(turn.steps) < step - 1:
            turn.start_step(session.time)

    def _moved_on(self, session: Session, newest: Turn | None, was_open: Turn | None) -> None:
        turn = session.open_turn
        if session.unbilled:
            self._bill(session)
        if was_open and was_open.end:
            self._lineage.credit(was_open)  # its end may have left a step unreported
            self._ended(Ended(session, was_open))
        if turn and turn is not was_open:
            self._lineage.adopt(session, turn)
            if newest and newest.end:
                self._changes.followed.append((session, newest))
        if turn and turn.root:
            self._lineage.credit(turn)
        if turn and (owner := self.sessions.get(turn.task.session)):
            self._touch(owner)
        if turn or was_open:
            self._touch(session)

    def _conclude(self, session: Session, rules: Rules) -> None:
        if (found := self._judging.pop(session.id, None)) is None:
            return
        if found["ending"] and (turn := session.numbered(found["turn"])):
            turn.notes.mark(found["step"], "verdict", found["words"])
        found["debug"] = rules.settings.loop.debug
        self._changes.evaluations.append(found)

    def _touch(self, session: Session) -> Session:
        self._changes.sessions[session] = None
        return session


def _outside_a_turn(hook: Hook) -> Decision:
    """A plugin may run a tool between turns, but a request in no turn would escape every limit."""
    if isinstance(hook, BeforeStep | BeforeRetry):
        return Fail("the guard engine cannot follow this turn. Run `dsh-guard doctor`")
    return Close() if isinstance(hook, BeforeStopping | Judged) else Admit()
