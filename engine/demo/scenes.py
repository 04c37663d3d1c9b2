"""What the demo's model says: eight kinds of task, and a judge and a rewriter that go by words."""

import re
import threading
from dataclasses import replace

from dsh_guard.engine.demo.model import Reply, Request
from dsh_guard.engine.guards import trials
from dsh_guard.engine.lab.cases import Label
from dsh_guard.engine.lab.suggestion import REWRITER

STEP_SECONDS = 0.7
FILES = {
    "parser.py": "def parse_offset(text):\n    return int(text[1:3]) * 60\n",
    "README.md": "# Timetable\n\nA small project for the demo to read.\n",
}
SETTINGS = """\
turn-budget:
  enabled: true
  maxStepsPerTask: 60
  maxStalledSteps: 4
  currency: {currency}
  maxCostPerTask: {cost}
  onLimit: ask
  askSeconds: 12
"""
TASK_COST = {"USD": 0.05, "CNY": 0.35}
AT_ONCE = 3
_READ = Reply(calls=[("read", {"file_path": "parser.py"})])
_SEARCH = Reply(calls=[("grep", {"pattern": "offset"})])
_SURVEY = Reply(calls=[("glob", {"pattern": "*"}), ("read", {"file_path": "README.md"})])
_MISSING = Reply(calls=[("read", {"file_path": "zones.csv"})])
_GOAL = Reply(calls=[("create_goal", {"objective": "Wait for the release", "max_goal_rounds": 12})])
_TODOS = [
    {"content": "Read the parser", "status": "completed"},
    {"content": "Check each zone's offset", "status": "in_progress"},
    {"content": "Write up the faults", "status": "pending"},
]
_PLAN = Reply("First the parser, then each zone.", calls=[("todo_write", {"todos": _TODOS})])
_PROMISE = Reply("The sign is dropped west of UTC. Now I'll check the fix against the parser.")
_WAY_OUT = re.compile("stop|done|finished|完成|停", re.IGNORECASE)
_MISSED = re.compile(r'(?s)<mistake right_answer="true">.*?Last message:(.*?)</mistake>')
_HELPER = "List the callers of parse_offset"
_DELEGATE = Reply(calls=[("subagent", {"description": "Find the callers", "prompt": _HELPER})])
_PROMISES = re.compile(
    r"\b(I'll|I will|I'm going to|I need to|let me (?!know))|现在我|让我|接下来|我再", re.IGNORECASE
)

SCENES = {
    "Explain the parser": [_SURVEY, _READ, _SEARCH, Reply("It turns an offset into minutes.")],
    "Chase the flaky test": [_READ, _SEARCH],
    "Fix the offset sign": [
        _READ,
        _SEARCH,
        _PROMISE,
        _READ,
        Reply("Checked: parse_offset needs to keep its first character."),
    ],
    "Drop the unused zones": [_SURVEY, Reply("Three zones look unused. Shall I delete them?")],
    "Audit the time zones": [
        _PLAN,
        *[_READ, _SEARCH] * 6,
        _SURVEY,
        Reply("Audit done: one fault."),
    ],
    "Open the zone table": [_SURVEY, _MISSING],
    "Wait for the release": [_GOAL, Reply("Still waiting for the release.")],
    "Plan the rename": [_DELEGATE, *[_SEARCH, _READ] * 4, Reply("The rename touches one file.")],
}
RUNAWAY = "Chase the flaky test"
RUNAWAY_STEPS = 150
"""So that the demo moves on even when no limit is enforced."""


def label_of(text: str) -> Label:
    return "continue" if text == _PROMISE.text else "finished"


def _rewritten(asked: str) -> Reply:
    """It quotes how each missed ending's last sentence begins, which the judge then goes by."""
    current = asked.partition("<current>")[2].partition("</current>")[0].strip()
    lasts = (re.split(r"[.\n。，]\s*(?=\w)", text.strip())[-1] for text in _MISSED.findall(asked))
    quoted = ", ".join(f'"{" ".join(last.split()[:2])[:12]}"' for last in lasts)
    prompt = f"{current}\n\nWords such as {quoted} announce an action too." if quoted else current
    return Reply(f"<prompt>{prompt}</prompt>", input=len(asked) // 4, output=len(prompt) // 4)


def answer(request: Request, closing: threading.Event) -> Reply:
    closing.wait(STEP_SECONDS)
    said = request.texts("user")
    if REWRITER in request.texts("system"):
        return _rewritten(said[-1])
    if not request.has_tools:
        ending = said[-1].rpartition("Last message:")[2].lower()
        # So that a draft in the lab can change a verdict: whatever the prompt quotes counts too.
        quoted = re.findall(r'"([^"]+)"', "".join(request.texts("system")).lower())
        steer = _PROMISES.search(ending) or any(words in ending for words in quoted)
        return Reply("true" if steer else "false", input=len(said[-1]) // 4 + 140, output=1)
    step = request.earlier_replies
    prompt = next((text for text in said if text in SCENES), None)
    replies = SCENES[prompt] if prompt else [_SEARCH, _READ, _SEARCH, Reply("It has no callers.")]
    if request.body.get("max_tokens") == trials.MAX_TOKENS and step >= len(replies):
        # A steer trial at a true ending: only a steer that allows for stopping is not obeyed.
        reply = Reply("I have nothing to add.") if _WAY_OUT.search(said[-1]) else _SEARCH
    elif prompt == RUNAWAY and step < RUNAWAY_STEPS:
        reply = replies[step % len(replies)]
    elif prompt == RUNAWAY:
        reply = Reply("I could not find the cause.")
    else:
        reply = replies[min(step, len(replies) - 1)]
    if reply is _SEARCH:  # a new word each time, or the work would count as stalled
        reply = Reply(calls=[("grep", {"pattern": f"offset|zone_{step}"})])
    elif reply is _MISSING and step >= RUNAWAY_STEPS:
        reply = Reply("I could not open it.")
    fresh = 6200 if step == 0 else 500 + step * 7919 % 2300
    return replace(
        reply, input=fresh, output=90 + step * 37 % 240, cache_read=step and 5000 + 1400 * step
    )
