"""The table of past turns. The worker sorts and filters; rows arrive as they scroll into view."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QResizeEvent, QShortcut
from PySide6.QtWidgets import QLineEdit, QWidget

from dsh_guard.engine.history.queries import COLUMNS, Page, Row
from dsh_guard.engine.views.meters import cost_words
from dsh_guard.gui.history.detail import TurnDetail
from dsh_guard.gui.models.history import HistoryWorker
from dsh_guard.gui.models.workspace import Workspace
from dsh_guard.gui.widgets.basics import column, label, menu_button, row, show_text
from dsh_guard.gui.widgets.inputs import Picker
from dsh_guard.gui.widgets.table import Column, Table
from dsh_guard.gui.widgets.words import at_least, folder_name, isolated, moment, say, tr

NARROW = 820


def _columns(currency: Callable[[], str]) -> list[Column[Row]]:
    """In the order of `queries.COLUMNS`."""
    ends = {
        "completed": tr("Completed"),
        "blocked": tr("Blocked"),
        "aborted": tr("Cancelled"),
        "error": tr("Failed"),
        "max-tokens": tr("Cut off"),
        "interrupted": tr("Interrupted"),
    }

    def outcome(row: Row) -> str:
        if row["wrapped_up"]:
            return tr("Wrapped up")
        return tr("Stopped") if row["stopped"] else ends.get(row["end"], row["end"])

    return [
        Column(tr("Started"), lambda r: moment(r["started"]), "2000-00-00 00:00"),
        Column(tr("Project"), lambda r: folder_name(r["project"]), "my-project"),
        Column(tr("Title"), lambda r: ("↳ " if r["subagent"] else "") + isolated(r["title"])),
        Column(tr("Model"), lambda r: r["model"], "deepseek-v4-flash"),
        Column(tr("Steps"), lambda r: f"{r['steps']:,}", "0000", numeric=True),
        Column(tr("Calls"), lambda r: f"{r['calls']:,}", "0000", numeric=True),
        Column(
            tr("Tokens"),
            lambda r: at_least(r["tokens"], bool(r["unreported"])),
            tr("unknown"),
            numeric=True,
        ),
        Column(tr("Cost"), lambda r: _cost(r, currency()), "≈ $0.0000", numeric=True),
        Column(tr("Steers"), lambda r: str(r["steers"]), "00", numeric=True),
        Column(tr("Outcome"), outcome, tr("Wrapped up") + " "),
    ]


def _cost(row: Row, currency: str) -> str:
    amount, unpriced, approximate = row["cost"]
    if row["unreported"] and not (amount or unpriced):
        return tr("unknown")
    is_partial = bool(unpriced or row["unreported"])
    return ("≈ " if approximate and amount and not is_partial else "") + say(
        cost_words(amount, is_partial, currency)
    )


class TurnsTab(QWidget):
    def __init__(self, workspace: Workspace, worker: HistoryWorker) -> None:
        super().__init__()
        self._workspace = workspace
        self._worker = worker
        self._total = 0
        self._generation = 0
        self.search = QLineEdit(
            placeholderText=tr("Search titles, projects and models"), clearButtonEnabled=True
        )
        self.search.setAccessibleName(tr("Search"))
        self.search.textChanged.connect(self.reload)
        QShortcut(QKeySequence.StandardKey.Find, self).activated.connect(self.search.setFocus)
        self.outcome = Picker(
            {
                "all": tr("All turns"),
                "completed": tr("Completed"),
                "stopped": tr("Stopped or blocked"),
                "steered": tr("Steered"),
                "other": tr("Failed or cancelled"),
            },
        )
        self.outcome.setAccessibleName(tr("Outcome"))
        self.outcome.activated.connect(self.reload)
        self.count = label(tone="muted")
        self.table = Table(
            tr("Past turns"), _columns(lambda: workspace.settings.snapshot.settings.budget.currency)
        )
        self.table.setSelectionMode(Table.SelectionMode.SingleSelection)
        header = self.table.horizontalHeader()
        header.setSortIndicatorShown(True)
        header.setSortIndicator(0, Qt.SortOrder.DescendingOrder)
        header.sortIndicatorChanged.connect(self.reload)
        sort, menu = menu_button(tr("Sort"))  # the header cannot be reached by keyboard
        for index, found in enumerate(self.table.contents.columns):
            menu.addAction(found.title, partial(self._sort_by, index))
        self.table.selectionModel().selectionChanged.connect(self._open_selected)
        self.table.verticalScrollBar().valueChanged.connect(self._scrolled)
        self.detail = TurnDetail(workspace)
        self._empty = label(tone="muted", wrap=True)
        self._empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.table.viewport().setLayout(column(self._empty, margins=(60, 0, 60, 0)))
        filters = row(self.search, self.outcome, sort, self.count)
        self.setLayout(column(filters, self.table, self.detail, spacing=10, margins=(0, 12, 0, 0)))

    @property
    def is_in_use(self) -> bool:
        """Whether a reload would take away the user's place."""
        return bool(self.table.selected() or self.table.verticalScrollBar().value())

    def reload(self) -> None:
        self._generation += 1
        self._ask(0)

    def resizeEvent(self, event: QResizeEvent) -> None:
        for name in ("model", "calls", "steers"):  # an opened turn shows them
            self.table.setColumnHidden(COLUMNS.index(name), self.width() < NARROW)

    def _sort_by(self, index: int) -> None:
        header, order = self.table.horizontalHeader(), Qt.SortOrder
        again = (header.sortIndicatorSection(), header.sortIndicatorOrder()) == (
            index,
            order.DescendingOrder,
        )
        header.setSortIndicator(index, order.AscendingOrder if again else order.DescendingOrder)

    def _ask(self, offset: int) -> None:
        header = self.table.horizontalHeader()
        self._total = 0  # nothing more is fetched until this page has come
        self._worker.ask(
            "page",
            partial(self._show, self._generation, offset),
            search=self.search.text().strip(),
            outcome=self.outcome.currentData(),
            sort=COLUMNS[header.sortIndicatorSection()],
            descending=header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder,
            offset=offset,
            values=self._workspace.settings.snapshot.base.values,
        )

    def _show(self, generation: int, offset: int, page: Page) -> None:
        if generation != self._generation:
            return
        if offset:
            known = {found["id"] for found in self.table.contents.rows}
            self.table.contents.extend(
                [found for found in page["rows"] if found["id"] not in known]
            )
        else:
            self.table.contents.replace(page["rows"])
            self.table.scrollToTop()
            self.detail.show_detail(None)
        self._total = page["total"]
        self.count.setText(tr("Turns: {count:,}", count=self._total))
        filtered = self.search.text() or self.outcome.currentIndex()
        empty = (
            tr("No turn matches.")
            if filtered
            else tr("No turns yet. They appear here as dsh finishes them.")
        )
        show_text(self._empty, "" if self._total else empty)

    def _scrolled(self, position: int) -> None:
        loaded = len(self.table.contents.rows)
        if loaded < self._total and position > self.table.verticalScrollBar().maximum() - 50:
            self._ask(loaded)

    def _open_selected(self) -> None:
        for found in self.table.selected():
            self._worker.ask("detail", self.detail.show_detail, row=found["id"])
