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
        snapshot = self._settings.snapshot
        every = snapshot.base, *snapshot.profiles.values()
        if self._base != self.option.default and any(map(currency.amounts_in, every)):
            return self._commit(self.option.default)
        return super()._unset()

    def _commit(self, value: Value) -> None:
        base = self._settings.snapshot.base
        amounts = currency.amounts_in(base)
        profiles = currency.beyond_reach(base, self._settings.snapshot.profiles)
        if not (amounts or profiles):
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
        if profiles:
            kept = tr(
                "The amounts in the patch of profile {names} keep their numbers, and so change "
                "their worth. Correct them there.",
                names=", ".join(profiles),
            )
            lines += ["", kept]
        self._take_files_value()  # until the user has answered
        convert = partial(currency.converted, currency=str(value))
        choices = {tr("Convert"): lambda: self._write(value, convert)} if amounts else {}
        choices[tr("Keep the numbers")] = lambda: self._write(value, currency.amounts_in)
        return choose(self, "\n".join(lines).strip(), choices)
