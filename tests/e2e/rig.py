"""The real dsh runtime, a scripted model on loopback, and a connected home."""

import json
import os
import shutil
import socket
import subprocess
import sys
import threading
import time
import uuid
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
from deepseek_harness import DeepSeekHarness

from dsh_guard.engine import logs, reports
from dsh_guard.engine.demo.model import Reply, ScriptedModel
from dsh_guard.engine.dsh import connection
from dsh_guard.engine.phrases import GuardError
from dsh_guard.engine.protocol.client import Client, NoEngine
from dsh_guard.engine.protocol.commands import from_client
from dsh_guard.engine.settings.schema import OPTIONS
from dsh_guard.engine.settings.store import SettingsStore
from tests.waiting import PATIENCE, Onlooker, client_of, until_files

READ = ("read", {"file_path": "notes.txt"})
WORK = Reply(calls=[READ])
DONE = Reply("All done.")
PROMISE = Reply("Now I will run the tests.")


def write(name):
    return "write", {"file_path": name, "content": "x"}


def bash(command, description="run", **more):
    return Reply(calls=[("bash", {"command": command, "description": description, **more})])


JOB = bash("until [ -e go ]; do sleep 0.05; done", run_in_background=True)
"""Runs until the file `go` is there."""
GO_ON = " Type /guard continue to go on."


def goal():
    return Reply(calls=[("create_goal", {"objective": "Never finish"})])


@dataclass(frozen=True)
class Streaming(Reply):
    """Its reasoning or text comes 200 characters at a time, as a real model's does."""

    pause: float = 0.005


class Dropped(Reply):
    """Its stream ends cleanly after the text, with no sign that the response is over."""


class BothDialects(ScriptedModel):
    """Adds the streamed chat completions that dsh 0.1.5 uses."""

    def stream(self, path, reply):
        whole = super().stream(path, reply) if path.endswith("/messages") else self._chat(reply)
        if isinstance(reply, Dropped):
            events = "".join(whole).split("\n\n")
            yield "".join(f"{event}\n\n" for event in events[:-3])
            return
        if not isinstance(reply, Streaming):
            yield "".join(whole)
            return
        long = max(reply.text, reply.reasoning, key=len)
        for event in "".join(whole).split("\n\n"):
            before, found, after = event.partition(json.dumps(long))
            for start in range(0, len(long) if found else 1, 200):
                yield f"{before}{json.dumps(long[start : start + 200]) if found else ''}{after}\n\n"
                time.sleep(reply.pause)

    def _chat(self, reply):
        calls = [
            {
                "index": index,
                "id": f"call_{uuid.uuid4().hex}",
                "type": "function",
                "function": {"name": name, "arguments": json.dumps(arguments)},
            }
            for index, (name, arguments) in enumerate(reply.calls)
        ]
        delta = {"content": reply.text, "reasoning_content": reply.reasoning, "tool_calls": calls}
        finish = "length" if reply.cut_off else "tool_calls" if calls else "stop"
        usage = {
            "prompt_tokens": reply.input + reply.cache_write + reply.cache_read,
            "prompt_cache_hit_tokens": reply.cache_read,
        }
        for chunk in (
            {
                "choices": [{"index": 0, "delta": {k: v for k, v in delta.items() if v}}],
                "usage": usage | {"completion_tokens": 0},
            },
            {
                "choices": [{"index": 0, "delta": {}, "finish_reason": finish}],
                "usage": usage | {"completion_tokens": reply.output},
            },
        ):
            yield f"data: {json.dumps(chunk)}\n\n"
        yield "data: [DONE]\n\n"


class Gate:
    """A reply that the model holds back until the test has done something."""

    def __init__(self, reply=WORK):
        self.reply = reply
        self._reached = threading.Event()
        self._opened = threading.Event()

    def __call__(self):
        self._reached.set()
        self._opened.wait(PATIENCE)
        return self.reply

    @property
    def is_reached(self):
        return self._reached.is_set()

    def reached(self):
        assert self._reached.wait(PATIENCE), "the turn never came to this step"

    def open(self):
        self._opened.set()


class Task:
    """A prompt, and the model's replies to it in order. The last reply repeats."""

    def __init__(self, replies):
        self.prompt = f"task-{uuid.uuid4().hex[:8]}"
        self.replies = replies
        self.requests = []
        self.keeps_requests = True

    def answer(self, request):
        self.requests.append(request if self.keeps_requests else None)
        reply = self.replies[min(len(self.requests), len(self.replies)) - 1]
        return reply() if callable(reply) else reply

    def as_subagent(self, tool="subagent"):
        return tool, {"description": "helper", "prompt": self.prompt}

    def in_workflow(self):
        meta = {"name": "one", "description": "One subagent"}
        return "workflow", {"script": f"return await agent('{self.prompt}')", "meta": meta}


class Rig:
    def __init__(self, home, folder, executable):
        self.home = home
        self.executable = executable
        self.project = folder / "project"
        self.project.mkdir()
        (self.project / "notes.txt").write_text("notes")
        self.judge = Task([Reply("false")])
        self.stack = ExitStack()
        self.pool = ThreadPoolExecutor(8)
        self.model = BothDialects(self._answer)
        self._tasks = []
        self._folder = folder
        self.patches = []
        self._options = {}
        self.environment = {
            "DSH_TELEMETRY_DISABLED": "1",
            "DSH_PERMISSION_MODE": "danger-full-access",
        }
        self._dsh = None
        connection.connect(home)

    def close(self):
        for task in (*self._tasks, self.judge):
            for reply in task.replies:
                if isinstance(reply, Gate):
                    reply.open()
        self.stack.close()
        self.pool.shutdown()
        self.model.close()
        for engine in self.engines():
            with suppress(psutil.NoSuchProcess):
                engine.kill()

    def engines(self):
        """The engines that this test's dsh started: they alone run from its own guard folder."""
        found = [
            process
            for process in psutil.process_iter(["cwd", "cmdline"])
            if (process.info["cwd"] or "").removesuffix(" (deleted)") == str(self.home.guard)
            and "serve" in process.info["cmdline"]
        ]
        with suppress(NoEngine, GuardError, psutil.Error), Client(self.home, "command") as client:
            if client.pid != os.getpid():
                found.append(psutil.Process(client.pid))
        return set(found)

    def engine(self):
        with client_of(self.home, "command") as client:
            return psutil.Process(client.pid)

    def kill_engine(self):
        engine = self.engine()
        engine.kill()
        engine.wait(10)

    def dsh_process(self):
        (found,) = [
            child
            for child in psutil.Process().children()
            if child.status() != "zombie" and child.cwd() == str(self.project)
        ]
        return found

    def log(self, session="main"):
        """It ends dsh, which flushes the log."""
        if self._dsh:
            self.quit_dsh()
        (path,) = self.home.sessions.glob(f"*/{session}/session*.jsonl*")
        return path

    def replay(self, session="main"):
        log = self.log(session)
        return reports.replay(self.home, log, SettingsStore(self.home).load(), None)["turns"]

    def set(self, **values):
        """By bare name; `loop_` picks the loop-continue field of a name that both sections have."""
        keys = defaultdict(list)
        for key, option in OPTIONS.items():
            keys[option.name].append(key)
        SettingsStore(self.home).save(
            {keys[n.removeprefix("loop_")][-n.startswith("loop_")]: v for n, v in values.items()}
        )

    def patch(self, rows):
        path = self._folder / f"patch-{len(self.patches)}.yml"
        path.write_text(json.dumps(rows))
        self.patches.append(str(path))

    def in_code_mode(self, line):
        runtime = {"id": "code-runtime", "name": "@deepseek-ai/dsh-code-runtime-worker-thread"}
        self.patch(
            [{"id": "tools", "config": {"mode": "ptc"}}] + [{"insert": [runtime]}] * (line != "0.2")
        )

    def let_time_pass(self):
        """As long as another session takes for a turn: enough for anything that would wake."""
        self.run(self.task(bash("sleep 0.6"), DONE), f"elsewhere-{uuid.uuid4().hex}")

    def until_file(self, name):
        until_files(self.project, (self.project / name).exists)

    def with_remote(self):
        remote = self._folder / "remote"
        remote.mkdir()
        shutil.copy(Path(__file__).with_name("remote.mjs"), remote)
        (remote / "package.json").write_text('{"name": "remote", "version": "1.0.0"}')
        self.patch([{"insert": [{"id": "remote", "name": (remote / "remote.mjs").as_uri()}]}])

    def in_dsh(self, action, session, text=""):
        port = int((self._folder / "remote" / "port").read_text())
        with socket.create_connection(("127.0.0.1", port)) as remote:
            remote.sendall(
                json.dumps({"action": action, "session": session, "text": text}).encode()
            )
            assert remote.recv(10) == b"done"

    def through_gateway(self, **provider):
        """Has dsh reach the model as it reaches any OpenAI-compatible gateway."""
        gateway = {
            "api": "openai-completions",
            "baseURL": self.model.url,
            "apiKeyEnv": "DEEPSEEK_API_KEY",
            "models": [{"id": "m", "contextWindow": 10**7, "maxTokens": 4096}],
        }
        self.patch([{"id": "llm-pi-ai", "config": {"providers": {"gw": gateway | provider}}}])
        self._options |= {"provider": "gw", "model": "m"}

    def choose_model(self, name):
        self._options["model"] = name

    def new_dsh(self):
        dsh = DeepSeekHarness(
            dsh_home=str(self.home.path),
            cwd=str(self.project),
            dsh_bin=self.executable,
            patches=tuple(self.patches),
            base_url=self.model.url,
            api_key="scripted-key",
            env=self.environment,
            initialize_timeout_seconds=120,
            shutdown_timeout_seconds=10,
            **self._options,
        )
        self.stack.callback(dsh.close)
        return dsh

    def run_dsh(self, profile, *arguments):
        """As from a terminal."""
        patches = [word for patch in self.patches for word in ("--patch", patch)]
        secrets = {"DEEPSEEK_BASE_URL": self.model.url, "DEEPSEEK_API_KEY": "scripted-key"}
        program = self.executable or shutil.which("dsh", path=Path(sys.executable).parent)
        dsh = subprocess.Popen(
            [program, "--profile", profile, *patches, *arguments],
            cwd=self.project,
            env=os.environ | self.environment | secrets | {"DSH_HOME": str(self.home.path)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
        )
        self.stack.enter_context(dsh)
        self.stack.callback(dsh.kill)
        return dsh

    @property
    def dsh(self):
        if self._dsh is None:
            self._dsh = self.new_dsh()
            self._dsh.start()
        return self._dsh

    def quit_dsh(self):
        self._dsh.close()
        self._dsh = None

    def task(self, *replies):
        self._tasks.append(Task(replies))
        return self._tasks[-1]

    def run(self, task, session="main"):
        return self.dsh.run(task.prompt, session_id=session)

    def start(self, task, session="main"):
        return self.pool.submit(self.dsh.run, task.prompt, session_id=session)

    def onlooker(self, starting_dsh=True):
        if starting_dsh:
            self.dsh.start()
        onlooker = Onlooker(self.home)
        self.stack.callback(onlooker.close)
        return onlooker

    def command(self, name, **arguments):
        with Client(self.home, "command") as client:
            return client.request(from_client({"type": name, **arguments}))

    def _answer(self, request):
        if not request.has_tools:
            asked = "Tool calls per step" in "".join(request.texts("user"))
            return self.judge.answer(request) if asked else Reply("A title")
        for text in reversed(request.texts("user")):
            if named := [task for task in self._tasks if task.prompt in text]:
                return max(named, key=lambda task: text.rfind(task.prompt)).answer(request)
        return DONE


def rows(path, kind):
    with logs.zstd.open(path) if path.suffix == ".zstd" else path.open("rb") as file:
        return [row["data"] for row in map(json.loads, file) if row["type"] == kind]


def told(request):
    return "\n".join(request.texts("user"))


def guard_rows(rig, session="main"):
    return [row["text"].strip() for row in rows(rig.log(session), "command/done")]


def goal_changes(rig):
    return [change["operation"] for change in rows(rig.log(), "goal/change")]


def logged(result, kind):
    return [event["data"] for event in result.events if event["type"] == kind]


def said_by(result, plugin):
    return [
        message
        for message in logged(result, "user/message")
        if plugin in (message["source"].get("plugin"), message["source"]["kind"][len("plugin:") :])
    ]


def error_of(result):
    return logged(result, "turn/end")[-1]["reason"]["error"]["message"]
