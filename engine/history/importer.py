"""Brings the turns in dsh's own logs into the history, reading only logs that have changed."""

from collections.abc import Iterator

from dsh_guard.engine import files
from dsh_guard.engine.history import store
from dsh_guard.engine.home import Home, find_logs

LOGS_PER_WRITE = 20


def import_logs(home: Home) -> Iterator[tuple[int, int]]:
    """Yields logs done and logs to do. A bad log is noted under its name, and skipped.

    It is tried again each time: an upgrade or a permission can mend it without changing it.
    """
    home.make_guard_folder()
    found = {path: str(files.identity(path)) for path in find_logs(home.sessions)}
    with store.opened(home, store.WAIT_SECONDS) as db:
        known = dict(db.execute("SELECT path, iif(problem IS NULL, identity, NULL) FROM logs"))
        gone = known.keys() - map(str, found)
        db.executemany("DELETE FROM logs WHERE path = ?", [(name,) for name in gone])
    changed = {path for path, identity in found.items() if known.get(str(path)) != identity}
    if not changed:
        return
    from dsh_guard.engine import logs  # only now: it loads all of the guards

    records: list[store.Record] = []
    read: list[tuple[str, str, str | None]] = []

    def note_bad(bad: logs.BadLog) -> None:
        read.append((str(bad.path), found[bad.path], store.to_json(bad.phrase)))

    def write() -> None:
        with store.opened(home, store.WAIT_SECONDS) as db:
            store.add_turns(db, records)
            db.executemany("REPLACE INTO logs VALUES (?, ?, ?)", read)
        records.clear()
        read.clear()

    done = 0
    for family in logs.fold(sorted(changed), found, note_bad):
        yield done, len(changed)
        done += len(changed.intersection(family.logs))
        for path, (session, turns) in family.pasts.items():
            records += [store.record_of(session, turn) for turn in turns if turn.end]
            read.append((str(path), found[path], None))
        if len(read) >= LOGS_PER_WRITE:
            write()
    write()
    with store.opened(home, store.WAIT_SECONDS) as db:
        store.prune(db)
