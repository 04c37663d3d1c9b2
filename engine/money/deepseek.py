"""DeepSeek's list prices as of December 2026, and its peak hours."""

import re
from calendar import timegm
from functools import cache, lru_cache

from dsh_guard import resources
from dsh_guard.engine.money.bands import SLOT_SECONDS

# Off peak, for a million tokens: input, cache read, output. The yuan prices are no conversion.
_FLASH = {"USD": ("0.15", "0.003", "0.60"), "CNY": ("1", "0.02", "4")}
PRICES = {
    "deepseek-flash": _FLASH,
    "deepseek-v4-flash": _FLASH,
    "deepseek-v4-flash-vision-exp": _FLASH,
    "deepseek-v4.1-flash": _FLASH,
    "deepseek-v4-pro": {"USD": ("0.66", "0.022", "1.98"), "CNY": ("4.5", "0.15", "13.5")},
}
PEAK_FACTOR = 2
_PEAK_HOURS = frozenset([9, 10, 11, 14, 15, 16, 17])
_BEIJING_SECONDS = 8 * 3600
_THURSDAY = 3  # the first day of 1970
CHECKED_SINCE = (timegm((2026, 9, 21, 0, 0, 0)) - _BEIJING_SECONDS) // SLOT_SECONDS
"""The slot since which all of this is known to have held."""


def name_of(model: str) -> str:
    """Gateways put a vendor before it, and some use capitals or add its date."""
    return re.sub(r"-\d{4}(?:\d{4})?$", "", model.rpartition("/")[2].lower())


def is_peak(slot: int) -> bool:
    day, hour = divmod((slot * SLOT_SECONDS + _BEIJING_SECONDS) // 3600, 24)
    return hour in _PEAK_HOURS and (day + _THURSDAY) % 7 < 5 and day not in _holidays()


@lru_cache(maxsize=1)
def next_change(slot: int) -> float:
    """When peak hours next end, or begin."""
    now = is_peak(slot)
    while is_peak(slot) == now:
        slot += 1
    return slot * SLOT_SECONDS


@cache
def _holidays() -> frozenset[int]:
    """China's public holidays that fall on a weekday. A test holds them to `holidays`."""
    dates = (map(int, line.split("-")) for line in resources.read("holidays.txt").split())
    return frozenset(timegm((*date, 0, 0, 0)) // 86_400 for date in dates)
