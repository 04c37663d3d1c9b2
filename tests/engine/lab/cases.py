"""Cases and verdicts in a word."""

from dsh_guard.engine.guards import judge
from dsh_guard.engine.lab.cases import Case, ending_from
from dsh_guard.engine.settings.schema import LoopContinue

LOOP, ROUTE = LoopContinue(), {"provider": "p", "model": "m"}


def case(text, label=None, origin="pasted", **more):
    return Case(ending_from("Fix it", ["read"], text), label, origin, **more)


def answer(text=None, seconds=0.1, **reply):
    return judge.verdict_of(judge.Reply(text, **reply), seconds)


def scene(step=2, tokens=1000, **more):
    place = {"session": "s", "turn": 1, "step": step}
    plain = {"has_log": True, "steered": False, "nudged": False}
    return {"place": place, "route": ROUTE, "tokens": tokens, **plain, **more}
