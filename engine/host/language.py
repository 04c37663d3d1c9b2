"""Sentences for dsh's page, in the window's language. The engine has no Qt to translate them."""

import locale
from functools import cache
from xml.etree import ElementTree

from dsh_guard import resources
from dsh_guard.engine import records
from dsh_guard.engine.home import Home
from dsh_guard.engine.phrases import Phrase, render


def say(home: Home, said: Phrase) -> str:
    """If no window has ever opened on this home, it goes by the system's locale."""
    window = records.WINDOW.read(home)
    chosen = [name for name in map(window.get, ("language", "shown_in")) if name in ("en", "zh")]
    language = next(iter(chosen), None) or locale.setlocale(locale.LC_CTYPE)
    catalogue = _chinese() if language.startswith(("zh", "Chinese")) else {}
    return render(said, lambda template: catalogue.get(template) or template)


@cache
def _chinese() -> dict[str | None, str | None]:
    catalogue = ElementTree.parse(resources.FOLDER / "translations" / "zh_CN.ts")
    messages = catalogue.iter("message")
    return {message.findtext("source"): message.findtext("translation") for message in messages}
