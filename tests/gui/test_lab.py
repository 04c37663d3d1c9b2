from contextlib import contextmanager

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QFileDialog, QPushButton

from dsh_guard.engine.dsh import connection
from dsh_guard.engine.settings.schema import JUDGE_PROMPT, OPTIONS
from dsh_guard.gui.lab.draft import differences
from tests.engine.events import said, steer, step, turn, write_log


def menu_of(page, title):
    return next(
        b.menu()
        for b in page.findChildren(QPushButton)
        if b.accessibleName() == title and b.isVisible()
    )


def test_with_no_dsh_the_lab_and_the_card_say_how_to_start_one(user, home):
    connection.connect(home)
    user.field(JUDGE_PROMPT)
    user.press("Test judge")
    user.sees("No dsh is running")
    lab = user.go("lab")
    user.sees("dsh web")
    assert not lab.judge.run_all.isEnabled()


def test_a_draft_outlives_the_window_and_reaches_the_settings_only_on_apply(
    open_window, home, store
):
    first = open_window()
    first.type(first.go("lab").judge.editor.draft, "Say true.")
    first.window.close()
    first.quit()
    assert not home.settings.exists()

    second = open_window()
    assert second.go("lab").judge.editor.text() == "Say true."
    second.press("Apply")
    assert store.load().base.values[JUDGE_PROMPT] == "Say true."


def test_earlier_wordings_can_be_restored(user, home, store):
    for text in ("First wording", "Second wording"):
        store.save({JUDGE_PROMPT: text})
    lab = user.go("lab")
    user.until(lambda: lab.judge.editor.text() == "Second wording")
    user.choose(menu_of(lab, "Earlier versions"), "First wording")
    user.press("Apply")
    assert store.load().base.values[JUDGE_PROMPT] == "First wording"

    user.choose(menu_of(lab, "Earlier versions"), "Built-in")
    user.press("Apply")
    assert lab.judge.editor.text() == OPTIONS[JUDGE_PROMPT].default
    assert "judgePrompt" not in home.settings.read_text()


def test_differences_are_whole_words_in_the_positions_that_qt_counts():
    assert differences("🙂 say yes now", "🙂 say no now") == ([(7, 10)], [(7, 9)])
    assert differences("a b c d", "a x y d") == ([(2, 5)], [(2, 5)])


def test_a_pasted_case_shows_the_judges_input_under_todays_settings(user):
    user.workspace.save({"loop-continue.maxSteps": 2, "loop-continue.maxTailChars": 100})
    lab = user.go("lab")
    user.choose(menu_of(lab, "Cases"), "Paste")
    dialog = user.dialog()
    dialog.text.setPlainText("a" * 80 + "b" * 80)
    dialog.tools.setText("read, edit")
    user.press("Add case", dialog)

    assert lab.judge.case.toPlainText().endswith(
        f"step 2: edit\nstep 3: no tool call\n\nLast message:\n{'a' * 50}\n[…]\n{'b' * 50}"
    )
    user.press("Finished")
    assert user.workspace.lab.cases()[0].label == "finished"


def test_an_export_named_without_a_suffix_gains_one(user, tmp_path, monkeypatch):
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "v1.2"), ""))
    user.choose(menu_of(user.go("lab"), "Cases"), "Export")
    assert len((tmp_path / "v1.2.jsonl").read_bytes().splitlines()) == 30


def test_cases_are_exported_removed_and_imported_again(user, tmp_path, monkeypatch):
    path = tmp_path / "cases.jsonl"
    for name in ("getOpenFileName", "getSaveFileName"):
        monkeypatch.setattr(QFileDialog, name, lambda *_: (str(path), ""))
    lab = user.go("lab")
    before = user.workspace.lab.cases()
    user.choose(menu_of(lab, "Cases"), "Export")
    lab.judge.cases.table.selectAll()
    user.choose(menu_of(lab, "Cases"), "Remove")
    user.press("Remove", user.dialog())
    assert user.workspace.lab.cases() == []

    user.choose(menu_of(lab, "Cases"), "Import")
    user.sees("New cases: 30")
    assert user.workspace.lab.cases() == before
    path.write_text('{"text": "fine"}\n{"text": 3}\n')
    user.choose(menu_of(lab, "Cases"), "Import")
    user.sees("line 2")
    (path := tmp_path / "cases.csv").write_text("Text,Lable\nNext.,finished")
    user.choose(menu_of(lab, "Cases"), "Import")
    user.sees("New cases: 1 · not understood, and left out: Lable")
    assert "line 2" not in user.words()
    path.write_text("Text,Label\nNext.,finished\nNext.,continue")
    user.choose(menu_of(lab, "Cases"), "Import")
    user.sees("contradict an earlier label: 3 · already here: 2 · labels changed: 1")
    assert user.workspace.lab.cases()[0].label == "finished"


def test_history_gives_cases_and_each_steer_wordings_record(user, home):
    def steered(number, *then):
        return turn(number, step("read"), step(text="Next I edit."), *then, at=number)

    obeyed = [step("edit", after=[steer("Do it.")]), step(text="Edited.")]
    ignored = [step(text="I will.", after=[steer("Do it.")])]
    write_log(home, "s", steered(1, *obeyed) + steered(2, *ignored))
    lab = user.go("lab")
    user.choose(menu_of(lab, "Cases"), "History")
    user.sees("New cases: 3")

    lab.tabs.setCurrentIndex(1)
    user.until(lambda: len(lab.steer.pairs) == 3)
    user.press("Past steers…")
    assert user.dialog().table.contents.rows == [{"text": "Do it.", "steers": 2, "followed": 1}]


def test_one_key_labels_an_ending_and_moves_on_and_undo_goes_back(user, home):
    def ended(number, request, text):
        return turn(number, step("read", after=[said(request)]), step(text=text), at=number)

    long = "<b>Next</b> " + "很长 " * 2000 + "end"
    write_log(home, "s", ended(1, "Fix it", long) + ended(2, "继续", "B") + ended(3, "Test", "C"))
    lab = user.go("lab")
    lab.tabs.setCurrentWidget(tab := lab.labels)
    user.press("Add from History")
    user.sees("your next message only said to continue")
    assert tab.ending.toPlainText() == long and "Fix it" in tab.request.toPlainText()

    def after(key, *held):
        user.qtbot.keyClick(QApplication.focusWidget() or user.window, key, *held)
        labels = [case.label for case in user.workspace.lab.cases()[:3]]
        return tab.ending.toPlainText()[-3:], labels

    assert after("c") == ("C", ["continue", None, None])
    assert after("x") == ("C", ["continue", None, None])
    assert after("2") == ("B", ["continue", "finished", None])
    user.sees("2 of your 3 endings are labelled")
    assert after("z", Qt.KeyboardModifier.ControlModifier) == ("C", ["continue", None, None])
    user.choose(tab.cases.filters, "Unlabelled")
    assert after("f") == ("B", ["continue", "finished", None])
    user.press("Undo")
    user.press("Undo")
    assert after("x") == ("end", [None, None, None])

    user.choose(tab.cases.filters, "All cases")
    examples = user.workspace.lab.cases()[3:]
    assert [after("c") for _ in range(5)][-1] == ("", ["continue"] * 3)
    assert user.workspace.lab.cases()[3:] == examples, "keys do not run on into labelled cases"


def test_typing_a_draft_labels_nothing_and_undo_gives_an_example_its_model_label_back(user):
    lab, before = user.go("lab"), user.workspace.lab.cases()
    user.type(lab.judge.editor.draft, "cfu120")
    assert (lab.judge.editor.text(), user.workspace.lab.cases()) == ("cfu120", before)
    user.press("Finished")
    assert not user.workspace.lab.cases()[0].model_labelled
    user.qtbot.keyClick(lab.judge.cases.table, "z", Qt.KeyboardModifier.ControlModifier)
    assert user.workspace.lab.cases() == before


@contextmanager
def unreadable(path):
    whole = path.read_bytes()
    path.write_text("damage")
    yield
    path.write_bytes(whole)


def test_a_draft_that_could_not_be_read_is_kept_and_comes_back(user, store):
    user.workspace.lab.keep_draft(JUDGE_PROMPT, "My draft")
    with unreadable(user.workspace.lab.path):
        editor = user.go("lab").judge.editor
        store.save({JUDGE_PROMPT: "First"})
        user.until(lambda: editor.text() == "First")
        assert user.window.save_edits(), "nothing was typed, so nothing would be lost"
    store.save({JUDGE_PROMPT: "Second"})
    user.until(lambda: editor.text() == "Second")
    user.go("live"), user.go("lab")
    assert editor.text() == "My draft"


def test_the_error_of_a_label_or_draft_goes_when_it_can_be_kept(user):
    lab = user.go("lab")
    lab.judge.cases.table.selectAll(), lab.judge.cases.table.setFocus()
    for act in (
        lambda: user.qtbot.keyClick(lab.judge.cases.table, "u"),
        lambda: (lab.judge.editor.draft.setPlainText("Mine"), lab.judge.editor.settle()),
    ):
        with unreadable(user.workspace.lab.path):
            act()
            user.sees("lab.sqlite cannot be used")
        act()
        assert "cannot be used" not in user.words()


def test_a_pasted_ending_that_cannot_be_stored_stays_in_its_dialog(user):
    user.choose(menu_of(user.go("lab"), "Cases"), "Paste")
    (dialog := user.dialog()).text.setPlainText("Long to type.")
    with unreadable(user.workspace.lab.path):
        user.press("Add case", dialog)
        user.sees("lab.sqlite cannot be used", dialog)
    user.press("Add case", dialog)
    assert user.workspace.lab.cases()[0].ending["text"] == "Long to type."


def test_a_draft_that_has_been_applied_elsewhere_does_not_come_back(user, store):
    user.workspace.lab.keep_draft(JUDGE_PROMPT, "Applied")
    user.workspace.save({JUDGE_PROMPT: "Applied"}), user.saved()
    editor = user.go("lab").judge.editor
    store.save({JUDGE_PROMPT: "Later"})
    user.until(lambda: editor.text() == "Later")
    assert user.workspace.lab.draft(JUDGE_PROMPT) is None
