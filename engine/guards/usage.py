"""Token counts as providers report them."""

import math
from typing import NamedTuple

from dsh_guard.engine.settings.kinds import MAX_SAFE_INTEGER

_BUCKETS = ("inputTokens", "cacheReadTokens", "cacheWriteTokens", "outputTokens")


class Tokens(NamedTuple):
    """`fresh` is input, cache writes and output; `cached` is cache reads."""

    fresh: int = 0
    cached: int = 0

    def plus(self, other: "Tokens") -> "Tokens":
        return Tokens(self.fresh + other.fresh, self.cached + other.cached)

    def minus(self, other: "Tokens") -> "Tokens":
        return Tokens(self.fresh - other.fresh, self.cached - other.cached)

    def counted(self, cache_reads: bool = True) -> int:
        return self.fresh + self.cached if cache_reads else self.fresh


def revised(earlier: Tokens | None, report: object) -> Tokens | None:
    """An attempt's usage after `report`, which replaces `earlier` unless it is malformed.

    A malformed report still counts for its valid buckets, but never lowers either figure.
    """
    if not isinstance(report, dict):
        return earlier
    counts = {name: _count(report[name]) for name in _BUCKETS if report.get(name) is not None}
    valid = {name: count for name, count in counts.items() if count is not None}
    if not valid:
        return earlier
    cached = valid.get("cacheReadTokens", 0)
    tokens = Tokens(sum(valid.values()) - cached, cached)
    sound = len(valid) == len(counts) and "inputTokens" in valid and "outputTokens" in valid
    if sound or earlier is None:
        return tokens
    return Tokens(max(tokens.fresh, earlier.fresh), max(tokens.cached, earlier.cached))


def _count(value: object) -> int | None:
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    return math.ceil(value) if 0 <= value <= MAX_SAFE_INTEGER else None
