"""What a meter calls for: which limit matters, what can be done about it, and when to speak up."""

import math
from collections.abc import Iterable
from typing import Literal, cast

from dsh_guard.engine import amounts
from dsh_guard.engine.guards.notes import STOPPED_BY_USER
from dsh_guard.engine.limits import IN_MONEY, LIMITS, METERED, NEAR, Limit, Scope
from dsh_guard.engine.phrases import Phrase, mentions, phrase, verbatim
from dsh_guard.engine.views.shapes import DayView, GaugedView, Lack, MeterView, TurnView
from dsh_guard.engine.views.tasks import (
    ending_of,
    is_under_way,
    key_of,
    state_of,
    task_of,
    with_total,
)

News = Literal["stopped", "held", "asks", "slow", "day", "near"]


def fullest_limit(meter: MeterView, *, but: Scope | None = None) -> tuple[float, str]:
    """The largest share that the turn has used of any limit, and that limit's name.

    For a held turn it is the limit that holds it. A newer engine's further limits are left out.
    """
    shares = [
        (meter["used"][name] / cap, name)
        for name, cap in meter["limits"].items()
        if cap and name in LIMITS and LIMITS[name].scope is not but
    ]
    held = [share for share in shares if meter["hold"] and share[1] == meter["hold"]["limit"]]
    return max(held or shares)


def row_limit(meter: MeterView) -> tuple[float, str]:
    """The day's limit stands in the heading, so only a turn that it holds or stopped shows it."""
    cap, outcome = meter["limits"].get("day_cost"), meter["outcome"]
    if cap and outcome and mentions(outcome, LIMITS["day_cost"].spent):
        return meter["used"]["day_cost"] / cap, "day_cost"
    return fullest_limit(meter, but=None if meter["hold"] else Scope.DAY)


def gauged(view: TurnView) -> GaugedView | None:
    """A past turn has its limits only if the engine saw it end."""
    return cast(GaugedView, view) if "limits" in view else None


def currency_of(meter: GaugedView) -> str:
    """An older engine has none, and no amounts either."""
    return meter.get("currency", "USD")


def lack(unpriced: int, unreported: int) -> Lack | None:
    return "price" if unpriced else "usage" if unreported else None


def lack_of(meter: GaugedView, name: str) -> Lack | None:
    """Why a figure is only a lower bound. Of an older engine's totals, only this turn can tell."""
    limit = LIMITS[name]
    own = lack(limit.in_money and meter.get("unpriced", False), meter["unreported"])
    return meter.get("lacks", {}).get(name, own) if limit.in_money or limit.in_tokens else None


def total_words(currency: str, amount: int, lacks: Lack | None) -> Phrase:
    return cost_words(currency, amount, lacks == "price", lacks == "usage")


def task_cost_words(meter: GaugedView) -> Phrase:
    return total_words(currency_of(meter), meter["used"]["task_cost"], lack_of(meter, "task_cost"))


def with_amounts_of(fresh: MeterView, meter: MeterView) -> MeterView:
    """Its counts stay as they were, though its task or session has gone on."""
    money = [limit.name for limit in IN_MONEY]
    return meter | {
        "currency": fresh["currency"],
        "cost": fresh["cost"],
        "unpriced": fresh["unpriced"],
        "lacks": meter["lacks"] | {name: fresh["lacks"][name] for name in money},
        "used": meter["used"] | {name: fresh["used"][name] for name in money},
        "limits": meter["limits"] | {name: fresh["limits"][name] for name in money},
    }


def with_present_of(fresh: MeterView, meter: MeterView) -> MeterView:
    """An ended turn as it ended, in its session as that stands now."""
    return meter | {
        "is_newest": fresh["is_newest"],
        "paused": fresh["paused"],
        "enforced": fresh["enforced"],
        "resumes_at": fresh["resumes_at"],
    }


def with_day(meter: MeterView, day: DayView) -> MeterView:
    """With the day as it stands now: other tasks add to it, and its limit may have changed."""
    limits = meter["limits"]
    if meter["end"] and limits.get("day_cost"):
        limits = limits | {"day_cost": day["cap"]}
    found = lack(day["unpriced"], day.get("unreported", False))
    return with_total(meter, "day_cost", day["amount"], found) | {"limits": limits}


def cost_words(
    currency: str, amount: int, unpriced: int, unreported: int, approximate: int = 0
) -> Phrase:
    """What has no price, or went unreported, is never shown as free."""
    is_partial = unpriced or unreported
    figure = amounts.shown(amount, currency)
    is_slight = figure.startswith("<")
    if is_partial and (is_slight or not amount):
        return phrase("no price") if unpriced else phrase("unknown")
    sign = "≥ " if is_partial else "≈ " if approximate and not is_slight else ""
    return verbatim(sign + figure)


def most_pressing(meters: Iterable[MeterView]) -> MeterView | None:
    """The held turn whose time runs out first, or one that asks in dsh, or else the fullest."""

    def urgency(meter: MeterView) -> tuple[float, bool, tuple[float, str]]:
        return -deadline_of(meter), bool(question_of(meter)), fullest_limit(meter)

    return max(meters, key=urgency, default=None)


def deadline_of(meter: MeterView) -> float:
    """For the user's answer. dsh's own questions have none."""
    return hold["until"] if (hold := meter["hold"]) else math.inf


def question_of(meter: MeterView) -> object:
    """Equal for turns that one answer would release. None for a turn that waits for none."""
    if hold := meter["hold"]:
        return hold.get("id", key_of(meter))
    return (key_of(meter), "asks") if state_of(meter) == "asks" else None


def raisable(meter: MeterView) -> dict[str, int]:
    """Each limit that can be raised now, with its usual amount. Between rounds, only the task's."""
    if not meter["enforced"] or (meter["end"] and not meter.get("awaits_round")):
        return {}
    on = (name for name, cap in meter["limits"].items() if cap and name in LIMITS)
    return {one: meter["offer"][one] for one in on if LIMITS[one].spans_turns or not meter["end"]}


def offer(meter: MeterView) -> tuple[str, int] | None:
    """The limit that Allow more would raise, and by how much."""
    offers = raisable(meter)
    return (name, offers[name]) if offers and (name := fullest_limit(meter)[1]) in offers else None


def sooner(meter: MeterView, name: str, amount: int) -> Phrase | None:
    """Names a limit that, at the turn's rate so far, stops it before it has used `amount` more."""
    used, steps = meter["used"], max(meter["steps"], 1)

    def steps_left(limit: Limit, cap: int) -> float:
        if limit.one_per_step or limit.scope is Scope.STREAK:
            rate = float(limit.one_per_step or used[limit.name] > 0)
        elif limit.in_money:
            rate = used["task_cost"] / max(used["task_steps"], 1)
        else:
            rate = used["tokens" if limit.in_tokens else limit.name] / steps
        return (cap - used[limit.name]) / rate if rate else math.inf

    caps = {limit: cap for limit in METERED if (cap := meter["limits"].get(limit.name))}
    if meter.get("is_goal_round") and LIMITS[name].spans_turns:  # the next round counts afresh
        caps = {limit: cap for limit, cap in caps.items() if limit.spans_turns}
    wanted = steps_left(LIMITS[name], max(caps.pop(LIMITS[name], 0), used[name]) + amount)
    first = min(caps, key=lambda limit: steps_left(limit, caps[limit]), default=None)
    if first is None or wanted == math.inf or steps_left(first, caps[first]) >= wanted:
        return None
    spent = first.spent_words(used[first.name], caps[first], currency_of(meter))
    return phrase("Another limit will probably stop it sooner: it is at {spent}.", spent=spent)


def can_continue(view: TurnView) -> bool:
    """Or wrap up, in a new turn. A subagent goes on only if its parent asks."""
    is_unfinished = view["end"] != "completed" or view.get("cut_short", False)
    is_unfinished |= ending_of(view) in ("open", "unreached")
    return bool(view["end"]) and is_unfinished and not view["parent"]


def offers_continue(meter: MeterView) -> bool:
    return meter.get("is_newest", False) and not is_under_way(meter) and can_continue(meter)


def can_stop(meter: MeterView) -> bool:
    return not meter["end"] or (meter.get("goes_on", False) and not meter["parent"])


def can_pause(meter: MeterView) -> bool:
    """Or resume. A subagent is paused through its root, and a held turn wants an answer first."""
    return not meter["hold"] and (meter["paused"] or (meter["enforced"] and not meter["parent"]))


def news(meter: MeterView, old: MeterView | None) -> News | None:
    """What has happened since `old` that is worth interrupting the user for."""
    if meter["end"] and meter["stopped"] and not (old and old["end"]):
        return None if meter["outcome"] == STOPPED_BY_USER else "stopped"
    if meter.get("day_warning") and not (old and old.get("day_warning")):
        return "day"
    if meter["end"]:
        return None
    if meter["hold"]:
        return None if old and question_of(old) == question_of(meter) else "held"
    if meter.get("has_asked_long") and not (old and old.get("has_asked_long")):
        return "asks"
    if meter.get("slow_tool") and not (old and old.get("slow_tool")):
        return "slow"
    if old and meter["enforced"] and not meter["parent"]:
        was, now = (fullest_limit(one, but=Scope.DAY)[0] for one in (old, meter))
        return "near" if was < NEAR <= now else None
    return None


def _shared_news(meter: MeterView) -> object:
    if meter["end"] and meter["stopped"] and (outcome := meter["outcome"]):
        names = (one.name for one in METERED if one.stops_task and mentions(outcome, one.spent))
        return next(((task_of(meter), name) for name in names), None)
    return question_of(meter)


def is_told(kind: News, meter: MeterView, every: Iterable[MeterView]) -> bool:
    """Whether another turn has brought the same news, as subagents do at a shared total."""
    shared = kind in ("held", "stopped") and _shared_news(meter)
    return bool(shared) and any(one is not meter and _shared_news(one) == shared for one in every)
