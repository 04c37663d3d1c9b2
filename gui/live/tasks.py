"""The list of tasks, a row each, with their subagents and goal rounds folded under them."""

import time
from collections import Counter
from functools import partial

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from dsh_guard.engine.views.meters import currency_of, row_limit, task_cost_words
from dsh_guard.engine.views.shapes import MeterView
from dsh_guard.engine.views.tasks import LIVE_TASKS, LiveTask, State, key_of, state_of, task_of
from dsh_guard.gui.live import words
from dsh_guard.gui.live.readings import reading_of, tone_of
from dsh_guard.gui.models.turns import Turns
from dsh_guard.gui.widgets.attention import Attention
from dsh_guard.gui.widgets.basics import Line, button, column, keep_room, row
from dsh_guard.gui.widgets.tree import NARROW, Cell, Heading, Item, Tree
from dsh_guard.gui.widgets.words import folder_names, joined, moment, say, title_of, tr

SETTLE_MS = 100
"""After one rearrangement the next waits this long, so that a burst of turns costs few."""
DATES_MS = 60_000
"""How often ended rows are filled again, so that their times gain a date after midnight."""


class TaskList(QWidget):
    """While the pointer or the focus is in it, no row moves: a new task joins at the end.

    A top row's value is its task's name, and that of a row under it is its turn's key. Only rows in
    view are kept up: this thread's work delays the decisions of an embedded engine.
    """

    settled = Signal()
    """Tasks may have begun or ended, or the user's attention has left the list."""

    def __init__(self, turns: Turns) -> None:
        super().__init__()
        self.rows: dict[str, Item] = {}
        self.tasks: dict[str, LiveTask] = {}
        """Those of the rows, which may outlast the engine's memory of them."""
        self._turns = turns
        self._names = words.state_names()
        self._folders: dict[str, str] = {}
        self._shapes: dict[str, object] = {}
        self._unseen: set[object] = set()
        """Rows known to be out of view. One that has come since the view last moved is kept up."""
        self._is_due = False
        self.tree = Tree(
            tr("Tasks"),
            [
                Heading(tr("Task")),
                Heading(tr("Project"), "my-project", shown_from=NARROW),
                Heading(tr("State"), words.widest_state(self.fontMetrics())),
                Heading(tr("Fullest meter"), "Task cost ≥ ¥0.66 / ¥10.00"),
                Heading(tr("Cost"), "≥ $0.0000", numeric=True),
                Heading(tr("Now")),
            ],
            folds=True,
        )
        self.tree.setMinimumHeight(self.tree.height_for(2))
        self.tree.itemExpanded.connect(self._unfold)
        self.tree.view_moved.connect(self._catch_up)
        self.summary = Line("muted")
        self._update = button(tr("Update the order"), self._arrange, "link")
        keep_room(self._update)
        self._update.hide()
        self.setLayout(column(row(self.summary, self._update), self.tree, spacing=2))
        self._attention = Attention(self.tree)
        self._attention.left.connect(self._settle_soon)
        self._settling = QTimer(self, singleShot=True)
        self._settling.timeout.connect(self._settle)
        self._calendar = QTimer(self, interval=DATES_MS)
        self._calendar.timeout.connect(partial(self.tick, ended_too=True))
        self._calendar.start()
        turns.updated.connect(self._turn_changed)
        turns.task_changed.connect(self._show_task)

    def height_for(self, rows: int) -> int:
        return self._update.sizeHint().height() + 2 + self.tree.height_for(rows)

    def chosen_task(self) -> str | None:
        item = self.tree.chosen()
        top = item and (item.parent() or item)
        return top.value if isinstance(top, Item) else None

    def shown_rows(self) -> int:
        return sum(1 + item.childCount() * item.isExpanded() for item in self.rows.values())

    def tick(self, *, ended_too: bool = False) -> None:
        """Only the ages move with the clock; every figure is pushed."""
        for item in self.tree.in_view():
            if ended_too or (task := self.tasks.get(item.value)) is None or task.is_active:
                self._fill(item)

    def showEvent(self, event: QShowEvent) -> None:
        for name in self._turns.tasks | self.tasks:
            self._show_task(name)
        self._arrange()
        self._settle_soon()

    def _turn_changed(self, meter: MeterView, old: MeterView | None) -> None:
        name, was = task_of(meter), task_of(old or meter)
        if meter["end"]:  # it may be let go of before its row comes into view
            self._unseen -= {name, key_of(meter)}
        if was in self.rows and was not in self._turns.tasks:  # its only turn has changed task
            if name in self.rows:
                self._remove(was)
            else:
                self.rows[name] = self.rows.pop(was)
                self.rows[name].value = name
                self._forget(was)

    def _remove(self, name: str) -> None:
        self.tree.takeTopLevelItem(self.tree.indexOfTopLevelItem(self.rows.pop(name)))
        self._forget(name)

    def _forget(self, name: str) -> None:
        self._shapes.pop(name, None)
        self.tasks.pop(name, None)

    def _show_task(self, name: str) -> None:
        task = self._turns.tasks.get(name)
        if task and (name in self.rows or self.isVisible()):
            self.tasks[name] = task
        if not self.isVisible():
            return
        shape = task and (task.state, task.rank, len(task.turns))
        if shape != self._shapes.get(name):
            self._shapes[name] = shape
            self._settle_soon()
        if (task := self.tasks.get(name)) is None:
            return
        if task.root["project"] not in self._folders:
            self._name_folders()
        if (item := self.rows.get(name)) is None:
            item = self.rows[name] = Item(name)
            self.tree.addTopLevelItem(item)
            self._unseen.discard(name)
        if len(task.turns) > 1:
            item.set_folds(True)
        for one in (item, *item.items()) if item.isExpanded() else (item,):
            if one.value not in self._unseen:
                self._fill(one)

    def _name_folders(self) -> None:
        old, self._folders = (
            self._folders,
            folder_names({t.root["project"] for t in self.tasks.values()}),
        )
        if any(old.get(path, name) != name for path, name in self._folders.items()):
            for item in self.rows.values():
                self._fill(item)

    def _catch_up(self) -> None:
        stale, self._unseen = self._unseen, self._out_of_view()
        for item in self.tree.in_view():
            if item.value in stale:
                self._fill(item)

    def _out_of_view(self) -> set[object]:
        every: set[object] = {*self.rows, *self._turns.meters}
        return every - {item.value for item in self.tree.in_view()}

    def _fill(self, item: Item) -> None:
        if task := self.tasks.get(item.value):
            self.tree.fill(item, self._task_cells(task))
        elif meter := self._turns.meters.get(item.value):
            self.tree.fill(item, self._turn_cells(meter))

    def _settle_soon(self) -> None:
        self._is_due = True
        if not self._settling.isActive():
            self._settling.start(0)

    def _settle(self) -> None:
        if not (self._is_due and self.isVisible()):
            return
        self._is_due = False
        self._settling.start(SETTLE_MS)
        states = Counter(task.state for task in self._turns.tasks.values())
        counts = (
            tr("{key}: {problem}", key=name, problem=states[state])
            for state, name in self._names.items()
            if states[state]
        )
        is_full = sum(task.has_ended for task in self._turns.tasks.values()) >= LIVE_TASKS
        self.summary.set_text(joined(*counts, tr("older tasks are in History") * is_full))
        if self._attention.is_here:
            self._update.setVisible(not self._is_arranged())
        else:
            self._arrange()
        self.settled.emit()

    def _order(self) -> list[str]:
        """The chosen row stays even when its task is let go of, so that its detail does."""
        tasks, chosen = self._turns.tasks, self.chosen_task()
        names = sorted(tasks, key=lambda name: tasks[name].rank)
        return [*names, chosen] if chosen and chosen not in tasks else names

    def _is_arranged(self) -> bool:
        items, tasks = self.tree.items(), self._turns.tasks
        return [item.value for item in items] == self._order() and all(
            [child.value for child in item.items()] == list(map(key_of, tasks[item.value].turns))
            for item in items
            if item.isExpanded() and item.value in tasks
        )

    def _arrange(self) -> None:
        self._update.hide()
        if self._is_arranged():
            return
        order = self._order()
        for name in self.rows.keys() - order:
            self._remove(name)
        self.tree.arrange([self.rows[name] for name in order])
        for item in self.rows.values():
            if item.isExpanded():
                self._unfold(item)

    def _unfold(self, item: Item) -> None:
        task = self._turns.tasks.get(item.value)
        meters = {key_of(meter): meter for meter in (task.turns if task else ())}
        for child in item.items():
            if child.value not in meters:
                if child.isSelected():  # or Qt would choose the next row, of whichever task
                    self.tree.setCurrentItem(item)
                item.removeChild(child)
        kept = {child.value: child for child in item.items()}
        for place, (key, meter) in enumerate(meters.items()):
            if key not in kept:
                item.insertChild(place, kept.setdefault(key, Item(key)))
            self.tree.fill(kept[key], self._turn_cells(meter))
        self._catch_up()
        self._settle_soon()

    def _task_cells(self, task: LiveTask) -> list[Cell | str]:
        root, lead, latest = task.root, task.lead, task.latest
        title = words.task_title(task.name, root["title"], root.get("request", ""))
        now = words.doing(lead) if task.state == "open" else _now(lead)
        if task.rounds > 2:
            title = joined(title, tr("{count:,} turns", count=task.rounds))
        if lead["parent"]:
            now = joined(title_of(lead), now)
        elif helpers := sum(bool(turn["parent"]) for turn in task.open):
            now = joined(tr("subagents: {count}", count=helpers), now)
        cost = ""
        if "task_cost" in latest["used"]:  # an older engine has none
            cost = say(task_cost_words(latest))
        fullest = lead if lead["hold"] else max(task.open or [lead], key=row_limit)
        state = self._state(task.state)
        folder = self._folders.get(root["project"], "")
        return [title, folder, state, _meter(fullest), cost, now]

    def _turn_cells(self, meter: MeterView) -> list[Cell | str]:
        title = words.turn_title(
            meter["turn"],
            meter["title"],
            is_subagent=bool(meter["parent"]),
            is_goal_round=meter.get("is_goal_round", False),
        )
        cost = ""
        if own := meter.get("cost"):  # an older engine has none
            cost = words.cost_of(currency_of(meter), *own, meter["unreported"])
        return [title, "", self._state(state_of(meter)), _meter(meter), cost, _now(meter)]

    def _state(self, state: State) -> Cell:
        return words.signed(state, self._names[state])


def _now(meter: MeterView) -> str:
    if state_of(meter) in ("completed", "open"):
        return joined(moment(meter["ended"] or time.time()), meter.get("last_words", ""))
    return words.countdown(meter["hold"]) if meter["hold"] else words.doing(meter)


def _meter(meter: MeterView) -> Cell:
    share, name = row_limit(meter)
    reading, tone = reading_of(meter, name), tone_of(share)
    return Cell(f"{reading.name} {reading.figure()}", "text" if tone == "accent" else tone, share)
