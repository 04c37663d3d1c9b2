import asyncio
import logging
import time
from types import SimpleNamespace

from dsh_guard.engine.host import ledger
from dsh_guard.engine.phrases import render
from dsh_guard.engine.spending import child
from tests.engine.events import at, request, route, turn, write_log


def spent(home):
    return write_log(home, "s", at(time.time(), [route(), *turn(1, request(input=7))]))


def tokens(book):
    return sum(map(sum, book.day.tally.bands.values()))


def with_ledger(home, test):
    async def run():
        home.make_guard_folder()
        changed = asyncio.Event()
        book = ledger.Ledger(home, logging.Logger("test"), changed.set)
        try:
            await book.ready()
            changed.clear()
            await test(book, changed)
        finally:
            book.close()

    asyncio.run(run())


def test_what_comes_before_a_damaged_line_of_a_log_counts_for_the_day(home):
    log = spent(home)
    log.write_bytes(log.read_bytes() + b"damage\n")

    async def test(book, changed):
        assert tokens(book) == 7

    with_ledger(home, test)


def test_a_failure_to_read_the_logs_is_told_and_mended_later(home, monkeypatch):
    spent(home)
    monkeypatch.setattr(ledger, "RETRY_SECONDS", 0.01)
    monkeypatch.setattr(child, "SECONDS", 0)

    async def test(book, changed):
        assert "Working out costs failed" in render(book.problem) and tokens(book) == 0
        child.SECONDS = 60
        while book.problem:
            await changed.wait()
            changed.clear()
        assert tokens(book) == 7

    with_ledger(home, test)


def test_a_new_day_starts_afresh_and_a_clock_that_comes_back_finds_the_old_one(home, monkeypatch):
    spent(home)

    async def test(book, changed):
        book.day.notes.allowance = {"day_cost:USD": 1}
        monkeypatch.setattr(ledger, "time", SimpleNamespace(time=lambda: time.time() + 2 * 86_400))
        assert (tokens(book), book.day.notes.allowance) == (0, {})
        monkeypatch.setattr(ledger, "time", time)
        assert tokens(book) == 7

    with_ledger(home, test)
