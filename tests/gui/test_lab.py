from PySide6.QtWidgets import QFileDialog, QPushButton

from dsh_guard.engine.dsh import connection
from dsh_guard.engine.settings.schema import JUDGE_PROMPT, OPTIONS
from dsh_guard.gui.lab.draft import differences
from tests.engine.events import steer, step, turn, write_log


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


def test_cases_are_exported_removed_and_imported_again(user, tmp_path, monkeypatch):
    path = tmp_path / "cases.jsonl"
    for name in ("getOpenFileName", "getSaveFileName"):
        monkeypatch.setattr(QFileDialog, name, lambda *_: (str(path), ""))
    lab = user.go("lab")
    before = user.workspace.lab.cases()
    user.choose(menu_of(lab, "Cases"), "Export")
    lab.judge.table.selectAll()
    user.choose(menu_of(lab, "Cases"), "Remove")
    user.press("Remove", user.dialog())
    assert user.workspace.lab.cases() == []

    user.choose(menu_of(lab, "Cases"), "Import")
    assert user.workspace.lab.cases() == before
    path.write_text('{"text": "fine"}\n{"text": 3}\n')
    user.choose(menu_of(lab, "Cases"), "Import")
    user.sees("line 2")


def test_history_gives_cases_and_each_steer_wordings_record(user, home):
    def steered(number, *then):
        return turn(number, step("read"), step(text="Next I edit."), *then, at=number)

    obeyed = [step("edit", after=[steer("Do it.")]), step(text="Edited.")]
    ignored = [step(text="I will.", after=[steer("Do it.")])]
    write_log(home, "s", steered(1, *obeyed) + steered(2, *ignored))
    lab = user.go("lab")
    user.choose(menu_of(lab, "Cases"), "History")
    user.sees("New cases: 2")

    lab.tabs.setCurrentIndex(1)
    assert user.until(lambda: lab.steer.table.contents.rows) == [
        {"text": "Do it.", "steers": 2, "followed": 1}
    ]
    user.type(lab.steer.editor.draft, "Carry on.")
    user.until(lambda: lab.steer.preview.toPlainText().endswith("[user]\nCarry on."))
