import json
import os
import re

import pytest

from dsh_guard.engine import records
from dsh_guard.engine.dsh import connection, launch
from dsh_guard.engine.home import Home
from dsh_guard.engine.phrases import GuardError
from dsh_guard.engine.protocol.handshake import CAPABILITIES
from dsh_guard.engine.settings import document
from dsh_guard.engine.settings.schema import STEPS

PATCHES = [
    None,
    "[]",
    "# mine\n[ ]  # none yet\n",
    "- id: a\n  config:\n    root: !!js here()  # stays\n\n# the end\n",
    "\ufeff# 补丁\r\n- id: a\r\n  disabled: true\r\n",
    "- id: a\n  disabled: true",
    "- id: a\n# no newline",
    "[{id: a},\n {id: b},\n]\n",
    "  - id: a\n  - id: b\n",
    "---\n- id: a\n...\n",
    "- id: a\n  config:\n    text: |\n      kept\n",
    "- id: a\n  config:\n    text: |\n      no newline",
]


def rows(home):
    return document.read(home.patch).data


def our_row(home):
    return {"insert": [{"id": "dsh-guard", "name": connection.bridge_path(home).as_uri()}]}


@pytest.mark.parametrize("moved", [False, True])
@pytest.mark.parametrize("text", PATCHES)
def test_connecting_twice_then_disconnecting_gives_the_patch_back(home, tmp_path, text, moved):
    if text:
        home.patch.write_bytes(text.encode())
    before = rows(home) or []
    connection.connect(home)
    if moved:
        home = Home(home.path.rename(tmp_path / "新 home #2"))
    assert connection.is_connected(home) is not moved
    connection.connect(home)
    assert [row for row in rows(home) if row != our_row(home)] == before
    assert rows(home).count(our_row(home)) == 1
    assert connection.disconnect(home)
    assert home.patch.read_bytes() == text.encode() if text else not home.patch.exists()
    assert not connection.bridge_path(home).exists()
    assert not connection.disconnect(home)


@pytest.mark.parametrize(
    ("before", "edit", "after"),
    [
        (None, "{row}- id: b\n", "- id: b\n"),
        (None, "# note\n{row}", "# note\n[]\n"),
        ("[]\n", "{row}- id: b\n", "- id: b\n"),
        ("[]\n", "- id: b\n{row}", "- id: b\n"),
        ("# only a comment\n", "{row}", "# only a comment\n[]\n"),
        ("- id: a", "{row}- id: b\n", "- id: a\n- id: b\n"),
        ("[]\n", "- insert:\n    - id: dsh-guard\n      name: {url}\n", "[]\n"),
        (
            "[]\n",
            "- insert:\n  - id: dsh-guard\n    name: {url}\n  - id: b\n",
            "- insert:\n  - id: b\n",
        ),
    ],
)
def test_disconnecting_keeps_another_tools_edits_and_leaves_a_list(home, before, edit, after):
    if before:
        home.patch.write_text(before)
    connection.connect(home)
    url = connection.bridge_path(home).as_uri()
    home.patch.write_text(edit.format(row=home.patch.read_text(), url=url))
    assert connection.disconnect(home)
    assert home.patch.read_text() == after


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("- [", "not valid YAML"),
        ("id: a\n", "Expected a list"),
        ("- insert: [{id: dsh-guard, name: x, disabled: true}]\n", "disables dsh-guard"),
    ],
)
def test_a_patch_that_cannot_take_the_row_is_left_alone(home, text, why):
    home.patch.write_text(text)
    with pytest.raises(GuardError, match=why):
        connection.connect(home)
    assert (home.patch.read_text(), connection.is_connected(home)) == (text, False)


def test_refresh_points_a_connected_home_at_this_installation(home):
    connection.refresh(home)
    assert not home.guard.exists()
    connection.connect(home)
    connection.bridge_path(home).write_text("// an older bridge")
    records.LAUNCH.write(home, {"command": ["/moved/python"]})
    (home.guard / "stood-down").touch()
    connection.refresh(home)
    assert connection.outdated_files(home) == []
    assert records.LAUNCH.read(home)["command"][0] == launch.python(console=False)
    assert not (home.guard / "stood-down").exists()


def test_the_installed_bridge_is_one_file_so_a_refresh_cannot_leave_half_of_it(home):
    connection.connect(home)
    text = connection.bridge_path(home).read_text(encoding="utf-8")
    assert list(home.guard.rglob("*.mjs")) == [connection.bridge_path(home)]
    assert all(name.startswith("node:") for name in re.findall(r"(?m)^[i}].* from '(.*)'", text))
    assert f"/^({launch.INHERITED})$/i" in text
    assert f"const CAPABILITIES = {list(CAPABILITIES)}" in text


def test_purge_keeps_backups_and_settings(home, store):
    home.imported.write_text("theme: dark\n")
    store.save({STEPS: 5})
    connection.purge(home)
    assert list(home.guard.iterdir()) == [home.backups]
    assert store.load().base.values[STEPS] == 5


def test_purge_refuses_while_a_window_hosts_the_engine(home, engine):
    with pytest.raises(GuardError, match="Close the dsh-guard window"):
        connection.purge(home)
    assert (home.guard / "engine.json").exists()


@pytest.mark.parametrize(
    ("shared", "own", "bundles", "found"),
    [
        ("- {id: turn-budget, config: {}}", "[]", ["other"], []),
        ("- insert: [{id: x, name: dsh-loop-continue}]", "[]", [], [("dsh-loop-continue", "")]),
        ("[]", "- {id: x, name: dsh-turn-budget}", [], [("dsh-turn-budget", "web")]),
        ("[]", "[]", ["dsh-loop-continue"], [("dsh-loop-continue", "web")]),
        ("- {id: loop-continue, disabled: true}", "[]", ["dsh-loop-continue"], []),
        ("- [", "- {id: x, name: dsh-turn-budget, disabled: true}", None, []),
    ],
)
def test_an_original_plugin_is_found_where_it_is_mounted(home, shared, own, bundles, found):
    (web := home.profiles / "web").mkdir(parents=True)
    home.patch.write_text(shared)
    (web / "cordis.patch.yml").write_text(own)
    (web / "package.json").write_text(json.dumps({"dsh": {"profile": {"bundles": bundles}}}))
    assert connection.original_plugins(home) == found


def test_only_the_part_of_pythonpath_that_holds_our_packages_is_passed_on(tmp_path, monkeypatch):
    (tmp_path / "libs" / "pydantic").mkdir(parents=True)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(tmp_path), str(tmp_path / "libs")]))
    assert launch.environment()["PYTHONPATH"] == str(tmp_path / "libs")


def test_a_refresh_leaves_a_home_that_another_system_connected(home):
    connection.connect(home)
    theirs = {"command": ["python"], "needs": [str(home.path / "gone")], "system": ["linux", "box"]}
    records.LAUNCH.write(home, theirs)
    connection.refresh(home)
    assert records.LAUNCH.read(home) == theirs
