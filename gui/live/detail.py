"""A task, or one of its turns, in full. Live and History both open into this."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QFrame, QLabel, QWidget

from dsh_guard.engine.events.values import TurnKey
from dsh_guard.engine.guards.judge import Ending
from dsh_guard.engine.lab.cases import Origin
from dsh_guard.engine.phrases import Phrase
from dsh_guard.engine.views import meters
from dsh_guard.engine.views.shapes import MeterView, TurnView
from dsh_guard.engine.views.tasks import key_of, task_of
from dsh_guard.gui.live.actions import CarryOn, LabelButtons, TurnActions
from dsh_guard.gui.live.activity import Activity
from dsh_guard.gui.live.gauge import Gauges
from dsh_guard.gui.live.readings import live_readings_of, past_readings_of
from dsh_guard.gui.live.timeline import Timeline
from dsh_guard.gui.live.words import activity_of, outcome_of, picked_up, project_of, title_in_task
from dsh_guard.gui.models.workspace import Workspace
from dsh_guard.gui.widgets.basics import (
    Line,
    column,
    frame,
    label,
    row,
    scrolling,
    show_text,
    tab_after,
)
from dsh_guard.gui.widgets.tree import NARROW, Cell
from dsh_guard.gui.widgets.words import (
    at_least,
    compact,
    isolated,
    joined,
    moment,
    say,
    title_of,
    tr,
)

if TYPE_CHECKING:
    from dsh_guard.engine.history.queries import Detail

SHOWN_VERDICTS = 3
LONG_TITLE = 24
Labelled = tuple[str, Ending]
"""An ending that can be put into the lab, with words about it."""


class TaskDetail(QFrame):
    """Its buttons come first, so that nothing that grows below can move them."""

    def __init__(self, workspace: Workspace, origin: Origin) -> None:
        super().__init__()
        self.setObjectName("card")
        self._workspace, self._origin = workspace, origin
        self._key: TurnKey | None = None
        self._endings: Sequence[Labelled] = ()
        self._ending_rows: list[QWidget] = []
        self.title, self.state = Line(scale=1.1, bold=True), Line(bold=True)
        self.gauges, self.timeline, self.activity = Gauges(), Timeline(), Activity()
        self.facts = Line("muted", scale=0.9)
        self._reason, self._sooner = label(bold=True, wrap=True), label(tone="muted", wrap=True)
        self._actions, self._carry_on = TurnActions(workspace), CarryOn(workspace)
        self._actions.allowed.connect(self._show_sooner)
        self._todos = _Passage(tr("Open todos"))
        self._last_words = _Passage(tr("The model's last words"))
        self._request = _Passage(tr("Your request"))
        self._whole_title = _Passage(tr("Title"))
        self._verdicts = column(spacing=4)
        passages = self._todos, self._last_words, self._verdicts, self._request, self._whole_title
        beside = scrolling(column(self.timeline, *passages, None, margins=(0, 0, 4, 0)))
        beside.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        body = row(beside, self.activity, spacing=12)
        for index, (part, stretch) in enumerate(((beside, 2), (self.activity, 3))):
            part.setMinimumHeight(self.activity.height_for(3))
            body.setStretch(index, stretch)
        self._picked_up = label(picked_up(), "muted")
        self._head = row(self.title, self._actions, self._carry_on, self._picked_up)
        self._head.setAlignment(self._actions, Qt.AlignmentFlag.AlignRight)
        lines = column(self._head, self.state, self._reason, self._sooner, self.facts, spacing=2)
        self.setLayout(column(lines, self.gauges, body, margins=(14, 10, 14, 12)))
        for unused in (self._actions, self._carry_on, self._picked_up, self._sooner):
            unused.hide()
        if origin == "history":
            workspace.turns.updated.connect(self._turn_changed)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """In a narrow card, a live turn's buttons would leave no room for the title."""
        is_stacked, way = self._origin == "live" and self.width() < NARROW, QBoxLayout.Direction
        self._head.setDirection(way.BottomToTop if is_stacked else way.LeftToRight)
        self._head.setSpacing(4 if is_stacked else 8)

    def show_meter(
        self,
        meter: MeterView,
        earlier: Sequence[TurnView] | None,
        actor: MeterView,
        endings: Sequence[Labelled],
    ) -> None:
        """`earlier` is None if this turn alone was asked for. The buttons act on `actor`."""
        facts = _facts(meter, project_of(self._workspace.turns, meter), _asides(meter))
        self._show(meter, earlier, activity_of(meter), facts, endings[-SHOWN_VERDICTS:])
        if meter["parent"]:
            self.title.set_text(title_in_task(self._workspace.turns, meter))
        self.gauges.show_readings(live_readings_of(meter))
        if meter["end"] or meter["hold"]:
            offer = None if meter["end"] else meters.offer(meter)
            self._show_sooner(meters.sooner(meter, *offer) if offer else None)
        self._actions.show_meter(actor)
        self._actions.setVisible(meters.can_stop(actor) or meters.offers_continue(actor))

    def show_past(self, past: "Detail", project: str, asides: Sequence[str]) -> None:
        view, ending, carry_on = past["view"], past["ending"], past["carry_on"]
        facts = _facts(view, project, asides)
        self._show(view, past["earlier"], outcome_of(view), facts, [("", ending)] if ending else [])
        self.gauges.show_readings(past_readings_of(view))
        self._carry_on.setVisible(carry_on is not None)
        self._picked_up.hide()
        if carry_on:
            self._carry_on.offer_for(*carry_on, view["title"])
            for meter in self._workspace.turns.meters.values():
                self._turn_changed(meter)

    def _turn_changed(self, meter: MeterView) -> None:
        if self._carry_on.give_way_to(meter):
            self._picked_up.show()

    def _show(
        self,
        view: TurnView,
        earlier: Sequence[TurnView] | None,
        state: Cell,
        facts: str,
        endings: Sequence[Labelled],
    ) -> None:
        if self._key != key_of(view):
            self._key = key_of(view)
            self._show_sooner(None)
        self.title.set_text(title_of(view))
        # A hold or a stop names a cause or a fix, so it is shown whole, on lines of its own.
        is_whole = state.tone in ("danger", "warning")
        self.state.set_text("" if is_whole else state.text, state.tone)
        self.state.setHidden(is_whole)
        show_text(self._reason, state.text if is_whole else "", state.tone)
        self.facts.set_text(facts)
        self.timeline.show_turn(view)
        self.timeline.setVisible(bool(view["steps"]))
        turns = [*(earlier or ()), view]
        self.activity.show_turns(turns, key_of(view) if earlier is None else task_of(view))
        todos = (f"{'▸' if is_begun else '○'} {text}" for text, is_begun in view.get("todos", ()))
        self._todos.set_text("\n".join(todos))
        said = endings[-1][1]["text"].strip()[-600:] if endings else ""
        words = (one.get("last_words", said) for one in reversed(turns))
        self._last_words.set_text(next(filter(None, words), ""))
        self._request.set_text(request := "" if view["parent"] else view.get("request", ""))
        is_long = len(view["title"]) > LONG_TITLE and view["title"] not in request
        self._whole_title.set_text(view["title"] if is_long else "")
        if endings != self._endings:
            self._show_endings(endings)

    def _show_sooner(self, warning: Phrase | None) -> None:
        show_text(self._sooner, say(warning) if warning else "")

    def _show_endings(self, endings: Sequence[Labelled]) -> None:
        for old in self._ending_rows:
            old.hide()
            old.deleteLater()
        self._endings, self._ending_rows = endings, []
        for words, ending in endings:
            about, buttons = Line(), LabelButtons(self._workspace, self._origin)
            about.set_text(f"◆ {words}  “{isolated(ending['text'].strip()[-200:])}”")
            buttons.show_ending(ending)
            self._ending_rows.append(frame(column(*[about] * bool(words), buttons, spacing=0)))
            self._verdicts.addWidget(self._ending_rows[-1])
        for added in reversed(self._ending_rows):
            tab_after(self.timeline, added)


class _Passage(QWidget):
    def __init__(self, title: str) -> None:
        super().__init__()
        self._text: QLabel = label(wrap=True)
        self._text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.setLayout(column(label(title, "muted", scale=0.9), self._text, spacing=1))

    def set_text(self, text: str) -> None:
        self._text.setText(isolated(text))
        self.setVisible(bool(text))


def _facts(view: TurnView, project: str, asides: Sequence[str]) -> str:
    is_watched = (meter := meters.gauged(view)) and not meter["enforced"]
    watched = tr("limits not enforced") if is_watched else ""
    turn = tr("turn {turn}", turn=view["turn"])
    return joined(project, view["model"], turn, moment(view["started"]), watched, *asides)


def _asides(meter: MeterView) -> list[str]:
    tokens = at_least(meter["fresh"] + meter["cached"], bool(meter["unreported"]))
    asides = [
        tr("tokens {tokens}, {cached} cached", tokens=tokens, cached=compact(meter["cached"]))
    ]
    if meter["delegated"]:
        asides.append(tr("subagents {tokens} tokens", tokens=compact(meter["delegated"])))
    if meter["judge_tokens"]:
        asides.append(tr("judge {tokens} tokens", tokens=compact(meter["judge_tokens"])))
    if meter["compaction"]:
        asides.append(tr("compaction {tokens} tokens", tokens=compact(meter["compaction"])))
    return asides
