"""How cases and their results read."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial

from PySide6.QtGui import QFont, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QPlainTextEdit

from dsh_guard.engine.guards.judge import Verdict
from dsh_guard.engine.guards.trials import Scene
from dsh_guard.engine.lab.cases import Case, Label
from dsh_guard.engine.lab.comparison import Pair, Result, is_right, score
from dsh_guard.engine.lab.runs import Verdicts
from dsh_guard.gui.widgets.table import Column
from dsh_guard.gui.widgets.words import joined, say, tr

Section = tuple[str, str]
"""A heading, and its text."""


def label_names() -> dict[Label | None, str]:
    return {"continue": tr("Should continue"), "finished": tr("Finished"), None: tr("No label")}


def origin_names() -> dict[str, str]:
    return {
        "history": tr("From History"),
        "live": tr("From Live"),
        "pasted": tr("Pasted"),
        "imported": tr("Imported"),
        "example": tr("Built-in examples"),
    }


def filter_names() -> dict[str, str]:
    return {
        "": tr("All cases"),
        "unlabelled": tr("Unlabelled"),
        "wrong": tr("Wrong steers"),
        "missed": tr("Missed actions"),
        "disagree": tr("Prompts disagree"),
    }


def case_columns(verdicts: Verdicts) -> list[Column[Pair]]:
    labels = {"continue": tr("continue"), "finished": tr("finished"), None: "–"}
    return [
        Column(tr("Ending"), lambda p: "⇄ " * p.disagrees(verdicts) + p.case.ending["text"]),
        Column(tr("Label"), lambda p: labels[p.case.label], tr("continue")),
    ]


def columns(verdicts: Verdicts, yes: str, no: str) -> list[Column[Pair]]:
    """`yes` and `no` are the words for the two values of a verdict."""

    def outcome(side: int, pair: Pair) -> tuple[str, str]:
        if (verdict := verdicts.get(pair.trials[side].key)) is None:
            return "–", "muted"
        if verdict["value"] is None:
            return "! " + tr("no verdict"), "warning"
        words = yes if verdict["value"] else no
        if not pair.case.label:
            return words, "text"
        return (f"✓ {words}", "good") if is_right(pair.case, verdict) else (f"✗ {words}", "danger")

    def column(side: int, title: str) -> Column[Pair]:
        of = partial(outcome, side)
        longest = max(yes, no, tr("no verdict"), key=len)
        return Column(title, lambda p: of(p)[0], f"✓ {longest} ", tone=lambda p: of(p)[1])

    return [*case_columns(verdicts), column(0, tr("Saved")), column(1, tr("Draft"))]


def score_lines(results: Sequence[Result]) -> list[str]:
    """The user's own cases, and then the built-in ones."""
    lines = []
    for name, is_example in ((tr("Yours"), False), (tr("Examples"), True)):
        found = score(one for one in results if one[0].is_example == is_example)
        words = joined(
            tr("wrong steers {count} of {cases}", count=found.wrong_steers, cases=found.finished),
            tr("missed {count} of {cases}", count=found.missed, cases=found.unfinished),
            tr("no verdict {count}", count=found.no_verdict) if found.no_verdict else "",
        )
        if found.finished + found.unfinished:
            lines.append(tr("{key}: {problem}", key=name, problem=words))
    return lines


def about(case: Case, scenes: Mapping[str, Scene]) -> str:
    scene = scenes.get(case.id)
    return joined(
        tr("Built-in example, model-written") if case.is_example else origin_names()[case.origin],
        tr("model-labelled") if case.model_labelled else "",
        tr("your next message only said to continue") if scene and scene["nudged"] else "",
        tr("it was steered") if scene and scene["steered"] else "",
    )


def answers(pair: Pair, verdicts: Verdicts) -> list[Section]:
    return [
        _answer(name, verdicts[trial.key])
        for name, trial in zip((tr("Saved"), tr("Draft")), pair.trials, strict=True)
        if trial.key in verdicts
    ]


def _answer(name: str, verdict: Verdict) -> Section:
    seconds = tr("{seconds} s", seconds=f"{verdict['seconds']:.2f}")
    tokens = verdict["tokens"]
    size = tr("tokens unknown") if tokens is None else tr("{count} tokens", count=f"{tokens:,}")
    said = (verdict["answer"].strip(), say(verdict["cause"]) if verdict["cause"] else "")
    return joined(name, seconds, size), "\n".join(filter(None, said))


def show_sections(view: QPlainTextEdit, sections: Iterable[Section]) -> None:
    """The same text is left as it is, with its selection and its place."""
    bold, plain = QTextCharFormat(), QTextCharFormat()
    bold.setFontWeight(QFont.Weight.DemiBold)
    if view.property("sections") == (shown := repr(sections := list(sections))):
        return
    view.setProperty("sections", shown)
    view.clear()
    cursor = QTextCursor(view.document())
    for heading, text in sections:
        cursor.insertText("" if cursor.atStart() else "\n\n", plain)
        cursor.insertText(heading and f"{heading}\n", bold)
        cursor.insertText(text, plain)
    view.moveCursor(QTextCursor.MoveOperation.Start)
