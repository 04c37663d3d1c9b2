"""Each token costs ¥1 here, and a step takes two."""

import pytest

from dsh_guard.engine.amounts import UNIT
from dsh_guard.engine.events.reading import header_of
from dsh_guard.engine.guards import hooks
from dsh_guard.engine.guards.account import budget_of, spend_of
from dsh_guard.engine.guards.hooks import Admit, Cancel, Reject
from dsh_guard.engine.guards.judge import Reply, verdict_of
from dsh_guard.engine.guards.notes import Checkpoint
from dsh_guard.engine.limits import IN_MONEY
from dsh_guard.engine.money.tally import Day, DayNotes
from dsh_guard.engine.views.turns import meter_view
from tests.engine.events import at, event, header, message, parsed, request, route, turn, usage
from tests.engine.guards.dsh import Dsh

PRICED = {"currency": "CNY", "prices": {"m": {"input": 1_000_000, "output": 1_000_000}}}


def priced(**values):
    dsh = Dsh(**PRICED | values)
    dsh.emit(route("m"))
    return dsh


def child_of(dsh, name="child"):
    dsh.open(name, parent="s")
    dsh.emit(route("m"), to=name)


def run(dsh, name="s", opener="user"):
    """How many requests are allowed."""
    count, sources = 0, (opener,)
    while isinstance(dsh.step(name, tokens=2, sources=sources), Admit):
        count, sources = count + 1, ()
    dsh.end("blocked", name)
    dsh.emit(event("turn/start", turn=dsh.turn(name).number + 1), to=name)
    return count


def costs(dsh):
    dsh.ask(hooks.WhileRunning("s"))
    spend = spend_of(dsh.turn(), dsh.rules)
    return spend.task_cost / UNIT, spend.day_cost / UNIT


def test_a_task_gets_three_requests_and_the_next_what_is_left_of_the_day():
    dsh = priced(maxCostPerTask=5, maxCostPerDay=7)
    assert [run(dsh), run(dsh, opener="tool-jobs"), run(dsh), run(dsh)] == [3, 0, 1, 0]


def test_cheap_work_runs_to_the_step_limit():
    assert run(priced(maxCostPerTask=49, maxCostPerDay=100)) == 24


def test_retries_compactions_subagents_and_the_judge_all_count():
    dsh = priced(maxCostPerTask=17)
    dsh.step(tokens=1, sources=("user",)), dsh.call("a")
    child_of(dsh)
    dsh.step("child", tokens=2), dsh.end(name="child")
    dsh.step(tokens=1, text="Now I will.")
    stopping = hooks.BeforeStopping("s")
    dsh.ask(stopping)
    dsh.ask(hooks.Judged("s", stopping, verdict_of(Reply("false", usage=usage(4)), 0)))
    dsh.end(), dsh.emit(event("compaction/summary", usage=usage(8)), event("turn/start", turn=2))
    assert costs(dsh) == (16, 16)

    dsh.start_step("s", ["tool-jobs"])
    dsh.emit(event("assistant/attempt", usage=usage(1)))
    assert isinstance(dsh.ask(hooks.BeforeRetry("s")), Cancel)
    dsh.family.leave("child", dsh.now)
    dsh.restart_engine()
    assert costs(dsh) == (17, 17)


@pytest.mark.parametrize("lose", [(), ("s",), ("child",), ("s", "child")])
def test_a_running_subagent_counts_once_whichever_checkpoints_outlive_an_engine(lose):
    dsh = priced()
    dsh.step(tokens=2, sources=("user",))
    child_of(dsh)
    dsh.step("child", tokens=3)
    assert costs(dsh) == (5, 5)
    dsh.restart_engine(lose)
    dsh.step("child", tokens=3)
    assert costs(dsh) == (8, 8)


def test_a_fork_does_not_pay_for_what_it_inherits():
    dsh = priced()
    seed = event("session/end-seed", inherited=True)
    log = [route("m"), *turn(1, request(input=50)), seed, *turn(2, request(input=2))]
    dsh.family.join(header_of(header("fork")), parsed(at(5, log)), Checkpoint(), 0)
    assert costs(dsh) == (0, 2)


def test_a_corrected_price_corrects_what_has_been_spent():
    dsh = priced(maxCostPerTask=5)
    dsh.step(tokens=2, sources=("user",))
    dsh.set(**PRICED | {"maxCostPerTask": 5, "prices": {"m": {"input": 3e6, "output": 1}}})
    assert costs(dsh) == (6, 6) and isinstance(dsh.step(), Reject)


def test_the_day_warns_once_at_four_fifths_and_what_is_allowed_lasts_for_other_tasks():
    dsh = priced(maxCostPerDay=10)
    dsh.step(tokens=7, sources=("user",)), dsh.step(tokens=1)
    assert dsh.rows() == []
    dsh.step(tokens=1)
    assert dsh.rows() == ["dsh-guard has counted ¥8.00 of ¥10.00 today."]
    dsh.family.allow(dsh.turn(), {"day_cost": 5 * UNIT}, dsh.rules)
    dsh.end(), dsh.emit(event("turn/start", turn=2))

    assert run(dsh) == 3
    assert dsh.rows() == [
        "dsh-guard stopped this task at ¥15.00 of ¥15.00 today. "
        "Type /guard more to allow more and go on."
    ]


def test_what_was_allowed_keeps_its_worth_in_the_other_currency():
    dsh = priced(maxCostPerTask=35, maxCostPerDay=140)
    dsh.step(tokens=1, sources=("user",))
    dsh.family.allow(dsh.turn(), {"task_cost": 35 * UNIT, "day_cost": 70 * UNIT}, dsh.rules)
    dsh.set(currency="USD", maxCostPerTask=5, maxCostPerDay=20)
    budget = budget_of(dsh.turn(), dsh.rules)
    assert [budget.cap(limit) / UNIT for limit in IN_MONEY] == [10, 30]


def test_a_compaction_before_a_tasks_first_step_stays_with_it_across_a_restart():
    dsh = priced()
    dsh.step(tokens=1, sources=("user",)), dsh.end(), dsh.emit(event("turn/start", turn=2))
    dsh.ask(hooks.BeforeStep("s", ("user",)))
    dsh.emit(event("compaction/summary", usage=usage(8)))
    dsh.start_step("s", ["user"])
    assert costs(dsh) == (8, 9)
    dsh.restart_engine()
    assert costs(dsh) == (8, 9)


def test_a_fork_pays_for_a_compaction_before_its_first_turn():
    dsh = priced()
    own = [event("compaction/summary", usage=usage(8)), *turn(2, request(input=2))]
    log = [route("m"), *turn(1, request(input=50)), event("session/end-seed", inherited=True), *own]
    dsh.family.join(header_of(header("fork")), parsed(at(5, log)), Checkpoint(), 0)
    assert costs(dsh) == (0, 10)


def test_profiles_with_different_day_limits_warn_once_each():
    dsh = priced()
    dsh.step(tokens=95, sources=("user",))
    for limit in (100, 110, 100, 110):
        dsh.set(**PRICED, maxCostPerDay=limit), dsh.step(tokens=1)
    assert len(dsh.rows()) == 2


def test_a_stop_does_not_take_the_place_of_the_days_warning():
    dsh = priced(maxCostPerDay=10, maxStepsPerTurn=2)
    dsh.step(tokens=8, sources=("user",)), dsh.step(tokens=1), dsh.step()
    assert len({row.name for row in dsh.orders(hooks.Tell)}) == 2


@pytest.mark.parametrize("is_retried", [True, False])
def test_day_and_task_are_partial_only_if_no_retry_reports_a_failed_requests_usage(is_retried):
    dsh = priced()
    dsh.emit(event("step/start"), event("assistant/attempt"))
    dsh.count_day()
    if is_retried:
        dsh.emit(event("llm/retry-started"), message(usage=usage(2)))
    dsh.end("completed" if is_retried else "error")
    dsh.count_day()
    assert dsh.rules.day.notes.unreported is not is_retried
    assert dsh.turn().task.notes.unreported is not is_retried


def test_a_task_that_you_type_into_a_turn_is_not_partial_for_the_steps_before_it():
    dsh = priced()
    dsh.emit(event("step/start"))
    dsh.seconds += 1
    dsh.emit(message("No usage."))
    first = dsh.turn().task
    dsh.step(tokens=1, sources=("user",)), dsh.end()
    assert (first.notes.unreported, dsh.turn().task.notes.unreported) == (True, False)


@pytest.mark.parametrize("lose", [(), ("s",), ("child",), ("s", "child")])
def test_a_new_engine_knows_that_a_subagent_left_its_task_partial(lose):
    dsh = priced()
    dsh.step(tokens=1, sources=("user",))
    child_of(dsh)
    dsh.emit(event("step/start"), message("No usage."), to="child")
    dsh.restart_engine(lose)
    assert dsh.turn().task.notes.unreported


def lacks_tokens(dsh, *names):
    views = (
        meter_view(dsh.family, dsh.session(name), dsh.turn(name), dsh.rules, dsh.now)
        for name in names
    )
    return [view["lacks"]["tokens"] == "usage" for view in views]


@pytest.mark.parametrize("lose", [None, "", "s", "a", "sab"])
@pytest.mark.parametrize("silent", ["s", "a"])
@pytest.mark.parametrize("shared", [False, True])
def test_an_unknown_step_marks_the_token_totals_that_it_belongs_in(shared, silent, lose):
    dsh = Dsh(includeSubagents=shared)
    dsh.step(sources=("user",)), dsh.open("a", parent="s"), dsh.open("b", parent="s")
    dsh.step("a"), dsh.step("b")
    assert lacks_tokens(dsh, *"sab") == [False] * 3
    dsh.emit(event("step/start"), message("No usage."), to=silent)
    if lose is not None:
        dsh.restart_engine(lose)
    assert lacks_tokens(dsh, *"sab") == [shared or name == silent for name in "sab"]


@pytest.mark.parametrize("is_retried", [False, True])
def test_a_subagents_failed_request_marks_the_shared_total_unless_a_retry_reports(is_retried):
    dsh = Dsh(includeSubagents=True)
    dsh.step(sources=("user",)), dsh.open("a", parent="s")
    dsh.emit(event("step/start"), event("assistant/attempt"), to="a")
    if is_retried:
        dsh.emit(event("llm/retry-started"), message("Done.", usage=usage(5)), to="a")
    dsh.end(name="a")
    assert lacks_tokens(dsh, "s") == [not is_retried]


def test_what_a_turn_left_unreported_before_midnight_leaves_the_new_day_whole():
    dsh = priced()
    dsh.emit(event("step/start"), message("No usage."))
    dsh.seconds += 100
    dsh.rules = dsh.rules._replace(day=Day(DayNotes(dsh.seconds, 9e9)))
    dsh.step(tokens=1), dsh.end(), dsh.count_day()
    lacks = meter_view(dsh.family, dsh.session(), dsh.turn(), dsh.rules, dsh.now)["lacks"]
    assert (lacks["task_cost"], lacks["day_cost"]) == ("usage", None)


def test_a_recorded_turn_that_delegated_keeps_its_judges_cost_and_its_checkpoint_does_not():
    dsh = priced()
    dsh.step(tokens=1, sources=("user",)), dsh.call("a")
    child_of(dsh)
    dsh.step("child", tokens=2), dsh.end(name="child")
    dsh.step(tokens=1, text="Now I will.")
    dsh.ask(stopping := hooks.BeforeStopping("s"))
    dsh.ask(hooks.Judged("s", stopping, verdict_of(Reply("false", usage=usage(4)), 0)))
    first = dsh.turn()
    dsh.end(), dsh.session().recorded(1), dsh.emit(event("turn/start", turn=2))

    meter = meter_view(dsh.family, dsh.session(), first, dsh.rules, dsh.now)
    assert (meter["cost"], len(meter["marks"])) == ((6 * UNIT, 0), 1)
    kept, _ = dsh.session().checkpoint().turns
    assert (kept.number, kept.marks, kept.judge_charges) == (1, (), ())
