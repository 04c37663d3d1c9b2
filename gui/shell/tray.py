"""The tray icon: a ring as full as the fullest meter."""

from collections.abc import Callable

from PySide6.QtCore import QObject, QRectF, Qt, QTimer
from PySide6.QtGui import QIcon, QPainter, QPen, QPixmap
from PySide6.QtWidgets import QMenu, QSystemTrayIcon

from dsh_guard.engine.views.meters import fullest_limit, question_of
from dsh_guard.engine.views.tasks import state_of
from dsh_guard.gui.live.readings import reading_of, tone_of
from dsh_guard.gui.live.words import state_names
from dsh_guard.gui.models.workspace import Workspace
from dsh_guard.gui.shell.status import guarding_words
from dsh_guard.gui.widgets import theme
from dsh_guard.gui.widgets.words import tr

REDRAW_MS = 250


class Tray(QSystemTrayIcon):
    def __init__(
        self, workspace: Workspace, menu: QMenu, on_open: Callable[[], None], parent: QObject
    ) -> None:
        super().__init__(parent)
        self._workspace = workspace
        self._on_open = on_open
        self.setContextMenu(menu)
        self.activated.connect(self._activated)
        self._soon = QTimer(self, singleShot=True, interval=REDRAW_MS)
        self._soon.timeout.connect(self._redraw)
        for signal in (workspace.turns.updated, workspace.link.changed, workspace.settings.changed):
            signal.connect(self._schedule)
        self._redraw()

    def _activated(self, reason: QSystemTrayIcon.ActivationReason) -> None:
        if reason == QSystemTrayIcon.ActivationReason.Trigger:
            self._on_open()

    def _schedule(self) -> None:
        if not self._soon.isActive():
            self._soon.start()

    def _redraw(self) -> None:
        meter = self._workspace.turns.most_pressing()
        if meter is None:
            self.setIcon(theme.icon("app"))
            self.setToolTip(f"dsh-guard\n{guarding_words(self._workspace)[0]}")
            return
        share, name = fullest_limit(meter)
        reading = reading_of(meter, name)
        waits = bool(question_of(meter))
        self.setIcon(_ring(share, waits=waits))
        fullest = tr("Fullest turn. {name}: {figure}", name=reading.name, figure=reading.figure())
        self.setToolTip(state_names()[state_of(meter)] if waits else fullest)


def _ring(share: float, *, waits: bool) -> QIcon:
    pixmap = QPixmap(64, 64)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme.color("card"))
        painter.drawEllipse(0, 0, 64, 64)
        for tone, part in (("edge", 1.0), (tone_of(share), min(share, 1))):
            painter.setPen(QPen(theme.color(tone), 11, c=Qt.PenCapStyle.FlatCap))
            painter.drawArc(QRectF(9, 9, 46, 46), 90 * 16, -round(part * 360 * 16))
        for left in (24, 35) if waits else ():
            painter.fillRect(left, 22, 5, 20, theme.color("text"))
    return QIcon(pixmap)
