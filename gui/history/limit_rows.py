"""What if's limits: a row for each, with its editor and the turns that it would stop."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QButtonGroup, QGridLayout, QWidget

from dsh_guard.engine.limits import LIMITS
from dsh_guard.engine.settings.schema import OPTIONS, key_of
from dsh_guard.gui.settings.editors import editor_for
from dsh_guard.gui.widgets.basics import button, label
from dsh_guard.gui.widgets.words import tr

BY_KEY = {key_of(limit): limit for limit in LIMITS.values()}


class LimitRows(QWidget):
    """Both signals come with a limit's key."""

    chosen = Signal(str)
    edited = Signal(str)

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.editors = {key: editor_for(OPTIONS[key]) for key in BY_KEY}
        self.counts = {key: label(tone="muted") for key in BY_KEY}
        self.names = {key: button(one.name, tone="nav") for key, one in self.editors.items()}
        grid, group, right = QGridLayout(self), QButtonGroup(self), Qt.AlignmentFlag.AlignRight
        grid.setContentsMargins(6, 6, 10, 6)
        grid.setVerticalSpacing(1)
        grid.addWidget(label(tr("Turns stopped"), "muted", scale=0.9), 0, 1, 1, 2, right)
        grid.setColumnMinimumWidth(2, self.fontMetrics().horizontalAdvance("00,000"))
        for index, (key, editor) in enumerate(self.editors.items(), 1):
            name = self.names[key]
            name.setProperty("tight", True)
            name.setCheckable(not BY_KEY[key].is_switch)
            name.clicked.connect(lambda *, key=key: self.chosen.emit(key))
            group.addButton(name)
            editor.finished.connect(partial(self.edited.emit, key))
            grid.addWidget(name, index, 0)
            grid.addWidget(editor, index, 1, Qt.AlignmentFlag.AlignLeft)
            grid.addWidget(self.counts[key], index, 2, right | Qt.AlignmentFlag.AlignVCenter)
