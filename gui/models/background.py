"""Runs slow reads off the window's thread."""

import threading
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from PySide6.QtCore import QObject, Signal

T = TypeVar("T")


class _Courier(QObject):
    arrived = Signal(object)


def in_background(owner: QObject, work: Callable[[], T], then: Callable[[T], object]) -> None:
    """`then`, a method of `owner`, runs on the window's thread if `owner` still exists."""
    courier = _Courier(owner)
    courier.arrived.connect(then)

    def run() -> None:
        result = work()
        with suppress(RuntimeError):  # the owner has been deleted
            courier.arrived.emit(result)

    threading.Thread(target=run, daemon=True).start()
