"""Spreads work that only this thread can do, so that the window answers in between."""

from collections.abc import Callable

from PySide6.QtCore import QObject, QTimer

Chore = Callable[[], object]


def in_turn(owner: QObject, pause_ms: int, first: Chore, *rest: Chore) -> None:
    """Each comes after a pause of its own. The rest are dropped if one fails or `owner` goes."""

    def do() -> None:
        first()
        if rest:
            in_turn(owner, pause_ms, *rest)

    QTimer.singleShot(pause_ms, owner, do)
