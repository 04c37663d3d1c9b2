import json

import pytest

from dsh_guard.engine.lab import case_files, cases
from dsh_guard.engine.lab.cases import Case, ending_from
from dsh_guard.engine.phrases import GuardError
from tests.engine.events import open_turn, result, said, step
from tests.engine.lab.cases import case

RECORDS = [
    {"text": '现在我来运行测试，\n"然后"提交。', "tools": ["read", "edit"], "label": "continue"},
    {"text": "=Done; all of it", "request": "修复登录", "label": "finished"},
]
CASES = [
    Case(ending_from(one.get("request", ""), one.get("tools", []), one["text"]), label, "imported")
    for one, label in zip(RECORDS, ("continue", "finished"), strict=True)
]
LINES = "\n".join(json.dumps(one, ensure_ascii=False) for one in RECORDS)
SHEET = """Text|Request|Tools|Label
"现在我来运行测试，
""然后""提交。"||"read, edit"|Continue
"=Done; all of it"|修复登录||FINISHED
"""
CSV = SHEET.replace("|", ",")


@pytest.fixture
def read(tmp_path):
    def read(content, name="cases.txt"):
        (path := tmp_path / name).write_bytes(
            content.encode() if isinstance(content, str) else content
        )
        return case_files.read(path)

    return read


@pytest.mark.parametrize(
    "content",
    [
        LINES,
        f"\ufeff{LINES}\n\n".replace("\n", "\r\n"),
        LINES.encode("utf-16"),
        LINES.replace('"label"', '"Label"').replace('"text"', '" TEXT "'),
        json.dumps(RECORDS),
        json.dumps(RECORDS, indent=2),
        CSV,
        CSV.replace("\n", "\r\n").encode("utf-8-sig"),
        CSV.encode("gbk"),
        SHEET.replace("|", ";"),
        SHEET.replace("|", "\t").encode("utf-16"),
        CSV.replace("Continue", "ｃｏｎｔｉｎｕｅ。"),
        f"My cases,,,\n,,,\n{CSV},,,\n",
        CSV.replace("Text", "文本").replace("Label", "标签").replace("FINISHED", "已完成"),
    ],
    ids=lambda content: None if isinstance(content, bytes) else "text",
)
def test_a_file_reads_the_same_however_it_was_saved(read, content):
    assert read(content) == (CASES, [], [])


def test_a_little_chinese_in_a_long_gbk_file_is_read_as_chinese(read):
    texts = [f"Now I will run test number {number} of the suite." for number in range(200)]
    texts[17] = "现在我来运行测试，然后提交。"
    found = read("\n".join(["text", *texts]).encode("gbk")).cases
    assert [one.ending["text"] for one in found] == texts


def test_exported_cases_come_back_as_the_same_cases(tmp_path):
    busy = [*step(*(f"tool{n}" for n in range(60)), after=[said("请 " * 5000)]), result("c1", "x")]
    huge = open_turn(*[busy] * 120, step(text="长 " * 50_000)).ending() | {"todos": ["Test"]}
    own = [
        Case(huge, "finished", "live"),
        case("一\u2028二\r\n🙂", "continue", model_labelled=True),
    ]
    case_files.write(tmp_path / "cases.jsonl", own)
    assert case_files.read(tmp_path / "cases.jsonl") == (own, [], [])


def test_a_case_needs_only_its_text_and_what_means_nothing_is_named(read):
    ending = {"request": "", "steps": 1, "tools": [""], "text": "Next."}
    assert read("text,Lable\nNext.,finished") == ([Case(ending, None, "imported")], ["Lable"], [])


@pytest.mark.parametrize(
    ("content", "error"),
    [
        ('{"text": "a"}\n{"text": "b"\n{"text": "c"}', "line 2: This is not valid JSON"),
        (b'{"text": "a"}\n{"text": "\xff"}', "line 2: This is not UTF-8"),
        ('[\n{"text": "a"},\n{}]', "line 3: This case has no “text”"),
        ('[{"text": "a"},\n"b"]', "line 2: Each case must be a JSON object"),
        ('[{"text": "a"},\n', "line 2: This is not valid JSON"),
        ('{"text": 3}', "line 1: “text” must be text, in quotes, not “3”"),
        ('{"text": "a", "version": "one"}', "line 1: “version” must be a whole number"),
        ('{"text": "a", "failed": ["bash"]}', "line 1: “failed” must be a list with a text for"),
        ('text,label\n"a\nb",\nc,maybe', "line 4: “label” must be .* not “maybe”"),
        ("text,label\nI read it, twice,finished", "line 2: This row has more cells"),
        ('text,label\na,\n"b,finished', "line 3: A quoted cell does not end"),
        ("text,text\na,b", "line 1: Two columns are named “text”"),
        ("Next.,continue", "line 1: There is no column named “text”"),
        (b"PK\x03\x04\x14\x00\x08\x00", "line 1: .* save a workbook as CSV"),
    ],
)
def test_an_error_names_the_line_and_the_cause(read, content, error):
    with pytest.raises(GuardError, match=rf"cases\.txt, {error}"):
        read(content)


def test_a_table_in_an_unknown_encoding_is_told_so(read):
    with pytest.raises(GuardError, match="Save the file as UTF-8"):
        read(b"Text,Label\n\x81\xff\x8d,continue")


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(GuardError, match=r"Could not read .*gone\.jsonl"):
        case_files.read(tmp_path / "gone.jsonl")


def test_a_file_past_a_limit_is_refused_before_the_rest_is_read(read, monkeypatch):
    monkeypatch.setattr(cases, "MAX_CASES", 1)
    with pytest.raises(GuardError, match="up to 1 cases"):
        read(f"{LINES}\nnot JSON")
    monkeypatch.setattr(case_files, "MAX_FILE_BYTES", 10)
    with pytest.raises(GuardError, match="over the limit"):
        read(LINES)


@pytest.mark.parametrize("rows", [1, 3, 200])
@pytest.mark.parametrize("encoding", ["gbk", "utf-8", "utf-16"])
def test_english_endings_with_chinese_labels_are_read_for_a_chinese_user(tmp_path, rows, encoding):
    texts = [f"Now I will run test number {number} of the suite." for number in range(rows)]
    lines = ["文本,标签", *(f"{text},继续" for text in texts), "測試通過——好,完成"]
    (path := tmp_path / "cases.csv").write_bytes("\r\n".join(lines).encode(encoding))
    found = case_files.read(path, in_chinese=True).cases
    assert [one.ending["text"] for one in found] == [*texts, "測試通過——好"]
    assert [one.label for one in found] == ["continue"] * rows + ["finished"]
