"""Sentences for dsh's page, in the window's language. The engine has no Qt to translate them."""

from functools import cache
from xml.etree import ElementTree

from dsh_guard import resources
from dsh_guard.engine import region
from dsh_guard.engine.home import Home
from dsh_guard.engine.phrases import Phrase, render


def say(home: Home, said: Phrase) -> str:
    catalogue = _chinese() if region.language(home) == "zh" else {}
    return render(said, lambda template: catalogue.get(template) or template)


@cache
def _chinese() -> dict[str | None, str | None]:
    catalogue = ElementTree.parse(resources.FOLDER / "translations" / "zh_CN.ts")
    messages = catalogue.iter("message")
    return {message.findtext("source"): message.findtext("translation") for message in messages}
