"""Whether a tool call visibly changes files, as far as its arguments and its result tell."""

import re
from collections.abc import Mapping
from typing import Literal

from dsh_guard.engine.events.values import Returned

Way = Literal["file tool", "shell", "script"]
"""A script is one that the command itself spells out, as `python -c` does."""

_NEW_TEXT = ("content", "new_string", "new_str", "file_text")
"""The arguments in which dsh's file tools are given new text."""
_IN_SHELL = re.compile(
    r"""\b(?:(?:sed|perl)[ ]+-\w*i | patch[ ])
    | \bgit[ ]+(?:apply|bisect|checkout|revert|stash|switch)
    | \b(?i:(?:set|add)-content | new-item[ ][^|;]{0,200}-value | file\]::(?:write|append)all)
    | (?: \b(?:tee[ ] | (?i:out-file))
        | (?:\b(?:cat|echo|printf)[ ][^|;&>]{0,500}+(?<![ ][2*]) | ["'](?:@[ ]*|[ ]+)) >>?+[ ]*+
      ) (?!&|/dev/|(?i:\$null|nul\b)|[^|;&\n]{0,200}\.log\b)  # keeping a log is no edit""",
    re.VERBOSE,
)
_IN_SCRIPT = re.compile(
    r"""\b(?:write_(?:text|bytes)\(|writeFile(?:Sync)?\(|open\([^()]{0,200}, *["'][wa]b?["'])"""
)
_SCRIPT_THREW = re.compile(r'File "<(?:stdin|string)>"|\[(?:eval|stdin)\]:\d')


def way_of(arguments: Mapping[str, object]) -> Way | None:
    if not arguments.keys().isdisjoint(_NEW_TEXT):
        return "file tool"
    if not isinstance(command := arguments.get("command"), str):
        return None
    if _IN_SHELL.search(command):
        return "shell"
    return "script" if _IN_SCRIPT.search(command) else None


def has_edited(way: Way | None, result: Returned) -> bool:
    """A command's failure is mostly that of the test that follows its edit."""
    match way:
        case None:
            return False
        case "file tool":
            return not result.is_error
        case "shell":
            return True
        case "script":
            return not _SCRIPT_THREW.search(result.text)
