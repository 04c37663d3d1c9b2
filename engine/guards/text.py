"""Bounded, storable text out of whatever a log or a model produced."""

from typing import Any

GAP = "\n[…]\n"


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


def text_of(content: Any, most: int) -> str:
    """The text blocks of a message's content."""
    texts = [block["text"] for block in content if block["type"] == "text"]
    return clean("\n".join(texts), most)
