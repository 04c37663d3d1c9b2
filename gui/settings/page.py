"""The Settings page."""

from PySide6.QtCore import QTimer

from dsh_guard.engine.limits import LIMITS
from dsh_guard.engine.phrases import filled
from dsh_guard.engine.settings.schema import JUDGE_PROMPT, ON_LIMIT, OPTIONS, STEER_TEXT, Settings
from dsh_guard.gui.models.workspace import Workspace
from dsh_guard.gui.settings.card import Card
from dsh_guard.gui.settings.editors import value_words
from dsh_guard.gui.settings.judge_test import JudgeTest
from dsh_guard.gui.settings.presets import PresetCard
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
from dsh_guard.gui.widgets.words import exact, joined, say, tr

SHOWN_PROBLEMS = 5
WIDEST = 920
LAYOUT_MS = 50
"""A card that has just opened must be laid out before its field can be scrolled to."""


class SettingsPage(Page):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._settings = workspace.settings
        self.problems = Banner("danger")
        self.warnings = Banner("warning")
        self.presets = PresetCard(workspace)
        self.cards = [
            Card(workspace, "budget", tr("Turn budget"), _budget_summary),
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


def _budget_summary(settings: Settings) -> str:
    budget = settings.budget
    amounts = [
        say(filled(limit.amount, amount=exact(cap) if limit.in_tokens else cap))
        for name, limit in LIMITS.items()
        if (cap := budget.caps[name])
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
