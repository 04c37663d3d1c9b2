"""Runs the demo's turns on the real dsh runtime, in a home that is removed afterwards."""

import importlib.util
import itertools
import tempfile
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Self

from dsh_guard.engine.demo import earlier_days, scenes
from dsh_guard.engine.demo.model import ScriptedModel
from dsh_guard.engine.dsh import connection
from dsh_guard.engine.history import endings, store
from dsh_guard.engine.home import Home
from dsh_guard.engine.lab.cases import Case
from dsh_guard.engine.lab.store import LabStore
from dsh_guard.engine.phrases import GuardError, Phrase, explain, phrase

PAUSE_SECONDS = 4.0
NO_RUNTIME = phrase(
    "The demo needs the dsh runtime, about 300 MB. Install dsh-guard again with its demo extra, "
    "by adding [demo] to the path or name that you installed."
)


def has_runtime() -> bool:
    return importlib.util.find_spec("deepseek_harness_runtime") is not None


class Demo:
    """A connected throwaway home. `start` boots dsh once an engine is there to guard it."""

    def __init__(self, currency: str = "USD") -> None:
        self._settings = scenes.SETTINGS.format(currency=currency, cost=scenes.TASK_COST[currency])

    def __enter__(self) -> Self:
        if not has_runtime():
            raise GuardError(NO_RUNTIME)
        from deepseek_harness import DeepSeekHarness

        self._closing = threading.Event()
        self._booting = threading.Lock()
        self._stocked: list[str] = []
        self._played: list[str] = []
        self._threads: list[threading.Thread] = []
        self._prompts = itertools.cycle(scenes.SCENES)
        with ExitStack() as cleanup:
            folder = Path(
                cleanup.enter_context(tempfile.TemporaryDirectory(prefix="dsh-guard-demo-"))
            )
            project = folder / "timetable"
            project.mkdir()
            for name, text in scenes.FILES.items():
                (project / name).write_text(text, encoding="utf-8")
            self.home = Home(folder / "home")
            connection.connect(self.home)
            self.home.settings.write_text(self._settings, encoding="utf-8")
            model = ScriptedModel(lambda request: scenes.answer(request, self._closing))
            cleanup.callback(model.close)
            self._dsh = DeepSeekHarness(
                dsh_home=str(self.home.path),
                cwd=str(project),
                base_url=model.url,
                api_key="scripted",
                env={
                    "DSH_TELEMETRY_DISABLED": "1",
                    **dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(folder)),
                    "NO_PROXY": "127.0.0.1",
                    "no_proxy": "127.0.0.1",
                },
            )
            cleanup.callback(self.stop)
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        self._cleanup.close()

    def start(self, on_failure: Callable[[Phrase], None]) -> None:
        while len(self._threads) < scenes.AT_ONCE:
            self._threads.append(
                threading.Thread(target=self._play, args=(on_failure,), daemon=True)
            )
            self._threads[-1].start()

    def stop(self) -> None:
        """Before the engine goes, or the bridge would start another."""
        self._closing.set()
        with self._booting:
            self._dsh.close()
        for thread in self._threads:
            thread.join()

    def _play(self, on_failure: Callable[[Phrase], None]) -> None:
        try:
            while True:
                with self._booting:
                    if self._closing.is_set():
                        return
                    session, prompt = self._dsh.start_session(), next(self._prompts)
                session.run(prompt)
                self._closing.wait(PAUSE_SECONDS)
                with suppress(GuardError):
                    self._stock_history(session.id)
                    self._stock_lab()
        except Exception as error:
            if not self._closing.is_set():
                on_failure(phrase("The demo's dsh stopped: {cause}", cause=explain(error)))

    def _stock_history(self, session: str) -> None:
        """The first tasks are copied anew for a while: a goal goes on after its first turn."""
        self._played.append(session)
        if len(self._played) <= 3 * len(scenes.SCENES):
            with store.opened(self.home) as db:
                for first in self._played[: len(scenes.SCENES)]:
                    earlier_days.add(db, first)

    def _stock_lab(self) -> None:
        """With the endings so far, so that there is something to try a steer on."""
        with store.opened(self.home) as db:
            found = endings.offer(db, self._stocked, 20, without_tools=False)["endings"]
        cases = [Case(one, scenes.label_of(one["text"]), "history", True) for one in found]
        LabStore(self.home).add(cases)
        self._stocked += [case.id for case in cases]
