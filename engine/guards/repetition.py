"""Notices when streamed reasoning or text has collapsed into repeating itself.

The text is cut into sentences. A collapse is a long run of them with nothing new, that says its
few distinct ones several times over, and has prose among them. Text with no sentence ends is
checked for an exact period instead. The result does not depend on how the stream was chunked.
"""

import re

from dsh_guard.engine.events.text import one_line
from dsh_guard.engine.events.values import LONG_STREAM_CHARS

REPEATS = 3
"""How often a passage must come again after its first time."""
_LONGEST_SENTENCE = 2000
_LONGEST_ITEM = 1000
_KEPT_SENTENCES = 5000
_KEPT_UNBROKEN_CHARS = 40_000
_QUOTED_CHARS = 60
# The next sentence's first character is needed, to know that this one's ending is complete.
_END = re.compile(r"(?:\n|[.!?](?=[\sA-Z])|[。！？，；।؟۔](?![。！？，；।؟۔]))\s*+(?=\S)")
# Models also put a fence at the end of a line of prose, of a list item or of code.
_FENCE = re.compile(r"(`{3,}+(?!.*`)|~{3,})|(?:[^`]|`(?!``))*+(`{3,})[\w+#-]*\Z")
_DATA_LINE = re.compile(r"""[|{]|"(?![^"]*" [A-Za-z])|\[(?![A-Za-z]{2}|[^\x00-\x7f]|\d+\] \w)""")
_ITEM = re.compile(r"[-*+•] |\d+(?:[.)](?!\d)|、)|[#\]}]|<(?!/?think|/?[｜|])")
_FULL_STOP = re.compile(r"[.!?。！？।؟۔]\s*\Z|\n\s*\n")
_SENTENCE = re.compile(r"[^|\t]*[.!?。！？，；।؟۔]\s*")
_CODE_OR_DATA = re.compile(r"""[{}\[\];=|\t"]|,\S|\w\(|\b(?i:true|false|null|none|nan|n/a)\b""")
_SEPARATOR = re.compile(r"[\s,;|]")


class Repetition:
    """An answer may be a long list, column or listing of equal lines. Reasoning has no such use."""

    def __init__(self, *, is_reasoning: bool = False) -> None:
        self._is_reasoning = is_reasoning
        self.found: str | None = None
        """A short quotation of what repeats."""
        self._pending = ""
        self._fence = ""
        self._starts_line = True
        self._is_indented = False
        self._is_data = False
        self._item_chars_left = 0
        self._seen: set[int] = set()
        self._run: set[int] = set()
        self._run_chars = self._distinct_chars = 0
        self._unbroken = ""

    def feed(self, more: str) -> None:
        text, start = self._pending + more, 0
        while self.found is None:
            furthest = start + _LONGEST_SENTENCE
            if end := _END.search(text, start, furthest):
                stop = end.end()
            elif len(text) >= furthest:
                stop = furthest
            else:
                break
            self._take(text[start:stop], is_whole=end is not None)
            start = stop
        self._pending = "" if self.found is not None else text[start:]

    def _take(self, piece: str, *, is_whole: bool) -> None:
        words = piece.rstrip()
        _, newline, indent = piece[len(words) :].rpartition("\n")
        if self._starts_line:
            self._begin_line(words)
        if (fence := _FENCE.match(words)) and (self._starts_line if fence[1] else newline):
            self._pass_fence(fence[1] or fence[2])
        if is_whole:
            self._unbroken = ""
            is_row = (self._starts_line or bool(newline)) and not _FULL_STOP.search(piece)
            self._count(words, len(piece), is_row=is_row)
        elif not (self._fence or self._is_data):
            self._unbroken = self._unbroken[-_KEPT_UNBROKEN_CHARS:] + piece
            self._look_for_period()
        if not is_whole:
            self._is_new(words)
        self._item_chars_left -= len(piece)
        self._starts_line, self._is_indented = is_whole and bool(newline), len(indent) > 1

    def _begin_line(self, words: str) -> None:
        self._is_data = bool(_DATA_LINE.match(words))
        is_item = self._is_indented or _ITEM.match(words)
        self._item_chars_left = _LONGEST_ITEM if is_item else 0

    def _pass_fence(self, fence: str) -> None:
        if not self._fence:
            self._fence = fence
        elif fence.startswith(self._fence):
            self._fence = ""
        self._item_chars_left = _LONGEST_ITEM

    def _is_new(self, words: str) -> bool:
        """Anything new ends the run, also in a table or in code."""
        if hash(words) in self._seen:
            return False
        if len(self._seen) >= _KEPT_SENTENCES:
            self._seen.clear()
        self._seen.add(hash(words))
        self._run.clear()
        self._run_chars = self._distinct_chars = 0
        return True

    def _count(self, words: str, chars: int, *, is_row: bool) -> None:
        if self._is_new(words):
            return
        self._run_chars += chars
        if hash(words) not in self._run:
            self._run.add(hash(words))
            self._distinct_chars += chars
        is_long = self._run_chars >= max(LONG_STREAM_CHARS, REPEATS * self._distinct_chars)
        is_listed = self._fence or self._item_chars_left > 0 or (is_row and len(self._run) > 1)
        is_structured = self._is_data or (is_listed and not self._is_reasoning)
        if is_long and not is_structured and _is_prose(words):
            self.found = one_line(words, _QUOTED_CHARS).rstrip(".。")

    def _look_for_period(self) -> None:
        text = self._unbroken
        ending = text[-200:]
        period = len(text) - len(ending) - text.rfind(ending, 0, -1)
        span = max(LONG_STREAM_CHARS, (REPEATS + 1) * period)
        if span > len(text) or text[-span:-period] != text[period - span :]:
            return
        unit = text[-period:]
        if unit.isspace() or not _SEPARATOR.search(unit) or _is_prose(unit * 2):
            self.found = one_line(ending, _QUOTED_CHARS)


def _is_prose(words: str) -> bool:
    """Mostly letters, in any script, and not shaped like code or a row of data."""
    letters, marks = sum(map(str.isalpha, words)), len(words) - words.count(" ")
    is_plain = _SENTENCE.fullmatch(words) or not _CODE_OR_DATA.search(words)
    return letters > 0 and 2 * letters >= marks and bool(is_plain)
