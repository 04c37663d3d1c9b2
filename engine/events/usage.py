"""Token counts as providers report them."""

import math
from typing import NamedTuple

BUCKETS = ("inputTokens", "cacheReadTokens", "cacheWriteTokens", "outputTokens")
_MOST = 2**53 - 1


class Usage(NamedTuple):
    """In the order of `BUCKETS`. Reasoning is part of `output`."""

    input: int = 0
    cache_read: int = 0
    cache_write: int = 0
    output: int = 0

    @property
    def fresh(self) -> int:
        return self.input + self.cache_write + self.output

    def counted(self, cache_reads: bool = True) -> int:
        return self.fresh + self.cache_read * cache_reads

    def plus(self, other: "Usage") -> "Usage":
        return Usage(*map(int.__add__, self, other))

    def minus(self, other: "Usage") -> "Usage":
        return Usage(*map(int.__sub__, self, other))


class Report(NamedTuple):
    """A provider's word on one attempt. It is `sound` unless a bucket was missing or invalid."""

    usage: Usage
    sound: bool

    def over(self, earlier: Usage | None) -> Usage:
        """A newer report replaces an older one, but only a sound one can lower a bucket."""
        if self.sound or earlier is None:
            return self.usage
        return Usage(*map(max, self.usage, earlier))


def report_of(raw: object) -> Report | None:
    """None if `raw` tells nothing. No request is free, so zeros mean that none was reported."""
    if not isinstance(raw, dict):
        return None
    sound = raw.get("inputTokens") is not None and raw.get("outputTokens") is not None
    counts = []
    for bucket in BUCKETS:
        value = raw.get(bucket)
        if type(value) in (int, float) and value is not None and 0 <= value <= _MOST:
            counts.append(math.ceil(value))
        else:
            counts.append(0)
            sound = sound and value is None
    return Report(Usage(*counts), sound) if any(counts) else None
