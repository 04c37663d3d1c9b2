"""What `status` and `replay` print. The JSON shapes here are a promise to users' programs."""

from pathlib import Path
from typing import Any

from dsh_guard.engine.dsh import logs
from dsh_guard.engine.guards import reminders
from dsh_guard.engine.guards.budget import Limits
from dsh_guard.engine.guards.ledger import Turn
from dsh_guard.engine.guards.replay import first_stop, trace_of
from dsh_guard.engine.history import last_stop
from dsh_guard.engine.home import Home
from dsh_guard.engine.host import pause
from dsh_guard.engine.host.client import Client, NoEngine
from dsh_guard.engine.phrases import render
from dsh_guard.engine.settings.schema import TurnBudget
from dsh_guard.engine.views import MeterView

Report = dict[str, Any]
_SETTING_OF_LIMIT = {
    "steps": "maxStepsPerTurn",
    "calls": "maxToolCallsPerTurn",
    "tokens": "maxProviderTokensPerTurn",
    "session_tokens": "maxProviderTokensPerSession",
}


def status(home: Home) -> Report:
    try:
        with Client(home, "command") as client:
            engine, found = {"pid": client.pid}, client.request("status")
    except NoEngine:
        engine, found = None, {"turns": [], "last_stop": None}
    stop = found["last_stop"] or last_stop.read(home)
    return {
        "engine": engine,
        "turns": [_open_turn(meter) for meter in found["turns"]],
        "lastStop": stop and {**stop, "reason": render(stop["reason"])},
        "pausedUntil": pause.until(home),
    }


def status_lines(report: Report) -> list[str]:
    engine = report["engine"]
    lines = [f"The engine is running (pid {engine['pid']})." if engine else "No engine is running."]
    if until := report["pausedUntil"]:
        lines.append(render(pause.words(until)))
    for turn in report["turns"]:
        figures = [
            f"{turn[name]:,}" + (f" of {limit:,}" if limit else "") + f" {noun}"
            for name, noun, limit in (
                ("steps", "steps", turn["limits"]["maxStepsPerTurn"]),
                ("toolCalls", "tool calls", turn["limits"]["maxToolCallsPerTurn"]),
                ("tokens", "tokens", turn["limits"]["maxProviderTokensPerTurn"]),
            )
        ]
        state = " (held)" if turn["held"] else "" if turn["enforced"] else " (not enforced)"
        name = turn["title"] or turn["session"]
        lines.append(f"{name}, turn {turn['turn']}: {', '.join(figures)}{state}")
    if engine and not report["turns"]:
        lines.append("No turn is open.")
    if stop := report["lastStop"]:
        name = stop["title"] or stop["session"]
        lines.append(f"Last stop: {name}, turn {stop['turn']}. {stop['reason']}")
    return lines


def replay(path: Path, budget: TurnBudget) -> Report:
    log = logs.read(path)
    turns = [_logged_turn(turn, budget) for turn in log.turns]
    return {"session": log.ledger.id, "format": log.ledger.format, "turns": turns}


def replay_lines(report: Report) -> list[str]:
    lines = []
    for turn in report["turns"]:
        tokens = f"{turn['tokens']:,}" + (" or more" if turn["stepsWithoutUsage"] else "")
        lines.append(
            f"Turn {turn['turn']}: steps {turn['steps']}, tool calls {turn['toolCalls']}, "
            f"tokens {tokens}, {turn['end'] or 'not ended'}"
        )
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
    return lines or ["The log has no turns of its own."]


def _open_turn(meter: MeterView) -> Report:
    return {
        "session": meter["session"],
        "turn": meter["turn"],
        "parentSession": meter["parent"] and meter["parent"][0],
        "project": meter["project"],
        "title": meter["title"],
        "model": meter["model"],
        "started": meter["started"],
        "steps": meter["steps"],
        "toolCalls": meter["calls"],
        "deniedToolCalls": meter["denied"],
        "tokens": meter["used"]["tokens"],
        "steers": meter["steers"],
        "limits": {_SETTING_OF_LIMIT[name]: limit for name, limit in meter["limits"].items()},
        "held": meter["hold"] is not None,
        "enforced": meter["enforced"],
    }


def _logged_turn(turn: Turn, budget: TurnBudget) -> Report:
    cache_reads = budget.count_cache_reads
    before = turn.session_tokens_before.counted(cache_reads)
    stop = first_stop(trace_of(turn), Limits.of(budget), cache_reads, before)
    steps = range(1, len(turn.steps) + 1 - (stop.steps_past if stop else 0))
    return {
        "turn": turn.number,
        "steps": len(turn.steps),
        "toolCalls": turn.calls,
        "tokens": turn.tokens.counted(cache_reads),
        "cacheReadTokens": turn.tokens.cached,
        "compactionTokens": turn.compaction_tokens,
        "stepsWithoutUsage": turn.unreported_steps,
        "steers": len(turn.steers),
        "end": turn.end,
        "wouldStop": stop
        and {
            "limit": _SETTING_OF_LIMIT[stop.breach.name],
            "step": stop.step,
            "reason": render(stop.breach.words()),
            "tokensPast": stop.tokens_past,
        },
        "wouldRemind": [step for step in steps if reminders.due(turn.number, step, budget)],
        "brokenReminders": [{"step": step, "problem": why} for step, why in turn.broken_reminders],
    }
