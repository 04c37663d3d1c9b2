"""A process that does the window's heavy history work, so that it cannot slow a live decision.

It answers JSON lines on its standard streams, and ends when its input closes.
"""

import os
import sys
from pathlib import Path
from typing import Any

from dsh_guard.engine import database
from dsh_guard.engine.history import costs, importer, queries, store
from dsh_guard.engine.history.analysis import Analysis
from dsh_guard.engine.home import Home
from dsh_guard.engine.phrases import GuardError, explain
from dsh_guard.engine.protocol import wire
from dsh_guard.engine.protocol.wire import Fields
from dsh_guard.engine.settings.schema import Settings

WAIT_SECONDS = 30
"""Long enough for another process to migrate a large file."""
_QUERIES: dict[str, Any] = {
    "detail": queries.detail,
    "recent_endings": queries.recent_endings,
    "steer_records": queries.steer_records,
    "bad_logs": queries.bad_logs,
}


class Worker:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._analysis = Analysis()

    def answer(self, name: str, arguments: Fields) -> Any:
        match name:
            case "import":
                for progress in importer.import_logs(self._home):
                    _send({"progress": progress})
            case "clear":
                store.clear(self._home)
            case "set_aside":
                return str(database.set_aside(self._home, store.path(self._home)))
            case "page":
                with store.opened(self._home, wait=WAIT_SECONDS) as db:
                    budget = Settings.of(arguments.pop("values")).budget
                    tariff = costs.tariff_of(self._home, db, budget)
                    return queries.page(
                        db, tariff, cache_reads=budget.count_cache_reads, **arguments
                    )
            case "what_if":
                with store.opened(self._home, wait=WAIT_SECONDS) as db:
                    return self._analysis.what_if(db, **arguments)
            case "overview":
                with store.opened(self._home, wait=WAIT_SECONDS) as db:
                    budget = Settings.of(arguments["profiles"][""]).budget
                    self._analysis.update(db, costs.tariff_of(self._home, db, budget))
                return self._analysis.overview(**arguments)
            case _:
                with store.opened(self._home, wait=WAIT_SECONDS) as db:
                    return _QUERIES[name](db, **arguments)
        return None


def _send(message: Fields) -> None:
    sys.stdout.buffer.write(wire.encode(message))
    sys.stdout.buffer.flush()


def main(home: Home) -> None:
    if sys.platform == "win32":
        import psutil

        psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
    else:
        os.nice(10)
    worker = Worker(home)
    for line in sys.stdin.buffer:
        request = wire.decode(line)
        try:
            _send({"result": worker.answer(request["name"], request["arguments"])})
        except (GuardError, OSError, ValueError) as error:
            _send({"error": explain(error)})


if __name__ == "__main__":
    main(Home(Path(sys.argv[1])))
