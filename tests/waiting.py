"""Waiting on things outside the test's process."""

import threading
import time

from watchdog.events import FileSystemEventHandler
from watchdog.observers import Observer

from dsh_guard.engine.protocol.client import Client, NoEngine

PATIENCE = 40


def until_files(folder, condition):
    """The first truthy `condition()`, tried whenever something under `folder` changes."""
    changed = threading.Event()

    class Handler(FileSystemEventHandler):
        def on_any_event(self, event):
            if event.event_type not in ("opened", "closed_no_write"):
                changed.set()

    observer = Observer()
    observer.schedule(Handler(), str(folder), recursive=True)
    observer.start()
    deadline = time.monotonic() + PATIENCE
    try:
        while not (found := condition()):
            assert time.monotonic() < deadline, "the files never came to that state"
            changed.wait(1)
            changed.clear()
        return found
    finally:
        observer.stop()
        observer.join()


def client_of(home, role, **hello):
    def attempt():
        try:
            return Client(home, role, **hello)
        except NoEngine:
            return None

    return attempt() or until_files(home.path, attempt)


class Onlooker:
    """Attaches to the engine as a window does, and keeps what it is told."""

    def __init__(self, home):
        self.client = client_of(home, "window")
        self.messages = []
        self._arrived = threading.Condition()
        self._thread = threading.Thread(target=self._listen, daemon=True)
        self._thread.start()

    def _listen(self):
        with self.client:
            while True:
                try:
                    message = self.client.read()
                except Exception:
                    return
                with self._arrived:
                    self.messages.append(message)
                    self._arrived.notify_all()

    def close(self):
        self.client.hang_up()
        self._thread.join()

    def all(self, kind):
        return [message[kind] for message in self.messages if message["type"] == kind]

    def wait(self, kind, condition=lambda found: True):
        """The newest message of `kind` that meets `condition`, once there is one."""

        def newest():
            return next((found for found in reversed(self.all(kind)) if condition(found)), None)

        return self.until(newest)

    def until(self, condition):
        with self._arrived:
            found = self._arrived.wait_for(condition, PATIENCE)
        assert found, f"it never came; the last message was {self.messages[-1:]}"
        return found

    def ended(self, session=None):
        return self.wait("meter", lambda m: m["end"] and session in (None, m["session"]))

    def turn_ended(self, turn, session="main"):
        return self.wait(
            "meter", lambda m: (m["session"], m["turn"]) == (session, turn) and m["end"]
        )
