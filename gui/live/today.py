"""What today has cost, and whether DeepSeek's peak prices apply now."""

import time

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from dsh_guard.engine.limits import LIMITS
from dsh_guard.engine.money import deepseek
from dsh_guard.engine.money.bands import slot_of
from dsh_guard.gui.live.readings import tone_of
from dsh_guard.gui.live.words import cost_of
from dsh_guard.gui.models.workspace import Workspace
from dsh_guard.gui.widgets.basics import Line, column
from dsh_guard.gui.widgets.words import tip, tr

TICK_MS = 30_000


class Today(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._turns = workspace.turns
        self.total, self.hours = Line(bold=True), Line("muted", scale=0.9)
        self.setToolTip(tip(tr("An estimate, at list prices or your own.")))
        self.setLayout(column(self.total, self.hours, spacing=0))
        clock = QTimer(self, interval=TICK_MS)
        clock.timeout.connect(self._refresh)
        clock.start()
        self._turns.day_changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        now, day = time.time(), self._turns.day
        if day is None:
            return
        if now >= day["end"]:
            day = day | {"amount": 0, "unpriced": False, "unreported": False}
        amount, cap = day["amount"], day["cap"]
        spent = cost_of(day["currency"], amount, day["unpriced"], day.get("unreported", False))
        if cap:
            limit = LIMITS["day_cost"].figure(cap, day["currency"])
            tone = tone_of(amount / cap)
            words = tr("Today: {spent} of {limit}", spent=spent, limit=limit)
            self.total.set_text(words, "text" if tone == "accent" else tone)
        else:
            self.total.set_text(tr("Today: {spent}", spent=spent), "text")
        change = deepseek.next_change(slot_of(now))
        is_soon = change - now < 86_400
        until = time.strftime("%H:%M" if is_soon else "%m-%d %H:%M", time.localtime(change))
        if deepseek.is_peak(slot_of(now)):
            self.hours.set_text(
                tr("▲ DeepSeek's peak prices apply until {time}", time=until), "warning"
            )
        else:
            self.hours.set_text(
                tr("DeepSeek's off-peak prices apply until {time}", time=until), "muted"
            )
