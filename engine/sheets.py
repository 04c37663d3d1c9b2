"""CSV that a spreadsheet opens as it is meant."""

import csv
import io
from collections.abc import Iterable

_FORMULA = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def encoded(names: Iterable[str], rows: Iterable[Iterable[object]]) -> bytes:
    """Excel reads UTF-8 only after a BOM, and takes some first characters for a formula."""
    text = io.StringIO()
    csv.writer(text).writerows([names, *(map(_inert, row) for row in rows)])
    return text.getvalue().encode("utf-8-sig")


def _inert(cell: object) -> object:
    if isinstance(cell, float):  # never with an exponent
        return f"{cell:.12f}".rstrip("0")
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(_FORMULA) else cell
