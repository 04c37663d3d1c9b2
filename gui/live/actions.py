"""The buttons that act on one turn."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QPushButton, QWidget

from dsh_guard.engine import amounts
from dsh_guard.engine.guards.judge import Ending
from dsh_guard.engine.lab.cases import Label, Origin
from dsh_guard.engine.limits import LIMITS
from dsh_guard.engine.phrases import GuardError, phrase
from dsh_guard.engine.protocol.commands import Allow, Command, Grant, PauseSession, Stop
from dsh_guard.engine.speech.wishes import WRAP_UP_HELP, Action, Outcome, Wish
from dsh_guard.engine.views import meters
from dsh_guard.engine.views.shapes import MeterView
from dsh_guard.engine.views.tasks import is_under_way, key_of, task_of
from dsh_guard.gui.live.allow import AllowDialog
from dsh_guard.gui.live.words import countdown, title_and_project
from dsh_guard.gui.models.link import OnResult
from dsh_guard.gui.models.turns import Turns
from dsh_guard.gui.models.workspace import Workspace
from dsh_guard.gui.widgets.basics import (
    action_button,
    button,
    keep_room,
    label,
    retarget,
    row,
    set_tone,
)
from dsh_guard.gui.widgets.words import compact, say, tip, tr


def _pause_words(meter: MeterView) -> str:
    if meter["paused"]:
        return tr("Resume limits")
    return tr("Pause limits") if is_under_way(meter) else tr("Pause this session's limits")


def _urgency(turns: Turns, asked_about: MeterView, limit: str) -> str:
    meter, task = turns.meters.get(key_of(asked_about)), turns.tasks.get(task_of(asked_about))
    if meter is None or meter["end"]:
        goes_on = task and task.is_active and task.root.get("is_newest")
        if not (task and goes_on and LIMITS[limit].spans_turns) or asked_about["parent"]:
            raise GuardError(phrase("That turn has already ended."))
        meter = task.root
    return "▲ " + countdown(meter["hold"]) if meter["hold"] else ""


class CarryOn(QWidget):
    """Continue and Wrap up, for a turn that ended unfinished."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._link = workspace.link
        self._settings = workspace.settings
        self._session, self._turn, self._title = "", 0, ""
        wrap_up = action_button(tr("Wrap up"), lambda: self._wish("wrap"))
        wrap_up.setToolTip(tip(say(WRAP_UP_HELP)))
        go_on = action_button(tr("Continue"), lambda: self._wish("continue"), "primary")
        go_on.setToolTip(tip(tr("A new turn in this session, with the usual limits.")))
        self.setLayout(row(wrap_up, go_on))

    def offer_for(self, session: str, turn: int, title: str) -> None:
        self._session, self._turn, self._title = session, turn, title

    def give_way_to(self, meter: MeterView) -> bool:
        """Withdraws the offer if this turn has taken its session on, and says whether it did."""
        is_later = meter["session"] == self._session and meter["turn"] > self._turn
        if self.isHidden() or not (is_later and meter["steps"]):
            return False
        if self.isAncestorOf(self.window().focusWidget() or self) and (card := self.parentWidget()):
            card.setFocus()  # or it would go on to another task's buttons
        self.hide()
        return True

    def _wish(self, action: Action) -> None:
        session, turn, title = self._session, self._turn, self._title

        def allow(name: str, amount: int) -> None:
            typed = str(amounts.number(amount) if LIMITS[name].in_money else amount)
            self._link.request(
                self._link, Grant(session, Wish("more", typed, name, turn)), about=title
            )

        def offer_more(outcome: Outcome) -> None:
            if offer := outcome["offer"]:
                why, action = say(outcome["words"]), tr("Allow and continue")
                currency = self._settings.snapshot.settings.budget.currency
                AllowDialog(self, why, action, dict([offer]), currency, allow).open()

        self._link.request(self, Grant(session, Wish(action, turn=turn)), offer_more, about=title)


class TurnActions(QWidget):
    """Allow more raises the fullest limit, by the amount that the button states."""

    allowed = Signal(object)
    """With a warning that another limit comes sooner, or None."""

    def __init__(self, workspace: Workspace, *, is_small: bool = False) -> None:
        super().__init__()
        self._link, self._turns = workspace.link, workspace.turns
        self._meter: MeterView | None = None
        self._allow = action_button("", self._allow_offer)
        self._other = action_button(tr("Other amount…"), self._ask_amount)
        self._wrap_up = action_button(tr("Wrap up"), self._wrap)
        self._wrap_up.setToolTip(tip(say(WRAP_UP_HELP)))
        self._carry_on = CarryOn(workspace)
        self._pause = action_button("", self._toggle_pause)
        self._pause.setToolTip(tip(tr("Lifts this session's limits until it closes in dsh.")))
        self._is_small = is_small
        self._stop_now = action_button(tr("Stop now"), self._stop, "danger")
        keep_room(self._stop_now)  # or Continue would come up under a second click
        buttons = self._pause, self._wrap_up, self._other, self._allow, self._carry_on
        self.setLayout(row(*buttons, self._stop_now))
        for unused in buttons:  # or a window would open wide enough for all of them
            unused.hide()

    def show_meter(self, meter: MeterView) -> None:
        is_same_task = self._meter and task_of(meter) == task_of(self._meter)
        if self._meter and not is_same_task:
            retarget(self)
        self._meter = meter
        if offer := meters.offer(meter):
            name, amount = offer
            more = LIMITS[name].more_words(amount, meters.currency_of(meter), compact)
            self._allow.setText(tr("Allow more: +{amount}", amount=more))
        is_roomy, is_newest = not self._is_small, meter.get("is_newest", False)
        can_raise = bool(meters.raisable(meter))
        for one, fits, works in (
            (self._allow, is_roomy or not meter.get("asks"), bool(offer)),  # it is no approval
            (self._other, is_roomy, can_raise),
        ):
            if not works:
                one.clearFocus()  # or it would go on to Stop now
            one.setEnabled(works)
            if not (is_same_task and meter.get("awaits_round")):  # or the row would jump each round
                one.setVisible(fits and works)
        set_tone(self._allow, "primary" if meter["hold"] else "")
        self._wrap_up.setVisible(is_roomy and is_newest and bool(meter["hold"]))
        self._carry_on.offer_for(meter["session"], meter["turn"], meter["title"])
        self._carry_on.setVisible(meters.offers_continue(meter))
        self._stop_now.setVisible(meters.can_stop(meter))
        self._pause.setText(_pause_words(meter))
        self._pause.setVisible(is_roomy and meters.can_pause(meter))

    def _allow_offer(self) -> None:
        if (meter := self._meter) and (offer := meters.offer(meter)):
            self._allow_more(meter, *offer)

    def _ask_amount(self) -> None:
        if (meter := self._meter) and (offers := meters.raisable(meter)):
            if first := meters.offer(meter):
                offers = dict([first]) | offers
            why = tr("It lasts as long as the limit counts: for this turn, its task, or today.")
            why = title_and_project(self._turns, meter) + "\n" + why
            allow, advise = partial(self._allow_more, meter), partial(meters.sooner, meter)
            currency, urgency = meters.currency_of(meter), partial(_urgency, self._turns, meter)
            AllowDialog(self, why, tr("Allow"), offers, currency, allow, advise, urgency).open()

    def _allow_more(self, meter: MeterView, name: str, amount: int) -> None:
        def granted(_: object) -> None:
            self.allowed.emit(meters.sooner(meter, name, amount))

        self._ask(meter, Allow(meter["session"], meter["turn"], {name: amount}), granted)

    def _ask(self, meter: MeterView, command: Command, on_result: OnResult | None = None) -> None:
        self._link.request(self, command, on_result, about=meter["title"])

    def _wrap(self) -> None:
        if meter := self._meter:
            self._ask(meter, Grant(meter["session"], Wish("wrap", turn=meter["turn"])))

    def _stop(self) -> None:
        if meter := self._meter:
            task = self._turns.tasks.get(task_of(meter))
            if task and not task.root["parent"]:  # a subagent may be gone before the click arrives
                meter = task.root
            session, turn = meter["session"], meter["turn"]
            between = Grant(session, Wish("stop", turn=turn))
            self._ask(meter, between if meter["end"] else Stop(session, turn))

    def _toggle_pause(self) -> None:
        if meter := self._meter:
            self._ask(meter, PauseSession(meter["session"], not meter["paused"]))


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
        self.setLayout(row(self._caption, *self._buttons.values(), None, spacing=2))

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
        self._caption.setText(tr("In the lab as:") if chosen else tr("For the lab:"))
        for name, one in self._buttons.items():
            one.setText(("✓ " if name == chosen else "") + one.text().removeprefix("✓ "))
