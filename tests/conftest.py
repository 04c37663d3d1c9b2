import gc
import os
import subprocess
import sys
import time

import pytest
from hypothesis import HealthCheck, settings

from dsh_guard.engine.home import Home
from dsh_guard.engine.host.hosting import EmbeddedEngine
from dsh_guard.engine.protocol import election
from dsh_guard.engine.settings.store import SettingsStore
from dsh_guard.engine.spending.days import day_at

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
if sys.platform == "win32":  # off screen, Qt does not find the system's fonts by itself
    os.environ.setdefault("QT_QPA_FONTDIR", os.path.expandvars(r"%WINDIR%\Fonts"))
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def garbage():
    """As in the app, only the main thread collects it: earlier tests leave Qt objects in it."""
    from dsh_guard.gui.app import collect_if_due

    gc.disable()
    collect_if_due()


@pytest.fixture(autouse=True)
def one_day():
    """Today's total starts afresh at midnight, so no test begins in the minute before it."""
    midnight = day_at(time.time()).notes.end
    while 0 < (left := midnight - time.time()) < 60:
        time.sleep(left)


@pytest.fixture(autouse=True)
def home(tmp_path, tmp_path_factory, monkeypatch):
    """A dsh home of the test's own. No test can reach the real one, even through `~`."""
    user = tmp_path / "user"
    (user / ".dsh").mkdir(parents=True)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(user))
    monkeypatch.setenv("XDG_DATA_HOME", str(user / "share"))
    for name in ("XDG_CONFIG_HOME", "APPDATA"):
        monkeypatch.setenv(name, str(user / "config"))
    monkeypatch.setenv("DSH_HOME", str(user / ".dsh"))
    monkeypatch.delenv("LC_ALL", raising=False)
    monkeypatch.setenv("LANG", "C.UTF-8")  # so that rows are in English, and amounts in dollars
    monkeypatch.setenv("DSH_TELEMETRY_DISABLED", "1")
    # dsh unpacks 80 MB of itself, by default under each new `~`.
    monkeypatch.setenv("PKG_NATIVE_CACHE_PATH", str(tmp_path_factory.getbasetemp() / "unpacked"))
    return Home.at(user / ".dsh")


@pytest.fixture
def store(home):
    return SettingsStore(home)


@pytest.fixture
def engine(home):
    running = EmbeddedEngine(home, election.claim(home))
    yield running
    running.close()


@pytest.fixture
def cli():
    def run(*arguments):
        command = [sys.executable, "-m", "dsh_guard.gui", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=60)

    return run


@pytest.fixture
def open_window(home, qtbot, qapp):
    """Opens the app on the test's home. Whatever is still open is closed afterwards."""
    from tests.gui.user import User

    users = []

    def open_one():
        users.append(User(home, qapp, qtbot))
        return users[-1]

    yield open_one
    for user in users:
        user.quit()
