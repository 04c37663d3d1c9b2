"""A turn step by step: a bar for each step's tokens, and a sign where a guard acted."""

from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QFocusEvent, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from dsh_guard.engine.guards.notes import Mark
from dsh_guard.engine.phrases import Phrase
from dsh_guard.engine.views.shapes import StepView, TurnView
from dsh_guard.gui.widgets import theme
from dsh_guard.gui.widgets.words import joined, say, token_split, tr

SIGNS = {
    "reminder": ("▲", "warning"),
    "notice": ("▼", "warning"),
    "verdict": ("◆", "muted"),
    "steer": ("►", "good"),
    "allowed": ("+", "good"),
    "denied": ("×", "danger"),
    "limit": ("■", "danger"),
}
BARS_HEIGHT = 26
WIDEST_SLOT = 26


class Timeline(QWidget):
    """The line below the bars names the signs, or the step under the pointer or the arrow keys."""

    def __init__(self) -> None:
        super().__init__()
        self._steps: list[StepView] = []
        self._marks: list[Mark] = []
        self._outcome: Phrase | None = None
        self._first = 1
        self._chosen: int | None = None
        self.setFont(theme.font(0.9))
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAccessibleName(tr("Timeline"))
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)

    def show_turn(self, view: TurnView) -> None:
        shown = view["timeline"], view["marks"], view["outcome"]
        if shown != (self._steps, self._marks, self._outcome):
            self._steps, self._marks, self._outcome = shown
            self._first = view["steps"] - len(self._steps) + 1
            self._choose(self._chosen)

    def caption(self) -> str:
        if self._chosen is not None:
            number, (fresh, cached, tools) = self._first + self._chosen, self._steps[self._chosen]
            tokens = tr("tokens unknown")
            if fresh is not None:
                tokens = token_split(fresh, cached or 0)
            acted = (say(mark["words"]) for mark in self._marks if mark["step"] == number)
            return joined(
                tr("Step {step}", step=number), *acted, tools or tr("no tool call"), tokens
            )
        steps: dict[str, list[str]] = {}
        for mark in self._marks:
            if mark["words"] == self._outcome:  # it stands below, in larger letters
                continue
            words = f"{SIGNS[mark['kind']][0]} {say(mark['words'])}"
            steps.setdefault(words, []).append(str(mark["step"]))
        named = (
            tr("{what} (step {steps})", what=words.rstrip(".。"), steps=", ".join(numbers))
            for words, numbers in steps.items()
        )
        return "    ".join(named) or tr("Tokens per step")

    def sizeHint(self) -> QSize:
        return QSize(100, BARS_HEIGHT + 2 * self.fontMetrics().height() + 4)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        index = int(event.position().x() / self._slot())
        self._choose(index if 0 <= index < len(self._steps) else None)

    def leaveEvent(self, event: QEvent) -> None:
        self._choose(None)

    def focusInEvent(self, event: QFocusEvent) -> None:
        self._choose(len(self._steps) - 1)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._choose(None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        moves: dict[int, int] = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}
        if event.key() in moves:
            self._choose((self._chosen or 0) + moves[event.key()])
        else:
            super().keyPressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        line, slot = self.fontMetrics().height(), self._slot()
        floor, gap = line + BARS_HEIGHT, min(3.0, slot / 4)
        tallest = max([1, *((fresh or 0) + (cached or 0) for fresh, cached, _ in self._steps)])
        solid, faint = theme.color("accent"), theme.color("accent_faint")
        with QPainter(self) as painter:
            if self._chosen is not None:
                chosen = QRectF(self._chosen * slot - gap / 2, 0, max(slot, 2), floor + 2)
                painter.fillRect(chosen, theme.color("track"))
            for index, (fresh, cached, _) in enumerate(self._steps):
                for amount, color in (((fresh or 0) + (cached or 0), faint), (fresh, solid)):
                    if amount is not None:
                        height = max(2, (BARS_HEIGHT - 2) * amount / tallest)
                        painter.fillRect(
                            QRectF(index * slot, floor - height, max(slot - gap, 1), height), color
                        )
            signs = {mark["step"]: SIGNS[mark["kind"]] for mark in self._marks}
            for step, (sign, tone) in signs.items():
                if step >= self._first:
                    middle = (step - self._first) * slot + (slot - gap) / 2
                    left = max(0, middle - self.fontMetrics().horizontalAdvance(sign) / 2)
                    painter.setPen(theme.color(tone))
                    painter.drawText(QPointF(left, self.fontMetrics().ascent()), sign)
            painter.setPen(theme.color("muted" if self._chosen is None else "text"))
            caption = self.fontMetrics().elidedText(
                self.caption(), Qt.TextElideMode.ElideRight, self.width()
            )
            painter.drawText(QRectF(0, floor + 4, self.width(), line), caption)

    def _slot(self) -> float:
        return min(WIDEST_SLOT, self.width() / max(len(self._steps), 1))

    def _choose(self, index: int | None) -> None:
        last = len(self._steps) - 1
        self._chosen = None if index is None or last < 0 else min(max(index, 0), last)
        if self.hasFocus():
            self.setAccessibleDescription(self.caption())
        self.update()
