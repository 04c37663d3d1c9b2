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
        if self._base == self.option.default:
            super()._unset()
        elif currency.amounts_in(self._settings.snapshot.base):
            self._commit(self.option.default)
        elif warning := self._unconverted():
            choose(self, warning, {tr("Reset"): super()._unset})
        else:
            super()._unset()

    def _commit(self, value: Value) -> None:
        base, warning = self._settings.snapshot.base, self._unconverted()
        if not ((amounts := currency.amounts_in(base)) or warning):
            return self._write(value)
        old, converted = self.editor.currency, currency.converted(base, str(value))
        rate = value_words(OPTIONS[YUAN_PER_DOLLAR], base.values[YUAN_PER_DOLLAR])
        question = tr("Convert your amounts, at {rate} yuan to the dollar?", rate=rate)
        lines = [question, ""] if amounts else []
        for key, was in amounts.items():
            option, change = OPTIONS[key], value_words(OPTIONS[key], was, old)[:80]
            if not isinstance(was, dict):
                change += f" → {value_words(option, converted[key], str(value))}"
            lines.append(tr("{key}: {problem}", key=say(option.shown.label), problem=change))
        self._take_files_value()  # until the user has answered
        convert = partial(currency.converted, currency=str(value))
        choices = {tr("Convert"): lambda: self._write(value, convert)} if amounts else {}
        choices[tr("Keep the numbers")] = lambda: self._write(value, currency.amounts_in)
        return choose(self, "\n".join([*lines, "", warning]).strip(), choices)

    def _unconverted(self) -> str:
        snapshot = self._settings.snapshot
        if names := ", ".join(currency.beyond_reach(snapshot.base, snapshot.profiles)):
            return tr(
                "The amounts in the patch of profile {names} are not converted. Check them there.",
                names=names,
            )
        return ""
