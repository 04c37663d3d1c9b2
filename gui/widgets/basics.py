"""Labels, buttons and layouts in the app's style. Every one shows its text as plain text."""

import time
from collections.abc import Callable, Mapping
from itertools import pairwise
from typing import TypeVar

from PySide6.QtCore import QEvent, QPoint, QRectF, QSize, Qt
from PySide6.QtGui import QHelpEvent, QHideEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QMenu,
    QMessageBox,
    QPlainTextEdit,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QToolTip,
    QVBoxLayout,
    QWidget,
)

from dsh_guard.gui.widgets import theme
from dsh_guard.gui.widgets.lettering import write
from dsh_guard.gui.widgets.words import tip, tr

Item = QWidget | QLayout | None
"""None is stretchable space."""
Box = TypeVar("Box", bound=QBoxLayout)
AIMING_SECONDS = 0.4
LOW_WINDOW = 700
PAGE_MARGINS = (24, 18, 24, 16)


def row(
    *items: Item, spacing: int = 8, margins: tuple[int, int, int, int] = (0, 0, 0, 0)
) -> QHBoxLayout:
    return _filled(QHBoxLayout(), items, spacing, margins)


def column(
    *items: Item, spacing: int = 8, margins: tuple[int, int, int, int] = (0, 0, 0, 0)
) -> QVBoxLayout:
    return _filled(QVBoxLayout(), items, spacing, margins)


def _filled(
    box: Box, items: tuple[Item, ...], spacing: int, margins: tuple[int, int, int, int]
) -> Box:
    box.setSpacing(spacing)
    box.setContentsMargins(*margins)
    for item in items:
        if item is None:
            box.addStretch(1)
        elif isinstance(item, QLayout):
            box.addLayout(item)
        else:
            box.addWidget(item)
    return box


def frame(layout: QLayout, name: str = "") -> QFrame:
    made = QFrame()
    made.setObjectName(name)
    made.setLayout(layout)
    return made


class _Area(QScrollArea):
    def scrollContentsBy(self, dx: int, dy: int) -> None:
        """Qt would shift the picture unpainted, and an `action_button` not learn when it moved."""
        super().scrollContentsBy(dx, dy)
        if content := self.widget():
            content.update()


def scrolling(layout: QLayout, parent: QWidget | None = None) -> QScrollArea:
    """Give a large one its parent: each move to another parent restyles all that it holds.

    Live gives none, since the first call of `viewport` makes PySide set up all its widget classes,
    which a launch must not wait for.
    """
    area = _Area(parent)
    area.setWidgetResizable(True)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    content = QFrame(parent and area.viewport())
    content.setLayout(layout)
    area.setWidget(content)
    return area


def tab_after(previous: QWidget, part: QWidget) -> None:
    """For a part that is added late, whose fields would else come after all others."""
    fields, one = [], part.nextInFocusChain()
    while one and one is not part and part.isAncestorOf(one):
        if one.focusPolicy() & Qt.FocusPolicy.TabFocus:
            fields.append(one.focusProxy() or one)
        one = one.nextInFocusChain()
    for first, second in pairwise(dict.fromkeys([previous, *fields])):
        QWidget.setTabOrder(first, second)


def keep_room(widget: QWidget) -> None:
    """Its neighbours stay where they are when it is hidden."""
    policy = widget.sizePolicy()
    policy.setRetainSizeWhenHidden(True)
    widget.setSizePolicy(policy)


def set_tone(widget: QWidget, tone: str) -> None:
    if widget.property("tone") != tone:
        widget.setProperty("tone", tone)
        widget.style().unpolish(widget)
        widget.style().polish(widget)


def label(
    text: str = "", tone: str = "", *, scale: float = 1, bold: bool = False, wrap: bool = False
) -> QLabel:
    made = QLabel()
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setText(text)
    made.setProperty("tone", tone)
    made.setFont(theme.font(scale, bold=bold))
    if wrap:
        made.setWordWrap(True)
        made.setMinimumWidth(40)  # or one long path would widen the window
        policy = made.sizePolicy()
        policy.setHorizontalPolicy(QSizePolicy.Policy.Expanding)
        made.setSizePolicy(policy)
    return made


def heading(text: str) -> QLabel:
    return label(text, scale=1.55, bold=True)


def placeholder(text: str = "", *, wrap: bool = False) -> QLabel:
    """Stands in the middle of the room that a list or a plot would have."""
    made = label(text, "muted", wrap=wrap)
    made.setAlignment(Qt.AlignmentFlag.AlignCenter)
    return made


def show_text(target: QLabel, text: str, tone: str | None = None) -> None:
    """An empty label takes no room."""
    target.setText(text)
    target.setHidden(not text)
    if tone is not None:
        set_tone(target, tone)


def button(text: str, on_click: Callable[[], object] | None = None, tone: str = "") -> QPushButton:
    made = QPushButton(text)
    made.setProperty("tone", tone)
    made.setAutoDefault(False)
    made.setFocusPolicy(
        Qt.FocusPolicy.TabFocus if tone in ("nav", "header") else made.focusPolicy()
    )
    if on_click:
        made.clicked.connect(on_click)
    return made


class _AimedAt(QPushButton):
    _place: QPoint | None = None
    _since = 0.0

    def _seconds_in_place(self) -> float:
        if (place := self.mapTo(self.window(), QPoint())) != self._place:
            self._place, self._since = place, time.monotonic()
        return time.monotonic() - self._since

    def come_up_anew(self) -> None:
        self._place = None
        self.clearFocus()
        self.update()

    def hideEvent(self, event: QHideEvent) -> None:
        self._place = None

    def paintEvent(self, event: QPaintEvent) -> None:
        self._seconds_in_place()
        super().paintEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._seconds_in_place() >= AIMING_SECONDS:
            super().mousePressEvent(event)
        else:
            self.clearFocus()  # or Space would press it

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        event.accept()


def action_button(text: str, on_click: Callable[[], object], tone: str = "") -> QPushButton:
    """It ignores a click that was meant for what stood in its place.

    That is one that comes before a person could have seen it there, or half of a double click.
    """
    made = _AimedAt(text)
    # After a click it often goes, and the focus that it passed on would count as the user's.
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    made.setProperty("tone", tone)
    made.clicked.connect(on_click)
    return made


def retarget(within: QWidget) -> None:
    """Its action buttons act on something else now, so a click that is on its way is not theirs."""
    for one in within.findChildren(_AimedAt):
        one.come_up_anew()


def menu_button(text: str) -> tuple[QPushButton, QMenu]:
    made = button(f"{text}  ▾")
    made.setAccessibleName(text)
    menu = QMenu(made)
    made.setMenu(menu)
    return made, menu


def text_view(name: str) -> QPlainTextEdit:
    view = QPlainTextEdit()
    view.setReadOnly(True)
    view.setTextInteractionFlags(
        Qt.TextInteractionFlag.TextSelectableByMouse
        | Qt.TextInteractionFlag.TextSelectableByKeyboard
    )
    view.setTabChangesFocus(True)
    view.setAccessibleName(name)
    return view


def confirm(parent: QWidget, question: str, action: str, then: Callable[[], object]) -> None:
    box = _message(parent, question)
    box.addButton(action, QMessageBox.ButtonRole.DestructiveRole).clicked.connect(then)
    box.setDefaultButton(box.addButton(tr("Cancel"), QMessageBox.ButtonRole.RejectRole))
    box.open()


def choose(parent: QWidget, question: str, choices: Mapping[str, Callable[[], object]]) -> None:
    box = _message(parent, question)
    for name, then in choices.items():
        box.addButton(name, QMessageBox.ButtonRole.AcceptRole).clicked.connect(then)
    box.addButton(tr("Cancel"), QMessageBox.ButtonRole.RejectRole)
    box.open()


def inform(parent: QWidget, text: str, details: str = "") -> None:
    box = _message(parent, text)
    box.setDetailedText(details)
    box.addButton(tr("Close"), QMessageBox.ButtonRole.RejectRole)
    box.open()


def _message(parent: QWidget, text: str) -> QMessageBox:
    box = QMessageBox(parent)
    box.setWindowTitle("dsh-guard")
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(text)
    return box


class Line(QWidget):
    """One line that shortens itself to fit. Unlike a label's, its changes cost no new layout."""

    def __init__(self, tone: str = "text", *, scale: float = 1, bold: bool = False) -> None:
        super().__init__()
        self._text = ""
        self._tone = tone
        self.setFont(theme.font(scale, bold=bold))
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)

    def text(self) -> str:
        return self._text

    def set_text(self, text: str, tone: str | None = None) -> None:
        if (text, tone or self._tone) != (self._text, self._tone):
            self._text, self._tone = text, tone or self._tone
            self.setAccessibleName(text)
            self.update()

    def sizeHint(self) -> QSize:
        return QSize(40, self.fontMetrics().height() + 2)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and not self._is_whole():
            QToolTip.showText(event.globalPos(), tip(self._text), self)
            return True
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            write(painter, QRectF(self.rect()), " ".join(self._text.split()), self._tone)

    def _is_whole(self) -> bool:
        needed = self.fontMetrics().horizontalAdvance(self._text)
        return needed < self.width() - 1 and "\n" not in self._text


class Banner(QFrame):
    """A notice with buttons. It is hidden while it has nothing to say."""

    def __init__(self, tone: str, *buttons: QWidget) -> None:
        super().__init__()
        self.setObjectName("banner")
        self.setProperty("tone", tone)
        self._label = label(wrap=True)
        self.setLayout(row(self._label, *buttons, margins=(12, 8, 8, 8)))
        self.hide()

    def text(self) -> str:
        return self._label.text()

    def set_text(self, text: str) -> None:
        self._label.setText(text)
        self.setHidden(not text)
