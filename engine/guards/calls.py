"""What is kept of a tool call: a short label, and fingerprints that tell when it is made again.

A fingerprint is Python's own `hash`. It is compared within one process, and never stored.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

from dsh_guard.engine.events.text import one_line
from dsh_guard.engine.events.values import Called
from dsh_guard.engine.guards.edits import Edit, edit_in
from dsh_guard.engine.guards.results import Result

LABEL_CHARS = 80
_SUBJECTS = (
    "pattern",
    "path",
    "command",
    "file_path",
    "url",
    "queries",
    "questions",
    "plan",
    "job_id",
    "name",
    "objective",
    "description",
    "title",
    "action",
)
_REWORDED = ("description", "justification")
_QUESTIONS = ("ask_user_question", "exit_plan_mode")
_PIPED = re.compile(r"\| *(?i:tail|head|tee|select)\b")
_COUNTS_ROUNDS = "get_goal"
_COMMANDS = ("bash", "pwsh", "job_output")


class Act(NamedTuple):
    """A call as people see it.

    `result` is one line of an error or of a command's output. Of any other result, which may
    be a file's contents, only the number of `lines` is kept.
    """

    step: int
    label: str
    started: float
    state: Literal["running", "done", "failed", "denied"] = "running"
    seconds: float = 0
    repeats: bool = False
    result: str = ""
    lines: int = 0


@dataclass(slots=True)
class Call:
    """One that runs. `arguments` is None if an older bridge did not send them."""

    name: str
    label: str
    arguments: int | None
    started: float
    since: float
    """On the steady clock."""
    edit: Edit | None = None
    is_command: bool = False
    is_piped: bool = False
    """Its exit code is then that of `tail` or the like, and hides a failure."""
    sleeps: bool = False
    place: int = 0
    """In its turn's activity."""
    has_nested_calls: bool = False
    is_slow: bool = False
    approval: str = ""
    """Names the user's approval, while the call waits for it."""
    asked: float = 0
    approved: float = 0

    @property
    def asks_user(self) -> bool:
        return bool(self.approval) or self.name in _QUESTIONS

    @staticmethod
    def of(called: Called, time: float, now: float) -> "Call":
        name, given = called.name, called.arguments
        if not isinstance(given, dict):
            arguments = None if given is None else hash(repr(given))
            return Call(name, name, arguments, time, now, is_command=name in _COMMANDS)
        compared = [
            pair
            for pair in given.items()
            if pair[0] not in _REWORDED and "timeout" not in pair[0].lower()
        ]
        label = f"{name}: {subject}" if (subject := _subject(given)) else name
        # str_replace_editor has a `command` too, but what it returns is a file's contents.
        is_command = name in _COMMANDS or ("command" in given and "path" not in given)
        arguments = hash(repr(sorted(compared)))
        call = Call(name, label, arguments, time, now, edit_in(given), is_command)
        if isinstance(command := given.get("command"), str):
            call.is_piped, call.sleeps = bool(_PIPED.search(command)), "sleep" in command.lower()
        return call

    def has_edited(self, result: Result) -> bool:
        return self.edit == "sure" or (self.edit is not None and not result.has_failed)

    def is_wait(self, result: Result) -> bool:
        """Asked of one that took long. A slow test has something to say."""
        is_silent = self.is_command and not result.last_line()
        return not result.has_failed and (is_silent or self.sleeps)

    def ended(self, act: Act, result: Result, time: float, repeats: bool) -> Act:
        seconds, text = round(max(0, time - (self.approved or self.started)), 2), result.text
        if result.has_failed:
            return Act(*act[:3], "failed", seconds, repeats, error_line(result))
        if self.is_command:
            last = one_line(result.last_line(), LABEL_CHARS)
            return Act(*act[:3], "done", seconds, repeats, last)
        return Act(*act[:3], "done", seconds, repeats, "", text.count("\n") + bool(text))

    def fingerprints(self, result: Result) -> tuple[int, int | None]:
        """Of the call with its result, and of its error if it failed with an error text.

        A Code Mode program is known by its nested calls and its result, however it is worded.
        """
        if self.name == _COUNTS_ROUNDS:
            result = result._replace(text="")
        text, error = result.compared(may_have_failed=self.is_piped)
        whole = hash((self.name, not self.has_nested_calls and self.arguments, text))
        return whole, hash((self.name, error)) if error else None


def error_line(result: Result) -> str:
    return one_line(result.cause(), LABEL_CHARS)


def _subject(arguments: Mapping[str, object]) -> str:
    for key in _SUBJECTS:
        subject = arguments.get(key)
        if isinstance(subject, list) and subject:
            subject = subject[0].get("question") if isinstance(subject[0], dict) else subject[0]
        if isinstance(subject, str) and subject:
            if key.endswith("path") and len(subject) > LABEL_CHARS:  # its end tells most
                subject = "…" + subject[1 - LABEL_CHARS :]
            return one_line(subject, LABEL_CHARS)
    return ""
