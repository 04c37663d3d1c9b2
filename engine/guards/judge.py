"""What the judge is asked about a turn's ending, and what its answer means."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple, NotRequired, TypedDict

from dsh_guard.engine.events.text import KEPT_TEXT_CHARS, clean, clip, one_line
from dsh_guard.engine.events.usage import Usage, report_of
from dsh_guard.engine.phrases import Phrase, phrase
from dsh_guard.engine.settings.schema import LoopContinue

KEPT_REQUEST_CHARS = 2000
KEPT_STEPS = 100
MAX_TOOLS_CHARS = 200
ERROR_CHARS = 300
CUT_OFF = phrase("The answer was cut off by the token cap. Raise judgeMaxTokens.")
_CODE = re.compile(r"(?ms)^[ \t]*(`{3,}|~{3,}).*?(?:^[ \t]*\1|\Z)|`[^`\n]+`")
_ASKING = re.compile(
    r"\?(?![\w=&])|[？؟]|[吗呢](?!\w)|是否|要不要|告诉我|告知|等[待你您]|[你您]的?(?:来)?(?:确认|决定|选择)"
    r"|请[你您]?先?(?:确认|选择|提供|指示|回复|问|批准|决定)"
    r"|\b(?:let me know|tell me|please|shall i|should i|do you|would you|if you|up to you"
    r"|need you|your (?:call|choice|approval|confirmation|decision|go-ahead|permission))\b",
    re.IGNORECASE,
)
_WRAPPING = " \t\r\n\"'`*_“”‘’「」"
_FINAL_PUNCTUATION = ".!?,;:。！？，；：…"


class Ending(TypedDict):
    """All that any settings can show the judge. `tools` has a line for each of the newest steps."""

    request: str
    steps: int
    tools: list[str]
    text: str
    failed: NotRequired[list[str]]
    """For each line of `tools`, those of its calls that failed. Left out if none did."""
    todos: NotRequired[list[str]]
    """Those that were still open. Left out if none was."""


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


class Place(TypedDict):
    session: str
    turn: int
    step: int


class SteerCall(Place):
    """Asks what the model would do if it were steered there with `text`."""

    text: str


class Verdict(TypedDict):
    """`value` is None for no verdict, and then `cause` says why. `failed`: no answer came."""

    value: bool | None
    failed: bool
    cause: Phrase | None
    answer: str
    tokens: int | None
    usage: NotRequired[Usage]
    seconds: float
    without_temperature: NotRequired[bool]


class Reply(NamedTuple):
    """What the bridge gathered from the judge's stream, as it came."""

    text: object = None
    finish: object = None
    error: object = None
    code: object = None
    usage: object = None
    calls: object = None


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


def tool_line(names: Sequence[str]) -> str:
    if len(names) < 2:
        return "".join(names)[:MAX_TOOLS_CHARS]
    counted = (name if n == 1 else f"{name} x{n}" for name, n in Counter(names).items())
    return ", ".join(counted)[:MAX_TOOLS_CHARS]


def with_evidence(ending: Ending, failed: list[str], todos: list[str]) -> Ending:
    """An ending with none stays equal to the same one from an earlier release."""
    if any(failed):
        ending["failed"] = failed
    if todos:
        ending["todos"] = todos
    return ending


def id_of(ending: Ending, *, bare: bool = False) -> str:
    """The same ending has the same id, wherever it came from. Earlier releases kept it `bare`."""
    kept = {k: v for k, v in ending.items() if not (bare and k in ("failed", "todos"))}
    return hashlib.sha256(json.dumps(kept, sort_keys=True).encode()).hexdigest()[:20]


def prose(text: str) -> str:
    return _CODE.sub("", text)


def asks_user(text: str) -> bool:
    """It errs towards yes."""
    return bool(_ASKING.search(prose(text)))


def _step_lines(ending: Ending, most: int) -> list[str]:
    """Of the newest steps."""
    shown, failed = ending["tools"][-most:], ending.get("failed", [])[-most:]
    first, lines = ending["steps"] - len(shown) + 1, []
    for number, (tools, failures) in enumerate(zip_longest(shown, failed), first):
        remark = (
            "" if not failures else " (failed)" if failures == tools else f" (failed: {failures})"
        )
        lines.append(f"step {number}: {tools or 'no tool call'}{remark}")
    return lines


def summary(ending: Ending, loop: LoopContinue) -> str:
    lines = _step_lines(ending, loop.max_steps)
    if (hidden := ending["steps"] - len(lines)) > 0:
        lines.insert(0, f"(steps before {hidden + 1} are not shown)")
    parts = [
        f"User request:\n{ending['request'] or '(none)'}",
        "Tool calls per step:\n" + "\n".join(lines),
    ]
    # Whatever the prompt says, todos cannot steer past a question if the judge never sees both.
    if (todos := ending.get("todos")) and not asks_user(ending["text"]):
        parts.append("Open todos:\n" + "\n".join(f"- {todo}" for todo in todos))
    return "\n\n".join([*parts, f"Last message:\n{clip(ending['text'], loop.max_tail_chars)}"])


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


def undecided(tokens: int) -> Phrase:
    return phrase("The model had not chosen after {most:,} tokens.", most=tokens)


def error_of(reply: Reply) -> str | None:
    error = reply.error or (reply.finish in ("error", "aborted") and reply.finish)
    return one_line(str(error), ERROR_CHARS) if error else None


def verdict_of(reply: Reply, seconds: float) -> Verdict:
    answer = clean(reply.text, KEPT_TEXT_CHARS)
    word = re.sub(r"(?is)\A.*</think>", "", answer).lower()
    word = word.lstrip(_WRAPPING).rstrip(_WRAPPING + _FINAL_PUNCTUATION)
    error, cause = error_of(reply), None
    if error is not None:
        cause = phrase("The judge call failed: {error}", error=error)
    elif reply.finish == "max-tokens":
        cause = CUT_OFF
    elif not word:
        cause = phrase("The answer was empty.")
    elif word not in ("true", "false"):
        cause = phrase("The answer was neither true nor false.")
    verdict: Verdict = {
        "value": None if cause else word == "true",
        "failed": error is not None,
        "cause": cause,
        "answer": answer,
        "tokens": None,
        "seconds": seconds,
    }
    if report := report_of(reply.usage):
        verdict["tokens"], verdict["usage"] = report.usage.counted(), report.usage
    return verdict
