"""The table of past tasks. The worker sorts and filters; rows arrive as they scroll into view."""

from functools import cached_property, partial
from typing import Any, get_args

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QFontMetrics
from PySide6.QtWidgets import QLineEdit, QSplitter, QWidget

from dsh_guard.engine.events.usage import Usage
from dsh_guard.engine.history.past import Summary
from dsh_guard.engine.history.queries import Detail
from dsh_guard.engine.history.tasks import Filter, Page, tokens_of
from dsh_guard.engine.phrases import Phrase
from dsh_guard.engine.settings.schema import TurnBudget
from dsh_guard.engine.views.tasks import Ending, State
from dsh_guard.gui.history.filters import Filters, small_picker
from dsh_guard.gui.live import words
from dsh_guard.gui.live.detail import TaskDetail
from dsh_guard.gui.models.history import HistoryWorker, OnResult
from dsh_guard.gui.models.workspace import Workspace
from dsh_guard.gui.widgets.attention import Attention
from dsh_guard.gui.widgets.basics import (
    Line,
    button,
    column,
    keep_room,
    label,
    menu_button,
    placeholder,
    row,
    scrolling,
    show_text,
    tab_after,
)
from dsh_guard.gui.widgets.saving import path_to_save
from dsh_guard.gui.widgets.tree import NARROW, WIDE, Cell, Heading, Item, Tree
from dsh_guard.gui.widgets.words import (
    at_least,
    compact,
    folder_name,
    folder_names,
    joined,
    moment,
    token_split,
    tr,
)

SORTS = ("title", "started", "project", "model", "turns", "steps", "tokens", "amount", "ending")


def _headings(font: QFontMetrics) -> list[Heading]:
    """In the order of `SORTS`."""
    return [
        Heading(tr("Task")),
        Heading(tr("Started"), "00-00 00:00 "),
        Heading(tr("Project"), "my-project"),
        Heading(tr("Model"), "deepseek-v4-flash", shown_from=WIDE),
        Heading(tr("Turns"), "000", numeric=True, shown_from=NARROW),
        Heading(tr("Steps"), "0,000", numeric=True),
        Heading(tr("Tokens"), "≥ 00.0M", numeric=True, shown_from=NARROW),
        Heading(tr("Cost"), "≈ $0.0000", numeric=True),
        Heading(tr("Outcome"), words.widest_state(font)),
    ]


def cost_of(record: Summary, currency: str) -> str:
    partly = record.unpriced, record.unreported, record.approximate
    return words.cost_of(currency, record.amount, *partly)


class TasksTab(QWidget):
    def __init__(self, workspace: Workspace, worker: HistoryWorker, parent: QWidget) -> None:
        super().__init__(parent)
        self._workspace, self._worker = workspace, worker
        self._names = words.state_names()
        self._folders: dict[str, str] = {}
        self._total = self._generation = 0
        self._edition = ""
        """Stands for the turns and prices from which the rows were made."""
        self._currency = self._budget.currency
        self._sought: Summary | None = None
        """What another tab has opened, until its row has come."""
        self._only = ""
        """Its task, which the search box stands for until that is edited."""
        self.search = QLineEdit(
            placeholderText=tr("Search titles, requests, projects and models"),
            clearButtonEnabled=True,
        )
        self.search.setAccessibleName(tr("Search"))
        sort, menu = menu_button(tr("Sort"))  # the header cannot be reached by keyboard
        self._export = button(tr("Export…"), self._choose_file)
        self._export.setEnabled(False)
        endings = {name: title for name, title in self._names.items() if name in get_args(Ending)}
        self.ending = small_picker(
            tr("Outcome"),
            {"": tr("Any ending"), **endings, "steered": tr("Steered")},
        )
        self.filters = Filters(self.ending)
        self.totals = Line(bold=True)
        self._exported = label(tone="muted", wrap=True)
        self._exported.hide()
        self._refresh = button(tr("Refresh"), self.reload, "link")
        keep_room(self._refresh)
        self._refresh.hide()
        headings = _headings(self.fontMetrics())
        self.tree = Tree(tr("Past tasks"), headings, folds=True)
        self._attention = Attention(self.tree)
        self._attention.left.connect(self._left, Qt.ConnectionType.QueuedConnection)
        header = self.tree.header()
        header.setSectionsClickable(True)
        header.setSortIndicatorShown(True)
        header.setSortIndicator(SORTS.index("started"), Qt.SortOrder.DescendingOrder)
        for index, heading in enumerate(headings):
            menu.addAction(heading.title, partial(self._sort_by, index))
        self.search.textChanged.connect(self._search)
        for signal in (self.search.textChanged, self.filters.changed):
            signal.connect(self._exported.hide)
        for signal in (self.filters.changed, header.sortIndicatorChanged):
            signal.connect(self.reload)
        self.tree.itemSelectionChanged.connect(self._open_chosen)
        self.tree.itemExpanded.connect(self._unfold)
        self.tree.verticalScrollBar().valueChanged.connect(self._scrolled)
        self._empty = placeholder(wrap=True)
        self.tree.viewport().setLayout(column(self._empty, margins=(60, 0, 60, 0)))
        self._split = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False, handleWidth=10)
        self.tree.setMinimumHeight(self.tree.height_for(3))
        self._split.addWidget(self.tree)
        layout = column(
            row(self.search, sort, self._export),
            self.filters,
            row(self.totals, self._refresh),
            scrolling(column(self._split)),
            self._exported,
            spacing=6,
            margins=(0, 10, 0, 0),
        )
        layout.setStretch(3, 1)
        self.setLayout(layout)
        workspace.settings.changed.connect(self._follow_currency)

    @cached_property
    def detail(self) -> TaskDetail:
        (made := TaskDetail(self._workspace, "history")).hide()
        self._split.addWidget(made)
        tab_after(self.tree, made)
        self._split.setSizes([280, 620])
        return made

    @property
    def is_in_use(self) -> bool:
        """Whether a reload would take away the user's place."""
        is_open = self._sought or self.tree.chosen() or not self.detail.isHidden()
        is_unfolded = any(item.isExpanded() for item in self.tree.items())
        is_aimed_at = self._attention.is_here and self.tree.topLevelItemCount()
        return bool(is_open or is_unfolded or is_aimed_at or self.tree.verticalScrollBar().value())

    def catch_up(self) -> None:
        """While the list is in use, changed turns and prices wait behind a link."""
        if self.is_in_use:
            self._ask_about("edition", self._offer_refresh)
        else:
            self.reload()

    def _offer_refresh(self, edition: str) -> None:
        if edition == self._edition:
            self._refresh.hide()
        elif self.is_in_use:
            self._refresh.show()
        else:
            self.reload()

    def _follow_currency(self) -> None:
        """Even a list in use gives way, or its amounts would be shown under the new sign."""
        if self._currency != self._budget.currency:
            self._currency = self._budget.currency
            self.start_afresh()

    def start_afresh(self) -> None:
        """No old row is left to be opened while the new ones are on their way."""
        self.tree.clear()
        self.reload()

    def _left(self) -> None:
        if self._refresh.isVisible():
            self.catch_up()

    def reload(self) -> None:
        self._refresh.hide()
        self.detail.hide()
        self._generation, self._sought = self._generation + 1, None
        self._ask(0)

    def _search(self) -> None:
        self._only = ""
        self.reload()

    def find_and_open(self, record: Summary) -> None:
        for picker in (self.filters.period, self.filters.project, self.filters.model, self.ending):
            picker.setCurrentIndex(0)
        self.search.setText(words.task_title(record.task, record.title, record.request))
        self._only = record.task
        self.start_afresh()
        self.open(record)
        self._sought = record
        self.tree.setFocus()

    def open(self, record: Summary) -> None:
        self._sought = None
        self._worker.ask(
            "detail",
            partial(self._show_detail, self._generation, record),
            row=record.row,
            whole_task=record.turns > 1,
        )

    def export(self, path: str) -> None:
        def done(count: int) -> None:
            said = tr("Exported to {file}", file=path)
            show_text(self._exported, joined(said, tr("Tasks: {count:,}", count=count)), "muted")

        def failed(cause: Phrase) -> None:
            show_text(self._exported, tr("Not exported. {cause}", cause=cause), "danger")

        self._exported.hide()
        self._ask_about("export", done, on_failure=failed, path=path)

    @property
    def _budget(self) -> TurnBudget:
        return self._workspace.settings.snapshot.settings.budget

    def _unfinished(self) -> dict[str, State]:
        """History has only the ended turns of these."""
        tasks = self._workspace.turns.tasks
        return {name: task.state for name, task in tasks.items() if not task.has_ended}

    def _wanted(self) -> Filter:
        search, ending = "" if self._only else self.search.text().strip(), self.ending.currentData()
        return self.filters.wanted()._replace(search=search, ending=ending, task=self._only)

    def _ask_about(self, name: str, on_result: OnResult, **arguments: Any) -> None:
        profiles = self._workspace.settings.snapshot.by_profile()
        wanted = self._wanted()._replace(unfinished=list(self._unfinished()))
        self._worker.ask(name, on_result, profiles=profiles, wanted=wanted, **arguments)

    def _choose_file(self) -> None:
        if path := path_to_save(self, tr("Export…"), "tasks.csv", "CSV"):
            self.export(path)

    def _sort_by(self, index: int) -> None:
        header, order = self.tree.header(), Qt.SortOrder
        now = header.sortIndicatorSection(), header.sortIndicatorOrder()
        again = now == (index, order.DescendingOrder)
        header.setSortIndicator(index, order.AscendingOrder if again else order.DescendingOrder)

    def _ask(self, offset: int) -> None:
        header = self.tree.header()
        self._total = 0  # nothing more is fetched until this page has come
        self._ask_about(
            "page",
            partial(self._show, self._generation, offset),
            sort=SORTS[header.sortIndicatorSection()],
            descending=header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder,
            offset=offset,
        )

    def _show(self, generation: int, offset: int, answer: tuple[str, Page]) -> None:
        if generation != self._generation:
            return
        edition, page = answer
        if not offset:
            self.tree.clear()
            self._refresh.hide()
            self._edition, self._folders = edition, folder_names(page["projects"])
        tasks, unfinished = map(Summary._make, page["rows"]), self._unfinished()
        items = [
            self._item(
                one,
                words.task_title(one.task, one.title, one.request),
                unfinished.get(one.task, one.ending),
            )
            for one in tasks
        ]
        self.tree.addTopLevelItems(items)
        self._choose_sought(items)
        self.filters.offer(page["projects"], page["models"])
        totals = page["totals"]
        amount, unpriced, approximate = totals["cost"]
        self._total, unreported = totals["tasks"], totals["unreported"]
        self.totals.set_text(
            joined(
                tr("Tasks: {count:,}", count=self._total),
                tr("Turns: {count:,}", count=totals["turns"]),
                tr("Tokens: {count}", count=at_least(totals["tokens"], bool(unreported))),
                words.cost_of(self._currency, amount, unpriced, unreported, approximate),
            )
        )
        empty = tr("No task matches.")
        if self._wanted() == Filter():
            empty = tr("No tasks yet. They appear here as dsh finishes them.")
        show_text(self._empty, "" if self._total else empty)
        self._export.setEnabled(bool(self._total))

    def _choose_sought(self, items: list[Item]) -> None:
        for item in items:
            if (sought := self._sought) and (one := item.value).task == sought.task:
                if one.turns > 1 and sought.turns == 1:
                    item.setExpanded(True)
                elif not item.parent() or one.row == sought.row:
                    self.tree.setCurrentItem(item)

    def _folder_of(self, one: Summary) -> str:
        return self._folders.get(one.project) or folder_name(one.project)

    def _item(self, one: Summary, title: str, state: State) -> Item:
        tokens = tokens_of(one, self._budget.count_cache_reads)
        cells: list[Cell | str] = [title, moment(one.started), self._folder_of(one), one.model]
        cells += [f"{one.turns:,}", f"{one.steps:,}", at_least(tokens, bool(one.unreported))]
        ending = words.signed(state, self._names[state])
        item = self.tree.made(one, [*cells, cost_of(one, self._currency), ending])
        item.set_folds(one.turns > 1)
        return item

    def _unfold(self) -> None:
        """One row after another, since a waiting question gives way to the next."""

        def show(task: str, rows: list[list[object]]) -> None:
            for item in self._unfilled():
                if item.value.task == task:
                    turns = map(Summary._make, rows)
                    item.addChildren(
                        [self._item(turn, turn_title_of(turn), turn.ending) for turn in turns]
                    )
                    item.setExpanded(bool(rows))
                    self._choose_sought(item.items())
            self._unfold()

        if unfilled := self._unfilled():
            task = unfilled[0].value.task
            self._ask_about("turns", partial(show, task), task=task)

    def _unfilled(self) -> list[Item]:
        return [item for item in self.tree.items() if item.isExpanded() and not item.childCount()]

    def _scrolled(self, position: int) -> None:
        loaded = self.tree.topLevelItemCount()
        if position > self.tree.verticalScrollBar().maximum() - 30 and loaded < self._total:
            self._ask(loaded)

    def _open_chosen(self) -> None:
        if item := self.tree.chosen():
            self.open(item.value)

    def _show_detail(self, generation: int, record: Summary, found: Detail | None) -> None:
        if generation != self._generation:
            return
        if found:
            if record.task in self._unfinished():
                found["carry_on"] = None
            cost = cost_of(record, self._currency)
            if record.turns > 1:
                cost = tr("{cost} for all {count:,} turns", cost=cost, count=record.turns)
            self.detail.show_past(found, self._folder_of(record), [cost, *_tokens(found)])
        self.detail.setVisible(found is not None)
        QTimer.singleShot(0, self, self._reveal_chosen)  # once the detail has taken its room

    def _reveal_chosen(self) -> None:
        if item := self.tree.chosen():
            self.tree.scrollToItem(item)


def turn_title_of(turn: Summary) -> str:
    return words.turn_title(
        turn.turn, turn.title, is_subagent=turn.subagent, is_goal_round=turn.goal_round
    )


def _tokens(detail: Detail) -> list[str]:
    view, usage = detail["view"], detail["usage"]
    unknown = tr("tokens unknown for {count} of the steps", count=view["unreported"])
    if usage:
        amounts = {name: compact(count) for name, count in Usage(*usage)._asdict().items()}
        known = tr(
            "{input} input · {cache_read} cache read · {cache_write} cache write · {output} output",
            **amounts,
        )
    else:
        known = token_split(view["fresh"], view["cached"]) if view["fresh"] else ""
    return [unknown if view["unreported"] else "", known]
