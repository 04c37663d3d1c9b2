import configparser
import os
import plistlib
import subprocess

import pytest

from dsh_guard.engine import records
from dsh_guard.engine.dsh import connection, homes, launch
from dsh_guard.engine.home import Home
from dsh_guard.engine.protocol import election
from dsh_guard.engine.settings.schema import STEPS
from dsh_guard.engine.settings.store import SettingsStore
from dsh_guard.gui import app, cli
from dsh_guard.gui.shell import launchers
from dsh_guard.gui.shell.launchers import linux, macos
from tests.engine.events import write_log
from tests.systems import ON_WINDOWS
from tests.waiting import until_files

ODD_NAME = "我的 home $x 100% 'a' &"


@pytest.fixture
def desktop_home():
    write_log(homes.desktop(), "s", [])
    SettingsStore(homes.desktop()).save({STEPS: 7})
    return homes.desktop()


def test_the_window_lists_the_homes_and_switches_to_one_that_it_then_opens_on(
    desktop_home, user, home, monkeypatch
):
    user.press("Switch home")
    user.sees("dsh used this one last", user.dialog())
    user.press("Switch to DSH Desktop", user.dialog())
    user.until(lambda: user.workspace.home == desktop_home and user.workspace.link.state)
    user.enter(user.field(STEPS).editor.box, "8")

    assert SettingsStore(desktop_home).load().base.values[STEPS] == 8
    assert not home.settings.exists() and not election.is_taken(home)
    opened = []
    monkeypatch.setattr(app, "run", lambda home, signalled: opened.append(home))
    cli.main([]), monkeypatch.delenv("DSH_HOME"), cli.main([]), cli.main(["--home", "~/.dsh"])
    assert opened == [home, desktop_home, home]


def test_the_connect_dialog_leads_to_the_home_that_dsh_really_uses(desktop_home, user, home):
    user.sees(f"another home, which is not guarded: {desktop_home.path}")
    user.press("Connect…")
    user.press("Switch to it", user.dialog())
    user.until(lambda: user.workspace.home == desktop_home)
    user.press("Connect…")
    user.press("Connect", user.dialog())
    assert (connection.is_connected(desktop_home), connection.is_connected(home)) == (True, False)


def test_a_home_that_has_a_window_already_is_not_switched_to(desktop_home, user, home):
    theirs = election.claim(desktop_home, "window")
    user.press("Switch to it")
    user.sees("Another dsh-guard window is open on that home.")
    theirs.release()
    assert (user.workspace.home, records.opened_homes(home)) == (home, [])


def test_options_makes_a_launcher_for_this_home_and_takes_it_away(user, home):
    for listed in (True, False):
        user.choose(user.window.sidebar.options, "Show in")
        assert launchers.path(home).exists() is listed


def test_each_home_has_a_launcher_of_its_own(home, tmp_path):
    found = [home, homes.desktop(), Home(tmp_path / "a" / "dsh"), Home(tmp_path / "b" / "dsh")]
    assert len({launchers.path(one) for one in found}) == 4


def test_a_desktop_entry_quotes_each_argument(tmp_path):
    linux.write(tmp_path / "entry", "Title", ["/my python", 'a"$\\%'], {"PYTHONPATH": "/p"})
    entry = configparser.ConfigParser(interpolation=None)
    entry.read(tmp_path / "entry", encoding="utf-8")
    wanted = r'"env" "PYTHONPATH=/p" "/my python" "a\\"\\$\\\\%%"'
    assert entry["Desktop Entry"]["Exec"] == wanted


def test_this_systems_launcher_starts_the_app_on_its_home(qapp, tmp_path, monkeypatch):
    """Linux has no one program that opens an entry, so there it is the macOS bundle that runs."""
    home, command = Home.at(tmp_path / ODD_NAME), launch.command
    monkeypatch.setattr(launch, "command", lambda *words: command(*words, "connect"))
    if not ON_WINDOWS:
        monkeypatch.setattr(launchers, "SYSTEM", macos)
    launchers.set_listed(home, True)
    if ON_WINDOWS:
        os.startfile(launchers.path(home))
    else:
        contents = launchers.path(home) / "Contents"
        about = plistlib.loads((contents / "Info.plist").read_bytes())
        subprocess.run([contents / "MacOS" / about["CFBundleExecutable"]], check=True)
    until_files(tmp_path, lambda: connection.is_connected(home))


@pytest.mark.skipif(ON_WINDOWS, reason="Windows lets no one delete the lock of an open window")
def test_a_window_takes_its_lock_again_after_the_guard_folder_is_deleted(desktop_home, user):
    user.press("Switch to it")
    user.until(lambda: user.workspace.home == desktop_home and user.workspace.link.state)
    desktop_home.guard.rename(desktop_home.path / "trash")
    user.until(lambda: election.path(desktop_home, "window").exists())
    assert election.claim(desktop_home, "window") is None
