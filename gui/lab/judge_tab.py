"""The saved judge against a draft of its prompt and its model, over the lab's cases."""

import time
from collections.abc import Sequence
from dataclasses import replace

from dsh_guard.engine.guards.judge import Route, setup_for, summary
from dsh_guard.engine.lab import comparison
from dsh_guard.engine.lab.comparison import Pair, Result
from dsh_guard.engine.lab.suggestion import Suggestion
from dsh_guard.engine.settings.schema import JUDGE_MODEL, JUDGE_PROMPT, JUDGE_PROVIDER, LoopContinue
from dsh_guard.gui.lab import results
from dsh_guard.gui.lab.comparing import Comparing
from dsh_guard.gui.lab.models import Models
from dsh_guard.gui.lab.shelf import Shelf
from dsh_guard.gui.lab.suggest import SuggestDialog
from dsh_guard.gui.live.words import cost_of
from dsh_guard.gui.models.workspace import Workspace
from dsh_guard.gui.settings.routes import RoutePicker
from dsh_guard.gui.widgets.basics import Line, button, row
from dsh_guard.gui.widgets.words import joined, tr

AT_ONCE = 4


class JudgeTab(Comparing):
    def __init__(self, workspace: Workspace, shelf: Shelf, models: Models) -> None:
        outcomes = tr("continue"), tr("finished")
        super().__init__(workspace, shelf, models, JUDGE_PROMPT, AT_ONCE, outcomes)
        self.case.setPlaceholderText(
            tr("Select a case to see what the judge receives, and what it answered.")
        )
        self._suggest = button(tr("Suggest a prompt…"), self._offer_suggestion)
        self._dialog: SuggestDialog | None = None
        self.editor.offer(self._suggest)
        self.picker = RoutePicker(workspace, self.editor.set_along)
        self.picker.setText(tr("Change model") + " ▾")
        self.picker.setProperty("tone", "link")
        self._routes = [Line("muted"), Line("muted")]
        self._routes[0].setFixedHeight(self.picker.sizeHint().height())
        self._routes[1].setFixedHeight(self.picker.sizeHint().height())
        self.editor.sides[0].insertWidget(0, self._routes[0])
        self.editor.sides[1].insertLayout(0, row(self._routes[1], self.picker))

    def _loops(self) -> tuple[LoopContinue, LoopContinue]:
        saved, along = self._workspace.settings.snapshot.settings.loop, self.editor.along
        draft = replace(saved, judge_prompt=self.editor.text())
        if along:
            provider, model = (str(along[key] or "") for key in (JUDGE_PROVIDER, JUDGE_MODEL))
            draft = replace(draft, judge_provider=provider or None, judge_model=model or None)
        return saved, draft

    def _pair(self) -> list[Pair]:
        return comparison.pairs(self._shelf.cases, *self._loops(), self._models.route)

    def _usual(self) -> list[Pair]:
        return self.pairs

    def _run_names(self, calls: str, selected_calls: str) -> tuple[str, str]:
        return (
            tr("Run all ({calls})", calls=calls),
            tr("Run selected ({calls})", calls=selected_calls),
        )

    def _score(self, side: int, ran: Sequence[Result]) -> list[str]:
        route: Route = setup_for(self._loops()[side], self._models.route)
        is_new = side and self.editor.along
        self._routes[side].set_text(
            joined(route["model"], route["provider"]) or tr("Same as the conversation"),
            "accent" if is_new else "muted",
        )
        lines = results.score_lines(ran) or [tr("No labelled case has been run yet")]
        tariff = self._models.tariff([route] if ran else [])
        if spent := comparison.expense(ran, route, tariff, time.time()):
            amount, unpriced, _ = spent.thousand or (0, 0, False)
            cost = cost_of(tariff.currency, amount, unpriced, not spent.thousand)
            seconds = f"{spent.seconds:.2f}"
            lines.append(tr("{seconds} s a call · 1,000 calls: {cost}", seconds=seconds, cost=cost))
        return lines

    def _remark(self) -> str:
        return tr("scripted judge") if self._workspace.is_demo else ""

    def _sections(self, pair: Pair) -> list[results.Section]:
        return [
            *results.answers(pair, self.runner.verdicts),
            (
                tr("After the prompt, the judge receives exactly this:"),
                summary(pair.case.ending, self._loops()[1]),
            ),
        ]

    def _show_results(self) -> None:
        self._suggest.setEnabled(self._models.has_dsh and not self.runner.is_running)
        super()._show_results()

    def _run(self, pairs: list[Pair]) -> None:
        self._models.keep_route()
        super()._run(pairs)

    def _offer_suggestion(self) -> None:
        if self._dialog:
            self._dialog.reject()
            self._dialog.deleteLater()
        self._models.keep_route()
        suggestion = Suggestion(self._shelf.cases, *self._loops(), self._models.route)
        self._dialog = SuggestDialog(self, suggestion, self.runner, self._workspace.is_demo)
        self._dialog.suggested.connect(self.editor.replace)
        self._dialog.show()
