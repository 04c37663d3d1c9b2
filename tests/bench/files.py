"""Measures of reading and writing our files."""

import subprocess
import sys
import time
from statistics import median

from dsh_guard.engine.settings.schema import STEPS
from dsh_guard.engine.settings.store import SettingsStore
from tests.bench.common import against, fill_history, ms, roomy_home


def settings(folder):
    def timed(lines):
        home, blank = roomy_home(folder, str(lines)), "  \n" * lines
        flow = f"{{wrapUp: true,{blank} maxStepsPerTurn: 5}}"
        home.settings.write_text(f"notes: |\n  a\n{blank}  b\n{blank}turn-budget: {flow}")
        started = time.perf_counter()
        SettingsStore(home).save({}, [STEPS])
        return time.perf_counter() - started

    many, few = timed(100_000), timed(10_000)
    yield f"a save with ten times the blank lines: {ms(many)} over {ms(few)} = {many / few:.1f}x"


def usage(folder):
    home = roomy_home(folder)
    fill_history(home)
    for by in ("day", "project", "model", "session"):
        command = [sys.executable, "-m", "dsh_guard.gui", "usage", "--home", home.path, "--by", by]
        times = []
        for _ in range(5):
            started = time.perf_counter()
            subprocess.run(command, check=True, capture_output=True)
            times.append(time.perf_counter() - started)
        yield f"100,000 turns by {by}: {median(times):.2f} s, {against(median(times), 1)}"
