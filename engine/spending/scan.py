"""A child process that reads from dsh's logs what was spent since a given time."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

from dsh_guard.engine import logs
from dsh_guard.engine.money.tally import Billed


def billed(paths: list[Path], since: float) -> Iterator[Billed]:
    for path in paths:
        for family in logs.fold([path], [], lambda bad: None):
            session, turns = family.pasts[path]
            every = [session.billed(one, is_retold=True) for turn in turns for one in turn.charges]
            yield from (one for one in every if one.charge.time >= since)


if __name__ == "__main__":
    names, start = json.load(sys.stdin)
    json.dump(list(billed(list(map(Path, names)), start)), sys.stdout)
