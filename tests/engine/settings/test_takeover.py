import os
import shutil
import tempfile

import pytest

from dsh_guard.engine import files, records
from dsh_guard.engine.settings import document, lock
from dsh_guard.engine.settings.schema import CALLS, STEPS
from dsh_guard.engine.settings.store import SettingsStore
from tests.systems import needs_symlinks

OURS = "# tight on purpose\nturn-budget:\n  maxStepsPerTurn: 5 # five\n  # more later\n"
MIXED = f"# looks\ntheme:\n  mode: dark\n{OURS}models: [a, b]\n"


def dsh_boots(home):
    home.imported.unlink(missing_ok=True)
    home.settings.rename(home.imported)


def backups(home):
    return [path.read_text() for path in home.backups.glob("*")]


def steps(home):
    return SettingsStore(home).load().base.values[STEPS]


def test_our_sections_alone_come_back_at_every_boot_and_the_rest_is_backed_up_once(home):
    home.settings.write_text(MIXED)
    for _ in range(3):
        dsh_boots(home)
        assert steps(home) == 5
        assert (home.settings.read_text(), backups(home)) == (OURS, [MIXED])


@pytest.mark.parametrize(
    "text",
    [
        "{theme: dark, turn-budget: {maxStepsPerTurn: 5}}",
        "base: &base {maxStepsPerTurn: 5}\nturn-budget: *base\n",
        "\ufeff---\r\ntheme: dark\r\nturn-budget:\r\n  maxStepsPerTurn: 5",
    ],
)
def test_our_sections_are_lifted_out_of_any_layout(home, text):
    home.imported.write_bytes(text.encode())
    assert steps(home) == 5
    assert list(document.read(home.settings).data) == ["turn-budget"]


def test_a_file_with_none_of_our_sections_is_backed_up_before_ours_can_displace_it(home, store):
    home.imported.write_text("theme: dark\n")
    store.save({STEPS: 5})
    assert backups(home) == ["theme: dark\n"]
    assert "theme" not in home.settings.read_text()


def test_a_save_after_a_takeover_builds_on_the_taken_settings(home, store):
    home.imported.write_text(MIXED)
    values = store.save({CALLS: 9}).base.values
    assert (values[STEPS], values[CALLS]) == (5, 9)


def test_deleting_the_file_after_a_takeover_gives_the_defaults(home):
    home.imported.write_text(OURS)
    assert steps(home) == 5
    home.settings.unlink()
    assert steps(home) == 24
    assert not home.settings.exists()


def test_a_file_written_since_the_takeover_is_left_alone(home):
    home.imported.write_text(MIXED)
    home.settings.write_text("turn-budget: {maxStepsPerTurn: 6}")
    assert (steps(home), sorted(backups(home))) == (6, [MIXED, OURS])


@pytest.mark.parametrize("moment", ["before", "at the rename", "after"])
def test_a_takeover_during_a_save_loses_nothing(home, store, monkeypatch, moment):
    home.settings.write_text(MIXED)
    module, name = (files, "replace_unless_changed") if moment == "before" else (os, "replace")
    real, boots = getattr(module, name), [moment]

    def interrupted(*arguments):
        now = boots.pop() if home.settings in arguments and boots else None
        if now in ("before", "at the rename"):
            dsh_boots(home)
        written = real(*arguments)
        if now == "after":
            dsh_boots(home)
        return written

    monkeypatch.setattr(module, name, interrupted)
    values = store.save({CALLS: 9}).base.values
    assert (values[STEPS], values[CALLS]) == (5, 9)
    assert "theme" not in home.settings.read_text()
    assert sum("theme" in text for text in backups(home)) == 1


@pytest.mark.parametrize(
    ("mistake", "others"),
    [
        ("turn-budget: [", ""),
        ("turn_budget:\n  maxStepsPerTurn: 9\n", "theme: dark\n"),
        ("turn-budget:\nmaxStepsPerTurn: 9\n", "theme: dark\n"),
        ("turn-budget:\n  maxStepsPerTurn: nine\n", "theme: dark\n"),
        ("turn-budget:\n  maxStepsPerTurn:\n", "theme: dark\n"),
        ("looks:\n  turn-budget:\n    maxStepsPerTurn: 9\n", "theme: dark\n"),
        ("{theme: dark, turn-budget: {maxStepPerTurn: 9}}", ""),
    ],
)
def test_a_mistake_and_its_warning_outlast_a_boot(home, store, mistake, others):
    store.save({STEPS: 5})
    home.settings.write_text(others + mistake)
    for _ in range(2):
        dsh_boots(home)
        snapshot = SettingsStore(home).load()
        assert (snapshot.base.values[STEPS], len(snapshot.problems)) == (5, 1)
        assert home.settings.read_text() == mistake


@pytest.mark.parametrize(
    "theirs", ["pet: cat\n", "pet: cat", "{pet: cat}", "---\r\npet: cat\r\n", "  pet: cat\n"]
)
def test_a_file_that_another_tool_made_in_the_gap_gains_our_sections(home, theirs):
    home.imported.write_text(MIXED)
    home.settings.write_bytes(theirs.encode())
    assert steps(home) == 5
    assert document.read(home.settings).data == {
        "pet": "cat",
        "turn-budget": {"maxStepsPerTurn": 5},
    }
    assert ("# five" in home.settings.read_text()) == (theirs[0] not in "{ ")


@pytest.mark.parametrize(
    "action", [lambda store: store.load(), lambda store: store.save({CALLS: 9})]
)
@pytest.mark.parametrize("taken", [True, False])
def test_an_editors_save_in_the_middle_of_our_write_is_kept(
    home, store, monkeypatch, action, taken
):
    (home.imported if taken else home.settings).write_text(OURS)
    saves = ["turn-budget:\n  maxStepsPerTurn: 77\n"]
    mkstemp = tempfile.mkstemp

    def editor_saves(suffix, prefix, folder):
        if prefix == ".settings.yaml." and saves:
            home.settings.write_text(saves.pop())
        return mkstemp(suffix, prefix, folder)

    monkeypatch.setattr(tempfile, "mkstemp", editor_saves)
    assert action(store).base.values[STEPS] == (5 if saves else 77)
    assert not (taken and saves)


@pytest.mark.parametrize(("text", "linked"), [(OURS, True), (MIXED, False)])
@needs_symlinks
def test_a_symlink_is_made_again_only_if_its_target_is_all_ours(home, tmp_path, text, linked):
    target = tmp_path / "dotfiles.yaml"
    target.write_text(text)
    home.settings.symlink_to(target)
    dsh_boots(home)
    assert steps(home) == 5
    assert (home.settings.is_symlink(), target.read_text()) == (linked, text)


def test_a_held_lock_delays_the_recovery_but_lifts_no_limit(home, store, monkeypatch):
    monkeypatch.setattr(lock, "WAIT_SECONDS", 0.05)
    store.save({STEPS: 5})
    dsh_boots(home)
    lock.lock_path(home.settings).touch()
    assert (steps(home), home.settings.exists()) == (5, False)
    home.settings.write_text("turn-budget: {maxStepsPerTurn: 3}")
    assert steps(home) == 3


def test_a_new_file_with_one_of_our_sections_gains_the_other(home):
    home.imported.write_text(OURS + "loop-continue:\n  dryRun: true\n")
    home.settings.write_text("loop-continue:\n  debug: true\n")
    assert steps(home) == 5
    assert home.settings.read_text() == "loop-continue:\n  debug: true\n" + OURS


def test_settings_that_were_dropped_just_before_a_boot_are_still_offered(home, store):
    store.save({STEPS: 5})
    home.settings.write_text("pet: cat\n")
    dsh_boots(home)
    assert SettingsStore(home).load().dropped == {STEPS: 5}


def test_a_look_that_waits_for_no_lock_prefers_the_present_file_and_remembers_nothing(home, store):
    store.save({STEPS: 5})
    home.imported.write_text("turn-budget: {maxStepsPerTurn: 9}")
    assert store.load(recover=False).base.values[STEPS] == 5
    home.settings.unlink()
    assert store.load(recover=False).base.values[STEPS] == 9
    assert records.LAST_GOOD.read(home)["layers"] == {"settings.yaml": {STEPS: 5}}


def test_deleting_the_guard_folder_does_not_bring_an_old_taken_file_back(home, store):
    home.imported.write_text(OURS)
    store.load()
    home.settings.unlink()
    shutil.rmtree(home.guard)
    assert (store.load().base.values[STEPS], home.settings.exists()) == (24, False)
