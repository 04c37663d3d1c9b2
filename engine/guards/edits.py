"""Whether a tool call visibly changes files, as far as its arguments tell."""

import re
from collections.abc import Mapping
from typing import Literal

Edit = Literal["sure", "unless it fails"]
"""A command that edits and then fails has mostly failed in the test that follows its edit."""

_NEW_TEXT = ("content", "new_string", "new_str", "file_text")
"""The arguments in which dsh's file tools are given new text."""
_IN_PLACE = re.compile(
    r"\b(?:(?:sed|perl) +(?:-\w+ +){0,4}(?:-\w*i|--in-place)|patch "
    r"|git +(?:apply|bisect|checkout|revert|stash|switch)"
    r"|(?i:new-item [^|;]{0,200}-value|file\]::(?:write|append)all))"
)
_WORDS = r"""(?:\\["']|[^|;&>"']|"(?:\\"|[^"]){0,2000}+"|'[^']{0,2000}+'){0,500}+"""
# Sending a program's output to a file is no edit, so only text that the command gives counts.
_TO_FILE = re.compile(
    rf"""(?: \b(?:tee | (?i:(?:set|add)-content|out-file))[ ]
           | (?: \b(?:cat|echo|printf|(?<=-)replace)[ ]{_WORDS} | ["']@[ ]*
               | (?:\A|[;\n])[ ]*+(?:"[^"\n]*+"|'[^'\n]*+')[ ]*  # PowerShell prints a bare string
             ) (?<![ ][2*]) >>?+
    ) [ ]*+ (?:-\w+[ ]+)*+ (?! & | /dev/ | (?i:\$null|nul\b) | [^\s|;&]{{0,200}}\.log(?![\w.]))""",
    re.VERBOSE,
)
_IN_SCRIPT = re.compile(
    r"\b(?:write_(?:text|bytes)\(|writeFile(?:Sync)?\("
    r"""|open\((?:[^()]{0,200}, *)?(?:mode=)?["'][wa]b?["'][,)])"""
)
"""Of one that the command itself spells out, as `python -c` does."""
_HERE_TEXT = re.compile(r"""<< *["']?[A-Z]|@["']\r?\n""")
_AFTER_HERE_TEXT = re.compile(
    r"""(?:\n[A-Z_]{1,20}\n|<<\S{1,22} *(?:;|&&)|\n["']@ *\|[^;\n]{0,100}[;\n])\s*+\S"""
)
_AFTER_QUOTES = re.compile(r"""[);\n]["'] *(?:;|&&|\n)\s*+\S""")


def edit_in(arguments: Mapping[str, object]) -> Edit | None:
    if not arguments.keys().isdisjoint(_NEW_TEXT):
        return "unless it fails"
    if not isinstance(command := arguments.get("command"), str):
        return None
    if _IN_PLACE.search(command) or _TO_FILE.search(command):
        return "sure"
    if _IN_SCRIPT.search(command):  # alone, it may have failed before it came to its write
        followed = _AFTER_HERE_TEXT if _HERE_TEXT.search(command) else _AFTER_QUOTES
        return "sure" if followed.search(command) else "unless it fails"
    return None
