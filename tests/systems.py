"""What the system that runs the tests may lack."""

import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest

ON_WINDOWS = sys.platform == "win32"


def _can_symlink():
    with tempfile.TemporaryDirectory() as folder, suppress(OSError):
        Path(folder, "link").symlink_to(Path(folder, "target"))
        return Path(folder, "link").is_symlink()
    return False


needs_symlinks = pytest.mark.skipif(
    not _can_symlink(), reason="neither Wine nor an unprivileged Windows account can make a symlink"
)
