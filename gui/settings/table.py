"""An editor for a setting that is a small table: prices by model, or limits by folder."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QGridLayout, QWidget

from dsh_guard.engine.amounts import SIGNS
from dsh_guard.engine.limits import WITHIN_TASK
from dsh_guard.engine.phrases import GuardError
from dsh_guard.engine.settings import kinds
from dsh_guard.engine.settings.kinds import Value
from dsh_guard.engine.settings.schema import PROJECTS, Option
from dsh_guard.engine.settings.tables import Entries, Table
from dsh_guard.gui.settings.editors import Editor, choice_words, kind_words
from dsh_guard.gui.widgets.basics import button, column, label, menu_button, row
from dsh_guard.gui.widgets.inputs import LineBox, Picker
from dsh_guard.gui.widgets.words import say, tip, tr

NAME_STRETCH = 3


def _titles() -> dict[str, str]:
    return {limit.key: say(limit.meter) for limit in WITHIN_TASK} | {
        "onLimit": tr("At a limit"),
        "input": tr("Input"),
        "cacheRead": tr("Cache read"),
        "cacheWrite": tr("Cache write"),
        "output": tr("Output"),
    }


class TableRow:
    """An empty cell is left out of the setting."""

    def __init__(self, editor: "TableEditor", name: str, *, needs_cell: bool = False) -> None:
        self._blank: tuple[str, dict[str, str]] = name if needs_cell else "", {}
        self.name = LineBox()
        self.name.setText(name)
        self.name.setToolTip(tip(name))
        self.name.setAccessibleName(editor.name_title)
        self.name.setMinimumWidth(130)
        self.name.finished.connect(editor.finished)
        self.cells: dict[str, LineBox | Picker] = {}
        for key, kind in editor.table.row.cells.items():
            cell: LineBox | Picker
            if isinstance(kind, kinds.Choice):
                cell = Picker({"": "–"} | {one: choice_words(one) for one in kind.names})
                cell.activated.connect(editor.finished)
            else:
                cell = LineBox()
                cell.setPlaceholderText(
                    SIGNS[editor.currency] if isinstance(kind, kinds.Price) else "–"
                )
                cell.setMinimumWidth(56)
                cell.setAlignment(Qt.AlignmentFlag.AlignRight)
                cell.finished.connect(editor.finished)
            cell.setAccessibleName(_titles()[key])
            self.cells[key] = cell
        self.remove = button("×", partial(editor.remove, self), "link")
        self.remove.setAccessibleName(tr("Remove this row"))
        self.remove.setToolTip(tip(tr("Remove this row")))

    def widgets(self) -> list[QWidget]:
        return [self.name, *self.cells.values(), self.remove]

    @property
    def is_blank(self) -> bool:
        return not any(entry := self.entered()) or entry == self._blank

    def entered(self) -> tuple[str, dict[str, str]]:
        texts = {
            key: cell.currentData() if isinstance(cell, Picker) else cell.text().strip()
            for key, cell in self.cells.items()
        }
        return self.name.text().strip(), {key: text for key, text in texts.items() if text}


class TableEditor(Editor):
    def __init__(self, option: Option, table: Table) -> None:
        super().__init__(option)
        self.table = table
        self.rows: list[TableRow] = []
        self._offers: Sequence[str] = ()
        self._shown_in = self.currency
        self._is_projects = option.key == PROJECTS
        self.name_title = tr("Folder") if self._is_projects else tr("Model, or provider/model")
        self._grid = QGridLayout()
        self._grid.setSpacing(6)
        titles = [self.name_title, *(_titles()[key] for key in table.row.cells)]
        self._headings = [label(title, "muted", scale=0.85, wrap=True) for title in titles]
        for index, heading in enumerate(self._headings):
            side = Qt.AlignmentFlag.AlignRight if index else Qt.AlignmentFlag.AlignLeft
            heading.setAlignment(side | Qt.AlignmentFlag.AlignBottom)
            self._grid.addWidget(heading, 0, index)
            self._grid.setColumnStretch(index, 1 if index else NAME_STRETCH)
        self._add, self.menu = menu_button(
            tr("Add a folder") if self._is_projects else tr("Add a model")
        )
        self.menu.aboutToShow.connect(self._fill_menu)
        self.setLayout(column(self._grid, row(self._add, None), spacing=6))
        self._arrange()

    @property
    def is_composing(self) -> bool:
        return any(one.name.composing for one in self.rows)

    def offer(self, names: Sequence[str]) -> None:
        self._offers = names

    def entered(self) -> object:
        return Entries(one.entered() for one in self.rows if not one.is_blank)

    def show_value(self, value: Value) -> None:
        with suppress(GuardError):  # the user's place in the table must outlast a save
            if self._shown_in == self.currency and self.parsed() == value:
                return
        self._shown_in = self.currency
        assert isinstance(value, dict)
        for old in list(self.rows):
            self._drop(old)
        for name, cells in value.items():
            assert isinstance(cells, dict)
            self.rows.append(made := TableRow(self, name))
            for key, found in cells.items():
                if isinstance(cell := made.cells[key], Picker):
                    cell.setCurrentIndex(cell.findData(found))
                else:
                    kind = self.table.row.cells[key]
                    cell.setText("off" if found is None else kind_words(kind, found, self.currency))
                    cell.setCursorPosition(0)  # a narrow cell must not show another number
                    cell.setToolTip(tip(cell.text()))
        self._arrange()

    def edit_row(self, name: str) -> None:
        """Puts the cursor in that row, which is added if need be, and saved once it has a cell."""
        found = next((one for one in self.rows if one.entered()[0] == name), None)
        if found is None:
            self.rows.append(found := TableRow(self, name, needs_cell=True))
            self._arrange()
        found.widgets()[bool(name)].setFocus()

    def remove(self, gone: TableRow) -> None:
        self._add.setFocus()
        self._drop(gone)
        self._arrange()
        self.finished.emit()

    def _drop(self, gone: TableRow) -> None:
        self.rows.remove(gone)
        for widget in gone.widgets():
            widget.blockSignals(True)
            self._grid.removeWidget(widget)
            widget.hide()
            widget.deleteLater()

    def _arrange(self) -> None:
        order: list[QWidget] = []
        for number, one in enumerate(self.rows, 1):
            for index, widget in enumerate(one.widgets()):
                self._grid.addWidget(widget, number, index)
                widget.show()
                order.append(widget)
        for heading in self._headings:
            heading.setVisible(bool(self.rows))
        self._order_tabs(order)

    def _order_tabs(self, cells: list[QWidget]) -> None:
        """New widgets join the end of the window's order, so they are moved up before Add."""
        last: QWidget = self._add
        for widget in cells:
            QWidget.setTabOrder(last, widget)
            last = widget
        if cells:
            QWidget.setTabOrder(last, self._add)

    def _fill_menu(self) -> None:
        self.menu.clear()
        have = {one.entered()[0] for one in self.rows}
        for name in self._offers:
            if name not in have:
                self.menu.addAction(name.replace("&", "&&"), partial(self.edit_row, name))
        self.menu.addSeparator()
        if self._is_projects:
            self.menu.addAction(tr("Choose a folder…"), self._choose_folder)
        self.menu.addAction(tr("Type a name"), partial(self.edit_row, ""))

    def _choose_folder(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, tr("Choose a folder…")):
            self.edit_row(folder)
