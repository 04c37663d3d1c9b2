"""A desktop entry."""

import re
from pathlib import Path

from PySide6.QtCore import QStandardPaths

from dsh_guard import resources
from dsh_guard.engine import files
from dsh_guard.engine.dsh import launch


def path(title: str) -> Path:
    folder = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.ApplicationsLocation)
    return Path(folder) / (re.sub(r"\W+", "-", title).strip("-") + ".desktop")


def write(where: Path, title: str, command: list[str], environment: dict[str, str]) -> None:
    command = launch.with_environment(command, environment)
    fields = {
        "Type": "Application",
        "Name": title,
        "Comment": "Turn budgets and a continuation judge for DeepSeek Harness",
        "Comment[zh_CN]": "DeepSeek Harness 的回合预算与续跑判定",
        "Exec": " ".join(map(_argument, command)),
        "Icon": str(resources.FOLDER / "icons" / "app.svg"),
        "Categories": "Development;",
        "StartupWMClass": "dsh-guard",
    }
    escapes = str.maketrans({"\\": "\\\\", "\n": "\\n"})
    lines = [f"{key}={value.translate(escapes)}" for key, value in fields.items()]
    files.replace_file(where, "\n".join(["[Desktop Entry]", *lines, ""]).encode())


def _argument(word: str) -> str:
    """The Exec key has escapes of its own, under those of every value."""
    return '"' + re.sub(r'["`$\\]', r"\\\g<0>", word).replace("%", "%%") + '"'
