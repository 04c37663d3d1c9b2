"""Which of the `projects` a folder is in. Paths compare as the system has them."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from dsh_guard.engine.phrases import Phrase, phrase


def deepest(folder: str, projects: Iterable[str]) -> str | None:
    by_place = {_place(Path(os.path.expanduser(name))): name for name in projects}
    if not (by_place and os.path.isabs(folder)) or "\0" in folder:
        return None
    real = Path(os.path.realpath(folder))
    places = map(_place, (real, *real.parents))
    return next((by_place[place] for place in places if place in by_place), None)


def unused(projects: Iterable[str]) -> Iterator[Phrase]:
    """Rows that no session can be in."""
    names: dict[object, str] = {}
    for name in projects:
        path = Path(os.path.expanduser(name))
        if not os.path.isdir(path):
            yield phrase("Project {name} is no folder on this computer.", name=name)
        elif (first := names.setdefault(_place(path), name)) != name:
            yield phrase(
                "Projects {first} and {name} are one folder. The later row counts.",
                first=first,
                name=name,
            )


def _place(path: Path) -> object:
    """A folder that is gone, as in an old log, is known by its name alone."""
    try:
        status = path.stat()
    except OSError:
        status = None
    if status and status.st_ino:
        return status.st_dev, status.st_ino
    return os.path.normcase(os.path.realpath(path))
