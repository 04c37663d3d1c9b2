"""A child process that reads routes' prices from the data that `genai-prices` bundles."""

import json
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, date, datetime, time
from typing import Any

from genai_prices import data_snapshot, types

from dsh_guard.engine.money.tariff import Listing

_BUCKETS = ("input_mtok", "cache_read_mtok", "cache_write_mtok", "output_mtok")
_LOCAL = re.compile(r"ollama|lm.?studio|llama.?cpp|vllm|local", re.IGNORECASE)
_TAG = re.compile(r":\d*[^\d]")


def listings(provider: str, model: str) -> list[Listing]:
    """A gateway's name tells the library nothing, so the model's maker is tried next.

    A model that runs on this computer, or has a tag such as `:8b` or `:free`, is not the maker's.
    """
    if _LOCAL.search(provider) or _TAG.search(model):
        return []
    tries = [(model, provider), (model, None), (model.rpartition("/")[2], None)]
    for name, seller in [*tries, (model, "openrouter")]:
        with suppress(LookupError):
            _, found = data_snapshot.get_snapshot().find_provider_model(name, None, seller, None)
            return list(_listings(found.prices))
    return []


def _listings(prices: types.ModelPrice | list[types.ConditionalPrice]) -> Iterator[Listing]:
    for one in prices if isinstance(prices, list) else [types.ConditionalPrice(prices=prices)]:
        since, opens, closes = 0.0, 0, 0
        if isinstance(when := one.constraint, types.StartDateConstraint):
            since = _timestamp(when.start_date, time(tzinfo=UTC))
        elif when:
            day = date(1970, 1, 2)
            opens, closes = (int(_timestamp(day, at)) for at in (when.start_time, when.end_time))
        given = vars(one.prices)
        if given.get("input_mtok") is None or given.get("output_mtok") is None:
            continue
        buckets = [given["input_mtok"] if given.get(b) is None else given[b] for b in _BUCKETS]
        sizes = {tier.start for bucket in buckets for tier in getattr(bucket, "tiers", ())}
        for size in sorted({0, *sizes}):
            yield Listing(since, size, opens, closes, [_at(bucket, size) for bucket in buckets])


def _timestamp(day: date, at: time) -> float:
    return datetime.combine(day, at, at.tzinfo or UTC).timestamp()


def _at(price: Any, size: int) -> str:
    if not isinstance(price, types.TieredPrices):
        return str(price)
    return str([price.base, *(tier.price for tier in price.tiers if tier.start <= size)][-1])


if __name__ == "__main__":
    json.dump([listings(*route) for route in json.load(sys.stdin)], sys.stdout)
