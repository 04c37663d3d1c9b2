"""A process that does the window's heavy history work, so that it cannot slow a live decision.

It answers JSON lines on its standard streams, and ends when its input closes.
"""

import gc
import os
import sqlite3
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from dsh_guard.engine import database
from dsh_guard.engine.history import costs, endings, importer, queries, spending, store, tasks
from dsh_guard.engine.history.analysis import Analysis
from dsh_guard.engine.history.past import Past
from dsh_guard.engine.home import Home
from dsh_guard.engine.phrases import GuardError, explain
from dsh_guard.engine.protocol import wire
from dsh_guard.engine.protocol.wire import Fields
from dsh_guard.engine.settings.schema import Settings, TurnBudget

SPELL_SECONDS = 0.015
_QUERIES: dict[str, Any] = {
    "detail": queries.detail,
    "offer": endings.offer,
    "steer_records": queries.steer_records,
    "bad_logs": queries.bad_logs,
}


class Worker:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._past: tuple[object, Past] | None = None
        self._listed: Past | None = None
        """What the table of tasks was made from. Another tab may have read newer turns since."""
        self._analysis: Analysis | None = None

    def answer(self, name: str, arguments: Fields) -> Any:
        match name:
            case "import":
                for progress in importer.import_logs(self._home):
                    _send({"progress": progress})
            case "clear":
                store.clear(self._home)
            case "set_aside":
                self._past = self._listed = self._analysis = None
                return str(database.set_aside(self._home, store.path(self._home)))
            case _:
                with store.opened(self._home, store.WAIT_SECONDS) as db:
                    db.execute("BEGIN")  # an engine may be adding turns
                    if name == "scenes":
                        return endings.scenes(db, self._home, **arguments)
                    if name in _QUERIES:
                        return _QUERIES[name](db, **arguments)
                    with _uncollected():
                        return self._about_all(db, name, arguments)
        return None

    def _about_all(self, db: sqlite3.Connection, name: str, arguments: Fields) -> Any:
        """A limit that is being moved keeps the turns that it began with, unless told `afresh`."""
        if name == "tokens":
            return _spell(self._analysis.tokens, db) if self._analysis else {"past": 0, "total": 0}
        if name == "prepare":
            return _spell(self._analysis.prepare, db) if self._analysis else True
        profiles = arguments.pop("profiles")
        budget = Settings.of(profiles[""]).budget
        sources = store.revision(db), budget.pricing
        edition = repr((sources, budget.count_cache_reads))
        if name == "edition":  # it differs once a page that is asked for afresh would
            return edition
        read = partial(self._read, db, budget, sources, afresh=arguments.pop("afresh", True))
        wanted = tasks.Filter(*arguments.pop("wanted", ()))
        if name == "page" and not arguments["offset"]:
            self._listed = None
        if name in ("page", "turns", "export"):
            past = self._listed = self._listed or read()
        else:
            past = read()
        match name:
            case "page":
                cache_reads = budget.count_cache_reads
                return edition, tasks.page(past, wanted, cache_reads=cache_reads, **arguments)
            case "turns":
                return past.by_task.get(arguments["task"], [])
            case "export":
                return tasks.export(past, wanted, Path(arguments["path"]))
            case "spending":
                return spending.spending(past, wanted)
        if self._analysis is None or self._analysis.past is not past:
            self._analysis = Analysis(past)
        return (self._analysis.what_if if name == "what_if" else self._analysis.overview)(
            db, profiles
        )

    def _read(
        self, db: sqlite3.Connection, budget: TurnBudget, sources: object, *, afresh: bool
    ) -> Past:
        if self._past is None or (afresh and self._past[0] != sources):
            self._past = self._analysis = None
            gc.unfreeze()  # the old turns, and any garbage that was frozen with them
            gc.collect()
            self._past = sources, Past(db, costs.tariff_of(self._home, db, budget))
        return self._past[1]


@contextmanager
def _uncollected() -> Iterator[None]:
    """A collection would walk every past turn, so none runs meanwhile, and later ones skip them."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def _spell(work: Callable[[sqlite3.Connection], object], db: sqlite3.Connection) -> object:
    """Repeats `work` until it has a result, or a moved limit should get its turn."""
    until = time.monotonic() + SPELL_SECONDS
    while not (result := work(db)) and time.monotonic() < until:
        pass
    return result


def _send(message: Fields) -> None:
    sys.stdout.buffer.write(wire.encode(message))
    sys.stdout.buffer.flush()


def main(home: Home) -> None:
    if sys.platform == "win32":
        import psutil

        psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
    else:
        os.nice(10)
    gc.set_threshold(500_000)  # reading logs makes many objects, and few cycles
    worker = Worker(home)
    for line in sys.stdin.buffer:
        request = wire.decode(line)
        try:
            _send({"result": worker.answer(request["name"], request["arguments"])})
        except (GuardError, OSError, UnicodeEncodeError) as error:
            _send({"error": explain(error)})
        except database.DAMAGED_ROW as error:
            _send({"error": database.damaged_row(store.path(home), error).phrase})


if __name__ == "__main__":
    main(Home(Path(sys.argv[1])))
