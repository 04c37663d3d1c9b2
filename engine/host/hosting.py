"""The two ways to host the engine: as a process of its own, or on a thread of the window."""

import asyncio
import signal
import threading
from collections.abc import Callable
from concurrent.futures import Future

from filelock import BaseFileLock

from dsh_guard.engine.home import Home
from dsh_guard.engine.host.server import Engine

IDLE_SECONDS = 10


def serve(home: Home, exit_when_idle: bool, on_listening: Callable[[], None]) -> None:
    """Runs until a signal or idleness ends it. The caller holds the engine lock."""

    async def run() -> None:
        engine = Engine(
            home, in_window=False, idle_seconds=IDLE_SECONDS if exit_when_idle else None
        )
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: engine.leave())
        await engine.run(on_listening)

    asyncio.run(run())


class EmbeddedEngine:
    """Listening once constructed. It takes over `lock`, and releases it on leaving."""

    def __init__(self, home: Home, lock: BaseFileLock) -> None:
        started: Future[Engine] = Future()

        async def run() -> None:
            engine = Engine(home, in_window=True)
            await engine.run(lambda: started.set_result(engine))

        def host() -> None:
            try:
                asyncio.run(run())
            except Exception as error:
                if started.done():
                    raise
                started.set_exception(error)
            finally:
                lock.release()

        self._thread = threading.Thread(target=host, name="engine", daemon=True)
        self._thread.start()
        self._engine = started.result()

    def close(self) -> None:
        self._engine.leave()
        self._thread.join()
