from dataclasses import replace

import pytest

from dsh_guard.engine.lab import suggestion
from dsh_guard.engine.lab.runs import needed
from dsh_guard.engine.lab.suggestion import REWRITER, Finding, Suggestion
from dsh_guard.engine.phrases import GuardError
from tests.engine.lab.cases import LOOP, ROUTE, answer, case

SAVED = replace(LOOP, judge_prompt="none")
CASES = [
    case(f"{word} #{number}#", "finished" if word == "done" else "continue")
    for number in range(12)
    for word in ("next", "then", "soon", "done")
]


def played(rewrites, cases=CASES, draft=SAVED, known=()):
    """The judge says true to the words that its prompt holds."""
    plan, verdicts, made = Suggestion(cases, SAVED, draft, ROUTE), dict(known), []
    written = (answer(f"<prompt>{x}</prompt>") if isinstance(x, str) else x for x in rewrites)
    for trials in plan.steps(verdicts):
        for trial in needed(trials, verdicts):
            made.append(trial.command.call)
            word = made[-1]["input"].split()[-2]
            is_rewrite = trial.prompt == REWRITER
            verdicts[trial.key] = next(written) if is_rewrite else answer(str(word in trial.prompt))
    return plan, verdicts, made


def test_the_best_rewrite_is_tested_on_cases_that_the_rewriting_never_saw():
    plan, verdicts, made = played(["next", "next done", "next then"])

    asked = [call["input"] for call in made if call["system"] == REWRITER]
    unseen = [pair.case for pair in plan.tested]
    assert (plan.prompt, len(asked), len(made)) == ("next then", 3, plan.most_calls)
    assert len(unseen) > 10 and not any(one.ending["text"] in "".join(asked) for one in unseen)
    assert "done #" not in "".join(asked), "only mistakes are shown"
    assert "<current>\nnext\n" in asked[2] and "<rejected>\nnext done\n" in asked[2]
    gained = sum(one.ending["text"][:4] in plan.prompt for one in unseen)
    assert suggestion.finding(plan.tested, verdicts) == (gained, 0)


def test_it_ends_early_once_nothing_is_wrong():
    plan, _, made = played(["next then soon"])
    assert len(made) == 2 * len(CASES) + 1 < plan.most_calls


def test_a_case_that_was_held_out_stays_so_as_the_lab_grows_and_the_calls_stay_bounded():
    more = [case(f"next #{number}#", "continue") for number in range(12, 2000)]
    few, many = (Suggestion(cases, SAVED, SAVED, ROUTE) for cases in (CASES, CASES + more))
    assert not any(one in many.studied for one in few.held_out)
    assert many.most_calls == 283


def test_a_rewrite_that_fails_later_leaves_the_best_so_far():
    assert played(["next", answer(error="429")])[0].prompt == "next"


def test_an_unusable_rewrite_costs_one_round_and_asking_again_gets_new_ones():
    plan, verdicts, _ = played([answer("Try harder."), "next", "none"])
    assert plan.prompt == "next"
    assert played(["next then soon"], known=verdicts)[0].prompt == "next then soon"


def test_both_prompts_are_tested_on_the_drafts_model():
    plan, _, _ = played(["next then soon"], draft=replace(SAVED, judge_model="better"))
    assert {trial.route["model"] for pair in plan.tested for trial in pair.trials} == {"better"}


@pytest.mark.parametrize(
    ("rewrites", "cases", "why"),
    [
        (["a", "b", "c"], CASES, "No rewrite did better"),
        ([answer("Try harder.")] * 3, CASES, "no whole prompt"),
        ([answer(error="No balance")], CASES, "No balance"),
        ([], CASES[3::4], "gets none of the .* wrong"),
    ],
)
def test_when_nothing_comes_of_it_the_cause_is_told(rewrites, cases, why):
    with pytest.raises(GuardError, match=why):
        played(rewrites, cases)


def test_the_built_in_examples_are_no_evidence_about_the_users_work():
    plan, verdicts, _ = played(["next then soon"], [replace(c, origin="example") for c in CASES])
    assert suggestion.finding(plan.tested, verdicts) == (0, 0)


@pytest.mark.parametrize(
    ("gained", "lost", "reading"),
    [
        (0, 0, "unclear"),
        (suggestion.FEWEST - 1, 0, "unclear"),
        (suggestion.FEWEST, 0, "better"),
        (7, 1, "unclear"),
        (8, 1, "better"),
        (1, 8, "worse"),
    ],
)
def test_a_difference_that_chance_could_explain_is_too_few_to_tell(gained, lost, reading):
    assert Finding(gained, lost).reading == reading
