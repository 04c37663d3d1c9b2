"""Settings that another program has dropped from the file, kept until the user decides."""

from pathlib import Path
from typing import NamedTuple

from dsh_guard.engine.settings.currency import amounts_among, amounts_in, restated
from dsh_guard.engine.settings.layers import Resolved
from dsh_guard.engine.settings.schema import CURRENCY, Values


class Dropped(NamedTuple):
    values: Values
    currency: str = ""
    """That of the amounts among them, which the file may since have left. Empty if unknown."""

    def plus(self, gone: Values, was: Resolved) -> "Dropped":
        """`was` is what was in force until they went."""
        if not amounts_among(gone):
            return self._replace(values=self.values | gone)
        currency = str(was.values[CURRENCY])
        return Dropped(self._in(currency, was) | gone, currency)

    def without(self, stated: Values) -> "Dropped":
        values = {key: value for key, value in self.values.items() if key not in stated}
        return Dropped(values, self.currency if amounts_among(values) else "")

    def restored(self, base: Resolved, file: Path) -> Values:
        """What to write. Their currency comes back too, unless the file has new amounts."""
        currency = base.values[CURRENCY]
        if all(base.sources[key] != file for key in amounts_in(base)):
            currency = self.values.get(CURRENCY, currency)
        values = self._in(str(currency), base)
        return values | {CURRENCY: currency} if CURRENCY in values else values

    def _in(self, currency: str, base: Resolved) -> Values:
        return restated(self.values, self.currency or currency, currency, base)
