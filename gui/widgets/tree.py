"""A list in columns whose rows may fold. It paints its own rows, which is quicker than Qt's way."""

from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

from PySide6.QtCore import (
    QEvent,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    QRect,
    QRectF,
    QSignalBlocker,
    QSize,
    Qt,
    Signal,
)
from PySide6.QtGui import QHelpEvent, QPainter, QPaintEvent, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import (
    QAbstractItemView,
    QHeaderView,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QToolTip,
    QTreeWidget,
    QTreeWidgetItem,
)

from dsh_guard.gui.widgets import theme
from dsh_guard.gui.widgets.lettering import write
from dsh_guard.gui.widgets.words import tip

NARROW, WIDE = 780, 980
SHOWN_CHARS = 300
PADDING = 6
ARROW = 10
_FOLDS = QTreeWidgetItem.ChildIndicatorPolicy.ShowIndicator
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class Heading(NamedTuple):
    """As wide as `sample` or its title needs. Those with no sample share the room that is left."""

    title: str
    sample: str = ""
    numeric: bool = False
    shown_from: int = 0
    """In a list that is narrower than this, it gives way."""


class Cell(NamedTuple):
    text: str
    tone: str = "text"
    share: float | None = None
    """It is drawn as a bar under the words."""


_BLANK = Cell("")


class Item(QTreeWidgetItem):
    def __init__(self, value: Any = None) -> None:
        super().__init__()
        self.value = value
        self.cells: Sequence[Cell] = ()

    def items(self) -> list["Item"]:
        return _children(self)

    def set_folds(self, folds: bool) -> None:
        """Whether it can be opened, even before it has rows under it."""
        plain = QTreeWidgetItem.ChildIndicatorPolicy.DontShowIndicator
        self.setChildIndicatorPolicy(_FOLDS if folds else plain)


class Tree(QTreeWidget):
    view_moved = Signal()
    """Other rows may have come into view."""

    def __init__(self, name: str, headings: Sequence[Heading], *, folds: bool = False) -> None:
        super().__init__()
        self._headings = headings
        self._row_height = self.fontMetrics().height() + 8
        self.setItemDelegate(_Cells(self, self._row_height))
        self.setAccessibleName(name)
        self.setHeaderLabels([*(heading.title for heading in headings), ""])
        self.setColumnHidden(len(headings), True)  # it holds each row's place, for `arrange`
        self.setRootIsDecorated(folds)
        self.setIndentation(16)
        self._arrows = [theme.icon(name) for name in ("right", "down")]
        self.setUniformRowHeights(True)
        self.setAllColumnsShowFocus(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        metrics, header = self.fontMetrics(), self.header()
        header.setStretchLastSection(False)
        header.setSectionsMovable(False)
        header.setTextElideMode(Qt.TextElideMode.ElideRight)
        for index, heading in enumerate(headings):
            if heading.sample:
                needed = max(map(metrics.horizontalAdvance, (heading.sample, heading.title)))
                header.resizeSection(index, needed + 18 + 16 * (folds and not index))
            else:
                header.setSectionResizeMode(index, QHeaderView.ResizeMode.Stretch)
            if heading.numeric:
                self.headerItem().setTextAlignment(index, _RIGHT)
        # The scroll bar keeps its room, so that no column moves when the list outgrows its view.
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        (bar := self.verticalScrollBar()).setEnabled(False)
        bar.rangeChanged.connect(self._range_changed)
        self.itemCollapsed.connect(self._folded)
        for moved in (bar.valueChanged, bar.rangeChanged, self.itemCollapsed):
            moved.connect(self.view_moved)

    def selectionCommand(
        self, index: QModelIndex | QPersistentModelIndex, event: QEvent | None = None
    ) -> QItemSelectionModel.SelectionFlag:
        """Ctrl does not let go of the chosen row, whose detail would stay and look current."""
        flag, command = QItemSelectionModel.SelectionFlag, super().selectionCommand(index, event)
        return flag.NoUpdate if command & flag.Deselect else command

    def clear(self) -> None:
        """PySide takes the rows out one by one, and Qt would choose a neighbour each time."""
        self.selectionModel().clear()
        super().clear()

    def _folded(self, item: Item) -> None:
        if (chosen := self.chosen()) and chosen.parent() is item:
            self.setCurrentItem(item)

    def _range_changed(self, least: int, most: int) -> None:
        self.verticalScrollBar().setEnabled(most > least)

    def items(self) -> list[Item]:
        return _children(self.invisibleRootItem())

    def in_view(self) -> Iterator[Item]:
        """With the next row too, whose edge can come into view unannounced."""
        item = self.itemAt(0, 0)
        for _ in range(self.viewport().height() // self._row_height + 2):
            if isinstance(item, Item):
                yield item
                item = self.itemBelow(item)

    def chosen(self) -> Item | None:
        return next((item for item in self.selectedItems() if isinstance(item, Item)), None)

    def made(self, value: Any, cells: Sequence[Cell | str]) -> Item:
        self.fill(item := Item(value), cells)
        return item

    def fill(self, item: Item, given: Sequence[Cell | str]) -> None:
        cells = [Cell(one) if isinstance(one, str) else one for one in given]
        for index, cell in enumerate(cells):
            old = item.cells[index] if item.cells else _BLANK
            if cell.text != old.text:
                item.setText(index, " ".join(cell.text[:SHOWN_CHARS].split()))
            if item.cells and cell[1:] != old[1:]:
                self.update(self.indexFromItem(item, index))
        item.cells = cells

    def refill(
        self, rows: Sequence[tuple[Any, Sequence[Cell | str]]], key: Callable[[Any], object]
    ) -> None:
        """Each row is a value and its cells. The scroll bar stays, and so does the chosen `key`."""
        chosen, bar = self.chosen(), self.verticalScrollBar()
        wanted, place = chosen and key(chosen.value), bar.value()
        self.clear()
        self.addTopLevelItems(items := [self.made(*one) for one in rows])
        with QSignalBlocker(self):  # the user has chosen nothing new
            for item in items:
                if chosen and key(item.value) == wanted:
                    self.setCurrentItem(item)
        self.doItemsLayout()
        bar.setValue(place)

    def arrange(self, order: Sequence[Item]) -> None:
        """Puts the top rows in this order. They stay open, and selected."""
        last = len(self._headings)
        for place, item in enumerate(order):
            item.setText(last, f"{place:06}")
        self.invisibleRootItem().sortChildren(last, Qt.SortOrder.AscendingOrder)
        self.view_moved.emit()

    def height_for(self, rows: int) -> int:
        return self.header().sizeHint().height() + rows * self._row_height + 2 * self.frameWidth()

    def wheelEvent(self, event: QWheelEvent) -> None:
        """A disabled scroll bar would swallow the wheel, which the page around it may need."""
        if self.verticalScrollBar().isEnabled():
            super().wheelEvent(event)
        else:
            event.ignore()

    def resizeEvent(self, event: QResizeEvent) -> None:
        for index, heading in enumerate(self._headings):
            self.setColumnHidden(index, self.width() < heading.shown_from)
        super().resizeEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        header, changed = self.header(), event.region()
        widths = map(header.sectionSize, range(len(self._headings)))
        edges = [*accumulate(widths, initial=-header.offset())]
        with QPainter(self.viewport()) as painter:
            for item in self.in_view():
                first = self.visualRect(self.indexFromItem(item))
                if changed.intersects(QRect(0, first.top(), edges[-1], self._row_height)):
                    self._paint_row(painter, item, first, edges)

    def _paint_row(self, painter: QPainter, item: Item, first: QRect, edges: list[int]) -> None:
        """`first` is its first cell, which begins after the room for the arrow that folds it."""
        indent, top, height = first.left(), first.top(), self._row_height
        if is_selected := item.isSelected():
            painter.fillRect(0, top, edges[-1], height, theme.color("accent_soft"))
        elif self.hasFocus() and item is self.currentItem():  # where the arrow keys start from
            painter.setPen(theme.color("accent_faint"))
            painter.drawRect(0, top, edges[-1] - 1, height - 1)
        if item.childIndicatorPolicy() == _FOLDS:
            self._arrows[item.isExpanded()].paint(painter, indent - ARROW - 3, top, ARROW, height)
        spans = pairwise([indent, *(edges[-1:] if item.isFirstColumnSpanned() else edges[1:])])
        for index, (cell, (left, right)) in enumerate(zip(item.cells, spans, strict=False)):
            if cell.text and (room := right - left - 2 * PADDING) > 0:
                box = QRectF(left + PADDING, top, room, height)
                is_numeric = self._headings[index].numeric
                write(painter, box, item.text(index), cell.tone, "right" if is_numeric else "left")
                if cell.share is not None:
                    _paint_bar(painter, box, cell.share, cell.tone, is_selected)


def _paint_bar(painter: QPainter, box: QRectF, share: float, tone: str, is_selected: bool) -> None:
    bar = QRectF(box.left(), box.bottom() - 3.5, box.width(), 2.5)
    painter.fillRect(bar, theme.color("edge" if is_selected else "track"))
    bar.setWidth(bar.width() * min(share, 1))
    painter.fillRect(bar, theme.color("accent" if tone == "text" else tone))


class _Cells(QStyledItemDelegate):
    """Gives the rows their height without measuring their words, and shows a cell in full."""

    def __init__(self, tree: Tree, height: int) -> None:
        super().__init__(tree)
        self._size = QSize(0, height)

    def sizeHint(
        self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> QSize:
        return self._size

    def helpEvent(
        self,
        event: QHelpEvent,
        view: QAbstractItemView,
        option: QStyleOptionViewItem,
        index: QModelIndex | QPersistentModelIndex,
    ) -> bool:
        item = view.itemFromIndex(index) if isinstance(view, Tree) else None
        words = item.cells[index.column()].text if isinstance(item, Item) and item.cells else ""
        QToolTip.showText(event.globalPos(), tip(words), view)
        return True


def _children(parent: QTreeWidgetItem) -> list[Item]:
    return [one for n in range(parent.childCount()) if isinstance(one := parent.child(n), Item)]
