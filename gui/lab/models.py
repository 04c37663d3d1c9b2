"""What the lab knows of the model: the route that dsh is on, and what calls cost."""

from collections.abc import Iterable
from contextlib import suppress

from PySide6.QtCore import QObject, Signal

from dsh_guard.engine.guards.judge import Route
from dsh_guard.engine.money.tariff import Tariff
from dsh_guard.engine.phrases import GuardError, Phrase
from dsh_guard.engine.protocol.commands import FindRoute
from dsh_guard.engine.spending import listed
from dsh_guard.gui.models.background import in_background
from dsh_guard.gui.models.workspace import Workspace
from dsh_guard.gui.widgets.words import say, tr


class Models(QObject):
    moved = Signal()
    """To another route."""
    changed = Signal()

    def __init__(self, workspace: Workspace, parent: QObject) -> None:
        super().__init__(parent)
        self.has_dsh = False
        self.lack = ""
        """Why no call can be made."""
        self._workspace = workspace
        self._last_run: Route | None = None
        self._listed: listed.Listed = {}
        self._asked: set[tuple[str, str]] = set()
        workspace.attempt(self._recall)
        self.route: Route = self._last_run or {"provider": "", "model": ""}

    def ask(self) -> None:
        self._workspace.link.request(self, FindRoute(self._last_run), self._take, self._lack)

    def keep_route(self) -> None:
        """So that what a run has paid for is still on show when dsh has gone."""
        self._last_run = self.route
        self._workspace.attempt(lambda: self._workspace.lab.keep_route(self.route))

    def tariff(self, routes: Iterable[Route]) -> Tariff:
        """Listed prices that it lacks are looked up, and `changed` follows."""
        tariff = Tariff(self._workspace.settings.snapshot.settings.budget, self._listed)
        wanted = {(route["provider"], route["model"]) for route in routes} - self._asked
        if lacking := list(filter(tariff.lacks_listing, wanted)):
            self._asked.update(lacking)
            home = self._workspace.home

            def look_up() -> listed.Listed:
                with suppress(GuardError):
                    return listed.look_up(home, lacking)
                return {}

            in_background(self, look_up, self._take_prices)
        return tariff

    def _take_prices(self, found: listed.Listed) -> None:
        self._listed |= found
        self.changed.emit()

    def _recall(self) -> None:
        self._last_run = self._workspace.lab.last_route()

    def _take(self, route: Route) -> None:
        self.has_dsh, self.lack = True, ""
        if route != self.route:
            self.route = route
            self.moved.emit()
        self.changed.emit()

    def _lack(self, cause: Phrase) -> None:
        self.has_dsh = False
        self.lack = (
            say(cause)
            if self._workspace.settings.connected
            else tr(
                "To run cases, press Connect and then start dsh: the judge is called through it."
            )
        )
        self.changed.emit()
