"""Taking back a save, key by key, so that other edits to the file stay."""

from typing import NamedTuple

from dsh_guard.engine.phrases import GuardError, phrase
from dsh_guard.engine.settings.schema import OPTIONS, Values
from dsh_guard.engine.settings.store import SettingsStore


class Save(NamedTuple):
    """What `settings.yaml` itself said, before and after. A key that it lacked is left out."""

    before: Values
    after: Values

    @property
    def keys(self) -> list[str]:
        return [key for key in OPTIONS if self.before.get(key, ...) != self.after.get(key, ...)]

    def undo(self, store: SettingsStore) -> None:
        now = written(store)
        for key in self.keys:
            if now.get(key, ...) != self.after.get(key, ...):
                raise GuardError(phrase("Not undone: {key} has been changed since.", key=key))
        back = {key: self.before[key] for key in self.keys if key in self.before}
        store.save(back, [key for key in self.keys if key not in back])


def written(store: SettingsStore) -> Values:
    base = store.load().base
    return {
        key: base.values[key] for key, path in base.sources.items() if path == store.home.settings
    }
