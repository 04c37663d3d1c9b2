import itertools
import tracemalloc

import pytest

from dsh_guard.engine.guards.hooks import Admit, BeforeStep, PauseGoal, Reject, Wait, WhileRunning
from dsh_guard.engine.phrases import render
from tests.engine.events import call, event, returned
from tests.engine.guards.dsh import Dsh

FAILED = "boom\n[exit code: 1]"


def roomy(**values):
    return Dsh(
        **{"maxStepsPerTurn": 10**6, "maxToolCallsPerTurn": None, "maxStalledSteps": 4} | values
    )


def requests_made(dsh, steps, most=30):
    """`steps(n)` gives the calls of step n, each as its tool, its arguments and its result."""
    for number in range(most):
        if not isinstance(dsh.step(), Admit):
            return number
        for made in steps(number):
            dsh.work(*made)
    return None


@pytest.mark.parametrize(
    "output",
    [
        "at 14:0{n}:07 it took 1.3{n}s",
        "2026-01-02T09:15:0{n}.120Z done in {n}{n} ms",
        "real\t0m{n}.370s",
        "[9:0{n} PM] {n}m 5s elapsed",
        "耗时{n}.5秒，10:1{n}完成",
        "用时 {n} 分 {n}2 秒，约{n}分钟",
        '"durationMs": {n}7, duration_ms {n}.25',
    ],
)
def test_clock_times_and_durations_are_not_news(output):
    def steps(n):
        return [("bash", {"command": "make", "timeoutMs": n}, output.format(n=n % 10))]

    assert requests_made(roomy(), steps) == 5


@pytest.mark.parametrize(
    "output",
    [
        "{n} passed",
        "a.ts:{n}:12 failed",
        "{n}% of 5 MB",
        "v1.{n}.0",
        "{n} suites",
        "{n} messages",
        "已上传 {n} 分片",
        "得分 {n} 分",
    ],
)
def test_any_other_number_is_news(output):
    def steps(n):
        return [("bash", {"command": "make"}, output.format(n=n + 10))]

    assert requests_made(roomy(), steps) is None


@pytest.mark.parametrize("where", ["arguments", "result"])
def test_long_values_that_differ_only_in_the_middle_differ(where):
    def steps(n):
        long = f"{'x' * 50_000}{n}{'x' * 50_000}"
        return [("write", {"content": long}, "") if where == "arguments" else ("read", {}, long)]

    assert requests_made(roomy(), steps) is None


def test_only_an_error_with_words_makes_new_commands_repeat():
    def failing(text, tool=lambda n: "bash"):
        return requests_made(roomy(), lambda n: [(tool(n), {"command": f"try {n}"}, text)])

    assert (failing(FAILED), failing(FAILED, tool=str)) == (5, None)
    assert failing("(no output)\n[exit code: 1]") is failing("boom\n[exit code: 0]") is None


@pytest.mark.parametrize(
    ("command", "output", "requests"),
    [
        ("grep -c word{n} a.txt", "0", None),
        ("cat > a.py <<E\nx = {n}\nE\npytest", "AssertionError", None),
        ("sed -i s/{n}/0/ a.py && pytest", "AssertionError", None),
        ("python - <<E\nPath('a').write_text('{n}')\nE\npytest", "AssertionError", None),
        ("python -c \"open('a', 'w').write('{n}')\"; pytest", "AssertionError", None),
        ("python -c \"open('a{n}', 'r').read()\"; pytest", "AssertionError", 5),
        ("python - <<E && ./test.sh\nPath('a').write_text('{n}')\nE", "AssertionError", None),
        ("node -e \"fs.writeFileSync('a', '{n}');\" && npm test", "AssertionError", None),
        ("python -c \"open('a', 'w').write(get({n}))\"", "python: command not found", 5),
        (
            "python - <<E\nPath('a').write_text('{n}')\nE\npython -c 'import a'",
            'File "<string>"',
            None,
        ),
        ('python -c \'open("a", "w").write("{n}")\' && pytest', "AssertionError", None),
        ("python -c \"\nopen('a', 'w').write('{n}')\n\"\npytest", "AssertionError", None),
        (
            "python - <<'PY_E'\nPath('a').write_text('{n}')\nPY_E\n# run\n./t",
            "AssertionError",
            None,
        ),
        ("@'\nPath('a').write_text('{n}')\n'@ | python -\npytest", "AssertionError", None),
        ('curl "https://a/v{n}" > out.json', "No route to host", 5),
        ("sqlite3 a 'select {n} where \"age\" > 3'", "No such table", 5),
        ('echo "{n} > 0"; pytest', "AssertionError", 5),
        ("cd a; 'x = {n}' > a.py; pytest", "AssertionError", None),
        ("(gc a.py) -replace '0', '{n}' > a.py; pytest", "AssertionError", None),
        ("echo x={n} > a.py 2> err.log; pytest", "AssertionError", None),
        ("tee a.js <<< 'console.log({n})'; npm test", "AssertionError", None),
        ("pytest -k {n} | Add-Content run.log", "AssertionError", 5),
        ("python - <<E\nPath('a').write_text(get({n}))\nE", 'File "<stdin>"\nOSError', 5),
        ("node -e \"fs.writeFileSync('a', get({n}))\"", "[eval]:1\nTypeError", 5),
        ("echo 'a = {n}; b = 0' > a.py; pytest", "AssertionError", None),
        ("[IO.File]::WriteAllText($p, 'x = {n}'); pytest", "AssertionError", None),
        ("[System.IO.File]::WriteAllLines($p, @('{n}')); pytest", "AssertionError", None),
        ("@'\nx = {n}\n'@ > a.py\npytest", "AssertionError", None),
        ("'x = {n}' | set-content a.py; pytest", "AssertionError", None),
        ("'x = {n}' | Out-File -Encoding utf8 a.py; pytest", "AssertionError", None),
        ("New-Item a.py -Force -Value 'x = {n}'; pytest", "AssertionError", None),
        ("pytest -k {n} | Out-File -FilePath run.log", "AssertionError", 5),
        ("pytest -k {n} | tee run.log", "AssertionError", 5),
        ("cat a{n} 2>$null; pytest -k 'a' > $null", "AssertionError", 5),
        ("gc a -Tail {n}", "gc : No a\r\nAt line:1 char:1{n}\r\n+ gc a -Tail {n}\r\n+ ~~~\r\n", 5),
        ("gc a -Tail {n}", "gc : 找不到\n所在位置 行:1 字符: 1{n}\n+ gc a -Tail {n}\n+ ~~~\n", 5),
        ("gc a -Tail {n}", "gc:\nLine |\n   2 |  gc a -Tail {n}\n     |  ~~~\n     | No a", 5),
        ("pytest", "AssertionError\n- a\n+ b{n}\n+ ~", None),
        ("sed -E -i s/{n}/0/ a.py && pytest", "AssertionError", None),
        ("sed -n {n}p a.py && pytest", "AssertionError", 5),
        ("python - <<E\nPath('a').open('w').write('{n}')\nE\npytest", "AssertionError", None),
        ("cargo test", "thread 't' (10{n}) panicked at a.rs:1:1", 5),
        ("python - <<'E'\nold = \"f({n})\"\np.write_text(old)\nE", "Not found", 5),
        ("echo 'it'\\''s {n}' > a.py; pytest", "AssertionError", None),
        ('echo "a \\" {n}" > a.py; pytest', "AssertionError", None),
        ("echo {n} > app.log.ts; npm test", "AssertionError", None),
        ("git checkout v{n} && make", "AssertionError", None),
        ("cat > a.py <<E\nx = 1\nE\npytest", "AssertionError", 5),
        ("cat a{n} 2>/dev/null; curl b 2>&1", "No route to host", 5),
        ("npm test", "See _logs/2026-01-02T12_48_0{n}_123Z-debug-0.log", 5),
        ("node a.js", "(node:10{n}) Error", 5),
        ("pytest", "<Shop at 0x7f00aa0{n}> in /tmp/pytest-{n}/", 5),
        ("deploy", "RequestId: 0000000{n}-aaaa-bbbb-cccc-0123456789ab", 5),
    ],
)
def test_a_failing_command_repeats_whatever_its_ids_but_not_after_a_new_edit(
    command, output, requests
):
    def steps(n):
        return [("bash", {"command": command.format(n=n)}, f"{output.format(n=n)}\n[exit code: 1]")]

    assert requests_made(roomy(), steps) == requests


@pytest.mark.parametrize(
    ("command", "requests"),
    [("pytest 2>&1 | tail -20", 5), ("pytest | Select-Object -Last 9", 5), ("create", None)],
)
def test_ids_are_no_news_behind_a_pipe_that_hides_the_exit_code(command, requests):
    def steps(n):
        return [("bash", {"command": command}, f"<Shop at 0x7f00aa0{n}>")]

    assert requests_made(roomy(), steps) == requests


def test_a_goal_that_only_reads_itself_is_stalled():
    assert requests_made(roomy(), lambda n: [("get_goal", {}, f'"roundsStarted": {n}')]) == 5


def test_an_error_is_quoted_without_its_folders():
    dsh, error = roomy(), f'cannot read "{"/deep" * 30}/a.py"\n[exit code: 1]'
    requests_made(dsh, lambda n: [("bash", {"command": str(n)}, error)])
    assert render(dsh.turn().notes.stop).endswith('“cannot read "a.py"”')


def test_allow_more_serves_one_streak_of_one_session():
    dsh = roomy(onLimit="ask", maxStalledSteps=2)
    assert requests_made(dsh, lambda n: [("read", {}, "a")]) == 3
    dsh.family.allow(dsh.turn(), {"stalled": 10}, dsh.rules)
    dsh.open("a", parent="s")
    assert dsh.turn("a").allowance(dsh.rules.settings.budget)["stalled"] == 0
    assert requests_made(dsh, lambda n: [("read", {}, "b")]) == 3


def test_one_new_call_excuses_its_step():
    assert requests_made(roomy(), lambda n: [("read", {}, "a"), ("read", {"n": n}, "a")]) is None


def test_a_long_wait_and_a_step_of_text_neither_add_to_a_streak_nor_end_it():
    def steps(n):
        return [[("read", {}, "same")], [("job_output", {}, "running", 20)], []][n % 3]

    assert requests_made(roomy(), steps) == 13


@pytest.mark.parametrize(
    ("waited", "requests"), [("(no output)", None), (FAILED, 10), ("1 failed", 10)]
)
def test_a_look_after_each_wait_is_no_stall_unless_the_wait_is_a_slow_test(waited, requests):
    def steps(n):
        wait = "pwsh", {"command": "./slow"}, waited, 30
        return [("job_output", {"job_id": "a"}, "[status: running]") if n % 2 else wait]

    assert requests_made(roomy(), steps) == requests


def test_a_sleep_is_a_wait_also_if_it_says_so():
    calls = [
        ("pwsh", {"command": f"cd {'a' * 80}; Start-Sleep 30; 'Slept'"}, "Slept", 30),
        ("read", {}, "same"),
    ]
    assert requests_made(roomy(), lambda n: [calls[n % 2]]) is None


def test_a_long_call_with_something_new_ends_the_streak():
    def steps(n):
        return [("bash", {}, f"{n} built", 60) if n % 2 else ("read", {}, "same")]

    assert requests_made(roomy(), steps) is None


def test_calls_from_an_older_bridge_never_count_as_repeats():
    dsh = roomy()
    for number in range(9):
        assert dsh.step() == Admit()
        dsh.emit(
            event("tool/call", callId=str(number), name="read"), returned(str(number), "Error")
        )


def test_a_program_repeats_when_its_nested_calls_and_its_result_do():
    def requests(result):
        dsh = roomy()
        for number in range(20):
            if not isinstance(dsh.step(), Admit):
                return number
            nested = {"subCallId": "p:1", "parentCallId": "p", "name": "read", "arguments": {}}
            dsh.emit(
                call("p", "run_code", {"code": f"// try {number}"}),
                event("tool/ptc-dispatch-start", **nested),
                event("tool/ptc-dispatch", **nested, content=[]),
                returned("p", result(number)),
            )
        return None

    assert (requests(lambda n: "same"), requests(str)) == (5, None)


@pytest.mark.parametrize("restart", [False, True])
def test_the_model_is_told_once_a_streak_and_the_stop_names_the_call(restart):
    dsh, told = roomy(maxStalledSteps=5), []
    for command in "aaaabbbbbb":
        told.append(len(dsh.step().messages))
        dsh.work("bash", {"command": command}, command)
        if restart:
            dsh.restart_engine()
    assert told == [0, 0, 0, 0, 1, 0, 0, 0, 1, 0]
    assert render(dsh.step().why) == "Stopped: 5 of 5 stalled steps, repeating “bash: b”"
    assert PauseGoal() in [order.action for order in dsh.family.take_changes().orders]


@pytest.mark.parametrize(
    ("how", "goes_on"),
    [
        ("completed", True),
        ("blocked", True),
        ("aborted", False),
        ("error", False),
        ("stalled", False),
        ("wrapped up", False),
    ],
)
def test_a_goals_task_is_under_way_only_while_another_round_can_follow(how, goes_on):
    dsh = roomy()
    while isinstance(dsh.step(pursues_goal=True), Admit) and how == "stalled":
        dsh.work("bash", {"command": "ls"}, "same")
    if how == "wrapped up":
        dsh.family.wrap_up(dsh.turn())
    dsh.end({"stalled": "blocked", "wrapped up": "completed"}.get(how, how))
    assert dsh.family.tasks_under_way(dsh.turn()) == [dsh.turn().task] * goes_on


@pytest.mark.parametrize("sender", ["subagent-settled", "tool-jobs", "user"])
def test_news_ends_a_streak_also_after_its_stop(sender):
    dsh = roomy()
    requests_made(dsh, lambda n: [("read", {}, "same")])
    dsh.end("blocked"), dsh.emit(event("turn/start", turn=2))
    assert dsh.step(sources=(sender,)) == Admit()
    dsh.restart_engine()
    assert dsh.turn().spend().stalled == 0


def test_after_a_compaction_the_model_may_read_everything_again():
    dsh = roomy()
    for _ in range(2):
        assert requests_made(dsh, lambda n: [("read", {"file_path": str(n)}, "")], 9) is None
        dsh.emit(event("compaction/summary"))


@pytest.mark.parametrize(("text", "requests"), [(str, None), (lambda n: "same", 11)])
@pytest.mark.parametrize(
    ("argument", "edit"),
    [
        ("new_string", "{}"),
        ("command", "python - <<E\nPath('a').write_text('{}')\nE"),
        ("command", "[IO.File]::WriteAllText($p, '{}')"),
    ],
)
def test_checks_that_pass_as_before_are_no_stall_after_a_new_edit(argument, edit, text, requests):
    def steps(n):
        if n % 7:
            return [("bash", {"command": f"check {n % 7}"}, "ok")]
        return [("edit", {argument: edit.format(text(n))}, "Done")]

    assert requests_made(roomy(), steps) == requests


def test_edits_that_go_back_and_forth_or_fail_alike_still_stall():
    assert requests_made(roomy(), lambda n: [("edit", {"new_string": str(n % 2)}, "Done")]) == 7
    dsh = roomy()
    for number in range(5):
        assert isinstance(dsh.step(), Admit)
        dsh.emit(
            call("c", "edit", {"new_string": str(number)}), returned("c", "Not found", isError=True)
        )
    assert isinstance(dsh.step(), Reject)


def test_results_that_dsh_has_pruned_may_be_fetched_again_but_not_for_ever():
    def steps(n):
        if n >= 8:
            dsh.emit(event("compaction/prune"))
        return [("read", {"file_path": str(n % 8)}, "long")]

    dsh = roomy()
    assert requests_made(dsh, steps) == 8 + 8 + 4


def test_the_exit_code_of_minimal_modes_shell_is_understood():
    dsh, text = roomy(), "boom\n[Command finished with exit code {}]"
    dsh.step(), dsh.work("bash", {"command": "true"}, text.format(0))
    assert requests_made(dsh, lambda n: [("bash", {"command": str(n)}, text.format(127))]) == 5
    acts = dsh.turn().activity
    assert [(act.state, act.result) for act in acts[:2]] == [("done", "boom"), ("failed", "boom")]


def test_under_watch_the_model_is_not_told_and_the_limit_is_marked():
    dsh = roomy(onLimit="watch")
    for _ in range(7):
        assert dsh.step() == Admit()
        dsh.work("read", {"file_path": "a"}, "same")
    assert [render(mark["words"]) for mark in dsh.turn().notes.marks] == [
        "Limit reached but not enforced: 4 of 4 stalled steps, repeating “read: a”"
    ]


def test_allow_more_lasts_through_the_rounds_of_an_idle_goal():
    dsh, answers = roomy(onLimit="ask", maxStalledSteps=2), []
    for number in range(2, 8):
        dsh.end(), dsh.emit(event("turn/start", turn=number))
        answers.append(type(dsh.step(sources=("goal",))))
        if number == 4:
            dsh.family.allow(dsh.turn(), {"stalled": 2}, dsh.rules)
            dsh.step(sources=("goal",))
    assert answers[:5] == [Admit, Admit, Wait, Admit, Wait]
    dsh.seconds += 90
    assert isinstance(dsh.ask(BeforeStep("s", ("goal",))), Reject)


def test_what_a_task_remembers_stops_growing():
    dsh, numbers = roomy(), itertools.count(2)

    def held_after(rounds):
        for number in itertools.islice(numbers, rounds):
            dsh.emit(event("turn/start", turn=number), event("step/start"))
            for n in range(20):
                dsh.work("read", {"file_path": f"{number}/{n}"}, "")
            dsh.end(), dsh.session().recorded(number), dsh.family.take_changes()
            dsh.logs["s"][1].clear()
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        assert held_after(200) * 1.3 > held_after(400)
    finally:
        tracemalloc.stop()


def test_a_tool_is_pointed_out_after_five_minutes_and_left_running():
    dsh, running = roomy(), WhileRunning("s")
    dsh.step(), dsh.emit(call("a", "bash", {"command": "npm  test\n"}))
    assert dsh.ask(running) == Wait(dsh.seconds + 300)
    dsh.seconds += 300
    assert dsh.ask(running) == dsh.ask(running) == Admit()
    assert [render(mark["words"]) for mark in dsh.turn().notes.marks] == [
        "“bash: npm test” has run for over five minutes"
    ]


def test_the_wait_for_an_approval_is_told_as_that_and_is_not_the_tools_time():
    dsh, running = roomy(), WhileRunning("s")
    dsh.step(), dsh.emit(call("a", "bash", {"command": "push"}))
    dsh.emit(event("approval/asked", id="x", callId="a"))
    dsh.seconds += 330
    assert dsh.ask(running) == Admit()
    dsh.emit(event("approval/decided", id="x", outcome="allowed-once"))
    assert dsh.ask(running) == Wait(dsh.seconds + 300)
    dsh.seconds += 2
    dsh.emit(returned("a", "ok"))
    assert dsh.turn().activity[0].seconds == 2
    assert [render(mark["words"]) for mark in dsh.turn().notes.marks] == [
        "“bash: push” has waited five minutes for you in dsh"
    ]
