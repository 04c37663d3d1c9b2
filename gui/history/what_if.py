"""What if: try limits on past turns, then apply them."""

from functools import partial

from PySide6.QtWidgets import QGridLayout, QWidget

from dsh_guard.engine import amounts
from dsh_guard.engine.history import analysis
from dsh_guard.engine.history.analysis import Overview, WhatIf
from dsh_guard.engine.limits import LIMITS, PER_TURN, PLOTTED, Scope
from dsh_guard.engine.phrases import GuardError
from dsh_guard.engine.settings import currency
from dsh_guard.engine.settings.kinds import Value
from dsh_guard.engine.settings.schema import OPTIONS, Values, cap_of, key_of
from dsh_guard.gui.history.plot import SpreadPlot
from dsh_guard.gui.models.history import HistoryWorker
from dsh_guard.gui.models.workspace import Workspace
from dsh_guard.gui.settings.editors import editor_for
from dsh_guard.gui.widgets.basics import button, column, frame, label, row, scrolling, show_text
from dsh_guard.gui.widgets.words import compact, joined, say, tr

_MEASURES = {key_of(limit): limit.name for limit in PLOTTED}
_SWITCHES = [key_of(limit) for limit in LIMITS.values() if limit.is_switch]


class WhatIfTab(QWidget):
    def __init__(self, workspace: Workspace, worker: HistoryWorker) -> None:
        super().__init__()
        self._workspace = workspace
        self._worker = worker
        self._tried: Values = {}
        """The limits that the user has moved. The others follow the settings."""
        self._shown: Values = {}
        self._suggestion: dict[str, int] = {}
        self.editors = {key: editor_for(OPTIONS[key]) for key in (*_MEASURES, *_SWITCHES)}
        self.plots = {
            key: SpreadPlot(self.editors[key].name, partial(self._figure, name))
            for key, name in _MEASURES.items()
        }
        self._longest = {key: label(tone="muted", scale=0.9) for key in _MEASURES}
        panels = QGridLayout()
        panels.setSpacing(10)
        for index, (key, editor) in enumerate(self.editors.items()):
            editor.finished.connect(partial(self._typed, key))
            title = column(label(editor.name, bold=True), spacing=0)
            if plot := self.plots.get(key):
                plot.dragged.connect(partial(self._dragged, key))
                title.addWidget(self._longest[key])
            else:
                title.addWidget(label(say(editor.option.shown.help), "muted", scale=0.9, wrap=True))
            panel = column(title, plot, row(editor, None), margins=(14, 12, 14, 12))
            panels.addWidget(frame(panel, "card"), *divmod(index, len(PER_TURN)))
            panels.setColumnStretch(index % len(PER_TURN), 1)
        self.headline = label(scale=1.2, bold=True, wrap=True)
        self.detail = label(tone="muted", wrap=True)
        self.advice = label(wrap=True)
        self._error = label(tone="danger", wrap=True)
        self._apply = button(tr("Apply these limits"), self._save, "primary")
        self._revert = button(tr("Back to saved"), self._forget)
        self._suggest = button(tr("Try the suggestion"), self._try_suggestion)
        result = column(self.headline, self.detail, spacing=2)
        top = row(result, self._revert, self._apply)
        top.setStretch(0, 1)
        how = tr(
            "Taller bars are more turns. Drag a line, or type a limit. A turn that was stopped "
            "counts only as far as it got."
        )
        suggestion = row(self.advice, self._suggest)
        layout = column(
            top,
            panels,
            self._error,
            label(how, "muted", scale=0.9, wrap=True),
            suggestion,
            None,
            spacing=10,
            margins=(0, 14, 0, 0),
        )
        layout.setStretch(1, 100)
        self.setLayout(column(scrolling(layout)))
        self._error.hide()
        workspace.settings.changed.connect(self._show_limits)

    def reload(self) -> None:
        self._worker.ask("overview", self._show_overview, profiles=self._profiles())

    def _profiles(self) -> dict[str, Values]:
        """A limit that is tried here would go to settings.yaml, which wins in every profile."""
        profiles = self._workspace.settings.snapshot.by_profile()
        return {name: values | self._tried for name, values in profiles.items()}

    def _show_overview(self, overview: Overview) -> None:
        for key, measure in _MEASURES.items():
            spread = overview["spreads"][measure]
            self.plots[key].show_spread(spread)
            most = self._figure(measure, spread["most"])
            self._longest[key].setText(
                {
                    Scope.TURN: tr("The most in one turn: {most}", most=most),
                    Scope.DAY: tr("The most in one day: {most}", most=most),
                }.get(LIMITS[measure].scope, tr("The most in one task: {most}", most=most))
            )
        self._suggestion = overview["suggestion"] or {}
        self._suggest.setVisible(bool(self._suggestion))
        if self._suggestion:
            amounts = [
                say(LIMITS[name].amount_words(amount, "", compact))
                for name, amount in self._suggestion.items()
            ]
            advice = tr(
                "Suggested: {limits}. That is what {percent}% of your {count:,} completed turns "
                "stayed within, plus {headroom}%, rounded up.",
                limits=joined(*amounts),
                percent=analysis.PERCENTILE,
                count=overview["completed"],
                headroom=analysis.HEADROOM_PERCENT,
            )
        else:
            advice = tr(
                "A suggestion needs {needed} completed turns, and you have {count}.",
                needed=analysis.FEWEST_FOR_SUGGESTION,
                count=overview["completed"],
            )
        self.advice.setText(advice)
        self._show_limits()

    def _show_limits(self) -> None:
        if not self.isVisible():
            return
        settings = self._workspace.settings
        self._tried = {
            key: value for key, value in self._tried.items() if value != settings.value(key)
        }
        for key, editor in self.editors.items():
            value = self._tried.get(key, settings.value(key))
            # A reload must not disturb typing.
            if (self._shown.get(key, ...), editor.currency) != (value, self._currency):
                self._shown[key], editor.currency = value, self._currency
                editor.show_value(value)
            if key in self.plots:
                self.plots[key].show_limit(cap_of(LIMITS[_MEASURES[key]], value))
        self._apply.setEnabled(bool(self._tried) and self._error.isHidden())
        self._revert.setVisible(bool(self._tried))
        self._worker.ask("what_if", self._show_result, profiles=self._profiles())

    def _show_result(self, result: WhatIf) -> None:
        if not result["turns"]:
            self.headline.setText(tr("No past turns yet"))
            self.detail.setText(
                tr(
                    "Once dsh has run some turns, drag a limit here to see what it would have "
                    "stopped."
                )
            )
            return
        self.headline.setText(
            tr(
                "These limits would have stopped {stopped:,} of {turns:,} turns",
                stopped=result["stopped"],
                turns=result["turns"],
            )
        )
        spent = tr(
            "{past} of {tokens} tokens were spent past them. Of the turns stopped, "
            "{completed:,} went on to complete.",
            past=compact(result["tokens_past"]),
            tokens=compact(result["tokens"]),
            completed=result["stopped_completed"],
        )
        unknown = tr(
            "Turns with unknown tokens: {count:,}. They count for what was reported, and are left "
            "out of the token plot and its suggestion.",
            count=result["unreported"],
        )
        unpriced = tr(
            "Turns that used a model with no price: {count:,}. Money limits leave that part out.",
            count=result["unpriced"],
        )
        notes = [unknown] * bool(result["unreported"]) + [unpriced] * bool(result["unpriced"])
        self.detail.setText("\n".join([spent, *notes]))

    @property
    def _currency(self) -> str:
        """That in which the plots' costs were worked out."""
        return self._workspace.settings.snapshot.settings.budget.currency

    def _figure(self, name: str, amount: int) -> str:
        return LIMITS[name].figure(amount, self._currency, compact)

    def _dragged(self, key: str, amount: int) -> None:
        in_money = LIMITS[_MEASURES[key]].in_money
        self._try(key, max(0.01, round(amounts.number(amount), 2)) if in_money else amount)

    def _typed(self, key: str) -> None:
        try:
            value = self.editors[key].parsed()
        except GuardError as error:
            show_text(self._error, f"{self.editors[key].name}: {say(error.phrase)}")
            self._apply.setEnabled(False)
        else:
            self._try(key, value)

    def _try(self, key: str, value: Value) -> None:
        self._tried[key] = value
        self._error.hide()
        self._show_limits()

    def _try_suggestion(self) -> None:
        self._tried = {
            key: self._suggestion[name]
            for key, name in _MEASURES.items()
            if name in self._suggestion
        }
        self._show_limits()

    def _forget(self) -> None:
        self._tried, self._shown = {}, {}
        self._error.hide()
        self._show_limits()

    def _save(self) -> None:
        base = self._workspace.settings.snapshot.base
        self._workspace.save(currency.stated_with(self._tried, base, self._currency) | self._tried)
