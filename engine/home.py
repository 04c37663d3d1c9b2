"""Where things are in a dsh home."""

import os
from dataclasses import dataclass
from pathlib import Path

PATCH_NAME = "cordis.patch.yml"


@dataclass(frozen=True)
class Home:
    path: Path

    @classmethod
    def from_environment(cls) -> "Home":
        named = os.environ.get("DSH_HOME", "").strip()
        return cls(Path(named or "~/.dsh").expanduser().resolve())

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
