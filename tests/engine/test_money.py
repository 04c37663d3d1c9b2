from datetime import UTC, datetime, timedelta, timezone
from decimal import Decimal

import holidays
import pytest
from genai_prices import Usage as ListedUsage
from genai_prices import calc_price, data_snapshot

from dsh_guard import resources
from dsh_guard.engine import amounts
from dsh_guard.engine.events.usage import Usage
from dsh_guard.engine.money import deepseek
from dsh_guard.engine.money.bands import SIZES, Band, Charge, slot_of
from dsh_guard.engine.money.tally import KEPT_SOURCES, Billed, Day, DayNotes
from dsh_guard.engine.spending import child, listed, lookup
from tests.engine.guards.dsh import settings, tariff

BEIJING = timezone(timedelta(hours=8))
REQUEST = Usage(100_000, 2_000_000, 0, 15_000)


def beijing(text):
    return datetime.fromisoformat(text).replace(tzinfo=BEIJING).timestamp()


def cost(prices, model="deepseek-flash", when="2026-12-10 13:00", usage=REQUEST, provider="p"):
    return prices.cost(Band.of(Charge(beijing(when), "step", provider, model, usage)), usage)


@pytest.mark.parametrize(
    ("when", "yuan", "dollars"),
    [
        ("2026-12-10 15:00", "0.40", "0.06"),
        ("2026-12-10 09:00", "0.40", "0.06"),
        ("2026-12-10 17:59:59", "0.40", "0.06"),
        ("2026-12-14 09:30", "0.40", "0.06"),  # a Monday, and still Sunday in America
        ("2026-12-10 08:59:59", "0.20", "0.03"),
        ("2026-12-10 12:00", "0.20", "0.03"),
        ("2026-12-10 13:00", "0.20", "0.03"),
        ("2026-12-10 18:00", "0.20", "0.03"),
        ("2026-12-12 09:30", "0.20", "0.03"),
        ("2026-12-13 15:00", "0.20", "0.03"),
        ("2026-10-02 10:00", "0.20", "0.03"),
    ],
)
def test_deepseeks_peak_is_double_on_working_days_in_beijing(when, yuan, dollars):
    assert cost(tariff(currency="CNY"), when=when) == (amounts.amount(yuan), 0, False)
    assert cost(tariff(), when=when) == (amounts.amount(dollars), 0, False)


def test_each_name_of_a_deepseek_model_has_its_price_and_an_early_request_is_approximate():
    yuan = tariff(currency="CNY")
    for name in (
        "deepseek-v4-flash",
        "deepseek-v4-flash-vision-exp",
        "x/DeepSeek-V4.1-Flash",
        "deepseek-flash-0910",
    ):
        assert cost(yuan, name).amount == amounts.amount("0.2")
    assert cost(yuan, "deepseek-v4-pro").amount == amounts.amount("0.9525")
    assert cost(yuan, when="2026-09-20 23:59").approximate


def test_off_peak_hours_run_on_over_a_weekend():
    change = deepseek.next_change(slot_of(beijing("2026-12-11 18:00")))
    assert change == beijing("2026-12-14 09:00")


def test_the_bundled_holidays_are_the_librarys_weekdays():
    days = sorted(holidays.country_holidays("CN", years=range(2026, 2031)))
    assert resources.read("holidays.txt").split() == [str(d) for d in days if d.weekday() < 5]


def test_the_users_price_is_flat_and_wins_and_a_providers_own_wins_over_the_models():
    prices = {
        "deepseek-flash": {"input": 2, "output": 10},
        "gw/deepseek-flash": {"input": 0, "output": 0},
        "deepseek-v4-pro": {"input": 9},
    }
    own = tariff(prices=prices)
    assert cost(own, when="2026-12-10 15:00").amount == amounts.amount("4.35")
    assert cost(own, provider="gw")[:2] == (0, 0)
    assert cost(own, "deepseek-v4-pro") == cost(tariff(), "deepseek-v4-pro")


def test_a_model_with_no_price_is_not_free():
    assert cost(tariff(), "m").unpriced > 0


@pytest.mark.parametrize("model", ["gpt-5", "claude-sonnet-4-5", "deepseek-chat", "o3"])
def test_listed_prices_agree_with_the_library_at_any_size_and_time(model):
    found = {("gw", model): lookup.listings("gw", model)}
    for when in ("2025-03-01 03:00", "2026-12-10 08:29", "2026-12-10 08:30"):
        for usage in (Usage(1000, 199_000, 0, 50), Usage(1000, 199_001, 0, 50)):
            theirs = calc_price(
                ListedUsage(
                    input_tokens=sum(usage[:3]), cache_read_tokens=usage[1], output_tokens=50
                ),
                model,
                genai_request_timestamp=datetime.fromtimestamp(beijing(when), UTC),
            ).total_price
            assert cost(tariff(found), model, when, usage, "gw").amount == amounts.amount(theirs)
            yuan = tariff(found, currency="CNY", yuanPerDollar=7.25)
            wanted = amounts.amount(theirs * Decimal("7.25"))
            assert cost(yuan, model, when, usage, "gw").amount == wanted


def test_every_size_at_which_a_listed_price_changes_starts_a_band():
    providers = data_snapshot.get_snapshot().providers
    prices = [model.prices for provider in providers for model in provider.models]
    assert {one.size for found in prices for one in lookup._listings(found)} <= set(SIZES)


def test_a_route_is_looked_up_once_for_a_home_and_deepseeks_never(home, monkeypatch):
    home.make_guard_folder()
    budget, routes = settings().budget, [("gw", "gpt-5"), ("gw", "nobody's")]
    first = listed.tariff_for(home, budget, routes)
    monkeypatch.setattr(child, "ask", None)
    again = listed.tariff_for(home, budget, [*routes, ("gw", "deepseek-flash")])
    assert cost(again, "gpt-5", provider="gw") == cost(first, "gpt-5", provider="gw")
    assert cost(again, "gpt-5", provider="gw").amount and again.card(routes[1]) is None


def test_a_day_counts_each_charge_once_and_remembers_a_bounded_number_of_sources():
    day = Day(DayNotes(100, 10_000))

    def billed(source, time, number=1, is_retold=False):
        return Billed(source, number, Charge(time, "step", "p", "m", Usage(1)), is_retold)

    assert [day.add(billed("a", time)) for time in (99, 10_000, 100, 100)] == [0, 0, 1, 0]
    assert all(day.add(billed(str(n), 200 + n)) for n in range(KEPT_SOURCES))
    assert len(day.notes.heard) == KEPT_SOURCES
    assert not day.add(billed("a", 100, is_retold=True))
    assert day.add(billed("a", 5000, 2, is_retold=True))


@pytest.mark.parametrize(
    ("number", "shown"),
    [("0", "¥0.00"), ("0.00004", "<¥0.0001"), ("0.0123", "¥0.0123"), ("1234.565", "¥1,234.57")],
)
def test_an_amount_is_shown_to_the_cent_but_never_as_nothing(number, shown):
    assert amounts.shown(amounts.amount(number), "CNY") == shown


@pytest.mark.parametrize(
    "route", [("ollama", "gpt-5"), ("gw", "deepseek-r1:8b"), ("openrouter", "openai/gpt-5:free")]
)
def test_a_local_or_free_model_does_not_get_its_makers_price(route):
    assert lookup.listings(*route) == []
