"""The wordings that the two prompts have had, so that an earlier one can be restored."""

import time
from typing import TypedDict

from dsh_guard.engine import records
from dsh_guard.engine.home import Home
from dsh_guard.engine.settings.schema import JUDGE_PROMPT, OPTIONS, STEER_TEXT, Values

KEPT_VERSIONS = 100


class Version(TypedDict):
    text: str
    since: float


def versions(home: Home, key: str) -> list[Version]:
    """Newest first. The built-in wording is not among them."""
    found: list[Version] = records.PROMPTS.read(home).get(key, [])
    return found


def note_versions(home: Home, values: Values) -> None:
    stored = records.PROMPTS.read(home)
    record = dict(stored)
    for key in (JUDGE_PROMPT, STEER_TEXT):
        text, known = values[key], stored.get(key, [])
        if text != OPTIONS[key].default and not (known and known[0]["text"] == text):
            others = [version for version in known if version["text"] != text]
            record[key] = [{"text": text, "since": time.time()}, *others][:KEPT_VERSIONS]
    if record != stored:
        records.PROMPTS.write(home, record)
