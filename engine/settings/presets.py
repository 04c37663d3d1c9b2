"""Sets of ordinary settings to start with."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from dsh_guard.engine import region
from dsh_guard.engine.limits import LIMITS
from dsh_guard.engine.phrases import GuardError, phrase
from dsh_guard.engine.settings import currency
from dsh_guard.engine.settings.schema import (
    CALLS,
    LOOP_ON,
    ON_LIMIT,
    OPTIONS,
    STEPS,
    Values,
    key_of,
)
from dsh_guard.engine.settings.store import SettingsStore, Snapshot
from dsh_guard.engine.settings.undo import Overtaken, Save

PAID_JUDGE = phrase(
    "A judge checks whether a turn stopped halfway. That is one small paid call to "
    "your model for each turn that used a tool."
)
_LIMITS: Values = {
    STEPS: 150,
    CALLS: 300,
    "turn-budget.maxStepsPerTask": 500,
    "turn-budget.maxStalledSteps": 6,
    "turn-budget.cutRepeatingResponses": True,
}
_RECOMMENDED: Values = _LIMITS | {
    ON_LIMIT: "ask",
    "turn-budget.wrapUp": True,
    LOOP_ON: True,  # so that it undoes `watch`
    "loop-continue.steerBrokenCalls": True,
    "loop-continue.maxResumes": 3,
}
_EVERY_LIMIT = [key_of(limit) for limit in LIMITS.values()]
PRESETS: dict[str, Values] = {
    "recommended": _RECOMMENDED,
    "baseline": {key: OPTIONS[key].default for key in (*_EVERY_LIMIT, *_RECOMMENDED)},
    "watch": _LIMITS | {ON_LIMIT: "watch", LOOP_ON: False},
}


def has_own_limits(snapshot: Snapshot) -> bool:
    return not snapshot.base.sources.keys().isdisjoint([*_EVERY_LIMIT, ON_LIMIT])


def changes(name: str, snapshot: Snapshot, local: str) -> Values:
    """What the preset would write: the values that differ from those in force.

    `local` is the currency to use if the settings have none.
    """
    base, wanted = snapshot.base, PRESETS[name]
    if name != "baseline":
        wanted = wanted | currency.usual(snapshot.currency_of_new_amounts(local))
    changed = {key: value for key, value in wanted.items() if value != base.values[key]}
    return changed | snapshot.stated_with(changed, local)


def in_force(snapshot: Snapshot) -> str | None:
    return next((name for name in PRESETS if not changes(name, snapshot, "USD")), None)


def apply(name: str, store: SettingsStore) -> Values:
    """Returns what it has changed."""
    if changed := changes(name, store.load(), region.currency(store.home)):
        store.save(changed)
    return changed


@contextmanager
def ahead_of_connecting(name: str, store: SettingsStore) -> Iterator[Values]:
    """Like `apply`, but taken back if the body fails.

    The preset goes first, or dsh could be held to limits that were not chosen.
    """
    changed: Values = {}
    save = Save.of(lambda store: changed.update(apply(name, store)), store)
    try:
        yield changed
    except (GuardError, OSError):
        if save.keys:
            with suppress(Overtaken):
                save.undo(store)
        raise
