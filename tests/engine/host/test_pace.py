import asyncio
import json
import random
from functools import partial
from itertools import pairwise
from types import SimpleNamespace

import pytest

from dsh_guard.engine.host.feed import Feed
from dsh_guard.engine.host.pace import Pace


def pushes(changes):
    """When the changes at these times go out."""
    pace, times = Pace(), []
    for change in (*changes, 1e9):
        if (due := pace.due()) is not None and due <= change:
            times.append(due)
            pace.pushed(due, has_backlog=False)
        pace.changed(change)
    return times


def test_a_change_after_a_quiet_moment_goes_out_at_once():
    assert pushes([1, 1.25, 1.5, 9]) == pytest.approx([1.004, 1.254, 1.504, 9.004])


def test_the_events_of_a_real_step_go_out_within_a_fifth_of_a_second():
    response, result, next_step = 5, 5.03, 5.06
    assert pushes([response, result, next_step]) == pytest.approx([5.004, 5.204])


def test_figures_that_race_go_out_twice_a_second_and_their_last_value_at_the_first_lull():
    racing = [step * 0.03 for step in range(41)]
    assert pushes(racing) == pytest.approx([0.004, 0.504, 1.004, 1.3])


def test_a_backlog_is_worked_off_quickly_however_much_changes():
    pace = Pace()
    pace.pushed(1, has_backlog=True)
    pace.changed(1.01)
    assert pace.due() == pytest.approx(1.025)
    pace.pushed(1.025, has_backlog=False)
    assert pace.due() is None


@pytest.mark.parametrize("seed", range(20))
def test_no_change_waits_over_half_a_second_and_no_pushes_crowd_each_other(seed):
    chance = random.Random(seed)
    changes = sorted(chance.uniform(0, 10) for _ in range(chance.choice([20, 100, 500])))
    times = pushes(changes)
    assert all(any(0 <= time - change <= 0.5001 for time in times) for change in changes)
    assert all(later - earlier >= 0.1999 for earlier, later in pairwise(times))


class Loop:
    """Runs timers on a clock that the test moves."""

    def __init__(self):
        self.now, self.timers = 0.0, []

    def time(self):
        return self.now

    def call_at(self, when, *call):
        self.timers.append((when, *call))

    def run_until(self, time):
        while self.timers and self.timers[0][0] <= time:
            when, call, *arguments = self.timers.pop(0)
            self.now = max(self.now, when)
            call(*arguments)
        self.now = time


def test_a_window_gets_a_racing_turns_newest_figures_and_then_the_engine_sleeps(monkeypatch):
    loop, lines = Loop(), []
    monkeypatch.setattr(asyncio, "get_running_loop", lambda: loop)
    feed = Feed(dict)
    feed.windows = [SimpleNamespace(write=lines.append)]
    for step in range(41):
        loop.run_until(step * 0.03)
        feed.running(("s", 1), partial(dict, steps=step))
    loop.run_until(2)
    assert [json.loads(line)["meter"]["steps"] for line in lines] == [0, 16, 33, 40]
    assert not loop.timers
