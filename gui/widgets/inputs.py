"""Inputs that say when the user has finished with them, and never before."""

from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import (
    QFocusEvent,
    QInputMethodEvent,
    QKeyEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import (
    QAbstractSpinBox,
    QComboBox,
    QLineEdit,
    QPlainTextEdit,
    QStyledItemDelegate,
)


class Picker(QComboBox):
    def __init__(self, titles: Mapping[Any, str]) -> None:
        """`titles` has the words to show for each value."""
        super().__init__()
        self.setItemDelegate(QStyledItemDelegate(self))  # Qt's own ignores the style sheet
        for value, title in titles.items():
            self.addItem(title, value)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # scrolling the page must not change a setting


class NumberBox(QAbstractSpinBox):
    """Holds any text, so that its owner can explain a wrong one. QSpinBox stops at 2^31."""

    finished = Signal()
    stepped = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.setFixedWidth(self.fontMetrics().horizontalAdvance("0" * 10) + 40)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_InputMethodEnabled, False)

    def set_text(self, text: str) -> None:
        if text != self.text() or self.lineEdit().isUndoAvailable():  # it forgets the typing
            self.lineEdit().setText(text)

    def stepEnabled(self) -> QAbstractSpinBox.StepEnabledFlag:
        flag = QAbstractSpinBox.StepEnabledFlag
        return flag.StepUpEnabled | flag.StepDownEnabled

    def stepBy(self, steps: int) -> None:
        self.stepped.emit(steps)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.finished.emit()
        else:
            super().keyPressEvent(event)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        if event.reason() != Qt.FocusReason.PopupFocusReason:
            self.finished.emit()

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class LineBox(QLineEdit):
    finished = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.composing = False
        self.editingFinished.connect(self.finished)

    def set_text(self, text: str) -> None:
        if text != self.text():
            self.setText(text)

    def inputMethodEvent(self, event: QInputMethodEvent) -> None:
        super().inputMethodEvent(event)
        self.composing = bool(event.preeditString())
        if not self.composing and not self.hasFocus():
            self.finished.emit()


class TextBox(QPlainTextEdit):
    finished = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.composing = False
        self._given = self._given_as_shown = ""
        self.setTabChangesFocus(True)

    def text(self) -> str:
        """Untouched text comes back exactly as given: the editor alters line ends."""
        shown = self._shown()
        return self._given if shown == self._given_as_shown else shown

    def set_text(self, text: str) -> None:
        if text != self.text():
            self.setPlainText(text)
        self._given, self._given_as_shown = text, self._shown()

    def inputMethodEvent(self, event: QInputMethodEvent) -> None:
        self.composing = bool(event.preeditString())
        super().inputMethodEvent(event)
        if not self.composing and not self.hasFocus():
            self.finished.emit()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        if event.reason() != Qt.FocusReason.PopupFocusReason:
            self.finished.emit()

    def _shown(self) -> str:
        return self.document().toRawText().replace("\u2029", "\n").replace("\u2028", "\n")
