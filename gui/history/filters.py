"""The filters that History's tasks and its spending have in common."""

from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from functools import cached_property
from typing import Any

from PySide6.QtCore import QDate, Qt, Signal
from PySide6.QtWidgets import QDateEdit, QWidget

from dsh_guard.engine.history.tasks import Filter
from dsh_guard.engine.spending.days import start_of
from dsh_guard.gui.widgets.basics import column, frame, label, row, tab_after
from dsh_guard.gui.widgets.inputs import Picker
from dsh_guard.gui.widgets.words import folder_names, tip, tr

PICKER_CHARS = 9
_ISO = "yyyy-MM-dd"


def small_picker(name: str, titles: Mapping[Any, str]) -> Picker:
    """It keeps its width, however long the names that it is given."""
    made = Picker(titles)
    made.setAccessibleName(name)
    made.setSizeAdjustPolicy(Picker.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    made.setMinimumContentsLength(PICKER_CHARS)
    return made


class Filters(QWidget):
    changed = Signal()

    def __init__(self, *more: Picker, days: int = 0) -> None:
        super().__init__()
        periods = {0: tr("All time"), 1: tr("Today"), 7: tr("7 days"), 30: tr("30 days")}
        self.period = small_picker(tr("Period"), {**periods, None: tr("From … to …")})
        self.period.setCurrentIndex(self.period.findData(days))
        self.project = small_picker(tr("Project"), {None: tr("All projects")})
        self.model = small_picker(tr("Model"), {None: tr("All models")})
        self.dates: list[QDateEdit] = []
        self._pickers = self.period, self.project, self.model, *more
        self._rows = column(row(*self._pickers, None), spacing=6)
        self.setLayout(self._rows)
        self.period.currentIndexChanged.connect(self._show_dates)
        for picker in self._pickers:
            picker.activated.connect(self.changed)

    def wanted(self) -> Filter:
        found = Filter(project=self.project.currentData(), model=self.model.currentData())
        if (days := self.period.currentData()) is not None:
            return found._replace(since=days and start_of(date.today() - timedelta(days - 1)))
        first, last = sorted(date.fromisoformat(one.date().toString(_ISO)) for one in self.dates)
        return found._replace(since=start_of(first), until=start_of(last + timedelta(1)))

    def offer(self, projects: Sequence[str], models: Sequence[str]) -> None:
        """Names are only added, so that a choice stays."""
        for path, name in folder_names(projects).items():
            _add(self.project, path, name)
        for model in models:
            _add(self.model, model, model)

    @cached_property
    def _range(self) -> QWidget:
        """On a line of its own, as a small window has no room beside the pickers."""
        line = row()
        for name, back in ((tr("From"), 7), (tr("To"), 0)):
            box = QDateEdit(QDate.currentDate().addDays(-back))
            box.setDisplayFormat(_ISO)
            box.setDateRange(QDate(2000, 1, 1), QDate(2200, 1, 1))
            box.setAccessibleName(name)
            box.dateChanged.connect(self.changed)
            line.addWidget(label(name, "muted"))
            line.addWidget(box)
            self.dates.append(box)
        self._rows.addWidget(made := frame(row(line, None)))
        tab_after(self._pickers[-1], made)
        return made

    def _show_dates(self) -> None:
        if (is_range := self.period.currentData() is None) or self.dates:
            self._range.setVisible(is_range)


def _add(picker: Picker, value: str, title: str) -> None:
    if picker.findData(value) < 0:
        picker.addItem(title, value)
        picker.setItemData(picker.count() - 1, tip(value), Qt.ItemDataRole.ToolTipRole)
        picker.view().setMinimumWidth(min(picker.view().sizeHintForColumn(0) + 24, 500))
