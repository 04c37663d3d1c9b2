"""Splits a file of JSON Lines, a JSON array or CSV into records, each with its line."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice

from dsh_guard.engine.phrases import Phrase, phrase

MOST_TITLE_ROWS = 20
Records = Iterator[tuple[int, object]]
_IN_CHINA = ["utf_8", "utf_16", "gb18030"]
"""Offered Windows-1252 as well, the library takes English text with Chinese labels for that."""
_SPACE = re.compile(r"[\s\ufeff]*")
_NOT_UTF_8 = phrase("This is not UTF-8 text. Save the file as UTF-8.")
_BAD_JSON = phrase("This is not valid JSON. Look for a missing quote, comma or bracket.")


class BadLine(Exception):
    def __init__(self, line: int, cause: Phrase) -> None:
        self.line, self.cause = line, cause


def looks_like_json(content: bytes) -> bool:
    return content[:4096].lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n").startswith((b"{", b"["))


def from_json(content: bytes) -> Records:
    """Objects one after another, or in one array."""
    try:
        text = _with_plain_lines(content.decode(json.detect_encoding(content)))
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise BadLine(line, _NOT_UTF_8) from None
    position, line = 0, 1

    def move(to: int) -> str:
        nonlocal position, line
        space = _SPACE.match(text, to)
        end = space.end() if space else to
        position, line = end, line + text.count("\n", position, end)
        return text[position : position + 1]

    decoder, is_array = json.JSONDecoder(), move(0) == "["
    ahead = move(position + is_array)
    while ahead != ("]" if is_array else ""):
        try:
            value, end = decoder.raw_decode(text, position)
        except (ValueError, RecursionError) as error:
            # In JSON Lines, a record that lacks its end fails only on the line after it.
            raise BadLine(getattr(error, "lineno", line) if is_array else line, _BAD_JSON) from None
        yield line, value
        if (ahead := move(end)) == ",":
            ahead = move(position + 1)
    if is_array and move(position + 1):
        raise BadLine(line, _BAD_JSON)


def from_csv(content: bytes, fit: Callable[[list[str]], int], *, in_chinese: bool) -> Records:
    """The header is the row that has the best `fit`. Empty cells and rows are left out."""
    from charset_normalizer import from_bytes

    encodings = _IN_CHINA if in_chinese else [*_IN_CHINA, "cp1252"]
    decoded = from_bytes(content, steps=200, cp_isolation=encodings).best()
    if decoded is None:
        raise BadLine(1, _NOT_UTF_8)
    text = _with_plain_lines(str(decoded))
    csv.field_size_limit(max(len(text), csv.field_size_limit()))
    headers = [
        (fit(cells), -number, delimiter)
        for delimiter in ",;\t"
        for number, line in enumerate(islice(io.StringIO(text), MOST_TITLE_ROWS))
        for cells in csv.reader([line], delimiter=delimiter, skipinitialspace=True)
    ]
    best, above, delimiter = max(headers, key=lambda one: one[:2], default=(0, 0, ""))
    if not best:
        raise BadLine(
            1,
            phrase(
                "There is no column named “text”. Name the columns in a row above the cases, and "
                "save a workbook as CSV."
            ),
        )
    rows = _rows(text, -above, delimiter)
    line, names = next(rows)
    names = [name.strip() for name in names]
    if twice := [name for name in names if name and names.count(name) > 1]:
        raise BadLine(line, phrase("Two columns are named “{name}”.", name=twice[0][:80]))
    for line, cells in rows:
        if "".join(cells[len(names) :]).strip():
            raise BadLine(
                line,
                phrase(
                    "This row has more cells than there are columns. Put quotes around text that "
                    "has “{sign}” in it.",
                    sign=delimiter,
                ),
            )
        record = {name: cell for name, cell in zip(names, cells, strict=False) if cell.strip()}
        if record and [cell.strip() for cell in cells] != names:
            yield line, record


def _rows(text: str, skipped: int, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    lines = islice(io.StringIO(text), skipped, None)
    reader = csv.reader(lines, delimiter=delimiter, strict=True, skipinitialspace=True)
    line = skipped + 1
    with suppress(csv.Error):
        for cells in reader:
            yield line, cells
            line = skipped + reader.line_num + 1
        return
    raise BadLine(
        line, phrase("A quoted cell does not end properly. Write each quote inside it twice.")
    )


def _with_plain_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")
