"""The wordings that the two prompts have had, so that an earlier one can be restored."""

import time
from typing import TypedDict

from dsh_guard.engine import backups, records
from dsh_guard.engine.home import Home
from dsh_guard.engine.settings.schema import JUDGE_PROMPT, OPTIONS, STEER_TEXT, Values

KEPT_VERSIONS = 100


class Version(TypedDict):
    text: str
    since: float


def versions(home: Home, key: str) -> list[Version]:
    """Newest first. The built-in wording is not among them."""
    return _versions(records.PROMPTS.read(home).get(key))


def note_versions(home: Home, values: Values) -> None:
    stored = records.PROMPTS.read(home)
    sound = {key: _versions(kept) for key, kept in stored.items()}
    record = dict(sound)
    for key in (JUDGE_PROMPT, STEER_TEXT):
        text, known = str(values[key]), sound.get(key, [])
        if text != OPTIONS[key].default and not (known and known[0]["text"] == text):
            others = [version for version in known if version["text"] != text]
            record[key] = [Version(text=text, since=time.time()), *others][:KEPT_VERSIONS]
    if record != sound:
        path = records.PROMPTS.path(home)
        if path.exists() and (sound != stored or not stored) and not records.PROMPTS.is_newer(home):
            backups.keep(home, path.name, path.read_bytes())
        records.PROMPTS.write(home, record)


def _versions(stored: object) -> list[Version]:
    """Those that can be read of what may be a damaged list."""
    found = []
    for entry in stored if isinstance(stored, list) else ():
        match entry:
            case {"text": str(text), "since": since} if records.is_time(since):
                found.append(Version(text=text, since=since))
    return found
