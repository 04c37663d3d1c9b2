import pytest

from dsh_guard.engine.phrases import GuardError
from dsh_guard.engine.settings import document

BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))


def read(home, content):
    home.settings.write_bytes(content.encode() if isinstance(content, str) else content)
    return document.read(home.settings)


@pytest.mark.parametrize(
    ("text", "data"),
    [
        ("a: off\nb: ~\nc: '1'\nd: 1e3\n", {"a": "off", "b": None, "c": "1", "d": 1000}),
        ("a: &a {x: 1, y: 1}\nb: {<<: *a, y: 2}", {"a": {"x": 1, "y": 1}, "b": {"x": 1, "y": 2}}),
        ("a: !!js exit()", {"a": document.Tagged("tag:yaml.org,2002:js", "exit()")}),
        ("a:\t1\t# why\n\t\n\t# more\nb: 'x\ty'\t", {"a": 1, "b": "x\ty"}),
        ('{"a": "\\ud83d\\ude42"}', {"a": "🙂"}),
    ],
)
def test_yaml_means_what_it_means_to_dsh(home, text, data):
    assert read(home, text).data == data


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("a:\n\tb: 1\n", "line 2: YAML does not allow a tab"),
        ("a:\r\n  \tb: 1\r\n", "line 2: YAML does not allow a tab"),
        ("a: 1\nb: 2\na: 3\n", "line 3: a appears twice"),
        ("a: 1\nb: *c\n", "line 2: No anchor is named c"),
        ("a: 1\n---\nb: 1\n", "line 3: The file holds more than one"),
        ("s:\n  a: 1\n  b：2\n  # note\n\n  c: 3\n", "line 3: Write key: value"),
        ("s:\r\n  a:1\r\n  b: 2\r\n", "line 2: Write key: value"),
        ("s：\n  a: 1\n", "line 1: Write key: value"),
        ("a: 1\nb = 2", "line 2: Write key: value"),
        ("a: |\n  注意：只答是否\nb: c: d\n", "line 3: This is not valid YAML"),
        ("a: 1\nb: c: d\n", "line 2: This is not valid YAML"),
        ('a: 1\nb: 2\nc: "\\U00110000"\n', r"line \d: This is not valid YAML"),
        ('a: "\\UFFFFFFFF"\n', "line 1: This is not valid YAML"),
        ("%YAML 1.3\n---\na: 1\n", "line 1: This is not valid YAML"),
        ("a: 1\nb: 继续\n".encode("gbk"), "line 2: This is not UTF-8"),
        ("a: 1\n".encode("utf-16"), "line 1: This is not UTF-8"),
        pytest.param("#" * 1_000_001, "over the limit of 1 MB", id="size"),
        pytest.param("- " * 100_000, "more than 50 levels", id="nesting"),
        pytest.param(BOMB, "over 20,000 values", id="aliases"),
    ],
)
def test_a_file_that_cannot_be_read_is_refused_with_its_cause(home, content, complaint):
    with pytest.raises(GuardError, match=rf"settings\.yaml.*{complaint}"):
        read(home, content)
