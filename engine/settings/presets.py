"""Sets of limits to start with."""

from dsh_guard.engine.settings.schema import (
    CALLS,
    ON_LIMIT,
    OPTIONS,
    PER_TURN_LIMITS,
    STEPS,
    TOKENS,
    Values,
)
from dsh_guard.engine.settings.store import Snapshot

PRESETS: dict[str, Values] = {
    "baseline": {key: OPTIONS[key].default for key in (*PER_TURN_LIMITS, ON_LIMIT)},
    "roomy": {STEPS: 100, CALLS: 200, TOKENS: 5_000_000, ON_LIMIT: "block"},
    "watch": {ON_LIMIT: "watch"},
}


def has_own_limits(snapshot: Snapshot) -> bool:
    return not snapshot.base.sources.keys().isdisjoint([*PER_TURN_LIMITS, ON_LIMIT])


def changes(name: str, snapshot: Snapshot) -> Values:
    """What the preset would write: only the values that differ from those in force."""
    return {
        key: value for key, value in PRESETS[name].items() if value != snapshot.base.values[key]
    }
