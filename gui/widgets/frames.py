"""Keeps a window from painting a frame whose layout is half done."""

from PySide6.QtCore import QCoreApplication, QEvent, QObject
from PySide6.QtWidgets import QWidget

DEEPEST_LAYOUT = 6


class WholeFrames(QObject):
    """Qt passes a new size up by one parent in each round of events, and paints after each round.

    That flickers, and takes the machine from dsh two or three times over.
    """

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        window.installEventFilter(self)

    def eventFilter(self, target: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.UpdateRequest:
            for _ in range(DEEPEST_LAYOUT):
                QCoreApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
        return False
