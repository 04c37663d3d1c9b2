import queue
import shutil
import threading

import pytest

from dsh_guard.engine.home import Home
from dsh_guard.engine.settings.schema import STEPS
from dsh_guard.engine.settings.store import SettingsStore
from dsh_guard.engine.settings.watcher import SettingsWatcher
from tests.waiting import PATIENCE

SETTINGS = "turn-budget: {maxStepsPerTurn: %d}"
PATCH = "- {id: turn-budget, config: {maxStepsPerTurn: %d}}"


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
    path.with_name("draft").replace(path)


def by_recreating(path, text):
    path.unlink(missing_ok=True)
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
