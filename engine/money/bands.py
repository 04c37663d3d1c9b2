"""Paid requests, and the bands within which all requests have one price."""

from bisect import bisect_left
from typing import Literal, NamedTuple

from dsh_guard.engine.events.usage import Usage

SLOT_SECONDS = 900
"""Prices change, and local days begin, only on a quarter of an hour."""
SIZES = (0, 32_000, 100_000, 128_000, 199_999, 200_000, 256_000, 272_000, 512_000, 524_288)
"""The sizes of input above which some listed model charges more."""


class Charge(NamedTuple):
    """One paid request, as it was reported. Totals and money are derived from these."""

    time: float
    purpose: Literal["step", "compaction", "judge"]
    provider: str
    model: str
    usage: Usage

    @property
    def is_blank(self) -> bool:
        """No request is free, so a charge of no tokens stands for usage that went unreported."""
        return not any(self.usage)


class Band(NamedTuple):
    """`size` is the largest of `SIZES` that the request's input was above."""

    provider: str
    model: str
    slot: int
    size: int

    @staticmethod
    def of(charge: Charge) -> "Band":
        size = SIZES[max(0, bisect_left(SIZES, sum(charge.usage[:3])) - 1)]
        return Band(charge.provider, charge.model, slot_of(charge.time), size)


def slot_of(time: float) -> int:
    return int(time // SLOT_SECONDS)
