"""Copies the demo's tasks into earlier days, to give Spending and What if something to show."""

import json
import random
import sqlite3
from pathlib import Path
from typing import Any

from dsh_guard.engine.history import costs, store, traces
from dsh_guard.engine.limits import IN_MONEY

DAYS = 13
COPIES = 6
PROJECTS = ("timetable", "timetable", "website", "billing")
MODELS = ("deepseek-v4-flash", "deepseek-v4-flash", "deepseek-v4-pro")
_DAY_SECONDS = 86_400


def add(db: sqlite3.Connection, root: str) -> None:
    """Copies the task of the session `root`, without its endings, which the lab has already."""
    chance = random.Random(root)
    turns = db.execute(
        "SELECT view, profile, trace, charges FROM turns JOIN details USING (id)"
        " WHERE task IN (SELECT task FROM turns WHERE session = ?)",
        (root,),
    ).fetchall()
    for copy in range(COPIES):
        prefix = f"made-up-{copy}-"
        back = chance.uniform(1, DAYS) * _DAY_SECONDS
        project, model = chance.choice(PROJECTS), chance.choice(MODELS)
        for stored, profile, trace, charges in turns:
            view: Any = json.loads(stored)
            view |= {
                "session": prefix + view["session"],
                "task": prefix + view["task"],
                "parent": view["parent"] and (prefix + root, view["parent"][1]),
                "project": str(Path(view["project"]).with_name(project)),
                "model": model,
                "started": view["started"] - back,
                "ended": view["ended"] - back,
            }
            if "limits" in view:  # the amounts that they measured were at another model's prices
                view["limits"] |= dict.fromkeys(limit.name for limit in IN_MONEY)
            moved = [
                charge._replace(time=charge.time - back, model=model)
                for charge in costs.charges_of(charges) or ()
            ]
            record = store.Record(
                view, profile, False, traces.loaded(trace), moved, [], None, False
            )
            store.add_turns(db, [record])
