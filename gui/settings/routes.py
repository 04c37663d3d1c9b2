"""Picks the judge's provider and model from dsh's own lists."""

from collections.abc import Callable
from functools import partial
from itertools import groupby
from operator import itemgetter

from PySide6.QtWidgets import QMenu, QPushButton

from dsh_guard.engine.guards.judge import Route
from dsh_guard.engine.phrases import Phrase
from dsh_guard.engine.protocol.commands import ListRoutes
from dsh_guard.engine.settings.schema import JUDGE_MODEL, JUDGE_PROVIDER, Option, Values
from dsh_guard.gui.models.workspace import Workspace
from dsh_guard.gui.settings.field import Field
from dsh_guard.gui.widgets.words import say, tr


class RoutePicker(QPushButton):
    """dsh is asked at each click, since its providers can change while it runs."""

    def __init__(self, workspace: Workspace, on_pick: Callable[[Values], object]) -> None:
        super().__init__("▾")
        self.setAccessibleName(tr("Choose the judge's model"))
        self.setToolTip(self.accessibleName())
        self.choices = QMenu(self)
        self._on_pick = on_pick
        self.clicked.connect(
            lambda: workspace.link.request(self, ListRoutes(), self._offer, self._lack)
        )

    def _lack(self, cause: Phrase) -> None:
        self._offer([], say(cause))

    def _offer(self, routes: list[Route], trouble: str = "") -> None:
        self.choices.deleteLater()
        self.choices = QMenu(self)
        self._add(self.choices, tr("Same as the conversation"), None, None)
        self.choices.addSeparator()
        for provider, listed in groupby(routes, itemgetter("provider")):
            models = self.choices.addMenu(provider.replace("&", "&&"))
            for route in listed:
                self._add(models, route["model"], provider, route["model"])
        if trouble:
            self.choices.addAction(trouble.replace("&", "&&")).setEnabled(False)
        if self.isVisible():
            self.choices.popup(self.mapToGlobal(self.rect().bottomLeft()))

    def _add(self, menu: QMenu, title: str, provider: str | None, model: str | None) -> None:
        pick = partial(self._on_pick, {JUDGE_PROVIDER: provider, JUDGE_MODEL: model})
        menu.addAction(title.replace("&", "&&"), pick)


class RouteField(Field):
    """A model goes with its provider, so a pick saves both."""

    def __init__(self, workspace: Workspace, option: Option) -> None:
        super().__init__(workspace, option)
        self.picker = RoutePicker(workspace, workspace.save)
        if layout := self.editor.layout():
            layout.addWidget(self.picker)
