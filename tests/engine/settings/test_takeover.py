import pytest

from dsh_guard.engine import files
from dsh_guard.engine.settings import document, lock
from dsh_guard.engine.settings.schema import CALLS, STEPS
from dsh_guard.engine.settings.store import SettingsStore

OURS = "# tight on purpose\nturn-budget:\n  maxStepsPerTurn: 5 # five\n  # more later\n"
MIXED = f"# looks\ntheme:\n  mode: dark\n{OURS}models: [a, b]\n"


def dsh_boots(home):
    home.settings.replace(home.imported)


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
    assert (steps(home), backups(home)) == (6, [MIXED])


@pytest.mark.parametrize("moment", ["before", "after"])
def test_a_takeover_during_a_save_loses_nothing(home, store, monkeypatch, moment):
    home.settings.write_text(MIXED)
    replace_file, boots = files.replace_file, [moment]

    def interrupted(path, content):
        now = boots.pop() if path == home.settings and boots else None
        if now == "before":
            dsh_boots(home)
        replace_file(path, content)
        if now == "after":
            dsh_boots(home)

    monkeypatch.setattr(files, "replace_file", interrupted)
    values = store.save({CALLS: 9}).base.values
    assert (values[STEPS], values[CALLS]) == (5, 9)
    assert "theme" not in home.settings.read_text()
    assert ["theme" in text for text in backups(home)] == [True]


def test_a_taken_file_that_does_not_parse_is_backed_up_and_last_good_values_return(home, store):
    store.save({STEPS: 5})
    home.settings.write_text("turn-budget: [")
    dsh_boots(home)
    assert (steps(home), backups(home)) == (5, ["turn-budget: ["])
    assert home.settings.read_text() == "turn-budget:\n  maxStepsPerTurn: 5\n"


@pytest.mark.parametrize(
    "text", ["turn_budget:\n  maxStepsPerTurn: 9\n", "turn-budget:\nmaxStepsPerTurn: 9\n"]
)
def test_a_typo_that_a_takeover_drops_still_lifts_no_limit(home, store, text):
    store.save({STEPS: 5})
    home.settings.write_text(text)
    dsh_boots(home)
    assert (steps(home), backups(home)) == (5, [text])


@pytest.mark.parametrize(("text", "linked"), [(OURS, True), (MIXED, False)])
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
