"""Measures made by speaking the bridge's protocol to a running app."""

import heapq
import itertools
import random
import threading
import time
from statistics import mean, median

from dsh_guard.engine.dsh import connection
from dsh_guard.engine.protocol import wire
from dsh_guard.engine.protocol.commands import Status
from tests.bench.common import against, ms, percentile, ratio, roomy_home, running
from tests.engine import events
from tests.waiting import client_of

AGENTS = 200


class Dsh:
    def __init__(self, home):
        self.client = client_of(home, "bridge", profile="web")
        self._ids = itertools.count()

    def send(self, fields):
        self.client.write(wire.encode(fields))

    def open(self, session, steps=0):
        self.send({"type": "session", "header": events.header(session)})
        past = [[events.route()], *[events.step("read")] * steps]
        self.emit(session, *events.turn(1, *past, end=None, at=time.time()))
        self.send({"type": "synced", "session": session})

    def emit(self, session, *some):
        timed = events.at(time.time(), some)
        self.send({"type": "events", "session": session, "events": timed})

    def put(self, session, hook):
        number = next(self._ids)
        if hook == "tool":
            self.emit(session, *events.step("read"))
        details = {"hook": hook, "session": session, "sources": [], "callId": "c0", "name": "read"}
        self.send({"type": "hook", "id": number, **details})
        return number

    def answer(self):
        while (order := self.client.read())["type"] != "decision":
            pass
        assert order["action"] == "admit"
        return order["id"]

    def step(self, session):
        started = time.perf_counter()
        for hook in ("step", "tool"):
            self.put(session, hook)
            self.answer()
        return time.perf_counter() - started


def decision(folder):
    home = roomy_home(folder)
    with running(home, "serve"):
        dsh = Dsh(home)
        costs = {100: [], 1000: []}
        for number, steps in itertools.product(range(100), costs):
            dsh.open(f"{steps}-{number}", steps - 10)
        dsh.step("100-0")
        for _, number, steps in itertools.product(range(20), range(100), costs):
            costs[steps].append(dsh.step(f"{steps}-{number}") / 2)
    early, late = median(costs[100]), median(costs[1000])
    yield f"step 1,000 over step 100: {ratio(late, early, 1.1)}"


def crowd(folder):
    home, pause, steps = roomy_home(folder), 0.5, 40
    with running(home):
        dsh = Dsh(home)
        trips = _crowd(dsh, pause, steps)
        with client_of(home, "command") as client:
            turns = client.request(Status())["turns"]
    right = [(one["steps"], one["calls"], one["fresh"]) for one in turns].count(
        (steps, steps, steps * 10)
    )
    p99 = percentile(trips, 99)
    yield (
        f"{AGENTS} agents, a step about every {pause} s: mean {ms(mean(trips))}, p99 {ms(p99)}, "
        f"{against(p99 * 1000, 10)}; wrong counts: {AGENTS - right}"
    )


def _crowd(dsh, pause, steps):
    chance = random.Random(1)
    for agent in range(AGENTS):
        dsh.open(str(agent))
    time.sleep(2)
    due = sorted(
        (time.perf_counter() + chance.uniform(0, pause), agent, 0) for agent in range(AGENTS)
    )
    asked, trips, changed = {}, [], threading.Condition()

    def listen():
        for _ in range(AGENTS * steps * 2):
            number = dsh.answer()
            now = time.perf_counter()
            with changed:
                started, agent, done = asked.pop(number)
                trips.append(now - started)
                if done + 1 < steps * 2:
                    heapq.heappush(due, (now + chance.uniform(0, pause), agent, done + 1))
                changed.notify()

    listener = threading.Thread(target=listen)
    listener.start()
    for _ in range(AGENTS * steps * 2):
        with changed:
            while not due or (wait := due[0][0] - time.perf_counter()) > 0:
                changed.wait(wait if due else None)
            _, agent, done = heapq.heappop(due)
            started = time.perf_counter()
            asked[dsh.put(str(agent), "tool" if done % 2 else "step")] = started, agent, done
    listener.join()
    return trips


def memory(folder):
    for name, arguments, goal in (("headless engine", ["serve"], 60), ("window on Live", [], 150)):
        home = roomy_home(folder, name)
        with running(home, *arguments) as process:
            dsh, sizes = Dsh(home), []
            for number in range(1, 100_001):
                session = f"s{number}"
                dsh.open(session, 2)
                dsh.step(session)
                dsh.emit(session, events.event("turn/end", reason={"kind": "completed"}))
                dsh.send({"type": "closed", "session": session})
                if number in (10_000, 50_000, 100_000):
                    sizes.append(process.memory_info().rss / 1e6)
        figures = ", ".join(f"{size:.1f}" for size in sizes)
        yield f"{name}: {figures} MB after 10k, 50k and 100k turns, {against(max(sizes), goal)}"


def idle(folder):
    for name, arguments in (("headless engine", ["serve"]), ("window", [])):
        home = roomy_home(folder, name)
        connection.connect(home)
        with running(home, *arguments) as process:
            dsh = Dsh(home)
            dsh.open("s", 5)
            dsh.emit("s", events.event("turn/end", reason={"kind": "completed"}))
            time.sleep(3)
            share = process.cpu_percent(20)
        yield f"{name}: {share:.2f}% of a core, {against(share, 0.5)}"
