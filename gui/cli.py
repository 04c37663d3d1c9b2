"""The `dsh-guard` command. Each command imports only what it needs, and only a window needs Qt."""

import argparse
import gc
import io
import json
import os
import re
import signal
import sys
from collections.abc import Callable
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from dsh_guard.engine.home import Home
from dsh_guard.engine.phrases import GuardError, explain, phrase, render

if TYPE_CHECKING:
    from dsh_guard.engine.settings.layers import Resolved
    from dsh_guard.engine.settings.store import Snapshot
    from dsh_guard.engine.speech.wishes import Action

ENGINE_ALREADY_RUNS = 3
Command = Callable[[Home, argparse.Namespace], int]


def main(argv: list[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")  # looking for them takes 40 ms
    argv = sys.argv[1:] if argv is None else argv
    # The window opens 10 ms sooner if no parser is built for it.
    arguments = parser().parse_args(argv) if argv else argparse.Namespace(run=_window, home=None)
    command: Command = arguments.run
    try:
        if arguments.home and command is not _connect and not arguments.home.path.is_dir():
            raise GuardError(
                phrase("There is no folder {folder}.", folder=str(arguments.home.path))
            )
        return command(arguments.home or Home.from_environment(), arguments)
    except (GuardError, OSError) as error:
        if not isinstance(error, BrokenPipeError):
            _complain(f"dsh-guard: {render(explain(error))}")
        return 1
    except KeyboardInterrupt:
        return 130


def _complain(message: str) -> None:
    if sys.platform == "win32" and sys.stderr is None:  # started from a launcher, with no console
        import ctypes

        ctypes.windll.user32.MessageBoxW(None, message, "dsh-guard", 0x10)
    else:
        print(message, file=sys.stderr)


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="dsh-guard",
        description="Guards DeepSeek Harness turns. With no command, opens the window.",
        epilog="The dsh home is --home, or else $DSH_HOME, or else ~/.dsh.",
    )
    top.set_defaults(run=_window)
    _add_home(top, None)
    commands = top.add_subparsers(metavar="COMMAND")

    def add(
        group: "argparse._SubParsersAction[argparse.ArgumentParser]",
        name: str,
        run: Command | None,
        about: str,
    ) -> argparse.ArgumentParser:
        command = group.add_parser(name, help=about, description=about)
        command.set_defaults(run=run)
        _add_home(command, argparse.SUPPRESS)
        return command

    add(commands, "demo", _demo, "open the window on a throwaway dsh with a scripted model")
    add(
        commands, "connect", _connect, "mount the bridge in every profile of the dsh home"
    ).add_argument("--preset", metavar="NAME", help="also apply recommended, baseline or watch")
    add(commands, "disconnect", _disconnect, "remove the bridge").add_argument(
        "--purge", action="store_true", help="also remove dsh-guard's data, but not its backups"
    )
    add(commands, "serve", _serve, "run the engine without a window").add_argument(
        "--exit-when-idle", action="store_true", help="exit 10 s after the last dsh leaves"
    )
    config = add(commands, "config", None, "read or change a setting")
    actions = config.add_subparsers(metavar="ACTION", required=True)
    key = "such as loop-continue.steerText"
    get = add(actions, "get", _get, "print the value in force as JSON, or all of them")
    get.add_argument("key", metavar="KEY", nargs="?", help=key)
    get.add_argument("--profile", metavar="NAME", help="include this profile's patch layer")
    put = add(actions, "set", _set, "write one key to settings.yaml")
    put.add_argument("key", metavar="KEY", help=key)
    put.add_argument("value", metavar="VALUE", help="as is; put -- before one that starts with -")
    unset = add(actions, "unset", _unset, "delete one key from settings.yaml")
    unset.add_argument("key", metavar="KEY", help=key)
    add(
        actions, "restore", _restore, "put back settings that another program dropped"
    ).add_argument(
        "--discard", action="store_true", help="keep things as they are, and stop the warning"
    )
    status = add(commands, "status", _status, "show the engine, open turns and the last stop")
    replay = add(commands, "replay", _replay, "count a dsh log's turns against today's settings")
    replay.add_argument("log", metavar="LOG", type=Path, help="a session log, plain or zstd")
    replay.add_argument(
        "--profile", metavar="NAME", help="use this profile's settings, not the session's own"
    )
    usage = add(commands, "usage", _usage, "sum up past turns, tokens and cost")
    usage.add_argument("--by", choices=["day", "project", "model", "session"], default="day")
    usage.add_argument("--since", metavar="DATE", type=_date, help="such as 2026-12-01")
    usage.add_argument("--output", metavar="FILE", type=Path, help="write there, with --csv")
    formats = usage.add_mutually_exclusive_group()
    formats.add_argument("--csv", action="store_true", help="print CSV that Excel opens")
    for command in (status, replay, formats):
        command.add_argument("--json", action="store_true", help="print JSON")
    session = "its id, as `status` shows it, or the start of that"
    stop = add(commands, "stop", _stop, "stop a session's task now")
    allow = add(commands, "allow", _allow, "allow a session more, and let it go on")
    go_on = add(commands, "continue", _continue, "open a new turn in a session that was stopped")
    for command in (stop, allow, go_on):
        command.add_argument("session", metavar="SESSION", help=session)
    allow.add_argument("amount", metavar="AMOUNT", nargs="?", default="", help="such as 50 or 2M")
    allow.add_argument("--limit", metavar="KEY", help="raise this one, such as maxStepsPerTask")
    go_on.add_argument(
        "--wrap-up", action="store_true", help="just one step, to say what is done and what is left"
    )
    pause = add(commands, "pause", _pause, "lift one session's limits, or all for an hour")
    pause.add_argument("session", metavar="SESSION", nargs="?", help=session)
    pause.add_argument("--off", action="store_true", help="end the pause")
    add(commands, "doctor", _doctor, "check the set-up, and say how to fix each finding")
    return top


def _add_home(command: argparse.ArgumentParser, default: str | None) -> None:
    def home(text: str) -> Home:
        if not text.strip():
            raise argparse.ArgumentTypeError("name a folder")
        return Home.at(text)

    command.add_argument("--home", metavar="PATH", type=home, default=default, help="the dsh home")


def _date(text: str) -> date:
    try:
        found = date(*map(int, re.split("[-/.]", text.strip())))
    except (ValueError, TypeError, OverflowError):
        raise argparse.ArgumentTypeError("use a date such as 2026-12-01") from None
    if not 2000 <= found.year < 3000:
        raise argparse.ArgumentTypeError("give the year first and in full, as in 2026-12-01")
    return found


def _window(home: Home, arguments: argparse.Namespace) -> int:
    from dsh_guard.gui import signals

    with signals.caught() as signalled:
        from dsh_guard.gui import app

        return app.run(_windows_home(home, arguments), signalled)


def _demo(home: Home, arguments: argparse.Namespace) -> int:
    from dsh_guard.gui import signals

    with signals.caught() as signalled:
        from dsh_guard.engine import region
        from dsh_guard.engine.demo.run import Demo
        from dsh_guard.gui import app
        from dsh_guard.gui.models.preferences import Preferences

        own = Preferences.load(home := _windows_home(home, arguments))
        with Demo(region.currency(home)) as demo:
            Preferences(appearance=own.appearance, language=own.language).save(demo.home)
            return app.run(demo.home, signalled, demo)


def _windows_home(home: Home, arguments: argparse.Namespace) -> Home:
    """With no home named, the window opens on the one that it was last switched to."""
    from dsh_guard.engine import records

    if arguments.home or Home.named_by_environment():
        return home
    return next((one for one in records.opened_homes(home)[:1] if one.path.is_dir()), home)


def _connect(home: Home, arguments: argparse.Namespace) -> int:
    from dsh_guard.engine.dsh import connection, doctor

    if arguments.preset is None:
        connection.connect(home)
    else:
        _connect_with_preset(home, arguments.preset)
    print(f"Connected: the bridge is mounted in {home.patch}. Restart any dsh that is open.")
    for finding in (*doctor.originals(home), *doctor.other_homes(home)):
        if finding.fix:
            print(f"warning: {render(finding.what)}\n  {render(finding.fix)}", file=sys.stderr)
    return 0


def _connect_with_preset(home: Home, name: str) -> None:
    from dsh_guard.engine.dsh import connection
    from dsh_guard.engine.settings import presets
    from dsh_guard.engine.settings.schema import LOOP_ON
    from dsh_guard.engine.settings.store import SettingsStore

    if name not in presets.PRESETS:
        names = ", ".join(presets.PRESETS)
        raise GuardError(
            phrase("There is no preset {name}. Use one of: {names}.", name=name, names=names)
        )
    store = SettingsStore(home)
    before = store.load().base.values
    with presets.ahead_of_connecting(name, store) as changed:
        connection.connect(home)
    print(f"Preset {name}: " + ("changed these settings." if changed else "already in force."))
    for key, value in changed.items():
        if value != before[key]:
            print(f"  {key}: {json.dumps(before[key])} -> {json.dumps(value)}")
    if (before | changed)[LOOP_ON]:
        print(render(presets.PAID_JUDGE))


def _disconnect(home: Home, arguments: argparse.Namespace) -> int:
    from dsh_guard.engine.dsh import connection
    from dsh_guard.engine.settings.store import SettingsStore

    if connection.disconnect(home):
        print(f"Disconnected: the bridge is out of {home.patch}. Restart any dsh that is open.")
    else:
        print("Not connected.")
    if arguments.purge and home.guard.exists():
        SettingsStore(home).load()  # puts back a settings.yaml that dsh has taken
        connection.purge(home)
        print(f"Removed the data in {home.guard}. Backups and settings.yaml stay.")
    return 0


def _serve(home: Home, arguments: argparse.Namespace) -> int:
    from dsh_guard.engine.protocol import election

    # The short wait outlasts `status` or `doctor` trying the lock.
    lock = election.claim(home, wait=0.1)
    if lock is None:
        print(f"dsh-guard: an engine already runs for {home.path}.", file=sys.stderr)
        return ENGINE_ALREADY_RUNS
    from dsh_guard.engine.dsh import connection
    from dsh_guard.engine.host import hosting

    connection.refresh(home)
    hosting.serve(
        home, lock, arguments.exit_when_idle, lambda: print(f"Guarding {home.path}", flush=True)
    )
    return 0


def _get(home: Home, arguments: argparse.Namespace) -> int:
    from dsh_guard.engine.settings.schema import OPTIONS, SECTIONS, place_of, within
    from dsh_guard.engine.settings.store import SettingsStore

    key, profile = arguments.key, _profile(home, arguments)
    place = None if key is None or key in SECTIONS else place_of(key)
    snapshot = SettingsStore(home).load()
    values = snapshot.resolved(profile or "").values
    sections = {
        section: {OPTIONS[key].name: value for key, value in within(section, values).items()}
        for section in SECTIONS
    }
    try:
        _print_json(place.value(values) if place else sections.get(key, sections))
    except KeyError:
        raise GuardError(phrase("{key} is not set.", key=key)) from None
    _warn(snapshot)
    return 0


def _set(home: Home, arguments: argparse.Namespace) -> int:
    from dsh_guard.engine import region
    from dsh_guard.engine.settings.schema import CURRENCY, place_of
    from dsh_guard.engine.settings.store import SettingsStore

    key, store, place = arguments.key, SettingsStore(home), place_of(arguments.key)
    before = (snapshot := store.load()).base
    meant = snapshot.currency_of_new_amounts(region.currency(home))
    try:
        value = place.kind(meant).parse(arguments.value)
    except GuardError as error:
        raise GuardError(phrase("{key}: {problem}", key=key, problem=error.phrase)) from None
    is_news = meant != before.values[CURRENCY]
    stated = snapshot.stated_with({key: value}, meant) if is_news else {}
    _warn(after := store.save(stated | {key: value}))
    if stated:
        print(f"Amounts are in {meant}. {CURRENCY} changes that.", file=sys.stderr)
    _warn_of_amounts(before, after.base)
    return 0


def _warn_of_amounts(before: "Resolved", after: "Resolved") -> None:
    from dsh_guard.engine.settings.currency import amounts_in

    is_switched = before.settings.budget.currency != after.settings.budget.currency
    if is_switched and (keys := amounts_in(before)):
        print(f"warning: amounts are not converted. Check {', '.join(keys)}.", file=sys.stderr)


def _unset(home: Home, arguments: argparse.Namespace) -> int:
    from dsh_guard.engine.settings.store import SettingsStore

    store = SettingsStore(home)
    before = store.load().base
    _warn(after := store.save({}, [arguments.key]))
    _warn_of_amounts(before, after.base)
    return 0


def _restore(home: Home, arguments: argparse.Namespace) -> int:
    from dsh_guard.engine.settings.store import SettingsStore

    store = SettingsStore(home)
    if not (dropped := store.load().dropped):
        print("No settings have been dropped.")
        return 0
    _warn(store.restore(discard=arguments.discard))
    print(f"{'Discarded' if arguments.discard else 'Restored'}: {', '.join(dropped)}")
    return 0


def _status(home: Home, arguments: argparse.Namespace) -> int:
    from dsh_guard.engine import reports

    report = reports.status(home)
    _print_json(report) if arguments.json else _print_lines(reports.status_lines(report))
    return 0


def _replay(home: Home, arguments: argparse.Namespace) -> int:
    from dsh_guard.engine import reports
    from dsh_guard.engine.settings.store import SettingsStore

    snapshot = SettingsStore(home).load()
    report = reports.replay(home, arguments.log, snapshot, _profile(home, arguments))
    _print_json(report) if arguments.json else _print_lines(reports.replay_lines(report))
    _warn(snapshot)
    return 0


def _usage(home: Home, arguments: argparse.Namespace) -> int:
    from dsh_guard.engine import files, usage
    from dsh_guard.engine.settings.store import SettingsStore

    if arguments.output and not arguments.csv:
        raise GuardError(phrase("--output goes with --csv."))
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Python would not see it while SQLite waits
    gc.set_threshold(200_000)  # it makes many small objects, and keeps them to the end
    snapshot = SettingsStore(home).load()
    report, bad_logs = usage.report(home, snapshot.settings.budget, arguments.by, arguments.since)
    if arguments.output:
        files.export(arguments.output, usage.spreadsheet(report))
    elif arguments.csv:
        sys.stdout.buffer.write(usage.spreadsheet(report))
    else:
        _print_json(report) if arguments.json else _print_lines(usage.lines(report))
    for problem in bad_logs:
        print(f"warning: not counted: {render(problem)}", file=sys.stderr)
    _warn(snapshot)
    return 0


def _stop(home: Home, arguments: argparse.Namespace) -> int:
    return _grant(home, arguments.session, "stop")


def _allow(home: Home, arguments: argparse.Namespace) -> int:
    return _grant(home, arguments.session, "more", arguments.amount, arguments.limit)


def _continue(home: Home, arguments: argparse.Namespace) -> int:
    return _grant(home, arguments.session, "wrap" if arguments.wrap_up else "continue")


def _pause(home: Home, arguments: argparse.Namespace) -> int:
    from dsh_guard.engine import remote

    if arguments.session is not None:
        return _grant(home, arguments.session, "unpause" if arguments.off else "pause")
    print(render(remote.pause_all(home, on=not arguments.off)))
    return 0


def _grant(
    home: Home, session: str, action: "Action", amount: str = "", key: str | None = None
) -> int:
    from dsh_guard.engine import remote

    _print_lines([render(remote.grant(home, session, action, amount, key))])
    return 0


def _doctor(home: Home, arguments: argparse.Namespace) -> int:
    from dsh_guard.engine.dsh import doctor

    findings = doctor.examine(home)
    for finding in findings:
        print(f"{finding.level:8} {render(finding.what)}")
        if finding.fix:
            print(f"{'':8} {render(finding.fix)}")
    if problems := [render(finding.what) for finding in findings if finding.level == "problem"]:
        print(f"dsh-guard: {problems[0]}", file=sys.stderr)
    return 1 if problems else 0


def _profile(home: Home, arguments: argparse.Namespace) -> str | None:
    name: str | None = arguments.profile
    if name is not None and name not in [folder.name for folder in home.profile_folders()]:
        raise GuardError(
            phrase("There is no profile {name} in {folder}.", name=name, folder=str(home.profiles))
        )
    return name


def _warn(snapshot: "Snapshot") -> None:
    for problem in snapshot.problems:
        kept = (
            " The last good values, or else the defaults, are in force."
            if problem["blocking"]
            else ""
        )
        print(f"warning: {render(problem['message'])}{kept}", file=sys.stderr)


def _print_json(value: object) -> None:
    print(json.dumps(value, indent=2, ensure_ascii=False))


def _print_lines(lines: list[str]) -> None:
    """Titles come from models and logs, so a terminal must not take them for control codes."""
    plain = (
        line
        if line.isprintable()
        else "".join(char if char.isprintable() else " " for char in line)
        for line in lines
    )
    print("".join(f"{line}\n" for line in plain), end="")
