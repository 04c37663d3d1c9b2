"""The saved steer text against a draft, tried on the real model at past endings."""

import time
from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QDialog, QWidget

from dsh_guard.engine.history.queries import SteerRecord
from dsh_guard.engine.lab import steering
from dsh_guard.engine.lab.comparison import Pair, Result
from dsh_guard.engine.settings.schema import STEER_TEXT
from dsh_guard.gui.lab import results
from dsh_guard.gui.lab.comparing import Comparing
from dsh_guard.gui.lab.models import Models
from dsh_guard.gui.lab.shelf import Shelf
from dsh_guard.gui.live.words import cost_of
from dsh_guard.gui.models.history import HistoryWorker
from dsh_guard.gui.models.workspace import Workspace
from dsh_guard.gui.widgets.basics import Banner, button, choose, column, label, row
from dsh_guard.gui.widgets.table import Column, Table
from dsh_guard.gui.widgets.words import at_least, joined, tr

AT_ONCE = 2


class SteerTab(Comparing):
    wants_endings = Signal()

    def __init__(
        self, workspace: Workspace, shelf: Shelf, models: Models, history: HistoryWorker
    ) -> None:
        outcomes = tr("acts"), tr("stays put")
        super().__init__(workspace, shelf, models, STEER_TEXT, AT_ONCE, outcomes)
        self._empty = Banner("accent", button(tr("Add from History"), self.wants_endings.emit))
        self._below.insertWidget(0, self._empty)
        self.runner.ended.connect(shelf.load)  # a log may turn out to have gone
        ask = partial(history.ask, "steer_records", self._show_records)
        self.editor.offer(button(tr("Past steers…"), lambda: ask()))

    def _pair(self) -> list[Pair]:
        saved = self._workspace.settings.snapshot.settings.loop.steer_text
        pairs = steering.pairs(self._shelf.cases, self._shelf.scenes, saved, self.editor.text())
        words = tr("A steer is tried at an ending whose dsh log still exists. The lab has none.")
        self._empty.set_text("" if pairs else words)
        return pairs

    def _usual(self) -> list[Pair]:
        return steering.sample(self.pairs)

    def _run_names(self, calls: str, selected_calls: str) -> tuple[str, str]:
        return (
            tr("Try a sample ({calls})…", calls=calls),
            tr("Try selected ({calls})…", calls=selected_calls),
        )

    def _score(self, side: int, ran: Sequence[Result]) -> list[str]:
        found = steering.score(ran)
        if not any(tried for _, tried in found.values()):
            return [tr("No labelled ending has been tried yet")]
        acts, stays, waits = (
            tr("{count} of {total}", count=right, total=tried) for right, tried in found.values()
        )
        return [
            tr("Should continue: acts on {share}", share=acts),
            tr("Finished: stays put on {share}", share=stays),
            tr("Questions: stays put on {share}", share=waits),
        ]

    def _remark(self) -> str:
        calls, _, cost = self._estimate(self._usual())
        scripted = tr("scripted model") if self._workspace.is_demo else ""
        return joined(scripted, tr("estimate: {cost}", cost=cost) if calls else "")

    def _sections(self, pair: Pair) -> list[results.Section]:
        return [
            *results.answers(pair, self.runner.verdicts),
            (tr("The model's last message"), pair.case.ending["text"]),
            (tr("Then, as a message from the user"), self.editor.text()),
        ]

    def _estimate(self, pairs: list[Pair]) -> tuple[int, str, str]:
        tariff = self._models.tariff(pair.saved.route for pair in pairs)
        calls, tokens, cost, unknown = steering.estimate(
            pairs, self._shelf.scenes, self.runner.verdicts, tariff, time.time()
        )
        money = cost_of(tariff.currency, cost.amount, cost.unpriced, unknown)
        return calls, at_least(tokens, bool(unknown)), money

    def _run(self, pairs: list[Pair]) -> None:
        calls, tokens, cost = self._estimate(pairs)
        question = tr(
            "Each call sends a whole conversation to the model that held it. No tool runs, and no "
            "session changes.\n\nCalls: {calls}\nTokens: {tokens}\nEstimated cost: {cost}\n\n"
            "Cache hits and short answers make it cheaper.",
            calls=calls,
            tokens=tokens,
            cost=cost,
        )
        choose(self, question, {tr("Start"): partial(super()._run, pairs)})

    def _show_records(self, records: list[SteerRecord]) -> None:
        PastSteers(self, records).open()


class PastSteers(QDialog):
    def __init__(self, parent: QWidget, records: list[SteerRecord]) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(tr("How each wording has fared"))
        self.resize(640, 320)
        columns: list[Column[SteerRecord]] = [
            Column(tr("Wording"), lambda record: record["text"]),
            Column(tr("Followed by a tool call"), _followed, "000 of 000", numeric=True),
        ]
        self.table = Table(self.windowTitle(), columns)
        self.table.contents.replace(records)
        about = (
            tr(
                "Counted over the turns in History. A tool call shows that the model went on, "
                "not that it should have."
            )
            if records
            else tr("No turn in History has been steered yet.")
        )
        below = row(label(about, "muted", wrap=True), button(tr("Close"), self.reject))
        self.setLayout(column(self.table, below, spacing=12, margins=(24, 20, 24, 20)))


def _followed(record: SteerRecord) -> str:
    return tr("{count} of {total}", count=record["followed"], total=record["steers"])
