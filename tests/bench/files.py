"""Measures of reading and writing the settings."""

import time

from dsh_guard.engine.settings.schema import STEPS
from dsh_guard.engine.settings.store import SettingsStore
from tests.bench.common import ms, roomy_home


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
