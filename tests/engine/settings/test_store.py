import time

import pytest

from dsh_guard.engine.phrases import GuardError, render
from dsh_guard.engine.settings import prompts
from dsh_guard.engine.settings.schema import (
    CALLS,
    DEBUG,
    PER_TURN_LIMITS,
    REMINDERS_ON,
    STEER_TEXT,
    STEPS,
    TOKENS,
)
from dsh_guard.engine.settings.store import SettingsStore


def limits(resolved):
    return tuple(resolved.values[key] for key in PER_TURN_LIMITS)


def complaints(snapshot):
    return "\n".join(render(problem["message"]) for problem in snapshot.problems)


def write_profile(home, text):
    path = home.profiles / "web" / "cordis.patch.yml"
    path.parent.mkdir(parents=True)
    path.write_text(text)
    return path


def test_an_untouched_home_has_the_defaults_and_reading_leaves_it_untouched(home, store):
    snapshot = store.load()
    assert (limits(snapshot.base), snapshot.problems) == ((24, 40, None), [])
    assert list(home.path.iterdir()) == []


def test_later_layers_win_and_each_value_names_its_file(home, store):
    row = "- {id: loop-continue, config: {%s}}"
    profile = write_profile(home, row % "maxSteps: 1, maxContinuations: 1, judgeMaxTokens: 1")
    home.patch.write_text(row % "maxSteps: 2, maxContinuations: 2")
    home.settings.write_text("loop-continue: {maxSteps: 3}")
    snapshot = store.load()
    web = snapshot.resolved("web")
    assert {key.split(".")[1]: (web.values[key], path) for key, path in web.sources.items()} == {
        "judgeMaxTokens": (1, profile),
        "maxContinuations": (2, home.patch),
        "maxSteps": (3, home.settings),
    }
    assert snapshot.resolved("other").settings.loop.judge_max_tokens == 64


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ("{id: turn-budget, config: {maxStepsPerTurn: 7}}", (7, None, None)),
        ("update: {id: turn-budget, config: {maxStepsPerTurn: 7}}", (7, None, None)),
        ("insert: [{id: turn-budget, config: {maxToolCallsPerTurn: 7}}]", (None, 7, None)),
        ("{id: turn-budget, config: {wrapUp: true}}", (24, 40, None)),
        ("{id: turn-budget, disabled: true, config: {maxStepsPerTurn: 7}}", (24, 40, None)),
        ("{id: turn-budget, config: {maxStepsPerTurn: off}}", (24, 40, None)),
        ("{id: turn-budget, config: {maxStepPerTurn: 7, maxToolCallsPerTurn: 9}}", (24, 9, None)),
        ("{id: turn-budget, config: {maxStepsPerTurn: x, maxToolCallsPerTurn: 9}}", (24, 9, None)),
    ],
)
def test_a_patch_row_that_names_a_limit_replaces_all_three(home, store, row, expected):
    home.patch.write_text(f"- {row}\n")
    assert limits(store.load().base) == expected
    assert limits(store.save({TOKENS: 500}).base) == (*expected[:2], 500)


@pytest.mark.parametrize(
    ("patch", "section", "on"),
    [
        ("[]", "{}", False),
        ("[]", "{maxSteps: 5}", True),
        ("[]", "{remindEvery: 2}", True),
        ("[]", "{maxSteps: 5, enabled: false}", False),
        ("- {id: x, name: '@deepseek-ai/dsh-turn-budget'}", "{}", True),
        ("- {id: x, name: '@deepseek-ai/dsh-turn-budget', disabled: true}", "{}", False),
    ],
)
def test_reminders_are_on_once_anything_asks_for_them(home, store, patch, section, on):
    home.patch.write_text(patch)
    home.settings.write_text(f"turn-budget: {section}")
    assert store.load().base.values[REMINDERS_ON] is on


@pytest.mark.parametrize(
    ("text", "complaint", "blocking"),
    [
        ("turn-budget:\n  maxStepsPerTurn: many", f"line 2: {STEPS}: Use a whole", True),
        ("turn-budget:\n  maxStepsPerTurn: 9\n  wrapUp: 2", "line 3: turn-budget.wrapUp", True),
        ("turn-budget:\n\tmaxStepsPerTurn: 9", "line 2: YAML does not allow a tab", True),
        ("turn-budget:\n  maxStepsPerTurn:9", "line 1: turn-budget: Expected key: value", True),
        ("turn-budget: {maxStepsPerTurn: off, maxToolCallsPerTurn: off}", "at least one", True),
        ("- turn-budget", "line 1: Expected sections", True),
        ("turn-budget:\n  maxStepPerTurn: 9", "Did you mean maxStepsPerTurn?", False),
        ("turn-budget:\n  max_steps_per_turn: 9", "Did you mean maxStepsPerTurn?", False),
        ("turn_budget:\n  maxStepsPerTurn: 9", "Did you mean turn-budget?", False),
        ("turn-budget:\nmaxStepsPerTurn: 9", "Indent this under turn-budget", False),
        ("turn-budget:\n\xa0\xa0maxStepsPerTurn: 9", "Indent this under turn-budget", False),
        ("turn-budget.maxStepsPerTurn: 9", "Indent this under turn-budget", False),
    ],
)
def test_a_mistake_keeps_the_last_good_limit_across_restarts(
    home, store, text, complaint, blocking
):
    store.save({STEPS: 5})
    home.settings.write_text(text, encoding="utf-8")
    for reader in (store, SettingsStore(home), SettingsStore(home)):
        snapshot = reader.load()
        assert limits(snapshot.base) == (5, 40, None)
        assert complaint in complaints(snapshot) and str(home.settings) in complaints(snapshot)
        assert [problem["blocking"] for problem in snapshot.problems] == [blocking]


KEY = "maxProviderTokensPerTurn"


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (f"turn-budget:\n  {KEY}:\n", 2),
        (f"turn-budget:\n  {KEY}:  # later\n  wrapUp: true\n", 2),
        (f"turn-budget: {{{KEY}: }}", 1),
        (f"base: &base\n  {KEY}:\nturn-budget: *base\n", 2),
        (f"  {KEY}: 2M\n", 1),
        (f"theme:\n  mode: dark\n  {KEY}: 2M\n", 3),
        (f"loop-continue:\n  debug: true\n  {KEY}: 2M\n", 3),
        (f"theme:\n  mode: dark\n  turn-budget:\n    {KEY}: 2M\n", 4),
        (f"loop-continue:\n  turn-budget:\n    {KEY}: 2M\n", 3),
        (f"turn-budget:\n  turn-budget:\n    {KEY}: 2M\n", 3),
        (f"turn-budget:\n  wrapUp: true\nloop-continue:\n  {KEY}: 2M\n", 4),
        (f"turn-budget: {{{KEY}: 250,000}}", 1),
        ("turn-budget:\n  maxTokens: 2M\n", 2),
        (f"loop-continue:\n  steerText: |\n    Go\n    turn-budget:\n      {KEY}: 2M\n", 4),
    ],
)
def test_a_slip_lifts_no_limit_and_its_line_is_named(home, store, text, line):
    store.save({TOKENS: "2M"})
    home.settings.write_text(text)
    for reader in (store, SettingsStore(home)):
        snapshot = reader.load()
        assert (snapshot.base.values[TOKENS], snapshot.dropped) == (2_000_000, {})
        assert f"line {line}: " in complaints(snapshot) and "turn-budget" in complaints(snapshot)


@pytest.mark.parametrize(
    "row",
    [
        f"turn-budget, config: {{{KEY}: , maxStepsPerTurn: 9}}",
        f"loop-continue, config: {{{KEY}: 2M}}",
    ],
)
def test_the_same_slips_in_a_patch_lift_no_limit(home, store, row):
    home.patch.write_text(f"- {{id: turn-budget, config: {{{KEY}: 2M}}}}")
    store.load()
    home.patch.write_text(f"- {{id: {row}}}")
    assert (store.load().base.values[TOKENS], len(store.load().problems)) == (2_000_000, 1)


@pytest.mark.parametrize("text", [f"{{{KEY}: {word}}}" for word in ("off", "null", "~")] + ["{}"])
def test_a_written_word_or_deleting_the_line_lifts_a_limit(home, store, text):
    store.save({TOKENS: "2M"})
    home.settings.write_text(f"turn-budget: {text}\nother: {{enabled: true, maxSteps: 3}}")
    assert (store.load().base.values[TOKENS], store.load().problems) == (None, [])


def test_a_token_limit_too_small_for_one_request_applies_with_a_warning(store):
    snapshot = store.save({TOKENS: 5})
    assert snapshot.base.values[TOKENS] == 5 and "more than 5 tokens" in complaints(snapshot)
    assert store.save({TOKENS: "5k"}).problems == []


@pytest.mark.parametrize("discard", [False, True])
def test_settings_that_another_tool_dropped_are_offered_until_the_user_decides(
    home, store, discard
):
    store.save({STEPS: 5, CALLS: 6, DEBUG: True})
    home.settings.write_text("pet: cat\n")
    assert limits(store.load().base) == (24, 40, None)
    assert "config restore" in complaints(SettingsStore(home).save({CALLS: 7}))

    SettingsStore(home).restore(discard=discard)
    snapshot = store.load()
    assert (limits(snapshot.base), snapshot.problems) == ((24 if discard else 5, 7, None), [])
    assert home.settings.read_text().startswith("pet: cat\n")


@pytest.mark.parametrize("text", ["", "loop-continue: {debug: true}", "rate: {onLimit: wait}"])
def test_a_section_that_vanishes_in_any_way_is_offered_back(home, store, text):
    store.save({STEPS: 5, "turn-budget.onLimit": "ask"})
    home.settings.write_text(text)
    assert store.load().dropped == {STEPS: 5, "turn-budget.onLimit": "ask"}


def test_other_plugins_sections_are_not_taken_for_typos(home, store):
    store.save({STEPS: 5, DEBUG: True})
    home.settings.write_text("token-budget: {max: 1}\nauto-continue: {enabled: true}\n")
    snapshot = store.load()
    assert snapshot.base.sources == {} and "Did you mean" not in complaints(snapshot)


def test_an_invalid_section_does_not_hold_back_the_other(home, store):
    store.save({STEPS: 5})
    home.settings.write_text("turn-budget: {maxStepsPerTurn: x}\nloop-continue: {debug: true}")
    values = store.load().base.values
    assert (values[STEPS], values[DEBUG]) == (5, True)


def test_with_no_last_good_values_the_valid_fields_apply_and_setting_mends_the_rest(home, store):
    home.settings.write_text("turn-budget: {maxStepsPerTurn: x, maxToolCallsPerTurn: 9}")
    assert limits(store.load().base) == (24, 9, None)
    mended = store.save({STEPS: 3})
    assert (limits(mended.base), mended.problems) == ((3, 9, None), [])


@pytest.mark.parametrize(
    "row",
    [
        "{id: turn-budget",
        "{id: turn-budgte, config: {maxStepsPerTurn: 9}}",
        "{id: turn-budget, confg: {maxStepsPerTurn: 9}}",
        "{id: turn-budget, config: {maxStepPerTurn: 9}}",
        "{id: turn-budget, config: null, maxStepsPerTurn: 9}",
    ],
)
def test_a_mistake_in_a_patch_keeps_its_last_good_values(home, store, row):
    home.patch.write_text("- {id: turn-budget, config: {maxStepsPerTurn: 7}}")
    store.load()
    home.patch.write_text(f"- {row}")
    snapshot = SettingsStore(home).load()
    assert (limits(snapshot.base), len(snapshot.problems)) == ((7, None, None), 1)


def test_a_patch_key_that_loses_its_indent_lifts_no_limit(home, store):
    row = "- id: turn-budget\n  config:\n    maxToolCallsPerTurn: {}\n{}maxStepsPerTurn: 10\n"
    home.patch.write_text(row.format(50, "    "))
    store.load()
    home.patch.write_text(row.format(60, "  "))
    (problem,) = (snapshot := store.load()).problems
    assert "line 4: turn-budget.maxStepsPerTurn: Indent" in render(problem["message"])
    assert limits(snapshot.base) == (10, 60, None)


def test_a_stray_key_in_a_patch_keeps_no_other_limit_in_force(home, store):
    row = "- {{id: turn-budget, enabled: true, config: {{maxStalledSteps: 3{}}}}}"
    home.patch.write_text(row.format(", maxStepsPerTask: 7"))
    store.load()
    home.patch.write_text(row.format(""))
    assert store.load().base.values["turn-budget.maxStepsPerTask"] is None


def test_reset_beats_a_near_miss_key_and_leaves_it_in_the_file(home, store):
    home.settings.write_text("turn-budget:\n  maxStepPerTurn: 9\n")
    store.save({STEPS: 5})
    assert store.save({}, [STEPS]).base.values[STEPS] == 24
    assert home.settings.read_text() == "turn-budget:\n  maxStepPerTurn: 9\n"


def test_a_file_that_does_not_parse_is_never_written_over(home, store):
    home.settings.write_text("theme: [dark\n")
    with pytest.raises(GuardError, match="not valid YAML"):
        store.save({STEPS: 5})
    assert home.settings.read_text() == "theme: [dark\n"


def test_the_last_limit_cannot_be_turned_off_in_any_profile(home, store):
    with pytest.raises(GuardError, match="at least one"):
        store.save({STEPS: "off", CALLS: "off"})
    write_profile(home, "- {id: turn-budget, config: {maxStepsPerTurn: 7}}")
    with pytest.raises(GuardError, match="profile web with no limit"):
        store.save({STEPS: "off"})
    assert not home.settings.exists()


@pytest.mark.parametrize("vanish", [lambda path: path.unlink(), lambda path: path.write_text("")])
def test_an_editors_save_is_not_a_reset_but_a_lasting_absence_is(home, store, monkeypatch, vanish):
    store.save({STEPS: 5})
    vanish(home.settings)
    with monkeypatch.context() as patched:
        saved = "turn-budget: {maxStepsPerTurn: 6}"
        patched.setattr(time, "sleep", lambda _: home.settings.write_text(saved))
        patched.setattr(time, "monotonic", lambda: 0)
        assert store.load().base.values[STEPS] == 6
    vanish(home.settings)
    assert store.load().base.values[STEPS] == 24


def test_a_snapshot_knows_when_a_file_has_changed_or_a_profile_appeared(home, store):
    for change in (
        lambda: home.settings.write_text("theme: dark"),
        lambda: home.patch.write_text("[]"),
        lambda: write_profile(home, "[]"),
    ):
        snapshot = store.load()
        assert not snapshot.is_stale()
        change()
        assert snapshot.is_stale()


def test_earlier_wordings_are_kept_newest_first(home, store):
    for text in ("one", "two", "one"):
        store.save({STEER_TEXT: text})
    store.save({}, [STEER_TEXT])
    assert [version["text"] for version in prompts.versions(home, STEER_TEXT)] == ["one", "two"]
