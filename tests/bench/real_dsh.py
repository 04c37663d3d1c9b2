"""Measures that need the real dsh runtime."""

import json
import random
import time
import tracemalloc
from contextlib import ExitStack, closing
from itertools import pairwise
from statistics import median

from dsh_guard.engine import logs as dsh_logs
from dsh_guard.engine.dsh import connection
from dsh_guard.engine.home import find_logs
from tests.bench.common import ms, ratio, roomy_home, running
from tests.e2e.rig import DONE, WORK, Rig

ROUNDS = 40
STEPS = 20


def rig_in(folder, name):
    (folder / name).mkdir()
    return Rig(roomy_home(folder / name), folder / name, None)


def step(folder):
    """Four dsh take turns, so that a change in the machine's speed falls on all alike."""
    with ExitStack() as stack:
        rigs = {
            n: stack.enter_context(closing(rig_in(folder, n)))
            for n in ("bare", "closed", "control", "open")
        }
        connection.disconnect(rigs["bare"].home)
        connection.disconnect(rigs["control"].home)
        stack.enter_context(running(rigs["open"].home))
        stack.callback(rigs["open"].quit_dsh)
        gaps = {name: [] for name in rigs}
        for number in range(ROUNDS + 2):
            for name in random.Random(number).sample(list(rigs), len(rigs)):
                time.sleep(0.2)  # the last dsh finishes writing its log
                times = []

                def stamp(times=times):
                    times.append(time.perf_counter())
                    return WORK

                rigs[name].run(rigs[name].task(*[stamp] * STEPS, DONE), f"s{number}")
                if number >= 2:
                    gaps[name] += [later - earlier for earlier, later in pairwise(times)]
    bare = median(gaps["bare"] + gaps["control"])
    for name in ("closed", "open"):
        yield f"window {name}: {ratio(median(gaps[name]), bare, 1.05)}"
    one, other = (ms(median(gaps[name])) for name in ("bare", "control"))
    yield f"the two bare dsh, for the noise: {one} and {other}"


def _read(path):
    (family,) = dsh_logs.fold([path], [], print)
    return family


def logs(folder):
    with closing(rig_in(folder, "dsh")) as rig:
        for _ in range(10):
            rig.run(rig.task(*[WORK] * STEPS, DONE))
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

    pairs = [(timed(bare), timed(lambda: _read(path))) for _ in range(100)]
    base, ours = (median(side) for side in zip(*pairs, strict=True))
    yield ratio(ours, base, 1.5)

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
