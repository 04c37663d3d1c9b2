"""Where things are in a dsh home."""

import os
import re
import sys
from dataclasses import dataclass
from pathlib import Path

_LOG_NAME = re.compile(r"session(?:\.v(\d{1,6}))?\.jsonl(\.zstd)?")
PATCH_NAME = "cordis.patch.yml"


def app_data() -> Path:
    """Where desktop programs keep a user's data, found as Electron finds it."""
    if sys.platform == "darwin":
        return Path.home() / "Library" / "Application Support"
    if sys.platform == "win32":
        return Path(os.environ.get("APPDATA") or Path.home() / "AppData" / "Roaming")
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")


@dataclass(frozen=True)
class Home:
    path: Path

    @classmethod
    def at(cls, path: str | Path) -> "Home":
        return cls(Path(os.path.realpath(os.path.expanduser(path))))

    @classmethod
    def usual(cls) -> "Home":
        return cls.at("~/.dsh")

    @classmethod
    def named_by_environment(cls) -> "Home | None":
        named = os.environ.get("DSH_HOME", "").strip()
        return cls.at(named) if named else None

    @classmethod
    def from_environment(cls) -> "Home":
        return cls.named_by_environment() or cls.usual()

    @property
    def settings(self) -> Path:
        return self.path / "settings.yaml"

    @property
    def imported(self) -> Path:
        return self.path / "settings.yaml.imported"

    @property
    def patch(self) -> Path:
        return self.path / PATCH_NAME

    @property
    def profiles(self) -> Path:
        return self.path / "profiles"

    @property
    def sessions(self) -> Path:
        return self.path / "sessions"

    @property
    def guard(self) -> Path:
        return self.path / "guard"

    @property
    def backups(self) -> Path:
        return self.guard / "backups"

    def profile_folders(self) -> list[Path]:
        folders = self.profiles.glob("*/")
        return sorted(folder for folder in folders if folder.name != "node_modules")

    def make_guard_folder(self) -> Path:
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.guard.mkdir(mode=0o700, exist_ok=True)
        return self.guard


def find_logs(sessions: Path) -> dict[Path, int]:
    """Each session's log, with the format that its name states. The highest generation counts."""
    newest: dict[Path, tuple[int, Path]] = {}
    for path in sessions.glob("*/*/session*"):
        if named := _LOG_NAME.fullmatch(path.name):
            found = int(named[1] or 0), path
            newest[path.parent] = max(found, newest.get(path.parent, found))
    return {path: generation for generation, path in newest.values()}


def session_of_log(path: Path) -> str:
    """Its folder is named after it, with each unusual UTF-16 unit written as in `~003A`."""
    units = re.sub("~([0-9A-F]{4})", lambda found: chr(int(found[1], 16)), path.parent.name)
    return units.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
