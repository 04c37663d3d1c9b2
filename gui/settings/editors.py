"""An editor for each kind of setting. Editors show and collect values; they never save."""

from decimal import Decimal

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from dsh_guard.engine import amounts
from dsh_guard.engine.phrases import GuardError
from dsh_guard.engine.settings import currency, kinds
from dsh_guard.engine.settings.kinds import Value
from dsh_guard.engine.settings.schema import JUDGE_PROMPT, Option
from dsh_guard.gui.widgets.basics import row
from dsh_guard.gui.widgets.inputs import LineBox, NumberBox, Picker, TextBox
from dsh_guard.gui.widgets.switch import Switch
from dsh_guard.gui.widgets.words import exact, say, tr


def choice_words(name: str) -> str:
    return {
        "block": tr("Stop the turn"),
        "ask": tr("Ask me"),
        "watch": tr("Only watch"),
        "USD": tr("$ US dollar"),
        "CNY": tr("¥ Yuan"),
    }[name]


def kind_words(kind: kinds.Kind, value: Value, currency: str = "") -> str:
    if isinstance(kind, kinds.Choice | kinds.Currency):
        return choice_words(str(value))
    if value is None or isinstance(value, bool):
        return tr("on") if value else tr("off")
    if isinstance(value, dict):
        return ", ".join(value) or tr("none")
    if isinstance(kind, kinds.TokenLimit) and isinstance(value, int):
        return exact(value)
    if isinstance(kind, kinds.Price):
        return amounts.SIGNS.get(currency, "") + f"{Decimal(str(value)):f}"
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def value_words(option: Option, value: Value, currency: str = "") -> str:
    return kind_words(option.kind, value, currency)


class Editor(QWidget):
    finished = Signal()
    """The user is done with a change: a click, a step, Enter, or leaving the field."""

    def __init__(self, option: Option) -> None:
        super().__init__()
        self.option = option
        self.name = say(option.shown.label)
        self.currency = "USD"

    @property
    def is_composing(self) -> bool:
        return False

    def parsed(self) -> Value:
        return self.option.kind.within(self.currency).parse(self.entered())

    def entered(self) -> object:
        """What the editor holds, not yet validated."""
        raise NotImplementedError

    def show_value(self, value: Value) -> None:
        raise NotImplementedError

    def _hold(self, main: QWidget, *before: QWidget) -> None:
        main.setAccessibleName(self.name)
        main.setAccessibleDescription(say(self.option.shown.help))
        self.setLayout(row(*before, main))


class SwitchEditor(Editor):
    def __init__(self, option: Option) -> None:
        super().__init__(option)
        self.switch = Switch(self.name)
        self.switch.clicked.connect(self.finished)
        self._hold(self.switch)

    def entered(self) -> object:
        return self.switch.isChecked()

    def show_value(self, value: Value) -> None:
        self.switch.setChecked(bool(value))


class ChoiceEditor(Editor):
    def __init__(self, option: Option, names: tuple[str, ...]) -> None:
        super().__init__(option)
        self.picker = Picker({name: value_words(option, name) for name in names})
        self.picker.activated.connect(self.finished)
        self._hold(self.picker)

    def entered(self) -> object:
        return self.picker.currentData()

    def show_value(self, value: Value) -> None:
        self.picker.setCurrentIndex(self.picker.findData(value))


class NumberEditor(Editor):
    """A limit also has a switch, which remembers the number while it is off."""

    def __init__(self, option: Option) -> None:
        super().__init__(option)
        self.box = NumberBox()
        self.box.finished.connect(self.finished)
        self.box.stepped.connect(self._step)
        self.switch: Switch | None = None
        self._last: tuple[Value, str] = None, ""
        """With the currency in which it was shown."""
        if isinstance(option.kind, kinds.Limit | kinds.MoneyLimit):
            self.switch = Switch(tr("Limit on: {name}", name=self.name))
            self.switch.clicked.connect(self._toggle)
        self._hold(self.box, *filter(None, [self.switch]))

    def entered(self) -> object:
        return self.box.text() if self.box.isEnabled() else None

    def show_value(self, value: Value) -> None:
        self._last = self._last if value is None else (value, self.currency)
        self.box.set_text(value_words(self.option, value, self.currency))
        self.box.setEnabled(value is not None)
        if self.switch:
            self.switch.setChecked(value is not None)

    def _toggle(self, on: bool) -> None:
        kind = self.option.kind
        assert isinstance(kind, kinds.Limit | kinds.MoneyLimit)
        usual = currency.usual(self.currency).get(self.option.key, kind.usual)
        last, shown_in = self._last
        if isinstance(kind, kinds.MoneyLimit) and shown_in != self.currency:
            last = None
        self.show_value((last or usual) if on else None)
        self.finished.emit()

    def _step(self, steps: int) -> None:
        kind = self.option.kind
        try:
            value = self.parsed()
            if isinstance(kind, kinds.MoneyLimit) and isinstance(value, int | float):
                self.show_value(kind.parse(round(value + steps, 6)))
            elif isinstance(value, float):
                self.show_value(kind.parse(round(value + steps / 10, 6)))
            elif isinstance(value, int):
                digits = len(str(value - (steps < 0)))  # so that 1M steps down to 990k
                stride = 10 ** (digits - 1) if isinstance(kind, kinds.TokenLimit) else 1
                self.show_value(kind.parse(value + steps * max(1, stride // 10)))
        except GuardError:
            pass  # the end of the range, or text that `finished` will have explained
        self.finished.emit()


class TextEditor(Editor):
    """A prompt, or a name on one line."""

    def __init__(self, option: Option) -> None:
        super().__init__(option)
        self.box: TextBox | LineBox
        if isinstance(option.kind, kinds.Prompt):
            self.box = TextBox()
            lines = 11 if option.key == JUDGE_PROMPT else 4
            self.box.setFixedHeight(self.fontMetrics().lineSpacing() * lines + 24)
        else:
            self.box = LineBox()
            self.box.setPlaceholderText(tr("Same as the conversation"))
            self.box.setFixedWidth(220)
        self.box.finished.connect(self.finished)
        self._hold(self.box)

    @property
    def is_composing(self) -> bool:
        return self.box.composing

    def entered(self) -> object:
        return self.box.text()

    def show_value(self, value: Value) -> None:
        self.box.set_text(str(value or ""))


def editor_for(option: Option) -> Editor:
    match option.kind:
        case kinds.Switch():
            return SwitchEditor(option)
        case kinds.Choice() | kinds.Currency():
            return ChoiceEditor(option, option.kind.names)
        case kinds.Prompt() | kinds.Name():
            return TextEditor(option)
    return NumberEditor(option)
