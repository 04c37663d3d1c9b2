import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from dsh_guard.engine import database
from dsh_guard.engine.phrases import GuardError

LADDER = [database.statements("CREATE TABLE notes (text)")]


def add_note(path, wait=30):
    with database.opened(path, LADDER, wait) as db:
        db.execute("INSERT INTO notes VALUES ('x')")


def test_several_can_create_the_file_at_once(home):
    together = threading.Barrier(3)
    with ThreadPoolExecutor(3) as pool:
        for number in range(25):
            path = home.guard / f"{number}.sqlite"
            list(pool.map(lambda path: (together.wait(), add_note(path)), [path] * 3))
            with database.opened(path, LADDER) as db:
                assert db.execute("SELECT count(*) FROM notes").fetchone() == (3,)
                assert db.execute("PRAGMA journal_mode").fetchone() == ("wal",)


@pytest.mark.parametrize(
    ("statement", "why"), [("PRAGMA user_version = 2", "newer"), ("BEGIN IMMEDIATE", "in use")]
)
def test_a_newer_or_locked_file_is_reported_and_kept(tmp_path, statement, why):
    add_note(path := tmp_path / "notes.sqlite")
    with closing(sqlite3.connect(path)) as other:
        other.execute(statement)
        with pytest.raises(GuardError, match=rf"notes\.sqlite.*{why}"):
            add_note(path, wait=0)
        assert other.execute("SELECT count(*) FROM notes").fetchone() == (1,)


def test_a_damaged_file_is_reported_and_moved_only_on_request(home):
    path = home.make_guard_folder() / "notes.sqlite"
    kept = []
    for damage in ("first", "second"):
        path.write_text(damage)
        with pytest.raises(GuardError, match=r"notes\.sqlite cannot be used") as damaged:
            add_note(path)
        assert database.blames_file(damaged.value.phrase)
        kept.append(database.set_aside(home, path))
    assert [backup.read_text() for backup in kept] == ["first", "second"]
    add_note(path)


def test_a_full_disk_is_not_blamed_on_the_file(tmp_path):
    path = tmp_path / "notes.sqlite"
    with pytest.raises(GuardError, match="is full") as full, database.opened(path, LADDER) as db:
        db.execute("PRAGMA max_page_count = 3")
        db.execute("INSERT INTO notes VALUES (zeroblob(100000))")
    assert not database.blames_file(full.value.phrase)


def test_a_file_that_cannot_be_opened_is_not_taken_for_damaged(tmp_path):
    with pytest.raises(GuardError, match="unable to open") as refused:
        add_note(tmp_path)
    assert not database.blames_file(refused.value.phrase)


def test_a_file_climbs_the_whole_ladder_or_stays_as_it_was(tmp_path):
    add_note(path := tmp_path / "notes.sqlite")
    second = database.statements("ALTER TABLE notes ADD COLUMN size; UPDATE notes SET size = 1")
    failing = database.opened(path, [*LADDER, second, lambda db: int("x")])
    with pytest.raises(GuardError, match="a row is damaged"), failing:
        pass
    add_note(path)

    for _ in range(2):
        with database.opened(path, [*LADDER, second]) as db:
            assert db.execute("SELECT * FROM notes").fetchall() == [("x", 1)] * 2
