import json
import socket
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import partial

import pytest

from dsh_guard.engine import reports
from dsh_guard.engine.dsh import connection
from dsh_guard.engine.guards.turn import Turn
from dsh_guard.engine.history import store as history
from dsh_guard.engine.host import peer
from dsh_guard.engine.host.hosting import EmbeddedEngine
from dsh_guard.engine.host.tenure import Tenure
from dsh_guard.engine.phrases import GuardError, render
from dsh_guard.engine.protocol import election, handshake, wire
from dsh_guard.engine.protocol.client import Client, NoEngine
from dsh_guard.engine.protocol.commands import Allow, Grant, Pause, PauseSession, Status, Stop
from dsh_guard.engine.settings.schema import CALLS, ON_LIMIT, STEPS
from dsh_guard.engine.speech.wishes import Wish
from tests.engine.events import event, steer
from tests.engine.fake_bridge import FakeBridge
from tests.systems import ON_WINDOWS
from tests.waiting import PATIENCE, Onlooker, client_of


@pytest.fixture
def bridge(home, store, engine):
    store.save({STEPS: 3, CALLS: 2})
    with closing(FakeBridge(home)) as fake:
        yield fake


def stops_at_three_steps(bridge):
    return [bridge.step() for _ in range(4)] == ["admit", "admit", "admit", "reject"]


def figures(home):
    [turn] = reports.status(home)["turns"]
    return [turn[name] for name in ("steps", "toolCalls", "deniedToolCalls", "tokens", "steers")]


STRANGERS = {
    "silent": b"",
    "no token": wire.encode({"type": "hello", "role": "window"}),
    "wrong token": wire.encode(handshake.greeting("", "client", "n")),
    "garbage": b"\xff\x00 GET /\r\n",
    "deep": b"[" * 100_000 + b"\n",
    "endless": b"x" * (wire.MAX_LINE_BYTES + 1),
}


@pytest.mark.parametrize("kind", STRANGERS)
def test_a_client_without_the_token_is_sent_nothing(home, bridge, monkeypatch, kind):
    assert stops_at_three_steps(bridge)
    monkeypatch.setattr(peer, "GREETING_SECONDS", 0.05 if kind == "silent" else PATIENCE * 2)
    port = handshake.Endpoint.find(home).port
    with socket.create_connection(("127.0.0.1", port), PATIENCE) as own, suppress(ConnectionError):
        own.sendall(STRANGERS[kind])
        assert own.recv(1) == b""
    assert bridge.step() == "reject"


@pytest.mark.skipif(ON_WINDOWS, reason="Windows has no file modes; the user's folder is private")
def test_only_the_owner_can_read_the_token(home, engine):
    assert [p.stat().st_mode & 0o077 for p in (home.guard, handshake.Endpoint.path(home))] == [0, 0]


def test_an_over_long_line_drops_that_client_alone(home, bridge):
    with Client(home, "command") as client, pytest.raises(NoEngine):
        client.request(Status(id="x" * wire.MAX_LINE_BYTES))
    assert stops_at_three_steps(bridge)


def test_a_line_reads_the_same_whole_and_byte_by_byte():
    messages = [{"text": "预算\n"}, {"type": "ping"}]
    sent = "".join(json.dumps(one, ensure_ascii=False) + "\n" for one in messages).encode()
    for size in (1, len(sent)):
        received, read = bytearray(), []
        for start in range(0, len(sent), size):
            received += sent[start : start + size]
            read += iter(partial(wire.take, received), None)
        assert (read, received) == (messages, b"")


def test_a_window_that_never_reads_is_dropped_and_holds_no_one_up(home, bridge, monkeypatch):
    monkeypatch.setattr(peer, "MAX_UNREAD_BYTES", 100_000)
    with Client(home, "window") as window, pytest.raises(NoEngine):
        for _ in range(200):  # each reply repeats its large id
            window.send(Status(id="x" * 500_000))
            assert bridge.ask("step", sources=[]) == "admit"
    assert stops_at_three_steps(bridge)


def test_unknown_and_malformed_input_never_stops_a_meter(home, bridge):
    bridge.step()
    bridge.emit(
        None, 7, [], {"type": []}, event("future/thing"), {"type": "tool/result", "data": 1}
    )
    bridge.emit(event("assistant/attempt", stream=3, usage="many"), event("turn/start", turn="2"))
    for message in ({}, {"type": "future"}, {"type": "events", "session": "?"}, {"type": "hook"}):
        bridge.send(message)
    assert [bridge.step() for _ in range(3)] == ["admit", "admit", "reject"]
    assert figures(home) == [3, 0, 0, 30, 0]


def test_hooks_asked_again_after_a_reconnect_count_once(home, store, engine, bridge):
    store.save({STEPS: 9})
    bridge.step()
    assert [bridge.call("a"), bridge.call("b")] == ["admit", "admit"]
    bridge.close()
    bridge.connect()
    assert [bridge.ask("tool", callId="b", name="read"), bridge.call("c")] == ["admit", "deny"]
    engine.close()
    bridge.close()
    with closing(EmbeddedEngine(home, election.claim(home))):
        bridge.connect()
        assert bridge.ask("tool", callId="b", name="read") == "admit"
        assert bridge.ask("tool", callId="c", name="read") == "deny"
        assert bridge.ask("step", sources=[]) == "admit"
        assert figures(home) == [1, 2, 1, 10, 0]
        assert [bridge.step(), bridge.call("d")] == ["admit", "deny"]
        assert bridge.step() == "reject"


def test_a_steer_asked_for_again_after_a_reconnect_counts_once(home, store, bridge):
    store.save({STEPS: 9})
    bridge.step(), bridge.call("a"), bridge.step("Now I edit.")
    assert bridge.ask("stopping", running=[]) == "steer"
    bridge.close()
    bridge.connect()
    assert bridge.ask("stopping", running=[]) == "steer"
    bridge.step("Nothing left.")
    bridge.emit(steer())
    assert bridge.ask("stopping", running=[]) == "close"
    assert figures(home) == [3, 1, 0, 30, 1]


@pytest.mark.parametrize("trouble", ["in use", "not a database"])
def test_a_history_that_cannot_be_written_is_shown_and_changes_no_decision(home, bridge, trouble):
    with closing(sqlite3.connect(history.path(home))) as other, closing(Onlooker(home)) as window:
        if trouble == "in use":
            other.execute("BEGIN EXCLUSIVE")
        else:
            history.path(home).write_text("damage")
        bridge.end("completed")
        bridge.emit(event("turn/start", turn=2))
        assert bridge.step() == "admit"
        state = window.wait("state", lambda state: state["history_problem"])
        assert trouble in render(state["history_problem"])
        (warning,) = (status := reports.status(home))["warnings"]
        assert trouble in warning and warning in reports.status_lines(status)
        assert [bridge.step() for _ in range(3)] == ["admit", "admit", "reject"]
        bridge.end("blocked")
        assert (
            render(window.wait("meter", lambda m: m["turn"] == 2 and m["end"])["outcome"])
            == "Stopped: 3 of 3 steps"
        )


def test_a_second_engine_refuses_to_start_and_leaves_the_first_alone(cli, bridge):
    second = cli("serve")
    assert second.returncode == 3 and "an engine already runs" in second.stderr
    assert stops_at_three_steps(bridge)


def test_a_step_of_a_turn_that_the_engine_cannot_follow_fails_closed(bridge):
    bridge.end("completed")
    bridge.emit(event("turn/start", number="a shape from the future"))
    assert "cannot follow this turn" in bridge.step()["failure"]


def test_a_fault_of_the_fold_is_logged_and_fails_that_session_closed(home, bridge, monkeypatch):
    monkeypatch.setattr(Turn, "hear", lambda *_: {}["a bug"])
    bridge.step()
    assert "KeyError('a bug')" in bridge.step()["failure"]
    assert "Traceback" in (home.guard / "engine.log").read_text()


def test_a_hook_or_a_command_from_the_future_is_refused_at_once(home, bridge):
    assert "cannot read" in bridge.ask("future")["failure"]
    with Client(home, "command") as client:
        client.write(wire.encode({"type": "future", "id": 1}))
        assert render(client.receive().error) == "The engine cannot read the command future."


@pytest.fixture
def set_clock(monkeypatch):
    """Moves the wall clock of this process, and so of the engine in it."""
    real = time.time
    return lambda seconds: monkeypatch.setattr(time, "time", lambda: real() + seconds)


def test_a_clock_that_jumps_ahead_ends_no_response_and_no_hold(home, store, bridge, set_clock):
    store.save({STEPS: 1, ON_LIMIT: "ask", "turn-budget.maxSecondsPerResponse": 600})
    with closing(Onlooker(home)) as window, ThreadPoolExecutor(1) as pool:
        bridge.emit(event("step/start") | {"time": time.time() * 1000})
        held = pool.submit(bridge.step)
        before = window.wait("meter", lambda m: m["hold"])["hold"]["until"]
        set_clock(86_400)
        after = window.wait("meter", lambda m: m["hold"] and m["hold"]["until"] > before + 1000)
        assert after["hold"]["until"] == pytest.approx(before + 86_400, abs=1)
        assert after["marks"] == []
        with Client(home, "command") as client:
            client.request(Allow("s", 1, {"steps": 1}))
        assert held.result() == "admit"


def test_a_clock_that_is_set_back_lengthens_no_pause_and_one_set_ahead_ends_it(
    home, engine, set_clock
):
    with closing(Onlooker(home)) as window, Client(home, "command") as client:
        client.request(Pause(3600))
        ends = window.wait("state", lambda state: state["paused_until"])["paused_until"]
        set_clock(-86_400)
        window.wait("state", lambda state: 0 < (state["paused_until"] or 0) < ends - 1000)
        assert reports.status(home)["pausedUntil"] == pytest.approx(ends - 86_400, abs=1)
        set_clock(0)
        window.until(lambda: window.all("state")[-1]["paused_until"] is None)


def test_a_deleted_bridge_is_put_back_even_if_the_first_try_fails(home):
    with closing(Tenure(home, election.claim(home))) as tenure:
        tenure.renew()
        connection.connect(home)
        connection.bridge_path(home).unlink()
        row = home.patch.read_text()
        home.patch.write_text("- [")
        with pytest.raises(GuardError):
            tenure.renew()
        home.patch.write_text(row)
        assert tenure.renew() and connection.is_connected(home)


def test_of_two_dsh_with_a_session_of_one_name_the_one_that_runs_the_turn_is_stopped(home, bridge):
    bridge.ask("step", sources=[{"kind": "user"}]), bridge.emit(event("step/start"))
    bridge.end("completed"), bridge.emit(event("turn/start", turn=2))
    bridge.ask("step", sources=[{"kind": "goal"}], goal=True)
    with closing(FakeBridge(home)) as other, Client(home, "command") as client:
        other.step()
        client.request(Stop("s", 1))
        assert (bridge.step(), other.step()) == ("admit", "reject")


def test_of_two_dsh_a_typed_stop_goes_to_the_one_with_a_turn_and_not_a_job(home, bridge):
    bridge.step(), bridge.ask("step", sources=[], running=[9e15]), bridge.end("completed")
    bridge.call("between turns")
    with closing(FakeBridge(home)) as other, Client(home, "command") as client:
        other.step()
        client.request(Grant("s", Wish("stop")))
        assert other.step() == "reject"


@pytest.mark.parametrize("off", [PauseSession("s", False), Grant("s", Wish("unpause"))])
def test_a_sessions_pause_comes_and_goes_in_every_dsh_that_has_it(home, bridge, off):
    with closing(FakeBridge(home)) as other, Client(home, "command") as client:
        assert stops_at_three_steps(bridge) and stops_at_three_steps(other)
        for command, answer in ((PauseSession("s", True), "admit"), (off, "reject")):
            client.request(command)
            assert (bridge.step(), other.step()) == (answer, answer)


def test_a_turn_that_a_restarted_dsh_tells_of_keeps_its_ending_but_shows_its_pause(home, bridge):
    assert stops_at_three_steps(bridge)
    bridge.end("blocked")
    with closing(Onlooker(home)) as window:
        window.ended()
        bridge.close()
        window.wait("state", lambda state: not state["dsh"])
        bridge.checkpoint = None
        bridge.connect()
        bridge.ask("tool", callId="c", name="read")  # by its answer, the session has joined
        with client_of(home, "command") as client:
            client.request(PauseSession("s", True))
        paused = window.wait("meter", lambda meter: meter["paused"])
    assert render(paused["outcome"]) == "Stopped: 3 of 3 steps"
