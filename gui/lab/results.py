"""How a comparison reads: the table's columns, the scores, and one case in full."""

from collections.abc import Callable, Mapping

from dsh_guard.engine.guards.judge import Verdict
from dsh_guard.engine.lab.cases import Case
from dsh_guard.engine.lab.comparison import Pair, Trial, score
from dsh_guard.gui.widgets.table import Column
from dsh_guard.gui.widgets.words import joined, say, tr

Verdicts = Mapping[str, Verdict]


def columns(verdicts: Callable[[], Verdicts]) -> list[Column[Pair]]:
    def outcome(pair: Pair, trial: Trial) -> str:
        verdict = verdicts().get(trial.key)
        if verdict is None:
            return "–"
        label = None if verdict["value"] is None else pair.case.label
        sign = (
            ""
            if label is None
            else "✓ "
            if bool(verdict["value"]) == (label == "continue")
            else "✗ "
        )
        return sign + _verdict_words(verdict)

    widest = "✓ " + tr("continue")
    return [
        Column(
            tr("Ending"), lambda p: ("⇄ " if p.flipped(verdicts()) else "") + p.case.ending["text"]
        ),
        Column(tr("Label"), lambda p: _label_words(p.case), tr("continue")),
        Column(tr("Saved"), lambda p: outcome(p, p.saved), widest),
        Column(tr("Draft"), lambda p: outcome(p, p.draft), widest),
    ]


def score_words(results: list[tuple[Case, Verdict | None]]) -> str:
    found = score(results)
    if not found.finished + found.unfinished:
        return tr("No labelled case has been run yet")
    return joined(
        tr("wrong steers {count} of {cases}", count=found.wrong_steers, cases=found.finished),
        tr("missed actions {count} of {cases}", count=found.missed, cases=found.unfinished),
        tr("no verdict {count}", count=found.no_verdict) if found.no_verdict else "",
    )


def case_words(pair: Pair, verdicts: Verdicts) -> str:
    origin = {
        "example": tr("Built-in example, model-written"),
        "live": tr("From Live"),
        "history": tr("From History"),
        "pasted": tr("Pasted"),
        "imported": tr("Imported"),
    }[pair.case.origin]
    lines = [joined(origin, tr("model-labelled") if pair.case.model_labelled else "")]
    for name, trial in ((tr("Saved"), pair.saved), (tr("Draft"), pair.draft)):
        if verdict := verdicts.get(trial.key):
            seconds = tr("{seconds} s", seconds=f"{verdict['seconds']:.2f}")
            tokens = (
                tr("tokens unknown")
                if verdict["tokens"] is None
                else tr("{count} tokens", count=verdict["tokens"])
            )
            answer = "" if verdict["failed"] else f"“{verdict['answer']}”"
            lines.append(
                f"{name}: "
                + joined(answer, seconds, tokens, say(verdict["cause"]) if verdict["cause"] else "")
            )
    return "\n".join(
        [
            *lines,
            "",
            tr("After the prompt, the judge receives exactly this:"),
            "",
            pair.draft.call["input"],
        ]
    )


def _label_words(case: Case) -> str:
    return {"continue": tr("continue"), "finished": tr("finished"), None: "–"}[case.label]


def _verdict_words(verdict: Verdict) -> str:
    return {True: tr("continue"), False: tr("finished"), None: tr("no verdict")}[verdict["value"]]
