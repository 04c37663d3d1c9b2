"""Words the moments worth interrupting the user for."""

from PySide6.QtCore import QObject, Signal

from dsh_guard.engine.limits import Scope
from dsh_guard.engine.views.meters import News, fullest_limit, is_told, news
from dsh_guard.engine.views.shapes import MeterView
from dsh_guard.engine.views.tasks import task_of
from dsh_guard.gui.live.readings import reading_of
from dsh_guard.gui.live.words import title_and_project
from dsh_guard.gui.models.turns import Turns
from dsh_guard.gui.widgets.words import say, tr

_NO_MARKUP = str.maketrans("<>&", "‹›＆")
"""Some desktops read a notification's body as markup, and it may quote a model."""


class Alerts(QObject):
    raised = Signal(str, str)
    """A title and a body."""

    def __init__(self, turns: Turns, parent: QObject) -> None:
        super().__init__(parent)
        self._turns = turns
        self.task = ""
        """That of the newest alert."""
        turns.updated.connect(self._consider)

    def _consider(self, meter: MeterView, old: MeterView | None) -> None:
        turns = self._turns
        kind = news(meter, old) if turns.caught_up else None
        if (
            kind
            and not is_told(kind, meter, turns.meters.values())
            and (body := _words(kind, meter))
        ):
            self.task = task_of(meter)
            self.raised.emit(title_and_project(turns, meter), body.translate(_NO_MARKUP))


def _words(kind: News, meter: MeterView) -> str:
    match kind:
        case "stopped" if meter["outcome"]:
            return say(meter["outcome"])
        case "held" if hold := meter["hold"]:
            return tr("Held at {spent}. Allow more, or stop it.", spent=hold["words"])
        case "asks":
            return tr("Waiting for your answer in dsh: {what}", what=meter["asks"])
        case "slow":
            return tr("Running for over five minutes: {tool}", tool=meter.get("slow_tool", ""))
        case "day" if warning := meter.get("day_warning"):
            return say(warning)
        case "near":
            reading = reading_of(meter, fullest_limit(meter, but=Scope.DAY)[1])
            return tr(
                "Near its limit. {name}: {figure}", name=reading.name, figure=reading.figure()
            )
    return ""
