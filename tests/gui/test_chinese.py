import ast
import re
from pathlib import Path
from string import Formatter

import pytest
from PySide6.QtCore import QCoreApplication, QLocale

from dsh_guard.engine.settings.schema import STEPS
from dsh_guard.gui.widgets.words import tr, use_language

ROOT = Path(__file__).parents[2]
SHOWING = {
    "label",
    "button",
    "menu_button",
    "heading",
    "setText",
    "set_text",
    "addAction",
    "addTab",
    "setPlaceholderText",
    "setAccessibleName",
    "text_view",
    "Column",
    "Switch",
}


@pytest.fixture(autouse=True)
def back_to_english(qapp):
    yield
    use_language(qapp, "en")


def calls(folder):
    for path in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Call) and node.args:
                yield getattr(node.func, "id", None) or getattr(node.func, "attr", ""), node.args[0]


def fields(template):
    return sorted((name, spec) for _, name, spec, _ in Formatter().parse(template) if name)


def test_every_sentence_has_a_compiled_translation_with_the_same_fields(qapp):
    """After adding a sentence, run .ci/translate, fill it in, and run that again."""
    use_language(qapp, "zh")
    templates = {
        first.value
        for folder in ("engine", "gui")
        for name, first in calls(folder)
        if name in ("tr", "phrase") and isinstance(first, ast.Constant)
    }
    translated = {template: QCoreApplication.translate("", template) for template in templates}
    assert len(templates) > 400
    alike = [english for english, chinese in translated.items() if english == chinese]
    assert alike == ["“{text}”"]
    assert [
        english for english, chinese in translated.items() if fields(english) != fields(chinese)
    ] == []


def test_no_widget_is_given_words_that_bypass_translation():
    bare = [
        first.value
        for name, first in calls("gui")
        if name in SHOWING and isinstance(first, ast.Constant) and re.search("[a-z]", first.value)
    ]
    assert set(bare) == {"dsh-guard", "read"}


@pytest.mark.parametrize(("system", "word"), [("zh_CN", "设置"), ("de_DE", "Settings")])
def test_the_language_follows_the_system(qapp, monkeypatch, system, word):
    monkeypatch.setattr(QLocale, "system", lambda: QLocale(system))
    use_language(qapp, "system")
    assert tr("Settings") == word


def test_switching_translates_the_open_window_and_the_engines_reasons(user, store, bridge):
    store.save({STEPS: 1})
    bridge.step(), bridge.step(), bridge.end("blocked")
    user.sees("Stopped: 1 of 1 steps")
    user.choose(user.window.sidebar.options, "Language", "简体中文")
    user.sees("已停止：1 / 1 步")
    user.sees("正在守护 1 个 dsh 进程")
    user.enter(user.field(STEPS).editor.box, "x")
    user.sees("未保存。请输入不小于 1 的整数")
