"""How a call reads in the activity list, for each way in which dsh's tools word a result."""

import pytest

from tests.engine.events import call, returned
from tests.engine.guards.dsh import Dsh

RESET = "The persistent pwsh shell was reset; the next pwsh call starts from the workspace."
RECORD = (
    "At line:1 char:1\r\n+ npmx install\r\n+ ~~~~\r\n"
    "    + CategoryInfo          : ObjectNotFound: (npmx:String) [], CommandNotFoundExce\r\n"
    "   ption\r\n    + FullyQualifiedErrorId : CommandNotFoundException\r\n \r\n"
)


def act_of(name, arguments, text, **more):
    dsh = Dsh()
    dsh.step(), dsh.emit(call("a", name, arguments), returned("a", text, **more))
    return dsh.turn().activity[0]


@pytest.mark.parametrize(
    ("text", "state", "line"),
    [
        ("(no output)", "done", ""),
        ("a\n\x1b[31m\x1b[1m1 failed\x1b[0m\n[exit code: 1]", "failed", "1 failed"),
        (
            "Error: no\n    at run (a.js:1:1)\n\nNode.js v22.1.0\n[exit code: 1]",
            "failed",
            "Error: no",
        ),
        ("Error: ENOENT\n    at a {\n  code: 2\n}\n[exit code: 1]", "failed", "Error: ENOENT"),
        (
            "Tests: 1 failed, 1 total\nRan all suites.\n[exit code: 1]",
            "failed",
            "Tests: 1 failed, 1 total",
        ),
        ("# fail 1\n# duration_ms 88\n[exit code: 1]", "failed", "# fail 1"),
        ("fatal: No remote.\n\n  git push <name>\n[exit code: 128]", "failed", "fatal: No remote."),
        ("Error: retrying\n0 failed\n---", "done", "0 failed"),
        ("    KeyError,\nNo luck\n[exit code: 1]", "failed", "No luck"),
        (
            "Error: retrying\nsh: a: command not found\n[exit code: 127]",
            "failed",
            "sh: a: command not found",
        ),
        ("half\n[killed by signal: SIGKILL]", "failed", "half"),
        (
            f"npmx : Not known. Check\r\nthe name.\r\n{RECORD}[exit code: 1]",
            "failed",
            "Not known. Check",
        ),
        (f"a : b\r\n{RECORD}配置缺失\r\n{RECORD}[exit code: 1]", "failed", "配置缺失"),
        (f"gc : No such path\r\n{RECORD}", "done", "No such path"),
        (f"py : Traceback\r\n{RECORD}  File a\r\nOSError\r\n[exit code: 1]", "failed", "OSError"),
        (
            "npmx: Not known.\nCheck the spelling of the name.\n[exit code: 1]",
            "failed",
            "npmx: Not known.",
        ),
        (
            f"Your command timed out after 15 s:\ndsh> \n{RESET}",
            "failed",
            "Your command timed out after 15 s:",
        ),
        (f"[shell exited: code 3]\n{RESET}", "failed", "[shell exited: code 3]"),
        (f"fine\n[shell exited: code 0]\n{RESET}", "done", "fine"),
    ],
)
def test_a_command_shows_the_line_that_tells_most(text, state, line):
    act = act_of("pwsh", {"command": "run"}, text)
    assert (act.state, act.result) == (state, line)


@pytest.mark.parametrize(
    ("text", "state", "line"),
    [
        ("40%\n[status: running]", "done", "40%"),
        ("(no new output)\n[status: completed, exit code: 0]", "done", ""),
        (
            "[stderr]\nException: 构建失败\n[status: completed, exit code: 1]",
            "failed",
            "Exception: 构建失败",
        ),
    ],
)
def test_a_jobs_output_reads_like_its_commands(text, state, line):
    act = act_of("job_output", {"job_id": "pwsh-1"}, text)
    assert (act.state, act.result) == (state, line)


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (
            "Error: code run failed (exception): Error: no\n    at eval\nFile sandbox: x.",
            "Error: no",
        ),
        ("Error: read-only mode\n[sandbox: escalation available]", "Error: read-only mode"),
    ],
)
def test_an_error_of_dshs_own_shows_its_first_line(text, line):
    assert act_of("run_code", {}, text, isError=True).result == line


def test_a_file_that_an_editor_tool_views_is_named_and_not_quoted():
    act = act_of("str_replace_editor", {"command": "view", "path": ".env"}, "1 A=1\n2 KEY=secret")
    assert (act.label, act.result, act.lines) == ("str_replace_editor: .env", "", 2)


@pytest.mark.parametrize(
    ("name", "arguments", "label"),
    [
        ("grep", {"path": "src", "pattern": "offset"}, "grep: offset"),
        ("web_search", {"queries": ["编码", "other"]}, "web_search: 编码"),
        ("ask_user_question", {"questions": [{"question": "哪种？"}]}, "ask_user_question: 哪种？"),
        ("exit_plan_mode", {"plan": "# Fix it\n1. Read"}, "exit_plan_mode: # Fix it 1. Read"),
        ("web_search", {"queries": [1]}, "web_search"),
        ("schedule_create", {"title": "Check CI", "prompt": "x"}, "schedule_create: Check CI"),
    ],
)
def test_a_call_is_named_by_what_it_is_about(name, arguments, label):
    assert act_of(name, arguments, "").label == label


def test_a_file_that_ends_like_a_failed_command_is_neither_failed_nor_quoted():
    act = act_of("grep", {"pattern": "key"}, "Line 1: key=secret [exit code: 1]")
    assert (act.state, act.result) == ("done", "")
