"""How a task's goal stands, as a session's events tell it. A log and a live engine agree on it."""

from collections.abc import Collection

from dsh_guard.engine.events.values import CONTINUE, GoalEnded, GoalSet, TurnEnded

Goal = GoalSet | GoalEnded | None
KEPT_AFTER = ("completed", "blocked")
"""After any other ending of a turn, dsh drops its goal."""


def after_turn(goal: Goal, ended: TurnEnded) -> Goal:
    if isinstance(goal, GoalSet) and ended.kind not in KEPT_AFTER:
        return GoalEnded(ended.time, "broken", ended.detail)
    return goal


def after_change(goal: Goal, change: GoalEnded) -> Goal:
    """To pause or clear a goal that the task is not pursuing says nothing about the task."""
    counts = isinstance(goal, GoalSet) or change.how in ("reached", "blocked", "spent")
    return change if counts else goal


def handed_on(goal: Goal, senders: Collection[str], *, is_mid_turn: bool) -> Goal:
    """A new task has the goal of the one before if it continues that, or is typed into its turn."""
    if isinstance(goal, GoalEnded):
        return goal if CONTINUE in senders and goal.how not in ("reached", "cleared") else None
    return goal if CONTINUE in senders or is_mid_turn else None
