"""Asks where to save a file."""

import os
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget


def path_to_save(parent: QWidget, title: str, usual: str, kind: str) -> str:
    """Empty if cancelled. A name gains the suffix of `usual`, unless that would replace a file."""
    suffix = Path(usual).suffix
    path, _ = QFileDialog.getSaveFileName(parent, title, usual, f"{kind} (*{suffix})")
    is_whole = not path or Path(path).suffix[1:].isalpha() or os.path.exists(path + suffix)
    return path if is_whole else path + suffix
