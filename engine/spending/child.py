"""Runs one of our modules in a process of its own, to keep its time and memory out of this one."""

import json
import subprocess
import sys
from typing import Any

from dsh_guard.engine.phrases import GuardError, phrase

SECONDS = 60


def ask(module: str, request: object) -> Any:
    """The module reads `request` as JSON from its input, and prints its answer so."""
    try:
        done = subprocess.run(
            [sys.executable, "-P", "-m", f"{__package__}.{module}"],
            input=json.dumps(request).encode(),
            capture_output=True,
            timeout=SECONDS,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        if not done.returncode:
            return json.loads(done.stdout)
        cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
    except (OSError, subprocess.TimeoutExpired) as error:
        cause = str(error)
    raise GuardError(phrase("Working out costs failed: {cause}", cause=cause))
