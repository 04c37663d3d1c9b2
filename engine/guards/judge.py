"""What the judge is asked about a turn's ending, and what its answer means."""

import re
from collections import Counter
from typing import NamedTuple, NotRequired, TypedDict

from dsh_guard.engine.events.text import clean, clip
from dsh_guard.engine.events.usage import Usage, report_of
from dsh_guard.engine.phrases import Phrase, phrase
from dsh_guard.engine.settings.schema import LoopContinue

KEPT_REQUEST_CHARS = 2000
KEPT_STEPS = 100
MAX_TOOLS_CHARS = 200
CUT_OFF = phrase("The answer was cut off by the token cap. Raise judgeMaxTokens.")
_WRAPPING = " \t\r\n\"'`*_“”‘’「」"
_FINAL_PUNCTUATION = ".!?,;:。！？，；：…"


class Ending(TypedDict):
    """All that any settings can show the judge. `tools` has a line for each of the newest steps."""

    request: str
    steps: int
    tools: list[str]
    text: str


class Route(TypedDict):
    provider: str
    model: str


class JudgeCall(Route):
    system: str
    input: str
    maxTokens: int
    temperature: NotRequired[float]
    mayGrow: NotRequired[bool]
    """`maxTokens` is not the user's choice, so a model that must think can be given more."""


class Verdict(TypedDict):
    """`value` is None for no verdict, and then `cause` says why. `failed`: no answer came."""

    value: bool | None
    failed: bool
    cause: Phrase | None
    answer: str
    tokens: int | None
    usage: NotRequired[Usage]
    seconds: float


class Reply(NamedTuple):
    """What the bridge gathered from the judge's stream, as it came."""

    text: object = None
    finish: object = None
    error: object = None
    code: object = None
    usage: object = None


class Evaluation(TypedDict):
    """One pass of loop continue. Once it is over, `call` stays only if `debug` is on."""

    session: str
    turn: int
    step: int
    title: str
    time: float
    words: Phrase
    ending: Ending | None
    call: JudgeCall | None
    verdict: Verdict | None
    debug: bool


def tool_line(names: list[str]) -> str:
    if len(names) < 2:
        return "".join(names)[:MAX_TOOLS_CHARS]
    counted = (name if n == 1 else f"{name} x{n}" for name, n in Counter(names).items())
    return ", ".join(counted)[:MAX_TOOLS_CHARS]


def summary(ending: Ending, loop: LoopContinue) -> str:
    shown = ending["tools"][-loop.max_steps :]
    hidden = ending["steps"] - len(shown)
    lines = [f"(steps before {hidden + 1} are not shown)"] if hidden > 0 else []
    lines += [f"step {n}: {tools or 'no tool call'}" for n, tools in enumerate(shown, hidden + 1)]
    return "\n\n".join(
        [
            f"User request:\n{ending['request'] or '(none)'}",
            "Tool calls per step:\n" + "\n".join(lines),
            f"Last message:\n{clip(ending['text'], loop.max_tail_chars)}",
        ]
    )


def call_for(ending: Ending, loop: LoopContinue, conversation: Route) -> JudgeCall:
    return {**setup_for(loop, conversation), "input": summary(ending, loop)}


def setup_for(loop: LoopContinue, conversation: Route) -> JudgeCall:
    """A call that lacks only its input."""
    return {
        "provider": loop.judge_provider or conversation["provider"],
        "model": loop.judge_model or conversation["model"],
        "system": loop.judge_prompt,
        "input": "",
        "maxTokens": loop.judge_max_tokens,
        "temperature": loop.judge_temperature,
        "mayGrow": not loop.judge_cap_is_set,
    }


def no_verdict(cause: Phrase, seconds: float) -> Verdict:
    return {
        "value": None,
        "failed": True,
        "cause": cause,
        "answer": "",
        "tokens": None,
        "seconds": seconds,
    }


def verdict_of(reply: Reply, seconds: float) -> Verdict:
    answer = clean(reply.text, 4000)
    word = re.sub(r"(?is)\A.*</think>", "", answer).lower()
    word = word.lstrip(_WRAPPING).rstrip(_WRAPPING + _FINAL_PUNCTUATION)
    error = reply.error or (reply.finish in ("error", "aborted") and reply.finish)
    cause = None
    if error:
        cause = phrase("The judge call failed: {error}", error=clean(error, 500))
    elif reply.finish == "max-tokens":
        cause = CUT_OFF
    elif not word:
        cause = phrase("The answer was empty.")
    elif word not in ("true", "false"):
        cause = phrase("The answer was neither true nor false.")
    verdict: Verdict = {
        "value": None if cause else word == "true",
        "failed": bool(error),
        "cause": cause,
        "answer": answer,
        "tokens": None,
        "seconds": seconds,
    }
    if report := report_of(reply.usage):
        verdict["tokens"], verdict["usage"] = report.usage.counted(), report.usage
    return verdict
