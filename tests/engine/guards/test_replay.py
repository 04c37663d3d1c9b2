from dataclasses import replace

from hypothesis import example, given
from hypothesis import settings as examples
from hypothesis import strategies as st

from dsh_guard.engine.guards import hooks, replay, shortcut
from dsh_guard.engine.guards.budget import Budget
from dsh_guard.engine.guards.enforcement import budget_of
from dsh_guard.engine.guards.replay import Log
from dsh_guard.engine.limits import LIMITS as DECLARED
from tests.engine.events import DENIED, call, event, message, result, usage
from tests.engine.guards.dsh import Dsh, replayed, settings

SWITCHES = ("wrapUp", "countCacheReads", "includeSubagents", "cutRepeatingResponses")
LIMITS = st.fixed_dictionaries(
    {
        limit.key: st.none() | st.integers(1, 200 if limit.in_tokens else 7)
        for limit in DECLARED.values()
    }
    | dict.fromkeys(SWITCHES, st.booleans())
)
RARELY = st.sampled_from([False] * 7 + [True])
ATTEMPT = st.tuples(st.integers(0, 20), st.integers(0, 20), st.integers(0, 4), RARELY)
SENDERS = st.sampled_from([(), (), (), ("goal",), ("user",), ("tool-jobs",)])
STEP = st.tuples(
    st.sampled_from("ssa"), st.lists(ATTEMPT, min_size=1, max_size=2), st.integers(0, 3), SENDERS
)
TURNS = st.lists(st.lists(STEP, max_size=7), min_size=1, max_size=3)
LOOP = event("assistant/stream", text="Wait. " * 1000)


def play(turns, limits):
    """Runs turns of the root `s` and a subagent `a` as dsh would, obeying the guards.

    Returns the logs, and the first refusal that each turn met.
    """
    dsh, refusals = Dsh(**limits), {}

    def refused(hook):
        dsh.seconds += 0.001
        decision, turn = dsh.ask(hook), dsh.turn(hook.session)
        if breach := getattr(decision, "breach", None):
            step = len(turn.steps) + isinstance(decision, hooks.Reject)
            refusals.setdefault((hook.session, turn.number), (breach, step))
        if isinstance(decision, hooks.Reject | hooks.Cancel):
            blocked = isinstance(decision, hooks.Reject) and not decision.ends_goal
            dsh.end("blocked" if blocked else "aborted", hook.session)
        return isinstance(decision, hooks.Stop | hooks.Deny)

    def step(name, attempts, calls, senders):
        # The log lacks the messages of a rejected step, so replay cannot know who sent them.
        turn = dsh.turn(name)
        if budget_of(turn, dsh.rules).any_reached(turn.spend()._replace(stalled=0, task_steps=0)):
            senders = ()
        task_steps = max(one.spend().task_steps for one in (turn, dsh.turn("s")))
        is_used_up = task_steps >= (limits.get("maxStepsPerTask") or 99)
        if is_used_up and (senders == ("tool-jobs",) or name == "a"):
            senders = ()
        if turn.notes.stop:  # dsh has been told to cancel it, so no message joins it
            senders = ()
        if refused(hooks.BeforeStep(name, senders)):
            return
        dsh.start_step(name, senders)
        for left, (fresh, cached, seconds, loops) in reversed(list(enumerate(attempts))):
            dsh.seconds += seconds
            dsh.emit(*[LOOP] * loops, to=name)
            if refused(hooks.WhileRunning(name)):
                return
            if left:
                failed = event("assistant/attempt", usage=usage(fresh, read=cached))
                dsh.emit(failed, event("llm/retry-started"), to=name)
                if refused(hooks.BeforeRetry(name)):
                    return
        dsh.emit(message(usage=usage(fresh, read=cached)), to=name)
        for number in map(str, range(calls)):
            dsh.emit(call(number, "read", {}), to=name)
            dsh.emit(result(number, refused(hooks.BeforeCall(name, number)) and DENIED), to=name)

    dsh.seconds += 1
    dsh.open("a", parent="s")
    for number, steps in enumerate(turns, 1):
        for name in "sa" if number > 1 else "":
            dsh.seconds += 1
            dsh.emit(event("turn/start", turn=number), to=name)
        for name, *plan in steps:
            if dsh.session(name).open_turn:
                step(name, *plan)
        dsh.seconds += 1
        dsh.end(name="a"), dsh.end()
    return [
        Log(header, lambda found=events: found) for header, events in dsh.logs.values()
    ], refusals


@examples(max_examples=250)
@given(TURNS, LIMITS)
def test_replay_finds_the_very_refusals_that_the_live_turns_met(turns, limits):
    logs, refusals = play(turns, limits)
    outcomes = replayed(logs, **limits)
    assert {key: (o.breach, o.step) for key, o in outcomes.items() if o.breach} == refusals
    assert not any(outcome.tokens_past for outcome in outcomes.values())


@examples(max_examples=250)
@given(TURNS, LIMITS | st.just({"onLimit": "watch"}), LIMITS)
@example(  # the user writes just after a task's last step
    [[("s", [(0, 0, 0, False)], 1, ()), ("s", [(0, 0, 0, False)], 0, ("user",))]],
    {"onLimit": "watch"},
    {"maxStepsPerTask": 1, "wrapUp": True},
)
def test_what_ifs_shortcut_agrees_with_replay(turns, then, now):
    def brief(outcome):
        return outcome.breach and outcome.breach.limit, outcome.step, outcome.tokens_past

    logs, _ = play(turns, then)
    outcomes, budget = replayed(logs, **now), Budget(settings(**now).budget)
    for session, past in replay.fold(logs):
        for turn in past:
            found = shortcut.outcome(turn.trace, turn.end, budget)
            assert brief(found) == brief(outcomes[session.id, turn.number])
            most = shortcut.most_checked(turn.trace, turn.end)[budget.settings.wrap_up]
            for limit in DECLARED.values():
                caps = dict.fromkeys(DECLARED) | {limit.name: budget.cap(limit)}
                alone = Budget(replace(budget.settings, caps=caps))
                refused = shortcut.outcome(turn.trace, turn.end, alone).breach
                assert alone.any_reached(most) == bool(refused)
            assert budget.any_reached(most) == bool(found.breach)


def test_the_tokens_past_a_limit_are_those_of_the_steps_that_would_not_have_run():
    logs, _ = play([[("s", [(10, 90, 0, False)], 2, ())] * 5], {})

    def stop(**limits):
        outcome = replayed(logs, **limits)["s", 1]
        return outcome.breach and (outcome.breach.used, outcome.step, outcome.tokens_past)

    assert stop(maxStepsPerTurn=5, maxToolCallsPerTurn=10, maxProviderTokensPerTurn=401) is None
    assert stop(maxStepsPerTurn=3) == (3, 4, 200)
    assert stop(maxProviderTokensPerTurn=200) == (200, 3, 300)
    assert stop(maxProviderTokensPerTurn=20, countCacheReads=False) == (20, 3, 30)
    assert stop(maxToolCallsPerTurn=3) == (3, 2, 200)
    assert stop(maxToolCallsPerTurn=9) == (9, 5, 0)
