"""Whether the user is at a part of the window, so that it must not move or change its subject."""

from PySide6.QtCore import QEvent, QObject, Signal
from PySide6.QtWidgets import QApplication, QWidget


class Attention(QObject):
    pointed_at = Signal(bool)
    left = Signal()
    """The pointer or the focus has gone elsewhere, though the other may still be here."""

    def __init__(self, part: QWidget) -> None:
        super().__init__(part)
        self._part = part
        part.installEventFilter(self)
        app = QApplication.instance()
        assert isinstance(app, QApplication)
        app.focusChanged.connect(self._focus_moved)

    @property
    def is_here(self) -> bool:
        return self._part.underMouse() or self._has(QApplication.focusWidget())

    def eventFilter(self, target: QObject, event: QEvent) -> bool:
        if (kind := event.type()) == QEvent.Type.Enter:
            self.pointed_at.emit(True)
        elif kind == QEvent.Type.Leave:
            self.pointed_at.emit(False)
            self.left.emit()
        return False

    def _focus_moved(self, old: QWidget | None, new: QWidget | None) -> None:
        if self._has(old) and not self._has(new):
            self.left.emit()

    def _has(self, widget: QWidget | None) -> bool:
        return widget is not None and self._part.isAncestorOf(widget)
