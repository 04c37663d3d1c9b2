"""dsh 0.1.0 and 0.1.1, which desktop builds bundle."""

import json

from dsh_guard.engine.dsh import patch
from dsh_guard.engine.settings import document
from tests.e2e.rig import Rig

EARLY_LINES = ("0.1.1", "0.1.0")


class EarlyRig(Rig):
    """Their runtimes on PyPI have no profiles and read no patch: one file lists every plugin."""

    def __init__(self, home, folder, environment):
        super().__init__(home, folder, None)
        (runtime,) = environment.glob("lib/*/*/deepseek_harness_runtime/runtime/dsh-*[46]")
        self._options["_launch_args"] = (str(runtime),)
        self.environment["DSH_CORDIS_CONFIG"] = str(folder / "cordis.yml")
        plugins = {
            "sdk-jsonrpc-server": {},
            "agent-spine-demo": {"workspaceContext": {"maxBytes": 65536}},
            "llm-deepseek": {},
            "session-persistence-jsonl": {"root": str(home.sessions)},
            "session-checkpoint-policy": {},
            "subprocess-local": {},
            "bash-local": {"cwd": str(self.project)},
            "fs-local": {"cwd": str(self.project)},
            "tool-fs": {},
        }
        self._rows = [
            {"id": name, "name": f"@deepseek-ai/dsh-{name}", "config": config}
            for name, config in plugins.items()
        ]
        self.patch([{"insert": [patch.our_row(document.read(home.patch))]}])

    def patch(self, rows):
        self._rows += [inserted for row in rows for inserted in row["insert"]]
        (self._folder / "cordis.yml").write_text(json.dumps(self._rows))
