"""The protocol's lines: one JSON object each."""

import json
from collections.abc import Mapping
from typing import Any

MAX_LINE_BYTES = 4_000_000
Fields = dict[str, Any]
_ENCODER = json.JSONEncoder(separators=(",", ":"), check_circular=False)


class BadLine(ValueError):
    """It is too long, or is not one JSON object. Its sender is dropped."""


def encode(message: Mapping[str, Any]) -> bytes:
    return _ENCODER.encode(message).encode() + b"\n"


def decode(line: bytes) -> Fields:
    try:
        fields = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise BadLine from error
    if not isinstance(fields, dict):
        raise BadLine
    return fields
