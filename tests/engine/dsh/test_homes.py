import os
import time

from dsh_guard.engine import records
from dsh_guard.engine.dsh import connection, homes
from dsh_guard.engine.home import Home, app_data
from tests.engine.events import write_log


def used(home, days_ago):
    when = time.time() - days_ago * 86_400
    os.utime(write_log(home, "s", []), (when, when))
    return home


def test_the_homes_that_exist_are_found_with_the_one_used_last_first(home, tmp_path):
    assert [found.home for found in homes.find(home)] == [home]
    desktop = used(Home.at(app_data() / "dsh-desktop" / "harness"), 1)
    chosen = used(Home.at(tmp_path / "work"), 3)
    records.note_opened(chosen, used(home, 2))
    connection.connect(chosen)

    assert [(homes.name_of(found.home), found.connected) for found in homes.find(home)] == [
        ("DSH Desktop", False),
        ("~/.dsh", False),
        ("work", True),
    ]
    assert [found.home for found in homes.unguarded(home)] == [desktop]


def test_a_home_that_dsh_has_long_left_is_no_cause_for_a_warning(home):
    used(homes.desktop(), 8)
    assert homes.unguarded(home) == []


def test_connect_and_doctor_name_an_unguarded_home_until_it_is_connected(home, cli):
    desktop = used(homes.desktop(), 0)
    advice = f'dsh-guard --home "{desktop.path}" connect'
    assert advice in cli("connect").stderr and advice in cli("doctor").stdout
    assert cli("--home", desktop.path, "connect").returncode == 0
    assert "another home" not in cli("doctor").stdout
