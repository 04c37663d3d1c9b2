"""What the Settings page's search finds."""

from dsh_guard.engine.phrases import Phrase, render
from dsh_guard.gui.widgets.words import say


def finds(text: str, *about: Phrase) -> bool:
    """Every word must be there, in the window's language or in English."""
    whole = " ".join(write(words) for words in about for write in (say, render)).casefold()
    return all(word in whole for word in text.casefold().split())
