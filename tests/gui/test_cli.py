import json
import os
import subprocess
import sys
from contextlib import closing

import pytest

from dsh_guard.engine.settings.schema import OPTIONS, STEER_TEXT, STEPS
from dsh_guard.gui.cli import main
from tests.engine.events import event, said, step, turn, write_log
from tests.engine.fake_bridge import FakeBridge
from tests.waiting import Onlooker


@pytest.fixture
def run(capsys):
    """Runs a command in this process, and gives its exit code, output and errors."""

    def run(*arguments):
        try:
            code = main([str(argument) for argument in arguments])
        except SystemExit as exit:
            code = exit.code
        return code, *capsys.readouterr()

    return run


@pytest.fixture
def serve(home):
    command = [sys.executable, "-m", "dsh_guard.gui", "serve"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline() == f"Guarding {home.path}\n"
            yield process
        finally:
            process.kill()


def printed(result):
    code, output, errors = result
    assert (code, errors) == (0, "")
    return json.loads(output)


@pytest.mark.parametrize(
    ("key", "typed", "value"),
    [
        (STEPS, "8", 8),
        (STEPS, "off", None),
        ("turn-budget.maxProviderTokensPerTurn", "2M", 2_000_000),
        ("loop-continue.debug", "true", True),
        (STEER_TEXT, "true", "true"),
        (STEER_TEXT, "- 继续: 🙂\n# now", "- 继续: 🙂\n# now"),
    ],
)
def test_config_sets_gets_and_unsets(run, key, typed, value):
    assert run("config", "set", "--", key, typed) == (0, "", "")
    assert printed(run("config", "get", key)) == value
    assert run("config", "unset", key) == (0, "", "")
    assert printed(run("config", "get", key)) == OPTIONS[key].default


def test_config_get_prints_everything_or_a_profiles_view(run, home):
    (web := home.profiles / "web").mkdir(parents=True)
    (web / "cordis.patch.yml").write_text("- {id: turn-budget, config: {maxStepsPerTurn: 7}}")
    everything = printed(run("config", "get"))
    assert {f"{s}.{name}" for s, fields in everything.items() for name in fields} == {*OPTIONS}
    assert everything["turn-budget"]["maxStepsPerTurn"] == 24
    assert printed(run("config", "get", STEPS, "--profile", "web")) == 7


def test_config_get_prints_the_last_good_value_and_warns_about_the_file(run, home):
    run("config", "set", STEPS, 8)
    home.settings.write_text("turn-budget:\n  maxStepsPerTurn: lots\n")
    code, output, errors = run("config", "get", STEPS)
    assert (code, output) == (0, "8\n") and f"{home.settings}, line 2: {STEPS}" in errors


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["config", "get", "maxStepsPerTurn"], f"Did you mean {STEPS}?"),
        (["config", "get", "--profile", "web"], "There is no profile web"),
        (["config", "set", STEPS, "-1"], f"{STEPS}: Use a whole number"),
        (["config", "unset", "colour"], "There is no setting colour"),
        (["config"], "required: ACTION"),
        (["replay", "no-such.jsonl"], "Could not read no-such.jsonl"),
        (["doctor"], "Not connected"),
        (["guard"], "invalid choice"),
        (["--home", "", "status"], "name a folder"),
        (["--home", "~/typo", "config", "set", STEPS, "5"], "There is no folder"),
    ],
)
def test_a_failure_exits_non_zero_with_its_cause_on_stderr(run, arguments, cause):
    code, _, errors = run(*arguments)
    assert code != 0 and cause in errors


@pytest.mark.parametrize("command", ["connect", "serve", f"config set {STEPS} 5"])
def test_a_home_that_is_a_file_is_an_error_without_a_traceback(cli, tmp_path, monkeypatch, command):
    (tmp_path / "file").touch()
    monkeypatch.setenv("DSH_HOME", str(tmp_path / "file"))
    failed = cli(*command.split())
    [line] = failed.stderr.splitlines()
    assert failed.returncode == 1 and line.startswith("dsh-guard: ") and str(tmp_path) in line


@pytest.mark.parametrize(
    "command",
    [
        *("", "demo", "connect", "disconnect", "serve", "status", "replay", "doctor"),
        *("config", "config get", "config set", "config unset", "config restore"),
    ],
)
def test_every_command_has_help(run, command):
    code, output, _ = run(*command.split(), "--help")
    assert (
        code == 0 and output.startswith(f"usage: dsh-guard {command}") and "--home PATH" in output
    )


@pytest.mark.parametrize("place", [0, 1, 2])
def test_home_wins_over_the_environment_wherever_it_stands(run, home, tmp_path, place):
    (tmp_path / "other").mkdir()
    words = ["config", "set", STEPS, "8"]
    assert run(*words[:place], "--home", tmp_path / "other", *words[place:]) == (0, "", "")
    assert printed(run("config", "get", STEPS, "--home", tmp_path / "other")) == 8
    assert list(home.path.iterdir()) == []


def test_config_restore_puts_dropped_settings_back(run, home):
    run("config", "set", STEPS, 8)
    home.settings.write_text("pet: cat\n")
    assert "config restore" in run("config", "get", STEPS)[2]
    assert run("config", "restore") == (0, f"Restored: {STEPS}\n", "")
    assert printed(run("config", "get", STEPS)) == 8


def test_commands_do_not_load_qt():
    script = "import sys; from dsh_guard.gui.cli import main; main(['doctor']); print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "dsh_guard.engine.dsh.doctor" in done.stdout and "PySide6" not in done.stdout


def test_status_starts_nothing(run, home):
    assert printed(run("status", "--json")) == {
        "engine": None,
        "turns": [],
        "lastStop": None,
        "pausedUntil": None,
        "resuming": [],
        "today": None,
        "judgeFailures": [],
        "warnings": [],
    }
    assert run("status") == (0, "No engine is running.\n", "")
    assert list(home.path.iterdir()) == []


@pytest.mark.skipif(os.name != "posix", reason="needs a signal that can be handled")
def test_status_shows_open_turns_and_remembers_the_last_stop(run, home, serve):
    run("config", "set", STEPS, 1)
    with closing(FakeBridge(home)) as bridge, closing(Onlooker(home)) as window:
        bridge.emit(event("session/title", title="Fix\x1b[2J"))
        bridge.step(), bridge.call("a"), bridge.step()
        assert printed(run("status", "--json"))["engine"] == {"pid": serve.pid}
        assert "Fix [2J, turn 1: 1 of 1 steps, 1 of 40 tool calls, 10 tokens\n" in run("status")[1]
        assert "  Session: s\n" in run("status")[1]
        assert "maxStepsPerTask is off" in run("allow", "s", "--limit", "maxStepsPerTask")[2]
        assert "Use one of: maxStepsPerTurn" in run("allow", "s", "--limit", "steps")[2]
        assert "No session's id begins with “x”" in run("stop", "x")[2]
        bridge.end("blocked")
        window.ended()
    serve.terminate()
    assert serve.wait() == 0
    assert run("status")[1].splitlines() == [
        "No engine is running.",
        "Last stop: Fix [2J, turn 1. Stopped: 1 of 1 steps",
    ]


def test_replay_counts_a_log_against_todays_settings(run, home):
    home.settings.write_text("turn-budget: {maxStepsPerTurn: 3, maxSteps: 1, remindEvery: 1}")
    odd = step(after=[said("Hurry", {"kind": "plugin:turn-budget"})])
    log = write_log(home, "s", turn(1, *[step("read")] * 5) + turn(2, odd, end=None), packed=True)
    turns = printed(run("replay", log, "--json"))["turns"]
    assert [
        [t[name] for name in ("turn", "steps", "toolCalls", "tokens", "end")] for t in turns
    ] == [
        [1, 5, 5, 50, "completed"],
        [2, 1, 0, 10, None],
    ]
    assert run("replay", log)[1].splitlines() == [
        "Turn 1: steps 5, tool calls 5, tokens 50, completed",
        "  Today's limits would step in at step 4 (3 of 3 steps), with 20 tokens spent past that.",
        "  Today's settings would remind at step 2, 3.",
        "Turn 2: steps 1, tool calls 0, tokens 10, not ended",
        "  Broken reminder at step 1: its text is not the reminder line.",
    ]


def test_connect_warns_of_an_original_plugin_and_disconnect_undoes_it(run, home):
    home.patch.write_text(patch := "- {id: loop-continue, name: dsh-loop-continue}\n")
    code, output, errors = run("connect")
    assert code == 0 and output.startswith("Connected") and "would act twice" in errors
    assert run("doctor")[::2] == (0, "")
    assert run("disconnect")[1].startswith("Disconnected")
    assert (home.patch.read_text(), run("disconnect")) == (patch, (0, "Not connected.\n", ""))


def test_purge_ends_a_headless_engine_and_leaves_only_the_settings(run, home, serve):
    run("connect")
    run("config", "set", STEPS, 8)
    assert run("disconnect", "--purge")[::2] == (0, "")
    assert serve.wait() == 0
    assert list(home.path.iterdir()) == [home.settings]


def test_connect_changes_settings_only_with_a_preset_and_says_which(cli, home):
    refused = cli("connect", "--preset", "roomy")
    assert (refused.returncode, home.patch.exists()) == (1, False)
    assert "recommended, baseline, watch" in refused.stderr
    assert (cli("connect").returncode, home.settings.exists()) == (0, False)

    assert "maxStalledSteps: null -> 6" in cli("connect", "--preset", "recommended").stdout
    assert cli("config", "get", "turn-budget.onLimit").stdout.strip() == '"ask"'
    cli("connect", "--preset", "baseline")
    assert cli("config", "get", "turn-budget.maxStepsPerTask").stdout.strip() == "null"


@pytest.mark.parametrize("typo", ["", "  maxStepsPerTask: 1O\n", "  maxSecondsPerResponse: 1O\n"])
def test_a_connect_that_fails_takes_back_its_preset(run, home, store, typo):
    before = store.save({STEPS: 77}).base.values
    home.settings.write_text(home.settings.read_text() + typo)
    home.patch.write_text("- [unclosed")
    code, output, errors = run("connect", "--preset", "recommended")
    assert (code, output) == (1, "") and str(home.patch) in errors
    home.settings.write_text(home.settings.read_text().replace(typo, ""))
    assert store.load().base.values == before


def test_pause_works_with_no_engine_and_the_rest_say_that_no_dsh_runs(run):
    assert "Not connected" in run("pause")[2]
    run("connect")
    assert run("pause")[1].startswith("All limits are paused until")
    assert json.loads(run("status", "--json")[1])["pausedUntil"]
    assert run("pause", "--off")[1] == "Limits are not paused.\n"
    for command in ("stop", "allow", "continue", "pause"):
        assert run(command, "s")[2].startswith("dsh-guard: No dsh is running")
