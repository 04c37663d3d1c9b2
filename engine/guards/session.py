"""One dsh session: folds its events into turns, and keeps the notes that must outlive an engine."""

import math
import re
from collections.abc import Callable, Collection, Iterable
from typing import assert_never

from dsh_guard.engine.events.openings import with_senders
from dsh_guard.engine.events.text import clip
from dsh_guard.engine.events.usage import Usage
from dsh_guard.engine.events.values import (
    CONTINUE,
    RESUME,
    WRAP_UP,
    Approval,
    Called,
    Compacted,
    Event,
    GoalEnded,
    GoalSet,
    Header,
    Inherited,
    PlanModeSet,
    Pruned,
    Responded,
    RetryStarted,
    Returned,
    RouteChosen,
    Said,
    StepStarted,
    Streamed,
    Titled,
    TodosSet,
    TurnEnded,
    TurnEvent,
    TurnStarted,
)
from dsh_guard.engine.guards import goals, reminders
from dsh_guard.engine.guards.budget import LAST_STEP_NOTICE
from dsh_guard.engine.guards.judge import KEPT_REQUEST_CHARS
from dsh_guard.engine.guards.notes import (
    Checkpoint,
    Opening,
    TaskNotes,
    TurnNotes,
    task_values,
    turn_values,
)
from dsh_guard.engine.guards.progress import NOTICE_OPENING, Progress
from dsh_guard.engine.guards.task import NEWS, OPENERS, Task
from dsh_guard.engine.guards.turn import Steer, Turn
from dsh_guard.engine.money.bands import Charge
from dsh_guard.engine.money.tally import Billed

STEERING_PLUGIN = "loop-continue"
KEPT_UNRECORDED_TURNS = 20
KEPT_DELEGATING_TURNS = 20
KEPT_DELEGATING_TASKS = 20
_GO_ON = re.compile("continue|go on|keep going|carry on|proceed|resume|继续吧?|接着", re.IGNORECASE)
_BARE_CONTINUE = re.compile(
    rf"(?:(?:{_GO_ON.pattern}|please|pls|ok(?:ay)?|yes|go ahead|请|好的?)\W*){{1,3}}", re.IGNORECASE
)


class Session:
    """`turn` is the newest of its own turns, whether open or ended."""

    def __init__(self, header: Header) -> None:
        self.header = header
        self.id = header.id
        self.title = self.label = self.provider = self.model = ""
        self.plan_mode = False
        self.paused = False
        self.task = Task(self.id, header.created, TaskNotes(None))
        """What it works on now. A subagent's belongs to its root session."""
        self.tasks: dict[Opening | None, Task] = {}
        """Its own newest task, and earlier ones whose subagents may still run."""
        self.parents_task: Callable[[], Task | None] = lambda: None
        self.turn: Turn | None = None
        self.earlier: dict[int, Turn] = {}
        """Ended turns that History may still lack, or whose subagents may still run."""
        self.untold: tuple[str, ...] = ()
        """Notices about its stopped subagents, for its next step."""
        self.unreported_before = 0
        """Steps with no usage in the turns before `turn`."""
        self.unbilled: list[tuple[Charge, Task]] = []
        self._source = f"{self.id}:{header.created}"
        self._logged_charges = 0
        self._compactions: list[Charge] = []
        """Those before a turn's first step, which is when a log tells whose task they are."""
        self.last_worked = 0
        """The number of its newest turn that took a step."""
        self.time = header.created
        self._request = ""
        self._progress = Progress()
        self._opening: Opening | None = None
        self.user_set_goal = False
        self._noted_tasks: dict[Opening | None, TaskNotes] = {}
        self._taken: object = None

    @property
    def open_turn(self) -> Turn | None:
        return self.turn if self.turn and self.turn.end is None else None

    @property
    def row_name(self) -> str:
        """Of rows with one name that wait for the turn to end, only the last is left."""
        assert self.turn
        return f"{'after' if self.turn.end else 'turn'}-{self.turn.number}"

    def turns(self) -> list[Turn]:
        return [*self.earlier.values(), *filter(None, [self.turn])]

    def numbered(self, number: int) -> Turn | None:
        return self.turn if self.turn and self.turn.number == number else self.earlier.get(number)

    def task_at(self, number: int) -> Task | None:
        """That of the turn `number`, as it ended, if it is still kept."""
        for at, task in self.tasks.items():
            if at and at[0] <= number < task.followed_in:
                return task
        return None

    def fold(self, event: Event, now: float) -> None:
        """`now` is when the event arrived, on the steady clock."""
        self.time = event.time or self.time
        match event:
            case TurnStarted():
                self.begin(event.number)
            case Inherited():
                self.turn, self.earlier, self.tasks = None, {}, {}
                self._logged_charges = self.unreported_before = 0
                self.unbilled.clear()
                self._compactions.clear()
            case GoalSet() | GoalEnded() if self.header.parent:
                pass  # its task is its root's
            case GoalSet():
                self.user_set_goal = self.open_turn is None
                if turn := self.open_turn:
                    self.task.goal, turn.goal_is_off = event, False
            case GoalEnded():
                self._end_goal(event)
            case Titled(is_label=True):
                self.label = event.text
            case Titled():
                self.title = event.text
            case PlanModeSet():
                self.plan_mode = event.active
            case RouteChosen():
                self.provider, self.model = event.provider, event.model
                if turn := self.open_turn:
                    turn.provider, turn.model = event.provider, event.model
            case Pruned():
                self._progress.note_pruning()
            case Compacted():  # also between turns, at the user's command
                self._progress.forget()
                if event.report:
                    route = event.provider or self.provider, event.model or self.model
                    self._compactions.append(
                        Charge(self.time, "compaction", *route, event.report.usage)
                    )
                if (turn := self.turn) and (turn.steps or turn.admitted_steps or turn.end):
                    self._charge_compactions(turn)
            case _:
                if isinstance(event, StepStarted) and event.turn is not None:
                    self.follow(event.turn)
                if turn := self.open_turn:
                    self._fold_into(turn, event, now)

    def billed(self, charge: Charge, *, is_retold: bool) -> Billed:
        """Numbers each charge, in order, as any reader of the same log or checkpoint would."""
        if charge.purpose == "judge" or charge.is_blank:
            kind = "judge" if charge.purpose == "judge" else "unreported"
            return Billed(f"{self._source}:{kind}", round(charge.time * 1000), charge, is_retold)
        self._logged_charges += 1
        return Billed(self._source, self._logged_charges, charge, is_retold)

    def follow(self, number: int) -> Turn:
        """The open turn `number`, which begins here if dsh logged no start that we know."""
        turn = self.open_turn
        return turn if turn and turn.number == number else self.begin(number)

    def begin(self, number: int) -> Turn:
        before = Usage()
        if previous := self.turn:
            if previous.end is None:
                last_seen = previous.attempt.started if previous.attempt else self.time
                self._finish(previous, TurnEnded(last_seen, "interrupted"))
            before = previous.session_before.plus(previous.usage)
            self.unreported_before += previous.unreported_steps
            self.earlier[previous.number] = previous
            self._forget()
        else:
            self._begin_task((number, 1))
        route, notes = (self.provider, self.model), TurnNotes(number)
        self.turn = Turn(
            self.id,
            number,
            self.time,
            self._request,
            before,
            *route,
            notes,
            self.task,
            self._progress,
            self.unbilled,
        )
        self.turn.credit_steps(0)
        return self.turn

    def open_step_with(self, turn: Turn, senders: Collection[str]) -> None:
        """Takes in who speaks as the next step opens. Safe to repeat, as a held hook is."""
        turn.progress.end_step()
        if not senders:
            return
        opening = turn.number, len(turn.steps) + 1
        turn.is_goal_round |= "goal" in senders
        if self.header.parent:  # it stays with its task, unless it was idle and is given new work
            begins = not turn.steps and ("user" in senders or "agent-message" in senders)
        else:
            begins = not OPENERS.isdisjoint(senders) or (self.user_set_goal and "goal" in senders)
        if begins and opening != self._opening:
            before = self.task
            self._begin_task(opening)
            if not self.header.parent:
                self.task.goal = goals.handed_on(before.goal, senders, is_mid_turn=bool(turn.steps))
            if CONTINUE in senders:
                self.task.notes.allowance = self.task.notes.allowance or before.notes.next_allowance
        elif not NEWS.isdisjoint(senders):
            turn.progress.end_streak()
        if "goal" in senders and not (turn.goal_is_off or self.header.parent):
            self.task.goal = GoalSet(self.time)

    def request_after(self, typed: str) -> str:
        """What it is asked to do once the user has typed this. "Go on" leaves that as it was."""
        request = clip(typed.strip(), KEPT_REQUEST_CHARS)
        return request if request and not self._is_bare(request) else self._request

    def _is_bare(self, typed: str) -> bool:
        return bool(self._request and _BARE_CONTINUE.fullmatch(typed))

    def _end_goal(self, ended: GoalEnded) -> None:
        self.task.goal = goals.after_change(self.task.goal, ended)
        if turn := self.turn:
            turn.pursues_goal = False
            turn.goal_is_off |= not turn.end or self.task.goal is ended
            if turn.end == "completed":
                turn.goal = self.task.goal

    def _begin_task(self, opening: Opening) -> None:
        self._opening, self.user_set_goal, self._progress = opening, False, Progress()
        if task := self.parents_task():
            self.task = task
        else:
            self.task.followed, self.task.followed_in = self.time, opening[0]
            noted = self._noted_tasks.pop(opening, None)
            self.task = Task(self.id, self.time, noted or TaskNotes(opening), noted is not None)
            earlier = [t for t in self.tasks.values() if t.notes.delegated_steps is not None]
            kept = *earlier[-KEPT_DELEGATING_TASKS:], self.task
            self.tasks = {task.notes.opening: task for task in kept}
        if turn := self.open_turn:
            turn.task.admitted.discard(turn)
            turn.task, turn.progress = self.task, self._progress
            turn.notes.last_step, turn.notes.wrapped_at = 0, None
            turn.credit_steps(0)

    def _forget(self) -> None:
        """Lets go of the earlier turns that nothing needs any longer."""
        turns = self.earlier.values()
        unrecorded = [turn for turn in turns if not turn.notes.recorded]
        delegating = [turn for turn in turns if turn.notes.delegated is not None]
        needed = {*unrecorded[-KEPT_UNRECORDED_TURNS:], *delegating[-KEPT_DELEGATING_TURNS:]}
        self.earlier = {turn.number: turn for turn in turns if turn in needed}

    def recorded(self, number: int) -> None:
        """History now has this turn."""
        if (turn := self.numbered(number)) and turn.end:
            turn.notes.recorded = True
            self._forget()

    @property
    def is_wanted(self) -> bool:
        """Whether a next engine must hear of this session even if it is idle by then."""
        return self.paused or not all(turn.notes.recorded for turn in self.turns())

    def checkpoint(self) -> Checkpoint:
        turns = [turn.notes.lean() for turn in self.earlier.values()]
        turns += [self.turn.notes] if self.turn else []
        tasks = [task.notes for task in self.tasks.values()]
        return Checkpoint(turns, tasks, self.paused, self.untold)

    def take_checkpoint(self) -> Checkpoint | None:
        """None if it would be the same as the last one taken."""
        turns = [turn_values(turn.notes) for turn in self.turns()]
        tasks = [task_values(task.notes) for task in self.tasks.values()]
        values = self.paused, self.untold, turns, tasks
        is_new, self._taken = values != self._taken, values
        return self.checkpoint() if is_new else None

    def catch_up(self, log: Iterable[Event], checkpoint: Checkpoint, now: float) -> None:
        """Folds the log so far, and gives its turns the notes that an earlier engine left."""
        notes = {found.number: found for found in checkpoint.turns}
        noted: dict[int, Turn] = {}
        self.untold = checkpoint.untold
        self._noted_tasks = {found.opening: found for found in checkpoint.tasks}
        for event in with_senders(log):
            if isinstance(event, TurnStarted):
                self._begin_unlogged_tasks(event.number)
            self.fold(event, now)
            if self.turn and self.turn.number in notes:
                noted[self.turn.number] = self.turn
        for number, turn in noted.items():
            turn.notes, turn.restored = notes[number], True
        if self.turn and self.turn.end:
            self.turn.is_only_logged = not self.turn.restored
        self.earlier = {number: turn for number, turn in noted.items() if turn is not self.turn}
        self.paused = checkpoint.paused
        self._begin_unlogged_tasks(math.inf)
        if newest := self._noted_tasks.get(None):
            self.task.notes.stop = newest.stop
        self._noted_tasks = {}

    def _begin_unlogged_tasks(self, before_turn: float) -> None:
        """The log lacks the opening of a task whose first step was held, or rejected."""
        for opening in filter(None, list(self._noted_tasks)):
            if opening > (self._opening or (0, 0)) and opening[0] < before_turn:
                self._begin_task(opening)

    def _fold_into(self, turn: Turn, event: TurnEvent, now: float) -> None:
        match event:
            case StepStarted():
                self.open_step_with(turn, event.senders)
                self._charge_compactions(turn)
                turn.start_step(self.time)
                turn.responding_since, self.last_worked = now, turn.number
            case Responded():
                turn.hear(event, self.time)
            case Streamed():
                turn.hear_stream(event, self.time, now)
            case Called():
                turn.call(event, self.time, now)
            case Returned():
                turn.take_result(event, self.time)
            case Approval():
                turn.note_approval(event, self.time, now)
            case RetryStarted():
                turn.open_step(self.time)
                turn.start_attempt(self.time)
                turn.responding_since = now
            case TodosSet():
                turn.todos = event.todos
            case Said():
                self._hear(turn, event)
            case TurnEnded():
                self._charge_compactions(turn)
                self._finish(turn, event._replace(time=self.time))
            case _:
                assert_never(event)

    def _finish(self, turn: Turn, ended: TurnEnded) -> None:
        turn.finish(ended.kind, ended.detail, ended.time)
        turn.end_code, task = ended.code, turn.task
        if not self.header.parent:
            task.errors += ended.kind == "error"
            turn.goal = task.goal = goals.after_turn(task.goal, ended)

    def _charge_compactions(self, turn: Turn) -> None:
        while self._compactions:
            turn.charge(charge := self._compactions.pop(0))
            turn.compaction_tokens += charge.usage.counted()

    def _hear(self, turn: Turn, said: Said) -> None:
        if said.sender == "user":
            is_nudge = self._is_bare(said.text.strip()) and bool(_GO_ON.search(said.text))
            turn.nudged |= is_nudge and len(turn.steps) < 2
            turn.request = self._request = self.request_after(said.text)
        elif said.sender == "schedule":
            turn.request = self._request = self.request_after(said.text)
        elif said.sender in (CONTINUE, WRAP_UP, RESUME):
            turn.opener = said.sender
            turn.nudged |= said.sender == CONTINUE
            turn.task.resumes += said.sender == RESUME
            turn.cut_short |= said.sender == WRAP_UP
        elif said.sender == STEERING_PLUGIN:
            turn.open_step(self.time)
            turn.steers.append(
                Steer(len(turn.steps), said.text, turn.ending(before_last_step=True))
            )
        elif said.is_notice:
            turn.progress.told |= said.text.startswith(NOTICE_OPENING)
            turn.cut_short |= said.text == LAST_STEP_NOTICE
            self.untold = tuple(text for text in self.untold if text != said.text)
        elif said.sender == reminders.PLUGIN:
            turn.open_step(self.time).reminded = True
            step, log_format = len(turn.steps), self.header.format
            if fault := reminders.fault(said.source, said.text, log_format, turn.number, step):
                turn.broken_reminders.append((step, fault))
