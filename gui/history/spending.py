"""Spending: cost by day, project and model, and the dearest tasks."""

from collections.abc import Callable, Sequence
from datetime import date, timedelta
from functools import partial
from operator import attrgetter, itemgetter

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from dsh_guard.engine import amounts
from dsh_guard.engine.history.past import Summary
from dsh_guard.engine.history.spending import Share, Spending
from dsh_guard.gui.history.filters import Filters
from dsh_guard.gui.history.plot import DayPlot
from dsh_guard.gui.history.tasks import cost_of
from dsh_guard.gui.live import words
from dsh_guard.gui.models.history import HistoryWorker
from dsh_guard.gui.models.workspace import Workspace
from dsh_guard.gui.widgets.basics import (
    column,
    frame,
    label,
    placeholder,
    row,
    scrolling,
    show_text,
)
from dsh_guard.gui.widgets.tree import Cell, Heading, Item, Tree
from dsh_guard.gui.widgets.words import at_least, folder_names, moment, tr

PLOTTED_DAYS = 366
SHOWN_SHARES = 100
SHOWN_ROWS = 5


class SpendingTab(QWidget):
    opened = Signal(object)
    """With the record of a task."""

    def __init__(self, workspace: Workspace, worker: HistoryWorker, parent: QWidget) -> None:
        super().__init__(parent)
        self._settings, self._worker = workspace.settings, worker
        self.filters = Filters(days=30)
        self.filters.changed.connect(self.reload)
        names = (
            tr("Estimated cost"),
            tr("Tokens"),
            tr("Tokens read from cache"),
            tr("Cost in peak hours"),
        )
        self.figures = [label("–", scale=1.4, bold=True) for _ in names]
        tiles = row()
        for name, figure in zip(names, self.figures, strict=True):
            inside = column(
                label(name, "muted", scale=0.9), figure, spacing=0, margins=(14, 8, 8, 8)
            )
            tiles.addWidget(frame(inside, "card"), 1)
        self.days, self._no_days = DayPlot(), placeholder()
        self._no_days.hide()
        cost = Heading(tr("Cost"), "≥ ¥0,000.00", numeric=True)
        share = Heading(tr("Share"), "100%", numeric=True)
        self.by_project = Tree(tr("Cost by project"), [Heading(tr("Project")), cost, share])
        self.by_model = Tree(tr("Cost by model"), [Heading(tr("Model")), cost, share])
        about = (
            Heading(tr("Started"), "00-00 00:00 "),
            Heading(tr("Project"), "my-long-project"),
        )
        self.dearest = Tree(tr("Dearest tasks"), [Heading(tr("Dearest tasks")), *about, cost])
        self.dearest.itemActivated.connect(self._open)
        body = column(
            self.filters,
            tiles,
            frame(column(self.days, self._no_days, margins=(14, 10, 14, 8)), "card"),
            row(self.by_project, self.by_model),
            self.dearest,
            margins=(0, 10, 0, 0),
        )
        body.setStretch(2, 1)
        self._area = scrolling(body, self)
        self.setLayout(column(self._area))
        self.dearest.currentItemChanged.connect(self._reveal)

    def reload(self) -> None:
        snapshot, wanted = self._settings.snapshot, self.filters.wanted()
        show = partial(self._show, snapshot.settings.budget.currency)
        self._worker.ask("spending", show, profiles=snapshot.by_profile(), wanted=wanted)

    def _reveal(self, item: Item | None) -> None:
        """The list is as tall as its rows, so it is the page that must scroll."""
        if item and (page := self._area.widget()):
            at = self.dearest.viewport().mapTo(page, self.dearest.visualItemRect(item).center())
            self._area.ensureVisible(0, at.y(), 0, 20)

    def _open(self, item: Item) -> None:
        self.opened.emit(item.value)

    def _show(self, currency: str, found: Spending) -> None:
        (total, unpriced, approximate), tokens = found["cost"], found["tokens"]
        unreported = found["unreported"]
        self.filters.offer(found["projects"], found["models"])
        figures = (
            words.cost_of(currency, total, unpriced, unreported, approximate),
            at_least(tokens, bool(unreported)),
            _percent(found["cache_reads"], tokens),
            _percent(found["at_peak"], total),
        )
        for shown, figure in zip(self.figures, figures, strict=True):
            shown.setText(figure)
        days = [
            (day, amount, words.cost_of(currency, amount, *lacking))
            for day, amount, *lacking in _every_day(found["days"])
        ]
        self.days.show_days(days, partial(amounts.shown, currency=currency))
        self.days.setVisible(bool(total))
        nothing = tr("Nothing was spent in this period.")
        if unpriced or unreported:
            nothing = tr("No cost is known for this period.")
        show_text(self._no_days, "" if total else nothing)

        folders = folder_names({*found["projects"], *(name for name, *_ in found["by_project"])})

        def share_cells(share: Share, name_of: Callable[[str], str]) -> list[Cell | str]:
            name, amount, *lacking = share
            return [
                Cell(name_of(name) or "–", share=amount / (total or 1)),
                words.cost_of(currency, amount, *lacking),
                _percent(amount, total) if amount else "",
            ]

        def task_cells(task: Summary) -> list[str]:
            title = words.task_title(task.task, task.title, task.request)
            folder = folders.get(task.project, task.project)
            return [title, moment(task.started), folder, cost_of(task, currency)]

        for tree, some, name_of in (
            (self.by_project, found["by_project"], folders.__getitem__),
            (self.by_model, found["by_model"], str),
        ):
            listed = [(one, share_cells(one, name_of)) for one in some[:SHOWN_SHARES]]
            tree.refill(listed, itemgetter(0))
        tasks = list(map(Summary._make, found["dearest"]))
        self.dearest.refill([(task, task_cells(task)) for task in tasks], attrgetter("task"))
        rows = min(max(len(found["by_project"]), len(found["by_model"]), 1), SHOWN_ROWS)
        for tree in (self.by_project, self.by_model, self.dearest):
            tree.setFixedHeight(
                tree.height_for(max(len(tasks), 1) if tree is self.dearest else rows)
            )


def _percent(part: int, whole: int) -> str:
    return f"{part / whole:.0%}" if whole else "–"


def _every_day(days: Sequence[Share]) -> list[Share]:
    """From the first to the last that has a cost, and at least a week."""
    spent = {day[0]: day for day in days}
    dates = [date.fromisoformat(day) for day in spent] or [date.today()]
    last = max(dates)
    count = min(max((last - min(dates)).days + 1, 7), PLOTTED_DAYS)
    every = (str(last - timedelta(back)) for back in reversed(range(count)))
    return [spent.get(day, (day, 0, 0, 0)) for day in every]
