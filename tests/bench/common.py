import os
import random
import subprocess
import sys
import time
from contextlib import contextmanager
from itertools import chain, starmap
from statistics import median

import psutil

from dsh_guard.engine.history import store
from dsh_guard.engine.home import Home
from dsh_guard.engine.limits import LIMITS
from dsh_guard.engine.settings import presets
from dsh_guard.engine.settings.schema import key_of
from dsh_guard.engine.settings.store import SettingsStore
from tests.engine import events
from tests.waiting import client_of

_POINTER_AWAY = """
from PySide6.QtGui import QCursor, QGuiApplication
app = QGuiApplication([]); QCursor.setPos(app.primaryScreen().geometry().bottomRight()); app.sync()
"""


def roomy_home(folder, name="home"):
    """Every guard of the recommended preset is on, with limits that no measure reaches."""
    home = Home(folder / name)
    settings = SettingsStore(home)
    presets.apply("recommended", settings)
    roomy = [limit for limit in LIMITS.values() if settings.load().settings.budget.caps[limit.name]]
    settings.save({key_of(limit): 100_000 for limit in roomy if not limit.is_switch})
    return home


def fill_history(home):
    """100,000 turns, five minutes apart, in tasks of four, over ten projects and two models."""
    chance, shapes, now = random.Random(1), [], time.time()
    for number in range(500):
        count = int(chance.lognormvariate(1.8, 1))
        steps = [events.step("read", tokens=2000, cached=30_000)] * count
        route = [events.route("deepseek-flash" if number % 5 else "deepseek-v4-pro")]
        session = events.folded(events.turn(1, route, *steps, events.step(text="Done.")))
        shapes.append(store.record_of(session, session.turn, "web"))

    def record(number, shape):
        started, session = now - (100_000 - number) * 300, f"s{number // 4}"
        own = {"session": session, "turn": number % 4 + 1, "task": f"{session}:1:0"}
        own |= {"title": f"Task {number}", "project": f"/code/{number // 4 % 10}"}
        return shape._replace(
            view=shape.view | own | {"started": started, "ended": started + 200},
            charges=[one._replace(time=started + 8 * n) for n, one in enumerate(shape.charges)],
        )

    with store.opened(home) as db:
        store.add_turns(db, starmap(record, enumerate(chance.choices(shapes, k=100_000))))


@contextmanager
def running(home, *arguments):
    """`dsh-guard` with these arguments, once its engine listens."""
    command = [sys.executable, "-m", "dsh_guard.gui", *arguments]
    environment = os.environ | {"DSH_HOME": str(home.path)}
    process = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL)
    try:
        with client_of(home, "command"):
            pass
        if not arguments:  # under the pointer, Live follows no new task and so draws far less
            subprocess.run([sys.executable, "-c", _POINTER_AWAY], check=True)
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


def paired(pairs, goal, batch=1):
    """The median of the rounds' ratios, with its 95% interval from resampling whole batches."""
    ratios, chance = [ours / baseline for ours, baseline in pairs], random.Random(1)
    batches = [ratios[start : start + batch] for start in range(0, len(ratios), batch)]
    medians = sorted(
        median(chain.from_iterable(chance.choices(batches, k=len(batches)))) for _ in range(2000)
    )
    ours, baseline = (ms(median(side)) for side in zip(*pairs, strict=True))
    interval = f"{medians[50]:.3f} to {medians[-50]:.3f}, {len(pairs)} rounds"
    found = median(ratios)
    return f"{ours} over {baseline} = {found:.3f}x ({interval}), {against(found, goal)}"


def against(value, goal):
    return f"goal {goal}: {'met' if value <= goal else 'MISSED'}"
