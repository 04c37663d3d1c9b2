from dataclasses import replace

import pytest

from dsh_guard.engine.guards import judge
from dsh_guard.engine.guards.continuation import ending_of
from dsh_guard.engine.lab import cases, comparison
from dsh_guard.engine.lab.cases import Case
from dsh_guard.engine.lab.store import LabStore, examples
from dsh_guard.engine.phrases import GuardError, phrase
from dsh_guard.engine.settings.schema import LoopContinue
from tests.engine.events import open_turn, said, step

LOOP, ROUTE = LoopContinue(), {"provider": "p", "model": "m"}


def case(text, label=None, **more):
    return Case(cases.ending_from("Fix it", ["read"], text), label, "pasted", **more)


def answer(text):
    return judge.verdict_of(judge.Reply(text), 0.1)


@pytest.fixture
def lab(home):
    emptied = LabStore(home)
    emptied.remove(one.id for one in emptied.cases())
    return emptied


def test_a_new_lab_starts_with_the_examples_marked_as_model_labelled(home):
    found = LabStore(home).cases()
    assert found == examples() and all(one.model_labelled for one in found)
    assert {one.label for one in found} == {"continue", "finished"}


def test_exported_cases_come_back_as_the_same_cases(lab, tmp_path):
    busy = step(*(f"tool{n}" for n in range(60)), after=[said("请 " * 5000)])
    huge = ending_of(open_turn(*[busy] * 120, step(text="长 " * 50_000)))
    own = [
        Case(huge, "finished", "live"),
        case("一\u2028二\r\n🙂", "continue", model_labelled=True),
    ]
    assert lab.add(own) == 2
    cases.write_lines(tmp_path / "cases.jsonl", lab.cases())
    assert cases.read_lines(tmp_path / "cases.jsonl") == own
    assert lab.add(own) == 0


def test_a_file_typed_on_windows_needs_only_the_text(tmp_path):
    (path := tmp_path / "cases.jsonl").write_bytes('\ufeff{"text": "Next."}\r\n\r\n'.encode())
    ending = {"request": "", "steps": 1, "tools": [""], "text": "Next."}
    assert cases.read_lines(path) == [Case(ending, None, "imported")]


@pytest.mark.parametrize(
    ("line", "why"),
    [
        (b"{oops", "Invalid JSON"),
        (b'{"text": "\xff"}', "Invalid JSON"),
        (b"{}", "text: Field required"),
        (b'{"text": "a", "label": "maybe"}', "label"),
        (b'{"text": "a", "version": "one"}', "version"),
    ],
)
def test_a_bad_line_is_named(tmp_path, line, why):
    (path := tmp_path / "cases.jsonl").write_bytes(b'{"text": "fine"}\n' + line)
    with pytest.raises(GuardError, match=rf"cases\.jsonl, line 2: .*{why}"):
        cases.read_lines(path)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(GuardError, match=r"Could not read .*gone\.jsonl"):
        cases.read_lines(tmp_path / "gone.jsonl")


def test_a_persons_label_replaces_a_models_and_never_the_reverse(lab):
    guessed = case("Next.", "continue", model_labelled=True)
    lab.add([guessed])
    lab.relabel([guessed.id], "finished")
    lab.add([guessed, case("Next.")])
    assert lab.cases() == [case("Next.", "finished")]
    lab.add([replace(guessed, model_labelled=False)])
    assert lab.cases() == [case("Next.", "continue")]


def test_an_import_that_would_overfill_the_lab_adds_nothing(lab, monkeypatch):
    monkeypatch.setattr(cases, "MAX_CASES", 2)
    with pytest.raises(GuardError, match="up to 2 cases"):
        lab.add(map(case, "abc"))
    assert lab.cases() == []


def test_a_draft_outlives_the_window_until_it_is_dropped(home, lab):
    lab.keep_draft("key", "草稿\n")
    assert LabStore(home).draft("key") == "草稿\n"
    lab.keep_draft("key", None)
    assert lab.draft("key") is None


def test_each_call_is_paid_for_once_unless_it_failed(lab):
    chosen = [case("a"), case("b")]
    assert len(comparison.to_run(comparison.pairs(chosen, LOOP, LOOP.judge_prompt, ROUTE), {})) == 2
    pairs = comparison.pairs(chosen, LOOP, "Done?", ROUTE)
    trials = comparison.to_run(pairs, {})
    assert [trial.call["system"] for trial in trials] == [LOOP.judge_prompt, "Done?"] * 2
    results = [
        answer("true"),
        answer("maybe"),
        answer("false"),
        judge.no_verdict(phrase("Late"), 9),
    ]
    for trial, verdict in zip(trials, results, strict=True):
        lab.keep_verdict(trial.key, verdict)
    verdicts = lab.verdicts(trial.key for trial in trials)
    assert comparison.to_run(pairs, verdicts) == trials[3:]
    assert [pair.flipped(verdicts) for pair in pairs] == [True, False]
    elsewhere = comparison.pairs(chosen, LOOP, "Done?", ROUTE | {"model": "other"})
    assert len(comparison.to_run(elsewhere, verdicts)) == 4


def test_the_score_counts_wrong_steers_and_misses_over_labelled_cases_that_ran():
    results = [
        (case("x", label), text and answer(text))
        for label in ("finished", "continue", None)
        for text in ("true", "false", "maybe", None)
    ]
    assert comparison.score(results) == comparison.Score(
        finished=3, wrong_steers=1, unfinished=3, missed=2, no_verdict=2
    )
