"""Words the moments worth interrupting the user for: dsh itself gives no reason for a stop."""

from PySide6.QtCore import QObject, Signal

from dsh_guard.engine.views.meters import fullest_limit, news
from dsh_guard.engine.views.shapes import MeterView
from dsh_guard.gui.live.card import title_of
from dsh_guard.gui.live.gauge import reading_of
from dsh_guard.gui.models.turns import Turns
from dsh_guard.gui.widgets.words import say, tr


class Alerts(QObject):
    raised = Signal(str, str)
    """A title and a body. Outside text goes in the title: desktops may read a body as markup."""

    def __init__(self, turns: Turns, parent: QObject) -> None:
        super().__init__(parent)
        self._turns = turns
        turns.updated.connect(self._consider)

    def _consider(self, meter: MeterView, old: MeterView | None) -> None:
        if self._turns.caught_up and (body := _news(meter, old)):
            self.raised.emit(title_of(meter), body)


def _news(meter: MeterView, old: MeterView | None) -> str:
    match news(meter, old):
        case "stopped" if meter["outcome"]:
            return say(meter["outcome"])
        case "held" if hold := meter["hold"]:
            return tr("Held at {spent}. Allow more, or stop it.", spent=hold["words"])
        case "near":
            reading = reading_of(meter, fullest_limit(meter)[1])
            return tr(
                "Near its limit. {name}: {figure}", name=reading.name, figure=reading.figure()
            )
    return ""
