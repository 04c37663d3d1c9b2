from dataclasses import replace

import pytest

from dsh_guard.engine.lab import cases
from dsh_guard.engine.lab.store import LabStore, examples
from dsh_guard.engine.phrases import GuardError
from tests.engine.lab.cases import case


@pytest.fixture
def lab(home):
    emptied = LabStore(home)
    emptied.remove(one.id for one in emptied.cases())
    return emptied


def test_a_new_lab_starts_with_the_examples_marked_as_model_labelled(home):
    found = LabStore(home).cases()
    assert found == examples() and all(one.model_labelled for one in found)
    assert {one.label for one in found} == {"continue", "finished"}


def test_a_persons_label_replaces_a_models_and_never_the_reverse(lab):
    guessed = case("Next.", "continue", model_labelled=True)
    lab.add([guessed])
    lab.relabel([case("Next.", "finished")])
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
