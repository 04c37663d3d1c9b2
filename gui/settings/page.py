"""The Settings page."""

from contextlib import suppress
from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtGui import QKeySequence, QShortcut, QShowEvent
from PySide6.QtWidgets import QApplication, QLineEdit

from dsh_guard.engine.home import Home
from dsh_guard.engine.limits import LIMITS
from dsh_guard.engine.phrases import GuardError, phrase
from dsh_guard.engine.settings.schema import (
    CURRENCY,
    JUDGE_PROMPT,
    ON_LIMIT,
    OPTIONS,
    PRICES,
    PROJECTS,
    STEER_TEXT,
    Settings,
    key_of,
)
from dsh_guard.gui.models.background import in_background
from dsh_guard.gui.models.workspace import Workspace
from dsh_guard.gui.settings.card import Card
from dsh_guard.gui.settings.editors import value_words
from dsh_guard.gui.settings.field import Field
from dsh_guard.gui.settings.judge_test import JudgeTest
from dsh_guard.gui.settings.presets import PresetCard
from dsh_guard.gui.settings.table import TableEditor
from dsh_guard.gui.settings.undo import Undo
from dsh_guard.gui.widgets.basics import (
    Banner,
    Line,
    column,
    frame,
    heading,
    row,
    scrolling,
)
from dsh_guard.gui.widgets.page import Page
from dsh_guard.gui.widgets.words import exact, folder_names, joined, say, tr

SHOWN_PROBLEMS = 5
WIDEST = 920
LAYOUT_MS = 50
"""A card that has just opened must be laid out before its field can be scrolled to."""


class SettingsPage(Page):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._settings = workspace.settings
        self._home = workspace.home
        self._saves = 0
        self.problems = Banner("danger")
        self.warnings = Banner("warning")
        self.presets = PresetCard(workspace)
        self.cards = [
            Card(workspace, "main", phrase("Main limits"), partial(_limits_summary, "main")),
            Card(workspace, "budget", phrase("More limits"), partial(_limits_summary, "budget")),
            Card(workspace, "money", phrase("Currency and prices"), _money_summary),
            Card(workspace, "projects", phrase("Projects"), _projects_summary),
            Card(workspace, "reminders", phrase("Step reminders"), _reminders_summary),
            Card(
                workspace,
                "continue",
                phrase("Loop continue"),
                _continue_summary,
                JudgeTest(workspace),
            ),
        ]
        about = tr(
            "Changes are saved to {file}, and reach running turns at once.",
            file=str(workspace.home.settings),
        )
        self.cards[0].header.setChecked(True)
        self.search = QLineEdit(placeholderText=tr("Search settings"), clearButtonEnabled=True)
        self.search.setAccessibleName(tr("Search settings"))
        self.search.setFixedWidth(220)
        self.search.textChanged.connect(self._show_matches)
        QShortcut(QKeySequence.StandardKey.Find, self).activated.connect(self.search.setFocus)
        self._about, self._note = about, Line("muted")
        self._note.set_text(about)
        undo = Undo(workspace, self, self._is_typing)
        undo.undone.connect(self._show_undone)
        undo.refused.connect(self._show_matches)
        top = frame(
            column(row(heading(tr("Settings")), None, self.search, undo), self._note, spacing=4)
        )
        content = frame(
            column(self.problems, self.warnings, self.presets, *self.cards, None, spacing=10)
        )
        for part in (top, content):
            part.setMaximumWidth(WIDEST)
        self._area = scrolling(row(content, margins=(24, 0, 24, 16)))
        self.setLayout(column(row(top, margins=(24, 14, 24, 0)), self._area))
        self._settings.changed.connect(self._refresh)
        self._refresh()

    def save_edits(self) -> bool:
        for card in self.cards:
            card.save_edits()
        self._settings.wait()
        unsaved = [(card, field) for card in self.cards for field in card.unsaved()]
        if unsaved:
            self.search.clear()
            self._reveal(*unsaved[0])
        return not unsaved

    def showEvent(self, event: QShowEvent) -> None:
        in_background(self, partial(_seen, self._home), self._offer)

    def enter_price(self, model: str) -> None:
        card, field, editor = self._table(PRICES)
        self.search.clear()
        self._reveal(card, field)
        editor.edit_row(model)

    def _reveal(self, card: Card, field: Field) -> None:
        card.reveal(field)
        QTimer.singleShot(LAYOUT_MS, self, partial(self._area.ensureWidgetVisible, field))

    def _is_typing(self) -> bool:
        if self.search.hasFocus():
            return bool(self.search.text())
        focus = QApplication.focusWidget() or self
        return any(field.isAncestorOf(focus) for card in self.cards for field in card.unsaved())

    def _show_undone(self, keys: list[str], words: str) -> None:
        self.search.clear()
        self._note.set_text(words, "accent")
        for card in self.cards:
            for field in card.fields:
                if [field.option.key] == keys:
                    self._reveal(card, field)

    def _show_matches(self) -> None:
        text = self.search.text().strip()
        found = [self.presets.show_matches(text), *(card.show_matches(text) for card in self.cards)]
        self._note.set_text(self._about if any(found) else tr("No setting matches."), "muted")

    def _table(self, key: str) -> tuple[Card, Field, TableEditor]:
        pairs = ((card, field) for card in self.cards for field in card.fields)
        card, field = next(pair for pair in pairs if pair[1].option.key == key)
        assert isinstance(field.editor, TableEditor)
        return card, field, field.editor

    def _offer(self, seen: dict[str, list[str]]) -> None:
        for key, name in ((PRICES, "model"), (PROJECTS, "project")):
            self._table(key)[2].offer(seen.get(name, []))

    def _refresh(self) -> None:
        if len(self._settings.saves) > self._saves:
            self._note.set_text(self._about, "muted")
        self._saves = len(self._settings.saves)
        problems = self._settings.snapshot.problems
        blocking = [say(p["message"]) for p in problems if p["blocking"]][:SHOWN_PROBLEMS]
        if blocking:
            blocking.append(tr("Until this is corrected, the last good values stay in force."))
        self.problems.set_text("\n".join(blocking))
        about_a_key = [p for p in problems if p["key"]]  # dropped settings have their own banner
        self.warnings.set_text(
            "\n".join(
                [say(p["message"]) for p in about_a_key if not p["blocking"]][:SHOWN_PROBLEMS]
            )
        )


def _seen(home: Home) -> dict[str, list[str]]:
    from dsh_guard.engine.history import queries, store

    with suppress(GuardError):  # the History page says what is wrong
        if store.path(home).exists():
            with store.looked_at(home) as db:
                return queries.seen(db)
    return {}


def _money_summary(settings: Settings) -> str:
    budget = settings.budget
    own = tr("your prices for {models}", models=", ".join(budget.prices))
    currency = value_words(OPTIONS[CURRENCY], budget.currency)
    return joined(currency, own if budget.prices else tr("list prices"))


def _projects_summary(settings: Settings) -> str:
    return joined(*folder_names(settings.budget.projects).values()) or tr(
        "The same limits everywhere"
    )


def _limits_summary(card: str, settings: Settings) -> str:
    budget = settings.budget
    amounts = [
        say(limit.amount_words(cap, budget.currency, exact if limit.in_tokens else str))
        for name, limit in LIMITS.items()
        if (cap := budget.caps[name]) and OPTIONS[key_of(limit)].shown.card == card
    ]
    if card == "main":
        action = tr("At a limit: {action}", action=value_words(OPTIONS[ON_LIMIT], budget.on_limit))
        return joined(*amounts, "" if budget.limits_money else tr("no money limit"), action)
    has_token_limit = any(budget.caps[name] for name, limit in LIMITS.items() if limit.in_tokens)
    return joined(*amounts, "" if has_token_limit else tr("no token limit"))


def _reminders_summary(settings: Settings) -> str:
    budget = settings.budget
    cadence = tr(
        "after step {step}, then every {every}", step=budget.max_steps, every=budget.remind_every
    )
    return joined(tr("On") if budget.enabled else tr("Off"), cadence)


def _continue_summary(settings: Settings) -> str:
    loop = settings.loop
    built_in = (loop.judge_prompt, loop.steer_text) == (
        OPTIONS[JUDGE_PROMPT].default,
        OPTIONS[STEER_TEXT].default,
    )
    return joined(
        (tr("Dry run") if loop.dry_run else tr("On")) if loop.enabled else tr("Off"),
        tr("up to {count} steers a turn", count=loop.max_continuations),
        tr("built-in prompts") if built_in else tr("your own prompts"),
        loop.judge_model or "",
        tr("debug on") if loop.debug else "",
    )
