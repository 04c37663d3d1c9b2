import asyncio
import json
import random
from functools import partial
from itertools import pairwise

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


@pytest.mark.parametrize("gap", [0.01, 0.07, 0.099])
def test_any_run_of_changes_without_a_lull_settles_at_twice_a_second(gap):
    times = pushes([step * gap for step in range(400)])[2:-2]
    assert {round(later - earlier, 3) for earlier, later in pairwise(times)} == {0.5}


def test_two_bursts_with_a_lull_between_them_are_not_racing():
    assert pushes([0, 0.01, 0.19]) == pytest.approx([0.004, 0.204])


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


class Window:
    """Has the time and the figure of each meter that a feed pushes."""

    def __init__(self, loop):
        self.loop, self.feed, self.got = loop, Feed(dict), []
        self.feed.windows.add(self)

    def write(self, lines):
        self.got += [(self.loop.now, json.loads(one)["meter"]["n"]) for one in lines.splitlines()]

    def change(self, time, session, figure, is_held=False):
        self.loop.run_until(time)
        self.feed.running((session, 1), partial(dict, n=figure), is_held=is_held)

    def figures(self):
        self.loop.run_until(self.loop.now + 1)
        assert not self.loop.timers
        return [figure for _, figure in self.got]


@pytest.fixture
def window(monkeypatch):
    loop = Loop()
    monkeypatch.setattr(asyncio, "get_running_loop", lambda: loop)
    return Window(loop)


def test_a_window_gets_a_racing_turns_newest_figures_and_then_the_engine_sleeps(window):
    for step in range(41):
        window.change(step * 0.03, "s", step)
    assert window.figures() == [0, 16, 33, 40]


def test_more_meters_than_one_push_takes_follow_quickly(window):
    for number in range(7):
        window.change(1, number, number)
    assert window.figures() == list(range(7))
    assert [time for time, _ in window.got[::3]] == pytest.approx([1.004, 1.029, 1.054])


@pytest.mark.parametrize("turns", [3, 5, 12, 50])
def test_each_of_many_racing_turns_goes_out_twice_a_second_at_most_and_whole(window, turns):
    for step in range(250):
        for name in range(turns):
            window.change((step + name / turns) * 0.04, name, [name, step])
    figures = window.figures()
    for name in range(turns):
        steps = [step for whose, step in figures if whose == name]
        assert 10 <= len(steps) <= 22 and steps[-1] == 249


def test_a_hold_and_its_end_go_out_at_once_beside_a_racing_turn(window):
    for step in range(15):
        window.change(step * 0.03, "racing", "other")
        window.change(step * 0.03, "s", step, is_held=5 <= step < 10)
    window.figures()
    times, figures = zip(*(one for one in window.got if one[1] != "other"), strict=True)
    assert figures == (0, 5, 10, 14)
    assert times[1:3] == pytest.approx([0.15, 0.3])
