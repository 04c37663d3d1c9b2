"""An application bundle around a shell script."""

import plistlib
import re
import shlex
from pathlib import Path

from dsh_guard.engine import files
from dsh_guard.engine.dsh import launch
from dsh_guard.gui.widgets import theme


def path(title: str) -> Path:
    return Path.home() / "Applications" / f"{title}.app"


def write(where: Path, title: str, command: list[str], environment: dict[str, str]) -> None:
    contents = where / "Contents"
    for folder in ("MacOS", "Resources"):
        (contents / folder).mkdir(parents=True, exist_ok=True)
    about = {
        "CFBundleName": title,
        "CFBundleIdentifier": "local." + re.sub(r"[^A-Za-z0-9]+", "-", title).strip("-"),
        "CFBundleExecutable": "dsh-guard",
        "CFBundleIconFile": "app",
        "CFBundlePackageType": "APPL",
    }
    files.replace_file(contents / "Info.plist", plistlib.dumps(about))
    theme.icon("app").pixmap(256, 256).save(str(contents / "Resources" / "app.icns"))
    words = launch.with_environment(command, environment)
    script = contents / "MacOS" / "dsh-guard"
    files.replace_file(script, f"#!/bin/sh\nexec {shlex.join(words)}\n".encode())
    script.chmod(0o755)
