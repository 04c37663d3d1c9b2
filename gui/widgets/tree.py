"""A list in columns whose rows may fold. Qt holds the cells, so painting runs no code of ours."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from PySide6.QtCore import QEvent, QModelIndex, QPersistentModelIndex, QRectF, Qt, Signal
from PySide6.QtGui import QHelpEvent, QPainter, QResizeEvent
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
from dsh_guard.gui.widgets.words import tip

NARROW = 780
SHOWN_CHARS = 300
_BAR = Qt.ItemDataRole.UserRole
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class Heading(NamedTuple):
    """As wide as `sample` or its title needs. Those with no sample share the room that is left."""

    title: str
    sample: str = ""
    numeric: bool = False
    optional: bool = False
    """It gives way in a narrow window."""
    has_bars: bool = False


class Cell(NamedTuple):
    text: str
    tone: str = "text"
    share: float | None = None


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
        policy = QTreeWidgetItem.ChildIndicatorPolicy
        self.setChildIndicatorPolicy(policy.ShowIndicator if folds else policy.DontShowIndicator)


class Tree(QTreeWidget):
    view_moved = Signal()
    """Other rows may have come into view."""

    def __init__(self, name: str, headings: Sequence[Heading], *, folds: bool = False) -> None:
        super().__init__()
        self._headings = headings
        self.setItemDelegate(_Tips(self))
        self.setAccessibleName(name)
        self.setHeaderLabels([*(heading.title for heading in headings), ""])
        self.setColumnHidden(len(headings), True)  # it holds each row's place, for `arrange`
        self.setRootIsDecorated(folds)
        self.setIndentation(16)
        self.setUniformRowHeights(True)
        self.setAllColumnsShowFocus(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        metrics, header = self.fontMetrics(), self.header()
        header.setStretchLastSection(False)
        header.setSectionsMovable(False)
        for index, heading in enumerate(headings):
            if heading.sample:
                needed = max(map(metrics.horizontalAdvance, (heading.sample, heading.title)))
                header.resizeSection(index, needed + 18 + 16 * (folds and not index))
            else:
                header.setSectionResizeMode(index, QHeaderView.ResizeMode.Stretch)
            if heading.numeric:
                self.headerItem().setTextAlignment(index, _RIGHT)
            if heading.has_bars:
                self.setItemDelegateForColumn(index, _Bars(self))
        bar = self.verticalScrollBar()
        for moved in (bar.valueChanged, bar.rangeChanged, self.itemCollapsed):
            moved.connect(self.view_moved)

    def items(self) -> list[Item]:
        return _children(self.invisibleRootItem())

    def in_view(self) -> Iterator[Item]:
        """With the next row too, whose edge can come into view unannounced."""
        item = self.itemAt(0, 0)
        height = self.visualItemRect(item).height() if item else 0
        for _ in range(height and self.viewport().height() // height + 2):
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
            old, heading = item.cells[index] if item.cells else _BLANK, self._headings[index]
            if cell.text != old.text:
                item.setText(index, " ".join(cell.text[:SHOWN_CHARS].split()))
            if cell.tone != old.tone:
                item.setForeground(index, theme.color(cell.tone))
            if heading.has_bars and cell[1:] != old[1:]:
                item.setData(index, _BAR, cell.share)
            if heading.numeric and not item.cells:
                item.setTextAlignment(index, _RIGHT)
        item.cells = cells

    def arrange(self, order: Sequence[Item]) -> None:
        """Puts the top rows in this order. They stay open, and selected."""
        last = len(self._headings)
        for place, item in enumerate(order):
            item.setText(last, f"{place:06}")
        self.invisibleRootItem().sortChildren(last, Qt.SortOrder.AscendingOrder)
        self.view_moved.emit()

    def height_for(self, rows: int) -> int:
        row = max(self.sizeHintForRow(0), self.fontMetrics().height() + 8)
        return self.header().sizeHint().height() + rows * row + 2 * self.frameWidth()

    def resizeEvent(self, event: QResizeEvent) -> None:
        for index, heading in enumerate(self._headings):
            self.setColumnHidden(index, heading.optional and self.width() < NARROW)
        super().resizeEvent(event)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange:
            for item in (one for top in self.items() for one in (top, *top.items())):
                for index, cell in enumerate(item.cells):
                    item.setForeground(index, theme.color(cell.tone))
        super().changeEvent(event)


class _Tips(QStyledItemDelegate):
    """Shows a cell in full. To filter the tree's events would hold Python's lock in each paint."""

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


class _Bars(_Tips):
    """Draws a cell's share under its words."""

    def paint(
        self,
        painter: QPainter,
        option: QStyleOptionViewItem,
        index: QModelIndex | QPersistentModelIndex,
    ) -> None:
        super().paint(painter, option, index)
        if (share := index.data(_BAR)) is not None:
            cell, brush = option.rect, index.data(Qt.ItemDataRole.ForegroundRole)
            bar = QRectF(cell.left() + 6, cell.bottom() - 2.5, cell.width() - 12, 2.5)
            painter.fillRect(bar, theme.color("track"))
            bar.setWidth(bar.width() * min(share, 1))
            is_plain = brush is None or brush.color() == theme.color("text")
            painter.fillRect(bar, theme.color("accent") if is_plain else brush)


def _children(parent: QTreeWidgetItem) -> list[Item]:
    return [one for n in range(parent.childCount()) if isinstance(one := parent.child(n), Item)]
