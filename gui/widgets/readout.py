"""Lets the keyboard walk along a plot's bars, one of which is read out."""

import sys

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QFocusEvent, QKeyEvent

_MOVES: dict[int, int] = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}


class Readout:
    """It goes before the widget among a plot's bases. The focus starts at the last bar."""

    _chosen: int | None = None

    def leaveEvent(self, event: QEvent) -> None:
        self._choose(None)

    def focusInEvent(self, event: QFocusEvent) -> None:
        self._choose(sys.maxsize)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._choose(None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in _MOVES:
            self._choose((self._chosen or 0) + _MOVES[event.key()])
        else:
            event.ignore()

    def _choose(self, index: int | None) -> None:
        """An index past either end means that end."""
        raise NotImplementedError
