"""Measures each speed goal beside its baseline: `uv run python -m tests.bench [NAME ...]`."""

import argparse
import compileall
import os
import platform
import tempfile
from pathlib import Path

from tests.bench import files, real_dsh, screen, wire

MEASURES = {
    "step": real_dsh.step,
    "logs": real_dsh.logs,
    "settings": files.settings,
    "usage": files.usage,
    "decision": wire.decision,
    "crowd": wire.crowd,
    "memory": wire.memory,
    "idle": wire.idle,
    "launch": screen.launch,
    "latency": screen.latency,
    "history": screen.history,
}

parser = argparse.ArgumentParser(prog="python -m tests.bench", description=__doc__)
parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of: {', '.join(MEASURES)}")
names = parser.parse_args().names or list(MEASURES)
if unknown := set(names) - set(MEASURES):
    parser.error(f"no such measure: {', '.join(unknown)}")
os.environ["DSH_TELEMETRY_DISABLED"] = "1"
for package in ("engine", "gui", "resources"):
    compileall.compile_dir(Path(__file__).parents[2] / package, quiet=1)
print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}")
for name in names:
    with tempfile.TemporaryDirectory() as folder:
        for line in MEASURES[name](Path(folder)):
            print(f"{name:9} {line}", flush=True)
