"""A task's calls, one after another, with what came of each."""

import time
from collections.abc import Sequence

from PySide6.QtCore import QItemSelectionModel
from PySide6.QtGui import QFocusEvent

from dsh_guard.engine.guards.calls import Act
from dsh_guard.engine.views.activity import Entry, Opening, lines
from dsh_guard.engine.views.shapes import TurnView
from dsh_guard.gui.live.timeline import sign_of
from dsh_guard.gui.live.words import turn_title
from dsh_guard.gui.widgets.tree import Cell, Heading, Item, Tree
from dsh_guard.gui.widgets.words import isolated, joined, say, tr


class Activity(Tree):
    """It follows the newest row, unless the user has scrolled away from it."""

    def __init__(self) -> None:
        headings = [
            Heading(tr("Step"), "000"),
            Heading(tr("Call")),
            Heading(tr("Result")),
            Heading(tr("Time"), "00 min", numeric=True),
        ]
        super().__init__(tr("Activity"), headings)
        self._subject: object = None
        self._rows: list[Item] = []
        self._follows = True
        bar = self.verticalScrollBar()
        bar.actionTriggered.connect(self._scrolled)
        bar.rangeChanged.connect(self._follow)
        self.itemSelectionChanged.connect(self._scrolled)

    def show_turns(self, views: Sequence[TurnView], subject: object) -> None:
        """The user's place is kept for as long as the `subject` stays the same."""
        wanted, bar = lines(views), self.verticalScrollBar()
        if self._subject != subject:
            self.selectionModel().clear()
            self._subject, self._follows = subject, True
        # How many rows have left at the top. The first two may be headings, which stay.
        rows = enumerate(self._rows[2:])
        passed = next((n for n, item in rows if [item.value] == wanted[2:3]), 0)
        for index in (*range(len(self._rows) - 1, passed + len(wanted) - 1, -1), *[0] * passed):
            self.takeTopLevelItem(index)
            del self._rows[index]
        self.addTopLevelItems(new := [Item() for _ in wanted[len(self._rows) :]])
        self._rows += new
        for item, line in zip(self._rows, wanted, strict=True):
            if item.value != line or (
                isinstance(line.entry, Act) and line.entry.state == "running"
            ):
                item.value, is_wide = line, isinstance(line.entry, dict | Opening)
                if is_wide != item.isFirstColumnSpanned():
                    item.setFirstColumnSpanned(is_wide)
                self.fill(item, _cells(*line))
        self.executeDelayedItemsLayout()  # or the rows are painted once before they scroll
        self._follow()
        if passed and not self._follows:
            bar.setValue(bar.value() - passed)

    def focusInEvent(self, event: QFocusEvent) -> None:
        """The arrow keys start from a row in view, not from the task's first."""
        if not self.chosen() and (shown := list(self.in_view())):
            start = self._rows[-1] if self._follows else shown[0]
            self.setCurrentItem(start, 0, QItemSelectionModel.SelectionFlag.NoUpdate)
        super().focusInEvent(event)

    def _scrolled(self) -> None:
        bar = self.verticalScrollBar()
        is_reading = self.hasFocus() and self.chosen() not in (None, *self._rows[-1:])
        self._follows = bar.sliderPosition() >= bar.maximum() and not is_reading

    def _follow(self) -> None:
        if self._follows:
            (bar := self.verticalScrollBar()).setValue(bar.maximum())


def _seconds(seconds: float) -> str:
    if seconds < 1000:
        return tr("{seconds} s", seconds=max(0, round(seconds)))
    return tr("{minutes} min", minutes=round(seconds / 60))


def _cells(turn: int, entry: Entry | Opening, has_ended: bool) -> list[Cell | str]:
    if isinstance(entry, Opening):
        title = turn_title(
            turn,
            entry.subagent or "",
            is_subagent=entry.subagent is not None,
            is_goal_round=entry.is_goal_round,
        )
        said = entry.words and f"“{isolated(entry.words)}”"
        return [Cell(joined(title, said), "accent"), "", "", ""]
    if isinstance(entry, dict):
        sign, tone = sign_of(entry)
        return [Cell(f"{sign} {say(entry['words'])}", tone), "", "", ""]
    step, call = Cell(str(entry.step), "muted"), isolated(entry.label)
    if not isinstance(entry, Act):
        return [step, call, "", ""]
    if entry.state == "denied":
        return [step, call, Cell("× " + tr("not run"), "danger"), ""]
    if entry.state == "running" and has_ended:
        return [step, call, Cell(tr("no result"), "muted"), ""]
    if entry.state == "running":
        running = Cell("● " + tr("running"), "accent")
        return [step, call, running, _seconds(time.time() - entry.started)]
    again = "↻ " + tr("repeat") if entry.repeats else ""
    if entry.state == "failed":
        result = Cell(
            joined(again, "× " + (isolated(entry.result.removeprefix("Error: ")) or tr("failed"))),
            "danger",
        )
    else:
        size = tr("lines: {count:,}", count=entry.lines) if entry.lines else tr("no output")
        result = Cell(joined(again, entry.result or size), "warning" if again else "muted")
    seconds = entry.seconds
    taken = tr("{seconds} s", seconds=f"{seconds:.1f}") if seconds < 10 else _seconds(seconds)
    return [step, call, result, Cell(taken, "muted")]
