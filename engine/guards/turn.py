"""One turn's account: what it has done and spent, kept at constant cost per event."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from dsh_guard.engine.events.usage import Usage
from dsh_guard.engine.events.values import Approval, Called, Responded, Returned, Streamed, Todo
from dsh_guard.engine.guards import goals
from dsh_guard.engine.guards.calls import Act, Call
from dsh_guard.engine.guards.judge import KEPT_STEPS, Ending, tool_line, with_evidence
from dsh_guard.engine.guards.notes import TurnNotes
from dsh_guard.engine.guards.progress import Progress
from dsh_guard.engine.guards.repetition import Repetition
from dsh_guard.engine.guards.results import Result
from dsh_guard.engine.guards.task import Task
from dsh_guard.engine.limits import METERED, Counting, Limit, Scope, Spend
from dsh_guard.engine.money.bands import Charge
from dsh_guard.engine.money.tally import Tally
from dsh_guard.engine.phrases import Phrase, phrase
from dsh_guard.engine.settings.schema import Settings

QUICKEST_ANSWER_SECONDS = 0.05
"""Where its policy is never to ask, dsh logs a refusal of its own at once."""


class Breach(NamedTuple):
    """A limit that has been reached. `cap` is its setting plus any allowance."""

    limit: Limit
    used: int
    cap: int
    currency: str = "USD"
    repeated: Phrase | None = None

    @property
    def overshoot(self) -> int:
        """What is allowed counts from what was spent, so that all of it is usable."""
        return max(0, self.used - self.cap)

    def words(self) -> Phrase:
        spent = self.limit.spent_words(self.used, self.cap, self.currency)
        if self.repeated:
            return phrase("{spent}, repeating {what}", spent=spent, what=self.repeated)
        return spent


class Hold(NamedTuple):
    breach: Breach
    owner: str
    """Names the turn or task whose total it is. Turns that share a total share their answer."""
    until: float
    wraps_up: bool
    """With no answer the model still gets a step to answer in."""
    in_page: bool
    """The question stands in dsh's page, or may yet."""

    @property
    def id(self) -> str:
        return f"{self.owner}:{self.breach.limit.name}:{self.breach.cap}"


@dataclass(slots=True)
class Step:
    started: float
    tools: list[str] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    """Each of `tools` with what it was called on."""
    failed: tuple[str, ...] = ()
    usage: Usage | None = None
    lost_usage: bool = False
    """One of its attempts gave output, and so cost tokens, but reported none."""
    unreported: bool = False
    reminded: bool = False


@dataclass(slots=True)
class Steer:
    """`step` is the step that the steer opened, and `ending` what it answered."""

    step: int
    text: str
    ending: Ending
    followed: bool = False


@dataclass(slots=True)
class _Attempt:
    started: float
    usage: Usage | None = None
    has_output: bool = False
    streams: dict[str, Repetition] | None = None


@dataclass(slots=True, eq=False)
class Turn:
    session: str
    number: int
    started: float
    request: str
    session_before: Usage
    provider: str
    model: str
    notes: TurnNotes
    task: Task
    progress: Progress
    unbilled: list[tuple[Charge, Task]]
    """Its session's, which the family empties."""
    root: "Turn | None" = None
    """For a subagent's turn, the root session's turn that it works for."""
    restored: bool = False
    """Its notes came from a checkpoint."""
    is_only_logged: bool = False
    """It had ended when its session joined with no notes on it, as after a restart of dsh."""
    steps: list[Step] = field(default_factory=list)
    logged_calls: int = 0
    activity: list[Act] = field(default_factory=list)
    todos: tuple[Todo, ...] = ()
    last_words: str = ""
    """The newest text of any step."""
    usage: Usage = field(default_factory=Usage)
    charges: list[Charge] = field(default_factory=list)
    tally: Tally = field(default_factory=Tally)
    """Of `charges`."""
    trace: list[Spend] = field(default_factory=list)
    """The spend before each request, and at the end. What if reads it."""
    unreported_steps: int = 0
    blanks: list[Charge] = field(default_factory=list)
    """Charges of no tokens, which tell its task and the day that usage went unreported."""
    compaction_tokens: int = 0
    response_ms: int = 0
    repeating: str | None = None
    """What the newest response has collapsed into, if it has."""
    is_goal_round: bool = False
    goal: goals.Goal = None
    """How its task's goal stood when it ended, or right after."""
    goal_is_off: bool = False
    """Its goal has ended since it began, which a hook that was held meanwhile does not know."""
    cut_off: bool = False
    """A response hit the output cap. dsh then ends the turn after any next step."""
    newest_cut_off: bool = False
    lacks_usage: bool = False
    """Its newest whole response came with no report."""
    cut_short: bool = False
    """It was told to wrap up, or was denied a call. Unlike its notes, a log tells this too."""
    refused_step: int | None = None
    """The newest step in which the user refused to approve a call."""
    opener: str = ""
    """The sender of our message that opened it, if one did."""
    nudged: bool = False
    """The user opened it by only asking to continue."""
    steers: list[Steer] = field(default_factory=list)
    broken_reminders: list[tuple[int, str]] = field(default_factory=list)
    # The open step:
    place_in_task: int = 0
    text: str = ""
    text_before: str = ""
    call_numbers: dict[str, int] = field(default_factory=dict)
    running: dict[str, Call] = field(default_factory=dict)
    attempt: _Attempt | None = None
    responding_since: float | None = None
    """On the steady clock, unlike the other times."""
    # The hooks that this engine has been asked:
    settings: Settings | None = None
    """Those of its last decision. Once it has ended, its meter shows their limits."""
    admitted_steps: int = 0
    pursues_goal: bool = False
    """A goal is set to open a round after it."""
    lacks_step_starts: bool = False
    """dsh has run a step of it without any start event that we know."""
    answered_calls: int | None = None
    hold: Hold | None = None
    held: dict[object, int] = field(default_factory=dict)
    """Each hook that waits for the user, with the number of logged calls that it holds: 0 or 1."""
    # How it ended:
    end: str | None = None
    end_detail: str = ""
    end_code: str = ""
    ended: float | None = None
    resumes_at: float | None = None
    """On the steady clock, while a resume waits."""

    def spend(self, before_call: int | None = None) -> Spend:
        """As it is now, or counting only the logged calls before number `before_call`."""
        notes, usage, root = self.notes, self.usage, self.root or self
        logged = self.logged_calls if before_call is None else before_call - 1
        denied = notes.denied_through(logged) if notes.denied else 0
        waiting = sum(self.held.values()) if before_call is None else 0
        shared = root.usage.plus(root.notes.delegated) if root.notes.delegated else root.usage
        return Spend(
            len(self.steps),
            logged - denied - waiting + notes.unlogged_calls,
            denied + notes.unlogged_denials,
            usage.fresh,
            usage.cache_read,
            shared.fresh,
            shared.cache_read,
            self.session_before.fresh + usage.fresh,
            self.session_before.cache_read + usage.cache_read,
            self.response_ms,
            self.task.steps(self),
            self.progress.streak,
            int(self.repeating is not None),
        )

    def ending(self, *, before_last_step: bool = False) -> Ending:
        count = len(self.steps) - before_last_step
        steps = self.steps[max(0, count - KEPT_STEPS) : count]
        ending: Ending = {
            "request": self.request,
            "steps": count,
            "tools": [tool_line(step.tools) for step in steps],
            "text": self.text_before if before_last_step else self.text,
        }
        failed = [tool_line(step.failed) for step in steps]
        return with_evidence(ending, failed, [todo.text for todo in self.todos])

    @property
    def is_stopped(self) -> bool:
        """With its task. A step to wrap up in may be asked of a task that has been stopped."""
        return bool(self.notes.stop if self.notes.last_step else self.task.notes.stop)

    @property
    def was_ended_by_guard(self) -> bool:
        """Or by the user, through us. Nothing of ours may then make it go on."""
        return bool(self.notes.stop or self.notes.last_step or self.task.notes.stop)

    @property
    def has_wrapped_up(self) -> bool:
        """It has answered in the step that the user gave it. News may still ask for another."""
        return 0 < self.notes.last_step == len(self.steps) and not self.steps[-1].tools

    @property
    def awaits_round(self) -> bool:
        """It has ended, and its goal opens the next."""
        goes_on = self.pursues_goal and not self.task.notes.stop
        return goes_on and self.end in goals.KEPT_AFTER

    @property
    def was_cut_short(self) -> bool:
        return bool(self.cut_short or self.notes.wrapped_at or self.task.notes.stop)

    def allowance_key(self, limit: Limit, currency: str = "") -> str:
        """Each session of a task has a streak and a session total of its own."""
        is_own = limit.scope in (Scope.STREAK, Scope.SESSION)
        return f"{limit.name}:{self.session}" if is_own else limit.allowed_as(currency)

    def allowance(self, counting: Counting) -> Mapping[str, int]:
        own = self.notes.allowance
        if tasks := self.task.notes.allowance:
            own = {**own, **tasks} | {
                limit.name: own.get(limit.name, 0) + tasks.get(self.allowance_key(limit), 0)
                for limit in METERED
                if limit.spans_turns and not limit.in_money
            }
        if self.root is None or not self.root.notes.allowance:
            return own
        roots = self.root.notes.allowance
        return {**own} | {
            limit.name: own.get(limit.name, 0) + roots.get(limit.name, 0)
            for limit in METERED
            if limit.shared(counting)
        }

    def admit_step(self) -> None:
        self.task.admitted.add(self)
        self.place_in_task = self.task.steps(self) + 1

    def start_step(self, time: float) -> None:
        self.progress.end_step()
        self.start_attempt(time)
        self.steps.append(Step(time))
        if self not in self.task.admitted:
            self.admit_step()
        self.task.admitted.discard(self)
        self.credit_steps(1)
        self.text, self.text_before = "", self.text
        self.call_numbers.clear()
        self.running.clear()

    def credit_steps(self, steps: int) -> None:
        task = self.task
        if task.session == self.session:
            task.own_steps += steps
        else:
            task.notes.delegated_steps = (task.notes.delegated_steps or 0) + steps
            self.notes.task = task.notes.opening
            self.notes.credited_steps = len(self.steps)

    def start_attempt(self, time: float) -> None:
        self._end_attempt(time)
        self.trace.append(self.spend())
        self.attempt, self.repeating, self.newest_cut_off = _Attempt(time), None, False

    def open_step(self, time: float) -> Step:
        """The step that runs. If dsh logged no start that we know, it starts here."""
        if len(self.steps) < max(1, self.admitted_steps):
            self.start_step(time)
            self.lacks_step_starts = True
        return self.steps[-1]

    def hear(self, response: Responded, time: float) -> None:
        attempt, step = self._open_attempt(time), self.steps[-1]
        for report in response.reports:
            usage = report.over(attempt.usage)
            change = usage.minus(attempt.usage) if attempt.usage else usage
            step.usage = step.usage.plus(change) if step.usage else change
            self.usage, attempt.usage = self.usage.plus(change), usage
        attempt.has_output |= response.has_output
        self.cut_off |= response.cut_off
        self.newest_cut_off |= response.cut_off
        if response.text is not None:
            self.text, self.lacks_usage = response.text, attempt.usage is None
            self.last_words = response.text.strip() or self.last_words
        if response.is_over:
            self._end_attempt(time)

    def hear_stream(self, streamed: Streamed, time: float, now: float) -> None:
        attempt = self._open_attempt(time)
        if self.responding_since is None:
            self.responding_since = now
        attempt.streams = attempt.streams or {}
        is_reasoning = streamed.kind.startswith("reasoning")
        stream = attempt.streams.setdefault(streamed.kind, Repetition(is_reasoning=is_reasoning))
        stream.feed(streamed.text)
        if stream.found is not None:
            self.repeating = stream.found

    def call(self, called: Called, time: float, now: float) -> None:
        self.open_step(time)
        call = self.running[called.id] = Call.of(called, time, now)
        self.add_tool(call.name, call.label)
        call.place = len(self.activity)
        self.activity.append(Act(len(self.steps), call.label, time))
        self.logged_calls += 1
        self.call_numbers[called.id] = self.logged_calls
        if called.parent and (program := self.running.get(called.parent)):
            program.has_nested_calls = True

    def take_result(self, returned: Returned, time: float) -> None:
        if call := self.running.pop(returned.id, None):
            act = self.activity[call.place]
            if returned.ran:
                result = Result.of(returned, is_command=call.is_command)
                repeats = self.progress.returned(call, result, time)
                self.activity[call.place] = call.ended(act, result, time, repeats)
                if result.has_failed:
                    self.steps[-1].failed += (call.name,)
            else:
                self.activity[call.place] = act._replace(state="denied")
                self.notes.deny(self.call_numbers[returned.id])
                self.cut_short = True

    def note_approval(self, approval: Approval, time: float, now: float) -> None:
        """The wait for it is no part of the call's own time."""
        for call_id, call in self.running.items():
            if not approval.outcome and call_id == approval.call_id:
                call.approval, call.asked = approval.id, time
            elif approval.outcome and call.approval == approval.id:
                call.approval, call.approved, call.since, call.is_slow = "", time, now, False
                if approval.outcome == "rejected" and time - call.asked >= QUICKEST_ANSWER_SECONDS:
                    self.refused_step = len(self.steps)

    def charge(self, charge: Charge) -> None:
        if charge.purpose == "judge":
            self.notes.judge_charges += (charge,)
        else:
            self.charges.append(charge)
            self.tally.add(charge)
        self.unbilled.append((charge, self.task))

    def add_tool(self, name: str, label: str) -> None:
        if self.steps:
            self.steps[-1].tools.append(name)
            self.steps[-1].labels.append(label)
        if self.steers:
            self.steers[-1].followed = True

    def finish(self, kind: str, detail: str, time: float) -> None:
        self._end_attempt(time)
        for step in self.steps if self.unreported_steps else ():
            if step.unreported and not step.lost_usage:
                self._charge_blank(step.started)
        if kind in ("aborted", "interrupted") and self.answered_calls is not None:
            # dsh logs the calls that a cancel kept from running as if they had run.
            for call in range(self.answered_calls + 1, self.logged_calls + 1):
                self.notes.deny(call)
        self.end, self.end_detail, self.ended, self.hold = kind, detail, time, None
        self.running.clear()
        self.held.clear()
        self.task.admitted.discard(self)
        self.progress.end_step()
        has_called = self.logged_calls or self.notes.unlogged_calls
        if self.is_goal_round and kind == "completed" and not has_called:
            self.progress.end_idle_round()
        self.trace.append(self.spend())

    def _open_attempt(self, time: float) -> _Attempt:
        since = self.responding_since
        self.open_step(time)
        if self.attempt is None:  # a retry after compaction has no event of its own
            self.start_attempt(time)
        self.responding_since = since
        assert self.attempt is not None
        return self.attempt

    def _end_attempt(self, time: float) -> None:
        attempt, self.attempt, self.responding_since = self.attempt, None, None
        if attempt is None:
            return
        step = self.steps[-1]
        self.response_ms = max(0, round((time - attempt.started) * 1000))
        if attempt.usage:
            self.charge(Charge(attempt.started, "step", self.provider, self.model, attempt.usage))
        step.lost_usage |= attempt.has_output and attempt.usage is None
        was_unreported, step.unreported = step.unreported, step.lost_usage or step.usage is None
        self.unreported_steps += step.unreported - was_unreported
        if step.lost_usage:  # else a retry may yet report it
            self._charge_blank(attempt.started)

    def _charge_blank(self, time: float) -> None:
        self.blanks.append(blank := Charge(time, "step", self.provider, self.model, Usage()))
        self.unbilled.append((blank, self.task))
