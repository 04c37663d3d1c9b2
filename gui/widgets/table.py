"""A read-only table of rows of any type, described by its columns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtWidgets import QHeaderView, QTableView

from dsh_guard.gui.widgets import theme
from dsh_guard.gui.widgets.words import tip

Row = TypeVar("Row")
Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


@dataclass(frozen=True)
class Column(Generic[Row]):
    """As wide as `sample` or its title needs. With no sample, it takes the room that is left."""

    title: str
    text: Callable[[Row], str]
    sample: str = ""
    numeric: bool = False
    tone: Callable[[Row], str] | None = None


class Rows(QAbstractTableModel, Generic[Row]):
    def __init__(self, columns: Sequence[Column[Row]]) -> None:
        super().__init__()
        self.columns = columns
        self.rows: list[Row] = []

    def replace(self, rows: list[Row]) -> None:
        self.beginResetModel()
        self.rows = rows
        self.endResetModel()

    def extend(self, rows: list[Row]) -> None:
        if rows:
            self.beginInsertRows(_ROOT, len(self.rows), len(self.rows) + len(rows) - 1)
            self.rows += rows
            self.endInsertRows()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(self.columns)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        column = self.columns[index.column()]
        if role == Qt.ItemDataRole.DisplayRole:
            return " ".join(column.text(self.rows[index.row()])[:300].split())
        if role == Qt.ItemDataRole.ToolTipRole:
            return tip(column.text(self.rows[index.row()]))
        if role == Qt.ItemDataRole.ForegroundRole and column.tone:
            return theme.color(column.tone(self.rows[index.row()]))
        return (
            (_RIGHT if column.numeric else _LEFT)
            if role == Qt.ItemDataRole.TextAlignmentRole
            else None
        )

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole
    ) -> Any:
        if orientation != Qt.Orientation.Horizontal:
            return None
        column = self.columns[section]
        if role == Qt.ItemDataRole.TextAlignmentRole:
            return _RIGHT if column.numeric else _LEFT
        return column.title if role == Qt.ItemDataRole.DisplayRole else None


class Table(QTableView, Generic[Row]):
    def __init__(self, name: str, columns: Sequence[Column[Row]]) -> None:
        super().__init__()
        self.contents = Rows(columns)
        self.setModel(self.contents)
        self.setAccessibleName(name)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.verticalHeader().hide()
        metrics, header = self.fontMetrics(), self.horizontalHeader()
        self.verticalHeader().setDefaultSectionSize(metrics.height() + 12)
        header.setHighlightSections(False)
        for index, column in enumerate(columns):
            if column.sample:
                needed = max(map(metrics.horizontalAdvance, (column.sample, column.title)))
                header.resizeSection(index, needed + 18)
            else:
                header.setSectionResizeMode(index, QHeaderView.ResizeMode.Stretch)

    def selected(self) -> list[Row]:
        return [self.contents.rows[index.row()] for index in self.selectionModel().selectedRows()]
