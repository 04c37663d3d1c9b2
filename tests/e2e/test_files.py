import pytest

from dsh_guard.engine.dsh import connection
from tests.e2e.rig import DONE, WORK
from tests.waiting import until_files

OURS = "# tight on purpose\nturn-budget:\n  maxStepsPerTurn: 3  # three\n"
THEIRS = "ui-theme:\n  mode: dark\n"


@pytest.mark.only_on("0.2")
def test_settings_survive_two_boots_and_other_sections_are_backed_up(rig):
    home = rig.home
    home.settings.write_text(THEIRS + OURS)
    for boot, taken in enumerate((THEIRS + OURS, OURS)):
        task = rig.task(WORK)
        rig.run(task, f"boot{boot}")
        until_files(
            home.path, lambda t=taken: home.imported.read_text() == t and home.settings.exists()
        )
        assert (len(task.requests), home.settings.read_text()) == (3, OURS)
        rig.quit_dsh()
    assert [path.read_text() for path in home.backups.iterdir()] == [THEIRS + OURS]


@pytest.mark.only_on("0.1.5")
@pytest.mark.parametrize("text", ["  lead: #x\n\n\ttab 中文 🙂\n\n", "true\r\n\x00\u2028 '\""])
def test_the_old_dsh_boots_on_what_we_write(rig, store, text):
    rig.home.settings.write_bytes(b"\xef\xbb\xbfui-theme:\r\n    mode: dark")
    rig.set(steerText=text, judgePrompt=text, maxToolCallsPerTurn=None, judgeTemperature=0.5)
    store.save({}, ["turn-budget.maxToolCallsPerTurn"])
    assert rig.run(rig.task(DONE)).finish_reason == "completed"


@pytest.mark.parametrize(
    "original",
    ["# Mine.\n[]\n", "- id: tool-web\n  disabled: !!js true  # keep"],
    ids=["empty", "js"],
)
def test_dsh_boots_connected_and_again_after_disconnecting(rig, original):
    connection.disconnect(rig.home)
    rig.home.patch.write_text(original)
    rig.set(maxStepsPerTurn=1)
    connection.connect(rig.home)
    assert rig.run(rig.task(WORK, DONE)).finish_reason == "blocked"
    rig.quit_dsh()

    connection.disconnect(rig.home)
    assert rig.home.patch.read_text() == original
    assert rig.run(rig.task(WORK, DONE), "bare").finish_reason == "completed"


def test_a_profiles_patch_applies_to_that_profile_and_reloads_live(rig):
    rig.dsh.start()
    for name, steps in (("sdk", 2), ("web", 5)):
        (rig.home.profiles / name).mkdir(exist_ok=True)
        row = f"- update:\n    id: turn-budget\n    config:\n      maxStepsPerTurn: {steps}\n"
        (rig.home.profiles / name / "cordis.patch.yml").write_text(row)
    task = rig.task(WORK)
    rig.run(task)
    assert len(task.requests) == 2


def test_a_profile_that_only_watches_is_told_as_such_and_replays_by_its_own_limits(
    rig, open_window
):
    rig.dsh.start()
    row = "- {id: turn-budget, config: {onLimit: watch, maxStepsPerTurn: 2}}\n"
    (rig.home.profiles / "sdk" / "cordis.patch.yml").write_text(row)
    user = open_window()
    user.sees("Watching 1 dsh process. No limit is enforced in profile sdk", user.window.status)
    assert rig.run(rig.task(WORK, WORK, DONE)).finish_reason == "completed"

    user.press("Enforce limits")
    user.sees("Guarding 1 dsh process")
    assert rig.run(rig.task(WORK)).finish_reason == "blocked"
    assert [turn["wouldStop"]["reason"] for turn in rig.replay()] == ["2 of 2 steps"] * 2
