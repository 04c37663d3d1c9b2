import os
import subprocess
import sys
from contextlib import contextmanager

import psutil

from dsh_guard.engine.home import Home
from dsh_guard.engine.settings.schema import CALLS, STEPS
from dsh_guard.engine.settings.store import SettingsStore
from tests.waiting import client_of


def roomy_home(folder, name="home"):
    home = Home(folder / name)
    SettingsStore(home).save({STEPS: 100_000, CALLS: 100_000})
    return home


@contextmanager
def running(home, *arguments):
    """`dsh-guard` with these arguments, once its engine listens."""
    command = [sys.executable, "-m", "dsh_guard.gui", *arguments]
    environment = os.environ | {"DSH_HOME": str(home.path)}
    process = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL)
    try:
        with client_of(home, "command"):
            pass
        yield psutil.Process(process.pid)
    finally:
        process.terminate()
        process.wait()


def percentile(values, percent):
    return sorted(values)[max(0, -(-len(values) * percent // 100) - 1)]


def ms(seconds):
    return f"{seconds * 1000:.2f} ms"


def ratio(ours, baseline, goal):
    return (
        f"{ms(ours)} over {ms(baseline)} = {ours / baseline:.3f}x, {against(ours / baseline, goal)}"
    )


def against(value, goal):
    return f"goal {goal}: {'met' if value <= goal else 'MISSED'}"
