"""`doctor`, in the window."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QWidget

from dsh_guard.engine.dsh import doctor
from dsh_guard.engine.home import Home
from dsh_guard.gui.models.background import in_background
from dsh_guard.gui.widgets.basics import button, column, label, row, scrolling
from dsh_guard.gui.widgets.words import say, tr

_SIGNS = {"problem": ("■", "danger"), "warning": ("▲", "warning"), "ok": ("✓", "good")}


class DoctorDialog(QDialog):
    def __init__(self, home: Home, parent: QWidget) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(tr("Check set-up"))
        self.resize(620, 460)
        self._verdict = label(tr("Checking…"), scale=1.3, bold=True)
        self._list = column(spacing=10)
        close = row(None, button(tr("Close"), self.accept))
        findings = scrolling(column(self._list, None))
        findings.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        findings.setAccessibleName(tr("Findings"))
        self.setLayout(column(self._verdict, findings, close, spacing=14, margins=(24, 20, 24, 20)))
        in_background(self, partial(doctor.examine, home), self._show)

    def _show(self, findings: list[doctor.Finding]) -> None:
        count = sum(finding.level != "ok" for finding in findings)
        self._verdict.setText(
            tr("Needs attention: {count}", count=count) if count else tr("All is well")
        )
        for finding in sorted(findings, key=lambda found: list(_SIGNS).index(found.level)):
            sign = label(*_SIGNS[finding.level])
            sign.setFixedWidth(18)
            sign.setAlignment(Qt.AlignmentFlag.AlignTop)
            words = [label(say(finding.what), wrap=True)]
            words += [label(say(finding.fix), "muted", wrap=True)] if finding.fix else []
            for one in words:
                one.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
            self._list.addLayout(row(sign, column(*words, spacing=2)))
