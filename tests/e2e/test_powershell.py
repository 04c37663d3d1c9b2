"""dsh's PowerShell tool, which is the shell that it gives a model on Windows."""

import shutil
import sys

import pytest

from dsh_guard.engine.demo.model import Reply
from dsh_guard.engine.phrases import render
from tests.e2e.rig import DONE

pytestmark = [
    pytest.mark.only_on("0.2"),
    pytest.mark.skipif(not shutil.which("pwsh"), reason="pwsh is not on the PATH"),
]
AS_IN_5_1 = "$ErrorView = 'NormalView'; "


def pwsh(command):
    return Reply(calls=[("pwsh", {"description": "run", "command": command})])


@pytest.fixture(autouse=True)
def with_powershell(rig):
    rig.environment |= {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
    if sys.platform != "win32":
        off, on = ("bash-sandbox", "tool-bash"), ("pwsh-sandbox", "tool-pwsh")
        rig.patch([{"id": name, "disabled": name in off} for name in off + on])
    rig.set(maxStalledSteps=1)


def test_each_way_of_editing_is_a_new_try_though_the_test_fails_as_before(rig):
    edits = [
        "'1' | set-content a.txt",
        '[IO.File]::WriteAllText("$PWD/a.txt", "2")',
        "@'\n3\n'@ > a.txt",
        "New-Item a.txt -Force -Value 4 | Out-Null",
        "(Get-Content a.txt) -replace '4', '5' | Out-File a.txt",
    ]
    test = "\nif ((Get-Content a.txt) -ne '6') { 'FAILED test_a'; exit 1 }"
    result = rig.run(rig.task(*(pwsh(edit + test) for edit in edits), DONE))
    assert result.finish_reason == "completed"
    assert (rig.project / "a.txt").read_text().strip() == "5"


@pytest.mark.parametrize("view", ["", AS_IN_5_1])
def test_a_reworded_command_that_fails_alike_is_stopped_with_its_cause(rig, view):
    onlooker = rig.onlooker()
    tries = (pwsh(f"{view}Get-Content 没有.txt -Tail {n}") for n in range(1, 5))
    assert rig.run(rig.task(*tries, DONE)).finish_reason == "blocked"
    assert render(onlooker.ended()["outcome"]).endswith(
        "Cannot find path '没有.txt' because it does not exist.”"
    )
