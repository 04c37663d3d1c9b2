"""Says what a suggestion will take, runs it, and shows how it did on cases that it never saw."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QDialog, QLayout, QProgressBar, QWidget

from dsh_guard.engine.lab import comparison, suggestion
from dsh_guard.engine.lab.suggestion import Suggestion
from dsh_guard.engine.phrases import GuardError
from dsh_guard.gui.lab import results
from dsh_guard.gui.lab.runner import Runner
from dsh_guard.gui.widgets.basics import Banner, button, column, label, row, show_text
from dsh_guard.gui.widgets.words import say, tr

WIDTH = 500


class SuggestDialog(QDialog):
    """It is not modal: a run takes minutes, and a turn may need an answer meanwhile."""

    suggested = Signal(str)

    def __init__(self, parent: QWidget, plan: Suggestion, runner: Runner, is_demo: bool) -> None:
        super().__init__(parent)
        self.setWindowTitle(tr("Suggest a prompt"))
        self._plan, self._runner = plan, runner
        self._steps = plan.steps(runner.verdicts)
        self._is_running = False
        self._made = 0
        scripted = Banner("accent")
        scripted.set_text(tr("Scripted: no real model writes or judges here.") if is_demo else "")
        self._about = label(wrap=True)
        self._about.setFixedWidth(WIDTH)
        self._state = label(tone="muted", wrap=True)
        self._bar = QProgressBar(textVisible=False, maximum=plan.most_calls)
        self._start = button(
            tr("Start (at most {count} calls)", count=plan.most_calls), self._begin, "primary"
        )
        self._close = button(tr("Cancel"), self.reject)
        self._body = column(
            scripted,
            self._about,
            self._bar,
            self._state,
            row(None, self._close, self._start),
            spacing=12,
            margins=(24, 20, 24, 20),
        )
        self._body.setSizeConstraint(QLayout.SizeConstraint.SetFixedSize)
        self.setLayout(self._body)
        self._bar.hide()
        self._about.setText(
            tr(
                "{model} rewrites the saved prompt from its mistakes on {studied} labelled cases, "
                "in up to {rounds} rounds. The best rewrite is then tested on {held} other cases, "
                "which the rewriting never sees. It replaces the draft, and nothing is applied.",
                model=plan.route["model"],
                studied=len(plan.studied),
                rounds=suggestion.ROUNDS,
                held=len(plan.held_out),
            )
        )
        show_text(self._state, "")
        if not (plan.studied and plan.held_out):
            self._end(tr("There are too few labelled cases. Label more endings first."))
        elif (own := sum(not case.is_example for case in plan.held_out)) < suggestion.FEWEST:
            words = tr(
                "Your own cases among those to test on: {count}. That is too few to tell whether "
                "it does better on your work. Label more endings for that.",
                count=own,
            )
            show_text(self._state, words, "warning")
        runner.progressed.connect(self._show_progress)
        runner.ended.connect(self._step_ended)

    def reject(self) -> None:
        if self._is_running:
            self._runner.cancel()
        super().reject()

    def _begin(self) -> None:
        self._is_running = True
        self._start.hide()
        self._bar.show()
        self._advance()

    def _show_progress(self) -> None:
        if not self._is_running:
            self._start.setEnabled(not self._runner.is_running)
            return
        plan, made = self._plan, self._made + self._runner.run.done
        self._bar.setValue(made)
        stage = tr("Round {round} of {rounds}", round=plan.round, rounds=suggestion.ROUNDS)
        if not plan.is_rewriting:
            stage = tr("Testing the rewrite") if plan.tested else tr("Finding the mistakes")
        show_text(
            self._state, tr("{stage} · calls so far: {count}", stage=stage, count=made), "muted"
        )

    def _step_ended(self, ran_its_course: bool) -> None:
        if self._is_running:
            run = self._runner.run
            self._made += run.done
            if ran_its_course and self._plan.survives(run):
                self._advance()
            elif ran_its_course and run.trouble and self._plan.has_rewrite:
                untested = tr("The best rewrite so far is now the draft, untested.")
                self._end(tr("{first} {more}", first=untested, more=run.trouble))
                self.suggested.emit(self._plan.prompt)
            else:
                self._end(say(run.trouble) if run.trouble else tr("Cancelled"))

    def _advance(self) -> None:
        try:
            trials = next(self._steps, None)
        except GuardError as error:
            return self._end(say(error.phrase))
        return self._show_finding() if trials is None else self._runner.start(trials)

    def _end(self, words: str, tone: str = "warning") -> None:
        self._is_running = False
        self._bar.hide()
        self._start.hide()
        self._close.setText(tr("Close"))
        show_text(self._state, words, tone)

    def _show_finding(self) -> None:
        plan, verdicts = self._plan, self._runner.verdicts
        self._about.setText(
            tr(
                "The suggestion is now the draft, after {calls} calls. On the {count} cases that "
                "the rewriting never saw:",
                calls=self._made,
                count=len(plan.tested),
            )
        )
        names = tr("Saved"), tr("Suggestion")
        for name, ran in zip(names, comparison.sides(plan.tested, verdicts), strict=True):
            scored = label("\n".join(results.score_lines(ran)), wrap=True)
            place = self._body.indexOf(self._bar)
            self._body.insertLayout(place, column(label(name, bold=True), scored, spacing=2))
        found = suggestion.finding(plan.tested, verdicts)
        reading, tone = {
            "better": (tr("It does better than chance would explain."), "good"),
            "worse": (tr("It does worse than chance would explain."), "danger"),
            "unclear": (tr("That is too few to tell it from chance."), "warning"),
        }[found.reading]
        counts = tr(
            "Of your own cases, it puts right {gained} and gets newly wrong {lost}.",
            gained=found.gained,
            lost=found.lost,
        )
        self._end(tr("{first} {more}", first=counts, more=reading), tone)
        self.suggested.emit(plan.prompt)
