"""Measures of what the user sees."""

import os
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from functools import cache
from itertools import pairwise
from statistics import median

from PySide6.QtCore import QEvent, QEventLoop, QObject, Qt, QTimer

from dsh_guard.engine.amounts import CENT
from dsh_guard.engine.host import pace
from dsh_guard.gui import app
from dsh_guard.gui.models.preferences import Preferences
from dsh_guard.gui.models.workspace import Workspace
from dsh_guard.gui.shell.desktop import Desktop
from dsh_guard.gui.shell.window import new_window
from tests.bench.common import against, fill_history, ms, paired, percentile, roomy_home
from tests.bench.wire import Dsh
from tests.engine import events

_PROBE = """
import os, time
from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtWidgets import QApplication, QWidget

class Probe(QObject):
    def eventFilter(self, target, event):
        if event.type() == QEvent.Type.Paint:
            print(time.time(), flush=True)
            if hasattr(target, "status") or not hasattr(target, "pages"):
                QTimer.singleShot(0, lambda: os._exit(0))
        return False

def probed(window, show=QWidget.show):
    if window.isWindow():
        window.installEventFilter(Probe(window))
    show(window)

QWidget.show = probed
"""
_EMPTY = """
import pydantic, ruamel.yaml, watchdog.observers
from pydantic import BaseModel
app = QApplication([]); window = QWidget(); window.resize(1080, 760); window.show(); app.exec()
"""
_OURS = "from dsh_guard.gui.cli import main; main([])"


def launch(folder):
    environment = os.environ | {"DSH_HOME": str(roomy_home(folder).path)}

    def timed(code):
        started = time.time()
        paints = subprocess.check_output([sys.executable, "-c", _PROBE + code], env=environment)
        return [float(paints.split()[index]) - started for index in (0, -1)]

    runs = [(timed(_EMPTY)[0], *timed(_OURS)) for _ in range(101)]
    yield f"first paint: {paired([(first, empty) for empty, first, _ in runs], 1.3)}"
    yield f"Live filled in: {paired([(page, empty) for empty, _, page in runs], 1.4)}"


@cache
def _application():
    return app.new_application()


@contextmanager
def _window(home):
    application = _application()
    with (
        closing(Workspace(home, Preferences())) as workspace,
        closing(
            Desktop(application, workspace, new_window(application, workspace.preferences))
        ) as desktop,
    ):
        desktop.show()
        workspace.start()
        app.collect_garbage_here(application)
        _until(lambda: workspace.turns.caught_up)
        yield desktop.window


def _until(condition):
    while not condition():
        _application().processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)


def _rest(seconds):
    loop = QEventLoop()
    QTimer.singleShot(int(seconds * 1000), loop.quit)
    loop.exec()


class _Painted(QObject):
    """Notes what `read()` gave each time that `widget` was painted."""

    def __init__(self, widget, read):
        super().__init__(widget)
        self.read, self.last = read, None
        widget.installEventFilter(self)

    def eventFilter(self, target, event):
        if event.type() == QEvent.Type.Paint:
            self.last = self.read()
        return False


def latency(folder):
    home = roomy_home(folder)
    with _window(home) as window:
        card = window.show_page("settings").cards[0]
        painted, delays = _Painted(card.summary, card.summary.text), []
        for number in range(100, 300):
            _rest(0.03)
            started = time.perf_counter()
            (folder / "home" / "saving").write_text(
                f"turn-budget:\n  maxStepsPerTurn: {number}\n  maxToolCallsPerTurn: off\n"
            )
            (folder / "home" / "saving").replace(home.settings)
            _until(lambda n=number: (painted.last or "").startswith(f"{n} "))
            delays.append(time.perf_counter() - started)
        p95 = percentile(delays, 95)
        yield f"saved file to card painted: p95 {ms(p95)}, {against(p95 * 1000, 50)}"

        page, dsh = window.show_page("live"), Dsh(home)
        dsh.open("s")
        _until(lambda: page.board.detail.title.text())
        gauge = page.board.detail.gauges.gauges["steps"]
        painted, delays = _Painted(gauge, lambda: gauge.reading.used), []
        for number in range(1, 201):
            _rest(pace.PUSH_SECONDS)
            started = time.perf_counter()
            dsh.emit("s", *events.step("read"))
            _until(lambda n=number: painted.last == n)
            delays.append(time.perf_counter() - started)
        p95 = percentile(delays, 95)
        yield f"dsh event to meter painted: p95 {ms(p95)}, {against(p95 * 1000, 50)}"


def history(folder):
    home = roomy_home(folder)
    fill_history(home)
    with _window(home) as window:
        _rest(1.5)  # the window loads its other pages' modules
        ticks = [time.perf_counter()]
        clock = QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
        clock.timeout.connect(lambda: ticks.append(time.perf_counter()))
        clock.start()

        def timed(action, is_done):
            started = time.perf_counter()
            action()
            _until(is_done)
            return time.perf_counter() - started

        page = window.show_page("history")
        opening = timed(lambda: _rest(0.05), lambda: page.tasks.totals.text())
        tree = page.tasks.tree
        sorting = timed(
            lambda: tree.header().setSortIndicator(5, Qt.SortOrder.DescendingOrder),
            lambda: tree.topLevelItem(0).value.steps > 150,
        )
        searching = timed(
            lambda: page.tasks.search.setText("task 9999"), lambda: tree.topLevelItemCount() < 9
        )
        timed(lambda: tree.setCurrentItem(tree.topLevelItem(0)), lambda: page.tasks.is_in_use)
        spending = timed(
            lambda: page.tabs.setCurrentIndex(1), lambda: page.spending.dearest.items()
        )
        loading = timed(lambda: page.tabs.setCurrentIndex(2), lambda: page.what_if.headline.text())
        tab = page.what_if
        _until(tab.advice.text)

        def moved(amount):
            before = tab.headline.text()
            return timed(
                lambda: tab.plot.dragged.emit(amount), lambda: tab.headline.text() != before
            )

        moves = [moved(limit) for limit in (40, 24, 12, 6, 30, 3, 60, 18, 9, 50, 24)]
        counting = timed(lambda: None, lambda: "past" in tab.tokens.text())
        tab.show_plot("turn-budget.maxCostPerTask")
        preparing = timed(lambda: None, lambda: not tab._worker.is_busy)
        money = [moved(cents * CENT) for cents in (10, 5, 2, 20, 8, 3, 1, 15, 4, 30, 6)]
        clock.stop()
    stall = max(later - earlier for earlier, later in pairwise(ticks))
    yield f"100,000 turns: longest stall {ms(stall)}, {against(stall * 1000, 50)}"
    yield (
        f"answers: table {opening:.2f} s, sort {sorting:.2f} s, search {searching:.2f} s, "
        f"spending {spending:.2f} s"
    )
    yield f"What if, first answer: {loading:.2f} s, {against(loading, 1)}"
    usual = median(moves)
    yield f"a moved limit: {ms(usual)}, at most {ms(max(moves))}, {against(usual, 0.1)}"
    yield f"its tokens past, later: {counting:.2f} s; then preparing for money: {preparing:.1f} s"
    usual = median(money)
    yield f"a moved money limit: {ms(usual)}, at most {ms(max(money))}, {against(usual, 0.1)}"
