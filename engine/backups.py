"""Keeps a copy of a file that would otherwise be lost."""

import hashlib
import time
from pathlib import PurePath

from dsh_guard.engine import files
from dsh_guard.engine.home import Home


def keep(home: Home, name: str, content: bytes) -> None:
    """The same content is kept only once."""
    named, digest = PurePath(name), hashlib.sha256(content).hexdigest()[:12]
    home.backups.mkdir(mode=0o700, exist_ok=True)
    if not any(home.backups.glob(f"{named.stem}-*-{digest}{named.suffix}")):
        dated = f"{named.stem}-{time.strftime('%Y%m%d-%H%M%S')}-{digest}{named.suffix}"
        files.replace_file(home.backups / dated, content)
