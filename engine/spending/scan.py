"""A child process that reads from dsh's logs what was spent since a given time."""

import json
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from dsh_guard.engine import logs
from dsh_guard.engine.events.values import Event
from dsh_guard.engine.guards import replay
from dsh_guard.engine.money.tally import Billed


def billed(paths: list[Path], since: float) -> Iterator[Billed]:
    for path in paths:
        with suppress(logs.BadLog):
            log = logs.opened(path)
            ((session, turns),) = replay.fold([log._replace(events=partial(_readable, log))])
            charges = (one for turn in turns for one in (*turn.charges, *turn.blanks))
            every = [session.billed(one, is_retold=True) for one in charges]
            yield from (one for one in every if one.charge.time >= since)


def _readable(log: replay.Log) -> Iterator[Event]:
    """What comes before a damaged line was paid for all the same."""
    with suppress(logs.BadLog):
        yield from log.events()


if __name__ == "__main__":
    names, start = json.load(sys.stdin)
    found = list(billed(list(map(Path, names)), start))
    # A day forgets its oldest sources first, so they go in the order of their last charges.
    last = {one.source: one.charge.time for one in found}
    json.dump(sorted(found, key=lambda one: last[one.source]), sys.stdout)
