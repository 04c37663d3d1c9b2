"""Reads what a tool returned: whether it failed, which line tells most, and what to compare."""

import re
from itertools import chain, filterfalse
from typing import NamedTuple

from dsh_guard.engine.events.text import KEPT_TEXT_CHARS
from dsh_guard.engine.events.values import Returned

_FAILED = re.compile(
    r"""(?: \[(?:(?:status:[ ]\w+,[ ])?exit[ ]code: | Command[ ]finished[ ]with[ ]exit[ ]code)
              [ ]-?[1-9]\d*\]
          | \[(?:status:[ ]failed|killed[ ]by[ ]signal|timed[ ]out[ ]after)[^\]]*\]
          | The[ ]persistent[ ](?<!code[ ]0\]\nThe[ ]persistent[ ])\w+[ ]shell[ ]was[ ]reset;.*
    )\s*\Z""",
    re.VERBOSE,
)
"""How dsh's shells and jobs end the text of a failure. To dsh it is no error."""
_FAILED_CHARS = 200
_TIMED_OUT = "Your command timed out"
_NO_ERROR_TEXT = re.compile(
    r"(?:\(no (?:new )?output\)|\[(?:stderr|shell exited: code \d+)\]|[\W\d])*+"
)
_TELLING_CHARS = 1500
_SAYS_NOTHING = re.compile(
    r"\W*\Z|\(no (?:new )?output\)|\[(?:stderr\]|status: |Command finished|sandbox: escalation)"
    r"|\[shell exited: code 0|The persistent \w+ shell was reset"
    r"|\s+at \S|Node\.js v\d|Check the spelling of the name"
)
_NAMES_FAULT = re.compile(
    r"\W*(?:[\w.]*(?:Error|Exception)(?::| \[|\s*\Z)|(?:\S+: )?(?:fatal|error)[:\[]"
    r"|npm error Missing|fail [1-9]|Found \d+ error)"
    r"|.*\b(?:[1-9]\d* failed|command not found|No such file)\b"
)
_COLOURS = re.compile(r"\x1b\[[\d;]*[A-Za-z]")
_FOLDERS = re.compile(r"""(?<![^\s"'])(?:[A-Za-z]:)?(?:[/\\][^\s/\\]+)+[/\\](?=\S)""")
_PREAMBLE = re.compile(r"\AError: code run failed \(exception\): ")
# PowerShell quotes the command under an error. Version 5.1, which Windows has, then adds two codes.
_QUOTED_COMMAND = r"(?:At line:|所在位置 行:)\d+ .{0,30}\n\+ .*\n\+ +~+|Line \|\r?\n.*\n +\| +~+"
_ERROR_CODES = re.compile(r"\+ CategoryInfo +: (?:.*\n){1,4} *\+ FullyQualifiedErrorId.*+\n?.*+\Z")
# What differs with each run of one failing command: ids, addresses, and the names of scratch files.
_ACCIDENTS = re.compile(
    r"\b(?:[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}|0x[0-9a-fA-F]{8,}"
    r"|(?:node:|(?i:pid)[ =:]+|pytest-)\d+|\d{4}-\d\d-\d\dT\d\d[_-][\d_-]+"
    rf"|\d+\) panicked|{_QUOTED_COMMAND})"
)
# 分 alone is a minute only before seconds: it also begins words such as 分片, and means points.
_UNIT = (
    r"[ ]?(?:[nµum]?s|(?:milli)?sec(?:ond)?s?|m|min(?:ute)?s?|h|hours?"
    r"|毫?秒|分钟|分(?=[ ]?[0-9.]+[ ]?秒)|小时)(?![a-z])"
)
# It begins with a plain digit, which lets the search pass over all other text quickly.
_TIMES = re.compile(
    rf"""[0-9](?<![0-9.A-SU-Za-z][0-9])(?:
        (?<!:[0-9])[0-9]?(?::[0-5][0-9]){{1,2}}(?:[.,][0-9]+)?(?![0-9])  # 14:03:59.120
      | [0-9]*+(?:[.,][0-9]+)?{_UNIT}(?:[ ]?[0-9]++(?:[.,][0-9]+)?{_UNIT})*  # 1.37s, 2m 5s
      | (?:(?<=_ms[ =][0-9])|(?<=_ms:[ ][0-9])|(?<=[Mm]s":[ ][0-9])|(?<=[Mm]s":[0-9]))[0-9.]*
    )""",
    re.VERBOSE,
)


class Result(NamedTuple):
    """`mark` ends the text of a command that failed. Any other tool's text may be a file's."""

    text: str
    is_error: bool
    mark: str

    @staticmethod
    def of(returned: Returned, *, is_command: bool) -> "Result":
        text = returned.text
        found = is_command and _FAILED.search(text, max(0, len(text) - _FAILED_CHARS))
        return Result(text, returned.is_error, found[0] if found else "")

    @property
    def has_failed(self) -> bool:
        return self.is_error or bool(self.mark)

    def compared(self, *, may_have_failed: bool) -> tuple[str, str | None]:
        """Its text without what differs from run to run, and its error text if it has one."""
        words = _without_times(self.text.removesuffix(self.mark))
        if self.has_failed or may_have_failed:
            words = _ACCIDENTS.sub("", words)
        is_error_text = self.has_failed and not _NO_ERROR_TEXT.fullmatch(words)
        return words + self.mark, words if is_error_text else None

    def cause(self) -> str:
        """dsh's own errors begin with their cause, and those of a command mostly end with it."""
        if self.mark and not self.text.startswith(_TIMED_OUT):
            line = self.last_line()
        else:
            line = _PREAMBLE.sub("", self.text[:_TELLING_CHARS].lstrip().partition("\n")[0])
        return _FOLDERS.sub("", line)

    def last_line(self) -> str:
        """Of those that a command itself printed. If it failed, the last that names a fault."""
        text = _COLOURS.sub("", self.text.removesuffix(self.mark)[-_TELLING_CHARS:]).rstrip()
        if codes := _ERROR_CODES.search(text):
            text = re.sub(_QUOTED_COMMAND, "", text[: codes.start()])
            _, named, message = text.rpartition("FullyQualifiedErrorId :")[2].rpartition(" : ")
            if named:
                return message.partition("\n")[0]
        lines = text.split("\n")[::-1]
        faults = filter(_NAMES_FAULT.match, lines if self.mark else ())
        return next(chain(faults, filterfalse(_SAYS_NOTHING.match, lines)), "")


def _without_times(text: str) -> str:
    """The middle of a very long text is compared as it is, since the bridge sends only a hash."""
    if len(text) <= 2 * KEPT_TEXT_CHARS:
        return _TIMES.sub("0s", text)
    head, tail = text[:KEPT_TEXT_CHARS], text[-KEPT_TEXT_CHARS:]
    return _without_times(head) + text[KEPT_TEXT_CHARS:-KEPT_TEXT_CHARS] + _without_times(tail)
