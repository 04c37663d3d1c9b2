"""The Settings page."""

from contextlib import suppress
from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtGui import QShowEvent

from dsh_guard.engine.home import Home
from dsh_guard.engine.limits import IN_MONEY, LIMITS
from dsh_guard.engine.phrases import GuardError
from dsh_guard.engine.settings.schema import (
    JUDGE_PROMPT,
    ON_LIMIT,
    OPTIONS,
    PRICES,
    PROJECTS,
    STEER_TEXT,
    Settings,
)
from dsh_guard.gui.models.background import in_background
from dsh_guard.gui.models.workspace import Workspace
from dsh_guard.gui.settings.card import Card
from dsh_guard.gui.settings.editors import value_words
from dsh_guard.gui.settings.field import Field
from dsh_guard.gui.settings.judge_test import JudgeTest
from dsh_guard.gui.settings.presets import PresetCard
from dsh_guard.gui.settings.table import TableEditor
from dsh_guard.gui.widgets.basics import (
    PAGE_MARGINS,
    Banner,
    column,
    frame,
    heading,
    label,
    row,
    scrolling,
)
from dsh_guard.gui.widgets.page import Page
from dsh_guard.gui.widgets.words import exact, folder_name, joined, say, tr

SHOWN_PROBLEMS = 5
WIDEST = 920
LAYOUT_MS = 50
"""A card that has just opened must be laid out before its field can be scrolled to."""


class SettingsPage(Page):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._settings = workspace.settings
        self._home = workspace.home
        self.problems = Banner("danger")
        self.warnings = Banner("warning")
        self.presets = PresetCard(workspace)
        self.cards = [
            Card(workspace, "budget", tr("Turn budget"), _budget_summary),
            Card(workspace, "money", tr("Money"), _money_summary),
            Card(workspace, "projects", tr("Projects"), _projects_summary),
            Card(workspace, "reminders", tr("Step reminders"), _reminders_summary),
            Card(
                workspace, "continue", tr("Loop continue"), _continue_summary, JudgeTest(workspace)
            ),
        ]
        about = tr(
            "Changes are saved to {file}, and reach running turns at once.",
            file=str(workspace.home.settings),
        )
        top = column(heading(tr("Settings")), label(about, "muted", wrap=True), spacing=4)
        content = frame(
            column(top, self.problems, self.warnings, self.presets, *self.cards, None, spacing=12)
        )
        content.setMaximumWidth(WIDEST)
        centred = row(content, margins=PAGE_MARGINS)
        self._area = scrolling(centred)
        self.setLayout(column(self._area))
        self._settings.changed.connect(self._refresh)
        self._refresh()

    def save_edits(self) -> bool:
        for card in self.cards:
            card.save_edits()
        self._settings.wait()
        unsaved = [(card, field) for card in self.cards for field in card.unsaved()]
        if unsaved:
            card, field = unsaved[0]
            card.reveal(field)
            QTimer.singleShot(LAYOUT_MS, self, lambda: self._area.ensureWidgetVisible(field))
        return not unsaved

    def showEvent(self, event: QShowEvent) -> None:
        in_background(self, partial(_seen, self._home), self._offer)

    def enter_price(self, model: str) -> None:
        card, field, editor = self._table(PRICES)
        card.reveal(field)
        editor.edit_row(model)
        QTimer.singleShot(LAYOUT_MS, self, lambda: self._area.ensureWidgetVisible(field))

    def _table(self, key: str) -> tuple[Card, Field, TableEditor]:
        pairs = ((card, field) for card in self.cards for field in card.fields)
        card, field = next(pair for pair in pairs if pair[1].option.key == key)
        assert isinstance(field.editor, TableEditor)
        return card, field, field.editor

    def _offer(self, seen: dict[str, list[str]]) -> None:
        for key, name in ((PRICES, "model"), (PROJECTS, "project")):
            self._table(key)[2].offer(seen.get(name, []))

    def _refresh(self) -> None:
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
    caps = [
        say(limit.amount_words(cap, budget.currency))
        for limit in IN_MONEY
        if (cap := budget.caps[limit.name])
    ]
    own = tr("your prices for {models}", models=", ".join(budget.prices))
    return joined(*caps or [tr("No money limit")], own if budget.prices else tr("list prices"))


def _projects_summary(settings: Settings) -> str:
    return joined(*map(folder_name, settings.budget.projects)) or tr("The same limits everywhere")


def _budget_summary(settings: Settings) -> str:
    budget = settings.budget
    amounts = [
        say(limit.amount_words(cap, budget.currency, exact if limit.in_tokens else str))
        for name, limit in LIMITS.items()
        if (cap := budget.caps[name]) and not limit.in_money
    ]
    has_token_limit = any(budget.caps[name] for name, limit in LIMITS.items() if limit.in_tokens)
    return joined(
        *amounts,
        "" if has_token_limit else tr("no token limit"),
        tr("At a limit: {action}", action=value_words(OPTIONS[ON_LIMIT], budget.on_limit)),
    )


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
