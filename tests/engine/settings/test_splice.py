from os.path import commonprefix
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ruamel.yaml import YAML

from dsh_guard.engine.phrases import GuardError
from dsh_guard.engine.settings import document, splice


def parsed(text):
    return document.parse(Path("settings.yaml"), text)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", "s:\n  k: 5\n"),
        ("# later\n", "# later\ns:\n  k: 5\n"),
        ("---\n", "---\ns:\n  k: 5\n"),
        ("{}", "{s: {k: 5}}"),
        ("s:\n  k: 1   # why\n", "s:\n  k: 5   # why\n"),
        ("s:\n  k:\t1\t# why\n", "s:\n  k:\t5\t# why\n"),
        ("s:\n  k: # why\n", "s:\n  k: 5 # why\n"),
        ("s:\n  k: 1", "s:\n  k: 5"),
        ("s:\nt: 1\n", "s:\n  k: 5\nt: 1\n"),
        ("s: null # none\n", "s: # none\n  k: 5\n"),
        ("s: {a: 1}", "s: {a: 1, k: 5}"),
        ("s:\n  k: >-  # why\n    a\n    b\n\nt: 1\n", "s:\n  k: 5  # why\n\nt: 1\n"),
        ("t:\n  x: |\n    # text\n", "t:\n  x: |\n    # text\ns:\n  k: 5\n"),
        ("t:\n  x: |\n    text", "s:\n  k: 5\nt:\n  x: |\n    text"),
        ("t: 1\n...\n", "t: 1\ns:\n  k: 5\n...\n"),
        ("t: &t {a: 1}\ns: *t\n", "t: &t {a: 1}\ns: {<<: *t , k: 5}\n"),
        ("\ufefft:\r\n    a: 主题\r\n", "\ufefft:\r\n    a: 主题\r\ns:\r\n    k: 5\r\n"),
    ],
)
def test_setting_a_key_changes_nothing_else(before, after):
    assert splice.set_key(parsed(before), ("s", "k"), 5).encode() == after.encode()


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("s:\n  a: 1\n  k: 5\n  b: 2\n", "s:\n  a: 1\n  b: 2\n"),
        ("s:\r\n  k: 5 # why\r\n", "s:\r\n  # why\r\n"),
        ("s:\n  k: |\n    a\n    b\n\n# next\nt: 1\n", "s:\n\n# next\nt: 1\n"),
        ("s: {k: 5, a: 1}", "s: {a: 1}"),
        ("s: {a: 1, k: 5}", "s: {a: 1}"),
        ("t: 1\n", "t: 1\n"),
    ],
)
def test_unsetting_deletes_the_key_and_keeps_comments(before, after):
    assert splice.unset_key(parsed(before), ("s", "k")).text == after


def test_an_edit_that_would_reach_another_section_through_an_anchor_is_refused():
    with pytest.raises(GuardError, match="Edit it by hand"):
        splice.set_key(parsed("s: &both\n  k: 1\nt: *both\n"), ("s", "k"), 5)


PIECES = [
    "继续",
    "🙂",
    "#",
    " #",
    ": ",
    "  ",
    "\n",
    "\n\n",
    "true",
    "null",
    "go",
    "- ",
    "---",
    '"',
    "'",
]
AWKWARD = ["\t", "\r", "\r\n", "\0", "\x1b", "\x7f", "\x85", "\xa0", "\u2028", "\ufeff", "\\", "|"]
ordinary = st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join)
prompts = ordinary | st.lists(
    st.sampled_from(PIECES + AWKWARD) | st.characters(codec="utf-8"), min_size=1, max_size=10
).map("".join)
NEIGHBOURS = [
    "",
    "# 注释 🙂\n",
    "\n",
    "N: &N {x: [1,  2]}  # flow\nN2: *N\n",
    "N:\n  text: |\n    # kept\n\n    end\n",
    "N: !!js now()\n",
    "N:\n- 1\n- 'two'\n",
]
OLD_VALUES = [" old", ' "a\\nb"', "", " |\n~~one\n~~two", " >-\n~~one\n\n~~two", " one\n~~two"]


@st.composite
def surroundings(draw):
    """The text before the key's entry, the entry if there is one, and the text after it."""
    above, below = (draw(st.sampled_from(NEIGHBOURS)).replace("N", name) for name in "ab")
    before = draw(st.sampled_from(["", "\ufeff", "# top\n---\n"])) + above
    shape = draw(st.sampled_from(["replace", "add", "flow", "no section"]))
    if shape == "replace":
        old = draw(st.sampled_from(OLD_VALUES))
        parts = before + "s:\n~a: 1 # one\n", f"~k:{old}\n", "~z: 2\n" + below
    elif shape == "add":
        parts = before + "s:\n~a: 1\n", "", below
    elif shape == "flow":
        parts = before + "s: {a: 1, ", "k: old", "}\n" + below
    else:
        parts = before + below, "", ""
    indent, newline = draw(st.sampled_from(["  ", "    "])), draw(st.sampled_from(["\n", "\r\n"]))
    if draw(st.booleans()):
        parts = *parts[:2], parts[2].removesuffix("\n")
    return [part.replace("~", indent).replace("\n", newline) for part in parts]


@settings(max_examples=400)
@given(prompts, surroundings())
def test_any_text_comes_back_as_set_and_no_byte_outside_its_key_changes(text, parts):
    before, entry, after = parts
    written = splice.set_key(parsed("".join(parts)), ("s", "k"), text).encode().decode()
    assert parsed(written).data["s"]["k"] == text
    assert YAML().load(written)["s"]["k"] == text
    if not entry:  # a new key may go anywhere, in one piece
        old = before + after
        before = commonprefix([old, written])
        after = old.removeprefix(before)
    assert written.startswith(before) and written.removeprefix(before).endswith(after)


@settings(max_examples=150)
@given(ordinary, ordinary, surroundings().filter(lambda parts: parts[1] != "k: old"))
def test_ordinary_lines_are_written_as_block_text(first, second, parts):
    written = splice.set_key(parsed("".join(parts)), ("s", "k"), f"{first}\nthen {second}.")
    assert written.root.entry("s")[1].entry("k")[1].block_text
