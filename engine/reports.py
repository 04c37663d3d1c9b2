"""What `status` and `replay` print. The JSON shapes here are a promise to users' programs."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from dsh_guard.engine import amounts, logs, pause, standing
from dsh_guard.engine.events.usage import BUCKETS, Usage
from dsh_guard.engine.guards import replay as replaying
from dsh_guard.engine.guards.replay import Outcome
from dsh_guard.engine.guards.turn import Turn
from dsh_guard.engine.history import last_stop, queries, store
from dsh_guard.engine.home import Home
from dsh_guard.engine.limits import LIMITS, METERED, PER_TURN, Limit, Scope
from dsh_guard.engine.money.tally import Tally
from dsh_guard.engine.money.tariff import Tariff
from dsh_guard.engine.phrases import GuardError, render
from dsh_guard.engine.protocol.client import Client, NoEngine
from dsh_guard.engine.protocol.commands import Status
from dsh_guard.engine.settings.schema import cap_of
from dsh_guard.engine.settings.store import Snapshot
from dsh_guard.engine.spending import listed
from dsh_guard.engine.spending.days import day_at
from dsh_guard.engine.views.meters import cost_words, currency_of
from dsh_guard.engine.views.shapes import DayView, MeterView

Report = dict[str, Any]


def status(home: Home) -> Report:
    try:
        with Client(home, "command") as client:
            engine, found = {"pid": client.pid}, client.request(Status())
    except NoEngine:
        engine, found = None, {"turns": [], "last_stop": None}
    stop = found["last_stop"] or last_stop.read(home)
    state = found.get("state")
    return {
        "engine": engine,
        "turns": [_open_turn(meter) for meter in found["turns"]],
        "lastStop": stop and {**stop, "reason": render(stop["reason"])},
        "pausedUntil": pause.until(home),
        "resuming": found.get("resuming", []),
        "today": (day := found.get("day")) and _today(day),
        "judgeFailures": list(map(render, state.get("judge_failures", []) if state else [])),
        "warnings": list(map(render, standing.gaps(state) if state else [])),
    }


def status_lines(report: Report) -> list[str]:
    engine = report["engine"]
    lines = [f"The engine is running (pid {engine['pid']})." if engine else "No engine is running."]
    if until := report["pausedUntil"]:
        lines.append(render(pause.words(until)))
    lines += report["judgeFailures"] + report["warnings"]
    if day := report["today"]:
        known = amounts.amount(day["cost"] or 0), day["hasUnpriced"], day["hasUnreported"]
        limit = day["limit"] and amounts.shown(amounts.amount(day["limit"]), day["currency"])
        of = f" (limit {limit})" if not day["cost"] and any(known) else f" of {limit}"
        lines.append(f"Today: {render(cost_words(day['currency'], *known))}{of if limit else ''}")
    for turn in report["turns"]:
        figures = [
            _figure(turn, limit)
            for limit in METERED
            if limit.key in turn["used"] and (limit in PER_TURN or turn["limits"][limit.key])
            if limit.scope is not Scope.DAY
        ]
        state = " (held)" if turn["held"] else "" if turn["enforced"] else " (not enforced)"
        name = turn["title"] or turn["session"]
        lines.append(f"{name}, turn {turn['turn']}: {', '.join(figures)}{state}")
        lines.append(f"  Session: {turn['session']}")
        if turn["asksInDsh"]:
            lines.append(f"  Waiting for your answer in dsh: {turn['asksInDsh']}")
        if turn["slowTool"]:
            lines.append(f"  Running for over five minutes: {turn['slowTool']}")
    for turn in report["resuming"]:
        lines.append(
            f"{turn['title'] or turn['session']}, turn {turn['turn']}: about to be resumed"
        )
        lines.append(f"  Session: {turn['session']}")
    if engine and not report["turns"]:
        lines.append("No turn is open.")
    if stop := report["lastStop"]:
        name = stop["title"] or stop["session"]
        lines.append(f"Last stop: {name}, turn {stop['turn']}. {stop['reason']}")
        if engine:
            lines.append(f"  Session: {stop['session']}")
    return lines


def replay(home: Home, path: Path, snapshot: Snapshot, profile: str | None) -> Report:
    """With no `profile` named, it is the one that History knows the session from."""

    skipped: list[str] = []

    def skip(bad: logs.BadLog) -> None:
        if bad.path == path:
            raise bad
        skipped.append(str(bad))

    (family,) = logs.fold([path], logs.around(path), skip)
    session, turns = family.pasts[path]
    if profile is None and store.path(home).exists():
        with suppress(GuardError), store.looked_at(home) as db:
            profile = queries.profile_of(db, session.id)
    root = next(iter(family.logs.values())).header
    settings = snapshot.resolved(profile or "").in_folder(root.cwd)
    every = [turn for past in family.pasts.values() for turn in past.turns]
    routes = {charge[2:4] for turn in every for charge in turn.charges}
    tariff = listed.tariff_for(home, settings.budget, routes)
    outcomes = replaying.outcomes(list(family.logs.values()), settings, tariff, day_at)
    cache_reads = settings.budget.count_cache_reads
    helpers = defaultdict(list)
    for turn in every:
        helpers[turn.notes.root].append(turn)
    return {
        "session": session.id,
        "format": session.header.format,
        "profile": profile or None,
        "skippedLogs": skipped,
        "currency": tariff.currency,
        "turns": [
            _logged_turn(turn, outcomes[session.id, turn.number], cache_reads)
            | {
                "cost": _cost([turn], tariff),
                "approximate": turn.tally.cost(tariff).approximate,
                "subagentCost": _cost(helpers[session.id, turn.number], tariff),
            }
            for turn in turns
        ],
    }


def replay_lines(report: Report) -> list[str]:
    lines = []
    for turn in report["turns"]:
        tokens = f"{turn['tokens']:,}" + (" or more" if turn["stepsWithoutUsage"] else "")
        if turn["stepsWithoutUsage"] and not turn["tokens"]:
            tokens = "unknown"
        if turn["subagentTokens"]:
            tokens += f" (and {turn['subagentTokens']:,} by subagents)"
        denied = f" ({turn['deniedToolCalls']} denied)" if turn["deniedToolCalls"] else ""
        lines.append(
            f"Turn {turn['turn']}: steps {turn['steps']}, tool calls {turn['toolCalls']}{denied}, "
            f"tokens {tokens}, {turn['end'] or 'not ended'}"
        )
        if cost := turn["cost"]:
            shown = amounts.shown(amounts.amount(cost), report["currency"])
            lines.append(f"  Cost: {'≈ ' * turn['approximate']}{shown}")
        elif cost is None and turn["model"]:
            lines.append(f"  Cost: {'no price' if turn['tokens'] else 'unknown'}")
        if stop := turn["wouldStop"]:
            lines.append(
                f"  Today's limits would step in at step {stop['step']} ({stop['reason']}), "
                f"with {stop['tokensPast']:,} tokens spent past that."
            )
        if steps := turn["wouldRemind"]:
            lines.append(f"  Today's settings would remind at step {', '.join(map(str, steps))}.")
        lines += [
            f"  Broken reminder at step {fault['step']}: {fault['problem']}."
            for fault in turn["brokenReminders"]
        ]
    skipped = [f"Not counted: {why}" for why in report["skippedLogs"]]
    return (lines or ["The log has no turns of its own."]) + skipped


def _open_turn(meter: MeterView) -> Report:
    return {
        "session": meter["session"],
        "turn": meter["turn"],
        "parentSession": meter["parent"] and meter["parent"][0],
        "task": meter.get("task"),
        "project": meter["project"],
        "title": meter["title"],
        "model": meter["model"],
        "started": meter["started"],
        "steps": meter["steps"],
        "toolCalls": meter["calls"],
        "deniedToolCalls": meter["denied"],
        "tokens": meter["used"]["tokens"],
        "steers": meter["steers"],
        "stepsWithoutUsage": meter["unreported"],
        "currency": currency_of(meter),
        "hasUnpriced": meter.get("unpriced", False),
        "used": _by_key(meter["used"]),
        "limits": _by_key(meter["limits"]),
        "slowTool": meter.get("slow_tool") or None,
        "asksInDsh": meter.get("asks") or None,
        "held": meter["hold"] is not None,
        "enforced": meter["enforced"],
    }


def _today(day: DayView) -> Report:
    return {
        "currency": day["currency"],
        "cost": amounts.known_number(day["amount"], is_partial=day["unpriced"]),
        "hasUnpriced": day["unpriced"],
        "hasUnreported": day.get("unreported", False),
        "limit": day["cap"] and amounts.number(day["cap"]),
    }


def _cost(turns: list[Turn], tariff: Tariff) -> float | None:
    cost = Tally.of(charge for turn in turns for charge in turn.charges).cost(tariff)
    is_partial = bool(cost.unpriced) or any(turn.unreported_steps for turn in turns)
    return amounts.known_number(cost.amount, is_partial=is_partial)


def _by_key(by_name: Mapping[str, int | None]) -> Report:
    known = [(LIMITS[name], value) for name, value in by_name.items() if name in LIMITS]
    return {
        one.key: value and amounts.number(value) if one.in_money else value for one, value in known
    }


def _figure(turn: Report, limit: Limit) -> str:
    used, cap = (cap_of(limit, turn[side][limit.key]) or 0 for side in ("used", "limits"))
    currency = turn["currency"]
    words = limit.spent_words(used, cap, currency) if cap else limit.amount_words(used, currency)
    if limit.in_money and turn["hasUnpriced"]:
        return f"{render(words)} (and a model with no price)" if used else "no price"
    unknown = turn["stepsWithoutUsage"] if limit.in_tokens else 0
    return render(words) + (f" (unknown for {unknown} of the steps)" if unknown else "")


def _logged_turn(turn: Turn, outcome: Outcome, cache_reads: bool) -> Report:
    breach = outcome.breach
    return {
        "turn": turn.number,
        "task": turn.task.id,
        "model": turn.model,
        "steps": len(turn.steps),
        "toolCalls": turn.logged_calls,
        "deniedToolCalls": turn.spend().denied,
        "tokens": turn.usage.counted(cache_reads),
        "usage": dict(zip(BUCKETS, turn.usage, strict=True)),
        "cacheReadTokens": turn.usage.cache_read,
        "subagentTokens": (turn.notes.delegated or Usage()).counted(cache_reads),
        "compactionTokens": turn.compaction_tokens,
        "stepsWithoutUsage": turn.unreported_steps,
        "steers": len(turn.steers),
        "end": turn.end,
        "wouldStop": breach
        and {
            "limit": breach.limit.key,
            "step": outcome.step,
            "reason": render(breach.words()),
            "tokensPast": outcome.tokens_past,
        },
        "wouldRemind": outcome.reminded,
        "brokenReminders": [{"step": step, "problem": why} for step, why in turn.broken_reminders],
    }
