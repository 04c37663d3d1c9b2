"""When changed figures are next pushed. Every redraw takes a little of the machine from dsh."""

import math

GATHER_SECONDS = 0.004
PUSH_SECONDS = 0.2
"""The least time between pushes."""
LULL_SECONDS = 0.1
RACING_SECONDS = 0.5
"""Figures that change without a lull cannot be read, so they are pushed only this often."""
BACKLOG_SECONDS = 0.025


class Pace:
    """Times are given to it, on any steady clock."""

    def __init__(self) -> None:
        self._pushed = self._newest = self._lull_ended = -math.inf
        self._oldest = math.inf
        self._has_backlog = False

    def changed(self, now: float) -> None:
        if now - self._newest > LULL_SECONDS:
            self._lull_ended = now
        self._oldest, self._newest = min(self._oldest, now), now

    def pushed(self, now: float, *, has_backlog: bool) -> None:
        """A backlog is the rest of what was due. What changes meanwhile waits its turn."""
        if not self._has_backlog:
            self._oldest = math.inf
        self._pushed, self._has_backlog = now, has_backlog

    def due(self) -> float | None:
        """None while nothing waits. A later change may put it off."""
        if self._has_backlog:
            return self._pushed + BACKLOG_SECONDS
        if self._oldest == math.inf:
            return None
        due = max(self._oldest + GATHER_SECONDS, self._pushed + PUSH_SECONDS)
        if self._newest - self._lull_ended > LULL_SECONDS:
            return max(due, min(self._newest + LULL_SECONDS, self._pushed + RACING_SECONDS))
        return due
