"""The user's language and currency, for the parts that have no Qt to ask."""

import locale
import os

from dsh_guard.engine import records
from dsh_guard.engine.home import Home


def language(home: Home) -> str:
    """The window's, or the system's if no window has ever opened on this home."""
    window = records.WINDOW.read(home)
    chosen = (name for name in map(window.get, ("language", "shown_in")) if name in ("en", "zh"))
    return next(chosen, None) or ("zh" if _system_is_chinese() else "en")


def currency(home: Home) -> str:
    return "CNY" if is_chinese(home) else "USD"


def is_chinese(home: Home) -> bool:
    return _system_is_chinese() or language(home) == "zh"


def _system_is_chinese() -> bool:
    name = os.environ.get("LC_ALL") or os.environ.get("LANG") or locale.setlocale(locale.LC_CTYPE)
    return name.startswith(("zh", "Chinese"))
