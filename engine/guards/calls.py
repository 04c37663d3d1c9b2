"""What is kept of a tool call: a short label, and fingerprints that tell when it is made again.

A fingerprint is Python's own `hash`. It is compared within one process, and never stored.
"""

import re
from dataclasses import dataclass
from typing import Literal, NamedTuple

from dsh_guard.engine.events.text import KEPT_TEXT_CHARS, one_line
from dsh_guard.engine.events.values import Called, Returned

LABEL_CHARS = 80
_SUBJECTS = (
    "command",
    "file_path",
    "pattern",
    "url",
    "job_id",
    "name",
    "objective",
    "description",
    "action",
)
_REWORDED = ("description", "justification")
_WRITTEN = ("content", "new_string", "new_str", "file_text")
"""The arguments in which dsh's file tools are given new text."""
_EXIT_CODE = re.compile(r"\[(?:exit code:|Command finished with exit code) -?[1-9]\d*\]\s*\Z")
_SUCCEEDED = "[Command finished with exit code 0]"
"""The shell of dsh's Minimal mode says this too."""
_NO_ERROR_TEXT = re.compile(r"(?:\(no output\)|\[stderr\]|[\W\d])*+")
_EDITS = re.compile(
    r"\b(?:(?:sed|perl) +-\w*i|(?:cat|echo|printf) [^|;&>]{0,500}+>>? *(?![ &]|/dev/)|tee |patch "
    r"|git +(?:apply|bisect|checkout|revert|stash|switch)|(?:Set|Add)-Content|Out-File)"
)
_SCRIPT_WRITES = re.compile(
    r"""\b(?:write_(?:text|bytes)\(|writeFile(?:Sync)?\(|open\([^()]{0,200}, *["'][wa]b?["'])"""
)
_AFTER_SCRIPT = re.compile(r'\n[A-Z]{1,10}\n+\w|\)" *(?:;|&&) *\w')
# What differs with each run of one failing command: ids, addresses, and the names of scratch files.
_ACCIDENTS = re.compile(
    r"\b(?:[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}|0x[0-9a-fA-F]{8,}"
    r"|(?:node:|(?i:pid)[ =:]+|pytest-)\d+|\d{4}-\d\d-\d\dT\d\d[_-][\d_-]+)"
)
_FOLDERS = re.compile(r"""(?<![^\s"'])(?:[A-Za-z]:)?(?:[/\\][^\s/\\]+)+[/\\](?=\S)""")
_QUESTIONS = ("ask_user_question", "exit_plan_mode")
_COUNTS_ROUNDS = "get_goal"
_UNIT = r" ?(?:[nµum]?s|(?:milli)?sec(?:ond)?s?|m|min(?:ute)?s?|h|hours?|毫?秒|分钟?|小时)(?![a-z])"
# It begins with a plain digit, which lets the search pass over all other text quickly.
_TIMES = re.compile(
    rf"""[0-9](?<![0-9.A-SU-Za-z][0-9])(?:
        (?<!:[0-9])[0-9]?(?::[0-5][0-9]){{1,2}}(?:[.,][0-9]+)?(?![0-9])  # 14:03:59.120
      | [0-9]*+(?:[.,][0-9]+)?{_UNIT.replace(" ", "[ ]")}
        (?:[ ]?[0-9]++(?:[.,][0-9]+)?{_UNIT.replace(" ", "[ ]")})*  # 1.37s, 2m 5s
      | (?:(?<=_ms[ =][0-9])|(?<=_ms:[ ][0-9])|(?<=[Mm]s":[ ][0-9])|(?<=[Mm]s":[0-9]))[0-9.]*
    )""",
    re.VERBOSE,
)


class Act(NamedTuple):
    """A call as people see it.

    `result` is the last line of an error or of a command's output. Of any other result, which may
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
    edits: bool = False
    """A command that changes files and then fails as before has still tried something new."""
    writes: bool = False
    """It is a file tool's, with new text."""
    is_command: bool = False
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
            return Call(name, name, None if given is None else hash(repr(given)), time, now)
        compared = [
            pair
            for pair in given.items()
            if pair[0] not in _REWORDED and "timeout" not in pair[0].lower()
        ]
        label = name
        for key in _SUBJECTS:
            if isinstance(subject := given.get(key), str) and subject:
                if key == "file_path" and len(subject) > LABEL_CHARS:  # its end tells most
                    subject = "…" + subject[1 - LABEL_CHARS :]
                label = f"{name}: {one_line(subject, LABEL_CHARS)}"
                break
        command = given.get("command")
        edits = isinstance(command, str) and _edits_files(command)
        writes = not given.keys().isdisjoint(_WRITTEN)
        return Call(
            name, label, hash(repr(sorted(compared))), time, now, edits, writes, bool(command)
        )

    def ended(self, act: Act, result: Returned, time: float, repeats: bool) -> Act:
        seconds, text = round(max(0, time - (self.approved or self.started)), 2), result.text
        if not result.ran:
            return act._replace(state="denied")
        if result.is_error or _exit_code(text):
            return Act(*act[:3], "failed", seconds, repeats, error_line(result))
        if self.is_command:
            last = text.removesuffix(_SUCCEEDED)[-2 * LABEL_CHARS :].rstrip().rpartition("\n")[2]
            return Act(*act[:3], "done", seconds, repeats, one_line(last, LABEL_CHARS))
        return Act(*act[:3], "done", seconds, repeats, "", text.count("\n") + bool(text))

    def fingerprints(self, result: Returned) -> tuple[int, int | None]:
        """Of the call with its result, and of its error if it failed with an error text.

        A Code Mode program is known by its nested calls and its result, however it is worded.
        """
        text, error = "" if self.name == _COUNTS_ROUNDS else _without_times(result.text), None
        exit_code = _exit_code(text)
        if result.is_error or exit_code:
            words = text[: exit_code.start()] if exit_code else text
            words = _ACCIDENTS.sub("", words)
            text = words + (exit_code[0] if exit_code else "")
            if not (self.edits or _NO_ERROR_TEXT.fullmatch(words)):
                error = hash((self.name, words))
        return hash((self.name, not self.has_nested_calls and self.arguments, text)), error


def error_line(result: Returned) -> str:
    """The end of an error mostly names its cause."""
    words = _EXIT_CODE.sub("", result.text[-1000:]).strip()
    return one_line(_FOLDERS.sub("", words.rpartition("\n")[2]), LABEL_CHARS)


def _edits_files(command: str) -> bool:
    """A script that fails may not have come to its write, so it counts only before a command."""
    written = _SCRIPT_WRITES.search(command)
    return bool(
        _EDITS.search(command) or (written and _AFTER_SCRIPT.search(command, written.end()))
    )


def _exit_code(text: str) -> re.Match[str] | None:
    return _EXIT_CODE.search(text, max(0, len(text) - 50))


def _without_times(text: str) -> str:
    """The middle of a very long text is compared as it is, since the bridge sends only a hash."""
    if len(text) <= 2 * KEPT_TEXT_CHARS:
        return _TIMES.sub("0s", text)
    head, tail = text[:KEPT_TEXT_CHARS], text[-KEPT_TEXT_CHARS:]
    return _without_times(head) + text[KEPT_TEXT_CHARS:-KEPT_TEXT_CHARS] + _without_times(tail)
