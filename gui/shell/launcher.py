"""The app's entry in the Linux application menu."""

import re
import sys
from pathlib import Path

from PySide6.QtCore import QStandardPaths

from dsh_guard import resources
from dsh_guard.engine import files


def entry_path() -> Path:
    folder = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.ApplicationsLocation)
    return Path(folder) / "dsh-guard.desktop"


def set_listed(listed: bool) -> None:
    if not listed:
        entry_path().unlink(missing_ok=True)
        return
    # The Exec key has two levels of escaping: that of its arguments, then that of every value.
    python = re.sub(r'["`$\\]', r"\\\g<0>", sys.executable).replace("%", "%%")
    fields = {
        "Type": "Application",
        "Name": "dsh-guard",
        "Comment": "Turn budgets and a continuation judge for DeepSeek Harness",
        "Comment[zh_CN]": "DeepSeek Harness 的回合预算与续跑判定",
        "Exec": f'"{python}" -P -m dsh_guard.gui',
        "Icon": str(resources.FOLDER / "icons" / "app.svg"),
        "Categories": "Development;",
        "StartupWMClass": "dsh-guard",
    }
    lines = [key + "=" + value.replace("\\", "\\\\") for key, value in fields.items()]
    entry_path().parent.mkdir(parents=True, exist_ok=True)
    files.replace_file(entry_path(), "\n".join(["[Desktop Entry]", *lines, ""]).encode())
