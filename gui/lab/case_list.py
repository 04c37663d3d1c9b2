"""A list of cases to filter, read and label from the keyboard."""

from collections.abc import Mapping, Sequence
from functools import partial

from PySide6.QtCore import QItemSelection, QItemSelectionModel, Qt, Signal
from PySide6.QtGui import QActionGroup, QKeySequence, QShortcut
from PySide6.QtWidgets import QWidget

from dsh_guard.engine.lab import comparison
from dsh_guard.engine.lab.cases import Label
from dsh_guard.engine.lab.comparison import Pair
from dsh_guard.engine.lab.runs import Verdicts
from dsh_guard.gui.lab import results
from dsh_guard.gui.lab.shelf import Shelf
from dsh_guard.gui.widgets.basics import button, column, menu_button, row
from dsh_guard.gui.widgets.table import Column, Table
from dsh_guard.gui.widgets.words import joined, tr

KEYS: dict[Label | None, str] = {"continue": "C1", "finished": "F2", None: "U0"}


class _Table(Table[Pair]):
    def keyboardSearch(self, search: str) -> None:
        """A slip of the finger must not move to another case."""


class CaseList(QWidget):
    """Rows stay where they are while they are labelled, even those that the filter now leaves."""

    chosen = Signal()

    def __init__(
        self,
        shelf: Shelf,
        verdicts: Verdicts,
        columns: Sequence[Column[Pair]],
        lead: Sequence[QWidget],
        reader: QWidget,
        *,
        is_for_labels: bool = False,
    ) -> None:
        super().__init__()
        self._shelf = shelf
        self._verdicts = verdicts
        self._pairs: list[Pair] = []
        self.table = _Table(tr("Cases"), columns)
        self._filter, self.filters = menu_button(tr("Filter"))
        self._which = self._choices(results.filter_names())
        self.filters.addSeparator()
        self._origin = self._choices({"": tr("Any origin")} | results.origin_names())
        reach = Qt.ShortcutContext
        within = reach.WindowShortcut if is_for_labels else reach.WidgetWithChildrenShortcut
        self._buttons = []
        for label, name in results.label_names().items():
            act = partial(self._label, label)
            for key in KEYS[label]:
                QShortcut(QKeySequence(key), self, act, context=within, autoRepeat=False)
            if label or is_for_labels:
                made = button(f"{name} ({KEYS[label][0]})", act)
                made.setAccessibleName(name)
                self._buttons.append(made)
        QShortcut(QKeySequence.StandardKey.Undo, self, self._undo, context=within)
        self._undo_button = button(tr("Undo"), self._undo, "link")
        actions = row(*self._buttons, None, self._undo_button, spacing=4)
        sides = row(self.table, column(reader, actions, spacing=6), spacing=12)
        sides.setStretch(0, 2 if is_for_labels else 5)
        sides.setStretch(1, 3)
        self.setLayout(column(row(*lead, self._filter), sides))
        self._undo_button.setVisible(is_for_labels)
        self.table.selectionModel().selectionChanged.connect(self._show_choice)
        shelf.labelled.connect(self._show_choice)

    def show_pairs(self, pairs: list[Pair]) -> None:
        self._pairs = pairs
        self.fill()

    def fill(self) -> None:
        """Whoever has not moved from the first row gets the new first row."""
        table = self.table
        selected = {pair.case.id for pair in table.selected()}
        if len(selected) == 1 and table.currentIndex().row() == 0:
            selected = set()
        position = table.verticalScrollBar().value()
        which, origin = self._which.checkedAction(), self._origin.checkedAction()
        passes = comparison.FILTERS[which.data()]
        shown = (
            pair
            for pair in self._pairs
            if origin.data() in ("", pair.case.origin) and passes(pair, self._verdicts)
        )
        table.contents.replace(comparison.in_order(shown, self._verdicts, self._shelf.scenes))
        if self._select(selected):
            table.verticalScrollBar().setValue(position)
        else:
            table.selectRow(0)
        names = joined(*(one.text() for one in (which, origin) if one.data())) or tr("All cases")
        self._filter.setText(f"{names} ({len(table.contents.rows):,})  ▾")
        self._show_choice()

    def show_newest(self) -> None:
        for group in (self._which, self._origin):
            group.actions()[0].setChecked(True)
        self.table.clearSelection()
        self.fill()
        self._select({case.id for case in self._shelf.cases[:1]})

    def _choices(self, names: Mapping[str, str]) -> QActionGroup:
        group = QActionGroup(self)
        for key, name in names.items():
            action = group.addAction(self.filters.addAction(name))
            action.setData(key)
            action.setCheckable(True)
            action.setChecked(not key)
        group.triggered.connect(self.fill)
        return group

    def _select(self, ids: set[str]) -> bool:
        contents, flag = self.table.contents, QItemSelectionModel.SelectionFlag
        found = [contents.index(n, 0) for n, one in enumerate(contents.rows) if one.case.id in ids]
        if found:
            selection = QItemSelection()
            for index in found:
                selection.select(index, index)
            self.table.selectionModel().setCurrentIndex(found[0], flag.NoUpdate)
            self.table.selectionModel().select(selection, flag.ClearAndSelect | flag.Rows)
        return bool(found)

    def _show_choice(self) -> None:
        for one in self._buttons:
            one.setEnabled(self.table.selectionModel().hasSelection())
        self._undo_button.setEnabled(self._shelf.can_undo)
        self.table.viewport().update()
        self.chosen.emit()

    def _label(self, label: Label | None) -> None:
        """Keys that come fast must not run on from new cases into those that have a label."""
        rows = [index.row() for index in self.table.selectionModel().selectedRows()]
        cases = [pair.case for pair in self.table.selected()]
        were_new = not any(case.label for case in cases)
        if rows and self._shelf.label(cases, label):
            below = (pair.case for pair in self.table.contents.rows[max(rows) + 1 :])
            if following := next((one for one in below if not (were_new and one.label)), None):
                self._select({following.id})
            elif were_new:
                self.table.clearSelection()
            self.table.setFocus()

    def _undo(self) -> None:
        ids = {case.id for case in self._shelf.undo()}
        if ids and not self._select(ids):
            self.fill()
            self._select(ids)
        self.table.setFocus()
