import json
import queue
import shutil
import threading

import pytest

from dsh_guard.engine import files, records, reports
from dsh_guard.engine.dsh import connection
from dsh_guard.engine.home import Home
from dsh_guard.engine.settings import prompts
from dsh_guard.engine.settings.schema import STEER_TEXT, STEPS
from dsh_guard.engine.settings.store import SettingsStore
from dsh_guard.engine.settings.watcher import SettingsWatcher
from tests.systems import needs_symlinks
from tests.waiting import PATIENCE

FIELDS = "loop-continue.steerText layers dropped until undo command handled time reason opened"
SETTINGS = "turn-budget: {maxStepsPerTurn: %d}"
PATCH = "- {id: turn-budget, config: {maxStepsPerTurn: %d}}"


def damaged(value):
    return json.dumps({"version": 1} | dict.fromkeys(FIELDS.split(), value)).encode()


@pytest.fixture
def watch():
    watchers = []

    def start(home, on_load=lambda: None):
        loads = queue.Queue()
        watchers.append(SettingsWatcher(SettingsStore(home), lambda s: (loads.put(s), on_load())))
        loads.get(timeout=PATIENCE)

        def sees(steps, profile=""):
            while loads.get(timeout=PATIENCE).resolved(profile).values[STEPS] != steps:
                pass

        return sees

    yield start
    for watcher in watchers:
        watcher.close()


def in_place(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def by_rename(path, text):
    in_place(path.with_name("draft"), text)
    files.patiently(lambda: path.with_name("draft").replace(path))


def by_recreating(path, text):
    files.remove(path)
    in_place(path, text)


@pytest.mark.parametrize("save", [in_place, by_rename, by_recreating])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("settings.yaml", SETTINGS),
        ("cordis.patch.yml", PATCH),
        ("profiles/web/cordis.patch.yml", PATCH),
    ],
)
def test_every_way_of_saving_every_layer_is_picked_up(home, watch, save, name, text):
    sees = watch(home)
    for steps in (5, 6, 7):
        save(home.path / name, text % steps)
        sees(steps, "web")


@pytest.mark.parametrize("save", [in_place, by_rename])
@needs_symlinks
def test_edits_to_a_symlinks_target_are_picked_up(home, watch, tmp_path, save):
    target = tmp_path / "dotfiles" / "dsh.yaml"
    in_place(target, SETTINGS % 5)
    home.settings.symlink_to(target)
    sees = watch(home)
    save(target, SETTINGS % 6)
    sees(6)


def test_a_home_that_does_not_exist_yet_is_picked_up(watch, tmp_path):
    home = Home(tmp_path / "not" / "yet" / "dsh")
    sees = watch(home)
    for steps in (5, 6):
        in_place(home.settings, SETTINGS % steps)
        sees(steps)


def test_a_folder_deleted_and_made_again_is_still_watched(home, watch):
    patch = home.profiles / "web" / "cordis.patch.yml"
    in_place(patch, PATCH % 4)
    replaced = threading.Event()
    sees = watch(home, lambda: replaced.wait(PATIENCE))
    shutil.rmtree(patch.parent)
    in_place(patch, PATCH % 5)
    replaced.set()
    sees(5, "web")
    for steps in (6, 7, 8):
        in_place(patch, PATCH % steps)
        sees(steps, "web")


def test_a_takeover_is_undone_without_anyone_asking(home, watch):
    sees = watch(home)
    in_place(home.path / "draft", SETTINGS % 5)
    (home.path / "draft").replace(home.imported)
    sees(5)
    assert home.settings.read_text() == SETTINGS % 5


@pytest.mark.parametrize("name", [record.name for record in records.ALL])
@pytest.mark.parametrize(
    "damage",
    [
        b"\xff{",
        b"[" * 100_000,
        *(damaged(value) for value in (1e300, [1], [{"text": 1}], {"a": []})),
    ],
    ids=range(6),
)
def test_a_damaged_record_stops_neither_a_reload_nor_a_command(home, store, name, damage):
    connection.connect(home)
    store.save({STEPS: 4})
    (record,) = [record for record in records.ALL if record.name == name]
    in_place(record.path(home), "")
    record.path(home).write_bytes(damage)
    in_place(home.settings, "loop-continue: {steerText: Go}\n" + SETTINGS % 5)

    assert store.load().base.values[STEPS] == 5
    assert [version["text"] for version in prompts.versions(home, STEER_TEXT)] == ["Go"]
    assert reports.status(home)["lastStop"] is None and connection.disconnect(home)
    if record is records.PROMPTS:
        assert [path.read_bytes() for path in home.backups.iterdir()] == [damage]
