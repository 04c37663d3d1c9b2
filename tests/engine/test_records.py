import json
from contextlib import suppress

import pytest

from dsh_guard.engine import records
from dsh_guard.engine.dsh import connection, doctor
from dsh_guard.engine.formats import Format
from dsh_guard.engine.lab import case_files
from dsh_guard.engine.phrases import GuardError, render
from dsh_guard.engine.settings.schema import JUDGE_PROMPT, STEPS
from dsh_guard.engine.settings.store import SettingsStore


def from_the_future(home, record):
    record.path(home).parent.mkdir(parents=True, exist_ok=True)
    text = json.dumps({"version": record.format.version + 1, "precious": True})
    record.path(home).write_text(text)
    return text


def test_a_record_climbs_from_whichever_version_it_is_in(home):
    ladder = (lambda old: {"b": old["a"] + 1}, lambda old: {"c": old["b"] * 10})
    record = records.Record("x.json", Format(ladder))
    home.make_guard_folder()
    for stored in ({"version": 1, "a": 1}, {"version": 2, "b": 2}, {"version": 3, "c": 20}):
        record.path(home).write_text(json.dumps(stored))
        assert record.read(home) == {"c": 20}


@pytest.mark.parametrize("record", records.ALL, ids=lambda record: record.name)
def test_a_newer_record_is_left_alone_and_named(home, store, record):
    text = from_the_future(home, record)
    home.imported.write_text("turn-budget: {maxStepsPerTurn: 3}")
    for action in (lambda: connection.connect(home), lambda: store.save({JUDGE_PROMPT: "New"})):
        with suppress(GuardError):
            action()
    with pytest.raises(GuardError, match=f"{record.name} was written by a newer"):
        record.write(home, {})

    assert record.path(home).read_text() == text
    assert store.load().base.values[STEPS] == 3
    assert any(f"{record.name} was written by a" in render(f.what) for f in doctor.examine(home))


def test_newer_prompt_versions_do_not_cost_the_last_good_values(home, store):
    from_the_future(home, records.PROMPTS)
    store.save({JUDGE_PROMPT: "New", STEPS: 3})
    home.settings.write_text("\tbroken: [")
    assert SettingsStore(home).load().base.values[STEPS] == 3


def test_a_newer_case_file_is_refused_as_such(tmp_path):
    (path := tmp_path / "cases.jsonl").write_text('{"version": 2, "words": "x"}\n')
    with pytest.raises(GuardError, match=r"cases\.jsonl was written by a newer"):
        case_files.read(path)
