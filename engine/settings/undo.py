"""Taking back a save, key by key, so that other edits to the file stay."""

from typing import NamedTuple

from dsh_guard.engine.phrases import GuardError, phrase
from dsh_guard.engine.settings import currency
from dsh_guard.engine.settings.schema import CURRENCY, OPTIONS, Values
from dsh_guard.engine.settings.store import SettingsStore


class Overtaken(GuardError):
    """The save can never be undone."""


class Save(NamedTuple):
    """What `settings.yaml` itself said, before and after. A key that it lacked is left out."""

    before: Values
    after: Values

    @property
    def keys(self) -> list[str]:
        return [key for key in OPTIONS if self.before.get(key, ...) != self.after.get(key, ...)]

    def undo(self, store: SettingsStore) -> None:
        now, keys = written(store), self.keys
        later = [key for key in keys if now.get(key, ...) != self.after.get(key, ...)]
        if CURRENCY in keys:  # an amount that came later would change its worth
            amounts = currency.amounts_in(store.load().base)
            later += [key for key in amounts if now.get(key) != self.after.get(key)]
        back = {key: self.before[key] for key in keys if key in self.before}
        usual = OPTIONS[CURRENCY].default
        if currency.amounts_among(back) and now.get(CURRENCY, usual) != self.after.get(
            CURRENCY, usual
        ):
            later.append(CURRENCY)
        if later:
            raise Overtaken(phrase("Not undone: {key} has been changed since.", key=later[0]))
        store.save(back, [key for key in keys if key not in back])


def written(store: SettingsStore) -> Values:
    base = store.load().base
    return {
        key: base.values[key] for key, path in base.sources.items() if path == store.home.settings
    }
