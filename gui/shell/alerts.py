"""Picks the moments worth interrupting the user for: dsh itself gives no reason for a stop."""

from PySide6.QtCore import QObject, Signal

from dsh_guard.engine.views import MeterView
from dsh_guard.gui.live.card import title_of
from dsh_guard.gui.live.gauge import reading_of
from dsh_guard.gui.models.turns import NEAR, Turns, fullest_limit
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
    if meter["end"]:
        is_new = meter["stopped"] and not (old and old["end"])
        return say(meter["outcome"]) if is_new and meter["outcome"] else ""
    if hold := meter["hold"]:
        is_new = not (old and old["hold"] and old["hold"]["words"] == hold["words"])
        return tr("Held at {spent}. Allow more, or stop it.", spent=hold["words"]) if is_new else ""
    share, name = fullest_limit(meter)
    if old and meter["enforced"] and not meter["parent"] and fullest_limit(old)[0] < NEAR <= share:
        reading = reading_of(meter, name)
        return tr("Near its limit. {name}: {figure}", name=reading.name, figure=reading.figure())
    return ""
