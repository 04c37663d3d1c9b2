"""Runs slow reads off the window's thread."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from PySide6.QtCore import QObject, QTimer

POLL_MS = 20
T = TypeVar("T")


def in_background(owner: QObject, work: Callable[[], T], then: Callable[[T], object]) -> None:
    """`then` runs on the window's thread, if `owner` still exists.

    The other thread touches no Qt object, since `owner` may be deleted at any moment.
    """
    worker = ThreadPoolExecutor(1, "background")
    future = worker.submit(work)
    worker.shutdown(wait=False)

    def look() -> None:
        if future.done():
            then(future.result())
        else:
            QTimer.singleShot(POLL_MS, owner, look)

    QTimer.singleShot(POLL_MS, owner, look)
