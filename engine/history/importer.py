"""Brings the turns in dsh's own logs into the history, reading only logs that have changed."""

from collections.abc import Iterator

from dsh_guard.engine import files
from dsh_guard.engine.dsh import logs
from dsh_guard.engine.history import store
from dsh_guard.engine.home import Home
from dsh_guard.engine.phrases import GuardError
from dsh_guard.engine.views import turn_view

LOGS_PER_WRITE = 20


def import_logs(home: Home) -> Iterator[tuple[int, int]]:
    """Yields logs done and logs to do. A bad log is noted under its name, and skipped.

    It is tried again each time: an upgrade or a permission can mend it without changing it.
    """
    home.make_guard_folder()
    found = {str(path): (path, str(files.identity(path))) for path in logs.find(home)}
    with store.opened(home) as db:
        known = dict(db.execute("SELECT path, iif(problem IS NULL, identity, NULL) FROM logs"))
        db.executemany(
            "DELETE FROM logs WHERE path = ?", [(p,) for p in known.keys() - found.keys()]
        )
    changed = [entry for name, entry in found.items() if known.get(name) != entry[1]]
    for start in range(0, len(changed), LOGS_PER_WRITE):
        records: list[store.Record] = []
        read: list[tuple[str, str, str | None]] = []
        for done, (path, identity) in enumerate(changed[start : start + LOGS_PER_WRITE], start):
            yield done, len(changed)
            try:
                log = logs.read(path)
            except GuardError as error:
                read.append((str(path), identity, store.to_json(error.phrase)))
                continue
            log.ledger.id = log.ledger.id or str(path)
            for turn in log.turns[:-1]:
                turn.end = turn.end or "interrupted"
            records += [store.record_of(t, turn_view(log.ledger, t)) for t in log.turns if t.end]
            read.append((str(path), identity, None))
        with store.opened(home, wait=30) as db:
            store.add_turns(db, records, live=False)
            db.executemany("REPLACE INTO logs VALUES (?, ?, ?)", read)
    if changed:
        with store.opened(home, wait=30) as db:
            store.prune(db)
