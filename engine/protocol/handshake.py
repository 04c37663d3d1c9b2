"""Finding the engine, and the first exchange: both sides prove that they hold its token.

The client proves it first, so a stranger who connects is sent nothing at all. Each side also
lists its capabilities, and goes on with those that both have. So the protocol's version changes
only if an older peer could no longer be served.
"""

import hmac
from pathlib import Path
from typing import NamedTuple

from dsh_guard.engine import files
from dsh_guard.engine.home import Home
from dsh_guard.engine.phrases import phrase
from dsh_guard.engine.protocol.wire import Fields

VERSION = 1
CAPABILITIES = {
    "retries": phrase("token limits between retries"),
    "positions": phrase("limits that hold when dsh's events change"),
    "endings": phrase("no steer after a response that was cut off"),
    "inbox": phrase("queued messages that run after a stop"),
    "tasks": phrase("stopping a whole task, stalled steps and repeating responses"),
    "speech": phrase("reasons, questions and /guard in dsh, Continue and resumes"),
    "judging": phrase("a judge for any route, dsh's list of models, and steer trials"),
}
"""What each adds to the first release. The bridge has the same list, in `link.mjs`."""


class Endpoint(NamedTuple):
    """Where the engine listens. Its file is owner-only, and lasts only as long as the engine."""

    port: int
    token: str
    pid: int

    @staticmethod
    def path(home: Home) -> Path:
        return home.guard / "engine.json"

    @staticmethod
    def find(home: Home) -> "Endpoint | None":
        match files.read_json(Endpoint.path(home)):
            case {"port": int(port), "token": str(token), "pid": int(pid)} if 0 < port < 65536:
                return Endpoint(port, token, pid)
        return None

    def publish(self, home: Home) -> None:
        files.write_json(self.path(home), {"version": VERSION, **self._asdict()})


def greeting(token: str, side: str, nonce: object) -> Fields:
    """`side` is `client` or `engine`. The client picks the nonce."""
    return {
        "protocol": VERSION,
        "nonce": nonce,
        "proof": _proof(token, side, nonce),
        "capabilities": list(CAPABILITIES),
    }


def proves(greeted: Fields, token: str, side: str, nonce: object) -> bool:
    offered = str(greeted.get("proof")).encode(errors="replace")
    return hmac.compare_digest(offered, _proof(token, side, nonce).encode())


def capabilities(greeted: Fields) -> list[str]:
    """Those that the peer has too."""
    offered = greeted.get("capabilities")
    return [name for name in CAPABILITIES if isinstance(offered, list) and name in offered]


def _proof(token: str, side: str, nonce: object) -> str:
    signed = f"{side}:{nonce}".encode(errors="replace")
    return hmac.new(token.encode(), signed, "sha256").hexdigest()
