"""Countdowns turn with the clock's own second, so that two on one screen never differ."""

import time

SLACK_MS = 60
"""Qt may fire a timer of a second up to 50 ms early."""


def left_until(when: float) -> int:
    return int(when) - int(time.time())


def ms_to_next() -> int:
    return round(-time.time() % 1 * 1000) + SLACK_MS
