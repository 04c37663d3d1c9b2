import json
import os
import sys
from contextlib import suppress

import pytest

from dsh_guard.engine.phrases import GuardError, render
from dsh_guard.engine.settings import currency, presets
from dsh_guard.engine.settings.schema import CURRENCY, PRICES, PROJECTS, STEPS
from dsh_guard.engine.settings.store import SettingsStore
from dsh_guard.engine.settings.undo import Overtaken, Save

DAY = "turn-budget.maxCostPerDay"
TASK = "turn-budget.maxCostPerTask"
BY_HAND = """\
turn-budget:
  currency: CNY   # mine
  prices:
    # the gateway
    gpt-4.1:
      input: ¥2   # checked
      output: 8
    'gw/qwen3:32b': {input: 1, output: 4}
  maxStepsPerTurn: 9
"""


@pytest.mark.parametrize(
    ("money", "typed", "value"),
    [
        ("CNY", "¥35", 35),
        ("CNY", "35元", 35),
        ("CNY", "￥１,０００。５", 1000.5),
        ("USD", "$4.50", 4.5),
        ("USD", ".5 USD", 0.5),
        ("USD", 0.00001, 0.00001),
        ("USD", "off", None),
    ],
)
def test_amounts_are_read_as_people_type_them(store, money, typed, value):
    assert store.save({CURRENCY: money, DAY: typed}).base.values[DAY] == value


@pytest.mark.parametrize("typed", [0, "-1", "4,50", "1e3", "€5", True, float("inf"), "9" * 30, ""])
def test_what_is_no_amount_is_refused(store, typed):
    with pytest.raises(GuardError, match=r"[Aa]n amount"):
        store.save({DAY: typed})


def test_the_other_currencys_sign_is_an_error_that_says_so_and_lifts_nothing(home, store):
    store.save({DAY: 20})
    with pytest.raises(GuardError, match="in CNY, but the currency is USD"):
        store.save({DAY: "¥35"})
    home.settings.write_text("turn-budget:\n  maxCostPerDay: 35元\n", encoding="utf-8")
    snapshot = store.load()
    assert snapshot.base.values[DAY] == 20
    assert "line 2" in render(snapshot.problems[0]["message"])


@pytest.mark.parametrize(
    ("was", "rewritten", "restored"),
    [
        ("CNY", "", ("CNY", 70, 700)),
        ("CNY", "currency: CNY", ("CNY", 70, 700)),
        ("CNY", "currency: USD", ("USD", 10, 100)),
        ("CNY", "maxCostPerTask: 5", ("USD", 5, 100)),
        (None, "currency: CNY", ("CNY", 490, 4900)),
        (None, "", ("USD", 70, 700)),
    ],
)
def test_dropped_amounts_come_back_at_their_worth(home, store, was, rewritten, restored):
    store.save({TASK: 70, DAY: 700} | ({CURRENCY: was} if was else {}))
    home.settings.write_text("pet: cat\n"), store.load()
    home.settings.write_text(f"turn-budget: {{{rewritten}}}\n"), store.load()
    snapshot = SettingsStore(home).restore()
    assert money_in(snapshot) == restored
    assert not snapshot.dropped


def money_in(snapshot):
    return tuple(snapshot.base.values[key] for key in (CURRENCY, TASK, DAY))


@pytest.mark.parametrize("patched", ["maxCostPerDay: 70", "maxCostPerDay: 70, currency: USD"])
def test_a_dropped_currency_comes_back_over_a_patchs_amounts(home, store, patched):
    home.patch.write_text(f"- {{id: turn-budget, config: {{{patched}}}}}\n")
    assert money_in(store.save({CURRENCY: "CNY", TASK: 35})) == ("CNY", 35, 70)
    home.settings.write_text("pet: cat\n")
    assert money_in(store.restore()) == ("CNY", 35, 70)


def test_dropped_amounts_are_kept_as_they_were_while_the_currency_comes_and_goes(home, store):
    store.save({CURRENCY: "CNY", TASK: 100})
    for text in ("", "currency: USD", "currency: CYN, maxCostPerDay: 9", "currency: CNY"):
        home.settings.write_text(f"turn-budget: {{{text}}}\n" if text else "pet: cat\n")
        store.load()
    assert money_in(store.restore()) == ("CNY", 100, None)


def test_amounts_that_were_dropped_in_two_currencies_come_back_in_one(home, store):
    for changes in ({CURRENCY: "CNY", TASK: 70}, {CURRENCY: "USD", DAY: 20}):
        store.save(changes)
        home.settings.write_text("pet: cat\n"), store.load()
    assert money_in(store.restore()) == ("USD", 10, 20)


@pytest.mark.parametrize(("later", "amount"), [("CNY", 70), ("USD", 35)])
def test_undo_goes_by_the_currency_in_force(home, store, later, amount):
    home.patch.write_text("- {id: turn-budget, config: {currency: CNY}}\n")
    store.save({TASK: 70})
    save = Save.of(lambda store: store.save({TASK: 35}), store)
    store.save({CURRENCY: later})
    with suppress(Overtaken):
        save.undo(store)
    assert money_in(store.load()) == (later, amount, None)


def mistyped(home, store, good, typed):
    """The `good` lines stay in force, as an edit has left the `typed` ones and a typo."""
    home.settings.write_text(f"turn-budget: {{maxStepsPerTurn: 10, {good}}}\n"), store.load()
    home.settings.write_text(f"turn-budget: {{maxStepsPerTurn: 1O, {typed}}}\n")


YUAN = "currency: CNY, maxCostPerTask: 35"


@pytest.mark.parametrize(
    ("good", "typed", "changes"),
    [
        (YUAN, "currency: USD, maxCostPerTask: 5", {TASK: 50}),
        (YUAN, "currency: USD, maxCostPerTask: 5", {DAY: "¥200"}),
        (YUAN, "maxCostPerTask: 5", {f"{PRICES}.m.input": 2}),
        (YUAN, "currency: USD, maxCostPerTask: 5", {CURRENCY: "CNY"}),
        ("currency: CNY", YUAN, {CURRENCY: "USD"}),
        (YUAN, "currency: CNY, maxCostPerTask: 70", {CURRENCY: "USD", TASK: 5}),
        ("", "maxCostPerDay: 20", {CURRENCY: "CNY", TASK: 35}),
        ("", "maxCostPerDay: 20", {CURRENCY: "CNY", TASK: 35, STEPS: 150}),
    ],
)
def test_money_is_not_written_beside_other_money_that_a_typo_hides(
    home, store, good, typed, changes
):
    mistyped(home, store, good, typed)
    before = home.settings.read_bytes()
    with pytest.raises(GuardError, match=r"correct its error first.*maxStepsPerTurn"):
        store.save(changes)
    assert home.settings.read_bytes() == before


@pytest.mark.parametrize(
    ("typed", "changes", "worth"),
    [
        (YUAN, {TASK: "¥50"}, ["CNY", 50]),
        (YUAN, {CURRENCY: "USD", TASK: 5}, ["USD", 5]),
        ("currency: CNY, maxCostPerTask: 3S", {TASK: 50}, ["CNY", 50]),
        ("currency: USD, maxCostPerTask: 5", {TASK: None}, ["USD", None]),
        ("currency: USD, maxCostPerTask: 5", {CURRENCY: "USD", TASK: "$6"}, ["USD", 6]),
    ],
)
def test_money_is_written_despite_a_typo_where_its_worth_is_plain(
    home, store, typed, changes, worth
):
    mistyped(home, store, YUAN, typed)
    store.save(changes)
    values = store.save({STEPS: 10}).base.values
    assert [values[CURRENCY], values[TASK]] == worth


@pytest.mark.parametrize("wrong", ["currency: CNYY", "currency: USD, maxCostPerDay: ¥140"])
def test_a_wrong_currency_can_be_mended(home, store, wrong):
    store.save({CURRENCY: "CNY", TASK: 35})
    home.settings.write_text(f"turn-budget: {{{wrong}, maxCostPerTask: 70}}\n", "utf-8")
    assert store.save({CURRENCY: "CNY"}).base.values[TASK] == 70


def test_an_amount_with_the_other_sign_is_mended_by_switching_to_its_currency(home, store):
    store.save({TASK: 5, DAY: 20})
    home.settings.write_text("turn-budget: {maxCostPerTask: 5, maxCostPerDay: ¥140}", "utf-8")
    assert store.save({CURRENCY: "CNY"}).base.values[DAY] == 140


@pytest.mark.parametrize("typed", ["currency: USD, maxCostPerDay: 20", "maxCostPerTask: 5"])
def test_a_save_that_lets_another_currency_into_force_leaves_nothing_to_undo(home, store, typed):
    mistyped(home, store, YUAN, typed)
    assert Save.of(lambda store: store.save({STEPS: 12}), store).keys == []


def test_undo_does_not_put_yuan_into_a_file_that_waits_in_dollars(home, store):
    store.save({CURRENCY: "CNY", TASK: 35})
    save = Save.of(lambda store: store.save({TASK: 70}), store)
    home.settings.write_text(home.settings.read_text() + "  maxStepsPerTurn: 1O\n")
    store.save({CURRENCY: "USD", TASK: 10})
    with pytest.raises(Overtaken):
        save.undo(store)
    assert store.save({STEPS: 10}).base.values[TASK] == 10


@pytest.mark.parametrize("place", [".", "profiles/sdk"])
def test_a_patch_whose_currency_is_overruled_is_warned_of(home, store, place):
    (folder := home.path / place).mkdir(parents=True, exist_ok=True)
    (folder / "cordis.patch.yml").write_text(f"- {{id: turn-budget, config: {{{YUAN}}}}}\n")
    assert not store.save({CURRENCY: "CNY"}).problems
    (problem,) = store.save({CURRENCY: "USD"}).problems
    assert "its amounts in CNY, but they count in USD" in render(problem["message"])
    assert not store.save({TASK: 5}).problems


def test_a_currency_that_an_amounts_sign_contradicts_is_not_written(home, store):
    home.settings.write_text(BY_HAND, encoding="utf-8")
    with pytest.raises(GuardError, match="in CNY, but the currency is USD"):
        store.save({CURRENCY: "USD"})
    changed = store.save({CURRENCY: "USD"} | currency.converted(store.load().base, "USD"))
    assert changed.base.values[PRICES]["gpt-4.1"] == {"input": 0.285714, "output": 1.142857}


@pytest.mark.parametrize(
    ("key", "value", "old", "new"),
    [
        ("gpt-4.1.output", 9, "output: 8", "output: 9"),
        ("gpt-4.1.cacheRead", 0.5, "output: 8\n", "output: 8\n      cacheRead: 0.5\n"),
        ("gpt-4.1", {"input": 2, "output": 7}, "output: 8", "output: 7"),
        ("gw/qwen3:32b.input", 3, "{input: 1,", "{input: 3,"),
        ("通义\\a: b.input", 1, "4}\n", '4}\n    "通义\\\\a: b": {input: 1}\n'),
        ("gw/qwen3:32b", None, "    'gw/qwen3:32b': {input: 1, output: 4}\n", ""),
        ("gw/qwen3:32b.output", None, ", output: 4}", "}"),
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_cell_or_a_row_changes_and_no_other_byte(home, store, key, value, old, new, newline):
    home.settings.write_bytes(BY_HAND.replace("\n", newline).encode())
    key = f"{PRICES}.{key}"
    store.save({}, [key]) if value is None else store.save({key: value})
    assert home.settings.read_bytes() == BY_HAND.replace(old, new).replace("\n", newline).encode()


def test_config_reaches_rows_and_cells(cli, home):
    folder = f"{PROJECTS}.C:\\代码\\my.app"
    assert cli("config", "set", f"{folder}.maxStepsPerTurn", "60").returncode == 0
    assert cli("config", "set", f"{folder}.maxCostPerTask", "$2").returncode == 0
    assert json.loads(cli("config", "get", folder).stdout) == {
        "maxStepsPerTurn": 60,
        "maxCostPerTask": 2,
    }
    assert "Use these keys" in cli("config", "set", f"{folder}.maxCostPerDay", "2").stderr
    assert "whole path" in cli("config", "set", f"{PROJECTS}.app.onLimit", "ask").stderr
    cli("config", "unset", folder)
    assert "is not set" in cli("config", "get", folder).stderr
    assert cli("config", "get", PROJECTS).stdout == "{}\n"


def test_the_deepest_project_that_holds_a_folder_wins(home, store, tmp_path):
    code = home.path.parent / "code"
    for name in ("app/src/deep", "app2"):
        (code / name).mkdir(parents=True)
    rows = {"~/code/app/": 50, str(code / "app/src/deep"): 70, "/gone/away": 90}
    base = store.save({PROJECTS: {name: {"maxStepsPerTurn": n} for name, n in rows.items()}}).base

    def steps(folder):
        return base.in_folder(str(folder)).budget.caps["steps"]

    folders = ["app", "app/src", "app/src/deep/more", "app2", "app/../app2", "."]
    assert [steps(code / name) for name in folders] == [50, 50, 70, 24, 24, 24]
    assert steps("") == 24 and steps(os.path.abspath("/gone/away/src")) == 90
    assert steps(code / "APP") == (50 if (code / "APP").exists() else 24)
    if sys.platform != "win32":
        (tmp_path / "link").symlink_to(code / "app")
        assert steps(tmp_path / "link/src") == 50


def test_a_project_cannot_lift_every_limit_and_its_keys_are_not_taken_for_strays(home, store):
    store.save({STEPS: 9})
    off = "{maxStepsPerTurn: off, maxToolCallsPerTurn: off}"
    home.settings.write_text(f"turn-budget:\n  projects:\n    /a: {off}\n")
    snapshot = store.load()
    (problem,) = snapshot.problems
    assert "line 3" in render(problem["message"]) and "Keep at least one" in render(
        problem["message"]
    )
    assert snapshot.base.in_folder(os.path.abspath("/a")).budget.caps["steps"] == 24


@pytest.mark.parametrize(
    ("system", "own", "written"),
    [
        ("zh_CN.UTF-8", {}, ("CNY", 140)),
        ("en_US.UTF-8", {}, ("USD", 20)),
        ("zh_CN.UTF-8", {DAY: 3}, ("USD", 20)),
    ],
)
def test_a_preset_writes_the_currency_out_with_its_amounts(
    store, monkeypatch, system, own, written
):
    monkeypatch.setenv("LANG", system)
    store.save(own)
    changed = presets.apply("recommended", store)
    assert (changed[CURRENCY], changed[DAY]) == written
    assert presets.in_force(store.load()) == "recommended"


@pytest.mark.parametrize(
    ("system", "own", "kept"),
    [("zh_CN.UTF-8", "maxCostPerTask: 5", "USD"), ("en_US.UTF-8", YUAN, "CNY")],
)
def test_a_first_amount_leaves_a_profiles_amounts_their_worth(
    home, store, cli, monkeypatch, system, own, kept
):
    monkeypatch.setenv("LANG", system)
    (folder := home.profiles / "sdk").mkdir(parents=True)
    (folder / "cordis.patch.yml").write_text(f"- {{id: turn-budget, config: {{{own}}}}}\n")
    assert cli("config", "set", DAY, "30").returncode == 0
    assert store.load().resolved("sdk").values[CURRENCY] == kept
    home.settings.write_text("turn-budget: {}\n")
    assert presets.apply("recommended", store)[CURRENCY] == kept


def test_a_first_amount_turns_no_dollars_into_yuan_where_profiles_differ(home, store):
    for name, own in {"a": YUAN, "b": "maxCostPerTask: 5"}.items():
        (folder := home.profiles / name).mkdir(parents=True)
        (folder / "cordis.patch.yml").write_text(f"- {{id: turn-budget, config: {{{own}}}}}\n")
    assert store.load().stated_with({DAY: 30}, "CNY") == {CURRENCY: "USD"}


def test_a_table_with_a_typo_is_not_replaced_but_can_be_mended(home, store):
    store.save({PRICES: {"a": {"input": 1, "output": 2}}})
    rows = "{a: {input: 1, output: 2}, b: {input: 2, output: 2}, c: {input: x, output: 4}}"
    home.settings.write_text(text := f"turn-budget:\n  prices: {rows}\n")
    with pytest.raises(GuardError, match="line 2"):
        store.save({PRICES: {"a": {"input": 5, "output": 2}}})
    assert home.settings.read_text() == text
    assert list(store.save({f"{PRICES}.c.input": 3}).base.values[PRICES]) == ["a", "b", "c"]


def test_an_empty_row_leaves_its_parents_limits_and_doctor_names_rows_of_no_use(home, store, cli):
    app = home.path.parent / "app"
    (app / "src").mkdir(parents=True)
    rows = {
        str(app): {"maxStepsPerTurn": 5},
        str(app / "src"): {},
        f"{app / 'src'}/": {},
        "~/*": {},
    }
    base = store.save({PROJECTS: rows}).base
    assert base.in_folder(str(app / "src")).budget.caps["steps"] == 5
    said = cli("doctor").stdout
    assert "are one folder" in said and "~/* is no folder" in said


def test_config_writes_a_chinese_systems_currency_and_warns_when_it_goes(home, cli, monkeypatch):
    monkeypatch.setenv("LANG", "zh_CN.UTF-8")
    assert "in CNY" in cli("config", "set", DAY, "140元").stderr
    assert home.settings.read_text() == "turn-budget:\n  currency: CNY\n  maxCostPerDay: 140\n"
    assert "not converted" in cli("config", "unset", CURRENCY).stderr
