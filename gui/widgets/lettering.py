"""Draws a line of plain text. Shaping letters is slow, so the shaped lines are cached."""

import atexit
import math
from functools import lru_cache
from typing import Literal

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QFont, QFontMetricsF, QPainter, QStaticText, QTextOption

from dsh_guard.gui.widgets import theme

KEPT_LINES = 1000
"""A few screenfuls."""
Side = Literal["left", "middle", "right"]
_SPARE_BEFORE: dict[Side, float] = {"left": 0, "middle": 0.5, "right": 1}


def write(painter: QPainter, box: QRectF, text: str, tone: str, side: Side = "left") -> float:
    """Halfway up the box, in the painter's font, shortened to fit. Returns the width it took."""
    left, top, room, tall = box.left(), box.top(), box.width(), box.height()
    line, width, height = _shaped(text, font := painter.font())
    if width > room:
        line, width, height = _shaped(_shortened(text, font, room), font)
    painter.setPen(theme.color(tone))
    at = round(left + (room - width) * _SPARE_BEFORE[side]), math.ceil(top + (tall - height) / 2)
    painter.drawStaticText(QPointF(*at), line)
    return width


@lru_cache(KEPT_LINES)
def _shaped(text: str, font: QFont) -> tuple[QStaticText, float, float]:
    line, option = QStaticText(text), QTextOption()
    option.setTextDirection(Qt.LayoutDirection.LeftToRight)
    line.setTextOption(option)
    line.setTextFormat(Qt.TextFormat.PlainText)
    line.prepare(font=font)
    size = line.size()
    return line, size.width(), size.height()


@lru_cache(KEPT_LINES)
def _shortened(text: str, font: QFont, room: float) -> str:
    return QFontMetricsF(font).elidedText(text, Qt.TextElideMode.ElideRight, room)


# The caches hold fonts, which must go before the application.
atexit.register(_shaped.cache_clear)
atexit.register(_shortened.cache_clear)
