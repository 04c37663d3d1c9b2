import json
import os
import subprocess
from pathlib import Path

import pytest

from dsh_guard.engine import records
from dsh_guard.engine.dsh import connection
from tests.e2e.rig import WORK

INSTALLED = os.environ.get("DSH_GUARD_INSTALLED")


@pytest.mark.only_on("0.2")
@pytest.mark.skipif(not INSTALLED, reason="DSH_GUARD_INSTALLED names no install; .ci/run makes one")
def test_an_install_outside_the_checkout_connects_and_guards_a_turn(rig):
    def installed(*arguments):
        done = subprocess.run(
            [INSTALLED, *arguments], cwd=rig.project, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    connection.disconnect(rig.home)
    installed("connect")
    installed("config", "set", "turn-budget.maxStepsPerTurn", "3")
    task = rig.task(WORK)

    assert (rig.run(task).finish_reason, len(task.requests)) == ("blocked", 3)
    assert Path(rig.engine().cmdline()[0]).parent == Path(INSTALLED).resolve().parent
    assert (
        json.loads(installed("status", "--json"))["lastStop"]["reason"] == "Stopped: 3 of 3 steps"
    )
    installed("doctor")

    package = Path(records.LAUNCH.read(rig.home)["needs"][1]).parents[1]
    checkout = Path(__file__).parents[2]
    assert not package.is_relative_to(checkout)
    wanted = [
        path.relative_to(checkout)
        for folder in ("engine", "gui", "resources")
        for path in (checkout / folder).rglob("*.*")
        if path.suffix not in (".pyc", ".ts")
    ]
    assert [path for path in wanted if not (package / path).exists()] == []
