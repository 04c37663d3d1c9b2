"""The list of meters. Only the first few turns have a card, however many there are."""

from PySide6.QtCore import QTimer
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from dsh_guard.engine.guards.judge import Evaluation
from dsh_guard.engine.views.shapes import MeterView
from dsh_guard.gui.live.card import TurnCard
from dsh_guard.gui.models.turns import Key, key_of
from dsh_guard.gui.models.workspace import Workspace
from dsh_guard.gui.widgets.basics import button, column
from dsh_guard.gui.widgets.words import tr

CARDS_PER_PAGE = 12
SETTLE_MS = 100
"""After one rearrangement the next waits this long, so that a burst of turns costs few."""


class MeterList(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.cards: dict[Key, TurnCard] = {}
        self._workspace = workspace
        self._turns = workspace.turns
        self._room = CARDS_PER_PAGE
        self._outdated = True
        self._more = button("", self._show_more)
        self._list = column(spacing=10)
        self.setLayout(column(self._list, self._more, spacing=10))
        self._settling = QTimer(self, singleShot=True, interval=SETTLE_MS)
        self._settling.timeout.connect(self._arrange)
        self._clock = QTimer(self, interval=1000)
        self._clock.timeout.connect(self._tick)
        self._turns.updated.connect(self._show_meter)
        self._turns.rearranged.connect(self._rearranged)
        self._turns.evaluated.connect(self._show_verdict)

    def showEvent(self, event: QShowEvent) -> None:
        self._rearranged()
        for key, card in self.cards.items():
            if key in self._turns.meters:
                card.show_meter(self._turns.meters[key])

    def hideEvent(self, event: QHideEvent) -> None:
        self._clock.stop()

    def _rearranged(self) -> None:
        self._outdated = True
        if not self._settling.isActive():
            self._arrange()

    def _arrange(self) -> None:
        if not self._outdated or not self.isVisible():
            return
        self._outdated = False
        order = self._turns.arranged()
        shown = dict(order[: self._room])
        for key in self.cards.keys() - shown.keys():
            gone = self.cards.pop(key)
            self._list.removeWidget(gone)
            gone.hide()
            gone.deleteLater()
        for index, (key, depth) in enumerate(shown.items()):
            card = self.cards.get(key) or self._new_card(key)
            card.set_depth(depth)
            if self._list.indexOf(card) != index:
                self._list.removeWidget(card)
                self._list.insertWidget(index, card)
        self._more.setText(
            tr("Show more turns ({count:,} not shown)", count=len(order) - len(shown))
        )
        self._more.setVisible(len(order) > len(shown))
        self._settling.start()
        if not any(map(_counts_time, self._turns.meters.values())):
            self._clock.stop()
        elif not self._clock.isActive():
            self._clock.start()

    def _new_card(self, key: Key) -> TurnCard:
        card = self.cards[key] = TurnCard(self._workspace)
        card.show_meter(self._turns.meters[key])
        for evaluation in self._turns.evaluations:
            if key_of(evaluation) == key:
                card.show_verdict(evaluation)
        return card

    def _show_meter(self, meter: MeterView) -> None:
        if (card := self.cards.get(key_of(meter))) and self.isVisible():
            card.show_meter(meter)

    def _show_verdict(self, evaluation: Evaluation) -> None:
        if card := self.cards.get(key_of(evaluation)):
            card.show_verdict(evaluation)

    def _show_more(self) -> None:
        self._room += CARDS_PER_PAGE
        self._rearranged()

    def _tick(self) -> None:
        """Only the ages move with the clock; every figure is pushed."""
        for key, card in self.cards.items():
            if (meter := self._turns.meters.get(key)) and _counts_time(meter):
                card.show_activity(meter)


def _counts_time(meter: MeterView) -> bool:
    return not meter["end"] or bool(meter.get("resumes_at"))
