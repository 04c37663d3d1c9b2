"""Words for turns and tasks. A state has a sign and a tone, so that colour never stands alone."""

import time

from PySide6.QtGui import QFontMetrics

from dsh_guard.engine.guards.notes import NOT_WOKEN
from dsh_guard.engine.phrases import Phrase, phrase
from dsh_guard.engine.views.activity import acts
from dsh_guard.engine.views.meters import cost_words
from dsh_guard.engine.views.shapes import HoldView, MeterView, TurnView
from dsh_guard.engine.views.tasks import (
    State,
    ending_of,
    is_first,
    is_stuck,
    is_under_way,
    state_of,
    task_of,
)
from dsh_guard.gui.models.turns import Turns
from dsh_guard.gui.widgets import seconds
from dsh_guard.gui.widgets.tree import Cell
from dsh_guard.gui.widgets.words import (
    duration,
    folder_names,
    isolated,
    joined,
    say,
    title_of,
    title_words,
    tr,
)

_LOOKS: dict[State, tuple[str, str]] = {
    "held": ("▲", "warning"),
    "asks": ("▲", "warning"),
    "stuck": ("↻", "warning"),
    "slow": ("▲", "warning"),
    "running": ("●", "accent"),
    "resuming": ("▲", "warning"),
    "completed": ("✓", "good"),
    "open": ("►", "muted"),
    "wrapped": ("▼", "warning"),
    "unreached": ("▼", "warning"),
    "stopped": ("■", "danger"),
    "failed": ("×", "danger"),
    "interrupted": ("○", "muted"),
    "cancelled": ("○", "muted"),
}
NEWEST_CALLS = 20


def state_names() -> dict[State, str]:
    return {
        "held": tr("Waits for you"),
        "asks": tr("Asks in dsh"),
        "stuck": tr("Repeating"),
        "slow": tr("Slow tool"),
        "running": tr("Running"),
        "resuming": tr("Resuming"),
        "completed": tr("Completed"),
        "open": tr("Goal open"),
        "wrapped": tr("Wrapped up"),
        "unreached": tr("Goal unmet"),
        "stopped": tr("Stopped"),
        "failed": tr("Failed"),
        "interrupted": tr("Interrupted"),
        "cancelled": tr("Cancelled"),
    }


def widest_state(font: QFontMetrics) -> str:
    return "▲ " + max(state_names().values(), key=font.horizontalAdvance)


def signed(state: State, words: str) -> Cell:
    sign, tone = _LOOKS[state]
    return Cell(f"{sign} {words}", tone)


def task_title(task: str, title: str, request: str) -> str:
    """A session is named after its first request, so a later task adds its own."""
    is_later = not is_first(task)
    return joined(title_words(title), request if is_later and request[:40] != title[:40] else "")


def title_in_task(turns: Turns, meter: MeterView) -> str:
    """A subagent is named after its task too, since Stop now stops all of that."""
    task = turns.tasks.get(task_of(meter))
    is_helper = task and meter["parent"] and not task.root["parent"]
    return joined(title_of(task.root) if task and is_helper else "", title_of(meter))


def project_of(turns: Turns, view: TurnView) -> str:
    paths = {one["project"] for one in (view, *turns.meters.values())}
    return folder_names(paths)[view["project"]]


def title_and_project(turns: Turns, meter: MeterView) -> str:
    return joined(title_in_task(turns, meter), project_of(turns, meter))


def turn_title(number: int, title: str, *, is_subagent: bool, is_goal_round: bool) -> str:
    """For a row under its task's."""
    if is_subagent:
        return tr("Subagent: {title}", title=title_words(title))
    if is_goal_round:
        return tr("Turn {turn}, a goal round", turn=number)
    return tr("Turn {turn}", turn=number)


def cost_of(
    currency: str, amount: int, unpriced: int, unreported: int, approximate: int = 0
) -> str:
    return say(cost_words(currency, amount, unpriced, unreported, approximate))


def outcome_words(outcome: Phrase | None) -> str:
    return say(outcome) if outcome else ""


def outcome_of(view: TurnView) -> Cell:
    state = "cancelled" if view["outcome"] == NOT_WOKEN else ending_of(view)
    return signed(state, outcome_words(view["outcome"]))


def picked_up() -> str:
    return "► " + tr("Picked up again")


def held(meter: MeterView, hold: HoldView) -> str:
    """Whoever answers should know of a loop, whichever limit it has run into."""
    spent, repeated = hold["words"], meter.get("repeated")
    if repeated and is_stuck(meter) and hold["limit"] != "stalled":
        spent = phrase("{spent}, repeating {what}", spent=spent, what=repeated)
    return tr("Held at {spent}.", spent=spent)


def countdown(hold: HoldView) -> str:
    left = duration(seconds.left_until(hold["until"]))
    if hold.get("wraps_up"):
        return tr("Wraps up in {left}.", left=left)
    return tr("Stops in {left}.", left=left)


def countdown_and_cause(meter: MeterView, hold: HoldView) -> Cell:
    """For one line, where a long cause must not push the countdown out of sight."""
    return signed("held", tr("{first} {more}", first=countdown(hold), more=held(meter, hold)))


def doing(meter: MeterView) -> str:
    """What a turn is at, or how it ended."""
    now = time.time()
    if when := meter.get("resumes_at"):
        resumes = tr("Resumes in {left}", left=duration(seconds.left_until(when)))
        return joined(resumes, outcome_words(meter["outcome"]))
    if meter.get("awaits_round"):
        return tr("Starting the goal's next round")
    if meter["end"]:
        return outcome_words(meter["outcome"])
    if hold := meter["hold"]:
        return tr("{first} {more}", first=held(meter, hold), more=countdown(hold))
    what, since = (
        meter.get("asks") or meter.get("slow_tool") or meter["tool"],
        meter["step_started"],
    )
    if what:
        running = (act for act in acts(meter, NEWEST_CALLS) if act.state == "running")
        since = next((act.started for act in running if act.label == what), since)
    else:
        what = tr("asking the judge") if meter["judging"] else tr("waiting for the model")
    return tr("{what}, {time}", what=isolated(what), time=duration(now - since))


def activity_of(meter: MeterView) -> Cell:
    """`doing`, in full."""
    state, words = state_of(meter), doing(meter)
    if meter["end"]:
        return signed(state, words) if is_under_way(meter) else outcome_of(meter)
    if state == "asks":
        words = tr("Waiting for your answer in dsh: {what}", what=words)
    elif state == "slow":
        words = tr("Still running: {what}", what=words)
    elif state in ("running", "stuck"):
        words = joined(tr("Step {step}", step=max(meter["steps"], 1)), words)
    if state == "stuck" and (repeated := meter.get("repeated")):
        words = joined(words, tr("repeating {what}", what=repeated))
    return signed(state, words)
