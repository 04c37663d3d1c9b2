import json
import random
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import settings as examples
from hypothesis import strategies as st

from dsh_guard.engine.guards.repetition import Repetition

ROOT = Path(__file__).parents[3]
INTRO = "I will look at the parser first. It reads offsets, and drops the sign.\n\n"
PASSAGE = "".join(f"Point {n} of the plan needs more thought than the last. " for n in range(55))


def shuffled(*sentences, glue=" "):
    chance = random.Random(1)
    return glue.join(chance.choice(sentences) for _ in range(8000))


COLLAPSES = {
    "english": shuffled("Let me write it.", "OK.", "Wait, let me check.", "Now I'll go."),
    "lines": shuffled("Let me do it", "Go", "Writing now", glue="\n\n"),
    "no space after the stop": shuffled("Let me write.", "OK.", "Go.", glue=""),
    "chinese": shuffled("好的。", "让我再检查一下。", "等等，不对。", "现在开始写！", glue=""),
    "chinese clauses": shuffled("好的，", "让我看看，", "等等，", glue=""),
    "japanese": shuffled("確認します。", "待って。", "もう一度。", glue=""),
    "russian": shuffled("Хорошо.", "Проверю ещё раз.", "Подождите!"),
    "hindi": shuffled("ठीक है।", "फिर से देखता हूँ।"),
    "thai, which has no stops": "ฉันจะตรวจสอบอีกครั้งแล้วเขียนไฟล์ " * 2000,
    "a sentence with a sum": "So x = 5 must hold here. " * 2000,
    "a token": "the" * 20_000,
    "a word": "the " * 20_000,
    "a character": "哈" * 20_000,
    "a mark": "!" * 20_000,
    "a chinese stop": "。" * 20_000,
    "a special token": "<｜end▁of▁sentence｜>" * 2000,
    "blank lines": "\n" * 20_000,
    "within a list item": "1. Read it. " + "Wait. OK. Let me see. " * 2000,
    "a passage with code": "Let me try this:\n```py\nx = f(1)\n```\nNo, that fails.\n" * 1000,
    "a thinking tag": "</think>\n" * 3000,
    "after a fence that ends a line": "It is: ```py\nx = 1\n```\n" + "Wait. OK. " * 3000,
    "after a fence closed on its code": "```py\nx = 1```\n" + "Wait. OK. " * 3000,
    "after a quotation": '"foo" is the name. ' + "Wait. OK. " * 3000,
    "after a closed fence": "```\ncode\n```\n" + "Wait. OK. " * 3000,
}
ZEROS = "0 0 0 0 0 0 0 0\n" * 3000
LEFT_ALONE = {
    "a table": "| id | state |\n|--|--|\n" + "".join(f"| {n} | Done. OK. |\n" for n in range(2000)),
    "a table of equal rows": "| Not known yet. | Ask again. |\n" * 2000,
    "a table without its outer bars": "pending | none given\n" * 2000,
    "json": json.dumps([{"ok": True, "note": "Nothing to say. Fine."}] * 2000),
    "indented json": json.dumps([{"ok": True, "note": "Nothing to say. Fine."}] * 2000, indent=2),
    "an array after words": "Here it is: " + json.dumps([0] * 9000),
    "nulls after words": "Here it is: " + json.dumps([None] * 9000),
    "a fenced matrix": f"```\n{ZEROS}```\n",
    "a bare matrix": ZEROS,
    "fenced prose": "````md\n```\n" + "Hello there, friend.\n" * 2000 + "```\n````\n",
    "fenced padding": "```\n" + "A" * 30_000 + "\n```",
    "fenced after a loose fence": "It is: ```\nx\n```\nNext:\n```\n" + "Lorem ipsum.\n" * 900,
    "labels": shuffled("positive", "negative", "neutral", glue="\n"),
    "places": shuffled("Berlin, Germany", "Paris, France", "北京，中国", glue="\n"),
    "csv": "north,open,none\n" * 3000,
    "bare code": "count += step(1);\n" * 2000,
    "a list": "- Nothing to report. All is well.\n" * 2000,
    "a numbered list": "".join(f"{n}. 通过，没有问题。\n" for n in range(2000)),
    "letters that differ in a name": "".join(f"Dear guest {n},\n{PASSAGE * 2}\n" for n in range(9)),
    "a passage quoted three times": PASSAGE * 3,
    "counting": " ".join(map(str, range(20_000))),
}


def found_at(text, chunk=50, is_reasoning=False):
    repetition = Repetition(is_reasoning=is_reasoning)
    for start in range(0, len(text), chunk):
        repetition.feed(text[start : start + chunk])
        if repetition.found is not None:
            return start + chunk
    return None


@pytest.mark.parametrize("name", COLLAPSES)
def test_a_collapse_is_found_within_8000_characters(name):
    assert 4000 < found_at(INTRO + COLLAPSES[name]) - len(INTRO) <= 8050


@pytest.mark.parametrize(
    "text",
    [
        "- Let me check.\n- Wait, verify.\n" * 999,
        "```py\nx = 1\n" + "Wait. Hmm. " * 999,
        "Go\nOK\n" * 9999,
    ],
    ids=["bullets", "an open fence", "bare lines"],
)
def test_reasoning_collapses_also_in_a_list_or_a_fence(text):
    assert found_at(text, is_reasoning=True) <= 8050
    assert found_at(text) is None


@pytest.mark.parametrize(
    "name", ["a table", "indented json", "a fenced matrix", "bare code", "csv"]
)
def test_reasoning_may_hold_data(name):
    assert found_at(INTRO + LEFT_ALONE[name], is_reasoning=True) is None


def test_a_long_passage_is_found_by_its_fifth_time():
    assert 3 * len(PASSAGE) < found_at(PASSAGE * 9) <= 5 * len(PASSAGE)


@pytest.mark.parametrize("name", LEFT_ALONE)
def test_tables_lists_code_and_data_are_left_alone(name):
    assert found_at(INTRO + LEFT_ALONE[name]) is None


def test_this_projects_own_text_and_code_are_left_alone():
    patterns = ("docs/*.md", "engine/**/*.py", "resources/translations/*.ts")
    paths = [path for pattern in patterns for path in ROOT.glob(pattern)]
    assert len(paths) > 50
    assert [path for path in paths if found_at(path.read_text(encoding="utf-8"), 5000)] == []


PIECES = ["OK. ", "好。", "\n", "```\n", "- x\n", "| 0 |\n", "a", "Go", ".", "  "]


@examples(max_examples=60)
@given(
    st.lists(st.tuples(st.sampled_from(PIECES), st.sampled_from([1, 3, 2000, 7000])), max_size=5),
    st.integers(20, 3000),
)
def test_the_result_does_not_depend_on_the_chunks(runs, chunk):
    text = "".join(piece * times for piece, times in runs)
    whole, pieced = Repetition(), Repetition()
    whole.feed(text)
    for start in range(0, len(text), chunk):
        pieced.feed(text[start : start + chunk])
    assert pieced.found == whole.found
