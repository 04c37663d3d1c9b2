"""The two ways to host the engine: as a process of its own, or on a thread of the window."""

import asyncio
import signal
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import closing

from filelock import BaseFileLock

from dsh_guard.engine.home import Home
from dsh_guard.engine.host.server import Engine
from dsh_guard.engine.host.tenure import Tenure

IDLE_SECONDS = 10


def serve(
    home: Home, lock: BaseFileLock, exit_when_idle: bool, on_listening: Callable[[], None]
) -> None:
    """Runs until a signal or idleness ends it. It releases `lock` on leaving."""

    async def run() -> None:
        engine = Engine(
            home, tenure, in_window=False, idle_seconds=IDLE_SECONDS if exit_when_idle else None
        )
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: engine.leave())
        await engine.run(on_listening)

    with closing(Tenure(home, lock)) as tenure:
        asyncio.run(run())


class EmbeddedEngine:
    """Listening once constructed. It takes over `lock`, and releases it on leaving."""

    def __init__(self, home: Home, lock: BaseFileLock) -> None:
        started: Future[Engine] = Future()
        tenure = Tenure(home, lock)

        async def run() -> None:
            engine = Engine(home, tenure, in_window=True)
            await engine.run(lambda: started.set_result(engine))

        def host() -> None:
            try:
                asyncio.run(run())
            except Exception as error:
                if started.done():
                    raise
                started.set_exception(error)
            finally:
                tenure.close()

        self._thread = threading.Thread(target=host, name="engine", daemon=True)
        self._thread.start()
        self._engine = started.result()

    def close(self) -> None:
        self._engine.leave()
        self._thread.join()
