"""Bounded, storable text out of whatever a log or a model produced."""

GAP = "\n[…]\n"
KEPT_TEXT_CHARS = 20_000


def clip(text: str, most: int) -> str:
    """Keep `most` characters, half from each end. Clipping twice is like clipping once."""
    if len(text) <= most:
        return text
    return text[: most // 2] + GAP + text[most // 2 - most :]


def clean(value: object, most: int = 200) -> str:
    """`value` if it is text, bounded and with no lone surrogate; otherwise nothing."""
    if not isinstance(value, str):
        return ""
    if value.isascii() and len(value) <= most:
        return value
    return clip(value, most).encode(errors="replace").decode()


def one_line(text: str, most: int) -> str:
    """The beginning of `text`, on one line of at most `most` characters."""
    line = clean(" ".join(text[: 4 * most].split()), 4 * most)
    return line if len(line) <= most else line[: most - 1] + "…"
