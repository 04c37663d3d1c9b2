"""A check box drawn as a switch."""

from PySide6.QtCore import QPoint, QRectF, QSize, Qt
from PySide6.QtGui import (
    QPainter,
    QPaintEvent,
    QPen,
)
from PySide6.QtWidgets import QCheckBox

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
