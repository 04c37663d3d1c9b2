"""The protocol's ground rules: JSON lines on loopback, after both sides prove they hold the token.

The client proves it first, so a stranger who connects is sent nothing at all.
"""

import hmac
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from dsh_guard.engine.home import Home

PROTOCOL = 1
MAX_LINE_BYTES = 4_000_000
Message = dict[str, Any]
_ENCODER = json.JSONEncoder(separators=(",", ":"), check_circular=False)


def endpoint_path(home: Home) -> Path:
    """Holds the running engine's `port`, `token` and `pid`. Owner-only."""
    return home.guard / "engine.json"


def encode(message: Mapping[str, Any]) -> bytes:
    return _ENCODER.encode(message).encode() + b"\n"


def decode(line: bytes) -> Message:
    """Raises ValueError for anything but a whole line holding one JSON object."""
    try:
        message = json.loads(line)
    except RecursionError as error:
        raise ValueError("nested too deeply") from error
    if not isinstance(message, dict):
        raise ValueError("not an object")
    return message


def proof(token: str, side: str, nonce: object) -> str:
    return hmac.new(
        token.encode(), f"{side}:{nonce}".encode(errors="replace"), "sha256"
    ).hexdigest()


def proves(message: Message, token: str, side: str, nonce: object) -> bool:
    offered = str(message.get("proof")).encode(errors="replace")
    return hmac.compare_digest(offered, proof(token, side, nonce).encode())
