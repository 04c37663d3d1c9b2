import pytest
from pydantic.alias_generators import to_camel

from dsh_guard.engine.amounts import number
from dsh_guard.engine.limits import IN_MONEY, LIMITS
from dsh_guard.engine.phrases import GuardError
from dsh_guard.engine.settings import kinds
from dsh_guard.engine.settings.schema import CALLS, OPTIONS, STEPS, TOKENS, Settings, option_for
from dsh_guard.engine.settings.store import SettingsStore
from dsh_guard.engine.settings.tables import Table


def another_value(option):
    match option.kind:
        case kinds.Switch():
            return not option.default
        case kinds.TokenLimit():
            return 7000
        case kinds.Count(low=low):
            return low + 6
        case kinds.Number(low=low):
            return low + 0.5
        case kinds.MoneyLimit():
            return 4.5
        case kinds.Choice() | kinds.Currency():
            return option.kind.names[-1]
        case Table(row=row):
            return {"~/项目": dict.fromkeys(row.cells.keys() - {"onLimit"}, 5000)}
        case kinds.Name():
            return "vendor/model: 2"
    return "First line.\n  第二行 # kept"


@pytest.mark.parametrize("key", OPTIONS)
def test_every_option_can_be_saved_reaches_the_guards_and_resets(home, store, key):
    option = OPTIONS[key]
    value = another_value(option)
    assert option.kind.parse(option.default) == option.default != value
    store.save({key: value})
    snapshot = SettingsStore(home).load()
    section = snapshot.settings.budget if "budget" in option.section else snapshot.settings.loop
    caps = {LIMITS[name].key: cap for name, cap in snapshot.settings.budget.caps.items()}
    caps |= {one.key: caps[one.key] and number(caps[one.key]) for one in IN_MONEY}
    held = {to_camel(name): one for name, one in vars(section).items()}
    assert (held | caps)[option.name] == value
    assert (snapshot.base.sources, snapshot.problems) == ({key: home.settings}, [])
    with pytest.raises(GuardError):
        store.save({key: [value]})
    assert store.save({}, [key]).settings == Settings.of({})
    assert home.settings.read_text() == f"{option.section}:\n"


@pytest.mark.parametrize(
    ("key", "raw", "value"),
    [
        (STEPS, "24", 24),
        (STEPS, 24.0, 24),
        (CALLS, "off", None),
        (CALLS, None, None),
        (TOKENS, "250k", 250_000),
        (TOKENS, "1.5M", 1_500_000),
        (TOKENS, "2,000,000", 2_000_000),
        (TOKENS, "500万", 5_000_000),
        (TOKENS, "2百万", 2_000_000),
        (TOKENS, "1。5 亿", 150_000_000),
        (TOKENS, "２，０００，０００", 2_000_000),
        (TOKENS, "２Ｍ", 2_000_000),
        (STEPS, "１５０", 150),
        (CALLS, "ｏｆｆ", None),
        ("loop-continue.maxContinuations", 0, 0),
        ("loop-continue.debug", "Yes", True),
    ],
)
def test_values_are_taken_as_people_spell_them(key, raw, value):
    assert repr(OPTIONS[key].kind.parse(raw)) == repr(value)


@pytest.mark.parametrize(
    ("key", "raw"),
    [
        *((STEPS, raw) for raw in (True, False, 0, -1, 2.5, "2k", "", 2**53, float("inf"))),
        (TOKENS, "1,5M"),
        ("turn-budget.maxSteps", None),
        ("loop-continue.maxContinuations", 101),
        ("loop-continue.maxTailChars", 99),
        ("loop-continue.judgeTemperature", "nan"),
        ("loop-continue.steerText", " \n"),
        ("loop-continue.steerText", "\ud83d"),
    ],
)
def test_values_outside_a_field_are_refused(key, raw):
    with pytest.raises(GuardError):
        OPTIONS[key].kind.parse(raw)


@pytest.mark.parametrize("typed", ["maxStepsPerTurn", "turn-budget.maxStepPerTurn"])
def test_an_unknown_key_suggests_the_nearest(typed):
    with pytest.raises(GuardError, match=f"Did you mean {STEPS}"):
        option_for(typed)


@pytest.mark.parametrize("typed", ["turn-budget.colour", "loop-continue.x", "turn-budget.maxFuel"])
def test_a_key_that_is_near_to_none_gets_no_suggestion(typed):
    with pytest.raises(GuardError, match="lists them all"):
        option_for(typed)


def test_a_shortened_key_suggests_the_one_that_has_all_its_words():
    with pytest.raises(GuardError, match=f"Did you mean {TOKENS}"):
        option_for("maxTokensPerTurn")


@pytest.mark.parametrize(
    ("key", "typed", "cause"),
    [
        ("maxStepsPerTurn", str(2**53), "too large"),
        ("maxCostPerTask", "1000000000", "nine digits"),
        ("maxCostPerTask", "0.0000001", "six decimals"),
    ],
)
def test_a_number_past_its_bounds_is_refused_for_that(key, typed, cause):
    with pytest.raises(GuardError, match=cause):
        OPTIONS[f"turn-budget.{key}"].kind.parse(typed)
