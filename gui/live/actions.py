"""The buttons that act on one turn."""

from PySide6.QtWidgets import QPushButton, QWidget

from dsh_guard.engine.guards.judge import Ending
from dsh_guard.engine.lab.cases import Label, Origin
from dsh_guard.engine.limits import LIMITS
from dsh_guard.engine.phrases import filled
from dsh_guard.engine.protocol.commands import Allow, PauseSession, Stop
from dsh_guard.engine.views import meters
from dsh_guard.engine.views.shapes import MeterView
from dsh_guard.gui.models.workspace import Workspace
from dsh_guard.gui.widgets.basics import button, label, row, set_tone
from dsh_guard.gui.widgets.words import compact, tip, tr


def _pause_words(meter: MeterView) -> str:
    if meter["paused"]:
        return tr("Resume limits")
    return tr("Pause this session's limits") if meter["end"] else tr("Pause limits")


class TurnActions(QWidget):
    """Allow more raises the fullest limit, by the amount that the button states."""

    def __init__(self, workspace: Workspace, *, with_pause: bool = True) -> None:
        super().__init__()
        self._link = workspace.link
        self._meter: MeterView | None = None
        self._allow = button("", self._allow_more)
        self._pause = button("", self._toggle_pause)
        self._pause.setToolTip(tip(tr("Lifts this session's limits until it closes in dsh.")))
        self._with_pause = with_pause
        self._stop_now = button(tr("Stop now"), self._stop, "danger")
        self.setLayout(row(self._pause, self._allow, self._stop_now))

    def show_meter(self, meter: MeterView) -> None:
        self._meter = meter
        if offer := meters.offer(meter):
            name, amount = offer
            more = filled(LIMITS[name].amount, amount=compact(amount))
            self._allow.setText(tr("Allow more: +{amount}", amount=more))
        self._allow.setVisible(offer is not None)
        self._stop_now.setVisible(not meter["end"])
        set_tone(self._allow, "primary" if meter["hold"] else "")
        self._pause.setText(_pause_words(meter))
        self._pause.setVisible(self._with_pause and meters.can_pause(meter))

    def _allow_more(self) -> None:
        if (meter := self._meter) and (offer := meters.offer(meter)):
            self._link.request(self, Allow(meter["session"], meter["turn"], dict([offer])))

    def _stop(self) -> None:
        if meter := self._meter:
            self._link.request(self, Stop(meter["session"], meter["turn"]))

    def _toggle_pause(self) -> None:
        if meter := self._meter:
            self._link.request(self, PauseSession(meter["session"], not meter["paused"]))


class LabelButtons(QWidget):
    """One click puts an ending into the judge lab, with the user's own verdict on it."""

    def __init__(self, workspace: Workspace, origin: Origin) -> None:
        super().__init__()
        self._workspace = workspace
        self._origin = origin
        self._ending: Ending | None = None
        self._buttons: dict[Label, QPushButton] = {
            "continue": button(tr("Should continue"), self._mark_continue, "link"),
            "finished": button(tr("Finished"), self._mark_finished, "link"),
        }
        self._caption = label(tone="muted")
        self.setLayout(row(self._caption, *self._buttons.values(), spacing=2))

    def show_ending(self, ending: Ending) -> None:
        if ending is not self._ending:
            self._ending = ending
            self._show_label(None)

    def _mark_continue(self) -> None:
        self._mark("continue")

    def _mark_finished(self) -> None:
        self._mark("finished")

    def _mark(self, chosen: Label) -> None:
        if self._ending and self._workspace.label(self._ending, chosen, self._origin):
            self._show_label(chosen)

    def _show_label(self, chosen: Label | None) -> None:
        self._caption.setText(tr("In the lab as:") if chosen else tr("Label for the lab:"))
        for name, one in self._buttons.items():
            one.setText(("✓ " if name == chosen else "") + one.text().removeprefix("✓ "))
