"""What a turn's meters read: each figure beside its limit, in words."""

import time
from typing import NamedTuple

from dsh_guard.engine import amounts
from dsh_guard.engine.limits import LIMITS, METERED, NEAR, PER_TURN
from dsh_guard.engine.views.meters import currency_of, gauged, lack, lack_of, total_words
from dsh_guard.engine.views.shapes import GaugedView, Lack, MeterView, TurnView
from dsh_guard.gui.widgets.words import (
    at_least,
    compact,
    folder_name,
    joined,
    say,
    tr,
)


class Reading(NamedTuple):
    """`faint` is the part of `used` drawn lighter; `tick` marks a threshold on the bar."""

    name: str = ""
    used: int = 0
    limit: int | None = None
    note: str = ""
    faint: int = 0
    tick: int | None = None
    lacks: Lack | None = None
    currency: str = ""
    """Set if the figures are money."""

    def figure(self) -> str:
        if self.currency:
            spent = say(total_words(self.currency, self.used, self.lacks))
            return f"{spent} / {amounts.shown(self.limit, self.currency)}" if self.limit else spent
        used = at_least(self.used, bool(self.lacks))
        return used if self.limit is None else f"{used} / {compact(self.limit)}"


def tone_of(share: float) -> str:
    return "danger" if share >= 1 else "warning" if share >= NEAR else "accent"


def reading_of(meter: GaugedView, name: str) -> Reading:
    reading, (folder, names) = _reading_of(meter, name), meter.get("project_limits", ("", []))
    if name not in names:
        return reading
    whose = tr("set for {folder}", folder=folder_name(folder))
    return reading._replace(note=joined(whose, reading.note))


def _reading_of(meter: GaugedView, name: str) -> Reading:
    declared = LIMITS[name]
    # An older engine may not know this limit.
    used, limit = meter["used"].get(name, 0), meter["limits"].get(name)
    lacks = lack_of(meter, name)
    reading = Reading(say(declared.meter), used, limit, _why_partial(lacks, meter), lacks=lacks)
    if declared.in_money:
        return reading._replace(currency=currency_of(meter))
    if declared.in_tokens and declared in PER_TURN:
        faint = meter["cached"] if used >= meter["fresh"] + meter["cached"] else 0
        return reading._replace(faint=faint)
    if name == "steps" and (after := meter["remind_after"]):
        return reading._replace(note=tr("reminders after {step}", step=after), tick=after)
    if name == "calls" and meter["denied"]:
        return reading._replace(note=tr("{count:,} denied", count=meter["denied"]))
    return reading


def _why_partial(lacks: Lack | None, meter: GaugedView) -> str:
    if lacks == "price":
        return tr("a model has no price")
    if lacks and (count := meter["unreported"]):
        return tr("unknown for {count} of the steps", count=count)
    return tr("another turn has unknown steps") if lacks else ""


def past_readings_of(view: TurnView) -> dict[str, Reading]:
    """Money says that it is as it stood, since History works out every other cost afresh."""
    if (meter := gauged(view)) is None:
        tokens = Reading(used=view["fresh"] + view["cached"], lacks=lack(False, view["unreported"]))
        counts = {"steps": Reading(used=view["steps"]), "calls": Reading(used=view["calls"])}
        counts["tokens"] = tokens
        return {name: one._replace(name=say(LIMITS[name].meter)) for name, one in counts.items()}
    readings = _of_limits(meter)
    for name, title in (("task_cost", tr("Cost by then")), ("day_cost", tr("That day by then"))):
        if name in readings:
            readings[name] = readings[name]._replace(name=title)
    return readings


def _of_limits(meter: GaugedView) -> dict[str, Reading]:
    names = (limit.name for limit in METERED if meter["limits"].get(limit.name))
    readings = {name: reading_of(meter, name) for name in names}
    if meter["max_steers"]:
        readings["steers"] = Reading(tr("Steers"), meter["steers"], meter["max_steers"])
    return readings


def live_readings_of(meter: MeterView) -> dict[str, Reading]:
    """With the task's cost in any case, and the time of the response that runs."""
    readings, since = _of_limits(meter), meter.get("responding_since")
    if "task_cost" in meter["used"]:  # an older engine has none
        readings["task_cost"] = reading_of(meter, "task_cost")
    if most := meter.get("max_seconds"):
        taken = max(0, int(time.time() - since)) if since else 0
        readings["seconds"] = Reading(tr("Response seconds"), taken, most)
    return readings
