"""Measures that need the real dsh runtime."""

import json
import random
import time
import tracemalloc
from contextlib import ExitStack, closing

from dsh_guard.engine import logs as dsh_logs
from dsh_guard.engine.dsh import connection
from dsh_guard.engine.home import find_logs
from tests.bench.common import paired, roomy_home, running
from tests.e2e.rig import DONE, WORK, Rig

ROUNDS = 450
BATCH = 5
STEPS = 15
"""Enough for a turn to outlast the longest gap between redraws, so that one is measured."""


def rig_in(folder, name):
    (folder / name).mkdir()
    return Rig(roomy_home(folder / name), folder / name, None)


def step(folder):
    """Three dsh take turns, so that a change in the machine's speed falls on all alike.

    A process can be a few percent quicker or slower all its life, so each is replaced often.
    """
    batches = (_steps(folder, batch) for batch in range(ROUNDS // BATCH))
    rounds = [one for batch in batches for one in batch]
    for name in ("closed", "open"):
        pairs = [(one[name], one["bare"]) for one in rounds]
        yield f"window {name}: {paired(pairs, 1.05, BATCH)}"


def _steps(folder, batch):
    with ExitStack() as stack:
        rigs = {
            name: stack.enter_context(closing(rig_in(folder, f"{name}{batch}")))
            for name in ("bare", "closed", "open")
        }
        connection.disconnect(rigs["bare"].home)
        stack.enter_context(running(rigs["open"].home))
        stack.callback(rigs["open"].quit_dsh)
        for number in range(-2, BATCH):
            gaps = {}
            for name in random.Random(batch * 1000 + number).sample(list(rigs), len(rigs)):
                time.sleep(0.15)  # the last dsh finishes writing its log
                times = []

                def stamp(times=times):
                    times.append(time.perf_counter())
                    return WORK

                rigs[name].run(rigs[name].task(*[stamp] * STEPS, DONE), f"s{number}")
                gaps[name] = (times[-1] - times[0]) / (STEPS - 1)
            if number >= 0:
                yield gaps


def _read(path):
    (family,) = dsh_logs.fold([path], [], print)
    return family


def logs(folder):
    with closing(rig_in(folder, "dsh")) as rig:
        for _ in range(10):
            rig.run(rig.task(*[WORK] * 20, DONE))
        rig.quit_dsh()
    (path,) = find_logs(rig.home.sessions)

    def bare():
        with dsh_logs.zstd.open(path) as file:
            for line in file:
                json.loads(line)

    def timed(read):
        started = time.perf_counter()
        read()
        return time.perf_counter() - started

    pairs = [(timed(lambda: _read(path)), timed(bare)) for _ in range(100)]
    yield paired(pairs, 1.5)

    with dsh_logs.zstd.open(path) as file:
        header, *events = file.readlines()
    long = folder / "long.jsonl.zstd"
    long.write_bytes(
        dsh_logs.zstd.compress(header) + dsh_logs.zstd.compress(b"".join(events)) * 100
    )
    tracemalloc.start()
    _read(long)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    yield f"streaming: {peak / 1e6:.1f} MB held for a log of {sum(map(len, events)) / 1e4:.0f} MB"
