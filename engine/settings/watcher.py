"""Reloads the settings whenever one of their files changes, however it was saved."""

import logging
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from watchdog import events
from watchdog.observers import Observer
from watchdog.observers.api import ObservedWatch

from dsh_guard.engine.home import PATCH_NAME
from dsh_guard.engine.settings import takeover
from dsh_guard.engine.settings.store import SettingsStore, Snapshot

_CHANGES: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileDeletedEvent,
    events.FileModifiedEvent,
    events.FileMovedEvent,
    events.DirCreatedEvent,
    events.DirDeletedEvent,
    events.DirMovedEvent,
]


class SettingsWatcher(events.FileSystemEventHandler):
    """Calls `on_load` from its own thread: once at the start, then after every change."""

    def __init__(self, store: SettingsStore, on_load: Callable[[Snapshot], None]) -> None:
        self._store = store
        self._on_load = on_load
        self._observer = Observer()
        self._watches: dict[tuple[Path, int], ObservedWatch] = {}
        self._relevant: set[Path] = set()
        self._deleted: set[Path] = set()
        self._changed = threading.Event()
        self._closed = False
        self._thread = threading.Thread(target=self._run, name="settings", daemon=True)
        self._observer.start()
        self._thread.start()

    def reload(self) -> None:
        self._changed.set()

    def close(self) -> None:
        self._closed = True
        self._changed.set()
        self._thread.join()
        self._observer.stop()
        self._observer.join()

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        paths = {Path(os.fsdecode(path)) for path in (event.src_path, event.dest_path)}
        if isinstance(event, events.DirDeletedEvent):
            self._deleted.add(Path(os.fsdecode(event.src_path)))
        if event.is_directory or paths & self._relevant:
            self._changed.set()

    def _run(self) -> None:
        while not self._closed:
            while self._watch_folders():  # a folder made just before its parent's watch is silent
                pass
            try:
                self._on_load(self._store.load())
            except Exception:  # one bad read must not end hot reload
                logging.getLogger("dsh-guard").exception("Could not reload the settings")
            # A takeover that a held lock or a full disk held up sends no further event.
            self._changed.wait(2 if takeover.is_pending(self._store.home) else None)
            self._changed.clear()

    def _watch_folders(self) -> bool:
        """Watch each file's nearest folder, as a save by rename replaces the file itself.

        Returns whether any watch is new.
        """
        home = self._store.home
        patches = [folder / PATCH_NAME for folder in home.profile_folders()]
        named = [home.settings, home.imported, home.patch, home.profiles / PATCH_NAME, *patches]
        self._relevant = {
            found
            for path in named
            for found in (
                Path(os.path.realpath(path.parent), path.name),
                Path(os.path.realpath(path)),
            )
        }
        wanted = set()
        for path in self._relevant:
            with suppress(OSError):
                folder = next(parent for parent in path.parents if parent.is_dir())
                wanted.add((folder, folder.stat().st_ino))
        # A folder made again can get its old inode, but its watch has ended.
        deleted = {self._deleted.pop() for _ in range(len(self._deleted))}
        for gone in [key for key in self._watches if key not in wanted or key[0] in deleted]:
            with suppress(KeyError):
                self._observer.unschedule(self._watches.pop(gone))
        kept = len(self._watches)
        for new in wanted - self._watches.keys():
            with suppress(OSError):  # out of watches: the check before each decision still runs
                self._watches[new] = self._observer.schedule(
                    self, str(new[0]), event_filter=_CHANGES
                )
        return len(self._watches) > kept
