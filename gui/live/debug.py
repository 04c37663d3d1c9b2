"""The recent evaluations of loop continue, also those from before `debug` was switched on."""

from PySide6.QtCore import QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from dsh_guard.engine.guards.judge import Evaluation
from dsh_guard.gui.models.turns import Turns
from dsh_guard.gui.widgets.basics import column, label, text_view
from dsh_guard.gui.widgets.words import joined, moment, say, tr

KEPT_LINES = 3000


class DebugLog(QWidget):
    def __init__(self, turns: Turns) -> None:
        super().__init__()
        self.view = text_view(tr("Evaluations"))
        self.view.setMaximumBlockCount(KEPT_LINES)
        self.view.setPlaceholderText(
            tr("Each time a turn ends or breaks off, what loop continue made of it appears here.")
        )
        self.setLayout(
            column(label(tr("Evaluations"), bold=True), self.view, margins=(24, 0, 24, 12))
        )
        turns.evaluated.connect(self._add)
        for evaluation in turns.evaluations:
            self._add(evaluation)

    def showEvent(self, event: QShowEvent) -> None:
        bar = self.view.verticalScrollBar()
        QTimer.singleShot(0, self, lambda: bar.setValue(bar.maximum()))  # once it has its height

    def _add(self, evaluation: Evaluation) -> None:
        where = tr("turn {turn}, step {step}", turn=evaluation["turn"], step=evaluation["step"])
        head, lines = (moment(evaluation["time"]), evaluation["title"], where), []
        if call := evaluation["call"]:
            to = tr("Sent to {provider} / {model}:", provider=call["provider"], model=call["model"])
            lines.append(joined(*head, to))
            lines += [f"    {line}" for line in call["input"].splitlines() if line]
        if (verdict := evaluation["verdict"]) and not verdict["failed"]:
            lines.append(tr("Raw answer: {answer}", answer=verdict["answer"]))
        lines.append(joined(*head, say(evaluation["words"])))  # last, as the log shows its end
        self.view.appendPlainText("\n".join([*lines, ""]))
