"""Listed prices of the routes that a home has used, kept in a file once they are looked up."""

from collections.abc import Iterable
from contextlib import suppress

from dsh_guard.engine import records
from dsh_guard.engine.checking import adapter
from dsh_guard.engine.home import Home
from dsh_guard.engine.money.tariff import Listing, Route, Tariff
from dsh_guard.engine.phrases import GuardError
from dsh_guard.engine.settings.schema import TurnBudget
from dsh_guard.engine.spending import child

Listed = dict[Route, list[Listing]]
_Pairs = list[tuple[Route, list[Listing]]]


def look_up(home: Home, routes: Iterable[Route]) -> Listed:
    """Takes a second if any of them is new to this home, or the library has been upgraded."""
    from importlib.metadata import version

    stored, library = records.LISTED_PRICES.read(home), version("genai-prices")
    listed: Listed = {}
    if stored.get("library") == library:
        with suppress(ValueError):
            listed = dict(adapter(_Pairs).validate_python(stored.get("routes")))
    if new := sorted(set(routes) - listed.keys()):
        found = zip(new, child.ask("lookup", new), strict=True)
        listed |= dict(adapter(_Pairs).validate_python(list(found)))
        with suppress(GuardError):
            records.LISTED_PRICES.write(home, {"library": library, "routes": list(listed.items())})
    return listed


def tariff_for(home: Home, budget: TurnBudget, routes: Iterable[Route]) -> Tariff:
    """One that knows all that can be known of these routes."""
    tariff = Tariff(budget, {})
    lacking = list(filter(tariff.lacks_listing, routes))
    return Tariff(budget, look_up(home, lacking)) if lacking else tariff
