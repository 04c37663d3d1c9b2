"""What our own painting puts on the screen."""

import pytest
from PySide6.QtCore import QEvent, QObject, QRect, QRectF, Qt
from PySide6.QtGui import QImage, QPainter, QTransform
from PySide6.QtWidgets import QWidget

from dsh_guard.engine.amounts import CENT
from dsh_guard.gui.live.gauge import Gauge, Gauges
from dsh_guard.gui.live.readings import Reading
from dsh_guard.gui.widgets import theme
from dsh_guard.gui.widgets.basics import column, frame, label, scrolling
from dsh_guard.gui.widgets.frames import WholeFrames
from dsh_guard.gui.widgets.lettering import write
from dsh_guard.gui.widgets.tree import Cell, Heading, Tree


@pytest.fixture
def show(qtbot, qapp):
    def shown(widget, width=600):
        qtbot.addWidget(widget)
        widget.resize(width, 200)
        with qtbot.waitExposed(widget):
            widget.show()
        return widget

    theme.apply(qapp, "light")
    return shown


@pytest.fixture
def tree(show):
    return show(Tree("", [Heading("a"), Heading("b"), Heading("c", numeric=True)]))


def add(tree, *cells):
    tree.addTopLevelItem(item := tree.made(None, cells))
    return item


def on_screen(tree, item, index):
    """As it was last painted: `grab` would paint it afresh."""
    cell = tree.visualRect(tree.indexFromItem(item, index))
    at = QRect(tree.viewport().mapTo(tree, cell.topLeft()), cell.size())
    return tree.screen().grabWindow(tree.winId()).toImage().copy(at)


def inked(image, tone=None):
    """The columns of pixels that have this colour, or any but the background's."""
    colour = theme.color(tone or "card")
    return [
        x
        for x in range(image.width())
        if any((image.pixelColor(x, y) == colour) == bool(tone) for y in range(image.height()))
    ]


def test_long_words_stay_in_their_column_and_numbers_stand_at_its_right(tree, qtbot):
    item = add(tree, "很长 and long " * 40, "", "7")
    qtbot.waitUntil(lambda: bool(inked(on_screen(tree, item, 0))))
    width = tree.columnWidth(0)
    assert width * 0.8 < inked(on_screen(tree, item, 0))[-1] < width - 3
    assert inked(on_screen(tree, item, 1)) == []
    assert inked(on_screen(tree, item, 2))[0] > width * 0.8


def test_a_row_that_spans_the_columns_writes_across_them(tree, qtbot):
    wide, plain = add(tree, "long " * 80, "", ""), add(tree, "", "", "")
    wide.setFirstColumnSpanned(True)
    qtbot.waitUntil(lambda: bool(inked(on_screen(tree, wide, 0))))
    assert inked(on_screen(tree, wide, 0))[-1] > 2 * tree.columnWidth(0)
    assert inked(on_screen(tree, plain, 1)) == []


def test_markup_in_a_cell_is_drawn_as_it_is_written(tree, qtbot):
    item = add(tree, text := "<b>a</b> &amp; &x", "", "")
    qtbot.waitUntil(lambda: bool(inked(on_screen(tree, item, 0))))
    first, *_, last = inked(on_screen(tree, item, 0))
    assert last - first == pytest.approx(tree.fontMetrics().horizontalAdvance(text), abs=4)


def test_a_bar_is_redrawn_when_only_its_share_or_its_tone_changes(tree, qtbot):
    item, room = add(tree, "", "", ""), tree.columnWidth(0) - 12
    for tone, share in (("good", 0.25), ("good", 0.5), ("danger", 0.5)):
        tree.fill(item, [Cell(".", tone, share), "", ""])
        qtbot.waitUntil(
            lambda tone=tone, share=share: (
                abs(len(inked(on_screen(tree, item, 0), tone)) - room * share) <= 2
            )
        )


def test_each_row_has_the_arrow_of_its_own_state(show, qtbot):
    tree = show(Tree("", [Heading("a")], folds=True))
    _, closed, opened = rows = [add(tree, "") for _ in range(3)]
    for item in (closed, opened):
        item.set_folds(True)
    opened.addChild(tree.made(None, [""]))
    opened.setExpanded(True)
    picture = tree.viewport().grab().toImage()
    tops = [tree.visualItemRect(item).top() for item in rows]
    none, right, down = (inked(picture.copy(4, top + 4, 12, 12)) for top in tops)
    assert 0 == len(none) < len(right) < len(down)
    tree.setCurrentItem(closed)
    picture = tree.viewport().grab().toImage()
    marked = [picture.pixelColor(300, top + 4) == theme.color("accent_soft") for top in tops]
    assert marked == [False, True, False]


def test_cells_move_with_their_headings_when_scrolled_sideways(show, qtbot):
    tree = show(Tree("", [Heading("a", "a"), Heading("b", "some words")]))
    item = add(tree, "", "words")
    tree.setColumnWidth(0, 900)
    qtbot.waitUntil(lambda: tree.horizontalScrollBar().maximum() > 0)
    tree.horizontalScrollBar().setValue(tree.horizontalScrollBar().maximum())
    cell = tree.visualRect(tree.indexFromItem(item, 1))
    assert inked(tree.viewport().grab(cell.adjusted(0, 4, -6, 0)).toImage())


def test_the_columns_stay_put_when_the_rows_outgrow_the_view(tree, qtbot):
    bar, width = tree.verticalScrollBar(), tree.viewport().width()
    assert not bar.isEnabled()
    for _ in range(50):
        add(tree, "row", "", "")
    qtbot.waitUntil(lambda: bar.isEnabled() and bar.isVisible())
    assert tree.viewport().width() == width


def test_a_long_sum_of_money_gets_the_room_for_its_meters_name(show, qtbot):
    gauges, money = show(Gauges(), 720), Reading("Task cost", 12_345 * CENT, 10**7 * CENT)
    readings = {name: Reading("Steps", 1, 9) for name in "abc"}
    gauges.show_readings(readings | {"cost": (money := money._replace(currency="CNY"))})
    needed = gauges.fontMetrics().horizontalAdvance(f"Task cost {money.figure()}")
    assert needed > 720 / 4
    qtbot.waitUntil(lambda: gauges.gauges["cost"].width() > needed)


def test_a_window_is_painted_only_once_its_layout_has_settled(show, qtbot):
    words, below, painted_at = label("one"), label("below"), []
    inner = column(words)
    for _ in range(3):
        inner = column(frame(inner))
    window = QWidget()
    window.setLayout(column(scrolling(column(inner, below, None))))
    WholeFrames(show(window))

    class Watch(QObject):
        def eventFilter(self, target, event):
            if event.type() == QEvent.Type.Paint:
                painted_at.append((words.height(), below.y()))
            return False

    words.installEventFilter(watch := Watch(window))
    words.setAlignment(Qt.AlignmentFlag.AlignTop)
    words.setText("one\ntwo\nthree")
    settled = words.sizeHint().height()
    qtbot.waitUntil(lambda: any(height == settled < top for height, top in painted_at))
    words.removeEventFilter(watch)
    assert all(height == settled < top for height, top in painted_at)


def test_the_words_of_rows_are_evenly_spaced(qtbot):
    tops = []
    for top in (0, 23, 46, 69):
        image = QImage(40, 100, QImage.Format.Format_RGB32)
        image.fill(theme.color("card"))
        with QPainter(image) as painter:
            for height, left in ((23, 0), (24, 20)):  # one of them leaves half a pixel over
                write(painter, QRectF(left, top, 20, height), "H", "text")
        turned = (image.copy(x, 0, 20, 100).transformed(QTransform().rotate(-90)) for x in (0, 20))
        tops.append(tuple(inked(one)[0] - top for one in turned))
    assert len(set(tops)) == 1


def test_a_chosen_row_survives_ctrl_click_and_passes_to_its_parent_when_folded(show, qtbot):
    tree = show(Tree("", [Heading("a")], folds=True))
    (parent := add(tree, "parent")).addChild(child := tree.made(None, ["child"]))
    parent.setExpanded(True)
    at, keys = tree.visualItemRect(child).center(), Qt.KeyboardModifier
    for held in (keys.NoModifier, keys.ControlModifier):
        qtbot.mouseClick(tree.viewport(), Qt.MouseButton.LeftButton, held, at)
        assert tree.chosen() is child
    parent.setExpanded(False)
    assert tree.chosen() is parent


def test_meters_take_another_row_rather_than_lose_their_names(show, qtbot):
    gauges, reading = show(Gauges(), 720), Reading("Task steps in all", 99_000, 100_000)
    gauges.show_readings(dict.fromkeys("abcd", reading))
    needed = gauges.fontMetrics().horizontalAdvance(f"{reading.name} {reading.figure()}")
    qtbot.waitUntil(lambda: all(one.width() > needed for one in gauges.gauges.values()))
    assert gauges.gauges["d"].y() > gauges.gauges["a"].y()


def test_a_note_gives_way_before_it_would_cut_a_gauges_name(show):
    def drawn(note, spare):
        (gauge := Gauge()).show_reading(Reading("Today", 3, 10, note))
        return show(gauge, gauge.needed_width + spare).grab().toImage()

    assert drawn("set for shop", 0) == drawn("", 0)
    assert drawn("set for shop", 200) != drawn("", 200)
