"""Taking back a save, key by key, so that other edits to the file stay."""

from collections.abc import Callable
from typing import NamedTuple

from dsh_guard.engine.phrases import GuardError, phrase
from dsh_guard.engine.settings.currency import amounts_among
from dsh_guard.engine.settings.kinds import Value
from dsh_guard.engine.settings.schema import CURRENCY, OPTIONS, Values
from dsh_guard.engine.settings.store import SettingsStore, Snapshot


class Overtaken(GuardError):
    """The save can never be undone."""


class Save(NamedTuple):
    """What `settings.yaml` itself said, before and after. A key that it lacked is left out."""

    before: Values
    after: Values
    currency: Value
    """The one that the file's amounts were in after it."""

    @staticmethod
    def of(action: Callable[[SettingsStore], object], store: SettingsStore) -> "Save":
        """Carries `action` out."""
        before = store.load()
        action(store)
        after = store.load()
        has_mended = before.waiting and not after.waiting
        if has_mended and before.base.values[CURRENCY] != _currency(after):
            before = after  # nothing to undo: its last good amounts were in another currency
        return Save(_written(before, store), _written(after, store), _currency(after))

    @property
    def keys(self) -> list[str]:
        return [key for key in OPTIONS if self.before.get(key, ...) != self.after.get(key, ...)]

    def undo(self, store: SettingsStore) -> None:
        snapshot, keys = store.load(), self.keys
        now, back = _written(snapshot, store), {k: self.before[k] for k in keys if k in self.before}
        later = [key for key in keys if now.get(key, ...) != self.after.get(key, ...)]
        if CURRENCY in keys:  # an amount that came later would change its worth
            later += [
                k
                for k in amounts_among(snapshot.base.values | now)
                if now.get(k) != self.after.get(k)
            ]
        if amounts_among(back) and _currency(snapshot) != self.currency:
            later.append(CURRENCY)
        if later:
            raise Overtaken(phrase("Not undone: {key} has been changed since.", key=later[0]))
        store.save(back, [key for key in keys if key not in back])


def _written(snapshot: Snapshot, store: SettingsStore) -> Values:
    base = snapshot.base
    ours = (key for key, path in base.sources.items() if path == store.home.settings)
    return {key: base.values[key] for key in ours} | snapshot.waiting


def _currency(snapshot: Snapshot) -> Value:
    return (snapshot.base.values | snapshot.waiting)[CURRENCY]
