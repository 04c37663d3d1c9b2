"""What if: try limits on past turns, then apply them."""

from functools import cached_property, partial
from operator import attrgetter

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from dsh_guard.engine import amounts
from dsh_guard.engine.history import analysis
from dsh_guard.engine.history.analysis import Overview, Spread, Tokens, WhatIf
from dsh_guard.engine.history.past import Summary
from dsh_guard.engine.limits import LIMITS, Scope
from dsh_guard.engine.phrases import GuardError
from dsh_guard.engine.settings.kinds import Value
from dsh_guard.engine.settings.schema import OPTIONS, STEPS, Values, cap_of, key_of
from dsh_guard.engine.views.tasks import opening_turn
from dsh_guard.gui.history.limit_rows import BY_KEY, LimitRows
from dsh_guard.gui.history.plot import SpreadPlot
from dsh_guard.gui.history.tasks import turn_title_of
from dsh_guard.gui.live import words
from dsh_guard.gui.models.history import HistoryWorker
from dsh_guard.gui.models.workspace import Workspace
from dsh_guard.gui.settings.editors import value_words
from dsh_guard.gui.widgets.basics import (
    Line,
    button,
    column,
    frame,
    label,
    placeholder,
    row,
    scrolling,
    show_text,
    tab_after,
)
from dsh_guard.gui.widgets.tree import NARROW, Heading, Item, Tree
from dsh_guard.gui.widgets.words import compact, folder_names, joined, moment, say, tr

_COUNTING = [f"turn-budget.{name}" for name in ("wrapUp", "countCacheReads", "includeSubagents")]
LISTED_ROWS = 6


class WhatIfTab(QWidget):
    opened = Signal(object)
    """With the record of a turn."""

    def __init__(self, workspace: Workspace, worker: HistoryWorker, parent: QWidget) -> None:
        super().__init__(parent)
        self._workspace = workspace
        self._worker = worker
        self._tried: Values = {}
        """The limits that the user has moved. The others follow the settings."""
        self._tried_in = self._currency
        self._shown: Values = {}
        self._spreads: dict[str, Spread] = {}
        self._suggestion: dict[str, int] = {}
        self._plotted = STEPS
        self._inside = column()
        self._card = frame(self._inside, "card")
        self.plot = SpreadPlot()
        self.plot.dragged.connect(self._dragged)
        self.headline, self.detail, self.tokens = Line(scale=1.2, bold=True), Line(), Line("muted")
        self._longest = label(tone="muted", scale=0.9, wrap=True)
        self.advice = label(wrap=True)
        self._notes = label(tone="muted", scale=0.9, wrap=True)
        self._error = label(tone="danger", wrap=True)
        self._apply = button(tr("Apply these limits"), self._save, "primary")
        self._revert = button(tr("Back to saved"), self._forget)
        self._suggest = button(tr("Try the suggestion"), self._try_suggestion)
        self.stopped = Tree(
            tr("Newest tasks that would be stopped"),
            [
                Heading(tr("Newest tasks that would be stopped")),
                Heading(tr("Started"), "00-00 00:00 ", shown_from=NARROW),
                Heading(tr("Stopped by")),
                Heading(tr("At step"), "000", numeric=True),
                Heading(tr("Steps"), "0,000", numeric=True),
                Heading(tr("Outcome"), words.widest_state(self.fontMetrics())),
            ],
        )
        self.stopped.setMinimumHeight(self.stopped.height_for(LISTED_ROWS))
        self.stopped.itemActivated.connect(self._open)
        suggestion = row(self._suggest, None)
        self._no_plot = placeholder(tr("Counting…"))
        below = self._longest, self.advice, suggestion
        beside = column(self._no_plot, self.plot, *below, margins=(14, 10, 14, 10))
        beside.setStretch(0, 1)
        panels = row(self._card, frame(beside, "card"))
        panels.setStretch(1, 1)
        body = column(panels, self._error, self.stopped, self._notes)
        body.setStretch(2, 1)
        body.addStretch()
        figures = row(column(self.detail, self.tokens, spacing=0), self._revert, self._apply)
        top = column(self.headline, figures, spacing=0)
        self.setLayout(layout := column(top, margins=(0, 10, 0, 0)))
        layout.addWidget(scrolling(body, self))
        for part in (self._error, self._suggest, self.plot):
            part.hide()
        workspace.settings.changed.connect(self._show_limits)

    @cached_property
    def limits(self) -> LimitRows:
        """Half of the tab's widgets, so it is built apart."""
        self._inside.addWidget(rows := LimitRows(self._card))
        tab_after(self._apply, rows)
        rows.chosen.connect(self.show_plot)
        rows.edited.connect(self._typed)
        return rows

    def reload(self) -> None:
        self._show_limits(afresh=True)
        self._worker.ask("overview", self._show_overview, profiles=self._profiles(), afresh=False)

    def show_plot(self, key: str) -> None:
        self._plotted = key = self._plotted if BY_KEY[key].is_switch else key
        limit, name = BY_KEY[key], self.limits.editors[key].name
        self.limits.names[key].setChecked(True)
        if (spread := self._spreads.get(limit.name)) is None:
            return
        figure = partial(limit.figure, currency=self._currency, count=compact)
        caption = {
            Scope.STREAK: tr("Tasks, by: {name}", name=name),
            Scope.TASK: tr("Tasks, by: {name}", name=name),
            Scope.SESSION: tr("Sessions, by: {name}", name=name),
            Scope.DAY: tr("Days, by: {name}", name=name),
        }.get(limit.scope, tr("Turns, by: {name}", name=name))
        self.plot.show_spread(caption, spread, figure, cap_of(limit, self._shown.get(key)))
        self.plot.setVisible(has_bars := any(spread["bins"]))
        how = tr(
            "The most so far: {most}. Drag in the plot to move the limit.",
            most=figure(spread["most"]),
        )
        show_text(self._longest, how if has_bars else "")
        show_text(self._no_plot, "" if has_bars else tr("Nothing to plot yet."))

    def _open(self, item: Item) -> None:
        self.opened.emit(item.value)

    def _profiles(self) -> dict[str, Values]:
        """A limit that is tried here would go to settings.yaml, which wins in every profile."""
        profiles = self._workspace.settings.snapshot.by_profile()
        return {name: values | self._tried for name, values in profiles.items()}

    def _show_overview(self, overview: Overview) -> None:
        self._spreads, self._suggestion = overview["spreads"], overview["suggestion"] or {}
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
        self.show_plot(self._plotted)

    def _show_limits(self, *, afresh: bool = False) -> None:
        if self._tried_in != self._currency:  # the same number would be another sum
            self._tried_in = self._currency
            self._tried = {key: self._tried[key] for key in self._tried if not BY_KEY[key].in_money}
        if not (afresh or self.isVisible()):
            return
        settings = self._workspace.settings
        self._tried = {
            key: value for key, value in self._tried.items() if value != settings.value(key)
        }
        for key, editor in self.limits.editors.items():
            value = self._tried.get(key, settings.value(key))
            # A reload must not disturb typing.
            if (self._shown.get(key, ...), editor.currency) != (value, self._currency):
                self._shown[key], editor.currency = value, self._currency
                editor.show_value(value)
        self.show_plot(self._plotted)
        self._apply.setEnabled(bool(self._tried) and self._error.isHidden())
        self._revert.setVisible(bool(self._tried))
        self.tokens.set_text(tr("Counting…"))
        self._worker.ask("what_if", self._show_result, profiles=self._profiles(), afresh=afresh)

    def _show_result(self, result: WhatIf) -> None:
        for key, limit in BY_KEY.items():
            count = result["by_limit"][limit.name]
            self.limits.counts[key].setText(f"{count:,}" if count or self._shown[key] else "")
        self._notes.setText("\n".join(filter(None, self._notes_on(result))))
        self._list(result)
        self.stopped.setVisible(bool(result["turns"]))
        if not result["turns"]:
            self.tokens.set_text("")
            self.headline.set_text(tr("No past turns yet"))
            self.detail.set_text(tr("Once dsh has run some turns, try limits on them here."))
            return
        self.headline.set_text(
            tr(
                "These limits would have stopped {stopped:,} of {turns:,} turns",
                stopped=result["stopped"],
                turns=result["turns"],
            )
        )
        completed = result["stopped_completed"]
        self.detail.set_text(tr("Of those, {count:,} had completed.", count=completed))
        self._show_tokens(None)

    def _list(self, result: WhatIf) -> None:
        names, rows = words.state_names(), []
        for found in result["newest"]:
            turn, ending = Summary._make(found["turn"]), found["ending"]
            title = words.task_title(turn.task, turn.title, turn.request)
            if turn.subagent or turn.turn > opening_turn(turn.task):
                which = turn_title_of(turn)
                title = which if turn.subagent else joined(which, title)
            cells = (
                title,
                moment(turn.started),
                say(found["reason"]),
                str(found["step"]),
                f"{turn.steps:,}",
            )
            rows.append((turn, (*cells, words.signed(ending, names[ending]))))
        self.stopped.refill(rows, attrgetter("task"))

    def _show_tokens(self, tokens: Tokens | None) -> None:
        if tokens is None:
            self.tokens.set_text(tr("Counting…"))
            self._worker.ask_when_idle("tokens", self._show_tokens)
            return
        past, total = compact(tokens["past"]), compact(tokens["total"])
        self.tokens.set_text(
            tr("{past} of {tokens} tokens were spent past them.", past=past, tokens=total)
        )
        self._prepare(is_done=False)

    def _prepare(self, is_done: bool) -> None:
        if not is_done and self.isVisible():
            self._worker.ask_when_idle("prepare", self._prepare)

    def _notes_on(self, result: WhatIf) -> list[str]:
        """All else that has a say in the count."""
        snapshot = self._workspace.settings.snapshot
        also = [
            f"{say(one.shown.label)}: {value_words(one, snapshot.base.values[one.key])}"
            for one in map(OPTIONS.__getitem__, _COUNTING)
        ]
        if projects := ", ".join(folder_names(snapshot.settings.budget.projects).values()):
            also.append(tr("the limits of projects {names}", names=projects))
        if profiles := ", ".join(snapshot.profiles):
            also.append(tr("the patches of profiles {names}", names=profiles))
        unknown = tr(
            "Turns with unknown tokens: {count:,}. They count for what was reported, and are left "
            "out of the token plot and its suggestion.",
            count=result["unreported"],
        )
        unpriced = tr(
            "Turns that used a model with no price: {count:,}. Money limits leave that part out.",
            count=result["unpriced"],
        )
        return [
            tr("Also applied, as saved: {settings}", settings=joined(*also)),
            tr("A turn that was stopped counts only as far as it got."),
            unknown * bool(result["unreported"]),
            unpriced * bool(result["unpriced"]),
        ]

    @property
    def _currency(self) -> str:
        """That in which the plots' costs were worked out."""
        return self._workspace.settings.snapshot.settings.budget.currency

    def _dragged(self, amount: int) -> None:
        key = self._plotted
        self._try(
            key, max(0.01, round(amounts.number(amount), 2)) if BY_KEY[key].in_money else amount
        )

    def _typed(self, key: str) -> None:
        try:
            value = self.limits.editors[key].parsed()
        except GuardError as error:
            show_text(self._error, f"{self.limits.editors[key].name}: {say(error.phrase)}")
            self._apply.setEnabled(False)
        else:
            if value != self._shown.get(key) or self._error.isVisible():
                self._try(key, value)

    def _try(self, key: str, value: Value) -> None:
        self._tried[key] = value
        self._error.hide()
        self._show_limits()
        self.show_plot(key)

    def _try_suggestion(self) -> None:
        self._tried |= {key_of(LIMITS[name]): amount for name, amount in self._suggestion.items()}
        self._show_limits()

    def _forget(self) -> None:
        self._tried, self._shown = {}, {}
        self._error.hide()
        self._show_limits()

    def _save(self) -> None:
        stated = self._workspace.settings.snapshot.stated_with(self._tried, self._currency)
        self._workspace.save(stated | self._tried)
