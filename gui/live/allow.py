"""Allow more, by an amount of the user's choice."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QDialog, QWidget

from dsh_guard.engine.limits import LIMITS
from dsh_guard.engine.phrases import GuardError, Phrase
from dsh_guard.engine.speech.wishes import amount_of
from dsh_guard.gui.widgets import seconds
from dsh_guard.gui.widgets.basics import button, column, label, row, show_text
from dsh_guard.gui.widgets.inputs import LineBox, Picker
from dsh_guard.gui.widgets.words import exact, say, tr

WIDTH = 440


class AllowDialog(QDialog):
    """`offers` has an amount to start from for each limit, the likeliest limit first.

    A held turn does not wait for the typing, so `urgency` is asked each second. It raises
    GuardError once it is too late for the chosen limit.
    """

    def __init__(
        self,
        parent: QWidget,
        why: str,
        action: str,
        offers: Mapping[str, int],
        currency: str,
        allow: Callable[[str, int], object],
        advise: Callable[[str, int], Phrase | None] = lambda name, amount: None,
        urgency: Callable[[str], str] = lambda name: "",
    ) -> None:
        super().__init__(parent.window())
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(tr("Allow more"))
        self._offers, self._allow, self._advise = offers, allow, advise
        self._currency = currency
        self.limit = Picker({name: say(LIMITS[name].label) for name in offers})
        self.limit.setAccessibleName(tr("Limit"))
        self.limit.setEnabled(len(offers) > 1)
        self.amount = LineBox()
        self.amount.setAccessibleName(tr("Amount"))
        self._note = label(wrap=True)
        self._urgency, self._left = urgency, label(tone="warning")
        self._accept = button(action, self._grant, "primary")
        self.setLayout(
            column(
                label(tr("Allow more"), scale=1.3, bold=True),
                label(why, wrap=True),
                row(self.limit, label("+"), self.amount),
                self._note,
                None,
                row(self._left, None, button(tr("Cancel"), self.reject), self._accept),
                spacing=12,
                margins=(24, 20, 24, 20),
            )
        )
        self._accept.setDefault(True)
        self.limit.currentIndexChanged.connect(self._offer)
        self.amount.textChanged.connect(self._check)
        QTimer.singleShot(seconds.ms_to_next(), self, self._tick)
        self._offer()
        self.amount.setFocus()
        self.resize(WIDTH, self.heightForWidth(WIDTH) + 2 * self.fontMetrics().height())

    def _tick(self) -> None:
        self._check()
        QTimer.singleShot(seconds.ms_to_next(), self, self._tick)

    def _offer(self) -> None:
        name = self.limit.currentData()
        limit = LIMITS[name]
        count = exact if limit.in_tokens else str
        self.amount.setText(limit.figure(self._offers[name], self._currency, count))
        self.amount.selectAll()
        self._check()

    def _chosen(self) -> tuple[str, int]:
        name = self.limit.currentData()
        return name, amount_of(LIMITS[name], self.amount.text(), self._currency)

    def _check(self) -> None:
        left = ""
        try:
            left = self._urgency(self.limit.currentData())
            note, tone = self._advise(*self._chosen()), "warning"
        except GuardError as error:
            note, tone = error.phrase, "danger"
        self._left.setText(left)
        show_text(self._note, say(note) if note else "", tone)
        self._accept.setEnabled(tone != "danger")

    def _grant(self) -> None:
        self._allow(*self._chosen())
        self.accept()
