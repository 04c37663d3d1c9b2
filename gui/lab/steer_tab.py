"""The steer text: how the model sees a draft, and how each wording has fared."""

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from dsh_guard.engine.history.queries import SteerRecord
from dsh_guard.engine.lab.store import examples
from dsh_guard.engine.settings.schema import STEER_TEXT
from dsh_guard.gui.lab.draft import DraftEditor
from dsh_guard.gui.models.history import HistoryWorker
from dsh_guard.gui.models.workspace import Workspace
from dsh_guard.gui.widgets.basics import column, label, row, text_view
from dsh_guard.gui.widgets.table import Column, Table
from dsh_guard.gui.widgets.words import tr


class SteerTab(QWidget):
    def __init__(self, workspace: Workspace, history: HistoryWorker) -> None:
        super().__init__()
        self._history = history
        self.editor = DraftEditor(workspace, STEER_TEXT)
        self.preview = text_view(tr("As the model sees it"))
        self._example = examples()[0].ending["text"]
        columns: list[Column[SteerRecord]] = [
            Column(tr("Wording"), lambda record: record["text"]),
            Column(tr("Followed by a tool call"), _followed, "000 of 000 (100%)", numeric=True),
        ]
        self.table = Table(tr("How each wording has fared"), columns)
        self._about = label(tone="muted", wrap=True)
        below = row(
            column(label(tr("As the model sees it"), bold=True), self.preview, spacing=6),
            column(
                label(tr("How each wording has fared"), bold=True),
                self.table,
                self._about,
                spacing=6,
            ),
            spacing=12,
        )
        below.setStretch(0, 1)
        below.setStretch(1, 1)
        layout = column(self.editor, below, spacing=14, margins=(0, 12, 0, 0))
        layout.setStretch(0, 2)
        layout.setStretch(1, 3)
        self.setLayout(layout)
        self.editor.changed.connect(self._show_preview)
        self._show_preview()

    def showEvent(self, event: QShowEvent) -> None:
        self._history.ask("steer_records", self._show_records)

    def _show_preview(self) -> None:
        self.preview.setPlainText(f"[assistant]\n{self._example}\n\n[user]\n{self.editor.text()}")

    def _show_records(self, records: list[SteerRecord]) -> None:
        self.table.contents.replace(records)
        self._about.setText(
            tr(
                "Counted over the turns in History. A tool call shows that the model went on, "
                "not that it should have."
            )
            if records
            else tr("No turn in History has been steered yet.")
        )


def _followed(record: SteerRecord) -> str:
    percent = round(100 * record["followed"] / record["steers"])
    return tr(
        "{count} of {total} ({percent}%)",
        count=record["followed"],
        total=record["steers"],
        percent=percent,
    )
