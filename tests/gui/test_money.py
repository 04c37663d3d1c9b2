import pytest

from dsh_guard.engine.history import importer
from dsh_guard.engine.settings import currency
from dsh_guard.engine.settings.schema import CURRENCY, PRICES, PROJECTS
from tests.engine.events import at, request, route, turn, write_log

TASK = "turn-budget.maxCostPerTask"


def saved(store, key):
    return store.load().base.values[key]


def past_turn(home):
    steps = [at(1.79e9 + n, [route("gpt&co"), *request(input=3)]) for n in range(2)]
    write_log(home, "s", turn(1, *steps, at=1.79e9))
    list(importer.import_logs(home))


def test_a_first_amount_is_written_with_the_locales_currency(home, store, open_window, monkeypatch):
    monkeypatch.setenv("LANG", "zh_CN.UTF-8")
    user = open_window()
    field = user.field(TASK)
    field.editor.switch.click(), user.saved()
    assert home.settings.read_text() == "turn-budget:\n  currency: CNY\n  maxCostPerTask: 35\n"
    assert field.editor.box.text() == "¥35"
    user.enter(field.editor.box, "$4.50")
    user.sees("This amount is in USD, but the currency is CNY.")
    user.enter(field.editor.box, "40元")
    assert saved(store, TASK) == 40


def test_switching_the_currency_offers_to_convert_every_amount(user, store):
    store.save(
        {TASK: 5, PRICES: {"m": {"input": 1, "output": 2}}, PROJECTS: {"/a": {"maxCostPerTask": 1}}}
    )
    picker = user.field(CURRENCY).editor.picker
    user.until(lambda: user.workspace.settings.value(TASK))

    def switch(name, then):
        picker.setCurrentIndex(picker.findData(name))
        picker.activated.emit(picker.currentIndex())
        user.press(then, user.dialog())
        return saved(store, CURRENCY), saved(store, TASK), picker.currentData()

    assert switch("CNY", "Cancel") == ("USD", 5, "USD")
    assert switch("CNY", "Convert") == ("CNY", 35, "CNY")
    assert saved(store, PRICES) == {"m": {"input": 7, "output": 14}}
    assert saved(store, PROJECTS) == {"/a": {"maxCostPerTask": 7}}
    user.press("Reset Currency")
    user.sees("¥35 → $5", user.dialog())
    user.press("Cancel", user.dialog())
    assert switch("USD", "Keep the numbers") == ("USD", 35, "USD")
    assert user.field(TASK).editor.box.text() == "$35"


@pytest.mark.parametrize("has_own", [False, True])
def test_switching_the_currency_names_the_profiles_that_it_cannot_convert(
    user, home, store, has_own
):
    (folder := home.profiles / "sdk").mkdir(parents=True)
    (folder / "cordis.patch.yml").write_text("- {id: turn-budget, config: {maxCostPerTask: 35}}")
    store.save({CURRENCY: "CNY", "turn-budget.maxCostPerDay": 140 if has_own else None})
    picker = user.field(CURRENCY).editor.picker
    user.until(lambda: picker.currentData() == "CNY")
    picker.setCurrentIndex(picker.findData("USD")), picker.activated.emit(picker.currentIndex())
    user.sees("patch of profile sdk are not converted", dialog := user.dialog())
    assert ("Convert" in user.words(dialog)) == has_own
    user.press("Keep the numbers", dialog)
    assert saved(store, CURRENCY) == "USD"


def test_resetting_the_currency_leaves_a_profile_its_own(user, home, store):
    (folder := home.profiles / "sdk").mkdir(parents=True)
    own = "- {id: turn-budget, config: {currency: CNY, maxCostPerTask: 35}}"
    (folder / "cordis.patch.yml").write_text(own)
    store.save({CURRENCY: "CNY"}), user.field(CURRENCY)
    user.press("Reset Currency")
    user.sees("patch of profile sdk are not converted", dialog := user.dialog())
    user.press("Reset", dialog)
    assert (saved(store, CURRENCY), store.load().resolved("sdk").values[CURRENCY]) == ("USD", "CNY")


@pytest.mark.parametrize(
    ("mended", "answer", "amount"),
    [("CNY", None, 50), ("USD", "Keep mine", 50), ("USD", "Use the file's", 35)],
)
def test_an_amount_that_a_typo_held_up_is_saved_unasked_only_in_its_own_currency(
    user, home, store, mended, answer, amount
):
    store.save({CURRENCY: "CNY", TASK: 35})
    field = user.field(TASK)
    home.settings.write_text("turn-budget: {currency: UDS, maxCostPerTask: 35}")
    user.sees("Settings have an error")
    user.type(field.editor.box, "50"), user.leave_field()
    user.sees("correct its error first", field)
    home.settings.write_text(f"turn-budget: {{currency: {mended}, maxCostPerTask: 35}}")
    user.until(lambda: "correct its error first" not in user.words(field)), user.saved()
    if answer:
        user.sees("the currency changed to: $ US dollar", field)
        assert not user.window.save_edits() and saved(store, TASK) == 35
        user.press(answer, field)
    assert saved(store, TASK) == amount and "While you were editing" not in user.words(field)


@pytest.mark.parametrize("then", ["mended", "undone"])
def test_a_save_that_waited_for_a_typo_is_no_longer_said_to_wait_once_that_is_gone(
    user, home, store, then
):
    store.save({TASK: 5})
    user.until(lambda: user.workspace.settings.value(TASK) == 5)  # or none would be the last good
    with home.settings.open("a") as file:
        file.write("  maxStepsPerTurn: 1O\n")
    user.sees("Settings have an error")
    user.enter(user.field(TASK).editor.box, "50")
    user.sees("applies once the file's error is corrected")
    if then == "mended":
        home.settings.write_text("turn-budget: {maxCostPerTask: 5}")
        user.until(lambda: "have an error" not in user.words())
    else:
        user.press("Undo"), user.sees("Undone")
    assert "applies once" not in user.words()


def test_keep_mine_keeps_my_row_of_a_table_that_was_converted_meanwhile(user, store):
    prices = {"a": {"input": 14, "output": 14}, "b": {"input": 7, "output": 7}}
    store.save({CURRENCY: "CNY", PRICES: prices})
    field = user.field(PRICES)
    user.until(lambda: field.editor.rows and field.editor.currency == "CNY")
    user.type(field.editor.rows[1].cells["input"], "3")
    store.save({CURRENCY: "USD"} | currency.converted(store.load().base, "USD"))
    user.press("Keep mine", field)
    assert [row["input"] for row in saved(store, PRICES).values()] == [2, 3]


def test_the_tables_offer_what_history_has_seen_and_keep_a_mistake_for_mending(home, store, user):
    past_turn(home)
    editor = user.field(PROJECTS).editor
    user.until(lambda: [editor.menu.aboutToShow.emit(), len(editor.menu.actions())][1] == 4)
    user.choose(editor.menu, "/shop")
    (row,) = editor.rows
    user.enter(row.cells["maxProviderTokensPerTurn"], "2M")
    user.enter(row.cells["maxStepsPerTurn"], "lots")
    user.sees("Not saved. /shop: maxStepsPerTurn: Use a whole number")
    user.enter(row.cells["maxStepsPerTurn"], "60")
    assert saved(store, PROJECTS) == {
        "/shop": {"maxStepsPerTurn": 60, "maxProviderTokensPerTurn": 2_000_000}
    }
    assert editor.rows == [row]

    user.choose(editor.menu, "Type a name")
    user.enter(editor.rows[1].name, "/shop")
    user.sees("This appears twice.")
    editor.rows[1].remove.click(), editor.rows[0].remove.click(), user.saved()
    assert saved(store, PROJECTS) == {}
    prices = user.field(PRICES).editor
    user.choose(prices.menu, "gpt&&co")
    assert prices.rows[0].name.text() == "gpt&co"


def test_a_meter_says_when_its_limit_is_a_projects(user, store, bridge):
    store.save({PROJECTS: {"/shop": {"maxStepsPerTurn": 60}}})
    bridge.step()
    user.until(lambda: user.gauges()["steps"][2:4] == (60, "set for shop"))


def test_history_shows_costs_and_what_if_tries_a_money_limit(home, store, user):
    store.save({PRICES: {"gpt&co": {"input": 1_000_000, "output": 0}}})
    past_turn(home)
    user.until(lambda: user.workspace.settings.value(PRICES))
    page = user.go("history")
    user.sees("Tasks: 1 · Turns: 1 · Tokens: 6 · $6.00")
    page.tabs.setCurrentIndex(2)
    page.what_if.show_plot(TASK)
    user.sees("The most so far: $6.00")
    page.what_if.plot.dragged.emit(3 * 10**12)
    user.sees("would have stopped 1 of 1 turns")
    user.press("Apply these limits")
    assert saved(store, TASK) == 3


def test_undo_does_not_take_the_currency_from_under_a_later_amount(store, open_window, monkeypatch):
    monkeypatch.setenv("LANG", "zh_CN.UTF-8")
    user = open_window()
    user.field(TASK).editor.switch.click(), user.saved()
    store.save({"turn-budget.maxCostPerDay": 140})
    user.press("Undo")
    user.sees("maxCostPerDay has been changed since")
    assert saved(store, CURRENCY) == "CNY"


def test_undo_does_not_put_an_amount_back_under_another_currency(user, store):
    store.save({CURRENCY: "CNY", TASK: 70})
    user.workspace.save({TASK: 35}), user.saved()
    store.save({CURRENCY: "USD"})
    user.go("settings"), user.press("Undo")
    user.sees("currency has been changed since")
    assert saved(store, TASK) == 35


def test_a_limit_that_went_with_its_currency_starts_at_the_usual_amount(user, home, store):
    store.save({CURRENCY: "CNY", TASK: 70})
    editor = user.field(TASK).editor
    user.until(lambda: editor.box.text() == "¥70")
    store.save({CURRENCY: "USD"}, [TASK])
    user.until(lambda: not editor.switch.isChecked())
    editor.switch.click(), user.saved()
    assert saved(store, TASK) == 5


@pytest.mark.parametrize(
    ("meanwhile", "answer", "amount"),
    [("USD", "Convert", 14), ("USD", "Keep the numbers", 2), ("CNY", "Convert", 2)],
)
def test_the_answer_about_the_currency_applies_to_the_file_as_it_then_is(
    user, store, meanwhile, answer, amount
):
    store.save({TASK: 5, PRICES: (first := {"m": {"input": 1, "output": 1}})})
    picker = user.field(CURRENCY).editor.picker
    user.until(lambda: user.workspace.settings.value(TASK))
    picker.setCurrentIndex(picker.findData("CNY"))
    picker.activated.emit(picker.currentIndex())
    store.save({CURRENCY: meanwhile, TASK: 2, PRICES: first | {"new": first["m"]}})
    user.press(answer, user.dialog())
    assert (saved(store, TASK), list(saved(store, PRICES))) == (amount, ["m", "new"])


def test_keep_mine_keeps_the_files_changes_to_other_rows(user, store):
    def priced(**inputs):
        return {name: {"input": price, "output": 1} for name, price in inputs.items()}

    store.save({PRICES: priced(both=1, theirs=1, gone=1)})
    editor = user.field(PRICES).editor
    user.until(lambda: len(editor.rows) == 3)
    user.type(cell := editor.rows[0].cells["input"], "2x")
    store.save({PRICES: priced(both=3, theirs=3, added=3)})
    user.press("Keep mine"), user.sees("Not saved.")
    user.enter(cell, "2")
    user.press("Keep mine")
    assert saved(store, PRICES) == priced(both=2, theirs=3, added=3)
