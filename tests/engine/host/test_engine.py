import socket
import sqlite3
from contextlib import closing, suppress

import pytest

from dsh_guard.engine import files, reports
from dsh_guard.engine.history import store as history
from dsh_guard.engine.host import election, peer, wire
from dsh_guard.engine.host.client import Client, NoEngine
from dsh_guard.engine.host.hosting import EmbeddedEngine
from dsh_guard.engine.phrases import render
from dsh_guard.engine.settings.schema import CALLS, STEPS
from tests.engine.events import event, steer
from tests.engine.fake_bridge import FakeBridge
from tests.waiting import PATIENCE, Onlooker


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
    "wrong token": wire.encode(
        {"protocol": 1, "nonce": "n", "proof": wire.proof("", "client", "n")}
    ),
    "garbage": b"\xff\x00 GET /\r\n",
    "deep": b"[" * 100_000 + b"\n",
    "endless": b"x" * (wire.MAX_LINE_BYTES + 1),
}


@pytest.mark.parametrize("kind", STRANGERS)
def test_a_client_without_the_token_is_sent_nothing(home, bridge, monkeypatch, kind):
    assert stops_at_three_steps(bridge)
    monkeypatch.setattr(peer, "GREETING_SECONDS", 0.05 if kind == "silent" else PATIENCE * 2)
    port = files.read_json(wire.endpoint_path(home))["port"]
    with socket.create_connection(("127.0.0.1", port), PATIENCE) as own, suppress(ConnectionError):
        own.sendall(STRANGERS[kind])
        assert own.recv(1) == b""
    assert bridge.step() == "reject"


def test_only_the_owner_can_read_the_token(home, engine):
    assert [p.stat().st_mode & 0o077 for p in (home.guard, wire.endpoint_path(home))] == [0, 0]


def test_an_over_long_line_drops_that_client_alone(home, bridge):
    with Client(home, "command") as client, pytest.raises(NoEngine):
        client.request("status", padding="x" * wire.MAX_LINE_BYTES)
    assert stops_at_three_steps(bridge)


def test_a_window_that_never_reads_is_dropped_and_holds_no_one_up(home, bridge, monkeypatch):
    monkeypatch.setattr(peer, "MAX_UNREAD_BYTES", 100_000)
    with Client(home, "window") as window, pytest.raises(NoEngine):
        for _ in range(200):  # each reply repeats its large id
            window.send({"type": "status", "id": "x" * 500_000})
            assert bridge.ask("step", sources=[]) == "admit"
    assert stops_at_three_steps(bridge)


def test_unknown_and_malformed_input_never_stops_a_meter(home, bridge):
    bridge.step()
    bridge.emit(None, 7, [], {"type": []}, event("future/thing"), {"type": "tool/call", "data": 1})
    bridge.emit(event("assistant/attempt", stream=3, usage="many"), event("turn/start", turn="2"))
    for message in ({}, {"type": "future"}, {"type": "events", "session": "?"}, {"type": "hook"}):
        bridge.client.send(message)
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


@pytest.mark.parametrize("trouble", ["locked", "not a database"])
def test_a_history_that_cannot_be_written_is_shown_and_changes_no_decision(home, bridge, trouble):
    with closing(sqlite3.connect(history.path(home))) as other, closing(Onlooker(home)) as window:
        if trouble == "locked":
            other.execute("BEGIN EXCLUSIVE")
        else:
            history.path(home).write_text("damage")
        assert bridge.step() == "admit"
        state = window.wait("state", lambda state: state["history_problem"])
        assert trouble in render(state["history_problem"])
        assert [bridge.step() for _ in range(3)] == ["admit", "admit", "reject"]
        bridge.end("blocked")
        assert render(window.ended()["outcome"]) == "Stopped: 3 of 3 steps"


def test_a_second_engine_refuses_to_start_and_leaves_the_first_alone(cli, bridge):
    second = cli("serve")
    assert second.returncode == 3 and "an engine already runs" in second.stderr
    assert stops_at_three_steps(bridge)


def test_a_step_of_a_turn_that_the_engine_cannot_follow_fails_closed(bridge):
    bridge.end("completed")
    bridge.emit(event("turn/start", number="a shape from the future"))
    assert "cannot follow this turn" in bridge.step()["failure"]
