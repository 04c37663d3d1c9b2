from dataclasses import replace

from dsh_guard.engine.amounts import amount
from dsh_guard.engine.lab import comparison, steering
from dsh_guard.engine.lab.runs import Run, needed
from dsh_guard.engine.lab.store import LabStore
from dsh_guard.engine.money.tariff import Cost
from dsh_guard.engine.phrases import render
from tests.engine.events import usage
from tests.engine.guards.dsh import tariff
from tests.engine.lab.cases import LOOP, ROUTE, answer, case, scene

DRAFT = replace(LOOP, judge_prompt="Done?")
PRICED = tariff(prices={"m": {"input": 2, "output": 10}})
NOW, UNIT = 1_800_000_000, amount("1")


def judged(*rows):
    """Each row is a case, with what the saved prompt and the draft answer."""
    pairs = comparison.pairs([row[0] for row in rows], LOOP, DRAFT, ROUTE)
    texts = (text for row in rows for text in row[1:])
    trials = comparison.trials_of(pairs)
    return pairs, {trial.key: answer(text) for trial, text in zip(trials, texts, strict=True)}


def texts(pairs):
    return [pair.case.ending["text"] for pair in pairs]


def played(trials, reply):
    run, made = Run(trials), []
    while run.waiting:
        made.append(trial := run.waiting.popleft())
        run.hear(trial, reply(trial))
    return run, made


def test_each_call_is_paid_for_once_unless_it_failed(home):
    def to_run(draft, verdicts, route=ROUTE):
        pairs = comparison.pairs([case("a"), case("b")], LOOP, draft, route)
        return needed(comparison.trials_of(pairs), verdicts)

    assert len(to_run(LOOP, {})) == 2
    trials, lab = to_run(DRAFT, {}), LabStore(home)
    assert [trial.prompt for trial in trials] == [LOOP.judge_prompt, "Done?"] * 2
    results = [answer("true"), answer("maybe"), answer("false"), answer(error="Late")]
    for trial, verdict in zip(trials, results, strict=True):
        lab.keep_verdict(trial.key, verdict)
    verdicts = lab.verdicts(trial.key for trial in trials)
    assert to_run(DRAFT, verdicts) == trials[3:]
    assert len(to_run(replace(DRAFT, judge_model="other"), verdicts)) == 2
    assert len(to_run(DRAFT, verdicts, ROUTE | {"model": "other"})) == 4


def test_a_side_whose_first_calls_fail_alike_is_given_up_and_the_other_runs_on():
    pairs = comparison.pairs(map(case, "abcdef"), LOOP, replace(LOOP, judge_model="gone"), ROUTE)
    run, made = played(
        comparison.trials_of(pairs),
        lambda trial: answer("true", error=trial.route["model"] == "gone" and "No such model"),
    )
    assert [trial.route["model"] for trial in made] == ["m", "gone"] * 3 + ["m"] * 3
    assert (run.done, run.total) == (9, 9)
    assert render(run.trouble) == (
        "Stopped, because 3 calls in a row failed alike on p/gone. "
        "The judge call failed: No such model"
    )


def test_failures_now_and_then_do_not_end_a_run():
    replies = iter([answer(error="429"), answer(error="429"), answer("true")] * 3)
    trials = [comparison.trial_for(case(text), LOOP, ROUTE) for text in "abcdefghi"]
    run, made = played(trials, lambda trial: next(replies))
    assert (len(made), run.trouble) == (9, None)


def test_the_score_counts_wrong_steers_and_misses_over_labelled_cases():
    results = [
        (case("x", label), answer(text))
        for label in ("finished", "continue", None)
        for text in ("true", "false", "maybe")
    ]
    assert comparison.score(results) == comparison.Score(
        finished=3, wrong_steers=1, unfinished=3, missed=2, no_verdict=2
    )


def test_time_and_cost_are_those_of_the_calls_that_were_answered():
    verdicts = [
        answer("true", 1, usage=usage(400, 20)),
        answer("true", 3, usage=usage(1400, 20)),
        answer(None, 30, error="Late"),
    ]
    found = comparison.expense([(case("x"), one) for one in verdicts], ROUTE, PRICED, NOW)
    assert found == (2, Cost(2 * UNIT))


def test_each_filter_finds_its_cases_on_either_side():
    pairs, verdicts = judged(
        (case("right", "finished"), "false", "false"),
        (case("steered", "finished"), "false", "true"),
        (case("missed", "continue"), "maybe", "false"),
        (case("open"), "true", "true"),
    )
    assert {
        name: texts(pair for pair in pairs if passes(pair, verdicts))
        for name, passes in comparison.FILTERS.items()
        if name
    } == {
        "unlabelled": ["open"],
        "wrong": ["steered"],
        "missed": ["missed"],
        "disagree": ["steered"],
    }


def test_endings_that_the_user_continued_come_first_and_then_disagreements():
    pairs, verdicts = judged(
        (case("labelled", "finished"), "true", "false"),
        (case("plain"), "false", "false"),
        (case("steered"), "true", "true"),
        (case("disputed"), "true", "false"),
        (case("nudged"), "false", "false"),
    )
    scenes = {case("steered").id: scene(steered=True), case("nudged").id: scene(nudged=True)}
    assert texts(comparison.in_order(pairs, verdicts, scenes)) == [
        *("nudged", "disputed", "steered", "plain", "labelled")
    ]


def steered(*cases, **scenes):
    placed = {
        one.id: scenes.get(one.ending["text"], scene(step)) for step, one in enumerate(cases, 9)
    }
    return steering.pairs(cases, placed, "Go on.", "Go on, or stop."), placed


def test_a_steers_sample_is_small_and_has_each_kind_of_ending_that_has_a_log():
    pairs, _ = steered(
        case("unlabelled"),
        *(case(f"done{n}", "finished") for n in range(20)),
        case("gone", "continue"),
        case("next", "continue"),
        case("which?", "finished"),
        gone=scene(has_log=False),
    )
    assert texts(steering.sample(pairs)) == ["next", "done0", "which?", "done1", "done2", "done3"]


def test_a_steer_that_always_gets_a_tool_call_scores_badly():
    labelled = [case("next", "continue"), case("done", "finished"), case("which?", "finished")]
    results = [(one, answer("true")) for one in labelled] + [(labelled[0], answer(error="Late"))]
    assert steering.score(results) == {"continue": (1, 1), "finished": (0, 1), "question": (0, 1)}


def test_the_estimate_is_of_the_calls_still_to_make_and_owns_up_to_unknown_sizes():
    pairs, scenes = steered(case("a"), case("b"), a=scene(1, 490_000), b=scene(2, None))
    assert steering.estimate(pairs, scenes, {}, PRICED, NOW) == (4, 984_000, Cost(2 * UNIT), 2)
    paid = {pairs[0].saved.key: answer("true")}
    assert steering.estimate(pairs[:1], scenes, paid, PRICED, NOW) == (1, 492_000, Cost(UNIT), 0)


def test_a_verdict_with_room_to_think_does_not_stand_for_a_cap_that_the_user_set():
    (pair,) = comparison.pairs([case("a")], LOOP, replace(LOOP, judge_cap_is_set=True), ROUTE)
    assert needed(pair.trials, {pair.saved.key: answer("true")}) == [pair.draft]
