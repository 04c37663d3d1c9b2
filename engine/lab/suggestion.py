"""Has a model rewrite the judge's prompt from its mistakes, and tests that on other cases."""

import hashlib
import re
import uuid
from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import comb
from typing import Literal, NamedTuple

from dsh_guard import resources
from dsh_guard.engine.events.text import KEPT_TEXT_CHARS, clip
from dsh_guard.engine.guards.judge import CUT_OFF, JudgeCall, Route, summary
from dsh_guard.engine.guards.routes import FAILURES_IN_A_ROW
from dsh_guard.engine.lab import comparison
from dsh_guard.engine.lab.cases import Case
from dsh_guard.engine.lab.comparison import Pair, is_right
from dsh_guard.engine.lab.runs import Run, Trial, Verdicts
from dsh_guard.engine.phrases import GuardError, Phrase, phrase
from dsh_guard.engine.settings.schema import LoopContinue

ROUNDS = 3
MOST_STUDIED = 40
MOST_HELD_OUT = 60
MOST_SHOWN = 10
SHOWN_CHARS = 3000
REWRITE_TOKENS = 4096
REWRITE_SECONDS = 180
CHANCE = 0.05
FEWEST = 6
"""No fewer cases can show a difference beyond `CHANCE`."""
REWRITER = resources.read("prompts/rewrite.txt").strip()
_PROMPT = re.compile(r"(?s).*<prompt>\s*(\S.*?)\s*</prompt>")


class Finding(NamedTuple):
    """Cases that only the suggestion gets right, and those that only the saved prompt does."""

    gained: int
    lost: int

    @property
    def reading(self) -> Literal["better", "worse", "unclear"]:
        """By a two-sided sign test."""
        tosses = self.gained + self.lost
        if 2 * sum(comb(tosses, n) for n in range(min(self) + 1)) / 2**tosses >= CHANCE:
            return "unclear"
        return "better" if self.gained > self.lost else "worse"


def is_held_out(case: Case) -> bool:
    """A third are. It goes by the message alone, so no later run or near copy lets one in."""
    return hashlib.sha256(case.ending["text"].strip().encode()).digest()[0] % 3 == 0


def finding(tested: Sequence[Pair], verdicts: Verdicts) -> Finding:
    """Over the user's own cases that both prompts have answered."""
    changes = []
    for pair in tested:
        saved, draft = (verdicts[trial.key] for trial in pair.trials)
        if not (pair.case.is_example or saved["failed"] or draft["failed"]):
            changes.append(is_right(pair.case, draft) - is_right(pair.case, saved))
    return Finding(changes.count(1), changes.count(-1))


class Suggestion:
    """It starts from the saved prompt, and judges with the rest of the `draft` settings."""

    def __init__(
        self, cases: Sequence[Case], saved: LoopContinue, draft: LoopContinue, route: Route
    ) -> None:
        labelled = sorted((replace(c) for c in cases if c.label), key=lambda c: c.is_example)
        self.studied = [case for case in labelled if not is_held_out(case)][:MOST_STUDIED]
        self.held_out = [case for case in labelled if is_held_out(case)][:MOST_HELD_OUT]
        self.prompt = saved.judge_prompt
        self.round = 0
        self.tested: list[Pair] = []
        self._saved_prompt, self._draft, self.route = saved.judge_prompt, draft, route

    @property
    def most_calls(self) -> int:
        return len(self.studied) * (1 + ROUNDS) + ROUNDS + 2 * len(self.held_out)

    @property
    def is_rewriting(self) -> bool:
        return self.round > 0 and not self.tested

    @property
    def has_rewrite(self) -> bool:
        return self.prompt != self._saved_prompt

    def survives(self, run: Run) -> bool:
        """A rewrite that draws no verdicts is only a bad one."""
        return self.is_rewriting or not run.trouble

    def steps(self, verdicts: Verdicts) -> Iterator[list[Trial]]:
        """Each step's verdicts must be in before the next. GuardError says why none came of it."""
        yield self._study(self.prompt)
        rejected: list[str] = []
        cause = phrase(
            "The saved prompt gets none of the {count} studied cases wrong. Label more endings.",
            count=len(self.studied),
        )
        while self.round < ROUNDS and (wrong := self._mistakes(self.prompt, verdicts)):
            self.round += 1
            yield [asked := self._rewrite(wrong, rejected)]
            if not isinstance(written := _prompt_in(asked, verdicts), str):
                cause = written
                if verdicts[asked.key]["failed"]:
                    break
                continue
            yield self._study(written)
            if self._rights(written, verdicts) > self._rights(self.prompt, verdicts):
                self.prompt = written
            elif failure := self._failure(written, verdicts):  # it has not had a fair trial
                cause = failure
                break
            else:
                rejected.append(written)
                cause = phrase("No rewrite did better than the saved prompt on the studied cases.")
        if not self.has_rewrite:
            raise GuardError(cause)
        saved, best = (
            replace(self._draft, judge_prompt=one) for one in (self._saved_prompt, self.prompt)
        )
        self.tested = comparison.pairs(self.held_out, saved, best, self.route)
        yield comparison.trials_of(self.tested)

    def _study(self, prompt: str) -> list[Trial]:
        loop = replace(self._draft, judge_prompt=prompt)
        return [comparison.trial_for(case, loop, self.route) for case in self.studied]

    def _results(self, prompt: str, verdicts: Verdicts) -> list[comparison.Result]:
        asked = zip(self.studied, self._study(prompt), strict=True)
        return [(case, verdicts[trial.key]) for case, trial in asked if trial.key in verdicts]

    def _rights(self, prompt: str, verdicts: Verdicts) -> int:
        return sum(is_right(*result) for result in self._results(prompt, verdicts))

    def _failure(self, prompt: str, verdicts: Verdicts) -> Phrase | None:
        causes = [found["cause"] for _, found in self._results(prompt, verdicts) if found["failed"]]
        return causes[-1] if len(causes) >= min(FAILURES_IN_A_ROW, len(self.studied)) else None

    def _mistakes(self, prompt: str, verdicts: Verdicts) -> list[Case]:
        results = self._results(prompt, verdicts)
        return [
            case for case, found in results if not found["failed"] and not is_right(case, found)
        ]

    def _rewrite(self, wrong: list[Case], rejected: list[str]) -> Trial:
        parts = [
            f"<current>\n{self.prompt}\n</current>",
            *(
                f'<mistake right_answer="{str(case.label == "continue").lower()}">\n'
                f"{clip(summary(case.ending, self._draft), SHOWN_CHARS)}\n</mistake>"
                for case in wrong[:MOST_SHOWN]
            ),
            *(f"<rejected>\n{prompt}\n</rejected>" for prompt in rejected),
        ]
        call: JudgeCall = {
            "provider": self.route["provider"],
            "model": self.route["model"],
            "system": REWRITER,
            "input": "\n\n".join(parts),
            "maxTokens": REWRITE_TOKENS,
        }
        # Asked again, a model writes something else, so no earlier answer stands in.
        return replace(Trial.of_judge(call, REWRITE_SECONDS), key=uuid.uuid4().hex)


def _prompt_in(asked: Trial, verdicts: Verdicts) -> str | Phrase:
    verdict = verdicts[asked.key]
    if verdict["failed"] and verdict["cause"]:
        return verdict["cause"]
    found = _PROMPT.match(verdict["answer"])
    if found and verdict["cause"] != CUT_OFF and len(verdict["answer"]) <= KEPT_TEXT_CHARS:
        return found[1]
    return phrase("The model's answer held no whole prompt.")
