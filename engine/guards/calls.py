"""What is kept of a tool call: a short label, and fingerprints that tell when it is made again.

A fingerprint is Python's own `hash`. It is compared within one process, and never stored.
"""

import re
from dataclasses import dataclass

from dsh_guard.engine.events.text import KEPT_TEXT_CHARS, one_line
from dsh_guard.engine.events.values import Called, Returned

LABEL_CHARS = 80
_SUBJECTS = ("command", "file_path", "pattern", "url", "job_id", "name", "objective", "description")
_REWORDED = ("description", "justification")
_EXIT_CODE = re.compile(r"\[exit code: -?[1-9]\d*\]\s*\Z")
_NO_ERROR_TEXT = re.compile(r"(?:\s|\(no output\)|\[stderr\])*")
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


@dataclass(slots=True)
class Call:
    """One that runs. `arguments` is None if an older bridge did not send them."""

    name: str
    label: str
    arguments: int | None
    started: float
    since: float
    """On the steady clock."""
    has_nested_calls: bool = False
    is_slow: bool = False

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
                label = f"{name}: {one_line(subject, LABEL_CHARS)}"
                break
        return Call(name, label, hash(repr(sorted(compared))), time, now)

    def fingerprints(self, result: Returned) -> tuple[int, int | None]:
        """Of the call with its result, and of its error if it failed with an error text.

        A Code Mode program is known by its nested calls and its result, however it is worded.
        """
        text, error = _without_times(result.text), None
        exit_code = _EXIT_CODE.search(text, max(0, len(text) - 40))
        if result.is_error or exit_code:
            words = text[: exit_code.start()] if exit_code else text
            error = None if _NO_ERROR_TEXT.fullmatch(words) else hash((self.name, words))
        return hash((self.name, not self.has_nested_calls and self.arguments, text)), error


def error_line(result: Returned) -> str:
    """The end of an error mostly names its cause."""
    words = _EXIT_CODE.sub("", result.text[-1000:]).strip()
    return one_line(words.rpartition("\n")[2], LABEL_CHARS)


def _without_times(text: str) -> str:
    """The middle of a very long text is compared as it is, since the bridge sends only a hash."""
    if len(text) <= 2 * KEPT_TEXT_CHARS:
        return _TIMES.sub("0s", text)
    head, tail = text[:KEPT_TEXT_CHARS], text[-KEPT_TEXT_CHARS:]
    return _without_times(head) + text[KEPT_TEXT_CHARS:-KEPT_TEXT_CHARS] + _without_times(tail)
