"""Versions for the JSON that we store. Each format has a ladder of migrations of its own."""

from collections.abc import Callable, Mapping
from typing import Any

from dsh_guard.engine.phrases import Phrase, filled, phrase
from dsh_guard.engine.readonly import readonly

Stored = dict[str, Any]
NEWER_FILE = phrase("{file} was written by a newer dsh-guard. Upgrade to use it.")


class Newer(ValueError):
    """A later release wrote this, so we can neither read it nor write over it."""


@readonly
class Format:
    """The first migration turns version 1 into version 2, and so on. Never change an old one."""

    migrations: tuple[Callable[[Stored], Stored], ...] = ()

    @property
    def version(self) -> int:
        return len(self.migrations) + 1

    def stamped(self, content: Mapping[str, Any]) -> Stored:
        return {"version": self.version, **content}

    def content(self, stored: object) -> Stored:
        """`stored` in today's shape, without its version. Raises Newer, or else ValueError."""
        version = stored.get("version") if isinstance(stored, dict) else None
        if not isinstance(stored, dict) or not isinstance(version, int) or version < 1:
            raise ValueError("it has no version")
        if version > self.version:
            raise Newer
        content = {name: value for name, value in stored.items() if name != "version"}
        try:
            for migrate in self.migrations[version - 1 :]:
                content = migrate(content)
        except (LookupError, TypeError, AttributeError) as error:
            raise ValueError(f"it is not in the shape of version {version}") from error
        return content


def newer_file(path: object) -> Phrase:
    return filled(NEWER_FILE, file=str(path))
