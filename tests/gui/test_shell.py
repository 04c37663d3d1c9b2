import subprocess
import sys
from contextlib import closing

import pytest
from PySide6.QtCore import QEvent, QObject, QProcess, Qt
from PySide6.QtWidgets import QAbstractButton, QSystemTrayIcon

from dsh_guard.engine import records
from dsh_guard.engine.demo import run as demo
from dsh_guard.engine.dsh import connection
from dsh_guard.engine.phrases import phrase
from dsh_guard.engine.settings.schema import CALLS, ON_LIMIT, OPTIONS, STEPS, TOKENS
from dsh_guard.gui.models.preferences import Preferences
from dsh_guard.gui.widgets import theme
from tests.engine.fake_bridge import FakeBridge

PAGES = ("live", "settings", "lab", "history")


@pytest.mark.parametrize(
    ("choice", "values"),
    [
        (None, [150, 300, None, "ask"]),
        ("Baseline", [24, 40, None, "block"]),
        ("Watch only", [150, 300, None, "watch"]),
    ],
)
def test_connect_names_the_file_first_and_starts_with_the_chosen_limits(
    user, home, store, choice, values
):
    user.press("Connect…")
    dialog = user.dialog()
    user.sees(str(home.patch), dialog)
    assert not home.patch.exists()
    if choice:
        user.press(choice, dialog)
    assert ("one small paid call" in user.words(dialog)) == (choice != "Watch only")
    user.press("Connect", dialog)

    assert connection.is_connected(home)
    assert [store.load().base.values[key] for key in (STEPS, CALLS, TOKENS, ON_LIMIT)] == values


def test_connect_keeps_the_users_limits_and_warns_of_an_original_plugin(user, home, store):
    user.workspace.save({STEPS: 9})
    user.saved()
    home.patch.write_text("- insert: [{id: loop-continue, name: dsh-loop-continue}]\n")
    user.press("Connect…")
    user.sees("dsh-loop-continue is still installed, and would act twice", user.dialog())
    user.press("Connect", user.dialog())
    assert store.load().base.values[STEPS] == 9


@pytest.mark.parametrize("choice", ["Recommended", "My own settings"])
def test_a_connect_that_fails_takes_back_its_preset_alone(user, store, monkeypatch, choice):
    def fails(home):
        store.save({"turn-budget.askSeconds": 33})  # as an editor might, while it waits for a lock
        raise OSError("No room")

    monkeypatch.setattr(connection, "connect", fails)
    user.workspace.save({STEPS: 77}), user.saved()
    before = store.load().base.values
    user.press("Connect…")
    user.press(choice, dialog := user.dialog()), user.press("Connect", dialog)
    user.sees("No room", dialog)
    assert store.load().base.values == before | {"turn-budget.askSeconds": 33}


def test_try_the_demo_starts_one_for_this_home_or_says_what_it_lacks(user, home, monkeypatch):
    started = []
    monkeypatch.setattr(QProcess, "startDetached", lambda *command: started.append(command))
    monkeypatch.setattr(demo, "has_runtime", lambda: False)
    user.press("Try the demo")
    user.sees("The demo needs the dsh runtime")
    monkeypatch.setattr(demo, "has_runtime", lambda: True)
    (button := user.button("Try the demo")).click(), button.click()
    ((_, arguments),) = started
    assert arguments[-3:] == ["demo", "--home", str(home.path)]


def test_the_status_line_follows_the_connection(user, home):
    status = user.window.status
    user.sees("Not connected", status)
    connection.connect(home)
    user.sees("no dsh has checked in", status)
    with closing(FakeBridge(home)):
        user.sees("Guarding 1 dsh process", status)
        user.sees("Saved settings are in force", status)
        user.choose(user.window.sidebar.options, "Disconnect")
        user.press("Disconnect", user.dialog())
        user.sees("guarded only until it or the engine exits", status)
    user.sees("Not connected", status)
    assert not home.patch.exists()


def test_the_set_up_check_says_how_to_fix_a_finding(user):
    user.press("Check set-up")
    user.sees("run `dsh-guard connect`", user.dialog())


def test_the_window_remembers_its_size_page_and_look(open_window):
    first = open_window()
    first.window.resize(870, 570)
    first.press("History")
    first.choose(first.window.sidebar.options, "Appearance", "Dark")
    first.quit()

    second = open_window()
    assert list(second.window.pages) == ["history"]
    assert second.window.height() == 570
    assert theme.color("card").name() == theme.DARK.card


@pytest.mark.qt_log_ignore(".*systemTrayWindowChanged.*", extend=True)  # offscreen has no tray
def test_a_choice_in_options_is_kept_even_if_the_window_is_never_quit(
    open_window, home, monkeypatch
):
    monkeypatch.setattr(QSystemTrayIcon, "isSystemTrayAvailable", lambda: True)
    user = open_window()
    user.choose(user.window.sidebar.options, "Appearance", "Dark")
    assert Preferences.load(home).appearance == "dark"
    user.choose(user.window.sidebar.options, "Close to the tray")
    assert Preferences.load(home).close_to_tray
    user.choose(user.window.sidebar.options, "Desktop notifications")
    assert not Preferences.load(home).notify


def test_a_choice_that_cannot_be_kept_applies_and_says_why(user, home):
    (path := records.WINDOW.path(home)).mkdir()
    user.choose(user.window.sidebar.options, "Appearance", "Dark")
    user.sees(f"Could not write {path}")
    assert theme.color("card").name() == theme.DARK.card


def test_every_control_has_a_name_and_is_reached_by_tab(user, bridge):
    bridge.step()
    user.sees("Stop now")
    for key in OPTIONS:
        user.field(key)
    for name in PAGES:
        page = user.go(name)
        tabs = getattr(page, "tabs", None)
        for index in range(tabs.count() if tabs else 1):
            if tabs:
                tabs.setCurrentIndex(index)
            reached = set()
            for _ in range(150):
                user.qtbot.keyClick(user.window.focusWidget(), Qt.Key.Key_Tab)
                reached.add(user.window.focusWidget())
            buttons = [
                b
                for b in page.findChildren(QAbstractButton)
                if b.isVisible() and b.isEnabled() and b.text()
                if b.isChecked() or not b.group()  # the arrow keys reach the rest of a group
            ]
            assert [button.text() for button in buttons if button not in reached] == []
            unnamed = [
                w
                for w in reached
                if not (w.accessibleName() or (isinstance(w, QAbstractButton) and w.text()))
            ]
            assert unnamed == [], name


@pytest.mark.parametrize(("code", "language"), [("en", "English"), ("zh", "简体中文")])
def test_every_page_fits_a_small_window(user, bridge, code, language):
    bridge.step()
    user.choose(user.window.sidebar.options, "Language", language)
    user.until(lambda: user.workspace.preferences.shown_in == code)
    for name in PAGES:
        user.go(name)
        needed = user.window.layout().minimumSize()
        assert needed.width() <= 900 and needed.height() <= 600, name


def test_no_page_flashes_a_window_of_its_own(user, qapp):
    class Watcher(QObject):
        def eventFilter(self, watched, event):
            if event.type() == QEvent.Type.Show and watched.isWindowType():
                shown.append(watched.objectName())
            return False

    shown, watcher = [], Watcher()
    qapp.installEventFilter(watcher)
    for page in PAGES:
        user.go(page)
    qapp.removeEventFilter(watcher)
    assert shown == []


def test_an_error_goes_when_the_same_thing_works_but_not_when_another_does(user, home):
    user.workspace.save({STEPS: "many"})
    user.sees("Use a whole number")
    user.choose(user.window.sidebar.options, "Appearance", "Dark")
    user.workspace.save({CALLS: 9}), user.saved()
    assert "Use a whole number" in user.words()
    user.workspace.save({STEPS: 9}), user.saved()
    assert "Use a whole number" not in user.words()


def test_a_retry_that_works_leaves_a_later_error_about_something_else(user):
    user.workspace.save({STEPS: "many"}), user.saved()
    user.workspace.failed.emit(phrase("Something went wrong. Try again."))
    user.workspace.save({STEPS: 9}), user.saved()
    assert "Something went wrong" in user.words()


def test_a_commands_error_goes_when_that_command_works(user, bridge, home):
    records.PAUSE.path(home).mkdir()
    bridge.step()
    user.press("Pause limits for an hour"), user.sees("Could not write")
    records.PAUSE.path(home).rmdir()
    user.press("Pause limits for an hour")
    user.until(lambda: "Could not write" not in user.words())


LITTER = """
import gc, threading
from PySide6.QtCore import QCoreApplication
from dsh_guard.gui import app, cli
from dsh_guard.gui.models.workspace import Workspace

def litter():
    for _ in range(3 * app.YOUNG_OBJECTS):
        cycle = []
        cycle.append(cycle)

def note(phase, figures):
    if phase == "stop" and figures["collected"] > app.YOUNG_OBJECTS // 2:
        print(threading.current_thread().name)
        QCoreApplication.exit()

def start(*_):
    gc.callbacks.append(note)
    threading.Thread(target=litter).start()

Workspace.start = start
cli.main([])
"""


def test_the_app_collects_the_garbage_of_other_threads_on_its_own():
    done = subprocess.run(
        [sys.executable, "-c", LITTER], capture_output=True, text=True, timeout=60
    )
    assert done.stdout.split() == ["MainThread"], done.stderr
