"""The settings of one home: reading every layer, remembering what was last good, and saving."""

import hashlib
import json
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path

from dsh_guard.engine import files, records
from dsh_guard.engine.formats import Stored
from dsh_guard.engine.home import PATCH_NAME, Home
from dsh_guard.engine.limits import IN_MONEY
from dsh_guard.engine.phrases import GuardError, phrase
from dsh_guard.engine.readonly import readonly
from dsh_guard.engine.settings import document, layers, prompts, splice, takeover
from dsh_guard.engine.settings.currency import (
    amounts_among,
    require_plain_worth,
    warn_of_overruled,
    writes_amounts,
)
from dsh_guard.engine.settings.document import Document
from dsh_guard.engine.settings.dropped import Dropped
from dsh_guard.engine.settings.kinds import Kind, Value
from dsh_guard.engine.settings.layers import Layer, Problem, Resolved
from dsh_guard.engine.settings.lock import locked
from dsh_guard.engine.settings.schema import (
    CURRENCY,
    OPTIONS,
    PER_TURN_LIMITS,
    PRICES,
    PROJECTS,
    REMINDER_NUMBERS,
    REMINDERS_ON,
    SECTIONS,
    Place,
    Settings,
    Values,
    key_of,
    place_of,
    within,
)


@readonly
class Snapshot:
    """`base` leaves out profiles' patches; `profiles` has each profile that a patch changes."""

    base: Resolved
    profiles: Mapping[str, Resolved]
    problems: list[Problem]
    seen: Mapping[Path, files.Identity | None]
    dropped: Values
    """What was in force in a section that has since vanished from the file."""
    waiting: Values
    """What `settings.yaml` says in a section that an error keeps out of force."""

    def is_stale(self) -> bool:
        """A few `stat` calls: whether any file has changed since it was read."""
        return any(files.identity(path) != seen for path, seen in self.seen.items())

    def resolved(self, profile: str) -> Resolved:
        return self.profiles.get(profile, self.base)

    def enforces(self, profile: str) -> bool:
        return self.resolved(profile).settings.budget.enforces

    def enforces_anywhere(self, profile: str) -> bool:
        rows = self.resolved(profile).settings.budget.projects.values()
        return self.enforces(profile) or any(row.get("onLimit", "watch") != "watch" for row in rows)

    def by_profile(self) -> dict[str, Values]:
        """The values of each profile that has its own, and under "" those of the rest."""
        return {name: found.values for name, found in {"": self.base, **self.profiles}.items()}

    def pinned_by(self, key: str) -> Values:
        """What a card writes along with `key`. Left unstated, reminders follow their numbers."""
        if key in REMINDER_NUMBERS and REMINDERS_ON not in self.base.sources:
            return {REMINDERS_ON: self.base.values[REMINDERS_ON]}
        return {}

    def currency_of_new_amounts(self, local: str) -> str:
        """The `local` currency, until the settings name one or have an amount.

        A profile's amounts count too, since the currency that is then written overrules theirs.
        """
        in_use = {str(one[CURRENCY]) for one in self.by_profile().values() if amounts_among(one)}
        if CURRENCY in self.base.sources or len(in_use) > 1:
            return str(self.base.values[CURRENCY])
        return next(iter(in_use), local)

    def stated_with(self, changes: Values, local: str) -> Values:
        """What is written along with `changes`, so that their amounts keep their meaning."""
        if writes_amounts(changes, local) and CURRENCY not in self.base.sources:
            return {CURRENCY: self.currency_of_new_amounts(local)}
        return {}

    @property
    def has_error(self) -> bool:
        """Whether something that a file says is not in force."""
        return any(problem["blocking"] for problem in self.problems)

    @property
    def settings(self) -> Settings:
        return self.base.settings

    @cached_property
    def digest(self) -> str:
        """Equal for two readers exactly when they would guard alike."""
        values = [self.base.values, {name: found.values for name, found in self.profiles.items()}]
        return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()


class SettingsStore:
    """Safe to share between threads. `load` and `save` may wait for a lock or an editor."""

    def __init__(self, home: Home) -> None:
        self.home = home
        self._mutex = threading.RLock()
        self._record_path = records.LAST_GOOD.path(home)
        self._record_seen: files.Identity | None = None
        self._last_good: dict[str, Values] = {}
        self._dropped = Dropped({})
        self._handled: Stored = {}

    def load(self, *, recover: bool = True) -> Snapshot:
        """Without `recover` it waits for no lock, and reads a taken file where dsh put it."""
        with self._mutex:
            self._recall()
            dropped_before = self._dropped
            seen = {self.home.profiles: files.identity(self.home.profiles)}

            good_now: dict[str, Values] = {}

            def read(path: Path, interpret: Callable[[Document, Values], Layer]) -> Layer:
                good = self._last_good.get(self._name(path), {})
                try:
                    layer = interpret(self._settled(path, bool(good), seen, recover), good)
                except GuardError as error:
                    problem: Problem = {"message": error.phrase, "key": "", "blocking": True}
                    layer = Layer(path, problems=[problem], invalid=set(SECTIONS))
                if kept := layer.fall_back_on(good):
                    good_now[self._name(path)] = kept
                return layer

            by_profile = {
                folder.name: read(folder / PATCH_NAME, layers.patch_layer)
                for folder in self.home.profile_folders()
            }
            patch = read(self.home.patch, layers.patch_layer)
            user = read(self.home.settings, partial(self._user_layer, patch))
            base = layers.resolve([patch, user])
            profiles = {}
            for name, layer in by_profile.items():
                if layers.lifts_every_limit([layer, patch, user]):
                    layer.report(1, "turn-budget", layers.NO_LIMIT_LEFT)
                if (resolved := layers.resolve([layer, patch, user])).values != base.values:
                    profiles[name] = resolved
                warn_of_overruled(layer, resolved)
            warn_of_overruled(patch, base)
            every = [*by_profile.values(), patch, user]
            problems = [problem for layer in every for problem in layer.problems]
            if self._dropped.values:
                lost = phrase(
                    "{file} has lost settings of dsh-guard's, so they no longer apply. "
                    "`dsh-guard config restore` puts them back, or with --discard forgets them.",
                    file=str(self.home.settings),
                )
                problems.append({"message": lost, "key": "", "blocking": False})
            snapshot = Snapshot(base, profiles, problems, seen, self._dropped.values, user.waiting)
            if recover or not takeover.is_pending(self.home):
                self._last_good = good_now
                self._remember(snapshot)
            else:
                self._dropped = dropped_before
            return snapshot

    def save(self, changes: Mapping[str, object], unset: Iterable[str] = ()) -> Snapshot:
        """Write `changes` to `settings.yaml` and delete the `unset` keys, all or nothing."""
        places = {place_of(key): raw for key, raw in changes.items()}
        removed = [place_of(key) for key in unset]
        home = self.home
        with self._mutex:
            before = self.load().base.values
            currency = str(OPTIONS[CURRENCY].kind.parse(changes.get(CURRENCY, before[CURRENCY])))
            values = {place: place.kind(currency).parse(raw) for place, raw in places.items()}
            with locked(home, home.settings):
                while not self._write(values, removed, currency):
                    pass
            for option, inside in removed:  # or a near-miss key would keep the old value alive
                if not inside:
                    self._last_good.get(self._name(home.settings), {}).pop(option.key, None)
            return self.load()

    def restore(self, *, discard: bool = False) -> Snapshot:
        """Writes the dropped values again, or else stops offering them."""
        with self._mutex:
            base = self.load().base
            if not discard:
                return self.save(self._dropped.restored(base, self.home.settings))
            self._dropped = Dropped({})
            return self.load()

    def _write(self, values: Mapping[Place, Value], removed: list[Place], currency: str) -> bool:
        """False if an editor or dsh, which take no lock, came between the read and the write."""
        home = self.home
        good = self._last_good.get(self._name(home.settings), {})
        takeover.recover(home, good)
        was, link_was = files.identity(home.settings), files.identity(home.settings, follow=False)
        after = before = layers.require_mapping(document.read(home.settings))
        if takeover.is_pending(home):
            return False
        for place, value in values.items():
            after = _edited(after, place.path, place.kind(currency), value)
        for place in removed:
            after = splice.unset_key(after, place.path)
        keys = {place.option.key for place in (*values, *removed)}
        if keys & {*PER_TURN_LIMITS}:
            self._require_a_limit(after, good)
        if keys & {CURRENCY, PRICES, PROJECTS, *map(key_of, IN_MONEY)}:
            below = [self._good_layer(home.patch)]
            old, new = (layers.settings_layer(one, good, below) for one in (before, after))
            tables = {place.option.key for place in values if not place.inside}
            _require_no_error(old, new, tables & {PRICES, PROJECTS})
            require_plain_worth(below, good, old, new, values, currency)
        if after.text == before.text:
            return True
        if not files.replace_unless_changed(home.settings, after.encode(), was):
            return False
        if link_was and files.identity(home.imported, follow=False) == link_was:
            # dsh took the file in the instant before our rename, which put its sections back.
            takeover.recover(home, good)
            files.replace_file(home.settings, takeover.our_part(after, good).encode())
        return True

    def _user_layer(self, patch: Layer, found: Document, good: Values) -> Layer:
        layer = layers.settings_layer(found, good, [patch])
        for section in SECTIONS.keys() - (found.data or {}).keys():
            if gone := within(section, good):
                was = layers.resolve([patch, Layer(found.path, good)])
                self._dropped = self._dropped.plus(gone, was)
        self._dropped = self._dropped.without(layer.values)
        return layer

    def _require_a_limit(self, edited: Document, good: Values) -> None:
        shared = self._good_layer(self.home.patch)
        user = layers.settings_layer(edited, good, [shared])
        if user.asks_for_no_limit:
            raise GuardError(layers.NO_LIMIT_LEFT)
        for folder in self.home.profile_folders():
            if layers.lifts_every_limit([self._good_layer(folder / PATCH_NAME), shared, user]):
                raise GuardError(
                    phrase("That would leave profile {name} with no limit on.", name=folder.name)
                )

    def _good_layer(self, path: Path) -> Layer:
        return Layer(path, self._last_good.get(self._name(path), {}))

    def _settled(
        self, path: Path, had_values: bool, seen: dict[Path, files.Identity | None], recover: bool
    ) -> Document:
        """The file as it is once dsh has finished taking it, or an editor saving it."""
        deadline = time.monotonic() + document.EDITOR_SAVE_SECONDS
        is_settings = path == self.home.settings
        while True:
            seen[path] = files.identity(path)
            if is_settings:
                seen[self.home.imported] = files.identity(self.home.imported)
                if takeover.is_pending(self.home):
                    if recover and self._recovered():
                        continue
                    if not recover and not path.exists():
                        return document.read(self.home.imported)
            found = document.read(path)
            if files.identity(path) != seen[path]:
                continue
            if found.text or not had_values or time.monotonic() > deadline:
                return found
            time.sleep(0.01)

    def _recovered(self) -> bool:
        """A recovery that is held up fails the read only if there is no file to read instead."""
        path = self.home.settings
        try:
            with locked(self.home, path):
                takeover.recover(self.home, self._last_good.get(self._name(path), {}))
        except GuardError:
            if not path.exists():
                raise
            return False
        return True

    def _name(self, path: Path) -> str:
        return path.relative_to(self.home.path).as_posix()

    def _recall(self) -> None:
        """Take up the last good values that another process has recorded since we looked."""
        if (
            self._handled
            and self.home.path.is_dir()
            and not records.IMPORTED.path(self.home).exists()
        ):
            with suppress(GuardError, OSError):  # or an old `.imported` would pass for a new one
                self.home.make_guard_folder()
                records.IMPORTED.write(self.home, self._handled)
        if (found := files.identity(self._record_path)) != self._record_seen:
            self._record_seen = found
            # A record that is missing or damaged leaves what we remember.
            with suppress(GuardError, AttributeError, KeyError):
                stored = records.LAST_GOOD.read(self.home)
                self._last_good, self._dropped = (
                    {name: _valid(kept) for name, kept in stored["layers"].items()},
                    Dropped(_valid(stored.get("dropped", {})), str(stored.get("droppedIn", ""))),
                )

    def _remember(self, snapshot: Snapshot) -> None:
        self._handled = records.IMPORTED.read(self.home)
        watch_only = {name: not snapshot.enforces_anywhere(name) for name in snapshot.by_profile()}
        # The bridge reads `watchOnly` when it has no engine to ask.
        record: Stored = {
            "layers": self._last_good,
            "watchOnly": watch_only,
            "dropped": snapshot.dropped,
        }
        record |= {"droppedIn": self._dropped.currency} if self._dropped.currency else {}
        stored = records.LAST_GOOD.read(self.home)
        if record != stored and (stored or self._last_good or snapshot.dropped):
            with suppress(GuardError, OSError):  # in a read-only home, memory alone has to do
                self.home.make_guard_folder()
                with suppress(GuardError):
                    prompts.note_versions(self.home, snapshot.base.values)
                records.LAST_GOOD.write(self.home, record)
                self._record_seen = files.identity(self._record_path)


def _require_no_error(old: Layer, new: Layer, replaced: set[str]) -> None:
    """A new currency can be at odds with an amount's sign, and a new row be one too many.

    A table with an error is not `replaced`: the rows that it has gained would be lost unseen.
    """
    known = {problem["key"] for problem in old.problems if problem["blocking"]}
    faults = [problem for problem in old.problems if problem["key"] in replaced]
    for problem in faults + [problem for problem in new.problems if problem["key"] not in known]:
        if problem["blocking"]:
            raise GuardError(problem["message"])


def _edited(found: Document, path: splice.Path, kind: Kind, value: Value) -> Document:
    """Of a table, only the cells that differ are written."""
    old = splice.data_at(found, path)
    if not (isinstance(value, dict) and isinstance(old, dict)):
        return splice.set_key(found, path, value)
    for name, new in value.items():
        with suppress(GuardError):
            if name in old and kind.part(name).parse(old[name]) == new:
                continue
        found = _edited(found, (*path, name), kind.part(name), new)
    for name in old.keys() - value.keys():
        found = splice.unset_key(found, (*path, name))
    return found


def _valid(stored: Mapping[str, object]) -> Values:
    return {key: OPTIONS[key].kind.parse(raw) for key, raw in stored.items() if key in OPTIONS}
