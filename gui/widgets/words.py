"""The window's language, and how it writes numbers and times."""

import html
import re
import time
import unicodedata
from collections import Counter
from collections.abc import Iterable
from pathlib import PureWindowsPath
from typing import TYPE_CHECKING

from PySide6.QtCore import QCoreApplication, QLibraryInfo, QLocale, QTranslator

from dsh_guard import resources
from dsh_guard.engine.phrases import Phrase, phrase, render

if TYPE_CHECKING:
    from dsh_guard.engine.views.shapes import TurnView

_DIRECTION_CONTROLS = re.compile("[\u202a-\u202e\u2066-\u2069\u200e\u200f\u061c]")
LANGUAGES = {"en": "English", "zh": "简体中文"}


def use_language(app: QCoreApplication, choice: str) -> str:
    """`choice` is a key of LANGUAGES, or anything else to follow the system. Returns the key."""
    for translator in app.findChildren(QTranslator):
        app.removeTranslator(translator)
        translator.setParent(None)
    if choice not in LANGUAGES:
        preferred = (name[:2] for name in QLocale.system().uiLanguages())
        choice = next((name for name in preferred if name in LANGUAGES), "en")
    if choice == "zh":
        qts_own = QLibraryInfo.path(QLibraryInfo.LibraryPath.TranslationsPath)
        for name, folder in (
            ("qtbase_zh_CN", qts_own),
            ("zh_CN", str(resources.FOLDER / "translations")),
        ):
            translator = QTranslator(app)
            if translator.load(name, folder):
                app.installTranslator(translator)
    return choice


def say(said: Phrase) -> str:
    return render(said, lambda template: QCoreApplication.translate("", template), isolated)


def isolated(text: str) -> str:
    """Outside text that cannot reorder what stands around it.

    Direction controls are dropped, and right-to-left writing is fenced in.
    """
    if text.isascii():
        return text
    text = _DIRECTION_CONTROLS.sub("", text)
    if any(unicodedata.bidirectional(char) in ("R", "AL") for char in set(text)):
        return f"\u2068{text}\u2069"
    return text


def tr(template: str, **values: str | int | Phrase) -> str:
    """`template` must be a literal, outside any f-string, for `lupdate` to find it."""
    return say(phrase(template, **values))


def tip(text: str) -> str:
    """Tooltips have no plain-text mode, so this is how text stays text in one."""
    return f"<p style='white-space: pre-wrap'>{html.escape(text[:2000])}</p>" if text else ""


def compact(number: int) -> str:
    for unit, suffix in ((10**9, "B"), (10**6, "M"), (10**3, "k")):
        if number >= max(unit * 0.9995, 10_000):
            return f"{number / unit:.3g}{suffix}" if number < 999.5 * unit else f"{number:.2e}"
    return f"{number:,}"


def at_least(number: int, is_partial: bool) -> str:
    """A count of which a part may have gone unreported."""
    if not is_partial:
        return compact(number)
    return f"≥ {compact(number)}" if number else tr("unknown")


def title_words(title: str) -> str:
    return isolated(title) or tr("Untitled")


def title_of(view: "TurnView") -> str:
    title = title_words(view["title"])
    return tr("Subagent: {title}", title=title) if view["parent"] else title


def token_split(fresh: int, cached: int) -> str:
    return tr("{fresh} fresh · {cached} cached", fresh=compact(fresh), cached=compact(cached))


def exact(number: int) -> str:
    """As short as it can be written without rounding, in a form that token fields accept."""
    if number >= 10**6 and number % 10**4 == 0:
        return f"{number // 10**6}.{number % 10**6:06}".rstrip("0").rstrip(".") + "M"
    return f"{number // 1000}k" if number >= 10_000 and number % 1000 == 0 else str(number)


def duration(seconds: float) -> str:
    minutes, rest = divmod(max(0, round(seconds)), 60)
    if minutes:
        return tr("{minutes} min {seconds} s", minutes=minutes, seconds=rest)
    return tr("{seconds} s", seconds=rest)


def moment(when: float) -> str:
    then = time.localtime(when)
    now = time.localtime()
    if then[:3] == now[:3]:
        return time.strftime("%H:%M:%S", then)
    return time.strftime("%m-%d %H:%M" if then.tm_year == now.tm_year else "%Y-%m-%d", then)


def folder_name(path: str) -> str:
    """Of a path from any system: a Windows path takes both kinds of slash."""
    return PureWindowsPath(path).name or path


def folder_names(paths: Iterable[str]) -> dict[str, str]:
    """Those that share a name get as many of their parents as tell them apart."""
    left = {path: PureWindowsPath(path).parts for path in paths}
    names, depth = dict.fromkeys(left, ""), 0
    while left:
        depth += 1
        counts = Counter(parts[-depth:] for parts in left.values())
        for path, parts in list(left.items()):
            if depth >= len(parts) or counts[parts[-depth:]] == 1:
                names[path] = "/".join(parts[-depth:]) if depth < len(parts) else path
                del left[path]
    return names


def joined(*parts: str) -> str:
    return " · ".join(map(isolated, filter(None, parts)))
