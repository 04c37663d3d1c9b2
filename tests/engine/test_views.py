from dsh_guard.engine.phrases import render
from dsh_guard.engine.views import activity, meters, tasks
from dsh_guard.engine.views.activity import Unrecorded, entries
from dsh_guard.engine.views.turns import turn_view
from tests.engine.events import folded, step, turn


def view(session, turn, task, parent=None):
    return {"session": session, "turn": turn, "task": task, "parent": parent}


def test_a_long_goal_does_not_push_other_tasks_out_and_keeps_its_last_round():
    kept = tasks.Ended()
    every = [view("short", 1, "short:1:1"), *(view("goal", n, "goal:1:1") for n in range(200))]
    every += [view(f"helper{n}", 1, "goal:1:1", ("goal", 199)) for n in range(200)]
    left = set(map(tasks.key_of, every)) - {key for one in every for key in kept.add(one)}
    assert len(left) == tasks.LIVE_TURNS and {("short", 1), ("goal", 199)} < left


def test_the_oldest_task_goes_whole():
    kept = tasks.Ended()
    every = [view("a", 1, "a"), view("a", 2, "a"), *(view(str(n), 1, str(n)) for n in range(50))]
    assert [key for one in every for key in kept.add(one)] == [("a", 1), ("a", 2)]


def test_a_task_that_was_stopped_through_its_subagent_says_so_despite_later_wake_ups():
    done, stopped = (None, 3, False, 1, False), ("root", 9, True, 2, False)
    unwoken = (None, 0, False, 3, True)
    assert tasks.telling([done, unwoken, unwoken], tuple) == done
    assert tasks.telling([done, stopped, unwoken], tuple) == stopped
    assert tasks.telling([stopped, wrap := (None, 1, False, 2.5, False), unwoken], tuple) == wrap
    assert tasks.telling([done, stopped], tuple) == stopped
    assert tasks.telling([stopped, later := (None, 2, False, 4, False)], tuple) == later


def test_a_turn_from_an_earlier_release_lists_the_calls_that_its_timeline_names():
    steer = {"step": 2, "kind": "steer"}
    old = {"steps": 2, "calls": 1, "timeline": [[1, 0, ""], [1, 0, "read"]], "marks": [steer]}
    assert entries(old) == [steer, Unrecorded(2, "read")]


def test_a_long_goal_is_cut_to_its_newest_lines_and_no_round_loses_its_heading(monkeypatch):
    monkeypatch.setattr(activity, "SHOWN_LINES", 6)
    session = folded(turn(1, *[step("read")] * 3))
    views = [turn_view(session, session.turn) | {"turn": number} for number in (1, 2, 3)]
    cut, *lines = activity.lines(views)
    assert cut.entry["words"]["template"].startswith("Earlier turns are left out")
    shown = [(line.turn, getattr(line.entry, "step", "heading")) for line in lines]
    assert shown == [(2, "heading"), (2, 2), (2, 3), (3, "heading"), (3, 1), (3, 2), (3, 3)]


def test_an_unmet_goal_in_an_earlier_releases_words_is_still_unmet():
    outcome = {"template": "The goal was not reached. {reason}", "values": {"reason": "No key"}}
    assert (
        tasks.ending_of({"end": "completed", "stopped": False, "outcome": outcome}) == "unreached"
    )


def test_a_cost_that_is_too_small_to_show_takes_no_second_sign():
    gaps = (0, 0, 0), (0, 0, 1), (0, 1, 0), (1, 0, 0)
    words = [render(meters.cost_words("USD", 1, *gap)) for gap in gaps]
    assert words == ["<$0.0001", "<$0.0001", "unknown", "no price"]


def test_a_goals_last_round_is_kept_though_news_of_earlier_rounds_comes_after_it():
    kept = tasks.Ended()
    rounds = [view("goal", number, "goal:1:1") for number in (200, *range(1, 200))]
    dropped = [key for one in rounds for key in kept.add(one)]
    assert len(dropped) == 200 - tasks.LIVE_TURNS and ("goal", 200) not in dropped
