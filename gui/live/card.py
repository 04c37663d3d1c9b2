"""One turn's meter."""

import time

from PySide6.QtWidgets import QWidget

from dsh_guard.engine.guards.judge import Evaluation
from dsh_guard.engine.guards.notes import NOT_WOKEN
from dsh_guard.engine.limits import METERED, PER_TURN, PLOTTED, WITHIN_TASK
from dsh_guard.engine.phrases import Phrase
from dsh_guard.engine.views import meters
from dsh_guard.engine.views.shapes import COMPLETED, MeterView, TurnView
from dsh_guard.gui.live.actions import LabelButtons, TurnActions
from dsh_guard.gui.live.gauge import Gauge, Gauges, reading_of
from dsh_guard.gui.live.timeline import Timeline
from dsh_guard.gui.models.workspace import Workspace
from dsh_guard.gui.widgets.basics import Line, column, frame, label, row, set_tone, show_text
from dsh_guard.gui.widgets.words import (
    compact,
    duration,
    folder_name,
    isolated,
    joined,
    moment,
    say,
    title_words,
    tr,
)

INDENT = 24
SHOWN_VERDICTS = 3


def title_of(view: TurnView) -> str:
    title = title_words(view["title"])
    return tr("Subagent: {title}", title=title) if view["parent"] else title


def origin_of(view: TurnView) -> str:
    turn = tr("turn {turn}", turn=view["turn"])
    return joined(folder_name(view["project"]), view["model"], turn, moment(view["started"]))


def outcome_of(view: TurnView) -> tuple[str, str]:
    """Words and tone for a turn that has ended."""
    words = say(view["outcome"]) if view["outcome"] else ""
    if view["outcome"] == NOT_WOKEN:
        return f"○ {words}", "muted"
    if view["stopped"] or view["end"] in ("error", "blocked"):
        return f"■ {words}", "danger"
    if view["end"] == "completed" and view["outcome"] != COMPLETED:
        return f"▼ {words}", "warning"
    return (f"✓ {words}", "good") if view["end"] == "completed" else (f"○ {words}", "muted")


def activity_of(meter: MeterView) -> tuple[str, str]:
    """Words and tone for what a turn is doing now."""
    if when := meter.get("resumes_at"):
        resumes = tr("Resumes in {left}", left=duration(when - time.time()))
        return "▲ " + joined(resumes, say(meter["outcome"]) if meter["outcome"] else ""), "warning"
    if meter["end"]:
        return outcome_of(meter)
    if hold := meter["hold"]:
        left = duration(hold["until"] - time.time())
        if hold.get("wraps_up"):
            held = tr("Held at {spent}. Wraps up in {left}.", spent=hold["words"], left=left)
            return f"▲ {held}", "warning"
        held = tr("Held at {spent}. Stops in {left}.", spent=hold["words"], left=left)
        return f"▲ {held}", "warning"
    if slow := meter.get("slow_tool"):
        taken = duration(time.time() - meter["step_started"])
        return "▲ " + tr("Still running after {time}: {tool}", time=taken, tool=slow), "warning"
    if meter["judging"]:
        doing = tr("asking the judge")
    elif meter["tool"]:
        doing = tr("running {tool}", tool=meter["tool"])
    else:
        doing = tr("waiting for the model")
    step = tr("Step {step}", step=max(meter["steps"], 1))
    return "● " + joined(step, doing, duration(time.time() - meter["step_started"])), "accent"


class TurnCard(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.title = Line(scale=1.1, bold=True)
        self.activity = Line(bold=True)
        self.gauges = {name: Gauge() for name in (*(one.name for one in WITHIN_TASK), "steers")}
        self.timeline = Timeline()
        self._origin = Line("muted", scale=0.9)
        self._reason = label(bold=True, wrap=True)
        self._sooner = label(tone="muted", wrap=True)
        self._sooner.hide()
        self._actions: TurnActions | None = None
        self._verdicts = column(spacing=0)
        self._verdict_rows: list[QWidget] = []
        self._gauges = Gauges()
        self._footer = row(self.activity)
        body = column(
            column(self.title, self._origin, spacing=0),
            self._gauges,
            self.timeline,
            self._verdicts,
            self._reason,
            self._sooner,
            self._footer,
            margins=(16, 12, 16, 12),
        )
        self._indented = row(frame(body, "card"))
        self.setLayout(self._indented)

    def set_depth(self, depth: int) -> None:
        self._indented.setContentsMargins(INDENT * min(depth, 3), 0, 0, 0)

    def show_meter(self, meter: MeterView) -> None:
        self.title.set_text(title_of(meter))
        self._origin.set_text(joined(origin_of(meter), *_asides(meter)))
        for name, gauge in self.gauges.items():
            gauge.show_reading(reading_of(meter, name))
        shown = [
            one.name
            for one in WITHIN_TASK
            if one in PER_TURN
            or meter["limits"].get(one.name)
            or (one.in_money and one.name in meter["used"])
        ]
        self._gauges.show_only([self.gauges[name] for name in (*shown, "steers")])
        self.timeline.show_turn(meter)
        self.show_activity(meter)
        if meter["end"] or meter["hold"]:
            offer = meters.offer(meter)
            self._show_sooner(meters.sooner(meter, *offer) if offer else None)
        is_unfinished = meter.get("is_newest", meter["stopped"]) and meters.can_continue(meter)
        has_actions = meters.can_stop(meter) or is_unfinished
        if self._actions is None and has_actions:
            self._actions = TurnActions(self._workspace)
            self._actions.allowed.connect(self._show_sooner)
            self._footer.addWidget(self._actions)
        if self._actions:
            self._actions.show_meter(meter)
            self._actions.setVisible(has_actions)

    def show_activity(self, meter: MeterView) -> None:
        """A hold or a stop names a cause or a fix, so it is shown whole, on lines of its own."""
        words, tone = activity_of(meter)
        is_whole = bool(meter["hold"] or meter.get("resumes_at")) or tone == "danger"
        self.activity.set_text("" if is_whole else words, tone)
        show_text(self._reason, words if is_whole else "")
        set_tone(self._reason, tone)

    def _show_sooner(self, warning: Phrase | None) -> None:
        show_text(self._sooner, say(warning) if warning else "")

    def show_verdict(self, evaluation: Evaluation) -> None:
        if not evaluation["ending"]:
            return
        words, buttons = Line(), LabelButtons(self._workspace, "live")
        said = evaluation["ending"]["text"].strip()[-200:]
        words.set_text(f"◆ {say(evaluation['words'])}" + (f"  “{isolated(said)}”" if said else ""))
        buttons.show_ending(evaluation["ending"])
        self._verdict_rows.append(frame(row(words, buttons)))
        self._verdicts.addWidget(self._verdict_rows[-1])
        if len(self._verdict_rows) > SHOWN_VERDICTS:
            self._verdict_rows.pop(0).deleteLater()


def _asides(meter: MeterView) -> list[str]:
    asides = [] if meter["enforced"] else [tr("limits not enforced")]
    for limit in METERED:
        if limit not in PLOTTED and meter["limits"].get(limit.name):
            reading = reading_of(meter, limit.name)
            asides.append(f"{reading.name} {reading.figure()}")
    if meter["delegated"]:
        asides.append(tr("subagents {tokens} tokens", tokens=compact(meter["delegated"])))
    if meter["judge_tokens"]:
        asides.append(tr("judge {tokens} tokens", tokens=compact(meter["judge_tokens"])))
    if meter["compaction"]:
        asides.append(tr("compaction {tokens} tokens", tokens=compact(meter["compaction"])))
    return asides
