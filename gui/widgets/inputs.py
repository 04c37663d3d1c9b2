"""Inputs that say when the user has finished with them, and never before."""

from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import QPoint, QRectF, QSize, Qt, Signal
from PySide6.QtGui import (
    QFocusEvent,
    QInputMethodEvent,
    QKeyEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QWheelEvent,
)
from PySide6.QtWidgets import QAbstractSpinBox, QCheckBox, QComboBox, QLineEdit, QPlainTextEdit

from dsh_guard.gui.widgets import theme


class Switch(QCheckBox):
    WIDTH = 40

    def __init__(self, name: str, *, labelled: bool = False) -> None:
        super().__init__(name if labelled else "")
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def sizeHint(self) -> QSize:
        words = self.fontMetrics().horizontalAdvance(self.text())
        return QSize(self.WIDTH + (words and words + 8), max(26, self.fontMetrics().height()))

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def hitButton(self, position: QPoint) -> bool:
        return self.rect().contains(position)

    def paintEvent(self, event: QPaintEvent) -> None:
        on = self.isChecked()
        track = QRectF(3, self.height() / 2 - 10, self.WIDTH - 6, 20)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(theme.color("text"))
            words = self.rect().adjusted(self.WIDTH + 6, 0, 0, 0)
            painter.drawText(words, Qt.AlignmentFlag.AlignVCenter, self.text())
            if self.hasFocus():
                painter.setPen(QPen(theme.color("accent"), 1.5))
                painter.drawRoundedRect(track.adjusted(-2.2, -2.2, 2.2, 2.2), 12, 12)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(theme.color("accent" if on else "edge"))
            painter.drawRoundedRect(track, 10, 10)
            painter.setBrush(theme.color("on_accent") if on else Qt.GlobalColor.white)
            painter.drawEllipse(
                QRectF(track.right() - 17 if on else track.left() + 3, track.top() + 3, 14, 14)
            )


class Picker(QComboBox):
    def __init__(self, titles: Mapping[Any, str]) -> None:
        """`titles` has the words to show for each value."""
        super().__init__()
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
