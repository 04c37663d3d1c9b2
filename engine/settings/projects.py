"""Which of the `projects` a folder is in. Paths compare as the system has them."""

import os
from collections.abc import Iterable
from pathlib import Path


def deepest(folder: str, projects: Iterable[str]) -> str | None:
    by_place = {_place(Path(os.path.expanduser(name))): name for name in projects}
    if not (by_place and os.path.isabs(folder)) or "\0" in folder:
        return None
    real = Path(os.path.realpath(folder))
    places = map(_place, (real, *real.parents))
    return next((by_place[place] for place in places if place in by_place), None)


def _place(path: Path) -> object:
    """A folder that is gone, as in an old log, is known by its name alone."""
    try:
        status = path.stat()
    except OSError:
        status = None
    if status and status.st_ino:
        return status.st_dev, status.st_ino
    return os.path.normcase(os.path.realpath(path))
