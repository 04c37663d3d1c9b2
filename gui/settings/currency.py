"""The currency's field, which offers to convert the amounts that are set."""

from functools import partial

from dsh_guard.engine.settings import currency
from dsh_guard.engine.settings.kinds import Value
from dsh_guard.engine.settings.schema import OPTIONS, YUAN_PER_DOLLAR
from dsh_guard.gui.settings.editors import value_words
from dsh_guard.gui.settings.field import Field
from dsh_guard.gui.widgets.basics import choose
from dsh_guard.gui.widgets.words import say, tr


class CurrencyField(Field):
    def _unset(self) -> None:
        """Falling back on dollars is a switch like any other."""
        if self._base != self.option.default and currency.amounts_in(self._settings.snapshot.base):
            return self._commit(self.option.default)
        return super()._unset()

    def _commit(self, value: Value) -> None:
        base = self._settings.snapshot.base
        if not (amounts := currency.amounts_in(base)):
            return self._write(value)
        old, converted = self.editor.currency, currency.converted(base, str(value))
        rate = value_words(OPTIONS[YUAN_PER_DOLLAR], base.values[YUAN_PER_DOLLAR])
        lines = [tr("Convert your amounts, at {rate} yuan to the dollar?", rate=rate), ""]
        for key, was in amounts.items():
            option, change = OPTIONS[key], value_words(OPTIONS[key], was, old)[:80]
            if not isinstance(was, dict):
                change += f" → {value_words(option, converted[key], str(value))}"
            lines.append(tr("{key}: {problem}", key=say(option.shown.label), problem=change))
        self._take_files_value()  # until the user has answered
        choices = {
            tr("Convert"): lambda: self._write(
                value, partial(currency.converted, currency=str(value))
            ),
            tr("Keep the numbers"): lambda: self._write(value, currency.amounts_in),
        }
        return choose(self, "\n".join(lines), choices)
