"""Keeps what the judge has learned of routes, for the next engine and for `doctor`."""

from contextlib import suppress
from dataclasses import asdict

from dsh_guard.engine import records
from dsh_guard.engine.checking import adapter
from dsh_guard.engine.guards.routes import Routes
from dsh_guard.engine.home import Home
from dsh_guard.engine.phrases import GuardError, Phrase
from dsh_guard.engine.settings.store import Snapshot


def read(home: Home) -> Routes:
    with suppress(ValueError):
        if stored := records.JUDGE_ROUTES.read(home):
            return adapter(Routes).validate_python(stored)
    return Routes()


def keep(home: Home, routes: Routes) -> None:
    with suppress(GuardError):  # the next engine learns it again
        records.JUDGE_ROUTES.write(home, asdict(routes))


def failures(routes: Routes, snapshot: Snapshot, now: float) -> list[Phrase]:
    profiles = (snapshot.base, *snapshot.profiles.values())
    return routes.failing([profile.settings.loop for profile in profiles], now)
