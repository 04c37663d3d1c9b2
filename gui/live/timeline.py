"""A turn step by step: a bar for each step's tokens, and a sign where a guard acted."""

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from dsh_guard.engine.guards.notes import Mark
from dsh_guard.engine.views.shapes import StepView, TurnView
from dsh_guard.gui.widgets import theme
from dsh_guard.gui.widgets.lettering import write
from dsh_guard.gui.widgets.readout import Readout
from dsh_guard.gui.widgets.words import compact, joined, say, token_split, tr

SIGNS = {
    "reminder": ("▲", "warning"),
    "notice": ("▼", "warning"),
    "verdict": ("◆", "muted"),
    "steer": ("►", "good"),
    "allowed": ("+", "good"),
    "denied": ("×", "danger"),
    "limit": ("■", "danger"),
}
BARS_HEIGHT = 32
_STRIDES = [unit * 10**power for power in range(6) for unit in (1, 2, 5)]
WIDEST_SLOT = 26


def sign_of(mark: Mark) -> tuple[str, str]:
    """With its tone. A newer engine may have more kinds."""
    return SIGNS.get(mark["kind"], SIGNS["verdict"])


class Timeline(Readout, QWidget):
    """The line above the bars describes the step under the pointer or the arrow keys."""

    def __init__(self) -> None:
        super().__init__()
        self._steps: list[StepView] = []
        self._marks: list[Mark] = []
        self._first = 1
        self.setFont(theme.font(0.9))
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAccessibleName(tr("Timeline"))
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)

    def show_turn(self, view: TurnView) -> None:
        shown = view["timeline"], view["marks"]
        if shown != (self._steps, self._marks):
            self._steps, self._marks = shown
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
        return tr("Tokens per step")

    def sizeHint(self) -> QSize:
        return QSize(100, BARS_HEIGHT + 3 * self.fontMetrics().height() + 2)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        index = int((event.position().x() - self._margin()) // self._slot())
        self._choose(index if 0 <= index < len(self._steps) else None)

    def paintEvent(self, event: QPaintEvent) -> None:
        line, slot, left = self.fontMetrics().height(), self._slot(), self._margin()
        top, floor = 2 * line, 2 * line + BARS_HEIGHT
        tallest = max([1, *((fresh or 0) + (cached or 0) for fresh, cached, _ in self._steps)])
        with QPainter(self) as painter:
            tone = "muted" if self._chosen is None else "text"
            write(painter, QRectF(0, 0, self.width(), line), self.caption(), tone)
            for y, amount in ((top, tallest), (floor, 0))[tallest == 1 :]:
                painter.fillRect(QRectF(left, y, self.width(), 1), theme.color("border"))
                box = QRectF(0, y - line / 2, left - 5, line)
                write(painter, box, compact(amount), "muted", "right")
            every = next(n for n in _STRIDES if n * slot >= 3 * line or n == _STRIDES[-1])
            for number in range(
                -(-self._first // every) * every, self._first + len(self._steps), every
            ):
                middle = left + (number - self._first + 0.5) * slot
                half = self.fontMetrics().horizontalAdvance(str(number)) / 2
                box = QRectF(min(middle, self.width() - half) - 30, floor + 2, 60, line)
                write(painter, box, str(number), "muted", "middle")
            painter.translate(left, 0)
            self._paint_steps(painter, slot, floor, tallest)

    def _paint_steps(self, painter: QPainter, slot: float, floor: int, tallest: int) -> None:
        line, gap = self.fontMetrics().height(), min(3.0, slot / 4)
        solid, faint = theme.color("accent"), theme.color("accent_faint")
        if self._chosen is not None:
            chosen = QRectF(self._chosen * slot - gap / 2, floor, max(slot, 2), -BARS_HEIGHT - 4)
            painter.fillRect(chosen.normalized(), theme.color("track"))
        for index, (fresh, cached, _) in enumerate(self._steps):
            for amount, color in (((fresh or 0) + (cached or 0), faint), (fresh, solid)):
                if amount is not None:
                    height = max(1, BARS_HEIGHT * amount / tallest)
                    bar = QRectF(index * slot, floor - height, max(slot - gap, 1), height)
                    painter.fillRect(bar, color)
        signs = {mark["step"]: sign_of(mark) for mark in self._marks}
        for step, (sign, tone) in signs.items():
            if step >= self._first:
                middle = (step - self._first) * slot + (slot - gap) / 2
                write(painter, QRectF(middle - line, line, 2 * line, line), sign, tone, "middle")

    def _margin(self) -> int:
        return self.fontMetrics().horizontalAdvance("00.0M") + 6

    def _slot(self) -> float:
        return min(
            WIDEST_SLOT, max(1, self.width() - self._margin() - 10) / max(len(self._steps), 1)
        )

    def _choose(self, index: int | None) -> None:
        last = len(self._steps) - 1
        self._chosen = None if index is None or last < 0 else min(max(index, 0), last)
        if self.hasFocus():
            self.setAccessibleDescription(self.caption())
        self.update()
