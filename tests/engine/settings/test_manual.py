import json
import re
from pathlib import Path

from dsh_guard.engine.guards import resumes
from dsh_guard.engine.guards.budget import LAST_STEP_NOTICE, denial
from dsh_guard.engine.guards.reminders import due
from dsh_guard.engine.guards.turn import Breach
from dsh_guard.engine.limits import LIMITS
from dsh_guard.engine.phrases import render
from dsh_guard.engine.settings import kinds
from dsh_guard.engine.settings.schema import OPTIONS, REMINDERS_ON, Settings
from dsh_guard.engine.settings.tables import Table
from tests.engine.guards.dsh import Dsh

DOCS = Path(__file__).parents[3] / "docs"


def takes(kind):
    match kind:
        case kinds.TokenLimit():
            return "tokens or `off`"
        case kinds.MoneyLimit():
            return "amount or `off`"
        case Table():
            return "table"
        case kinds.Currency():
            return "`USD`, `CNY`"
        case kinds.Limit():
            return "count or `off`"
        case kinds.Count(_, kinds.MAX_SAFE_INTEGER):
            return "count"
        case kinds.Count(low, high) | kinds.Number(low, high):
            return f"{low} to {high}"
        case kinds.Choice(names):
            return ", ".join(f"`{name}`" for name in names)
    return {kinds.Switch: "switch", kinds.Prompt: "text", kinds.Name: "name"}[type(kind)]


def row(option):
    default = (
        "built in" if isinstance(option.kind, kinds.Prompt) else f"`{json.dumps(option.default)}`"
    )
    meaning = f"**{render(option.shown.label)}.** {render(option.shown.help)}"
    return f"| `{option.name}` | {default} | {takes(option.kind)} | {meaning} |"


def test_the_manuals_tables_are_the_declared_options():
    lines = (DOCS / "settings.md").read_text(encoding="utf-8").splitlines()
    assert [line for line in lines if "| **" in line] == [
        row(option) for option in OPTIONS.values()
    ]


def test_the_manual_quotes_what_the_model_is_told():
    manual = (DOCS / "guards.md").read_text(encoding="utf-8")
    reminder = due(1, 13, Settings.of({REMINDERS_ON: True}).budget)
    for said in (reminder, LAST_STEP_NOTICE, denial(Breach(LIMITS["calls"], 40, 40))):
        assert f"> {said}\n" in manual


def test_the_manual_quotes_the_notice_of_a_stall():
    dsh = Dsh(maxStalledSteps=2)
    for _ in range(2):
        dsh.step(), dsh.work("bash", {"command": "npm test"}, "same")
    (notice,) = dsh.step().messages
    assert f"> {notice.text}\n" in (DOCS / "tasks.md").read_text(encoding="utf-8")


def test_the_manual_quotes_what_continue_says():
    dsh = Dsh()
    order = resumes.asked_for(dsh.session(), dsh.turn(), wrap_up=False)
    assert f"> {order.action.message.text}\n" in (DOCS / "page.md").read_text(encoding="utf-8")


def test_every_file_that_the_manual_links_to_exists():
    for page in (*DOCS.glob("*.md"), DOCS.parent / "README.md"):
        for target in re.findall(r"\]\((?!https:|#)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
