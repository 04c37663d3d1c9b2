"""The protocol's lines: one JSON object each."""

import json
from collections.abc import Mapping
from typing import Any

MAX_LINE_BYTES = 4_000_000
Fields = dict[str, Any]
_DECODER = json.JSONDecoder()
_ENCODER = json.JSONEncoder(separators=(",", ":"), check_circular=False)


class BadLine(ValueError):
    """It is too long, or is not one JSON object. Its sender is dropped."""


def encode(message: Mapping[str, Any]) -> bytes:
    return _ENCODER.encode(message).encode() + b"\n"


def take(received: bytearray) -> Fields | None:
    """Removes the first line and decodes it. None until it has arrived whole."""
    if (end := received.find(b"\n", 0, MAX_LINE_BYTES + 1)) < 0:
        if len(received) > MAX_LINE_BYTES:
            raise BadLine
        return None
    line = received[:end]
    del received[: end + 1]
    return decode(line)


def decode(line: bytes | bytearray) -> Fields:
    try:
        fields = _DECODER.decode(line.decode())
    except (ValueError, RecursionError) as error:
        raise BadLine from error
    if not isinstance(fields, dict):
        raise BadLine
    return fields
