"""Makes one real judge call with the saved settings, and shows how it went."""

from PySide6.QtWidgets import QFrame

from dsh_guard.engine.guards.judge import Route, Verdict, call_for
from dsh_guard.engine.lab.store import examples
from dsh_guard.engine.phrases import Phrase
from dsh_guard.engine.protocol.commands import FindRoute, Judge
from dsh_guard.gui.models.workspace import Workspace
from dsh_guard.gui.widgets.basics import button, column, label, row, show_text
from dsh_guard.gui.widgets.words import say, tr


class JudgeTest(QFrame):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.setObjectName("field")
        self._workspace = workspace
        self._route = ""
        self._button = button(tr("Test judge"), self._start)
        self.result = label(wrap=True)
        about = label(
            tr("Makes one real call through dsh, on an ending that promises a fix."),
            "muted",
            wrap=True,
        )
        self.setLayout(column(row(about, self._button), self.result, margins=(0, 10, 0, 10)))
        self.result.hide()

    def _start(self) -> None:
        self._button.setEnabled(False)
        show_text(self.result, tr("Asking…"), "muted")
        self._workspace.link.request(self, FindRoute(), self._call, self._fail)

    def _call(self, route: Route) -> None:
        loop = self._workspace.settings.snapshot.settings.loop
        call = call_for(examples()[0].ending, loop, route)
        self._route = f"{call['provider']} / {call['model']}"
        self._workspace.link.request(
            self, Judge(call, loop.judge_timeout_seconds, afresh=True), self._show, self._fail
        )

    def _show(self, verdict: Verdict) -> None:
        seconds = f"{verdict['seconds']:.1f}"
        words = tr(
            "{route} answered “{answer}” in {seconds} s.",
            route=self._route,
            answer=verdict["answer"][:300],
            seconds=seconds,
        )
        if cause := verdict["cause"]:
            words = f"{self._route + ':' if verdict['failed'] else words} {say(cause)}"
        elif verdict.get("without_temperature"):
            more = tr("This route refused a temperature, so it is asked without one.")
            words = tr("{first} {more}", first=words, more=more)
        self._button.setEnabled(True)
        show_text(self.result, words, "danger" if cause else "good")

    def _fail(self, cause: Phrase) -> None:
        self._button.setEnabled(True)
        show_text(self.result, say(cause), "danger")
