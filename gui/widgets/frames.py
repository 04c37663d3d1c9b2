"""Keeps a window from painting a frame whose layout is half done."""

from PySide6.QtCore import QCoreApplication, QEvent, QObject
from PySide6.QtWidgets import QWidget

DEEPEST_LAYOUT = 6
"""The parents that a new size passes in one frame. A deeper layout only takes one more."""


class WholeFrames(QObject):
    """Qt passes a new size up by one parent in each round of events, and paints after each round.

    That flickers, and each extra paint takes processor time from dsh.
    """

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        window.installEventFilter(self)

    def eventFilter(self, target: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.UpdateRequest:
            for _ in range(DEEPEST_LAYOUT):
                QCoreApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
        return False
