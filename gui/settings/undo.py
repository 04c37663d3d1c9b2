"""The button and the key that take back the last save."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import QApplication, QWidget

from dsh_guard.engine.phrases import Phrase
from dsh_guard.engine.settings.schema import OPTIONS
from dsh_guard.gui.models.workspace import Workspace
from dsh_guard.gui.widgets.basics import button, row
from dsh_guard.gui.widgets.words import say, tip, tr


class Undo(QWidget):
    """A box keeps Ctrl+Z for itself only while `is_typing`, and not once its text is saved."""

    undone = Signal(object, str)
    """With the keys, and words for them."""
    refused = Signal()

    def __init__(self, workspace: Workspace, page: QWidget, is_typing: Callable[[], bool]) -> None:
        super().__init__()
        self._workspace, self._page, self._is_typing = workspace, page, is_typing
        self._button = button(tr("Undo"), self._undo)
        self.setLayout(row(self._button))
        QShortcut(QKeySequence.StandardKey.Undo, page, self._undo, autoRepeat=False)
        app = QApplication.instance()
        assert isinstance(app, QApplication)
        app.focusChanged.connect(self._follow_focus)
        workspace.settings.changed.connect(self._refresh)
        self._refresh()

    def eventFilter(self, target: QObject, event: QEvent) -> bool:
        return (
            event.type() == QEvent.Type.ShortcutOverride
            and isinstance(event, QKeyEvent)
            and event.matches(QKeySequence.StandardKey.Undo)
            and not self._is_typing()
        )

    def _follow_focus(self, old: QWidget | None, new: QWidget | None) -> None:
        if old:
            old.removeEventFilter(self)
        if new and self._page.isAncestorOf(new):
            new.installEventFilter(self)

    def _last(self) -> tuple[list[str], str]:
        saves = self._workspace.settings.saves
        keys = saves[-1].keys if saves else []
        return keys, ", ".join(say(OPTIONS[key].shown.label) for key in keys)

    def _refresh(self) -> None:
        keys, names = self._last()
        self._button.setEnabled(bool(keys))
        self._button.setToolTip(tip(names))

    def _undo(self) -> None:
        self._workspace.settings.wait()
        keys, names = self._last()

        def done(failure: Phrase | None) -> None:
            self._workspace.tell("undo", failure)
            if failure:
                self.refused.emit()
            else:
                self.undone.emit(keys, tr("Undone: {names}", names=names))

        if keys:
            self._workspace.settings.undo(self, done)
