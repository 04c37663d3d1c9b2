"""Speaks the bridge's side of the protocol, and keeps the log and checkpoint as the bridge does."""

from dsh_guard.engine.protocol import wire
from tests.engine.events import event, header, message, usage
from tests.waiting import client_of


class FakeBridge:
    """One session, `s`, with its first turn open."""

    def __init__(self, home):
        self._home = home
        self._log = [event("turn/start", turn=1)]
        self.checkpoint = None
        self._hooks = 0
        self.connect()

    def connect(self):
        self.client = client_of(self._home, "bridge", profile="web")
        self.send({"type": "session", "header": header()})
        self.send({"type": "events", "session": "s", "events": self._log})
        self.send({"type": "synced", "session": "s", "checkpoint": self.checkpoint})

    def send(self, fields):
        self.client.write(wire.encode(fields))

    def close(self):
        with self.client:
            self.client.hang_up()

    def emit(self, *events):
        self._log += events
        self.send({"type": "events", "session": "s", "events": events})

    def ask(self, hook, **details):
        """The engine's action. A judge that is asked meanwhile answers true."""
        self._hooks += 1
        self.send({"type": "hook", "id": self._hooks, "hook": hook, "session": "s"} | details)
        while (order := self.client.read())["type"] != "decision":
            if order["type"] == "checkpoints":
                self.checkpoint = order["states"].get("s", {}).get("checkpoint", self.checkpoint)
            elif order["type"] == "judge":
                self.send({"type": "answer", "id": order["id"], "text": "true"})
        assert order["id"] == self._hooks
        return order.get("action", order)

    def step(self, text=""):
        action = self.ask("step", sources=[])
        if action == "admit":
            self.emit(event("step/start"), message(text, usage=usage(10)))
        return action

    def call(self, call_id):
        self.emit(event("tool/call", callId=call_id, name="read"))
        return self.ask("tool", callId=call_id, name="read")

    def end(self, kind):
        self.emit(event("turn/end", reason={"kind": kind}))
