import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QKeySequence, QWheelEvent

from dsh_guard.engine import files
from dsh_guard.engine.settings import lock
from dsh_guard.engine.settings.schema import (
    CALLS,
    JUDGE_PROMPT,
    OPTIONS,
    PRICES,
    STEER_TEXT,
    STEPS,
    TOKENS,
)
from tests.waiting import PATIENCE


def saved(store, key):
    return store.load().base.values[key]


def test_cards_have_a_summary_and_hold_every_option(user):
    cards = user.go("settings").cards
    assert [card.summary.text() for card in cards] == [
        "24 steps · no money limit · At a limit: Stop the turn",
        "40 tool calls · no token limit",
        "$ US dollar · list prices",
        "The same limits everywhere",
        "Off · after step 12, then every 4",
        "On · up to 10 steers a turn · built-in prompts",
    ]
    fields = [field for card in cards for field in card.fields]
    assert {field.option.key for field in fields} == OPTIONS.keys()


def test_visiting_every_field_writes_nothing(user, home):
    original = b'loop-continue:\n  steerText: "a\\r\\nb\\u00a0c\\u2028d"\n'
    original += b"  judgeTemperature: 0.123456789\n"
    home.settings.write_bytes(original)
    user.workspace.settings.refresh()
    user.saved()
    for key in OPTIONS:
        if box := getattr(user.field(key).editor, "box", None):
            box.setFocus()
    user.quit()
    assert home.settings.read_bytes() == original


def test_a_typed_number_is_saved_on_enter_or_blur_and_never_halfway(user, home, store):
    box = user.field(STEPS).editor.box
    user.type(box, "250")
    assert not home.settings.exists()
    user.qtbot.keyClick(box, Qt.Key.Key_Return)
    user.saved()
    assert saved(store, STEPS) == 250

    user.type(box, "5000000000")
    user.leave_field()
    assert saved(store, STEPS) == 5_000_000_000


def test_an_arrow_step_saves_at_once_and_the_wheel_changes_nothing(user, store, qapp):
    box = user.field(STEPS).editor.box
    user.qtbot.keyClick(box, Qt.Key.Key_Up)
    user.saved()
    assert saved(store, STEPS) == 25
    notch = QPoint(0, 120)
    wheel = QWheelEvent(
        QPointF(),
        QPointF(),
        notch,
        notch,
        Qt.MouseButton.NoButton,
        Qt.KeyboardModifier.NoModifier,
        Qt.ScrollPhase.NoScrollPhase,
        False,
    )
    qapp.sendEvent(box, wheel)
    user.saved()
    assert saved(store, STEPS) == 25


@pytest.mark.parametrize(
    ("typed", "value", "shown"),
    [("250k", 250_000, "250k"), ("2.5m", 2_500_000, "2.5M"), ("1,234,567", 1_234_567, "1234567")],
)
def test_a_token_field_takes_k_and_m(user, store, typed, value, shown):
    box = user.field(TOKENS).editor.box
    user.press("Limit on: Tokens per turn")
    user.enter(box, typed)
    assert (saved(store, TOKENS), box.text()) == (value, shown)


def test_an_invalid_value_is_explained_beside_its_field_and_not_saved(user, home):
    field = user.field(STEPS)
    user.enter(field.editor.box, "0")
    user.sees("Not saved. Use a whole number, 1 or more, or off.", field)
    assert (home.settings.exists(), field.editor.box.text()) == (False, "0")

    user.enter(field.editor.box, "24")
    assert "Not saved" not in user.words(field)


def test_the_last_limit_cannot_be_switched_off(user, store):
    field = user.field(CALLS)
    user.press("Limit on: Steps per turn")
    user.press("Limit on: Tool calls per turn")
    user.sees("Keep at least one", field)
    assert (saved(store, STEPS), saved(store, CALLS)) == (None, 40)
    assert (field.editor.switch.isChecked(), field.editor.box.text()) == (True, "40")


def test_a_changed_field_is_marked_and_reset_deletes_its_key(user, home):
    field = user.field(STEPS)
    user.enter(field.editor.box, "30")
    user.sees("changed", field)
    user.press("Reset", field)
    assert "maxStepsPerTurn" not in home.settings.read_text()
    assert field.editor.box.text() == "24" and "changed" not in user.words(field)


def test_editing_a_reminder_number_does_not_switch_reminders_on(user, store):
    user.enter(user.field("turn-budget.maxSteps").editor.box, "8")
    budget = store.load().settings.budget
    assert (budget.max_steps, budget.enabled) == (8, False)


@pytest.mark.parametrize("how", ["blur", "collapse", "close"])
def test_a_prompt_is_saved_when_the_user_is_done_and_not_per_keystroke(user, home, store, how):
    user.type(user.field(STEER_TEXT).editor.box, "Go on: #now")
    assert not home.settings.exists()
    {
        "blur": user.leave_field,
        "collapse": lambda: user.press("Loop continue"),
        "close": user.window.close,
    }[how]()
    assert saved(store, STEER_TEXT) == "Go on: #now"


@pytest.mark.parametrize("key", [STEER_TEXT, "loop-continue.judgeModel"])
def test_nothing_is_saved_in_the_middle_of_an_ime_composition(user, home, store, key):
    box = user.field(key).editor.box
    user.type(box, "请")
    user.compose(box, "ji'xu")
    box.finished.emit()
    assert not home.settings.exists()
    user.compose(box, "", "继续")
    user.leave_field()
    assert saved(store, key) == "请继续"


def test_an_edit_to_the_file_shows_up_and_leaves_typing_alone(user, home):
    steps, prompt = user.field(STEPS), user.field(JUDGE_PROMPT)
    user.type(prompt.editor.box, "half a thou")
    home.settings.write_text("turn-budget:\n  maxStepsPerTurn: 7\n")
    user.until(lambda: steps.editor.box.text() == "7")
    assert prompt.editor.box.text() == "half a thou"


@pytest.mark.parametrize(
    ("choice", "winner"), [("Keep mine", "mine"), ("Use the file's", "theirs")]
)
def test_when_both_change_a_field_the_user_chooses(user, home, store, choice, winner):
    field = user.field(STEER_TEXT)
    user.type(field.editor.box, "mine")
    home.settings.write_text("loop-continue:\n  steerText: theirs\n")
    user.leave_field()
    user.sees("the file changed this to: theirs", field)
    assert (saved(store, STEER_TEXT), field.editor.box.text()) == ("theirs", "mine")

    user.press(choice, field)
    assert (saved(store, STEER_TEXT), field.editor.box.text()) == (winner, winner)
    assert not field.conflict.isVisible()


def test_text_that_cannot_be_saved_stays_in_the_card_and_holds_the_window_open(user, home, store):
    home.settings.write_text("turn-budget:\n\tmaxStepsPerTurn: 8\n")
    field = user.field(STEER_TEXT)
    user.sees("last good values in force", user.window.status)
    user.type(field.editor.box, "Worth keeping")
    user.window.close()
    user.sees("line 2", field)
    user.press("Cancel", user.dialog())
    assert not user.wants_to_quit

    home.settings.write_text("")
    user.window.close()
    assert user.wants_to_quit and saved(store, STEER_TEXT) == "Worth keeping"


def test_a_field_says_where_its_value_comes_from_and_which_profile_differs(user, home):
    field = user.field("loop-continue.maxContinuations")
    home.patch.write_text("- id: loop-continue\n  config: {maxContinuations: 3}\n")
    user.sees(f"Set in {home.patch}", field)

    (home.profiles / "web").mkdir(parents=True)
    (home.profiles / "web" / "cordis.patch.yml").write_text(
        "- id: turn-budget\n  config: {maxStepsPerTurn: 16}\n"
    )
    user.sees("Profile web uses 16", user.field(STEPS))


def test_a_value_saved_into_a_section_with_an_error_says_that_it_is_waiting(user, home):
    user.workspace.save({STEPS: 30})
    user.saved()
    home.settings.write_text("turn-budget:\n  maxStepsPerTurn: lots\n")
    field = user.field(CALLS)
    user.enter(field.editor.box, "50")
    user.sees("Saved as 50, which applies once the file's error is corrected.", field)

    user.enter(user.field(STEPS).editor.box, "31")
    assert field.editor.box.text() == "50" and "Saved as" not in user.words(field)


def test_an_edit_that_a_broken_file_held_up_is_saved_once_the_file_is_mended(user, home, store):
    home.settings.write_text("a: [\n")
    field = user.field(STEER_TEXT)
    user.type(field.editor.box, "Worth keeping")
    user.leave_field()
    user.sees("Not saved", field)
    home.settings.write_text("a: []\n")
    user.until(lambda: "Not saved" not in user.words(field))
    user.saved()
    assert saved(store, STEER_TEXT) == "Worth keeping"


def test_the_window_works_on_while_another_program_holds_the_lock(user, home, store, monkeypatch):
    monkeypatch.setattr(lock, "WAIT_SECONDS", PATIENCE)
    lock.lock_path(home.settings).touch()
    steps, calls = user.field(STEPS), user.field(CALLS)
    for field in (steps, steps, calls, steps):
        user.qtbot.keyClick(field.editor.box, Qt.Key.Key_Up)
    user.go("live")
    user.sees("Guard your dsh")
    assert not home.settings.exists()

    files.remove(lock.lock_path(home.settings))
    user.saved()
    assert (saved(store, STEPS), saved(store, CALLS), steps.editor.box.text()) == (27, 41, "27")
    assert not steps.conflict.text()


@pytest.mark.parametrize(("answer", "steps"), [("Restore them", 5), ("Leave them out", 24)])
def test_settings_that_another_program_dropped_are_offered_back(user, home, store, answer, steps):
    user.enter(user.field(STEPS).editor.box, "5")
    user.go("live")
    home.settings.write_text("pet: cat\n")
    user.sees("written without your dsh-guard settings (1)")
    user.press(answer)
    assert saved(store, STEPS) == steps and "written without" not in user.words()


def test_a_preset_shows_what_it_will_change_and_writes_only_that(user, home):
    home.settings.write_text("turn-budget:\n  maxStepsPerTurn: 150  # mine\n")
    card = user.go("settings").presets
    user.sees("My own settings", card)
    user.press("Recommended")
    user.sees("40 → 300", card), user.sees("paid call", card)
    assert card.changes.names.text().startswith("Tool calls per turn\n")
    user.press("Cancel")
    assert "This will change" not in user.words(card)

    for name in ("Watch only", "Recommended"):
        user.press(name), user.press("Apply preset")
    assert "maxStepsPerTurn: 150  # mine" in home.settings.read_text()
    assert (card.choices.choice, card.changes.names.text()) == ("recommended", "")
    assert user.workspace.settings.snapshot.settings.loop.enabled


def shown_keys(page):
    return [field.option.name for card in page.cards for field in card.fields if field.isVisible()]


def test_the_main_limits_lead_and_a_search_finds_the_rest_by_label_or_key(user):
    page = user.go("settings")
    leading = shown_keys(page)
    assert len(leading) == 6 and {"maxCostPerDay", "onLimit"} < set(leading)
    for typed, found in (
        ("JUDGEMAX", ["judgeMaxTokens"]),
        ("text steer", ["steerText", "steerBrokenCalls"]),
    ):
        user.type(page.search, typed)
        assert shown_keys(page) == found
    user.type(page.search, "zzz")
    user.sees("No setting matches.")
    page.search.clear()
    assert shown_keys(page) == leading


@pytest.mark.parametrize(("language", "typed"), [("en", "main limits"), ("zh", "主要上限")])
def test_a_search_finds_a_card_by_its_heading(user, language, typed):
    user.desktop.set_language(language)
    user.until(lambda: user.workspace.preferences.shown_in == language)
    page = user.go("settings")
    leading = shown_keys(page)
    for text in (typed, "MAIN limits"):
        page.search.setText(text)
        assert (shown_keys(page), page.presets.isVisible()) == (leading, False)
    for text in ("preset", "recommended", "long work"):
        page.search.setText(text)
        assert page.presets.isVisible()


def test_undo_shows_its_field_through_a_search_and_a_refusal_ends_its_news(user, store):
    user.enter(user.field(CALLS).editor.box, "7"), user.enter(user.field(STEPS).editor.box, "8")
    page = user.go("settings")
    page.search.setText("judge")
    user.press("Undo"), user.sees("Undone: Steps per turn")
    assert "maxStepsPerTurn" in shown_keys(page)

    store.save({CALLS: 9})
    user.press("Undo"), user.sees("Not undone")
    assert "Undone:" not in user.words()


def test_a_row_that_was_only_offered_is_not_saved(user, store):
    page, editor = user.go("settings"), user.field(PRICES).editor
    page.enter_price("mine")
    assert user.window.save_edits() and saved(store, PRICES) == {}
    user.enter(editor.rows[0].cells["input"], "2")
    assert saved(store, PRICES) == {"mine": {"input": 2}}


def test_ctrl_z_takes_back_typing_first_and_then_save_after_save(user, home, store):
    home.settings.write_text(text := "# mine\nturn-budget:\n  maxStepsPerTurn: 9  # few\n")
    box = user.field(STEPS).editor.box
    user.until(lambda: box.text() == "9")

    def undo():
        user.qtbot.keySequence(box, QKeySequence(QKeySequence.StandardKey.Undo))
        user.saved()
        return store.load().base.values[STEPS]

    user.press("Recommended"), user.press("Apply preset")
    user.enter(box, "60")
    user.qtbot.keyClicks(box, "0")
    assert (undo(), box.text()) == (60, "60")
    assert (undo(), box.text()) == (150, "150")
    user.sees("Undone: Steps per turn")
    assert undo() == 9 and home.settings.read_text().startswith(text)
    assert store.load().base.sources.keys() == {STEPS} and not store.load().problems


def test_undo_leaves_a_key_that_an_editor_has_changed_since(user, store):
    user.enter(user.field(STEPS).editor.box, "60")
    store.save({STEPS: 70})
    user.press("Undo")
    user.sees("has been changed since")
    assert store.load().base.values[STEPS] == 70
